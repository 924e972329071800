"""Finding every hop in a transcript."""

import re
from collections import deque
from itertools import pairwise

from passdown.audits.evidence.claims import premature
from passdown.audits.traces.crossings import Crossing
from passdown.audits.traces.hops import HopKind
from passdown.audits.traces.knowledge import Knowledge
from passdown.contract import USER, Call, Entry, Json, Message, Request
from passdown.contract.values import leaves
from passdown.extract import extract
from passdown.extract.unbacked import claims_tests_pass
from passdown.transcripts import ToolCall, Transcript, Turn
from passdown.transcripts.background import started_id

_TRANSFER = re.compile(
    r"(?:transfer|hand_?off|hand_?over|escalate|route|forward"
    r"|connect)(?:_(?:back|call|chat|conversation|ticket|case))?(?:_to_(.+))?"
)
# Sees at most 200 characters.
_DELEGATION = re.compile(
    r"task|agent|.*sub_?agent.*|delegate.*|.*_coworker|(?:spawn|call|run|ask|invoke|dispatch)_\w*agent"
)
_PERSON = re.compile(r"human|person|operator|supervisor|manager|staff|live_|representative")
_RECEIVER_KEYS = ("subagent_type", "agent_name", "agent_type", "agent", "coworker", "to", "target", "recipient")
# In these group chats every message goes to everyone, so an instruction adds to the history and does not replace it.
_BROADCAST_FORMATS = ("magentic-one", "ag2", "autogen")
# In these, a tool is run by posting to the chat.
_RUN_IN_THE_OPEN = ("magentic-one", "ag2")
# These put the user's own messages back beside the summary when they compact.
_KEEP_USER_TURNS = ("codex", "magentic-one")
# When Magentic-One stalls it clears every agent's history, and its new plan is all that they have of the work so far.
_STALLED = "Stalled.... Replanning"
_KEPT_TURNS = 60


def hops_in(transcript: Transcript, entries: list[Entry] | None = None) -> list[Crossing]:
    """The hops of a transcript in order, with those of its sub-agents in their places."""
    hops: list[Crossing] = []
    _Context(deque(extract(transcript) if entries is None else entries), hops, transcript).read()
    for number, hop in enumerate(hops, 1):
        hop.number = number
    return hops


