package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
	"github.com/chaos/chaos/cmd/chaos/internal/report/publish"
	"github.com/chaos/chaos/cmd/chaos/internal/saved"
	"github.com/chaos/chaos/cmd/chaos/internal/suite"
)

type checkCommand struct {
	paths  publish.Paths
	filter filterFlag
	vars   varFlag
	failOn severityFlag
}

func newCheckCommand() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check HISTORY [SCENARIO]",
		Short: "Judge a saved run again",
		Long: `Check judges what chaos run --history saved, and starts and sends nothing. With a scenario
file it uses that file's checks in place of the saved ones. Given what chaos audit --history
saved, it gives the audit's report again.`,
		Example: `  chaos check run.jsonl --html report.html
  chaos check run.jsonl stricter.yaml
  chaos check suite.jsonl checkout.yaml --filter checkout`,
		Args: needs("a saved history, and optionally a scenario file", 2),
		RunE: c.run,
	}
	addReportFlags(cmd, &c.paths)
	c.filter.add(cmd)
	c.failOn.add(cmd)
	cmd.Flags().Var(&c.vars, "var", "set ${var.NAME} in SCENARIO; may be repeated")
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	if len(c.vars) > 0 && len(args) == 1 {
		return errors.New("--var needs a scenario file; the saved one keeps the values that it ran with")
	}
	if err := c.paths.Check(args); err != nil {
		return err
	}
	go limitGarbage(cmd.Context())
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()

	publisher := publish.New(c.paths, cmd.OutOrStdout(), cmd.ErrOrStderr())
	judged, first, cutShort := 0, "", false
	for run, err := range saved.Read(file) {
		if errors.Is(err, saved.ErrCutShort) && judged > 0 {
			if !cutShort {
				reason := fmt.Sprintf("%s: %v, so runs may be missing from it.", args[0], err)
				publisher.Add(judged, suite.Outcome{Result: report.NotRun(args[0], args[0], history.CutShort, reason)})
			}
			break
		}
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if run.History.Audit != nil {
			return c.checkAudit(publisher, run, args[1:])
		}
		if c.failOn != "" {
			return fmt.Errorf("--fail-on is for the history of an audit, and %s is that of a run", args[0])
		}
		if !c.filter.matches(run.History.Name, run.Path) {
			continue
		}
		if judged == 0 {
			first = run.Path
		}
		if len(args) == 2 && run.Path != first {
			return fmt.Errorf("%s holds runs of both %s and %s; choose the one for %s with --filter", args[0], first, run.Path, args[1])
		}
		outcome, err := c.judge(run, args[1:])
		if err != nil {
			return err
		}
		if cmd.Context().Err() != nil {
			return withExit(exitInterrupted, errors.New("interrupted"))
		}
		publisher.Add(judged, outcome)
		judged, cutShort = judged+1, cutShort || run.History.Ending == history.CutShort
	}
	if judged == 0 {
		return errNothingMatches
	}
	r, err := publisher.Finish()
	// The saved run's interruption is not this command's.
	r.Interrupted = false
	return exitForReport(r, err)
}

func (c *checkCommand) judge(run saved.Run, scenario []string) (suite.Outcome, error) {
	if len(scenario) == 0 {
		return suite.Rejudge(run)
	}
	return suite.RejudgeWith(run, scenario[0], c.vars)
}
