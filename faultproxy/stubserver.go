package faultproxy

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// stubServer plays one stub.
type stubServer struct {
	Stub
	mu     sync.Mutex
	random *rand.Rand
	busy   []time.Time // when each place in use comes free, soonest first
}

func newStubServers(c Config) []*stubServer {
	var servers []*stubServer
	for i, stub := range c.Stub {
		servers = append(servers, &stubServer{Stub: stub, random: rand.New(rand.NewPCG(c.Seed, uint64(i)))})
	}
	return servers
}

func (x *exchange) askStub() (*response, error) {
	x.noteForwarded()
	x.skipBody()
	stubs := x.session.proxy.stubs
	i := slices.IndexFunc(stubs, func(s *stubServer) bool { return s.Match.Matches(&x.call.Call) })
	if i < 0 {
		path, _, _ := strings.Cut(x.call.Path, "?")
		return refusal(http.StatusNotFound, fmt.Errorf("no stub matches %s %s", x.call.Method, path)), nil
	}
	if stubs[i].Latency != nil {
		x.caller.watch()
		select {
		case <-time.After(time.Until(stubs[i].book(time.Now()))):
		case <-x.ctx.Done():
			return nil, x.ctx.Err()
		}
	}
	return stubs[i].response(x.call.Protocol == GRPC), nil
}

// book returns when a call that arrives now is done. As in a real server, it keeps its place even if its caller leaves.
func (s *stubServer) book(now time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	work := s.Latency.draw(0, s.random)
	if s.Capacity == 0 {
		return now.Add(work)
	}
	start := now
	for len(s.busy) > 0 && (len(s.busy) == s.Capacity || s.busy[0].Before(now)) {
		if s.busy[0].After(now) {
			start = s.busy[0]
		}
		s.busy = s.busy[1:]
	}
	done := start.Add(work)
	i, _ := slices.BinarySearchFunc(s.busy, done, time.Time.Compare)
	s.busy = slices.Insert(s.busy, i, done)
	return done
}

func (s *Stub) response(grpc bool) *response {
	status := cmp.Or(s.Status, http.StatusOK)
	switch {
	case s.JSON != nil:
		return newResponse(status, "application/json", s.Headers, string(s.JSON))
	case !grpc || status != http.StatusOK:
		return newResponse(status, contentTypeOf(s.Body), s.Headers, s.Body)
	}
	r := newResponse(status, grpcContentType, s.Headers, "")
	if grpcCode(Header(r.Header)) == "" {
		message := string(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(s.Body)))) + s.Body
		r.Length, r.body = http1.Chunked, &textBody{strings.NewReader(message), grpcStatus("ok", "")}
	}
	return r
}
