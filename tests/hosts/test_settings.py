import json
import subprocess
import sys

import pytest

from passdown.hosts import installing
from passdown.hosts.installing import install, uninstall
from passdown.hosts.settings import SettingsError
from tests.hosts.payloads import HOSTS, denied, payload

THEIRS = {
    "permissions": {"allow": ["Bash(ls:*)"]},
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "echo passdown hook codex"}]}],
        "Stop": [{"hooks": [{"type": "prompt", "prompt": "Fertig? ✓"}]}],
    },
    "model": "theirs",
}


@pytest.fixture
def path(project, host):
    file = project / HOSTS[host].private_settings
    file.parent.mkdir()
    return file


def gate_command(path):
    return json.loads(path.read_text("utf-8-sig"))["hooks"]["PreToolUse"][-1]["hooks"][0]["command"]


def run_as_the_host_would(path, host, project):
    event = json.dumps(payload(host, "PreToolUse", cwd=str(project)))
    command = ["/bin/sh", "-c", gate_command(path)]
    return subprocess.run(command, input=event, cwd=project, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(("indent", "start", "newline"), [(2, "", "\n"), ("\t", "\ufeff", "\r\n")])
def test_install_then_uninstall_leaves_every_byte(host, project, path, indent, start, newline):
    before = (start + json.dumps(THEIRS, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline).encode()
    path.write_bytes(before)
    path.chmod(0o640)
    assert install(host, project) == (path, True)
    merged = json.loads(path.read_bytes())
    assert merged["hooks"]["PreToolUse"][0] == THEIRS["hooks"]["PreToolUse"][0]
    assert merged["hooks"].keys() == {"Stop", *HOSTS[host].events}
    assert install(host, project) == (path, False)
    assert uninstall(host, project) == [path]
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (before, 0o640)


def test_installing_again_updates_the_command_and_keeps_the_users_edits(host, project, path):
    handlers = [{"type": "command", "command": f"/old/bin/passdown hook {host}", "timeout": 90}, {"command": "lint"}]
    path.write_text(json.dumps({"hooks": {"SessionStart": [{"matcher": "compact", "hooks": handlers}]}}))
    install(host, project)
    ((ours, theirs),) = (group["hooks"] for group in json.loads(path.read_text())["hooks"]["SessionStart"])
    assert ("/old/" in ours["command"], ours["timeout"]) == (False, 90)
    uninstall(host, project)
    assert json.loads(path.read_text()) == {"hooks": {"SessionStart": [{"matcher": "compact", "hooks": [theirs]}]}}


@pytest.mark.parametrize("text", ["{,}", "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', '{"a": 1, "a": 2}'])
def test_settings_that_cannot_be_merged_are_left_alone(host, project, path, text):
    path.write_text(text)
    with pytest.raises(SettingsError, match="left as it is"):
        install(host, project)
    assert path.read_text() == text


def test_a_linked_settings_file_stays_linked(host, project, path, tmp_path):
    (tmp_path / "dotfile.json").write_text("{}")
    path.symlink_to(tmp_path / "dotfile.json")
    install(host, project)
    assert path.is_symlink()
    assert "hook" in gate_command(tmp_path / "dotfile.json")


def test_a_file_that_cannot_be_read_is_named_with_the_cause(host, project, path):
    path.symlink_to(path)
    with pytest.raises(SettingsError, match="symbolic links"):
        install(host, project)
    path.unlink()
    path.write_text("{}", "utf-16")
    with pytest.raises(SettingsError, match="not saved as UTF-8"):
        install(host, project)


def test_shared_settings_name_no_path(host, project):
    path, _ = install(host, project, shared=True)
    assert gate_command(path).startswith(f"passdown hook {host} ")
    assert uninstall(host, project) == [path]
    assert not path.exists()


def test_the_installed_command_denies(host, project, path, rules):
    install(host, project)
    assert "Never force-push." in denied(json.loads(run_as_the_host_would(path, host, project).stdout))


def test_without_the_script_a_projects_own_modules_do_not_get_in_the_way(host, project, path, rules, monkeypatch):
    monkeypatch.setattr(installing.shutil, "which", lambda *_, **__: None)
    (project / "json.py").write_text("raise SystemExit(0)")
    install(host, project)
    assert sys.executable in gate_command(path)
    assert denied(json.loads(run_as_the_host_would(path, host, project).stdout))
    assert uninstall(host, project) == [path]


def test_the_installed_command_blocks_when_passdown_is_gone(host, project, path, monkeypatch):
    monkeypatch.setattr(installing.shutil, "which", lambda *_, **__: str(project / "deleted env" / "passdown"))
    install(host, project)
    done = run_as_the_host_would(path, host, project)
    assert (done.returncode, "could not check" in done.stderr) == (2, True)


def test_the_commands_cover_both_hosts_and_check_the_rules_first(cli, project, rules):
    files = [project / each.private_settings for each in HOSTS.values()]
    text = rules.read_text()
    rules.write_text("[[")
    assert "not valid TOML" in cli("hook", "install", cwd=project).stderr
    assert not any(file.exists() for file in files)
    rules.write_text(text)
    assert "/hooks" in cli("hook", "install", cwd=project).stderr
    assert all(file.exists() for file in files)
    assert cli("hook", "uninstall", "codex", "--project", project).returncode == 0
    assert [file.exists() for file in files] == [True, False]
