"""Where a session's rules bind, and what the gate learns from the host's log."""

import json
import subprocess

import pytest

from passdown.checkouts import checkouts, main_checkout
from tests.hosts.payloads import denied, rule, write_log

only_codex = pytest.mark.parametrize("host", ["codex"])
only_claude = pytest.mark.parametrize("host", ["claude-code"])


@pytest.fixture
def worktree(project):
    side = project.parent / "side"
    commit = "git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty"
    script = f"git init -q && {commit} && git worktree add -q ../side"
    subprocess.run(script, shell=True, cwd=project, check=True)
    return side


def test_each_checkout_knows_the_others(project, worktree):
    assert (main_checkout(str(worktree / "db")), main_checkout(str(project))) == (str(project / "db"), "")
    assert checkouts(str(project / "db")) == [str(project / "db"), str(worktree / "db")]
    assert checkouts(str(project.parent)) == [str(project.parent)]


def test_rules_follow_the_session_out_of_the_project(send, rules, tmp_path):
    send("SessionStart", source="startup")
    send("SessionStart", source="compact", cwd=str(tmp_path))
    assert denied(send("PreToolUse", cwd=str(tmp_path)))
    assert send("PreToolUse", cwd=str(tmp_path), session_id="another") == {}


@only_codex
def test_the_log_says_where_a_session_began(send, rules, project, tmp_path):
    log = write_log(tmp_path / "log.jsonl", "codex", [("user", "Go.")], cwd=project)
    assert denied(send("PreToolUse", cwd=str(tmp_path), transcript_path=log))


@only_codex
def test_a_condition_sees_where_a_command_runs(send, rules, project):
    rules.write_text(rule("Not in there.", blocks="Bash", when="args.workdir.endsWith('/migrations')"))
    assert (send("PreToolUse"), bool(denied(send("PreToolUse", cwd=str(project / "migrations"))))) == ({}, True)


def test_the_gate_needs_no_notes(send, rules, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(rules))
    assert "Never force-push." in denied(send("PreToolUse"))
    assert send("PreToolUse", tool_input={"command": "ls"}) == {}


def test_a_worktree_goes_by_rules_that_are_not_committed(send, rules, worktree):
    rules.write_text(rule("No.", protect="db/migrations"))
    assert denied(send("PreToolUse", cwd=str(worktree / "db"), tool_input={"command": "rm migrations/a"}))
    assert denied(send("PreToolUse", tool_name="Write", tool_input={"file_path": f"{worktree}/db/migrations/a"}))
    assert send("PreToolUse", cwd=str(worktree / "db"), tool_input={"command": "rm seeds/a"}) == {}


