"""The Helm chart, and sets of values for it."""

from tests.support.paths import ROOT

CHART = ROOT / "deploy/helm/tercuman"
IMAGE = "image.repository=registry.example/tercuman"
LEAST = (IMAGE, "allowAnonymous=true")
MOST = (
    IMAGE,
    "apiKeysSecret=keys,tls.secret=tls,tls.clientCaSecret=clients",
    "http.enabled=true,http.allowOrigins={https://shop.example},http.allowHosts={mt.example}",
    "hub.endpoint=https://hub.example,hub.tokenSecret=hub,storage.claimName=models",
    "monitoring.serviceMonitor=true,monitoring.alerts=true,monitoring.labels.release=prometheus",
    "autoscaling.enabled=true,autoscaling.prometheusAddress=http://prometheus:9090",
)
