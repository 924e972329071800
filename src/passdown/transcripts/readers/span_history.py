"""One conversation from model spans that each repeat the history so far."""

import json
from collections import Counter, deque

from passdown.contract.values import Json
from passdown.transcripts.builder import UNNAMED_TOOL, Builder
from passdown.transcripts.content import add_result
from passdown.transcripts.fields import Record, arguments, identifier
from passdown.transcripts.model import ToolCall, Turn
from passdown.transcripts.readers.chat import add_message
from passdown.transcripts.readers.code_blocks import add_code_run, has_code
from passdown.transcripts.readers.written_calls import lift_call

# smolagents files all of these under the user role.
_TASK, _OBSERVATION = "New task:\n", "Observation:"
_DELEGATED = "You're a helpful agent named"
_PROMPTING = ("You are a world expert at analyzing a situation", "Now write your updated facts below", "Error:\n")
_QUOTE_LENGTH = 60
_REMEMBERED = 50


class History:
    def __init__(self, out: Builder) -> None:
        self.out = out
        self._said: Counter[tuple[str, str]] = Counter()
        self._calls: dict[str, list[ToolCall]] = {}
        self._by_id: dict[str, ToolCall] = {}
        self._traced: set[ToolCall] = set()
        self._quotable: deque[str] = deque(maxlen=_REMEMBERED)
        self._replies: dict[str, Turn] = {}
        self._echoed: Turn | None = None
        """The reply that the history being read repeated last."""
        self._asked: str | None = None
        """The agent that the person spoke to."""

    def add_inputs(self, messages: list[Record]) -> None:
        """Add what is new. The nth copy of a text or call is new if fewer than n have been seen."""
        texts: Counter[tuple[str, str]] = Counter()
        calls: Counter[str] = Counter()
        for turn in _turns(messages):
            key = turn.role, turn.text
            texts[key] += 1
            # A reply comes back in the history, often reworded, and its own span has already told it.
            echo = self._replies and turn.role in ("agent", "reasoning")
            if turn.role == "agent":
                self._echoed = self._replies.get(turn.text[:_QUOTE_LENGTH])
            if texts[key] > self._said[key] and not echo:
                self._said[key] += 1
                self._add_text(turn)
            # A result that names no call has been told by its tool's own span.
            seen = [call for call in turn.calls if call.id or call.name != UNNAMED_TOOL or not self._traced]
            known = [self._recognise(call, calls) for call in seen]
            for call, earlier in zip(seen, known, strict=True):
                if earlier.result is None and call.result is not None:
                    self.out.settle(earlier, call.result, failed=earlier.failed or call.failed)

    def add_outputs(self, messages: list[Record]) -> None:
        for turn in _turns(messages):
            self._said[turn.role, turn.text] += 1
            self._replies[turn.text[:_QUOTE_LENGTH]] = self.out.say(turn.role, turn.text, attachments=turn.attachments)
            for call in turn.calls:
                added = self._add_call(call)
                if call.result is not None:  # The provider ran it.
                    self.out.settle(added, call.result, failed=call.failed)

    def add_tool(self, name: str, args: Json, id: Json, result: Record, error: str | None) -> ToolCall:
        """Add what a tool's own span says, to the call that the model made if there is one."""
        same = self._calls.get(_signature(name, arguments(args)), [])[-_REMEMBERED:]
        unanswered = [call for call in same if call.result is None]
        candidates = (self._by_id.get(identifier(id)), *unanswered, self.out.waiting(name=name))
        call = next((call for call in candidates if call and call not in self._traced), None)
        call = call or self._add_call(ToolCall(name, arguments(args), identifier(id)))
        call.args = call.args or arguments(args)
        self._traced.add(call)
        if result.get("content") is not None or error is not None:
            shown = add_result(Builder(""), result)
            call.attachments += shown.attachments
            self.out.settle(call, shown.result or error or "", failed=error is not None or shown.failed)
            self.note_untrusted(call.result or "")
        return call

    def note_untrusted(self, text: str) -> None:
        """Remember a tool's output, which a template may paste into a later prompt."""
        if len(quote := text.strip()[:_QUOTE_LENGTH]) == _QUOTE_LENGTH:
            self._quotable.append(quote)

    def _recognise(self, call: ToolCall, counts: Counter[str]) -> ToolCall:
        signature = _signature(call.name, call.args)
        same, place = self._calls.get(signature, []), counts[signature]
        counts[signature] += 1
        return self._by_id.get(call.id) or (same[place] if place < len(same) else self._add_call(call))

    def _add_call(self, seen: ToolCall) -> ToolCall:
        call = self.out.call(seen.name, seen.args, seen.id)
        self._calls.setdefault(_signature(call.name, call.args), []).append(call)
        if call.id:
            self._by_id[call.id] = call
        return call

    def _add_text(self, turn: Turn) -> None:
        out, text = self.out, turn.text.removeprefix(_TASK)
        if turn.role == "harness" and _OBSERVATION in text[:80]:
            self._add_observation(text.partition(_OBSERVATION)[2].strip())
        elif turn.role != "user":
            out.say(turn.role, text, attachments=turn.attachments)
        elif text.startswith(_PROMPTING) or any(quote in text for quote in self._quotable):
            out.say("harness", text)
        elif text.startswith(_DELEGATED) or self._asked not in (None, out.agent):
            out.say(
                "instruction", text, author=self._asked or out.agent, to=None if self._asked == out.agent else out.agent
            )
        else:
            self._asked = out.agent
            out.prompt(text, turn.attachments)

    def _add_observation(self, text: str) -> None:
        out = self.out
        if self._echoed and has_code(self._echoed.text):
            add_code_run(out, text, None, self._echoed)
        elif out.waiting() or lift_call(out):
            out.answer(None, text)
        else:
            out.say("harness", text)


def _turns(messages: list[Record]) -> list[Turn]:
    scratch = Builder("")
    for message in messages:
        add_message(scratch, message)
    return scratch.turns


def _signature(name: str, args: Record) -> str:
    return json.dumps([name, args], sort_keys=True)
