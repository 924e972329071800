"""AG2's chats. The speaker is in `name`; `role` only says whose side of the chat was saved."""

from collections.abc import Iterable

from passdown.transcripts.builder import Builder
from passdown.transcripts.content import text_of
from passdown.transcripts.fields import Record, between, integer, mapping, string
from passdown.transcripts.readers.chat import add_message
from passdown.transcripts.readers.code_blocks import add_code_run
from passdown.transcripts.readers.magentic_one import add_report
from passdown.transcripts.readers.speakers import is_person

_EXIT_CODE = "exitcode: "
_CAPTAIN_OPENING = "You are given: (1) a task"
_GENERAL_TASK, _MANAGERS_TASK = "# General Task", "# Task and suggestions from manager"


def read(records: Iterable[Record], out: Builder) -> None:
    for agent, prompt in mapping(out.wrapper.get("system_prompt")).items():
        out.say("system", string(prompt), to=agent)
    opener: Record | None = None
    for message in records:
        role, name, text = message.get("role"), string(message.get("name")), text_of(message.get("content"))
        if role not in ("user", "assistant"):
            add_message(out, message)
            continue
        if text.startswith(_EXIT_CODE):
            code = integer(text.removeprefix(_EXIT_CODE).partition(" ")[0])
            add_code_run(out, text.partition("Code output:")[2].removeprefix(" "), code)
        elif name.lower() == "computer_terminal":
            out.say("harness", text)
        elif opener is None and text.startswith(_CAPTAIN_OPENING):
            _add_captains_task(out, text)
        elif opener and name and text.startswith("Address: ") and "\n=======================" in text:
            out.agent = name  # A browsing agent posts the page that it opened.
            add_report(out, text)
        else:
            # Whoever opens the chat passes on the task that it was started with.
            by_person = opener is None or (is_person(name) if name else role == opener.get("role"))
            if message.get("tool_calls") or message.get("function_call"):
                by_person = False
            add_message(out, {**message, "role": "user" if by_person else "assistant"})
        opener = opener or message


def _add_captains_task(out: Builder, text: str) -> None:
    """The "general task" is whatever the manager last received, which can be a script's output."""
    general = (between(text, _GENERAL_TASK, _MANAGERS_TASK) or "").strip()
    question = string(out.wrapper.get("question")).strip() or ("" if general.startswith(_EXIT_CODE) else general)
    out.say("user", question)
    if not (question and general.startswith(question)):
        out.say("harness", general)
    out.say("instruction", text.rpartition(_MANAGERS_TASK)[2], author="manager")


def _is_ag2(record: Record) -> bool:
    if "role" not in record or record["role"] == "tool":
        return "tool_responses" in record
    text, name = string(record.get("content")), string(record.get("name")).lower().replace("_", "")
    if name in ("userproxy", "chatmanager", "computerterminal"):
        return True
    return text.startswith(("exitcode: ", "You are given: (1) a task")) or (bool(name) and text.endswith("TERMINATE"))


RECOGNISERS = {"ag2": _is_ag2}
