package postgres

import (
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

const (
	// maxPreparedBytes bounds what one connection's prepared statements take. Drivers cache a few hundred.
	maxPreparedBytes = 8 << 20
	preparedOverhead = 512
)

// text is what a Query or a Parse message holds.
type text struct {
	sqltext.Query
	// tail is a checksum of the part that was too long to hold.
	tail uint32
	// assumesCommit means that its last statement was not seen.
	assumesCommit bool
}

func (t *text) cost() int {
	return preparedOverhead*(1+len(t.Statements)) + 2*(len(t.Content)+len(t.Comments))
}

// assumeCommit makes a cut text that begins a transaction stand alone, as it does if its rest has the COMMIT.
func (t *text) assumeCommit() {
	if slices.ContainsFunc(t.Statements, func(s sqltext.Statement) bool { return s.Boundary == sqltext.Begins }) {
		t.Statements = append(t.Statements, sqltext.Statement{Shape: "…", Role: wire.Commit, Boundary: sqltext.Commits})
		t.assumesCommit = true
	}
}

func opaque(command string, role wire.Role) *text {
	return &text{Query: sqltext.Query{Statements: []sqltext.Statement{{Command: command, Shape: command, Role: role}}}}
}

// What stands for a statement whose text is not at hand.
var (
	unknownPrepared = opaque("EXECUTE", wire.Write)
	fastPathCall    = opaque("CALL", wire.Write)
	moreRows        = opaque("FETCH", wire.Read)
)

// preparedStatements are those of one connection, by name.
type preparedStatements struct {
	byName map[string]*text
	bytes  int
}

// add reports false if it had to forget the others.
func (p *preparedStatements) add(name string, t *text) bool {
	p.remove(name)
	fits := p.bytes <= maxPreparedBytes
	if !fits || p.byName == nil {
		*p = preparedStatements{byName: map[string]*text{}}
	}
	p.byName[name] = t
	p.bytes += len(name) + t.cost()
	return fits
}

func (p *preparedStatements) remove(name string) {
	if t := p.byName[name]; t != nil {
		p.bytes -= len(name) + t.cost()
		delete(p.byName, name)
	}
}

func (p *preparedStatements) find(name []byte) *text {
	if t := p.byName[string(name)]; t != nil {
		return t
	}
	return unknownPrepared
}

// follow forgets what a statement in SQL removes.
func (p *preparedStatements) follow(s *sqltext.Statement) {
	if s.Command != "DEALLOCATE" && s.Command != "DISCARD" {
		return
	}
	words := strings.Fields(s.Text)
	if last := words[len(words)-1]; strings.EqualFold(last, "ALL") {
		*p = preparedStatements{}
	} else if s.Command == "DEALLOCATE" {
		p.remove(strings.Trim(last, `"`))
	}
}
