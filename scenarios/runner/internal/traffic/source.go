// Package traffic sends a scenario's requests to its target.
package traffic

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

// maxInFlight keeps a target that never answers from exhausting the runner's memory.
const maxInFlight = 20_000

// Environment is what all traffic of a run shares.
type Environment struct {
	Target   string
	Trust    *tls.Config
	Recorder *record.Recorder
	// Browser is the path of Chromium; empty looks for it on PATH.
	Browser string
	// Direct turns an advertised address into one that the runner can reach.
	Direct func(string) string
}

// identity is what makes one request traceable.
type identity struct {
	id, traceparent string
}

func identityOf(recorder *record.Recorder, request int) identity {
	return identity{id: recorder.RequestID(request), traceparent: recorder.Traceparent(request)}
}

func (i identity) fill(text string) string {
	return strings.ReplaceAll(text, history.RequestIDText, i.id)
}

// headers are the scenario's headers, and the two that trace a request unless the scenario sets those itself.
func (i identity) headers(written map[string]string) http.Header {
	header := make(http.Header, len(written)+4)
	if i.id != "" {
		header["Traceparent"], header["X-Request-Id"] = []string{i.traceparent}, []string{i.id}
	}
	for name, value := range written {
		header.Set(name, i.fill(value))
	}
	return header
}

// sender makes requests of one kind.
type sender interface {
	// send returns an error if the answer did not arrive whole.
	send(ctx context.Context, as identity, clock stopwatch) (history.Response, error)
	close()
}

type sendFunc func(context.Context, identity, stopwatch) (history.Response, error)

// stopwatch lets a sender keep its own work before and after a request out of the target's time.
type stopwatch struct {
	recorder *record.Recorder
	request  *history.Request
}

func (w stopwatch) sending() { w.request.Sent = w.recorder.Now() }
func (w stopwatch) arrived() { w.request.End = w.recorder.Now() }

func (w stopwatch) lag() time.Duration { return w.request.Sent - w.request.Due }

// notSent marks an error as the runner's own.
type notSent struct{ error }

// Source is one traffic of a scenario.
type Source struct {
	Description history.Traffic
	// One of sender and journey is set.
	sender  sender
	journey *journey
	// from is the step of the journey that the source is for, and stop the one before which it stops.
	from, stop int
	recorder   *record.Recorder
	// ctx ends when the requests in flight are given up.
	ctx      context.Context
	abandon  context.CancelFunc
	inFlight atomic.Int64
	requests sync.WaitGroup
	pacer    *pacer
	work     chan task
	stopped  sync.Once
}

// task is a request that is on record and about to be sent.
type task struct {
	request history.Request
	// visitor is nil outside of a journey.
	visitor *visitor
}

// New prepares traffic that the runner sends itself. position sets its schedule apart from other traffic's.
func New(ctx context.Context, spec scenarios.Traffic, position int, env Environment) (*Source, error) {
	s := &Source{recorder: env.Recorder, Description: history.Traffic{Name: spec.Name, Timeout: spec.Timeout}}
	var err error
	switch d := &s.Description; {
	case spec.Steps != nil:
		s.stop = len(spec.Steps)
		s.journey, err = newJourney(spec, env)
	case spec.GRPC != nil:
		d.Kind, d.Request = history.GRPCTraffic, spec.GRPC.Method
		s.sender, err = newGRPCSender(ctx, spec, env)
	case spec.Browser != nil:
		d.Kind, d.Request = history.BrowserTraffic, spec.Browser.URL
		s.sender, err = newBrowserSender(spec, env)
	case spec.Command != nil:
		d.Kind, d.Request = history.CommandTraffic, CommandText(*spec.Command)
		s.sender = commandSender{spec: spec, target: env.Direct(env.Target), starved: env.Recorder.Starved(spec.Name)}
	default:
		d.Kind, d.Request = history.HTTPTraffic, spec.Request.String()
		s.sender, err = newTrafficSender(spec, env)
	}
	if err != nil {
		return nil, err
	}
	s.Description.Request = env.Recorder.Redact(s.Description.Request)
	return s.start(ctx, position), nil
}

func (s *Source) start(ctx context.Context, position int) *Source {
	s.work = make(chan task)
	s.ctx, s.abandon = context.WithCancel(context.WithoutCancel(ctx))
	s.pacer = startPacer(position, s.launch)
	return s
}

// SetRate makes requests due at this rate, whatever becomes of earlier ones. Zero stops them.
func (s *Source) SetRate(rate scenarios.Rate) { s.pacer.setRate(float64(rate)) }

