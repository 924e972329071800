"""Magentic-One's logs, whose `role` holds the speaker and the addressee."""

from collections.abc import Iterable

from passdown.transcripts.builder import Builder
from passdown.transcripts.content import text_of
from passdown.transcripts.fields import Record, integer, string
from passdown.transcripts.readers.code_blocks import add_code_run
from passdown.transcripts.readers.speakers import is_person

_PLANS = ("Initial plan:", "New plan:")
_FACTS_HEADINGS = ("Here is an initial fact sheet to consider:", "Some additional points to consider:")
_PAGE_MARKERS = ("Here is a screenshot of [", "The web browser is open to the page [")
_SCRIPT_RAN = ("The script ran, then exited with ", "The script ran but produced no output")
_FINAL_ANSWER = "FINAL ANSWER:"


def read(records: Iterable[Record], out: Builder) -> None:
    for message in records:
        speaker, _, note = string(message.get("role")).removesuffix(")").partition(" (")
        text = text_of(message.get("content"))
        if not speaker:
            out.unknown(message.get("type"))
            continue
        if is_person(speaker):
            out.prompt(text)
            continue
        out.agent = speaker
        # The run's last lines of console output are appended to whichever message came last.
        answer = ""
        if "SCENARIO.PY COMPLETE" in text[-100:] and _FINAL_ANSWER in text:
            text, _, answer = text.rpartition(_FINAL_ANSWER)
        _add_message(out, note, text)
        if answer:
            out.say("agent", _FINAL_ANSWER + answer.partition("SCENARIO.PY")[0], author="Orchestrator")


def _add_message(out: Builder, note: str, text: str) -> None:
    if note.startswith("->"):
        out.say("instruction", text, to=note[2:].strip())
    elif note == "thought" and text.startswith(_PLANS):
        # A plan goes to the whole team. It opens by repeating the request and listing the team.
        heading = next((heading for heading in _FACTS_HEADINGS if heading in text), None)
        out.say("agent", text.partition(heading)[2] if heading else text)
    elif note == "thought":
        out.say("harness" if text.startswith("Next speaker") else "reasoning", text)
    elif note == "termination condition":
        out.say("harness", text)
    elif not add_report(out, text):
        out.say("agent", text)


def add_report(out: Builder, text: str) -> bool:
    """Add a worker's message as a call if it is a page, a file or a script's output rather than its own words."""
    if text.startswith(_SCRIPT_RAN):
        header, _, output = text.partition("Its output was:")
        code = header.partition("exit code")[2].removeprefix(" was").lstrip(": ").replace(")", " ").replace(".", " ")
        add_code_run(out, output, integer("".join(code.split()[:1])))
    elif text.startswith(("Address: ", "Path: ")) and "\n=======================" in text:
        header, _, page = text.partition("\n=======================")
        out.settle(out.call("open_file", {"path": header.partition("\n")[0].partition(": ")[2]}), page.strip())
    elif marker := next((marker for marker in _PAGE_MARKERS if marker in text), None):
        action, _, page = text.partition(marker)
        out.settle(out.call("browse", {"action": action.strip()}), "[" + page.strip())
    else:
        return False
    return True


def _is_magentic_one(record: Record) -> bool:
    return string(record.get("role")).startswith(("Orchestrator (", "MagenticOneOrchestrator ("))


RECOGNISERS = {"magentic-one": _is_magentic_one}
