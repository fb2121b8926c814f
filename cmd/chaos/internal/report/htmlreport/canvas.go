package htmlreport

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// The drawing's geometry, in its own units. style.css and the templates' viewBox agree with it.
const (
	canvasWidth = 1080
	plotLeft    = 150.0
	plotRight   = canvasWidth - 14.0
	fontSize    = 12.0
	// boldSize is the size at which plain letters are as wide as those of a lane's name.
	boldSize = 15.0
)

// canvas is an SVG drawing. Its looks are all in style.css.
type canvas struct {
	Height float64
	Shapes []shape
	Labels []label
}

type shape struct{ Class, Path, Tip string }

type label struct {
	Class, Text string
	X, Y        int
}

func (c *canvas) shape(class, path, tip string) {
	if path != "" {
		c.Shapes = append(c.Shapes, shape{class, path, display.Shorten(display.Clean(tip), 400)})
	}
}

// label writes text that is vertically centred on y, cut to a width.
func (c *canvas) label(class, text string, x, y, width float64) {
	text = display.Line(text)
	if _, rest := cutAt(text, width/fontSize); rest != "" {
		head, _ := cutAt(text, width/fontSize-1)
		if utf8.RuneCountInString(head) < 2 {
			return
		}
		text = head + "…"
	}
	if text != "" {
		c.Labels = append(c.Labels, label{class, text, int(x), int(y + 4.5)})
	}
}

// cutAt splits a text where it passes a width, given in ems.
func cutAt(text string, ems float64) (head, rest string) {
	for i, letter := range text {
		ems -= letterWidth(letter)
		if ems < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// letterWidth is in ems. SVG neither wraps nor cuts text, so it is an estimate, for the widest of the common fonts.
func letterWidth(letter rune) float64 {
	const firstEastAsian = 0x2e80
	switch {
	case letter >= firstEastAsian, strings.ContainsRune("mwMW%@…", letter):
		return 1
	case strings.ContainsRune("fijlrtI .,:;/()'", letter):
		return 0.38
	case unicode.IsUpper(letter):
		return 0.75
	}
	return 0.64
}

func box(left, top, right, bottom float64) string {
	return fmt.Sprintf("M%.1f %.1fH%.1fV%.1fH%.1fz", left, top, right, bottom, left)
}

func line(x1, y1, x2, y2 float64) string { return fmt.Sprintf("M%.1f %.1fL%.1f %.1f", x1, y1, x2, y2) }

// stamp places a mark, which is a path relative to its centre.
func stamp(mark string, x, y float64) string { return fmt.Sprintf("M%.0f %.0f%s", x, y, mark) }

// Marks differ in shape, so that none depends on its colour.
const (
	dotMark      = "h0"
	circleMark   = "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0"
	squareMark   = "m-2-2h4v4h-4z"
	triangleMark = "m0-3 3 6h-6z"
	crossMark    = "m-3-3 6 6m0-6-6 6"
	plusMark     = "m-3 0h6m-3-3v6"
	dashMark     = "m-2 0h4"
	diamondMark  = "m0-6 6 6-6 6-6-6z"
	ringMark     = "m-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0"
	pointerMark  = "m-5-8h10l-5 8z"
)
