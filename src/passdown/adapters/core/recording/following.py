"""Reading a model call for what it shows: which agent goes on, who spoke to it, and what has been removed."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

from passdown.adapters.core.history import History, Said, Visible, anchors, bytes_of, words
from passdown.adapters.core.recording import removal
from passdown.adapters.core.recording.memory import Heard
from passdown.adapters.core.recording.removal import Removals
from passdown.adapters.core.recording.scope import CARRY_ON, Scope, Turn
from passdown.adapters.core.recording.shifts import Branch, Shift
from passdown.contract import USER, Call, Entry, Request, Statement
from passdown.runs import IllegalTransition

_WORDS_OF_A_QUOTATION = 6
_INTERRUPTED = "the user spoke before it answered"


class Implied(NamedTuple):
    """The handoff behind an agent's starting, where no transfer announced it."""

    sender: Shift
    task: str


def follow(
    scope: Scope, name: str, line: Hashable, history: History, *, hands_off_in_code: bool
) -> tuple[Shift, Implied | None]:
    memory = scope.memory
    new = history.new_from_user()
    shift = scope.at_work(name, line, history.stored)
    if shift and shift.prompted and new:
        if _interrupts(scope, shift, new[-1][0], history):
            _cut_short(scope, shift)
            shift = None
        else:
            new = []
    starting = shift is None or not shift.prompted
    shift = shift or scope.start(name, line)
    shift.waiting = False
    if memory is not scope.memory:
        scope.last, scope.session.turn = None, Turn()
    if starting or _starts_over(shift, history):
        scope.memory.catch_up(scope.run)
        _note_attempt(scope, shift, history)
    if not starting:
        return shift, None
    if not scope.sent_to(name) or scope.call:
        _listen(scope, shift, history, new, hands_off_in_code)
    shift.opening = history.opening and history.opening.id
    if history.isolated or name.casefold() in scope.settings.isolated:
        shift.branch = Branch(shift.branch)
        shift.branch.isolated = True
        shift.branch.shares = {scope.session.turn.request or ""} if shift.opened_by_user else set()
    return shift, _implied(scope, shift, spoken_to=bool(new))


def notice_removals(scope: Scope, shift: Shift, history: History) -> None:
    removal.restate_results(scope, shift, history)
    removals, sent = Removals(scope, shift, history), scope.sent_to(shift.name)
    if history.on_server is None:
        removals.since(shift.stored)
        if any(said.calling for said in history.sent[-2:]) or len(history.sent) > len(shift.sent):
            removals.of_words(shift)
        if not shift.prompted:
            removals.of_results()
        if not (shift.prompted or shift.opened_by_user or scope.call or scope.claimed):
            held = removals.of_turns(history.earlier(()), new_turn=False)
            shift.branch.shares |= {each.request for each in held}
    removals.by_filters()
    if sent:
        removals.at_handoff(sent)
    removals.save()
    before, now = (
        next((said.text for said in each if said.role != "system"), None) for each in (shift.sent, history.sent)
    )
    shift.trimmed = history.on_server is None and before not in (None, now)
    shift.stored, shift.sent = history.stored, history.sent


def reject_turn(scope: Scope, line: Hashable) -> None:
    """The application turned the user's message down, perhaps before it was heard."""
    scope.rejected.append(line)
    for shift in (each for each in scope.shifts if each.line == line):
        shift.waiting = True
        if shift.opened_by_user:
            removal.withdraw_from(scope, shift.began + 1)


def end_turn(scope: Scope, error: str | None) -> None:
    """The framework has returned. An agent that is waiting on a tool keeps its handoff, as it may be resumed."""
    session = scope.session
    turn = session.turn
    if error is None:
        for shift in scope.shifts:
            if shift.working and shift.latest_result is not None:
                scope.finish(shift, shift.latest_result)
                scope.memory.add("answered", {turn.request or "": True})
        scope.pause()
        scope.cancel_unstarted(None)
        scope.last = None
        return
    if turn.request and not any(each.author != USER for each in _since(scope, turn.first_seq)):
        # Nothing came of it, so a check of the application's may have stopped it. A retry is heard afresh.
        removal.withdraw_from(scope, turn.first_seq)
    if turn.request:
        scope.memory.add("answered", {turn.request: False})
    scope.close(error)
    scope.last = None
    while session.unanswered:
        scope.memory.add("unsent", list(session.unanswered.pop()))


