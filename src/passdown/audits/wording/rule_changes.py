"""How two statements of one rule differ: in limit, direction, order, condition, authority or scope."""

import re
from difflib import SequenceMatcher
from itertools import product

from passdown.audits.language.force import Force, is_limiting, is_negative
from passdown.audits.language.numbers import Quantity
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import plain, share, term, term_list, terms

_CONDITION = re.compile(
    r"\b(?:until|till|unless|without|except|provided|as long as|pending|subject to|contingent on|if|after|once|when"
    r"|only with"
    r"|requires?|needs?(?! to\b))\b([^,;]*)"
)
_EXCEPTION = re.compile(r"\b(?:unless|except|other than|apart from|excluding|only (?:if|when|on|during|for))\b([^,;]*)")
_SEQUENCE = re.compile(r"\b(before|prior to|ahead of|until|till|after|once|following)\b")
_UPPER = re.compile(
    r"\b(?:under|below|within|up to|at most|max(?:imum)?|cap(?:ped)?|ceiling|limit(?:ed)?|before|by"
    r"|(?:less|fewer|lower|smaller|shorter|younger|earlier|cheaper) than)\b(?: \w+){0,2} ?$"
)
_LOWER = re.compile(
    r"\b(?:over|above|beyond|at least|min(?:imum)?|exceed\w*|after"
    r"|(?:more|greater|higher|larger|bigger|longer|older|later) than)\b(?: \w+){0,2} ?$"
)
_UPPER_AFTER = re.compile(r"(?:\w+ )?(?:or (?:less|fewer|under|below|earlier)|at (?:the )?most|max\b|tops)")
_LOWER_AFTER = re.compile(r"(?:\w+ )?(?:or (?:more|over|above|later|older)|at least|minimum)")
_PLAIN_BOUND = re.compile(r"\b(?:at least|at (?:the )?most|within|no (?:more|less|fewer|shorter|longer) than)\b")
_UNLESS = re.compile(r"\b(?:without|unless|until)\b")
_POLARITY = re.compile(r"\b(?:do|does|not|never|always)\b")
_PAIR = re.compile(r"\b(and|or|nor|as well as)\b")
_CAPITALISED = re.compile(
    r"(?<=[a-z,] )[A-Z][A-Za-z]+|^[A-Z][a-z]+(?='s | (?:must|has to|needs to) (?:approve|sign|review))"
)
_ROLES = """manager supervisor director officer lead admin administrator owner president ceo cfo cto vp board committee
    treasurer doctor nurse pharmacist surgeon lawyer attorney counsel legal finance security compliance privacy hr
    engineer developer maintainer reviewer auditor editor teacher principal parent guardian landlord tenant inspector
    architect analyst accountant intern assistant colleague teammate peer agent customer vendor chair head senior
    member user employee"""
_OPPOSED = """inside/outside within/outside during/outside with/without if/unless before/after above/below over/under
    except/including including/excluding"""
_FLIPS = [set(pair.split("/")) for pair in _OPPOSED.split()]
_PREPOSITION = re.compile(
    rf"\b({'|'.join(sorted(set().union(*_FLIPS)))}) (?=((?:(?:from|for|the|of) ){{0,2}}[\w$€£:]+))"
)
# What an amount is counted by.
_BASES = [
    re.compile(r"\b(?:per (?!the|our|cent|second|minute|hour|day|night|week|month|year|person|head)\w+|in total)"),
    re.compile(r"\bweek(?:end|day)s?\b"),
    re.compile(r"\b(?:calendar|(?:business|working)(?= day))"),
]
_CHOICE = re.compile(r"\b((?:\w+ ){1,2})or ((?:\w+ )?\w+)")
_OR_MORE = re.compile(r"\bor (?:else|so|not|less|more|under|below|above|over|\w+er|it|before|after|up)\b")
_TRAILING = re.compile(r" (?:if|when|whenever|while|because) |, (?=no|never)")
_THE_REST = re.compile(r"\b(?:other|else|outside|non|except|but|besides|apart|beyond|than|that)\b")
_GIVES_LEAVE = re.compile(r"\b(?:only|approv|sign|review|authori[sz]|agree|consent|clear)")
_FEW = re.compile(r"\b(?:only|both|all (?:three|four|of)|unanimous\w*)\b")
_WHICHEVER = re.compile(
    r"\b(?:any(?:one|body|where|time)?|whenever|whoever|either|one of|at least one|a majority|even (?:if|when))\b"
    r"|(?:^\w+|to|for|and) (?:both|all|every\w*)\b"
)
_OPPOSITES = re.compile(
    r"\b(?:keep|kept|retain\w*|preserv\w+|stays?|remains?|leave|left|only|instead|rather|without|first|wait)\b"
)


