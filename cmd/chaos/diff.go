package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/cmd/chaos/internal/diff"
)

func newDiffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff BEFORE.json AFTER.json",
		Short: "Compare two runs or two audits",
		Long: `Diff compares two --json reports of chaos run, or two of chaos audit, and prints what changed
by more than noise. It exits 1 on a regression, and 3 if there is none but something could not
be compared.`,
		Example: `  chaos diff main.json branch.json
  chaos diff <(git show main:audit.json) audit.json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("diff takes two JSON reports, the earlier one first\nSee '%s --help'", cmd.CommandPath())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			differences, err := diff.Files(args[0], args[1])
			if err != nil {
				return err
			}
			differences.Write(cmd.OutOrStdout())
			switch {
			case differences.Count(diff.Worse) > 0:
				return withExit(exitFail, nil)
			case differences.Count(diff.Unknown) > 0:
				return withExit(exitInconclusive, nil)
			}
			return nil
		},
	}
}
