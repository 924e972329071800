"""Installing for the hosts that are there, and telling whether that worked."""

import json
import os
import re
import time
from pathlib import Path

import pytest

from passdown.hosts import installing
from passdown.hosts.settings import SettingsError
from tests.hosts.payloads import denied, write_log

only_claude = pytest.mark.parametrize("host", ["claude-code"])


@pytest.fixture
def status(cli, project):
    def status(*hosts):
        done = cli("hook", "status", *hosts, cwd=project)
        return done.returncode, done.stdout

    return status


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_a_user_install_is_for_the_hosts_that_are_found(cli, project):
    for name in (".gemini", ".config/opencode"):
        (Path.home() / name).mkdir(parents=True)
    assert cli("hook", "install", "--user", cwd=project).returncode == 0
    assert files_in(Path.home()) == [".config/opencode/plugins/passdown.js", ".gemini/settings.json"]
    assert files_in(project) == []
    cli("hook", "uninstall", "--user", cwd=project)
    assert files_in(Path.home()) == []


def test_one_hosts_bad_settings_do_not_hold_up_the_others(cli, project):
    (project / ".gemini").mkdir()
    (project / ".gemini" / "settings.json").write_text("// Mine\n{}")
    done = cli("hook", "install", "gemini", "opencode", cwd=project)
    assert (done.returncode, "left as it is" in done.stderr) == (2, True)
    assert (project / ".opencode" / "plugins" / "passdown.js").exists()


def test_codexs_hooks_are_ignored_by_git_only_while_they_are_private(project):
    installing.install("codex", project)
    assert files_in(project) == [".codex/.gitignore", ".codex/hooks.json"]
    installing.uninstall("codex", project)
    assert files_in(project) == []
    installing.install("codex", project)
    installing.install("codex", project, shared=True)
    assert files_in(project) == [".codex/hooks.json"]


def test_a_plugin_of_the_users_own_is_left_alone(project):
    path = project / ".opencode" / "plugins" / "passdown.js"
    path.parent.mkdir(parents=True)
    path.write_text("export const Mine = async () => ({})")
    with pytest.raises(SettingsError, match="did not write it"):
        installing.install("opencode", project)
    assert (installing.uninstall("opencode", project), "Mine" in path.read_text()) == ([], True)


@only_claude
def test_forbid_writes_a_rule_once_and_refuses_what_is_no_command(cli, project, send):
    assert cli("hook", "install", "claude-code", "--forbid", "a && b", cwd=project).returncode == 2
    assert files_in(project) == []
    for _ in range(2):
        assert cli("hook", "install", "claude-code", "--forbid", "git push -f", cwd=project).returncode == 0
    assert (project / "passdown.toml").read_text().count("[[rules]]") == 1
    assert denied(send("PreToolUse", tool_input={"command": "git push origin +main"}))


@only_claude
def test_status_follows_a_session(status, project, rules, send):
    assert (status("claude-code")[0], "not installed" in status("claude-code")[1]) == (1, True)
    installing.install("claude-code", project)
    assert "has checked no call yet" in status()[1]
    send("SessionStart", source="startup")
    send("PreToolUse")
    code, text = status()
    assert code == 0
    for words in ("Never force-push. (Bash)", "claude-code: working", "last restored", "ago: $ git push --force"):
        assert words in text


def test_status_names_each_way_in_which_the_gate_is_off(status, project, rules):
    path, _ = installing.install("claude-code", project)
    good = json.loads(path.read_text())
    spoiled = {
        "disableAllHooks is set": json.dumps({**good, "disableAllHooks": True}),
        "no hook for PreToolUse": json.dumps({"hooks": {**good["hooks"], "PreToolUse": []}}),
        "cannot be run": re.sub(r'"command": "/', '"command": "/gone/', json.dumps(good)),
        "cannot be edited": "{",
    }
    for words, text in spoiled.items():
        path.write_text(text)
        code, printed = status()
        assert (code, words in printed) == (1, True), printed

    path.write_text(json.dumps(good))
    os.utime(path, (time.time() - 60,) * 2)
    storage = Path.home() / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(project))
    write_log(storage / "one.jsonl", "claude-code", [("user", "Go.")], cwd=project)
    assert "no hook fired" in status()[1]
    rules.write_text("[[")
    assert "every call is denied" in status()[1]
