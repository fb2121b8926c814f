//go:build linux

// Command proxy measures faultproxy beside Toxiproxy, HAProxy, nginx and httputil.ReverseProxy, and prints a
// Markdown table. It needs Linux, go, wrk, haproxy and nginx, and a limit of 12,000 open files.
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
	"slices"
	"syscall"
	"time"
)

type options struct {
	rounds      int
	duration    time.Duration
	connections int
	only        *regexp.Regexp
}

func main() {
	log.SetFlags(0)
	if len(os.Args) == 6 && os.Args[1] == serveCommand {
		log.Fatal(serve(os.Args[2], os.Args[3], os.Args[4], os.Args[5]))
	}
	o := options{only: regexp.MustCompile("")}
	flag.IntVar(&o.rounds, "rounds", 5, "how many times to measure each proxy")
	flag.DurationVar(&o.duration, "duration", 3*time.Second, "the length of one timing, in whole seconds")
	flag.IntVar(&o.connections, "connections", 5000, "how many idle connections to hold")
	flag.Func("only", "take only the measures that match this `regexp`", func(text string) (err error) {
		o.only, err = regexp.Compile(text)
		return err
	})
	flag.Parse()
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	if o.rounds < 1 || o.connections < 1 || o.duration < time.Second {
		return errors.New("rounds and connections must be 1 or more, and duration 1s or more")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "proxy-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	b := &bench{options: o, ctx: ctx, dir: dir}
	if err := b.buildToxiproxy(); err != nil {
		return err
	}
	table := "| Measure | faultproxy | Peer | Ratio | Goal |\n|---|---|---|---|---|\n"
	for _, m := range measures {
		if !slices.ContainsFunc(m.rows, func(r row) bool { return o.only.MatchString(r.name) }) {
			continue
		}
		log.Printf("measuring %s", m.rows[0].name)
		results, err := b.take(m)
		if err != nil {
			return fmt.Errorf("%s: %w", m.rows[0].name, err)
		}
		for i, r := range m.rows {
			table += r.format(m.peers, results[i])
		}
	}
	fmt.Print(table)
	return nil
}

// take returns, for each row, each proxy's value in each round. Every timing gets a fresh process, and the order rotates.
func (b *bench) take(m measure) ([]samples, error) {
	upstream, stopUpstream, err := m.upstream(b)
	if err != nil {
		return nil, err
	}
	defer stopUpstream()
	results := make([]samples, len(m.rows))
	for i := range results {
		results[i] = samples{}
	}
	subjects := append([]subject{ours}, m.peers...)
	for round := range b.rounds {
		for turn := range subjects {
			who := subjects[(round+turn)%len(subjects)]
			proxy, err := b.start(who, m.scheme, upstream)
			if err != nil {
				return nil, err
			}
			values, err := m.take(b, proxy)
			proxy.stop()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", who, err)
			}
			for i, value := range values {
				results[i][who] = append(results[i][who], value)
			}
		}
	}
	return results, nil
}
