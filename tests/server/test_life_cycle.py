"""Starting, configuring and stopping."""

import os
import queue
import re
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from tests.server.support import (
    NOT_SERVING,
    SERVING,
    TINY,
    TINY_MARIAN,
    check_health,
    endless,
    failed_start,
    http_status,
    request,
    run,
    sentences,
    wait_until_busy,
    watch_health,
)
from tests.support import paths
from tests.support.api import pb, rpc
from tests.support.server import PATIENCE
from tests.support.waiting import eventually

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda _: b"", "empty"),
        (lambda whole: whole[: len(whole) // 2], "cut short"),
        (lambda _: LFS_POINTER, "LFS"),
    ],
)
def test_broken_weights_stop_the_start(tmp_path, damage, cause):
    weights = shutil.copytree(TINY_MARIAN, tmp_path / "model") / "model.safetensors"
    weights.write_bytes(damage(weights.read_bytes()))
    message = failed_start(model=weights.parent)
    assert str(weights) in message
    assert cause in message


@pytest.mark.parametrize("flag", ["--listen", "--metrics-listen", "--http-listen"])
def test_a_second_server_does_not_share_a_port(server, flag):
    address = server.address if flag == "--listen" else server.metrics_address
    assert f"Cannot listen on {address}" in failed_start(flag, address)


@pytest.mark.parametrize(
    ("flags", "env", "cause"),
    [
        (["--threads", "0"], {}, "--threads"),
        (["--cache-size", "-1"], {}, "--cache-size"),
        (["--grace-period", "soon"], {}, "--grace-period"),
        (["--precision", "int4"], {}, "int8"),
        (["--listen", "50051"], {}, "HOST:PORT"),
        (["--http-listen", "5000"], {}, "HOST:PORT"),
        (["--http-allow-origin", "example.org"], {}, "is not an origin"),
        (["--http-allow-host", "https://example.org"], {}, "is not a host"),
        (["--model", "./absent"], {}, "neither a folder"),
        (["--config", "absent.toml"], {}, "absent.toml"),
        ([], {"TERCUMAN_THREADS": "many"}, "TERCUMAN_THREADS"),
        ([], {"TERCUMAN_OFFLINE": "perhaps"}, "TERCUMAN_OFFLINE"),
    ],
)
def test_a_wrong_setting_is_named(flags, env, cause):
    assert cause in failed_start(*flags, env=env)


def test_a_flag_wins_over_a_variable_and_a_variable_over_the_file(start_server, tmp_path):
    config = tmp_path / "tercuman.toml"
    lines = [
        "# Saved on Windows",
        f'model = ["{TINY}", "{TINY_MARIAN}"]',
        "",
        'precision = "float32"',
        "threads = 3",
        "interactive_queue = 30",
        "bulk-queue = 300",
        "log-calls = false",
    ]
    config.write_text("\r\n".join(lines), encoding="utf-8-sig")
    env = {"TERCUMAN_CONFIG": str(config), "TERCUMAN_THREADS": "4", "TERCUMAN_BULK_QUEUE": "400"}
    server = start_server("--threads", 5, env=env, model=None)
    assert server.metric("tercuman_worker_threads") == 5
    assert server.metric("tercuman_queue_limit_sentences", priority="bulk") == 400
    assert server.metric("tercuman_queue_limit_sentences", priority="interactive") == 30
    models = server.stub.ListModels(pb.ListModelsRequest()).models
    assert [(m.name, m.precision) for m in models] == [
        ("t5-gated", "float32"),
        ("marian", "float32"),
    ]
    server.stop()
    assert not server.events("call")

    config.write_text("theads = 3\n")
    assert "theads" in failed_start("--config", config)


def test_the_manual_lists_every_flag():
    flag = re.compile(r"(?<![\w-])--[a-z][a-z-]+")
    table = [row for row in (paths.ROOT / "docs/server.md").open() if row.startswith("| `--")]
    documented = {name for row in table for name in flag.findall(row.split("|")[1])}
    assert documented == set(flag.findall(run(paths.SERVER, "--help")))


def test_a_model_named_twice_is_loaded_once(start_server, tmp_path):
    server = start_server("--model", TINY, "--model", f"{TINY}/")
    assert len(server.events("model_loaded")) == 1
    namesake = shutil.copytree(TINY_MARIAN, tmp_path / TINY.name)
    assert "Two models are named" in failed_start("--model", TINY, "--model", namesake)


def test_prepare_only_leaves_a_model_that_starts_prepared(start_server, tmp_path):
    first = start_server("--prepare-only", "--cache-dir", tmp_path, model=TINY, wait=False)
    assert first.wait_for_event("model_loaded")["from"] == "checkpoint"
    assert first.process.wait(PATIENCE) == 0
    assert not first.events("listening")
    second = start_server("--cache-dir", tmp_path, model=TINY)
    assert second.wait_for_event("model_loaded")["from"] == "prepared"


