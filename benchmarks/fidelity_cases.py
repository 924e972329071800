"""Real runs cut in two: what came before, and which of its values the work went on to use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from passdown.contract import PassdownError
from passdown.contract.values import leaves
from passdown.extract.extractor import describe_call
from passdown.transcripts import ToolCall, Transcript, Turn, list_conversations

NEXT_CALLS = 20
LEAST_CODING_CHARS = 60_000
LEAST_SUPPORT_CHARS = 4500
# Defined apart from the compiler's own idea of a name, so that the measure does not share its blind spots.
WORD = re.compile(r"\w[\w-]*(?:\.(?:py|go|tsx?|jsx?|exs?|rs|md|json|toml|ya?ml|html|css|sh)\b)?")
SYMBOL = re.compile(r"(?=\w{8})(?:[a-z_][a-z0-9_]*_[a-z0-9]+|[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+)")


@dataclass
class Case:
    run: str
    before: Transcript
    needed: dict[str, set[str]]
    real_summary: str = ""


def as_text(turns: list[Turn], *, results: bool = True) -> str:
    lines = []
    for turn in turns:
        lines.append(turn.text if turn.role not in ("system", "reasoning") else "")
        for call in turn.calls:
            lines += [call.name, *leaves(call.args), call.result or "" if results else ""]
    return "\n".join(filter(None, lines))


def shows(text: str, value: str) -> bool:
    return value in text and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text) is not None


def support_cases(data: Path) -> Iterator[Case]:
    """Cut after the last lookup before the first change, so that the agent's own recap is not in the input."""
    for name, transcript in _conversations(data / "support"):
        calls = [(index, call) for index, turn in enumerate(transcript.turns) for call in turn.calls]
        change = next((place for place, (_, call) in enumerate(calls) if describe_call(call).changed), 0)
        if change and calls[change - 1][0] < calls[change][0]:
            turns = transcript.turns[: calls[change - 1][0] + 1]
            text = as_text(turns)
            values = {value for value in leaves(calls[change][1].args) if len(value) > 2 and shows(text, value)}
            if len(text) >= LEAST_SUPPORT_CHARS:
                yield Case(name, _part(transcript, turns), {"values": values, "user's sentences": _sentences(turns)})


def coding_cases(data: Path) -> Iterator[Case]:
    for name, transcript in _conversations(data / "coding"):
        for share in (0.4, 0.6, 0.8):
            cut = int(len(transcript.turns) * share)
            if len(as_text(transcript.turns[:cut])) >= LEAST_CODING_CHARS:
                yield _coding_case(name, transcript, cut)


def compaction_cases(data: Path) -> Iterator[Case]:
    """Cut where a coding agent really compacted its history."""
    for name, transcript in _conversations(data / "coding"):
        cut = next((index for index, turn in enumerate(transcript.turns) if turn.role == "summary"), 0)
        if len(as_text(transcript.turns[:cut])) >= LEAST_CODING_CHARS:
            yield replace(_coding_case(name, transcript, cut), real_summary=transcript.turns[cut].text)


def _coding_case(name: str, transcript: Transcript, cut: int) -> Case:
    turns = transcript.turns[:cut]
    later = [call for turn in transcript.turns[cut:] for call in turn.calls][:NEXT_CALLS]
    used = _words(as_text([Turn("agent", "", calls=later)], results=False)) & _words(as_text(turns))
    needed = {
        "files": {word for word in used if "." in word},
        "symbols": {word for word in used if SYMBOL.fullmatch(word)} - {call.name for call in later},
        "user's sentences": _sentences(turns),
    }
    return Case(name, _part(transcript, turns), needed)


def _part(transcript: Transcript, turns: list[Turn]) -> Transcript:
    """Without sub-agents' logs, which the baselines do not see either."""

    def alone(call: ToolCall) -> ToolCall:
        return replace(call, subagent=None)

    return replace(transcript, turns=[replace(turn, calls=list(map(alone, turn.calls))) for turn in turns])


def _words(text: str) -> set[str]:
    return set(WORD.findall(text))


def _sentences(turns: list[Turn]) -> set[str]:
    typed = (turn.text for turn in turns if turn.role == "user" and len(turn.text) <= 1000)
    parts = (" ".join(part.lstrip("> \t").split()) for text in typed for part in re.split(r"\n|(?<=[.!?]) ", text))
    return {part for part in parts if len(part) >= 25}


def _conversations(folder: Path) -> Iterator[tuple[str, Transcript]]:
    for path in sorted(folder.rglob("*.json*")):
        if not path.name.startswith("agent-"):
            try:
                yield from ((f"{path.name}#{each.number}", each.read()) for each in list_conversations(path))
            except PassdownError:
                continue  # Some logs hold no messages.
