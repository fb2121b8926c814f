package sqltext

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Every literal and comment in these holds 777.
var shapes = []struct {
	dialect     Dialect
	text, shape string
}{
	{PostgreSQL, "SELECT a\n\tFROM t WHERE id = 777 AND b=$1;", "SELECT a FROM t WHERE id = ? AND b=?"},
	{PostgreSQL, `SELECT 'it''s 777\', E'\' x777', U&'777', x'777', $$ ' x777 $$, $a$ $$ x777 $a$`, "SELECT ?, ?, ?, ?, ?, ?"},
	{PostgreSQL, "SELECT E'a'\n'\\' x777', 1", "SELECT ?, ?"},
	{PostgreSQLWithBackslash, `SELECT '\' x777'`, "SELECT ?"},
	{PostgreSQL, "/* a /* x777 */ x777 */ SELECT -- x777\n \"a;'b\" FROM t", `SELECT "a;'b" FROM t`},
	{PostgreSQL, "SELECT -777, 1.777e-777, .777, 0x777, a - 777, a-777, true, b IS NULL", "SELECT ?, ?, ?, ?, a - ?, a-?, ?, b IS NULL"},
	{PostgreSQL, "SELECT 1 FROM t WHERE a IN (777, -777,'777') AND b = ANY(ARRAY[777,777])", "SELECT ? FROM t WHERE a IN (?) AND b = ANY(ARRAY[?])"},
	{PostgreSQL, "INSERT INTO t (a, b) VALUES (777, NULL), (777, 'x777'),(777, 777) RETURNING a", "INSERT INTO t (a, b) VALUES (?, ?) RETURNING a"},
	{PostgreSQL, `BEGIN; ; SAVEPOINT "s777"; ALTER ROLE a PASSWORD'x777'`, "BEGIN; SAVEPOINT ?; ALTER ROLE a PASSWORD?"},
	{PostgreSQL, "-- x777", "ping"},
	{MySQL, "SELECT \"a\\\" x777\", 'a\\' x777', _utf8'x777', `a;'b`, ? # x777", "SELECT ?, ?, ?, `a;'b`, ?"},
	{MySQL, "SELECT 1--777 -- x777\n /* /* x777 */ FROM t /*!50000 LIMIT 777 */", "SELECT ?-? FROM t LIMIT ?"},
	{MySQLWithoutBackslash, `SELECT 'a\', 'x777'`, "SELECT ?, ?"},
	{MySQL, "CREATE PROCEDURE p() BEGIN SELECT 777; COMMIT; END", "CREATE PROCEDURE p() BEGIN SELECT ?; COMMIT; END"},
}

func TestShapes(t *testing.T) {
	for _, c := range shapes {
		if got := Describe(Parse(c.dialect, c.text).Statements).Shape; got != c.shape {
			t.Errorf("%s\n got %s\nwant %s", c.text, got, c.shape)
		}
	}
}

func TestATextThatIsCutAnywhereLeaksNoLiteral(t *testing.T) {
	for _, c := range shapes {
		for n := range len(c.text) {
			if got := Describe(ParseStart(c.dialect, c.text[:n]).Statements).Shape; strings.Contains(got, "7") {
				t.Errorf("%s gives %s", c.text[:n], got)
			}
		}
	}
}

