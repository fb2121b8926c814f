package record

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
)

const (
	// SearchedContent is how much of a call is searched for ids. It holds a batch of some thousand records.
	SearchedContent = 1 << 20
	// unmistakableLength is that of an id which no count, price or time is likely to equal.
	unmistakableLength = 8
	// maxSightings bounds the records of an id such as 1, which may be in every call.
	maxSightings = 100
)

// idWatch fills in a [history.IDWatch]. It is only used while changes are applied.
type idWatch struct {
	index   int
	proxy   string
	extract func(history.Response) string
	// known has the ids from answers, by their last word.
	known map[word][]madeID
	// A call may hold an id before the answer does. So calls are remembered, by word, for between one and two times
	// as long as a request can take.
	recent, older map[word][]place
	recentSince   history.Time
	patience      time.Duration
	contexts      map[word]int
}

type madeID struct {
	// index is its position in the watch's IDs.
	index        int
	traffic      string
	words        []word
	unmistakable bool
	// since is when its request was sent. Before that, the target cannot have made it.
	since history.Time
}

type searchedCall struct {
	index int
	start history.Time
	words []word
}

// place is one word of a call.
type place struct {
	*searchedCall
	at int
}

// WatchIDs follows the ids that extract finds in answers into the calls through a proxy, which must keep their
// content. No request may take longer than patience.
func (r *Recorder) WatchIDs(proxy, path string, patience time.Duration, extract func(history.Response) string) {
	r.Update(func(h *history.History) {
		r.idWatches = append(r.idWatches, &idWatch{
			index: len(h.IDWatches), proxy: proxy, extract: extract, patience: patience,
			known: map[word][]madeID{}, recent: map[word][]place{}, contexts: map[word]int{},
		})
		h.IDWatches = append(h.IDWatches, history.IDWatch{Proxy: proxy, Path: path})
	})
}

func (w *idWatch) noteAnswer(h *history.History, request history.Request, body string) {
	text := w.extract(history.Response{Body: body})
	watch := &h.IDWatches[w.index]
	id := madeID{
		index: len(watch.IDs), traffic: request.Traffic, since: request.Sent,
		words: wordsOf([]byte(text)), unmistakable: len(text) >= unmistakableLength,
	}
	if len(id.words) == 0 {
		return
	}
	last := id.words[len(id.words)-1]
	for _, earlier := range w.known[last] {
		switch {
		case !slices.Equal(earlier.words, id.words):
		case earlier.traffic == id.traffic:
			watch.IDs = append(watch.IDs, history.MadeID{Request: request.ID, Repeated: true})
			return
		default:
			// The steps of a journey may each tell of the same order.
			id.since = min(id.since, earlier.since)
		}
	}
	w.known[last], watch.IDs = append(w.known[last], id), append(watch.IDs, history.MadeID{Request: request.ID})
	for _, p := range slices.Concat(w.older[last], w.recent[last]) {
		w.compare(watch, id, p)
	}
}

func (w *idWatch) noteCall(h *history.History, call *faultproxy.Call, record *openCall) {
	watch := &h.IDWatches[w.index]
	watch.Partial = watch.Partial || len(call.Content) >= SearchedContent
	if record.Start > w.recentSince+w.patience {
		w.older, w.recent, w.recentSince = w.recent, map[word][]place{}, record.Start
	}
	searched := &searchedCall{record.index, record.Start, wordsOf(slices.Concat([]byte(call.Path+"\n"+string(call.Header)+"\n"), call.Content))}
	for at, word := range searched.words {
		w.recent[word] = append(w.recent[word], place{searched, at})
		for _, id := range w.known[word] {
			w.compare(watch, id, place{searched, at})
		}
	}
}

// compare notes a sighting if the id ends at that place.
func (w *idWatch) compare(watch *history.IDWatch, id madeID, p place) {
	first := p.at + 1 - len(id.words)
	if p.start < id.since || first < 0 || !slices.Equal(p.words[first:p.at+1], id.words) {
		return
	}
	made, sighting := &watch.IDs[id.index], history.Sighting{Call: p.index}
	if len(made.Sightings) == maxSightings {
		made.Partial = true
		return
	}
	if !id.unmistakable {
		var before word
		if first > 0 {
			before = p.words[first-1]
		}
		if w.contexts[before] == 0 {
			w.contexts[before] = len(w.contexts) + 1
		}
		sighting.Context = w.contexts[before]
	}
	if !slices.Contains(made.Sightings, sighting) {
		made.Sightings = append(made.Sightings, sighting)
	}
}
