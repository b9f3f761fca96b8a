image:
  # Required. Build the Dockerfile, and push the image where the cluster can pull it.
  repository: ""
  tag: ""  # The chart's appVersion if empty.
  pullPolicy: IfNotPresent
  pullSecrets: []

# Each is pinned to a commit, so that every replica gives the same translations.
models:
  - name: google-t5/t5-small
    revision: df1b051c49625cf57a3d0d8d3863ed4d13564fe4

# Where the models are kept. By default each new pod downloads them into an emptyDir.
storage:
  baked: false  # They are in the image, built with the same NAME@REVISION in MODELS.
  claimName: ""  # Or on this PersistentVolumeClaim, which several nodes must be able to mount.

hub:
  endpoint: ""  # A mirror of the Hugging Face hub.
  tokenSecret: ""  # A Secret with the entry "token", for private models.

# One of apiKeysSecret, tls.clientCaSecret and allowAnonymous is required. The server reads a
# changed Secret without a restart.
apiKeysSecret: ""  # A Secret whose entry "keys" has lines of: NAME KEY [interactive|bulk]
tls:
  secret: ""  # A kubernetes.io/tls Secret.
  clientCaSecret: ""  # A Secret with the entry "ca.crt". It turns on mutual TLS.
allowAnonymous: false

# The HTTP API and the page, on port 5000, with the same keys and TLS.
http:
  enabled: false
  allowOrigins: []  # Other sites whose pages may call it.
  allowHosts: []  # If there are any, it answers to no other names. List them if it has no keys.

replicas: 2  # Unless autoscaling is on.

# The server runs a worker for each core of the CPU limit.
resources:
  requests: { cpu: "2", memory: 1Gi }
  limits: { cpu: "2", memory: 1Gi }

# Clients reconnect after this long, and so find the new replicas.
maxConnectionAgeSeconds: 20
# A pod that is told to stop serves on for this long, while its endpoint is withdrawn. It then gives
# the calls in flight the grace period.
drainDelaySeconds: 10
gracePeriodSeconds: 60
# For downloading and preparing the models.
startupSeconds: 900

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Both need the Prometheus Operator, whose selectors the labels must match.
monitoring:
  serviceMonitor: false
  alerts: false
  labels: {}

# Needs KEDA, and a Prometheus that scrapes the ServiceMonitor.
autoscaling:
  enabled: false
  prometheusAddress: ""  # Such as http://prometheus-operated.monitoring:9090
  minReplicas: 2
  maxReplicas: 10
  # Replicas are added while the mean wait of either priority is above its value.
  queueWaitSeconds:
    interactive: 0.05
    bulk: 10

extraArgs: []  # More flags of tercuman-server.
podAnnotations: {}
nodeSelector:
  kubernetes.io/arch: amd64
tolerations: []
affinity: {}