def condition_of(words: str) -> frozenset[str]:
    """The terms of what has to be true first, if the rule waits on something."""
    if _SEQUENCE.search(words) and (order := _order(words)):
        return order[0]
    return frozenset(found for part in _CONDITION.findall(words) for found in terms(part))


def change_between(rule: Clause, other: Clause, received: Passage) -> str | None:
    """How `other` binds differently from `rule`, in words, or None if it binds the same way."""
    neighbours = [clause for clause in (other.before, other.after) if clause]
    around = other.terms.union(*(clause.terms for clause in neighbours))
    return (
        _limit(rule, other, received)
        or _reversal(rule, other)
        or _swapped_word(rule, other)
        or _another_option(rule, other)
        or widened(rule, other)
        or _party(rule, other, around)
        or _condition(rule, other, around)
        or _scope(rule, other)
        or _one_edit(rule, other, around)
    )


def _limit(rule: Clause, other: Clause, received: Passage) -> str | None:
    novel = [found for found in other.quantities if not any(map(found.equals, rule.quantities))]
    for quantity in rule.quantities:
        same = next(filter(quantity.equals, other.quantities), None)
        if same:
            alike = min(share(rule.terms, other.terms), share(other.terms, rule.terms) + 0.1) >= 0.6
            alike = alike or all(_PLAIN_BOUND.search(each.words) for each in (rule, other))
            if alike and _direction(rule, quantity) * _direction(other, same) < 0:
                return f"the limit of {quantity.text} now points the other way"
        elif novel:
            return f"{quantity.text} became {novel[0].text}"
        elif not received.has_quantity(quantity) and not _is_loose(quantity, other):
            return f"the limit of {quantity.text} is gone"
    return None


def _is_loose(quantity: Quantity, other: Clause) -> bool:
    """A small number in words is often grammar, as in "no one", or has a word of its own, as in "both"."""
    if quantity.number == 2:
        return bool(re.search(r"\b(?:both|second|pair|double|dual)\b", other.words))
    is_a_period = quantity.dimension == "seconds" and re.search(
        r"\b(?:hourly|daily|weekly|per|each|every)\b", other.words
    )
    return bool(is_a_period) or (quantity.number <= 1 and not quantity.dimension)


def _direction(clause: Clause, quantity: Quantity) -> int:
    """1 if the amount is a ceiling, -1 if it is a floor, 0 if the clause does not say."""
    lead, rest = plain(clause.text[: quantity.start])[-40:], plain(clause.text[quantity.end :])
    if _UPPER_AFTER.match(rest) or _UPPER.search(lead):
        direction = 1
    elif _LOWER_AFTER.match(rest) or _LOWER.search(lead):
        direction = -1
    else:
        return 0
    # "Never over $5 without approval" and "over $5 needs approval" are one rule.
    flipped = is_negative(clause.words) != bool(is_negative(clause.words) and _UNLESS.search(clause.words))
    return -direction if flipped else direction


