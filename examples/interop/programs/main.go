// Programs audits real programs, and compares what each audit says with the program's config. It then runs the written
// gates on that config, and on copies that are worse in one place each. It exits 1 unless every statement is true,
// a second audit shows no regression, and the gates pass on every unchanged config and fail on every changed one.
//
//	go run ./programs [-keep DIR] [NAME...]
//
// It needs Debian's haproxy, caddy, nginx, varnish, prometheus, prometheus-alertmanager, webdis, redis-server, pgbouncer,
// postgresql, gunicorn, python3-flask, python3-requests and default-jdk-headless, and conda-forge's traefik.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func main() {
	parallel := flag.Int("parallel", e2e.AtOnce, "audits and gates to run side by side")
	keep := flag.String("keep", "", "keep the gates, reports and histories below this `folder`")
	flag.Parse()
	log.SetFlags(0)
	if err := benchmark(flag.Args(), *keep, max(*parallel, 1)); err != nil {
		log.Fatal(err)
	}
}

func benchmark(names []string, keep string, parallel int) error {
	programs, err := loadPrograms(names...)
	if err != nil {
		return err
	}
	if _, err := e2e.Compile("cmd/chaos"); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(keep, "programs")
	if err != nil {
		return err
	}
	if keep == "" {
		defer os.RemoveAll(dir)
	} else {
		log.Printf("Keeping everything in %s", dir)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	b, began := bench{dir: dir, slots: make(chan struct{}, parallel), twice: true}, time.Now()
	results, errs := make([]result, len(programs)), make([]error, len(programs))
	var trials sync.WaitGroup
	for i, p := range programs {
		trials.Go(func() {
			r, err := b.try(ctx, p)
			problems := r.problems()
			if err != nil {
				problems = []string{err.Error()}
			}
			if len(problems) > 0 {
				errs[i] = fmt.Errorf("%s fell short, as told above", p.name)
			}
			results[i] = r
			heading := fmt.Sprintf("%s ended after %v", p.name, time.Since(began).Round(time.Second))
			log.Print(strings.Join(append([]string{heading}, problems...), "\n  "))
		})
	}
	trials.Wait()
	printTables(results)
	fmt.Printf("It took %v, with %d audits or gates at a time.\n", time.Since(began).Round(time.Second), parallel)
	return errors.Join(errs...)
}

func printTables(results []result) {
	fmt.Print("| Program | Change | Gate that failed |\n|---|---|---|\n")
	for _, r := range results {
		for i, run := range r.changed {
			if run.verdict != e2e.Fail {
				run.gate = "none"
			}
			fmt.Printf("| %s | %s | %s |\n", r.name, r.Changes[i].Name, run.gate)
		}
	}

	fmt.Print("\n| Program | Audit took | True statements | Gates that pass unchanged | Changes caught |\n|---|---|---|---|---|\n")
	var all result
	for _, r := range results {
		printRow(r.name, r.auditTook.Round(time.Second).String(), r)
		all.right, all.wrong = all.right+r.right, append(all.wrong, r.wrong...)
		all.unchanged, all.changed, all.Changes = append(all.unchanged, r.unchanged...), append(all.changed, r.changed...), append(all.Changes, r.Changes...)
	}
	printRow("all", "", all)

	var repeats int
	for _, run := range all.unchanged {
		repeats += run.repeats
	}
	agreeing := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.auditTook == 0 || len(r.regressions) > 0 })
	fmt.Printf("\nPrograms whose two audits have no regression between them: %d of %d.\n", len(agreeing), len(results))
	fmt.Printf("Runs on an unchanged config that were inconclusive, and were repeated: %d.\n", repeats)
}

func printRow(name, took string, r result) {
	fmt.Printf("| %s | %s | %d of %d | %d of %d | %d of %d |\n", name, took, r.right, r.right+len(r.wrong),
		count(r.unchanged, e2e.Pass), len(r.unchanged), count(r.changed, e2e.Fail), len(r.Changes))
}

func count(runs []gateRun, verdict e2e.Verdict) (n int) {
	for _, run := range runs {
		if run.verdict == verdict {
			n++
		}
	}
	return n
}
