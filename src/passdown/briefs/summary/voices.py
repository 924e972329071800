"""Offering what was said in each episode: the user's words, the agents' accounts, instructions and summaries."""

from collections.abc import Callable, Iterator

from passdown.briefs.packing import ends_first
from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import hanging
from passdown.briefs.summary.quotes import Quote, Voice
from passdown.briefs.summary.telling import Telling
from passdown.contract import Call, DeadEnd, Message, Statement
from passdown.contract.text import clip, one_line
from passdown.extract.story import Episode
from passdown.extract.thoughts import Kind, Thought

TYPED = 1200
"""A longer turn is mostly pasted material, and may be shortened to its passages."""
_MOST_TURNS = 1000
_LONGEST_QUESTION = 300
_REPEAT = 30
_COST_OF_A_TURN = 250  # To read one takes about as long as this many more characters do.
_LAST_STEPS = 2  # So near the end, even "Let me check…" says what was about to be done.

_SAID: dict[Kind, float] = {"reason": 1.0, "dead_end": 1.3, "question": 0.7, "guess": 0.85}
ACCOUNT = Voice({**_SAID, "statement": 0.85, "action": 0.6, "code": 0.25, "output": 0.4}, reach=1400, ending=0.8)
_AT_WORK = Voice(
    {**_SAID, "statement": 0.62, "action": 0.36, "question": 0.2, "guess": 0.55, "code": 0.12}, reach=500, ending=0.5
)
_EXPLAINING = Voice({**_AT_WORK.worth, "statement": 0.75, "action": 0.45}, reach=900, ending=0.9)
_LAST = Voice({**ACCOUNT.worth, "action": 0.9, "narration": 0.6, "question": 1.2}, reach=900, ending=1.0)
PROSE = Voice(
    {**_SAID, "statement": 0.8, "action": 0.8, "narration": 0.5, "code": 0.15, "output": 0.15}, reach=1500, ending=0.5
)


