"""`passdown brief`."""

import gc
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import click

from passdown import api
from passdown.briefs import Brief, estimate_tokens
from passdown.briefs.messages import MESSAGE_FORMATS
from passdown.cli.inputs import load_transcript, redact_option, transcript_options
from passdown.cli.models import chosen_model, model_options, with_model_help
from passdown.cli.output import note, say, say_json
from passdown.cli.stores import open_store, store_option
from passdown.contract import Call, Entry, Message, Pattern, Request
from passdown.contract.text import count_of
from passdown.extract import extract

_SAMPLES, _SAMPLE_CHARS = 100, 200


@click.command("brief")
@click.argument("file", required=False)
@click.option("--last", is_flag=True, help="Use the newest coding agent's log for the current folder.")
@click.option("--task", default="", help="What the receiver is to do. It brings back what it names.")
@click.option("--to", metavar="AGENT", help="The receiver's name.")
@click.option("--done-when", default="", help="How the receiver knows that it has finished.")
@click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="The size limit. A summary's default is 2,000.")
@click.option("--max-chars", type=click.IntRange(1), metavar="N", help="The size limit in characters.")
@click.option("--pattern", type=click.Choice(get_args(Pattern)), default="summary", help="What the receiver gets.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["markdown", "note", *MESSAGE_FORMATS]),
    default="markdown",
    help="Markdown, the four-part note, or a message list for a model API.",
)
@click.option("--system-rules", is_flag=True, help="Carry the rules found in the sender's system prompt.")
@redact_option
@transcript_options
@model_options
@click.option("--save", is_flag=True, help="Also start a run from the transcript, to hand off or search later.")
@store_option
@click.option("--json", "as_json", is_flag=True, help="Print the brief with its manifest.")
def brief_command(
    file: str | None,
    last: bool,
    task: str,
    to: str | None,
    done_when: str,
    max_tokens: int | None,
    max_chars: int | None,
    pattern: Pattern,
    output_format: str,
    system_rules: bool,
    redact: bool,
    source_format: str | None,
    conversation: str | None,
    model: str | None,
    model_url: str | None,
    model_timeout: float,
    save: bool,
    store_url: str | None,
    as_json: bool,
) -> None:
    """Turn a transcript into a brief for the next agent.

    FILE is a transcript in any supported format, or - for standard input.
    """
    gc.disable()  # Almost everything built here lives until exit, so collecting would only take time.
    transcript = load_transcript(_chosen(file, last), source_format, conversation)
    entries, model_warnings = with_model_help(extract(transcript), chosen_model(model, model_url, model_timeout))
    brief = api.brief(
        entries,
        task=task,
        to=to,
        done_when=done_when,
        read_with="passdown show FILE ID",
        max_tokens=max_tokens,
        max_chars=max_chars,
        pattern=pattern,
        redact=redact,
        system_rules=system_rules,
        note=output_format == "note",
    )
    brief = replace(brief, warnings=(*transcript.warnings, *model_warnings, *brief.warnings))

    run_id = open_store(store_url, create=True).start_from(entries).id if save else None
    messages = brief.messages(output_format) if output_format in MESSAGE_FORMATS else None
    if as_json:
        added = {"messages": messages, "run_id": run_id}
        say_json(brief.to_json() | {key: value for key, value in added.items() if value})
    elif messages:
        say_json(messages)
    else:
        say(brief.text.removesuffix("\n"))
    for warning in brief.warnings:
        note(f"warning: {warning}")
    note(_sizes(entries, brief))
    if run_id:
        note(f"saved as run {run_id}")


def _chosen(file: str | None, last: bool) -> object:
    if bool(file) == last:
        raise click.UsageError("give a FILE or --last, and not both")
    if file:
        return file
    from pathlib import Path

    from passdown.hosts.logs import latest_log

    log = latest_log(Path.cwd())
    note(f"reading {log.name}")
    return log.source


def _tokens_in(entries: Sequence[Entry]) -> int:
    """From a sample, because counting every token of a long log would take longer than the brief did."""
    texts = [entry.text for entry in entries if isinstance(entry, (Request, Message))]
    texts += [text for call in entries if isinstance(call, Call) for text in (str(call.args), call.result or "")]
    total = sum(map(len, texts))
    stride = max(_SAMPLE_CHARS, total // _SAMPLES)
    sample, offset = [], 0
    for text in texts:
        while offset < len(text):
            sample.append(text[offset : offset + _SAMPLE_CHARS])
            offset += stride
        offset = offset - len(text) if stride > _SAMPLE_CHARS else 0
    return round(estimate_tokens("".join(sample)) * total / max(sum(map(len, sample)), 1))


def _sizes(entries: Sequence[Entry], brief: Brief) -> str:
    before = _tokens_in(entries)
    counts = brief.counts()
    return (
        f"about {before:,} tokens → {brief.tokens:,} ({len(brief.text):,} characters). "
        f"Of {count_of(len(brief.manifest), 'entry', 'entries')}: {counts['kept']:,} kept, "
        f"{counts['shortened']:,} shortened, {counts['referenced']:,} left out but readable by id, "
        f"{counts['withheld']:,} withheld."
    )
