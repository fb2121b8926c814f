package redis

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// replySide reads what the server sends, and pairs it with the commands.
type replySide struct {
	*session
	pipe *wire.Pipe

	// channels and shardChannels count subscriptions. With any, RESP2 sends messages in the form of replies.
	channels, shardChannels int64
	// refusal is the status of the latest error, which is the cause if a transaction is then aborted.
	refusal int
}

func (r *replySide) run() error {
	for {
		first, err := r.pipe.Peek(1)
		if err != nil {
			return err
		}
		kind := first[0]
		front, awaited := r.pending.Front()
		if !awaited && r.opaque.Load() {
			return r.pipe.PassRest()
		}
		push := ""
		if kind == '>' || kind == '*' && (r.channels+r.shardChannels > 0 || front.spec.has(subscribes)) {
			push, err = r.peekPush(kind)
			if err != nil {
				return err
			}
		}
		// The first confirmation answers a subscription, and those for its other channels pass as pushed messages.
		if awaited && (push == "" || push == front.name && front.injected == "") {
			err = r.answer(front, push)
		} else {
			err = r.passPush(push)
		}
		if err != nil {
			return err
		}
	}
}

// longestPush is the length of PUNSUBSCRIBE.
const longestPush = 12

// peekPush returns the kind of a pushed message in upper case, or "" for a reply.
func (r *replySide) peekPush(kind byte) (string, error) {
	word, err := peekFirstWord(r.pipe)
	word = strings.ToUpper(word)
	switch {
	case kind == '>':
		return cmp.Or(word, "PUSH"), err
	case specs[word].has(subscribes), word == "MESSAGE", word == "PMESSAGE", word == "SMESSAGE":
		return word, err
	}
	return "", err
}

// peekFirstWord returns the first element of a list, if that is a short string.
func peekFirstWord(pipe *wire.Pipe) (string, error) {
	header, err := peekLine(pipe, 0)
	if err != nil {
		return "", err
	}
	offset := len(header)
	if count, err := lengthIn(header); err != nil || count <= 0 {
		return "", err
	}
	header, err = peekLine(pipe, offset)
	if err != nil || header[0] != '$' {
		return "", err
	}
	if length, err := lengthIn(header); err != nil || length <= 0 || length > longestPush {
		return "", err
	}
	word, err := peekLine(pipe, offset+len(header))
	return string(bytes.TrimSuffix(word, []byte(crlf))), err
}

func (r *replySide) passPush(push string) error {
	if err := r.conn.BeforePush(); err != nil {
		return err
	}
	seen, err := moveValue(r.pipe, r.pipe.Pass)
	r.countSubscriptions(push, seen)
	return err
}

func (r *replySide) countSubscriptions(push string, seen outline) {
	switch {
	case push == "SSUBSCRIBE" || push == "SUNSUBSCRIBE":
		r.shardChannels = seen.lastNumber
	case push != "" && specs[push].has(subscribes):
		r.channels = seen.lastNumber
	}
}

func (r *replySide) answer(front pending, push string) error {
	r.pending.Pop()
	if err := front.call.Replying(); err != nil {
		return err
	}
	if front.injected != "" {
		if _, err := moveValue(r.pipe, r.pipe.Skip); err != nil {
			return err
		}
		if _, err := io.WriteString(r.pipe, "-"+front.injected+crlf); err != nil {
			return err
		}
		result := failure(front.injected, http.StatusInternalServerError)
		r.refusal = result.Status
		return front.call.End(result)
	}
	seen, err := moveValue(r.pipe, r.pipe.Pass)
	if err != nil {
		return err
	}
	r.countSubscriptions(push, seen)
	if front.name == "RESET" {
		r.channels, r.shardChannels = 0, 0
	}
	result := r.resultOf(front, seen)
	if reason := detour(front.name, result, seen); reason != "" {
		r.conn.Unseen(reason)
	}
	return front.call.End(result)
}

func (r *replySide) resultOf(front pending, seen outline) wire.Result {
	if seen.failure != "" {
		result := failure(seen.failure, http.StatusBadRequest)
		if result.Code == "EXECABORT" {
			result.Status = max(result.Status, r.refusal)
		}
		if front.spec.has(scripted) && result.Status == http.StatusBadRequest {
			result.Effect = "" // a script keeps what it wrote before it failed
		}
		r.refusal = result.Status
		return result
	}
	result := wire.Result{Status: http.StatusOK}
	switch role := front.spec.role; {
	case role == wire.Commit && seen.null: // a watched key changed, and the caller is meant to try again
		return wire.Result{Status: http.StatusServiceUnavailable, Code: "WATCH", Effect: wire.NoEffect}
	case role != wire.Commit && role != wire.Write && role != wire.IdempotentWrite, front.spec.has(scripted):
	case seen.null, seen.empty, front.spec.has(counts) && seen.isNumber && seen.lastNumber <= 0:
		result.Effect = wire.NoEffect
	default:
		result.Effect = wire.Applied
	}
	return result
}

// detour tells how an answer leads the caller to a server's own address, or returns "".
func detour(name string, result wire.Result, seen outline) string {
	switch {
	case result.Status == http.StatusTemporaryRedirect:
		return "Redis answered " + result.Code + ", which sends the client to another server's own address, round the proxy"
	case name == "SENTINEL" && result.Code == "":
		return "Sentinel told the client the addresses of its servers, which lead round the proxy"
	case name == "CLUSTER" && result.Code == "" && !seen.isNumber:
		return "Redis Cluster told the client the addresses of its nodes, which lead round the proxy"
	}
	return ""
}
