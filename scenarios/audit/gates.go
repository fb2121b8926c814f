package audit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit/internal/gates"
	"github.com/chaos/chaos/scenarios/runner"
)

// Gate is a scenario that holds the target to what an audit saw, and that it has passed.
type Gate struct {
	Path string
	// Text is empty if nothing of it passed.
	Text string
	// LeftOut tells which of its checks did not pass, and why.
	LeftOut []string
	// It is number N of Total.
	N, Total int
	// Left is about how long the gates after it will take.
	Left time.Duration
}

// Gates runs each gate for the audit in h as a file in dir, and gives save what passed of it.
func Gates(ctx context.Context, file *scenarios.File, h *history.History, dir string, options Options, save func(Gate) error) error {
	report, source, err := judge(file, h)
	if err != nil {
		return err
	}
	all := source.Gates(report)
	for i, gate := range all {
		if slices.ContainsFunc(all[:i], func(other gates.Scenario) bool { return other.FileName == gate.FileName }) {
			return fmt.Errorf("two scenarios would both be %s; rename a proxy or a traffic", gate.FileName)
		}
	}
	began := time.Now()
	for i, gate := range all {
		g := Gate{Path: filepath.Join(dir, gate.FileName), N: i + 1, Total: len(all)}
		verified, leftOut, ok := gates.Verify(gate, func(trial gates.Scenario) (assert.Report, error) {
			return runGate(ctx, g.Path, source.Render(trial, dir), options)
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		g.LeftOut = leftOut
		g.Left = time.Duration(float64(time.Since(began)) * gates.Length(all[i+1:]).Seconds() / gates.Length(all[:i+1]).Seconds())
		if ok {
			g.Text = source.Render(verified, dir)
		}
		if err := save(g); err != nil {
			return err
		}
	}
	return nil
}

func runGate(ctx context.Context, path, text string, options Options) (assert.Report, error) {
	file, err := scenarios.Parse(path, []byte(text), scenarios.Options{Vars: options.Vars})
	if err != nil {
		return assert.Report{}, err
	}
	h := runner.Run(ctx, file, options.Runner)
	s, err := file.Resolve(h.Values)
	if err != nil {
		return assert.Report{}, err
	}
	return assert.Judge(h, s.Expectations()), ctx.Err()
}

// IsGateName reports whether [Gates] could give a file this name, in an audit of the scenario with these options.
func (o Options) IsGateName(s *scenarios.Scenario, name string) bool {
	var traffic []string
	for _, t := range s.Traffic {
		traffic = append(traffic, sentNames(t)...)
	}
	return slices.ContainsFunc(s.Proxies, func(proxy scenarios.Proxy) bool {
		return o.covers(proxy.Name) && gates.MayWrite(name, proxy.Name, traffic)
	})
}

// Gaps returns what a gate says of each check that is still commented out.
func Gaps(file *scenarios.File) (gaps []string) {
	// The loader keeps no comments. A pipe cannot be read again, and opening one may block.
	if info, err := os.Stat(file.Path()); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, _ := os.ReadFile(file.Path()) // It has just been loaded.
	lines := strings.Split(string(text), "\n")
	for i, line := range lines[:len(lines)-1] {
		gap, marked := strings.CutPrefix(strings.TrimSpace(line), gates.GapMark)
		if marked && strings.HasPrefix(strings.TrimSpace(lines[i+1]), "# - ") {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}
