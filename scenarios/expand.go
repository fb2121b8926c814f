package scenarios

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios/internal/subst"
	"github.com/chaos/chaos/scenarios/internal/tree"
)

// expansion makes the substitutions of one tree, and remembers what they used.
type expansion struct {
	file     *File
	values   map[string]string
	problems *tree.Problems

	// declared holds the file's vars, and capturedIn the first setup step that captures each of the others.
	declared   map[string]*tree.Node
	capturedIn map[string]int
	// stepCaptures holds what each value in a journey may use, and inStep that of the value at hand.
	stepCaptures map[*tree.Node][]string
	inStep       []string
	// vars holds the declared vars that are worked out, and pending those that are under way.
	vars    map[string]*value
	pending []string
	// budget is how many more bytes may be substituted.
	budget int

	used      map[string]string
	runValues map[string]bool
	ports     []string
	standIns  map[string]string
	// substituted holds the values that went into each scalar, by its place.
	substituted map[tree.Pos][]string
	// secretsAt holds the secrets in each scalar, by its place.
	secretsAt map[tree.Pos][]string
}

// value is a text with its substitutions made.
type value struct {
	pieces []subst.Piece
	// needs lists the substitutions in it that only a run can make.
	needs []string
}

func (v value) String() string {
	var text strings.Builder
	for _, p := range v.pieces {
		text.WriteString(p.Text)
	}
	return text.String()
}

func (v value) forShell() (string, error) {
	pieces := slices.Clone(v.pieces)
	for i, p := range pieces {
		if p.Text == requestID { // the runner puts a UUID in its place
			pieces[i].Name = ""
		}
	}
	if runtime.GOOS == "windows" {
		return subst.ForCmd(pieces)
	}
	return subst.ForShell(pieces)
}

// errReported stands for a problem that was reported where it arose, as in the var that a text uses.
var errReported = errors.New("already reported")

func newExpansion(f *File, values map[string]string, problems *tree.Problems) *expansion {
	e := &expansion{
		file: f, values: values, problems: problems, budget: tree.MaxText,
		declared: map[string]*tree.Node{}, capturedIn: map[string]int{}, vars: map[string]*value{},
		used: map[string]string{}, runValues: map[string]bool{}, standIns: map[string]string{},
		substituted: map[tree.Pos][]string{}, secretsAt: map[tree.Pos][]string{},
	}
	for _, n := range f.root.Get("vars").Entries() {
		e.declared[n.Key] = n
	}
	for i, step := range slices.Backward(f.root.Get("setup").Items()) {
		for _, name := range step.Get("capture").Keys() {
			e.capturedIn[name] = i
		}
	}
	return e
}

// place is where in a scenario a text stands.
type place struct {
	// path holds the keys that lead to it, and step its index among the items of the top-level one.
	path []string
	step int
}

// apply substitutes in every scalar of root. Keys are left alone, so no value can change the file's structure.
func (e *expansion) apply(root *tree.Node) {
	e.stepCaptures = stepCaptures(root.Get("traffic"))
	for _, section := range root.Children {
		for step, item := range section.Items() {
			for path, n := range item.Walk() {
				e.checkKeys(n)
				if n.Kind == tree.Scalar {
					e.applyTo(n, place{append([]string{section.Key}, path...), step})
				}
			}
		}
	}
}

func (e *expansion) checkKeys(n *tree.Node) {
	for _, entry := range n.Entries() {
		parts, _ := subst.Split(entry.Key)
		if slices.ContainsFunc(parts, func(p subst.Part) bool { return p.Name != "" && p.Source != requestID }) {
			e.problems.Add(entry.KeyPos, "substitutions work in values, not in keys")
		}
	}
}

func (e *expansion) applyTo(n *tree.Node, at place) {
	var v value
	var err error
	e.inStep = e.stepCaptures[n]
	if len(at.path) == 2 && at.path[0] == "vars" && otherName.MatchString(n.Key) {
		v, err = e.lookup(subst.Part{Name: "var." + at.path[1]})
	} else {
		v, err = e.expand(n.Text)
		if err == nil {
			err = e.checkPlace(v.needs, at)
		}
	}
	if err != nil {
		e.report(n, err)
		n.Kind = tree.Broken
		return
	}
	e.standInForAddress(&v, n.Key)
	n.Text, n.Shell = v.String(), v.forShell
	markUnquotedCapture(n, v, at)
	for _, p := range v.pieces {
		if p.Name != "" {
			e.substituted[n.Pos] = append(e.substituted[n.Pos], p.Text)
		}
	}
}

func (e *expansion) report(n *tree.Node, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			e.report(n, each)
		}
	} else if !errors.Is(err, errReported) {
		e.problems.Add(n.Pos, "%v", err)
	}
}

func (e *expansion) expand(text string) (value, error) {
	parts, err := subst.Split(text)
	problems := []error{err}
	var result value
	for _, part := range parts {
		if part.Name == "" {
			result.pieces = append(result.pieces, subst.Piece{Text: part.Text})
			continue
		}
		if e.budget < 0 {
			problems = append(problems, errReported)
			break
		}
		v, err := e.lookup(part)
		text := v.String()
		problems = append(problems, err, e.spend(len(text)+len(v.needs)))
		result.pieces = append(result.pieces, subst.Piece{Name: part.Name, Text: text})
		result.needs = append(result.needs, v.needs...)
	}
	slices.Sort(result.needs)
	result.needs = slices.Compact(result.needs)
	return result, errors.Join(problems...)
}

// spend counts bytes against the limit, and words the problem only the first time that it is passed.
func (e *expansion) spend(bytes int) error {
	if e.budget < 0 {
		return errReported
	}
	e.budget -= bytes
	if e.budget < 0 {
		return fmt.Errorf("the substitutions add up to more than the limit of %d MiB", tree.MaxText>>20)
	}
	return nil
}

// checkPlace refuses values that do not exist yet, or at all, where they are used.
func (e *expansion) checkPlace(needs []string, at place) error {
	section := at.path[0]
	for _, need := range needs {
		name, isVar := strings.CutPrefix(need, "var.")
		switch {
		case need == "request.id" && section != "traffic" && (section != "phases" || !slices.Contains(at.path, "expect")):
			return errors.New("${request.id} has a value only in traffic and in checks; ${run.id} is the same for the whole run")
		case !isVar, section == "traffic", section == "phases", section == "abort_if":
		case section != "setup":
			return fmt.Errorf("${%s} is captured in setup, which runs too late for %s; it can be used in later setup steps, traffic, phases and abort_if", need, section)
		case at.step <= e.capturedIn[name]:
			return fmt.Errorf("${%s} is not captured until setup step %d has run, and this is step %d", need, e.capturedIn[name]+1, at.step+1)
		}
	}
	return nil
}