def _order(words: str) -> tuple[frozenset[str], frozenset[str]] | None:
    """What comes first and what comes second."""
    found = _SEQUENCE.search(words)
    if not found:
        first, _, second = (terms(part) for part in words.partition(" then "))
        return (first, second) if first and second and not words.startswith("if ") else None
    main, rest = words[: found.start()], words[found.end() :]
    if not terms(main) and "," in rest:
        rest, _, main = rest.partition(",")
    main_first = found[1] in ("before", "prior to", "ahead of") and not is_negative(main)
    first, second = (terms(main), terms(rest)) if main_first else (terms(rest), terms(main))
    return (first, second) if first and second else None


def _reversal(rule: Clause, other: Clause) -> str | None:
    was, now = _order(rule.words), _order(other.words)
    if was and now:
        straight = len(was[0] & now[0]) + len(was[1] & now[1])
        if was[0] & now[1] and was[1] & now[0] and len(was[0] & now[1]) + len(was[1] & now[0]) > straight:
            return "the order is reversed"
        return None
    forbade = is_negative(_main_part(rule.words))
    if forbade == is_negative(f"{_main_part(other.words)} {other.heading}"):
        return None
    negative, positive = (rule, other) if forbade else (other, rule)
    # "Do not delete" and "keep" agree. Only the same words with the negation taken out are a reversal.
    opposites = set(_OPPOSITES.findall(positive.words)) - set(_OPPOSITES.findall(negative.words))
    if opposites and not (opposites == {"only"} and rule.terms == other.terms and not _THE_REST.search(negative.words)):
        return None
    # "Not A unless B" agrees with "A if B", and contradicts "A unless B".
    restated = _UNLESS.findall(negative.words) != _UNLESS.findall(positive.words)
    if (
        (rule.quantities and not _only_negation_differs(negative, positive))
        or restated
        or len(positive.terms - negative.terms) > (1 if positive.command or positive.force > Force.REMARK else 0)
    ):
        return None
    same = share(negative.terms, positive.terms) >= 0.75 and set(term_list(negative.words)[:1]) <= positive.terms
    return "the rule now says the opposite" if same else None


def _swapped_word(rule: Clause, other: Clause) -> str | None:
    same_polarity = is_negative(rule.words) == is_negative(other.words)
    for (old, rest), (new, same) in product(_PREPOSITION.findall(rule.words), _PREPOSITION.findall(other.words)):
        if rest == same and {old, new} in _FLIPS and same_polarity:
            return f'"{old} {rest}" became "{new} {rest}"'
    for basis in _BASES if ("only" in rule.words) == ("only" in other.words) else ():
        old, new = basis.search(rule.words), basis.search(other.words)
        if old and new and {old[0], new[0]} != {"business", "working"} and not terms(old[0]) & terms(other.words):
            return f'"{old[0]}" became "{new[0]}"'
    return None


def _another_option(rule: Clause, other: Clause) -> str | None:
    if (
        " or " in rule.words
        or "without" in other.words
        or (is_negative(other.words) and not _UNLESS.search(other.words))
        or _OR_MORE.search(other.words)
    ):
        return None
    for before, after in _CHOICE.findall(other.words):
        sides = [terms(side) | set(re.findall(r"\d+", side)) for side in (before, after)]
        known = rule.terms | set(re.findall(r"\d+", rule.words))
        if any(side and side <= known for side in sides) and any(side - known for side in sides):
            return f'it now allows "{before.strip()} or {after}"'
    return None


def _main_part(words: str) -> str:
    """A negation in a trailing condition or afterthought does not negate the rule."""
    return _TRAILING.split(words, maxsplit=1)[0]


def _only_negation_differs(negative: Clause, positive: Clause) -> bool:
    return _POLARITY.sub("", negative.words).split() == _POLARITY.sub("", positive.words).split()


def widened(rule: Clause, other: Clause) -> str | None:
    was, now = _FEW.search(rule.words), _WHICHEVER.search(other.words)
    if not was or not now or _WHICHEVER.search(rule.words) or "only" in other.words or is_limiting(other.words):
        return None
    return f'"{was[0]}" became "{now[0]}"'


