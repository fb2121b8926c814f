# The keys of journeys, event streams, and services that use files of their own.
services:
  edge:
    command: [nginx, -c, "${run.dir}/nginx.conf"]
    user: www-data
    env_file: journeys.env
    files:
      nginx.conf: {from: journeys.conf}

proxies:
  mail: {stub: {status: 202}}

target: http://127.0.0.1:${port.edge}

setup:
  - request: POST /admin
    form: {user: root}
    capture:
      nonce: {input: nonce}

traffic:
  buy:
    rate: 5/s
    steps:
      - request: POST /login
        form: {user: ann}
        capture:
          csrf: {input: csrf}
          next: {header: Location}
          visit: {cookie: visit}
          greeting: {regexp: "Hello, (.*)"}
      - request: POST /carts
        body: tea
        headers: {X-CSRF: "${var.csrf}"}
        capture:
          cart: {json: $.id}
      - name: checkout
        request: POST /carts/${var.cart}/checkout
        json: {pay: true}
        timeout: 3s
  search:
    request: POST /search
    form: {q: tea}
  note:
    request: POST /notes
    body: tea
  updates:
    request: GET /events
    stream: {events: 2}

phases:
  - for: 2s
    only_step: buy.checkout
    expect:
      - responses: {traffic: buy}
      - responses: {traffic: buy.checkout}

accept:
  - {finding: hard_dependency, proxy: mail, traffic: buy, reason: No order goes out without its receipt.}
