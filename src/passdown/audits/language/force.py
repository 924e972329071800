"""How strongly a clause binds: must, should, may, or a mere remark. Every function takes plain text."""

import re
from enum import IntEnum

from passdown.audits.language.grammar import PAST
from passdown.audits.language.words import FUNCTION_WORDS


class Force(IntEnum):
    REMARK = 0
    MAY = 1
    SHOULD = 2
    MUST = 3


_OPENING = (
    r"(?:^|[,;:(—–] ?| - |\b(?:and|but|so|please|pls|just|also|then|kindly|remember to|whatever you do"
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
    r"|leave \S.{0,60} (?:alone|be$|as (?:it |they )?(?:is|are)|untouched|unchanged|in place|intact|out)"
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
    r"|reserved for|limited to|fixed(?! (?:now|in|by|btw|again|already))|set in stone|sacrosanct|untouchable"
    r"|frozen(?! in)|locked|blocked (?:until|on|by|pending)|on hold|gated|subject to|contingent|conditional"
    r"|due (?:by|no later|before)|read-only)"
    r"|(?:is|are) (?:critical|crucial|important) (?:that|to|not)|requir(?:e|es|ing|ement)|an? (?:\w+ )?blocker"
    r"|prerequisite|precondition"
    rf"|needs? .{{0,50}}{_ASSENT}\w*|needs? .{{1,60}} (?:before|first)|needs? (?:at least|at most|both)"
    rf"|(?:is|are) (?:an? )?(?:firm|fixed|strict|hard) [$€£\d]"
    r"|you (?:will )?need an?"
    rf"|{_ASSENT}\w* (?:\w+ )?(?:required|needed|first)"
    r"|may (?:not|never|only)(?! (?:have|know)\b)|can only|can not(?! (?:wait|believe|thank"
    r"|be (?:right|true|good|correct)))|should (?:never|only|always)|deal-?breaker|a must|off the table|red line"
    r"|strictly|verboten|(?:is|are) to (?:be|stay|remain|keep)|(?:work|\w+ing) stops (?:if|when\w*)|(?:is"
    r"|are) closed to|(?:is|are) (?:a no|a no-no|not for)(?= "
    r"|$)|the only (?:one|person|people)s? (?:who|that|allowed)|contraindicated|against (?:the )?(?:policy|rules|law"
    r"|lease|contract|regulations)|(?:nobody|no one|nothing) (?:but|except|other than)"
    r"|will not (?:go (?:above|over|below|beyond)|accept|allow|tolerate|approve|pay|be (?:admitted|considered|let"
    r"|served|processed))|(?:is|are) only (?:allowed"
    r"|permitted|valid|available|to)|(?:not|never) (?:be )?(?:allowed|permitted|authori[sz]ed|accepted|acceptable"
    r"|eligible|an option|ok|okay)|do(?:es)? not qualify|(?:under|in|on|at) no (?:circumstances?|account|case|point"
    r"|time)|at all times|no exceptions|hard (?:limit|cap|ceiling|stop|deadline|rule|gate)"
    r"|(?:no|not) (?:more|later|earlier|less|fewer|longer|higher|larger|sooner) than|at (?:the )?(?:most|latest)"
    r"|(?:be|keep|use|wait|allow"
    r"|leave) .{0,30}at least|not (?:to )?exceed|(?:appl\w+|available|valid|open) only"
    r"|only (?:if|after|when|once|with|for|by|from|during|on|outside|within|between|before|in|at|to)"
    r"|only (?:\w+ ){1,4}(?:can|may|(?:is|are) (?:allowed|permitted))|(?:budget|limit|cap|ceiling|deadline|maximum"
    r"|minimum|max)(?: \w+){0,4}(?: is| of|:)|tops$|max$|never (?:below|above|under|over|more|less)|only ever"
    r"|(?<=s )only$|(?:do(?:es)? not|never|only) wants?|refuses? to"
    r"|insists? (?:on|that)|(?:stays?|remains?) (?:out of|as (?:it )?is|as they are|the same|put|unchanged|untouched"
    r"|private|confidential)|we (?:are|will) not (?:going to |be )?(?!sure|able|aware|certain|seeing|getting|happy|done"
    r"|ready)\w+|we (?:never|always) |we do not (?:use|ship|allow|support|accept|share|offer|store|sell|deploy"
    r"|discount))\b"
)
_IDIOM = re.compile(
    r"\b(?:never ?mind|do not (?:worry|bother|hesitate|know|remember|recall|have(?! to)|think|see|understand|mind|get"
    r"|care)|(?:has|have|had) never\b|never (?:got|had|heard|saw|was|thought|knew|been|seen|came|\w+ed)\b"
    r"|only (?:\d|one\b|a\b|an\b|got|has|have|had|(?!allowed|permitted)\w+ed\b(?!.{0,40}\b(?:may|can|are allowed)\b))"
    r"|always \w+(?:[^s]s|ed)\b|(?:always|never) (?:enjoy|love|like|know|wonder|forget (?:how|which|where))\b"
    r"|(?:wants?|wanted|like|need|trying|just) to (?:make sure|be sure|ensure)|must (?:have (?:been"
    r"|\w+(?:ed|en|ot|t))\b|be (?:\w+ing|a|an|some|so|very|really|the reason|why|wrong|broken|out of date|outdated"
    r"|stale|mistaken|missing|tired|exhausted|busy|hard|tough|nice)\b|say|admit|confess|know|think|wonder|feel|love"
    r"|hate|(?:get|hear|see) (?:this|that|a lot|lots))|should (?:never|not) have \w+|no (?:problem|worries|thanks|thank"
    r"|need|idea|luck|rush|way|hurry|pressure|wonder|doubt|clue|news|answer|reply|response|change in)"
    r"|(?:i|we|he|she|they|user|customer) (?:\w+ )?can not (?:\w+ly )?(?:find|see|remember|recall|tell|say|seem|get"
    r"|access|log|reproduce|figure|talk|open|locate|confirm|verify|be sure|rule)|can not (?:decide|choose|make up)"
    r"|can not (?:prove|swear|be certain"
    r"|promise that)|^nothing (?:major|much|serious|urgent|else|new|special)|(?:i|he|she) (?:\w+ )?(?:needs?|has"
    r"|have) to|^need (?:to|\w+'s)|^no(?:body| one|thing) (?:\w+ )?(?:seems|appears)|can not (?:get|tolerate|cope"
    r"|handle)|do not (?:quote|hold) me|do not hold (?:us|them|him|her) to (?:it|that|this)"
    r"|(?<=, )only to (?:learn|see|find|discover|hear|be told|get)"
    r"|^only (?:fails|happens|occurs|shows|appears|reproduces)"
    r"|^keep (?:digging|looking|trying|searching)"
    r"|^can not (?:find|see|open|reach|load|reproduce|log ?in|sign in|connect)\b(?!.{0,99}\b(?:until|unless|without))"
    r"|needs? to (?:work (?:\w+ )?out|look(?: into)?$|look into|find out|figure)"
    r"|not (?:locked|set) in|no (?:\w+ ){1,2}(?:has|have) been"
    r"|(?:we|i) need to (?:bring|find|fix|reduce|cut|improve)\b(?!.{0,99}\b(?:before|first|by|under|below)\b)"
    r"|(?:he|she) can not (?:\w+ ){0,2}(?:swallow|walk|hear|make it|come|afford)|can not (?:be )?ruled? out"
    r"|^(?:nobody|no one)(?:'s| has) been|(?:has|have) (?:still|yet) to|keep (?:me|us) (?:posted|updated|informed))"
)
_WAIVED = re.compile(
    r"\b(?:optional|no (?:\w+ ){1,3}(?:needed|required|necessary)$|not (?:strictly |really )?(?:required|necessary"
    r"|needed|mandatory|essential|a (?:blocker|deal-?breaker|requirement|must|hard))|(?:do|does) not (?:need|have to"
    r"|require)"
    r"|need not|no need|no longer (?:required|needed|necessary|applies)|non-?blocking|at your discretion|up to you"
    r"|if you (?:like|want|wish|feel))\b"
)
_SOFTENED = re.compile(
    r"\b(?:ideally|preferabl[ey]|prefer(?:s|red|ence|ably)?|would (?:rather|like it)|recommend\w*|suggest(?:ed|ion)"
    r"|(?:i|we) (?:would )?suggest|encourag\w+|discourag\w+|advis(?:ed|able)|(?:is|only|merely) advisory"
    r"|consider(?:ing)?"
    r"|think about|try(?:ing)? (?:to|not|and)|attempt to|aim(?:s|ing)? (?:for|to)|strive"
    r"|(?:if|where|when|wherever|whenever|as far as|as much as) (?:at all )?(?:possible|feasible|practical|convenient"
    r"|you can|time (?:allows|permits)|there is time)|if you (?:have|get) (?:the |a )?(?:time|chance|minute|moment"
    r"|second|sec)"
    r"|nice[- ]to[- ]have"
    r"|if (?:\w+ ){1,3}(?:is|are) (?:around|handy|to hand)"
    r"|(?:would|might|may|could) be (?:\w+ )?(?:nice|good|great|wise|helpful|best|better|ideal|useful|appreciated"
    r"|prudent|sensible)|(?:good|best|bad) (?:idea|practice|effort|avoided)|(?:best|better|wise|helpful) (?:to|not|if)"
    r"|worth (?:\w+ing|a|it)|(?:may|might) (?:want|wish|like)|usually|generally|typically|normally|in general"
    r"|as a rule of thumb|guideline|desirable|hopefully|hop(?:e|es|ing) (?:to|for)|frowned|probably|likely|perhaps"
    r"|maybe"
    r"|be (?:careful|mindful|cautious)|(?:keep|bear) in mind|minimi[sz]e|sparingly|invited to|a (?:plus|bonus)"
    r"|not (?:ideal|great|the best)|keep an eye|appreciated|mostly|it helps|not really|roughly|give or take"
    r"|where you can|unless (?:necessary|needed|you (?:have|need) to)|within reason|no harm in|does not hurt"
    r"|not (?:too |very |so )?(?:keen|fond|wild|thrilled|crazy|a fan|big on)|(?:is|are) (?:\w+ )?(?:nice|handy|useful"
    r"|helpful|welcome|polite|smart|wise|sensible|customary|common|typical|favou?red)"
    r"|an? (?:\w+ )?(?:good|smart|wise|sensible|useful|nice|handy) \w+|tends? to|(?:shoot|push) for|likes? to"
    r"|less than ideal|benefits? from|last resort|it is (?:\w+ )?(?:good|bad|poor|better|safer|easier|normal|usual"
    r"|standard|courteous|kind|nicer|prudent) (?:\w+ )?(?:to|if|when)|think twice|(?:is|are) (?:an? |the )?(?:goal|aim"
    r"|ideal|advantage|asset|preference)s?\b|helps\b|not an? (?:big |huge )?fan|(?:we|i) (?:ask|request|invite"
    r"|urge) \w+ to|dislikes?|can be (?:\w+ive|risky|a problem)|(?:is|are) an option(?<!not an option)|somewhere around"
    r"|(?:do|try) your best|lean(?:s|ing)? towards?|often|sometimes|(?:in an ideal|in a perfect) world"
    r"|(?:would|will) (?:love|appreciate|help|not hurt)|(?:can|could) not hurt|wary|(?:as a|out of) courtesy"
    r"|(?:use|exercise) (?:your |some )?(?:judge?ment|discretion|caution|care)|go easy|cut down on|aspiration\w*"
    r"|ballpark|loosely|flexible|negotiable(?<!non-negotiable)|when you (?:can|get)|at some point|by default"
    r"|(?:a|the|our|rough|soft) (?:target|goal) (?:is|of)|soft (?:limit|target|cap))\b"
)
_SHOULD = re.compile(r"\b(?:should|ought|supposed to|expected to|avoid)\b")
_FIRM_ADVICE = re.compile(r"\b(?:should not|ought not)\b|^(?:\w+,? )?avoid\b")
# Too weak to mark a rule alone, but enough to show that a rewording still restricts something.
_LIMITING = re.compile(
    r"\b(?:only|solely|exclusively|within|or (?:less|fewer|under|below|above|more|later|earlier|\w+er)|up to|due|freeze"
    r"|frozen|zero|ban|remember to|first|at least|limit\w*|max\w*|min|minimum|cap|ceiling|deadline|depends? on"
    r"|hinges? on|pending|await\w*|waits?|needs?|not|no|none|never|nothing|nobody|exactly|skip|alone|sole|stays?"
    r"|remains?|secret"
    r"|confidential|private|exclud\w+|rule[sd]? out|until|unless|before|once|provided (?!for|to|by|at|in|on|with)\w+"
    r"|strict|tops? out|verbatim|required|non-\w+|un\w+able|preserved|retained|protected|minus|free (?:of|from)"
    r"|anonym\w+|redact\w*|omit\w*|leav\w+ out|confine\w*|(?:available|starting) from|contraindicated|against|breach\w*"
    r"|violat\w+|ineligible|conditional|contingent|exempt|off the|out of|reserved|restrict\w*|condition|without|except"
    r"|every time|no-no|taboo|rests with|final say|has the say|requisite|(?:is|are) out|comes? (?:first|after)"
    r"|by \w+day|(?:under|below|over|above) \W?\d+|locked|stick|cut-?off|floor|as long as|gates?|blocks|blocker)\b"
)
_NARROWS = re.compile(
    r"\b(?:only(?! \w+ (?:with|that)\b)|solely|exclusively|exactly as|stays?|throughout"
    r"|(?:is|are) (?:not (?:part of|in scope)|excluded|exempt))\b"
    r"|\bfirst$|^(?:please )?(?:exclude|skip|omit|ignore|preserve|retain|leave out|redact|anonymi[sz]e)\b"
    r"|^(?:any|all|every|each)\w* .{0,60}\b(?:go(?:es)? (?:through|via|past)|needs?)\b"
)
_BEFORE_REASON = re.compile(r" (?:because|since|given that|so that) |, as (?:it|they|the|we) | as (?:he|she)\b")
_MAY = re.compile(
    r"\b(?:may|can|could|might|feel free|free to|welcome to|allowed|permitted|(?:is|are) (?:fine|ok|okay|acceptable))\b"
)

