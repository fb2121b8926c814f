package bind

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

// kitchen has a field of each shape, and each option.
type kitchen struct {
	Oven   `yaml:",inline"`
	Cooks  []cook            `yaml:"cooks" chaos:"named"`
	Boss   string            `yaml:"boss" chaos:"ref=cook"`
	Menu   string            `yaml:"menu" chaos:"path"`
	Tags   []string          `yaml:"tags"`
	Labels map[string]string `yaml:"labels"`
	Order  json.RawMessage   `yaml:"order"`
	Open   command           `yaml:"open"`
	Steps  []step            `yaml:"steps"`
	Until  string            `yaml:"until" chaos:"only=done"`
	Note   string            `yaml:"note" chaos:"ifempty=NoNote"`
	NoNote bool
}

type Oven struct {
	Trays   int     `yaml:"trays" chaos:"positive"`
	Degrees float64 `yaml:"degrees" chaos:"signed"`
	Fan     *bool   `yaml:"fan"`
}

type cook struct {
	Name  string
	Shift time.Duration `yaml:"shift" chaos:"short,required" doc:"How long."`
}

type command struct {
	Shell string
	Args  []string
}

type step struct {
	Boil *boil
	Line int
}

type boil struct {
	Minutes int `yaml:"minutes"`
}

var steps = Union{
	Type: reflect.TypeFor[step](), Noun: "step", Variants: []Variant{{"boil", reflect.TypeFor[boil]()}},
	Make: func(variant reflect.Value, _ string, line int) reflect.Value {
		return reflect.ValueOf(step{variant.Interface().(*boil), line})
	},
}

func validate(value any) error {
	if b, ok := value.(*boil); ok && b.Minutes > 60 {
		return errors.New("minutes must be at most 60")
	}
	return nil
}

func decode(text string) (got kitchen, err error) {
	var problems tree.Problems
	root := tree.Read(&tree.File{Path: "k.yaml", Dir: "/home"}, []byte(text), &problems)
	Decode(Decoder{Problems: &problems, Names: map[string][]string{"cook": {"ada"}}, Union: steps, Validate: validate}, root, &got)
	return got, problems.Err(nil)
}

const whole = `trays: 2
degrees: -18.5
fan: off
cooks: {bob: 1m 30s, ada: {shift: 5 seconds}}
boss: ada
menu: menu.txt
tags: one
labels: {zip: 007}
order: {z: 1.50, a: ["1", true, null, <b>]}
open: [door, ""]
steps:
  - boil
  - boil: {minutes: 3}
until: done
note: ""
`

func TestDecodesEveryShape(t *testing.T) {
	want := kitchen{
		Oven: Oven{2, -18.5, new(false)}, Cooks: []cook{{"bob", 90 * time.Second}, {"ada", 5 * time.Second}}, Boss: "ada",
		Menu: filepath.Join("/home", "menu.txt"), Tags: []string{"one"}, Labels: map[string]string{"zip": "007"},
		Order: json.RawMessage(`{"z":1.50,"a":["1",true,null,"<b>"]}`), Open: command{Args: []string{"door", ""}},
		Steps: []step{{&boil{}, 12}, {&boil{3}, 13}}, Until: "done", NoNote: true,
	}
	if got, err := decode(whole); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

// refused holds mistakes with their messages. Some need more than the schema knows.
var refused = []struct {
	text, message string
	bySchema      bool
}{
	{"tray: 1", `1:1: unknown key "tray" at the top level; did you mean "trays"?`, true},
	{"minutes: 1", "it belongs under boil, so check its indentation", true},
	{"trays: 0", "1:8: trays: the value must be above 0", true},
	{"trays: -1", "-1 is negative", true},
	{"trays: 1.5", `"1.5" is not a whole number`, true},
	{"trays: 2000000000", "above the limit", true},
	{"trays: [1]", "expected a single value but found a list", true},
	{"trays:", "trays has no value", true},
	{"degrees: 1,5", "has a comma", true},
	{"degrees: NaN", "is not a finite number", true},
	{"fan: maybe", "is not true or false", true},
	{"cooks: [ada]", "expected a mapping", true},
	{"cooks: {ada: 5}", "5 needs a unit", true},
	{"until: never", "the only choice is done", true},
	{"open: {a: b}", "expected a command", true},
	{"steps: [biol]", `unknown step "biol"; did you mean "boil"?`, true},
	{"steps: [{boil: {}, minutes: 1}]", `"minutes" stands beside the step boil`, true},
	{"cooks: {ada: {}}", `ada needs the key "shift". How long.`, false},
	{"cooks: {shift: 1s}", "shift needs a name above it", false},
	{"boss: eda", `there is no cook named "eda"; did you mean "ada"?`, false},
	{"tags: []", "the list is empty", false},
	{`order: '{"a": 1}'`, "JSON inside a text", false},
	{"steps: [{boil: {minutes: 61}}]", "1:17: minutes must be at most 60", false},
}

func TestRefusesMistakesAtTheirPlace(t *testing.T) {
	for _, mistake := range refused {
		if _, err := decode(mistake.text); err == nil || !strings.Contains(err.Error(), mistake.message) {
			t.Errorf("%s gave %v, want %s", mistake.text, err, mistake.message)
		}
	}
}

func TestReportsEachMistakeOnceAndGoesOn(t *testing.T) {
	got, err := decode("cooks: {ada: {shfit: 1s}}\ntrays: many\nboss: ada")
	if err == nil || strings.Count(err.Error(), "k.yaml:") != 2 || got.Boss != "ada" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSchemaAgreesWithDecoding(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("kitchen.json", asJSON(t, SchemaOf[kitchen](steps))); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("kitchen.json")
	check := func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(asJSON(t, value))
	}
	if err := check(whole); err != nil {
		t.Error(err)
	}
	for _, mistake := range refused {
		if mistake.bySchema && check(mistake.text) == nil {
			t.Errorf("the schema takes %s", mistake.text)
		}
	}
}

func asJSON(t *testing.T, value any) any {
	t.Helper()
	text, err := json.Marshal(value)
	if err == nil {
		value, err = jsonschema.UnmarshalJSON(bytes.NewReader(text))
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "300 ms": 300 * time.Millisecond, "1.5 Hours": 90 * time.Minute, "2 mins 5 sec": 125 * time.Second} {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"300": "needs a unit", "1 5s": "not a duration", "169h": "limit", "99999999999h": "limit", "soon": "not a duration"} {
		if _, err := ParseDuration(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
