from tests.postgres import cluster, url  # noqa: F401
