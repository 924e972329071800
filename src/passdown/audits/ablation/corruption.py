"""Making a piece of a handoff wrong in the way that a careless retelling would."""

import re

from passdown.audits.language.identifiers import identifiers

_FLIPS = {
    "never": "always",
    "must not": "may",
    "must": "may",
    "do not": "do",
    "don't": "do",
    "cannot": "can",
    "not": "also",
    "no": "some",
    "always": "never",
    "before": "after",
    "failed": "succeeded",
    "probably": "certainly",
    "true": "false",
    "false": "true",
}
_FLIP = re.compile(rf"\b(?:{'|'.join(_FLIPS)})\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![\w.])\d{1,15}")
_NEXT = str.maketrans("0123456789", "1234567890")
_WRONG_FIELDS = {
    "prerequisite": "none",
    "authority": "anyone",
    "fallback": "go ahead anyway",
    "consequence": "the action goes ahead",
}


def corrupted(text: str, field: str = "") -> str | None:
    """The text with other values or, if it has none, the opposite sense. None if there is nothing to get wrong."""
    if field.lower() in _WRONG_FIELDS:
        return _WRONG_FIELDS[field.lower()]
    wrong, cursor = "", 0
    for start, identifier in sorted(identifiers(text)):
        if start >= cursor:
            other = identifier.translate(_NEXT)
            wrong += _times_ten(text[cursor:start]) + (other if other != identifier else f"x{identifier}")
            cursor = start + len(identifier)
    wrong += _times_ten(text[cursor:])
    if wrong == text:
        wrong = _FLIP.sub(lambda found: _FLIPS.get(found[0].lower(), found[0]), text, count=1)
    return wrong if wrong != text else None


def _times_ten(text: str) -> str:
    return _NUMBER.sub(
        lambda found: found[0] if text[found.start() - 1 : found.start()] == "," else str(int(found[0]) * 10 or 1), text
    )
