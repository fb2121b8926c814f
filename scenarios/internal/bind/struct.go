package bind

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

func (d *Decoder) structure(n *tree.Node, v reflect.Value) {
	fields := fieldsOf(v.Type())
	given := map[string]bool{}
	if short, ok := shortField(fields, n.Text); ok && n.Kind != tree.Map {
		given[short.key] = true
		d.decode(n, v.FieldByIndex(short.index), short.options)
	} else if n.Kind != tree.Map {
		d.fail(n, "expected a mapping with keys among %s, but found %s", strings.Join(keysOf(fields), ", "), describe(n))
		return
	}
	keys := keysOf(fields)
	for _, entry := range n.Entries() {
		i := slices.Index(keys, entry.Key)
		if i < 0 {
			given[d.refuseKey(n, entry, keys)] = true
			continue
		}
		given[entry.Key] = true
		d.decode(entry, v.FieldByIndex(fields[i].index), fields[i].options)
		if fields[i].ifEmpty != "" {
			v.FieldByName(fields[i].ifEmpty).SetBool(v.FieldByIndex(fields[i].index).IsZero())
		}
		n.Flawed = n.Flawed || entry.Flawed
	}
	for _, f := range fields {
		if !given[f.key] {
			d.absent(n, v.FieldByIndex(f.index), f)
		}
	}
	if !n.Flawed {
		d.validate(n, v)
	}
}

// synonyms are words from other tools, and the keys that they may stand for.
var synonyms = map[string][]string{
	"duration": {"for"}, "checks": {"expect"}, "assert": {"expect"}, "assertions": {"expect"},
	"delay": {"latency"}, "rps": {"rate"}, "environment": {"env"}, "cmd": {"command", "run"}, "command": {"run"}, "run": {"command"},
	"cwd": {"dir"}, "workdir": {"dir"}, "healthcheck": {"ready"}, "url": {"upstream", "request", "target"}, "path": {"request"},
	"method": {"request"}, "title": {"name"}, "variables": {"vars"}, "steps": {"phases"}, "stages": {"phases"},
	"dependencies": {"proxies"}, "toxics": {"faults"}, "toxicity": {"probability"}, "status": {"error"}, "timeout": {"within", "ready_timeout"},
}

// refuseKey reports an unknown key, and returns the one that was probably meant.
func (d *Decoder) refuseKey(n, entry *tree.Node, keys []string) string {
	if d.Problems.Full() {
		n.Flawed = true
		return ""
	}
	meant := tree.Closest(entry.Key, keys)
	if i := slices.IndexFunc(synonyms[entry.Key], func(key string) bool { return slices.Contains(keys, key) }); i >= 0 {
		meant = synonyms[entry.Key][i]
	}
	hint, where := fmt.Sprintf("did you mean %q?", meant), "at the top level"
	if meant == "" {
		hint = "the keys here are " + strings.Join(keys, ", ")
		if homes := d.placesOfKey(entry.Key, d.root, "at the top level"); len(homes) > 0 && len(homes) <= 2 {
			hint = fmt.Sprintf("it belongs %s, so check its indentation; %s", strings.Join(homes, " or "), hint)
		}
	}
	if n.Key != "" {
		where = "in " + n.Key
	}
	d.failAt(n, entry.KeyPos, "unknown key %q %s; %s", entry.Key, where, hint)
	return meant
}

// placesOfKey lists the places, in and below a value of type t, where key is known.
func (d *Decoder) placesOfKey(key string, t reflect.Type, place string) []string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	var homes []string
	if t == d.Union.Type {
		for _, variant := range d.Union.Variants {
			if variant.Key == key {
				return []string{place}
			}
			homes = append(homes, d.placesOfKey(key, variant.Type, "under "+variant.Key)...)
		}
	} else if shapeOf(t) == structShape {
		for _, f := range fieldsOf(t) {
			if f.key == key {
				homes = append(homes, place)
			}
			homes = append(homes, d.placesOfKey(key, f.typ, "under "+f.key)...)
		}
	}
	slices.Sort(homes)
	return slices.Compact(homes)
}

func (d *Decoder) absent(n *tree.Node, v reflect.Value, f field) {
	names := d.Names[f.ref]
	switch {
	case f.defaultsToOnlyOne() && len(names) == 1:
		v.SetString(names[0])
	case !f.required:
	case f.ref != "" && len(names) == 0:
		d.failAt(n, n.KeyPos, "%s needs a %s, and the file defines none", n.Key, f.ref)
	case f.ref != "":
		d.failAt(n, n.KeyPos, "%s needs the key %q, naming one of %s", n.Key, f.key, strings.Join(names, ", "))
	default:
		d.failAt(n, n.KeyPos, "%s needs the key %q. %s", n.Key, f.key, f.doc)
	}
}

func (d *Decoder) validate(n *tree.Node, v reflect.Value) {
	if d.Validate != nil {
		Report(d.Problems, n, d.Validate(v.Addr().Interface()))
	}
}

// Report adds err, or each error that it joins, as a problem of a mapping. A message that begins with one of the
// mapping's keys is placed at that key.
func Report(problems *tree.Problems, n *tree.Node, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			Report(problems, n, each)
		}
	} else if err != nil {
		n.Flawed = true
		word, _, _ := strings.Cut(err.Error(), " ")
		word = strings.TrimRight(word, ":,")
		if n.Get(word) != nil || word == n.Key {
			problems.Add(n.Near(word).KeyPos, "%v", err)
		} else {
			problems.Add(n.KeyPos, "%s: %v", n.Key, err)
		}
	}
}
