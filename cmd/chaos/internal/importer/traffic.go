// Package importer makes a scenario's traffic from an OpenAPI document or a HAR recording.
package importer

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// Traffic is what a document gave.
type Traffic struct {
	// YAML is a scenario's whole traffic section, from "traffic:" to its last line break.
	YAML string
	// Env lists the environment variables that YAML takes its secrets from.
	Env []string
	// Notes tell the user what was taken, what was left out and why.
	Notes []string
	// Origin is where a recording's requests went, as scheme://host. It is empty for OpenAPI.
	Origin string
}

// Summary is the notes, and the variables to set, as lines for the user.
func (t *Traffic) Summary() string {
	text := strings.Join(t.Notes, "\n") + "\n"
	if t.Env != nil {
		text += "The traffic takes its secrets from the environment. Set " + strings.Join(t.Env, ", ") + ".\n"
	}
	return text
}

// MaxSize is the most bytes that a document may have. A recording holds every script and image of its pages.
const MaxSize = 256 << 20

// ReadFile reads a document of up to MaxSize.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxSize>>20)
	}
	return data, err
}

// asUTF8 follows a byte order mark.
func asUTF8(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// entry is a traffic or a step of a journey, as it is written.
type entry struct {
	Name    string               `yaml:"name,omitempty"`
	Request string               `yaml:"request,omitempty"`
	Rate    string               `yaml:"rate,omitempty"`
	Timeout string               `yaml:"timeout,omitempty"`
	Headers map[string]string    `yaml:"headers,omitempty"`
	Form    map[string]formField `yaml:"form,omitempty"`
	JSON    *yaml.Node           `yaml:"json,omitempty"`
	Body    string               `yaml:"body,omitempty"`
	Stream  map[string]int       `yaml:"stream,omitempty,flow"`
	Capture map[string]capture   `yaml:"capture,omitempty"`
	Steps   []*entry             `yaml:"steps,omitempty"`
}

// formField is a list only where the form repeats its name.
type formField []string

func (f formField) MarshalYAML() (any, error) {
	if len(f) == 1 {
		return f[0], nil
	}
	return []string(f), nil
}

const (
	// totalRate is the requests a second of all the traffic together: what one traffic sends by default.
	totalRate = 20
	// timeout is that of the starter scenario, whose phases are long enough for it.
	timeout = "5s"
)

// rateFor shares the total among so many requests, and gives none more than most.
func rateFor(requests, most int) string {
	return strconv.Itoa(min(most, max(1, totalRate/requests))) + "/s"
}

var envReference = regexp.MustCompile(`\$\$\{|\$\{env\.(\w+)\}`)

func newTraffic(entries map[string]*entry, notes []string) (*Traffic, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string]map[string]*entry{"traffic": entries}); err != nil {
		return nil, err
	}
	t := &Traffic{YAML: text.String(), Notes: notes}
	for _, reference := range envReference.FindAllStringSubmatch(t.YAML, -1) {
		if name := reference[1]; name != "" && !slices.Contains(t.Env, name) {
			t.Env = append(t.Env, name)
		}
	}
	return t, nil
}

// Literal keeps a text from being read as a substitution.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

func fromEnv(name string) string { return "${env." + name + "}" }

var (
	hump    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notWord = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// identifier joins the words of a text in lower case.
func identifier(text, separator string) string {
	words := strings.Fields(notWord.ReplaceAllString(hump.ReplaceAllString(text, "$1 $2"), " "))
	return strings.ToLower(strings.Join(words, separator))
}

// envName is the variable for the secret in a header or field.
func envName(field string) string {
	name := strings.ToUpper(strings.TrimPrefix(identifier(field, "_"), "x_"))
	switch {
	case name == "AUTHORIZATION":
		return "API_TOKEN"
	case name == "PWD": // Every shell sets that one.
		return "PASSWORD"
	case name == "" || name[0] <= '9' || !isSecret(name):
		// The run masks a variable by its name.
		return strings.TrimSuffix("SECRET_"+name, "_")
	}
	return name
}

// names hands out each name once, and numbers its repeats.
type names map[string]bool

func (taken names) unique(name, separator string) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = name + separator + strconv.Itoa(n)
	}
	taken[free] = true
	return free
}

// omissions collects what was left out, by reason.
type omissions struct {
	reasons []string
	items   map[string][]string
}

func (o *omissions) add(reason, item string) {
	if o.items == nil {
		o.items = map[string][]string{}
	}
	if o.items[reason] == nil {
		o.reasons = append(o.reasons, reason)
	}
	o.items[reason] = append(o.items[reason], item)
}

func (o *omissions) notes() (notes []string) {
	const named = 3 // More would hide the other notes.
	for _, reason := range o.reasons {
		var items []string
		for _, item := range o.items[reason] {
			if !slices.Contains(items, item) {
				items = append(items, item)
			}
			if len(items) > named {
				items[named] = "…"
				break
			}
		}
		notes = append(notes, fmt.Sprintf("Left out %d %s: %s", len(o.items[reason]), reason, printable(strings.Join(items, ", "))))
	}
	return notes
}

// printable keeps a document from writing control characters to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

var substitution = regexp.MustCompile(`\$\$\{|\$\{(env|var|request)\.\w+\}`)

// escapeAround escapes a text for a URL, but for the substitutions in it.
func escapeAround(text string, escape func(string) string) string {
	var out strings.Builder
	end := 0
	for _, at := range substitution.FindAllStringIndex(text, -1) {
		out.WriteString(escape(text[end:at[0]]))
		if found := text[at[0]:at[1]]; found == "$${" {
			out.WriteString(escape("${"))
		} else {
			out.WriteString(found)
		}
		end = at[1]
	}
	return out.String() + escape(text[end:])
}

// queryEscape writes a space as %20, which every server reads.
func queryEscape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
