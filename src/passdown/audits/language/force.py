"""How strongly a clause binds: must, should, may, or a mere remark. Every function takes plain text."""

import re
from enum import IntEnum

from passdown.audits.language.words import FUNCTION_WORDS


class Force(IntEnum):
    REMARK = 0
    MAY = 1
    SHOULD = 2
    MUST = 3


_OPENING = (
    r"(?:^|[,;:(—–] ?| - |\b(?:and|but|so|please|pls|just|also|then|kindly|remember to"
    r"|(?:said|asked|told|instructed)(?: \w+)?(?: to)?) )"
    r"[\"“'_]?"
)
_ASSENT = (
    r"(?:approv|sign[- ]?off|permission|consent|authori[sz]ation|confirmation|clearance|review|signature|go-ahead)"
)
_HARD = re.compile(
    _OPENING
    + r"(?:do not|never|not to|remember to|refrain from|always|only|make (?:sure|certain)|be sure|ensure|stop \w+ing"
    r"|stick (?:to|with)|stay (?:under|below|within|away|out|off|inside)|steer clear|hands off"
    r"|keep (?!an eye|going|up\b|in mind|getting|seeing)"
    r"|leave \S.{0,60} (?:alone|as (?:it |they )?(?:is|are)|untouched|unchanged|in place|intact|out)"
    r"|leave \S.{0,60} (?:(?:off|on)(?:line)?|running|open|closed|shut|(?:un)?locked|(?:dis|en)abled|(?:dis)?connected"
    r"|unplugged|empty|blank|down|up|paused|stopped|where (?:it is|they are))(?=$|,| (?:until|for|while|during)\b)"
    r"|(?:limit|cap|restrict) \w"
    r"|wait (?:for|until|till)|hold\b.{0,60}\b(?:until|till|pending|off)|hold off)"
    r"|^(?:(?:and|but|also|please|absolutely|strictly),? )?(?:no|nothing"
    r"|nobody) (?!.*\b(?:found|was|were|has|have|had|named|exists?|yet|came|showed|failed|matched|returned|appeared"
    r"|occurred|happened|replied|changed|passed|arrived|responded|detected|recorded|reported)\b)"
    r"(?!(?!.*\b(?:allowed|permitted|to be|until|unless|without)\b)[^,]*\b(?:is|are)\b)\w"
    r"|\b(?:must|shall|mandatory|compulsory|obligatory|obliged|obligated|forbid\w*|prohibit\w*|banned|barred"
    r"|disallowed|illegal"
    r"|off[- ]limits|out of (?:scope|bounds|the question)|non-negotiable|unacceptable|no-go|under embargo|embargoed"
    r"|(?:has|have|needs?|got|required|(?:is|are) (?:not|never|only)) to (?!say|admit|see this|love|laugh)\w+"
    r"|you are to \w+"
    r"|(?:is|are|be|remains?) (?:\w+ )?(?:required|needed|necessary|essential|imperative|vital|capped|restricted"
    r"|reserved for|limited to"
    r"|frozen(?! in)|locked|blocked (?:until|on|by|pending)|on hold|gated|subject to|contingent|conditional"
    r"|due (?:by|no later|before)|read-only)"
    r"|(?:is|are) (?:critical|crucial|important) (?:that|to|not)|requir(?:e|es|ing|ement)|prerequisite|precondition"
    rf"|needs? .{{0,50}}{_ASSENT}\w*|needs? .{{1,60}} (?:before|first)|you (?:will )?need an?"
    rf"|{_ASSENT}\w* (?:\w+ )?(?:required|needed|first)"
    r"|may (?:not|never|only)(?! (?:have|know)\b)|can only"
    r"|can not(?! (?:wait|believe|thank|be (?:right|true|good|correct)))|should (?:never|only|always)"
    r"|deal-?breaker|a must|off the table|red line|strictly|verboten|(?:is|are) to (?:be|stay|remain)"
    r"|(?:is|are) closed to"
    r"|(?:nobody|no one|nothing) (?:but|except|other than)"
    r"|will not (?:go (?:above|over|below|beyond)|accept|allow|tolerate|approve|pay)"
    r"|(?:is|are) only (?:allowed|permitted|valid|available|to)"
    r"|(?:not|never) (?:be )?(?:allowed|permitted|authori[sz]ed|accepted|acceptable|eligible|an option|ok|okay)"
    r"|do(?:es)? not qualify"
    r"|(?:under|in|on|at) no (?:circumstances?|account|case|point|time)|at all times|no exceptions"
    r"|hard (?:limit|cap|stop|deadline|rule)"
    r"|(?:no|not) (?:more|later|earlier|less|fewer|longer|higher|larger|sooner) than|at (?:the )?(?:most|latest)"
    r"|(?:be|keep|use|wait|allow|leave) .{0,30}at least|not (?:to )?exceed"
    r"|only (?:if|after|when|once|with|for|by|from|during|on)"
    r"|only (?:\w+ ){1,4}(?:can|may|(?:is|are) (?:allowed|permitted))"
    r"|(?:budget|limit|cap|ceiling|deadline|maximum|minimum|max)(?: \w+){0,4}(?: is| of|:)|tops$|max$"
    r"|(?:do(?:es)? not|never|only) wants?|refuses? to|insists?"
    r"|(?:stays?|remains?) (?:out of|as (?:it )?is|as they are|the same|put|unchanged|untouched|private|confidential)"
    r"|we (?:are|will) not (?:going to |be )?(?!sure|able|aware|certain|seeing|getting|happy|done|ready)\w+"
    r"|we (?:never|always) "
    r"|we do not (?:use|ship|allow|support|accept|share|offer|store|sell|deploy|discount))\b"
)
_IDIOM = re.compile(
    r"\b(?:never ?mind|do not (?:worry|bother|hesitate|know|remember|recall|have(?! to)|think|see|understand|mind|get"
    r"|care)"
    r"|(?:has|have|had) never\b|never (?:got|had|heard|saw|was|thought|knew|been|seen|came|\w+ed)\b"
    r"|only (?:\d|one\b|a\b|an\b|got|has|have|had|(?!allowed|permitted)\w+ed\b(?!.{0,40}\b(?:may|can|are allowed)\b))"
    r"|always \w+(?:[^s]s|ed)\b"
    r"|(?:wants?|wanted|like|need|trying|just) to (?:make sure|be sure|ensure)"
    r"|must (?:have (?:been|\w+(?:ed|en|ot|t))\b"
    r"|be (?:\w+ing|a|an|some|so|very|really|the reason|why|tired|exhausted|busy|hard|tough|nice)\b|say|admit|confess"
    r"|know|think|wonder|feel|love|hate|(?:get|hear|see) (?:this|that|a lot|lots))|should (?:never|not) have \w+"
    r"|no (?:problem|worries|thanks|thank|need|idea|luck|rush|way|hurry|pressure|wonder|doubt|clue|news|answer|reply"
    r"|response|change in)"
    r"|(?:i|we|he|she|they|user|customer) (?:\w+ )?can not (?:\w+ly )?(?:find|see|remember|recall|tell|say|seem|get"
    r"|access|log|reproduce|figure|talk|open|locate|confirm|verify|be sure|rule)"
    r"|(?:i|he|she) (?:\w+ )?(?:needs?|has|have) to|keep (?:me|us) (?:posted|updated|informed))"
)
_WAIVED = re.compile(
    r"\b(?:optional|not (?:strictly |really )?(?:required|necessary|needed|mandatory|essential"
    r"|a (?:blocker|requirement|must|hard))"
    r"|(?:do|does) not (?:need|have to|require)|need not|no need|no longer (?:required|needed|necessary|applies)"
    r"|non-?blocking"
    r"|at your discretion|up to you|if you (?:like|want|wish|feel))\b"
)
_SOFTENED = re.compile(
    r"\b(?:ideally|preferabl[ey]|prefer(?:s|red|ence|ably)?|would (?:rather|like it)|recommend\w*|suggest(?:ed|ion)"
    r"|(?:i|we) suggest"
    r"|encourag\w+|discourag\w+|advis(?:ed|able)|(?:is|only|merely) advisory|consider(?:ing)?|think about"
    r"|try(?:ing)? (?:to|not|and)"
    r"|attempt to|aim(?:s|ing)? (?:for|to)|strive"
    r"|(?:if|where|when|wherever|whenever|as far as|as much as) (?:at all )?(?:possible|feasible|practical|convenient"
    r"|you can|time (?:allows|permits))"
    r"|if you (?:have|get) (?:the |a )?(?:time|chance)|nice[- ]to[- ]have"
    r"|(?:would|might|may|could) be (?:\w+ )?(?:nice|good|great|wise|helpful|best|better|ideal|useful|appreciated"
    r"|prudent|sensible)"
    r"|(?:good|best|bad) (?:idea|practice|effort|avoided)|(?:best|better|wise|helpful) (?:to|not|if)"
    r"|worth (?:\w+ing|a|it)"
    r"|(?:may|might) (?:want|wish|like)"
    r"|usually|generally|typically|normally|in general|as a rule of thumb|guideline|desirable|hopefully"
    r"|hop(?:e|es|ing) (?:to|for)|frowned"
    r"|probably|perhaps|maybe|be (?:careful|mindful|cautious)|(?:keep|bear) in mind|minimi[sz]e|sparingly|invited to"
    r"|a (?:plus|bonus)|not (?:ideal|great|the best)|keep an eye|appreciated|mostly|it helps|not really|roughly"
    r"|give or take|where you can"
    r"|unless (?:necessary|needed|you (?:have|need) to)|within reason|no harm in|does not hurt"
    r"|(?:a|the|our|rough|soft) (?:target|goal) (?:is|of)|soft (?:limit|target|cap))\b"
)
_SHOULD = re.compile(r"\b(?:should|ought|supposed to|expected to|avoid)\b")
_FIRM_ADVICE = re.compile(r"\b(?:should not|ought not)\b|^(?:\w+,? )?avoid\b")
# Too weak to mark a rule alone, but enough to show that a rewording still restricts something.
_LIMITING = re.compile(
    r"\b(?:only|solely|exclusively|within|or (?:less|fewer|under|below|above|more|later|earlier|\w+er)|up to|due"
    r"|freeze|frozen|zero|ban|remember to"
    r"|first|at least|limit\w*|max\w*|min|minimum|cap|ceiling|deadline|depends? on|hinges? on|pending|await\w*|waits?"
    r"|needs?|not|no|never|nothing|nobody"
    r"|exactly|alone|sole|stays?|remains?|secret|confidential|private|exclud\w+|rule[sd]? out|until|unless|before"
    r"|once|provided"
    r"|as long as|gates?|blocks|blocker)\b"
)
_NARROWS = re.compile(
    r"\b(?:only|solely|exclusively|exactly as|stays?|throughout"
    r"|(?:is|are) (?:not (?:part of|in scope)|excluded|exempt))\b"
    r"|\bfirst$|^(?:please )?(?:exclude|skip|omit|ignore|preserve|retain|leave out|redact|anonymi[sz]e)\b"
    r"|^(?:any|all|every)\w* .{0,60}\b(?:go(?:es)? (?:through|via|past)|needs?)\b"
)
_BEFORE_REASON = re.compile(r" (?:because|since|given that|so that) |, as (?:it|they|the|we) ")
_MAY = re.compile(
    r"\b(?:may|can|could|might|feel free|free to|welcome to|allowed|permitted|(?:is|are) (?:fine|ok|okay|acceptable))\b"
)

