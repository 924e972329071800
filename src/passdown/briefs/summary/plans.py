"""Offering a plan, so that its limits and steps outlast the rest of it."""

from passdown.briefs.summary.lines import quote_line
from passdown.briefs.summary.quotes import Quote
from passdown.briefs.summary.telling import Telling
from passdown.briefs.summary.voices import PLAN
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, one_line
from passdown.extract.progress import Plan
from passdown.text.prose import states_rule

_LIMITS = lazy_pattern(r"(?i)limit|constraint|scope|non-goal|must|rule|risk|not ")
_STEP = lazy_pattern(r"(?:(?:Step|Phase) )?\d{1,2}[.):]")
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
    return with_limits_and_steps(quoted) if plan.status != "not approved" else quoted


def with_limits_and_steps(plan: Quote) -> Quote:
    for passage in plan.passages:
        lead = passage.parent.said if passage.parent else ""
        if states_rule(passage.said) or (len(lead) < _LONGEST_HEADING and _LIMITS.search(lead)):
            passage.raise_to(4.5)
        elif _STEP.match(passage.said):
            passage.raise_to(3.2)
    return plan
