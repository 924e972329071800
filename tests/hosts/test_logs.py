import json
import os
import re
from pathlib import Path

import pytest

from passdown.hosts import logs
from passdown.hosts.logs import NoLog
from tests.hosts.payloads import write_log


def latest_log(folder):
    return Path(logs.latest_log(folder).name)


def log(host, folder, name, written, *, turns=(("user", "Fix it."),), subagent=False, home=None):
    if host == "codex":
        path = (home or Path.home() / ".codex") / "sessions" / "2026" / "01" / "05" / f"rollout-{name}.jsonl"
    else:
        encoded = re.sub("[^A-Za-z0-9]", "-", str(folder))
        encoded = encoded if len(encoded) <= 200 else f"{encoded[:200]}-hash"
        path = (home or Path.home() / ".claude") / "projects" / encoded / f"{'agent-' * subagent}{name}.jsonl"
    write_log(path, host, turns, cwd=folder, subagent=subagent)
    os.utime(path, (written, written))
    return path


def test_the_newest_log_of_either_host_wins(project):
    first = log("claude-code", project, "a", 100)
    assert latest_log(project) == first
    second = log("codex", project, "b", 200)
    assert latest_log(project) == second
    assert log("claude-code", project, "c", 300) == latest_log(project)


def test_logs_that_are_not_this_folders_conversation_are_passed_over(host, tmp_path, monkeypatch):
    folder = tmp_path / "my.shop"
    wanted = log(host, folder, "wanted", 100)
    log(host, tmp_path / "my_shop", "same-encoded-name", 200)
    log(host, folder, "helper", 300, subagent=True)
    log(host, folder, "empty", 400, turns=())
    log(host, folder, "damaged", 500).write_bytes(b"\xff{\n[]\n")
    log(host, folder, "running", 600)
    monkeypatch.setenv("CODEX_THREAD_ID" if host == "codex" else "CLAUDE_CODE_SESSION_ID", "running")
    assert latest_log(folder) == wanted


def test_a_subfolder_finds_its_repositorys_log_and_no_higher(host, project):
    log(host, project.parent, "outside", 200)
    with pytest.raises(NoLog, match="or OpenCode log for"):
        latest_log(project / "src")
    assert log(host, project, "root", 100) == latest_log(project / "src")


def test_a_moved_home_and_a_long_path(host, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME" if host == "codex" else "CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    folder = tmp_path / ("deep" * 50)
    assert log(host, folder, "a", 100, home=tmp_path / "moved") == latest_log(folder)


def test_a_session_that_moved_here_or_whose_storage_is_renamed(project, tmp_path, monkeypatch):
    log("claude-code", project, "older", 100)
    moved = log("claude-code", project, "moved", 200)
    later = moved.read_text()
    moved.write_text(later.replace(json.dumps(str(project)), json.dumps(str(tmp_path / "before"))) + later)
    assert latest_log(project) == moved
    renamed = moved.parent.with_name("work") / "renamed.jsonl"
    renamed.parent.mkdir()
    moved.rename(renamed)
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "work")
    assert latest_log(project) == renamed


def test_one_hosts_damaged_database_hides_no_other_log(project):
    database = Path.home() / ".local" / "share" / "opencode" / "opencode.db"
    database.parent.mkdir(parents=True)
    database.write_text("not a database" * 100)
    assert log("codex", project, "a", 100) == latest_log(project)
