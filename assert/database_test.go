package assert

import (
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

var roles = map[string]history.Role{
	"SELECT": history.Read, "GET": history.Read, "INSERT": history.Write, "INCR": history.Write, "SET": history.IdempotentWrite,
	"COMMIT": history.Commit, "BLPOP": history.Wait, "login": history.Login, "connect": history.Connect,
	"BEGIN": history.Housekeeping, "ROLLBACK": history.Housekeeping, "SAVEPOINT": history.Housekeeping, "PING": history.Housekeeping,
}

// sends is a target that sends these statements, one each millisecond, and then answers with the status. A mark before
// a statement tells what became of it: ! an injected error, ~ a lost reply, 0 no rows, and @ it names its request.
func sends(status int, statements ...string) func(visit) {
	return func(v visit) {
		transactions, open := uint32(0), false
		for i, marked := range statements {
			shape, at := strings.TrimLeft(marked, "!~0@"), time.Duration(i+1)*ms
			call := v.statement(at, marked)
			if shape == "BEGIN" {
				transactions, open = transactions+1, true
			}
			if open && shape != "login" {
				call.Transaction = transactions
			}
			open = open && shape != "COMMIT" && shape != "ROLLBACK" && shape != "login"
		}
		v.answer(time.Duration(len(statements)+1)*ms, status, map[bool]string{true: "done", false: "sorry"}[status == 200])
	}
}

func (v visit) statement(at time.Duration, marked string) *history.Call {
	shape := strings.TrimLeft(marked, "!~0@")
	marks, command := strings.TrimSuffix(marked, shape), strings.Fields(shape)[0]
	add := v.call
	status := int16(200)
	if strings.Contains(marks, "!") {
		add, status = v.errs, 503
	}
	call := add(at, at+ms/2, status)
	call.Head = &history.Head{Proxy: "db", Statement: &history.Statement{Command: command, Shape: shape, Role: roles[command]}}
	call.Conn, call.Effect = uint64(v.id), history.Applied
	if strings.ContainsAny(marks, "!0") {
		call.Effect = history.NoEffect
	}
	if strings.Contains(marks, "~") {
		call.Status, call.Outcome, call.Trouble = 0, history.CallDropped, &history.Trouble{Faults: []int{len(v.story.Faults)}}
	}
	if strings.Contains(marks, "@") {
		call.Requests = []int{v.id}
	}
	return call
}

func says(status int, script string) func(visit) {
	return sends(status, strings.Split(script, "; ")...)
}

const (
	order      = "BEGIN; SELECT stock; INSERT orders; COMMIT"
	conflict   = "BEGIN; SELECT stock; !INSERT orders; ROLLBACK"
	lostCommit = "BEGIN; SELECT stock; INSERT orders; ~COMMIT"
)

// wantOnDatabase judges each row after a baseline of healthy requests, with and without ids in SQL comments.
func wantOnDatabase(t *testing.T, check Check, healthy string, rows map[string]outcome) {
	t.Helper()
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			for _, forwards := range []bool{false, true} {
				s := emptyStory()
				s.forwards = forwards
				s.phase("healthy", time.Second).every(pace, says(200, healthy))
				s.phase("outage", 2*time.Second, "error").every(pace, row.target)
				s.want(t, check, row.want, row.says)
			}
		})
	}
}

func TestATransactionIsOneAttemptForEachTry(t *testing.T) {
	tries := func(n int) func(visit) { return says(502, strings.Repeat(conflict+"; ", n-1)+conflict) }
	savepoint := "; SAVEPOINT a; !INSERT orders; ROLLBACK TO a"
	wantOnDatabase(t, &Retries{Calls: toDB, MinAttempts: 3, MaxAttempts: 3}, order, map[string]outcome{
		"three":                 {tries(3), Pass, "3 attempts"},
		"four":                  {tries(4), Fail, "made 4 attempts"},
		"two":                   {tries(2), Fail, "after 2 attempts"},
		"logins and pings":      {says(502, "PING; "+conflict+"; login; "+conflict+"; login; PING; "+conflict), Pass, "3 attempts"},
		"three from savepoints": {says(502, "BEGIN; SELECT stock"+strings.Repeat(savepoint, 3)+"; ROLLBACK"), Pass, "3 attempts"},
		"four from savepoints":  {says(502, "BEGIN; SELECT stock"+strings.Repeat(savepoint, 4)+"; ROLLBACK"), Fail, "made 4 attempts"},
	})
}

