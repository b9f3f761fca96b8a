"""The Helm chart."""

import json
import shutil
import subprocess

import pytest

from tests.deploy.chart import CHART, IMAGE, LEAST, MOST
from tests.server.support import TINY, http_status, run
from tests.server.test_access import pki  # noqa: F401
from tests.support.waiting import eventually, free_address, running


@pytest.mark.parametrize("values", [LEAST, MOST])
def test_it_passes_lint(values):
    assert "0 chart(s) failed" in run("helm", "lint", "--strict", CHART, "--set", ",".join(values))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([IMAGE], "Say who may call"),
        (["allowAnonymous=true"], "image.repository"),
        ([IMAGE, "tls.clientCaSecret=clients"], "needs tls.secret"),
        ([*LEAST, "models[0].name=a/b,models[0].revision=main"], "Pin a/b"),
        ([*LEAST, "autoscaling.enabled=true"], "prometheusAddress"),
    ],
)
def test_unsafe_values_are_refused(render, values, cause):
    with pytest.raises(AssertionError, match=cause):
        render(*values)


def test_a_baked_model_is_neither_hidden_nor_downloaded(render):
    pod = render(*LEAST, "storage.baked=true")["Deployment"]["spec"]["template"]["spec"]
    assert not pod["volumes"]
    assert "--offline=true" in pod["containers"][0]["args"]


def test_the_http_port_is_there_only_if_it_is_asked_for(render):
    for values, ports in (LEAST, [50051, 9464]), (MOST, [50051, 9464, 5000]):
        resources = render(*values)
        (container,) = resources["Deployment"]["spec"]["template"]["spec"]["containers"]
        assert [port["containerPort"] for port in container["ports"]] == ports
        assert [port["port"] for port in resources["Service"]["spec"]["ports"]] == ports


def test_the_probes_pass_on_a_server_with_the_pods_flags(render, start_server, pki, tmp_path):  # noqa: F811
    pod = render(*MOST)["Deployment"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    (tmp_path / "keys").write_text("shop shop-0123456789")
    secrets = {
        "keys": {"keys": tmp_path / "keys"},
        "tls": {"tls.crt": pki / "a-server.pem", "tls.key": pki / "a-server.key"},
        "clients": {"ca.crt": pki / "a.pem"},
    }
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    for volume in (volume for volume in pod["volumes"] if "secret" in volume):
        folder = tmp_path / mounts[volume["name"]].lstrip("/")
        folder.mkdir(parents=True)
        for entry, source in secrets[volume["secret"]["secretName"]].items():
            shutil.copy(source, folder / entry)

    flags = [flag.replace("=/", f"={tmp_path}/") for flag in container["args"]]
    flags = [flag.replace("0.0.0.0:5000", "127.0.0.1:0") for flag in flags]
    server = start_server(*(flag for flag in flags if not flag.startswith("--model")), model=TINY)
    assert server.http_address

    def probe(kind):
        assert container[kind]["httpGet"]["port"] == "metrics"
        return http_status(server.metrics_address, container[kind]["httpGet"]["path"])

    probes = ("startupProbe", "readinessProbe", "livenessProbe")
    assert [probe(kind) for kind in probes] == [200, 200, 200]
    server.process.terminate()
    server.wait_for_event("draining")
    assert (probe("readinessProbe"), probe("livenessProbe")) == (503, 200)
    server.process.kill()


@pytest.fixture
def cluster(tmp_path, pki, monkeypatch):  # noqa: F811
    """etcd and kube-apiserver, which kubectl and helm then use. There is no node."""
    etcd, peer, api = (free_address() for _ in range(3))
    (tmp_path / "tokens").write_text("secret,admin,admin,system:masters\n")
    run("openssl", "genrsa", "-out", tmp_path / "signing.key")
    access = {"server": f"https://{api}", "certificate-authority": str(pki / "a.pem")}
    config = {
        "clusters": [{"name": "test", "cluster": access}],
        "users": [{"name": "test", "user": {"token": "secret"}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (tmp_path / "config").write_text(json.dumps(config))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("KUBECACHEDIR", str(tmp_path / "cache"))
    with (
        running(
            "etcd",
            f"--data-dir={tmp_path / 'etcd'}",
            f"--listen-client-urls=http://{etcd}",
            f"--advertise-client-urls=http://{etcd}",
            f"--listen-peer-urls=http://{peer}",
            f"--initial-advertise-peer-urls=http://{peer}",
            f"--initial-cluster=default=http://{peer}",
        ),
        running(
            "kube-apiserver",
            f"--etcd-servers=http://{etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={api.partition(':')[2]}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            f"--tls-cert-file={pki / 'a-server.pem'}",
            f"--tls-private-key-file={pki / 'a-server.key'}",
            f"--token-auth-file={tmp_path / 'tokens'}",
            "--service-account-issuer=test",
            f"--service-account-key-file={tmp_path / 'signing.key'}",
            f"--service-account-signing-key-file={tmp_path / 'signing.key'}",
        ) as apiserver,
    ):
        ready = ["kubectl", "get", "--raw=/readyz"]
        eventually(lambda: subprocess.run(ready, capture_output=True).returncode == 0, apiserver)
        yield


def definition(group, version, kind):
    """Makes a custom kind known, without the schema that its operator would bring."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served = {"name": version, "served": True, "storage": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
        },
    }


def create(resource, *flags):
    strict = ("--validate=strict", "--warnings-as-errors")
    run("kubectl", "create", *strict, "--filename=-", *flags, input=json.dumps(resource))


@pytest.mark.full
def test_a_real_api_server_takes_it_under_the_restricted_policy(cluster, render):
    create(definition("monitoring.coreos.com", "v1", "ServiceMonitor"))
    create(definition("monitoring.coreos.com", "v1", "PrometheusRule"))
    create(definition("keda.sh", "v1alpha1", "ScaledObject"))
    run("kubectl", "wait", "--for=condition=Established", "crd", "--all")
    run("kubectl", "label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
    run("kubectl", "create", "serviceaccount", "default")

    for values in LEAST, (*LEAST, "storage.baked=true"), MOST:
        resources = render(*values)
        for resource in resources.values():
            create(resource, "--dry-run=server")
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}}
        pod["spec"] = resources["Deployment"]["spec"]["template"]["spec"]
        create(pod, "--dry-run=server")
    del pod["spec"]["securityContext"]
    with pytest.raises(AssertionError, match="violates PodSecurity"):
        create(pod, "--dry-run=server")

    for values in LEAST, MOST:
        run("helm", "upgrade", "--install", "shop", CHART, "--set", ",".join(values))
    assert run("kubectl", "get", ",".join(resources), "--output=name").count("shop-") == 6
