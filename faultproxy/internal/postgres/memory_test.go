package postgres_test

import (
	"encoding/binary"
	"io"
	"net"
	"runtime"
	"testing"

	"github.com/chaos/chaos/faultproxy"
)

const valueSize = 32 << 20

func TestLargeValuesStream(t *testing.T) {
	value := make([]byte, valueSize)
	exchange := func(kind byte, before, after string) net.Buffers {
		return net.Buffers{[]byte(before), binary.BigEndian.AppendUint32([]byte{kind}, 4+valueSize), value, []byte(after)}
	}
	const hello, ready = "\x00\x00\x00\x09\x00\x03\x00\x00\x00", "Z\x00\x00\x00\x05I"
	requests, replies := exchange('Q', hello, ""), exchange('D', ready, ready)

	upstream, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer upstream.Close()
	go func() { // its failure shows in what the caller gets
		if conn, err := upstream.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.CopyN(io.Discard, conn, int64(len(hello))+5+valueSize)
			_, _ = replies.WriteTo(conn)
		}
	}()
	proxy, err := faultproxy.Start(faultproxy.Config{Upstream: "postgres://" + upstream.Addr().String() + "?sslmode=disable"})
	if err != nil {
		t.Fatal(err)
	}
	defer proxy.Close()
	caller, err := net.Dial("tcp", proxy.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer caller.Close()

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := requests.WriteTo(caller); err != nil {
		t.Fatal(err)
	}
	if _, err := io.CopyN(io.Discard, caller, int64(2*len(ready))+5+valueSize); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > valueSize/16 {
		t.Errorf("passing %d bytes each way took %d", valueSize, used)
	}
}
