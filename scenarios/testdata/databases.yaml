# The keys of database faults.
name: databases
proxies:
  db: {remote: "http://127.0.0.1:8474"}
  legacy: {remote: "http://127.0.0.1:8474"}
  cache: {remote: "http://127.0.0.1:8474"}
target: http://127.0.0.1:8080
traffic:
  checkout: {request: POST /checkout}
phases:
  - for: 5s
    faults:
      - {proxy: db, error: serialization_failure, match: {query: "UPDATE stock*"}}
      - {proxy: db, error: {sqlstate: "53100"}, match: {query: COMMIT, transaction: "INSERT INTO orders*"}}
      - {proxy: db, slow: 5s, match: {query: "*FROM reports*"}}
      - {proxy: legacy, error: {code: 1114, message: The table is full}}
      - {proxy: cache, error: {name: loading}, match: {command: GET, key: "session:*"}}
    expect:
      - responses: {success_rate: 99%}
      - delivered: {proxy: db, id: $.order_id}
