"""The ways to get Tercuman: the archive, an install, the CMake package and the image."""

import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.server.support import TINY, run
from tests.support import paths
from tests.support.client import target

RUN = paths.ROOT / "run"
HOUSE = "The house is small."

pytestmark = pytest.mark.skipif(
    not (paths.ROOT / "build/settings").exists(), reason="build/ was not made by ./run"
)


def test_an_install_can_be_moved_and_uses_nothing_from_the_checkout(start_server, tmp_path):
    run(paths.ROOT / "scripts/install.sh", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "second place")
    model = shutil.copytree(TINY, tmp_path / "model")
    cache = ("--cache-dir", tmp_path / "cache")
    server = start_server(*cache, model=model, program=prefix / "bin/tercuman-server")
    out = run(prefix / "bin/tercuman", "translate", *target(server.address), HOUSE)
    assert out == server.translate(HOUSE)[0] + "\n"

    mapped = [Path(region.path) for region in psutil.Process(server.process.pid).memory_maps()]
    foreign = {path.name for path in mapped if ".so" in path.name and prefix not in path.parents}
    glibc = ("ld-", "libc.", "libdl.", "libm.", "libpthread.", "libresolv.", "librt.", "libutil.")
    assert all(name.startswith(glibc) for name in foreign), foreign

    licences = prefix / "lib/tercuman/licenses"
    packages = [line.partition(":")[0] for line in (licences / "INDEX").read_text().splitlines()]
    assert {"libgrpc", "onednn", "icu", "cli11"} <= {name.rsplit("-", 2)[0] for name in packages}
    assert all(any((licences / package).iterdir()) for package in packages)


def test_the_example_builds_against_the_installed_engine(start_server, tmp_path):
    toolchain = (paths.ROOT / ".env/build").resolve()
    cmake = toolchain / "bin/cmake"
    run(cmake, "--install", paths.BIN.parent, "--prefix", tmp_path / "engine")
    run(
        *(cmake, "-S", paths.ROOT / "examples/engine", "-B", tmp_path / "build", "-GNinja"),
        f"-DCMAKE_PREFIX_PATH={tmp_path / 'engine'};{toolchain}",
        f"-DCMAKE_CXX_COMPILER={toolchain}/bin/x86_64-conda-linux-gnu-g++",
    )
    run(cmake, "--build", tmp_path / "build")
    out = run(tmp_path / "build/translate", TINY, HOUSE)
    assert out == start_server(model=TINY).translate(HOUSE)[0] + "\n"


@pytest.mark.full
def test_the_archive_translates_with_the_checkout_out_of_reach(start_server, tmp_path):
    archive = Path(run(RUN, "package", tmp_path).strip())
    run("tar", "--extract", "--file", archive, "--directory", tmp_path)
    programs = tmp_path / archive.name.removesuffix(".tar.gz") / "bin"
    model = shutil.copytree(paths.MODEL, tmp_path / "model")
    folders = (paths.ROOT / ".env/build").resolve(), paths.ROOT
    hide = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && cd / && exec "$@"'
    hidden = ["unshare", "-rm", "sh", "-c", hide, "sh", *map(str, folders)]
    cache = ("--cache-dir", tmp_path / "cache")
    server = start_server(*cache, model=model, program=programs / "tercuman-server", wrapper=hidden)
    assert "Haus" in run(
        *hidden, programs / "tercuman", "translate", *target(server.address), HOUSE
    )


@pytest.mark.full
def test_an_install_from_a_fresh_clone_translates(start_server, tmp_path):
    run("git", "clone", paths.ROOT.as_uri(), tmp_path / "clone")
    subprocess.run([tmp_path / "clone/run", "install", tmp_path / "prefix"], check=True)
    shutil.rmtree(tmp_path / "clone")
    programs = tmp_path / "prefix/bin"
    server = start_server(program=programs / "tercuman-server")
    assert "Haus" in run(programs / "tercuman", "translate", *target(server.address), HOUSE)


@pytest.mark.full
def test_the_image_translates(tmp_path):
    command = [paths.ROOT / "deploy/image.sh", tmp_path]
    assert "Haus" in subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
