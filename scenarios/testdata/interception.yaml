target: http://127.0.0.1:8000
services:
  app: {command: gunicorn app:app, daemon: true, intercept: true, refuse_public: true}
proxies:
  db: {upstream: "postgres://localhost", socket: /run/postgresql/.s.PGSQL.5432}
  payments: {instead_of: "https://api.pay.test", stub: {json: {paid: true}}}
traffic:
  home: {request: GET /}
phases:
  - for: 5s
    faults: [{proxy: payments, dns: timeout}]
