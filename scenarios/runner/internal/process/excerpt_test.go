package process

import (
	"strings"
	"testing"
)

func TestExcerptShowsTheErrorAboveTheLastLines(t *testing.T) {
	frames := func(n int) string { return strings.Repeat("\tat main.(*Error).handle(error.go:1)\n", n) }
	for name, c := range map[string]struct{ output, above string }{
		"no error": {"up\n" + frames(30), ""},
		"Go, above many goroutines": {
			"ERROR payments timed out\nfatal error: concurrent map writes\n\n" + frames(5000),
			"fatal error: concurrent map writes\n\n[4980 more]\n",
		},
		"Java, with a cause": {
			"Exception in thread \"main\" a.B: no pool\n\tat A\n\tat B\nCaused by: java.net.ConnectException\n\tat C\n" + frames(22),
			"Exception in thread \"main\" a.B: no pool\n\tat A\n[1 more]\nCaused by: java.net.ConnectException\n\tat C\n[2 more]\n",
		},
		"Python, in each of three workers": {
			strings.Repeat("Traceback (most recent call last):\nKeyError: 'DB_URL'\n", 3) + "[INFO] Worker exiting\n" + frames(20),
			"KeyError: 'DB_URL'\n[INFO] Worker exiting\n",
		},
		"Node":            {"Error [ERR_SOCKET]: closed\n" + frames(20), "Error [ERR_SOCKET]: closed\n"},
		"only a log line": {"level=error msg=\"no config\"\nbye\n" + frames(22), "level=error msg=\"no config\"\nbye\n[2 more]\n"},
	} {
		var tail Tail
		_, _ = tail.Write([]byte(c.output))
		if got, want := tail.Excerpt()+"\n", c.above+frames(lastLines); got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestExcerptLeavesOutOldErrorsWhenTheCrashIsInSight(t *testing.T) {
	end := strings.Repeat("ok\n", lastLines-1) + "panic: nil map"
	if got := excerpt("ERROR payments timed out\n" + end); got != end {
		t.Errorf("got\n%s", got)
	}
}
