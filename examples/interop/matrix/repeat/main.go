// Repeat runs the matrix many times, on an idle and on a busy machine, and counts right and wrong verdicts.
// It prints a Markdown table, keeps the history of each run that went otherwise than expected, and exits 1 on a wrong verdict.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/examples/interop/matrix"
)

var (
	repeats = flag.Int("n", 20, "passes of the matrix under each load")
	loads   = flag.String("load", "idle,busy", "idle, busy (a spinning thread for each core) or both")
	jobs    = flag.Int("jobs", e2e.AtOnce, "scenarios to run at once")
	only    = flag.String("run", "", "run only the cells whose name matches this regular expression")
	verbose = flag.Bool("v", false, "print every check, and keep every history")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	names := strings.Split(*loads, ",")
	if *repeats < 1 || *jobs < 1 || slices.ContainsFunc(names, func(load string) bool { return load != "idle" && load != "busy" }) {
		return errors.New("-n and -jobs must be at least 1, and -load must be idle, busy or idle,busy")
	}
	cells, err := prepare()
	if err != nil {
		return err
	}

	var tallies []*tally
	for _, load := range names {
		start, counts := time.Now(), &tally{load: load, counts: map[string]outcomes{}}
		if err := measure(ctx, cells, counts); err != nil {
			return err
		}
		log.Printf("%s: %d passes of %d runs took %v", load, *repeats, len(cells), time.Since(start).Round(time.Second))
		tallies = append(tallies, counts)
	}
	printTable(os.Stdout, tallies)
	if slices.ContainsFunc(tallies, (*tally).anyWrong) {
		return errors.New("some verdicts were wrong")
	}
	return nil
}

// prepare builds and installs everything first, so that an idle machine is idle.
func prepare() ([]matrix.Cell, error) {
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	if _, err := e2e.Compile("cmd/chaos"); err != nil {
		return nil, err
	}
	if err := e2e.InstallPackages("examples/node-opossum"); err != nil {
		return nil, err
	}
	cells, err := matrix.Cells()
	if err != nil {
		return nil, err
	}
	cells = slices.DeleteFunc(cells, func(cell matrix.Cell) bool { return !pattern.MatchString(cell.Name) })
	if len(cells) == 0 {
		return nil, fmt.Errorf("no cell matches %q", *only)
	}
	return cells, nil
}

func measure(ctx context.Context, cells []matrix.Cell, counts *tally) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(*jobs)
	if counts.load == "busy" {
		for range runtime.GOMAXPROCS(0) {
			go spin(ctx)
		}
	}
	for _, cell := range slices.Repeat(cells, *repeats) {
		group.Go(func() error { return runCell(ctx, cell, counts) })
	}
	return group.Wait()
}

func spin(ctx context.Context) {
	for ctx.Err() == nil {
		continue
	}
}

// runCell never tries again: an inconclusive verdict is counted as it came.
func runCell(ctx context.Context, cell matrix.Cell, counts *tally) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	dir, err := os.MkdirTemp("", "chaos-matrix")
	if err != nil {
		return err
	}
	cell.AwaitTurn()
	report, err := cell.Execute(ctx, dir)
	if err != nil {
		return err
	}
	counts.add(cell.Case, report)

	shown := cell.Mismatches(report)
	if *verbose {
		shown = report.Checks
	}
	if len(shown) == 0 {
		return os.RemoveAll(dir)
	}
	var text strings.Builder
	for _, check := range shown {
		fmt.Fprintf(&text, "\n    want %s, got %v", cell.Wanted(check), check)
	}
	log.Printf("%s (%s), history in %s%s", cell.Name, counts.load, report.History, &text)
	return nil
}
