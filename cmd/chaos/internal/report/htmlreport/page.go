// Package htmlreport writes runs as one page that needs no network and no script.
package htmlreport

import (
	"embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

// detailLimit is the room for timelines and evidence, which keeps a page under 5 MB.
const detailLimit = 4 << 20

//go:embed *.html style.css
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"clean": display.Clean,
		"count": display.Count,
		"ms":    func(ms float64) string { return display.Duration(display.FromMillis(ms)) },
		"label": report.Label, "fullLabel": report.FullLabel, "place": report.Place,
		"join": strings.Join, "shorten": display.Shorten,
		"glyph": func(v assert.Verdict) string {
			return map[assert.Verdict]string{assert.Pass: "✓", assert.Fail: "✗", assert.Inconclusive: "?"}[v]
		},
	}).ParseFS(files, "*"))
})

// Page is a whole report.
type Page struct {
	Report   report.Report
	Sections []Section
}

// Write writes the page, the worst runs first. Where there is not room for every run's detail, those get it.
func (p Page) Write(w io.Writer) error {
	sections := slices.Clone(p.Sections)
	slices.SortStableFunc(sections, func(a, b Section) int { return report.Graver(a.Result.Verdict, b.Result.Verdict) })
	room := detailLimit
	for form := range len(Section{}.forms) {
		for i := range sections {
			s := &sections[i]
			if growth := len(s.forms[form]) - len(s.HTML); form == 0 {
				s.HTML = s.forms[0]
			} else if growth <= room {
				s.HTML, room = s.forms[form], room-growth
			}
		}
	}
	p.Sections = sections
	return templates().ExecuteTemplate(w, "page.html", p)
}

func render(view *sectionView) (template.HTML, error) {
	var b strings.Builder
	err := templates().ExecuteTemplate(&b, "section.html", view)
	return template.HTML(b.String()), err
}
