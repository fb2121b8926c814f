package traffic

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

const (
	// maxKept is how much of one body checks can see.
	maxKept = 1 << 20
	// maxRead is where a body is taken to be endless.
	maxRead = 256 << 20
	// maxArriving bounds what is kept of all the bodies that are still arriving.
	maxArriving = 64 << 20
)

var arriving atomic.Int64

// bodyStart keeps the start of what is written to it.
type bodyStart struct {
	kept    []byte
	partial bool
}

func (b *bodyStart) Write(p []byte) (int, error) {
	room := min(len(p), maxKept-len(b.kept))
	if b.partial || arriving.Load() > maxArriving {
		room = 0
	}
	arriving.Add(int64(room))
	b.kept, b.partial = append(b.kept, p[:room]...), b.partial || room < len(p)
	return len(p), nil
}

// readBody reads an answer to its end and returns as much of its text as is kept.
func readBody(answer *http.Response, arrived func()) (text string, partial bool, err error) {
	var body bodyStart
	defer func() { arriving.Add(-int64(len(body.kept))) }()
	size := int64(32 << 10)
	if answer.ContentLength >= 0 {
		size = min(size, answer.ContentLength+1)
	}
	read, err := io.CopyBuffer(&body, io.LimitReader(answer.Body, maxRead+1), make([]byte, size))
	arrived()
	if read > maxRead {
		err = fmt.Errorf("it is longer than %d MiB", maxRead>>20)
	}
	if err != nil {
		// What is no whole answer passes no check, so a sample is enough.
		return strings.ToValidUTF8(string(body.kept[:min(len(body.kept), 1<<10)]), ""), true, err
	}
	content, whole := uncompress(body.kept, answer.Header.Get("Content-Encoding"))
	return decode(content, answer.Header.Get("Content-Type")), body.partial || !whole, nil
}

// uncompress reads gzip, which a scenario may ask for with Accept-Encoding. Other encodings stay unread.
func uncompress(body []byte, encoding string) (content []byte, whole bool) {
	if encoding == "" || encoding == "identity" || len(body) == 0 {
		return body, true
	}
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, false
	}
	content, err = io.ReadAll(io.LimitReader(reader, maxKept))
	return content, err == nil && len(content) < maxKept
}

func decode(content []byte, contentType string) string {
	if utf8.Valid(content) {
		return string(content)
	}
	encoding, _, _ := charset.DetermineEncoding(content, contentType)
	text, _ := encoding.NewDecoder().Bytes(content) // Decoders replace what they cannot read.
	return string(text)
}
