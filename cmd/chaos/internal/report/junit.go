package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr,omitempty"`
	Cases     []junitCase `xml:"testcase"`
	Output    string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Classname string        `xml:"classname,attr"`
	Name      string        `xml:"name,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Time      seconds       `xml:"time,attr"`
	Failure   *junitProblem `xml:"failure"`
	Error     *junitProblem `xml:"error"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

type seconds float64

// MarshalText avoids exponents, which some readers refuse.
func (s seconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(s)), nil }

// WriteJUnit writes a suite per run and a case per check. Inconclusive is an error, since CI shows a skip as green.
func (r Report) WriteJUnit(w io.Writer) error {
	all := junitSuites{Name: "chaos"}
	names := uniqueNames{}
	for _, s := range r.Scenarios {
		suite := newJUnitSuite(s, names)
		all.Suites = append(all.Suites, suite)
		all.Tests += suite.Tests
		all.Failures += suite.Failures
		all.Errors += suite.Errors
		all.Time += suite.Time
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func newJUnitSuite(s Scenario, suiteNames uniqueNames) junitSuite {
	tally := s.Tally()
	suite := junitSuite{
		Name:        suiteNames.take(display.Line(s.Title())),
		junitCounts: junitCounts{len(s.Checks), tally.Failed, tally.Inconclusive, seconds(s.DurationMS / 1000)},
		Output:      display.Clean(strings.Join(s.Notes, "\n")),
	}
	if !s.Start.IsZero() {
		suite.Timestamp = s.Start.UTC().Format(time.RFC3339)
	}
	names := uniqueNames{}
	for _, check := range s.Checks {
		c := junitCase{
			// Jenkins splits the class name at its last dot.
			Classname: "chaos." + strings.ReplaceAll(suite.Name, ".", "_"),
			Name:      names.take(display.Line(FullLabel(check))),
			File:      display.Line(cmp.Or(check.File, s.File)),
			// Checks share their run, and readers add up the cases' times.
			Time: suite.Time / seconds(len(s.Checks)),
		}
		problem := &junitProblem{display.Line(check.Message), string(check.Verdict), display.Clean(explain(s, check))}
		switch check.Verdict {
		case assert.Pass:
			c.Output = display.Clean(check.Message)
		case assert.Fail:
			c.Failure = problem
		default:
			c.Error = problem
		}
		suite.Cases = append(suite.Cases, c)
	}
	return suite
}

// explain tells all that a reader needs who sees this check alone.
func explain(s Scenario, check assert.Result) string {
	text := check.Message
	if check.Verdict == assert.Inconclusive {
		text = "Inconclusive: " + text
	}
	if place := Place(check); place != "" {
		text += "\nAt " + place
	}
	if s.Rerun != "" {
		text += "\nRepeat with: " + s.Rerun
	}
	return text
}

// uniqueNames numbers repeated names, because GitLab drops a case whose name it has seen.
type uniqueNames map[string]bool

func (taken uniqueNames) take(name string) string {
	unique := name
	for n := 2; taken[unique]; n++ {
		unique = fmt.Sprintf("%s #%d", name, n)
	}
	taken[unique] = true
	return unique
}
