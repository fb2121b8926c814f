# Shared by the scenarios in this folder. Add --var naive=true to see each of them fail.
vars:
  naive: false
  max_requests: 256

services:
  shop:
    command: >-
      go run .. --naive=${var.naive} --listen 127.0.0.1:${port.shop}
      --max-requests ${var.max_requests} --spool "${run.dir}/payouts"
      --catalog ${proxy.catalog.url} --replica ${proxy.replica.url} --recs ${proxy.recs.url}
      --payments ${proxy.payments.url} --bank ${proxy.bank.url} --reporting ${proxy.reporting.url}
    ready: http://127.0.0.1:${port.shop}/healthz
    ready_timeout: 2m

proxies:
  # The scope keeps health checks from being faulted, or counted as calls.
  catalog: &catalog
    stub: {json: [{name: Kettle, cents: 3500}, {name: Bread knife, cents: 2250}]}
    scope: {path: /products}
  replica: *catalog
  recs:
    stub: {json: [Teapot, Chopping board]}
  payments:
    stub: {json: {reference: ch_1042}}
  bank:
    stub: {json: {reference: po_311}}
  reporting:
    stub: {json: {orders: 128, cents: 451200}}

target: http://127.0.0.1:${port.shop}
