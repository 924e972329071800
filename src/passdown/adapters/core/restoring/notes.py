"""The messages that Passdown adds to an agent's prompts.

Each goes at the end of the history as it then stands, and is put back after the same messages on every later call, so
each request begins with the one before it. The framework's own history never holds them.
"""

import base64
from collections.abc import Sequence
from dataclasses import replace

from passdown.adapters.core.history import History, Said, Visible, anchors
from passdown.adapters.core.recording.memory import Note
from passdown.adapters.core.recording.scope import CARRY_ON, Scope
from passdown.adapters.core.recording.shifts import NO_TEXT, Shift
from passdown.briefs import Brief
from passdown.briefs.whole import rule_text
from passdown.contract import Artifact, Entry, Request, Rule, Statement
from passdown.handoffs.briefing import IN_HISTORY
from passdown.handoffs.lacking import NOTHING, Reader
from passdown.handoffs.notices import LEDGER, listing
from passdown.journal.ledger import describe
from passdown.runs import Run, attaching
from passdown.runs.attaching import Standing

HEADING = "[From Passdown, not from the user]"
_SO_FAR = "## What was said and done so far"
_TOKENS_AFTER_TRIMMING = 800
_DELEGATIONS_LISTED = 5


def for_request(scope: Scope, shift: Shift, history: History, standing: Standing) -> list[tuple[int, Note]]:
    """Each note with its place in the messages. The last is new, if the model has anything to be told."""
    marks, end = anchors(history.sent), len(history.sent)
    if history.on_server is None:
        placed = _earlier(scope, shift, marks)
        told, shown = [note for _, note in placed], list(history.sent)
    else:
        told = [note for note in scope.memory.notes.values() if history.on_server in ("", note.agent)]
        placed = [(0, note._replace(text="")) for note in told]
        shown = [*scope.session.on_server[history.on_server], *history.sent]
    scope.session.on_server[history.on_server or ""] = scope.session.on_server[shift.name] = list(shown)
    lost = any(note.entries and note not in told for note in shift.notes.values())
    arriving = bool(scope.sent_to(shift.name) or scope.given)
    replaces = arriving and bool(scope.settings.brief_tokens)
    start = end if replaces else max((place for place, note in placed if note.replaces_history), default=0)
    if replaces:
        placed, told = [], []
    elif history.on_server is None:
        told = [note for place, note in placed if place >= start]
    reader = _reader(scope, shift, history, Visible(shown[start:]), told, arriving)
    brief, restored = NOTHING, False
    if arriving:
        brief = scope.take(shift, reader) or NOTHING
    elif lost or shift.trimmed or (not shift.prompted and _lacks_a_request(scope, reader)):
        size = scope.settings.brief_tokens or _TOKENS_AFTER_TRIMMING
        brief, restored = attaching.brief_of_lacking(scope.run, reader._replace(max_tokens=size)), True
    delegations = _delegations(scope, shift, Visible(shown[start:])) if restored else []
    note = _note(scope, shift, marks[end], told, brief, standing._replace(news=[*standing.news, (LEDGER, delegations)]))
    if note.text:
        cut = any(item.fate in ("shortened", "referenced") for item in brief.manifest)
        # Tools come before messages in a provider's cache, so they are added only where there is none to lose.
        tools = cut or restored or (not told and _first_request(scope, shift, history))
        note = note._replace(tools=tools, replaces_history=replaces)
        if placed and placed[-1][0] == end and history.on_server is None:
            note = _joined(placed.pop()[1], note)
        placed.append((end, note))
        scope.memory.add("note", note)
        scope.session.unanswered.append((shift.name, note.anchor))
    elif not any(place == end for place, _ in placed) and (shift.name, marks[end]) in scope.memory.notes:
        scope.memory.add("unsent", [shift.name, marks[end]])
    shift.notes, shift.notices = {note.anchor: note for _, note in placed if note.text}, []
    return placed


def files_of(run: Run, note: Note) -> list[Artifact]:
    found = (run.read(each) for each in note.files)
    return [
        replace(each, data=base64.b64encode(run.content(each)).decode()) for each in found if isinstance(each, Artifact)
    ]


