package assert

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/format"
)

// alertThreads tells which sightings are about one alert, from one source to one receiver. It gives each the index
// of the first sighting of its thread.
func alertThreads(h *history.History) []int {
	threads := make([]int, len(h.Alerts))
	known := map[string]int{}
	// open holds the latest message of each thread that has only text, and is firing.
	var open []int
	for _, i := range inTimeOrder(h) {
		alert := &h.Alerts[i]
		key := fmt.Sprintf("%q", []string{alert.Source, alert.Receiver, alert.Name, labelText(alert.Labels), alert.Incident})
		if onlyText(alert) {
			key += cmp.Or(strings.TrimSpace(titleState.ReplaceAllString(alert.Title, "")), strings.Join(subjectWords(alert.Text), " "))
		}
		thread, repeated := known[key]
		if !repeated {
			thread = i
		}
		if onlyText(alert) {
			own := slices.IndexFunc(open, func(j int) bool { return threads[j] == thread })
			if own < 0 && (!repeated || alert.Title != "") {
				own = continued(h, open, alert)
			}
			if own >= 0 {
				thread = threads[open[own]]
				open = slices.Delete(open, own, own+1)
			}
			if alert.State == history.AlertFiring {
				open = append(open, i)
			}
		}
		threads[i], known[key] = thread, thread
	}
	return threads
}

func inTimeOrder(h *history.History) []int {
	order := make([]int, len(h.Alerts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(h.Alerts[i].At, h.Alerts[j].At) })
	return order
}

// onlyText reports whether nothing but its text tells what a sighting is about.
func onlyText(alert *history.Alert) bool {
	return alert.Name == "" && len(alert.Labels) == 0 && alert.Incident == "" && alert.Text != ""
}

func sameChannel(a, b *history.Alert) bool { return a.Source == b.Source && a.Receiver == b.Receiver }

// continued returns the place in open of the message that an alert follows up, or -1. A title follows one of its own
// group, whose common values shrink and grow as alerts join and leave. Other text resolves the message most like it.
func continued(h *history.History, open []int, alert *history.Alert) int {
	best, most := -1, 0
	for place, i := range open {
		earlier := &h.Alerts[i]
		if !sameChannel(alert, earlier) || !mayBeOneGroup(alert, earlier) {
			continue
		}
		var shared int
		if alert.Title != "" && earlier.Title != "" {
			now, then := parseTitle(alert.Title), parseTitle(earlier.Title)
			// A resolution that has more in common than several firing alerts had may be about only some of them.
			mayGrow := alert.State == history.AlertFiring || then.firing <= 1
			if isSubset(now.common, then.common) || mayGrow && isSubset(then.common, now.common) {
				shared = 1 + min(len(now.common), len(then.common))
			}
		} else if alert.State == history.AlertResolved {
			theirs := subjectWords(earlier.Text)
			shared = len(slices.DeleteFunc(subjectWords(alert.Text), func(word string) bool { return !slices.Contains(theirs, word) }))
		}
		if shared > most {
			best, most = place, shared
		}
	}
	return best
}

// mayBeOneGroup is false for two titles whose group labels differ.
func mayBeOneGroup(a, b *history.Alert) bool {
	return a.Title == "" || b.Title == "" || slices.Equal(parseTitle(a.Title).group, parseTitle(b.Title).group)
}

// sameAlert reports whether sightings from two sources may be of one alert. Prometheus adds labels as it sends one.
func sameAlert(a, b *history.Alert) bool {
	if a.Name == "" {
		a, b = b, a
	}
	switch {
	case b.Name != "":
		return a.Name == b.Name && (includes(a.Labels, b.Labels) || includes(b.Labels, a.Labels))
	case a.Name == "":
		return mayBeOneGroup(a, b) && (isSubset(subjectWords(a.Text), subjectWords(b.Text)) || isSubset(subjectWords(b.Text), subjectWords(a.Text)))
	}
	values := strings.Fields(a.Name)
	for _, value := range a.Labels {
		values = append(values, strings.Fields(value)...)
	}
	shown := parseTitle(b.Title).values()
	return isSubset(shown, values) || isSubset(values, shown)
}

func includes(labels, part map[string]string) bool {
	for name, value := range part {
		if labels[name] != value {
			return false
		}
	}
	return true
}

func isSubset(part, all []string) bool {
	return !slices.ContainsFunc(part, func(word string) bool { return !slices.Contains(all, word) })
}

// A groupTitle is the default title of Alertmanager and Grafana: "[FIRING:2] group values (other common values)".
type groupTitle struct {
	firing        int
	group, common []string
}

var titleState = regexp.MustCompile(`^.*?\[(?:FIRING(?::(\d+))?|RESOLVED)[^\]]*\]`)

func parseTitle(title string) (t groupTitle) {
	state := titleState.FindStringSubmatch(title)
	if state == nil {
		return t
	}
	t.firing, _ = strconv.Atoi(state[1]) // It is 0 where the title has no count.
	group, common, _ := strings.Cut(title[len(state[0]):], "(")
	t.group, t.common = strings.Fields(group), strings.Fields(strings.TrimSuffix(common, ")"))
	return t
}

func (t groupTitle) values() []string { return slices.Concat(t.group, t.common) }

// subjectWords are the words of a message, but for those that tell its state.
func subjectWords(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(titleState.ReplaceAllString(text, "")), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	return slices.DeleteFunc(words, func(word string) bool { return word == "firing" || word == "resolved" })
}

func describeAlert(alert *history.Alert) string {
	if alert.Name == "" {
		return format.Quote(cmp.Or(alert.Title, alert.Text))
	}
	return alert.Name + labelText(alert.Labels)
}

// AlertThreads tells which of a history's alerts are sightings of one alert, from one source to one receiver, as the
// checks take them. For each it gives the index of the first such sighting.
func AlertThreads(h *history.History) []int { return alertThreads(h) }