def test_threads_follow_the_affinity_mask(start_server):
    core = str(min(os.sched_getaffinity(0)))
    server = start_server(model=TINY, wrapper=["taskset", "-c", core])
    assert server.metric("tercuman_worker_threads") == 1


def test_an_idle_server_does_not_poll(start_server):
    server = start_server(model=TINY)
    server.translate("Good night.")
    threads = [psutil.Process(thread.id) for thread in psutil.Process(server.process.pid).threads()]
    # gRPC's own threads wake a few times a second, and have names of their own.
    threads = [thread for thread in threads if thread.name() in ("tercuman-server", "worker")]
    assert len(threads) >= 5

    def sleeps_undisturbed():
        before = [thread.num_ctx_switches() for thread in threads]
        time.sleep(1.1)
        return before == [thread.num_ctx_switches() for thread in threads]

    assert any(sleeps_undisturbed() for _ in range(6))


@pytest.mark.full
@pytest.mark.parametrize("cpu", ["Nehalem", "SandyBridge", "Haswell"])
def test_it_runs_on_older_processors(start_server, tmp_path, cpu):
    emulator = ["qemu-x86_64", "-cpu", cpu]
    server = start_server("--cache-dir", tmp_path, model=TINY_MARIAN, wrapper=emulator)
    reply = server.stub.Translate(request("Good night.", decoding={"max_tokens": 8}))
    assert reply.translations[0].text
    assert 0 < reply.translations[0].score <= 1
    assert server.stop() == 0


@pytest.mark.full
def test_a_processor_below_x86_64_v2_gets_a_message_and_no_crash():
    """oneDNN needs SSE4.1 before main begins, so the loader must be the one to refuse."""
    message = failed_start(wrapper=["qemu-x86_64", "-cpu", "qemu64"])
    assert "CPU ISA level is lower than required" in message


def test_sigterm_finishes_the_calls_in_flight(start_server):
    server = start_server()
    call = server.stub.Translate.future(request(*sentences(60)))
    wait_until_busy(server)
    server.process.terminate()
    assert sum(len(t.text) > 10 for t in call.result().translations) == 60
    assert server.process.wait(PATIENCE) == 0


def test_idle_streams_and_watches_do_not_delay_the_stop(start_server):
    server = start_server("--grace-period", "24h", model=TINY)
    watch = watch_health(server.channel)
    assert next(watch).status == SERVING
    questions = queue.SimpleQueue()
    questions.put(reflection_pb2.ServerReflectionRequest(list_services=""))
    reflect = reflection_pb2_grpc.ServerReflectionStub(server.channel).ServerReflectionInfo
    answers = reflect(iter(questions.get, None))
    assert next(answers).list_services_response.service
    server.process.terminate()
    assert next(watch).status == NOT_SERVING
    assert server.process.wait(PATIENCE) == 0
    questions.put(None)


def test_calls_that_outlast_the_grace_period_get_a_retryable_status(start_server):
    server = start_server("--grace-period", "100ms")
    call = server.stub.Translate.future(endless())
    wait_until_busy(server)
    server.process.terminate()
    assert call.exception().code() == grpc.StatusCode.UNAVAILABLE
    assert server.wait_for_event("calls_cut_off")
    assert server.process.wait(PATIENCE) == 0


def test_during_the_drain_delay_it_is_unready_and_still_serves(start_server):
    server = start_server("--drain-delay", "24h", model=TINY)
    server.process.terminate()
    server.wait_for_event("draining")
    assert http_status(server.metrics_address, "/readyz") == 503
    assert http_status(server.metrics_address, "/livez") == 200
    assert check_health(server.channel) == NOT_SERVING
    assert server.translate("Good night.")
    assert server.stop(signal.SIGINT) == 1  # A second signal does not wait.


def test_stopping_one_of_two_replicas_under_load_fails_no_call(start_server):
    leaving, staying = start_server(model=TINY), start_server(model=TINY)
    config = (paths.ROOT / "proto/service_config.json").read_text()
    target = f"ipv4:{leaving.address},{staying.address}"
    over = threading.Event()

    def client(_):
        with grpc.insecure_channel(target, [("grpc.service_config", config)]) as channel:
            translate = rpc.TranslationServiceStub(channel).Translate
            while not over.is_set():
                translate(request("Good night."), timeout=PATIENCE)

    with ThreadPoolExecutor(8) as pool:
        clients = pool.map(client, range(8))
        try:
            eventually(lambda: leaving.metric("tercuman_requests_total") > 200)
            assert leaving.stop() == 0
        finally:
            over.set()
        list(clients)
    assert staying.metric("tercuman_requests_total", code="OK") > 0
