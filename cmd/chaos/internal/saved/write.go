package saved

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"

	"github.com/chaos/chaos/assert/history"
)

// Writer writes runs, also several at once. After an error it writes nothing more, and Close reports it.
type Writer struct {
	mu      sync.Mutex
	buffer  *bufio.Writer
	encoder *json.Encoder
	runs    int
	err     error
}

// NewWriter begins a history file. It writes nothing before the first checkpoint.
func NewWriter(out io.Writer) *Writer {
	buffer := bufio.NewWriterSize(out, 64<<10)
	w := &Writer{buffer: buffer, encoder: json.NewEncoder(buffer)}
	w.encoder.SetEscapeHTML(false)
	w.err = w.encoder.Encode(fileHeader{version})
	return w
}

// Add writes a run that is over.
func (w *Writer) Add(run Run) { w.Begin().checkpoint(run, true) }

// Begin returns the writer of a run that is about to start.
func (w *Writer) Begin() *RunWriter { return &RunWriter{file: w} }

// Empty reports whether no run has been written.
func (w *Writer) Empty() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.runs == 0
}

// Close writes the end mark, without which a reader takes the file for cut short.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = cmp.Or(w.encoder.Encode(line{End: &endMark{w.runs}}), w.buffer.Flush())
	}
	return w.err
}

// RunWriter writes one run as it goes on, and remembers what the file has of it.
type RunWriter struct {
	file          *Writer
	number, lines int
	written       history.History
	requests      progress[history.Request]
	calls         progress[history.Call]
	// headers are known by their address, since equal ones are shared.
	headers dictionary[uintptr, http.Header]
	bodies  dictionary[string, string]
}

// Update brings the file up to date with a snapshot of the run. Once the history has its ending, that is the last.
func (w *RunWriter) Update(run Run) { w.checkpoint(run, run.History.Ending != history.Running) }

func (w *RunWriter) checkpoint(run Run, last bool) {
	file, h := w.file, run.History
	file.mu.Lock()
	defer file.mu.Unlock()
	if file.err != nil {
		return
	}
	if w.number == 0 {
		file.runs++
		w.number, run.History = file.runs, nil
		w.write(line{Begin: &run})
	}
	w.requests.catchUp(h.AllRequests(), func(r *history.Request) bool { return r.Outcome == history.Pending }, w.writeRequest)
	w.calls.catchUp(h.AllCalls(), func(c *history.Call) bool { return c.Outcome == history.CallOpen }, w.writeCall)
	changes, err := changesBetween(w.written, *h)
	w.written, file.err = *h, cmp.Or(file.err, err)
	w.write(line{Checkpoint: &checkpoint{w.lines, changes, last}})
	file.err = cmp.Or(file.err, file.buffer.Flush())
}

func (w *RunWriter) write(l line) {
	if w.file.err == nil {
		l.Run = w.number
		w.file.err = w.file.encoder.Encode(&l)
		w.lines++
	}
}

func (w *RunWriter) writeRequest(_ int, request, _ *history.Request) {
	record := &requestLine{Request: *request}
	if response := request.Response.Whole(); response != nil {
		record.Response = &responseLine{*response, w.header(response.Header), w.body(response.Body)}
	}
	w.write(line{Request: record})
}

func (w *RunWriter) writeCall(index int, call, earlier *history.Call) {
	record := &callLine{ID: index + 1, Head: &headLine{*call.Head, w.header(call.Header)}, Call: *call}
	if earlier != nil && earlier.Trouble != nil && call.Trouble != nil {
		record.EarlierHolds, record.Trouble = commonStart(earlier.Trouble.Holds, call.Trouble.Holds), new(*call.Trouble)
		record.Trouble.Holds = call.Trouble.Holds[record.EarlierHolds:]
	}
	w.write(line{Call: record})
}

func commonStart(a, b []history.Hold) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

func (w *RunWriter) header(header http.Header) (number int) {
	if len(header) == 0 {
		return 0
	}
	number, fresh := w.headers.add(reflect.ValueOf(header).Pointer(), header, len(header)*entryCost)
	if fresh {
		w.write(line{Header: &shared[http.Header]{number, header}})
	}
	return number
}

func (w *RunWriter) body(body string) (number int) {
	if body == "" {
		return 0
	}
	number, fresh := w.bodies.add(body, body, len(body))
	if fresh {
		w.write(line{Body: &shared[string]{number, body}})
	}
	return number
}

// progress is how far the requests or the calls have been written.
type progress[T any] struct {
	count int
	// open has those that had not ended, as they were written. No others can change.
	open map[int]*T
}

func (p *progress[T]) catchUp(records history.Records[T], isOpen func(*T) bool, write func(index int, record, earlier *T)) {
	for _, index := range slices.Sorted(maps.Keys(p.open)) {
		record, earlier := records.At(index), p.open[index]
		if !isOpen(record) {
			write(index, record, earlier)
			delete(p.open, index)
		} else if !reflect.DeepEqual(record, earlier) {
			write(index, record, earlier)
			p.open[index] = new(*record)
		}
	}
	if p.open == nil {
		p.open = map[int]*T{}
	}
	for index, record := range records.From(p.count) {
		write(index, record, nil)
		if isOpen(record) {
			p.open[index] = new(*record)
		}
	}
	p.count = records.Len()
}

const (
	// dictionarySize is how much a reader has to remember. It holds a few of the longest bodies.
	dictionarySize = 4 << 20
	// entryCost is roughly what a string in a map takes beside its text.
	entryCost = 100
)

// dictionary numbers the values that lines share.
type dictionary[K comparable, V any] struct {
	numbers map[K]int
	// values are kept so that no other takes the address of one.
	values []V
	size   int
}

func (d *dictionary[K, V]) add(key K, value V, size int) (number int, fresh bool) {
	if number, known := d.numbers[key]; known {
		return number, false
	}
	if d.numbers == nil || d.size > dictionarySize {
		*d = dictionary[K, V]{numbers: map[K]int{}}
	}
	d.values, d.size = append(d.values, value), d.size+size+entryCost
	d.numbers[key] = len(d.values)
	return len(d.values), true
}
