package main

import (
	"github.com/spf13/cobra"

	"github.com/chaos/chaos/scenarios"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenario files",
		Long: `Print the JSON Schema of scenario files. Save it, and begin a scenario with this line for
completion and checks in an editor:

  # yaml-language-server: $schema=chaos.schema.json`,
		Example: "  chaos schema > chaos.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := scenarios.Schema()
			if err == nil {
				cmd.Print(string(schema))
			}
			return err
		},
	}
}
