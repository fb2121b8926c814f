package ui_test

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

func TestThePageBreaksOneKeyOfARealRedis(t *testing.T) {
	if _, err := exec.LookPath("redis-server"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("skipped: redis-server is not on PATH")
	}
	f := newFixture(t)
	upstream, _ := porttest.Reserve(f)
	host, port, err := net.SplitHostPort(upstream)
	f.Must(err)
	server := exec.CommandContext(t.Context(), "redis-server", "--bind", host, "--port", port, "--save", "", "--dir", t.TempDir())
	f.Must(server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	f.Until("Redis answers", func() bool { return exec.Command("redis-cli", "-h", host, "-p", port, "PING").Run() == nil })
	f.Must(f.registry.Remove("payments"))
	spec, err := f.registry.Add(control.Spec{Name: "payments", Config: faultproxy.Config{Upstream: "redis://" + upstream}})
	f.Must(err)
	increment := func(key string) string {
		answer, _ := exec.Command("redis-cli", "-u", "redis://"+spec.Config.Listen, "INCR", key).CombinedOutput()
		return strings.TrimSpace(string(answer))
	}

	f.open()
	f.enter(payments+".selectors [name=key]", "session:*")
	f.enter(field("error"), "readonly")
	f.Click(toggle("error"))
	f.Await(`on("error") && text(".faults code").includes("session:*")`)
	if hit, other := increment("session:7"), increment("visits"); !strings.HasPrefix(hit, "READONLY") || other != "1" {
		t.Errorf("the matching key got %q, and another %q", hit, other)
	}
	f.Await(`["error", "ok"].every((bars) => document.querySelector("` + payments + `.plot ." + bars).getAttribute("d"))`)
	f.Screenshot("redis")
}
