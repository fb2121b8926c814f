package bind

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d{1,2})?$`)

func (d *Decoder) json(n *tree.Node, v reflect.Value) {
	if text := strings.TrimSpace(n.Text); json.Valid([]byte(text)) && (text[0] == '{' || text[0] == '[') {
		d.fail(n, "this is JSON inside a text, which would count as one JSON string; write it without the quotes or the |, or use body or contains")
		return
	}
	var out bytes.Buffer
	d.writeJSON(&out, n)
	v.SetBytes(out.Bytes())
}

// writeJSON keeps the order of keys and the digits of numbers, which a detour through Go values would lose.
func (d *Decoder) writeJSON(out *bytes.Buffer, n *tree.Node) {
	switch {
	case n.Kind == tree.Map:
		d.writeChildren(out, n, '{', '}')
	case n.Kind == tree.List:
		d.writeChildren(out, n, '[', ']')
	case n.Kind == tree.Broken, d.Problems.Full():
		n.Flawed = true
	case n.Kind == tree.Null && n.Text == "":
		d.refuseNull(n)
	case n.Kind == tree.Null:
		out.WriteString("null")
	case n.Plain && jsonNumber.MatchString(n.Text):
		out.WriteString(n.Text)
	case n.Plain && slices.Contains([]string{"true", "false"}, strings.ToLower(n.Text)):
		out.WriteString(strings.ToLower(n.Text))
	default:
		writeString(out, n.Text)
	}
}

func (d *Decoder) writeChildren(out *bytes.Buffer, n *tree.Node, opening, closing byte) {
	out.WriteByte(opening)
	for i, child := range n.Children {
		if i > 0 {
			out.WriteByte(',')
		}
		if n.Kind == tree.Map {
			writeString(out, child.Key)
			out.WriteByte(':')
		}
		d.writeJSON(out, child)
		n.Flawed = n.Flawed || child.Flawed
	}
	out.WriteByte(closing)
}

func writeString(out *bytes.Buffer, text string) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	out.Truncate(out.Len() - len("\n"))
}
