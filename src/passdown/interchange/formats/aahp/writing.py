"""Writing an AAHP folder."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from passdown.briefs import estimate_tokens
from passdown.contract import Entry, Finding, Json, Rule, Step
from passdown.interchange.disk import Folder, json_text
from passdown.interchange.errors import InterchangeError
from passdown.interchange.fields import timestamp
from passdown.interchange.formats import markdown
from passdown.interchange.formats.aahp import trust
from passdown.interchange.formats.aahp.manifest import EXPORTER, LOCK, MANIFEST, SECTION_PREFIX, checksum, task_title
from passdown.interchange.items import as_item
from passdown.interchange.snapshot import Snapshot, some_of

_MOST_ACTIVE = 5
_STATUSES = {"pending": "ready", "in_progress": "in_progress", "done": "done"}
_TITLES = {
    "request": "What the user asked for",
    "question": "Open questions",
    "assumption": "Assumptions",
    "dead_end": "Tried and failed",
    "decision": "Decisions made",
    "rule": "Rules, which bind until their authority lifts them",
}
_SUMMARIES = {
    "STATUS.md": "The user's requests, open questions, assumptions and what has failed.",
    "NEXT_ACTIONS.md": "The next open tasks.",
    "LOG.md": "Decisions and their reasons.",
    "DASHBOARD.md": "Every task, in full.",
    "TRUST.md": "Claims, how each is known, and when it expires.",
    "GROUNDING.md": "What each provenance in TRUST.md means.",
    "CONVENTIONS.md": "The rules in force. Read these before acting.",
}
_EMAIL = re.compile(r"[\w.%+-]{1,64}@(?!example\.com\b)[A-Za-z0-9.-]{1,250}\.[A-Za-z]{2,24}")
# Besides addresses, AAHP's lint refuses what looks like a prompt injection or a key.
_REFUSED = re.compile(
    r"(?i:ignore all previous|ignore prior|you are now|new system prompt|jailbreak|admin_override|sudo mode"
    r"|disregard.{0,500}instructions|override.{0,500}safety|act as.{0,500}unrestricted)|Bearer \w|glpat-|xox[bp]-"
)


def write(standing: Snapshot, folder: Path, redact: bool) -> dict[Path, str]:
    if (folder / LOCK).exists():
        raise InterchangeError(f"{folder / LOCK} says that an agent is writing there: delete it if none is")
    if redact:
        _hide_addresses(standing)
    tasks = {f"T-{number:03}": step for number, step in enumerate(standing.of(Step), 1)}
    active = [(task, step) for task, step in tasks.items() if step.status != "done"][:_MOST_ACTIVE]
    rows = ([task, step.text, _STATUSES[step.status], step.author] for task, step in tasks.items())
    bodies = {
        "STATUS.md": _sections(standing, "request", "question", "assumption", "dead_end"),
        "NEXT_ACTIONS.md": [line for task, step in active for line in (f"## {task}: {markdown.escape(step.text)}", "")],
        "LOG.md": [
            f"## [{timestamp(standing.now)[:10]}] {EXPORTER}: Run {markdown.escape(standing.run_id)}\n",
            *_sections(standing, "decision", level="###"),
        ],
        "DASHBOARD.md": markdown.table_lines(("ID", "Task", "Status", "Planned by"), rows),
        "TRUST.md": trust.table(standing.of(Finding), standing.now),
        "CONVENTIONS.md": _sections(standing, "rule"),
    }
    texts = {
        name: "\n".join([f"# {name[:-3].replace('_', ' ').capitalize()}", "", *lines]).rstrip("\n") + "\n"
        for name, lines in bodies.items()
    }
    if not (folder / "GROUNDING.md").exists():  # AAHP's doctor wants one, and a project's own stays.
        texts["GROUNDING.md"] = trust.GROUNDING
    for name, text in texts.items():
        if found := _REFUSED.search(text) or ("@" in text and _EMAIL.search(text)):
            standing.notes.append(f"AAHP's verify will refuse {name}, because it holds {found[0]!r:.60}")
    texts[MANIFEST] = json_text(_manifest(standing, tasks, texts, folder))
    return {folder / name: text for name, text in texts.items()}


def _sections(standing: Snapshot, *kinds: str, level: str = "##") -> list[str]:
    lines = []
    for kind in kinds:
        if items := [line for e in standing.entries if e.kind == kind for line in markdown.item_lines(as_item(e))]:
            name = f"SECTION: {SECTION_PREFIX}{kind}"
            lines += [f"{level} {_TITLES[kind]}", "", f"<!-- {name} -->", *items, f"<!-- /{name} -->", ""]
    return lines


def _hide_addresses(standing: Snapshot) -> None:
    """AAHP forbids e-mail addresses. A rule keeps its words all the same."""

    def hide(entry: Entry) -> Entry:
        texts = {name: getattr(entry, name, "") for name in ("text", "because") if not isinstance(entry, Rule)}
        hidden: dict[str, Json] = {name: _EMAIL.sub("[e-mail]", text) for name, text in texts.items() if "@" in text}
        return replace(entry, **hidden)

    before, standing.entries = standing.entries, list(map(hide, standing.entries))
    if changed := [old.id for old, new in zip(before, standing.entries, strict=True) if old != new]:
        standing.notes.append(f"cannot hold the e-mail addresses in {some_of(changed)}")


def _manifest(standing: Snapshot, tasks: dict[str, Step], texts: dict[str, str], folder: Path) -> dict[str, Json]:
    now = timestamp(standing.now)
    # A file that is there already and is not in the index fails AAHP's check.
    contents = {name: text.encode() for name, text in texts.items()} | dict(_neighbours(folder, texts))
    manifest: dict[str, Json] = {
        "aahp_version": "3.0",
        "project": standing.title,
        "last_session": {
            "agent": EXPORTER,
            "session_id": standing.run_id,
            "timestamp": now,
            "phase": "implementation" if standing.open_steps else "idle",
        },
        "files": {
            name: {
                "checksum": checksum(content),
                "updated": now,
                "lines": content.count(b"\n"),
                "summary": _SUMMARIES.get(name, "Left as it was by this export."),
            }
            for name, content in contents.items()
        },
        "quick_context": standing.outline + " The rules are in CONVENTIONS.md." * bool(standing.of(Rule)),
        "next_task_id": len(tasks) + 1,
        "tasks": {task: {"title": task_title(s.text), "status": _STATUSES[s.status]} for task, s in tasks.items()},
    }
    alone = estimate_tokens(json_text(manifest))
    core = estimate_tokens(texts["STATUS.md"] + texts["NEXT_ACTIONS.md"])
    whole = sum(estimate_tokens(content.decode(errors="replace")) for content in contents.values())
    budget = {"manifest_only": alone, "manifest_plus_core": alone + core, "full_read": alone + whole}
    return {**manifest, "token_budget": budget}


def _neighbours(folder: Path, ours: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    others = [*sorted(folder.glob("*.md")), folder / "pii-allowlist.json", folder / "LOG-ARCHIVE.index.json"]
    return ((path.name, Folder(folder).read(path.name)) for path in others if path.name not in ours and path.is_file())