class Voices:
    def __init__(self, telling: Telling) -> None:
        self._telling = telling
        self._view = telling.view
        self.asked: list[Piece] = []
        """The current request and the user's latest words, which open the brief."""
        self.typed: list[Piece] = []
        """Each other short user turn whole, the most needed first."""
        self.pasted: list[Piece] = []
        """Passages of the long turns, and of the instructions that opened the work."""
        self.fragments: list[Piece] = []
        """Passages of the opening turns, for a size at which even those do not fit."""
        self.last_word: list[Quote] = []
        self.pointers: list[tuple[Piece, Piece]] = []
        """A request that opens the brief, and what marks its place in the story."""
        self.corrections: list[Piece] = []
        self.turns: list[Piece] = []
        self.dead_ends: list[Piece] = []
        """The passages that say what was tried and did not work."""

        self._marked: dict[str, list[str]] = {}
        for entry in self._view.visible:
            if entry.origin and isinstance(entry, Statement) and (entry.extra or isinstance(entry, DeadEnd)):
                self._marked.setdefault(entry.origin, []).append(entry.text)
        self._explain = {each for episode in telling.story.episodes[-_MOST_TURNS:] for each in _explaining(episode)}
        self._questions: set[str] = set()
        self._offer_requests()
        self._offer_messages()

    def open_questions(self) -> list[Piece]:
        """What the last word asks, for a layout that keeps what is open apart."""
        return [
            Piece(f"Asked in {quoted.entries[0]}: {hanging(passage.said)}", passage.value, section="open")
            for quoted in self.last_word
            for passage in quoted.passages
            if passage.thought.kind == "question"
        ]

    def _offer_requests(self) -> None:
        story = self._telling.story
        episodes = [each for each in story.episodes if each.request and each.request.id in self._telling.new]
        opening = (None if self._telling.serves_from_lookups else story.current, *story.requests[-1:])
        withdrawn = {
            self._view.by_id[rule].origin: later.request.id
            for rule, later in story.second_thoughts.items()
            if later.certain
        }
        seen: dict[str, Piece] = {}
        allowance = self._telling.most_read
        for episode in ends_first(episodes)[:_MOST_TURNS]:
            assert episode.request
            request, opens = episode.request, any(episode.request is each for each in opening)
            text = self._view.text(request.text)
            if text in seen and len(text) > _REPEAT and not opens:
                seen[text].entries += (request.id,)
                continue
            label = self._label(episode, opens, withdrawn.get(request.id))
            section, ids = "request" if opens else "user", (request.id,)
            excerpts = Quote(label, section, request.seq, ids)
            if len(text) <= TYPED:
                piece = Piece(f"{label} {hanging(text)}", section=section, order=request.seq, entries=ids, said=text)
                piece.value = 4 * self._telling.fade(request, 60, 0.6) * len(piece.text) / 100
                if episode.asked and episode.asked.id in self._questions:
                    self._add_meaning(piece, episode.asked)
                (self.asked if opens else self.typed).append(piece)
                if opens or episode is episodes[0]:
                    self.fragments.append(excerpts.offer(text, PROSE._replace(reach=200), 3.0))
                    excerpts.compete_with(piece)
            elif opens or allowance > 0:
                allowance -= min(len(text), 17_000)
                scale = 4.0 if opens else 3.2 if episode is episodes[0] else 2.6 * self._telling.fade(request, 60, 0.6)
                self.pasted.append(piece := excerpts.offer(text, PROSE, scale, _opening_words(text)))
            else:
                continue
            seen[text] = piece
            if opens and episode is not story.episodes[0] and episode.entries:
                again = one_line(text) if len(text) <= _REPEAT * 2 else "(quoted above)"
                pointer = Piece(f"[{request.id}] User: {again}", section="user", order=request.seq)
                self.pointers.append((piece, pointer))

    def _add_meaning(self, answer: Piece, question: Message) -> None:
        """A form's question ends with what the chosen option said."""
        answer.value *= 0.7
        meaning = one_line(self._view.text(question.text).rpartition("?")[2])
        if meaning:
            answer.add(Piece(meaning, 2.0 * len(meaning) / 100, entries=(question.id,)), inline=True)
        else:
            answer.entries += (question.id,)

    def _label(self, episode: Episode, opens: bool, withdrawn_in: str | None) -> str:
        assert episode.request
        story = self._telling.story
        is_latest = episode.request is story.requests[-1]
        who = "User" if not opens else "User, latest" if is_latest and len(story.requests) > 1 else "User's request"
        if episode.asked and (question := _question_in(self._view.text(episode.asked.text))):
            if (
                "\n" not in episode.asked.text
                and episode.asked.text.startswith(question)
                and len(episode.request.text) <= TYPED
            ):
                self._questions.add(episode.asked.id)
            who += f', answering "{question}"'
        return f"[{episode.request.id}] {who}{f' (partly withdrawn in {withdrawn_in})' if withdrawn_in else ''}:"

    def _offer_messages(self) -> None:
        telling, story = self._telling, self._telling.story
        first_work = next((e.seq for e in self._view.readable if isinstance(e, Call) or _is_turn(e)), None)
        allowance = telling.most_read
        corrections: dict[str, Piece] = {}
        for episode in reversed(story.episodes):
            turns = [entry for entry in episode.entries if isinstance(entry, Message)]
            last = _last_word(turns) if episode is story.episodes[-1] else None
            for message in reversed(turns):
                opens_the_work = first_work is None or message.seq < first_work
                needed = message.id in self._marked or opens_the_work
                if message.id not in telling.new or message.id in self._questions:
                    continue
                if allowance < (-telling.most_read if message is episode.closing else 0) and not needed:
                    continue
                allowance -= min(len(message.text), 17_000) + _COST_OF_A_TURN
                text = self._view.text(message.text)
                if message.voice == "harness":
                    self._offer_correction(message, text, corrections)
                elif message.voice == "agent":
                    self._offer_turn(message, text, episode, message is last)
                elif message.voice == "instruction":
                    # With no user in the record, the opening one is what the work is for.
                    is_task = opens_the_work and not story.requests
                    scale = 3.5 if is_task else 0.4 if opens_the_work else 2.6 * telling.fade(message, 5, 0.35)
                    quoted = self._quote(message, "request" if is_task else "story").offer(text, PROSE, scale)
                    (self.pasted if is_task else self.turns).append(quoted)
                elif opens_the_work and not (story.requests and story.requests[0].seq < message.seq):
                    # Where the turns that a summary covers are in the record, they are used and it is not.
                    quoted = Quote(f"[{message.id}]", "inherited", message.seq, (message.id,))
                    self.turns.append(quoted.offer(text, PROSE._replace(reach=4000, ending=1.0), 2.0))

    def _quote(self, message: Message, section: str, note: str = "") -> Quote:
        return Quote(f"[{message.id}] {self._telling.speaker(message)}{note}:", section, message.seq, (message.id,))

    def _offer_turn(self, message: Message, text: str, episode: Episode, is_last: bool) -> None:
        telling = self._telling
        marked = [self._view.text(each) for each in self._marked.get(message.id, ())]
        boost = (lambda thought: 2.0 * any(each in thought.text for each in marked)) if marked else None
        if is_last:
            note = ", in closing" if any(message is each for each in episode.account) else ", last said"
            quoted = self._quote(message, "last_word", note).offer(text, _LAST, 4.0 * self._first_hand, boost)
            self.last_word.append(quoted)
        else:
            if any(message is each for each in episode.account):
                voice, scale = ACCOUNT, 3.2 * telling.fade(message, 60, 0.62)
            else:
                voice = _LAST if telling.age(message) <= _LAST_STEPS and not episode.closing else _AT_WORK
                scale = (2.5 if episode.closing else 3.0) * telling.fade(message, 40, 0.62)
                if message.id in self._explain:
                    voice, scale = _LAST if voice is _LAST else _EXPLAINING, 1.15 * scale
            quoted = self._quote(message, "story").offer(text, voice, scale * self._first_hand, boost)
            self.turns.append(quoted)
        self.dead_ends += [passage for passage in quoted.passages if passage.thought.kind == "dead_end"]

    @property
    def _first_hand(self) -> float:
        """An agent that serves a customer from lookups mostly retells results that the brief has as tables."""
        return 0.15 if self._telling.serves_from_lookups else 1.0

    def _offer_correction(self, message: Message, text: str, shown: dict[str, Piece]) -> None:
        """A harness repeats itself, so each of its lines is offered once."""
        lines = [line for line in text.split("\n") if line.strip()]
        if new := [line for line in lines if line not in shown]:
            said = hanging("\n".join(new)) + ("" if new == lines else " …")
            piece = Piece(f"[{message.id}] The harness: {said}", section="story", order=message.seq)
            piece.entries, piece.whole = (message.id,), new == lines
            shown.update(dict.fromkeys(new, piece))
            self.corrections.append(piece)
        elif lines:
            shown[lines[0]].entries += (message.id,)