func TestAQuoteThatWasNotEscapedLeaksNoLiteral(t *testing.T) {
	got := Describe(Parse(PostgreSQL, "INSERT INTO t VALUES ('O'Brien); secret', 'secret')").Statements).Shape
	if want := "INSERT INTO t VALUES (? …"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestABulkInsertHasOneShapeWhereverItIsCut(t *testing.T) {
	text := "INSERT INTO t VALUES " + strings.Repeat("(1, 'a'), ", 100)
	for n := 500; n < 520; n++ {
		if got := ParseStart(PostgreSQL, text[:n]).Statements[0].Shape; got != "INSERT INTO t VALUES (?, ?) …" {
			t.Errorf("cut at %d: %s", n, got)
		}
	}
}

func TestRoles(t *testing.T) {
	read, write, again, chore := wire.Read, wire.Write, wire.IdempotentWrite, wire.Housekeeping
	for text, want := range map[string]Statement{
		"(select a from t) union (select 1)":                                    {Command: "SELECT", Role: read},
		"SELECT count(*), price(a) FROM t":                                      {Command: "SELECT", Role: read},
		"SELECT pg_sleep(1)":                                                    {Command: "SELECT", Role: read},
		"SELECT $1::numeric(4)":                                                 {Command: "SELECT", Role: read},
		"SELECT 1 AS one":                                                       {Command: "SELECT", Role: chore},
		"select pg_catalog.version()":                                           {Command: "SELECT", Role: chore},
		"SELECT a FROM t FOR UPDATE":                                            {Command: "SELECT", Role: read, NeedsPrimary: true},
		"SELECT place_order($1)":                                                {Command: "SELECT", Role: write},
		"select * from shop.place_order($1)":                                    {Command: "SELECT", Role: write},
		"WITH a AS (SELECT 1) SELECT * FROM a":                                  {Command: "SELECT", Role: read},
		"WITH a AS (INSERT INTO t VALUES (1)) TABLE a":                          {Command: "INSERT", Role: write, NeedsPrimary: true},
		"WITH a(b) AS (SELECT 1) INSERT INTO t TABLE a":                         {Command: "INSERT", Role: write, NeedsPrimary: true, Counted: true},
		"INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING":                       {Command: "INSERT", Role: write, NeedsPrimary: true, Counted: true},
		"INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = excluded.b": {Command: "INSERT", Role: again, NeedsPrimary: true, Counted: true},
		"INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = t.b + 1":    {Command: "INSERT", Role: write, NeedsPrimary: true, Counted: true},
		`UPDATE t SET a = $1::text, b = now(), c = NULL WHERE d = d`:            {Command: "UPDATE", Role: again, NeedsPrimary: true, Counted: true},
		`UPDATE t SET a = 1, "n" = ("t"."n" - 1)`:                               {Command: "UPDATE", Role: write, NeedsPrimary: true, Counted: true},
		"DELETE FROM t WHERE a = 1":                                             {Command: "DELETE", Role: again, NeedsPrimary: true, Counted: true},
		"DELETE FROM t WHERE a = (SELECT min(a) FROM t)":                        {Command: "DELETE", Role: write, NeedsPrimary: true, Counted: true},
		"COPY t FROM STDIN":                                                     {Command: "COPY", Role: write, NeedsPrimary: true, Counted: true},
		"COPY (SELECT 1) TO STDOUT":                                             {Command: "COPY", Role: read},
		"start transaction":                                                     {Command: "START", Role: chore, Boundary: Begins},
		"end":                                                                   {Command: "END", Role: wire.Commit, Boundary: Commits},
		"ROLLBACK":                                                              {Command: "ROLLBACK", Role: chore, Boundary: RollsBack},
		"ROLLBACK TO a":                                                         {Command: "ROLLBACK", Role: chore},
		"LISTEN news":                                                           {Command: "LISTEN", Role: wire.Wait},
		"nonsense":                                                              {Role: write},
	} {
		got := Parse(PostgreSQL, text).Statements[0]
		got.Text, got.Shape = "", ""
		if got != want {
			t.Errorf("%s\n got %+v\nwant %+v", text, got, want)
		}
	}
}

func TestDescribeTakesTheWeightiestStatement(t *testing.T) {
	for text, want := range map[string]wire.Role{
		"BEGIN; SELECT a FROM t":                  wire.Read,
		"BEGIN; INSERT INTO t VALUES (1); COMMIT": wire.Write,
		"INSERT INTO t VALUES (1); COMMIT":        wire.Commit,
		"":                                        wire.Housekeeping,
	} {
		if got := Describe(Parse(PostgreSQL, text).Statements).Role; got != want {
			t.Errorf("%s is a %s, want %s", text, got, want)
		}
	}
}

func TestCommentsAreKeptApart(t *testing.T) {
	query := Parse(PostgreSQL, "-- name: One\nSELECT '/*a*/' /*trace=1*/")
	if query.Content != "SELECT '/*a*/'" || query.Comments != "-- name: One/*trace=1*/" {
		t.Errorf("got %+v", query)
	}
	want := []string{"SELECT '/*a*/'", "-- name: One\nSELECT '/*a*/' /*trace=1*/"}
	if got := Describe(query.Statements).Texts; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range shapes {
		f.Add(c.text, uint8(c.dialect), false)
	}
	f.Add("WITH a AS (UPDATE t SET a = 1) INSERT INTO t VALUES (1),(1) ON CONFLICT DO UPDATE", uint8(0), true)
	f.Fuzz(func(t *testing.T, text string, d uint8, cut bool) {
		dialect := Dialect(d % 4)
		if shape := Describe(parse(dialect, text, cut).Statements).Shape; len(shape) > maxShape || !utf8.ValidString(shape) {
			t.Errorf("shape %q", shape)
		}
		escaped := strings.ReplaceAll(text, "'", "''")
		if dialect == MySQL || dialect == PostgreSQLWithBackslash {
			escaped = strings.ReplaceAll(escaped, `\`, `\\`)
		}
		if shape := Describe(Parse(dialect, "SELECT '"+escaped+"' FROM t").Statements).Shape; shape != "SELECT ? FROM t" {
			t.Errorf("as a literal it gives %q", shape)
		}
	})
}
