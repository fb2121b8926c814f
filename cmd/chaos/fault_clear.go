package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/faultproxy/control"
)

func newFaultClearCommand(f *faultFlags) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "clear [PROXY [ID]]",
		Short: "Remove the faults that were added by hand",
		Long: `Clear removes the faults that 'chaos fault add' or the page added: all, those of one proxy,
or one. A run's faults stay unless --force is given, which ends that run without a pass.`,
		Example: `  chaos fault clear
  chaos fault clear payments f2
  chaos fault clear payments --force`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.each(cmd, argument(args, 0), func(c controlled) error {
				var err error
				if len(args) == 2 {
					err = c.RemoveFault(cmd.Context(), args[0], args[1])
				} else {
					for _, proxy := range c.proxies {
						err = errors.Join(err, c.ClearFaults(cmd.Context(), proxy.Name, force))
					}
				}
				return errors.Join(err, reportCleared(cmd, c))
			})
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "also end a run's lease")
	return cmd
}

// reportCleared asks again, so that it says what is gone and what is not.
func reportCleared(cmd *cobra.Command, c controlled) error {
	after, err := c.Proxies(cmd.Context())
	if err != nil {
		return err
	}
	type key struct{ proxy, owner, id string }
	keyOf := func(p control.Proxy, f control.Fault) key { return key{p.Name, f.Owner, f.ID} }
	stays := map[key]bool{}
	for _, proxy := range after {
		for _, fault := range proxy.Faults {
			stays[keyOf(proxy, fault)] = true
		}
	}
	found := false
	for _, proxy := range c.proxies {
		for _, fault := range proxy.Faults {
			found = true
			if stays[keyOf(proxy, fault)] {
				cmd.Printf("still on %s at %s: %s (%s)\n", proxy.Name, c.URL(), display.Line(fault.Description), display.Line(fault.Owner))
			} else {
				cmd.Printf("cleared from %s at %s: %s\n", proxy.Name, c.URL(), display.Line(fault.Description))
			}
		}
	}
	if !found {
		cmd.Printf("no faults at %s\n", c.URL())
	}
	return nil
}
