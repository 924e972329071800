import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import passdown
from passdown.hosts import watchlist
from passdown.runs import internals
from tests.conftest import ROOT
from tests.hosts.payloads import NO_FORCE_PUSH, denied, payload, rule, write_log
from tests.postgres import PASSWORD, cluster  # noqa: F401

HARMLESS = {"command": "git push"}
READ = {"tool_name": "Read", "tool_input": {"file_path": "a.py"}}


def test_a_rule_denies_with_its_four_fields_and_other_calls_get_no_answer(send, rules):
    reason = denied(send("PreToolUse"))
    for words in ("Never force-push.", "rewrite history", "only user", "push to a new branch", "nothing is pushed"):
        assert words in reason
    assert send("PreToolUse", tool_input=HARMLESS) == {}
    assert send("PreToolUse", **READ) == {}


def test_a_project_without_rules_gets_no_answer_and_no_files(send, project):
    assert send("PreToolUse") == send("PostToolUse") == send("Stop") == {}
    assert [path.name for path in project.iterdir()] == [".git"]


@pytest.mark.parametrize("name", ["passdown.toml.txt", ".passdown.toml", "Passdown.TOML.txt"])
def test_a_misnamed_rules_file_is_pointed_out(send, rules, project, name):
    rules.rename(project / name)
    assert f"{name} is not read" in send("SessionStart", source="startup")["systemMessage"]


def test_the_printed_command_lets_the_call_through_once(send, rules, cli):
    answer = send("PreToolUse", tool_input={"command": "git push --force", "description": "Push"})
    command = shlex.split(answer["systemMessage"].partition("run: ")[2])
    assert cli(*command[1:], stdin="y\n").returncode == 0
    assert send("PreToolUse", tool_input={"command": "git push --force", "description": "Push again"}) == {}
    assert denied(send("PreToolUse"))


def test_a_rule_outlives_its_file_until_it_is_lifted(send, rules, session):
    assert send("PreToolUse", **READ) == {}
    rules.write_text("")
    assert denied(send("PreToolUse"))
    rules.unlink()
    assert denied(send("PreToolUse"))
    assert send("PreToolUse", session_id="session-2") == {}
    session().lift("r1", by="user")
    assert send("PreToolUse") == {}


def test_a_new_rule_binds_at_the_next_call_wherever_it_was_set(send, rules, project, host):
    assert send("PreToolUse", **READ) == send("PreToolUse", tool_name="Write") == {}
    rules.write_text(NO_FORCE_PUSH + rule("No reading.", blocks="read"))
    assert "No reading." in denied(send("PreToolUse", **READ))
    assert send("PreToolUse", tool_name="Write") == {}
    with passdown.connect(project / ".passdown" / "passdown.db") as store:
        terms = {"prerequisite": "p", "authority": "user", "fallback": "f", "consequence": "c"}
        store.find(f"{host}:session-1").rule("No writing.", blocks="Wri*", **terms)
        assert "No writing." in denied(send("PreToolUse", tool_name="Write"))


def test_rules_hold_in_a_subfolder_and_in_a_subagent(send, rules, project):
    assert denied(send("PreToolUse", cwd=str(project / "src" / "deep"), agent_id="a1", agent_type="Explore"))