def _is_turn(entry: object) -> bool:
    return isinstance(entry, Message) and entry.voice == "agent"


def _last_word(turns: list[Message]) -> Message | None:
    """A bare sign-off, such as "TERMINATE" or "Done.", says less than the turn before it."""
    said = [turn for turn in turns if _is_turn(turn)][-2:]
    return (
        said[0]
        if said and said[-1].text.strip(" .!\n").isalpha() and len(said[-1].text) < 12
        else said[-1]
        if said
        else None
    )


def _explaining(episode: Episode) -> Iterator[str]:
    """The turns that answer the user, or that come just before a change and so say why it was made."""
    for entry, following in zip(episode.entries, episode.entries[1:], strict=False):
        if _is_turn(entry) and (
            entry is episode.entries[0] or (isinstance(following, Call) and following.files_changed)
        ):
            yield entry.id


def _opening_words(text: str) -> Callable[[Thought], float]:
    """Whatever a person pastes, their own words tend to come at the start or the end."""
    return lambda thought: 2.0 * (text.startswith(thought.text[:40]) or text.endswith(thought.text[-40:]))


def _question_in(text: str) -> str:
    text = text[: text.rfind("?") + 1]
    if len(text) <= _LONGEST_QUESTION and "\n" not in text:
        return one_line(text)
    line = text.rpartition("\n")[2]
    return clip(one_line(line if len(line) <= 120 else line.rpartition(". ")[2]), _LONGEST_QUESTION)