class _Context:
    """One conversation, walked in step with the entries that were extracted from it."""

    def __init__(
        self, pending: deque[Entry], hops: list[Crossing], transcript: Transcript, caller: Crossing | None = None
    ) -> None:
        # Some logs keep only the words, and one that opens with a summary has lost the calls before it.
        has_calls = transcript.format in _RUN_IN_THE_OPEN or any(turn.calls for turn in transcript.turns)
        self.known = Knowledge(shows_calls=has_calls and not any(turn.role == "summary" for turn in transcript.turns))
        self.speaker = ""
        self._pending = pending
        self._hops = hops
        self._transcript = transcript
        self._caller = caller
        self._seq = 0
        self._current: Crossing | None = None
        self._compaction: Crossing | None = None
        self._opening: Crossing | None = None
        """The hop whose receiver has not spoken yet."""
        self._expected = False
        """Whether a hop has just announced the next speaker."""
        self._prompt = ""
        self._stalled = False
        self._awaited: list[Crossing] = []
        self._in_background: list[Crossing] = []

    def read(self) -> None:
        turns = [turn for turn in self._transcript.turns if turn.role not in ("harness", "reasoning", "system")]
        closing = {turn for turn, after in pairwise([*turns, None]) if not after or after.role == "user"}
        for turn in self._transcript.turns:
            if turn.role == "agent":
                self._note_speaker(turn)
            if turn.text.strip():
                self._read_text(turn)
            for call in turn.calls:
                self._read_call(turn, call)
            if turn.role == "user":  # They may have stopped it.
                self._awaited.clear()
            if turn in closing and turn.role == "agent" and not turn.calls and not self._caller:
                self._read_answer(turn, is_last=turn is turns[-1])

    def _read_answer(self, turn: Turn, *, is_last: bool) -> None:
        """An answer hands the work back. It is a hop if it says that the tests pass, or the record is against it."""
        for said in self.known.latest(Message, self._seq, 1) if turn.text.strip() else ():
            seq = said.seq - 1
            if (
                claims_tests_pass(turn.text)
                or self.known.against(turn.text, turn.author, seq)
                or premature(turn.text, self.known.before(seq))
            ):
                self._begin("report", turn.author, USER, given=turn.text, given_id=said.id, seq=seq)
        for hop in self._in_background if is_last else ():
            # One that is still at work may yet report.
            last = hop.did[-1] if hop.did else None
            hop.unanswered = isinstance(last, Message) and bool(last.at and turn.at and last.at < turn.at)
        for hop in self._awaited:
            hop.unanswered = True

    def _take(self, *kinds: type[Entry], is_order: bool = False) -> Entry:
        """The next entry of these kinds. Whatever was found inside it comes too."""
        taken = [self._pending.popleft()]
        while not isinstance(taken[-1], kinds):
            taken.append(self._pending.popleft())
        wanted = taken[-1]
        while self._pending and not isinstance(self._pending[0], (Request, Message, Call)):
            taken.append(self._pending.popleft())
        for entry in taken:
            self.known.add(entry, is_order=is_order and entry is wanted)
        self._seq = taken[-1].seq
        for hop in (self._current, self._compaction, self._caller):
            if hop:
                hop.did += taken
        return wanted

    def _begin(self, kind: HopKind, sender: str, receiver: str, **fields: Json) -> Crossing:
        hop = Crossing(kind=kind, sender=sender, receiver=receiver, **{"had": self.known, "seq": self._seq, **fields})
        self._hops.append(hop)
        return hop

    def _note_speaker(self, turn: Turn) -> None:
        if self.speaker and turn.author != self.speaker and not (self._expected or self._stalled):
            self._current = self._begin("turn", self.speaker, turn.author, history=True)
        self.speaker, self._expected, self._opening = turn.author, False, None

    def _read_text(self, turn: Turn) -> None:
        before, opening = self._seq, not self.speaker
        is_summary = turn.role == "summary" or (self._stalled and turn.role == "agent")
        self._stalled = self._transcript.format == "magentic-one" and turn.text.startswith(_STALLED)
        if is_summary:
            self._current = self._compaction = None
        entry = self._take(Request, Message, is_order=turn.role in ("user", "instruction") and opening)
        fields = {"given": turn.text, "given_id": entry.id, "seq": before}
        if is_summary:
            receiver = f"{self.speaker or 'agent'} (new context)"
            self._compaction = self._begin("compaction", self.speaker or "earlier context", receiver, **fields)
            self._opening = self._compaction if turn.role == "summary" else None
            self._compaction.given += "".join(f"\n\n{text}" for text in self._kept_beside_a_summary())
        elif self._opening:
            # One briefing can take several turns: the task, then a system prompt, then earlier results.
            self._opening.given += f"\n\n{turn.text}"
        elif self._starts_a_briefing(turn, before):
            history = self._transcript.format in _BROADCAST_FORMATS or bool(self._caller)
            sender = turn.author if turn.role == "instruction" else self.speaker
            receiver = turn.to or self.speaker or "agent"
            self._current = self._begin("instruction", sender, receiver, task=turn.text, history=history, **fields)
            self._expected, self._opening = True, None if history else self._current
        elif turn.role == "system" and self._is_another_agents_prompt(turn):
            self._current = self._begin("turn", self.speaker, "next agent", history=True, seq=before)
            self._expected = True

    def _kept_beside_a_summary(self) -> list[str]:
        """A harness gives its own prompt to every new context."""
        keeps_all = self._transcript.format in _KEEP_USER_TURNS
        return [order.text for order in self.known.orders[-_KEPT_TURNS:] if keeps_all or order.author == "harness"]

    def _starts_a_briefing(self, turn: Turn, before: int) -> bool:
        if turn.role == "user":
            return bool(self.speaker and turn.to and turn.to != self.speaker and self._transcript.format == "crewai")
        under_way = self.speaker or (before and self._transcript.format in _BROADCAST_FORMATS and not self._caller)
        return turn.role == "instruction" and bool(under_way)

    def _is_another_agents_prompt(self, turn: Turn) -> bool:
        """Where agents have no names, a new system prompt over the same history is the only sign of a handoff."""
        earlier, self._prompt = self._prompt, turn.text
        return bool(
            self.speaker and earlier and earlier != turn.text and not self._expected and turn.text.startswith("You are")
        )

    def _read_call(self, turn: Turn, call: ToolCall) -> None:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", call.name.rpartition("__")[2]).lower()
        named = next((call.args[key] for key in _RECEIVER_KEYS if isinstance(call.args.get(key), str)), "")
        if call.subagent or (_DELEGATION.fullmatch(name[:200]) and " " in _words_of(call)):
            self._read_delegation(turn, call, named)
            return
        before = self._seq
        entry = self._take(Call)
        transfer = _TRANSFER.fullmatch(name)
        # Money and mail are transferred and forwarded too.
        if (
            not transfer
            or "amount" in call.args
            or not isinstance(entry, Call)
            or entry.outcome in ("failed", "denied")
        ):
            return
        receiver = named or transfer[1] or ""
        to_person = bool(_PERSON.search(receiver)) or name.startswith("escalate")
        if to_person or name.startswith(("transfer_to", "transfer_back", "hand")):
            given = _words_of(call)
            # With no note, the person can only be reading the conversation itself.
            fields = {"given": given, "given_id": entry.id, "seq": before, "history": not (to_person and given)}
            self._current = self._begin(
                "person" if to_person else "transfer", turn.author, receiver or "next owner", **fields
            )
            self._expected = True

    def _read_delegation(self, turn: Turn, call: ToolCall, named: str) -> None:
        turns = call.subagent.turns if call.subagent else []
        receiver = next((inner.author for inner in turns if inner.role == "agent"), named or "subagent")
        given = _words_of(call)
        for inner in turns:
            if inner.role == "agent":
                break
            given += "" if inner.text.strip() in given else f"\n{inner.text}"
        shared = (
            call.args.get("fork_context") is True
            or call.args.get("fork_turns") == "all"
            or "fork" in (call.args.get("mode"), named)
        )
        outward = self._begin(
            "delegation", turn.author, receiver, given=given, task=_words_of(call) or given, history=shared
        )
        inside = _Context(self._pending, self._hops, call.subagent or Transcript("", []), outward)
        inside.read()
        outward.given_id, outward.failed = self._take(Call).id, bool(call.failed)
        if not call.result:
            if not call.failed:
                self._awaited.append(outward)
        elif started_id(call.result):
            if not any(each.to and each.author == receiver for each in self._transcript.turns):
                self._in_background.append(outward)
        else:
            fields = {"given": call.result, "given_id": outward.given_id, "had": inside.known, "seq": self._seq}
            self._current = self._begin("reply", receiver, turn.author, answers=outward, **fields)


def _words_of(call: ToolCall) -> str:
    return "\n".join(leaves({key: value for key, value in call.args.items() if key not in _RECEIVER_KEYS}))
