"""What a name says about the value beside it, and what a value says about itself."""

from enum import IntEnum

from passdown.contract.patterns import lazy_pattern
from passdown.text.remembering import remembered

HINTS = ("pass", "pw", "secret", "key", "token", "credential", "auth", "sig", "cookie")
"""One of these is in every name that suggests a secret."""


class Suggests(IntEnum):
    NOTHING = 0
    PERHAPS = 1
    """Only a value that looks generated is a secret, as after `pass` or `STRIPE_KEY`."""
    TOKEN = 2
    """Also a common word in code, so a short or plain value is not one."""
    SECRET = 3


_PIECE = lazy_pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_LAST_NUMBER = lazy_pattern(r"[_-]\d{1,4}$")
_SECRET = lazy_pattern(
    r"(?:pass ?(?:word|wd|phrase|code)|pwd|secret(?: ?(?:access ?)?key(?: base)?)?"
    r"|(?:api|access|private|signing|account|encryption|master|license|subscription) ?key)$"
)
_TOKEN = lazy_pattern(r"(?:token|credentials?)$")
_PERHAPS = lazy_pattern(r"\b(?:pass|pw|auth|sig|session ?(?:key|cookie)|passwords|secrets|api ?keys)$")
_VARIANTS = frozenset(
    "prod production prd stage staging stg dev development test testing qa uat live local old new previous current "
    "primary secondary backup admin ro rw value plain plaintext raw confirm confirmation b base".split()
)
_ABOUT_IT = frozenset(
    "id ids name file path dir url uri endpoint arn ref type field header param prefix version address at count "
    "length len limit policy regex pattern format algorithm alg env var ttl expiry expires expiration".split()
)
_OTHER_KEYS = frozenset(
    "public pub publishable primary foreign sort partition cache object s idempotency routing row hash range "
    "project issue storage gpg".split()
)


@remembered
def suggestion_of(name: str) -> Suggests:
    words = [word.lower() for word in _PIECE.findall(name)]
    while len(words) > 1 and (words[-1].isdigit() or words[-1] in _VARIANTS):
        words.pop()
    said, is_setting = " ".join(words), name.isupper() and "_" in name
    if _SECRET.search(said) or (is_setting and said.endswith((" pass", " pw"))):
        return Suggests.SECRET
    if _TOKEN.search(said):
        return Suggests.TOKEN
    if _PERHAPS.search(said) and name != "PASS":
        return Suggests.PERHAPS
    if is_setting and said.endswith(" key") and _OTHER_KEYS.isdisjoint(words):
        return Suggests.PERHAPS
    # As in DB_PASSWORD_BILLING, and not DB_PASSWORD_FILE.
    starts = (" ".join(words[:end]) for end in range(1, len(words)))
    is_qualified = any(_SECRET.search(each) or _TOKEN.search(each) for each in starts)
    return Suggests.PERHAPS if is_qualified and _ABOUT_IT.isdisjoint(words[-2:]) else Suggests.NOTHING


def is_more_than_a_word(value: str) -> bool:
    letters = any(map(str.isalpha, value))
    return letters and (
        any(char.isdigit() or char in "!@#%^*+&$?~|=" for char in value)
        or (len(value) > 24 and value.isalnum())
        or (len(value) >= 10 and not is_made_of_words(value))
    )


def is_made_of_words(value: str) -> bool:
    """True of `os.environ` and `/run/secrets/db2`, and seldom of generated text."""
    pieces = _PIECE.findall(_LAST_NUMBER.sub("", value[:200]))
    in_words = sum(len(piece) for piece in pieces if len(piece) >= 3 and piece.isalpha())
    return in_words >= 0.7 * sum(map(len, pieces)) or len(value) < 8


def looks_generated(value: str) -> bool:
    return len(value) >= 8 and " " not in value and is_more_than_a_word(value) and not is_made_of_words(value)
