"""Offering a plan, so that its limits, its steps and what is left to do outlast the rest of it."""

from passdown.briefs.summary.lines import quote_line
from passdown.briefs.summary.quotes import Quote
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.voices import PLAN, Voice
from passdown.contract import Call
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, one_line
from passdown.extract.progress import Plan, is_plan
from passdown.text.prose import states_rule

_LIMITS = lazy_pattern(r"(?i)limit|constraint|scope|non-goal|must|rule|risk|not ")
_STEP = lazy_pattern(r"(?:(?:Step|Phase|Part) )?\d{1,2}[.):]")
_NAME = lazy_pattern(r"--[\w-]{4,}|\b[A-Za-z]+-[\w.]*\d\b|\b\w+(?:_|[a-z][A-Z]|\.(?=[a-z]{2,4}\b))\w+")
_FRONT_MATTER = lazy_pattern(r"(?s)\A---\n.{0,1500}?\n---\n+(?=.)")
_LONGEST_HEADING = 40
_STATUS = {
    "approved": ("approved by the user", 2.8),
    "proposed": ("put to the user, with no answer yet", 2.8),
    "not approved": ("NOT approved when it was put to the user", 2.0),
    "replaced": ("replaced by a later one", 0.0),
    "shelved": ("shelved by the user", 0.0),
}


def plan_piece(telling: Telling, plan: Plan) -> Quote:
    status, worth = _STATUS[plan.status]
    if later := plan.later:
        status += f' (later, {later.request.id}: "{clip(one_line(telling.view.text(later.words)), 200)}")'
    quoted = quote_line(plan.call, f"Plan, {status}", 1.5, lead=":")
    if worth:
        quoted.offer(telling.relative(telling.view.text(plan.text)), PLAN, worth * telling.fade(plan.call, 150, 0.7))
    return weigh_plan(telling, quoted) if plan.status != "not approved" else quoted


def document_piece(
    telling: Telling, call: Call, label: str, text: str, voice: Voice, worth: float, *, is_the_task: bool = False
) -> Quote:
    """A plan in a file, or a ticket that the user named, is read as a plan. Nothing shows that anyone agreed to it."""
    text = _FRONT_MATTER.sub("", text)
    quoted = quote_line(call, label)
    if is_the_task or is_plan(text) or (text.startswith("#") and "plan" in label.rpartition("/")[2].lower()):
        weigh_plan(telling, quoted.offer(text, PLAN, worth * (1.25 if is_the_task else 1)), 0.25 * worth)
    else:
        quoted.offer(text, voice, worth)
    if is_the_task and quoted.passages:
        quoted.passages[0].raise_to(1.5 * worth)  # Its title.
    return quoted


def weigh_plan(telling: Telling, plan: Quote, weight: float = 1.0) -> Quote:
    """The story tells what has been carried out. What no later change mentions is told nowhere else."""
    done = telling.changes_since(plan.order) if plan.passages else ""
    named = {each: _NAME.findall(each.said) for each in plan.passages if done and each.thought.kind != "code"}
    shares = {each: 0.7 if all(name in done for name in names) else 1.25 for each, names in named.items() if names}
    usual = min(1.0, sum(shares.values()) / len(shares)) if shares else 1.0
    for passage in plan.passages:
        lead = passage.parent.said if passage.parent else ""
        passage.value *= shares.get(passage, usual)
        if states_rule(passage.said) or (len(lead) < _LONGEST_HEADING and _LIMITS.search(lead)):
            passage.raise_to(4.5 * weight)
        elif _STEP.match(passage.said):
            passage.raise_to(3.2 * weight)
    return plan
