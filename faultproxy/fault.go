package faultproxy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/keyed"
)

// Fault is one or more effects, and the selectors that say which calls get them.
type Fault struct {
	// ID names the fault in [Call.Hits] and [Call.Holds]. Empty means its String.
	ID string `yaml:"-" json:"id"`

	Latency   *Latency      `yaml:"latency" doc:"Delay each exchange once; on TCP, a delay line."`
	Jitter    time.Duration `yaml:"jitter" doc:"Vary a fixed latency evenly by up to this much either way."`
	Slow      time.Duration `yaml:"slow" chaos:"positive" doc:"Keep the server busy with each statement for this long, so that its statement timeout can fire. On HTTP and Redis it is latency."`
	Error     *Reply        `yaml:"error" doc:"Answer with this HTTP status, this database error, or this whole reply."`
	Hang      bool          `yaml:"hang" doc:"Take the request and say nothing until the fault ends."`
	Drop      Drop          `yaml:"drop" doc:"End the connection with a reset, a close or a graceful goaway; silent leaves the open connections dead for good."`
	Refuse    bool          `yaml:"refuse" doc:"Cut live connections and refuse new ones."`
	Blackhole bool          `yaml:"blackhole" doc:"Make connecting time out, and silence live connections (Linux only)."`
	Bandwidth Rate          `yaml:"bandwidth" doc:"Limit each response body or TCP connection to this rate, such as 64KB/s."`
	Slice     *Slice        `yaml:"slice" doc:"Deliver the stream in small pieces."`
	Truncate  *Size         `yaml:"truncate" doc:"Close after this many bytes of the response body or TCP stream."`
	Corrupt   Corruption    `yaml:"corrupt" doc:"Damage this share of the bytes; true means 1%."`
	SlowClose time.Duration `yaml:"slow_close" chaos:"positive" doc:"Put off the end of the response or TCP stream by this long."`
	TLS       Handshake     `yaml:"tls" doc:"Break the TLS handshake in this way."`
	DNS       Lookup        `yaml:"dns" doc:"Break the lookup of the dependency's name in this way. It needs a service with intercept: true."`

	At          Placement    `yaml:"at" doc:"Where latency, error, hang and drop strike: request (the default), response or body."`
	Match       *Match       `yaml:"match" doc:"Hit only calls like this."`
	Probability *Probability `yaml:"probability" doc:"The share of calls, or of TCP connections, to hit, as 0.3 or 30%. The default is all."`
	First       int          `yaml:"first" chaos:"positive" doc:"Hit only the first so many."`
	Direction   Direction    `yaml:"direction" doc:"On TCP, the bytes to act on: upstream, downstream or both."`

	// Scope is a second Match that a call must also meet, with the rules of [Config.Scope].
	Scope *Match `yaml:"-" json:"scope"`
	// Seed, unless zero, takes the place of [Config.Seed] for this fault.
	Seed uint64 `yaml:"-" json:"seed"`
	// Discard makes Hang on TCP throw bytes away. When the fault ends, the connections that it selected are closed.
	Discard bool `yaml:"-" json:"discard"`
	// CloseAfter, with Discard, closes a connection once no byte has come for this long. Zero means never.
	CloseAfter time.Duration `yaml:"-" json:"close_after"`
	// Loss throws away some of the reads of a TCP stream.
	Loss *Loss `yaml:"-" json:"loss"`
}

// Validate reports what is wrong with f on any proxy. [Config.Check] adds the rules of one proxy.
func (f Fault) Validate() error {
	if len(f.effects()) == 0 {
		return fmt.Errorf("a fault needs an effect: one of %s", strings.Join(effectKeys(), ", "))
	}
	return cmp.Or(f.validateValues(), f.validateCombination())
}

