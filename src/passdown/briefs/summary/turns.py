"""Offering what agents said in each episode: their accounts, explanations, instructions and summaries."""

from collections.abc import Container, Iterator

from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import hanging
from passdown.briefs.summary.plans import weigh_plan
from passdown.briefs.summary.quotes import Quote
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.voices import ACCOUNT, AT_WORK, EXPLAINING, LAST, PLAN, PROSE, Voice
from passdown.briefs.view import is_voice
from passdown.contract import Call, DeadEnd, Message, Statement
from passdown.extract.story import Episode

_LAST_STEPS = 2
_LONGEST_SIGN_OFF = 11
_SHORT_REMARK = 70
_COST_OF_A_TURN = 250  # To read one takes about as long as this many more characters do.
_LONGEST_READ = 17_000
_INHERITED = PROSE._replace(reach=4000, ending=1.0)


class Turns:
    def __init__(self, telling: Telling, shown_elsewhere: Container[str]) -> None:
        self._telling = telling
        self.pieces: list[Piece] = []
        self.last_word: list[Quote] = []
        self.needed: list[Piece] = []
        """The instruction that opened work with no user in it, and a plan that the user said yes to."""
        self.corrections: list[Piece] = []
        self.dead_ends: list[Piece] = []
        """The passages that say what was tried and did not work."""

        # A sentence that a model found, or that names a dead end, counts however old its turn is.
        self._marked: dict[str, list[str]] = {}
        for entry in telling.view.visible:
            if entry.origin and isinstance(entry, Statement) and (entry.extra or isinstance(entry, DeadEnd)):
                self._marked.setdefault(entry.origin, []).append(entry.text)
        work = (entry for entry in telling.view.readable if isinstance(entry, Call) or is_voice(entry, "agent"))
        self._first_work = next((entry.seq for entry in work), float("inf"))
        self._corrected: dict[str, Piece] = {}
        self._allowance = telling.most_read
        for episode in reversed(telling.story.episodes):
            turns = [entry for entry in episode.entries if isinstance(entry, Message)]
            last = _last_word(turns, episode) if episode is telling.story.episodes[-1] else None
            explaining = set(_explaining(episode)) if self._allowance > 0 else set()
            for turn in reversed(turns):
                if turn.id in telling.new and turn.id not in shown_elsewhere and self._may_read(turn, episode):
                    self._offer(turn, episode, is_last=turn is last, explains=turn.id in explaining)

    def open_questions(self) -> list[Piece]:
        """What the last word asks, for a layout that keeps what is open apart."""
        return [
            Piece(f"Asked in {quoted.entries[0]}: {hanging(passage.said)}", passage.value, section="open")
            for quoted in self.last_word
            for passage in quoted.passages
            if passage.thought.kind == "question"
        ]

    def _may_read(self, turn: Message, episode: Episode) -> bool:
        """In a very long log, older episodes keep just their closing accounts, and the oldest not even those."""
        is_needed = turn.id in self._marked or turn.seq < self._first_work or turn.id in self._telling.story.agreed
        if self._allowance < (-self._telling.most_read if turn is episode.closing else 0) and not is_needed:
            return False
        self._allowance -= min(len(turn.text), _LONGEST_READ) + _COST_OF_A_TURN
        return True

    def _offer(self, turn: Message, episode: Episode, *, is_last: bool, explains: bool) -> None:
        telling, requests = self._telling, self._telling.story.requests
        text, opens_the_work = telling.view.text(turn.text), turn.seq < self._first_work
        if turn.voice == "agent":
            self._offer_agents(turn, text, episode, is_last=is_last, explains=explains)
        elif turn.voice == "harness":
            self._offer_correction(turn, text)
        elif turn.voice == "instruction" and opens_the_work and not requests:
            self.needed.append(self._quote(turn, "request").offer(text, PROSE, 3.5))
        elif turn.voice == "instruction":
            scale = 0.4 if opens_the_work else 2.6 * telling.fade(turn, 5, 0.35)
            self.pieces.append(self._quote(turn, "story").offer(text, PROSE, scale))
        elif opens_the_work and not (requests and requests[0].seq < turn.seq):
            # Where the turns that a summary covers are in the record, they are used and it is not.
            self.pieces.append(Quote(f"[{turn.id}]", "inherited", turn.seq, (turn.id,)).offer(text, _INHERITED, 2.0))

    def _quote(self, turn: Message, section: str, note: str = "") -> Quote:
        return Quote(f"[{turn.id}] {self._telling.speaker(turn)}{note}:", section, turn.seq, (turn.id,))

    def _offer_agents(self, turn: Message, text: str, episode: Episode, *, is_last: bool, explains: bool) -> None:
        telling = self._telling
        marked = [telling.view.text(each) for each in self._marked.get(turn.id, ())]
        boost = (lambda thought: 2.0 * any(each in thought.text for each in marked)) if marked else None
        closes = any(turn is each for each in episode.account)
        # An agent that serves a customer from lookups mostly retells results that the brief has as tables.
        first_hand = 0.15 if telling.serves_from_lookups else 1.0
        if is_last:
            quoted = self._quote(turn, "last_word", ", in closing" if closes else ", last said")
            self.last_word.append(quoted.offer(text, LAST, 4.0 * first_hand, boost))
        elif turn.id in telling.story.agreed:
            quoted = self._quote(turn, "story", f", in a plan agreed to in {telling.story.agreed[turn.id].id}")
            self.needed.append(weigh_plan(telling, quoted.offer(text, PLAN, 2.8, boost)))
        else:
            voice, scale = self._voice(turn, episode, closes=closes, explains=explains)
            self.pieces.append(quoted := self._quote(turn, "story").offer(text, voice, scale * first_hand, boost))
            _weigh_turn(quoted, closes=turn is episode.closing)
        self.dead_ends += [passage for passage in quoted.passages if passage.thought.kind == "dead_end"]

    def _voice(self, turn: Message, episode: Episode, *, closes: bool, explains: bool) -> tuple[Voice, float]:
        telling = self._telling
        if closes:
            return ACCOUNT, 3.2 * telling.fade(turn, 60, 0.62)
        # Where an episode has its closing account, that tells much of what was said on the way.
        scale = (2.5 if episode.closing else 3.0) * (1.15 if explains else 1) * telling.fade(turn, 40, 0.62)
        if not episode.closing and telling.age(turn) <= _LAST_STEPS:
            return LAST, scale
        return EXPLAINING if explains else AT_WORK, scale

    def _offer_correction(self, turn: Message, text: str) -> None:
        """A harness repeats itself, so each of its lines is offered once."""
        lines = [line for line in text.split("\n") if line.strip()]
        if new := [line for line in lines if line not in self._corrected]:
            said = hanging("\n".join(new)) + ("" if new == lines else " …")
            piece = Piece(f"[{turn.id}] The harness: {said}", section="story", order=turn.seq)
            piece.entries, piece.whole = (turn.id,), new == lines
            self._corrected.update(dict.fromkeys(new, piece))
            self.corrections.append(piece)
        elif lines:
            self._corrected[lines[0]].entries += (turn.id,)