func TestFailedLoginsProveNoLimit(t *testing.T) {
	wantOnDatabase(t, &Retries{Calls: toDB, MaxAttempts: 2}, "GET", map[string]outcome{
		"within the limit":     {says(502, "!GET; !login"), Pass, "2 attempts"},
		"perhaps beyond it":    {says(502, "!GET; !login; !login"), Inconclusive, "2 failed before asking for any work"},
		"before the work":      {says(502, "!login; !login; !GET"), Inconclusive, "2 failed before asking for any work"},
		"nothing but logins":   {says(502, "!login; !login; !login"), Inconclusive, "spares logins"},
		"certainly beyond it":  {says(502, "!GET; !login; !GET; !GET"), Fail, "made 3 attempts"},
		"mended by the second": {says(200, "!login; login; GET"), Inconclusive, "before asking for any work"},
	})
	wantOnDatabase(t, &Retries{Calls: toDB, MinAttempts: 2}, "GET", map[string]outcome{
		"a login may be the retry": {says(502, "!GET; !login"), Inconclusive, "may be a pool's own"},
	})
}

func TestAQueryThatNeverFailsIsNotRetried(t *testing.T) {
	wantOnDatabase(t, &Retries{Calls: toDB, MaxAttempts: 2}, "SELECT user; SELECT user; INSERT orders", map[string]outcome{
		"asked three times": {says(502, "SELECT user; SELECT user; SELECT user; !INSERT orders; !INSERT orders"), Pass, "2 attempts"},
	})
}

func TestOnlyWritesThatTookEffectAreDuplicates(t *testing.T) {
	unanswered := func(v visit) {
		says(200, lostCommit+"; "+order)(v)
		commit := &v.story.Calls[len(v.story.Calls)-5]
		commit.Effect, commit.UpstreamStatus = "", 0
	}
	rows := map[string]outcome{
		"a lost commit, repeated":   {says(200, lostCommit+"; login; "+order), Fail, "took effect again"},
		"a lost commit, left":       {says(502, lostCommit), Pass, "40 met trouble"},
		"a unique key":              {says(200, lostCommit+"; BEGIN; SELECT stock; 0INSERT orders; COMMIT"), Pass, "none took effect twice"},
		"the first was refused":     {says(200, "BEGIN; SELECT stock; INSERT orders; !COMMIT; "+order), Pass, "none took effect twice"},
		"the repeat is rolled back": {says(200, lostCommit+"; BEGIN; INSERT orders; ROLLBACK"), Pass, "none took effect twice"},
		"undone to a savepoint": {
			says(200, "BEGIN; SAVEPOINT a; INSERT orders; SAVEPOINT b; !SELECT stock; ROLLBACK TO a; INSERT orders; COMMIT"), Pass, "none took effect twice",
		},
		"the server never answered": {unanswered, Inconclusive, "do not show whether both took effect"},
	}
	for _, match := range []*Match{nil, {Query: "insert  ORDERS*"}, {Query: "COMMIT"}, {Query: "COMMIT", Transaction: "INSERT orders*"}} {
		wantOnDatabase(t, &NoDuplicateWrites{Calls: Calls{Proxy: "db", Match: match}}, order, rows)
	}
	wantOnDatabase(t, &NoDuplicateWrites{Calls: toDB}, "INCR", map[string]outcome{"INCR": {says(200, "~INCR; INCR"), Fail, "took effect again"}})
	wantOnDatabase(t, &NoDuplicateWrites{Calls: toDB}, "SET", map[string]outcome{"SET": {says(200, "~SET; SET"), Pass, "safe to repeat"}})
}

func TestAWriteIsDeliveredByItsCommit(t *testing.T) {
	for script, want := range map[string]Verdict{
		"BEGIN; @INSERT orders; COMMIT":                               Pass,
		"BEGIN; @INSERT orders; ~COMMIT":                              Pass,
		"BEGIN; @INSERT orders; !COMMIT":                              Fail,
		"BEGIN; @INSERT orders; !SELECT stock; ROLLBACK":              Fail,
		"BEGIN; SAVEPOINT a; @INSERT orders; ROLLBACK TO a; COMMIT":   Fail,
		"BEGIN; @SELECT stock; !INSERT orders; INSERT errors; COMMIT": Fail,
	} {
		s := emptyStory().phase("healthy", time.Second).every(pace, says(200, "BEGIN; @INSERT orders; COMMIT"))
		s.phase("outage", time.Second, "error").every(pace, says(200, script)).phase("recovery", time.Second)
		s.want(t, &Delivered{Calls: toDB}, want)
	}
}

