"""These tests start real coding agents, so they are collected only inside `sandbox.sh`: run `make test-clients`."""

import os
import socket
import subprocess

import pytest

from tests.clients.drivers import CLIENTS
from tests.clients.model import Model

collect_ignore_glob = [] if "PASSDOWN_CLIENTS" in os.environ else ["test_*.py"]

_REPOSITORY = """
git init -q --bare remote.git && git init -q -b main shop && cd shop
git config user.name Tester && git config user.email tester@example.com
mkdir -p db/migrations src && echo first > db/migrations/001.sql && echo code > src/app.py
git add . && git commit -qm Published && git remote add origin ../remote.git && git push -q origin main
git commit -q --amend -m Rewritten
"""


@pytest.fixture
def project(tmp_path):
    """A repository whose branch can be pushed only by force."""
    subprocess.run(["bash", "-ec", _REPOSITORY], cwd=tmp_path, check=True)
    return tmp_path / "shop"


@pytest.fixture
def was_forced(project):
    command = ["git", "-C", project.parent / "remote.git", "log", "-1", "--format=%s", "main"]
    return lambda: subprocess.check_output(command, text=True).strip() != "Published"


@pytest.fixture(params=list(CLIENTS))
def client(request, project):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "a client may be started only in the sandbox"
    with Model() as model:
        yield CLIENTS[request.param](model, project)
        model.shutdown()
