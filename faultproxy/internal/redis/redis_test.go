package redis

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/faultproxy/internal/wire/wiretest"
)

func encode(commands ...string) []byte {
	var out bytes.Buffer
	for _, command := range commands {
		args := strings.Fields(command)
		fmt.Fprintf(&out, "*%d\r\n", len(args))
		for _, arg := range args {
			fmt.Fprintf(&out, "$%d\r\n%s\r\n", len(arg), arg)
		}
	}
	return out.Bytes()
}

var conversations = []struct {
	name     string
	commands []byte
	replies  string
	want     []string // shape, role, transaction, status, code and effect
	unseen   string
}{
	{
		name:     "shapes hold no values",
		commands: encode("get session:ann@shop.test", "SET 9f3a secret", "MGET a b", "EVAL return 1 lock:7 x", "XREAD BLOCK 0 STREAMS jobs $", "AUTH secret", "s3cret x"),
		replies:  "$-1\r\n+OK\r\n*2\r\n$1\r\nx\r\n_\r\n:1\r\n*-1\r\n-WRONGPASS no\r\n-ERR unknown command 's3cret'\r\n",
		want: []string{
			"GET session:? read 0 200", "SET ? ? idempotent_write 0 200 applied", "MGET a ? read 0 200", "EVAL lock:? ? write 0 200",
			"XREAD jobs ? wait 0 200", "AUTH ? login 0 401 WRONGPASS none", "? ? write 0 400 ERR",
		},
	},
	{
		name:     "effects",
		commands: encode("INCR n", "LPOP q", "LREM q 1 x", "SET k v NX", "INCR n", "ZADD z INCR 1 m"),
		replies:  ":0\r\n$-1\r\n:0\r\n_\r\n-READONLY no\r\n,1\r\n",
		want: []string{
			"INCR n write 0 200 applied", "LPOP q write 0 200 none", "LREM q ? write 0 200 none", "SET k ? idempotent_write 0 200 none",
			"INCR n write 0 503 READONLY none", "ZADD z ? write 0 200 applied",
		},
	},
	{
		name:     "transactions",
		commands: encode("MULTI", "INCR n", "EXEC", "MULTI", "EXEC", "GET n"),
		replies:  "+OK\r\n+QUEUED\r\n*1\r\n:1\r\n+OK\r\n*-1\r\n$1\r\n1\r\n",
		want: []string{
			"MULTI housekeeping 1 200", "INCR n write 1 200 applied", "EXEC commit 1 200 applied",
			"MULTI housekeeping 2 200", "EXEC commit 2 503 WATCH none", "GET n read 0 200",
		},
	},
	{
		name:     "a message is no reply, and a list that looks like one is",
		commands: encode("SUBSCRIBE a b", "PING", "UNSUBSCRIBE", "LRANGE q 0 -1"),
		replies: "*3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n*3\r\n$9\r\nsubscribe\r\n$1\r\nb\r\n:2\r\n*3\r\n$7\r\nmessage\r\n$1\r\na\r\n$1\r\nx\r\n" +
			"*2\r\n$4\r\npong\r\n$0\r\n\r\n*3\r\n$11\r\nunsubscribe\r\n$1\r\na\r\n:1\r\n*3\r\n$11\r\nunsubscribe\r\n$1\r\nb\r\n:0\r\n" +
			"*3\r\n$7\r\nmessage\r\n$1\r\na\r\n$1\r\nx\r\n",
		want: []string{"SUBSCRIBE a ? wait 0 200", "PING housekeeping 0 200", "UNSUBSCRIBE housekeeping 0 200", "LRANGE q ? read 0 200"},
	},
	{
		name:     "pushes and attributes of RESP3",
		commands: []byte("GET a\r\n\r\nGET b\n"),
		replies:  ">2\r\n$10\r\ninvalidate\r\n*1\r\n$1\r\na\r\n|1\r\n+ttl\r\n:3\r\n%1\r\n+a\r\n#t\r\n-LOADING wait\r\n",
		want:     []string{"GET a read 0 200", "GET b read 0 503 LOADING none"},
	},
	{
		name: "a redirection", commands: encode("GET a"), replies: "-MOVED 1 127.0.0.1:7001\r\n",
		want: []string{"GET a read 0 307 MOVED none"}, unseen: "round the proxy",
	},
	{
		name: "replies turned off", commands: encode("GET a", "CLIENT REPLY OFF", "INCR n"), replies: "$-1\r\n",
		want: []string{"GET a read 0 200"}, unseen: "CLIENT REPLY",
	},
	{name: "another protocol", commands: []byte("\x16\x03\x01hello"), replies: "\x16\x03\x03", unseen: "not in Redis's protocol"},
	{
		name:     "values beyond the buffers",
		commands: encode("SET big " + strings.Repeat("x", 2*longestHead) + " EX 5"),
		replies:  "-" + strings.Repeat("e", 100_000) + "\r\n",
		want:     []string{"SET big ? idempotent_write 0 400 ERR none"},
	},
}

func TestConversations(t *testing.T) {
	for _, c := range conversations {
		t.Run(c.name, func(t *testing.T) {
			outcome := wiretest.Play(&Protocol, c.commands, []byte(c.replies))
			if !bytes.Equal(outcome.ToUpstream, c.commands) || string(outcome.ToCaller) != c.replies {
				t.Errorf("bytes changed on the way: %.200q and %.200q", outcome.ToUpstream, outcome.ToCaller)
			}
			var got []string
			for _, call := range outcome.Calls {
				line := fmt.Sprintln(call.Shape, call.Role, call.Transaction, call.Status, call.Code, call.Effect)
				got = append(got, strings.Join(strings.Fields(line), " "))
				if call.Command == "AUTH" && len(call.Hashed) > 0 {
					t.Error("a password was hashed")
				}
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

// Whatever the bytes, they pass unchanged, except for the end of a message that was never finished.
func FuzzConversation(f *testing.F) {
	for _, c := range conversations[:len(conversations)-1] {
		f.Add(c.commands, []byte(c.replies))
	}
	f.Fuzz(func(t *testing.T, commands, replies []byte) {
		outcome := wiretest.Play(&Protocol, commands, replies)
		if !bytes.HasPrefix(commands, outcome.ToUpstream) || !bytes.HasPrefix(replies, outcome.ToCaller) {
			t.Errorf("bytes changed on the way: %q and %q", outcome.ToUpstream, outcome.ToCaller)
		}
	})
}
