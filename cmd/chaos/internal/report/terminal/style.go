package terminal

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/chaos/chaos/assert"
)

// styles use the terminal's own palette, which its owner has made readable on its background.
type styles struct {
	bold, faint, pass, fail, unsure, accent, fault lipgloss.Style
}

func newStyles(out io.Writer, live bool) styles {
	renderer := lipgloss.NewRenderer(out, termenv.WithTTY(live))
	colour := func(code lipgloss.Color) lipgloss.Style { return renderer.NewStyle().Foreground(code) }
	return styles{
		bold: renderer.NewStyle().Bold(true), faint: renderer.NewStyle().Faint(true),
		fail: colour("1"), pass: colour("2"), unsure: colour("3"), fault: colour("5"), accent: colour("6"),
	}
}

func (s styles) of(v assert.Verdict) lipgloss.Style {
	switch v {
	case assert.Pass:
		return s.pass
	case assert.Fail:
		return s.fail
	case assert.Inconclusive:
		return s.unsure
	}
	return s.faint
}

var glyphs = map[assert.Verdict]string{assert.Pass: "✓", assert.Fail: "✗", assert.Inconclusive: "?", "": "·"}

// mark shows a verdict as a glyph, or in a log as a word that can be searched for.
func (t *Terminal) mark(v assert.Verdict) string {
	if t.live() {
		return t.style.of(v).Bold(true).Render(glyphs[v])
	}
	return t.word(v)
}

func (t *Terminal) word(v assert.Verdict) string {
	return t.style.of(v).Bold(true).Render(strings.ToUpper(string(v)))
}
