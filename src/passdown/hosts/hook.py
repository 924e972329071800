"""One run of `passdown hook HOST`. The hosts run the tool when a hook crashes, so nothing here may."""

import json
import os
import sys

from passdown.hosts import event as events
from passdown.hosts.clients import host_named
from passdown.hosts.event import BEFORE_CALL, Answer, Event
from passdown.hosts.log_files import lines_of, size_of
from passdown.hosts.notes import Notes, forget_old_sessions
from passdown.hosts.project import Project, find_root
from passdown.hosts.watching import is_owed, note_call
from passdown.hosts.watchlist import Watchlist

GATE_SECONDS = 20.0
"""A hook that outlasts the host's own limit also lets the call through, so the gate gives up well before that."""

_BLOCK = 2
_CALLS = (BEFORE_CALL, events.AFTER_CALL, events.CALL_FAILED)
_OTHERS = (events.SESSION_START, events.SUBAGENT_START, events.SUBAGENT_STOP, events.PROMPT)


def run_hook(host: str) -> int:
    """Answer the event on standard input, and return the exit status."""
    try:
        event = Event(host, sys.stdin.buffer.read())
    except BaseException as error:
        # It may have been a tool call, and this status blocks whichever event it was.
        reason = _failed_check(error)
        _print(host, None, Answer(denial=reason))
        print(ascii(reason)[1:-1], file=sys.stderr)
        return _BLOCK
    try:
        answer = _answer(event)
    except BaseException as error:
        answer = _fault(event, error)
    _print(event.host, event, answer)
    return 0


def _answer(event: Event) -> Answer:
    if event.name not in (*_CALLS, *_OTHERS):
        return Answer()
    notes = Notes(event.key)
    project = _project_of(event, notes)
    notes.put("checked" if event.name == BEFORE_CALL else "fired", host=event.host, root=project.root)
    if _twin_answers(event, project, notes):
        return Answer()
    answer = Answer()
    if event.name in _CALLS:
        answer = _answer_call(event, project)
        if not answer.denial and (visited := _visited(event, project)):
            answer |= _answer_call(event, visited)
    elif event.name == events.SUBAGENT_STOP:
        from passdown.hosts.subagents import record_result

        record_result(event, project)
    if answer.denial:
        return answer
    try:
        note_call(event, notes)
        if is_owed(event, notes):
            from passdown.hosts.restoring import restore

            answer |= restore(event, project)
    except Exception as error:  # A call that the rules allow is not stopped for want of a brief.
        answer |= Answer(remarks=[f"nothing was restored: {_cause(error)}"])
    return answer


def _project_of(event: Event, notes: Notes) -> Project:
    """A call may run anywhere, and leaving the project must not mean leaving its rules."""
    if event.name == events.SESSION_START and event.text("source") != "compact":
        notes.put("start", folder=event.folder)
        forget_old_sessions()
    noted = str(notes.get("start").get("folder", ""))
    return Project(find_root(host_named(event.host).started_in(event), noted, event.folder))


def _visited(event: Event, project: Project) -> Project | None:
    """Another project that the call runs in, whose rules bind as well."""
    root = find_root(event.folder)
    if root == project.root or not (other := Project(root)).has_rules:
        return None
    if not other.store_is_file or other.store == project.store:  # There the session has one run, and one rules file.
        return None
    return other if list(lines_of(other.rules)) != list(lines_of(project.rules)) else None


def _twin_answers(event: Event, project: Project, notes: Notes) -> bool:
    """Hooks in two settings files may both run, and would use up an approval twice or add two briefs."""
    host, ours = host_named(event.host), f" hook {event.host}".encode()
    installed = sum(any(ours in line for line in lines_of(path)) for path in host.settings_files(project.root))
    if installed < 2 or not (written := size_of(event.log)):
        return False
    from hashlib import sha256

    # The log's size tells a repeat from a twin, should a provider reuse its ids.
    return notes.is_second(f"twin-{written}-{sha256(event.raw).hexdigest()}")


def _answer_call(event: Event, project: Project) -> Answer:
    if not (event.tool and project.in_use):
        return Answer()
    watchlist = Watchlist(project, event)
    if watchlist.rules_out():
        return Answer()

    import threading

    timer = threading.Timer(GATE_SECONDS, _give_up, [event])
    timer.start()
    try:
        if event.name == BEFORE_CALL and watchlist.lets_pass():
            return Answer()
        from passdown.hosts import gating

        return (gating.check if event.name == BEFORE_CALL else gating.record)(event, project, watchlist)
    finally:
        timer.cancel()
        timer.join()


def _give_up(event: Event) -> None:
    _print(event.host, event, _fault(event, TimeoutError(f"the store did not answer within {GATE_SECONDS:g} seconds")))
    os._exit(0)


def _fault(event: Event, error: BaseException) -> Answer:
    if event.name == BEFORE_CALL:
        return Answer(denial=_failed_check(error))
    return Answer(remarks=[f"{event.sent_as} failed: {_cause(error)}"])


def _failed_check(error: BaseException) -> str:
    return f"Passdown could not check this call, so it did not run: {_cause(error)}. Ask the user to put this right."


def _cause(error: BaseException) -> str:
    return "".join(filter(str.isprintable, " ".join(str(error)[:2000].split()))).rstrip(".") or type(error).__name__


def _print(host: str, event: Event | None, answer: Answer) -> None:
    if reply := host_named(host).reply(event, answer):
        print(json.dumps(reply), flush=True)
