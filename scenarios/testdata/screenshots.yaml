# The switch for screenshots.
name: screenshots
target: http://127.0.0.1:8080
traffic:
  account: {browser: {url: /account, screenshots: false}}
phases:
  - for: 5s
    expect:
      - responses: {success_rate: 99%}
