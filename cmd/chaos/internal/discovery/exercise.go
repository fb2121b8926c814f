package discovery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/importer"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner"
)

const (
	// startLimit leaves a JVM, or a first start with migrations, the time to open its port.
	startLimit = 2 * time.Minute
	// warmLimit is how long a service that listens may go on failing while it starts, or opens its other ports.
	warmLimit    = 10 * time.Second
	pollInterval = 250 * time.Millisecond
	// rounds sends each request often enough to meet every replica of a small group, and every worker.
	rounds = 8
)

// exercise finds the port and the traffic that a service answers well, and sends it.
type exercise struct {
	options Options
	typed   importer.Typed

	// These are set once some traffic has been answered well.
	target, ready string
	traffic       *importer.Traffic
	otherPorts    []uint16
}

func (e *exercise) run(ctx context.Context, listening func() []netip.AddrPort) error {
	deadline := time.Now().Add(startLimit)
	var problem error
	for time.Now().Before(deadline) {
		addresses := listening()
		for _, address := range addresses {
			if e.options.Port != 0 && address.Port() != e.options.Port {
				continue
			}
			err := e.try(ctx, site{address})
			switch {
			case err == nil:
				e.noteOthers(addresses, address)
				return nil
			case errors.Is(err, errNoHTTP):
			case problem == nil:
				problem, deadline = err, time.Now().Add(warmLimit)
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	if problem != nil {
		return problem
	}
	return e.noPort(listening())
}

func (e *exercise) noteOthers(addresses []netip.AddrPort, chosen netip.AddrPort) {
	for _, address := range addresses {
		if address != chosen && e.options.Port == 0 {
			e.otherPorts = append(e.otherPorts, address.Port())
		}
	}
}

func (e *exercise) noPort(addresses []netip.AddrPort) error {
	switch {
	case len(addresses) == 0:
		return fmt.Errorf("it listened on no TCP port within %v; if it is a worker that takes no requests, add --port 0", startLimit)
	case e.options.Port != 0 && !slices.ContainsFunc(addresses, func(a netip.AddrPort) bool { return a.Port() == e.options.Port }):
		return fmt.Errorf("it listens at %v, and not on port %d", addresses, e.options.Port)
	}
	return fmt.Errorf("it listens at %v, but does not answer plain HTTP there; for other traffic, write a scenario with intercept: true", addresses)
}

var errNoHTTP = errors.New("it does not answer HTTP")

func (e *exercise) try(ctx context.Context, s site) error {
	rootStatus, _, err := s.get(ctx, "/", nil)
	if err != nil {
		return errNoHTTP
	}
	traffic, err := e.trafficFor(ctx, s)
	if err != nil {
		return err
	}
	if err := e.send(ctx, s, traffic); err != nil {
		return err
	}
	e.target, e.traffic, e.ready = s.url(), traffic, s.url()+"/"
	if rootStatus >= http.StatusBadRequest {
		e.ready = "tcp://" + s.address.String()
	}
	return nil
}

// givenTraffic is nil if the user gave none.
func (e *exercise) givenTraffic() (*importer.Traffic, error) {
	document, err := e.options.Document(importer.OpenAPIOptions{Try: func(string, http.Header) error { return nil }}, "")
	switch {
	case err != nil:
		return nil, err
	case e.options.Requests != nil && document != nil:
		return nil, errors.New("give --request or a file of traffic, not both")
	case e.options.Requests == nil && e.options.Headers != nil:
		return nil, errors.New("--header goes only with --request")
	case e.options.Requests != nil:
		return e.typed.Requests(e.options.Requests, e.options.Headers)
	}
	return document, nil
}

func (e *exercise) trafficFor(ctx context.Context, s site) (*importer.Traffic, error) {
	if e.options.Requests != nil {
		return e.typed.Requests(e.options.Requests, e.options.Headers)
	}
	options := importer.OpenAPIOptions{Try: func(path string, header http.Header) error { return s.check(ctx, path, header) }}
	if traffic, err := e.options.Document(options, s.address.String()); traffic != nil || err != nil {
		return traffic, err
	}
	const usualPlace = "/openapi.json"
	if status, body, _ := s.get(ctx, usualPlace, nil); status == http.StatusOK {
		// Many sites answer any path with their front page, so what is no document is no mistake.
		if traffic, err := importer.OpenAPI(body, options); err == nil {
			traffic.Notes = slices.Insert(traffic.Notes, 0, "The service describes itself at "+usualPlace+".")
			return traffic, nil
		}
	}
	return e.typed.Requests([]string{"GET /"}, nil)
}

// send returns an error at the first request that is not answered well.
func (e *exercise) send(ctx context.Context, s site, traffic *importer.Traffic) error {
	file, err := scenarios.Parse("the traffic", []byte("target: "+s.url()+"\n"+traffic.YAML), scenarios.Options{})
	if err != nil {
		return err
	}
	session, err := runner.Start(ctx, file, runner.Options{})
	if err != nil {
		return err
	}
	defer session.Close()
	for range rounds {
		for _, t := range session.Scenario().Traffic {
			if err := failureOf(session.Send(ctx, t.Name)); err != nil {
				return fmt.Errorf("with no fault on, %w at %s", err, s.url())
			}
		}
	}
	return nil
}

func failureOf(r history.Request) error {
	switch answer := r.Response; {
	case answer == nil:
		return fmt.Errorf("%s was not answered", r.Traffic)
	case answer.Error != "":
		return fmt.Errorf("%s failed (%s)", r.Traffic, answer.Error)
	case answer.Status >= http.StatusBadRequest:
		return fmt.Errorf("%s got %d %s", r.Traffic, answer.Status, http.StatusText(answer.Status))
	case answer.Uncaptured != "":
		return fmt.Errorf("%s could not go on (%s)", r.Traffic, answer.Uncaptured)
	}
	return nil
}
