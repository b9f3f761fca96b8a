"""./run, and the server that it starts for a call."""

import json
import os
import re
import shlex
import signal
import subprocess

import pytest

from tests.server.support import TINY_MARIAN, run
from tests.support import paths
from tests.support.client import tercuman
from tests.support.network import isolated
from tests.support.server import Server, environment

RUN = paths.ROOT / "run"
HOUSE = "The house is small."
DEFAULT = "--model=google-t5/t5-small"


def test_it_stops_at_once_on_another_platform(tmp_path):
    (tmp_path / "uname").write_text("#!/bin/sh\necho Darwin arm64\n")
    (tmp_path / "uname").chmod(0o755)
    env = environment({"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    done = subprocess.run([RUN, "help"], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "only on Linux on x86-64" in done.stderr


def test_it_has_every_verb_of_the_client(run_environment):
    verbs = re.findall(r"^  ([a-z]+) ", tercuman("--help").out, re.MULTILINE)
    assert {"translate", "eval", "pull"} <= set(verbs)
    for verb in verbs:
        assert f"\n  {verb} " in run(RUN, "help")
        assert f"tercuman {verb}" in run(*isolated(RUN, verb, "--help"), env=run_environment)


@pytest.mark.parametrize(
    ("line", "address"),
    [
        ("threads = 1", "127.0.0.1:5000"),
        ('http-listen = "127.0.0.1:5001"', "127.0.0.1:5001"),
        ('http-listen = "off"', ""),
    ],
)
def test_serve_keeps_its_http_port_unless_the_config_file_names_one(
    run_environment, tmp_path, line, address
):
    (tmp_path / "config").write_text(line)
    options = {"program": RUN, "wrapper": isolated(), "model": TINY_MARIAN, "env": run_environment}
    server = Server("serve", "--config", tmp_path / "config", **options)
    server.stop(signal.SIGKILL)  # The wrapper passes no other signal on.
    assert server.http_address == address


def plan(call, **variables):
    """The server's flags, or None for no server, and then the client's arguments."""
    script = """
        set -euo pipefail; source scripts/setup.sh; source scripts/private_server.sh
        plan_call "$@"
        printf '%s\n' "$needs_server" "${server_flags[*]}" "${client_arguments[*]}"
    """
    env = environment({"root": str(paths.ROOT), **variables})
    out = run("bash", "-c", script, "bash", *shlex.split(call), cwd=paths.ROOT, env=env)
    needed, flags, arguments = out.splitlines()
    return flags if needed == "true" else None, arguments


@pytest.mark.parametrize(
    ("call", "flags"),
    [
        ("models", DEFAULT),
        ("translate --from EN-us --to=deu text", DEFAULT),
        ("translate --from auto --to fr", DEFAULT),
        ("translate --to fr -- --to es --help --server", DEFAULT),
        ("translate --from de --to en", "--pair=de-en"),
        ("translate --to zh-TW", "--pair=en-zh_tw"),
        ("score --from=tr --to=de --translations a", "--pair=tr-en --pair=en-de"),
        ("translate --model a/b --from de --to en", "--model=a/b"),
        ("translate --to en --server=a:1", None),
        ("translate --to en --help", None),
        ("eval --to de --translations a --versus --translations b", None),
        ("eval --to es --translations a --versus", "--pair=en-es"),
        ("eval --to de --versus --model a/b --versus", f"{DEFAULT} --model=a/b {DEFAULT}"),
        ("eval --to de --versus --server a:1 --model a/b", DEFAULT),
        ("eval --to de --server a:1 --versus --model a/b", None),
    ],
)
def test_the_server_gets_the_models_that_the_call_needs(call, flags):
    assert plan(call) == (flags, call.partition(" ")[2])


def test_the_client_gets_the_name_that_the_server_will_use():
    assert plan("translate --model a/b@v1 x") == ("--model=a/b@v1", "--model a/b x")
    assert plan("translate --model=tests/run/ x") == ("--model=tests/run/", "--model=run x")


def test_models_that_the_environment_names_win():
    assert plan("translate --model a@b", TERCUMAN_CONFIG="c") == ("", "--model a@b")


def test_a_source_is_asked_for_when_no_model_can_be_guessed():
    with pytest.raises(AssertionError, match="give the language with --from"):
        plan("translate --to en")


def test_it_translates_with_a_private_server(run_environment, server, tmp_path):
    (tmp_path / "in").write_text(HOUSE)
    command = isolated(RUN, "translate", "--from", "en", "--to", "de")
    out = run(*command, "--input", "in", cwd=tmp_path, env=run_environment)
    assert out == server.translate(HOUSE)[0]
    with pytest.raises(AssertionError, match=r'did not start: --model "\./absent" is neither'):
        run(*command, "--model", "./absent", HOUSE, env=run_environment)
    with pytest.raises(AssertionError, match=r"did not start: --pair de-en: .*opus-mt-de-en"):
        offline = run_environment | {"TERCUMAN_OFFLINE": "true"}
        run(*isolated(RUN, "translate", "--from", "de", "--to", "en", "Haus"), env=offline)


def test_it_compares_the_default_model_with_a_folder(run_environment, tmp_path):
    (tmp_path / "en").write_text(HOUSE)
    (tmp_path / "de").write_text("Das Haus ist klein.")
    flags = "--input en --reference de --from en --to de --json --versus --model".split()
    out = run(*isolated(RUN, "eval", *flags, TINY_MARIAN), cwd=tmp_path, env=run_environment)
    report = json.loads(out)
    assert (report["model"], report["chrf"]) == ("google-t5/t5-small", 100)
    assert report["versus"][0]["model"] == TINY_MARIAN.name
