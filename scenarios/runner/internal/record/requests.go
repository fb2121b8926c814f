package record

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/chaos/chaos/assert/history"
)

// BeginRequest records a request that is about to be sent, and gives it its ID.
func (r *Recorder) BeginRequest(traffic string, due history.Time) history.Request {
	return r.addRequest(history.Request{Traffic: traffic, Due: due, Sent: r.Now(), Outcome: history.Pending})
}

// BeginStep is BeginRequest for a step of the journey that began with the request first. With 0, this is that request.
func (r *Recorder) BeginStep(traffic string, due history.Time, first int) history.Request {
	return r.addRequest(history.Request{Traffic: traffic, Journey: cmp.Or(first, ownID), Due: due, Sent: r.Now(), Outcome: history.Pending})
}

// ownID stands for a request's ID until it has one.
const ownID = -1

func (r *Recorder) addRequest(request history.Request) history.Request {
	r.queueMu.Lock()
	defer r.queueMu.Unlock()
	r.requests++
	request.ID = r.requests
	if request.Journey == ownID {
		request.Journey = request.ID
	}
	r.enqueue(func(h *history.History) { h.AllRequests().Put(request.ID-1, request) })
	return request
}

// EndRequest records how a request ended, at its End, and returns the record.
func (r *Recorder) EndRequest(request history.Request, response history.Response) history.Request {
	clean := func(text string) string { return r.Redact(r.withPlaceholder(text, request.ID)) }
	body, accepted := response.Body, request.Outcome == history.Answered && response.Status/100 == 2
	response.Body, response.Error = clean(response.Body), clean(response.Error)
	var head strings.Builder
	head.Grow(256)
	names := slices.AppendSeq(make([]string, 0, len(response.Header)), maps.Keys(response.Header))
	slices.Sort(names)
	for _, name := range names {
		if name == "Date" {
			continue
		}
		for _, value := range response.Header[name] {
			writeHeaderLine(&head, name, r.cleanHeader(name, r.withPlaceholder(value, request.ID)))
		}
	}
	request.Response = r.responses.share(response, head.String())
	r.Update(func(h *history.History) {
		h.AllRequests().Put(request.ID-1, request)
		for _, watch := range r.idWatches {
			if accepted {
				watch.noteAnswer(h, request, body)
			}
		}
	})
	return request
}

type responseKey struct {
	status                            int
	grpc, head, body, err, uncaptured string
	partial, headerLost               bool
}

// responseStore keeps one copy of each distinct response, header and body.
type responseStore struct {
	mu        sync.Mutex
	responses pool[responseKey, *history.Response]
	headers   pool[string, http.Header]
	bodies    pool[string, string]
}

func (s *responseStore) share(response history.Response, head string) *history.Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	var bodyKept, errorKept, headerKept bool
	response.Body, bodyKept = s.shareText(response.Body)
	response.Error, errorKept = s.shareText(response.Error)
	response.Header, headerKept = shareHeader(&s.headers, head)
	response.Partial = response.Partial || !bodyKept
	if !errorKept {
		response.Error = "(not kept)"
	}
	if !headerKept {
		head, response.HeaderLost = "", true
	}
	if response.Screenshot != nil || response.ScreenshotWithheld {
		return new(response)
	}
	key := responseKey{response.Status, response.GRPC, head, response.Body, response.Error, response.Uncaptured, response.Partial, response.HeaderLost}
	shared, _ := s.responses.share(key, len(head)+len(response.Body), func() *history.Response { return new(response) })
	return shared
}

func (s *responseStore) shareText(text string) (shared string, kept bool) {
	if text == "" {
		return "", true
	}
	return s.bodies.share(text, len(text), func() string { return text })
}

func shareHeader(headers *pool[string, http.Header], lines string) (shared http.Header, kept bool) {
	if lines == "" {
		return nil, true
	}
	return headers.share(lines, 2*len(lines), func() http.Header { return parseHeaderLines(lines) })
}

func writeHeaderLine(lines *strings.Builder, name, value string) {
	lines.WriteString(name)
	lines.WriteByte('\n')
	lines.WriteString(value)
	lines.WriteByte('\n')
}

func parseHeaderLines(lines string) http.Header {
	header := http.Header{}
	for pair := range slices.Chunk(strings.Split(strings.TrimSuffix(lines, "\n"), "\n"), 2) {
		header.Add(pair[0], pair[len(pair)-1])
	}
	return header
}
