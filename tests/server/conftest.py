from collections.abc import Iterator

import pytest

from tests.server.http_support import HTTP
from tests.support.server import Server


@pytest.fixture(scope="session")
def gateway() -> Iterator[Server]:
    """One t5-small server with the HTTP gateway on, shared by all tests. Leave it running."""
    with Server(HTTP) as shared:
        yield shared
