package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "chaos",
		Short: "Inject faults around a service and prove that it copes",
		Long: `Chaos puts fault-injecting proxies around a service, drives traffic at it, and proves from
the wire that its timeouts fire, its breakers open, its fallbacks render and its alerts
reach the right people.

Exit codes: 0 pass, 1 a check failed or a guard aborted, 2 bad file or usage,
3 inconclusive or could not be set up, 130 interrupted.`,
		Example: `  chaos init http://localhost:8080 --dependency payments=http://localhost:9000
  chaos run scenario.yaml --html report.html`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("chaos {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(
		newInitCommand(),
		newValidateCommand(),
		newSchemaCommand(),
		newProxyCommand(),
		newToxiproxyCommand(),
		newFaultCommand(),
		newRunCommand(),
		newCheckCommand(),
		newDemoCommand(),
		newDemoShopCommand(),
		newAuditCommand(),
		newDiffCommand(),
		newVersionCommand(),
	)
	addBuiltInCommands(root)
	return root
}
