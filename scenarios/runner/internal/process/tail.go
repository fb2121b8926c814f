package process

import (
	"bytes"
	"strings"
	"sync"
)

// tailBytes reaches back past a dump of some hundred threads, to the error that caused it.
const tailBytes = 256 << 10

// Tail keeps the end of a program's output.
type Tail struct {
	mu   sync.Mutex
	kept []byte
	cut  bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - tailBytes; extra > tailBytes {
		t.kept, t.cut = append(t.kept[:0], t.kept[extra:]...), true
	}
	return len(p), nil
}

// Cut reports whether String lacks some of the output.
func (t *Tail) Cut() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cut
}

// String is all that was kept. It begins with a whole line, since half a secret would escape masking.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := t.kept
	if t.cut {
		_, kept, _ = bytes.Cut(kept, []byte("\n"))
	}
	return strings.ToValidUTF8(string(kept), "\uFFFD")
}

// Excerpt is the last few lines, and errors from above them.
func (t *Tail) Excerpt() string { return excerpt(t.String()) }

// Quoted is Excerpt as the end of an error message, or nothing if there was no output.
func (t *Tail) Quoted() string {
	lines := t.Excerpt()
	if lines == "" {
		return ""
	}
	return ". Its last output:\n  " + strings.ReplaceAll(lines, "\n", "\n  ")
}
