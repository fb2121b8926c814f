package kubernetes

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

const tokenEnv = "CHAOS_TOKEN=a-token-for-the-sidecars"

// pod is the sidecar and nginx of shop.yml, as local processes on a loopback address of their own.
type pod struct {
	name          string
	url           *url.URL
	sidecar, shop *daemon.Process
}

func startPod(t *testing.T, c *cluster, number int, controlPort, payments string) pod {
	spec := c.podSpec(t, "deployment/shop")
	sidecar := parse[struct {
		InitContainers []struct {
			Args          []string
			RestartPolicy string
			StartupProbe  struct{ HTTPGet struct{ Path string } }
		}
	}](t, spec).InitContainers[0]
	if sidecar.RestartPolicy != "Always" {
		t.Fatal("the proxy is not a native sidecar")
	}
	ip := fmt.Sprint("127.0.0.", number+1)
	control := ip + ":" + controlPort
	proxy, _ := porttest.Reserve(t)
	shop, _ := porttest.Reserve(t)
	local := strings.NewReplacer("0.0.0.0:8474", control, "127.0.0.1:9000", proxy, "http://payments", payments, "listen 8080", "listen "+shop)

	cmd := exec.Command(e2e.Build(t, "cmd/chaos"), strings.Fields(local.Replace(strings.Join(sidecar.Args, " ")))...)
	cmd.Env = []string{tokenEnv}
	p := pod{name: fmt.Sprint("shop-", number), url: &url.URL{Scheme: "http", Host: shop}, sidecar: daemon.Start(t, cmd)}
	p.sidecar.AwaitPort(control)
	probe, err := http.Get("http://" + control + sidecar.StartupProbe.HTTPGet.Path)
	must(t, err)
	if must(t, probe.Body.Close()); probe.StatusCode != http.StatusOK {
		t.Fatalf("the startup probe got %s", probe.Status)
	}
	p.shop = daemon.Nginx(t, t.TempDir(), local.Replace(c.kubectl(t, "", "get", "configmap/shop", `--output=jsonpath={.data.shop\.conf}`)))
	p.shop.AwaitPort(shop)
	c.addPod(t, spec, "shop", p.name, ip, true)
	return p
}

// service spreads requests over pods, as a Service does.
type service struct {
	mu   sync.Mutex
	pods []pod
}

func (s *service) route(r *httputil.ProxyRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pods = append(s.pods[1:], s.pods[0])
	r.SetURL(s.pods[0].url)
}

// endDeletedPod waits for a pod to be deleted, takes it out of the service, and stops it in the kubelet's order.
func (s *service) endDeletedPod(t *testing.T, c *cluster) {
	for ; t.Context().Err() == nil; time.Sleep(400 * time.Millisecond) {
		deleted, _ := c.try("", "get", "pods", "--selector=app=shop", onlyTerminating)
		s.mu.Lock()
		index := slices.IndexFunc(s.pods, func(p pod) bool { return p.name == deleted })
		if index < 0 {
			s.mu.Unlock()
			continue
		}
		leaving := s.pods[index]
		s.pods = slices.Delete(s.pods, index, index+1)
		s.mu.Unlock()
		time.Sleep(time.Second) // its preStop hook
		leaving.shop.Stop()
		leaving.sidecar.Stop()
		return
	}
}

func testScenario(t *testing.T, c *cluster) {
	if runtime.GOOS != "linux" {
		t.Skip("skipped: each pod needs a loopback address of its own, which only Linux provides")
	}
	payments := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "paid") }))
	defer payments.Close()
	_, controlPort := porttest.Reserve(t)
	var shop service
	for number := 1; number <= 3; number++ {
		shop.pods = append(shop.pods, startPod(t, c, number, controlPort, payments.URL))
	}
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: shop.route})
	defer front.Close()
	var kubelet sync.WaitGroup
	kubelet.Go(func() { shop.endDeletedPod(t, c) })
	t.Cleanup(kubelet.Wait)

	e2e.Run(t, e2e.Case{
		File: "scenario.yaml", Env: append(c.env(), tokenEnv),
		Vars: map[string]string{"context": "runner", "shop": front.URL, "control_port": controlPort, "pod_loss": "3s"},
	})
	if deleted := c.terminating(t, "shop"); len(deleted) != 1 {
		t.Errorf("the run deleted %q, want one pod", deleted)
	}
}
