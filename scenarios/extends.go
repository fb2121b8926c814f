package scenarios

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

const (
	extendsKey = "extends"
	// These are far above what people write, and end files that multiply each other.
	maxExtendsDepth = 16
	maxFiles        = 32
)

// readFile stops just past the size limit, so that an endless file is refused at once.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		var data []byte
		data, err = io.ReadAll(io.LimitReader(file, tree.MaxFileSize+1))
		if err == nil {
			return data, nil
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return nil, fmt.Errorf("cannot read %s: %w", path, err)
}

// reader reads a file and those that it extends.
type reader struct {
	problems *tree.Problems
	// chain holds the files being read, outermost first.
	chain []*tree.File
	files int
}

// read returns the merged tree, or nil if a file is so wrong that what else is reported would mislead.
func (r *reader) read(path string, data []byte) *tree.Node {
	file := &tree.File{Path: path}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		r.problems.Add(tree.Pos{File: file}, "%v", err)
		return nil
	}
	file.Dir = dir
	r.files++
	root := tree.Read(file, data, r.problems)
	if root == nil || !isScenario(root, r.problems) {
		return nil
	}
	r.chain = append(r.chain, file)
	defer func() { r.chain = r.chain[:len(r.chain)-1] }()

	var merged *tree.Node
	for _, name := range root.Get(extendsKey).Items() {
		base := r.readBase(name)
		if base == nil {
			return nil
		}
		merged = tree.Merge(merged, base)
	}
	root.Children = slices.DeleteFunc(root.Children, func(n *tree.Node) bool { return n.Key == extendsKey })
	return tree.Merge(merged, root)
}

func (r *reader) readBase(name *tree.Node) *tree.Node {
	path := name.Text
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(name.File.Path), path)
	}
	var data []byte
	err := r.checkBase(name, path)
	if err == nil {
		data, err = readFile(path)
	}
	if err != nil {
		r.problems.Add(name.Pos, "extends: %v", err)
		return nil
	}
	return r.read(path, data)
}

func (r *reader) checkBase(name *tree.Node, path string) error {
	switch {
	case name.Kind != tree.Scalar || name.Text == "":
		return errors.New("expected the name of a file, or a list of them")
	case strings.Contains(name.Text, "${"):
		return errors.New("files are merged before substitutions are made, so their names can have none")
	case len(r.chain) > maxExtendsDepth || r.files >= maxFiles:
		return fmt.Errorf("this passes the limit of %d levels or %d files", maxExtendsDepth, maxFiles)
	}
	var circle []string
	for _, outer := range r.chain {
		if len(circle) > 0 || sameFile(outer.Path, path) {
			circle = append(circle, outer.Path)
		}
	}
	if len(circle) > 0 {
		return fmt.Errorf("the files form a cycle: %s extends %s", strings.Join(circle, " extends "), path)
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