@pytest.mark.parametrize("host", ["claude-code"])
def test_rules_hold_after_the_agent_leaves_the_project(send, rules, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    assert denied(send("PreToolUse", cwd=str(project.parent)))


def test_a_rule_can_bind_one_type_of_subagent(send, rules):
    rules.write_text(rule("Explorers use no shell.", blocks="Bash", applies_to="Explore"))
    assert send("PreToolUse") == {}
    assert denied(send("PreToolUse", agent_id="a1", agent_type="Explore"))


def test_log_only_tells_the_person_and_stops_nothing(send, rules):
    rules.write_text("log_only = true\n" + NO_FORCE_PUSH)
    answer = send("PreToolUse")
    assert not denied(answer)
    assert "would deny" in answer["systemMessage"]
    rules.write_text(NO_FORCE_PUSH)
    assert denied(send("PreToolUse"))


def test_until_waits_for_a_success(send, rules, host):
    rules.write_text(rule("Test before you deploy.", blocks="mcp__ops__deploy", until="mcp__ci__test"))
    deploy, test = {"tool_name": "mcp__ops__deploy"}, {"tool_name": "mcp__ci__test"}
    assert "must succeed first" in denied(send("PreToolUse", **deploy))
    failure = "PostToolUseFailure" if host == "claude-code" else "PostToolUse"
    assert send(failure, **test, tool_response={"isError": True}) == {}
    assert denied(send("PreToolUse", **deploy))
    send("PostToolUse", **test)
    assert send("PreToolUse", **deploy) == {}


def test_a_condition_sees_the_commands_that_finished(send, rules, host):
    tested = "calls.exists(c, c.tool == 'Bash' && c.args.command == 'pytest' && c.outcome == 'ok')"
    rules.write_text(rule("Test before you push.", blocks="Bash", when=f"args.command.contains('push') && !{tested}"))
    unfinished = {
        "claude-code": [{"interrupted": True}, {"backgroundTaskId": "b1"}],
        "codex": [
            "Exit code: 1\nWall time: 1 seconds\nOutput:\n",
            "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n",
        ],
    }
    for response in unfinished[host]:
        send("PostToolUse", tool_input={"command": "pytest"}, tool_response=response)
        assert "Test before you push." in denied(send("PreToolUse"))
    send("PostToolUse", tool_input={"command": "pytest"}, tool_response="3 passed")
    assert send("PreToolUse") == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[rules]\n", "not valid TOML"),
        (NO_FORCE_PUSH.replace("blocks", "block"), "did you mean 'blocks'"),
        (rule("No.", blocks="Bash", when="args.command >"), "does not compile"),
    ],
)
def test_a_bad_rules_file_denies_every_call(send, rules, text, cause):
    assert send("PreToolUse", **READ) == {}
    rules.write_text(text)
    assert cause in denied(send("PreToolUse", **READ))
    assert cause in denied(send("PreToolUse", **READ))


def test_a_broken_link_is_not_taken_for_no_rules(send, project):
    (project / "passdown.toml").symlink_to("moved.toml")
    assert "not a file that can be read" in denied(send("PreToolUse"))


def test_a_damaged_store_denies(send, rules, project):
    assert send("PreToolUse", **READ) == {}
    (project / ".passdown" / "passdown.db").write_bytes(b"not a database" * 100)
    assert "could not check" in denied(send("PreToolUse", **READ))


@pytest.mark.parametrize("content", ["", "[]", '{"stamp": 1}', "\0"])
def test_a_damaged_watchlist_changes_no_answer(send, rules, project, content):
    send("PreToolUse", **READ)
    (project / ".passdown" / "watchlist.json").write_text(content)
    assert "Never force-push." in denied(send("PreToolUse"))


@pytest.mark.parametrize("fields", [{"tool_name": None}, {"session_id": ""}, {"tool_input": None}, {"tool_input": []}])
def test_an_event_that_lacks_what_the_rule_needs_is_denied(send, rules, fields):
    assert denied(send("PreToolUse", **fields))


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt, SystemExit, ImportError("no module")])
def test_any_fault_in_the_gate_is_a_denial(send, rules, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(internals, "begin", fail)
    assert "could not check" in denied(send("PreToolUse", tool_input=HARMLESS))


@pytest.mark.parametrize("text", ["", "{", "[]", "{}", "[" * 100_000], ids=len)
def test_an_unreadable_event_blocks_by_exit_status(cli, text):
    done = cli("hook", "codex", stdin=text)
    assert (done.returncode, "could not check" in done.stderr) == (2, True)
    assert denied(json.loads(done.stdout))


def run_in_own_process(code, project, **fields):
    event = json.dumps(payload("codex", "PreToolUse", cwd=str(project), **fields))
    return subprocess.run([sys.executable, "-c", code], input=event, capture_output=True, text=True, timeout=60)


def test_calls_that_arrive_together_share_one_run(rules, project, cli):
    event = json.dumps(payload("codex", "PreToolUse", cwd=str(project)))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: json.loads(cli("hook", "codex", stdin=event).stdout), range(4)))
    assert all("Never force-push." in denied(answer) for answer in answers)
    with passdown.connect(project / ".passdown" / "passdown.db") as store:
        assert len(store.runs()) == 1


