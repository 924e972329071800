"""Splitting plain text at its speaker labels."""

import re
from collections import Counter
from typing import NamedTuple

from passdown.contract.patterns import lazy_pattern
from passdown.transcripts.readers.speakers import is_person

_NAME = r"(?P<name>[^\W\d][\w.-]{0,39}+(?: \w[\w.-]{0,20}+){0,2}+)"
_NOTE = r"(?: ?(?:\((?P<note>[^()\n]{1,80})\)|(?:->|→) ?(?P<to>[\w.-]{1,40})))?"
_TIME = r"(?:\[?\d[\d:./TZ, -]{2,30}(?:[AP]M)?\]? )?"
# A transcript keeps to one style, so text in another style is something that a speaker wrote.
_STYLES = tuple(
    lazy_pattern(pattern)
    for pattern in (
        rf"-{{10}} (?:\w{{1,40}} \()?{_NAME}\)? -{{10}}$",  # AutoGen's console, where every label is a speaker.
        rf"#{{1,4}} (?:[^\w\s]{{1,3}} )?{_NAME}{_NOTE}(?:[:：]|$)",
        rf"{_TIME}\*\*{_NAME}{_NOTE}(?:[:：]\*\*|\*\*[:：]|\*\*$)",
        rf"{_TIME}[\[<]{_NAME}{_NOTE}[\]>][:：]?(?!\()",
        rf"{_TIME}{_NAME}{_NOTE} ?(?::(?!\S)|：)",
    )
)
_KINDS = {
    **dict.fromkeys(("usuario", "utilisateur", "benutzer", "nutzer", "kunde", "cliente", "пользователь"), "user"),
    **dict.fromkeys(("用户", "用戶", "客户", "ユーザー", "사용자"), "user"),
    **dict.fromkeys(("assistant", "agent", "ai", "bot", "model", "claude", "chatgpt", "gpt", "gemini"), "agent"),
    **dict.fromkeys(("copilot", "codex", "support", "asistente"), "agent"),
    **dict.fromkeys(("assistent", "ассистент", "助手", "アシスタント"), "agent"),
    **dict.fromkeys(("tool", "tool result", "tool output", "tool response", "function", "function result"), "result"),
    **dict.fromkeys(("observation", "terminal", "computer terminal"), "result"),
    **dict.fromkeys(("tool call", "tool use", "function call"), "call"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("thinking", "reasoning"), "reasoning"),
}
# Speakers' labels that are also lines of a form.
_FIELD = lazy_pattern(r"(?i)system|developer|model|support|(?:user|build|ci)?[ _-]?agent")
_HEADINGS = frozenset(
    """note notes error warning example summary status result results output input task goal rule rules todo
    step next reason action thought context important subject date from to title name total question answer
    plan decision""".split()
)


class Speech(NamedTuple):
    kind: str
    """user, agent, system, reasoning, call or result; empty for a name that says nothing of its role."""
    name: str
    note: str
    line: int
    lines: list[str]


def split_at_labels(lines: list[str], warnings: list[str]) -> tuple[list[str], list[Speech]]:
    """The lines before the first label, and what each speaker said. Text with no speakers is all the former."""
    labels = _without_fields(_speakers(_labels(lines), sum(1 for line in lines if line.strip())), warnings)
    ends = [label.line - 1 for label in labels] + [len(lines)]
    for label, end in zip(labels, ends[1:], strict=True):
        label.lines.extend(lines[label.line : end])
    return lines[: ends[0]], labels


def _labels(lines: list[str]) -> list[Speech]:
    """Everything outside code fences that looks like a label, in the style of the first that names a role."""
    by_style: dict[re.Pattern[str], list[Speech]] = {}
    fenced = _fenced(lines)
    for number, line in enumerate(lines, 1):
        spaced = line.replace("\u00a0", " ").replace("\u202f", " ")
        for style in () if number in fenced else _STYLES:
            if match := style.match(spaced):
                fields = match.groupdict()
                name = match["name"].removesuffix(" said")
                note = f"to {fields['to']}" if fields.get("to") else fields.get("note") or ""
                kind = _kind(name) or ("agent" if style is _STYLES[0] else "")
                by_style.setdefault(style, []).append(Speech(kind, name, note, number, [line[match.end() :]]))
                break
    never = len(lines) + 1
    return min(by_style.values(), key=lambda found: next((s.line for s in found if s.kind), never), default=[])


def _fenced(lines: list[str]) -> set[int]:
    """The numbers of the lines in code blocks. A reply that was cut off may leave one open, and that hides nothing."""
    inside: set[int] = set()
    opened = 0
    for number, line in enumerate(lines, 1):
        if line.count("```") != 1:
            continue
        before, _, language = line.partition("```")
        if opened and not language.strip() and not before.strip():
            inside.update(range(opened + 1, number))
            opened = 0
        elif not before.strip() or (not opened and before.rstrip().endswith((":", "：", "*", "]", ">"))):
            opened = number
    return inside


def _without_fields(labels: list[Speech], warnings: list[str]) -> list[Speech]:
    """A line of a bug report, such as "System: Windows 11" or "Model: XPS 13", does not end the user's turn."""
    has_plain_agent = any(label.kind in ("agent", "") and not _FIELD.fullmatch(label.name) for label in labels)
    kept: list[Speech] = []
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        in_users_turn = bool(kept) and kept[-1].kind == "user"
        if in_users_turn and label.kind == "result":
            # Taking it for the user's would let a page that a tool fetched set rules.
            warnings.append(f"line {label.line}: {label.name!r} is read as a tool's output, and ends the user's turn")
        if not (in_users_turn and _FIELD.fullmatch(label.name)):
            kept.append(label)
            continue
        answered_later = following is not None and following.kind != "user"
        is_field = label.kind != "agent" or (has_plain_agent and answered_later)
        if is_field and any(label.name == earlier.name for earlier in kept[:1]):
            warnings.append(
                f"line {label.line}: {label.name!r} is inside the user's turn, so it is read as their words"
            )
        elif not is_field and following and following.name == label.name:
            warnings.append(f"line {label.line}: {label.name!r} is read as a speaker, but the user may have typed it")
        if not is_field:
            kept.append(label)
    return kept


def _kind(name: str) -> str:
    words = name.lower().replace("_", " ").replace("-", " ")
    if is_person(name):
        return "user"
    return _KINDS.get(words) or ("agent" if words.endswith((" agent", " bot", " assistant")) else "")


def _speakers(labels: list[Speech], filled_lines: int) -> list[Speech]:
    """Which labels are speakers, rather than the likes of "Deadline:" in what somebody said."""
    counts = Counter(label.name for label in labels)
    kinds = {label.kind for label in labels}
    names = [name for name in counts if not _kind(name) and name.lower() not in _HEADINGS]
    recurring = {name for name in names if counts[name] > 1}
    one_line_each = len(labels) == filled_lines
    # Somebody answers the user. If no label says who, a name that appears once will do.
    named = set(names) if "agent" not in kinds and (one_line_each or not recurring) else recurring
    addressing = {label.name for label in labels if label.note.startswith("to ")}
    if not (kinds & {"user", "agent"} or len(addressing) > 1 or (one_line_each and len(recurring) > 1)):
        return []
    return [label for label in labels if label.kind or label.name in named or label.name in addressing]
