# The flag-driven target, with time enough for all its attempts.
extends: ../matrix/scenarios/_target.yaml
name: The flag-driven target

traffic:
  work:
    timeout: 6s
