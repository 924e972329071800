"""Hiding keys, tokens and passwords. It knows common shapes and names, so it is a safety net and no guarantee."""

import re
from collections.abc import Mapping
from functools import cache

from passdown.contract import Json
from passdown.text import named_secrets
from passdown.text.named_secrets import HIDDEN
from passdown.text.remembering import remembered
from passdown.text.secret_names import Suggests, is_more_than_a_word, looks_generated, suggestion_of

__all__ = ["HIDDEN", "Redactor", "redact"]

# (any of these must be in the lower-cased text, the pattern). The hints keep most text from being scanned at all.
_PATTERNS = (
    (("private key",), r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?P<a>(?:[\w+/=\s\\:,]|-(?!-))*)"),
    (("sk-",), r"(?<![A-Za-z0-9])(?P<a>sk-(?=[\w-]{0,60}[A-Z\d])[\w-]{16,})"),
    (("_live_", "_test_", "whsec_"), r"\b(?P<a>(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,})"),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"(?P<a>(?:gh[pousr]|github_pat)_\w{20,})"),
    (("glpat-", "xox", "pypi-ag"), r"(?P<a>(?:glpat-|xox[abeprs]-|pypi-Ag)[\w-]{10,})"),
    (("hf_", "npm_", "gsk_"), r"\b(?P<a>(?:hf|npm|gsk)_[A-Za-z0-9]{30,})"),
    (("akia", "asia", "aiza", "ya29."), r"\b(?P<a>A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,})"),
    (("pd_",), r"(?P<a>pd_[0-9a-f]{12}_[0-9a-f]{48})"),  # Passdown's own server tokens.
    (("eyj",), r"(?<![\w-])(?P<a>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    (("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<a>[\w/]{20,})"),
    (
        ("://",),
        r"://[^\s:/@\"']{0,100}:(?!\d{1,5}[/?,\\])(?P<a>(?:(?!://)[^\s\"']){1,200})@",
    ),
    (("bearer ",), r"(?i)bearer +(?P<a>(?=[a-z]{0,30}[\d_.-]\w)[\w.~+/-]{8,}=*)"),
    (("authorization",), r"(?i)authorization\\?[\"']?: ?\\?[\"']?(?:basic|token) +(?P<a>[\w+/=.-]{8,})"),
    (("cookie:",), r"(?im)^[<> ]*(?:set-)?cookie: (?P<a>(?=[^\n]{0,200}=[\w%.-]{16})[^\n]{1,4000})"),
    (("curl ",), r" (?:-u|--user) ['\"]?[^\s:]{1,100}:(?P<a>[^\s'\"]{3,200})"),
    (
        ("sshpass", "redis-cli", "docker login"),
        r"(?:sshpass|redis-cli|docker login)[^\n]{0,200}? -[pa] ?['\"]?(?P<a>(?!\d+\s)[^\s'\"]{3,200})",
    ),
    (("identified ",), r"(?i)identified (?:with \w+ )?by '(?P<a>[^'\n]{3,200})'"),
    (("sg.",), r"\b(?P<a>SG\.[\w-]{22}\.[\w-]{43})"),
    (("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d+/(?P<a>[\w-]{20,})"),
    (("mysql",), r"mysql\w{0,20} [^\n]{0,200}? -p(?P<a>[^\s'\"]{3,200})"),
)
_PATTERN_OF_HINT = {hint: pattern for hints, pattern in _PATTERNS for hint in hints}
_HEADER = "authorization: "
_SHORTEST_REMEMBERED = 6


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


