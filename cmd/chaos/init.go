package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/cmd/chaos/internal/importer"
	"github.com/chaos/chaos/cmd/chaos/internal/starter"
	"github.com/chaos/chaos/scenarios"
)

type initCommand struct {
	dependencies, composeFiles []string
	service, output            string
	force                      bool
	documents                  documentFlags
	discovery                  discoveryFlags
}

func newInitCommand() *cobra.Command {
	var c initCommand
	cmd := &cobra.Command{
		Use:   "init [URL | -- COMMAND...]",
		Short: "Write a starter scenario, and say what to point where",
		Long: `Write a short, commented scenario for the service at URL, and the JSON Schema beside it for
editors. A path in URL becomes the request that is sent. Each dependency gets a proxy and a
phase in which it hangs.

With -- COMMAND it starts the service for a moment, and finds its port and its dependencies by
itself. The service then needs no change. That works on Linux.

With --openapi the traffic is the reads of an OpenAPI file, and a path in URL stands before
theirs. With --har it is a journey that you recorded in a browser.

With --compose the service and its dependencies come from a Docker Compose file. An override
file is written too, which routes the service's calls through the proxies.`,
		Example: `  chaos init --request "POST /checkout" -- gunicorn app:app
  chaos init http://localhost:8080/checkout --dependency payments=http://localhost:9000
  chaos init localhost:3000 --dependency db=postgres://localhost:5432 -o chaos/db.yaml
  chaos init localhost:3000 --openapi openapi.yaml
  chaos init localhost:3000 --har checkout.har
  chaos init --compose compose.yaml --service web`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.dependencies, "dependency", nil, "something that the service calls, as `NAME=URL`; may be repeated")
	flags.StringArrayVar(&c.composeFiles, "compose", nil, "take the service from this Docker Compose `FILE`; may be repeated, as -f is")
	flags.StringVar(&c.service, "service", "", "the `NAME` of the service to test in the Compose file")
	c.documents.register(flags)
	c.discovery.register(flags)
	flags.StringVarP(&c.output, "output", "o", "scenario.yaml", "the `FILE` to write, or - for standard output")
	flags.BoolVar(&c.force, "force", false, "overwrite the files if they exist")
	return cmd
}

func (c *initCommand) run(cmd *cobra.Command, args []string) error {
	plan, err := c.plan(cmd, args)
	if err != nil {
		return err
	}
	text, err := plan.Scenario()
	if err != nil {
		return err
	}
	if c.output == "-" {
		cmd.Print(string(text))
		if plan.Traffic != nil && plan.Setup == "" {
			cmd.PrintErr(plan.Traffic.Summary())
		}
		return nil
	}
	if err := c.write(plan, text); err != nil {
		return err
	}
	cmd.Print(plan.Directions(c.output))
	return nil
}

func (c *initCommand) plan(cmd *cobra.Command, args []string) (*starter.Plan, error) {
	args, command, err := c.discovery.split(cmd, args)
	switch {
	case err != nil:
		return nil, err
	case command != nil && (len(args) > 0 || c.dependencies != nil || c.composeFiles != nil || c.service != ""):
		return nil, errors.New("with a command, chaos finds the service's address and its dependencies, so it takes no URL, --dependency or --compose")
	case command != nil:
		return c.planForCommand(cmd, command)
	case len(args) > 1:
		return nil, errors.New("chaos init takes one URL; to start a service, put -- before its command")
	}
	plan, err := c.planForAddress(cmd, args)
	if err != nil {
		return nil, err
	}
	return plan, c.addTraffic(plan)
}

func (c *initCommand) planForCommand(cmd *cobra.Command, command []string) (*starter.Plan, error) {
	if _, err := os.Lstat(c.output); err == nil && !c.force {
		return nil, errOutputExists(c.output)
	}
	service, err := c.discovery.find(cmd, command, &c.documents)
	if err != nil {
		return nil, err
	}
	plan := &starter.Plan{Traffic: service.Traffic, Worker: service.Target == ""}
	for _, name := range service.ProxyNames() {
		plan.Dependencies = append(plan.Dependencies, starter.Dependency{Name: name})
	}
	plan.Setup, err = service.Setup(c.output)
	return plan, err
}

func errOutputExists(path string) error {
	return fmt.Errorf("%s exists; name another file with --output, or overwrite it with --force", path)
}

func (c *initCommand) planForAddress(cmd *cobra.Command, args []string) (*starter.Plan, error) {
	switch {
	case c.composeFiles == nil && c.service != "":
		return nil, errors.New("--service goes only with --compose")
	case c.composeFiles == nil:
		return starter.New(strings.Join(args, ""), c.dependencies)
	case len(args) > 0 || c.dependencies != nil:
		return nil, errors.New("--compose finds the service's address and its dependencies, so it takes no URL and no --dependency")
	case c.output == "-":
		return nil, errors.New("--compose writes two files, so --output must name one")
	}
	return starter.FromCompose(cmd.Context(), c.composeFiles, c.service, c.output)
}

func (c *initCommand) addTraffic(plan *starter.Plan) error {
	_, host, _ := strings.Cut(plan.Target, "://")
	path, _, _ := strings.Cut(strings.TrimPrefix(plan.Request, "GET "), "?")
	traffic, err := c.documents.traffic(importer.OpenAPIOptions{BasePath: strings.TrimSuffix(path, "/")}, host)
	if traffic != nil {
		plan.Send(traffic)
	}
	return err
}

func (c *initCommand) write(plan *starter.Plan, scenario []byte) error {
	if plan.Compose == nil {
		return writeStarter(c.output, scenario, c.force)
	}
	// The two belong together, so neither is written if one is in the way.
	if _, err := os.Lstat(plan.Compose.OverridePath); err == nil && !c.force {
		return fmt.Errorf("%s exists; name another scenario with --output, or overwrite it with --force", plan.Compose.OverridePath)
	}
	if err := writeStarter(c.output, scenario, c.force); err != nil {
		return err
	}
	return writeUnlessThere(plan.Compose.OverridePath, plan.Compose.Override, c.force)
}

func writeStarter(path string, text []byte, overwrite bool) error {
	schema, err := scenarios.Schema()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := writeUnlessThere(path, text, overwrite); errors.Is(err, fs.ErrExist) {
		return errOutputExists(path)
	} else if err != nil {
		return err
	}
	if err := writeUnlessThere(filepath.Join(filepath.Dir(path), starter.SchemaFile), schema, overwrite); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func writeUnlessThere(path string, data []byte, overwrite bool) error {
	if _, err := os.Lstat(path); err == nil && !overwrite {
		return fs.ErrExist
	}
	return writeText(path, string(data))
}
