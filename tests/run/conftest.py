import pytest

from tests.support import paths
from tests.support.client import tercuman
from tests.support.server import environment


@pytest.fixture(scope="session")
def run_environment() -> dict[str, str]:
    """For ./run where there is no network: the programs are built, and the default model cached."""
    if not (paths.ROOT / "build/settings").exists():
        pytest.skip("build/ was not made by ./run")
    tercuman("pull", "--cache-dir", paths.CACHE)
    return environment({"TERCUMAN_CACHE_DIR": str(paths.CACHE)})
