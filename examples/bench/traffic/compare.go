//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"
)

const (
	attackFlag = "attack"
	length     = 2 * time.Second
	// A rate is held if 99% of its requests arrive within this of an even schedule.
	heldWithin = 50 * time.Millisecond
	// Without a bound, an overloaded Vegeta uses up the local ports, which spoils the timings after it.
	maxConnections = 1000
	neverArrived   = time.Hour
)

// beVegeta does what `vegeta attack > /dev/null` does.
func beVegeta(order string) error {
	var rate int
	var duration time.Duration
	var url string
	if _, err := fmt.Sscan(order, &rate, &duration, &url); err != nil {
		return err
	}
	targeter, encoder := vegeta.NewStaticTargeter(vegeta.Target{Method: http.MethodGet, URL: url}), vegeta.NewEncoder(io.Discard)
	for result := range vegeta.NewAttacker(vegeta.MaxConnections(maxConnections)).Attack(targeter, vegeta.Rate{Freq: rate, Per: time.Second}, duration, "") {
		if err := encoder.Encode(result); err != nil {
			return err
		}
	}
	return nil
}

// generator gives the command that sends requests at a rate.
type generator func(rate int) (*exec.Cmd, error)

func (b bench) vegeta(rate int) (*exec.Cmd, error) {
	return exec.Command(os.Args[0], "-"+attackFlag, fmt.Sprintf("%d %d %s", rate, length, b.target.url)), nil
}

func (b bench) ours(rate int) (*exec.Cmd, error) {
	scenario := fmt.Sprintf("traffic: {home: {request: GET %s, rate: %d/s}}\nphases: [{for: %v, expect: [responses: {status: 200}]}]", b.target.url, rate, length)
	path := filepath.Join(b.dir, "scenario.yaml")
	return exec.Command(b.chaos, "run", path), os.WriteFile(path, []byte(scenario), 0o600)
}

// pacingErrors are the distances, in ascending order, of the arrivals from the even schedule that fits them best.
func (b bench) pacingErrors(generate generator, rate int) ([]time.Duration, error) {
	cmd, err := generate(rate)
	if err == nil {
		err = cmd.Run()
	}
	// A run that was overloaded exits with its verdict, and the arrivals tell the rest.
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return nil, err
	}
	arrivals := b.target.take()
	offsets := make([]time.Duration, int(float64(rate)*length.Seconds())-1)
	for i := range offsets {
		offsets[i] = neverArrived
		if i < len(arrivals) {
			offsets[i] = arrivals[i].Sub(arrivals[0]) - time.Duration(i)*time.Second/time.Duration(rate)
		}
	}
	center := median(offsets)
	if center == neverArrived {
		center = 0
	}
	for i := range offsets {
		offsets[i] = (offsets[i] - center).Abs()
	}
	slices.Sort(offsets)
	return offsets, nil
}

func (b bench) topRate(generate generator) (float64, error) {
	held, lost := 5_000.0, 120_000.0
	for range 6 {
		rate := math.Sqrt(held * lost)
		offsets, err := b.pacingErrors(generate, int(rate))
		if err != nil {
			return 0, err
		}
		if offsets[len(offsets)*99/100] <= heldWithin {
			held = rate
		} else {
			lost = rate
		}
	}
	return held, nil
}

func (b bench) compare(rounds int) error {
	pacing := func(rate, percentile int) func(generator) (float64, error) {
		return func(generate generator) (float64, error) {
			offsets, err := b.pacingErrors(generate, rate)
			if err != nil {
				return 0, err
			}
			offset := offsets[len(offsets)*percentile/100]
			if offset > neverArrived/2 {
				return 0, fmt.Errorf("too few requests arrived at %d/s to measure their pacing", rate)
			}
			return offset.Seconds() * 1000, nil
		}
	}
	fmt.Println("| Measure | chaos | Vegeta | Ratio |\n|---|---|---|---|")
	for _, row := range []struct {
		name, unit string
		measure    func(generator) (float64, error)
	}{
		{"Top rate", "%.0f/s", b.topRate},
		{"Median pacing error at 100/s", "%.2f ms", pacing(100, 50)},
		{"Median pacing error at 5,000/s", "%.2f ms", pacing(5000, 50)},
		{"99th percentile at 5,000/s", "%.2f ms", pacing(5000, 99)},
	} {
		var ours, theirs []float64
		for range rounds {
			our, err := row.measure(b.ours)
			their, theirErr := row.measure(b.vegeta)
			if err := errors.Join(err, theirErr); err != nil {
				return err
			}
			ours, theirs = append(ours, our), append(theirs, their)
		}
		// The ratio is that of the values as they are printed.
		our, their := math.Round(median(ours)*100)/100, math.Round(median(theirs)*100)/100
		fmt.Printf("| %s | "+row.unit+" | "+row.unit+" | %.2f× |\n", row.name, our, their, our/their)
	}
	return nil
}

func median[T float64 | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
