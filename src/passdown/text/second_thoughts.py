"""Later words of the user's that take back, or may bear on, something earlier. The cues are English.

Hiding a rule that still stands is worse than showing one that does not, so only plain words withdraw one.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from passdown.contract import USER, Request, Rule
from passdown.contract.patterns import lazy_pattern
from passdown.text.prose import plain, sentences
from passdown.text.words import stems

_LONGEST_READ = 4000
_MOST_RULES, _MOST_COMPARED, _MOST_MEANT = 300, 60, 10
_WITHDRAWS = lazy_pattern(
    r"\b(?:(?:scratch|scrap|forget|ignore|disregard|strike|drop|lift|lifting|cancel) (?:about )?"
    r"(?:what i (?:said|wrote|told|asked)|(?:my|the|that) (?:\w+[ -]){0,4}(?:rule|restriction|constraint"
    r"|instruction|ban)\b)"
    r"|never ?mind (?:what i|about|the|my)|i take (?:\w+ ){0,3}back|i(?:'m| am)? (?:withdraw|retract|revok)\w*"
    r"|(?:no longer|doesn't|does not) (?:appl|hold|stand|matter)\w*|(?:rule|restriction|ban"
    r"|freeze) is (?:lifted|over|off|gone))"
)
_RECONSIDERS = lazy_pattern(
    r"\b(?:(?:scratch|scrap|forget|ignore|disregard) (?:that|it|this|about|the)|never ?mind|changed? (?:of"
    r"|my) (?:mind|plan)"
    r"|on second thought|after all|you (?:can|may)\b|go ahead|feel free|(?:ok|okay|fine|allowed|free) (?:to|now)"
    r"|is (?:ok|okay|fine|allowed)|no longer|any ?more|i was wrong|from now on)"
)
_CORRECTS = lazy_pattern(
    r"\b(?:actually|instead|rather|make (?:it|that)|raise|lower|increase|change|update|correction)\b"
)
_POINTS_BACK = lazy_pattern(
    r"\b(?:scratch|scrap|forget|ignore|disregard) (?:that|it)\b|never ?mind\W*$|take (?:that|it) back"
)
_NEGATED = lazy_pattern(r"(?:n't|\bnot|\bnever|\bif|\bunless|\buntil|\bwhen|\bonce)\b[^,;]*$")
_IN_PART = lazy_pattern(r"\b(?:only|just|except|once|this time|for (?:this|now|today)|but|still|unless|until)\b")
_SHELVES = lazy_pattern(
    r"\b(?:(?:scratch|scrap|forget|drop|shelve|park|abandon|cancel|skip|ditch|pause|stop|never ?mind|hold off on) "
    r"(?:about |working on |with )?(?:all )?(?:that|this|it|the|your|those)\b|change of plans?|on hold"
    r"|not (?:going to |gonna )?do(?:ing)? (?:that|this|it)"
    r"|changed my mind|never ?mind)"
)
_ABOUT_RULES = stems(
    "never always must only avoid don dont keep make touch change use used ever rule said without before ahead fine "
    "anything everything thing okay actually file code"
)


class SecondThought(NamedTuple):
    request: Request
    words: str
    certain: bool
    """Whether these words plainly take it back, as opposed to perhaps bearing on it."""


def about_rules(rules: Sequence[Rule], requests: Sequence[Request]) -> dict[str, SecondThought]:
    """For each rule quoted from the user, their last word on it. A declared rule is lifted, never talked away."""
    quoted = [rule for rule in rules if not rule.declared and rule.author == USER]
    found: dict[str, SecondThought] = {}
    places, previous = [rule.seq for rule in quoted], None
    for request in requests if quoted else ():
        earlier = quoted[max(0, (end := bisect_left(places, request.seq)) - _MOST_RULES) : end]
        for rule in earlier if found else ():
            if rule.text in request.text:  # Said again, so it stands.
                found.pop(rule.id, None)
        for sentence, words in _cued(request) if earlier else ():
            earlier = [rule for rule in earlier if rule.text not in request.text]
            said = stems(sentence)
            related = (rule for rule in earlier if not said.isdisjoint(_topic(rule.text)))
            meant = [rule for rule in related if _bears_on(words, said, _topic(rule.text))]
            certain = len(meant) == 1 and _withdraws(words, meant[0].text)
            if not meant and previous and _POINTS_BACK.search(words):
                meant = [rule for rule in earlier if rule.origin == previous.id]
            for rule in meant[-_MOST_MEANT:]:
                if not (rule.id in found and found[rule.id].certain):
                    found[rule.id] = SecondThought(request, sentence, certain)
        previous = request
    return found


def withdrawn_by(request: Request, rules: Sequence[Rule]) -> list[Rule]:
    later = about_rules(rules, [request])
    return [rule for rule in rules if rule.id in later and later[rule.id].certain]


@lru_cache(maxsize=2 * _MOST_RULES)
def _topic(text: str) -> frozenset[str]:
    return stems(text) - _ABOUT_RULES


def about_work(subject: str, later: Sequence[Request]) -> SecondThought | None:
    """Words that shelve a plan or a list of steps: by name, by its subject, or straight after it."""
    topic = _topic(subject[:300])
    for place, request in enumerate(later[:_MOST_COMPARED]):
        for sentence in sentences(request.text[:_LONGEST_READ]):
            words = plain(sentence)
            if (cue := _SHELVES.search(words)) and not _NEGATED.search(words, 0, cue.start()) and "?" not in words:
                by_name = bool(re.match(r" (?:\w+ )?plan\b", words[cue.end() :]))
                if by_name or not place or not topic.isdisjoint(stems(sentence)):
                    return SecondThought(request, sentence, by_name)
    return None


def changes_course(request: Request) -> bool:
    words = plain(request.text[:_LONGEST_READ])
    return bool(_SHELVES.search(words) or _WITHDRAWS.search(words))


def _cued(request: Request) -> Iterator[tuple[str, str]]:
    text = request.text[:_LONGEST_READ]
    cues = (_WITHDRAWS, _RECONSIDERS, _CORRECTS, _POINTS_BACK)
    for sentence in sentences(text) if any(cue.search(plain(text)) for cue in cues) else ():
        words = plain(sentence)
        if any(cue.search(words) for cue in cues):
            yield sentence, words


def _bears_on(words: str, said: frozenset[str], topic: frozenset[str]) -> bool:
    shared = len(said & topic)
    if _WITHDRAWS.search(words):
        return shared > 0
    if _RECONSIDERS.search(words):
        return shared > 0 and 4 * shared >= len(topic)
    return shared > 0 and 3 * shared >= len(topic)


def _withdraws(words: str, rule: str) -> bool:
    cue = _WITHDRAWS.search(words)
    if not cue or words.endswith("?") or _NEGATED.search(words, 0, cue.start()) or _IN_PART.search(words):
        return False
    if len(re.findall(r"[,;\n]| and | or | but ", rule)) > ("because" in rule):
        return False  # It may hold a second rule, which still stands.
    # "Forget what I said about the colours, and look at the schema" takes nothing back about the schema.
    clause = re.split(r"[,;]| and ", words[: cue.start()])[-1] + re.split(r"[,;]| and ", words[cue.start() :])[0]
    return not _topic(rule).isdisjoint(stems(clause))
