package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chaos/chaos/cmd/chaos/internal/discovery"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/faultproxy/secret"
)

// discoveryFlags are those of the commands that take a service as `-- COMMAND`.
type discoveryFlags struct {
	options discovery.Options
	set     *pflag.FlagSet
}

func (d *discoveryFlags) register(flags *pflag.FlagSet) {
	d.set = pflag.NewFlagSet("", pflag.ContinueOnError)
	d.set.StringArrayVar(&d.options.Requests, "request", nil, "send this `REQUEST` to the command, as in 'POST /orders {\"sku\": 7}'; may be repeated")
	d.set.StringArrayVar(&d.options.Headers, "header", nil, "add this `HEADER` to each --request, as in 'Accept: text/html'; may be repeated")
	d.set.Uint16Var(&d.options.Port, "port", 0, "send the traffic to this `PORT` of the command; 0 is for a worker that has none")
	d.set.StringArrayVar(&d.options.Allow, "allow", nil, "let the command call this `HOST` at a public address; may be repeated")
	d.set.StringArrayVar(&d.options.Stubs, "stub", nil, "answer the command's calls to a host, given as `HOST[=JSON]`; may be repeated")
	flags.AddFlagSet(d.set)
}

// split parts the arguments at --. The command is nil if there is none.
func (d *discoveryFlags) split(cmd *cobra.Command, args []string) (others, command []string, err error) {
	dash := cmd.ArgsLenAtDash()
	if dash >= 0 && dash < len(args) && !isScenarioArgument(args[dash:]) {
		return args[:dash], args[dash:], nil
	}
	d.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			err = fmt.Errorf("--%s goes only with a command to start, as in: %s --%[1]s … -- ./my-service", flag.Name, cmd.CommandPath())
		}
	})
	return args, nil, err
}

// isScenarioArgument keeps `--` working as scripts use it, to mark the end of the flags before a file or a URL.
func isScenarioArgument(args []string) bool {
	if len(args) != 1 {
		return false
	}
	_, notProgram := exec.LookPath(args[0])
	_, notFile := os.Stat(args[0])
	isYAML := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(args[0])))
	return isYAML || notProgram != nil && (notFile == nil || strings.Contains(args[0], ":"))
}

// find starts the command, and shows what it found on the standard error.
func (d *discoveryFlags) find(cmd *cobra.Command, command []string, documents *documentFlags) (*discovery.Service, error) {
	options := d.options
	options.Command, options.Document = command, documents.traffic
	options.Worker = d.set.Changed("port") && options.Port == 0
	cmd.PrintErrf("Starting %s, to see what it calls.\n", secret.Masker{}.Hide("", display.Command(command...)))
	service, err := discovery.Find(cmd.Context(), options)
	if _, isUsage := errors.AsType[discovery.UsageError](err); isUsage {
		return nil, err
	}
	if cmd.Context().Err() != nil {
		return nil, withExit(exitInterrupted, nil)
	}
	cmd.PrintErrln(service.Summary())
	if err == nil && service.ProxyNames() == nil {
		err = errors.New("it reached no dependency, so there is nothing to fault; give a --request that makes it call one")
	}
	if err != nil {
		return nil, withExit(exitInconclusive, err)
	}
	return service, nil
}
