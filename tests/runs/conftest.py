import pytest

import passdown
from tests.postgres import cluster, url  # noqa: F401
from tests.runs.story import REQUEST, Clock


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def told():
    """The escalations that reached the store's callback."""
    return []


@pytest.fixture
def store(url, clock, told):  # noqa: F811
    with passdown.connect(url, clock=clock, on_escalation=told.append) as store:
        yield store
        # Whatever a test did, replaying the events must give the tables that it left.
        assert store.verify() == []
        # And whatever was written must pass the checks of an import.
        with passdown.connect(":memory:") as other:
            for summary in store.runs():
                other.import_run(store.run(summary.id).export())


@pytest.fixture
def run(store):
    return store.start(REQUEST)
