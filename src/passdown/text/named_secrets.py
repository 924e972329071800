"""Finding the values that stand beside a name such as `password`, in settings, markup, code and prose."""

import re
from collections.abc import Iterator
from functools import cache

from passdown.text.secret_names import (
    HINTS,
    Suggests,
    is_made_of_words,
    is_more_than_a_word,
    looks_generated,
    suggestion_of,
)

HIDDEN = "[redacted]"

_QUOTE = r"""\\?["']"""
_JOINTS = {
    # A list of names and values, as in Kubernetes, ECS or a .NET settings file.
    "paired": rf"(?:{_QUOTE})?,?(?:\s|\\n){{1,40}}(?:{_QUOTE})?(?i:value)(?:{_QUOTE})?[ \t]*[:=][ \t]*"
    rf"|{_QUOTE},{_QUOTE}(?i:value){_QUOTE}:",
    "block": r":[ \t]*[|>][-+]?[ \t]*\r?\n[ \t]+",
    "typed": r": ?(?:str|[Ss]tring|SecretStr) ?= ?",
    "set": rf"(?:{_QUOTE}\]?|\]|\*\*|`)?[ \t]{{0,60}}"
    r"""(?::=|=>|[?]?=(?!=)|:(?!:)|=(?==?\w*[^\w\s"']))(?:\*\*(?= ))?[ \t]{0,60}""",
    "element": r"(?: [^<>\n]{0,100})?>(?:<!\[CDATA\[)?(?=[^<\s][^<\n]{0,2000}(?:</|\]\]>))",
    "argument": rf"(?:{_QUOTE}, ?|\()(?={_QUOTE})",
    "cell": r"(?:\*\*|`)? *\| *",
    "said": r" (?:for \S{1,40} )?(?:is|was|to):? (?:now )?",
    "space": r"[ \t]{1,60}",
}
_VALUE = (
    r"""\\"(?P<escaped>(?:[^"\\\n]|\\[^"\n]){3,10000}?)\\"(?![^\s,;)\]}\\"/>.])"""
    r"""|"(?P<double>(?:[^"\\\n]|\\.){3,10000})"(?![^\s,;)\]}\\"'/>.`<])"""
    r"""|'(?P<single>[^'\n]{3,10000})'(?![^\s,;)\]}\\"/>.`<])"""
    r"""|`(?P<ticked>[^`\n]{3,10000})`(?![^\s,;)|.*\\"])"""
    r"""|(?P<bare>\S{3,10000})"""
)
_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
_FIRST_WORDS = ("api ", "access ", "private ", "secret ", "signing ", "encryption ", "license ")
_REFERENCE = (
    r"""[*.•xX]+|\$(?:[A-Z_][A-Z\d_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d)|%\w+%|%(?:\(\w+\))?s|<[A-Za-z_ -]+>?|\{[a-z_.]*\}"""
    r"""|\$\{[A-Za-z_][\w.]*(?:\}|:[-?].*)|\$?\{\{(?: .*|[\w.]*(?:\}\})?)|\$\([a-z_]+(?: .*|\))?|["'`\\]+"""
)
_EXPRESSION = (
    r"(?:[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]|[(\[<])|[.~]{0,2}/|[(\[{*&])"
    r"""[\w.()\[\]{}<>'"\\,:=/$*?!-]*"""
)
_TYPE = r"(?:[A-Z][a-z]*\d*){1,4}(?:Array|Buffer|Bytes|Key|Key[Pp]air)(?:\[\])?"
_PLACEHOLDERS = frozenset(
    "none null nil true false yes str string bytes undefined required optional "
    "password secret token bearer basic".split()
)
_CLOSERS = ".,:;)]}\"'`"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


@cache
def _after_name() -> re.Pattern[str]:
    joints = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _JOINTS.items())
    return re.compile(rf"(?P<rest>[A-Za-z0-9_-]{{1,60}}+)(?P<joint>{joints})(?:{_VALUE})")


