package display

import (
	"os/exec"
	"testing"
	"time"
)

func TestText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Clean("a\x1b[31mred\x1b[0m\x1b]0;title\a"), "ared"},
		{Clean("a\rb\r\nc\td\x00\u202e\xff é"), "a\\rb\nc\td\\x00\\u202e\uFFFD é"},
		{Clean("a\u009bb\u0085"), `a\u009bb\u0085`},
		{Line(" a\n\tb "), "a b"},
		{Defuse("::error::a\n \u00a0::stop-commands::b\nstd::c ##[error]d"), ": :error::a\n \u00a0: :stop-commands::b\nstd::c ## [error]d"},
		{Shorten("éééé", 3), "éé…"},
		{Shorten("ééé", 3), "ééé"},
		{Redact("abc abcdef", []string{"", "abc", "abcdef"}), "REDACTED REDACTED"},
		{Count(1, "call") + ", " + Count(0, "call"), "1 call, 0 calls"},
		{Rate(0.5) + " " + Rate(9.99) + " " + Rate(12345), "0.5/s 10/s 12345/s"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", 412 * time.Microsecond: "0.41ms", 9999 * time.Microsecond: "10ms", 612345 * time.Microsecond: "612ms",
		999900 * time.Microsecond: "1s", 5249 * time.Millisecond: "5.2s", 130400 * time.Millisecond: "2m10s",
	} {
		if got := Duration(d); got != want {
			t.Errorf("Duration(%v) = %q, want %q", d, got, want)
		}
	}
}

func TestCommandSurvivesAShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("skipped: no POSIX shell")
	}
	out, err := exec.Command("sh", "-c", Command("printf", "[%s]", "a b", "it's", "$(echo x)", "", "*", "é=1")).Output()
	if want := "[a b][it's][$(echo x)][][*][é=1]"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}
