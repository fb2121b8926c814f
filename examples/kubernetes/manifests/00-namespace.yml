apiVersion: v1
kind: Namespace
metadata:
  name: chaos-example
  labels:
    pod-security.kubernetes.io/enforce: restricted # nothing here needs a privilege
