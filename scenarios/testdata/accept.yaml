proxies:
  db: {upstream: "postgres://127.0.0.1:5432"}
target: http://127.0.0.1:8080
traffic:
  checkout: {request: POST /checkout}
accept:
  - {finding: hard_dependency, proxy: db, traffic: checkout, reason: An order cannot be taken without the database.}
