"""`passdown advise`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from passdown.audits.advice import Advice, Figures, advise
from passdown.audits.reports.terminal import Line, Style, wrapped
from passdown.cli.audits import load_trace, show, width
from passdown.cli.inputs import transcript_options
from passdown.cli.output import hide, note, say_json
from passdown.cli.stores import store_option
from passdown.contract.text import one_line

_MARKS: dict[str, tuple[str, Style]] = {"pass": ("pass", "good"), "fail": ("FAIL", "high"), "unknown": ("?", "dim")}


@click.command("advise")
@click.argument("source", metavar="FILE|RUN")
@click.option("--task", default="", help="What the next agent would be asked to do.")
@click.option(
    "--max-tokens", type=click.IntRange(1), metavar="N", help="The size that you allow a brief. Default: 2,000."
)
@click.option("--steps", type=click.IntRange(1), metavar="N", help="Model calls that remain after the handoff.")
@click.option("--tokens-per-step", type=int, metavar="N", help="Tokens that each step adds to the context.")
@click.option("--overhead-tokens", type=int, metavar="N", help="A new agent's own prompt, and what it looks up again.")
@click.option(
    "--cache-price", type=float, metavar="SHARE", help="A cached token's price, from 0 to 1. With no cache, 1."
)
@click.option("--success-alone", type=float, metavar="RATE", help="How often one agent succeeds, from 0 to 1.")
@click.option("--success-handed", type=float, metavar="RATE", help="How often the work succeeds with the handoff.")
@click.option("--context-window", type=int, metavar="N", help="The model's context window, in tokens.")
@click.option("--check", is_flag=True, help="Exit with 1 if anything on the pre-ship list fails.")
@click.option("--json", "as_json", is_flag=True, help="Print the advice as JSON.")
@transcript_options
@store_option
def advise_command(
    source: str,
    task: str,
    max_tokens: int | None,
    check: bool,
    as_json: bool,
    source_format: str | None,
    conversation: str | None,
    store_url: str | None,
    **measured: Any,
) -> None:
    """Recommend a pattern, weigh a handoff against one agent, and check a run before it ships."""
    figures = Figures(**measured)
    trace = load_trace(source, source_format, conversation, store_url)
    for entry in trace.entries:
        hide([getattr(entry, name, None) for name in ("text", "args")])  # To know them where they stand alone.
    advice = advise(trace, figures, task=task, max_tokens=max_tokens)
    if as_json:
        say_json(advice.to_json())
    else:
        show(_lines(advice))
    for warning in trace.warnings:
        note(f"warning: {warning}")
    sys.exit(int(check and any(each.status == "fail" for each in advice.checklist)))


def _lines(advice: Advice) -> Iterator[Line]:
    yield [(f"Use the {advice.pattern} pattern", "bold")]
    for reason in advice.reasons:
        yield from wrapped([(hide(reason), "")], "  - ", width())
    yield []
    for pattern, tokens in advice.sizes.items():
        yield [(f"  {pattern:<8}{tokens:>9,} tokens", "good" if pattern == advice.pattern else "")]
    yield []
    yield from wrapped([(advice.verdict, "bold")], "", width())
    yield [
        (
            f"  Input tokens to finish, at full price: {advice.costs.alone:,} alone, "
            f"{advice.costs.handed:,} handed over",
            "",
        )
    ]
    for assumption in advice.assumptions:
        yield [(f"  - {assumption}", "dim")]
    yield []
    yield [("Before you ship", "bold")]
    for each in advice.checklist:
        mark, style = _MARKS[each.status]
        first, *rest = wrapped([(one_line(hide(each.evidence)), "dim")], " " * 28, width())
        yield [(f"  {mark:<6}", style), (f"{each.name:<20}", ""), *first[1:]]
        yield from rest
