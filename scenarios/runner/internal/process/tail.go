package process

import (
	"bytes"
	"strings"
	"sync"
)

const (
	tailBytes = 16 << 10
	tailLines = 20
)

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

// LastLines is the last few lines.
func (t *Tail) LastLines() string {
	lines := strings.Split(strings.TrimRight(t.String(), "\r\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// Quoted is LastLines as the end of an error message, or nothing if there was no output.
func (t *Tail) Quoted() string {
	lines := t.LastLines()
	if lines == "" {
		return ""
	}
	return ". Its last output:\n  " + strings.ReplaceAll(lines, "\n", "\n  ")
}
