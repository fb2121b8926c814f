apiVersion: v1
kind: ServiceAccount
metadata: {name: chaos-runner, namespace: chaos-example}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: chaos-runner, namespace: chaos-example}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs:
      - list # to find proxies and pods by label
      - delete # only for kill_pod
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: chaos-runner, namespace: chaos-example}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chaos-runner}
subjects:
  - {kind: ServiceAccount, name: chaos-runner, namespace: chaos-example}
