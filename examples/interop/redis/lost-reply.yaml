# chaos run examples/interop/redis/lost-reply.yaml
# Add --var retries=true, which is go-redis's default, to see one click put two items in a basket.
name: A lost reply adds no second item
extends: _shop.yaml

traffic:
  add:
    request: POST /baskets/${request.id}/items

phases:
  - name: lost replies
    for: 2s
    faults:
      - {drop: reset, at: response, match: {command: INCR}, first: 1}
    expect:
      - responses: {status: 200, json: {items: 1}} # the count that Redis itself gave
  - name: recovery
    for: 2s
    expect:
      - recovers: {within: 1s}
