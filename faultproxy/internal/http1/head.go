// Package http1 reads HTTP/1 messages and keeps their heads as they were sent, so that they can be passed on
// unchanged. fasthttp parses the lines that frame a message, and net/http the chunked bodies.
package http1

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/textproto"
	"strings"
	"sync"

	"github.com/valyala/fasthttp"
	"golang.org/x/net/http/httpguts"
)

// The lengths of bodies that do not declare one.
const (
	Chunked    = -1
	UntilClose = -2
)

const maxHead = 1 << 20 // as in net/http

// ErrMalformed marks a message that cannot be passed on safely. Its errors never quote the message.
var ErrMalformed = errors.New("malformed HTTP")

// Request is the head of a request.
type Request struct {
	Method, Target, Version string
	Header                  string // whole lines, each ending in CRLF
	Length                  int64  // of the body, or Chunked
	Close                   bool   // no request follows on the connection
}

// Response is the head of a response.
type Response struct {
	Status int
	Line   string // the status line, without its CRLF
	Header string // whole lines, each ending in CRLF
	Length int64  // of the body, or Chunked or UntilClose
	Close  bool   // no response follows on the connection
}

type parser struct {
	head     []byte
	framing  []byte // the part of head that the parser is shown
	source   bytes.Reader
	buffer   *bufio.Reader
	request  fasthttp.RequestHeader
	response fasthttp.ResponseHeader
}

var parsers = sync.Pool{New: func() any { return &parser{buffer: bufio.NewReader(nil)} }}

// ReadRequest reads a request's head, and refuses one whose body two servers could delimit differently.
func ReadRequest(r *bufio.Reader) (Request, error) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	line, header, err := p.readHead(r)
	if err != nil {
		return Request{}, err
	}
	p.request.DisableNormalizing()
	if p.request.Read(p.buffer) != nil {
		return Request{}, fmt.Errorf("%w: bad request line, header, Host or Content-Length", ErrMalformed)
	}
	request := Request{Header: header, Length: int64(p.request.ContentLength()), Close: p.request.ConnectionClose()}
	request.Method, line, _ = strings.Cut(line, " ")
	request.Target, request.Version, _ = strings.Cut(line, " ")
	if request.Length == UntilClose {
		request.Length = 0
	}
	return request, checkFraming(request)
}

// checkFraming refuses what the parser tolerates or was not shown.
func checkFraming(request Request) error {
	for line := range strings.Lines(request.Header) {
		name, value, _ := strings.Cut(line, ":")
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.TrimSuffix(value, "\r\n")) {
			return fmt.Errorf("%w: a folded header, or a character that a header cannot hold", ErrMalformed)
		}
		chunked := request.Length == Chunked
		if chunked && Is(name, "Content-Length") || !chunked && Is(name, "Transfer-Encoding") {
			return fmt.Errorf("%w: Transfer-Encoding must be chunked, and come without Content-Length", ErrMalformed)
		}
	}
	return nil
}

// Fields yields each name and value of header lines, in order.
func Fields(header string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for line := range strings.Lines(header) {
			if name, value, ok := strings.Cut(line, ":"); ok && !yield(name, textproto.TrimString(value)) {
				return
			}
		}
	}
}

// Is reports whether two header names are the same.
func Is(name, other string) bool { return len(name) == len(other) && strings.EqualFold(name, other) }

// ReadResponse reads the head of a response to a request with the given method.
func ReadResponse(r *bufio.Reader, method string) (Response, error) {
	// Waiting comes first, so that a slow upstream ties up no parser.
	if _, err := r.Peek(1); err != nil {
		return Response{}, err
	}
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	line, header, err := p.readHead(r)
	if err != nil {
		return Response{}, err
	}
	p.response.DisableNormalizing()
	if p.response.Read(p.buffer) != nil {
		return Response{}, fmt.Errorf("%w: bad status line, header or Content-Length", ErrMalformed)
	}
	response := Response{p.response.StatusCode(), line, header, int64(p.response.ContentLength()), p.response.ConnectionClose()}
	if Bodiless(method, response.Status) {
		if response.Length == UntilClose {
			// The parser does not know the method, and expects a body that ends with the connection.
			response.Close = !p.response.IsHTTP11() || strings.Contains(strings.ToLower(header), "connection: close")
		}
		response.Length = 0
	}
	response.Close = response.Close || response.Length == UntilClose
	return response, nil
}

// Bodiless reports whether a response has no body, whatever its headers say.
func Bodiless(method string, status int) bool {
	return method == http.MethodHead || status < 200 || status == http.StatusNoContent || status == http.StatusNotModified
}

// readHead reads through the blank line, and leaves its framing in p.buffer for parsing.
func (p *parser) readHead(r *bufio.Reader) (line, header string, err error) {
	for p.head = p.head[:0]; len(p.head) <= len("\r\n"); {
		p.head, err = appendLines(p.head[:0], r)
		if err != nil {
			return "", "", err
		}
	}
	line, header, _ = strings.Cut(string(p.head[:len(p.head)-2]), "\r\n")
	p.framing = appendFraming(append(p.framing[:0], p.head[:len(line)+2]...), header)
	if p.buffer.Size() < len(p.framing) {
		p.buffer = bufio.NewReaderSize(nil, len(p.framing))
	}
	p.source.Reset(p.framing)
	p.buffer.Reset(&p.source)
	return line, header, nil
}

// appendFraming adds the header lines that say where a message goes and ends, and a blank line. The others are
// for the peer to judge: the parser refuses some that net/http takes, such as a second Content-Type.
func appendFraming(framing []byte, header string) []byte {
	firstLength, kept := "", false
	for line := range strings.Lines(header) {
		name, value, _ := strings.Cut(line, ":")
		switch {
		case line[0] == ' ' || line[0] == '\t': // folded, so it goes with the line before
		case Is(name, "Content-Length"):
			length := strings.TrimSpace(value)
			kept = firstLength == "" || length != firstLength
			firstLength = cmp.Or(firstLength, length)
		default:
			kept = Is(name, "Host") || Is(name, "Connection") || Is(name, "Transfer-Encoding")
		}
		if kept {
			framing = append(framing, line...)
		}
	}
	return append(framing, "\r\n"...)
}

// appendLines reads lines through the first blank one. A bare LF becomes CRLF, so that all who read it agree.
func appendLines(lines []byte, r *bufio.Reader) ([]byte, error) {
	for start := 0; len(lines) < maxHead; {
		part, err := r.ReadSlice('\n')
		lines = append(lines, part...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF) && len(lines) > 0:
			return lines, io.ErrUnexpectedEOF
		case err != nil:
			return lines, err
		case !bytes.HasSuffix(lines, []byte("\r\n")):
			lines = append(lines[:len(lines)-1], "\r\n"...)
		}
		if len(lines) == start+2 {
			return lines, nil
		}
		start = len(lines)
	}
	return lines, fmt.Errorf("%w: the head is over 1 MiB", ErrMalformed)
}