def _earlier(scope: Scope, shift: Shift, marks: Sequence[str]) -> list[tuple[int, Note]]:
    """A note from another run of the agent counts only if the model has replied to it in this very history."""
    placed = []
    for anchor, place in {anchor: place for place, anchor in enumerate(marks)}.items():
        remembered = scope.memory.notes.get((shift.name, anchor)) if anchor != marks[-1] else None
        if note := shift.notes.get(anchor) or remembered:
            placed.append((place, note))
    quoted = {entry_id for _, note in placed for entry_id in note.entries}
    if quoted and (withheld := attaching.withheld_from(scope.run, shift.name) & quoted):
        placed = [(place, note) for place, note in placed if withheld.isdisjoint(note.entries)]
    return placed


def _reader(scope: Scope, shift: Shift, history: History, visible: Visible, told: list[Note], arriving: bool) -> Reader:
    known = {entry_id for note in told for entry_id in note.entries}
    # The call that it is running inside has no outcome yet, and is not something for it to look into.
    enclosing = {call.verdict.id for call in scope.enclosing() if call.verdict}
    on_server_until = scope.session.turn.first_seq if history.on_server is not None else 0

    def has(entry: Entry) -> bool:
        if isinstance(entry, Rule) and entry.declared:
            return True
        if entry.id in known or 0 < entry.seq < on_server_until:
            return True
        return entry in visible or (isinstance(entry, Statement) and entry.text == NO_TEXT)

    def hides(entry: Entry) -> bool:
        return entry.id in enclosing or (not (isinstance(entry, Rule) and entry.declared) and shift.branch.hides(entry))

    task = shift.task or (CARRY_ON if arriving and scope.settings.brief_tokens else "")
    if scope.claimed and not arriving:
        task = scope.claimed.handoff.task
    said = visible.together([task]) or Visible(Said("other", note.text) for note in told).together([task])
    return Reader(shift.name, has, hides, task, said, scope.settings.brief_tokens)


def _lacks_a_request(scope: Scope, reader: Reader) -> bool:
    requests = (each for each in scope.run.entries() if isinstance(each, Request) and each.readable_by(reader.name))
    return any(not (reader.has(each) or reader.hides(each)) for each in requests)


def _first_request(scope: Scope, shift: Shift, history: History) -> bool:
    if all(said.role != "other" for said in history.sent):
        return True
    return not shift.prompted and all(each.author != shift.name for each in scope.run.entries())


def _delegations(scope: Scope, shift: Shift, visible: Visible) -> list[str]:
    """Its own that were trimmed away, so that it does not send them again."""
    if attaching.withheld_from(scope.run, shift.name):
        return []
    own = [each for each in scope.run.ledger() if each.sender == shift.name and each.then == "return"]
    gone = [each for each in own if each.task != CARRY_ON and not each.open and not visible.together([each.task])]
    return [describe(each, 0) for each in gone[-_DELEGATIONS_LISTED:]]


def _note(scope: Scope, shift: Shift, anchor: str, told: list[Note], brief: Brief, standing: Standing) -> Note:
    before, in_force = told[-1].rules if told else (), [rule.id for rule in standing.rules]
    briefed = [item.id for item in brief.manifest if item.why != IN_HISTORY and item.fate != "withheld"]
    lifted = (scope.run.read(rule_id) for rule_id in before if rule_id not in in_force)
    said = {line for note in told for line in note.lines}
    news = [(title, [line for line in lines if line not in said]) for title, lines in standing.news]
    sections = listing(
        ("Rules in force", [rule_text(rule) for rule in standing.rules if rule.id not in (*before, *briefed)]),
        ("No longer in force", [f"[{rule.id}] {rule.text}" for rule in lifted if isinstance(rule, Rule)]),
        *news,
        ("Notices", shift.notices),
    )
    # A short brief has no heading of its own, and would put what a customer said under the operator's rules.
    told_of = brief.text if brief.text.startswith("#") or not brief.text.strip() else f"{_SO_FAR}\n{brief.text}"
    # The brief ends with the task, which should be the last thing that the model reads.
    text = "\n\n".join(filter(None, [HEADING, sections, told_of])) if sections or brief.text.strip() else ""
    files, lines = [each.id for each in brief.attachments], [line for _, each in news for line in each]
    return Note(shift.name, anchor, text, files, in_force, briefed, lines, tools=False, replaces_history=False)


def _joined(first: Note, second: Note) -> Note:
    """For a model call that is made again, with nothing new in the history but something new to say."""
    return second._replace(
        text=first.text + second.text.removeprefix(HEADING),
        files=[*first.files, *second.files],
        entries=[*first.entries, *second.entries],
        lines=[*first.lines, *second.lines],
        tools=first.tools or second.tools,
        replaces_history=first.replaces_history,
    )
