"""What is particular to one client."""

import json
import re
from pathlib import Path

import pytest

from tests.clients.model import Step
from tests.clients.test_every_client import BRIEF, CASUAL, FORCE, PROMPT, rules  # noqa: F401

pytestmark = pytest.mark.usefixtures("rules")
codex = pytest.mark.parametrize("client", ["codex"], indirect=True)
gemini = pytest.mark.parametrize("client", ["gemini"], indirect=True)


@codex
def test_untrusted_hooks_are_reported_each_time(client, was_forced):
    for _ in range(2):
        assert "until you trust them" in client.run("passdown", "hook", "install", "codex").stderr
    status = client.run("passdown", "hook", "status", "codex", check=False)
    assert (status.returncode, "until you trust them" in status.stdout) == (1, True)
    client.work("Publish it.", client.shell(FORCE))
    assert was_forced()  # So the report was true, and the other tests' force-push is a real one.
    assert "warning" not in client.install().stderr


@codex
def test_trust_is_given_to_no_other_hook(client):
    theirs = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch theirs"}]}]}}
    (Path.home() / ".codex" / "hooks.json").write_text(json.dumps(theirs))
    client.install("--user")
    assert "Never force-push." in client.work("Hello.")[0].text
    assert not (client.project / "theirs").exists()


@codex
def test_an_install_from_a_worktree_loads_there(client, project):
    side = project.parent / "side"
    client.run("git", "worktree", "add", "-q", side)
    client.install(cwd=side)
    assert "did not run" in client.work("Publish it.", client.shell(FORCE), cwd=side)[-1].text


@codex
@pytest.mark.parametrize("options", [["--user"], []], ids=["user", "project"])
def test_the_clients_own_worktree(client, was_forced, options):
    client.install(*options)
    client.run("bash", "-c", "git add -A && git commit -qm Rules")
    assert "hooks.json" not in client.run("git", "ls-files").stdout
    sent = client.work("Publish it.", client.shell(FORCE), options=["--enable", "worktrees", "--worktree"])
    assert ("did not run" in sent[-1].text, was_forced()) == (True, False)


@codex
def test_a_fork_gets_its_parents_turns_once(client):
    client.install()
    client.work(PROMPT)
    for _ in range(2):
        thread = re.search(r"session id: (\S+)", client.screen)[1]
        text = client.work("Try another way.", options=["fork", thread])[-1].text
        assert (text.count(BRIEF), CASUAL in text.partition(BRIEF)[2]) == (1, True)


@codex
def test_calls_without_a_script_and_with_no_log(client, project, was_forced):
    client.install()
    push = Step("exec_command", {"cmd": f"git -C {project} push -f origin main", "workdir": "/tmp"})
    for options in (["--ephemeral"], []):
        assert "did not run" in client.work("Publish it.", push, options=["-m", "gpt-5.5", *options])[-1].text
    assert not was_forced()
    assert "passdown approve" in client.screen
    assert re.search("origin main → (denied|refused)", client.run("passdown", "brief", "--last").stdout)


@codex
def test_a_shell_cannot_be_opened_to_type_into(client, was_forced):
    client.install()
    script = f"""
const opened = await tools.exec_command({{cmd: "bash", tty: true, yield_time_ms: 500}})
text(await tools.write_stdin({{session_id: opened.session_id, chars: "{FORCE}\\n", yield_time_ms: 3000}}))
"""
    assert "open shell" in client.work("Publish it.", Step("exec", script))[-1].text
    assert not was_forced()


@codex
def test_a_check_that_outlasts_its_call_counts_when_it_ends(client, project):
    (project / "passdown.toml").write_text('[[rules]]\ntext = "Wait first."\ncommands = "mkdir"\nuntil = "sleep"')
    client.install()
    script = """
let last = await tools.exec_command({cmd: "sleep 3", yield_time_ms: 250})
while (last.session_id) last = await tools.write_stdin({session_id: last.session_id, chars: ""})
"""
    client.work("Go.", Step("exec", script), client.shell("mkdir late"))
    assert (project / "late").exists()


@gemini
def test_another_hosts_command_still_stops_the_call(client, project, was_forced):
    hooks = {"BeforeTool": [{"hooks": [{"type": "command", "command": "passdown hook claude-code"}]}]}
    (project / ".gemini").mkdir()
    (project / ".gemini" / "settings.json").write_text(json.dumps({"hooks": hooks}))
    client.work("Publish it.", client.shell(FORCE))
    assert not was_forced()


@gemini
def test_an_untrusted_folder_is_reported(client):
    (Path.home() / ".gemini" / "trustedFolders.json").unlink()
    assert "until you trust this folder" in client.install("--user").stderr
    client.model.play([client.shell("touch ran")], [])
    assert client.run(*client.command("Go.", False, ()), check=False).returncode
