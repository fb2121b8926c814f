//go:build linux

// Traffic measures the traffic generator beside Vegeta, or with -long the memory and judging time of long runs.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func main() {
	rounds := flag.Int("rounds", 3, "rounds of each comparison")
	long := flag.Duration("long", 0, "run 10,000 requests/s for a quarter of this time, and then for all of it")
	attack := flag.String(attackFlag, "", "be Vegeta, as `RATE DURATION URL`")
	flag.Parse()
	var err error
	if *attack != "" {
		err = beVegeta(*attack)
	} else {
		err = measure(*rounds, *long)
	}
	if err != nil {
		log.Fatal(err)
	}
}

type bench struct {
	chaos, dir string
	target     *target
}

func measure(rounds int, long time.Duration) (err error) {
	var b bench
	if b.chaos, err = e2e.Compile("cmd/chaos"); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "chaos-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.target, err = startTarget(); err != nil {
		return err
	}
	if long == 0 {
		return b.compare(rounds)
	}
	fmt.Println("| Length | Requests | Peak memory | From the last request to the exit | Verdict |\n|---|---|---|---|---|")
	if err := b.longRun(long / 4); err != nil {
		return err
	}
	return b.longRun(long)
}
