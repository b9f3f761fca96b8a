from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.client.fake import FakeServer
from tests.client.files import Workshop, shout
from tests.support.server import Server


@pytest.fixture
def fake() -> Iterator[FakeServer]:
    with FakeServer() as server:
        yield server


@pytest.fixture
def loud(fake: FakeServer, tmp_path: Path) -> Workshop:
    """Its translations are the source in capitals, so a test can state a whole output."""
    fake.translate = shout
    return Workshop(fake.address, tmp_path)


@pytest.fixture
def real(server: Server, tmp_path: Path) -> Workshop:
    return Workshop(server.address, tmp_path)
