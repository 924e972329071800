"""Hiding keys, tokens and passwords. It knows common shapes and names, so it is a safety net and no guarantee."""

import re
from collections.abc import Mapping
from functools import cache

from passdown.briefs.remembering import remembered
from passdown.contract import Json

HIDDEN = "[redacted]"

_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|pwd|secret(?:[_-]?(?:access[_-]?)?key(?:[_-]base)?)?"
    r"|(?:api|access|private|signing|account|encryption)[ _-]?key|token|credentials?)"
)
_VALUE = (
    r"""(?:\\?"(?P<a>[^"\\\n]{3,400})\\?"|'(?P<b>[^'\n]{3,400})'"""
    r"""|`(?P<c>[^`\n]{3,400})`|(?P<bare>[^\s"'`,;&<>\\]{3,400}))"""
)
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
    (("://",), r"://[^\s:/@\"']{0,100}:(?P<a>[^\s/\"']{1,200})@"),
    (("bearer ",), r"(?i)bearer +(?P<a>(?=[a-z]{0,30}[\d_.-]\w)[\w.~+/-]{8,}=*)"),
    (("authorization",), r"(?i)authorization\\?[\"']?: ?\\?[\"']?(?:basic|token) +(?P<a>[\w+/=.-]{8,})"),
    (("curl ",), r" (?:-u|--user) ['\"]?[^\s:]{1,100}:(?P<a>[^\s'\"]{3,200})"),
    (("mysql",), r"mysql\w{0,20} [^\n]{0,200}? -p(?P<a>[^\s'\"]{3,200})"),
)
_PATTERN_OF_HINT = {hint: pattern for hints, pattern in _PATTERNS for hint in hints}
_NAME_HINTS = ("passw", "passph", "passco", "pwd", "secret", "key", "token", "credential")
_NAMED = (
    rf"(?i)(?P<name>{_NAME})(?P<joint>(?:\\?[\"'])? {{0,3}}(?::|=>?|:=) {{0,3}}| (?:for \S{{1,40}} )?is:? | ){_VALUE}"
)
_CODE = re.compile(r"[$<{%*(\[=:]|[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+\W*$|\.{0,2}/")
_PLACEHOLDERS = frozenset(
    "none null nil true false str string bytes undefined required optional password secret token".split()
)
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
        has = text.lower().__contains__
        for pattern in dict.fromkeys(map(_PATTERN_OF_HINT.__getitem__, filter(has, _PATTERN_OF_HINT))):
            text = _compiled(pattern).sub(self._hide, text)
        if names := tuple(filter(has, _NAME_HINTS)):
            # The pattern is slow, so it sees just the lines that hold one of the names.
            lines = text.split("\n")
            for index, line in enumerate(text.lower().split("\n")):
                if any(map(line.__contains__, names)):
                    lines[index] = self._named(lines[index])
            text = "\n".join(lines)
        return text

    def value(self, value: Json, name: str = "") -> Json:
        """A copy of a JSON value with its secrets hidden."""
        if isinstance(value, dict):
            return {self.known(key): self.value(item, key) for key, item in value.items()}
        if isinstance(value, list):
            # In a command's arguments, a flag names what follows it.
            flags = [name, *(item if isinstance(item, str) and item.startswith("--") else name for item in value)]
            return [self.value(item, flag) for item, flag in zip(value, flags, strict=False)]
        if _names_a_secret(name, value):
            self._remember(str(value))
            return HIDDEN
        if isinstance(value, str) and name.lower().endswith("authorization"):
            return self.text(_HEADER + value).removeprefix(_HEADER)
        return self.text(value) if isinstance(value, str) else value

    def learn(self, fields: Mapping[str, Json]) -> None:
        """Remember the secrets that these fields name. It reads no text, so it is far quicker than `value`."""
        for name, value in fields.items():
            if isinstance(value, dict):
                self.learn(value)
            elif _names_a_secret(name, value):
                self._remember(str(value))

    def known(self, text: str) -> str:
        """Hide the secrets found so far."""
        for secret in self.found:
            text = text.replace(secret, HIDDEN)
        return text

    def _named(self, line: str) -> str:
        return _compiled(_NAMED).sub(lambda found: self._hide(found) if _is_secret(found) else found[0], line)

    def _hide(self, found: re.Match[str]) -> str:
        group = found.lastgroup or "a"
        secret = found[group].rstrip(".)") if group == "bare" else found[group]
        if secret.startswith(("$", HIDDEN[:-1])):
            return found[0]
        self._remember(secret)
        start = found.start(group) - found.start()
        return found[0][:start] + HIDDEN + found[0][start + len(secret) :]

    def _remember(self, secret: str) -> None:
        self.has_hidden = True
        # A password such as "postgres" is also an ordinary word, and hiding every use of it would wreck the brief.
        if len(secret) >= _SHORTEST_REMEMBERED and _looks_random(secret) and len(self.found) < 1000:
            self.found[secret] = None


@remembered
def _is_clean(text: str) -> bool:
    """Whether a text shows no secret by itself. It may still repeat one that a redactor has met elsewhere."""
    return Redactor()._scan(text) == text


def redact(text: str) -> str:
    """The text with each key, token and password replaced by `[redacted]`."""
    return Redactor().text(text)


def _looks_random(value: str) -> bool:
    letters = any(char.isalpha() for char in value)
    return letters and (
        any(char.isdigit() or char in "!@#%^*+" for char in value) or (len(value) > 24 and value.isalnum())
    )


def _names_a_secret(name: str, value: Json) -> bool:
    if not _is_secret_name(name[-40:]) or not isinstance(value, (str, int)) or isinstance(value, bool):
        return False
    return len(str(value)) >= (8 if "token" in name.lower() else 3)


@remembered
def _is_secret_name(name: str) -> bool:
    return bool(_compiled(rf"(?i){_NAME}$").search(name))


def _is_secret(found: re.Match[str]) -> bool:
    """Tell `password=hunter2` from `password=form.password`, `token: str` and "the password is wrong"."""
    value, joint, name = found[found.lastgroup or "a"], found["joint"], found["name"].lower()
    quoted = found.lastgroup != "bare"
    value = value if quoted else value.rstrip(".)")
    if value.lower() in _PLACEHOLDERS or (value.startswith(("$", "<", "{{")) if quoted else _CODE.match(value)):
        return False
    start = found.start()
    as_flag = found.string[max(start - 2, 0) : start] == "--"
    if joint == " " and not as_flag:
        return _looks_random(value) and len(value) >= (6 if name.startswith("pass") else 16) and " " not in value
    if name.startswith(("token", "credential")):
        return len(value) >= 8 and " " not in value and (_looks_random(value) or found["name"].isupper())
    if quoted or as_flag or _looks_random(value) or (value.isdigit() and len(value) >= 4):
        return True
    # A bare word after the name is a secret in a settings file, and a variable in source code.
    in_settings = found["name"].isupper() or (joint in (": ", "=") and not found.string[found.end() :].strip())
    return in_settings and "is" not in joint and not found["bare"].endswith(")") and name not in value.lower()
