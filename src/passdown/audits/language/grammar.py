"""Tense and person, as far as word lists can tell them. Every function takes plain text."""

import re

_DID = (
    r"(?:\w{2,30}(?<!e)ed|ran|rang|reran|rebuilt|built|sent|resent|set|reset|put|took|gave|went|made|wrote|rewrote|cut"
    r"|swept|threw|spent|spoke|bought|brought|withdrew|left|had|did|been|gone|done|given|taken|run|rung|written)"
)
PAST = re.compile(r"\b(?:did|was|were|had|could)\b")
_PAST_VERB = re.compile(rf"{PAST.pattern}|\b{_DID}\b")
_ATTEMPT = re.compile(
    rf"(?:^|[,;:] )(?:(?:i|we|they|he|she|someone|\w+) )?(?:(?:have|has|had|already|also|even|first"
    rf"|then) ){{0,3}}{_DID}\b"
    r"|^(?!\w*thing|during|morning|evening)\w{2,30}ing\b"
    rf".{{0,100}}\b{_DID}\b|^(?!\w*thing)\w{{2,30}}ing\b.{{0,100}}\b(?:was|were|got)\b"
)
_STATE = re.compile(r"^(?:\w+ )?(?:(?:have|has) )?(?:had|been (?!through|over|round))\b(?! a (?:go|look|try))")
_PERSONAL = re.compile(r"\b(?:i(?! (?:need|want))|my|we all)\b")
_DESCRIBES = re.compile(r"^\w{2,30}ing\b|\b(?:is|are|am|was|were|has|have|had|did|been|would|\w{2,30}(?<!e)ed)\b")


def is_attempt(words: str) -> bool:
    """Whether it opens with something that was done, as in "I rang them" or "Rebooting made..."."""
    return (
        bool(_ATTEMPT.search(words)) and not _STATE.match(words) and not re.search(r"\b(?:never|always) \w+ed", words)
    )


def is_past(words: str) -> bool:
    return bool(_PAST_VERB.search(words))


def is_personal(words: str) -> bool:
    return bool(_PERSONAL.search(words))


def describes(words: str) -> bool:
    """Whether it says how things are or were. A fragment or a plain present tense says how they are to be."""
    return bool(_DESCRIBES.search(words))
