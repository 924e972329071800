"""Splitting a turn into whole thoughts, and telling what each one does. The cues are English."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from passdown.contract.patterns import lazy_pattern
from passdown.extract.claims import DEAD_END, HEDGE
from passdown.text.prose import LIST_MARK, plain, split_sentences
from passdown.text.remembering import remembered

Kind = Literal[
    "narration", "action", "statement", "guess", "reason", "dead_end", "question", "heading", "code", "output"
]
"""narration: "Let me check the file." action: a change that is about to be made. reason: a cause, choice or result."""

_LONGEST = 360
_LONGEST_SENTENCE = 900
_LONGEST_CHAIN = 4
_HEADING = lazy_pattern(r"#{1,6} {1,9}(\S.{0,300})$|\*\*([^*]{1,100})\*\*:?$")
_FRAME = lazy_pattern(r"(?m)^ *(?:at \S+(?: \S+)?|\S+ @ \S+):\d+")
_WIDE_STOP = lazy_pattern("(?<=[。！？])")
_DECORATION = lazy_pattern(r"[\s|:*_=\u2500-\u257f-]+")

_OPENERS = (
    r"(?:(?:now|next|first|then|so|ok(?:ay)?|good|great|perfect|actually|wait|also|finally|and|but)\b"
    r"[,!. —-]{0,4}){0,4}"
)
_INTENT = lazy_pattern(
    _OPENERS + r"(?:let me|let's|i'll|i will|i'm going to|i am going to|i(?: also| still)? (?:need|want) to|i should"
    r"|i'm(?= \w+ing)|time to|(?<=now )|(?<=also )|(?<=first, )) ?(?:(?:now|also|just|first|quickly|actually|try to"
    r"|start by|begin by|go|then|next) )*(\w*)"
)
_LOOKS = tuple(
    "check look read see exam inspect search explor find verif confirm run view list grep test investigat "
    "understand review think get start begin trac scan locat open wait mark continu proceed take gather dig "
    "doubl".split()
)
_FILLER = lazy_pattern(
    r"(?:(?:good|great|perfect|excellent|ok(?:ay)?|alright|right|sure|done|got it|i see|interesting|hmm+|understood"
    r"|hi|hello|nice|good \w+(?=[.!])|you're (?:absolutely )?right|of course|certainly)\b[,!. —-]{0,4}){0,4}"
    r"(?:$|(?:now )?i (?:now )?(?:have (?:a |an |the |all |everything|enough)(?!.{0,300}\b(?:but|because)\b)"
    r"|(?:can see|understand) the (?:\w+ ){0,2}\w+[.!]$)"
    r"|thank|(?:i'm |i am )?sorry for|i apologi|(?:is there|if there's|if you (?:need|have)) any(?:thing| other"
    r"| further)"
    r"|(?:please )?(?:feel free|let me know if)|have a (?:great|nice|good|wonderful)|you're welcome)"
)
_REASON = lazy_pattern(
    r"\W(?:because|since|so that|so we|so it|to avoid|to prevent|due to|otherwise|instead|rather than|root cause|caused"
    r"|the (?:\w+ )?(?:issue|problem|bug|cause|error|culprit|answer|reason|fix|failure|solution)s? (?:is|was|are|here)"
    r"|turns out|found|confirm(?:s|ed)|noticed|means|that's why|pre-?existing|unrelated|decided|chose|recommend"
    r"|go(?:ing)? with|skip(?:ping|ped)|defer|postpon|out of scope|for now|not yet|still|remain|revert|broke"
    r"|pass(?:es|ed|ing)?\b|fail(?:s|ed|ing|ure)|works|fixed|missing|wrong|can't|cannot|doesn't|isn't|won't|must)"
)
_POINTS_BACK = lazy_pattern(r"(?:this|that|it|these|they|those|so|but|however|instead|otherwise|though|which|or)\b")
_MUSING = lazy_pattern(r"(?:but |actually,? )?(?:wait|hmm|hold on|unless|what if|what about|if )")
_SPECIFIC = lazy_pattern(r"[`\d(]|\w[_./]\w|(?<!need)(?<!want)(?<!going) to (?!the )\w+ \w")
_RANK: dict[Kind, int] = {
    "narration": 0,
    "action": 1,
    "statement": 2,
    "question": 3,
    "guess": 4,
    "reason": 5,
    "dead_end": 6,
}


class Thought(NamedTuple):
    text: str
    kind: Kind
    under: int | None = None
    """The place of the heading, or the opening of the list, that it belongs to."""
    joins: bool = False
    """Whether it goes on from the thought before, on the same line."""


def thoughts(text: str, *, spoken: bool = True) -> list[Thought]:
    """A paragraph's sentences stay together while they lean on each other, and a list's item stays under its lead.

    What is not `spoken`, such as a tool's result, does not narrate, guess or give up, so its prose is all statements.
    """
    found: list[Thought] = []
    heading: int | None = None
    lead: int | None = None
    for block, is_code in _blocks(text):
        line = block.strip()
        if is_code:
            found.append(Thought(block, "code", heading if lead is None else lead))
            lead = None
        elif titled := _HEADING.match(line):
            heading, lead = len(found), None
            title = titled[1] or titled[2]
            found.append(Thought(title if title[-1] in ".!?:" else f"{title}:", "heading"))
        elif line[0] == "|":
            row = " ".join(line.split())
            opens = not (found and found[-1].text[0] == "|")
            found.append(Thought(row, "heading" if opens else "statement", heading if lead is None else lead))
            lead = len(found) - 1 if opens else lead
        else:
            lead = lead if LIST_MARK.match(line) else None
            under = heading if lead is None else lead
            for number, (run, kind) in enumerate(_runs(line, spoken)):
                # "This means that…" is nothing without what came before it.
                before = len(found) - 1
                leans = bool(found and _POINTS_BACK.match(run[:12].lower())) and _can_bear(found, before)
                found.append(Thought(run, kind, before if leans else under, bool(number)))
            if lead is None and line.rstrip("*").endswith(":") and found[-1].kind != "narration":
                lead = len(found) - 1
    return found


def _can_bear(found: list[Thought], place: int) -> bool:
    return found[place].kind not in ("narration", "code") and _depth(found, place) < _LONGEST_CHAIN


def _depth(found: list[Thought], place: int | None) -> int:
    return 0 if place is None else 1 + _depth(found, found[place].under)


def _blocks(text: str) -> Iterator[tuple[str, bool]]:
    """Each code block, paragraph and list item, and whether it is code."""
    held: list[str] = []
    fenced = False
    for line in text.split("\n"):
        bare = line.strip()
        is_fence = bare.startswith(("```", "~~~")) and bare.count("```") != 2
        if held and (is_fence or (not bare and fenced) or (not fenced and not _goes_on(held, line))):
            yield "\n".join(held), fenced
            held = []
        if is_fence:
            fenced = not fenced
        elif bare and not _DECORATION.fullmatch(bare):
            held.append(line.rstrip() if held or fenced else bare)
    if held:
        yield "\n".join(held), fenced


def _goes_on(held: list[str], line: str) -> bool:
    """A line that was wrapped by hand, is indented under a list's item, or is one more of a short paragraph."""
    if not line.strip() or len(held) > 12 or held[0][0] in "#|":
        return False
    if line[0] in " \t":
        return sum(map(len, held)) + len(line) < _LONGEST
    if line[0].islower() and 40 < len(held[-1]) < 125 and held[-1][-1] not in ".!?:":
        return True
    is_apart = line[0] in "#|*" or LIST_MARK.match(line) or LIST_MARK.match(held[0]) or line.rstrip("*").endswith(":")
    return not is_apart and not _HEADING.match(held[0]) and sum(map(len, held)) + len(line) < _LONGEST


