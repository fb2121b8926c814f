package postgres

import (
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// What the first packet of a connection asks for, where a startup message has its version.
const (
	cancelRequest = 1234<<16 | 5678
	tlsRequest    = 1234<<16 | 5679
	gssRequest    = 1234<<16 | 5680
)

const (
	packetHeaderSize = 8
	maxPacketSize    = 10004 // the server's own limit
	tlsHandshake     = 0x16  // the first byte under sslnegotiation=direct
	alpn             = "postgresql"
)

// login takes a connection from its first byte to its startup message.
type login struct {
	*session
	call                     *call
	refusal                  *serverError
	callerTLS, upstreamIsTLS bool
}

func (s *session) serve() error {
	l := &login{session: s}
	for {
		header, err := s.conn.Requests().Peek(packetHeaderSize)
		if err != nil {
			return err
		}
		size, code := int(binary.BigEndian.Uint32(header)), binary.BigEndian.Uint32(header[4:])
		switch {
		case header[0] == tlsHandshake && !l.callerTLS && s.conn.ServesTLS():
			err = l.secureCaller()
		case size < packetHeaderSize || size > maxPacketSize:
			return l.passUnread()
		case size == packetHeaderSize && (code == tlsRequest || code == gssRequest):
			err = l.answerEncryption(code)
		case code == cancelRequest:
			return l.cancel(size)
		case code>>16 == 3:
			return l.start(size)
		default:
			return l.passUnread()
		}
		if err != nil {
			return err
		}
	}
}

// begin starts the call, once.
func (l *login) begin() error {
	if l.call != nil {
		return nil
	}
	request := &wire.Request{Shape: "connect", Role: wire.Login}
	l.call = &call{Call: l.conn.Begin(request), request: request}
	asked, err := l.call.BeforeRequest()
	if asked != nil {
		l.refusal = wordError(asked, nil)
	}
	return err
}

func (l *login) answerEncryption(code uint32) error {
	// Otherwise the call begins with the startup message, since some drivers hang up on a no and connect again.
	if l.conn.Outage() {
		if err := l.begin(); err != nil {
			return err
		}
	}
	_, _ = l.conn.Requests().Discard(packetHeaderSize) // it was peeked
	replies := l.conn.Replies()
	if code == gssRequest || l.callerTLS || !l.conn.ServesTLS() {
		_, _ = replies.Write([]byte{'N'})
		return replies.Flush()
	}
	_, _ = replies.Write([]byte{'S'}) // a failure shows with the flush
	return l.secureCaller()
}

func (l *login) secureCaller() error {
	l.callerTLS = true
	return l.conn.SecureCaller(alpn)
}

func (l *login) dial() error {
	if err := l.conn.Dial(); err != nil || l.conn.Security() == wire.Plain {
		return err
	}
	requests := l.conn.Requests()
	_, _ = requests.Write([]byte(uint32Bytes(packetHeaderSize) + uint32Bytes(tlsRequest)))
	if err := requests.Flush(); err != nil {
		return err
	}
	answer, err := l.conn.Replies().ReadByte()
	switch {
	case err != nil:
		return err
	case answer == 'S':
		l.upstreamIsTLS = true
		return l.conn.SecureUpstream(alpn)
	case answer == errorResponse && l.conn.Security() == wire.Preferred:
		return l.conn.Replies().UnreadByte() // as when it cannot fork; the caller should hear it
	case answer != 'N':
		return l.conn.Unreachable(errors.New("the upstream does not answer as PostgreSQL does; check its address"))
	case l.conn.Security() != wire.Preferred:
		return l.conn.Unreachable(errors.New("the upstream does not offer TLS, which its sslmode or upstream_tls asks for"))
	}
	return nil
}

func (l *login) start(size int) error {
	if err := l.begin(); err != nil {
		return err
	}
	requests := l.conn.Requests()
	if l.refusal != nil {
		return cmp.Or(requests.Skip(size, nil), l.refuse(l.refusal))
	}
	if err := l.dial(); err != nil {
		return err
	}
	l.awaited.Push(awaited{kind: startup, call: l.call})
	if err := requests.Pass(size, nil); err != nil {
		return err
	}
	if l.callerTLS && l.upstreamIsTLS {
		if err := l.avoidChannelBinding(); err != nil {
			return err
		}
	}
	l.conn.Relay((&requestReader{session: l.session, pipe: requests}).run, (&replyReader{session: l.session, pipe: l.conn.Replies()}).run)
	return nil
}

func (l *login) refuse(e *serverError) error {
	l.call.failure = e
	replies := l.conn.Replies()
	return cmp.Or(l.call.Replying(), send(replies, errorResponse, e.body()), l.call.End(l.call.result(true)), replies.Flush())
}

// cancel passes a cancel request on, unless the statement that it is meant for waits in the proxy.
func (l *login) cancel(size int) error {
	if l.call != nil {
		if err := l.call.End(l.call.result(true)); err != nil {
			return err
		}
	}
	if err := l.conn.BeforePush(); err != nil {
		return err
	}
	packet, err := l.conn.Requests().Peek(size)
	if err != nil || l.sessions.cancel(packet[packetHeaderSize:]) {
		return err
	}
	if err := l.dial(); err != nil {
		return err
	}
	// The caller takes the server's close as the sign that it has acted.
	l.conn.Relay(l.conn.Requests().PassRest, l.conn.Replies().PassRest)
	return nil
}

func (l *login) passUnread() error {
	if err := l.dial(); err != nil {
		return err
	}
	l.conn.Relay(func() error { return errUnreadable }, l.conn.Replies().PassRest)
	return nil
}
