# One run of the scenario. Start it with `kubectl create -f job.yml`, which gives each run a name of its own.
apiVersion: batch/v1
kind: Job
metadata: {generateName: chaos-run-, namespace: chaos-example}
spec:
  backoffLimit: 0 # by default a failed run would inject its faults six more times
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: chaos-runner
      containers:
        - name: chaos
          image: chaos:latest
          imagePullPolicy: IfNotPresent
          args: [run, /scenario/scenario.yaml]
          env:
            - {name: HOME, value: /tmp} # for kubectl's cache
            - name: CHAOS_TOKEN
              valueFrom:
                secretKeyRef: {name: chaos-token, key: token}
          volumeMounts:
            - {name: scenario, mountPath: /scenario}
            - {name: tmp, mountPath: /tmp}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi} # no CPU limit: a throttled runner cannot keep time
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: scenario
          configMap: {name: chaos-scenario}
        - name: tmp
          emptyDir: {}
