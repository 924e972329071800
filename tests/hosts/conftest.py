import io
import json
import os
import shutil
import sys

import pytest

import passdown
from passdown.hosts.hook import run_hook
from tests.hosts.payloads import NO_FORCE_PUSH, payload


@pytest.fixture(autouse=True)
def _no_real_host(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "CODEX", "GEMINI", "OPENCODE", "XDG_"))]:
        monkeypatch.delenv(name)
    programs = ("claude", "codex", "gemini", "opencode")
    folders = [each for each in os.get_exec_path() if not any(shutil.which(name, path=each) for name in programs)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))


@pytest.fixture(params=["claude-code", "codex"])
def host(request):
    return request.param


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "shop"
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture
def rules(project):
    path = project / "passdown.toml"
    path.write_text(NO_FORCE_PUSH)
    return path


@pytest.fixture
def send(host, project, monkeypatch, capsys):
    """Send one event to the hook, in this process, and return its answer."""

    def send(name, **fields):
        event = json.dumps(payload(host, name, **{"cwd": str(project), **fields}))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(event.encode())))
        assert run_hook(host) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if printed else {}

    return send


@pytest.fixture
def session(host, project):
    """The session's run, as a person's commands would find it."""
    with passdown.connect(project / ".passdown" / "passdown.db") as store:
        yield lambda: store.find(f"{host}:session-1")
