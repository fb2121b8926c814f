package socket

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

const patience = 20 * time.Second

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pair returns our end of a connection, as the proxy holds it, and the peer's.
func pair(t *testing.T) (ours net.Conn, peer *net.TCPConn) {
	listener, err := Listen("127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	dialled, err := net.Dial("tcp", listener.Addr().String())
	check(t, err)
	accepted, err := listener.Accept()
	check(t, err)
	for _, conn := range []net.Conn{dialled, accepted} {
		check(t, conn.SetDeadline(time.Now().Add(patience)))
		t.Cleanup(func() { _ = conn.Close() })
	}
	return Direct(accepted), dialled.(*net.TCPConn)
}

func write(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	_, err := io.WriteString(conn, text)
	check(t, err)
}

func expectRest(t *testing.T, conn io.Reader, want string) {
	t.Helper()
	if got, err := io.ReadAll(conn); string(got) != want || err != nil {
		t.Fatalf("read %q and %v, want %q", got, err, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("never %s", what)
		}
	}
}

func TestMoreThanTheKernelBuffersArrivesWhole(t *testing.T) {
	ours, peer := pair(t)
	sent := bytes.Repeat([]byte("0123456789abcdefg"), 1<<20)
	go func() {
		_, _ = ours.Write(sent)
		_ = CloseWrite(ours)
	}()
	var got []byte
	for reader := NewReader(Direct(peer)); ; {
		chunk, err := reader.ReadChunk()
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		got = append(got, chunk.Data...)
		chunk.Release()
	}
	if !bytes.Equal(got, sent) {
		t.Fatalf("got %d bytes that differ from the %d sent", len(got), len(sent))
	}
}

func TestSmallChunkGivesUpItsBuffer(t *testing.T) {
	chunk := Borrow()
	chunk.Data = append(chunk.Data[:0], "ping"...)
	if kept := chunk.Compact(); string(kept.Data) != "ping" || kept.Footprint() >= bufferSize {
		t.Errorf("kept %q in %d bytes", kept.Data, kept.Footprint())
	}
}

func TestResetGoesThroughWrappers(t *testing.T) {
	ours, peer := pair(t)
	Reset(Buffered{Conn: ours, Reader: bufio.NewReader(ours)})
	if _, err := Direct(peer).Read(make([]byte, 1)); !IsReset(err) {
		t.Fatalf("got %v, want a reset", err)
	}
}

func TestCloseWriteLeavesTheOtherDirectionOpen(t *testing.T) {
	ours, peer := pair(t)
	check(t, CloseWrite(ours))
	expectRest(t, peer, "")
	write(t, peer, "reply")
	check(t, peer.Close())
	expectRest(t, ours, "reply")
}

func TestLingerSendsNoResetOverUnreadBytes(t *testing.T) {
	ours, peer := pair(t)
	write(t, peer, "never read")
	write(t, ours, "answer")
	go Linger(ours)
	expectRest(t, peer, "answer")
}

func TestInterruptEndsARead(t *testing.T) {
	ours, _ := pair(t)
	go Interrupt(ours)
	if _, err := ours.Read(make([]byte, 1)); err == nil || errors.Is(err, io.EOF) {
		t.Fatalf("got %v, want a failure", err)
	}
}

func TestUnreadPutsBufferedBytesBack(t *testing.T) {
	ours, peer := pair(t)
	reader := bufio.NewReader(ours)
	write(t, peer, "early ")
	_, err := reader.Peek(len("early "))
	check(t, err)
	rest := Unread(ours, reader)
	write(t, peer, "late")
	check(t, peer.Close())
	expectRest(t, rest, "early late")
}

func TestIdleUntilThePeerSendsOrCloses(t *testing.T) {
	for _, disturb := range []func(net.Conn){func(peer net.Conn) { write(t, peer, "x") }, Close} {
		ours, peer := pair(t)
		if !Idle(ours) {
			t.Fatal("a new connection is not idle")
		}
		disturb(peer)
		eventually(t, "busy", func() bool { return !Idle(ours) })
	}
}

func TestAbandonedTellsACloseFromAHalfClose(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	ours, peer := pair(t)
	check(t, peer.CloseWrite())
	expectRest(t, ours, "")
	if Abandoned(ours, true) {
		t.Fatal("a peer that waits for its reply counts as gone")
	}
	check(t, peer.Close())
	eventually(t, "abandoned", func() bool { return Abandoned(ours, true) })
}

func TestPortChangesBetweenAllModes(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	listener := porttest.Listen(t)
	port := NewPort(listener, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "served")
		Close(conn)
	}, func(err error) { t.Error(err) })
	defer port.Close()
	for _, mode := range []Mode{Accepting, Ignoring, Accepting, Refusing, Ignoring, Refusing, Accepting} {
		check(t, port.Set(mode))
		timeout := patience
		if mode == Ignoring {
			timeout = 50 * time.Millisecond
		}
		conn, err := net.DialTimeout("tcp", listener.Addr().String(), timeout)
		failure, _ := errors.AsType[net.Error](err)
		switch {
		case mode == Accepting:
			check(t, err)
			expectRest(t, conn, "served")
			Close(conn)
		case mode == Refusing && !errors.Is(err, syscall.ECONNREFUSED), mode == Ignoring && (failure == nil || !failure.Timeout()):
			t.Fatalf("in mode %d, connecting gave %v", mode, err)
		}
	}
}
