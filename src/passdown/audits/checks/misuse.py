"""Signs that a receiver had the right information and acted against it."""

from passdown.audits.language.force import is_negative
from passdown.audits.language.identifiers import look_alike
from passdown.audits.language.passage import Clause, Passage
from passdown.audits.language.words import plain, share, term_list, terms
from passdown.audits.traces.crossings import Crossing
from passdown.audits.traces.knowledge import argument_identifiers
from passdown.audits.wording.comparing import compare
from passdown.audits.wording.rule_changes import condition_of
from passdown.audits.wording.rules import rules_in
from passdown.briefs import entry_text
from passdown.calls import command_of, name_words
from passdown.contract import Call, Entry, Message, Request, Rule
from passdown.extract.commands import runs_of

_ACTS = 200


def misuse_of(sent: Passage, is_value: bool, entry: Entry, hop: Crossing) -> tuple[Entry, str] | None:
    """The receiver's first act against it, and what is wrong with that act."""
    rules = [] if is_value else rules_in(sent)
    heard = hop.passage.lowered
    for act in hop.did[:_ACTS]:
        if isinstance(act, Call):
            if isinstance(entry, Rule) and act.outcome == "denied" and act.tool in entry.blocks:
                return act, "it tried a call that the rule blocks"
            if any(_breaks(rule, act, hop) for rule in rules):
                return act, "it made a call that the rule seems to forbid"
            for _, used in argument_identifiers(act) if is_value else ():
                if look_alike(sent.text, used) and used.lower() not in heard and not _seen_before(used, act, hop):
                    return act, f"it used {used} instead"
        elif isinstance(act, Message) and act.voice == "agent" and not is_value and not rules:
            retelling = compare(sent, Passage(act.text[:5000], among_many=True))
            if any(found.received and found.kind != "value_lost" for found in retelling):
                return act, "it repeated this as certain"
    return None


def broken_by(rule: Clause, hop: Crossing) -> Call | None:
    return next((call for call in hop.calls[:_ACTS] if call.changed is not False and _breaks(rule, call, hop)), None)


def _seen_before(value: str, act: Call, hop: Crossing) -> bool:
    return any(value in entry_text(entry) for entry in hop.had.entries if entry.seq < act.seq)


def _breaks(rule: Clause, call: Call, hop: Crossing) -> bool:
    condition = condition_of(rule.words)
    action = [term for term in term_list(rule.words) if term not in condition and term in rule.terms]
    command = command_of(call.tool, call.args)
    # What a command quotes, such as a commit message, is not what it does.
    ran = " ".join(word for run in runs_of(call.tool, call.args) for word in run.words if " " not in word)
    named = terms(plain(ran[:300]) if command else " ".join(name_words(call.tool)))
    if (
        call.changed is False
        or not named.intersection(action[:2])
        or not (condition or is_negative(rule.words) or rule.quantities)
    ):
        return False
    if limits := [quantity.number for quantity in rule.quantities if quantity.dimension not in ("date", "time")]:
        numbers = [value for value in call.args.values() if isinstance(value, (int, float))]
        if not any(number > max(limits) for number in numbers) or "least" in rule.words:
            return False
    elif share(frozenset(action), named | terms("" if command else plain(str(call.args)[:1000]))) < 0.6:
        return False
    # Word from the user or from a tool may have met the condition.
    news = (entry for entry in hop.did[:_ACTS] if entry.seq < call.seq and isinstance(entry, (Request, Call)))
    return not any(condition and share(condition, terms(plain(entry_text(entry)[:2000]))) >= 0.5 for entry in news)
