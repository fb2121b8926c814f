package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func TestCommand(t *testing.T) {
	const line = "./audit --token=hunter2"
	for name, c := range map[string]struct {
		run     history.Command
		took    time.Duration
		verdict Verdict
		phrase  string
	}{
		"exits with 0":     {history.Command{Run: line}, ms, Pass, "exited with 0"},
		"holds a secret":   {history.Command{Run: "./audit --token=REDACTED-0a1b2c"}, ms, Pass, ""},
		"exits with 3":     {history.Command{Run: line, ExitCode: 3, Output: "2 orders lost"}, ms, Fail, "2 orders lost"},
		"never ends":       {history.Command{Run: line, ExitCode: -1, Error: "still running"}, time.Second, Fail, "still running after 1s"},
		"cannot start":     {history.Command{Run: line, ExitCode: -1, Error: "no such file"}, ms, Inconclusive, "no such file"},
		"was edited since": {history.Command{Run: "./audit"}, ms, Inconclusive, "not run"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory().failingPhase()
			c.run.Phase, c.run.Span = "outage", s.span(2*time.Second, 2*time.Second+c.took)
			s.Commands = []history.Command{c.run}
			s.want(t, &Command{Run: CommandLine{Shell: line}, Timeout: time.Second}, c.verdict, c.phrase)
		})
	}
}
