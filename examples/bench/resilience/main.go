// Command resilience times the library's success path beside gobreaker and failsafe-go, and
// prints a Markdown table.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"
)

func main() {
	testing.Init()
	rounds := flag.Int("rounds", 5, "how often to time each side; the median is reported")
	length := flag.Duration("time", 500*time.Millisecond, "the length of one timing")
	flag.Parse()
	if *rounds < 1 {
		log.Fatal("-rounds must be 1 or more")
	}
	if err := flag.Set("test.benchtime", length.String()); err != nil {
		log.Fatalf("-time: %v", err)
	}

	fmt.Println("| Subject | CPUs | resilience | Peer | Peer's time | Speed-up |")
	fmt.Println("|---|---:|---:|---|---:|---:|")
	for _, c := range comparisons {
		for _, cpus := range []int{1, 2} {
			runtime.GOMAXPROCS(cpus)
			// Alternating spreads any drift in the machine's speed over both sides.
			var ours, theirs []timing
			for range *rounds {
				ours = append(ours, measure(c.ours()))
				theirs = append(theirs, measure(c.theirs()))
			}
			printRow(c, cpus, median(ours), median(theirs))
		}
	}
}

type timing struct {
	nanoseconds float64
	allocations int64
}

func (t timing) String() string {
	return fmt.Sprintf("%.0f ns, %d allocs", t.nanoseconds, t.allocations)
}

// measure runs op from one goroutine per CPU, all sharing the one breaker or policy.
func measure(op operation) timing {
	result := testing.Benchmark(func(b *testing.B) {
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				if got, err := op(); got != answer || err != nil {
					log.Fatalf("a call left the success path: %d, %v", got, err)
				}
			}
		})
	})
	return timing{float64(result.T) / float64(result.N), result.AllocsPerOp()}
}

func median(timings []timing) timing {
	slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(a.nanoseconds, b.nanoseconds) })
	return timings[len(timings)/2]
}

// printRow divides the times as they are printed, so that a reader who does the same gets the same ratio.
func printRow(c comparison, cpus int, ours, theirs timing) {
	speedUp := math.Round(theirs.nanoseconds) / math.Round(ours.nanoseconds)
	fmt.Printf("| %s | %d | %v | %s | %v | %.2f× |\n", c.subject, cpus, ours, c.peer, theirs, speedUp)
}
