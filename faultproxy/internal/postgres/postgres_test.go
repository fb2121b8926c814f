package postgres

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/faultproxy/internal/wire/wiretest"
)

var (
	hello   = uint32Bytes(18) + uint32Bytes(3<<16) + "user\x00app\x00\x00"
	welcome = frame(authentication, uint32Bytes(0)) + frame(backendKey, "pid.key.") + ready('I')
	long    = "'" + strings.Repeat("s3cret", 5000) + "'"
)

func frame(kind byte, body string) string { return string(encode(kind, body)) }
func simple(text string) string           { return frame(query, text+"\x00") }
func ready(status byte) string            { return frame(readyForQuery, string(status)) }
func failed(code string) string {
	return frame(errorResponse, "SERROR\x00C"+code+"\x00Ms3cret\x00\x00")
}

func done(tags ...string) (replies string) {
	for _, tag := range tags {
		replies += frame(commandComplete, tag+"\x00")
	}
	return replies
}

func prepare(name, text string) string { return frame(parse, name+"\x00"+text+"\x00\x00\x00") }

func runPrepared(name, value string) string {
	return frame(bind, "\x00"+name+"\x00\x00\x00\x00\x01"+uint32Bytes(len(value))+value+"\x00\x00") + frame(execute, "\x00"+uint32Bytes(0))
}

var (
	synced = frame(syncPoint, "")
	parsed = frame(parseComplete, "")
	bound  = frame(bindComplete, "")
)

// conversations follow a login. Each wanted call is its shape, role, transaction, status, code and effect.
var conversations = []struct {
	name, requests, replies string
	want                    []string
	unseen                  string
}{
	{
		name:     "a transaction",
		requests: simple("BEGIN") + simple("INSERT INTO t VALUES ('s3cret')") + simple("COMMIT"),
		replies:  done("BEGIN") + ready('T') + done("INSERT 0 1") + ready('T') + done("COMMIT") + ready('I'),
		want:     []string{"BEGIN housekeeping 1 200", "INSERT INTO t VALUES (?) write 1 200 applied", "COMMIT commit 1 200 applied"},
	},
	{
		name:     "a COMMIT that rolls back",
		requests: simple("BEGIN; INSERT INTO t VALUES (1)") + simple("COMMIT"),
		replies:  done("BEGIN") + failed("23505") + ready('E') + done("ROLLBACK") + ready('I'),
		want:     []string{"BEGIN; INSERT INTO t VALUES (?) write 1 409 23505 none", "COMMIT commit 1 200 none"},
	},
	{
		name:     "a prepared statement is known by its text",
		requests: prepare("a", "INSERT INTO t VALUES ($1)") + synced + runPrepared("a", "s3cret") + synced,
		replies:  parsed + ready('I') + bound + done("INSERT 0 0") + ready('I'),
		want:     []string{"PREPARE housekeeping 0 200", "INSERT INTO t VALUES (?) write 0 200 none"},
	},
	{
		name:     "a failure at the Sync undoes the write",
		requests: prepare("", "INSERT INTO t VALUES ($1)") + runPrepared("", "1") + synced,
		replies:  parsed + bound + done("INSERT 0 1") + failed("40001") + ready('I'),
		want:     []string{"INSERT INTO t VALUES (?) write 0 503 40001 none"},
	},
	{
		name:     "news amid a reply",
		requests: simple("SELECT a FROM t"),
		replies:  frame(notification, "pid.news\x00s3cret\x00") + frame(dataRow, rowOf("s3cret")) + frame(notice, "\x00") + done("SELECT 1") + ready('I'),
		want:     []string{"SELECT a FROM t read 0 200"},
	},
	{
		name:     "an unreadable request",
		requests: "?\x00\x00\x00\x04" + simple("SELECT 1"), unseen: "could not read",
	},
	{
		name:     "an unreadable reply",
		requests: simple("SELECT a FROM t"), replies: "Z\x00\x00\x00\x01" + ready('I'),
		want: []string{"SELECT a FROM t read 0 0"}, unseen: "could not read",
	},
	{
		name:     "a long statement",
		requests: simple("INSERT INTO t VALUES (" + long + ")"), replies: done("INSERT 0 1") + ready('I'),
		want: []string{"INSERT INTO t VALUES (? … write 0 200 applied"},
	},
	{
		name:     "a long transaction in one query",
		requests: simple("BEGIN; INSERT INTO t VALUES (" + long + "); COMMIT"), replies: done("BEGIN", "INSERT 0 1", "COMMIT") + ready('I'),
		want: []string{"BEGIN; INSERT INTO t VALUES (? …; … write 0 200 applied"},
	},
	{
		name:     "a long transaction that stays open",
		requests: simple("BEGIN; INSERT INTO t VALUES (" + long + ")"), replies: done("BEGIN", "INSERT 0 1") + ready('T'),
		want: []string{"BEGIN; INSERT INTO t VALUES (? …; … write 0 200"},
	},
	{
		name:     "a COMMIT out of sight",
		requests: simple("BEGIN") + simple("INSERT INTO t VALUES ("+long+"); COMMIT"),
		replies:  done("BEGIN") + ready('T') + done("INSERT 0 1", "COMMIT") + ready('I'),
		want:     []string{"BEGIN housekeeping 1 200", "INSERT INTO t VALUES (? … write 1 200 applied"}, unseen: "16 KiB",
	},
	{
		name:     "a write out of sight",
		requests: simple("SELECT a FROM t WHERE b = " + long + "; DELETE FROM t"), replies: done("SELECT 0", "DELETE 1") + ready('I'),
		want: []string{"SELECT a FROM t WHERE b = ? … read 0 200"}, unseen: "16 KiB",
	},
}

