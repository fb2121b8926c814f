//go:build linux

// Traffic measures the traffic generator beside Vegeta.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func main() {
	rounds := flag.Int("rounds", 3, "rounds of each comparison")
	attack := flag.String(attackFlag, "", "be Vegeta, as `RATE DURATION URL`")
	flag.Parse()
	var err error
	if *attack != "" {
		err = beVegeta(*attack)
	} else {
		err = measure(*rounds)
	}
	if err != nil {
		log.Fatal(err)
	}
}

type bench struct {
	chaos, dir string
	target     *target
}

func measure(rounds int) (err error) {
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
	return b.compare(rounds)
}
