package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/cmd/chaos/internal/atomicfile"
	"github.com/chaos/chaos/cmd/chaos/internal/starter"
	"github.com/chaos/chaos/scenarios"
)

func newInitCommand() *cobra.Command {
	var dependencies []string
	var output string
	var force bool
	cmd := &cobra.Command{
		Use:   "init [URL]",
		Short: "Write a starter scenario, and say what to point where",
		Long: `Write a short, commented scenario for the service at URL, and the JSON Schema beside it for
editors. A path in URL becomes the request that is sent. Each dependency gets a proxy and a
phase in which it hangs.`,
		Example: `  chaos init http://localhost:8080/checkout --dependency payments=http://localhost:9000
  chaos init localhost:3000 --dependency db=postgres://localhost:5432 -o chaos/db.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := starter.New(strings.Join(args, ""), dependencies)
			if err != nil {
				return err
			}
			text, err := plan.Scenario()
			if err != nil {
				return err
			}
			if output == "-" {
				cmd.Print(string(text))
				return nil
			}
			if err := writeStarter(output, text, force); err != nil {
				return err
			}
			cmd.Print(plan.Directions(output))
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&dependencies, "dependency", nil, "something that the service calls, as `NAME=URL`; may be repeated")
	cmd.Flags().StringVarP(&output, "output", "o", "scenario.yaml", "the `FILE` to write, or - for standard output")
	cmd.Flags().BoolVar(&force, "force", false, "overwrite the file and the schema if they exist")
	return cmd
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
		return fmt.Errorf("%s exists; name another file with --output, or overwrite it with --force", path)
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
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return file.Finish(err)
}
