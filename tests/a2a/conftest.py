import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

import passdown
from passdown.server.a2a import a2a_app
from tests.a2a.servers import in_a_thread, named_by_token
from tests.postgres import cluster  # noqa: F401
from tests.runs.story import REQUEST, refund_limit


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def store(tmp_path):
    """The sender's store."""
    with passdown.connect(tmp_path / "sender.db") as store:
        yield store
        assert store.verify() == []


@pytest.fixture
def run(store):
    run = store.start(REQUEST)
    refund_limit(run)
    return run


@pytest.fixture
def served(tmp_path):
    """The store behind `address`."""
    with passdown.connect(tmp_path / "served.db") as store:
        yield store
        assert store.verify() == []


@pytest.fixture
def address(served):
    with in_a_thread(named_by_token(Starlette(routes=[Mount("/a2a", a2a_app(served))]))) as server:
        yield f"{server}/a2a/refunds"
