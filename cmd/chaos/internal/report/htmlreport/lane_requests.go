package htmlreport

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report/timeline"
)

const (
	requestsHeight = 190.0
	// Past manyRequests, marks of a class are kept further apart, which bounds the drawing however many there are.
	manyRequests = 20_000
	// tileSize is about the least that a finger can hit.
	tileSize = 24
)

var requestMarks = [...]struct{ class, mark, legend string }{
	timeline.OK:          {"ok", dotMark, "2xx or 3xx"},
	timeline.ClientError: {"client-error", squareMark, "4xx"},
	timeline.ServerError: {"server-error", triangleMark, "5xx"},
	timeline.TimedOut:    {"timed-out", crossMark, "timed out"},
	timeline.Failed:      {"failed", plusMark, "cut or refused"},
	timeline.Unfinished:  {"unfinished", dashMark, "unfinished"},
	fellBack:             {"fell-back", circleMark, "fallback-like"},
}

// latencyScale is logarithmic, between two powers of ten.
type latencyScale struct {
	top       float64
	low, high time.Duration
}

func newLatencyScale(h *history.History, top float64) latencyScale {
	s := latencyScale{top, time.Millisecond, 100 * time.Millisecond}
	for _, request := range h.AllRequests().From(0) {
		latency := timeline.Latency(h, request)
		if latency < s.low {
			s.low = 100 * time.Microsecond
		}
		for latency > s.high && s.high < 1000*time.Second {
			s.high *= 10
		}
	}
	return s
}

func (s latencyScale) y(latency time.Duration) float64 {
	share := math.Log(float64(min(max(latency, s.low), s.high))/float64(s.low)) / math.Log(float64(s.high/s.low))
	return s.top + requestsHeight*(1-share)
}

func (c *chart) requestLane() {
	top := c.lane("lane", "Requests", requestsHeight, laneGap+4)
	c.label("sub", "by latency", 0, top+26, 100)
	c.latency = newLatencyScale(c.h, top)
	for latency := c.latency.low; latency <= c.latency.high; latency *= 10 {
		y := c.latency.y(latency)
		c.shape("grid", line(plotLeft, y, plotRight, y), "")
		text := display.Duration(latency)
		if latency > time.Minute {
			text = inSeconds(latency)
		}
		c.label("tick end", text, plotLeft-6, y, 50)
	}
	c.plotRequests(top)
}

// plotRequests keeps nothing for each request, since there may be millions.
func (c *chart) plotRequests(top float64) {
	var paths [len(requestMarks)]strings.Builder
	var counts [len(requestMarks)]int
	spacing := 1
	if c.requests.Len() > manyRequests {
		spacing = 4
	}
	drawn, tiles, cells := map[[3]int]bool{}, map[[2]int]int{}, make([]timeline.Requests, c.grid.Cells)
	for i, r := range c.requests.From(0) {
		class, latency := c.classOf(r), timeline.Latency(c.h, r)
		x, y := c.x(r.Due), c.latency.y(latency)
		counts[class]++
		cells[c.grid.Cell(r.Due)].Add(c.h, r)
		c.offerForTile(tiles, tile{x, y, i, class, latency})
		if spot := [3]int{int(class), int(x) / spacing, int(y) / spacing}; !drawn[spot] {
			drawn[spot] = true
			paths[class].WriteString(stamp(requestMarks[class].mark, x, y))
		}
		if kind := (pageKind{r.Traffic, class}); pictured(r) && len(c.pictures[kind]) < maxEvents {
			c.pictures[kind] = append(c.pictures[kind], i)
		}
	}
	legendY := top + 50
	for class, m := range requestMarks {
		if counts[class] > 0 {
			c.shape(m.class, paths[class].String(), "")
			c.shape(m.class, stamp(m.mark, 5, legendY), display.Count(counts[class], "request"))
			c.label("sub", m.legend, 15, legendY, 100)
			legendY += 18
		}
	}
	for i, cell := range cells {
		if cell.Count > 0 {
			c.tip(i, top, requestsHeight, fmt.Sprintf("%s, %s, slowest %s",
				display.Count(cell.Count, "request"), display.Count(cell.Errors, "error"), display.Duration(cell.Slowest)))
		}
	}
}

// tile is a square of the lane, which opens one of the requests in it. x and y are its centre.
type tile struct {
	x, y    float64
	request int
	class   timeline.Class
	latency time.Duration
}

// offerForTile lets a request stand for its tile if it went worse than the others there, or as badly and took longer.
// places gives the index of each tile in c.tiles.
func (c *chart) offerForTile(places map[[2]int]int, offer tile) {
	key := [2]int{int(offer.x) / tileSize, int(offer.y) / tileSize}
	offer.x, offer.y = (float64(key[0])+0.5)*tileSize, (float64(key[1])+0.5)*tileSize
	i, taken := places[key]
	if !taken {
		places[key] = len(c.tiles)
		c.tiles = append(c.tiles, offer)
	} else if rival := c.tiles[i]; cmp.Or(gravity[offer.class]-gravity[rival.class], cmp.Compare(offer.latency, rival.latency)) > 0 {
		c.tiles[i] = offer
	}
}

var gravity = [len(requestMarks)]int{
	timeline.Unfinished: 1, fellBack: 1, timeline.ClientError: 2, timeline.ServerError: 3, timeline.TimedOut: 3, timeline.Failed: 3,
}

// tip lays a tooltip over one cell of a lane.
func (c *chart) tip(cell int, top, height float64, text string) {
	from, to := c.grid.At(cell), c.grid.At(cell+1)
	c.shape("tip", box(c.x(from), top, c.x(to), top+height), c.during(history.Span{Start: from, End: to})+"\n"+text)
}
