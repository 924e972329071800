"""The English phrases that mark a guess, a question, a failure or a reason. They are matched against plain text."""

import re

_CHECKED = r"(?:verif|confirm|check|test|prov|validat|reproduc|measur|corroborat|double-check)\w*"
_WH = r"(?:if|whether|why|how|what|which|who|when|where)"

HEDGE = re.compile(
    r"\b(?:probabl[ey]|(?:un)?likel(?:y|ier|iest|ihood)"
    r"|possibl[ey](?<!if possible)(?<!as possible)(?<!where possible)|possibility"
    r"|perhaps|maybe|might|plausibl[ey]|potential(?:ly)?|conceivabl[ey]"
    r"|(?<!you )(?<!\bin )(?<!\bof )(?<!\bon )(?<!\bby )may (?!be able|i\b|\d|not be (?:used|shared|exceeded)"
    r"|be \w+ed (?:at any|freely|if|when|only))[a-z]+"
    r"|could (?:well |also |still )?(?:be|have|explain|mean|indicate|cause|account)"
    r"|seem(?:s|ed|ingly)?|appear(?:s|ed)? (?:to|that|\w+ed)|apparent(?:ly)?|suspect\w*|suspicion|presum\w+"
    r"|suppos(?:e|edly)|assum\w+"
    r"|(?:i|we|they|he|she|\w+s|team) (?:\w+ly )?(?:think|believe|reckon|expect|imagine|feel|doubt)|thinks|thought"
    r"|tends? to|(?:small|limited|tiny) (?:sample|data)|could (?!not|you|we|i\b)[a-z]+ (?:from|to|by|up|the|an?)"
    r"|should (?:arrive|land|take|resolve|clear|last|finish)"
    r"|believe[sd]|thought to|expected to"
    r"|guess\w*|hunch|hypothes[ie]\w+|theory|speculat\w+|suggest(?:s|ing)|suggest that|(?:data|evidence|\w+s) suggest"
    r"|can not (?:be|say for) (?:sure|certain)|hint(?:s|ed)?"
    r"|points? (?:to|at|towards?)|indicat(?:es?|ions?)|consistent with"
    r"|(?:looks?|looked|sounds?|feels?) (?:like|as if|as though|to be)|preliminary|tentative(?:ly)?"
    r"|provisional(?:ly)?|early (?:data|signs|results|numbers)"
    r"|reportedly|alleg\w+|rumou?r\w*|purported\w*|anecdot\w+"
    r"|(?:claims?|claimed|says?|said) (?:that|to|the|it|he|she|they)|according to"
    r"|(?:i|we) (?:heard|was told|were told)"
    r"|un(?:verified|confirmed|tested|proven|checked|certain|sure)"
    r"|(?:not|never|nobody has|no one has|yet to|still to|needs?|awaiting|pending) (?:yet |been |be |to "
    rf"|\w+ly ){{0,3}}{_CHECKED}"
    r"|not (?:\S+ )?(?:sure|certain|positive|conclusive)|inconclusive|not 100(?=% (?:on|about))"
    r"|no (?:proof|paperwork|confirmation|hard evidence)|(?:would|can|could) not swear"
    r"|(?:fairly|pretty|almost|\d\d%) (?:sure|certain\w*|confident)|(?:a|some|good|slight) chance|chances are"
    r"|(?:low|medium|moderate) confidence|confidence:? 0|estimat\w+|roughly|approximately|approx|ballpark|iirc|afaik"
    r"|afaict|(?:as far as|from what) (?:i|we) (?:know|can \w+|gather|understand)|(?:i|we) (?:would )?(?:bet|wager)"
    r"|would say|lean(?:s|ing)? (?:to|towards?)|inclined to|(?:one|a|an) (?:explanation|candidate)"
    r"|should (?:be (?:safe|fine|ok|okay|enough|fixed|ready|done|compatible)|work|fix|have \w+ed)"
    r"|in (?:theory|principle)|not necessarily|to my knowledge|on paper|looks? (?:fine|ok|okay|\w+ed)"
    r"|signs? (?:of|that|point)|odds|word is|gut"
    r"|from memory|if i (?:recall|remember)|at first glance|my (?:impression|sense|read|bet|understanding)"
    r"|in my opinion|(?:could|may) be wrong|arguably)\b"
)
APPROXIMATE = re.compile(r"(?:\b(?:about|around|circa|nearly|some|close to|near) |~ ?)[$€£]?\d|\bor so\b")
OPEN = re.compile(
    r"\b(?:(?:still|remains?|is|are|left) (?:an? )?(?:open|outstanding|in question)"
    r"|open (?:question|issue|point|item)s?|question (?:is|remains)|unclear|unknown"
    r"|un(?:decided|resolved|answered|settled|determined)|tbd|tbc|up in the air|anyone's guess|remains to be"
    r"|no (?:idea|answer|decision|word|verdict|consensus)"
    r"|(?:to be|yet to(?: be)?) (?:decide|confirm|determine|chose|choose|agree|settle|answer|establish|pick|hear)\w*"
    r"|(?:not|nobody|no one|never) (?:yet |been |has |have |really ){0,3}(?:know|decide|determine|chose|agree|settle"
    r"|answer|establish|figure|identif|told|specif|work(?:ed)? out|pick|said|heard|finali[sz]e)\w*"
    r"|not (?:yet )?(?:sure|clear|certain)"
    r"|(?:unsure|uncertain|wonder\w*|ask\w*|find out|figure out|work out|determine|decide|clarify|check|confirm|tell"
    rf"|say|see) {_WH}"
    r"|whether|under (?:discussion|review|consideration|debate|investigation)"
    r"|(?:still|being) (?:debat|decid|discuss|weigh|negotiat|evaluat|review|work(?=ed out)|investigat|consider)\w+"
    r"|(?:waiting|awaiting|pending) (?:\w+ ){0,3}(?:hear|answer|decision|reply|confirmation)|torn between"
    r"|back and forth|(?:still|yet) to be (?:work|sort|decid|agre|settl|negotiat|chos|pick)\w+"
    r"|(?:nobody|no one) has (?:yet )?(?:signed off|approved|ruled)|awaiting \S+ (?:answer|decision|reply)"
    r"|(?:is|are|remains?) (?:still )?(?:divided|deadlocked|split (?:on|over|about))|(?:will|yet to) (?:vote|decide)"
    r"|on the fence|needs? (?:a decision|deciding|clarif\w+)"
    r"|(?:needs?|have|has) to (?:decide|pick|choose|settle|agree|determine|work out|find out)|jury is"
    r"|has not (?:replied|responded|got back))\b|^(?:open|pending|question|to decide):"
)
INQUIRY = re.compile(
    r"^(?:\w+,? ){0,2}(?:find|identify|determine|search|look|check|investigate|research|confirm|verify|ask|establish"
    r"|calculate|list|see|explore|decide)\b"
    r"|\b(?:task|goal|job) is to|\b(?:wants?|needs?|like) to (?:know|find|understand)"
    r"|\b(?:asks?|asked|asking) (?:about|for)"
)
LOOK_UP = re.compile(
    r"\b(?:search|quer|look|fetch|check|scan|list|load|read|retriev|request|call|access|connect|grep|api|database"
    r"|server|service|endpoint|time)"
)
SMALL_TALK = re.compile(
    r"\b(?:anything else|(?:can|may) i (?:help|assist)|how (?:are|was|is) (?:you|your|it going)|let me know|thank"
    r"|sorry|apolog|make sense"
    r"|would you (?:like|mind)|(?:can|could|would|will) you|do you mind)"
)
FAILURE = re.compile(
    r"\b(?:fail(?:s|ed|ing|ures?)?|error(?:s|ed)?(?<!no errors)|timed? ?-?outs?|timing out|crash(?:ed|es)?|died"
    r"|aborted|hung|killed|exception|threw|broke|interrupted|cut off"
    r"|un(?:reachable|available|responsive|readable|authori[sz]ed|successful)|inaccessible|offline|outage"
    r"|(?:was|is|were|went|are|being) down|corrupt\w*"
    r"|denied|refused|rejected|forbidden|locked out|blocked|expired|rate[- ]limit\w*|throttled|quota"
    r"|(?:http |an? |status |with |returned |got |gave )[45]\d\d"
    r"|(?:(?:could|can|would) not|unable to|not able to) (?!find|locate|see any)\w+"
    r"|no (?:access|permission|response|connection)|lack\w* (?:access|permission)"
    r"|did not have (?:\w+ )?(?:access|permissions?|credentials|rights)"
    r"|not (?:working|available|accessible|reachable|loading|authori[sz]ed)"
    r"|connection (?:reset|dropped|lost|issue|problem)"
    r"|(?:search|scan|query|check|job|request|run|export) was (?:cancell?ed|stopped|skipped|terminated)"
    r"|before (?:it )?(?:finish|complet)\w+|incomplete|stalled|froze|hangs?|bombed|choked|blew up|broken"
    r"|maintenance|out of (?:memory|credits|service|order)|bad gateway|too many requests"
    r"|invalid (?:token|key|credentials)|malformed|garbled|captcha|paywall\w*|econn\w+|etimedout|oom|segfault\w*"
    r"|(?:did not|(?<!has )(?<!have )never) "
    r"(?:run|load|respond|complete|finish|return|connect|go through|answer|open|come back|ran)\w*"
    r"|not respond\w*)\b"
)
EMPTINESS = re.compile(
    r"\b(?:no(?! (?:need|longer|more than|later|access|response|way|idea))|none|nothing|nobody|zero|empty"
    r"|(?:came|come|comes) (?:back|up) (?:clean|clear|blank|negative)"
    r"|(?:is|are|was|were|looks?) (?:all )?(?:clean|clear|blank)|free of|(?<=-)free|all clear|never (?:\w+ed|been)"
    r"|there (?:is|are|was|were) not|sold out|fully booked|out of stock|un(?:used|signed|listed|registered|assigned)"
    r"|absent|lacks|not (?:\w+ ){0,3}any\w*|(?:does|do|did) not (?:exist|have|appear|contain)"
    r"|(?:has|have) never|not (?:found|listed|present|on (?:file|record|the)|in the))\b|(?<![\d.,])\b0 [a-z]"
)
DEAD_END = re.compile(
    r"\b(?:(?:did|does|do|has|have|had|will|would) not (?:\w+ly |seem to |even )?(?:work|help|fix|solve|resolve"
    r"|change anything|improve|pan out|make (?:a|any)|do (?:it|anything|the trick)|stop|cure|succeed)\w*"
    r"|(?:neither|none|nothing)(?: \w+){0,3} (?:work|help|fix|chang)ed"
    r"|(?:made|makes|had|has|with|to|brought|showed|gave|but|,) no (?:\w+ )?(?:difference|effect|luck|avail|success"
    r"|improvement|impact|change|joy|dice|gain)s?\b"
    r"|no (?:luck|joy|dice)|without (?:any )?(?:success|luck|effect|result|improvement)|in vain|ruled? out"
    r"|eliminated as|dead[- ]ends?|^(?:\w+ ){1,3}failed$|(?:went|led|got(?: us| me)?) nowhere"
    r"|(?:changed|fixed|did|solved|achieved) nothing"
    r"|ineffective|unsuccessful\w*|fruitless|futile|useless|backfired|fell through|red herring|non-?starter"
    r"|made (?:\w+ ){1,3}worse|gave up|abandoned|not the (?:cause|culprit|problem|issue)"
    r"|not to (?:help|work|matter|be the)|(?:do not|no need to) (?:bother|retry|try)|no (?:point|use|good|help)\b"
    r"|waste of|only (?:delayed|masked|hid|made|moved|postponed)"
    r"|(?:got|heard|found|yielded|produced|achieved) nothing (?:back|useful)"
    r"|(?:that|which|it) is out|(?:was|were) (?:a bust|not (?:enough|viable|it|effective|successful))|flopped"
    r"|scrapped|had to (?:revert|roll|undo|back)"
    r"|(?:approach|attempt|idea|fix|workaround|patch)\b.{0,40}\b(?:broke|crashed|timed out|was rejected)"
    r"|^(?:i|we|they|he|she|the \w+) (?:have |has |had |already |also )*(?:\w+ed|reset|reran|rebuilt|ran|sent|set|put"
    r"|took)\b.{0,100}\b(?:and|but|yet)\b.{0,50}\b(?:still|again|same|nothing|regardless|anyway|keeps?|continu\w+"
    r"|no (?:reply|answer|response))\b"
    r"|\b(?:approached|asked|contacted|called|applied|offered|pitched)\b.{0,80}\b(?:but|and)\b.{0,30}"
    r"\b(?:declined|refused|said no|turned (?:us|me|it) down|(?:was|were) (?:rejected|turned down))"
    r"|not (?:get|go|lead) (?:us |me )?anywhere|(?:route|avenue|path|option|door) is (?:closed|out|shut)"
    # An action as the subject, and a bad or unchanged outcome.
    r"|^(?!\w*thing|during)\w{2,30}ing\b.{0,80}\b(?:(?:gave|produced|hit|returned|caused|led to|threw) the same"
    r"|got (?:us|me) (?:blocked|banned|locked out))"
    r"|\btried\b.{0,120}\b(?:unchanged|no (?:better|different)|as (?:bad|slow|before)|worse)\b"
    r"|did not matter|could not help|(?:obvious|first|naive|usual|suggested) (?:fix|idea|approach|solution)"
    r"|failed to (?:clear|cure|reduce|remove|prevent|convince|find|reproduce|help|fix|solve|resolve|improve|stop)"
    r"|(?:attempts?|approach\w*|efforts?|experiments?|workarounds?)\b.{0,80}\bfail\w*|failed (?:attempt|approach)\w*"
    r"|already (?:tried|attempted)|(?:tried|attempted|experimented"
    r"|tested)\b.{0,120}(?:\b(?:but|still|same|fail\w*|yet|however|only to|persist\w*)\b|[;:—]| - )"
    r"|(?:still|same \w+)\b.{0,60}\b(?:after|even with|despite) \w+"
    r"|(?:but|and) (?:\w+ ){1,4}(?:persist(?:s|ed)|came back|remained))"
)
OVERCOME = re.compile(r"\b(?:at first|initially|the first time)\b.{0,120}\b(?:then|after|now|eventually|second)\b")
TRIED = re.compile(
    r"\b(?:tried|attempt\w*|even (?:with|after)|despite|still|persist\w*|remains?|not|no|neither|nothing|already|skip"
    r"|avoid|worse|same|declined|refused)\b"
)
REASON = re.compile(
    r"\b(?:because(?: of)?|since(?! (?:\d|last|then|yesterday|\w+day))|due to|owing to|on account of"
    r"|given(?: that)?(?= (?:the|that|its|their|our|how))|so that|so as (?:not )?to|in order to"
    r"|to (?:avoid|prevent|save|reduce|keep|cut|ensure|protect|stay|meet|limit|minimi[sz]e|allow|improve|speed|comply"
    r"|make|stop|let|free|lower|get around|work around)|thanks to|in (?:light|view) of|on the grounds"
    r"|as(?= (?:it|they|we|he|she|there|the|that|this|our|its|their|nobody|no)\b)|for (?:its|their|\w+ reasons)"
    r"|for (?:lack of|want of|fear of|the sake of|(?:\w+ )?(?:safety|speed|cost|\w{3,20}(?:ility|icity|ency|ance))$)"
    r"|(?:the )?(?:reason|rationale)(?: is| was| being|:)|why:"
    r"|so(?= (?:it|they|he|she|nobody|\w+s) (?:can|could|would|will|do|does)\b))"
)
BECAUSE = re.compile(r"\b(?:because(?: of)?|since(?! (?:\d|last|then|yesterday|\w+day))|due to|owing to)\b")
CONSEQUENCE = re.compile(
    r"[,;] (?:and )?(?:so|therefore|hence|thus|which is why|that is why)\b"
    r"|^(?:so|therefore|hence|that is why|as a result|for that reason)\b"
)
DECISION = re.compile(
    r"\b(?:decid\w+|decision|cho(?:se|sen|ose|ice)|pick(?:ed|ing)|opt(?:ed|ing)|select(?:ed|ing)|settled|agreed"
    r"|(?:went|go|going|stick\w*|stuck|stay\w*) with|switch\w*|adopt\w+"
    r"|reject\w+|declined|dropp\w+|skipp\w+|postpon\w+|defer\w+|cancel\w+|pinn\w+|mov(?:ed|ing)|kept|keeping|stopped"
    r"|disabled|removed|replac\w+|reverted|paused|ruled|turned (?:down|off|on)|passed on"
    r"|instead|rather than|prefer\w*|recommend\w*|approved|will (?:not )?(?:be )?\w+|let's"
    r"|(?:we|i) (?:are|am|have) (?:not )?\w+(?:ing|ed)"
    r"|(?:we|i) (?:\w+ed|use|took|put|set|left|held|cut|split|made|bought|sold))\b"
)
POINTS_BACK = re.compile(
    r"(?:(?:but|though|although|however|and),? )?(?:it|this|that|these|they|neither|none|no luck|nothing|same|still)\b"
)

# A heading lends its meaning to the list under it.
RULE_HEADING = re.compile(
    r"\b(?:rules?|constraints?|requirements?|restrictions?|must|do not|never|forbidden|prohibited|blockers?|limits)\b"
)
GUESS_HEADING = re.compile(
    r"\b(?:guess\w*|hypothes\w+|assum\w+|unverified|unconfirmed|to (?:verify|confirm)|suspect\w*|possible|likely"
    r"|tentative)\b"
)
OPEN_HEADING = re.compile(
    r"\b(?:open|questions?|unknowns?|unresolved|undecided|pending|to (?:look up|derive|do|decide))\b"
)
FAILED_HEADING = re.compile(r"\b(?:tried|failed|failures?|dead ends?|did not work|ruled out|errors?)\b")