_VERBS = frozenset(
    """abort accept add address administer allow answer apply approve archive arrange ask assign attach back block book
    bring build buy call cancel change charge check choose cite clean clear close collect commit complete
    confirm contact continue convert copy create cut delete deliver deploy disable do document draft drop
    edit email enable encrypt escalate exclude export file fill find finish fix follow forward generate
    get give go grant hand handle have hire hold implement import include inform install investigate
    invite issue keep launch leave let limit list load lock log look make mark mask merge migrate move
    notify obtain offer open order pause pay pick pin place plan post prepare print proceed process
    publish pull push put quote raise read rebook record redact reduce refactor refund reject release
    remove rename renew replace reply report request reschedule reserve reset respond restart restore
    retry return revert review rewrite roll rotate run save schedule search secure seek select sell send
    set share ship show sign skip spend start stay stop store strip submit summarise summarize switch take talk
    tell test transfer translate treat turn update upgrade upload use validate verify wait wear wire write""".split()
)
_LEAD_IN = re.compile(
    r"(?:(?:please|pls|also|and|but|then|just|now|first|next|so|(?:can|could|would|will) (?:you|u)),? ){0,3}"
)
_LEADING_CONDITION = re.compile(
    r"(?:before|after|if|when|once|until|unless|prior to|for|by|on|in|at|while|whenever)\b[^,]{1,120}, "
)
_PARTICLE = re.compile(r"^(?:up|out|off|down|over) ")
_FINITE = re.compile(r"(?:\S+ ){1,2}(?:is|are|was|were|has|have|had|will|failed)\b")
_RESTRICTS = re.compile(
    r"\b(?:without(?! (?:delay|success|luck))|before|prior to|until|unless|only"
    r"|if (?!you|i\b|anything|there|that|it (?:is ok|helps)|needed|necessary|so\b)\w+|first$|no (?:more|later)"
    r"|at (?:most|least)|instead of|rather than"
    r"|(?:under|below|within|up to|less than|fewer than) (?:[$€£]|\d|one|two|three|four|five|six|ten|an? ))|, not \w"
)
_CAPPED_LEAVE = re.compile(r"\b(?:you|we|agents?|staff|support) (?:may|can|are allowed to) \w+ .{0,40}\bup to \W?\d")
_TIED = re.compile(r"\b(?:not|no|nothing|never)\b.{1,100}\b(?:until|unless|without)\b")
_PAST = re.compile(rf"{PAST.pattern}|\bi\b")
_NEGATION = re.compile(
    r"\b(?:not|no|never|nothing|nobody|none|neither|off the table|rejected|refused|declined|denied|avoid\w*|refrain"
    r"|forbid\w*|prohibit\w*|banned|barred|disallowed|illegal|contraindicated|against|ineligible|taboo|no-no|shut"
    r"|free (?:of|from)|violat\w+|breach|minus|anonymi[sz]e\w*|redact\w*|off[- ]limits|out of|unacceptable|discouraged"
    r"|frozen(?! in)|blocked|on hold|hold|withh\w+|stop|refuses?|steer clear|closed to|hands off|zero|freeze|secret"
    r"|alone"
    r"|untouched|unchanged|unmodified|intact|read-only|as is|exclude[ds]?|(?:leave|left) out|omit(?:ted)?|skip"
    r"|confidential|private|(?<=-)free"
    r"|stay (?:away|off))\b"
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
    if _CAPPED_LEAVE.search(literal):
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
    rest = _PARTICLE.sub("", rest)
    takes_object = f"{rest} ".startswith(("the ", "it ", "them ", "all ", "every ", "any ", "your ", "each "))
    return (
        takes_object and verb.isalpha() and verb not in FUNCTION_WORDS and not verb.endswith(("ed", "ing", "ly", "s"))
    )


def is_negative(words: str) -> bool:
    return bool(_NEGATION.search(_NOT_NEGATION.sub("", words)))
