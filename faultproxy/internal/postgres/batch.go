package postgres

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// batch is the messages of a call, as far as they fit in the pipe together. They are still unread there.
type batch struct {
	messages   []message
	statements []sqltext.Statement
	// size is how many of their bytes were seen. Only a message that is alone can be longer than that.
	size int
	// cut marks a simple query that is too long to hold, whose rest may have further statements.
	cut bool
}

type message struct {
	kind byte
	size int
	text *text // of a Parse, or what a Query or a Bind runs
	// values is where its parameters lie in the batch.
	values struct{ start, end int }
	// statement is the index of the one that an Execute runs.
	statement int
}

func (b *batch) last() *message { return &b.messages[len(b.messages)-1] }

// endsCall reports whether the caller may now wait for an answer.
func (m *message) endsCall() bool {
	return m.kind == query || m.kind == functionCall || m.kind == syncPoint || m.kind == flush
}

func isRequest(kind byte) bool {
	switch kind {
	case query, functionCall, parse, bind, describe, execute, closeObject, flush, syncPoint:
		return true
	}
	return false
}

// gather looks ahead from a first message that is a request.
func (r *requestReader) gather() error {
	b := &r.batch
	clear(b.messages)
	clear(b.statements)
	*b = batch{messages: b.messages[:0], statements: b.statements[:0]}
	for b.size+headerSize <= wire.PipeSize {
		kind, size, err := peekHeader(r.pipe, b.size)
		if b.size > 0 && (err != nil || !isRequest(kind) || b.size+size > wire.PipeSize) {
			return nil // an error comes again once these have passed
		}
		end := min(b.size+size, wire.PipeSize)
		data, err := r.pipe.Peek(end)
		if err != nil {
			return err
		}
		b.messages = append(b.messages, message{kind: kind, size: size})
		r.read(b.last(), data, size > wire.PipeSize)
		b.size = end
		if r.mayStop() {
			break
		}
	}
	return nil
}

// mayStop waits for no message that has not begun to arrive, since the server would act on the others now.
func (r *requestReader) mayStop() bool {
	b := &r.batch
	ahead, _ := r.pipe.Peek(r.pipe.Buffered())
	switch {
	case len(ahead) == b.size:
		return true
	case b.last().kind == flush:
		return ahead[b.size] != syncPoint
	}
	return b.last().endsCall()
}

// read takes the message with which data ends.
func (r *requestReader) read(m *message, data []byte, cut bool) {
	b := &r.batch
	body := data[b.size+headerSize:]
	name, rest := cutString(body)
	switch m.kind {
	case query:
		m.text = r.parseText(name, cut)
		if cut {
			b.cut = true
			m.text.assumeCommit()
		}
	case functionCall:
		m.text, m.values.start, m.values.end = fastPathCall, len(data)-len(body), len(data)
	case parse:
		source, _ := cutString(rest)
		m.text = r.parseText(source, cut && len(source) == len(rest))
		if !r.prepared.add(string(name), m.text) {
			r.conn.Unseen("a connection has prepared more statements than the proxy can remember, so their texts are unknown")
		}
		return
	case bind:
		statement, values := cutString(rest)
		m.text, m.values.start, m.values.end = r.prepared.find(statement), len(data)-len(values), len(data)
		r.portal, r.unexecuted = append(r.portal[:0], name...), true
	case execute:
		if !r.unexecuted || !bytes.Equal(name, r.portal) {
			b.statements = append(b.statements, moreRows.Statements...)
		}
		m.statement, r.unexecuted = len(b.statements)-1, false
	case closeObject:
		if len(name) > 0 && name[0] == 'S' {
			r.prepared.remove(string(name[1:]))
		}
	}
	if m.text != nil {
		b.statements = append(b.statements, m.text.Statements...)
		for i := range m.text.Statements {
			r.prepared.follow(&m.text.Statements[i])
		}
	}
}

func (r *requestReader) parseText(source []byte, cut bool) *text {
	dialect := sqltext.PostgreSQL
	if r.backslashes.Load() {
		dialect = sqltext.PostgreSQLWithBackslash
	}
	if !cut {
		return &text{Query: sqltext.Parse(dialect, string(source))}
	}
	t := &text{Query: sqltext.ParseStart(dialect, string(source))}
	if len(t.Statements) == 0 { // they follow a long comment
		t.Statements = unknownPrepared.Statements
	}
	return t
}

// describe leaves out the text of a statement that is only prepared, or a fault that names it would strike there.
func (b *batch) describe() *wire.Request {
	request := sqltext.Describe(b.statements)
	if len(b.statements) == 0 && !b.has(query) && !b.has(bind) {
		request.Command, request.Shape = "PREPARE", "PREPARE"
		if !b.has(parse) && !b.has(describe) {
			request.Command, request.Shape = "CLOSE", "CLOSE"
		}
	}
	return request
}

func (b *batch) has(kind byte) bool {
	return slices.ContainsFunc(b.messages, func(m message) bool { return m.kind == kind })
}

// show gives the call what makes it differ from others. Names are left out, since they differ between connections.
func (b *batch) show(c *call, data []byte) {
	for i := range b.messages {
		m := &b.messages[i]
		if m.text == nil || m.kind == parse {
			continue
		}
		c.Content([]byte(m.text.Content))
		if m.text.tail != 0 {
			c.Content(binary.BigEndian.AppendUint32(nil, m.text.tail))
		}
		if m.text.Comments != "" {
			c.Comment([]byte(m.text.Comments))
		}
		if m.kind != query {
			c.Content(withoutFormats(data[m.values.start:m.values.end], m.size <= wire.PipeSize && m.kind == bind))
		}
	}
}

// withoutFormats cuts a Bind down to its parameters. JDBC asks for other result formats from the sixth run on.
func withoutFormats(values []byte, wholeBind bool) []byte {
	if !wholeBind || len(values) < 2 {
		return values
	}
	start := 2 + 2*int(binary.BigEndian.Uint16(values))
	if len(values) < start+2 {
		return values
	}
	end := start + 2
	for range binary.BigEndian.Uint16(values[start:]) {
		if len(values)-end < 4 {
			return values
		}
		length := max(0, int(int32(binary.BigEndian.Uint32(values[end:])))) // -1 is NULL
		if length > len(values)-end-4 {
			return values
		}
		end += 4 + length
	}
	return values[start:end]
}
