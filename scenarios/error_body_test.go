package scenarios_test

import "testing"

func TestEmptyErrorBodyDiffersFromNone(t *testing.T) {
	faults := load(t, `
proxies:
  payments: {upstream: "http://127.0.0.1:1"}
target: http://127.0.0.1:2
traffic:
  home: {request: GET /}
phases:
  - for: 1s
    faults:
      - {error: 503}
      - {error: {status: 503, body: text}}
      - {error: {status: 503, body: ""}}
`).Phases[1].Faults // the baseline comes first
	equal(t, []bool{faults[0].Error.NoBody, faults[1].Error.NoBody, faults[2].Error.NoBody}, []bool{false, false, true})
}
