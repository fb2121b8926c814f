package postgres

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/xdg-go/scram"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Channel binding ties a SCRAM login to the server's certificate, so it cannot pass a proxy that ends TLS.
//
// A caller in plain text is simply not offered it. That is not enough for a caller under TLS, which then signs that
// it would have used it, whereupon the server refuses. So that caller is asked for its password, and the proxy logs
// in with it.

// The kinds of authentication message.
var (
	askPassword  = uint32Bytes(3)
	offerSASL    = uint32Bytes(10)
	continueSASL = uint32Bytes(11)
	finishSASL   = uint32Bytes(12)
)

const (
	plainSCRAM = "SCRAM-SHA-256\x00"
	boundSCRAM = "SCRAM-SHA-256-PLUS\x00"
)

func offersChannelBinding(kind byte, body []byte) bool {
	return kind == authentication && bytes.HasPrefix(body, []byte(offerSASL)) && bytes.Contains(body, []byte(boundSCRAM))
}

func withoutChannelBinding(offer []byte) string {
	return strings.Replace(string(offer), boundSCRAM, "", 1)
}

// avoidChannelBinding leaves the server's verdict on the login, or any other way to log in, unread.
func (l *login) avoidChannelBinding() error {
	replies := l.conn.Replies()
	kind, size, body, err := l.peekReply()
	if err == nil && kind == negotiateVersion {
		if err = replies.Pass(size, nil); err == nil {
			kind, size, body, err = l.peekReply()
		}
	}
	if err != nil || !offersChannelBinding(kind, body) {
		return err
	}
	if err := cmp.Or(replace(replies, size, authentication, askPassword), replies.Flush()); err != nil {
		return err
	}
	secret, err := readPassword(l.conn.Requests())
	if err != nil {
		return errors.New("the caller gave no password; it has none, or it insists on channel binding or SCRAM " +
			"(channel_binding=require, require_auth), which cannot pass a proxy that ends TLS")
	}
	return l.logIn(secret)
}

func (l *login) peekReply() (kind byte, size int, body []byte, err error) {
	if err = l.conn.Requests().Flush(); err != nil {
		return 0, 0, nil, err
	}
	if kind, size, err = peekHeader(l.conn.Replies(), 0); err == nil {
		body, err = peekBody(l.conn.Replies(), size)
	}
	return kind, size, body, err
}

func readPassword(pipe *wire.Pipe) (string, error) {
	kind, size, err := peekHeader(pipe, 0)
	if err != nil || kind != password {
		return "", cmp.Or(err, errUnreadable)
	}
	body, err := peekBody(pipe, size)
	text, _ := cutString(body)
	secret := string(text)
	return secret, cmp.Or(err, pipe.Skip(size, nil))
}

func (l *login) logIn(secret string) error {
	// The server takes the user from the startup message, and a password as it is if SASLprep refuses it.
	client, err := scram.SHA256.NewClient("", secret, "")
	if err != nil {
		client, _ = scram.SHA256.NewClientUnprepped("", secret, "") // it cannot fail
	}
	exchange := client.WithMinIterations(1).NewConversation()
	answer, err := exchange.Step("")
	answer = plainSCRAM + uint32Bytes(len(answer)) + answer
	for _, expected := range []string{continueSASL, finishSASL} {
		if err != nil {
			break
		}
		_ = send(l.conn.Requests(), password, answer) // a failure shows with the flush
		kind, size, body, readErr := l.peekReply()
		challenge, isNext := strings.CutPrefix(string(body), expected)
		if readErr != nil || kind == errorResponse {
			return readErr
		}
		if kind != authentication || !isNext {
			return errors.New("the upstream broke off the SCRAM login without proving that it knows the password")
		}
		answer, err = exchange.Step(challenge)
		err = cmp.Or(err, l.conn.Replies().Skip(size, nil))
	}
	if err != nil {
		return fmt.Errorf("SCRAM login to the upstream: %w", err)
	}
	return nil
}
