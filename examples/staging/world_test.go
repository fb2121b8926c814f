//go:build unix

package staging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/control"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// The secrets: of the control API, of the login, what the login returns, and what only the shop knows.
const (
	token      = "control-5f1c9a77"
	password   = "login-83be02d4"
	session    = "session-6a90c3e1"
	serviceKey = "payments-d27f45b8"
)

var environment = []string{"CHAOS_TOKEN=" + token, "SHOP_PASSWORD=" + password}

// world is a staging environment: a load balancer, three replicas of a shop, a `chaos proxy` for each, and payments.
type world struct {
	*testing.T
	shop     string
	replicas [3]*replica
}

type replica struct {
	cmd      *exec.Cmd
	process  *daemon.Process
	client   *control.Client
	payments string
	// patient makes it wait for payments for ever.
	patient atomic.Bool
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t}
	payments := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(payments.Close)
	for i := range w.replicas {
		w.replicas[i] = w.startReplica(payments.URL)
	}
	// Each team takes its own turns, so that both reach every replica.
	turns := map[string]*atomic.Uint64{"checkout": {}, "search": {}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /login", func(out http.ResponseWriter, _ *http.Request) { fmt.Fprintf(out, `{"session": %q}`, session) })
	routes.HandleFunc("POST /checkout", func(out http.ResponseWriter, r *http.Request) {
		w.replicas[turns[r.Header.Get("X-Team")].Add(1)%3].checkout(t.Context(), out, r)
	})
	shop := httptest.NewServer(routes)
	t.Cleanup(shop.Close)
	w.shop = shop.URL
	return w
}

var announcement = regexp.MustCompile(`proxy payments +(\S+) .*\ncontrol +(\S+)\n`)

func (w *world) startReplica(upstream string) *replica {
	// The ports of a replica that a test kills must not go to another test's.
	_, proxyPort := porttest.Reserve(w)
	_, controlPort := porttest.Reserve(w)
	r := &replica{cmd: w.command("proxy", "--proxy", "payments="+proxyPort+"="+upstream, "--control", controlPort)}
	r.process = daemon.Start(w, r.cmd)
	r.process.Await(func() (err error) {
		found := announcement.FindStringSubmatch(r.process.Output())
		if found == nil {
			return errors.New("it has not said where it listens")
		}
		r.payments = "http://" + found[1]
		r.client, err = control.NewClient(found[2], token, "")
		return err
	})
	return r
}

func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.Command(e2e.Build(w, "cmd/chaos"), args...)
	cmd.Env = append(append(os.Environ(), "GITHUB_ACTIONS=", "GITHUB_STEP_SUMMARY="), environment...)
	return cmd
}

// checkout falls back on silence, but passes errors on. It shows the caller's credentials in its answer, as a careless service would.
func (r *replica) checkout(ctx context.Context, out http.ResponseWriter, request *http.Request) {
	// Other teams' calls get the time that a busy test machine may need.
	if !r.patient.Load() && request.Header.Get("X-Team") == "checkout" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 700*time.Millisecond)
		defer cancel()
	}
	call, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.payments+"/charge?api_key="+serviceKey, nil)
	call.Header = request.Header.Clone()
	call.Header.Set("X-Api-Key", serviceKey)
	status := "paid"
	if response, err := http.DefaultClient.Do(call); err != nil {
		status = "queued"
	} else {
		response.Body.Close()
		out.WriteHeader(response.StatusCode)
	}
	fmt.Fprintf(out, `{"status": %q, "for": %q}`, status, request.Header.Get("Authorization"))
}

// order returns the shop's answer to one checkout of a team, or the failure.
func (w *world) order(team string) string {
	request, _ := http.NewRequest(http.MethodPost, w.shop+"/checkout", nil)
	request.Header.Set("X-Team", team)
	// A held call would be let go when the fault ends, and so succeed; this is shorter than the outage.
	response, err := (&http.Client{Timeout: 2800 * time.Millisecond}).Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return string(answer)
}

// bystander sends another team's traffic until stop, which requires that all of it was paid.
func (w *world) bystander() (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var sender sync.WaitGroup
	orders := 0
	sender.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			orders++
			if answer := w.order("search"); !strings.Contains(answer, "paid") && ctx.Err() == nil {
				w.Errorf("the bystander's order %d got %s", orders, answer)
			}
		}
	})
	w.Cleanup(sender.Wait)
	return func() {
		cancel()
		if sender.Wait(); orders < 30 {
			w.Errorf("the bystander sent only %d orders", orders)
		}
	}
}

func (w *world) vars() map[string]string {
	return map[string]string{
		"shop": w.shop, "first": w.replicas[0].client.URL(), "second": w.replicas[1].client.URL(), "third": w.replicas[2].client.URL(),
	}
}

const outage = "testdata/outage.yaml"

// run is `chaos run` on this world.
func (w *world) run(file string, args ...string) *exec.Cmd {
	args = append([]string{"run", file}, args...)
	for name, value := range w.vars() {
		args = append(args, "--var", name+"="+value)
	}
	return w.command(args...)
}

// midOutage starts a run, and returns once its fault is on every replica.
func (w *world) midOutage(args ...string) (*exec.Cmd, *daemon.Process) {
	cmd := w.run(outage, args...)
	process := daemon.Start(w, cmd)
	process.Await(func() error { return w.haveFaults(1, w.replicas[:]...) })
	return cmd, process
}

func (w *world) haveFaults(want int, replicas ...*replica) error {
	for _, r := range replicas {
		proxies, err := r.client.Proxies(w.Context())
		if err != nil {
			return err
		}
		if proxy := proxies[0]; len(proxy.Faults) != want || (proxy.LeasedTo != "") != (want > 0) {
			return fmt.Errorf("want %d faults, got %+v", want, proxy)
		}
	}
	return nil
}

func (w *world) wantExit(cmd *exec.Cmd, output string, code int, text string) {
	w.Helper()
	if got := cmd.ProcessState.ExitCode(); got != code || !strings.Contains(strings.Join(strings.Fields(output), " "), text) {
		w.Errorf("exit code %d, want %d and %q in:\n%s", got, code, text, output)
	}
}

func (w *world) finish(cmd *exec.Cmd, code int, text string) {
	w.Helper()
	output, _ := cmd.CombinedOutput()
	w.wantExit(cmd, string(output), code, text)
}

func (w *world) file(name string) string { return filepath.Join(w.TempDir(), name) }