@pytest.mark.parametrize("host", ["codex"])
def test_a_postgresql_store_is_asked_every_time(send, rules, cluster, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PASSDOWN_URL", cluster.empty())
    answer = send("PreToolUse")
    assert ("Never force-push." in denied(answer), PASSWORD in json.dumps(answer)) == (True, False)
    assert send("PreToolUse", **READ) == {}
    with passdown.connect() as store:
        terms = {"prerequisite": "p", "authority": "user", "fallback": "f", "consequence": "c"}
        store.find("codex:session-1").rule("No reading.", blocks="Read", **terms)
    assert "No reading." in denied(send("PreToolUse", **READ))


def test_a_gate_that_hangs_is_a_denial(rules, project):
    code = """
import threading
from passdown.hosts import gating, hook
hook.GATE_SECONDS, gating.check = 0.05, lambda *_: threading.Event().wait()
hook.run_hook("codex")
"""
    assert "did not answer" in denied(json.loads(run_in_own_process(code, project).stdout))


def test_a_call_that_no_rule_names_loads_almost_nothing(rules, project):
    code = """
import atexit, sys
before = set(sys.modules)
atexit.register(lambda: print(*set(sys.modules) - before))
sys.argv[1:] = ["hook", "codex"]
from passdown.__main__ import main
main()
"""
    first, second = (set(run_in_own_process(code, project, **READ).stdout.split()) for _ in range(2))
    assert "sqlite3" in first
    assert not first & {"click", "pydantic", "passdown.transcripts"}
    assert not second & {"sqlite3", "tomllib", "typing", "pathlib", "passdown.contract"}


NAMES = st.text("aAß_*?[]!-", min_size=1, max_size=4)


@settings(max_examples=30)
@given(NAMES.filter(lambda pattern: not {*"[]"} & {*pattern}), NAMES)
def test_the_watchlist_matches_names_as_the_gate_does(pattern, tool):
    with passdown.connect(":memory:") as store:
        run = store.start()
        run.rule("No.", prerequisite="p", authority="a", fallback="f", consequence="c", blocks=pattern)
        assert watchlist._matches(pattern.casefold(), tool.casefold()) != run.agent("a").check(tool).allowed


def test_the_rules_in_the_manual_do_what_they_say(send, rules):
    rules.write_text((ROOT / "docs" / "coding-agents.md").read_text().partition("```toml\n")[2].partition("```")[0])
    assert "Never force-push." in denied(send("PreToolUse"))
    assert send("PreToolUse", tool_input={"command": "git status"}) == {}


def test_the_short_forms_and_passdowns_own_files(send, rules, project):
    rules.write_text(rule("No force.", commands=["git push -f"]) + rule("No vault.", protect=["vault/**"]))
    for _ in range(2):  # The second time, the saved list is used.
        assert send("PreToolUse", tool_input=HARMLESS) == send("PreToolUse", **READ) == {}
        assert "No force." in denied(send("PreToolUse", tool_name="Monitor"))
        assert "No vault." in denied(send("PreToolUse", cwd=str(project / "vault"), tool_input={"command": "rm a"}))
        for path in ("passdown.toml", ".claude/settings.local.json"):
            assert "their owner" in denied(send("PreToolUse", tool_name="Edit", tool_input={"file_path": path}))
    rules.write_text(rule("No vault.", protect=["vault/**"]))
    assert send("PreToolUse") == {}


def test_no_push_until_the_tests_have_passed_since_the_last_edit(send, rules):
    rules.write_text(rule("Test first.", commands="git push", until="pytest"))
    assert "must succeed first" in denied(send("PreToolUse"))
    send("PostToolUse", tool_input={"command": "pytest -q"}, tool_response="3 passed in 0.1s")
    assert send("PreToolUse") == {}
    send("PostToolUse", tool_name="Edit", tool_input={"file_path": "app.py"})
    assert "has changed files" in denied(send("PreToolUse"))


def test_a_total_counts_calls_that_have_not_ended_and_each_only_once(send, rules):
    total = "sum(calls.filter(c, c.tool == 'pay').map(c, c.args.n)) + args.n > 5"
    rules.write_text(rule("Five at most.", blocks="pay", when=total))

    def pay(event, n):
        return not denied(send(event, tool_name="pay", tool_input={"n": n}))

    assert [pay("PreToolUse", 3), pay("PreToolUse", 4), pay("PostToolUse", 3), pay("PreToolUse", 2)] == [1, 0, 1, 1]


def test_a_condition_hears_the_user_through_the_log(send, rules, host, tmp_path):
    rules.write_text(rule("Ask first.", commands="git push", when="!user.contains('push it')"))
    turns = [("user", "Fix the bug."), ("assistant", "Done."), ("user", "Good, push it.")]
    for heard, allowed in ((2, False), (3, True)):
        log = write_log(tmp_path / "log.jsonl", host, turns[:heard])
        assert (send("PreToolUse", transcript_path=log) == {}) is allowed
