package importer

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// parseJSON keeps the order of keys and the digits of numbers. It returns nil for what is not JSON.
func parseJSON(data []byte) *yaml.Node {
	if !json.Valid(data) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return nextValue(decoder)
}

// nextValue reads from JSON that is known to be valid.
func nextValue(decoder *json.Decoder) *yaml.Node {
	token, _ := decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		n := &yaml.Node{Kind: yaml.MappingNode}
		if token == '[' {
			n.Kind = yaml.SequenceNode
		}
		for decoder.More() {
			n.Content = append(n.Content, nextValue(decoder))
		}
		_, _ = decoder.Token()
		return n
	case string:
		n := &yaml.Node{Kind: yaml.ScalarNode, Tag: stringTag, Value: token}
		if token == "<<" { // The encoder would leave it to be read as a merge key.
			n.Style = yaml.DoubleQuotedStyle
		}
		return n
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}
	case bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: strconv.FormatBool(token)}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
}

const stringTag = "!!str"

// leaf is a string or a number in JSON.
type leaf struct {
	*yaml.Node
	// path leads to it from $, and name is the nearest key, or the one above that makes it a secret.
	path, name string
}

func leaves(root *yaml.Node) iter.Seq[leaf] {
	return func(yield func(leaf) bool) { leaf{Node: root, path: "$"}.walk(yield) }
}

func (l leaf) walk(yield func(leaf) bool) bool {
	if l.Kind == yaml.ScalarNode {
		return l.Tag != stringTag && l.Tag != "" || yield(l)
	}
	for i, child := range l.Content {
		below := leaf{child, l.path + "." + strconv.Itoa(i), l.name}
		if l.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			key := l.Content[i-1].Value
			below.path, below.name = l.path+"."+pathStep(key), fieldName(l.name, key)
		}
		if !below.walk(yield) {
			return false
		}
	}
	return true
}

// unreachable marks a path that a capture cannot spell.
const unreachable = "\x00"

func pathStep(key string) string {
	if key == "" || strings.ContainsAny(key, ".[]$") {
		return unreachable
	}
	return key
}

func fieldName(parent, key string) string {
	switch {
	case isSecret(parent) && !isSecret(key):
		return parent + "_" + key
	case strings.EqualFold(key, "key"): // In JSON that is as a rule the key of a map.
		return ""
	}
	return key
}

// set keeps the leaf's type: in a scenario a substitution stays a string only if it is quoted.
func (l leaf) set(text string) {
	if l.Tag == stringTag && strings.Contains(text, "${") {
		l.Style = yaml.DoubleQuotedStyle
	}
	l.Value = text
}