_VERBS = frozenset(
    """accept add address administer allow answer apply approve archive arrange ask assign attach back block book
    bring build buy call cancel change charge check choose cite clean clear close collect commit complete
    confirm contact continue convert copy create cut delete deliver deploy disable do document draft drop
    edit email enable encrypt escalate exclude export file fill find finish fix follow forward generate
    get give go grant hand handle have hire hold implement import include inform install investigate
    invite issue keep launch leave let limit list load lock log look make mark mask merge migrate move
    notify obtain offer open order pause pay pick pin place plan post prepare print proceed process
    publish pull push put quote raise read rebook record redact reduce refactor refund reject release
    remove rename renew replace reply report request reschedule reserve reset respond restart restore
    retry return revert review rewrite roll rotate run save schedule search secure seek select sell send
    set share ship show sign skip spend start stay stop store submit summarise summarize switch take talk
    tell test transfer translate treat turn update upgrade upload use validate verify wait wear wire write""".split()
)
_LEAD_IN = re.compile(
    r"(?:(?:please|pls|also|and|but|then|just|now|first|next|so|(?:can|could|would|will) you),? ){0,3}"
)
_LEADING_CONDITION = re.compile(r"(?:before|after|if|when|once|until|unless|prior to|for)\b[^,]{1,120}, ")
_FINITE = re.compile(r"(?:\S+ ){1,2}(?:is|are|was|were|has|have|had|will|failed)\b")
_RESTRICTS = re.compile(
    r"\b(?:without(?! (?:delay|success|luck))|before|prior to|until|unless|only"
    r"|if (?!you|i\b|anything|there|that|it (?:is ok|helps)|needed|necessary|so\b)\w+|first$|no (?:more|later)"
    r"|at (?:most|least)|instead of|rather than"
    r"|(?:under|below|within|up to|less than|fewer than) (?:[$€£]|\d|one|two|three|four|five|six|ten|an? ))|, not \w"
)
_TIED = re.compile(r"\b(?:not|no|nothing|never)\b.{1,100}\b(?:until|unless|without)\b")
_PAST = re.compile(r"\b(?:did|was|were|had|could|i)\b")
_NEGATION = re.compile(
    r"\b(?:not|no|never|nothing|nobody|none|neither|off the table|rejected|refused|declined|denied|avoid\w*|refrain"
    r"|forbid\w*|prohibit\w*|banned|barred|disallowed"
    r"|illegal"
    r"|off[- ]limits|out of|unacceptable|discouraged|frozen(?! in)|blocked|on hold|hold|stop|refuses?|steer clear"
    r"|closed to|hands off|zero|freeze|secret|alone|untouched|unchanged|unmodified"
    r"|intact|read-only|as is|exclude|omit|skip|confidential|private|stay (?:away|off))\b"
)
_NOT_NEGATION = re.compile(r"\b(?:do not|never) (?:forget|fail|neglect)|no exceptions|no matter|, not \w+|not optional")