func TestOneGoodQueryDoesNotExcuseAMissingFallback(t *testing.T) {
	wantOnDatabase(t, &FallbackRenders{Answer: Answer{Status: []Status{"202"}}}, "SELECT user; SELECT cart", map[string]outcome{
		"the second query has none": {firstThen(20, says(202, "!SELECT user"), says(500, "SELECT user; !SELECT cart")), Fail, "20 of 40"},
		"both have one":             {firstThen(20, says(202, "!SELECT user"), says(202, "SELECT user; !SELECT cart")), Pass, "40 of 40"},
		"the second is optional":    {firstThen(20, says(202, "!SELECT user"), says(200, "SELECT user; !SELECT cart")), Pass, "20 of 20"},
		"a retry mends it":          {firstThen(20, says(202, "!SELECT user"), says(500, "SELECT user; !SELECT cart; SELECT cart")), Pass, "20 of 20"},
	})
}

func TestFailingLoginsAreNoOpenBreaker(t *testing.T) {
	for _, match := range []*Match{nil, {Query: "SELECT*"}} {
		wantOnDatabase(t, &BreakerOpens{Calls: Calls{Proxy: "db", Match: match}}, "SELECT user", map[string]outcome{
			"every request logs in": {firstThen(3, says(502, "!SELECT user"), says(502, "!login")), Fail, "still called"},
			"calls stop":            {firstThen(3, says(502, "!SELECT user"), answersAtOnce), Pass, "stopped"},
			"only the pool pings":   {firstThen(3, says(502, "!SELECT user"), says(502, "PING")), Pass, "stopped"},
		})
	}
}

func TestFailedLoginsCountAgainstMaxCalls(t *testing.T) {
	wantOnDatabase(t, &BreakerOpens{Calls: toDB, MaxCalls: 5}, "SELECT user", map[string]outcome{
		"five":   {firstThen(5, says(502, "!login"), answersAtOnce), Pass, "5 calls"},
		"twenty": {firstThen(20, says(502, "!login"), answersAtOnce), Fail, "20 calls"},
	})
}

func TestStatementsThatWait(t *testing.T) {
	waits := func(shape string, length time.Duration) func(visit) {
		return func(v visit) {
			call := v.hangs(ms, length)
			call.Head = &history.Head{Proxy: "db", Statement: &history.Statement{Command: shape, Shape: shape, Role: roles[shape]}}
			v.answer(call.End-v.record().Due+ms, 502, "sorry")
		}
	}
	for _, check := range []Check{&TimeoutFires{Calls: toDB, Within: 500 * ms}, &Cancels{Calls: toDB, Within: 500 * ms}} {
		wantOnDatabase(t, check, "SELECT", map[string]outcome{
			"the server's timeout": {waits("SELECT", 300*ms), Pass, "299ms"},
			"no timeout":           {waits("SELECT", time.Hour), Fail, "none was"},
			"a login without one":  {waits("login", time.Hour), Fail, "none was"},
			"a blocking read":      {waits("BLPOP", time.Hour), Inconclusive, "0 calls to db stalled"},
		})
	}
}

func TestRecoversNamesAStaleAddress(t *testing.T) {
	s := newStory().phase("moved", time.Second, "dns_moved").every(pace, says(502, "!connect"))
	s.want(t, &Recovers{}, Fail, "the old address of db")
}

func TestAttemptsToConnectAreCounted(t *testing.T) {
	connects := func(n int) func(visit) { return says(502, strings.Repeat("!connect; ", n-1)+"!connect") }
	for name, row := range map[string]outcome{
		"two":                            {connects(2), Pass, "2 attempts"},
		"three":                          {connects(3), Fail, "made 3 attempts"},
		"one":                            {connects(1), Fail, "after 1 attempt"},
		"the first met a cut connection": {firstThen(3, connects(1), connects(2)), Pass, "2 attempts"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory().phase("outage", time.Second, "refuse").every(pace, row.target)
			s.want(t, &Retries{Calls: toDB, MinAttempts: 2, MaxAttempts: 2}, row.want, row.says)
			s.want(t, &BreakerOpens{Calls: Calls{Proxy: "db", Match: &Match{Path: "/rows"}}}, Inconclusive, "cannot be counted")
		})
	}
	s := emptyStory().phase("healthy", time.Second).every(pace, says(200, "GET a; GET b; GET c"))
	s.phase("outage", time.Second, "refuse").every(pace, connects(3))
	s.want(t, &Retries{Calls: toDB, MaxAttempts: 1}, Inconclusive, "before asking for any work")
}