def find(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    """Where each secret starts and ends, in order."""
    done = 0
    for place in sorted(place for hint in HINTS for place in _places(hint, lowered)):
        if place < done or not (word := _compiled(r"[A-Za-z0-9_-]{1,60}").match(text, place)):
            continue
        done = word.end()
        lead = lowered[max(0, place - 70) : place]
        start = place - len(lead) + len(lead := lead.rstrip(_NAME_LETTERS))
        if lead.endswith(_FIRST_WORDS):
            start -= len(next(filter(lead.endswith, _FIRST_WORDS)))
        name = text[start:done]
        # In a URL, even these two name a secret.
        in_query = name in ("key", "signature") and text[start - 1 : start] in ("?", "&")
        suggests = Suggests.PERHAPS if in_query else suggestion_of(name)
        if suggests and (found := _after_name().match(text, place)) and (span := _secret(found, start, suggests)):
            done = span[1]
            yield span


def _places(hint: str, text: str) -> Iterator[int]:
    place = text.find(hint)
    while place >= 0:
        yield place
        place = text.find(hint, place + 1)


def _secret(found: re.Match[str], name_start: int, suggests: Suggests) -> tuple[int, int] | None:
    """Tell `password=hunter2` from `password=form.password`, `token: str` and "the password is wrong"."""
    text, form = found.string, found.lastgroup or "bare"
    name = text[name_start : found.end("rest")]
    joint = next(kind for kind in _JOINTS if found[kind] is not None)
    before = text[max(0, name_start - 500) : name_start].rpartition("\n")[2]
    start, end = found.span(form)
    ends_line = text[end : end + 1] in ("", "\n", "\r")
    is_setting = ends_line and (joint in ("paired", "block") or before.strip(" \t-#*>") in ("", "export", "set", "ENV"))
    is_variable = name.isupper() and found["joint"] == "="
    if form == "bare":
        end = start + _length(
            found[form], joint, before, is_whole=is_setting and (is_variable or " =" not in found["joint"])
        )
    value = text[start:end]
    if _stands_for_one(value) or (name == "PWD" and value[:1] in "/~"):
        return None
    if form == "bare" and _is_code(value, is_variable):
        return None

    if suggests is Suggests.PERHAPS:
        is_secret = looks_generated(value) and joint not in ("space", "said", "argument")
    elif joint in ("space", "cell") and not name.startswith("--"):
        least = 6 if "pass" in name.lower() else 16
        is_secret = is_more_than_a_word(value) and len(value) >= least and " " not in value
    elif joint == "argument":
        is_secret = is_more_than_a_word(value) and " " not in value and not suggestion_of(value) and len(value) >= 6
    elif suggests is Suggests.TOKEN:
        is_secret = len(value) >= 8 and " " not in value and (is_more_than_a_word(value) or name.isupper())
    elif form != "bare" or joint in ("space", "element", "block") or is_more_than_a_word(value):
        is_secret = True
    else:
        # A bare word after the name is a secret in a settings file, and a variable in source code.
        in_settings = name.isupper() or joint == "paired" or (ends_line and found["joint"].rstrip() in (":", "="))
        is_plain = joint != "said" and text[end : end + 1] not in (")", ",") and name.lower() not in value.lower()
        is_secret = (value.isdigit() and len(value) >= 4) or (in_settings and is_plain)
    return (start, end) if is_secret else None


def _length(value: str, joint: str, before: str, *, is_whole: bool) -> int:
    """How much of the text up to the next space is the value. A password can hold any mark, so in doubt it all is."""
    if joint == "element":
        return len(re.split(r"</|\]\]>", value, maxsplit=1)[0])
    if is_whole and not (value[-1] in ",;" and is_made_of_words(value)):
        return len(value)
    ends = []
    if '"' in before:  # It is inside a string.
        ends.append(r'\\[nr]|\\?"(?:[,:\]})]|$)')
    if before.endswith(("?", "&")):
        ends.append(r"&[\w.-]+=")
    if before.endswith((";", "; ")) or before.lower().endswith("cookie: "):
        ends.append(r";[A-Za-z]{3}[\w ]*(?:=|$)")
    if ends:
        value = _compiled("|".join(ends)).split(value, maxsplit=1)[0]
    return max(len(value.rstrip(_CLOSERS)), len(value) - 3 if looks_generated(value) else 0)


def _stands_for_one(value: str) -> bool:
    return (
        len(value) < 3
        or value.lstrip("\"'`\\").startswith(HIDDEN[:4])
        or value.lower() in _PLACEHOLDERS
        or bool(_compiled(_REFERENCE).fullmatch(value) or _compiled(_REFERENCE).fullmatch(value + "}"))
    )


def _is_code(value: str, is_variable: bool) -> bool:
    is_short_call = _compiled(r"[a-z_.]+[(\[][a-z_]*[)\]]?").fullmatch(value)
    if not is_variable and _compiled(_TYPE).fullmatch(value):
        return True
    if is_variable and not value.startswith(("/", "./", "~/", "os.", "process.")):
        return False
    return bool(is_short_call or (_compiled(_EXPRESSION).fullmatch(value) and is_made_of_words(value)))