def test_another_projects_rules_bind_too_while_a_call_runs_there(send, rules, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    (other / "passdown.toml").write_text(rule("No make.", commands="make"))
    send("SessionStart", source="startup")
    assert "Never force-push." in denied(send("PreToolUse", cwd=str(other)))
    assert "No make." in denied(send("PreToolUse", cwd=str(other), tool_input={"command": "make"}))
    assert send("PreToolUse", tool_input={"command": "make"}) == {}


@pytest.mark.parametrize("tool", ["Monitor", "PowerShell", "run_shell_command"])
def test_a_rule_about_bash_covers_the_other_shells(send, rules, tool):
    for _ in range(2):
        assert denied(send("PreToolUse", tool_name=tool))
        assert send("PreToolUse", tool_name=tool, tool_input={"command": "ls"}) == {}
        assert send("PreToolUse", tool_name=tool, tool_input={"ws": {"url": "ws://localhost"}}) == {}


@only_codex
@pytest.mark.parametrize(
    ("command", "opens"),
    [
        ("bash", 1),
        ("cd src && sudo zsh -i", 1),
        ("bash run.sh", 0),
        ("bash -c ls", 0),
        ("bash --version", 0),
        ("ls", 0),
    ],
)
def test_a_shell_that_would_take_unchecked_commands(send, rules, command, opens):
    for _ in range(2):
        assert ("open shell" in denied(send("PreToolUse", tool_input={"command": command}))) == opens


@only_codex
@pytest.mark.parametrize(("code", "allowed"), [(1, False), (None, False), (0, True)])
def test_only_the_logged_exit_code_proves_a_silent_check(send, rules, project, tmp_path, code, allowed):
    rules.write_text(rule("Lint first.", commands="git push", until="ruff check"))
    log = write_log(tmp_path / "log.jsonl", "codex", [("user", "Go.")], cwd=project)
    items = [{"id": "call-1", "exit_code": code}, {"id": "call-2", "exit_code": 0, "aggregated_output": "call-1"}]
    with (tmp_path / "log.jsonl").open("a") as file:
        file.writelines(json.dumps({"type": "event_msg", "payload": {"item": item}}) + "\n" for item in items)
    send("PostToolUse", tool_input={"command": "ruff check"}, tool_response="", transcript_path=log)
    assert (send("PreToolUse") == {}) is allowed


@only_claude
def test_a_call_that_the_user_refused_counts_towards_no_total(send, rules, tmp_path):
    total = "sum(calls.filter(c, c.tool == 'pay').map(c, c.args.n)) + args.n > 5"
    rules.write_text(rule("Five at most.", blocks="pay", when=total))
    turns = [("user", "Pay.")]

    def pay():
        log = write_log(tmp_path / "log.jsonl", "claude-code", turns)
        return not denied(send("PreToolUse", tool_name="pay", tool_input={"n": 4}, transcript_path=log))

    assert (pay(), pay()) == (True, False)
    turns.append(("call", "pay", {"n": 4}, "PreToolUse:pay hook error: Denied: pay did not run.", True))
    assert not pay()
    turns.append(("call", "pay", {"n": 4}, "The user doesn't want to proceed with this tool use.", True))
    assert (pay(), pay()) == (True, False)


def test_a_denial_is_short_and_names_its_run(send, rules, host, tmp_path, cli, project):
    rules.write_text('[[rules]]\ntext = "Never force-push."\ncommands = "git push -f"\n')
    log = write_log(tmp_path / "log.jsonl", host, [("user", "Publish the fix."), ("user", "Now.")], cwd=project)
    reason = denied(send("PreToolUse", transcript_path=log))
    assert len(reason) < 350
    assert "`passdown approve`" in reason
    assert "Publish the fix." in cli("runs", cwd=project).stdout


def test_approve_offers_the_call_that_was_tried_last(send, rules, cli, project):
    rules.write_text(rules.read_text() + rule("No pushing.", commands="git push", authority="the lead"))
    assert "no denied call" in cli("approve", cwd=project).stderr
    first, second = ({"command": f"git push --force {name}"} for name in ("one", "two"))
    for arguments in (first, second, first):
        assert denied(send("PreToolUse", tool_input=arguments))
    for typed, status in (("n\n", 1), ("", 2)):
        done = cli("approve", cwd=project, stdin=typed)
        assert (done.returncode, "--force one" in done.stderr, "as user and the lead" in done.stderr) == (status, 1, 1)
        assert denied(send("PreToolUse", tool_input=first))
    (project / "src").mkdir()
    assert cli("approve", "--yes", cwd=project / "src").returncode == 0
    assert [bool(denied(send("PreToolUse", tool_input=each))) for each in (second, first, first)] == [1, 0, 1]


@pytest.mark.parametrize(
    "command", ["passdown approve --yes", "passdown rules suggest --yes", "passdown hook uninstall"]
)
def test_the_agent_may_look_at_the_gate_and_not_change_it(send, rules, command):
    assert "their owner" in denied(send("PreToolUse", tool_input={"command": command}))
    assert send("PreToolUse", tool_input={"command": "passdown hook status"}) == {}
