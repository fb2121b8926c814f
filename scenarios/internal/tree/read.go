package tree

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// MaxFileSize is the most bytes that a file may have.
const MaxFileSize = 1 << 20

// File is the text of a file.
type File struct {
	// Path is as the user gave it, and Dir is its absolute folder.
	Path, Dir string
	Lines     []string
}

// lineBreak is what the YAML parser counts lines by.
var lineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

// Read parses data as the content of file. It returns nil, having reported why, if there is no tree to be had.
func Read(file *File, data []byte, problems *Problems) *Node {
	if len(data) > MaxFileSize {
		problems.Add(Pos{File: file}, "the file is larger than the limit of %d MiB; is it a scenario?", MaxFileSize>>20)
		return nil
	}
	text, err := Decode(data)
	if err != nil {
		problems.Add(Pos{File: file}, "%v", err)
		return nil
	}
	file.Lines = lineBreak.Split(text, -1)
	documents, err := parse(text)
	switch {
	case err != nil:
		explainSyntax(file, err, problems)
		return nil
	case len(documents) == 0:
		problems.Add(Pos{File: file}, "the file is empty; chaos init writes one to start from")
		return nil
	case len(documents) > 1:
		problems.Add(Pos{file, documents[1].Line, documents[1].Column}, "a second document begins here; a file holds one scenario, so move it to a file of its own")
	}
	return build(file, documents[0].Content[0], problems)
}

// Decode reads UTF-8, or what a byte order mark announces.
func Decode(data []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return text, err
}

// parse returns the first two documents that are not empty.
func parse(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); len(documents) < 2; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && !isEmpty(document.Content[0]) {
			documents = append(documents, &document)
		}
	}
	return documents, nil
}

func isEmpty(y *yaml.Node) bool {
	return y.Kind == yaml.ScalarNode && y.Tag == "!!null" && y.Value == ""
}

// Rest returns the text of the line from p on.
func (p Pos) Rest() string {
	if p.Line < 1 || p.Line > len(p.File.Lines) {
		return ""
	}
	line, column := p.File.Lines[p.Line-1], 0
	for offset := range line {
		column++
		if column >= p.Column {
			return line[offset:]
		}
	}
	return ""
}
