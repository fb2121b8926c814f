package scenarios_test

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

// loadsOrExplains holds for any input: it is refused with a place, or it resolves and its saved source loads.
func loadsOrExplains(t *testing.T, text string) (loaded bool) {
	if strings.Contains(text, "extends") {
		return false // it would read whatever file the input names
	}
	f, err := scenarios.Parse("s.yaml", []byte(text), scenarios.Options{})
	if err != nil {
		if !strings.HasPrefix(err.Error(), "s.yaml:") || strings.Contains(err.Error(), "\x1b") {
			t.Fatalf("%q\ngave %q", text, err)
		}
		return false
	}
	saved, err := scenarios.Parse("s.yaml", f.Source(), scenarios.Options{Values: f.Values()})
	if err != nil {
		t.Fatalf("%q\nwas saved as\n%s\nwhich gave %v", text, f.Source(), err)
	}
	equal(t, len(resolve(t, saved, nil).Expectations()), len(resolve(t, f, nil).Expectations()))
	return true
}

func seeds(t testing.TB) []string {
	return []string{
		strings.Replace(readFile(t, fixture), "extends:", "x-extend:", 1),
		clean,
		strings.NewReplacer("${env.CHAOS_TEST_A}", "abcdef", "${env.PWD}", "'${run.dir}'").Replace(withSecrets),
		prelude + "phases: [{for: 5s, faults: {proxy: pay, error: 503}, expect: [recovers, {command: 'a \"${env.A:-b c}\"'}]}]",
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { loadsOrExplains(t, text) })
}

func TestSeededMutations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	token := regexp.MustCompile(`(?s)[\w./%]+|.`)
	odd := []string{
		"", "0", "-1", "1e999", "99999999999999999999", "null", "[]", "{}", "[[a]]", "{a: b}", `""`, "*match", "&a", "<<", "!", "\t", "\n", "\x1b", "\xff",
		"${", "$${", "'${var.rate}'", "'${proxy..url}'", "'${request.id}'", "'${env.A:-${port.a}}'", ":", ",", "#", "---", "é",
	}
	loaded := 0
	for _, seed := range seeds(t) {
		for range 400_000 / (len(seed) + 1000) {
			tokens := token.FindAllString(seed, -1)
			for range 1 + random.IntN(2) {
				if i := random.IntN(len(tokens)); random.IntN(2) == 0 {
					tokens[i] = odd[random.IntN(len(odd))]
				} else {
					tokens[i] = tokens[random.IntN(len(tokens))]
				}
			}
			if loadsOrExplains(t, strings.Join(tokens, "")) {
				loaded++
			}
		}
	}
	if loaded < 20 {
		t.Errorf("only %d mutations loaded, so the later stages went untested", loaded)
	}
}

func FuzzRateReadsBack(f *testing.F) {
	for _, seed := range []string{"20/s", "600 per minute", "1/5s", "0.5 rps", "1/h", "1000000/s", "7/1.5 hours"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var rate, again scenarios.Rate
		if rate.UnmarshalText([]byte(text)) != nil {
			return
		}
		if err := again.UnmarshalText([]byte(rate.String())); err != nil || !(math.Abs(float64(again/rate)-1) < 1e-6) {
			t.Fatalf("%q is %v, which reads as %v, %v", text, rate, again, err)
		}
	})
}
