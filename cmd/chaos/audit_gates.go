package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/atomicfile"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report/terminal"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit"
)

// checkGateFolder finds why gates could not be written. Those of an earlier audit may have been edited since, so they
// are replaced only with --force.
func (c *auditCommand) checkGateFolder(file *scenarios.File) error {
	if c.write == "" {
		return nil
	}
	s, err := file.Resolve(nil)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.write, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(c.write)
	if err != nil {
		return err
	}
	audited, _ := os.Stat(file.Path())
	for _, entry := range entries {
		path := filepath.Join(c.write, entry.Name())
		switch info, err := os.Stat(path); {
		case err != nil || !c.options.IsGateName(s, entry.Name()):
		case os.SameFile(info, audited):
			return fmt.Errorf("it would overwrite %s, which is being audited", path)
		case !c.force:
			return fmt.Errorf("%s exists; add --force to replace it", path)
		}
	}
	return atomicfile.Check(filepath.Join(c.write, "scenario.yaml"))
}

func (c *auditCommand) writeGates(ctx context.Context, t *terminal.Terminal, file *scenarios.File, h *history.History) error {
	if c.write == "" {
		return nil
	}
	if h.Ending != history.Completed {
		t.Println("The audit is incomplete, so no scenarios were written.")
		return nil
	}
	t.Println("Running each scenario before it is written. That usually takes longer than the audit did.")
	written := 0
	err := audit.Gates(ctx, file, h, c.write, c.options, func(gate audit.Gate) error {
		progress := fmt.Sprintf("%d of %d", gate.N, gate.Total)
		if left := gate.Left.Round(time.Second); left > 0 {
			progress += fmt.Sprintf(", about %v left", left)
		}
		if gate.Text == "" {
			t.Println(fmt.Sprintf("Left out %s, since the service passes none of its checks (%s)", gate.Path, progress))
		} else {
			if err := writeText(gate.Path, gate.Text); err != nil {
				return err
			}
			written++
			t.Println(fmt.Sprintf("Wrote %s (%s)", gate.Path, progress))
		}
		for _, reason := range gate.LeftOut {
			t.Println("  did not pass: " + display.Line(reason))
		}
		return nil
	})
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted before all scenarios were written")
	case err == nil && written == 0:
		return errors.New("no scenario passed, so none was written")
	}
	return err
}

func writeText(path, text string) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, text)
	return file.Finish(err)
}
