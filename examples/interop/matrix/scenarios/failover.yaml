extends: _target.yaml
name: Calls move to the standby
vars:
  settings: -standby ${proxy.standby.url} -attempts 2

proxies:
  standby:
    stub: {json: {ok: true}}

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 1800ms
    faults:
      - {proxy: dependency, error: 503}
    expect:
      - fails_over: {from: dependency, to: standby, within: 1s}
