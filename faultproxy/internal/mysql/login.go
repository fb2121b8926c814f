package mysql

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// capabilities holds MySQL's flags in its lower half, and MariaDB's own in the upper.
type capabilities uint64

const (
	notMariaDB       capabilities = 1 << 0
	foundRows        capabilities = 1 << 1
	zlib             capabilities = 1 << 5
	protocol41       capabilities = 1 << 9
	withTLS          capabilities = 1 << 11
	deprecateEOF     capabilities = 1 << 24
	optionalMetadata capabilities = 1 << 25
	zstd             capabilities = 1 << 26
	queryAttributes  capabilities = 1 << 27
	cachedMetadata   capabilities = 1 << 36
)

func (c capabilities) has(oneOf capabilities) bool { return c&oneOf != 0 }

const (
	protocolVersion = 10
	// tlsRequestSize is that of a request for TLS, which is also how every answer to the greeting begins.
	tlsRequestSize = 32
)

var errLoginOver = errors.New("the login was refused")

// logIn carries the greeting and the caller's answer. The rest of the login passes as a command's reply does.
func (s *session) logIn() error {
	request := &wire.Request{Shape: "connect", Role: wire.Login}
	login := &exchange{call: s.conn.Begin(request), request: request, reply: loginReply}
	fault, err := login.call.BeforeRequest()
	if err != nil {
		return err
	}
	if fault != nil {
		return s.refuseLogin(login.call, s.errorFor(fault))
	}
	if err := s.conn.Dial(); err != nil {
		return err
	}
	offered, err := s.greet(login.call)
	if err != nil {
		return err
	}
	s.sent.Store(login)
	return s.answerGreeting(offered)
}

func (s *session) refuseLogin(call wire.Call, refusal serverError) error {
	// Before the greeting no capability is agreed, so the error has no SQLSTATE.
	payload := append(binary.LittleEndian.AppendUint16([]byte{errorMarker}, refusal.code), refusal.message...)
	_, err := s.conn.Replies().Write(packet(0, payload))
	return cmp.Or(err, call.End(refusal.result()), s.conn.Replies().Flush(), errLoginOver)
}

// greet passes the server's greeting on, without what the proxy cannot carry, and returns what the server offered.
func (s *session) greet(login wire.Call) (capabilities, error) {
	replies := s.conn.Replies()
	f, payload, err := peekPacket(replies, fullFrame)
	if err != nil {
		return 0, err
	}
	if code, refused := errorCode(payload); refused {
		_, err := movePacket(replies, replies.Pass, nil)
		return 0, cmp.Or(err, login.End(failure(code)), replies.Flush(), errLoginOver)
	}
	greeting := bytes.Clone(payload)
	read := fields{rest: greeting}
	version := read.integer(1)
	s.mariaDB = bytes.Contains(read.textUpToNUL(), []byte("MariaDB"))
	s.id = uint32(read.integer(4))
	read.take(9) // the first part of the challenge
	lower := read.take(2)
	read.take(3) // the character set and the status
	upper := read.take(2)
	read.take(7)
	ofMariaDB := read.integer(4)
	if version != protocolVersion || read.short || len(payload) < f.length {
		return 0, errNotMySQL
	}
	offered := capabilities(binary.LittleEndian.Uint16(lower)) | capabilities(binary.LittleEndian.Uint16(upper))<<16
	if !offered.has(notMariaDB) {
		offered |= capabilities(ofMariaDB) << 32
	}

	// Drivers do without compression where it is not offered.
	passed := offered &^ (zlib | zstd | withTLS)
	if s.conn.ServesTLS() && (offered.has(withTLS) || s.conn.Security() != wire.Mirrored) {
		passed |= withTLS
	}
	binary.LittleEndian.PutUint16(lower, uint16(passed))
	binary.LittleEndian.PutUint16(upper, uint16(passed>>16))
	_, _ = replies.Discard(headerSize + f.length) // it was peeked
	_, err = replies.Write(packet(f.sequence, greeting))
	return offered, cmp.Or(err, replies.Flush())
}

// answerGreeting sets up TLS with each side that wants it, and passes the caller's answer on.
func (s *session) answerGreeting(offered capabilities) error {
	requests := s.conn.Requests()
	f, start, err := peekPacket(requests, tlsRequestSize)
	if err != nil {
		return err
	}
	callerHasTLS := askedIn(start).has(withTLS) && f.length == tlsRequestSize
	if callerHasTLS {
		_, _ = requests.Discard(headerSize + f.length) // it was peeked
		if err := s.conn.SecureCaller(); err != nil {
			return err
		}
		f, start, err = peekPacket(requests, tlsRequestSize)
		if err != nil {
			return err
		}
	}
	asked := askedIn(start)
	if !asked.has(protocol41) {
		return errNotMySQL
	}
	s.capabilities = asked & offered
	if s.has(zlib | zstd) {
		return fmt.Errorf("%w, as a MySQL client insisted on compression", wire.ErrUnreadable)
	}

	start = bytes.Clone(start)
	_, _ = requests.Discard(headerSize + len(start)) // it was peeked
	binary.LittleEndian.PutUint32(start, uint32(asked&^withTLS))
	sequence := byte(1)
	// caching_sha2_password sends a password in one way under TLS and in another without, so both sides should agree.
	if security := s.conn.Security(); security >= wire.Required || security != wire.Plain && callerHasTLS && offered.has(withTLS) {
		binary.LittleEndian.PutUint32(start, uint32(asked|withTLS))
		if err := s.secureUpstream(offered, start); err != nil {
			return err
		}
		sequence++
	}
	s.sequenceShift.Store(int32(sequence) - int32(f.sequence))
	if _, err := requests.Write(append(frame{f.length, sequence}.header(), start...)); err != nil {
		return err
	}
	return requests.Pass(f.length-len(start), nil)
}

func askedIn(start []byte) capabilities {
	if len(start) < tlsRequestSize {
		return 0
	}
	return capabilities(binary.LittleEndian.Uint32(start)) | capabilities(binary.LittleEndian.Uint32(start[28:]))<<32
}

func (s *session) secureUpstream(offered capabilities, request []byte) error {
	if !offered.has(withTLS) {
		return s.conn.Unreachable(errors.New("the upstream's URL or upstream_tls asks for TLS, and the MySQL server does not offer it"))
	}
	if _, err := s.conn.Requests().Write(packet(1, request)); err != nil {
		return err
	}
	return s.conn.SecureUpstream()
}
