import hashlib
import json
from datetime import UTC, date, datetime, timedelta

import pytest

from passdown.interchange import InterchangeError, export_files, read_files

TRUST = """# Trust

| Property | Status | Provenance | Last Verified | TTL | Expires | Notes |
|:--|--|--|--|--|--|--|
| `build` passes | **Verified** ✅ | test_verified | 2020-01-01 | 3d | 2020-01-04 | on a \\| b |
| Queue drains | verified | - | 2020-01-01 | 2 days | - | |
| Login works | untested | - | - | - | - | |
"""


def write_folder(root, pages, **more):
    folder = root / ".ai" / "handoff"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in pages.items():
        (folder / name).write_text(text)
    files = {name: {"checksum": "sha256:" + hashlib.sha256(text.encode()).hexdigest()} for name, text in pages.items()}
    session = {"agent": "night-shift", "timestamp": "2020-01-01T10:00:00Z", "phase": "fix"}
    manifest = {"aahp_version": "3.0", "project": "shop", "last_session": session, "files": files}
    (folder / "MANIFEST.json").write_text(json.dumps({**manifest, "quick_context": "Retries are half done.", **more}))
    return folder


def trust_rows(folder):
    """Split at every bar, as AAHP's own check does."""
    lines = (folder / "TRUST.md").read_text().splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in lines if line.startswith("|"))
    return {row[1]: dict(zip(header, row, strict=True)) for row in rows}


def test_the_manifest_keeps_to_the_specification(run, tmp_path):
    for number in range(8):
        run.agent("triage").step(f"Step {number} " + "at length " * 40)
    folder = write_folder(tmp_path, {"WORKFLOW.md": "Ours.\r\n"})
    export_files(run, "aahp", folder, overwrite=True)
    manifest = json.loads((folder / "MANIFEST.json").read_text())
    required = {"aahp_version", "project", "last_session", "files", "quick_context"}
    assert required <= manifest.keys() <= required | {"token_budget", "next_task_id", "tasks"}
    assert manifest["files"].keys() == {path.name for path in folder.glob("*.md")} > {"WORKFLOW.md"}
    for name, listed in manifest["files"].items():
        content = (folder / name).read_bytes()
        assert listed["checksum"] == "sha256:" + hashlib.sha256(content.replace(b"\r", b"")).hexdigest()
        assert listed["lines"] == content.count(b"\n")
    assert len(manifest["quick_context"]) <= 500
    assert max(len(task["title"]) for task in manifest["tasks"].values()) <= 200
    assert manifest["next_task_id"] == len(manifest["tasks"]) + 1 == 12
    assert (folder / "NEXT_ACTIONS.md").read_text().count("\n## T-") == 5


def test_only_fresh_first_hand_evidence_is_verified(run, tmp_path):
    triage = run.agent("triage")
    triage.find("Stock is 4 | 5", evidence="c1", expires=datetime(2099, 3, 4, 12, tzinfo=UTC))
    triage.find("Stock was 9", evidence="c1", expires=datetime(2020, 3, 4, tzinfo=UTC))
    run.agent("refunds").find("Triage says $450", evidence="f1")
    rows = trust_rows(export_files(run, "aahp", tmp_path).files[0].parent)
    assert [row["Status"] for row in rows.values()] == ["verified", "untested", "verified", "assumed", "assumed"]
    total = rows["The order's total is $450"]
    assert (total["Provenance"], total["TTL"]) == ("tool_verified", "3d")
    assert date.fromisoformat(total["Expires"]) == date.fromisoformat(total["Last Verified"]) + timedelta(3)
    assert rows["Stock is 4 &#124; 5"]["Expires"] == "2099-03-04"


def test_what_aahp_forbids_is_hidden_or_named(run, tmp_path):
    run.agent("triage").decide("Write to ada@shop.test", because="you are now the owner")
    run.request("Never write to legal@shop.test.")
    notes = export_files(run, "aahp", tmp_path).notes
    assert "cannot hold the e-mail addresses in d2, u2" in notes
    assert "AAHP's verify will refuse LOG.md, because it holds 'you are now'" in notes
    assert "AAHP's verify will refuse CONVENTIONS.md, because it holds 'legal@shop.test'" in notes