func (f Fault) validateValues() error {
	if f.Jitter < 0 || f.Slow < 0 || f.SlowClose < 0 || f.CloseAfter < 0 || f.Bandwidth < 0 || f.First < 0 || f.Truncate != nil && *f.Truncate < 0 {
		return errors.New("a fault's durations, sizes and counts cannot be negative")
	}
	if !Probability(f.Corrupt).valid() || f.Probability != nil && !f.Probability.valid() {
		return errors.New("probability and corrupt must be from 0 to 1")
	}
	return cmp.Or(
		validateAll(f.Latency, f.Error, f.Slice, f.Loss, f.Match, f.Scope),
		validateEnum("drop", f.Drop), validateEnum("tls", f.TLS), validateEnum("dns", f.DNS),
		validateEnum("at", f.At), validateEnum("direction", f.Direction),
	)
}

func (f Fault) validateCombination() error {
	endings := count(f.Error != nil, f.Hang, f.Drop != "")
	switch {
	case endings > 1:
		return errors.New("error, hang and drop exclude each other; write one fault for each, with a probability or a match")
	case (f.Refuse || f.Blackhole || f.TLS != "" || f.DNS != "" || f.Drop == Silent) && len(f.effects()) > 1:
		return errors.New("refuse, blackhole, tls, dns and drop: silent stop the connection, so they take no other effect in the same fault")
	case (f.Refuse || f.Blackhole) && (f.Match != nil || f.Probability != nil || f.First > 0 || f.Direction != ""):
		return errors.New("refuse and blackhole act on the whole port, so they take no selector; use drop or hang for some calls only")
	case f.TLS != "" && (f.Direction != "" || f.Match != nil && !slices.Equal(f.Match.keys(), []string{"host"})):
		return errors.New("a handshake comes before any request, so tls takes no direction and can match only a host")
	case f.Jitter > 0 && (f.Latency == nil || f.Latency.P50 > 0):
		return errors.New("jitter needs a fixed latency, such as latency: 300ms")
	case f.At != "" && endings == 0 && f.Latency == nil && f.Slow == 0:
		return errors.New("at places latency, error, hang and drop, and this fault has none of them")
	case f.At != "" && f.Direction != "":
		return errors.New("give at or direction, not both")
	case f.Discard && !f.Hang, f.CloseAfter > 0 && !f.Discard:
		return errors.New("discard needs hang, and close_after needs discard")
	}
	return nil
}

// Check reports why a proxy with this configuration cannot inject f, or nil if it can.
func (c Config) Check(f Fault) error {
	if err := f.Validate(); err != nil {
		return err
	}
	if err := c.handler().checkFault(&f); err != nil {
		return err
	}
	for _, e := range f.effects() {
		if e.check == nil {
			continue
		}
		if err := e.check(c, &f); err != nil {
			return err
		}
	}
	return nil
}

// String describes f in a few words, as in "error 503 on POST /pay (30%)".
func (f Fault) String() string {
	var parts []string
	for _, e := range f.effects() {
		parts = append(parts, strings.TrimSpace(e.key+" "+e.describe(&f)))
	}
	text := strings.Join(parts, ", ")
	if f.At != "" && f.At != AtRequest {
		text += " at " + string(f.At)
	}
	if f.Direction == Both {
		text += " both ways"
	} else if f.Direction != "" {
		text += " " + string(f.Direction)
	}
	if f.Match != nil {
		text += " on " + f.Match.String()
	}
	if f.Probability != nil {
		text += fmt.Sprintf(" (%v)", *f.Probability)
	}
	if f.First > 0 {
		text += fmt.Sprintf(" (first %d)", f.First)
	}
	return text
}

// MarshalJSON writes the keys of a scenario file. A struct that embeds Fault inherits it, and loses its other fields.
func (f Fault) MarshalJSON() ([]byte, error) { return keyed.Marshal(f) }

// UnmarshalJSON reads the keys and short forms of a scenario file, and refuses unknown keys.
func (f *Fault) UnmarshalJSON(data []byte) error { return keyed.Unmarshal(data, f) }
