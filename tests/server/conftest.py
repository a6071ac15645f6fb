import pytest

from support.serving import Station


@pytest.fixture
def server(tmp_path):
    with Station(tmp_path) as station:
        yield station


@pytest.fixture
def client(server):
    return server.listening()
