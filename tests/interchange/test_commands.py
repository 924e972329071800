import json

import pytest
from click.testing import CliRunner

from passdown.cli.group import cli
from tests.conftest import ROOT


@pytest.fixture
def call(store):
    def call(*args, status=0, stdin=None, using=store):
        result = CliRunner().invoke(cli, [*map(str, args), *(["--store", using.location] if using else [])], stdin)
        assert result.exit_code == status, result.output or result.exception
        return result

    return call


def test_a_run_goes_out_and_comes_back_in_each_format(call, run, format, tmp_path, other_store):
    assert f"{format}: cannot hold 1 tool call" in call("export", run.id, tmp_path / "out", "--format", format).stderr
    assert "exists already" in call("export", run.id, tmp_path / "out", "--format", format, status=2).stderr
    assert "Authority: manager" in call("import", tmp_path / "out", "--check", using=None).stdout
    copy = other_store.run(call("import", tmp_path / "out", using=other_store).stdout.strip())
    assert not copy.agent("refunds").check("issue_refund", {"amount": 450})


@pytest.mark.parametrize("format", ["yaml", "unihodl", "handoff"])
def test_a_single_file_can_be_piped(call, run, format):
    run.agent("triage").decide("Keep \u202e and \x7f as they are")
    text = call("export", run.ledger()[0].id if format == "handoff" else run.id, "--format", format).stdout
    assert "Authority: manager" in call("import", "-", "--check", stdin=text, using=None).stdout


def test_a_check_shows_rules_that_bind_just_one_agent(call, run, tmp_path):
    run.rule("No coupons.", prerequisite="p", authority="a", fallback="f", consequence="c", applies_to="billing")
    call("export", run.id, tmp_path, "--format", "aahp", "--to", "billing")
    assert "No coupons." in call("import", tmp_path, "--check", using=None).stdout


def test_a_transcript_needs_no_store(call, tmp_path):
    log = ROOT / "examples" / "webhook_retries.jsonl"
    written = json.loads(call("export", log, tmp_path, "--format", "aahp", "--json", using=None).stdout)
    assert written["files"][-1] == str(tmp_path / ".ai" / "handoff" / "MANIFEST.json")
    assert "webhook" in call("import", tmp_path, "--check", using=None).stdout


def test_a_handoff_file_is_accepted_with_no_store_and_finished_by_its_sender(call, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call("export", run.ledger()[0].id, "handoff.json", "--format", "handoff")
    assert "omits r1" in call("import", "handoff.json", "--accept", "--readback", "ok", using=None, status=2).stderr
    receipt = call("import", "handoff.json", "--accept", "--readback", "r1", using=None).stdout
    assert [path.name for path in tmp_path.iterdir()] == ["handoff.json"]
    call(*call("import", "-", stdin=receipt).stderr.partition("Finish with: passdown ")[2].split())
    assert run.ledger()[0].status == "done"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("export", "r", "-", "--format", "aahp"), "cannot go to standard output"),
        (("export", "r", "--to", "billing"), "--to does not apply"),
        (("import", "f", "--format", "yaml", "--accept"), "--accept does not apply"),
        (("import", "f", "--format", "handoff", "--readback", "r1"), "goes with --accept"),
    ],
)
def test_options_that_cannot_work_are_refused(call, args, words):
    assert words in call(*args, status=2).stderr