def force_of(words: str) -> Force:
    # A reason has its own force, which says nothing about the clause that it explains.
    words = _BEFORE_REASON.split(words, maxsplit=1)[0]
    if words.startswith(("because ", "since ", "given ")):
        words = words.partition(", ")[2]
    if _WAIVED.search(words):
        return Force.MAY
    if _SOFTENED.search(words) and not re.search(r"\b(?:must|never|shall|forbidden|prohibited|mandatory)\b", words):
        return Force.SHOULD
    if words.endswith("?") and not is_command(words):
        return Force.REMARK
    literal = _IDIOM.sub("~", words)
    if _HARD.search(literal) or (is_command(words) and _RESTRICTS.search(words)):
        return Force.MUST
    if _TIED.search(literal) and not _PAST.search(literal):
        return Force.MUST
    if _SHOULD.search(words):
        return Force.SHOULD
    return Force.MAY if _MAY.search(literal) else Force.REMARK


def is_firm_advice(words: str) -> bool:
    """Whether it says "should not" or "avoid", which bind less than "must not" and are still rules."""
    return bool(_FIRM_ADVICE.search(words)) and not _SOFTENED.search(words) and not words.endswith("?")


def is_limiting(words: str) -> bool:
    return bool(_LIMITING.search(_IDIOM.sub("~", words)))


def may_be_rule(words: str) -> bool:
    """A statement in the present that narrows something, as in "Large orders go through Finance first"."""
    return bool(_NARROWS.search(_IDIOM.sub("~", words))) and not _PAST.search(words) and not words.endswith("?")


def is_command(words: str) -> bool:
    """Whether it is in the imperative."""
    if condition := _LEADING_CONDITION.match(words):
        words = words[condition.end() :]
    lead_in = _LEAD_IN.match(words)
    words = words[lead_in.end() if lead_in else 0 :]
    verb, _, rest = words.partition(" ")
    if verb in _VERBS:
        return not _FINITE.match(words) and not rest.startswith(("you ", "we ", "they ", "of "))
    # Any word can be a verb, and one that opens a clause and takes an object usually is.
    takes_object = f"{rest} ".startswith(("the ", "it ", "them ", "all ", "every ", "any ", "your ", "each "))
    return (
        takes_object and verb.isalpha() and verb not in FUNCTION_WORDS and not verb.endswith(("ed", "ing", "ly", "s"))
    )


def is_negative(words: str) -> bool:
    return bool(_NEGATION.search(_NOT_NEGATION.sub("", words)))
