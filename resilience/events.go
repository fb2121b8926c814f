package resilience

import (
	"context"
	"log/slog"
	"time"
)

// EventKind says what an [Event] reports. More kinds may be added.
type EventKind string

// The kinds of event, with the fields that each sets.
const (
	EventAttempt     EventKind = "attempt"      // an attempt returned: Outcome, Duration, Endpoint, Err
	EventRejected    EventKind = "rejected"     // an attempt was not made: Err
	EventRetry       EventKind = "retry"        // Attempt will follow a pause of Duration, because of Err
	EventGaveUp      EventKind = "gave_up"      // no retry will follow Attempt: Err
	EventHedge       EventKind = "hedge"        // Attempt started beside a slow one
	EventFallback    EventKind = "fallback"     // a fallback or stale value was served, because of Err
	EventStateChange EventKind = "state_change" // the breaker moved: From, To
	EventEjected     EventKind = "ejected"      // calls to Endpoint kept failing
	EventRestored    EventKind = "restored"     // a trial call to the ejected Endpoint succeeded
	EventUnhealthy   EventKind = "unhealthy"    // health checks of Endpoint kept failing: Err
	EventHealthy     EventKind = "healthy"      // they pass again
	EventShed        EventKind = "shed"         // [Shed] turned a request away: Err
)

// An Event is something that a policy did.
type Event struct {
	Kind EventKind
	// Policy is the policy's name, and Key its key in a [Group].
	Policy, Key string

	Outcome  Outcome
	Attempt  int
	Duration time.Duration
	From, To State
	Endpoint string
	Err      error
}

func (p *Policy) emit(e Event) {
	if p.onEvent != nil {
		e.Policy, e.Key = p.name, p.key
		p.onEvent(e)
	}
}

// LogEvents returns a [Config.OnEvent] that writes to logger. A breaker opening or an endpoint going
// out of service is a warning, and the way back is information. Events of single calls are at debug
// level, so an outage does not flood the log.
func LogEvents(logger *slog.Logger) func(Event) {
	return func(e Event) {
		if ctx, level := context.Background(), e.level(); logger.Enabled(ctx, level) {
			logger.LogAttrs(ctx, level, "resilience: "+string(e.Kind), e.attrs()...)
		}
	}
}

func (e Event) level() slog.Level {
	switch {
	case e.Kind == EventEjected, e.Kind == EventUnhealthy, e.Kind == EventStateChange && e.To == Open:
		return slog.LevelWarn
	case e.Kind == EventRestored, e.Kind == EventHealthy, e.Kind == EventStateChange:
		return slog.LevelInfo
	}
	return slog.LevelDebug
}

func (e Event) attrs() []slog.Attr {
	attrs := []slog.Attr{slog.String("policy", e.Policy)}
	add := func(wanted bool, attr slog.Attr) {
		if wanted {
			attrs = append(attrs, attr)
		}
	}
	add(e.Key != "", slog.String("key", e.Key))
	add(e.Kind == EventAttempt, slog.String("outcome", e.Outcome.String()))
	add(e.Kind == EventStateChange, slog.String("from", e.From.String()))
	add(e.Kind == EventStateChange, slog.String("to", e.To.String()))
	add(e.Attempt != 0, slog.Int("attempt", e.Attempt))
	add(e.Duration != 0, slog.Duration("duration", e.Duration))
	add(e.Endpoint != "", slog.String("endpoint", e.Endpoint))
	add(e.Err != nil, slog.Any("error", e.Err))
	return attrs
}
