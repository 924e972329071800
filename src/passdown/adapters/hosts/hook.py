"""One run of `passdown hook HOST`. Both hosts run the tool when a hook crashes, so nothing here may."""

import json
import os
import sys

from passdown.adapters.hosts.event import AFTER_CALL, BEFORE_CALL, Answer, Event, denial, remark
from passdown.adapters.hosts.project import project_of
from passdown.adapters.hosts.watchlist import Watchlist

GATE_SECONDS = 20.0
"""A hook that outlasts the host's own limit also lets the call through, so the gate gives up well before that."""

_BLOCK = 2


def run_hook(host: str) -> int:
    """Answer the event on standard input, and return the exit status."""
    try:
        event = Event(host, sys.stdin.buffer.read())
    except BaseException as error:
        # It may have been a tool call, and this status blocks whichever event it was.
        reason = _failed_check(error)
        _print(denial(reason))
        print(ascii(reason)[1:-1], file=sys.stderr)
        return _BLOCK
    try:
        answer = _answer(event)
    except BaseException as error:
        gating = event.name == BEFORE_CALL
        answer = denial(_failed_check(error)) if gating else remark(f"{event.name} failed: {_cause(error)}")
    _print(answer)
    return 0


def _answer(event: Event) -> Answer:
    if event.name in (BEFORE_CALL, *AFTER_CALL):
        return _answer_call(event)
    if event.name in ("SessionStart", "SubagentStart"):
        from passdown.adapters.hosts.restoring import restore

        return restore(event, project_of(event))
    if event.name == "SubagentStop":
        from passdown.adapters.hosts.subagents import record_result

        record_result(event, project_of(event))
    return {}


def _answer_call(event: Event) -> Answer:
    tool, project = event.required("tool_name"), project_of(event)
    if not project.in_use:
        return {}
    watchlist = Watchlist(project, event)
    if watchlist.rules_out(tool):
        return {}

    import threading

    timer = threading.Timer(GATE_SECONDS, _give_up, [event])
    timer.start()
    try:
        if event.name == BEFORE_CALL and watchlist.no_rule_concerns(tool):
            return {}
        from passdown.adapters.hosts import gating

        return (gating.check if event.name == BEFORE_CALL else gating.record)(event, project, watchlist)
    finally:
        timer.cancel()
        timer.join()


def _give_up(event: Event) -> None:
    cause = f"the store did not answer within {GATE_SECONDS:g} seconds"
    _print(denial(_failed_check(TimeoutError(cause))) if event.name == BEFORE_CALL else remark(cause))
    os._exit(0)


def _failed_check(error: BaseException) -> str:
    return f"Passdown could not check this call, so it did not run: {_cause(error)}. Ask the user to put this right."


def _cause(error: BaseException) -> str:
    return "".join(filter(str.isprintable, " ".join(str(error)[:2000].split()))).rstrip(".") or type(error).__name__


def _print(answer: Answer) -> None:
    if answer:
        print(json.dumps(answer), flush=True)
