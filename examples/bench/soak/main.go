// Command soak runs `chaos proxy` under load and changing faults, and reports whether it gives back what it took.
// With -requests, it measures the memory of a long `chaos run` instead.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"
)

func main() {
	length := flag.Duration("for", 10*time.Minute, "how long to soak")
	rate := flag.Int("rate", 300, "exchanges a second, shared among the protocols")
	requests := flag.Int("requests", 0, "measure a run of this many requests, at -rate, and shorter ones")
	flag.Parse()
	log.SetFlags(0)
	if *length <= 0 || *rate <= 0 {
		log.Fatal("-for and -rate must be above zero")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var err error
	if *requests > 0 {
		err = longRuns(ctx, *requests, *rate)
	} else {
		err = soak(ctx, *length, *rate)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func soak(ctx context.Context, length time.Duration, rate int) error {
	s, err := startSubject()
	if err != nil {
		return err
	}
	defer s.stop()

	fresh, err := s.measure()
	if err != nil {
		return err
	}
	// The warm-up fills what is bounded but starts empty, such as the list of recent calls.
	warmUp := min(length/4, 30*time.Second)
	start, err := s.round(ctx, warmUp, rate, fresh)
	if err != nil {
		return err
	}
	end, err := s.round(ctx, length, rate, fresh)
	if err != nil {
		return err
	}

	fmt.Printf("%v at %d/s: %d exchanges, of which %d ended in a fault; %d changes of faults.\n\n", length, rate, end.sent, end.failed, end.changes)
	fmt.Println("| | Goroutines | Descriptors | Heap goal | Resident |\n|---|---:|---:|---:|---:|")
	fmt.Printf("| Just started %v\n| Start, at rest after a warm-up of %v %v\n| Peak %v\n| End, at rest %v\n", fresh, warmUp, start.rest, end.peak, end.rest)
	switch {
	case end.failed == 0 || end.failed == end.sent:
		return errors.New("the soak proved nothing: it needs both exchanges that pass and exchanges that fail")
	case !end.rest.holdsNoMoreThan(start.rest):
		s.dumpStacks()
		return errors.New("goroutines or descriptors were not given back; the proxy's stacks are above")
	case end.rest.heapGoal > 1.5*start.peak.heapGoal:
		return errors.New("the heap is over 1.5 times its peak in the warm-up")
	}
	return nil
}
