package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"chaos": main, "relay": relay, "leaky": leaky})
}

func TestScripts(t *testing.T) {
	fixtures, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", fixtures)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "json": jsonHas},
	})
}

// exits runs a program and requires an exit code: exits 2 chaos run absent.yaml
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// jsonHas requires a value to match a regular expression in full: json report.json scenarios.0.verdict pass
func jsonHas(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: json FILE PATH REGEXP")
	}
	value := json.RawMessage(ts.ReadFile(args[0]))
	for key := range strings.SplitSeq(args[1], ".") {
		var list []json.RawMessage
		var object map[string]json.RawMessage
		if i, err := strconv.Atoi(key); err == nil && json.Unmarshal(value, &list) == nil && i < len(list) {
			value = list[i]
		} else {
			ts.Check(json.Unmarshal(value, &object))
			value = object[key]
		}
	}
	if text := strings.Trim(string(value), `"`); !regexp.MustCompile("^(" + args[2] + ")$").MatchString(text) {
		ts.Fatalf("%s is %s, want %s", args[1], value, args[2])
	}
}

// relay is a service for scripts: relay PORT DEPENDENCY. It answers with its dependency's status, and leaves its id in relay.pid.
func relay() {
	_ = os.WriteFile("relay.pid", []byte(strconv.Itoa(os.Getpid())), 0o600)
	fmt.Println("relay is up")
	client := http.Client{Timeout: 5 * time.Second}
	err := http.ListenAndServe("127.0.0.1:"+os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		response, err := client.Get(os.Args[2])
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		response.Body.Close()
		w.WriteHeader(response.StatusCode)
	}))
	fmt.Println(err)
	os.Exit(1)
}
