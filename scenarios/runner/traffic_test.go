package runner_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
	"github.com/chaos/chaos/scenarios/runner"
)

func TestASlowTargetDoesNotLowerTheRate(t *testing.T) {
	t.Parallel()
	var waiting atomic.Int32
	crowded := make(chan struct{})
	session := start(t, load(t, `traffic: {home: {request: GET TARGET, timeout: 5m}}`, serve(t, func(http.ResponseWriter, *http.Request) {
		if waiting.Add(1) == 50 {
			close(crowded)
		}
		<-crowded
	})))
	session.SetRate("home", 500)
	<-crowded
	h := session.Close()
	if first := h.Requests[0]; first.End < h.Requests[49].Due {
		t.Errorf("the freeze does not show in %+v", first)
	}
}

func TestARequestIsSentOnceAndFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	var seen atomic.Int32
	session := start(t, load(t, `traffic: {home: {request: GET TARGET}}`, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if seen.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	})))
	first, second := session.Send(t.Context(), "home"), session.Send(t.Context(), "home")
	if first.Response.Status != http.StatusFound || second.Outcome != history.Failed || seen.Load() != 2 {
		t.Errorf("got %+v, then %+v, from %d requests", first.Response, second.Response, seen.Load())
	}
}

func TestBodiesAreRecordedAsText(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, `
target: TARGET
traffic:
  latin: {request: GET /latin}
  gzip: {request: GET /gzip, headers: {Accept-Encoding: gzip, Host: shop.test}}
  echo: {request: "GET /echo?q=a b"}
  large: {request: GET /large}
  endless: {request: GET /endless, timeout: 5m}
`, serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/latin":
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			fmt.Fprint(w, "caf\xe9")
		case "/gzip":
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			fmt.Fprint(zipped, r.Host)
			zipped.Close()
		case "/echo":
			fmt.Fprint(w, r.FormValue("q"), " ", r.Header.Get("X-Request-Id"))
		default:
			block := bytes.Repeat([]byte("x"), 1<<20+1)
			for _, err := w.Write(block); err == nil && r.URL.Path == "/endless"; _, err = w.Write(block) {
			}
		}
	})))
	for name, want := range map[string]string{"latin": "café", "gzip": "shop.test", "echo": "a b ${request.id}"} {
		if got := session.Send(t.Context(), name).Response; got.Body != want || got.Partial {
			t.Errorf("%s: got %+v, want %q", name, got, want)
		}
	}
	if got := session.Send(t.Context(), "large"); got.Outcome != history.Answered || !got.Response.Partial || len(got.Response.Body) != 1<<20 {
		t.Errorf("large: %s with %d bytes", got.Outcome, len(got.Response.Body))
	}
	if got := session.Send(t.Context(), "endless"); got.Outcome != history.Failed || !strings.Contains(got.Response.Error, "longer than 256 MiB") {
		t.Errorf("endless: %s, %s", got.Outcome, got.Response.Error)
	}
}

func TestGRPCTraffic(t *testing.T) {
	t.Parallel()
	listener, server := porttest.Listen(t), grpc.NewServer()
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	reflection.Register(server)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	session := start(t, load(t, `
target: h2c://TARGET
traffic:
  up: {grpc: grpc.health.v1.Health/Check}
  unknown: {grpc: grpc.health.v1.Health/Check, json: {service: "${request.id}"}}
`, listener.Addr().String()))
	if got := session.Send(t.Context(), "up").Response; got.Status != 200 || got.Body != `{"status":"SERVING"}` {
		t.Errorf("up: %+v", got)
	}
	if got := session.Send(t.Context(), "unknown").Response; got.Status != 404 || got.GRPC != "not_found" {
		t.Errorf("unknown: %+v", got)
	}
	for traffic, reason := range map[string]string{
		"{grpc: grpc.health.v1.Health/Chekc}":                "no method",
		"{grpc: grpc.health.v1.Health/Watch}":                "streams",
		"{grpc: grpc.health.v1.Health/Check, json: {oh: 1}}": `unknown field "oh"`,
	} {
		file := load(t, "target: h2c://TARGET\ntraffic: {a: "+traffic+"}", listener.Addr().String())
		wantEnding(t, runner.Run(t.Context(), file, runner.Options{}), history.SetupFailed, reason)
	}
	server.Stop()
	if got := session.Send(t.Context(), "up"); got.Outcome != history.Failed {
		t.Errorf("without a server: %s, %+v", got.Outcome, got.Response)
	}
}

