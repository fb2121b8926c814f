package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/cmd/chaos/internal/audit/experiment"
	"github.com/chaos/chaos/cmd/chaos/internal/audit/lockin"
	"github.com/chaos/chaos/cmd/chaos/internal/report/publish"
	"github.com/chaos/chaos/cmd/chaos/internal/report/terminal"
	"github.com/chaos/chaos/scenarios"
)

const maxBurst = 2000

type auditCommand struct {
	options        experiment.Options
	paths          publish.Paths
	vars           varFlag
	seed           int64
	write          string
	force, verbose bool
}

func newAuditCommand() *cobra.Command {
	var c auditCommand
	cmd := &cobra.Command{
		Use:   "audit FILE",
		Short: "Find out how a service fails, without writing a check",
		Long: `Audit starts the file's services and proxies, learns which traffic calls which dependency, and tries
each under errors, hangs, latency, resets and lost replies. It prints the timeouts, retries, breakers
and limits that it saw, and ranks the weaknesses. The file's phases are not run.

A whole audit exits 0, whatever it found; chaos diff compares two. One that a guard or a service's
death ended exits 1, and any other that is incomplete exits 3.`,
		Example: `  chaos audit scenario.yaml
  chaos audit scenario.yaml --json audit.json --html audit.html
  chaos audit scenario.yaml --write scenarios/
  chaos audit scenario.yaml --only payments --search
  chaos audit scenario.yaml --pairs`,
		Args:              needs("one scenario file", 1),
		ValidArgsFunction: completeScenarios,
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.paths.JSON, "json", "", "write a JSON report to `FILE` (- for the standard output)")
	flags.StringVar(&c.paths.HTML, "html", "", "write the report to `FILE`, as one offline page")
	flags.StringVar(&c.write, "write", "", "write scenarios that lock in what was seen to `DIR`")
	flags.BoolVar(&c.force, "force", false, "let --write replace scenarios that exist")
	flags.StringSliceVar(&c.options.Only, "only", nil, "fault only the `PROXY` of this name; may be repeated")
	flags.BoolVar(&c.options.Pairs, "pairs", false, "also take down two dependencies at once")
	flags.BoolVar(&c.options.Search, "search", false, "also find the latency and error rate at which a responses check breaks")
	flags.DurationVar(&c.options.Wait, "wait", 90*time.Second, "the longest wait for a breaker's probe, and for recovery")
	flags.IntVar(&c.options.Burst, "burst", 64, "send `N` requests at once to find a concurrency limit; 0 sends no burst")
	flags.Var(&c.vars, "var", "set ${var.NAME}; may be repeated")
	flags.Int64Var(&c.seed, "seed", 0, "fix every random choice with seed `N`, in place of the file's or a drawn one")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "show the services' output")
	addRunnerFlags(cmd, &c.options.Runner)
	return cmd
}

func (c *auditCommand) run(cmd *cobra.Command, args []string) error {
	source, err := c.prepare(args[0])
	if err != nil {
		return err
	}
	publisher := publish.New(c.paths, cmd.OutOrStdout(), cmd.ErrOrStderr())
	if cmd.Flags().Changed("seed") {
		c.options.Runner.Seed = &c.seed
	}
	if c.verbose {
		services := newEcho(cmd, publisher.Terminal)
		defer services.Close()
		c.options.Runner.Output = services
	}
	watch := publisher.Terminal.Watch(cmd.Context(), "audit "+args[0], nil)
	c.options.Runner.Progress, c.options.Say = watch.LiveProgress, watch.Say
	report, h := experiment.Run(cmd.Context(), source.File, c.options)
	watch.Close()

	source.AddScenarios(report)
	unwritten := errors.Join(publisher.Audit(report, h), c.writeScenarios(publisher.Terminal, source, report))
	code := exitForAudit(report, h)
	if code == exitPass && unwritten != nil {
		code = exitInconclusive
	}
	return withExit(code, unwritten)
}

// prepare finds all that can be known to be wrong before the audit spends minutes.
func (c *auditCommand) prepare(path string) (source lockin.Source, err error) {
	switch {
	case c.options.Wait <= 0:
		return source, errors.New("--wait must be above 0")
	case c.options.Burst < 0 || c.options.Burst == 1 || c.options.Burst > maxBurst:
		return source, fmt.Errorf("--burst must be 0, or from 2 to %d", maxBurst)
	case c.force && c.write == "":
		return source, errors.New("--force goes only with --write")
	}
	source.Vars = c.vars
	if source.File, err = scenarios.Load(path, scenarios.Options{Vars: c.vars}); err != nil {
		return source, err
	}
	if source.Scenario, err = source.File.Resolve(nil); err != nil {
		return source, err
	}
	err = errors.Join(checkRunnerFlags(c.options.Runner), c.vars.checkUsed(source.File), c.checkScenario(path, source.Scenario), c.paths.Check([]string{path}))
	if err == nil && c.write != "" {
		if err = source.Check(c.write, c.options.Only, c.force); err != nil {
			err = fmt.Errorf("--write: %w", err)
		}
	}
	return source, err
}

func (c *auditCommand) checkScenario(path string, s *scenarios.Scenario) error {
	var proxies []string
	for _, proxy := range s.Proxies {
		proxies = append(proxies, proxy.Name)
	}
	if len(proxies) == 0 {
		return fmt.Errorf("%s has no proxies, so there is no dependency to audit; chaos init writes a file to start from", path)
	}
	if !slices.ContainsFunc(s.Traffic, func(t scenarios.Traffic) bool { return t.Observe == "" }) {
		return fmt.Errorf("%s has no traffic that chaos sends; add a request that makes the target call its dependencies", path)
	}
	for _, name := range c.options.Only {
		if !slices.Contains(proxies, name) {
			return fmt.Errorf("--only %s: %s has no such proxy; it has %s", name, path, strings.Join(proxies, ", "))
		}
	}
	return nil
}

func (c *auditCommand) writeScenarios(t *terminal.Terminal, source lockin.Source, report audit.Report) error {
	if c.write == "" {
		return nil
	}
	if report.Ending != history.Completed {
		t.Println("The audit is incomplete, so no scenarios were written.")
		return nil
	}
	paths, err := source.Write(c.write, report)
	for _, path := range paths {
		t.Println("Wrote " + path)
	}
	return err
}

func exitForAudit(report audit.Report, h *history.History) int {
	switch ending := report.Ending; {
	case ending == history.Completed:
		return exitPass
	case ending == history.Interrupted:
		return exitInterrupted
	case ending == history.Aborted, ending == history.ServiceDied && len(h.Faults) > 0:
		return exitFail
	}
	return exitInconclusive
}
