"""Splitting prose into sentences, and finding those that state a rule. The cues are English."""

import unicodedata
from collections.abc import Iterator

from passdown.contract.patterns import lazy_pattern

_SENTENCE_END = lazy_pattern(r"\s(?<=[.!?]\s)\s*")
# A full stop after one of these ends no sentence, or one that loses nothing by running on.
_ABBREVIATED = lazy_pattern(
    r"(?:\.\.|(?<![\w.])(?:(?:[A-Za-z]\.)+[A-Za-z]|Ph\.D|[DMJS]r|Mr?s|St|Prof|Inc|Ltd|Corp|Co|Gov|Sen|Dept|Fig"
    r"|(?i:vs|approx|incl|excl|esp|cf|dept|ref|acct))|^\d{1,3}|[A-Z][a-z]+ [A-Z])\.$"
)
# These often do end one, so what follows decides.
_MAY_BE_ABBREVIATED = lazy_pattern(
    r"(?i)(?<![\w.])(?:etc|no|nos|max|min|avg|est|vol|sec|art|env|jan|feb|aug|sept?|oct|nov|dec|mon|tue|thu|fri)\.$"
)
LIST_MARK = lazy_pattern(r"(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_LOOKALIKES = str.maketrans("’‘ʼ´‐‑", "''''--", "\u00ad\u200b\u2060\ufeff")
_LONGEST_RULE = 600
_LONGEST_WRAPPED_LINE = 125

# A clause that tells the listener what not to do, or what to do every time.
_COMMAND = lazy_pattern(
    r"(?:^|[,;:(—–] ?| - |\b(?:and|but|so|please|pls|just|also|then|remember to) )[*_\"“]*"
    r"(?:do not|don'?t|never|avoid|refrain from|always|only|make sure|be sure|ensure|stop \w+ing|stick (?:to|with)"
    r"|stay (?:on|in|within|under|out)"
    r"|keep (?!going|up\b|in mind|getting|seeing)|leave \S.{0,60} (?:alone|as is|un\w+ed)|limit \w"
    r"|(?:ask|check with|confirm with|tell) \w+ (?:first|before)|wait (?:for|until)|hold off|under no circumstances)"
)
_NO_SOMETHING = lazy_pattern(
    r"^(?:(?:and|but|also|please),? )?no (?!problem|worries|thanks|thank|need|idea|luck|rush|way|that|it\b|i\b|one\b)"
    r"(?!.*\b(?:found|was|were|is|are|has|have|had|named)\b)\w"
)
_OBLIGATION = lazy_pattern(
    r"\b(?:must(?! have (?:been|\w+(?:ed|en|ot|t))\b)(?! be (?:a|an|some|the reason|why)\b)|mustn'?t|shall"
    r"|should(?: not|n'?t| never| only| always)|you (?:cannot|can'?t|may not|may only|can only)"
    r"|not (?:be )?(?:allowed|permitted|authori[sz]ed)|(?:is|are) (?:strictly )?(?:forbidden|prohibited|banned"
    r"|mandatory"
    r"|off[- ]limits|out of scope|frozen|not to be|capped)|(?:has|have|needs?) to (?:stay|remain|be (?:under|below"
    r"|approved))"
    r"|(?:requires?|needs?) .{0,40}(?:approval|sign-?off|permission|consent|confirmation)"
    r"|(?:approval|sign-?off|permission) .{0,30}(?:required|needed)"
    r"|without (?:\S+ ){0,3}(?:approval|permission|asking|consent|confirmation|sign-?off)"
    r"|(?:no|not) (?:more|later|earlier|less|fewer) than|at most|(?:not|n't) (?:to )?exceed|only (?:if|after|when|once)"
    r"|(?:budget|limit|cap|deadline|maximum) (?:is|of) "
    r"|(?:i|we)(?: really| just)? (?:(?:do not|don'?t|never|only) want|want no)|(?:i|we)(?:'d| would) (?:rather"
    r"|prefer) not"
    r"|we(?: are|'re| will) not (?:going to )?(?:chang|touch|us|add|mov|support|upgrad|ship)\w+|we (?:never|always) )"
)
# These look like commands and limit nothing.
_NOT_A_COMMAND = lazy_pattern(
    r"\b(?:never ?mind|(?:do not|don'?t) (?:worry|hesitate|know|remember|recall|have|think|see|understand|mind|get)"
    r"|never (?:got|had|heard|saw|was|\w+ed)\b|(?:(?<=, )|(?<=\())never (?:\w{4,}ing|\w{2,}[^suia]s)\b"
    r"|only (?:\d|one\b|a\b|an\b|got|has|have|had|\w+ed\b|\w+[^s]s\b)"
    r"|always \w+(?:[^s]s|ed)\b|ha(?:ve|ving|d) to [^,.]{0,60} and wait"
    r"|(?:wants?|wanted|like|need|trying|just) to (?:make sure|be sure|ensure))"
)
_FORBIDS = lazy_pattern(
    r"^\W*(?:do not|don'?ts?|never|must(?: not)?|always|forbidden|prohibited|banned|not allowed|off[- ]limits"
    r"|out of scope|non-goals|(?:things|what) (?:to avoid|not to do)|avoid|(?:hard )?(?:rules|constraints|limits))\W*$"
)
_SCOPES = lazy_pattern(r"^\W*(?:in|on|for|when|whenever|while|if|during|before|after|until|unless|with|at)\b|^[\w-]+:$")
_MERE_LABELS = frozenset("also important instructions note notes remember requirements steps tasks tips todo".split())
_TAKES_BACK = lazy_pattern(r"(?:\w+,? )?(?:scratch|forget|ignore|disregard) (?:what i|my|the rule|that)[^,;:]*$")
_COMMENT = lazy_pattern(r"<!--[^<>]{0,4000}-->")
# People leave the question mark off.
_INVERTED = lazy_pattern(r"(?:is|are|would|does)n't |don't (?:we|i|they) |shouldn't (?!be |have )\w+ (?:\w+ )?be ")
_ASKS_FOR_ACTION = lazy_pattern(r"^(?:\w+,? )?(?:can|could|would|will) you\b")
_MACHINE_OUTPUT = lazy_pattern(
    r"^(?:>|// |\$ |#{1,6} |<[/\w]+>$|[\w.]*(?:Error|Exception|Warning)\b ?[:(]|File \"|\||[{}\[\]])"
)


def prose_lines(text: str) -> Iterator[str]:
    """The lines outside code blocks, with hard-wrapped sentences joined up again."""
    fenced = False
    held = last = ""
    for raw in text.splitlines():
        line = raw.strip()
        if line.startswith(("```", "~~~")):
            fenced ^= line.count("```") != 2
            line = ""
        elif fenced:
            continue
        wrapped = 40 < len(last) < _LONGEST_WRAPPED_LINE and last[-1] not in ".!?:" and line[:1].islower()
        if wrapped and len(held) < _LONGEST_RULE:
            held = f"{held} {line}"
        else:
            if held:
                yield held
            held = line
        last = line
    if held:
        yield held


def split_line(line: str) -> list[str]:
    """One line's sentences, without its list marker."""
    mark = LIST_MARK.match(line)
    return split_sentences(line[mark.end() :] if mark else line)


def split_sentences(line: str) -> list[str]:
    parts, start = [], 0
    for gap in _SENTENCE_END.finditer(line):
        end = gap.start()
        if line[end - 1] == ".":
            ending, following = line[max(start, end - 24) : end], line[gap.end() : gap.end() + 1]
            if _ABBREVIATED.search(ending) or (not following.isupper() and _MAY_BE_ABBREVIATED.search(ending)):
                continue
        parts.append(line[start:end])
        start = gap.end()
    return [*parts, line[start:]]


def sentences(text: str) -> list[str]:
    """The sentences of a text, word for word. Code blocks are left out."""
    return [sentence for line in prose_lines(text) for sentence in split_line(line) if sentence]


def plain(sentence: str) -> str:
    """The form that cues are matched against."""
    if not sentence.isascii():  # No-break spaces, curly apostrophes and full-width letters.
        sentence = unicodedata.normalize("NFKC", sentence.translate(_LOOKALIKES))
    words = sentence.lower().replace("**", "")
    return " ".join(words.split()) if "  " in words or "\t" in words else words


def states_rule(sentence: str) -> bool:
    if not 8 <= len(sentence) <= _LONGEST_RULE or " " not in (words := plain(sentence)):
        return False
    if (words.endswith("?") or _INVERTED.match(words)) and not _ASKS_FOR_ACTION.match(words):
        return False
    if _OBLIGATION.search(words) or _NO_SOMETHING.match(words):
        return True
    return bool(_COMMAND.search(words) and _COMMAND.search(_NOT_A_COMMAND.sub("", words)))


def rule_sentences(text: str) -> list[str]:
    """The sentences that forbid, require or limit something, word for word and without repeats.

    One in a list comes with the list's heading, since "In production:" or "Never touch:" is half of what it says.
    """
    found: list[str] = []
    heading, binds, listed = "", False, False
    for line in prose_lines(_COMMENT.sub("", text) if "<!--" in text else text):
        is_item = bool(LIST_MARK.match(line))
        if heading and is_item and (binds or any(map(states_rule, split_line(line)))):
            if listed and len(found[-1]) + len(line) < _LONGEST_RULE:
                found[-1] += f"\n{line}"
            else:
                found.append(f"{heading}\n{line}")
            listed = True
            continue
        if heading and is_item and not line.rstrip("*").endswith(":"):
            continue
        parts = split_line(line)
        if not _MACHINE_OUTPUT.match(line):
            found += [part for part in parts if states_rule(part) and not _TAKES_BACK.match(plain(part))]
        heading, listed = _heading_in(line, parts[-1]), False
        binds = bool(heading) and (states_rule(heading) or bool(_FORBIDS.search(plain(heading))))
    return [rule for rule in dict.fromkeys(found) if not rule.rstrip("*").endswith(":")]


def _heading_in(line: str, last_sentence: str) -> str:
    """What opens a list and bears on its items. A heading such as "Notes" does not."""
    is_title = line.startswith("#") or (line.startswith("**") and line.endswith("**"))
    heading = line.lstrip("# ") if is_title else last_sentence if line.rstrip("*").endswith(":") else ""
    words = plain(heading)
    scopes = _SCOPES.search(words) and words.strip(":") not in _MERE_LABELS and not words.endswith("either:")
    return heading if scopes or states_rule(heading) or _FORBIDS.search(words) else ""
