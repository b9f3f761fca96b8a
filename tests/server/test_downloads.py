"""Models from the hub."""

import contextlib
import json
import os
import pty
import subprocess

import grpc
import pytest

from tests.server.mock_hub import COMMIT, NAME, MockHub
from tests.server.support import (
    NOT_SERVING,
    SERVING,
    TINY,
    TINY_MARIAN,
    failed_start,
    http_status,
    refusal,
    request,
    watch_health,
)
from tests.support import paths
from tests.support.server import PATIENCE, environment
from tests.support.waiting import eventually

WEIGHTS = "model.safetensors"


@pytest.fixture
def hub(request):
    with contextlib.closing(MockHub(getattr(request, "param", TINY_MARIAN))) as mock:
        yield mock


@pytest.fixture
def serve(start_server, hub, tmp_path):
    def start(*flags, model=NAME, env=None, **options):
        env = hub.env | (env or {})
        return start_server("--cache-dir", tmp_path, *flags, model=model, env=env, **options)

    return start


@pytest.fixture
def fail(hub, tmp_path):
    return lambda *flags, model=NAME: failed_start(
        "--cache-dir", tmp_path, *flags, model=model, env=hub.env
    )


@pytest.fixture
def snapshot(tmp_path):
    return tmp_path / "models/acme--tiny" / COMMIT


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("hub", "folder"), [(TINY_MARIAN, TINY_MARIAN), (TINY, TINY)], indirect=["hub"]
)
def test_only_what_the_model_needs_is_downloaded_and_only_once(serve, hub, snapshot, folder):
    server = serve()
    assert contents(snapshot) == contents(folder)
    assert server.events("download")[-1]["bytes"] == server.events("download")[-1]["total_bytes"]
    hub.seen.clear()
    reply = server.stub.Translate(request("Hello.", model=NAME))
    assert (reply.model, reply.revision) == (NAME, COMMIT)
    assert refusal(server.stub.Translate, request("Hello.", model="acme/other"))
    serve()
    serve("--offline", model=f"{NAME}@{COMMIT}")
    assert not hub.seen


def test_offline_opens_no_connection(fail, hub):
    assert "--offline forbids a download" in fail("--offline")
    assert not hub.seen


def test_a_revision_is_pinned(serve, fail, hub):
    hub.revisions.remove("main")
    assert serve(model=f"{NAME}@refs/pr/1").wait_for_event("model_loaded")["revision"] == COMMIT
    assert "HTTP 404" in fail(model=f"{NAME}@v2")


def test_the_token_goes_to_the_hub_and_nowhere_else(serve, fail, hub):
    hub.token = "hf_0123456789"
    assert "HF_TOKEN" in fail()
    server = serve(env={"HF_TOKEN": hub.token})
    assert [(seen.method, seen.authorization) for seen in hub.downloads()] == [("GET", None)]
    assert hub.token not in server.log


@pytest.mark.parametrize(
    ("faults", "resumed"),
    [
        (["drop"], [False, True]),
        (["busy"], [False, False]),
        (["drop", "whole"], [False, True, False]),
        (["drop", "corrupt"], [False, True, False]),
        pytest.param(["hang"], [False, True], marks=pytest.mark.full),
    ],
)
def test_a_download_recovers(serve, hub, snapshot, faults, resumed):
    hub.faults = list(faults)
    serve(env={"HF_HUB_DOWNLOAD_TIMEOUT": "1"} if "hang" in faults else {})
    assert [seen.range is not None for seen in hub.downloads()] == resumed
    assert contents(snapshot) == contents(TINY_MARIAN)


def test_wrong_bytes_never_enter_the_cache(serve, fail, hub, snapshot):
    hub.faults = ["corrupt"]
    assert f"{WEIGHTS} does not have its checksum" in fail()
    assert not snapshot.exists()
    serve()


def test_a_stopped_download_is_continued_by_the_next_start(serve, hub, snapshot):
    hub.faults = ["hang"]
    first = serve(wait=False)
    part = snapshot.with_suffix(".partial") / WEIGHTS
    eventually(lambda: part.exists() and part.stat().st_size > 0)
    assert first.stop() == 0
    assert not snapshot.exists()
    kept = part.stat().st_size
    hub.seen.clear()
    serve()
    assert {(s.file, s.range) for s in hub.seen if s.method == "GET"} == {
        (WEIGHTS, f"bytes={kept}-")
    }


def test_two_servers_download_once_and_are_unready_meanwhile(serve, hub):
    hub.faults = ["hang"]
    first, second = serve(wait=False), serve(wait=False)
    listening = second.wait_for_event("listening")
    second.address = listening["listen"]
    eventually(hub.downloads)
    assert http_status(listening["metrics_listen"], "/livez") == 200
    assert http_status(listening["metrics_listen"], "/readyz") == 503
    assert refusal(second.stub.Translate, request("Hello.")).code() == grpc.StatusCode.UNAVAILABLE
    watch = watch_health(second.channel)
    assert next(watch).status == NOT_SERVING
    hub.released.set()
    assert next(watch).status == SERVING
    first.wait_until_ready()
    assert [seen.range is not None for seen in hub.downloads()] == [False, True]


def test_a_repository_that_cannot_be_served_is_explained(fail, hub, tmp_path):
    del hub.files[WEIGHTS]
    assert f"It has no {WEIGHTS}" in fail()
    hub.files[f"{WEIGHTS}.index.json"] = json.dumps({"weight_map": {"w": "../../x"}}).encode()
    assert "plain file names" in fail()
    assert "Check the name" in fail(model="acme/other")


def test_a_terminal_shows_a_progress_bar(hub, tmp_path):
    ours, theirs = pty.openpty()
    command = [paths.SERVER, "--prepare-only", "--model", NAME, "--cache-dir", tmp_path]
    process = subprocess.Popen(command, stderr=theirs, env=environment(hub.env))
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    assert process.wait(PATIENCE) == 0
    assert b"[========================]   1.0 of   1.0 MB  model.safetensors" in shown
