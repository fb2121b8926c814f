package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/faultproxy/control"
)

// listedProxy is an item of `chaos fault list --json`.
type listedProxy struct {
	Control string `json:"control"`
	control.Proxy
}

func newFaultListCommand(f *faultFlags) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list [PROXY]",
		Short: "List the proxies and their faults, whoever set them",
		Example: `  chaos fault list
  chaos fault list payments --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			listed := []listedProxy{}
			err := f.each(cmd, argument(args, 0), func(c controlled) error {
				for _, proxy := range c.proxies {
					listed = append(listed, listedProxy{c.URL(), proxy})
				}
				return nil
			})
			switch {
			case err != nil && len(listed) == 0:
			case asJSON:
				return cmp.Or(err, json.NewEncoder(cmd.OutOrStdout()).Encode(listed))
			case len(listed) == 0:
				cmd.Println("no proxies")
			default:
				printFaults(cmd.OutOrStdout(), listed, len(f.controls) > 1)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printFaults(out io.Writer, listed []listedProxy, several bool) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(control, proxy, id, fault, owner, ends string) {
		if several {
			fmt.Fprint(table, control, "\t")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", display.Line(proxy), display.Line(id), display.Line(fault), display.Line(owner), ends)
	}
	row("CONTROL", "PROXY", "ID", "FAULT", "OWNER", "ENDS")
	for _, proxy := range listed {
		if !proxy.Enabled {
			row(proxy.Control, proxy.Name, "-", "disabled", "-", "-")
		} else if len(proxy.Faults) == 0 {
			row(proxy.Control, proxy.Name, "-", "none", cmp.Or(proxy.LeasedTo, "-"), "-")
		}
		for _, fault := range proxy.Faults {
			row(proxy.Control, proxy.Name, cmp.Or(fault.ID, "-"), fault.Description, fault.Owner, ending(proxy.Proxy, fault))
		}
	}
	_ = table.Flush() // main reports lost output
}

func ending(proxy control.Proxy, fault control.Fault) string {
	switch {
	case proxy.LeasedTo != "":
		return "with the lease"
	case fault.SecondsLeft > 0:
		return "in " + max(time.Duration(fault.SecondsLeft*float64(time.Second)).Round(time.Second), time.Second).String()
	}
	return "when cleared"
}
