import pytest

import passdown
from tests.postgres import cluster, url  # noqa: F401
from tests.runs.story import REQUEST, Clock, refund_limit


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(tmp_path, clock):
    with passdown.connect(tmp_path / "store.db", clock=clock) as store:
        yield store
        assert store.verify() == []


@pytest.fixture
def run(store):
    run = store.start(REQUEST)
    refund_limit(run)
    return run
