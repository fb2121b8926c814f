package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	findings "github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/report/publish"
	"github.com/chaos/chaos/cmd/chaos/internal/saved"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit"
)

const maxBurst = 2000

type auditCommand struct {
	options        audit.Options
	paths          publish.Paths
	vars           varFlag
	failOn         severityFlag
	discovery      discoveryFlags
	documents      documentFlags
	seed           int64
	write          string
	force, verbose bool
}

func newAuditCommand() *cobra.Command {
	var c auditCommand
	cmd := &cobra.Command{
		Use:   "audit (FILE | -- COMMAND...)",
		Short: "Find out how a service fails, without writing a check",
		Long: `Audit starts the file's services and proxies, learns which traffic calls which dependency, and tries
each under errors, hangs, latency, broken connections and lost replies. It prints the timeouts, retries,
breakers and limits that it saw, and ranks the weaknesses. The file's phases are not run.

With -- COMMAND it needs no file. It starts the command, and finds its port and its dependencies by
itself. That works on Linux. Without --request, --openapi or --har it sends only reads.

A whole audit exits 0, unless --fail-on names the severity of a finding; chaos diff compares two. One
that a guard or a service's death ended exits 1, and any other that is incomplete exits 3.`,
		Example: `  chaos audit --request "POST /checkout" -- gunicorn app:app
  chaos audit --har buy.har --stub api.pay.test --write gates -- npm start
  chaos audit scenario.yaml
  chaos audit scenario.yaml --json audit.json --html audit.html
  chaos audit scenario.yaml --write scenarios/
  chaos audit scenario.yaml --fail-on high --skip breaker
  chaos audit scenario.yaml --only payments --search`,
		ValidArgsFunction: completeScenarios,
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.paths.JSON, "json", "", "write a JSON report to `FILE` (- for the standard output)")
	flags.StringVar(&c.paths.HTML, "html", "", "write the report to `FILE`, as one offline page")
	flags.StringVar(&c.paths.History, "history", "", "write everything recorded to `FILE`, for chaos check")
	flags.StringVar(&c.write, "write", "", "write scenarios that hold the service to what was seen to `DIR`, and run each once")
	flags.BoolVar(&c.force, "force", false, "let --write replace scenarios that exist")
	c.failOn.add(cmd)
	flags.StringSliceVar(&c.options.Only, "only", nil, "fault only the `PROXY` of this name; may be repeated")
	flags.StringSliceVar(&c.options.Skip, "skip", nil, "leave out the `EXPERIMENT` of this name, such as breaker; may be repeated")
	flags.BoolVar(&c.options.Pairs, "pairs", false, "also take down two dependencies at once")
	flags.BoolVar(&c.options.Search, "search", false, "also find the latency and error rate at which a responses check breaks")
	flags.DurationVar(&c.options.Wait, "wait", 90*time.Second, "the longest wait for a breaker's probe, and for recovery")
	flags.IntVar(&c.options.Burst, "burst", 64, "send `N` requests at once to find a concurrency limit; 0 sends no burst")
	flags.Var(&c.vars, "var", "set ${var.NAME}; may be repeated")
	flags.Int64Var(&c.seed, "seed", 0, "fix every random choice with seed `N`, in place of the file's or a drawn one")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "show the services' output")
	c.discovery.register(flags)
	c.documents.register(flags)
	addRunnerFlags(cmd, &c.options.Runner)
	return cmd
}

func (c *auditCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	file, err := c.load(cmd, args)
	if err != nil {
		return err
	}
	return c.audit(cmd, file)
}

func (c *auditCommand) load(cmd *cobra.Command, args []string) (*scenarios.File, error) {
	args, command, err := c.discovery.split(cmd, args)
	switch {
	case err != nil:
		return nil, err
	case command != nil && len(args) == 0:
		return c.discover(cmd, command)
	case command != nil:
		return nil, errors.New("audit takes a scenario file or a command, not both")
	case c.documents.given():
		return nil, errors.New("--openapi and --har go only with a command to start; chaos init puts their traffic in a scenario file")
	}
	if err := needs("one scenario file, or -- and a command", 1)(cmd, args); err != nil {
		return nil, err
	}
	return scenarios.Load(args[0], scenarios.Options{Vars: c.vars})
}

func (c *auditCommand) checkFlags() error {
	switch {
	case c.options.Wait <= 0:
		return errors.New("--wait must be above 0")
	case c.options.Burst < 0 || c.options.Burst == 1 || c.options.Burst > maxBurst:
		return fmt.Errorf("--burst must be 0, or from 2 to %d", maxBurst)
	case c.force && c.write == "":
		return errors.New("--force goes only with --write")
	}
	return checkRunnerFlags(c.options.Runner)
}

