"""The README's commands work. docs/development.md says how they are run."""

import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support import paths
from tests.support.network import isolated
from tests.support.server import PATIENCE


def script(page):
    """Its shell blocks, joined."""
    tokens = MarkdownIt().parse(page)
    return "".join(
        token.content
        for before, token in zip([tokens[0], *tokens], tokens, strict=False)
        if token.type == "fence"
        and token.info in ("sh", "bash", "shell")
        and before.content.strip() != "<!-- not tested -->"
    )


@pytest.fixture
def follow(run_environment, tmp_path):
    """`follow(page)` runs a page's commands in a copy of the checkout."""
    checkout = tmp_path / "checkout"
    shutil.copytree(paths.ROOT, checkout, ignore=shutil.ignore_patterns(".*", "build", "dist"))
    shutil.copy(Path(__file__).with_name("readme_run.sh"), checkout / "run")
    (tmp_path / ".curlrc").write_text('fail-with-body\nnoproxy = "*"\n')
    env = run_environment | {
        "REAL_RUN": str(paths.ROOT / "run"),
        "SERVER_FILES": str(tmp_path),
        "CURL_HOME": str(tmp_path),
        "HOME": str(tmp_path),
    }
    return lambda page: subprocess.run(
        isolated("bash", "-euxo", "pipefail", "-c", script(page)),
        cwd=checkout,
        env=env,
        input="",
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def test_the_readmes_commands_succeed(follow):
    done = follow((paths.ROOT / "README.md").read_text())
    assert done.returncode == 0, done.stdout + done.stderr
    assert "+ ./run translate" in done.stderr
    assert "+ ./run serve" in done.stderr


def test_a_page_that_has_drifted_fails(follow):
    done = follow("""
<!-- not tested -->
```sh
false
```
```sh
./run test
./run serve
./run serve --metrics-listen 127.0.0.1:9000
curl -sS http://127.0.0.1:9000/readyz
```
```sh
curl -sS http://127.0.0.1:9000/moved
echo went on
```
""")
    assert done.returncode == 22, done.stderr
    assert "404" in done.stderr
    assert "went on" not in done.stdout