func TestConversations(t *testing.T) {
	for _, c := range conversations {
		t.Run(c.name, func(t *testing.T) {
			outcome := wiretest.Play(&Protocol, []byte(hello+c.requests), []byte(welcome+c.replies))
			if string(outcome.ToUpstream) != hello+c.requests || string(outcome.ToCaller) != welcome+c.replies {
				t.Errorf("bytes changed on the way: %.200q and %.200q", outcome.ToUpstream, outcome.ToCaller)
			}
			var got []string
			for _, call := range outcome.Calls[1:] {
				line := fmt.Sprintln(call.Shape, call.Role, call.Transaction, call.Status, call.Code, call.Effect)
				got = append(got, strings.Join(strings.Fields(line), " "))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
			if unseen := strings.Join(outcome.Unseen, ";"); !strings.Contains(unseen, c.unseen) || c.unseen == "" && unseen != "" {
				t.Errorf("unseen is %q, want %q", unseen, c.unseen)
			}
		})
	}
}

func TestAPasswordIsNotHashed(t *testing.T) {
	outcome := wiretest.Play(&Protocol, []byte(hello+frame(password, "s3cret\x00")), []byte(frame(authentication, askPassword)+welcome))
	if len(outcome.Calls) != 1 || len(outcome.Calls[0].Hashed) > 0 {
		t.Errorf("got %+v, want one login without content", outcome.Calls)
	}
}

func TestARepeatIsKnownByItsValues(t *testing.T) {
	hashed := func(name, text, value string) string {
		requests := hello + prepare(name, text) + runPrepared(name, value) + synced
		return string(wiretest.Play(&Protocol, []byte(requests), nil).Calls[1].Hashed)
	}
	const text = "INSERT INTO t VALUES ($1)"
	if first := hashed("a", text, "1"); first != hashed("b", text+" /* try 2 */", "1") || first == hashed("a", text, "2") {
		t.Error("the hash must follow the values, and neither the statement's name nor its comments")
	}
}

// Whatever the bytes, they pass unchanged, except for the end of a message that was never finished.
func FuzzConversation(f *testing.F) {
	for _, c := range conversations {
		if len(c.requests) < len(long) {
			f.Add([]byte(c.requests), []byte(c.replies), uint8(0))
			f.Add([]byte(c.requests), []byte(c.replies), uint8(20))
		}
	}
	f.Fuzz(func(t *testing.T, requests, replies []byte, room uint8) {
		if bytes.Contains(replies, []byte(boundSCRAM)) {
			t.Skip("the offer of channel binding is removed")
		}
		lead := hello
		if room > 0 { // the pipe is full that many bytes into the requests
			lead += prepare("", strings.Repeat(" ", 16<<10-9-int(room)))
		}
		requests, replies = append([]byte(lead), requests...), append([]byte(welcome), replies...)
		outcome := wiretest.Play(&Protocol, requests, replies)
		if !bytes.HasPrefix(requests, outcome.ToUpstream) || !bytes.HasPrefix(replies, outcome.ToCaller) {
			t.Errorf("bytes changed on the way: %q and %q", outcome.ToUpstream, outcome.ToCaller)
		}
	})
}

func FuzzLogin(f *testing.F) {
	f.Add([]byte(uint32Bytes(8)+uint32Bytes(tlsRequest)+hello), []byte(frame(authentication, offerSASL+boundSCRAM+plainSCRAM+"\x00")+welcome))
	f.Add([]byte(uint32Bytes(16)+uint32Bytes(cancelRequest)+"pid.key."), []byte{})
	f.Add([]byte("GET / HTTP/1.1\r\n\r\n"), []byte(failed("08P01")))
	f.Fuzz(func(t *testing.T, requests, replies []byte) {
		if outcome := wiretest.Play(&Protocol, requests, replies); !bytes.Contains(requests, outcome.ToUpstream) {
			t.Errorf("the upstream got %q, which was not sent", outcome.ToUpstream)
		}
	})
}