class Redactor:
    """Hides secrets, and remembers them so that they are also hidden where they turn up without their name."""

    def __init__(self) -> None:
        self.found: dict[str, None] = {}
        """The secrets that look random enough to be hidden anywhere."""
        self.has_hidden = False

    def text(self, text: str) -> str:
        return self.known(text if _is_clean(text) else self._scan(text))

    def _scan(self, text: str) -> str:
        # One letter grows when it is lowered, which would move every place after it.
        lowered = text.replace("İ", "i").lower()
        kept, done = [], 0
        for start, end in named_secrets.find(text, lowered):
            if not text.startswith("-----BEGIN", start):  # A key has spaces in it, and a pattern of its own.
                self._remember(text[start:end])
                kept += [text[done:start], HIDDEN]
                done = end
        text = "".join([*kept, text[done:]])
        for pattern in dict.fromkeys(map(_PATTERN_OF_HINT.__getitem__, filter(lowered.__contains__, _PATTERN_OF_HINT))):
            text = _compiled(pattern).sub(self._hide, text)
        return text

    def value(self, value: Json, name: str = "") -> Json:
        """A copy of a JSON value with its secrets hidden."""
        if isinstance(value, dict):
            return {self.known(key): self.value(item, _name_of(key, value, name)) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            # In a command's arguments, a flag names what follows it.
            flags = [name, *(item if isinstance(item, str) and item.startswith("--") else name for item in value)]
            return [self.value(item, flag) for item, flag in zip(value, flags, strict=False)]
        if _names_a_secret(name, value):
            self._remember(str(value))
            return HIDDEN
        if isinstance(value, str) and name.lower().endswith("authorization"):
            return self.text(_HEADER + value).removeprefix(_HEADER)
        return self.text(value) if isinstance(value, str) else value

    def everywhere(self, value: Json) -> Json:
        """`value`, for one in which a secret may stand alone before it is named."""
        known = len(self.found)
        hidden = self.value(value)
        return hidden if len(self.found) == known else self.value(hidden)

    def learn(self, fields: Mapping[str, Json]) -> None:
        """Remember the secrets that these fields name. It reads no text, so it is far quicker than `value`."""
        for name, value in fields.items():
            if isinstance(value, dict):
                self.learn(value)
            elif _names_a_secret(name, value):
                self._remember(str(value))

    def known(self, text: str) -> str:
        """Hide the secrets found so far."""
        # The longest first, since one may be the start of another.
        for secret in sorted(filter(text.__contains__, self.found), key=len, reverse=True) if self.found else ():
            text = text.replace(secret, HIDDEN)
        return text

    def _hide(self, found: re.Match[str]) -> str:
        secret = found["a"]
        if secret.startswith(HIDDEN[:4]) or _compiled(r"\$\{?[A-Z_]+\}?|\$\{\w+\}").fullmatch(secret):
            return found[0]
        self._remember(secret)
        start = found.start("a") - found.start()
        return found[0][:start] + HIDDEN + found[0][start + len(secret) :]

    def _remember(self, secret: str) -> None:
        self.has_hidden = True
        # A password such as "postgres" is also an ordinary word, and hiding every use of it would wreck the brief.
        if len(secret) >= _SHORTEST_REMEMBERED and is_more_than_a_word(secret) and len(self.found) < 1000:
            self.found[secret] = None


@remembered
def _is_clean(text: str) -> bool:
    """Whether a text shows no secret by itself. It may still repeat one that a redactor has met elsewhere."""
    return Redactor()._scan(text) == text


def redact(text: str) -> str:
    """The text with each key, token and password replaced by `[redacted]`."""
    return Redactor().text(text)


def _name_of(key: str, fields: Mapping[str, Json], outer: str) -> str:
    """What names a field's value. In `{"name": "DB_PASSWORD", "value": ...}`, that is another field."""
    if key not in ("value", "Value"):
        return key
    named = (fields.get(each) for each in ("name", "Name", "key", "Key"))
    return next((each for each in named if isinstance(each, str)), outer)


def _names_a_secret(name: str, value: Json) -> bool:
    suggests = suggestion_of(name[-60:])
    if not suggests or not isinstance(value, (str, int)) or isinstance(value, bool):
        return False
    if suggests is Suggests.PERHAPS:
        return looks_generated(str(value))
    return len(str(value)) >= (8 if suggests is Suggests.TOKEN else 3)
