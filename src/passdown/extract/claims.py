"""What an agent's own sentences amount to: a decision, a dead end, a question, an assumption or a claim."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from passdown.contract.patterns import lazy_pattern
from passdown.text.prose import plain, prose_lines, split_line

Kind = Literal["decision", "dead_end", "question", "open", "assumption", "finding"]

_LONGEST = 450
_SHORTEST_PLAIN_CLAIM = 30
# A longer turn is mostly relayed material, such as a web page. Its own words are at the ends.
_HEAD, _TAIL = 3000, 1000

# A cue that opens with \W is searched for in a sentence with a space before it. That is much quicker than \b.
HEDGE = lazy_pattern(
    r"\W(?:probably|(?:un)?likely|possibl[ey]|perhaps|maybe|might|may (?:be|have|not)|could (?:be|have)|seems?"
    r"|appears? "
    r"(?:to|that)|apparently|suspect|i (?:think|believe|guess)|my guess|suggests?|looks like|presumably|preliminary"
    r"|unverified|unconfirmed|(?:not|n't) (?:yet )?(?:been )?(?:verified|confirmed|tested|checked))\b"
)
_OPEN = lazy_pattern(
    r"\W(?:still open|open question|unclear|not (?:sure|clear|certain) (?:if|whether|why|how|what|which)"
    r"|(?:do not|don't) (?:yet )?know (?:if|whether|why|which)|remains? (?:open|unknown|to be)|to be (?:decided"
    r"|confirmed)|tbd)\b"
)
_COURTESY = lazy_pattern(r"\W(?:anything else|(?:can|may) i (?:help|assist)|let me know|feel free|thank|sorry|apolog)")
_ASSUMPTION = lazy_pattern(r"(?:^|\b(?:i|we)(?:'ll|'m|'re| will| am| are)? )assum(?:e|ed|ing)\b|\bassumption\b")
DEAD_END = lazy_pattern(
    r"\W(?:(?:did not|didn't|does not|doesn't|won't) (?:work|help|fix)|made no difference|had no effect|ruled out"
    r"|dead end"
    r"|(?:i|we)(?: have|'ve| also| already)? tried\b.{0,450}\b(?:but|fail|without success)|(?:attempt"
    r"|approach) .{0,60}failed)"
)
_DECIDED = lazy_pattern(
    r"\W(?:(?:i|we)(?:'ve| have)? (?:decided|chose|opted|settled on|went with)|decision:|(?:go|going) with\b"
    r"|the (?:best|simplest|cleanest|safest|right|better|correct) (?:approach|option|way|fix|solution) is|the fix is)"
)
# Most sentences have none of these four, and one search for all of their words shows that.
_RARE = [cue.pattern.removeprefix(r"\W(?:").rpartition(")")[0] for cue in (_OPEN, _COURTESY, _DECIDED, DEAD_END)]
_RARE_CUE = lazy_pattern(rf"\W(?:{'|'.join(_RARE)})")
_INTENT = lazy_pattern(
    r"\W(?:i'll|i will|we'll|we will|i'm going to|i am going to|let me|let's|(?:i|we)(?: also)? (?:need to|should"
    r"|want to|must))\b"
)
_LOOKING = lazy_pattern(
    r"\b(?:check|look|read|see|examine|inspect|search|explore|find|verify|confirm|run|view|start|list|grep|test"
    r"|investigate|understand|review|know|need)\b(?! to\b)"
)
_CHOICE = lazy_pattern(r"\b(?:instead|rather than)\b")
_REASON = lazy_pattern(r"\b(?:because|since|so that|to avoid|to prevent|due to|given that|otherwise)\b")
_DIAGNOSIS = lazy_pattern(
    r"\W(?:root cause|the (?:real |actual |main )?(?:issue|problem|bug|cause|error|culprit|answer|reason)s? (?:is"
    r"|was|are|here)"
    r"|caused by|because|turns out|(?:i|we) (?:found|confirmed|verified|noticed|discovered)|confirm(?:s|ed)|is missing"
    r"|final answer|in conclusion|pre-existing)\b"
)
_STATE = lazy_pattern(
    r"\W(?:is|are|was|were|has|have|does|do|uses|calls|returns|needs|pass(?:es|ed)?|fail(?:s|ed)?|can)(?:n't|not)?\b"
)
_SPECIFIC = lazy_pattern(r"[`\d]|\w[_./]\w|[a-z][A-Z]")
_NARRATION = lazy_pattern(r"(?:now|next|first|then|finally|please|here|once|if|to|after|before|when|this will)\b")
_MUSING = lazy_pattern(r"(?:wait|hmm+|okay|oh|again|yes|no),|or maybe|\(|(?:it seems )?i (?:am|probably|can) ")
_POINTS_BACK = lazy_pattern(r"(?:this|that|it|these|they|so|but|however|instead)\b")


class Claim(NamedTuple):
    kind: Kind
    text: str
    because: str = ""


def is_hedged(sentence: str) -> bool:
    return bool(HEDGE.search(f" {plain(sentence)}"))


def claims(text: str, *, waits_for_reply: bool) -> Iterator[Claim]:
    """The sentences of an agent's turn that say something worth passing on, word for word.

    An agent that goes on to call a tool is not waiting for a reply, so its questions are thinking aloud.
    """
    if len(text) > _HEAD + _TAIL:
        text = text[:_HEAD].rpartition("\n")[0] + "\n\n" + text[-_TAIL:].partition("\n")[2]
    for line in prose_lines(text):
        if line[0] in '#|{}<">':
            continue
        yield from _line_claims(split_line(line), waits_for_reply)


def _line_claims(parts: list[str], waits_for_reply: bool) -> list[Claim]:
    found: list[Claim] = []
    before = ""
    for sentence in parts:
        usable = 15 <= len(sentence) <= _LONGEST
        words = plain(sentence)
        kind = _kind_of(sentence, words) if usable and not _MUSING.match(words) else None
        if kind == "decision":
            found.append(_decision(sentence, words, before))
        elif kind and kind != "question" and before and _POINTS_BACK.match(words):
            # "That did not help" needs the sentence that says what "that" is, and its hedge.
            if found and found[-1] == Claim("finding", before):
                found.pop()
            found.append(Claim(kind, f"{before} {sentence}"))
        elif kind and (kind != "question" or waits_for_reply):
            found.append(Claim(kind, sentence))
        before = sentence if usable else ""
    return found


def _kind_of(sentence: str, words: str) -> Kind | None:
    spaced = f" {words}"
    cued = _RARE_CUE.search(spaced)
    if cued and _OPEN.search(spaced):
        return "open"
    if cued and _COURTESY.search(spaced):
        return None
    if words.endswith("?"):
        return "question"
    if cued and _DECIDED.search(spaced):
        return "decision"
    if "assum" in words and _ASSUMPTION.search(words):
        return "assumption"
    if cued and DEAD_END.search(spaced):
        return "dead_end"
    if intent := _INTENT.search(spaced):
        only_looking = _LOOKING.search(spaced, intent.end(), intent.end() + 24)
        return "decision" if not only_looking and (_CHOICE.search(words) or _REASON.search(words)) else None
    if words.endswith(":"):
        return None
    if HEDGE.search(spaced) or _DIAGNOSIS.search(spaced):
        return "finding"
    specific = len(words) >= _SHORTEST_PLAIN_CLAIM and _STATE.search(spaced) and _SPECIFIC.search(sentence)
    return "finding" if specific and not _NARRATION.match(words) else None


def _decision(sentence: str, words: str, before: str) -> Claim:
    if reason := _REASON.search(sentence):
        return Claim("decision", sentence, sentence[reason.start() :])
    # In "The feed is stale. I'll use the export instead", the reason comes first.
    explains = before and _CHOICE.search(words) and not _INTENT.search(f" {plain(before)}")
    return Claim("decision", f"{before} {sentence}", before) if explains else Claim("decision", sentence)