def _starts_over(shift: Shift, history: History) -> bool:
    shorter = history.on_server is None and len(history.stored) < len(shift.stored)
    return shorter and _is_beginning(history.stored, shift.stored)


def _is_beginning(part: Sequence[Said], whole: Sequence[Said]) -> bool:
    return [said.text for said in part] == [said.text for said in whole[: len(part)]]


def _cut_short(scope: Scope, shift: Shift) -> None:
    if shift.latest_result is None:
        scope.fail(shift, _INTERRUPTED)
    else:
        scope.finish(shift, shift.latest_result)


def _note_attempt(scope: Scope, shift: Shift, history: History) -> None:
    memory = scope.memory
    if not shift.prompted:
        shift.began = memory.head
        if history.work and scope.settings.mode == "brief":
            work = anchors([Said("other", f"{shift.name} {history.work}"), *history.stored])[-1]
            if work not in memory.began:
                memory.add("began", {work: memory.head})
            shift.began = memory.began[work]
    if shift.began < memory.head:
        shift.earlier_attempt = shift.began, memory.head


def _interrupts(scope: Scope, shift: Shift, said: Said, history: History) -> bool:
    """In the middle of an agent's work it is the harness speaking, but only a block shows where a turn ends."""
    if history.opening:
        return not scope.call and said.id != shift.opening
    if shift.waiting:
        return not _is_beginning(history.stored, shift.stored)
    unheard = bool(said.id) and all(said.id != each.message for each in scope.memory.heard.values())
    return unheard and not (scope.call or scope.in_block) and all(said.id != each.id for each in shift.stored)


def _listen(scope: Scope, shift: Shift, history: History, new: list[tuple[Said, Said]], in_code: bool) -> None:
    """Take what an agent was run with. It is the user's unless a tool, a program or another agent wrote it."""
    if not new:
        return
    known = {mark for each in scope.memory.heard.values() for mark in each.fingerprints}
    new = [*(pair for pair in new[:-1] if pair[0].fingerprint not in known), new[-1]]
    text = "\n\n".join(left.text for _, left in new).strip()
    earlier = history.earlier(given for given, _ in new)
    if scope.call or scope.claimed:
        shift.task = text
    elif _already_heard(scope, shift, new[-1][0]):
        return
    elif _is_task(scope, shift, text, earlier, in_code):
        shift.task = text
    else:
        _hear(scope, shift, history, new, earlier)
    for file in (file for _, left in new for file in left.files):
        if (content := bytes_of(file)) or file.uri:
            added = shift.agent.attach(content, name=file.name, media_type=file.media_type or None, uri=file.uri)
            shift.branch.add(added.id)


def _already_heard(scope: Scope, shift: Shift, said: Said) -> bool:
    """Whether it is this turn's message, on its way to another agent."""
    heard = list(scope.memory.heard.values())
    if said.id:
        first = next((each for each in reversed(heard) if each.message == said.id), None)
    else:
        turn = scope.session.turn
        first = scope.memory.heard.get(turn.request or "") if turn.heard and turn.heard.text == said.text else None
    return first is not None and (first.to != shift.name or bool(scope.running(but=shift)))


def _is_task(scope: Scope, shift: Shift, text: str, earlier: Sequence[Said], in_code: bool) -> bool:
    last, heard = scope.last, list(scope.memory.heard.values())
    if not heard or (scope.in_block and not last):
        return False
    latest = scope.run.read(heard[-1].request)
    outputs = [each for each in _since(scope, latest.seq) if each.author != USER]
    if any(_quotes(text, each) for each in outputs):
        return True
    if last is None:
        return False
    same_agent = last.name == shift.name and last.opened_by_user
    if scope.in_block and in_code:
        return not same_agent
    visible = Visible(earlier)
    if earlier and any(each in visible for each in (latest, *outputs[-1:])):
        return False
    return not (same_agent or (not scope.in_block and any(each.to == shift.name for each in heard)))


