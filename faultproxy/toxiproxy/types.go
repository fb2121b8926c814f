package toxiproxy

import (
	"time"

	"github.com/chaos/chaos/faultproxy"
)

// attributes are the settings of one type of toxic. Toxiproxy takes any number, so those out of range are clamped.
type attributes interface {
	// fault is nil if these settings do nothing.
	fault() *faultproxy.Fault
}

var types = map[string]func() attributes{
	"bandwidth":   func() attributes { return new(bandwidth) },
	"latency":     func() attributes { return new(latency) },
	"limit_data":  func() attributes { return new(limitData) },
	"noop":        func() attributes { return new(noop) },
	"packet_loss": func() attributes { return new(packetLoss) },
	"reset_peer":  func() attributes { return new(resetPeer) },
	"slicer":      func() attributes { return new(slicer) },
	"slow_close":  func() attributes { return new(slowClose) },
	"timeout":     func() attributes { return new(timeout) },
}

// largest is 31 years in milliseconds or a terabyte in bytes, and overflows in no unit.
const largest = 1e12

func scale[T ~int64](amount int64, unit T) T { return T(min(max(amount, 0), largest)) * unit }

func size(bytes int64) faultproxy.Size { return scale(bytes, faultproxy.Size(1)) }

type bandwidth struct {
	Rate int64 `json:"rate"`
}

func (b bandwidth) fault() *faultproxy.Fault {
	return &faultproxy.Fault{Bandwidth: scale(b.Rate, faultproxy.Rate(1000)), Hang: b.Rate <= 0}
}

type latency struct {
	Latency int64 `json:"latency"`
	Jitter  int64 `json:"jitter"`
}

func (l latency) fault() *faultproxy.Fault {
	return &faultproxy.Fault{
		Latency: &faultproxy.Latency{Delay: scale(l.Latency, time.Millisecond)},
		Jitter:  scale(l.Jitter, time.Millisecond),
	}
}

type limitData struct {
	Bytes int64 `json:"bytes"`
}

func (l limitData) fault() *faultproxy.Fault { return &faultproxy.Fault{Truncate: new(size(l.Bytes))} }

type noop struct{}

func (noop) fault() *faultproxy.Fault { return nil }

type packetLoss struct {
	LossRate    float64 `json:"loss_rate"`
	Correlation float64 `json:"correlation"`
}

func (p packetLoss) fault() *faultproxy.Fault {
	if p.LossRate <= 0 {
		return nil
	}
	share := func(value float64) faultproxy.Probability { return faultproxy.Probability(min(max(value, 0), 1)) }
	return &faultproxy.Fault{Loss: &faultproxy.Loss{Rate: share(p.LossRate), Correlation: share(p.Correlation)}}
}

type resetPeer struct {
	Timeout int64 `json:"timeout"`
}

func (r resetPeer) fault() *faultproxy.Fault {
	fault := &faultproxy.Fault{Drop: faultproxy.Reset}
	if r.Timeout > 0 {
		fault.Latency = &faultproxy.Latency{Delay: scale(r.Timeout, time.Millisecond)}
	}
	return fault
}

type slicer struct {
	AverageSize   int64 `json:"average_size"`
	SizeVariation int64 `json:"size_variation"`
	Delay         int64 `json:"delay"`
}

func (s slicer) fault() *faultproxy.Fault {
	return &faultproxy.Fault{Slice: &faultproxy.Slice{
		Size: max(size(s.AverageSize), 1), Variation: size(s.SizeVariation), Delay: scale(s.Delay, time.Microsecond),
	}}
}

type slowClose struct {
	Delay int64 `json:"delay"`
}

func (s slowClose) fault() *faultproxy.Fault {
	if s.Delay <= 0 {
		return nil
	}
	return &faultproxy.Fault{SlowClose: scale(s.Delay, time.Millisecond)}
}

type timeout struct {
	Timeout int64 `json:"timeout"`
}

func (t timeout) fault() *faultproxy.Fault {
	return &faultproxy.Fault{Hang: true, Discard: true, CloseAfter: scale(t.Timeout, time.Millisecond)}
}
