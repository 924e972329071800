"""Telling whether a task has been delegated before. A false match would drop real work, so any doubt means no."""

import re
from hashlib import sha256
from itertools import pairwise

from passdown.storage.terms import stem, terms, words

_FILLER = frozenset(
    terms(
        "a an the this that these those please kindly can could would you it its is are be of for and all in now again "
        "also just then me us our your their about more further some thoroughly carefully quickly properly detail depth"
    )
)
_INQUIRY = re.compile(r"(?i)\b(?:investigate|look into|dig into|find out|explore|study|analy[sz]e|examine)\b")
# These turn a task round, or say which way it goes: "A to B" is not "B to A".
_TURNING = frozenset(
    terms(
        "to from into with before after than over under on off up down out "
        "not no never without except only don t stop undo cancel revert remove"
    )
)
_SYMBOL = re.compile(r"[<>=+#$€£%]|(?<!\w)-(?=\d)")
_OVERLAP = 0.8
_LONGEST = 1500


def gist(task: str) -> str:
    """The task's content words, in order. A very long task is reduced to a hash of them."""
    stems = [stem(word) for word in words(_INQUIRY.sub("research", task))]
    # A lone "a" may be a name, as in "plan A" or "A-1001".
    kept = [word for word, after in pairwise([*stems, "0"]) if word not in _FILLER or (word == "a" and after.isdigit())]
    text = " ".join([*kept, *_SYMBOL.findall(task)]) if kept else task
    return text if kept and len(text) <= _LONGEST else sha256(text.encode(errors="surrogatepass")).hexdigest()


def same_task(earlier: str, later: str) -> bool:
    """Whether the later gist asks for nothing that the earlier one did not, and for nearly all that it did."""
    old, new = earlier.split(), later.split()
    asked = set(new)
    if not asked <= set(old) or len(new) < _OVERLAP * len(old) or _essentials(old) != _essentials(new):
        return False
    return _one_move_apart([word for word in old if word in asked], new)


def _essentials(stems: list[str]) -> list[tuple[str, str]]:
    """Figures and symbols, and each turning word with what follows it."""
    return [
        (word, after if word in _TURNING else "")
        for word, after in pairwise([*stems, ""])
        if word in _TURNING or not word.isalpha()
    ]


def _one_move_apart(old: list[str], new: list[str]) -> bool:
    """True of "rival prices" and "prices of rivals", and false when two names have changed places."""
    if len(old) != len(new):
        return False
    differing = [place for place, pair in enumerate(zip(old, new, strict=True)) if pair[0] != pair[1]]
    span = slice(differing[0], differing[-1] + 1) if differing else slice(0)
    return not differing or f" {' '.join(new[span])} " in f" {' '.join(old[span] * 2)} "
