"""A text as sentences and clauses, each read only as far as a question about it needs."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from unicodedata import normalize

from passdown.audits.language import cues
from passdown.audits.language.force import Force, force_of, is_command
from passdown.audits.language.identifiers import identifiers, mentions
from passdown.audits.language.numbers import Quantity, quantities
from passdown.audits.language.typography import tidied, usual_characters
from passdown.audits.language.words import is_english, plain, terms
from passdown.contract.text import printable
from passdown.text.prose import prose_lines, split_line
from passdown.text.redaction import redact

_LONGEST_SENTENCE = 700
_CLAUSE_BREAK = re.compile(
    r"; |,?(?<!body)(?<!one)(?<!thing) but (?!only|not\b|no (?:more|later))|, (?:though|although|however|whereas) "
    r"| [—–] "
    r"|,? and (?=(?:do not|don['’]t|never|always|make sure|keep|please|try to|ideally)\b)"
    r"|, so (?=(?:no|nothing) )|, and (?=(?:the|it|we|i|you|they|he|she|there|no|whether|do|does|neither|nor|leave)\b)"
    r"|, and (?=(?:\w+ ){0,3}(?:must|shall|has to|have to) )"
    r"|, (?=there (?:is|are|was|were) )|(?<=only), and |, (?=(?:do not|don['’]t|never|always) )"
)
_PHRASE_BREAK = re.compile(
    r"[,:] | \(|\)| (?=(?:because|since|so that|due to|owing to|in response to|to avoid|to prevent|given (?:the|his"
    r"|her|its|their|how|that)|where|whose|which|that (?:the|it|we)"
    r"|(?:so|as) (?:the|it|we|they|he|she|people|there|no\w*))\b)"
)
_INSISTS = re.compile(
    r"(?:(?:this|that|it) is )?(?:an? )?(?:non-negotiable|mandatory|must|strict|firm|required|not optional"
    r"|no exceptions|hard (?:rule|requirement|limit))"
)
_STATE_AS_CONDITION = re.compile(
    r"\b(?:(?:while|if|when|unless|until) (?:\w+ ){1,3}|nothing )(?:is|are) (?:still )?(?:open|outstanding)"
)
_LIST_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s")
_CANDIDATES = 6
_SHORT = 12


class Clause:
    """A sentence, or a part of one that could stand alone."""

    def __init__(self, text: str, heading: str = "", paragraph: int = 0) -> None:
        self.text = text
        self.heading = heading
        self.paragraph = paragraph
        self.before: Clause | None = None
        self.after: Clause | None = None
        self.sentence = text

    @cached_property
    def words(self) -> str:
        return plain(self.text).rstrip(".! ")

    @cached_property
    def identifiers(self) -> list[tuple[int, str]]:
        return list(identifiers(self.text))

    @cached_property
    def quantities(self) -> list[Quantity]:
        return _quantities_of(self.text)

    @cached_property
    def terms(self) -> frozenset[str]:
        """What it is about, leaving out its numbers."""
        return _terms_of(self.text)

    @cached_property
    def keys(self) -> frozenset[str]:
        """Its amounts, and the starts of its terms, since a stemmer keeps "collide" and "collision" apart."""
        amounts = (f"{quantity.number * quantity.size:g}" for quantity in self.quantities)
        return frozenset((*(term[:5] for term in self.terms), *amounts))

    @cached_property
    def force(self) -> Force:
        force = force_of(self.words)
        if force == Force.REMARK and cues.RULE_HEADING.search(self.heading):
            return Force.MUST
        # "Encrypt it. This is non-negotiable."
        insisted = self.after and _INSISTS.fullmatch(self.after.words)
        return Force.MUST if insisted else force

    @cached_property
    def command(self) -> bool:
        return is_command(self.words)

    @cached_property
    def hedged(self) -> bool:
        """Whether it is offered as uncertain, by its own words or by an aside such as "I have not checked this"."""
        if self.is_resolved:
            return False
        if cues.HEDGE.search(self.words) or cues.GUESS_HEADING.search(self.heading):
            return True
        asides = (self.after, self.before if self.before and self.before.sentence == self.sentence else None)
        return any(each and each.is_aside and cues.HEDGE.search(each.words) for each in asides)

    @cached_property
    def is_resolved(self) -> bool:
        """Whether its sentence goes on to say how the doubt ended."""
        return bool(cues.CONFIRMED.search(plain(self.sentence)))

    @cached_property
    def is_aside(self) -> bool:
        """Whether it only comments on what came before it."""
        bare = cues.DEAD_END.sub("", cues.OPEN.sub("", cues.HEDGE.sub("", self.words)))
        return len(terms(bare)) <= (1 if re.search(r"\b(?:it|this|that)\b", self.words) else 0)

    @cached_property
    def open(self) -> bool:
        asks = self.words.endswith("?") and not self.words.endswith((" ok?", " okay?", " yeah?", " alright?"))
        return asks or bool(
            cues.OPEN.search(_STATE_AS_CONDITION.sub("", self.words)) or cues.OPEN_HEADING.search(self.heading)
        )

    @cached_property
    def failed(self) -> bool:
        return bool(
            cues.FAILURE.search(self.words)
            or cues.DEAD_END.search(self.words)
            or cues.FAILED_HEADING.search(self.heading)
        )


# One brief of a run has most of its clauses in common with the last.
@lru_cache(maxsize=4096)
def _quantities_of(text: str) -> list[Quantity]:
    for start, identifier in list(identifiers(text)):
        text = text[:start] + "\0" * len(identifier) + text[start + len(identifier) :]
    return quantities(text)


@lru_cache(maxsize=4096)
def _terms_of(text: str) -> frozenset[str]:
    words = plain(text).rstrip(".! ")
    for quantity in _quantities_of(text) if any(map(str.isdigit, words)) or len(words) < 200 else ():
        words = re.sub(rf"(?<!\w){re.escape(quantity.text.lower())}(?!\w)", " ", words)
    return terms(words)


class Clauses:
    """Clauses in order, with an index from each term to those that use it."""

    def __init__(self, clauses: list[Clause]) -> None:
        self._clauses = clauses
        self._found: dict[frozenset[str], list[Clause]] = {}
        for earlier, later in pairwise(clauses):
            earlier.after, later.before = later, earlier

    def __iter__(self) -> Iterator[Clause]:
        return iter(self._clauses)

    def __len__(self) -> int:
        return len(self._clauses)

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for position, clause in enumerate(self._clauses):
            for term in clause.terms:
                index.setdefault(term, []).append(position)
        return index

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self._index)

    def only_in(self, clause: Clause) -> frozenset[str]:
        """The clause's terms that no other clause here uses, or all of them if it has none of its own."""
        return frozenset(term for term in clause.terms if len(self._index.get(term, ())) < 2) or clause.terms

    def about(self, wanted: frozenset[str]) -> list[Clause]:
        """The few clauses that share most of these terms, best first."""
        if wanted not in self._found:
            self._found[wanted] = self._rank(wanted)
        return list(self._found[wanted])

    def _rank(self, wanted: frozenset[str]) -> list[Clause]:
        # A term that is everywhere tells nothing, and following it would make long texts quadratic.
        places = sorted((self._index.get(term, []) for term in sorted(wanted)), key=len)
        counts = Counter(position for found in places for position in found[:200])
        ranked = sorted(counts, key=lambda position: (-counts[position], len(self._clauses[position].terms), position))
        return [self._clauses[position] for position in ranked[:_CANDIDATES]]


