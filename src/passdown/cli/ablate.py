"""`passdown ablate`."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from passdown.assist.model import Endpoint, load_callable
from passdown.audits.ablation import Ablation, Command, Receiver, Settings, ablate, replay
from passdown.audits.ablation.experiment import parts_to_try
from passdown.audits.ablation.subjects import failed_hop, full_trace, handoff_in
from passdown.audits.checks.pairs import read_side
from passdown.audits.reports.terminal import Line
from passdown.audits.traces.opening import open_trace
from passdown.cli.audits import load_trace, show
from passdown.cli.inputs import transcript_options
from passdown.cli.models import chosen_model, model_options
from passdown.cli.options import standard_input
from passdown.cli.output import note, say, say_json
from passdown.cli.stores import store_option
from passdown.contract import UsageError
from passdown.contract.text import clip, count_of, one_line
from passdown.text.decoding import read_text
from passdown.text.redaction import redact

_DEFAULTS = Settings()
_COUNT = click.IntRange(1)


@click.command("ablate")
@click.argument("source", metavar="FILE|RUN")
@click.option(
    "--call", metavar="MODULE:FUNCTION", help="The receiver, as a function from the handoff's text to what it did."
)
@click.option(
    "--command", metavar="PROGRAM", help="The receiver, as a program that reads the handoff on standard input."
)
@model_options
@click.option("--request", metavar="FILE", help="More JSON fields for each request to a model, such as tools.")
@click.option("--match", metavar="REGEX", help="Compare only this part of the output, or whether it is there.")
@click.option("--hop", type=_COUNT, metavar="N", help="Which of a trace's hops, as `audit` numbers them.")
@click.option("--task", default="", help="Use Passdown's brief of the trace for this task as the handoff.")
@click.option("--only", multiple=True, metavar="PART", help="Try just these parts.")
@click.option("--list", "list_parts", is_flag=True, help="List the parts and the number of calls, and run nothing.")
@click.option("--replay", "is_replay", is_flag=True, help="Run a failed hop again, as it was and with the full trace.")
@click.option(
    "--trials",
    type=click.IntRange(1, 1000),
    default=_DEFAULTS.trials,
    metavar="N",
    help="Runs of each variant. Default: 10.",
)
@click.option(
    "--max-calls", type=_COUNT, default=_DEFAULTS.max_calls, metavar="N", help="Stop after this many. Default: 1,000."
)
@click.option(
    "--jobs", type=click.IntRange(1, 256), default=_DEFAULTS.concurrency, metavar="N", help="Calls at once. Default: 4."
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=120,
    metavar="SECONDS",
    help="For each run of a command.",
)
@click.option("--resume", metavar="FILE", help="Keep results in this file, and skip the trials that it holds.")
@click.option("--json", "as_json", is_flag=True, help="Print every variant's result as JSON.")
@transcript_options
@store_option
def ablate_command(source: str, is_replay: bool, list_parts: bool, as_json: bool, **given: Any) -> None:
    """Find which parts of a handoff change the receiver's behaviour.

    FILE is a brief, a note, a JSON object or a transcript. The receiver really runs, many times: give it stub tools.
    """
    reading = (given["source_format"], given["conversation"])
    settings = Settings(
        trials=given["trials"],
        max_calls=given["max_calls"],
        concurrency=given["jobs"],
        journal=given["resume"],
        observe=_observer(given["match"]),
        on_call=_show_progress if sys.stderr.isatty() else None,
    )
    if is_replay:
        hop = failed_hop(load_trace(source, *reading, given["store_url"]), given["hop"])
        note(f"replaying hop {hop.number}, {hop.as_hop().label}")
        result = replay(hop.passage.text, full_trace(hop), _receiver(given), settings)
    else:
        handoff = _handoff(source, reading, given)
        if list_parts:
            _list(handoff, given["only"], settings.trials)
            return
        result = ablate(handoff, _receiver(given), settings, only=given["only"])
    if as_json:
        say_json(result.to_json())
    else:
        show(_lines(result, is_replay))
    for warning in result.warnings:
        note(f"warning: {warning}")


def _handoff(source: str, reading: tuple[Any, Any], given: dict[str, Any]) -> str:
    if source != "-" and not Path(source).is_file():
        return handoff_in(load_trace(source, *reading, given["store_url"]), given["hop"], given["task"])
    content = standard_input() if source == "-" else Path(source)
    side = read_side(content, *reading)
    if not isinstance(side, str):
        return handoff_in(open_trace(side), given["hop"], given["task"])
    text = read_text(content)
    # A JSON note goes to the receiver as JSON, but `brief --json` holds its handoff in one field.
    return side if '"manifest"' in text else text


def _receiver(given: dict[str, Any]) -> Receiver:
    model = chosen_model(given["model"], given["model_url"], given["model_timeout"])
    if sum(map(bool, (given["call"], given["command"], model))) != 1:
        raise UsageError("name one receiver, with --call, --command or --model")
    if given["request"]:
        try:
            options = json.loads(read_text(given["request"]))
        except ValueError:
            options = None
        if not isinstance(model, Endpoint) or not isinstance(options, dict):
            raise UsageError("--request takes a file that holds one JSON object, and needs a model at an endpoint")
        return replace(model, options=options)
    return model or (load_callable(given["call"]) if given["call"] else Command(given["command"], given["timeout"]))


def _observer(pattern: str | None) -> Callable[[str], str] | None:
    if pattern is None:
        return None
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise UsageError(f"--match is not a regular expression: {error}") from None
    return lambda output: found[found.lastindex or 0] if (found := compiled.search(output)) else "(no match)"


def _show_progress(done: int, total: int) -> None:
    click.echo(f"\r{done:,} of {total:,} calls", err=True, nl=done == total)


def _list(handoff: str, only: tuple[str, ...], trials: int) -> None:
    variants = parts_to_try(handoff, only)
    for part, was in {variant.part: variant.was for variant in variants}.items():
        say(f"{one_line(part):<20} {clip(redact(was), 80)}")
    note(f"{count_of(len(variants), 'variant')}, so {count_of((len(variants) + 3) * trials, 'call')}")


def _lines(result: Ablation, is_replay: bool) -> Iterator[Line]:
    low, high = result.noise_interval
    yield [("Untouched: ", "bold"), (result.usual or "(no output)", "")]
    yield [
        (
            f"Noise: it did something else in {result.noise:.0%} of {count_of(result.baseline_trials, 'run')} "
            f"({low:.0%} to {high:.0%})",
            "dim",
        )
    ]
    for effect in result.load_bearing:
        low, high = effect.interval
        yield []
        what = "with the full trace" if is_replay else f"{effect.change} {one_line(effect.part)}"
        yield [
            (what, "high"),
            (f"  shifts behaviour by {100 * effect.shift:.0f} points ({100 * low:.0f} to {100 * high:.0f})", ""),
        ]
        if effect.was:
            yield [("  was   ", "dim"), (effect.was, "")]
        yield [("  then  ", "dim"), (effect.behaviour or "(no output)", "")]
    yield []
    rest = len(result.effects) - len(result.load_bearing)
    if is_replay and not rest:
        yield [("The receiver acts differently when it knows everything: look at the handoff.", "bold")]
    elif is_replay:
        yield [
            ("The full trace changed nothing beyond noise: look at the receiver or the task, not the handoff.", "bold")
        ]
    elif result.load_bearing:
        yield [(f"{count_of(rest, 'other variant')} changed nothing beyond noise. Intervals are 95%.", "dim")]
    else:
        yield [(f"None of {count_of(rest, 'variant')} changed the receiver's behaviour beyond noise.", "bold")]
