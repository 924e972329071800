"""Offering the user's words, each answer beside its question."""

from itertools import pairwise

from passdown.briefs.packing import ends_first
from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import hanging
from passdown.briefs.rules import TYPED
from passdown.briefs.summary.plans import weigh_plan
from passdown.briefs.summary.quotes import Quote
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.voices import PLAN, PROSE
from passdown.contract import Message, Request
from passdown.contract.text import clip, one_line
from passdown.extract.progress import is_plan
from passdown.extract.story import Episode
from passdown.extract.thoughts import Thought

_MOST_TURNS = 1000
_LONGEST_QUESTION = 300
_REPEATED_ENDING = 80
_SHORTEST_REPEAT, _LONGEST_POINTER = 30, 60


class Requests:
    def __init__(self, telling: Telling) -> None:
        self._telling = telling
        self.opening: list[Piece] = []
        """The current request and the user's latest words, which open the brief."""
        self.typed: list[Piece] = []
        """Each other short turn whole, the most needed first."""
        self.pasted: list[Piece] = []
        """Passages of the long turns."""
        self.fragments: list[Piece] = []
        """Passages of the opening turns, for a size at which even those do not fit."""
        self.beginnings: list[Piece] = []
        """The latest turn's opening words, ever fewer, for a size at which none of its thoughts fits whole."""
        self.pointers: list[tuple[Piece, Piece]] = []
        """A request that opens the brief, and what marks its place in the story."""
        self.questions: set[str] = set()
        """The turns that are just a question, and are shown with their answer."""

        story = telling.story
        self._opens = {each.id for each in (story.current, *story.requests[-1:]) if each}
        if telling.serves_from_lookups:
            self._opens = {story.requests[-1].id}  # Each turn moves such a conversation on.
        self._withdrawn = {
            telling.view.by_id[rule].origin: later.request.id
            for rule, later in telling.view.second_thoughts.items()
            if later.certain
        }
        self._following = {one.id: other for one, other in pairwise(story.requests)}
        self._seen: dict[str, Piece] = {}
        new = [(each.request, each) for each in story.episodes if each.request and each.request.id in telling.new]
        for request, episode in ends_first(new)[:_MOST_TURNS]:
            self._offer(request, episode, is_first=request is new[0][0])

    def _offer(self, request: Request, episode: Episode, *, is_first: bool) -> None:
        telling, opens = self._telling, request.id in self._opens
        text = telling.view.text(request.text)
        if text in self._seen and len(text) > _SHORTEST_REPEAT and not opens:
            self._seen[text].entries += (request.id,)
            return
        following = self._following.get(request.id)
        if (
            following
            and not (opens or episode.entries)
            and len(text) > _SHORTEST_REPEAT
            and following.text.startswith(request.text)
        ):
            return  # The user went on typing, and sent it again.
        question = _question_in(telling.view.text(episode.asked.text)) if episode.asked else ""
        label, section = self._label(request, question), "request" if opens else "user"
        excerpts = Quote(label, section, request.seq, (request.id,))
        if len(text) <= TYPED:
            piece = Piece(f"{label} {hanging(text)}", section=section, order=request.seq, entries=excerpts.entries)
            piece.value, piece.said = 4 * telling.fade(request, 60, 0.6) * len(piece.text) / 100, text
            if (
                question
                and episode.asked
                and "\n" not in episode.asked.text
                and episode.asked.text.startswith(question)
            ):
                self._add_form(piece, episode.asked)
            (self.opening if opens else self.typed).append(piece)
            if opens or is_first:
                self.fragments.append(excerpts.offer(text, PROSE._replace(reach=200), 3.0))
                excerpts.compete_with(piece)
        elif opens or is_first or telling.may_read(text):
            scale = 4.0 if opens else 3.2 if is_first else 2.6 * telling.fade(request, 60, 0.6)
            self.pasted.append(piece := _offer_pasted(telling, excerpts, text, scale))
        else:
            return
        self._seen[text] = piece
        if request is telling.story.requests[-1]:
            self.beginnings = [
                Piece(
                    f"{label} {clip(one_line(text[:1000]), most)}",
                    section=section,
                    entries=piece.entries[:1],
                    whole=False,
                )
                for most in (240, 120, 60, 30)
            ]
            for rival in (piece, excerpts, *self.beginnings):
                for beginning in self.beginnings:
                    beginning.compete_with(rival)
        if opens and episode.entries:
            again = one_line(text) if len(text) <= _LONGEST_POINTER else "(quoted above)"
            self.pointers.append((piece, Piece(f"[{request.id}] User: {again}", section="user", order=request.seq)))

    def _label(self, request: Request, question: str) -> str:
        requests = self._telling.story.requests
        who = "User"
        if request.id in self._opens:
            who = "User, latest" if request is requests[-1] and len(requests) > 1 else "User's request"
        if question:
            who += f', answering "{question}"'
        if request.id in self._withdrawn:
            who += f" (partly withdrawn in {self._withdrawn[request.id]})"
        return f"[{request.id}] {who}:"

    def _add_form(self, answer: Piece, question: Message) -> None:
        """A form's question ends with what the chosen option said."""
        self.questions.add(question.id)
        answer.value *= 0.7
        meaning = one_line(self._telling.view.text(question.text).rpartition("?")[2])
        if meaning := meaning.replace(f"({answer.said}: ", "(", 1):
            answer.add(Piece(meaning, 2.0 * len(meaning) / 100, entries=(question.id,)), inline=True)
        else:
            answer.entries += (question.id,)


def _offer_pasted(telling: Telling, excerpts: Quote, text: str, scale: float) -> Quote:
    if is_plan(text):
        return weigh_plan(telling, excerpts.offer(text, PLAN, 0.9 * scale))

    def own_words(thought: Thought) -> float:
        """Whatever a person pastes, what they typed tends to come at the start or the end."""
        at_an_end = text.startswith(thought.text[:40]) or text.endswith(thought.text[-40:])
        return 2.0 * (at_an_end and thought.kind != "output")

    endings: set[str] = set()
    for passage in excerpts.offer(text, PROSE, scale, own_words).passages:
        if len(passage.said) > _REPEATED_ENDING:
            ending = passage.said[-_REPEATED_ENDING:]
            passage.value *= 0.05 if ending in endings else 1  # A console prints one warning many times.
            endings.add(ending)
    return excerpts


def _question_in(text: str) -> str:
    text = text[: text.rfind("?") + 1]
    if len(text) <= _LONGEST_QUESTION and "\n" not in text:
        return one_line(text)
    last = text.rpartition("\n")[2]
    return clip(one_line(last if len(last) <= 120 else last.rpartition(". ")[2]), _LONGEST_QUESTION)
