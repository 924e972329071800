"""Putting the advice together."""

from dataclasses import asdict, dataclass
from typing import get_args

from passdown.audits.advice.answers import Check
from passdown.audits.advice.checklist import checklist
from passdown.audits.advice.costs import Costs, Figures, weigh
from passdown.audits.checks.running import losses_along
from passdown.audits.traces.opening import open_trace
from passdown.audits.traces.trace import Trace
from passdown.briefs import Brief, estimate_tokens
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_brief
from passdown.briefs.size import DEFAULT_MAX_TOKENS, Size
from passdown.contract import Call, Entry, Json, Message, Pattern, Rule, StateChange
from passdown.contract.text import count_of

_NO_FIGURES = Figures()
_ASSUMED_CACHE_PRICE = 0.1
_ASSUMED_OVERHEAD = 1000
_ASSUMED_STEPS = 10
# Past this ratio a summary leaves out so much that the receiver should be able to search the rest.
_SEARCH_RATIO = 50


@dataclass(frozen=True, kw_only=True)
class Advice:
    source: str
    pattern: Pattern
    reasons: tuple[str, ...]
    sizes: dict[str, int]
    """The estimated tokens of each pattern's brief of this trace."""
    one_agent: bool
    """Whether one agent would do better than a handoff."""
    verdict: str
    costs: Costs
    assumptions: tuple[str, ...]
    checklist: tuple[Check, ...]

    def to_json(self) -> dict[str, Json]:
        return {**asdict(self), "checklist": [check._asdict() for check in self.checklist]}


def advise(source: object, figures: Figures = _NO_FIGURES, *, task: str = "", max_tokens: int | None = None) -> Advice:
    """Advice for a handoff made at the end of this transcript or run."""
    trace = open_trace(source)
    limit = max_tokens or DEFAULT_MAX_TOKENS
    briefs = {
        pattern: compile_brief(
            trace.current, Assignment(task=task), pattern=pattern, size=Size(None if pattern == "full" else limit)
        )
        for pattern in get_args(Pattern)
    }
    sizes = {pattern: brief.tokens for pattern, brief in briefs.items()}
    pattern, reasons = _choose(trace, briefs, sizes, limit)
    costs, steps, per_step, assumptions = _costs(trace, sizes["full"], sizes[pattern], figures)
    one_agent, verdict = _verdict(costs, figures, steps, sizes["full"] + steps * per_step)
    return Advice(
        source=trace.name,
        pattern=pattern,
        reasons=tuple(reasons),
        sizes=sizes,
        one_agent=one_agent,
        verdict=verdict,
        costs=costs,
        assumptions=tuple(assumptions),
        checklist=tuple(checklist(trace, losses_along(trace.hops))),
    )


def _choose(trace: Trace, briefs: dict[str, Brief], sizes: dict[str, int], limit: int) -> tuple[Pattern, list[str]]:
    full = sizes["full"]
    changes = sum(isinstance(entry, StateChange) for entry in trace.entries)
    notes = sum(not isinstance(entry, (StateChange, Call, Rule)) for entry in trace.entries)
    if changes >= max(notes, 2):
        return "state", [
            f"the agents pass on typed fields more than prose: {count_of(changes, 'change')} against "
            f"{count_of(notes, 'note')}"
        ]
    if full <= limit:
        return "full", [
            f"the whole trace is about {full:,} tokens, within the limit of {limit:,}, so nothing need be left out"
        ]
    left_out = [item for item in briefs["summary"].manifest if item.fate == "referenced"]
    reasons = [f"the whole trace is about {full:,} tokens, {full / limit:.1f} times the limit of {limit:,}"]
    if full > _SEARCH_RATIO * limit:
        return "memory", [
            *reasons,
            f"a summary would leave out {count_of(len(left_out), 'entry', 'entries')}, "
            "so let the receiver search for what it needs",
        ]
    vital = sum(item.kind in ("rule", "request") for item in left_out)
    held = (
        f"it has no room for {vital} of the user's messages and rules, so raise the limit"
        if vital
        else "it holds the user's words and every rule"
    )
    return "summary", [*reasons, f"a summary is about {sizes['summary']:,} tokens, and {held}"]


def _costs(trace: Trace, full: int, brief: int, figures: Figures) -> tuple[Costs, int, int, list[str]]:
    assumptions = []

    def figure(label: str, given: float | None, seen: float | None, basis: str, assumed: float) -> float:
        value, source = (given, "yours") if given is not None else (seen, basis) if seen else (assumed, "assumed")
        assumptions.append(f"{label}: {value:,.10g} ({source})")
        return value

    stints = sorted(count for hop in trace.hops if (count := _steps(hop.did)))
    prompt = next(
        (
            estimate_tokens(entry.text)
            for entry in trace.entries
            if isinstance(entry, Message) and entry.voice == "system"
        ),
        0,
    )
    steps = figure(
        "steps left",
        figures.steps,
        stints[len(stints) // 2] if stints else None,
        "the median receiver in this trace",
        _ASSUMED_STEPS,
    )
    per_step = figure(
        "tokens added by a step",
        figures.tokens_per_step,
        full // max(_steps(trace.entries), 1),
        "the mean in this trace",
        0,
    )
    overhead = figure(
        "a new agent's own tokens", figures.overhead_tokens, prompt, "this trace's system prompt", _ASSUMED_OVERHEAD
    )
    cache_price = figure("price of a cached token", figures.cache_price, None, "", _ASSUMED_CACHE_PRICE)
    if figures.success_alone is None:
        assumptions.append("both ways succeed equally often (assumed)")
    else:
        assumptions.append(
            f"success: {figures.success_alone:.0%} alone, {figures.success_handed:.0%} handed over (yours)"
        )
    costs = weigh(
        context=full + prompt,
        fresh=brief + round(overhead),
        steps=round(steps),
        per_step=round(per_step),
        cache_price=cache_price,
    )
    return costs, round(steps), round(per_step), assumptions


def _steps(entries: list[Entry]) -> int:
    calls = sum(isinstance(entry, Call) for entry in entries)
    return max(calls, sum(isinstance(entry, Message) and entry.voice == "agent" for entry in entries))


def _verdict(costs: Costs, figures: Figures, steps: int, final_context: int) -> tuple[bool, str]:
    if figures.context_window and final_context > figures.context_window:
        return (
            False,
            f"Hand over: one agent would reach about {final_context:,} tokens, "
            f"past its window of {figures.context_window:,}.",
        )
    alone, handed = figures.success_alone, figures.success_handed
    if alone is not None and handed is not None and alone != handed:
        better = "One agent would do better" if alone > handed else "Hand over"
        price = ", ".join(
            f"{round(cost / rate):,} {way}"
            for cost, rate, way in ((costs.alone, alone, "alone"), (costs.handed, handed, "handed over"))
            if rate
        )
        return (
            alone > handed,
            f"{better}: you measured {alone:.0%} success alone and {handed:.0%} handed over. Tokens for each success: "
            f"{price}.",
        )
    if costs.handed < costs.alone:
        return (
            False,
            f"Hand over: it pays for itself in {count_of(costs.break_even_steps or 1, 'step')}, with {steps:,} to go.",
        )
    why = (
        f"the handoff needs {count_of(costs.break_even_steps, 'step')} to pay for itself, with {steps:,} to go"
        if costs.break_even_steps
        else "the handoff saves nothing"
    )
    return True, f"One agent would do better, unless the receiver needs other tools or permissions: {why}."
