package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/cmd/chaos/internal/suite"
	"github.com/chaos/chaos/scenarios"
)

func newValidateCommand() *cobra.Command {
	var vars varFlag
	cmd := &cobra.Command{
		Use:   "validate FILE|DIR...",
		Short: "Check scenario files without running them",
		Long: `Check scenario files without starting anything, and list every problem with its line.
Exits with 0 if all are in order, and with 2 otherwise.`,
		Example: `  chaos validate scenario.yaml
  chaos validate scenarios/`,
		Args:              needs("one or more scenario files or folders", math.MaxInt),
		ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := suite.Discover(args, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			var valid []*scenarios.File
			for _, path := range paths {
				file, err := scenarios.Load(path, scenarios.Options{Vars: vars})
				if err != nil {
					cmd.PrintErrln(err)
					continue
				}
				valid = append(valid, file)
				cmd.Printf("%s: ok%s\n", path, caveat(file))
			}
			if len(valid) < len(paths) {
				return withExit(exitUsage, fmt.Errorf("%d of %d files not valid", len(paths)-len(valid), len(paths)))
			}
			return vars.checkUsed(valid...)
		},
	}
	cmd.Flags().Var(&vars, "var", "set ${var.NAME}; may be repeated")
	return cmd
}

// caveat tells of a valid file that chaos run could not pass.
func caveat(file *scenarios.File) string {
	switch scenario, err := file.Resolve(nil); {
	case err != nil:
	case len(scenario.Phases) == 0:
		return ", but it has no phases, so it serves chaos audit, chaos proxy and extends, not chaos run"
	case len(scenario.Expectations()) == 0:
		return ", but it has no checks, so a run would be inconclusive"
	}
	return ""
}