const scriptedPage = `<!doctype html><title>unseen title</title>
<p>plain</p><div style="display:contents">contents</div><div style="height:0"><p>overflowing</p></div>
<p hidden>unseen 1</p><p style="visibility:hidden">unseen 2</p><div style="opacity:0"><p>unseen 3</p></div>
<p style="position:absolute;left:-9999px">unseen 4</p><div style="height:0;overflow:hidden"><p>unseen 5</p></div>
<details><summary>summary</summary>unseen 6</details><p style="color:transparent">unseen 7</p><template>unseen 8</template>
<script>/* unseen 9 */
fetch("/data").then(r => r.text()).then(text => document.body.insertAdjacentHTML("beforeend", "<p id=banner>" + text + "</p>"))
</script>`

func TestBrowserTrafficRecordsOnlyWhatIsVisible(t *testing.T) {
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("skipped: chromium is not installed")
	}
	t.Parallel()
	session := start(t, load(t, `
target: TARGET
traffic: {page: {browser: /, wait_for: "#banner", timeout: 2m, headers: {X-Team: shop}}}
`, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/data" {
			fmt.Fprint(w, "drawn for ", r.Header.Get("X-Team"), " ", r.Header.Get("X-Request-Id"))
			return
		}
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprint(w, scriptedPage)
	})))
	got := session.Send(t.Context(), "page").Response
	if got.Status != http.StatusAccepted || strings.Contains(got.Body, "unseen") || !bytes.HasPrefix(got.Screenshot, []byte("\xff\xd8")) {
		t.Errorf("got %d %s, a screenshot of %d bytes, and %s", got.Status, got.Error, len(got.Screenshot), got.Body)
	}
	for _, want := range []string{"plain", ">contents", "overflowing", ">summary", `<p id="banner">drawn for shop ${request.id}</p>`} {
		if !strings.Contains(got.Body, want) {
			t.Errorf("%q is not in %s", want, got.Body)
		}
	}
}

func TestNoScreenshotShowsASecret(t *testing.T) {
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("skipped: chromium is not installed")
	}
	t.Parallel()
	pages := make(chan string, 1)
	session := start(t, load(t, `
target: TARGET
traffic:
  page: {browser: /, timeout: 2m, headers: {X-Api-Key: known-secret}}
  unpictured: {browser: {url: /, screenshots: false}, timeout: 2m}
`, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			fmt.Fprint(w, "<!doctype html>", <-pages)
		}
	})))
	for page, withheld := range map[string]bool{
		`<p>Your key is <b>known-</b>secret`:                                             true,
		`<p>access_token: <code>abcd1234</code>`:                                         true,
		`<input id=a><script>a.value = "known-secret"</script>`:                          true,
		`<a href="/?token=abcd">Tea</a><input type=hidden name=csrf value=known-secret>`: false,
	} {
		pages <- page
		if got := session.Send(t.Context(), "page").Response; got.ScreenshotWithheld != withheld || (got.Screenshot == nil) != withheld {
			t.Errorf("%s: withheld is %v, with a screenshot of %d bytes; %s", page, got.ScreenshotWithheld, len(got.Screenshot), got.Error)
		}
	}
	pages <- "<p>Tea"
	if got := session.Send(t.Context(), "unpictured").Response; got.Status != http.StatusOK || got.Screenshot != nil {
		t.Errorf("got %d and a screenshot of %d bytes", got.Status, len(got.Screenshot))
	}
}
