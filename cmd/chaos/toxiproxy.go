package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/faultproxy/control"
	"github.com/chaos/chaos/faultproxy/toxiproxy"
)

const toxiproxyCommand = "toxiproxy"

// toxiproxyFlags are those of toxiproxy-server. They take one dash, so package flag reads them and cobra does not.
type toxiproxyFlags struct {
	proxy      proxyFlags
	host, port string
	version    bool
}

func (f *toxiproxyFlags) set() *flag.FlagSet {
	flags := flag.NewFlagSet(toxiproxyCommand, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&f.host, "host", "localhost", "the `HOST` that the API listens on; any but loopback needs -open or CHAOS_TOKEN")
	flags.StringVar(&f.port, "port", "8474", "the `PORT` that the API listens on")
	flags.StringVar(&f.proxy.toxiproxyConfig, "config", "", "start the proxies in this JSON `FILE`")
	flags.Int64Var(&f.proxy.seed, "seed", 0, "fix the toxics' random choices (default: drawn)")
	flags.BoolVar(&f.proxy.control.open, "open", false, "let anyone who can reach the API use it without a token")
	flags.BoolVar(&f.version, "version", false, "print the release of Toxiproxy that the API follows")
	flags.BoolVar(&f.proxy.toxiproxyMetrics, "proxy-metrics", false, "add Toxiproxy's byte counters to /metrics")
	flags.Bool("runtime-metrics", false, "accepted and ignored: /metrics always has those of the runtime")
	return flags
}

func newToxiproxyCommand() *cobra.Command {
	var f toxiproxyFlags
	cmd := &cobra.Command{
		Use:   toxiproxyCommand,
		Short: "Stand in for toxiproxy-server",
		Long: `Toxiproxy is 'chaos proxy' with the flags of toxiproxy-server, which take one dash or two.
Both serve Toxiproxy's API on the control port.

The word toxiproxy can be left out if one of these flags comes first with one dash, or
if the binary is called toxiproxy-server, as through a link.`,
		Example: `  chaos toxiproxy -port 8474 -config toxiproxy.json
  ln -s "$(command -v chaos)" toxiproxy-server && ./toxiproxy-server`,
		DisableFlagParsing: true,
		RunE:               f.run,
	}
	cmd.Flags().AddGoFlagSet(f.set()) // for the help
	return cmd
}

func (f *toxiproxyFlags) run(cmd *cobra.Command, args []string) error {
	flags := f.set()
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return cmd.Help()
	case err != nil:
		return cmd.FlagErrorFunc()(cmd, err)
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; a config file goes after -config", flags.Arg(0))
	case f.version:
		cmd.Printf("toxiproxy-server version %s (chaos %s)\n", toxiproxy.Version, version())
		return nil
	}
	f.proxy.control.addr = net.JoinHostPort(f.host, f.port)
	return f.proxy.run(cmd, nil)
}

// arguments are those after the program's name, with the word toxiproxy put first where chaos was run in its place.
func arguments(argv []string) []string {
	args := argv[1:]
	standsIn := strings.HasPrefix(filepath.Base(argv[0]), toxiproxyCommand)
	if len(args) > 0 && !standsIn {
		// Only a single dash tells: --seed and --version are flags of chaos too.
		name, isFlag := strings.CutPrefix(args[0], "-")
		name, _, _ = strings.Cut(name, "=")
		standsIn = isFlag && new(toxiproxyFlags).set().Lookup(name) != nil
	}
	if standsIn {
		return append([]string{toxiproxyCommand}, args...)
	}
	return args
}

// mountToxiproxy adds Toxiproxy's API to the control port, and starts the proxies of its config file.
func (f *proxyFlags) mountToxiproxy(registry *control.Registry, o *control.Options) error {
	host, _, _ := net.SplitHostPort(o.Addr) // without one, proxies default to loopback
	api := toxiproxy.New(registry, toxiproxy.Options{Host: host, Seed: uint64(f.seed)})
	o.Extra = api
	if f.toxiproxyMetrics {
		o.Metrics = api.Metrics()
	}
	if f.toxiproxyConfig == "" {
		return nil
	}
	err := api.LoadConfig(f.toxiproxyConfig)
	if _, cannotListen := errors.AsType[*net.OpError](err); cannotListen {
		return setUpFailure(err)
	}
	return err
}
