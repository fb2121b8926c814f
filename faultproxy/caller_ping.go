package faultproxy

import "github.com/chaos/chaos/faultproxy/internal/h2"

// Clients have one or two PINGs under way. Past this many the proxy answers, so that a flood ties up nothing.
const maxPassedPings = 16

// passPing lets the upstream answer a caller's keepalive PING, so that one which is frozen, or which punishes
// frequent pings, is met as it is. It returns false to have the proxy answer. Under a fault it does, since the
// upstream would then take a ping for a held call as one on an idle connection.
func (u *upstreams) passPing(data h2.Ping) bool {
	s, upstream := u.session, u.latestHTTP2.Load()
	if upstream == nil || upstream.Ended() || len(s.faults().faults) > 0 || u.passedPings.Load() >= maxPassedPings {
		return false
	}
	u.passedPings.Add(1)
	s.spawn(func() {
		defer u.passedPings.Add(-1)
		<-upstream.Ping(data)
		u.caller.AnswerPing(data)
	})
	return true
}