// CatchUp returns once every request that is due by now is on record.
func (s *Source) CatchUp() { s.pacer.catchUp() }

// Repeat sends one request after another, at most ten a second, until ctx ends.
func (s *Source) Repeat(ctx context.Context) {
	s.requests.Go(func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for ctx.Err() == nil && s.ctx.Err() == nil {
			s.Send(s.ctx)
			<-ticker.C
		}
	})
}

// launch gives a request to an idle worker, or else to a new one, since a new goroutine must first grow its stack.
func (s *Source) launch(due time.Time) {
	next := s.begin(s.recorder.At(due))
	select {
	case s.work <- next:
	default:
		s.requests.Go(func() { s.workFrom(next) })
	}
}

func (s *Source) workFrom(next task) {
	for more := true; more; next, more = <-s.work {
		s.perform(s.ctx, next)
	}
}

func (s *Source) begin(due history.Time) task {
	if s.journey == nil {
		return task{request: s.recorder.BeginRequest(s.Description.Name, due)}
	}
	v := s.journey.visitorFor(s.from)
	return task{request: v.begin(due), visitor: v}
}

func (s *Source) perform(ctx context.Context, t task) history.Request {
	if t.visitor != nil {
		return s.walk(ctx, t.visitor, t.request, s.stop)
	}
	return s.send(ctx, t.request, s.sender.send, s.Description.Timeout)
}

func (s *Source) stopSchedule() {
	s.stopped.Do(func() {
		s.pacer.stop()
		close(s.work)
	})
}

// Send sends one request now and returns its record once it has ended. Of a journey, that is the last step sent.
func (s *Source) Send(ctx context.Context) history.Request {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	return s.perform(ctx, s.begin(s.recorder.Now()))
}

func (s *Source) send(run context.Context, request history.Request, send sendFunc, timeout time.Duration) history.Request {
	request.Sent = s.recorder.Now()
	ctx := run
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(run, timeout)
		defer cancel()
	}
	var response history.Response
	var err error
	inFlight := s.inFlight.Add(1)
	defer s.inFlight.Add(-1)
	if inFlight > maxInFlight {
		err = notSent{fmt.Errorf("%d requests were already in flight; lower the rate or the timeout", maxInFlight)}
	} else {
		response, err = send(ctx, identityOf(s.recorder, request.ID), stopwatch{s.recorder, &request})
	}
	if err != nil && run.Err() != nil {
		request.End = 0
		return request
	}
	if request.End == 0 {
		request.End = s.recorder.Now()
	}
	request.Outcome, response.Error = outcome(ctx, err, timeout)
	if request.Outcome == history.TimedOut && mediaType(response.Header) == eventStream {
		response.Error += "; it is an event stream, and `stream: {events: N}` says how many events to wait for"
	}
	return s.recorder.EndRequest(request, response)
}

func outcome(ctx context.Context, err error, timeout time.Duration) (history.Outcome, string) {
	_, ours := errors.AsType[notSent](err)
	switch {
	case err == nil:
		return history.Answered, ""
	case ours:
		return history.NotSent, err.Error()
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return history.NotSent, "chaos ran out of file descriptors; raise `ulimit -n`, or lower the rate or the timeout"
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return history.NotSent, "chaos ran out of local ports; lower the rate"
	case ctx.Err() != nil, errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return history.TimedOut, fmt.Sprintf("no whole answer within the traffic's timeout of %v", timeout)
	}
	return history.Failed, describe(err)
}

// describe leaves out the port numbers of a connection, so that equal failures read the same.
func describe(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return err.Error()
}

// commandGrace is how long a command without a timeout may go on after the last phase.
const commandGrace = 5 * time.Second

// Drain stops the schedule and waits for the requests in flight, up to their timeout or until ctx ends.
func (s *Source) Drain(ctx context.Context) {
	s.stopSchedule()
	if s.Description.Timeout == 0 {
		defer time.AfterFunc(commandGrace, s.abandon).Stop()
	}
	defer context.AfterFunc(ctx, s.abandon)()
	s.requests.Wait()
}

// Close gives up the requests in flight, which stay pending in the history.
func (s *Source) Close() {
	s.stopSchedule()
	s.abandon()
	s.requests.Wait()
	if s.journey != nil {
		s.journey.close()
	} else {
		s.sender.close()
	}
}

// Locate is the URL of a path on the target. A whole URL stays as it is.
func Locate(target, pathOrURL string) string {
	if strings.HasPrefix(pathOrURL, "/") {
		return strings.TrimSuffix(target, "/") + pathOrURL
	}
	return pathOrURL
}