def _runs(block: str, spoken: bool) -> list[tuple[str, Kind]]:
    if _is_output(block):
        return [(part, "output") for part in _within(block)]
    if not spoken and ("\n" in block or len(block) <= _LONGEST):
        return [(block, "statement")]
    runs: list[tuple[str, Kind]] = []
    is_item = bool(LIST_MARK.match(block))
    for sentence in [block] if "\n" in block or (is_item and len(block) <= _LONGEST) else _sentences(block):
        words = plain(sentence)
        kind = _kind_in(sentence, words) if spoken else "statement"
        if runs and "narration" not in (kind, runs[-1][1]) and (kind == "question") == (runs[-1][1] == "question"):
            before, earlier = runs[-1]
            together = len(before.encode()) + len(sentence.encode())  # A wide character says more.
            if together < 0.7 * _LONGEST or (together < 2 * _LONGEST and _POINTS_BACK.match(words)) or len(before) < 40:
                runs[-1] = (
                    before + " " * (before[-1] not in "。！？") + sentence,
                    max(kind, earlier, key=_RANK.__getitem__),
                )
                continue
        runs.append((sentence, "statement" if is_item and kind in ("narration", "action") else kind))
    return runs


def _sentences(block: str) -> list[str]:
    sentences = split_sentences(block)
    if not block.isascii():
        sentences = [part for sentence in sentences for part in _WIDE_STOP.split(sentence)]
    return [part for sentence in sentences for part in _within(sentence)]


def _within(text: str) -> Iterator[str]:
    """Text with no sentences in it still has to be shown in part."""
    start = 0
    while len(text) - start > _LONGEST_SENTENCE:
        end = max(text.rfind(mark, start + _LONGEST // 2, start + _LONGEST) for mark in " ，") + 1 or start + _LONGEST
        if part := text[start:end].strip():
            yield part
        start = end
    if part := text[start:].strip():
        yield part


def _is_output(block: str) -> bool:
    """Whether it is a stack trace, a log, a menu, data or code: long words, short lines, the marks of JSON."""
    sample = block[:400]
    if ":" in sample and 2 * len(_FRAME.findall(sample)) > sample.count("\n") + 1:
        return True
    if "://" in sample and 2 * max(map(len, sample.split())) > len(sample) > 200:
        return True
    if len(sample) <= 50 or not sample.isascii() or "`" in sample or LIST_MARK.match(sample):
        return False
    words = sample.split()
    return (
        sample[0] in "{}" or '": ' in sample or len(sample) > 14 * len(words) or len(words) < 3.5 * sample.count("\n")
    )


def _kind_in(sentence: str, words: str) -> Kind:
    if "\n" not in sentence:
        return _kind(words)
    kinds = (_kind(plain(each)) for line in sentence.split("\n") for each in split_sentences(line.strip()))
    return max(kinds, key=_RANK.__getitem__)


@remembered  # A text's sentences come back in each excerpt of it.
def _kind(words: str) -> Kind:
    spaced = f" {words}"
    if DEAD_END.search(spaced):
        return "dead_end"
    if _FILLER.match(words):
        return "narration"
    if words.endswith("?"):
        return "question"
    explains = _REASON.search(spaced)
    if (intent := _INTENT.match(words)) and intent[1] not in ("i", "the", "all", "we", "it", "there"):
        if intent[1].startswith(_LOOKS) or intent[1] == "re":  # As in "re-read".
            return "action" if "because" in words or "(" in words or " - " in words or " — " in words else "narration"
        return "reason" if explains else "action" if len(words) > 110 or _SPECIFIC.search(words) else "narration"
    if HEDGE.search(spaced) or _MUSING.match(words):
        return "guess"
    return "reason" if explains else "statement"
