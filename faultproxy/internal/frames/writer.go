package frames

import (
	"io"
	"sync"

	"golang.org/x/net/http2"
)

// writer sends only whole frames and header blocks, so that a frame of ours can come between any two writes.
type writer struct {
	target io.Writer
	// review may change frames before they go, and returns what to do once they have.
	review func(frames []byte) (sent func())

	mu      sync.Mutex
	preface int    // bytes still to come before the first frame
	unsent  []byte // the start of a frame, or of a header block
	greeted bool   // SETTINGS has gone, which must be the first frame
	waiting []byte // frames of ours that came before that
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsent = append(w.unsent, p...)
	frames := w.unsent[min(w.preface, len(w.unsent)):]
	frames = frames[:wholeFrames(frames)]
	if len(frames) == 0 {
		return len(p), nil
	}
	if w.review != nil {
		sent := w.review(frames)
		defer sent()
	}
	length := w.preface + len(frames)
	_, err := w.target.Write(w.unsent[:length])
	if err == nil && len(w.waiting) > 0 {
		_, err = w.target.Write(w.waiting)
	}
	w.unsent = append(w.unsent[:0], w.unsent[length:]...)
	w.preface, w.greeted, w.waiting = 0, true, nil
	return len(p), err
}

// insert sends a frame of our own.
func (w *writer) insert(frame func(*http2.Framer) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.greeted {
		w.waiting = append(w.waiting, encode(frame)...)
		return nil
	}
	_, err := w.target.Write(encode(frame))
	return err
}

// wholeFrames is the length of the frames at the start of data after which any other may follow.
func wholeFrames(data []byte) (length int) {
	for at := 0; at+headerSize <= len(data); {
		h := parseHeader(data[at:])
		at += headerSize + int(h.Length)
		if at <= len(data) && (!carriesHeaders(h) || h.Flags.Has(http2.FlagHeadersEndHeaders)) {
			length = at
		}
	}
	return length
}
