# chaos run examples/interop/postgres/failover.yaml
# Add --var leave_read_only=false to see the pool stay on the old primary.
name: Orders move to the new primary
extends: _shop.yaml

vars:
  shop_database: postgres://app@${proxy.db.addr},${proxy.standby.addr}/${var.database_name}?target_session_attrs=read-write

# One server plays both parts, so no replication needs setting up.
proxies:
  standby:
    upstream: ${var.database}

traffic:
  order:
    request: POST /orders/${request.id}

phases:
  - name: demoted
    for: 3s
    faults:
      - {proxy: db, error: read_only}
    expect:
      - fails_over: {from: db, to: standby, within: 1s}
      - responses: {status: 200}
  - name: afterwards
    for: 1s
    expect:
      - responses: {status: 200}
