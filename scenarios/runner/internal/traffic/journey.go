package traffic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"sync"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

// journey is a list of steps that each visitor goes through.
type journey struct {
	steps []step
	env   Environment
	// pools has one pool for each origin that a step names.
	pools map[string]*connPool

	mu sync.Mutex
	// waiting holds, by step, the visitors that have come up to it.
	waiting map[int][]*visitor
}

type step struct {
	scenarios.Step
	description history.Traffic
}

// visitor is one pass through a journey.
type visitor struct {
	*journey
	next int
	// first is the ID of its first request.
	first    int
	cookies  http.CookieJar
	captured captures
	// place is where its last request went.
	place *url.URL
}

func newJourney(spec scenarios.Traffic, env Environment) (*journey, error) {
	j := &journey{env: env, pools: map[string]*connPool{}, waiting: map[int][]*visitor{}}
	for _, s := range spec.Steps {
		s.Headers = withShared(spec.Headers, s.Headers)
		j.steps = append(j.steps, step{Step: s, description: history.Traffic{
			Name: spec.Name + "." + s.Name, Journey: spec.Name, Kind: history.HTTPTraffic,
			Request: env.Recorder.Redact(s.Request.String()), Timeout: s.Timeout,
		}})
		if isCapturedAddress(s.Request.URL) {
			continue
		}
		place, err := url.Parse(env.Direct(Locate(env.Target, s.Request.URL)))
		if err != nil {
			return nil, err
		}
		j.pools[origin(place)], err = newConnPool(place, env.Trust)
		if err != nil {
			return nil, err
		}
	}
	return j, nil
}

func withShared(shared, own map[string]string) map[string]string {
	headers := map[string]string{}
	for _, from := range []map[string]string{shared, own} {
		for name, value := range from {
			headers[http.CanonicalHeaderKey(name)] = value
		}
	}
	return headers
}

// origin leaves out the scheme of h2c, which a server's own links give as http.
func origin(place *url.URL) string { return fmt.Sprint(place.Scheme == "https", " ", place.Host) }

func (j *journey) close() {
	for _, pool := range j.pools {
		pool.close()
	}
}

// visitorFor takes a visitor that waits at the step, or else starts one from the beginning.
func (j *journey) visitorFor(step int) *visitor {
	j.mu.Lock()
	defer j.mu.Unlock()
	if waiting := j.waiting[step]; len(waiting) > 0 {
		j.waiting[step] = waiting[1:]
		return waiting[0]
	}
	return j.newVisitor()
}

func (j *journey) newVisitor() *visitor {
	cookies, _ := cookiejar.New(nil) // It has no error to give.
	return &visitor{journey: j, cookies: cookies, captured: captures{}}
}

// begin records the request of the visitor's next step.
func (v *visitor) begin(due history.Time) history.Request {
	request := v.env.Recorder.BeginStep(v.steps[v.next].description.Name, due, v.first)
	v.first = request.Journey
	return request
}

// send makes the request of the visitor's next step, and moves on if that succeeds.
func (v *visitor) send(ctx context.Context, as identity, clock stopwatch) (history.Response, error) {
	step := v.steps[v.next]
	spec := v.captured.fill(step.HTTP)
	address := v.env.Direct(Locate(v.env.Target, spec.Request.URL))
	place, err := url.Parse(address)
	if err != nil {
		return history.Response{}, errors.New("a capture made its address invalid")
	}
	if isCapturedAddress(step.Request.URL) {
		place = v.place.ResolveReference(place)
		address = place.String()
	}
	v.place = place
	// The scenario's headers may hold credentials, so the target does not get to say where they go.
	pool := v.pools[origin(place)]
	if pool == nil {
		return history.Response{}, fmt.Errorf("the captured address leads to %s, which no step of the journey names", place.Host)
	}
	sender := describeRequest(spec, address)
	sender.pool, sender.cookies = pool, v.cookies
	response, err := sender.send(ctx, as, clock)
	if err == nil && response.Status < http.StatusBadRequest {
		response.Uncaptured = v.capture(step, response)
		if response.Uncaptured == "" {
			v.next++
		}
	}
	return v.captured.hideIn(response), err
}

// capture tells what it could not capture, and why.
func (v *visitor) capture(step step, answer history.Response) (problem string) {
	for _, name := range slices.Sorted(maps.Keys(step.Capture)) {
		value, err := Capture(step.Capture[name], answer)
		if err != nil {
			return fmt.Sprintf("%s could not be captured: %v", name, err)
		}
		v.captured[name] = value
	}
	return ""
}

// walk sends the begun request and the steps after it, until one fails or the step at stop is next. It returns the
// record of the last.
func (s *Source) walk(ctx context.Context, v *visitor, request history.Request, stop int) history.Request {
	for {
		current := v.next
		request = s.send(ctx, request, v.send, v.steps[current].Timeout)
		if v.next == current || v.next == stop {
			return request
		}
		request = v.begin(s.recorder.Now())
	}
}

// Steps returns a source for each step of a journey. It sends that step alone for a visitor that Prepare brought
// there, and otherwise the earlier steps first.
func (s *Source) Steps(ctx context.Context, position int) []*Source {
	if s.journey == nil {
		return nil
	}
	var sources []*Source
	for i, step := range s.journey.steps {
		source := &Source{Description: step.description, recorder: s.recorder, journey: s.journey, from: i, stop: i + 1}
		sources = append(sources, source.start(ctx, position))
	}
	return sources
}

// Prepare takes visitors through the steps before this one, one after another, until so many wait there. It gives
// up at the first that does not get there.
func (s *Source) Prepare(ctx context.Context, visitors int) error {
	j := s.journey
	for s.from > 0 && j.waitingAt(s.from) < visitors {
		v := j.newVisitor()
		last := s.walk(ctx, v, v.begin(s.recorder.Now()), s.from)
		if v.next != s.from {
			return fmt.Errorf("a journey did not come to %s: %s %s", s.Description.Name, last.Traffic, whatEnded(last))
		}
		j.mu.Lock()
		j.waiting[s.from] = append(j.waiting[s.from], v)
		j.mu.Unlock()
	}
	return nil
}

// whatEnded tells why a journey did not go on after this request.
func whatEnded(last history.Request) string {
	switch {
	case last.Response == nil:
		return "was cut off by the end of the run"
	case last.Outcome != history.Answered:
		return "failed: " + last.Response.Error
	case last.Response.Uncaptured != "":
		return fmt.Sprintf("was answered %d, but %s", last.Response.Status, last.Response.Uncaptured)
	}
	return fmt.Sprintf("was answered %d", last.Response.Status)
}

func (j *journey) waitingAt(step int) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.waiting[step])
}
