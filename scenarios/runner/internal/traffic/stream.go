package traffic

import (
	"bufio"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
)

const eventStream = "text/event-stream"

func mediaType(header http.Header) string {
	kind, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return kind
}

// readEvents reads a stream until enough events have come, and returns its text up to there.
func readEvents(answer *http.Response, wanted int) (string, error) {
	var endsEvent func(line string) bool
	switch kind := mediaType(answer.Header); kind {
	case eventStream:
		endsEvent = serverSentEvents()
	case "application/x-ndjson", "application/jsonl", "application/stream+json":
		endsEvent = func(line string) bool { return strings.TrimSpace(line) != "" }
	default:
		return "", fmt.Errorf("it is no event stream, but has the Content-Type %q", kind)
	}
	var text strings.Builder
	lines := bufio.NewReader(io.LimitReader(answer.Body, maxKept))
	for events := 0; events < wanted; {
		line, err := lines.ReadString('\n')
		text.WriteString(line)
		switch {
		case err != nil && text.Len() == maxKept:
			return "", fmt.Errorf("its first %d MiB held %d of %d events", maxKept>>20, events, wanted)
		case err != nil:
			return decode([]byte(text.String()), ""), fmt.Errorf("the stream ended after %d of %d events: %w", events, wanted, err)
		case endsEvent(strings.Trim(line, "\r\n\ufeff")):
			events++
		}
	}
	return decode([]byte(text.String()), ""), nil
}

// serverSentEvents counts as a browser does: an empty line ends an event only if it had data. So the comments
// that keep a connection alive are no events.
func serverSentEvents() func(line string) bool {
	hasData := false
	return func(line string) bool {
		if line != "" {
			hasData = hasData || line == "data" || strings.HasPrefix(line, "data:")
			return false
		}
		ended := hasData
		hasData = false
		return ended
	}
}
