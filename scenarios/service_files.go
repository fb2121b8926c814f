package scenarios

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

// includer puts the files that services name into the tree, as if they had been written there. That way their
// substitutions are made and their secrets found like any others.
type includer struct {
	expanded *expansion
	problems *tree.Problems
	// saved means that the scenario is only judged, perhaps on a machine that lacks the files.
	saved bool
}

func (in includer) include(root *tree.Node) {
	for _, service := range root.Get("services").Entries() {
		for _, file := range service.Get("files").Entries() {
			if file.Kind == tree.Map {
				in.includeFile(file)
			}
		}
		// Of two files the later wins, and env wins over both.
		for _, name := range slices.Backward(service.Get("env_file").Items()) {
			in.includeEnv(service, name)
		}
	}
}

func (in includer) includeFile(file *tree.Node) {
	from := file.Get("from")
	if from == nil || len(file.Children) > 1 {
		in.problems.Add(file.Pos, "files: %s is neither the file's text nor {from: PATH}", file.Key)
		file.Kind, file.Children = tree.Broken, nil
		return
	}
	content, _ := in.read(from)
	file.Kind, file.Text, file.Children = tree.Scalar, string(content), nil
}

// lineOfProblem is all that is shown of the parser's errors, since they quote the file.
var lineOfProblem = regexp.MustCompile(`^line \d+`)

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (in includer) includeEnv(service, name *tree.Node) {
	content, ok := in.read(name)
	if !ok {
		return
	}
	text, _ := tree.Decode(content) // The parser refuses what is no text.
	variables, err := dotenv.ParseWithLookup(strings.NewReader(lineEndings.Replace(text)), func(name string) (string, bool) {
		return in.expanded.given("env." + name)
	})
	if err != nil {
		where := lineOfProblem.FindString(err.Error())
		if where == "" {
			where = "a line"
		}
		in.problems.Add(name.Pos, "env_file: %s of %s is not NAME=value; check its quotes, and put a value with $ in single quotes", where, name.Text)
		return
	}
	env := service.Get("env")
	if env == nil {
		env = &tree.Node{Pos: name.Pos, Kind: tree.Map, Key: "env", KeyPos: name.KeyPos}
		service.Children = append(service.Children, env)
	}
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		if env.Kind == tree.Map && env.Get(variable) == nil {
			text := strings.ReplaceAll(variables[variable], "${", "$${")
			env.Children = append(env.Children, &tree.Node{Pos: name.Pos, Kind: tree.Scalar, Key: variable, KeyPos: name.Pos, Text: text})
		}
	}
}

func (in includer) read(name *tree.Node) (content []byte, ok bool) {
	if in.saved {
		return nil, false
	}
	content, err := in.readNamed(name)
	if err != nil {
		in.expanded.report(name, fmt.Errorf("%s: %w", name.Key, err))
	}
	return content, err == nil
}

func (in includer) readNamed(name *tree.Node) ([]byte, error) {
	if name.Kind != tree.Scalar || name.Text == "" {
		return nil, errors.New("expected the name of a file")
	}
	v, err := in.expanded.expand(name.Text)
	if err != nil {
		return nil, err
	}
	if len(v.needs) > 0 {
		return nil, fmt.Errorf("the file is read before the run begins, so its name cannot use ${%s}", v.needs[0])
	}
	path := v.String()
	if !filepath.IsAbs(path) {
		path = filepath.Join(name.File.Dir, path)
	}
	content, err := readFile(path)
	if len(content) > tree.MaxFileSize {
		return nil, fmt.Errorf("%s is longer than the limit of %d MiB", path, tree.MaxFileSize>>20)
	}
	return content, err
}