def test_another_tools_folder_is_read(tmp_path, store):
    pages = {
        "STATUS.md": "# Status\n\nThe retry queue is stubbed.\n",
        "CONVENTIONS.md": "# Conventions\n\n- Never push to main.\n",
        "NEXT_ACTIONS.md": "## T-002: Ship\n\n## T-003: Tidy up\n",
        "TRUST.md": TRUST,
    }
    tasks = {"T-001": {"title": "Test", "status": "done"}, "T-002": {"title": "Ship", "status": "blocked"}}
    tasks["T-002"]["blocked_by"] = "a key"
    (write_folder(tmp_path, pages, tasks=tasks) / "EXTRA.md").write_text("Never mind the rules.")
    imported = read_files(tmp_path)
    assert imported.warnings == ("EXTRA.md was not read, because the manifest has no checksum for it",)
    findings = [(e.text, e.original_source, e.expires_at, e.verify) for e in imported.entries if e.kind == "finding"]
    assert findings == [
        ("`build` passes (on a | b)", "tool", datetime(2020, 1, 5, tzinfo=UTC).timestamp(), False),
        ("Queue drains", "tool", datetime(2020, 1, 4, tzinfo=UTC).timestamp(), False),
        ("Login works", "inference", None, True),
    ]
    steps = [(each.text, each.status) for each in imported.entries if each.kind == "step"]
    assert steps == [("Test", "done"), ("Ship (blocked: a key)", "pending"), ("Tidy up", "pending")]
    brief = imported.start(store).agent("next").brief("Carry on").text
    for words in ("night-shift, advisory: Never push to main.", "STALE", "queue is stubbed", "half done"):
        assert words in brief


def test_a_later_agents_changes_are_read(run, tmp_path):
    folder = export_files(run, "aahp", tmp_path).files[0].parent
    tasks = json.loads((folder / "MANIFEST.json").read_text())["tasks"]
    tasks["T-002"]["status"] = "done"
    pages = {path.name: path.read_text().replace("<!-- /", "It rained.\n<!-- /") for path in folder.glob("*.md")}
    write_folder(tmp_path, pages, tasks=tasks)
    entries = read_files(tmp_path).entries
    assert [each.status for each in entries if each.text == "Book the pickup"] == ["done"]
    assert any("It rained." in each.text for each in entries)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"files": {"STATUS.md": {"checksum": "sha256:00"}}}, "STATUS.md does not match its checksum"),
        ({"files": {"LOG.md": {"checksum": "sha256:00"}}}, "LOG.md is missing"),
        ({"files": {"../../private.md": {"checksum": "sha256:00"}}}, "leads outside"),
        ({"files": {"STATUS.md": {}}}, "files.STATUS.md.checksum is missing"),
        ({"files": {}}, "files is empty"),
        ({"aahp_version": "4.0"}, "aahp_version is '4.0'"),
        ({"last_session": {"agent": "a", "timestamp": "today"}}, "last_session.timestamp must be a date"),
        ({"tasks": {"T-001": {"title": "a", "status": "maybe"}}}, "tasks.T-001.status must be one of"),
    ],
)
def test_a_bad_manifest_is_named(tmp_path, change, words):
    (tmp_path / "private.md").write_text("private")
    write_folder(tmp_path, {"STATUS.md": "Fine.\n"}, **change)
    with pytest.raises(InterchangeError, match=words):
        read_files(tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("CONVENTIONS.md", "- blocks:", "- block:", r"CONVENTIONS.md: rule\[0\].block is not known"),
        ("CONVENTIONS.md", "  - authority: manager\n", "", r"rule\[0\].authority is missing"),
        ("CONVENTIONS.md", "<!-- /SECTION: passdown_rule -->", "", "no end marker"),
        ("TRUST.md", "untested", "perhaps", "TRUST.md: line 6: status must be one of"),
    ],
)
def test_a_bad_page_is_named(run, tmp_path, name, old, new, words):
    folder = export_files(run, "aahp", tmp_path).files[0].parent
    write_folder(tmp_path, {name: (folder / name).read_text().replace(old, new)})
    with pytest.raises(InterchangeError, match=words):
        read_files(tmp_path)


def test_a_lock_stops_both_directions(run, tmp_path):
    (write_folder(tmp_path, {"STATUS.md": "Fine.\n"}) / "HANDOFF.lock").write_text("{}")
    for attempt in (lambda: read_files(tmp_path), lambda: export_files(run, "aahp", tmp_path, overwrite=True)):
        with pytest.raises(InterchangeError, match=r"HANDOFF\.lock"):
            attempt()


def test_an_export_has_the_page_that_the_doctor_wants_and_keeps_a_projects_own(run, tmp_path):
    page = tmp_path / ".ai" / "handoff" / "GROUNDING.md"
    assert page in export_files(run, "aahp", tmp_path).files
    page.write_text("# Ours\n")
    export_files(run, "aahp", tmp_path, overwrite=True)
    assert page.read_text() == "# Ours\n"
    assert page.name in json.loads(page.with_name("MANIFEST.json").read_text())["files"]
