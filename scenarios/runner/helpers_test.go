package runner_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner"
)

// runVariable makes the test binary a runner, for tests that kill one.
const runVariable = "CHAOS_TEST_RUN"

func TestMain(m *testing.M) {
	if path := os.Getenv(runVariable); path != "" {
		file, err := scenarios.Load(path, scenarios.Options{})
		if err != nil {
			panic(err)
		}
		runner.Run(context.Background(), file, runner.Options{})
		return
	}
	m.Run()
}

// write saves a scenario in a folder of its own, with TARGET in its text replaced.
func write(t *testing.T, text, target string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte("name: test\n"+strings.ReplaceAll(text, "TARGET", target)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, text, target string) *scenarios.File {
	t.Helper()
	file, err := scenarios.Load(write(t, text, target), scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func start(t *testing.T, file *scenarios.File) *runner.Session {
	t.Helper()
	session, err := runner.Start(t.Context(), file, runner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func begin(t *testing.T, session *runner.Session, name string) {
	t.Helper()
	for _, phase := range session.Scenario().Phases {
		if phase.Name == name {
			if err := session.Begin(phase); err != nil {
				t.Fatal(err)
			}
			return
		}
	}
	t.Fatalf("no phase %q", name)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func healthy(http.ResponseWriter, *http.Request) {}

// eventually waits for what another process does, which no channel can announce.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func recorded(t *testing.T, session *runner.Session, what string, holds func(*history.History) bool) {
	t.Helper()
	eventually(t, what, func() (held bool) {
		session.Inspect(func(h *history.History) { held = holds(h) })
		return held
	})
}

func wantEnding(t *testing.T, h *history.History, ending history.Ending, reason ...string) {
	t.Helper()
	if h.Ending != ending {
		t.Fatalf("the run ended %s (%s), want %s", h.Ending, h.Reason, ending)
	}
	for _, part := range reason {
		if !strings.Contains(h.Reason, part) {
			t.Errorf("the reason %q lacks %q", h.Reason, part)
		}
	}
}

func asJSON(t *testing.T, h *history.History) string {
	t.Helper()
	text, err := json.Marshal(h)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
