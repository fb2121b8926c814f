package h2

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// Head is the head of a request, which has a Method, or of a response, which has a Status.
type Head struct {
	Method, Scheme, Authority, Path string
	Status                          int
	// Header is lines as HTTP/1 has them. What is only for HTTP/1 is left out when it is sent, and so is Host.
	Header string
	// Length is that of the body which is received, or http1.Chunked if it is not declared.
	Length int64
	// End means that nothing follows.
	End bool
}

// isHopByHop reports whether a header, named in lower case, describes one HTTP/1 connection.
func isHopByHop(name, value string) bool {
	switch name {
	case "connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade":
		return true
	}
	return name == "te" && value != "trailers"
}

func encode(to *hpack.Encoder, head Head) {
	write := func(name, value string) { _ = to.WriteField(hpack.HeaderField{Name: name, Value: value}) } // into memory
	if head.Method != "" {
		write(":method", head.Method)
		write(":scheme", head.Scheme)
		write(":authority", head.Authority)
		write(":path", head.Path)
	} else if head.Status != 0 {
		write(":status", strconv.Itoa(head.Status))
	}
	var named []string // by Connection, which makes them hop-by-hop too
	for name, value := range http1.Fields(head.Header) {
		if http1.Is(name, "Connection") && !http1.Is(value, "keep-alive") {
			named = append(named, value)
		}
	}
	hasLength := false
	for name, value := range http1.Fields(head.Header) {
		name = strings.ToLower(name)
		switch {
		case !httpguts.ValidHeaderFieldName(name), !httpguts.ValidHeaderFieldValue(value):
		case isHopByHop(name, value), name != "te" && httpguts.HeaderValuesContainsToken(named, name):
		case name == "host" && head.Method != "", name == "content-length" && hasLength:
		default:
			hasLength = hasLength || name == "content-length"
			write(name, value)
		}
	}
}

// decodeRequest refuses what RFC 9113 calls malformed, since an HTTP/1 upstream might take it for two requests.
func decodeRequest(f *http2.MetaHeadersFrame) (head Head, ok bool) {
	head, ok = decodeFields(f)
	head.Method, head.Scheme, head.Path = f.PseudoValue("method"), f.PseudoValue("scheme"), f.PseudoValue("path")
	head.Authority = cmp.Or(f.PseudoValue("authority"), head.Authority)
	if head.Method == http.MethodConnect {
		ok = ok && head.Scheme == "" && head.Path == "" && head.Authority != ""
		head.Path = head.Authority
	} else {
		ok = ok && head.Scheme != "" && (head.Path == "*" || strings.HasPrefix(head.Path, "/"))
	}
	ok = ok && httpguts.ValidHeaderFieldName(head.Method) && httpguts.ValidHostHeader(head.Authority)
	return head, ok && f.PseudoValue("protocol") == "" && f.PseudoValue("status") == "" && (!head.End || head.Length == 0)
}

func decodeResponse(f *http2.MetaHeadersFrame) (head Head, ok bool) {
	head, ok = decodeFields(f)
	status := f.PseudoValue("status")
	head.Status, _ = strconv.Atoi(status) // 0 is refused below
	if head.Status < http.StatusOK {
		ok = ok && head.Status >= http.StatusContinue && head.Status != http.StatusSwitchingProtocols && !head.End
	}
	return head, ok && len(status) == len("200")
}

// decodeFields reads all but the pseudo-headers. The framer has checked the characters of names and values.
func decodeFields(f *http2.MetaHeadersFrame) (head Head, ok bool) {
	head = Head{Length: http1.Chunked, End: f.StreamEnded()}
	size := 0
	for _, field := range f.RegularFields() {
		size += len(field.Name) + len(field.Value) + len(": \r\n")
	}
	var lines strings.Builder
	lines.Grow(size)
	var cookies []string // HTTP/1 has them in one header
	for _, field := range f.RegularFields() {
		switch {
		case isHopByHop(field.Name, field.Value):
			return head, false
		case field.Name == "cookie":
			cookies = append(cookies, field.Value)
		case field.Name == "host" && f.PseudoValue("method") != "":
			head.Authority = field.Value
		case field.Name == "content-length":
			length, err := strconv.ParseUint(field.Value, 10, 63)
			if err != nil || head.Length >= 0 && head.Length != int64(length) {
				return head, false
			}
			head.Length = int64(length)
			fallthrough
		default:
			writeLine(&lines, field.Name, field.Value)
		}
	}
	if cookies != nil {
		writeLine(&lines, "cookie", strings.Join(cookies, "; "))
	}
	if head.End {
		head.Length = max(head.Length, 0)
	}
	head.Header = lines.String()
	return head, !f.Truncated
}

// writeLine gives the name the capitals that it usually has in HTTP/1.
func writeLine(lines *strings.Builder, name, value string) {
	for i, b := range []byte(name) {
		if 'a' <= b && b <= 'z' && (i == 0 || name[i-1] == '-') {
			b -= 'a' - 'A'
		}
		lines.WriteByte(b)
	}
	lines.WriteString(": ")
	lines.WriteString(value)
	lines.WriteString("\r\n")
}
