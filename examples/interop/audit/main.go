// Audit runs `chaos audit` on targets whose settings are known, and prints a Markdown table of configured against
// measured. It exits 1 unless every time is within 10% and every count is exact.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"github.com/chaos/chaos/examples/internal/e2e"
)

const tolerance = 0.1

func main() {
	seed := flag.Uint64("seed", 1, "seed of the drawn settings")
	each := flag.Int("n", 8, "targets to draw for each library")
	parallel := flag.Int("parallel", 6, "audits to run side by side")
	flag.Parse()
	log.SetFlags(0)

	program, err := e2e.Compile("examples/interop/matrix/target")
	if err == nil {
		err = e2e.InstallPackages("examples/node-opossum")
	}
	if err != nil {
		log.Fatal(err)
	}
	random, subjects := rand.New(rand.NewPCG(*seed, 0)), []subject{opossum()}
	for _, library := range []string{"gobreaker", "failsafe"} {
		for range *each {
			subjects = append(subjects, draw(random, library, program))
		}
	}
	if !printTable(subjects, auditAll(subjects, max(*parallel, 1))) {
		os.Exit(1)
	}
}

func auditAll(subjects []subject, parallel int) []report {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	reports, slots := make([]report, len(subjects)), make(chan struct{}, parallel)
	var audits sync.WaitGroup
	for i, s := range subjects {
		slots <- struct{}{}
		audits.Go(func() {
			defer func() { <-slots }()
			var err error
			if reports[i], err = audit(ctx, "", s.file, s.vars); err != nil {
				log.Print(err)
			} else if len(s.misses(reports[i].measured(), tolerance)) > 0 {
				log.Printf("%s %v:\n%s", s.library, s.vars, reports[i].output)
			}
		})
	}
	audits.Wait()
	return reports
}

func deviation(configured, measured time.Duration) float64 {
	return math.Abs(float64(measured-configured)) / float64(configured)
}

// misses names what was not recovered: times to within a share, and counts exactly.
func (s settings) misses(measured settings, share float64) (names []string) {
	for _, figure := range []struct {
		name  string
		right bool
	}{
		{"timeout", deviation(s.timeout, measured.timeout) <= share}, {"cooldown", deviation(s.cooldown, measured.cooldown) <= share},
		{"attempts", s.attempts == measured.attempts}, {"threshold", s.threshold == measured.threshold},
		{"probes", s.probes == measured.probes}, {"limit", s.limit == measured.limit},
	} {
		if !figure.right {
			names = append(names, figure.name)
		}
	}
	return names
}

func printTable(subjects []subject, reports []report) (allRight bool) {
	fmt.Println("| Library | Timeout (ms) | Cooldown (ms) | Attempts | Threshold | Probes | Limit | Audit took | Missed |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|")
	var right int
	var timeout, cooldown float64
	var longest time.Duration
	for i, s := range subjects {
		m, took := reports[i].measured(), reports[i].Duration.duration()
		misses := s.misses(m, tolerance)
		fmt.Printf("| %s | %s | %s | %s | %s | %s | %s | %.0f s | %s |\n", strings.Replace(s.library, "failsafe", "failsafe-go", 1),
			cell(s.timeout.Milliseconds(), m.timeout.Milliseconds()), cell(s.cooldown.Milliseconds(), m.cooldown.Milliseconds()),
			cell(s.attempts, m.attempts), cell(s.threshold, m.threshold), cell(s.probes, m.probes), cell(s.limit, m.limit),
			took.Seconds(), strings.Join(misses, ", "))
		if len(misses) == 0 {
			right++
		}
		timeout, cooldown, longest = max(timeout, deviation(s.timeout, m.timeout)), max(cooldown, deviation(s.cooldown, m.cooldown)), max(longest, took)
	}
	fmt.Printf("\nEach cell is configured → measured; – is not set, or not seen. %d of %d targets were recovered in full. ", right, len(subjects))
	fmt.Printf("The largest error was %.1f%% in a timeout and %.1f%% in a cooldown, and the longest audit took %.0f s.\n", 100*timeout, 100*cooldown, longest.Seconds())
	return right == len(subjects)
}

func cell[T int | int64](configured, measured T) string {
	show := func(value T) string {
		if value == 0 {
			return "–"
		}
		return fmt.Sprint(value)
	}
	return show(configured) + " → " + show(measured)
}
