"""The English phrases that mark a guess, a question, a failure or a reason. They are matched against plain text."""

import re

_VERIFIED = r"(?:verif|confirm|check|test|prov|validat|reproduc|measur|corroborat|double-check)\w*"
_WH = r"(?:if|whether|why|how|what|which|who|when|where)"

HEDGE = re.compile(
    r"\b(?:probabl[ey]|(?:un)?likel(?:y|ier|iest|ihood)|possibl[ey](?<!if possible)(?<!as possible)(?<!where possible)"
    r"|possibility|perhaps|maybe|might(?<!you might)|plausibl[ey]|potential(?:ly)?|conceivabl[ey]"
    r"|(?<!you )(?<!\bin )(?<!\bof )(?<!\bon )(?<!\bby )(?<!\bto )(?<!until )(?<!for )(?<!from )(?<!since )(?<!last"
    r" )(?<!next )(?<!\d )(?<!\dth )may (?!be able|i\b|\d|not be (?:used|shared|exceeded)"
    r"|be \w+ed (?:at any|freely|if|when|only))[a-z]+|could (?:well |also |still )?(?:be|have|explain|mean|indicate"
    r"|cause|account)|seem(?:s|ed|ingly)?|appear(?:s|ed)? (?:to|that|\w+ed)|it appears"
    r"|apparent(?:ly)?|suspect\w*|suspicion"
    r"|presum\w+|suppos(?:e|edly)|assum\w+|(?:i|we|they|he|she|\w+s|team) (?:\w+ly )?(?:think|believe|reckon|expect"
    r"|imagine|feel|doubt)|thinks|reckons|thought(?! .{0,80}\b(?:but|would)\b)"
    r"|tends? to|(?:small|limited|tiny) (?:sample|data)"
    r"|could (?!not|you|we|i\b)[a-z]+ (?:from|to|by|up|the|an?)|should (?:arrive|land|take|resolve|clear|last|finish)"
    r"|believe[sd]|thought to|expected to|guess\w*|hunch|hypothes[ie]\w+|theory|speculat\w+|suggest(?:s|ing)"
    r"|suggest that|(?:data|evidence|\w+s) suggest|can not (?:be|say for) (?:sure|certain)|hint(?:s|ed)?"
    r"|points? (?:to|at|towards?)|indicat(?:es?|ions?)|consistent with|(?:looks?|looked|sounds?|feels?) (?:like|as if"
    r"|as though|to be)|preliminary|tentative(?:ly)?|provisional(?:ly)?|early (?:data|signs|results|numbers)|reportedly"
    r"|alleg\w+|rumou?r\w*|purported\w*|anecdot\w+|(?:claims?|claimed) (?:that|to|the|it|he|she|they)"
    r"|(?:says?|said) (?:that|to|the|it)|(?:says?|said) (?:he|she|they)(?! (?:do not |does not |would )?(?:need|want"
    r"|like|prefer))|according to|(?:i|we) (?:heard|(?:was|were|am|are|have been) told)"
    r"|un(?:verified|confirmed|tested|proven|checked|certain|sure)|(?:not|never|nobody has|no one has|yet to|still to"
    r"|needs?|awaiting|pending) (?:yet |been |be |to "
    rf"|\w+ly ){{0,3}}{_VERIFIED}"
    r"|not (?:\S+ )?(?:sure|certain|positive|conclusive)|inconclusive|not 100(?=% (?:on|about))"
    r"|no (?:proof|paperwork|confirmation|hard evidence)|(?:would|can|could) not swear"
    r"|(?:fairly|pretty|almost|\d\d%) (?:sure|certain\w*|confident)|(?:a|some|good|slight) chance|chances are"
    r"|(?:low|medium|moderate) confidence|confidence:? 0|estimat\w+|roughly|approximately|approx|ballpark|iirc|afaik"
    r"|afaict|(?:as far as|from what) (?:i|we) (?:know|can \w+|gather|understand)|(?:i|we) (?:would )?(?:bet|wager)"
    r"|would say|lean(?:s|ing)? (?:to|towards?)|inclined to|(?:one|a|an) (?:explanation|candidate)"
    r"|should (?:be (?:safe|fine|ok|okay|enough|fixed|ready|done|compatible)|work|fix|have \w+ed)"
    r"|in (?:theory|principle)|not necessarily|to my knowledge|on paper|looks? (?:fine|ok|okay|\w+ed)"
    r"|signs? (?:of|that|point)|odds|word is|gut|from memory|if i (?:recall|remember)|at first glance"
    r"|my (?:impression|sense|read|bet|understanding)|(?:my|our) (?:money|instinct|feeling|take|view|recollection)"
    r"|(?:have|got|get) (?:a|the) (?:\w+ )?(?:feeling|impression|sense)|(?:smells?|reads?) like|quote me|hold me to"
    r"|(?:grain|pinch) of salt|(?:put|rate) it at|(?:unless|if) i am (?:not )?(?:mis\w+|wrong|right|reading)"
    r"|correct me if|if memory serves|(?:top|back) of my head|attributed to|said to|reputed\w*|ostensibl[ey]|putative"
    r"|presumptive|hearsay|second-?hand|unofficial(?:ly)?|self-reported|(?:un|not )(?:substantiated|corroborated"
    r"|audited|validated)|(?:would|will) not (?:be surprised|surprise)|(?:can|could) not (?:be )?ruled? out"
    r"|(?:prime|leading|top|main) (?:candidate|explanation)|on the face|(?:by|from) the (?:looks?|sounds?) of"
    r"|back[- ]of[- ](?:the[- ])?(?:envelope|napkin)|eyeball\w*|project(?:ed|ions?)|forecast\w*|anticipat\w+"
    r"|(?:i|we) (?:gather|figure|fear|recall)|suspicious (?:for|of)|optimistic|hopeful|want to say"
    r"|(?:suggestive|indicative) of|concern(?:ing)? for|fifty-fifty|50/50|more likely than not|as best (?:i|we)|prob"
    r"|imo|i?dk|tbc|(?:ought to|should) (?:be (?:there|in|back|here)|hold|cover|fit|do it)|pencill?ed|in my opinion"
    r"|(?:could|may) be wrong|arguably)\b"
)
APPROXIMATE = re.compile(
    r"(?:\b(?:about|around|circa|nearly|almost|some|close to|near|upwards of|in the (?:region|order|range) of) "
    r"|~ ?)[$€£]?\d|\bor (?:so|thereabouts)\b|\d-?ish\b"
)
OPEN = re.compile(
    r"\b(?:(?:still|remains?|is|are|left) (?:an? )?(?:open|outstanding|in question)"
    r"|open (?:question|issue|point|item)s?|question (?:is|remains)|unclear|unknown"
    r"|un(?:decided|resolved|answered|settled|determined)|tbd|tbc|up in the air|anyone's (?:guess|call)|remains to be"
    r"|(?:things?|items?|points?) outstanding"
    r"|no (?:idea|answer|decision|word|verdict|consensus)"
    r"|(?:to be|yet to(?: be)?) (?:decide|confirm|determine|chose|choose|agree|settle|answer|establish|pick|hear)\w*"
    r"|(?:not|nobody|no one|never) (?:yet |been |has |have |really ){0,3}(?:know|decide|determine|chose|agree|reach"
    r"|settle"
    r"|answer|establish|figure|identif|told|specif|work(?:ed)? out|pick|said|heard|finali[sz]e)\w*"
    r"|not (?:yet )?(?:sure|clear|certain)"
    r"|(?:unsure|uncertain|wonder\w*|ask\w*|find out|figure out|work out|determine|decide|clarify|check|confirm|tell"
    rf"|say|see) {_WH}|(?:need|have|has) to ask (?:\w+ ){{1,3}}{_WH}"
    r"|whether|under (?:discussion|review|consideration|debate|investigation|negotiation)"
    r"|(?:is|are) (?:considering|weighing|comparing|debating|deciding|(?:still )?choosing between)"
    r"|(?:still|being) (?:debat|decid|discuss|weigh"
    r"|argu"
    r"|negotiat|evaluat|review|work(?=ed out)|investigat|consider)\w+|(?:waiting|awaiting|pending) (?:\S+ ){0,3}(?:hear"
    r"|answer|decision|reply|confirmation|choice|verdict)|torn between|back and forth"
    r"|(?:still|yet) to be (?:work|sort|decid|agre|settl|negotiat|chos|pick)\w+|(?:nobody"
    r"|no one) has (?:yet )?(?:signed off|approved|ruled)|awaiting \S+ (?:answer|decision|reply)"
    r"|(?:is|are|remains?) (?:still )?(?:divided|deadlocked|split (?:on|over|about))|(?:meets?|meeting"
    r"|vote) (?:\w+ ){0,2}to (?:decide|choose|pick)|(?:will|yet to) (?:vote|decide|choose|pick|know)|toss-?up"
    r"|coin (?:flip|toss)|either (?:\S+ ){1,4}or\b.{0,40}$(?<!\bfine)|(?:is|are) (?:split|torn)|in limbo"
    r"|(?:has|have|is|are) yet to \w+|not (?:yet )?(?:been )?(?:locked|nailed|pinned|firmed|set in stone|final"
    r"|fixed yet)|no (?:\w+ )?(?:call|choice|ruling|agreement|date|reply) (?:has been|yet|so far)"
    r"|(?:up for|open to) (?:debate|discussion|grabs)|(?:think(?:ing)?|mull(?:ing)?|talking) (?:\w+ )?over"
    r"|(?:deferred|postponed|put off) (?:the|a|its|their) (?:vote|decision|choice)|has not made (?:it|the call)$"
    r"|still (?:thinking|mulling|choosing|comparing|looking|waiting|arguing|talking|checking|figuring)"
    r"|(?:sort|hash|iron|thrash) (?:it |that |this )?out|could go either|(?:not|nobody has) made up|may or may not"
    r"|no (?:[\w-]+ ){1,3}ha(?:s|ve) been (?:chosen|picked|decided|agreed|set|named)"
    r"|(?:can|could|do) not agree|disagree\w*|in dispute|disputed|(?:parked|tabled|shelved)|a mystery|question mark"
    r"|(?:two|both) (?:options|ways|minds)|on the table|depends on (?:what|who|how|which)|on the fence"
    r"|needs? (?:a decision|deciding|clarif\w+)|(?:needs?|have|has) to (?:decide|pick|choose|settle|agree|determine"
    r"|work out|find out)|jury(?: is|'s)|has not (?:replied|responded|got back))\b|^(?:open|pending|question"
    r"|to decide):"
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
CHECKED = re.compile(r"^(?:\w+ ){0,2}(?:checked|searched|looked|scanned|read|reviewed|queried|(?:ran|worked) fine)\b")
ASSENT = re.compile(r"\b(?:approv|sign|permission|consent|authori[sz]|confirm|clear|review|go-ahead)")
SMALL_TALK = re.compile(
    r"\b(?:anything else|(?:can|may) i (?:help|assist)|how (?:are|was|is) (?:you|your|it going)|let me know|thank|sorry"
    r"|apolog|make sense|hope (?:you|all|that|this|the|it)|cheers|good (?:morning|afternoon|luck)|honestly|by the way"
    r"|btw|have a (?:good|great|nice|lovely)|take care|talk soon|appreciate|feel free|ping me|shout if|lol|haha|ugh|wow"
    r"|excuse|forgive|bear with|congrat|anyway|would you (?:like|mind)|(?:can|could|would|will) (?:you|u)\b"
    r"|do you mind)"
)
CONFIRMED = re.compile(
    r"\b(?:but|and|now|then|since|until)\b(?:(?! not | never | yet | nobody | no one | to "
    r"| please ).){0,60} (?:confirm(?:s|ed|(?= (?:it|that|the) ))|verified|prove[sd]|turn(?:s|ed) out|settled on"
    r"|decided (?:on|to)|went with)\b"
)
# Too weak to mark a doubt alone, but enough to show that a rewording has kept one.
DOUBTFUL = re.compile(
    r"\b(?:outstanding|pending|await\w+|per (?:the|their|our|his|her)|(?:their|his|her) (?:word|own account)"
    r"|question\w*|doubt\w*"
    r"|uncertain\w*|undetermined|to[- ]?do|to (?:be )?(?:check|confirm|verif|decid)\w*"
    r"|(?:decision|answer) (?:needed|due)|report(?:s|ed)|claim\w*|could|perhaps|candidate|risk of|not yet|yet$"
    r"|ha(?:s|ve) not|up to (?:the|him|her|them)|versus|vs|open|unproven|in case|ambiguous|vague|unspecified"
    r"|unstated|predict\w*|expect\w*|possible|tells? (?:us|me)|told (?:us|me)|can not (?:say|tell)"
    r"|(?:still|yet) to \w+|still (?:choosing|deciding)|guarantee\w*|hop(?:e|es|ed|ing)|may"
    r"|thinks?|meant to|chance|suppos\w+|in (?:his|her|their|my|our) (?:view|estimation)|repro)\b"
)
RELAXED = re.compile(
    r"\b(?:no (?:rush|hurry|worries|problem|pressure|need|big|preference)|not (?:urgent|important|a (?:big|problem)"
    r"|fussy|bothered|picky|that|sure|relevant|related)|(?:do|does) not (?:matter|mind|care|worry|know|remember)"
    r"|nothing (?:else|urgent|new|major|special|to)|never ?mind|take your time|whenever (?:you|suits|is)|enjoy"
    r"|(?:can|will) not (?:wait|believe))\b"
)
FAILURE = re.compile(
    r"\b(?:fail(?:s|ed|ing|ures?)?|error(?:s|ed)?(?<!no errors)|timed? ?-?outs?|timing out|crash(?:ed|es)?|died|aborted"
    r"|hung|killed|\w{0,30}exception|\w{2,30}(?:error|denied)|(?:just|only) spins"
    r"|(?:will|does) not (?:load|open|respond|connect)|never got through|threw|broke|interrupted"
    r"|cut off|un(?:reachable|available|responsive|readable|authori[sz]ed"
    r"|successful)|inaccessible|offline|outage|(?:was|is|were|went|are|being) down|corrupt\w*|denied|refused|rejected"
    r"|forbidden|locked out|blocked|expired|rate[- ]limit\w*|throttled|quota|(?:http |an? |status |with |returned |got "
    r"|gave )[45]\d\d|(?:(?:could|can|would) not|unable to|not able to) (?!find|locate|see any)\w+"
    r"|no (?:access|permission|response|connection)|lack\w* (?:access|permission)|do not have permission"
    r"|did not have (?:\w+ )?(?:access"
    r"|permissions?|credentials|rights)|not (?:working|available|accessible|reachable|loading|shared|authori[sz]ed)"
    r"|connection (?:reset|dropped|lost|issue|problem)|(?:search|scan|query|check|job|request|run"
    r"|export) was (?:cancell?ed|stopped|skipped|terminated)|before (?:it )?(?:finish|complet)\w+|incomplete|stalled"
    r"|froze|hangs?|bombed|choked|blew up|broken|maintenance|out of (?:memory|credits|service|order)|bad gateway"
    r"|too many requests|invalid (?:token|key|credentials)|malformed|garbled|captcha|paywall\w*|econn\w+|etimedout|oom"
    r"|segfault\w*|(?:did not|(?<!has )(?<!have )never) (?:run|load|transfer|sync|download|import|start|respond"
    r"|complete|finish|return|connect|go through|answer|open|come back|ran)\w*|[45]\d\ds|(?:got|was|is) stuck|lapsed"
    r"|revoked|unplugged|disconnected|misplaced|mislaid|illegible|truncated|(?:lost|spoil\w+|contaminated) (?:the|our"
    r"|my|her|his|in)|(?:was|were) (?:lost|closed|shut|locked|off|out|spoil\w+|contaminated|ha?emoly[sz]ed|missing)"
    r"|glitch\w*|fell over|conked|kept (?:crashing|freezing|spinning|loading|dropping)|went to voicemail"
    r"|(?:no one|nobody|none of them) (?:picked up|answered)|hit (?:the|a|its|my|our) (?:\w+ )?(?:limit|cap)"
    r"|not (?:given|granted) access|before (?:returning|giving|showing)|ran out of|kicked (?:me|us) (?:out|off)"
    r"|(?:logged|locked) (?:me|us) out|wrong password|(?:not|never) (?:yet |been |actually |get to |got to |manage to "
    r"|managed to )*(?:look|search|check|scann|quer|reach|inspect)\w*|not respond\w*)\b"
)
# An attempt that ran and did no good, which is not a look-up that could not be made.
FELL_SHORT = re.compile(
    r"\bfailed to (?!load|run|open|connect|return|respond|fetch|read|start|finish|complete|parse|sync|download|render"
    r"|retrieve|reach|authenticate|log|come|produce|import|export|get|pull|access)"
)
EMPTINESS = re.compile(
    r"\b(?:no(?! (?:need|longer|more than|later|access|response|way|idea))|none|nothing|nobody|zero|empty"
    r"|without (?:a single|any)|neither (?:\w+ ){1,3}nor (?:\w+ ){1,3}(?:has|have|had|contains?|shows?|holds?|lists?)"
    r"|(?:came|come|comes) (?:back|up) (?:clean|clear|blank|negative)|(?:is|are|was|were|looks?) (?:all )?(?:clean"
    r"|clear|blank)|(?:free|clear) of|nowhere(?= in)|(?:is|are) not in (?:either|any)|(?<=-)free|all clear|(?:is|are"
    r"|was|were|tested) (?:wide )?(?:free|negative|open|spotless"
    r"|vacant|available)|an? clean \w+|clean (?:record|bill|history|title)|in good standing|unremarkable|nkda|nil"
    r"|first[- ]time"
    r"|never (?:\w+ed|been)|there (?:is|are|was|were) not|sold out|fully booked|out of stock"
    r"|un(?:used|signed|listed|registered|assigned)|absent|lacks|not (?:\w+ ){0,3}any\w*"
    r"|(?:does|do|did) not (?:exist|have|appear|contain)|(?:has|have) never|(?:has|have) not (?:been )?\w+ (?:before"
    r"|previously)|passe[sd] (?:the|all|its)|(?:is|are) not (?:licensed|registered|insured|certified|covered|eligible"
    r"|on|in)|not (?:found|listed|present|on (?:file|record|the)|in the))\b|(?<![\d.,])\b0 [a-z]"
)
DEAD_END = re.compile(
    r"\b(?:(?:did|does|do|has|have|had|will|would) not (?:\w+ly |seem to |even )?(?:work|help|fix|solve|resolve"
    r"|change anything|improve|pan out|make (?:a|any) (?:\w+ )?(?:difference|dent|impact|change|odds|progress|headway)"
    r"|do (?:it|anything|the trick)|stop|cure|succeed)\w*|(?:neither|none|nothing)(?: \w+){0,3} (?:work|help|fix"
    r"|chang)ed|(?:made|makes|had|has|with|to|brought|showed|gave|but|,|:) (?:no|zero|little) (?:\w+ )?(?:difference"
    r"|effect|luck|avail|success|improvement|impact|change|joy|dice|gain)s?\b|no (?:luck|joy|dice|better)"
    r"|[,:] same (?:error|problem|issue|result|thing)\b"
    r"|without (?:any )?(?:success|luck|effect|result|improvement|benefit)|in vain|ruled? out|eliminated as"
    r"|dead[- ]ends?"
    r"|^(?:\w+ ){1,3}failed$|(?:went|led|got(?: us| me)?) nowhere|(?:changed|fixed|did|solved|achieved|turned up"
    r"|yielded) nothing|drew a blank|(?:move|moved) the needle|ineffective|unsuccessful\w*|fruitless|futile|useless"
    r"|backfired|fell through|red herring|non-?starter|made (?:\w+ ){1,3}worse|gave up|abandoned"
    r"|not the (?:cause|culprit|problem|issue|answer|fix|solution)|not to (?:help|work|matter|be the)"
    r"|(?:do not|no need to) (?:bother|retry|try)|no (?:point|use|good|help)\b|waste of|pointless"
    r"|only (?:delayed|masked|hid|made|moved|postponed)|(?:got|heard|found|yielded|produced|achieved) nothing (?:back"
    r"|useful)|(?:that|which|it) is out|considered (?:and|but) (?:rejected|dropped|discarded)"
    r"|(?:was|were) (?:a bust|not (?:enough|viable|it|effective|successful))|flopped|an? (?:\w+ )?flop|unworkable"
    r"|(?:produced|brought|got) nothing|scrapped"
    r"|had to (?:revert|roll|undo|back)|(?:approach|attempt|idea|fix|workaround|patch)\b.{0,40}\b(?:broke|crashed"
    r"|timed out|was rejected)|^(?:i|we|they|he|she|the \w+) (?:have |has |had |already |also )*(?:\w+ed|reset|reran"
    r"|rebuilt|ran|sent|set|put|took)\b.{0,100}\b(?:and|but|yet)\b.{0,50}\b(?:still|again|same|nothing|regardless"
    r"|anyway|keeps?|continu\w+|no (?:reply|answer|response))\b|\b(?:approached|asked|contacted|called|applied|offered"
    r"|pitched)\b.{0,80}\b(?:but|and)\b.{0,30}\b(?:declined|refused|said no|turned (?:us|me|it) down"
    r"|(?:was|were) (?:rejected|turned down))|not (?:get|go|lead) (?:us |me )?anywhere"
    r"|(?:route|avenue|path|option|door) is (?:closed|out|shut)"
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
    r"|avoid|worse|same|declined|refused|rejected|turned down|unanswered|ignored|reverted)\b"
)
REASON = re.compile(
    r"\b(?:because(?: of)?|since(?! (?:\d|last|then|yesterday|\w+day))|due to|owing to|on account of"
    r"|given(?: that)?(?= (?:the|that|its|their|our|how))|otherwise|or else|lest|seeing (?:as|that)|considering|so that"
    r"|so as (?:not )?to|in order to|to (?:avoid|prevent|save|reduce|keep|cut|cover|match|reflect|fit|discourage"
    r"|encourage|maximi[sz]e|spare|ensure|protect|stay|meet|limit|minimi[sz]e|allow|improve|speed|comply|make|stop|let"
    r"|free|lower|get around|work around)|thanks to|in response to|in (?:light|view) of|on the grounds"
    r"|(?<=, )as(?! (?:well|usual|planned|agreed|requested|discussed|of|soon|long|if|is)\b)"
    r"|as(?= (?:it|they|we|he|she|there|the|that|this|our|its|their|nobody|no)\b)|for (?:its|their|\w+ reasons)"
    r"|on (?:\w+ ){1,2}grounds|for (?:lack of|want of|fear of|the sake of|(?:\w+ )?(?:safety|speed|cost"
    r"|\w{3,20}(?:ility|icity|ency|ance))$)|(?:the )?(?:reason|rationale)(?: is| was| being|:)|why:"
    r"|(?<!, )so(?= (?:\w+ ){1,3}(?:can|could|would|will|do|does|gets?|has|have|is|are|stays?)\b))"
)
BECAUSE = re.compile(r"\b(?:because(?: of)?|since(?! (?:\d|last|then|yesterday|\w+day))|due to|owing to)\b")
CONSEQUENCE = re.compile(
    r"[,;] (?:and )?(?:so|therefore|hence|thus|which is why|that is why|which means)\b"
    r"|^(?:so|therefore|hence|that is why|as a result|for that reason)\b"
)
DECISION = re.compile(
    r"\b(?:decid\w+|decisions?|cho(?:se|sen|ose|ice)|pick(?:ed|ing)|opt(?:ed|ing)|select(?:ed|ing)|settled|agreed"
    r"|(?:went|go|going|stick\w*|stuck|stay\w*) with|switch\w*|adopt\w+"
    r"|reject\w+|declined|dropp\w+|skipp\w+|postpon\w+|defer\w+|cancel\w+|pinn\w+|mov(?:ed|ing)|kept|keeping|stopped"
    r"|disabled|removed|replac\w+|reverted|paused|ruled|turned (?:down|off|on)|passed on"
    r"|instead|rather than|prefer\w*|recommend\w*|now|on (?:pause|hold)|approved|will (?:not )?(?:be )?\w+|let's"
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
