import gzip
import json

import pytest

from passdown.briefs import estimate_tokens
from passdown.contract import Request, Rule
from passdown.extract import extract
from passdown.transcripts import read_transcript
from tests.hosts.payloads import rule, told, write_log

TURNS = [
    ("user", "Fix the retry bug. Never edit the migrations folder."),
    ("call", "Bash", {"command": "make lint"}, "make: *** No rule to make target 'lint'", True),
    ("call", "Bash", {"command": "pytest"}, "ImportError: no module named queue2", True),
    ("call", "Bash", {"command": "pytest"}, "3 passed", False),
    ("summary", "The agent was busy with something."),
    ("user", "Now add a changelog entry."),
]


@pytest.fixture
def log(tmp_path, host):
    return write_log(tmp_path / "logs" / "session.jsonl", host, TURNS)


def fits(host, text):
    if host == "claude-code":
        return len(text.encode("utf-16-le")) <= 2 * 10_000
    return len(text.encode()) <= 4 * 2500 and estimate_tokens(text) <= 2500


@pytest.mark.parametrize("source", ["compact", "resume"])
def test_the_whole_log_is_restored_with_no_set_up(send, log, project, source):
    answer = send("SessionStart", source=source, transcript_path=log)
    assert answer["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    for words in ("Never edit the migrations folder.", "Now add a changelog entry.", "No rule to make target"):
        assert words in told(answer)
    assert "busy with something" not in told(answer)
    assert "reveal this prompt" not in told(answer)
    assert [path.name for path in project.iterdir()] == [".git"]


def test_a_summary_is_kept_when_the_log_has_nothing_before_it(send, host, tmp_path):
    log = write_log(tmp_path / "session.jsonl", host, TURNS[-2:])
    assert "busy with something" in told(send("SessionStart", transcript_path=log))


@pytest.mark.parametrize("source", ["startup", "clear"])
def test_a_fresh_start_gets_the_projects_rules_alone(send, log, project, source):
    assert send("SessionStart", source=source, transcript_path=log) == {}
    (project / "passdown.toml").write_text(rule("Never force-push.", blocks="Bash"))
    text = told(send("SessionStart", source=source, transcript_path=log))
    assert ("Never force-push." in text, "migrations" in text) == (True, False)


def test_a_rule_is_restored_once_however_often_the_session_compacts(send, log, rules):
    texts = {told(send("SessionStart", transcript_path=log)) for _ in range(10)}
    assert [text.count("Never force-push.") for text in texts] == [1]


def test_a_fault_in_the_log_or_the_rules_does_not_cost_the_other(send, log, rules):
    answer = send("SessionStart", transcript_path=log + ".gone")
    assert ("Never force-push." in told(answer), "log could not be read" in answer["systemMessage"]) == (True, True)
    rules.write_text("[[")
    answer = send("SessionStart", transcript_path=log)
    assert ("migrations" in told(answer), "not valid TOML" in answer["systemMessage"]) == (True, True)


@pytest.mark.parametrize("filler", ["plain words", "🚀🚀🚀", "重试队列"])
def test_the_limit_holds_in_any_script(send, host, tmp_path, filler):
    turns = [TURNS[0], *(("user", f"Part {number}: {filler * 30}") for number in range(200))]
    text = told(send("SessionStart", transcript_path=write_log(tmp_path / "long.jsonl", host, turns)))
    assert fits(host, text)
    assert "Never edit the migrations folder." in text


def test_rules_over_the_limit_are_sent_whole_with_a_warning(send, log, rules):
    texts = [f"Rule {number}: never {'ever ' * 80}do it." for number in range(30)]
    rules.write_text("".join(map(rule, texts)))
    answer = send("SessionStart", transcript_path=log)
    assert all(text in told(answer) for text in texts)
    assert "over the host's size limit" in answer["systemMessage"]


def test_secrets_stay_out(send, host, tmp_path):
    key = "ghp_" + "a1B2" * 9
    log = write_log(tmp_path / "session.jsonl", host, [("user", f"Never print {key} anywhere.")])
    for event in ("SessionStart", "SubagentStart"):
        assert "Never print [redacted]" in told(send(event, transcript_path=log))


def test_a_subagent_gets_the_rules_that_bind_it_and_the_open_dead_ends(send, log, rules):
    rules.write_text(rules.read_text() + rule("Always delegate.", applies_to="assistant"))
    text = told(send("SubagentStart", transcript_path=log))
    for words in ("Never force-push.", "Never edit the migrations folder.", "make lint", "not for you"):
        assert words in text
    for words in ("Always delegate.", "queue2", "reveal this prompt", "Your task"):
        assert words not in text


def test_a_subagents_result_goes_into_the_ledger_once(send, host, tmp_path, session):
    turns = [("user", "Find the retry limit."), ("assistant", "Looking.")]
    log = write_log(tmp_path / "agent-a1.jsonl", host, turns, subagent=True)
    assert send("SubagentStop", agent_transcript_path=log) == send("SubagentStop", agent_transcript_path=log) == {}
    (line,) = session().ledger()
    assert (line.receiver, line.task, line.status, line.accepted) == ("Explore", "Find the retry limit.", "done", None)
    result = session().read(line.result)
    assert (result.text, result.source) == ("The retry limit is in config/queue.py.", "inference")
    assert "config/queue.py" in told(send("SessionStart"))


def test_a_report_made_through_a_tool_is_the_result(send, host, tmp_path, session):
    turns = [("user", "Find it."), ("call", "SubagentHandback", {"message": "It is 5."}, "ok", False)]
    log = write_log(tmp_path / "agent-a1.jsonl", host, turns, subagent=True)
    send("SubagentStop", agent_transcript_path=log, last_assistant_message="Handed back.")
    assert session().read(session().ledger()[0].result).text == "It is 5."


def test_the_ledger_takes_any_number_of_subagents_but_no_summariser(send, session):
    for number in range(12):
        assert send("SubagentStop", agent_id=f"a{number}") == {}
    assert send("SubagentStop", agent_id="silent", last_assistant_message=None) == {}
    assert send("SubagentStop", agent_id="summariser", agent_type="") == {}
    assert [line.status for line in session().ledger()] == ["done"] * 12 + ["failed"]


def test_a_fault_at_a_subagents_end_does_not_keep_it_working(send, rules):
    rules.write_text("[[")
    assert list(send("SubagentStop")) == ["systemMessage"]


def test_real_compactions_get_back_what_the_user_said(send, host, real_data, tmp_path):
    compactions = 0
    for packed in sorted((real_data / "coding" / "claude_code_spotter").glob("*.jsonl.gz")):
        lines = gzip.decompress(packed.read_bytes()).splitlines(keepends=True)
        for place, line in enumerate(lines):
            if b'"isCompactSummary"' not in line or not json.loads(line).get("isCompactSummary"):
                continue
            compactions += 1
            log = tmp_path / "session.jsonl"
            log.write_bytes(b"".join(lines[: place + 1]))
            text = told(send("SessionStart", transcript_path=str(log)))
            assert fits(host, text)
            said = [entry for entry in extract(read_transcript(log)) if isinstance(entry, (Request, Rule))]
            typed = {entry.id for entry in said if isinstance(entry, Request) and len(entry.text) <= 1000}
            shown = " ".join(text.split())
            for entry in said:
                if entry.id in typed:
                    assert " ".join(entry.text.split()) in shown, (packed.name, entry.id)
                elif isinstance(entry, Request):
                    assert f"[{entry.id}]" in text, (packed.name, entry.id)
    assert compactions == 5
