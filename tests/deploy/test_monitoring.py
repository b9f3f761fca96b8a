"""The compose file, the alert rules and the dashboard."""

import json
import re
import urllib.parse
import urllib.request

import yaml

from tests.deploy.chart import MOST
from tests.server.support import TINY, run
from tests.support.client import target, tercuman_process
from tests.support.paths import ROOT
from tests.support.waiting import eventually, free_address, running

DEPLOY = ROOT / "deploy"
ALERTS = DEPLOY / "prometheus/alerts.yml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]


def test_compose_publishes_on_loopback_and_mounts_files_that_exist():
    config = run("docker-compose", "--file", DEPLOY / "compose.yml", "config", "--format=json")
    services = json.loads(config)["services"].values()
    assert [port["host_ip"] for service in services for port in service["ports"]] == [
        "127.0.0.1"
    ] * 4
    mounts = [mount for service in services for mount in service["volumes"]]
    assert all((ROOT / mount["source"]).is_file() for mount in mounts if mount["type"] == "bind")


def test_each_alert_passes_its_test_and_says_what_to_do():
    tests = DEPLOY / "prometheus/alerts_test.yml"
    run("promtool", "test", "rules", tests)
    for rule in RULES:
        assert rule["alert"] in tests.read_text()
        assert rule["annotations"]["action"]


def test_every_query_works_on_a_real_prometheus(start_server, render, lines, tmp_path):
    key = tmp_path / "key"
    key.write_text("shop-0123456789")
    keys = {"TERCUMAN_API_KEYS": f"shop {key.read_text()}"}
    server = start_server("--bulk-queue", 8, "--cache-size", 0, model=TINY, env=keys)
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "200ms"
    config["rule_files"] = [str(ALERTS)]
    config["scrape_configs"][0]["static_configs"] = [
        # These are the labels that the chart's ServiceMonitor leads to.
        {
            "targets": [server.metrics_address],
            "labels": {"namespace": "default", "job": "shop-tercuman"},
        }
    ]
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = free_address()

    def ask(path, **parameters):
        url = f"http://{address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with urllib.request.urlopen(url) as reply:
            return json.load(reply)["data"]

    def values(query):
        return [sample["value"][1] for sample in ask("query", query=query)["result"]]

    # Bulk calls are refused and sentences are cut, so that the series for both exist.
    load = "--concurrency 1 --bulk-concurrency 4 --bulk-texts 8 --max-tokens 2 --duration 3600"
    files = ("--input", lines, "--api-key-file", key)
    with (
        tercuman_process("load", *target(server.address), *files, *load.split()),
        running(
            "prometheus",
            f"--config.file={tmp_path / 'prometheus.yml'}",
            f"--storage.tsdb.path={tmp_path / 'data'}",
            f"--web.listen-address={address}",
        ) as prometheus,
    ):
        for series in 'tercuman_requests_total{code="UNAVAILABLE"}', "tercuman_warnings_total":
            eventually(lambda series=series: values(f"rate({series}[1h]) > 0"), prometheus)

        dashboard = json.loads((DEPLOY / "grafana/dashboard.json").read_text())
        queries = [query["expr"] for panel in dashboard["panels"] for query in panel["targets"]]
        queries = [q.replace("$__rate_interval", "1h").replace("$job", ".*") for q in queries]
        triggers = render(*MOST)["ScaledObject"]["spec"]["triggers"]
        queries += [trigger["metadata"]["query"] for trigger in triggers]
        for query in queries:
            assert set(values(query)) - {"NaN"}, query

        # An alert's query rightly gives nothing here, so its series and labels are looked up.
        alerts = [rule["expr"] for rule in RULES]
        for query in alerts:
            values(query)
        for query in queries + alerts:
            for name, matchers in re.findall(r"\b((?:tercuman|process)_\w+)({.*?})?", query):
                assert values(name), name
                for label in re.findall(r"(\w+)[=!]", matchers):
                    assert values(f'{name}{{{label}!=""}}'), (name, label)
            for labels in re.findall(r"by \((.*?)\)", query):
                assert set(labels.split(", ")) <= set(ask("labels")), query
