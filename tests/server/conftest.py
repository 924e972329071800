import pytest

import passdown
from tests.postgres import cluster, url  # noqa: F401
from tests.server.browsing import browser, page  # noqa: F401
from tests.server.serving import RULE, serving


@pytest.fixture
def store(tmp_path):
    with passdown.connect(tmp_path / "store.db") as opened:
        yield opened


@pytest.fixture
def site(store):
    with serving(store) as served:
        yield served


@pytest.fixture
def any_site(url):  # noqa: F811
    """On SQLite, then on PostgreSQL."""
    with passdown.connect(url) as opened, serving(opened) as served:
        yield served


@pytest.fixture
def run(store):
    started = store.start("Order A-1001 arrived damaged. Refund it.")
    started.rule(**RULE)
    return started