def _weigh_turn(turn: Quote, *, closes: bool) -> None:
    """An account opens with its answer, which a request should not be left without. A passing remark says little."""
    passages = [passage for passage in turn.passages if passage.value]
    if closes:
        for passage in passages[: 1 if passages and len(passages[0].said) >= _SHORT_REMARK else 2]:
            passage.value *= 1.4
    elif len(passages) == 1 and passages[0].thought.kind in ("statement", "action"):
        passages[0].value *= min(1.0, len(passages[0].said) / _SHORT_REMARK)


def _last_word(turns: list[Message], episode: Episode) -> Message | None:
    """A bare sign-off, such as "TERMINATE" or "Done.", says less than the turn before it, unless work came between."""
    said = [turn for turn in turns if turn.voice == "agent"][-2:]
    if not said:
        return None
    is_sign_off = len(said[-1].text) <= _LONGEST_SIGN_OFF and said[-1].text.strip(" .!\n").isalpha()
    return said[0] if is_sign_off and any(said[0] is turn for turn in episode.account) else said[-1]


def _explaining(episode: Episode) -> Iterator[str]:
    """The turns that answer the user, or that come just before a change and so say why it was made."""
    for entry, following in zip(episode.entries, episode.entries[1:], strict=False):
        if entry is episode.entries[0] or (isinstance(following, Call) and following.files_changed):
            yield entry.id
