import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

import passdown
from passdown.cli.group import cli as commands
from tests.runs.story import LIMIT, REQUEST, hop, refund_limit


@pytest.fixture
def store(url, monkeypatch):
    monkeypatch.setenv("PASSDOWN_URL", url)
    with passdown.connect() as store:
        yield store


def call(*args, status=0, stdin=None):
    result = CliRunner().invoke(commands, args, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in args else result.output


def test_a_shell_script_can_send_claim_and_finish(cli, url):
    def shell(*args, **options):
        done = cli(*args, "--store", url, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    handoff = shell("send", "coder", "-", "--then", "finish", stdin="Fix the retries. Never touch billing.")
    assert "coder" in shell("runs")
    assert "advisory: Never touch billing." in shell("claim", "coder")
    assert shell("done", handoff, "Fixed") == f"{handoff} is done"
    assert json.loads(shell("runs", "--json"))[0]["status"] == "done"


def test_a_handoff_that_fails_reaches_a_person_who_can_reassign_it(store):
    sent = call("send", "coder", "Fix it", "--max-attempts", "1", "--key", "k", "--json")
    assert call("send", "coder", "Fix it", "--max-attempts", "1", "--key", "k", "--json")["id"] == sent["id"]
    assert call("claim", "coder", "--json")["receipt"]["handoff_id"] == sent["id"]
    assert call("claim", "coder", "--json", status=1) is None
    assert "held for another 3600 s" in call("renew", sent["id"], "--lease", "1h")
    assert call("fail", sent["id"], "The tests hang", "--json")["owner"] == "a person"
    assert f"passdown retry {sent['id']}" in call("escalations", status=1)

    call("retry", sent["id"], "--to", "senior")
    question = store.claim("senior").ask("Which branch?")
    call("answer", sent["run_id"][:8], question.id, "Use main")
    assert "Use main" in call("claim", "senior")
    assert "claimed more than once" in call("done", sent["id"], "Fixed", status=2)
    assert "already ended" in call("done", sent["id"] + ":1", "Fixed", status=2)
    assert call("cancel", sent["id"], "--json")["status"] == "canceled"
    assert call("escalations", "--json") == []


def test_a_loop_is_refused_and_shown_with_its_chain(store, run):
    call("send", "b", "Yours", "--run", run.id, "--sender", "a")
    assert "nothing new" in call("send", "a", "No, yours", "--run", run.id, "--sender", "b", status=1)
    assert "a → b → a" in call("escalations", run.id, status=1)
    call("send", "a", "No, yours", "--run", run.id, "--sender", "b", "--request", "Let a do it")
    assert run.escalations() == []


def test_an_authority_dismisses_approves_lifts_and_settles(run):
    refund_limit(run)
    refunds = run.agent("refunds")
    denied = refunds.begin_call("issue_refund", {"amount": 450})
    other = refunds.begin_call("issue_refund", {"amount": 900})
    seq = run.escalations()[-1].seq
    assert f"passdown dismiss {run.id[:10]} {seq}" in call("escalations", status=1)
    call("dismiss", run.id, str(seq), "--by", "manager")
    assert other.id not in [each.about for each in run.escalations()]
    assert "only manager" in call("approve", run.id, denied.id, "--by", "refunds", status=2)
    assert "issue_refund(amount=450) may now run once" in call("approve", run.id, denied.id, "--by", "manager")
    begun = refunds.begin_call("issue_refund", {"amount": 450})
    assert call("settle", run.id, begun.id, "ok", "--by", "ops", "--json")["settled_by"] == "ops"
    assert call("lift", run.id, "r1", "--by", "manager", "--json")["text"] == LIMIT
    assert run.rules() == []


def test_a_run_can_be_shown_and_searched(store, run):
    refund_limit(run)
    triage = run.agent("triage")
    triage.record_call("login", {"password": "correct-horse-7"}, "\x1b[2Jwelcome", audience="triage")
    delivery = hop(store, triage, "refunds", "Refund it")

    def show(*args):
        return str(call("show", run.id, *args))

    assert all(words in show() for words in (LIMIT, REQUEST, "triage → refunds", "with refunds"))
    assert delivery.brief.text.strip() in show(delivery.id)
    assert call("show", run.id, "--json")["ledger"][0]["id"] == delivery.id
    assert "correct-horse" not in show() + show("c1") + show("c1", "--json") + call("search", run.id, "welcome")
    assert "\x1b" not in show("c1")
    assert [hit["id"] for hit in call("search", run.id, "welcome", "--json")] == ["c1"]
    assert call("search", run.id, "welcome", "--agent", "refunds", "--json") == []


def test_runs_can_be_exported_imported_verified_and_deleted(store, run, tmp_path):
    other = ("--store", str(tmp_path / "other.db"))
    run.agent("a").hand_off("b", "Go")
    for text in (call("export", run.id), json.dumps(call("export", run.id, "--json"))):
        assert call("import", "-", *other, "--json", stdin=text)["id"] == run.id
    call("export", run.id, "run.jsonl")
    assert "exists already" in call("export", run.id, "run.jsonl", status=2)
    assert call("verify", *other, "--json") == {"damage": []}
    with closing(sqlite3.connect(other[1])) as connection, connection:
        connection.execute("UPDATE events SET body = '{}' WHERE seq = 2")
    assert "event 2" in call("verify", *other, status=1)

    assert "--unfinished" in call("delete", run.id, status=2)
    assert call("prune", "--older-than", "0s", "--json") == {"deleted": []}
    call("delete", run.id, "--unfinished")
    assert store.runs() == []
    call("import", "run.jsonl")
    assert call("prune", "--older-than", "0s", "--unfinished", "--json") == {"deleted": [run.id]}


def test_bad_input_exits_with_2_and_creates_no_store(tmp_path, monkeypatch):
    with passdown.connect("elsewhere.db") as store:
        where = ("--store", store.location)
    monkeypatch.chdir(tmp_path)
    assert "there is no store" in call("runs", status=2)
    assert "must be text" in call("send", "coder", " ", status=2)
    assert "cannot be read" in call("send", "coder", "Go", "--rules", "missing.toml", *where, status=2)
    assert "not a duration" in call("prune", "--older-than", "30", status=2)
    assert "no run 'nope'" in call("search", "nope", "word", *where, status=2)
    assert "x" * 100 in call("runs", "--store", "x" * 300, status=2)
    assert "no run 'chat.7'" in call("show", "chat.7", *where, status=2)
    assert "is not a claim" in call("done", "h1:first", "Fixed", *where, status=2)
    assert list(tmp_path.iterdir()) == []


def test_the_demo_plays_the_story_and_leaves_nothing_behind(cli, tmp_path):
    done = cli("demo", cwd=tmp_path)
    assert done.returncode == 0
    for words in ("worker-1  expired", "lookup_order has run 1 time", "Denied: issue_refund", "(verified)", "0 faults"):
        assert words in done.stdout
    assert list(tmp_path.iterdir()) == []
    assert len(call("demo", "--json")) == 7
