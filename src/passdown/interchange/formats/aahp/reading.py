"""Reading an AAHP folder, whoever wrote it. Prose that is no entry of ours is kept as a summary."""

import re
from collections.abc import Iterator

from passdown.contract import Json, Message, Rule, Step, StepStatus
from passdown.interchange.disk import Folder, decode, parse_json
from passdown.interchange.errors import InterchangeError, located
from passdown.interchange.fields import Fields
from passdown.interchange.formats import markdown
from passdown.interchange.formats.aahp import trust
from passdown.interchange.formats.aahp.manifest import EXPORTER, LOCK, MANIFEST, SECTION_PREFIX, checksum, task_title
from passdown.interchange.items import ITEM_FIELDS, RULE_LISTS, Collector
from passdown.text.prose import rule_sentences

_STATUSES: dict[str, StepStatus] = {
    "ready": "pending",
    "in_progress": "in_progress",
    "blocked": "pending",
    "done": "done",
    "cancelled": "dropped",
}
_MARKER = re.compile(rf"<!-- (/?)SECTION: {SECTION_PREFIX}({'|'.join(ITEM_FIELDS)}) -->")
_TASK_HEADING = re.compile(r"#{2,3} (T-\d{3,9}): +(\S.*)")


def read(folder: Folder) -> Collector:
    if folder.has(LOCK):
        raise InterchangeError(f"{LOCK} says that the last write did not finish: check the files, then delete it")
    text = folder.text(MANIFEST)
    with located(MANIFEST):
        manifest = Fields(parse_json(text))
        if (version := manifest.text("aahp_version")).partition(".")[0] not in ("2", "3"):
            raise manifest.error("aahp_version", f"is {version!r:.20}, and versions 2 and 3 can be read")
        session, files = manifest.part("last_session"), manifest.part("files")
        out = Collector(session.text("agent"))
        checksums = {name: files.part(name).text("checksum") for name in files.raw}
        if not checksums:
            raise manifest.error("files", "is empty, so nothing can be checked")
        if out.author != EXPORTER and (context := manifest.text("quick_context", "")):
            out.add(Message, text=context, voice="summary", at=session.time("timestamp"))
    pages = dict(_checked_pages(folder, checksums))
    for stray in sorted({path.name for path in folder.path.glob("*.md")} - checksums.keys()):
        out.warnings.append(f"{stray} was not read, because the manifest has no checksum for it")

    rows, pages["DASHBOARD.md"] = _dashboard(pages.get("DASHBOARD.md", []))
    for name, lines in pages.items():
        with located(name):
            _read_page(name, trust.read(lines, out) if name == "TRUST.md" else lines, out)
    with located(MANIFEST):
        tasks = manifest.part("tasks", required=False)
        for task in tasks.raw:
            _add_task(tasks.part(task), rows.get(task, {}), out)
    for found in filter(None, map(_TASK_HEADING.fullmatch, pages.get("NEXT_ACTIONS.md", ()))):
        if found[1] not in tasks.raw:
            out.add(Step, text=markdown.unescape(found[2]))
    return out


def _checked_pages(folder: Folder, checksums: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
    for name, expected in checksums.items():
        content = folder.read(name)
        if checksum(content) != expected:
            raise InterchangeError(f"{name} does not match its checksum in {MANIFEST}: it has been changed since")
        if name.endswith(".md") and expected != checksum(trust.GROUNDING.encode()):
            yield name, decode(content, name).split("\n")


def _dashboard(lines: list[str]) -> tuple[dict[str, dict[str, str]], list[str]]:
    rows, rest = markdown.read_tables(lines, {"id", "task", "planned by"})
    return {row.get("id", ""): row for _, row in rows}, rest


def _add_task(task: Fields, row: dict[str, str], out: Collector) -> None:
    """The manifest has the last word, but its titles are cut short."""
    title, status = task.text("title"), task.choice("status", _STATUSES)
    text = row["task"] if "task" in row and task_title(row["task"]) == title else title
    waits_for = [*task.texts("blocked_by"), *task.texts("depends_on")] if status != "done" else []
    if waits_for or status == "blocked":
        text += f" ({'blocked' if status == 'blocked' else 'after'}: {', '.join(waits_for) or 'no reason given'})"
    out.add(Step, text=text, status=_STATUSES[status], author=row.get("planned by") or out.author)


def _read_page(name: str, lines: list[str], out: Collector) -> None:
    prose: list[str] = []
    section: list[str] | None = None
    for line in lines:
        if not (marker := _MARKER.fullmatch(line.strip())):
            (prose if section is None else section).append(line)
        elif bool(marker[1]) == (section is None):
            raise InterchangeError(f"the markers of the section {SECTION_PREFIX}{marker[2]} are not a pair")
        elif section is None:
            section = []
        else:
            items, rest = markdown.read_items(section)
            for place, pairs in enumerate(items):
                out.add_item(marker[2], _fields(pairs, f"{marker[2]}[{place}]"))
            prose, section = prose + rest, None
    if section is not None:
        raise InterchangeError(f"a {SECTION_PREFIX} section has no end marker")
    if any(line.strip(" \t-") and not line.startswith("#") for line in prose):
        text = "\n".join(prose).strip()
        message = out.add(Message, text=f"{name}:\n{text}", voice="summary")
        for sentence in rule_sentences(text) if name == "CONVENTIONS.md" else ():
            out.add(Rule, text=sentence, origin=message.id)


def _fields(pairs: list[tuple[str, str]], place: str) -> Fields:
    item: dict[str, Json] = {}
    for name, value in pairs:
        if name in RULE_LISTS:
            item.setdefault(name, []).append(value)
        elif item.setdefault(name, value) != value:
            raise InterchangeError(f"{place}.{name} is given twice")
    return Fields(item, place)
