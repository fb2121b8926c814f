package main

import (
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/cmd/chaos/internal/plan"
	"github.com/chaos/chaos/cmd/chaos/internal/report/publish"
	"github.com/chaos/chaos/cmd/chaos/internal/report/terminal"
	"github.com/chaos/chaos/cmd/chaos/internal/suite"
	"github.com/chaos/chaos/scenarios"
)

const maxRepeat = 10_000

type runCommand struct {
	suite           suite.Runner
	paths           publish.Paths
	filter          filterFlag
	vars            varFlag
	seed            int64
	dryRun, verbose bool
}

func newRunCommand() *cobra.Command {
	var c runCommand
	cmd := &cobra.Command{
		Use:   "run FILE|DIR...",
		Short: "Run scenarios and judge them",
		Long: `Run starts each scenario's services and proxies, drives its traffic through its phases, and
judges what it recorded. A folder stands for the .yaml and .yml files in and below it, except
for names that begin with _ or a dot. A bad scenario does not stop the others.

The first Ctrl-C lifts the faults, stops the services and writes the reports; a second quits at once.`,
		Example: `  chaos run checkout.yaml
  chaos run checkout.yaml --html report.html --history run.jsonl
  chaos run scenarios/ --parallel 4 --junit chaos.xml
  chaos run scenarios/ --filter payments --repeat 10
  chaos run staging.yaml --var region=eu --dry-run`,
		Args:              needs("one or more scenario files or folders", math.MaxInt),
		ValidArgsFunction: completeScenarios,
		RunE:              c.run,
	}
	addReportFlags(cmd, &c.paths)
	c.filter.add(cmd)
	flags := cmd.Flags()
	flags.Var(&c.vars, "var", "set ${var.NAME}; may be repeated")
	flags.StringVar(&c.paths.History, "history", "", "write everything recorded to `FILE` as it happens, for chaos check")
	flags.Int64Var(&c.seed, "seed", 0, "fix every random choice with seed `N`, in place of the file's or a drawn one")
	flags.IntVar(&c.suite.Parallel, "parallel", 1, "run up to `N` scenarios at once")
	flags.IntVar(&c.suite.Repeat, "repeat", 1, "run each scenario `N` times; every run must pass")
	flags.BoolVar(&c.dryRun, "dry-run", false, "print the plan and touch nothing")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "show the services' output")
	addRunnerFlags(cmd, &c.suite.Options)
	return cmd
}

func (c *runCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.validate(); err != nil {
		return err
	}
	go limitGarbage(cmd.Context())
	files, err := suite.Discover(args, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	entries, err := c.load(files)
	if err != nil {
		return err
	}
	if c.dryRun {
		return printPlans(terminal.New(cmd.OutOrStdout()), entries)
	}
	if err := c.paths.Check(files); err != nil {
		return err
	}

	publisher := publish.New(c.paths, cmd.OutOrStdout(), cmd.ErrOrStderr())
	c.suite.Terminal, c.suite.History, c.suite.Vars = publisher.Terminal, publisher.History, c.vars
	if cmd.Flags().Changed("seed") {
		c.suite.Options.Seed = &c.seed
	}
	services := newEcho(cmd, publisher.Terminal)
	if c.verbose {
		c.suite.Options.Output = services
	}
	c.suite.RunAll(cmd.Context(), entries, publisher.Add)
	services.Close()
	return exitForReport(publisher.Finish())
}

// load reads the files that the filter selects. A bad file is always kept, since its name might have matched.
func (c *runCommand) load(paths []string) ([]suite.Entry, error) {
	var entries []suite.Entry
	var files []*scenarios.File
	for _, path := range paths {
		entry := suite.Load(path, c.vars)
		if entry.Err != nil || c.filter.matches(entry.Scenario.Name, path) {
			entries = append(entries, entry)
		}
		files = append(files, entry.File)
	}
	if len(entries) == 0 {
		return nil, errNothingMatches
	}
	if slices.Contains(files, nil) { // a bad file may be the one that uses a var
		return entries, nil
	}
	return entries, c.vars.checkUsed(files...)
}

func (c *runCommand) validate() error {
	if c.suite.Parallel < 1 {
		return errors.New("--parallel must be at least 1")
	}
	if c.suite.Repeat < 1 || c.suite.Repeat > maxRepeat {
		return fmt.Errorf("--repeat must be from 1 to %d", maxRepeat)
	}
	return checkRunnerFlags(c.suite.Options)
}

func checkHost(flag, host string) error {
	if net.ParseIP(host) == nil && strings.ContainsAny(host, ":/[] ") {
		return fmt.Errorf("%s takes a bare host name or IP address, without a scheme or a port; got %q", flag, host)
	}
	return nil
}

func printPlans(t *terminal.Terminal, entries []suite.Entry) error {
	var problems []error
	for _, entry := range entries {
		text, err := "", entry.Err
		if err == nil {
			text, err = plan.Describe(entry.File)
		}
		if err != nil {
			problems = append(problems, err)
			continue
		}
		t.Println(text + "\n")
	}
	t.Println("Dry run: nothing was started, sent or changed.")
	return errors.Join(problems...)
}