def _party(rule: Clause, other: Clause, around: frozenset[str]) -> str | None:
    roles = terms(_ROLES)
    was, now = (
        terms(" ".join(_CAPITALISED.findall(clause.text)).lower()) | (clause.terms & roles) for clause in (rule, other)
    )
    if not _GIVES_LEAVE.search(rule.words) and (other.command or not now - rule.terms):
        was -= set(term_list(rule.words)[:1])  # Whom a rule is addressed to can go without saying.
    gone, new = (was & rule.terms) - around, (now & other.terms) - rule.terms
    if not (gone and new) or _abbreviates(rule, other) or _abbreviates(other, rule):
        return None
    return f"{_spelling(rule, gone)} became {_spelling(other, new)}"


def _abbreviates(short: Clause, long: Clause) -> bool:
    # Words that both have were not abbreviated, whatever their initials happen to spell.
    kept = set(short.words.split())
    initials = "".join(" " if word in kept else word[0] for word in long.words.split() if word not in ("of", "and"))
    return any(name.lower() in initials for name in re.findall(r"\b[A-Z]{3,5}\b", short.text) if name not in long.text)


def _condition(rule: Clause, other: Clause, around: frozenset[str]) -> str | None:
    condition = condition_of(rule.words)
    reworded = len(other.terms - rule.terms) > 1 or bool(condition_of(other.words) - rule.terms)
    if condition and not condition & around and not reworded and not (rule.quantities and other.quantities):
        return "its condition is gone"
    if condition <= other.terms and not _EXCEPTION.search(rule.words) and "only" not in rule.words:
        for exception in _EXCEPTION.findall(other.words):
            if not terms(exception) & rule.terms and not other.quantities:
                return "it has gained an exception"
    return None


def _scope(rule: Clause, other: Clause) -> str | None:
    was, now = set(_PAIR.findall(rule.words)), set(_PAIR.findall(other.words))
    positive = not is_negative(rule.words) and not is_negative(other.words)
    either = "either" in other.words and "both" in rule.words
    swapped = was == {"and"} and now == {"or"} and not _OR_MORE.search(other.words)
    if either or (swapped and (positive or "only" in other.words)):
        return "where both were needed, either will now do"
    if was == {"or"} and now == {"and"} and positive and rule.terms == other.terms:
        return "where either would do, both are now needed"
    narrowed = other.words.startswith(("only ", "some ", "most ", "new ")) and other.terms - rule.terms
    if rule.words.startswith(("all ", "every ")) and narrowed:
        return "it now covers only some cases"
    return None


def _one_edit(rule: Clause, other: Clause, around: frozenset[str]) -> str | None:
    """A rewording moves words about. The same sentence with one phrase swapped or cut says something else."""
    was, now = rule.words.split(), other.words.split()
    edits = [edit for edit in SequenceMatcher(None, was, now, autojunk=False).get_opcodes() if edit[0] != "equal"]
    if len(edits) != 1 or edits[0][0] == "insert" or len(was) < 4:
        return None
    _, start, end, new_start, new_end = edits[0]
    old, new = " ".join(was[start:end]), " ".join(now[new_start:new_end])
    if any(prefix + one == two for prefix in ("un", "non-", "dis") for one, two in ((old, new), (new, old))):
        return f'"{old}" became "{new}"'
    # The verb is where synonyms are commonest.
    is_verb = not terms(" ".join(was[:start])) or was[start - 1] in ("be", "must", "not", "never", "to")
    if (
        (is_verb and new)
        or max(end - start, new_end - new_start) > max(2, len(was) // 3)
        or not (terms(old) & rule.terms) - around
    ):
        return None
    return f'"{old}" became "{new}"' if new else f'it no longer says "{old}"'


def _spelling(clause: Clause, wanted: frozenset[str]) -> str:
    """The clause's own words for some of its terms."""
    found = [word for word in re.findall(r"[^\W\d_]+", clause.text) if term(word.lower()) in wanted]
    return f'"{" ".join(dict.fromkeys(found)) or " ".join(sorted(wanted))}"'
