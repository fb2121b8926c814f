package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
)

const (
	changeEvery = 200 * time.Millisecond
	// settling far outlasts the upstream's idle timeout.
	settling = 30 * time.Second
)

var faults = []faultproxy.Fault{
	{Latency: &faultproxy.Latency{Delay: 50 * time.Millisecond}, Jitter: 40 * time.Millisecond},
	{Latency: &faultproxy.Latency{Delay: time.Hour}},
	{Hang: true},
	{Hang: true, At: faultproxy.AtResponse},
	{Error: &faultproxy.Reply{Status: 503}},
	{Drop: faultproxy.Reset},
	{Drop: faultproxy.Close, At: faultproxy.AtResponse, Probability: new(faultproxy.Probability(0.5))},
	{Refuse: true},
	{Blackhole: true},
	{Bandwidth: 100_000},
	{Slice: &faultproxy.Slice{Size: 2000, Delay: time.Millisecond}},
	{Truncate: new(faultproxy.Size(10_000))},
	{Corrupt: 0.001},
	{SlowClose: 300 * time.Millisecond},
}

type outcome struct {
	sent, failed, changes int64
	peak, rest            usage
}

// round applies load and faults for a time, and then waits for the proxy to come back to idle.
func (s *subject) round(ctx context.Context, length time.Duration, rate int, idle usage) (o outcome, err error) {
	proxies, err := s.control.Proxies(ctx)
	if err != nil {
		return o, err
	}
	connected, hangUp := context.WithCancel(ctx)
	var callers []caller
	for _, proxy := range proxies {
		callers = append(callers, newCaller(connected, proxy.Name, proxy.Listen))
	}
	loaded, stop := context.WithTimeout(ctx, length)
	driven := make(chan struct{})
	go func() {
		o.sent, o.failed = drive(loaded, callers, rate)
		close(driven)
	}()
	for tick := time.Tick(changeEvery); loaded.Err() == nil && err == nil; <-tick {
		var now usage
		if now, err = s.measure(); err == nil {
			err = s.change(ctx, proxies[o.changes%int64(len(proxies))])
		}
		o.peak, o.changes = highest(o.peak, now), o.changes+1
	}
	stop()
	<-driven
	hangUp()
	for _, proxy := range proxies {
		err = errors.Join(err, s.control.ClearFaults(ctx, proxy.Name, false))
	}
	if err == nil {
		o.rest, err = s.settle(ctx, idle)
	}
	return o, err
}

// change gives the proxy one fault or, a third of the time, none.
func (s *subject) change(ctx context.Context, proxy control.Proxy) error {
	err := s.control.ClearFaults(ctx, proxy.Name, false)
	fault := faults[rand.N(len(faults))]
	impossible := fault.Error != nil && proxy.Protocol == faultproxy.TCP || fault.Blackhole && runtime.GOOS != "linux"
	if err == nil && !impossible && rand.N(3) > 0 {
		_, err = s.control.AddFault(ctx, proxy.Name, fault, 0)
	}
	return err
}

func (s *subject) settle(ctx context.Context, idle usage) (usage, error) {
	s.control.Close()
	for deadline := time.Now().Add(settling); ; time.Sleep(time.Second) {
		now, err := s.measure()
		if err != nil || now.holdsNoMoreThan(idle) || time.Now().After(deadline) || ctx.Err() != nil {
			return now, errors.Join(err, ctx.Err())
		}
	}
}
