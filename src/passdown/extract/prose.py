"""Splitting prose into sentences, and finding those that state a rule. The cues are English."""

import re
import unicodedata
from collections.abc import Iterator

_SENTENCE_END = re.compile(
    r"\s(?<=[.!?]\s)(?<!\.\.\.\s)(?<!\be\.g\.\s)(?<!\bi\.e\.\s)(?<!\b(?:vs|[DM]r|Ms)\.\s)(?<!\bM[rs]s\.\s)\s*"
)
_LIST_MARK = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_LOOKALIKES = str.maketrans("’‘ʼ´‐‑", "''''--", "\u00ad\u200b\u2060\ufeff")
_LONGEST_RULE = 600
_LONGEST_WRAPPED_LINE = 125

# A clause that tells the listener what not to do, or what to do every time.
_COMMAND = re.compile(
    r"(?:^|[,;:(—–] ?| - |\b(?:and|but|so|please|pls|just|also|then|remember to) )[*_\"“]*"
    r"(?:do not|don'?t|never|avoid|refrain from|always|only|make sure|be sure|ensure|stop \w+ing|stick (?:to|with)"
    r"|stay (?:on|in|within|under|out)"
    r"|keep (?!going|up\b|in mind|getting|seeing)|leave \S.{0,60} (?:alone|as is|un\w+ed)|limit \w"
    r"|(?:ask|check with|confirm with|tell) \w+ (?:first|before)|wait (?:for|until)|hold off|under no circumstances)"
)
_NO_SOMETHING = re.compile(
    r"^(?:(?:and|but|also|please),? )?no (?!problem|worries|thanks|thank|need|idea|luck|rush|way|that|it\b|i\b|one\b)"
    r"(?!.*\b(?:found|was|were|is|are|has|have|had|named)\b)\w"
)
_OBLIGATION = re.compile(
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
_NOT_A_COMMAND = re.compile(
    r"\b(?:never ?mind|(?:do not|don'?t) (?:worry|hesitate|know|remember|recall|have|think|see|understand|mind|get)"
    r"|never (?:got|had|heard|saw|was|\w+ed)\b|only (?:\d|one\b|a\b|an\b|got|has|have|had|\w+ed\b|\w+[^s]s\b)"
    r"|always \w+(?:[^s]s|ed)\b"
    r"|(?:wants?|wanted|like|need|trying|just) to (?:make sure|be sure|ensure))"
)
_ASKS_FOR_ACTION = re.compile(r"^(?:\w+,? )?(?:can|could|would|will) you\b")
_MACHINE_OUTPUT = re.compile(
    r"^(?:>|\$ |#{1,6} |<[/\w]+>$|[\w.]*(?:Error|Exception|Warning)\b ?[:(]|File \"|\||[{}\[\]])"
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
    mark = _LIST_MARK.match(line)
    return _SENTENCE_END.split(line[mark.end() :] if mark else line)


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
    if words.endswith("?") and not _ASKS_FOR_ACTION.match(words):
        return False
    if _OBLIGATION.search(words) or _NO_SOMETHING.match(words):
        return True
    return bool(_COMMAND.search(words) and _COMMAND.search(_NOT_A_COMMAND.sub("", words)))


def rule_sentences(text: str) -> list[str]:
    """The sentences that forbid, require or limit something, word for word and without repeats."""
    found: list[str] = []
    listing = False
    for line in prose_lines(text):
        if listing and _LIST_MARK.match(line) and len(found[-1]) < _LONGEST_RULE:
            # "Never touch:" means nothing without the list under it.
            found[-1] += f"\n{line}"
            continue
        listing = False
        if _MACHINE_OUTPUT.match(line):
            continue
        parts = split_line(line)
        found += filter(states_rule, parts)
        listing = line.rstrip("*").endswith(":") and found[-1:] == parts[-1:]
    return [rule for rule in dict.fromkeys(found) if not rule.rstrip("*").endswith(":")]