def _quotes(text: str, entry: Entry) -> bool:
    output = entry.text if isinstance(entry, Statement) else entry.result if isinstance(entry, Call) else None
    quoted = words(output) if isinstance(output, str) else ""
    return quoted.count(" ") > _WORDS_OF_A_QUOTATION and quoted in words(text)


def _hear(scope: Scope, shift: Shift, history: History, new: list[tuple[Said, Said]], earlier: list[Said]) -> None:
    session, memory, given = scope.session, scope.memory, new[-1][0]
    shift.opened_by_user, anchor = True, anchors(history.stored)[-1]
    latest = next(reversed(memory.heard.values()), None)
    in_parallel = bool(scope.running(but=shift)) and not earlier
    if not in_parallel:
        _drop_unfinished(scope, shift)
    removals = Removals(scope, shift, history)
    attempt = None
    if latest and not in_parallel and _is_retry(scope, latest, given, anchor, history, removals.entries):
        attempt = (scope.run.read(latest.request).seq, memory.head)
    held = []
    if history.on_server is None and not in_parallel:
        held = removals.of_turns([*earlier, given] if attempt else earlier, new_turn=True)
        if latest and not attempt and held[-1:] == [latest] and earlier:
            removals.of_answer(earlier)
        if held and not attempt:
            memory.carrying.add(shift.name)
        removals.save()
    turn = session.turn = session.turn if in_parallel else Turn(earlier_attempt=attempt)
    turn.heard = given
    if latest and attempt:
        turn.request, turn.first_seq = latest.request, attempt[0]
        memory.add("answered", {latest.request: None})
        return
    follows = held[-1].request if held else None
    for original, left in new:
        if left.text.strip():
            request = scope.run.request(left.text)
            shift.branch.add(request.id)
            marks = list({original.fingerprint, left.fingerprint})
            memory.add("heard", Heard(request.id, shift.name, original.id, marks, anchor, follows))
            follows = turn.request = request.id
            turn.first_seq = turn.first_seq or request.seq
    if shift.line in scope.rejected:
        reject_turn(scope, shift.line)


def _is_retry(scope: Scope, latest: Heard, said: Said, anchor: str, history: History, entries: list[Entry]) -> bool:
    """Whether the last turn is being run again, as when a node resumes or the application retries after an error."""
    if said.fingerprint not in latest.fingerprints:
        return False
    if said.id and said.id == latest.message:
        return True
    answered = scope.memory.answered.get(latest.request)
    if answered is None:
        answered = entries[-1].kind in ("message", "finding")
    return anchor == latest.anchor and (bool(history.kept) or not answered)


def _drop_unfinished(scope: Scope, shift: Shift) -> None:
    for each in scope.shifts:
        if each is not shift and each.working:
            _cut_short(scope, each)
    scope.last = None
    shift.branch.group.remove(shift.branch)
    shift.branch = Branch()
    scope.cancel_unstarted(_INTERRUPTED)
    for handoff in list(scope.memory.paused):
        scope.memory.add("resumed", handoff)
        with suppress(IllegalTransition):
            scope.run.cancel(handoff, reason=_INTERRUPTED)


def _implied(scope: Scope, shift: Shift, *, spoken_to: bool) -> Implied | None:
    last, call = scope.last, scope.call
    if shift.opened_by_user or shift.delivery or scope.given or scope.sent_to(shift.name):
        return None
    if call and call.shift and (not last or (shift.task and last.name == shift.name)):
        task = call.task if call.receiver else shift.task or call.task
        return None if scope.resume(shift, task) else Implied(call.shift, task)
    if not last:
        if not spoken_to:
            scope.resume(shift)
        return None
    if last.working:  # Its turn ended on a tool's result.
        scope.finish(last, last.latest_result)
    if last.name != shift.name:
        return Implied(last, shift.task or CARRY_ON)
    if shift.task and last.sender:
        # One of several tasks from the same sender, which would have run side by side had there been room.
        shift.branch = Branch(last.branch.parent, last.branch.group)
        return Implied(last.sender, shift.task)
    return None


def _since(scope: Scope, seq: int) -> list[Entry]:
    return [each for each in scope.run.entries() if each.seq > seq and not isinstance(each, Request)]
