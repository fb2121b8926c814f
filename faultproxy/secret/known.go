package secret

import (
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// formsOf maps each way in which a value may be written to the value.
func formsOf(values []string) map[string]string {
	plain := map[string]string{}
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	for _, value := range values {
		inJSON, _ := json.Marshal(value) // A string always has a JSON form.
		for _, form := range []string{
			url.QueryEscape(value), url.PathEscape(value), url.User(value).String(), html.EscapeString(value),
			unquoted(strconv.Quote(value)), unquoted(string(inJSON)), strings.ReplaceAll(unquoted(string(inJSON)), "/", `\/`),
			strings.ReplaceAll(value, `'`, `'\''`),
		} {
			plain[form] = value
		}
	}
	for _, value := range values {
		plain[value] = value
	}
	delete(plain, "")
	return plain
}

func (m Masker) knownIn(text string) []span {
	// A password is often the name of its database, and a URL without its scheme no longer loads.
	return slices.DeleteFunc(m.forms.find(text), func(s span) bool { return schemeLength(text[s.start:]) >= s.end-s.start })
}

// automaton is Aho and Corasick's: it finds any number of words in one pass. Its states are the words' prefixes,
// and state 0 is the empty one.
type automaton struct {
	first [256]int32
	next  map[edge]int32
	// fallback is the state of the longest proper suffix of a state, and longest the length of the longest word that ends in it.
	fallback, longest []int32
}

// edge is a state and the byte that follows it.
type edge uint64

func edgeFrom(state int32, c byte) edge { return edge(state)<<8 | edge(c) }

func newAutomaton(words map[string]string) *automaton {
	if len(words) == 0 {
		return nil
	}
	type cursor struct {
		rest  string
		state int32
	}
	var cursors []cursor
	for word := range words {
		cursors = append(cursors, cursor{rest: word})
	}
	a := &automaton{next: map[edge]int32{}, fallback: []int32{0}, longest: []int32{0}}
	// All words advance together, since a state's fallback is among the shorter ones.
	for depth := int32(1); len(cursors) > 0; depth++ {
		for i, c := range cursors {
			cursors[i] = cursor{c.rest[1:], a.extend(c.state, c.rest[0])}
			if len(c.rest) == 1 {
				a.longest[cursors[i].state] = depth
			}
		}
		cursors = slices.DeleteFunc(cursors, func(c cursor) bool { return c.rest == "" })
	}
	return a
}

// extend returns the state that follows on c, which it adds if it is new.
func (a *automaton) extend(state int32, c byte) int32 {
	if next, ok := a.next[edgeFrom(state, c)]; ok {
		return next
	}
	added, fallback := int32(len(a.fallback)), int32(0)
	if state == 0 {
		a.first[c] = added
	} else {
		fallback = a.step(a.fallback[state], c)
	}
	a.next[edgeFrom(state, c)] = added
	a.fallback, a.longest = append(a.fallback, fallback), append(a.longest, a.longest[fallback])
	return added
}

func (a *automaton) step(state int32, c byte) int32 {
	for ; state != 0; state = a.fallback[state] {
		if next, ok := a.next[edgeFrom(state, c)]; ok {
			return next
		}
	}
	return a.first[c]
}

func (a *automaton) find(text string) []span {
	if a == nil {
		return nil
	}
	var found []span
	state := int32(0)
	for i := range len(text) {
		state = a.step(state, text[i])
		if length := int(a.longest[state]); length > 0 {
			found = append(found, span{start: i + 1 - length, end: i + 1, known: true})
		}
	}
	return merged(found)
}
