//go:build linux

// Package harness measures faultproxy and its peers in turns, each in a fresh process, and prints a Markdown table.
package harness

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/chaos/chaos/faultproxy/ports"
)

// Bench is one run of a benchmark program.
type Bench struct {
	Context context.Context
	// Dir is a scratch folder that other users may enter, since database servers refuse to run as root.
	Dir string
	// Duration is the length of one timing, in whole seconds.
	Duration time.Duration

	rounds int
	only   *regexp.Regexp
	ports  ports.Reservations
}

// Measure is one experiment, which gives a value for each of its rows.
type Measure struct {
	Upstream func(*Bench) (*Process, error)
	Ours     Program
	Peers    []Program
	Take     func(b *Bench, proxy *Process) ([]float64, error)
	Rows     []Row
}

// Main parses the flags, calls prepare, and takes the measures that it returns.
func Main(prepare func(*Bench) ([]Measure, error)) {
	log.SetFlags(0)
	if len(os.Args) == 4 && os.Args[1] == serveCommand {
		log.Fatal(serveFaultproxy(os.Args[2], os.Args[3]))
	}
	b := &Bench{only: regexp.MustCompile("")}
	flag.IntVar(&b.rounds, "rounds", 5, "how many times to measure each proxy")
	flag.DurationVar(&b.Duration, "duration", 3*time.Second, "the length of one timing, in whole seconds")
	flag.Func("only", "take only the measures that match this `regexp`", func(text string) (err error) {
		b.only, err = regexp.Compile(text)
		return err
	})
	flag.Parse()
	if err := b.run(prepare); err != nil {
		log.Fatal(err)
	}
}

func (b *Bench) run(prepare func(*Bench) ([]Measure, error)) error {
	if b.rounds < 1 || b.Duration < time.Second {
		return errors.New("rounds must be 1 or more, and duration 1s or more")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "chaos-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.Chmod(dir, 0o711); err != nil {
		return err
	}
	b.Context, b.Dir = ctx, dir
	measures, err := prepare(b)
	if err != nil {
		return err
	}
	fmt.Print(tableHead)
	for _, m := range measures {
		if !slices.ContainsFunc(m.Rows, func(r Row) bool { return b.only.MatchString(r.Name) }) {
			continue
		}
		results, err := b.take(m)
		if err != nil {
			return fmt.Errorf("%s: %w", m.Rows[0].Name, err)
		}
		for i, row := range m.Rows {
			for _, peer := range m.Peers {
				fmt.Print(row.format(results[i][m.Ours.Name], peer.Name, results[i][peer.Name]))
			}
		}
	}
	return nil
}

// samples are each program's values, one a round.
type samples map[string][]float64

// take returns the samples of each row. The order of the programs rotates, so that none always has a warm upstream.
func (b *Bench) take(m Measure) ([]samples, error) {
	upstream, err := m.Upstream(b)
	if err != nil {
		return nil, err
	}
	defer upstream.Stop()
	results := make([]samples, len(m.Rows))
	for i := range results {
		results[i] = samples{}
	}
	programs := append([]Program{m.Ours}, m.Peers...)
	for round := range b.rounds {
		for turn := range programs {
			program := programs[(round+turn)%len(programs)]
			proxy, err := b.Start(program, upstream.Addr)
			if err != nil {
				return nil, err
			}
			values, err := m.Take(b, proxy)
			proxy.Stop()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", program.Name, err)
			}
			for i, value := range values {
				results[i][program.Name] = append(results[i][program.Name], value)
			}
		}
	}
	return results, nil
}
