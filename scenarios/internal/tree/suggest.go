package tree

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

const (
	// longestWord is longer than any key, and bounds the cost of comparing.
	longestWord = 64
	// shortestPrefix is where a word cut short, such as "expe", stops fitting several keys by chance.
	shortestPrefix = 4
)

// Closest returns the choice that word is likely a slip for, or "".
func Closest(word string, choices []string) string {
	if len(word) > longestWord {
		return ""
	}
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, choice := range choices {
		a, b := normalize(word), normalize(choice)
		distance := levenshtein.Distance(a, b, nil)
		if min(len(a), len(b)) >= shortestPrefix && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) {
			distance = min(distance, 2)
		}
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
			distance = 1 // two letters changed places
		}
		if distance < bestDistance && distance*2 <= max(len(a), len(b)) {
			best, bestDistance = choice, distance
		}
	}
	return best
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "", "\u00a0", "")

func normalize(word string) string { return separators.Replace(strings.ToLower(word)) }

// Suggest words a hint for a word that is not among the choices: the closest one, or else all of them.
func (p *Problems) Suggest(word string, choices []string) string {
	if p.overflow || len(choices) == 0 {
		return "none is defined"
	}
	if closest := Closest(word, choices); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return "use one of " + strings.Join(choices, ", ")
}
