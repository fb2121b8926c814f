package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
)

type proxyFlags struct {
	proxies   []string
	vars      varFlag
	seed      int64
	caFile    string
	advertise []string
	control   controlFlags

	toxiproxyConfig  string
	toxiproxyMetrics bool
}

func newProxyCommand() *cobra.Command {
	var f proxyFlags
	cmd := &cobra.Command{
		Use:   "proxy [FILE]",
		Short: "Run proxies until signalled, with a control API",
		Long: `Proxy runs the proxies of a scenario file, or those given with --proxy, until it is
signalled. Faults come through its control API: from 'chaos fault', from a scenario's
remote: key, from the page that --ui serves, or from a Toxiproxy client.

The control API listens on loopback. Any other address needs a token (CHAOS_TOKEN or
--token-file), or --open.`,
		Example: `  chaos proxy --proxy payments=127.0.0.1:9001=http://payments.internal:8080 --ui
  chaos proxy --proxy db=15432=postgres://127.0.0.1:5432 --proxy cache=16379=redis://127.0.0.1:6379
  chaos proxy proxies.yaml --control 0.0.0.0:8474 --token-file token`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.proxies, "proxy", nil, "a proxy, as `NAME=LISTEN=UPSTREAM`; a bare port listens on loopback (repeatable)")
	flags.Var(&f.vars, "var", "set one of the file's variables, as `NAME=VALUE` (repeatable)")
	flags.Int64Var(&f.seed, "seed", 0, "fix the faults' random choices (default: drawn)")
	flags.StringVar(&f.caFile, "write-ca", "", "write the authority that signs the proxies' certificates to `FILE`, for callers to trust")
	flags.StringArrayVar(&f.advertise, "advertise", nil, "a `HOST` by which callers reach the proxies, for their certificates (repeatable)")
	flags.StringVar(&f.toxiproxyConfig, "toxiproxy-config", "", "also run the proxies in Toxiproxy's JSON config `FILE`")
	f.control.register(flags)
	return cmd
}

func (f *proxyFlags) run(cmd *cobra.Command, args []string) error {
	specs, err := f.specs(args)
	if err != nil {
		return err
	}
	options, err := f.control.options(len(specs) > 0 || f.toxiproxyConfig != "")
	if err != nil {
		return err
	}
	var registry control.Registry
	defer registry.Close()
	if err := f.start(&registry, specs); err != nil {
		return setUpFailure(err)
	}
	if err := f.mountToxiproxy(&registry, &options); err != nil {
		return err
	}
	var stopped <-chan error
	var server *control.Server
	if f.control.addr != controlOff {
		if server, err = f.control.serve(cmd, &registry, options); err != nil {
			return setUpFailure(err)
		}
		defer server.Close()
		stopped = server.Done()
	}
	f.announce(cmd.OutOrStdout(), &registry, server)
	select {
	case <-cmd.Context().Done():
		return nil
	case err := <-stopped:
		return withExit(exitInconclusive, fmt.Errorf("the control API stopped: %w", err))
	}
}

// setUpFailure tells what the user wrote wrongly from what the machine would not do.
func setUpFailure(err error) error {
	switch {
	case errors.Is(err, control.ErrUnprotected):
		return fmt.Errorf("%w; give a token in CHAOS_TOKEN or --token-file, or say --open", err)
	case errors.Is(err, control.ErrInvalid), errors.Is(err, control.ErrExists):
		return err
	}
	return withExit(exitInconclusive, err)
}

func (f *proxyFlags) start(registry *control.Registry, specs []control.Spec) error {
	authority, err := faultproxy.NewAuthority(f.advertise...)
	if err != nil {
		return err
	}
	for _, spec := range specs {
		spec.Config.Authority, spec.Config.Seed = authority, uint64(f.seed)
		if _, err := registry.Add(spec); err != nil {
			return err
		}
	}
	if f.caFile == "" {
		return nil
	}
	return os.WriteFile(f.caFile, authority.PEM(), 0o644)
}

// announce says where everything listens, once all of it does.
func (f *proxyFlags) announce(out io.Writer, registry *control.Registry, server *control.Server) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, spec := range registry.List() {
		fmt.Fprintf(table, "proxy %s\t%s -> %s\n", spec.Name, spec.Config.Listen, spec.Destination())
	}
	if server != nil {
		fmt.Fprintf(table, "control\t%s\n", server.URL())
		if f.control.ui {
			// A browser cannot open the address that stands for all interfaces.
			fmt.Fprintf(table, "page\t%s/ui/\n", strings.NewReplacer("//[::]:", "//localhost:", "//0.0.0.0:", "//localhost:").Replace(server.URL()))
		}
	}
	_ = table.Flush() // main reports lost output
}
