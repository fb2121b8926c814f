package control

import (
	"errors"
	"net"
	"net/http"
	"syscall"
	"testing"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/internal/exectest"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

func (r *rig) addDB() Spec {
	_, port := porttest.Reserve(r)
	listen := "127.0.0.31:" + port // an address on which no other test leaves closing connections
	spec, err := r.registry.Add(Spec{Name: "db", Config: faultproxy.Config{Listen: listen, Stub: []faultproxy.Stub{{Status: http.StatusOK}}}})
	r.must(err)
	return spec
}

func (r *rig) setDisabled(spec Spec, disabled bool) {
	r.Helper()
	spec.Disabled = disabled
	_, err := r.registry.Update(spec)
	r.must(err)
}

// taken asks as the kernel does when it looks for a free port: without SO_REUSEADDR.
func (r *rig) taken(addr string) bool {
	tcp, err := net.ResolveTCPAddr("tcp", addr)
	r.must(err)
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	r.must(err)
	defer syscall.Close(fd)
	return errors.Is(syscall.Bind(fd, &syscall.SockaddrInet4{Port: tcp.Port, Addr: [4]byte(tcp.IP.To4())}), syscall.EADDRINUSE)
}

func TestADisabledProxyKeepsItsPortUntilItIsRemoved(t *testing.T) {
	r := newRig(t, Options{})
	spec := r.addDB()
	for _, disabled := range []bool{true, true, false, true} {
		if r.setDisabled(spec, disabled); !r.taken(spec.Config.Listen) {
			t.Fatalf("disabled: %v, and the port is free", disabled)
		}
	}
	if r.must(r.registry.Remove("db")); r.taken(spec.Config.Listen) {
		t.Error("the port is still held")
	}
}

func TestAProxyRestartsWhileProgramsAreBeingStarted(t *testing.T) {
	r := newRig(t, Options{})
	spec := r.addDB()
	exectest.KeepStartingPrograms(t)
	for range 1000 {
		r.setDisabled(spec, true)
		if _, err := net.Dial("tcp", spec.Config.Listen); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Fatalf("while it is disabled: got %v, want a refusal", err)
		}
		r.setDisabled(spec, false)
	}
}