// audit audits a file, reports, and writes its gates, which extend the file by its path.
func (c *auditCommand) audit(cmd *cobra.Command, file *scenarios.File) error {
	// All that can be known to be wrong is found before the audit spends minutes.
	if err := errors.Join(c.vars.checkUsed(file), c.options.Check(file), c.paths.Check([]string{file.Path()})); err != nil {
		return err
	}
	if err := c.checkGateFolder(file); err != nil {
		return fmt.Errorf("--write: %w", err)
	}
	publisher := publish.New(c.paths, cmd.OutOrStdout(), cmd.ErrOrStderr())
	c.options.Vars = c.vars
	if cmd.Flags().Changed("seed") {
		c.options.Runner.Seed = &c.seed
	}
	if c.verbose {
		services := newEcho(cmd, publisher.Terminal)
		defer services.Close()
		c.options.Runner.Output = services
	}
	h := c.record(cmd, file, publisher)
	report, err := audit.Judge(file, h)
	if err != nil {
		return withExit(exitInconclusive, err)
	}
	unwritten := errors.Join(publisher.Audit(report, h), c.writeGates(cmd.Context(), publisher.Terminal, file, h))
	if cmd.Context().Err() != nil {
		return withExit(exitInterrupted, unwritten)
	}
	return exitForAudit(report, h, c.failOn, unwritten)
}

// record runs the audit, shows how far it has come, and saves its history after each experiment.
func (c *auditCommand) record(cmd *cobra.Command, file *scenarios.File, publisher *publish.Publisher) *history.History {
	save := func(*history.History) {}
	if publisher.History != nil {
		writer := publisher.History.Begin()
		save = func(h *history.History) {
			writer.Update(saved.Run{Path: file.Path(), Source: string(file.Source()), History: h})
		}
	}
	watch := publisher.Terminal.WatchAudit(cmd.Context(), "audit "+file.Path())
	defer watch.Close()
	options := c.options
	options.Runner.Progress = watch.LiveProgress
	options.Progress = func(p audit.Progress) {
		watch.Experiments(p.Done, p.Total, p.Left, p.Report.Findings)
		save(p.History)
	}
	h := audit.Run(cmd.Context(), file, options)
	save(h)
	return h
}

// checkAudit gives the report of a saved audit. A scenario file takes the place of the saved one, for what it accepts.
func (c *checkCommand) checkAudit(publisher *publish.Publisher, run saved.Run, scenario []string) error {
	if c.paths.JUnit != "" || c.paths.Markdown != "" {
		return errors.New("an audit has no --junit or --markdown report; use --json or --html")
	}
	options := scenarios.Options{Vars: c.vars, Values: run.History.Values}
	file, err := scenarios.Parse(run.Path, []byte(run.Source), options)
	if len(scenario) > 0 {
		file, err = scenarios.Load(scenario[0], options)
	}
	if err != nil {
		return err
	}
	report, err := audit.Judge(file, run.History)
	if err != nil {
		return err
	}
	return exitForAudit(report, run.History, c.failOn, publisher.Audit(report, run.History))
}

func exitForAudit(report findings.Report, h *history.History, failOn severityFlag, unwritten error) error {
	switch ending := report.Ending; {
	case ending == history.Aborted, ending == history.ServiceDied && len(h.Faults) > 0, slices.ContainsFunc(report.Findings, failOn.covers):
		return withExit(exitFail, unwritten)
	case ending != history.Completed || unwritten != nil:
		return withExit(exitInconclusive, unwritten)
	}
	return nil
}

// severityFlag is --fail-on. It is empty where no finding fails the command.
type severityFlag findings.Severity

func (s *severityFlag) add(cmd *cobra.Command) {
	cmd.Flags().Var(s, "fail-on", "exit 1 on an audit's finding that is this grave or graver, unless it is accepted")
}

func (s *severityFlag) String() string { return string(*s) }

func (s *severityFlag) Type() string { return "high|medium|low" }

func (s *severityFlag) Set(text string) error {
	if !slices.Contains([]findings.Severity{findings.High, findings.Medium, findings.Low}, findings.Severity(text)) {
		return errors.New("it takes high, medium or low")
	}
	*s = severityFlag(text)
	return nil
}

func (s *severityFlag) covers(f findings.Finding) bool {
	return *s != "" && f.Accepted == "" && f.Severity.AtLeast(findings.Severity(*s))
}
