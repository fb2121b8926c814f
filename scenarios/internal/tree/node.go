// Package tree reads YAML into nodes that know where they were written, and reports problems at those places.
// Aliases and merge keys are already expanded, and scalars keep their source text.
package tree

import (
	"iter"
	"slices"
)

// Kind is the shape of a node.
type Kind int

// The kinds. A Broken node has had its problem reported, so that nothing more need be said of it.
const (
	Broken Kind = iota
	Null
	Scalar
	List
	Map
)

// Pos is a place in a file. Lines and columns count from 1; line 0 is the file as a whole.
type Pos struct {
	File         *File
	Line, Column int
}

// Node is a value. The methods that look into it accept nil, which stands for an absent one.
type Node struct {
	Pos
	Kind Kind
	// Key is the key that the node stands under. The items of a list have the list's key, at their own place.
	Key    string
	KeyPos Pos

	Text string
	// Plain tells that the text had no quotes, so that it may be read as a number.
	Plain bool
	// Shell, if set, gives the text with its substituted values quoted for a shell.
	Shell func() (string, error)

	Children []*Node
	// Flawed marks a node with a reported problem in or below it.
	Flawed bool
}

// Get returns the value of a key in a mapping, or nil.
func (n *Node) Get(key string) *Node {
	for _, child := range n.Entries() {
		if child.Key == key {
			return child
		}
	}
	return nil
}

// Near is Get, but falls back on n itself, which is the best place to report an absent key.
func (n *Node) Near(key string) *Node {
	if child := n.Get(key); child != nil {
		return child
	}
	return n
}

// Entries returns the values of a mapping, in order.
func (n *Node) Entries() []*Node {
	if n == nil || n.Kind != Map {
		return nil
	}
	return n.Children
}

// Keys returns the keys of a mapping, in order.
func (n *Node) Keys() []string {
	var keys []string
	for _, child := range n.Entries() {
		keys = append(keys, child.Key)
	}
	return keys
}

// Items returns the items of a list. Any other value counts as a list of one.
func (n *Node) Items() []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == List:
		return n.Children
	}
	return []*Node{n}
}

// Walk yields n and every node below it, each with the keys that lead to it. The keys are valid until the next step.
func (n *Node) Walk() iter.Seq2[[]string, *Node] {
	return func(yield func([]string, *Node) bool) { n.walk(nil, yield) }
}

func (n *Node) walk(path []string, yield func([]string, *Node) bool) bool {
	if n == nil {
		return true
	}
	if !yield(path, n) {
		return false
	}
	for _, child := range n.Children {
		childPath := path
		if n.Kind == Map {
			childPath = append(path, child.Key)
		}
		if !child.walk(childPath, yield) {
			return false
		}
	}
	return true
}

// Clone copies n and all below it.
func (n *Node) Clone() *Node {
	clone := *n
	clone.Children = make([]*Node, len(n.Children))
	for i, child := range n.Children {
		clone.Children[i] = child.Clone()
	}
	return &clone
}

// Equal reports whether two trees say the same, wherever they were written.
func (n *Node) Equal(other *Node) bool {
	return n.Kind == other.Kind && n.Key == other.Key && n.Text == other.Text && slices.EqualFunc(n.Children, other.Children, (*Node).Equal)
}

// Merge lays over on top of base. Mappings merge key by key, keeping the order of base; anything else is replaced.
func Merge(base, over *Node) *Node {
	if base == nil || base.Kind != Map || over.Kind != Map {
		return over
	}
	merged := *over
	merged.Flawed = base.Flawed || over.Flawed
	merged.Children = slices.Clone(base.Children)
	index := make(map[string]int, len(base.Children))
	for i, child := range base.Children {
		index[child.Key] = i
	}
	for _, child := range over.Children {
		if i, ok := index[child.Key]; ok {
			merged.Children[i] = Merge(base.Children[i], child)
		} else {
			merged.Children = append(merged.Children, child)
		}
	}
	return &merged
}
