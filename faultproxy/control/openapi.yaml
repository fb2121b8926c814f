openapi: 3.1.0
info:
  title: chaos proxy control API
  version: "1"
  description: >-
    Proxies, their faults and their calls. Bodies are JSON of at most 1 MiB, and unknown keys are refused.
    Any route can answer 401 (the token), 403 (another origin or host name) or 413.
servers:
  - url: http://127.0.0.1:8474
security:
  - {}
  - bearer: []
  - basic: []

paths:
  /v1/health:
    get:
      summary: Tell that the server is up
      security: [{}]
      responses:
        "200":
          description: It is.
          content: {application/json: {schema: {type: object, properties: {status: {const: ok}}}}}
  /v1/openapi.yaml:
    get:
      summary: Get this file
      responses:
        "200": {description: This file., content: {application/yaml: {}}}
  /v1/metrics:
    get:
      summary: Get Prometheus metrics
      responses:
        "200": {description: Metrics named chaos_proxy_* and those of the process., content: {text/plain: {}}}
  /metrics:
    get:
      summary: Get the same metrics where Prometheus looks by default
      responses:
        "200": {description: As /v1/metrics., content: {text/plain: {}}}

  /v1/proxies:
    get:
      summary: List the proxies, by name
      responses:
        "200":
          description: The proxies.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Proxy"}}}}
    post:
      summary: Start a proxy
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ProxyRequest"}}}
      responses:
        "201":
          description: It listens.
          content: {application/json: {schema: {$ref: "#/components/schemas/Proxy"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "409": {description: The name is taken., $ref: "#/components/responses/Problem"}
        "429": {description: There are 1000 already., $ref: "#/components/responses/Problem"}
        "500": {description: It cannot listen., $ref: "#/components/responses/Problem"}
  /v1/proxies/{proxy}:
    parameters: [{$ref: "#/components/parameters/proxy"}]
    get:
      summary: Get a proxy
      responses:
        "200":
          description: The proxy.
          content: {application/json: {schema: {$ref: "#/components/schemas/Proxy"}}}
        "404": {$ref: "#/components/responses/NotFound"}
    delete:
      summary: Close a proxy and its connections
      responses:
        "204": {description: It is gone.}
        "404": {$ref: "#/components/responses/NotFound"}
        "423": {$ref: "#/components/responses/Busy"}
  /v1/proxies/{proxy}/activity:
    parameters: [{$ref: "#/components/parameters/proxy"}]
    get:
      summary: Get the last 60 whole seconds, oldest first
      responses:
        "200":
          description: One item for each second.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Activity"}}}}
        "404": {$ref: "#/components/responses/NotFound"}
  /v1/proxies/{proxy}/calls:
    parameters: [{$ref: "#/components/parameters/proxy"}]
    get:
      summary: Follow the calls
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {description: The proxy has 8 streams already., $ref: "#/components/responses/Problem"}

  /v1/proxies/{proxy}/faults:
    parameters: [{$ref: "#/components/parameters/proxy"}]
    get:
      summary: List the faults in force, whoever set them
      responses:
        "200":
          description: The faults.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/FaultInForce"}}}}
        "404": {$ref: "#/components/responses/NotFound"}
    post:
      summary: Add a fault by hand
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/FaultRequest"}}}
      responses:
        "201":
          description: It is in force.
          content: {application/json: {schema: {$ref: "#/components/schemas/FaultInForce"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "423": {$ref: "#/components/responses/Busy"}
        "429": {description: The proxy has 100 faults already., $ref: "#/components/responses/Problem"}
    delete:
      summary: Remove the faults that were added by hand
      parameters:
        - {name: force, in: query, description: Also end the lease., schema: {type: boolean}}
      responses:
        "204": {description: They are gone.}
        "404": {$ref: "#/components/responses/NotFound"}
        "423": {$ref: "#/components/responses/Busy"}
  /v1/proxies/{proxy}/faults/{fault}:
    parameters:
      - {$ref: "#/components/parameters/proxy"}
      - {name: fault, in: path, required: true, schema: {type: string}}
    patch:
      summary: Change part of a fault that was added by hand
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                fault: {type: object, description: "A JSON merge patch. Keys that it leaves out stay, and null removes one."}
                for: {type: string, description: Its new lifetime from now; 0s means until it is cleared. By default it keeps the time that it has left.}
      responses:
        "200":
          description: The changed fault is in force.
          content: {application/json: {schema: {$ref: "#/components/schemas/FaultInForce"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
    delete:
      summary: Remove one fault that was added by hand
      responses:
        "204": {description: It is gone.}
        "404": {$ref: "#/components/responses/NotFound"}

  /v1/proxies/{proxy}/leases:
    parameters: [{$ref: "#/components/parameters/proxy"}]
    post:
      summary: Take the sole right to set faults, and follow the calls
      description: >-
        The stream's first event has the lease's id. The lease ends, and its faults lift, when the stream closes or
        the lease is not renewed within its ttl.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/LeaseRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "423": {$ref: "#/components/responses/Busy"}
  /v1/proxies/{proxy}/leases/{lease}:
    parameters: [{$ref: "#/components/parameters/proxy"}, {$ref: "#/components/parameters/lease"}]
    delete:
      summary: End a lease
      responses:
        "204": {description: Its faults are lifted.}
        "404": {$ref: "#/components/responses/NotFound"}
  /v1/proxies/{proxy}/leases/{lease}/renew:
    parameters: [{$ref: "#/components/parameters/proxy"}, {$ref: "#/components/parameters/lease"}]
    post:
      summary: Renew a lease, and read the server's clock
      responses:
        "200":
          description: It lasts for another ttl.
          content: {application/json: {schema: {$ref: "#/components/schemas/Renewal"}}}
        "404": {$ref: "#/components/responses/NotFound"}
  /v1/proxies/{proxy}/leases/{lease}/faults:
    parameters: [{$ref: "#/components/parameters/proxy"}, {$ref: "#/components/parameters/lease"}]
    put:
      summary: Replace the lease's faults, all at once
      requestBody:
        required: true
        content: {application/json: {schema: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Fault"}}}}
      responses:
        "204": {description: They are in force.}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic, description: The token is the password. The user name is ignored.}
  parameters:
    proxy: {name: proxy, in: path, required: true, schema: {type: string}}
    lease: {name: lease, in: path, required: true, schema: {type: string}}
  responses:
    Problem:
      description: It failed.
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Invalid: {description: The request can never succeed., $ref: "#/components/responses/Problem"}
    NotFound: {description: "No such proxy, fault or lease.", $ref: "#/components/responses/Problem"}
    Busy: {description: A lease or somebody else's fault is in the way., $ref: "#/components/responses/Problem"}
    Stream:
      description: One event to a line. A reader that falls 32 MiB behind gets an end event; no call is skipped in silence.
      content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Event"}}}
  schemas:
    Problem:
      type: object
      properties:
        error: {type: string}
        status: {type: integer}
    ProxyRequest:
      type: object
      required: [name, upstream]
      properties:
        name: {type: string, maxLength: 200}
        listen: {type: string, description: "host:port; the default is a free loopback port."}
        upstream: {type: string, description: "An http, https, h2c, tcp, tls, postgres, mysql, redis or rediss URL."}
    Proxy:
      type: object
      properties:
        name: {type: string}
        listen: {type: string}
        upstream: {type: string, description: 'A URL, "stub", or "forward to" and the hosts.'}
        protocol: {enum: [tcp, http, http2, postgres, mysql, redis]}
        enabled: {type: boolean}
        scope: {type: string, description: The only calls that it faults and reports.}
        leased_to: {type: string}
        faults: {type: array, items: {$ref: "#/components/schemas/FaultInForce"}}
    Fault:
      type: object
      description: >-
        A fault with the keys and short forms of a scenario file, without proxy and optional. An id names it in calls.
        Connections that a silent drop has hit stay dead after it is lifted; they are reset when a lease ends.
      examples:
        - {latency: 300ms, jitter: 50ms}
        - {error: 503, probability: 30%, match: {path: /charge*}}
        - {drop: goaway, probability: 4%}
        - {drop: silent}
    FaultRequest:
      type: object
      required: [fault]
      properties:
        fault: {$ref: "#/components/schemas/Fault"}
        for: {type: string, description: The fault lifts after this long. The default is never., examples: [30s]}
    FaultInForce:
      type: object
      properties:
        id: {type: string}
        owner: {type: string, description: '"manual", "toxiproxy" or the holder of the lease.'}
        description: {type: string}
        fault: {$ref: "#/components/schemas/Fault"}
        seconds_left: {type: number}
    LeaseRequest:
      type: object
      required: [holder]
      properties:
        holder: {type: string, maxLength: 200, description: Tells others who is in their way.}
        ttl: {type: string, default: 10s, description: From 100ms to 1m.}
        scope:
          type: object
          description: Only matching calls are faulted and streamed.
          properties:
            method: {type: string}
            host: {type: string}
            path: {type: string}
            headers: {type: object, additionalProperties: {type: string}}
            query: {type: string}
            transaction: {type: string}
            command: {type: string}
            key: {type: string}
    Renewal:
      type: object
      properties:
        time: {type: string, format: date-time, description: Now on the clock of the calls' times. That clock is never set.}
        calls: {type: integer, description: How many call events the stream has been given so far.}
    Activity:
      type: object
      description: The calls that ended in one second.
      properties:
        ok: {type: integer}
        error: {type: integer, description: "A 5xx, 408, 429, gRPC, database or injected error; or the upstream was lost."}
        dropped: {type: integer}
        hung_up: {type: integer}
        open: {type: integer, description: Calls in flight as the second ended.}
        p50: {type: number, description: Seconds; right to within a tenth.}
        p99: {type: number}
    Event:
      type: object
      description: The first has proxy, and lease if it is one. The last has end, unless the connection broke. All others have call.
      properties:
        proxy: {$ref: "#/components/schemas/Proxy"}
        lease: {type: string}
        call: {$ref: "#/components/schemas/Call"}
        end: {type: string, description: Why the stream ended.}
    Call:
      type: object
      description: >-
        A whole snapshot of an HTTP exchange, a statement to a database or a TCP connection, sent at each stage.
        Credentials in its headers and query are masked, and its body is never sent. What has not happened is left out.
      properties:
        id: {type: integer}
        stage: {enum: [began, faulted, held, released, ended]}
        conn: {type: integer}
        reused: {type: boolean}
        protocol: {enum: [tcp, http, http2, grpc, postgres, mysql, redis]}
        method: {type: string}
        host: {type: string}
        path: {type: string}
        header: {type: string, description: The request's header lines.}
        statement: {$ref: "#/components/schemas/Statement"}
        body_hash: {type: string}
        markers: {type: array, items: {type: string}, description: The ids of a run's requests that it names.}
        start: {type: string, format: date-time}
        forwarded: {type: string, format: date-time}
        answered: {type: string, format: date-time}
        responded: {type: string, format: date-time}
        end: {type: string, format: date-time}
        status: {type: integer}
        upstream_status: {type: integer}
        grpc: {type: string}
        upstream_grpc: {type: string}
        retry_after: {type: integer, description: Nanoseconds.}
        bytes_up: {type: integer}
        bytes_down: {type: integer}
        read_up: {type: integer, description: "On TCP, the bytes taken from the caller, with those that a fault threw away."}
        read_down: {type: integer, description: The same for the upstream's bytes.}
        error_code: {type: string, description: "A database's error in its own terms, such as 40001."}
        effect: {enum: [applied, none], description: "Whether a write to a database changed anything, where its answer tells."}
        unseen: {type: string, description: "Why calls may from now on go round the proxy, or pass it unread."}
        outcome: {enum: [completed, hung_up, dropped, upstream_error, rejected, shutdown]}
        cause: {type: string}
        hits: {type: array, items: {$ref: "#/components/schemas/Hit"}}
        holds: {type: array, items: {$ref: "#/components/schemas/Hold"}}
    Statement:
      type: object
      description: What a database was asked, without its literals and parameters.
      properties:
        command: {type: string}
        shape: {type: string}
        key: {type: string}
        role: {enum: [read, write, idempotent_write, commit, wait, login, housekeeping]}
        transaction: {type: integer, description: Numbers the transactions of a connection from 1.}
    Hit:
      type: object
      properties:
        fault: {type: string}
        time: {type: string, format: date-time}
    Hold:
      type: object
      properties:
        fault: {type: string}
        effect: {type: string}
        start: {type: string, format: date-time}
        released: {type: string, format: date-time}
