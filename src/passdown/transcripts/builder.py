"""What every reader writes to. It groups turns, pairs calls with results and collects warnings."""

from collections import Counter, deque
from collections.abc import Collection, Sequence

from passdown.contract.text import count_of, one_line
from passdown.contract.values import Json
from passdown.transcripts.background import with_reports
from passdown.transcripts.fields import Record, arguments, identifier, seconds, string
from passdown.transcripts.model import DEFAULT_AGENT, Attachment, Role, ToolCall, Transcript, Turn
from passdown.transcripts.user_text import split_user_text

UNNAMED_TOOL = "unknown"
_NAMES_IN_A_WARNING = 5
_CALLS_SEARCHED = 256


class Builder:
    def __init__(self, format: str, path: str | None = None, wrapper: Record | None = None) -> None:
        self.format = format
        self.path = path
        """The file being read, beside which sub-agent logs may lie."""
        self.wrapper = wrapper or {}
        """The object that held the records."""
        self.turns: list[Turn] = []
        self.warnings: list[str] = []
        self.cwd: str | None = None
        self.agent = DEFAULT_AGENT
        """Who is speaking when the format says only "the model"."""
        self.delegator: str | None = None
        """In a sub-agent's conversation, the agent whose words fill the user role."""
        self.time: Json = None
        """The time of the record being read, as the format spells it."""
        self.rewound = 0
        """How many turns the person took back."""
        self._by_id: dict[str, deque[ToolCall]] = {}
        self._batch: deque[ToolCall] = deque()
        self._batch_answered = False
        self._unknown: Counter[str] = Counter()
        self._orphans = 0
        self._system_prompts: set[str] = set()

    def say(
        self, role: Role, text: str, *, author: str = "", to: str | None = None, attachments: Sequence[Attachment] = ()
    ) -> Turn:
        """Add a turn whose true role is known. One that stays empty is dropped at the end."""
        if role == "user":
            author = "user"
        elif not author:
            author = self.agent if role in ("agent", "reasoning", "summary", "instruction") else role
        turn = Turn(role, author, text.strip(), [], list(attachments), to, seconds(self.time))
        if role == "system":  # Many formats repeat it with every request.
            if turn.text in self._system_prompts:
                return turn
            self._system_prompts.add(turn.text)
        if turn.text or attachments:
            self.turns.append(turn)
        return turn

    def prompt(self, text: str, attachments: Sequence[Attachment] = ()) -> list[Turn]:
        """Add what arrived in the user role, telling the person's words from the software's. Returns the former."""
        pieces = split_user_text(text)
        if attachments and all(role != "user" for role, _ in pieces):
            pieces.append(("user", ""))
        typed = []
        for role, piece in pieces:
            if role != "user":
                # A task's template instructs the agent, and its rules bind the next one too.
                self.say(role, piece, author="harness" if role == "instruction" else "")
                continue
            if self.delegator:
                to = None if self.agent == DEFAULT_AGENT else self.agent
                typed.append(self.say("instruction", piece, author=self.delegator, to=to, attachments=attachments))
            else:
                typed.append(self.say("user", piece, attachments=attachments))
            attachments = ()
        return typed

    def call(self, name: Json, args: Json, id: Json = None, *, by_user: bool = False) -> ToolCall:
        """Add a call to the agent's current turn. One that the person made goes in a `harness` turn of theirs."""
        call = ToolCall(string(name) or UNNAMED_TOOL, arguments(args), identifier(id))
        role: Role = "harness" if by_user else "agent"
        author = "user" if by_user else self.agent
        turn = self.turns[-1] if self.turns else None
        if turn is None or (turn.role, turn.author) != (role, author) or (turn.calls and self._batch_answered):
            turn = Turn(role, author, at=seconds(self.time))
            self.turns.append(turn)
        if not turn.calls:
            self._batch.clear()
            self._batch_answered = False
        turn.calls.append(call)
        if call.id:
            # Some providers reuse ids. Within a turn they are answered in order; a later turn takes the id over.
            waiting = self._by_id.get(call.id)
            if waiting and self._batch and waiting[-1] is self._batch[-1]:
                waiting.append(call)
            else:
                self._by_id[call.id] = deque([call])
        self._batch.append(call)
        return call

    def waiting(self, id: Json = None, name: Json = None) -> ToolCall | None:
        """The unanswered call with this id or, where ids are missing, the next one to this tool."""
        id = identifier(id)
        for calls in (same_id := self._by_id.get(id), self._batch):
            while calls and calls[0].result is not None:
                calls.popleft()
        if same_id:
            return same_id[0]
        for call, _ in zip(self._batch, range(_CALLS_SEARCHED), strict=False):
            if call.result is None and not (id and call.id) and (not name or name == call.name):
                return call
        return None

    def answer(
        self,
        id: Json,
        result: str,
        *,
        name: Json = None,
        failed: bool | None = None,
        exit_code: int | None = None,
        attachments: Sequence[Attachment] = (),
    ) -> ToolCall:
        """Give a call its result. A result whose call is missing gets a call with no arguments."""
        call = self.waiting(id, name)
        if call is None:
            self._orphans += 1
            call = self.call(name, None, id)
        call.attachments.extend(attachments)
        return self.settle(call, result, failed=failed, exit_code=exit_code)

    def settle(
        self, call: ToolCall, result: str, *, failed: bool | None = None, exit_code: int | None = None
    ) -> ToolCall:
        """Give a result to a call that the reader has in hand."""
        if len(self._by_id.get(call.id, ())) == 1:
            del self._by_id[call.id]
        self._batch_answered = True
        call.result = result
        call.exit_code = exit_code
        call.failed = failed if failed or exit_code is None else exit_code != 0
        return call

    def rewind(self, undone: Collection[Turn]) -> None:
        """Leave out turns that the person took back."""
        if undone:
            self.turns[:] = [turn for turn in self.turns if turn not in undone]
            self.rewound += len(undone)

    def last_said(self) -> Turn | None:
        """The agent's turn that whatever comes next is a reply to."""
        return next((turn for turn in reversed(self.turns[-3:]) if turn.role == "agent"), None)

    def unknown(self, kind: Json) -> None:
        """Note a record or part that no reader understands."""
        self._unknown[string(kind)[:40] or "untyped"] += 1

    def finish(self) -> Transcript:
        turns = with_reports([turn for turn in self.turns if turn.text or turn.calls or turn.attachments])
        warnings = list(self.warnings)
        if self.rewound:
            undone = count_of(self.rewound, "turn")
            warnings.append(f"left out {undone} that the user rewound; what calls did there may not have been undone")
        if self._unknown:
            warnings.append(
                f"skipped {count_of(self._unknown.total(), 'record')} of unknown type: {_few(self._unknown)}"
            )
        unanswered = Counter(call.name for turn in turns for call in turn.calls if call.result is None)
        if unanswered:
            warnings.append(f"no result for {count_of(unanswered.total(), 'call')}: {_few(unanswered)}")
        if self._orphans:
            warnings.append(f"no call for {count_of(self._orphans, 'tool result')}")
        return Transcript(self.format, turns, warnings, self.cwd)


def _few(names: Counter[str]) -> str:
    shown = [one_line(name[:60]) for name, _ in names.most_common(_NAMES_IN_A_WARNING)]
    return ", ".join(shown) + (", …" if len(names) > len(shown) else "")
