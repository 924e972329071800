"""Following one rule, claim or value from hop to hop."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from passdown.audits.checks.misuse import misuse_of
from passdown.audits.evidence.calls import quote_call
from passdown.audits.language.identifiers import is_identifier, mentions
from passdown.audits.language.numbers import is_quantity, quantities
from passdown.audits.language.passage import Passage
from passdown.audits.language.words import plain, share, terms
from passdown.audits.traces.crossings import Crossing
from passdown.audits.wording.comparing import compare
from passdown.audits.wording.rules import rules_in
from passdown.briefs import entry_text, redact
from passdown.contract import Assumption, Call, Entry, Finding, Json, Question, Rule, Statement, UnknownEntry
from passdown.contract.text import clip, one_line

State = Literal["intact", "in history", "weakened", "changed", "missing"]
Verdict = Literal["given good information", "given bad information", "misused good information"]
_QUOTE = 300


@dataclass(frozen=True)
class Sighting:
    """How the thing stood at one hop."""

    hop: int
    sender: str
    receiver: str
    state: State
    verdict: Verdict
    received: str = ""
    note: str = ""


@dataclass(frozen=True)
class Trail:
    text: str
    entry_id: str
    sightings: tuple[Sighting, ...]

    @property
    def conclusion(self) -> str:
        fault = next((seen for seen in self.sightings if seen.verdict != "given good information"), None)
        if fault is None:
            return (
                "It reached every receiver, and nothing shows it being misused."
                if self.sightings
                else "It crossed no hop."
            )
        if fault.verdict == "misused good information":
            return (
                f"At hop {fault.hop}, {fault.receiver} misused good information: look at the receiver, not the handoff."
            )
        return (
            f"At hop {fault.hop}, {fault.receiver} was given bad information: look at the handoff from {fault.sender}."
        )

    def to_json(self) -> dict[str, Json]:
        hops = [asdict(seen) for seen in self.sightings]
        return {"text": self.text, "id": self.entry_id, "hops": hops, "conclusion": self.conclusion}


def follow(hops: Sequence[Crossing], thing: str) -> Trail:
    thing = thing.strip()
    entry, sent, is_value = _find(hops, thing)
    sightings: list[Sighting] = []
    for hop in hops:
        # A reply goes back to a context that still holds whatever it held before.
        if (
            hop.seq >= entry.seq
            and entry.id not in hop.excused
            and not (hop.kind == "reply" and entry not in hop.had.entries)
        ):
            sightings.append(_at(hop, entry, sent, is_value, sightings[-1] if sightings else None))
    return Trail(_quote(sent.text), entry.id, tuple(sightings))


def _find(hops: Sequence[Crossing], thing: str) -> tuple[Entry, Passage, bool]:
    entries = sorted(
        (entry for known in {hop.had for hop in hops} for entry in known.entries), key=lambda entry: entry.seq
    )
    for entry in entries:
        if entry.id == thing.strip("[]").lower():
            return entry, _as_passage(entry, entry.text if isinstance(entry, Statement) else entry_text(entry)), False
    if is_identifier(thing) or is_quantity(thing):
        for entry in entries:
            if _holds_value(Passage(entry_text(entry)), thing):
                return entry, Passage(thing), True
    wanted = terms(plain(thing))
    best: tuple[float, Entry, str] | None = None
    for entry in entries:
        if isinstance(entry, Statement) and getattr(entry, "voice", "") not in ("reasoning", "harness"):
            for sentence in Passage(entry.text[:20_000]).sentences.about(wanted):
                fit = share(wanted, sentence.terms) + (plain(thing) in sentence.words)
                if fit >= 0.6 and (best is None or fit > best[0]):
                    best = fit, entry, sentence.text
    if best is None:
        raise UnknownEntry(
            f"nothing that crossed a hop here matches {thing!r}: give an entry's id, a value, or words from it"
        )
    return best[1], _as_passage(best[1], best[2]), False


def _as_passage(entry: Entry, text: str) -> Passage:
    unsure = isinstance(entry, Assumption) or (isinstance(entry, Finding) and (entry.confidence or 1) < 0.9)
    heading = "unverified" if unsure else {Rule.kind: "rules", Question.kind: "open"}.get(entry.kind, "")
    return Passage(text[:2000], heading=heading)


def _holds_value(passage: Passage, value: str) -> bool:
    return (
        mentions(passage.lowered, value) if is_identifier(value) else all(map(passage.has_quantity, quantities(value)))
    )


def _at(hop: Crossing, entry: Entry, sent: Passage, is_value: bool, previous: Sighting | None) -> Sighting:
    state: State
    if hop.history or entry.id in hop.in_history:
        # The history is only as good as what this context was given.
        inherited = previous and previous.state not in ("intact", "in history") and entry not in hop.had.entries
        state, received, note = ("missing" if inherited else "in history"), "", ""
    else:
        state, received, note = _value_state(hop, sent.text) if is_value else _sentence_state(hop, entry, sent)
    if state not in ("intact", "in history"):
        if previous and previous.verdict == "given bad information" and previous.receiver == hop.sender:
            note = f"{note}; the sender did not get it whole either".removeprefix("; ")
        return Sighting(hop.number, hop.sender, hop.receiver, state, "given bad information", _quote(received), note)
    if misuse := misuse_of(sent, is_value, entry, hop):
        act, why = misuse
        note = f"{why}: [{act.id}] {_quote(quote_call(act) if isinstance(act, Call) else redact(entry_text(act)))}"
    verdict: Verdict = "misused good information" if misuse else "given good information"
    return Sighting(hop.number, hop.sender, hop.receiver, state, verdict, _quote(received), note)


def _value_state(hop: Crossing, value: str) -> tuple[State, str, str]:
    if _holds_value(hop.passage, value):
        holder = (sentence.text for sentence in hop.passage.sentences if _holds_value(Passage(sentence.text), value))
        return "intact", next(holder, value), ""
    altered = next((found for found in compare(Passage(value), hop.passage) if " became " in found.why), None)
    return ("changed", altered.received, altered.why) if altered else ("missing", "", "")


def _sentence_state(hop: Crossing, entry: Entry, sent: Passage) -> tuple[State, str, str]:
    subject = sent.sentences.terms
    nearest = next(
        (found.text for found in hop.passage.sentences.about(subject) if share(subject, found.terms) >= 0.5), ""
    )
    if hop.kind == "handoff" and entry.id in hop.cited and sent.words in hop.passage.words:
        return "intact", sent.text, ""
    differences = compare(sent, hop.passage)
    if not differences:
        return ("intact", nearest, "") if nearest or rules_in(sent) else ("missing", "", "")
    worst = differences[0]
    if not worst.received:
        return "missing", "", ""
    return "changed" if worst.kind in ("rule_changed", "value_lost") else "weakened", worst.received, worst.why


def _quote(text: str) -> str:
    return clip(one_line(text[: 4 * _QUOTE]), _QUOTE)
