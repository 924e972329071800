"""Telling whether a task has been delegated before. A false match would drop real work, so any doubt means no."""

import re
from hashlib import sha256
from itertools import pairwise

from passdown.storage.terms import stem, words

_FILLER = frozenset(
    map(stem, words("a an the this that these those please kindly can could would you it its is are be of for and all"
                    " now again also just then me us our your their about on in up out more further"
                    " thoroughly carefully quickly properly detail detailed depth comprehensive some"))
)  # fmt: skip
_INQUIRY = re.compile(
    r"\b(?:investigate|look into|dig into|find out|explore|study|analy[sz]e|examine)\b", re.IGNORECASE
)
# After these, the next word says which way the work goes, so "A to B" is not "B to A".
_DIRECTIONS = frozenset(map(stem, words("to from into with before after than over under")))
_REVERSING = frozenset(map(stem, words("not no never without except only don t stop undo cancel revert remove off")))
_SYMBOL = re.compile(r"[<>=+#$€£%]|(?<!\w)-(?=\d)")
_OVERLAP = 0.8
_LONGEST = 400


def gist(task: str) -> str:
    """The task's content words, in order. A long task is reduced to a hash, and matches only in those words."""
    stems = [stem(word) for word in words(_INQUIRY.sub("research", task))]
    # A one-letter word may be a name, as in "plan A".
    kept = [word for place, word in enumerate(stems) if word not in _FILLER or (word == "a" and _names(stems, place))]
    text = " ".join([*kept, *_SYMBOL.findall(task)]) if kept else task
    return text if kept and len(text) <= _LONGEST else sha256(text.encode(errors="surrogatepass")).hexdigest()


def same_task(earlier: str, later: str) -> bool:
    """Whether the later gist asks for nothing that the earlier one did not, and for nearly all that it did."""
    if earlier == later:
        return True
    old, new = earlier.split(), later.split()
    left_out = set(old) - set(new)
    if not set(new) <= set(old) or len(set(new)) < _OVERLAP * len(set(old)):
        return False
    if any(word in _REVERSING or not word.isalpha() for word in left_out):
        return False
    return _figures(old) == _figures(new) and _directions(old) == _directions(new)


def _names(stems: list[str], place: int) -> bool:
    return place + 1 == len(stems) or stems[place + 1].isdigit()


def _figures(stems: list[str]) -> list[str]:
    return [word for word in stems if not word.isalpha()]


def _directions(stems: list[str]) -> set[tuple[str, str]]:
    return {(word, after) for word, after in pairwise(stems) if word in _DIRECTIONS | _REVERSING}
