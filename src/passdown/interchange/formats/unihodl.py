"""UNIHODL's resume context: a person's tabs, places in them and thread of reasoning."""

from pathlib import Path

from passdown.contract import (
    USER,
    Artifact,
    Decision,
    Entry,
    Finding,
    Json,
    Message,
    Question,
    Request,
    Statement,
    Step,
    thaw,
)
from passdown.interchange.disk import json_text, parse_json
from passdown.interchange.fields import Fields, timestamp
from passdown.interchange.formats import Format
from passdown.interchange.items import ITEM_FIELDS, Collector, as_sentence, is_first_hand, tagged
from passdown.interchange.snapshot import Snapshot

_AS_READ = "unihodl"
"""The key in an entry's `extra` for the tab, node or heading that it was read from, to be written back as it was."""
_NODES: dict[str, type[Statement]] = {
    **dict.fromkeys(("observation", "partial_conclusion", "reference"), Finding),
    **dict.fromkeys(("blocker", "question"), Question),
    "decision_stance": Decision,
    "next_step": Step,
}
_NODE_OF_KIND = {
    **dict.fromkeys(("request", "finding"), "observation"),
    **dict.fromkeys(("rule", "dead_end"), "blocker"),
    "assumption": "partial_conclusion",
    "decision": "decision_stance",
    "question": "question",
}
_MEDIA = ("video", "audio", "image")


def _holds(entry: Entry) -> tuple[str, ...]:
    if _AS_READ in entry.extra:
        return ("text", "author", "name", "uri", "position", "confidence", "evidence")
    if isinstance(entry, Artifact):
        return ("name", "uri", "position") if entry.uri else ()
    if isinstance(entry, Step):
        return ("text",) if entry.status != "done" else ()
    return ITEM_FIELDS.get(entry.kind, ())


def _write(standing: Snapshot, path: Path, _redact: bool) -> dict[Path, str]:
    context: dict[str, Json] = {
        "session_id": standing.run_id,
        "version": "1",
        "captured_at": timestamp(standing.now),
        "title": standing.title,
        "summary": standing.outline,
        **{name: [] for name in ("tabs", "media", "reasoning_thread", "ai_tags", "redactions")},
        "written_by": "passdown",
    }
    for entry in standing.entries:
        place, value = thaw(entry.extra[_AS_READ]) if _AS_READ in entry.extra else _written(entry)
        if place:
            context[place].append(value)
        else:
            context.pop("written_by", None)
            context |= value
    return {path: json_text(context)}


def _written(entry: Entry) -> tuple[str, dict[str, Json]]:
    if isinstance(entry, Artifact):
        page = {"url": entry.uri, "title": entry.name, **({"position": entry.position} if entry.position else {})}
        kind = entry.media_type.partition("/")[0]
        return ("media", {"kind": kind, **page}) if kind in _MEDIA else ("tabs", page)
    assert isinstance(entry, Statement)
    if isinstance(entry, Step):
        return "reasoning_thread", {"id": entry.id, "kind": "next_step", "text": entry.text}
    text = entry.text if isinstance(entry, (Finding, Question)) else as_sentence(entry)
    node: dict[str, Json] = {"id": entry.id, "kind": _NODE_OF_KIND[entry.kind], "text": text}
    if isinstance(entry, Finding):
        node |= {} if is_first_hand(entry) else {"kind": "partial_conclusion"}
        node |= {} if entry.confidence is None else {"confidence": entry.confidence}
    return "reasoning_thread", node | tagged(entry)


def _read(text: str) -> Collector:
    context, out = Fields(parse_json(text)), Collector(USER)
    context.text("session_id")
    at = context.time("captured_at")
    hidden = [f"{each.text('field')} ({each.text('reason', 'no reason')})" for each in context.parts("redactions")]
    if hidden:
        out.warnings.append(f"the sender withheld {', '.join(hidden)}")
    if context.raw.get("written_by") != "passdown":  # Ours repeat what the thread says.
        heading = {name: context.raw.get(name) or [] for name in ("ai_tags", "redactions")}
        title = context.text("title")
        out.add(Request, text=title, at=at, extra={_AS_READ: ["", {**heading, "title": title}]})
        if summary := context.text("summary", ""):
            extra = {_AS_READ: ["", {"summary": summary}]}
            out.add(Message, text=summary, voice="summary", author="unihodl", at=at, extra=extra)
    ids: dict[str, str] = {}
    for place in ("tabs", "media"):
        for source in context.parts(place):
            ids[source.text("url")] = _add_source(source, place, at, out).id
    for node in context.parts("reasoning_thread"):
        ids[node.text("id")] = (out.add_tagged(node, node.text("text"), at=at) or _add_node(node, ids, at, out)).id
    return out


def _add_source(source: Fields, place: str, at: float | None, out: Collector) -> Artifact:
    scroll, seconds = source.number("scroll_y_pct", 100), source.number("timestamp_s")
    quote = source.text("selected_text", "") or source.text("transcript_anchor", "")
    position = (
        source.text("position", ""),
        # The format does not say whether this is out of 1 or out of 100.
        "" if scroll is None else f"scroll_y_pct {scroll:g}",
        "" if seconds is None else f"at {int(seconds // 60)}:{int(seconds % 60):02}",
        quote and f'marked "{quote}"',
        (role := source.text("tab_role", "")) and f"role: {role}",
    )
    return out.add(
        Artifact,
        name=source.text("title", ""),
        uri=source.text("url"),
        media_type=f"{source.choice('kind', _MEDIA)}/*" if place == "media" else "text/html",
        position="; ".join(filter(None, position)) or None,
        at=at,
        extra={_AS_READ: [place, source.raw]},
    )


def _add_node(node: Fields, ids: dict[str, str], at: float | None, out: Collector) -> Statement:
    kind = node.choice("kind", _NODES)
    as_read = {name: value for name, value in node.raw.items() if name != "passdown"}
    fields: dict[str, Json] = {"text": node.text("text"), "at": at, "extra": {_AS_READ: ["reasoning_thread", as_read]}}
    if node.has("passdown"):
        fields["author"] = "unihodl"  # It was an agent's, and someone has reworded it.
    if _NODES[kind] is Finding:
        cited = [ids[each] for each in (*node.texts("evidence"), *node.texts("depends_on")) if each in ids]
        source = "inference" if node.has("passdown") else "user"
        fields |= {"source": source, "evidence": cited, "verify": kind == "partial_conclusion"}
        fields["confidence"] = node.number("confidence", 1)
    elif kind == "blocker":
        fields["text"] = f"Blocker: {fields['text']}"
    elif kind == "decision_stance":  # Where the person leans, which is less than a decision.
        confidence = node.number("confidence", 1)
        fields["text"] = f"Leaning{'' if confidence is None else f' (confidence {confidence:g})'}: {fields['text']}"
    return out.add(_NODES[kind], **fields)


FORMAT = Format(_holds, _write, _read)
