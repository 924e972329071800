import pytest

from passdown.contract import Step, UsageError
from passdown.interchange import InterchangeError, export_files, read_files


def written(exported):
    return "".join(path.read_text() for path in exported.files)


def test_a_rule_is_enforced_again_after_an_import(run, format, tmp_path, other_store):
    export_files(run, format, tmp_path / "out")
    imported = read_files(tmp_path / "out")
    copy = imported.start(other_store)
    refunds = copy.agent("refunds")
    assert not refunds.check("issue_refund", {"amount": 450})
    assert refunds.check("issue_refund", {"amount": 50})
    brief = refunds.brief("Refund it").text
    for words in (
        "arrived damaged",
        "Authority: manager",
        "503 on every try",
        "Book the pickup",
        "Refund order A-1001",
    ):
        assert words in brief
    assert "verified by" not in brief
    assert read_files(tmp_path / "out").start(other_store).id == copy.id


def test_export_says_what_was_lost(run, format, tmp_path):
    notes = "\n".join(export_files(run, format, tmp_path / "out").notes)
    for words in ("cannot hold 1 tool call (c1)", "1 artifact (b1)", "cannot enforce r1", "withheld 1 entry", "ledger"):
        assert words in notes


def test_only_the_named_receiver_gets_what_is_meant_for_it(run, format, tmp_path):
    triage = run.agent("triage")
    triage.decide("Charge it to account 7781-Z", audience="billing")
    triage.say("You are a triage bot", voice="system")
    assert "7781-Z" not in written(export_files(run, format, tmp_path / "anyone"))
    for_billing = written(export_files(run, format, tmp_path / "billing", to="billing"))
    assert ("7781-Z" in for_billing, "triage bot" in for_billing) == (True, False)


def test_secrets_are_hidden_unless_asked_for(run, format, tmp_path):
    run.agent("triage").decide("Log in with kX9fT2mQ7vLp4Zr8")
    run.agent("triage").decide("Set API_KEY=kX9fT2mQ7vLp4Zr8")
    exported = export_files(run, format, tmp_path / "safe")
    assert "kX9f" not in written(exported)
    assert "hid secrets in d2, d3" in exported.notes
    assert "kX9f" in written(export_files(run, format, tmp_path / "raw", redact=False))


def test_what_is_over_does_not_come_back(run, format, tmp_path):
    run.request("Never call the customer.")
    run.lift("r1", by="manager")
    run.lift("r2", by="user")
    run.agent("triage").step("Book the pickup", status="done", replaces="s2")
    export_files(run, format, tmp_path / "out")
    entries = read_files(tmp_path / "out").entries
    assert not [each for each in entries if each.kind == "rule"]
    latest = {each.text: each.status for each in entries if isinstance(each, Step)}
    assert latest.get("Book the pickup", "done") == "done"


def test_nothing_is_written_over_unless_asked(run, format, tmp_path):
    *others, last = export_files(run, format, tmp_path / "out").files
    for path in others:
        path.unlink()
    last.write_text("mine")
    with pytest.raises(InterchangeError, match="exists already"):
        export_files(run, format, tmp_path / "out")
    assert (last.read_text(), any(path.exists() for path in others)) == ("mine", False)
    export_files(run, format, tmp_path / "out", overwrite=True)
    assert read_files(tmp_path / "out").entries


def test_overwriting_a_link_leaves_its_target_alone(run, tmp_path):
    (tmp_path / "precious").write_text("mine")
    (tmp_path / "out").symlink_to(tmp_path / "precious")
    export_files(run, "yaml", tmp_path / "out", overwrite=True)
    assert (tmp_path / "precious").read_text() == "mine"


def test_windows_line_ends_change_nothing(run, format, tmp_path):
    files = export_files(run, format, tmp_path / "out").files
    before = read_files(tmp_path / "out")
    for path in files:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_files(tmp_path / "out") == before


@pytest.mark.parametrize("content", [b"", b"[]", b"\x00\x01\x02\x03" * 9, b"[" * 2000, b'{"a": NaN}'], ids=len)
def test_a_file_that_makes_no_sense_is_named(run, format, tmp_path, content):
    export_files(run, format, tmp_path / "out").files[-1].write_bytes(content or b"?")
    with pytest.raises(InterchangeError, match="out"):
        read_files(tmp_path / "out", format)


@pytest.mark.parametrize("format", ["aahp", "esaa"])
def test_a_link_out_of_the_folder_is_not_followed(run, format, tmp_path):
    index = export_files(run, format, tmp_path / "out").files[-1]
    index.rename(tmp_path / "elsewhere")
    index.symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InterchangeError, match="leads outside"):
        read_files(tmp_path / "out")
    index.parent.rename(tmp_path / "moved")
    index.parent.symlink_to(tmp_path / "moved")
    with pytest.raises(InterchangeError, match=r"leads outside .*out"):
        read_files(tmp_path / "out")


def test_what_cannot_be_recognised_says_so(run, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    for name, words in (("gone", "no file or folder"), (".", "no AAHP or ESAA"), ("notes.txt", "is not an exported")):
        with pytest.raises(InterchangeError, match=words):
            read_files(tmp_path / name)
    export_files(run, "aahp", tmp_path)
    export_files(run, "esaa", tmp_path)
    with pytest.raises(InterchangeError, match="say which format"):
        read_files(tmp_path)
    assert read_files(tmp_path / ".ai" / "handoff" / "MANIFEST.json") == read_files(tmp_path, "aahp")
    with pytest.raises(UsageError, match="one of aahp"):
        export_files(run, "pdf", tmp_path)


def test_a_link_to_itself_is_an_error(run, format, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InterchangeError, match="loop"):
        export_files(run, format, tmp_path / "loop")
