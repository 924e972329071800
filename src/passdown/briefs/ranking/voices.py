"""Offering what people and agents said: the user's words and rules, instructions, summaries and agents' turns."""

import re

from passdown.briefs.packing import ends_first
from passdown.briefs.pieces import Piece
from passdown.briefs.quoting import hanging
from passdown.briefs.ranking.excerpts import FRAGMENT, add_excerpts
from passdown.briefs.ranking.relevance import Relevance
from passdown.briefs.view import View, is_voice
from passdown.briefs.whole import rule_text
from passdown.contract import Call, Message, Question, Request, Rule
from passdown.contract.text import clip, one_line

TYPED = 1200
"""A longer turn is mostly pasted material, and may be shortened to its passages."""
_SHORT_REPLY = 120
_NEEDS_ITS_QUESTION = re.compile(
    r"(?i)(?:yes|yep|yeah|no|nope|ok|okay|sure|both|neither|go ahead|do it|please do|that one|option"
    r"|the (?:first|second|last))\b(?:.{0,40}$|.*\b(?:proceed|go ahead|confirm))|.{0,12}$"
)
_MOST_TURNS = 1000


class Voices:
    def __init__(self, view: View, relevance: Relevance) -> None:
        self._view = view
        self._relevance = relevance
        self.typed_rules: list[Piece] = []
        self.other_rules: list[Piece] = []
        self.typed: list[Piece] = []
        """Each short user turn whole, the most needed first."""
        self.pasted: list[Piece] = []
        self.fragments: list[Piece] = []
        """Passages of the short turns, for a size at which even those do not fit."""
        self.instructions: list[Piece] = []
        self.inherited: list[Piece] = []
        self.corrections: list[Piece] = []
        self.turns: list[Piece] = []
        self.last_word: list[Piece] = []
        """The latest agent's turn, unless the user has answered it."""
        self.passages: dict[str, list[tuple[str, Piece]]] = {}

        self._offer_rules()
        self._offer_requests()
        self._offer_messages()

    def _offer_rules(self) -> None:
        view = self._view
        # The latest rules are the likeliest to bear on what comes next, after those that opened the work.
        for rule in ends_first([rule for rule in view.of(Rule) if rule.text not in view.declared_texts]):
            source = view.by_id.get(rule.origin or "")
            text = view.text(rule_text(rule))
            value = (0.8 + 3 * self._relevance.text_match(text)) * len(text) / 100
            piece = Piece(text, value, section="rules", order=rule.seq, entries=(rule.id,))
            pasted = isinstance(source, (Request, Message)) and (
                len(source.text) > TYPED or isinstance(source, Message)
            )
            (self.other_rules if pasted else self.typed_rules).append(piece)
        self.other_rules.sort(key=lambda piece: (-piece.value / len(piece.text), piece.order))

    def _offer_requests(self) -> None:
        view, relevance = self._view, self._relevance
        requests = ends_first(view.of(Request))
        requests[2:] = sorted(requests[2:], key=lambda request: -relevance.task_match(request))
        rules = {rule.text for rule in view.of(Rule) if len(rule.text) <= _SHORT_REPLY}
        seen: dict[str, Piece] = {}
        for rank, request in enumerate(requests[:_MOST_TURNS]):
            if request.text in rules:
                continue
            text = view.text(request.text)
            if text in seen and len(text) > _SHORT_REPLY / 4:
                seen[text].entries += (request.id,)
                continue
            label = Piece(f"[{request.id}]", section="user", order=request.seq, entries=(request.id,))
            if len(text) > TYPED:
                add_excerpts(
                    label, text, 1.5 if rank < 2 else 0.4 + relevance.focus(request), relevance, reach=900, ending=0.2
                )
                self.pasted.append(seen.setdefault(text, label))
                continue
            whole = Piece(f"{label.text} {hanging(text)}", section="user", order=request.seq, entries=label.entries)
            whole.value, whole.terms = relevance.focus(request, floor=0.6) * len(text) / 70, relevance.terms_in(text)
            self.typed.append(seen.setdefault(text, whole))
            self._add_question(whole, request)
            if rank < 2:
                add_excerpts(label, text, 1.0 if rank else 2.0, relevance, most=FRAGMENT, reach=200)
                label.compete_with(whole)
                self.fragments.append(label)

    def _add_question(self, reply: Piece, request: Request) -> None:
        """ "Yes" means nothing without the question."""
        asked = [self._view.by_id.get(id) for id in request.settles]
        questions = [q for q in asked if isinstance(q, Question) and q.id not in self._view.withheld]
        if questions and len(request.text) <= _SHORT_REPLY and _NEEDS_ITS_QUESTION.match(request.text):
            question = one_line(self._view.text(questions[-1].text))
            text = f"  (in reply to: {clip(question, 200)})"
            value = self._relevance.focus(request, 6, floor=0.2) * 2
            reply.add(Piece(text, value, entries=(questions[-1].id,), whole=len(question) <= 200))

    def _offer_messages(self) -> None:
        view, relevance = self._view, self._relevance
        first_work = next((e.seq for e in view.visible if isinstance(e, Call) or is_voice(e, "agent")), None)
        agent_turns = [message for message in view.of(Message) if message.voice == "agent"]
        turns_since = {message.id: count for count, message in enumerate(reversed(agent_turns))}
        last_request = max((request.seq for request in view.of(Request)), default=0)
        has_lookups = bool(view.of(Call))
        corrections: dict[str, Piece] = {}
        for message in view.of(Message):
            if message.voice == "harness":
                self._offer_correction(message, view.text(message.text), corrections)
                continue
            if not (reading := relevance.readings.get(message.id)):
                continue
            text = reading.text
            if message.voice == "agent":
                since = turns_since[message.id]
                value = 3.0 * 0.5**since + 0.7 * relevance.focus(message, 10, floor=0.04)
                # What the user has already been told mostly retells results that the brief has first-hand.
                value *= 0.1 if message.seq < last_request and has_lookups else 1
                self.turns.append(self._excerpted(message, text, "work", value, 500 if since == 0 else 200))
                if since == 0 and message.seq > last_request:
                    self.last_word.append(self.turns[-1])
            elif message.voice == "instruction":
                opens_the_work = first_work is None or message.seq < first_work
                if opens_the_work and not last_request:
                    # With no user in the record, this is what the work is for.
                    self.instructions.append(self._excerpted(message, text, "instructions", 1.5, 900))
                else:
                    value = 0.4 if opens_the_work else 1.2 * relevance.focus(message, 4, floor=0.02)
                    self.turns.append(self._excerpted(message, text, "work", value, 300))
            elif message.voice == "summary" and (first_work is None or message.seq < first_work):
                # Where the turns that a summary covers are in the record, they are used and it is not.
                self.inherited.append(self._excerpted(message, text, "inherited", 0.7, 1500))

    def _excerpted(self, message: Message, text: str, section: str, value: float, reach: int) -> Piece:
        who = one_line(f"{message.author} to {message.to}" if message.to else message.author)
        label = f"[{message.id}]" if section == "inherited" else f"[{message.id}] {who}:"
        piece = Piece(label, section=section, order=message.seq, entries=(message.id,))
        self.passages[message.id] = add_excerpts(piece, text, value, self._relevance, reach=reach, ending=0.6)
        return piece

    def _offer_correction(self, message: Message, text: str, shown: dict[str, Piece]) -> None:
        """A harness repeats itself, so each of its lines is offered once."""
        lines = [line for line in text.split("\n") if line.strip()]
        new = [line for line in lines if line not in shown]
        if not new:
            shown[lines[0]].entries += (message.id,) if lines else ()
            return
        piece = Piece(
            f"[{message.id}] the harness: {hanging(chr(10).join(new))}{'' if new == lines else ' …'}",
            section="work",
            order=message.seq,
            entries=(message.id,),
            whole=new == lines,
        )
        shown.update(dict.fromkeys(new, piece))
        self.corrections.append(piece)