class Passage:
    """What one side of a handoff had in writing."""

    def __init__(self, text: str, *, heading: str = "", among_many: bool = False) -> None:
        self._given = text
        self._heading = heading
        self._among_many = among_many

    @cached_property
    def text(self) -> str:
        """Every quotation is taken from this, so none holds a secret."""
        return normalize("NFC", printable(redact(self._given)))

    @cached_property
    def _tidied(self) -> str:
        return tidied(self.text)

    @cached_property
    def short(self) -> bool:
        """Whether one shared word is a sign of kinship. In a long text or a whole trace it is mere chance."""
        return not self._among_many and len(self.clauses) <= _SHORT

    @cached_property
    def lowered(self) -> str:
        return normalize("NFC", usual_characters(self._given)).lower()

    @cached_property
    def words(self) -> str:
        return plain(self.text)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.words)

    @cached_property
    def english(self) -> bool:
        return is_english(self._given)

    @cached_property
    def sentences(self) -> Clauses:
        return Clauses([Clause(text, heading or self._heading, n) for text, heading, n in _sentences(self._tidied)])

    def part(self, sentences: list[Clause]) -> "Passage":
        """Some of its sentences, under the headings that they had."""
        part = Passage("\n".join(sentence.text for sentence in sentences), among_many=self._among_many)
        part.sentences = Clauses([Clause(sentence.text, sentence.heading) for sentence in sentences])
        return part

    @cached_property
    def clauses(self) -> Clauses:
        return _split(self.sentences, _CLAUSE_BREAK)

    @cached_property
    def phrases(self) -> Clauses:
        """The clauses, cut again wherever a reason, an aside or the next item of a list may start."""
        return _split(self.clauses, _PHRASE_BREAK)

    @cached_property
    def _quantities(self) -> list[Quantity]:
        found = (quantity for line in self._tidied.splitlines() for quantity in quantities(line))
        return list({quantity[2:]: quantity for quantity in found}.values())

    def has_identifier(self, identifier: str) -> bool:
        return mentions(self.lowered, identifier)

    def has_quantity(self, wanted: Quantity) -> bool:
        return any(map(wanted.equals, self._quantities))


def _split(wholes: Clauses, gap: re.Pattern[str]) -> Clauses:
    parts = []
    for whole in wholes:
        for text in filter(str.strip, gap.split(whole.text)):
            parts.append(Clause(text.strip(), whole.heading))
            parts[-1].sentence = whole.sentence
    return Clauses(parts)


def _sentences(text: str) -> Iterator[tuple[str, str, int]]:
    """Each with its heading and the number of its paragraph. A list is one paragraph with what introduces it."""
    heading, in_section, paragraph = "", False, 0
    for line in prose_lines(text):
        paragraph += not _LIST_ITEM.match(line)
        titled = line.startswith("#") or (line.startswith("**") and line.endswith("**"))
        if len(line) < 80 and (titled or line.rstrip("*").endswith(":")):
            heading, in_section = plain(line), titled
        elif not in_section and not _LIST_ITEM.match(line):
            heading = ""
        sentence = ""
        for sentence in split_line(line):
            for start in range(0, len(sentence), _LONGEST_SENTENCE):
                under = "" if heading == plain(line[:80]) else heading
                yield sentence[start : start + _LONGEST_SENTENCE], under, paragraph
        if len(line) >= 80 > len(sentence) and sentence.endswith(":"):
            heading, in_section = plain(sentence), False  # A paragraph can end by introducing a list.
