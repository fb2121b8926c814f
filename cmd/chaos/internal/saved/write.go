package saved

import (
	"bufio"
	"encoding/json"
	"io"

	"github.com/chaos/chaos/assert/history"
)

// Writer streams runs. After an error it writes nothing more, and Close reports it.
type Writer struct {
	buffer  *bufio.Writer
	encoder *json.Encoder
	// line is reused, as are the records that it points to: garbage would double the heap just when it is largest.
	line record
	runs int
	err  error
}

// NewWriter begins a history file.
func NewWriter(out io.Writer) *Writer {
	buffer := bufio.NewWriterSize(out, 64<<10)
	w := &Writer{buffer: buffer, encoder: json.NewEncoder(buffer)}
	w.encoder.SetEscapeHTML(false)
	w.err = w.encoder.Encode(header{history.Version})
	return w
}

// Add writes a run.
func (w *Writer) Add(run Run) {
	h := run.History
	short := *h
	short.Requests, short.Calls, short.Samples = nil, nil, nil
	run.History = &short
	w.write(record{Run: &runRecord{run, len(h.Requests), len(h.Calls), len(h.Samples)}})
	w.runs++

	var nextRequest requestRecord
	responses := map[*history.Response]int{nil: 0}
	for _, request := range h.Requests {
		if _, written := responses[request.Response]; !written {
			responses[request.Response] = len(responses)
			w.write(record{Response: request.Response})
		}
		nextRequest = requestRecord{request, responses[request.Response]}
		w.write(record{Request: &nextRequest})
	}
	var nextCall callRecord
	heads := map[*history.Head]int{nil: 0}
	for _, call := range h.Calls {
		if _, written := heads[call.Head]; !written {
			heads[call.Head] = len(heads)
			w.write(record{Head: call.Head})
		}
		nextCall = callRecord{call, heads[call.Head]}
		w.write(record{Call: &nextCall})
	}
	for _, sample := range h.Samples {
		w.write(record{Sample: &sample})
	}
}

// Close writes the end mark, without which a reader refuses the file.
func (w *Writer) Close() error {
	w.write(record{End: &endRecord{w.runs}})
	if w.err != nil {
		return w.err
	}
	return w.buffer.Flush()
}

func (w *Writer) write(r record) {
	if w.err == nil {
		w.line = r
		w.err = w.encoder.Encode(&w.line)
	}
}
