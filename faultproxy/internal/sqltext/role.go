package sqltext

import (
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// verbs tells what a statement is by its first word. Those that classify looks into have their usual meaning here.
var verbs = func() map[string]Statement {
	all := map[string]Statement{}
	add := func(s Statement, commands string) {
		for command := range strings.FieldsSeq(commands) {
			s.Command = command
			all[command] = s
		}
	}
	add(Statement{Role: wire.Read}, "SELECT WITH VALUES TABLE EXPLAIN DESCRIBE DESC DECLARE FETCH MOVE HANDLER LOCK CHECK CHECKSUM")
	add(Statement{Role: wire.Write, NeedsPrimary: true, Counted: true}, "INSERT UPDATE DELETE MERGE REPLACE COPY LOAD")
	add(Statement{Role: wire.Write}, "CALL DO EXECUTE NOTIFY")
	add(Statement{Role: wire.IdempotentWrite, NeedsPrimary: true}, "CREATE ALTER DROP TRUNCATE RENAME GRANT REVOKE COMMENT REFRESH REASSIGN IMPORT")
	add(Statement{Role: wire.IdempotentWrite}, "VACUUM ANALYZE REINDEX CLUSTER CHECKPOINT OPTIMIZE REPAIR FLUSH")
	add(Statement{Role: wire.Housekeeping}, "SET RESET SHOW USE DISCARD PREPARE DEALLOCATE CLOSE SAVEPOINT RELEASE UNLISTEN UNLOCK KILL XA")
	add(Statement{Role: wire.Housekeeping, Boundary: Begins}, "BEGIN START")
	add(Statement{Role: wire.Housekeeping, Boundary: RollsBack}, "ROLLBACK ABORT")
	add(Statement{Role: wire.Commit, Boundary: Commits}, "COMMIT END")
	add(Statement{Role: wire.Wait}, "LISTEN START_REPLICATION")
	return all
}()

// maxNesting stops a hostile text from making classify take quadratic time.
const maxNesting = 8

// classify errs towards a write whose effect is unknown, since that can only make a check inconclusive.
func classify(dialect Dialect, words tokens, cut bool) Statement {
	for len(words) > 1 && words[0].is("(") {
		words = words[1:]
	}
	s, known := verbs[strings.ToUpper(words[0].text)]
	if !known || words[0].depth > maxNesting {
		return Statement{Role: wire.Write}
	}
	switch s.Command {
	case "SELECT":
		classifySelect(&s, dialect, words)
	case "WITH":
		return classifyWith(dialect, words, cut)
	case "INSERT":
		if i := words.find("UPDATE"); !cut && (words.at(i-1).is("DO") || words.at(i-1).is("KEY")) && assignsConstants(words[i+1:]) {
			// PostgreSQL makes sure that there is a key to conflict on, and MySQL does not.
			s.Upsert = dialect.isMySQL()
			if !s.Upsert {
				s.Role = wire.IdempotentWrite
			}
		}
	case "REPLACE":
		s.Upsert = true
	case "UPDATE":
		if i := words.find("SET"); !cut && i >= 0 && !picksSomeRows(words) && assignsConstants(words[i:]) {
			s.Role = wire.IdempotentWrite
		}
	case "DELETE":
		if !cut && !picksSomeRows(words) {
			s.Role = wire.IdempotentWrite
		}
	case "COPY":
		if slices.ContainsFunc(words, func(t token) bool { return t.depth == 0 && t.is("TO") }) {
			return Statement{Command: s.Command, Role: wire.Read}
		}
	case "LOAD":
		if !dialect.isMySQL() {
			return Statement{Command: s.Command, Role: wire.Housekeeping}
		}
	case "SET":
		if i := words.find("FOR"); words.at(1).is("STATEMENT") && i > 0 && i+1 < len(words) && !words[i+1].is("SET") {
			return classify(dialect, words[i+1:], cut)
		}
	case "BEGIN", "START", "ROLLBACK", "PREPARE", "XA":
		classifyBoundary(&s, words)
	}
	return s
}

func classifyBoundary(s *Statement, words tokens) {
	second := words.at(1)
	switch {
	case s.Command == "BEGIN" && words.has("ATOMIC"):
		s.Role, s.Boundary = wire.Write, 0
	case s.Command == "START" && !second.is("TRANSACTION"), s.Command == "ROLLBACK" && (words.has("TO") || second.is("PREPARED")):
		s.Boundary = 0
	case s.Command == "PREPARE" && second.is("TRANSACTION"), s.Command == "XA" && second.is("COMMIT"):
		s.Role, s.Boundary = wire.Commit, Commits
	case s.Command == "XA" && (second.is("START") || second.is("BEGIN")):
		s.Boundary = Begins
	case s.Command == "XA" && second.is("ROLLBACK"):
		s.Boundary = RollsBack
	}
}

// classifyWith takes the weightiest of the main statement and those in its parentheses.
func classifyWith(dialect Dialect, words tokens, cut bool) Statement {
	s, depth := Statement{Command: "SELECT", Role: wire.Read}, words[0].depth
	for i := 1; i < len(words); i++ {
		t := words[i]
		main := t.depth == depth && words[i-1].is(")")
		if t.kind != word || !main && (t.depth != depth+1 || !words[i-1].is("(")) {
			continue
		}
		verb := verbs[strings.ToUpper(t.text)]
		if !verb.Counted && verb.Command != "SELECT" && (verb.Command != "WITH" || main) {
			continue
		}
		part := classify(dialect, words[i:].upToClose(), cut)
		// The server counts the rows of the main statement only.
		part.Counted = part.Counted && main && s.Role == wire.Read
		part.NeedsPrimary = part.NeedsPrimary || s.NeedsPrimary
		if weight(part.Role) > weight(s.Role) {
			s = part
		}
		s.NeedsPrimary = part.NeedsPrimary
		if main {
			return s
		}
	}
	if cut && s.Role == wire.Read {
		s.Role = wire.Write // its main statement was not seen
	}
	return s
}

// picksSomeRows reports whether a second run could find other rows than the first.
func picksSomeRows(words tokens) bool { return words.has("LIMIT") || words.has("SELECT") }

// assignsConstants reports whether the assignments that words begin with set values that do not depend on what the
// row holds, unlike count = count - 1.
func assignsConstants(words tokens) bool {
	inValue := false
	for i, t := range words {
		outermost, before := t.depth == words[0].depth, words.at(i-1)
		switch {
		case outermost && (t.is("WHERE") || t.is("RETURNING") || t.is("FROM")):
			return true
		case outermost && t.is(","):
			inValue = false
		case !inValue:
			inValue = t.is("=")
		case !t.isName(), before.is(":"), before.is("AS"), words.at(i + 1).is("("), words.at(i+1).kind == quotedText:
			// Not a column, but a value, a type or a function.
		case t.is("EXCLUDED"), before.is(".") && words.at(i-2).is("EXCLUDED"), before.is("(") && words.at(i-2).is("VALUES"):
			// What the statement would have inserted.
		case !constants[strings.ToLower(t.text)]:
			return false
		}
	}
	return true
}

var constants = setOf("true false null default current_timestamp current_date current_time localtimestamp current_user")

func classifySelect(s *Statement, dialect Dialect, words tokens) {
	readsTable, callsWork := false, false
	from := slices.IndexFunc(words, func(t token) bool { return t.depth == words[0].depth && t.is("FROM") })
	for i, t := range words {
		next := words.at(i + 1)
		switch {
		case !t.isName():
		case t.is("FROM"):
			readsTable = readsTable || !next.is("DUAL")
		case t.is("FOR") && (next.is("UPDATE") || !dialect.isMySQL() && (next.is("SHARE") || next.is("NO") || next.is("KEY"))):
			s.NeedsPrimary = true
		case t.is("INTO") && !dialect.isMySQL():
			s.Role, s.NeedsPrimary = wire.IdempotentWrite, true
		case next.is("(") && i > 0:
			name := strings.ToLower(t.text)
			callsWork = callsWork || !sessionFunctions[name]
			s.NeedsPrimary = s.NeedsPrimary || name == "nextval" || name == "setval"
			// A function is taken to write only where calling it is the point of the statement.
			isPoint := from < 0 && t.depth == words[0].depth || from >= 0 && (i == from+1 || i == from+3 && words[i-1].is("."))
			if isPoint && !isBuiltIn(name) && !words[i-1].is(":") && !words[i-1].is("AS") {
				s.Role = wire.Write
			}
		}
	}
	hasParameter := slices.ContainsFunc(words, func(t token) bool { return t.kind == parameter })
	if s.Role == wire.Read && !readsTable && !callsWork && (!hasParameter || words.has("set_config")) {
		s.Role = wire.Housekeeping // SELECT 1, SELECT version()
	}
}

// sessionFunctions are those that drivers and pools call to check or set up a session.
var sessionFunctions = setOf(`version current_schema current_schemas current_database current_setting set_config database
	connection_id pg_backend_pid pg_is_in_recovery pg_advisory_unlock_all last_insert_id`)

// harmless holds common functions that change no data, and keywords that a parenthesis may follow.
var harmless = setOf(`all and any array as between case cast distinct else exists filter in is lateral not on only or over row select
	some then union values when where abs array_agg array_length array_to_string avg ceil char_length clock_timestamp coalesce concat
	convert convert_tz count curdate currval date date_part date_trunc decode encode extract floor format found_rows gen_random_uuid
	generate_series get_lock greatest hashtext hex if ifnull is_free_lock lastval least left length lower max md5 min nextval now
	nullif octet_length power rand random release_lock repeat replace right round row_count row_to_json setval sleep string_agg
	substr substring sum sysdate timezone trim txid_current unix_timestamp unnest upper user utc_timestamp uuid`)

func isBuiltIn(name string) bool {
	if harmless[name] || sessionFunctions[name] {
		return true
	}
	prefix, _, _ := strings.Cut(name, "_")
	return name != "pg_notify" && slices.Contains([]string{"pg", "json", "jsonb", "to", "regexp", "st"}, prefix)
}

func setOf(names string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}
