"""Telling when an agent needs its context, where the host has no event that says so."""

from passdown.hosts import event as events
from passdown.hosts.clients import host_named
from passdown.hosts.event import Event
from passdown.hosts.log_files import lines_of, size_of
from passdown.hosts.notes import Notes

RUNNING = "running-"
"""Opens the name of the note on each sub-agent that is at work."""


def note_call(event: Event, notes: Notes) -> None:
    """Keep track of the sub-agents that are at work."""
    if event.name == events.SUBAGENT_START:
        notes.put(RUNNING + event.text("agent_id"), id=event.text("agent_id"), agent=event.agent)
    elif event.name == events.SUBAGENT_STOP:
        notes.drop(RUNNING + event.text("agent_id"))
    elif event.name == events.PROMPT or (event.name == events.SESSION_START and event.text("source") != "compact"):
        for name in notes.names(RUNNING):  # They were refused or interrupted.
            notes.drop(name)
    elif delegates(event) and event.name == events.BEFORE_CALL:
        from os import getpid

        notes.put(f"{RUNNING}{getpid()}")
    elif delegates(event):
        for name in notes.names(RUNNING)[:1]:
            notes.drop(name)


def delegates(event: Event) -> bool:
    return event.text("tool_name") == host_named(event.host).delegating_tool != ""


def is_owed(event: Event, notes: Notes) -> bool:
    """Whether this event is to carry context. An event that finds a compaction gets the `source` that says so."""
    host = host_named(event.host)
    is_start = event.name in (events.SESSION_START, events.SUBAGENT_START)
    if event.name == events.BEFORE_CALL:
        return delegates(event)
    if not host.compacts_silently(event):
        return is_start
    name = f"watched-{event.text('agent_id')}"
    if event.name == events.SUBAGENT_START:
        notes.put(name, read=size_of(event.log))
        return True
    # Gemini CLI joins context from a session's start to the prompt, and a resume then drops that whole prompt.
    if event.name not in (events.PROMPT, events.AFTER_CALL):
        return False
    if host.delegating_tool and notes.names(RUNNING):  # This may be a sub-agent's call.
        return False
    seen = notes.get(name)
    read, compacted = seen.get("read", 0) if seen.get("log", event.log) == event.log else 0, False
    for line in lines_of(event.log, read):
        if line.endswith(b"\n"):
            read, compacted = read + len(line), compacted or host.is_compaction(line)
    notes.put(name, log=event.log, read=read)
    event.fields["source"] = "compact" if compacted else "startup"
    # Without notes, each call would look like the first.
    return bool(notes.get(name)) and (compacted or (not seen and not event.text("agent_id")))
