package mysql

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
	"github.com/chaos/chaos/faultproxy/internal/wire/wiretest"
)

// play sends commands on a session that has logged in, and carries the reply to the first.
func play(with capabilities, commands, replies []byte) wiretest.Outcome {
	loggedIn := wire.Protocol{NewServer: func() func(wire.Conn) error {
		return func(conn wire.Conn) error {
			s := &session{
				server: &server{}, conn: conn, capabilities: with, status: autocommit, turn: make(chan struct{}, 2),
				prepared: map[uint32]*prepared{1: {query: sqltext.Parse(sqltext.MySQL, "INSERT INTO t VALUES (?)"), parameters: 1}},
			}
			s.endTurn()
			conn.Relay(s.readRequests, s.readReplies)
			return nil
		}
	}}
	return wiretest.Play(&loggedIn, commands, replies)
}

func packets(first byte, payloads ...string) []byte {
	var all []byte
	for i, payload := range payloads {
		all = append(all, packet(first+byte(i), []byte(payload))...)
	}
	return all
}

func changed(rows byte) string { return string([]byte{okMarker, rows, 0, 2, 0, 0, 0}) }

const end = "\xfe\x00\x00\x02\x00"

var exchanges = []struct {
	with    capabilities
	command string
	reply   []string
	want    string // shape, role, transaction, status, code and effect
}{
	{0, "\x03SELECT a FROM t WHERE b = 'ann'", []string{"\x01", "def", end, "\x00", end}, "SELECT a FROM t WHERE b = ? read 0 200"},
	{deprecateEOF, "\x03SELECT a FROM t", []string{"\x01", "def", "\x01x", "\xff\xb1\x07#70100late"}, "SELECT a FROM t read 0 504 1969"},
	{cachedMetadata, "\x17\x01\x00\x00\x00\x00\x01\x00\x00\x00\x00\x01\x01\x00\x07", []string{"\x01\x00", end, "\x00\x00\x07", end}, "INSERT INTO t VALUES (?) write 0 200 applied"},
	{queryAttributes, "\x03\x01\x01\x00\x01\xfe\x00\x01n\x03annBEGIN", []string{changed(0)}, "BEGIN housekeeping 1 200"},
	{0, "\x03INSERT IGNORE INTO t VALUES (1)", []string{"\xff\xff\xffprogress", changed(0)}, "INSERT IGNORE INTO t VALUES (?) write 0 200 none"},
	{0, "\x03INSERT INTO t VALUES (1)", []string{"\xff\x26\x04#23000Duplicate entry"}, "INSERT INTO t VALUES (?) write 0 409 1062 none"},
	{0, "\x03REPLACE INTO t VALUES (1)", []string{changed(2)}, "REPLACE INTO t VALUES (?) write 0 200 none"},
	{foundRows, "\x03REPLACE INTO t VALUES (1)", []string{changed(1)}, "REPLACE INTO t VALUES (?) write 0 200"},
	{0, "\x03CALL pay(7)", []string{changed(1)}, "CALL pay(?) write 0 200"},
	{0, "\x03COMMIT", []string{changed(0)}, "COMMIT housekeeping 0 200"},
	{0, "\x16SELECT ?", []string{"\x00\x02\x00\x00\x00\x01\x00\x01\x00\x00\x00\x00", "def", end, "def", end}, "prepare housekeeping 0 200"},
}

func TestExchanges(t *testing.T) {
	for _, x := range exchanges {
		command, reply := packets(0, x.command), packets(1, x.reply...)
		outcome := play(x.with, command, reply)
		if !bytes.Equal(outcome.ToUpstream, command) || !bytes.Equal(outcome.ToCaller, reply) || len(outcome.Calls) != 1 {
			t.Fatalf("%q did not pass as one call: %+v", x.command, outcome)
		}
		call := outcome.Calls[0]
		if got := strings.Join(strings.Fields(fmt.Sprintln(call.Shape, call.Role, call.Transaction, call.Status, call.Code, call.Effect)), " "); got != x.want {
			t.Errorf("got %q, want %q", got, x.want)
		}
	}
}

func TestWhatCannotBeReadPassesWhole(t *testing.T) {
	asked, answered := []byte("GET / HTTP/1.1\r\n\r\n"), packets(0, "a greeting of another kind")
	outcome := wiretest.Play(&Protocol, asked, answered)
	if !bytes.Equal(outcome.ToUpstream, asked) || !bytes.Equal(outcome.ToCaller, answered) || len(outcome.Unseen) == 0 {
		t.Errorf("got %+v", outcome)
	}
}

func greetingOffering(offered capabilities) []byte {
	payload := binary.LittleEndian.AppendUint16([]byte("\x0a9.6.0\x00\x07\x00\x00\x00challeng\x00"), uint16(offered))
	payload = binary.LittleEndian.AppendUint16(append(payload, 8, 2, 0), uint16(offered>>16))
	return packet(0, append(payload, make([]byte, 11)...))
}

func TestGreetingOffersOnlyWhatTheProxyCarries(t *testing.T) {
	const kept = notMariaDB | protocol41 | deprecateEOF
	outcome := wiretest.Play(&Protocol, nil, greetingOffering(kept|zlib|zstd|withTLS))
	if want := greetingOffering(kept); !bytes.Equal(outcome.ToCaller, want) {
		t.Errorf("got %q, want %q", outcome.ToCaller, want)
	}
}

func FuzzExchange(f *testing.F) {
	for _, x := range exchanges {
		f.Add(uint64(x.with), packets(0, x.command), packets(1, x.reply...))
	}
	f.Fuzz(func(t *testing.T, with uint64, commands, replies []byte) {
		outcome := play(capabilities(with), commands, replies)
		if !bytes.HasPrefix(commands, outcome.ToUpstream) || !bytes.HasPrefix(replies, outcome.ToCaller) {
			t.Errorf("bytes changed on the way: %q and %q", outcome.ToUpstream, outcome.ToCaller)
		}
	})
}

func FuzzLogin(f *testing.F) {
	answer := binary.LittleEndian.AppendUint32(nil, uint32(protocol41))
	f.Add(packet(1, slices.Concat(answer, make([]byte, 28), []byte("app\x00"))), append(greetingOffering(protocol41), packets(2, changed(0))...))
	f.Fuzz(func(t *testing.T, fromCaller, fromUpstream []byte) {
		if outcome := wiretest.Play(&Protocol, fromCaller, fromUpstream); len(outcome.ToCaller) > len(fromUpstream) || len(outcome.ToUpstream) > len(fromCaller) {
			t.Errorf("bytes were added: %+v", outcome)
		}
	})
}
