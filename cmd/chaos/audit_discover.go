package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/cmd/chaos/internal/report/terminal"
	"github.com/chaos/chaos/scenarios"
)

// setupFile is what the gates of a command extend. A folder run passes over a name that begins with an underscore.
const setupFile = "_service.yaml"

// discover gives the scenario for a command. With --write it is saved beside the gates.
func (c *auditCommand) discover(cmd *cobra.Command, command []string) (*scenarios.File, error) {
	if c.verbose {
		services := newEcho(cmd, terminal.New(cmd.ErrOrStderr()))
		defer services.Close()
		c.discovery.options.Runner.Output = services
	}
	service, err := c.discovery.find(cmd, command, &c.documents)
	if err != nil {
		return nil, err
	}
	if c.write == "" {
		return service.Load(scenarios.Unsaved)
	}
	path := filepath.Join(c.write, setupFile)
	text, err := service.Setup(path)
	if err != nil {
		return nil, err
	}
	text = "# The service, its dependencies and its traffic, for the scenarios beside this file.\n" + text
	if earlier, err := os.ReadFile(path); err == nil && string(earlier) != text && !c.force {
		return nil, fmt.Errorf("--write: %s exists; add --force to replace it", path)
	}
	if err := os.MkdirAll(c.write, 0o777); err != nil {
		return nil, err
	}
	if err := writeText(path, text); err != nil {
		return nil, err
	}
	return service.Load(path)
}
