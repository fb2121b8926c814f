vars: {command: ""}
target: http://127.0.0.1:${port.app}
services:
  app:
    command: eval ${var.command}
    intercept: true
    ready: tcp://127.0.0.1:${port.app}
    ready_timeout: 90s
    env:
      PORT: ${port.app}
      SOCKET: ${run.dir}/agent.sock
      CALLS: "https://api.pay.test/charge http://localhost:${port.stock}/ http://[::1]:${port.prices}/"
proxies:
  payments: {instead_of: "https://api.pay.test", stub: {json: {paid: true}}}
  stock: {instead_of: "localhost:${port.stock}", stub: {body: ok}}
  prices: {instead_of: "http://[::1]:${port.prices}", stub: {body: ok}}
  agent: {instead_of: "${run.dir}/agent.sock", stub: {body: ok}}
traffic:
  page: {request: GET /, rate: 5/s}
