// Package terminal shows runs to people: repainted in place on a terminal, and as plain lines in a pipe or in CI.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	"golang.org/x/term"

	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// Terminal is where runs are shown. It is safe for concurrent use.
type Terminal struct {
	out io.Writer
	// size gives columns and rows. It is nil unless out is a terminal that someone is watching.
	size  func() (int, int)
	style styles

	interruption sync.Once

	mu      sync.Mutex
	watches []*Watch
	// painted holds the widths of the lines that the next repaint replaces.
	painted []int
}

// New makes a Terminal that writes to out. It never queries the terminal, which can take seconds to answer.
func New(out io.Writer) *Terminal {
	t := &Terminal{out: out}
	file, isFile := out.(interface{ Fd() uintptr })
	if isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("CI") == "" && os.Getenv("TERM") != "dumb" {
		// Windows consoles must be asked to understand escape sequences; shells reset that by themselves.
		if _, err := termenv.EnableVirtualTerminalProcessing(termenv.DefaultOutput()); err == nil {
			t.size = func() (int, int) { return sizeOf(int(file.Fd())) }
		}
	}
	t.style = newStyles(out, t.live())
	return t
}

func sizeOf(fd int) (columns, rows int) {
	columns, rows, err := term.GetSize(fd)
	if err != nil || columns == 0 || rows == 0 {
		return 80, 24
	}
	return columns, rows
}

func (t *Terminal) live() bool { return t.size != nil }

// Write prints whole lines of foreign text, such as a service's output, above the live view.
func (t *Terminal) Write(lines []byte) (int, error) {
	t.Println(string(lines))
	return len(lines), nil
}

// Println prints text above the live view.
func (t *Terminal) Println(text string) {
	t.print(strings.TrimSuffix(display.Clean(text), "\n"))
}

// Complain prints a problem to stderr, or above the live view, which a write to stderr would tear.
func (t *Terminal) Complain(stderr io.Writer, problem string) {
	text := strings.TrimRight(display.Clean(problem), "\n")
	if t.live() && stderr == t.out {
		t.print(text)
	} else {
		fmt.Fprintln(stderr, display.Defuse(text))
	}
}

// print writes lines that are already clean, and may be styled.
func (t *Terminal) print(lines ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.repaint(display.Defuse(strings.Join(lines, "\n")) + "\n")
}

// repaint replaces the live view with text that stays, and a new view. One write avoids flicker. The caller holds mu.
func (t *Terminal) repaint(text string) {
	if !t.live() {
		_, _ = io.WriteString(t.out, text)
		return
	}
	columns, rows := t.size()
	var b strings.Builder
	// Line by line, since some terminals take erasing from the top row for a page that belongs in the scrollback.
	b.WriteString("\r" + ansi.EraseEntireLine)
	for _, width := range t.painted {
		// A window that was narrowed has wrapped the lines that no longer fit.
		b.WriteString(strings.Repeat(ansi.CursorUp(1)+ansi.EraseEntireLine, max(width-1, 0)/columns+1))
	}
	b.WriteString(text)
	t.painted = t.painted[:0]
	for _, line := range t.frame(rows - 1) {
		line = ansi.Truncate(line, columns-1, "…")
		t.painted = append(t.painted, ansi.StringWidth(line))
		b.WriteString(line + "\n")
	}
	// The carriage returns keep the layout while the terminal is in raw mode, waiting for a key.
	_, _ = io.WriteString(t.out, strings.ReplaceAll(b.String(), "\n", "\r\n"))
}

// frame is the live view: all of a lone run, or the heading of each of several.
func (t *Terminal) frame(rows int) []string {
	var lines []string
	for _, w := range t.watches {
		lines = append(lines, w.frame(len(t.watches) == 1, rows)...)
	}
	return lines[:min(len(lines), rows)]
}

// wrap indents clean text, and on a terminal breaks it between words. In a pipe its lines stay whole, for grep.
func (t *Terminal) wrap(text string, indent int) string {
	if t.live() {
		columns, _ := t.size()
		text = ansi.Wrap(strings.ReplaceAll(text, "\t", "    "), max(min(columns, 120)-indent-1, 20), "")
	}
	margin := strings.Repeat(" ", indent)
	return margin + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+margin)
}

// pad fills text with spaces up to a width.
func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
}
