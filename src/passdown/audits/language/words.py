"""The words that say what a sentence is about, as opposed to how strongly it says it."""

import re
from functools import lru_cache

from passdown.audits.language.typography import usual_characters
from passdown.text.terms import stem

_UNDERSCORED = re.compile(r"(?<!\w)_{1,2}([^_\n]{1,80})_{1,2}(?!\w)")
_CONTRACTION = re.compile(
    r"\b(?:can'?t|cannot|won'?t(?= )|shan't"
    r"|(?:do|does|did|is|are|was|were|has|have|had|could|should|would|must|need)n'?t)\b"
    r"|(?<=\w)'(?:re|ve|ll|m|d)\b|(?<=\bit)'s\b|(?<=\bthat)'s\b|(?<=\bthere)'s\b"
)
_SPELT_OUT = {"can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not", "wont": "will not"}
_SPELT_OUT |= {
    "shan't": "shall not",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'m": " am",
    "'d": " would",
    "'s": " is",
}
_PHRASES = {
    "approval": r"sign(?:s|ed|ing)?[- ]?off|go-ahead|green[- ]?light\w{0,3}|thumbs[- ]up|(?<='s )(?:ok|okay|yes)",
    "backup": r"back(?:s|ed|ing)?[- ]up",
    "disable": r"(?:turn|switch|shut)(?:s|ed|ing|ting)? (?:off|down)",
    "enable": r"(?:turn|switch)(?:s|ed|ing)? on",
    "publish": r"go(?:es|ing)? (?:live|public)",
    "send": r"go(?:es|ing)? out|(?:give|giving|given|gave|hand|handing) out",
    "revert": r"roll(?:s|ed|ing)?[- ]?back",
    "contact": r"reach(?:es|ed|ing)? out",
}
_PHRASE = re.compile(r"\b(?:" + "|".join(f"(?P<{word}>{forms})" for word, forms in _PHRASES.items()) + r")\b")
_WORD = re.compile(r"[^\W\d_]{2,40}")

FUNCTION_WORDS = frozenset(
    """a about above after again against all also am an and any anyone anything are around as at be because been
    before being below between both but by can could did do does doing done down during each either else
    ever every everyone everything for from further had has have having he her here hers him his how
    however i if in inside instead into is it its itself just may me might more most much must my neither
    never no nobody none nor not nothing now of off on once one only onto or other our ours out over own
    per same shall she should since so some someone something somewhere still such than that the their
    them then there these they this those though although through till to too under unless until up upon
    us very via was we were what whatever when whenever where whether which while who whom whose why will
    with within without would yet you your yours""".split()
)
# These carry force, certainty or manners, which are compared apart from the subject.
_MANNER = """absolutely according acceptable actually advise advisable aim allow already always anyway apparently
    appear attempt avoid ban believe best better cap case certain certainly choose chose chosen
    circumstance condition consider critical crucial currently decide decision definitely discourage due
    encourage ensure essential etc exceed except exception feel fine first forbid forbidden free fyi get
    given go goes going gone good got guess hard idea ideally imperative important keep kept kindly known
    least less let like likely limit made make mandatory max maximum maybe min minimum necessary need nice
    note obligatory obtain ok okay opt optional ought perhaps permit pick please pls possible possibly
    prefer preferably prerequisite presumably prior probably prohibit really reason recommend refrain
    remain remember require requirement restrict rule said say seem simply stay strictly suggest supposed
    sure suspect take taken thank thing think thought try unclear unconfirmed unverified use usually vital
    wait want well went worth"""
# Each line is read as its first word.
_SYNONYMS = """approve approval authorise authorize authorisation authorization permission consent clearance countersign
    delete remove erase wipe purge destroy discard deletion removal
    change modify edit alter touch amend adjust modification unchanged untouched unmodified rewrite
    send sent share disclose reveal forward transmit expose divulge distribute
    deploy deployment rollout release ship launch
    customer client buyer
    buy bought purchase
    pay paid payment
    spend spent cost budget expenditure
    verify confirm check validate verification confirmation
    fix repair resolve solve
    start begin began begun commence
    finish complete completion
    notify inform tell told alert
    raise increase bump higher
    reduce decrease lower fell fall drop dip decline
    restart reboot
    sign signature
    call phone ring
    production prod
    database db
    repository repo
    config configuration
    document doc docs documentation
    external outside
    employee staff
    child children kid
    run ran execute
    write wrote written
    build built
    find found
    give gave
    leave left
    hold held
    break broke broken
    freeze froze frozen
    lose lost
    sell sold
    cancel cancellation
    store save
    doctor physician
    lawyer attorney counsel solicitor
    reply respond response answer
    bug defect
    move migrate migration relocate
    ask request enquire inquire
    show display
    hire recruit
    refund reimburse
    error fault
    photo picture image photograph
    car vehicle
    price pricing fee rate
    end expire
    delay postpone defer
    stop halt cease abort
    add include attach
    discuss talk mention
    email mail
    enter entry access
    medicine medication drug
    vendor supplier
    together simultaneously"""

_FOREIGN_WORDS = frozenset(
    """el los las una que por para con del es sin hasta nunca debe le les des est pas une dans pour avec sur ne
    jamais doit der das und nicht ist ein eine mit für ohne bitte den nie muss darf il che non per della
    sono deve não uma com sem het een niet van voor zonder moet och inte att nie się jest bir ve için yang
    dan tidak la de en et du""".split()
) - {"per", "non"}


def plain(text: str) -> str:
    """The form that cues are matched against: lower case, with contractions spelt out and no emphasis marks."""
    text = usual_characters(text).lower().replace("’", "'").replace("*", "").replace("`", "")
    text = _UNDERSCORED.sub(r"\1", text) if "_" in text else text
    return " ".join(_CONTRACTION.sub(_spell_out, text).split())


def _spell_out(found: re.Match[str]) -> str:
    return _SPELT_OUT.get(found[0]) or found[0].replace("'", "").removesuffix("nt") + " not"


@lru_cache(maxsize=1)
def _meanings() -> dict[str, str]:
    meanings = dict.fromkeys(map(stem, _MANNER.split()), "")
    for line in _SYNONYMS.splitlines():
        roots = [stem(word) for word in line.split()]
        meanings |= dict.fromkeys(roots, roots[0])
    return meanings


def term(word: str) -> str:
    """The stem that a lower-case word shares with its other forms and near synonyms. Empty if it names no subject."""
    if word in FUNCTION_WORDS:
        return ""
    root = stem(word)
    return _meanings().get(root, root)


def term_list(words: str) -> list[str]:
    """The terms of plain text, in order."""
    joined = _PHRASE.sub(lambda found: found.lastgroup or "", words)
    return [found for word in _WORD.findall(joined) if (found := term(word))]


def terms(words: str) -> frozenset[str]:
    return frozenset(term_list(words))


def share(part: frozenset[str], whole: frozenset[str]) -> float:
    """How much of `part` is in `whole`, from 0 to 1."""
    return len(part & whole) / len(part) if part else 0.0


def is_english(text: str) -> bool:
    """False only on evidence: a terse note with no grammar at all is read as English."""
    return _reads_as_english(text[:4000])


@lru_cache(maxsize=256)
def _reads_as_english(text: str) -> bool:
    words = _WORD.findall(text.lower())
    letters = "".join(words)
    if not letters.isascii() and sum(letter > "\u024f" for letter in letters) > 0.3 * len(letters):
        return False
    foreign = sum(map(_FOREIGN_WORDS.__contains__, words))
    return foreign < 2 or foreign <= sum(word in FUNCTION_WORDS for word in words)
