"""`passdown rules`: writing a rules file, and trying it before it binds."""

import json
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import click

from passdown.calls import call_label
from passdown.cli.inputs import redact_option
from passdown.cli.options import json_option, standard_input
from passdown.cli.output import note, report, say, say_json, table
from passdown.cli.stores import open_store, store_option
from passdown.cli.would_deny import report_command
from passdown.contract import Entry, Json, Rule, TranscriptError, UsageError, thaw
from passdown.contract.text import count_of, one_line
from passdown.extract import extract
from passdown.rules import Policy, Proposal, Replayed, judge, names_tool
from passdown.rules.conditions.values import as_time
from passdown.rules.forms import FORMS
from passdown.rules.replaying import policy_in, replay
from passdown.rules.rules_file import read_rules
from passdown.text.decoding import MAX_BYTES
from passdown.text.redaction import Redactor
from passdown.transcripts import list_conversations, read_transcript

_SQLITE = b"SQLite format 3\0"


class _Work(NamedTuple):
    file: str
    conversation: str
    entries: list[Entry]
    context: Mapping[str, Json] = {}


def _moment(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    if (found := as_time(value.strip())) is None:
        raise click.BadParameter(f"{value!r} is not a time such as 2024-05-15T15:00:00-05:00")
    return found.timestamp()


def _object(ctx: click.Context, param: click.Parameter, value: str | None) -> dict[str, Json] | None:
    try:
        found = None if value is None else json.loads(value)
    except (ValueError, RecursionError):
        found = value
    if value is not None and not isinstance(found, dict):
        raise click.BadParameter("""it must be a JSON object, as in '{"amount": 450}'""")
    return found


_now_option = click.option(
    "--now", metavar="TIME", callback=_moment, help="The time that conditions see, in UTC unless it names an offset."
)
_context_option = click.option("--context", metavar="JSON", callback=_object, help="What conditions see as context.")


@click.group("rules")
def rules_command() -> None:
    """Get rules suggested, and try a rules file before it binds."""


@rules_command.command("suggest")
@click.option("--yes", is_flag=True, help="Add them all without asking.")
@json_option
def suggest_command(yes: bool, as_json: bool) -> None:
    """Offer rules for passdown.toml, from what you have forbidden in instruction files and in recent sessions.

    In a terminal it asks about each. Elsewhere it prints them, and adds none without --yes.
    """
    from passdown.hosts.project import Project, find_root
    from passdown.hosts.suggesting import add_rules, suggestions

    project = Project(find_root("."))
    found = suggestions(project)
    asks, accepted = sys.stdin.isatty() and not (yes or as_json), []
    for each in found:
        if not as_json:
            say(f"# From {one_line(each.source)}\n{each.toml()}")
        if yes or (asks and click.confirm("Add this rule?", err=True)):
            accepted.append(each)
    if as_json:
        say_json([each._asdict() for each in found])
    if accepted:
        add_rules(project, accepted)
        note(f"added {count_of(len(accepted), 'rule')} to {project.rules}")
    else:
        note("nothing was added; --yes adds them all" if found else "no new prohibition names a command or a path")


rules_command.add_command(report_command)


@rules_command.command("replay")
@click.argument("policy")
@click.argument("files", nargs=-1)
@_now_option
@_context_option
@store_option
@redact_option
@json_option
def replay_command(
    policy: str,
    files: tuple[str, ...],
    now: float | None,
    context: dict[str, Json] | None,
    store_url: str | None,
    redact: bool,
    as_json: bool,
) -> None:
    """Show each saved call that POLICY would have stopped, by rule. Exits with 1 if there is any.

    FILES are transcripts, folders of them, or stores. With none, the store's runs are replayed. Each call is judged
    at its own time, where that was saved.
    """
    file, hide = read_rules(policy), Redactor().value if redact else thaw
    sources = [_in_path(each) for each in files] + ([_in_store(store_url)] if store_url or not files else [])
    denials: list[dict[str, Json]] = []
    tools: set[str] = set()
    calls = stopped = conversations = 0
    for work in (work for source in sources for work in source):
        conversations += 1
        for call, objections in replay(policy_in(file, {**work.context, **(context or {})}), work.entries, now):
            tools.add(call.tool)
            calls, stopped = calls + 1, stopped + bool(objections)
            where = {"file": work.file, "conversation": work.conversation, "call": call.id}
            what = {"tool": call.tool, "args": hide(thaw(call.args)), "outcome": call.outcome} if objections else {}
            denials += [
                {**where, "rule": rule.name or None, "text": rule.text, **what, "why": why} for rule, why in objections
            ]
    for name in dict.fromkeys(name for fields in file.rules for name in fields["blocks"]):
        if not any(names_tool(name, tool) for tool in tools):
            note(f"no saved call is to {name}, so the rules about it were not tried")
    summary = f"{stopped:,} of {count_of(calls, 'call')} in {count_of(conversations, 'conversation')} would be stopped."
    report(as_json, {"denials": denials, "calls": calls}, "\n\n".join([*_by_rule(denials), summary]))
    raise click.exceptions.Exit(int(bool(denials)))


@rules_command.command("check")
@click.argument("policy")
@click.argument("call", metavar="[COMMAND | TOOL", required=False)
@click.argument("args", metavar="ARGS]", required=False, callback=_object)
@click.option("--agent", default="assistant", help="Who makes the call.")
@click.option("--after", metavar="FILE", help="A transcript of what came before the call.")
@_now_option
@_context_option
@json_option
def check_command(
    policy: str,
    call: str | None,
    args: dict[str, Json] | None,
    agent: str,
    after: str | None,
    now: float | None,
    context: dict[str, Json] | None,
    as_json: bool,
) -> None:
    """Explain what POLICY says to one call. Exits with 1 if it is stopped.

    The call is a shell command in quotes, or a tool's name and its arguments as a JSON object. With no call, the file
    and its examples are checked and its rules are listed.
    """
    rules = policy_in(read_rules(policy), context or {})
    if call is None:
        rows = [(_name(rule), ", ".join(rule.stops) or "(advisory)", rule.text) for rule in rules.rules]
        listed = {"rules": [rule.to_json() for rule in rules.rules]}
        report(as_json, listed, table([("RULE", "STOPS", "TEXT"), *rows]) if rows else "It has no rules.")
        return
    is_tool = args is not None or any(
        names_tool(name, call) for rule in rules.rules for name in rule.blocks if " " not in call
    )
    proposal = Proposal(agent, call, args or {}) if is_tool else Proposal(agent, "Bash", {"command": call})
    history = Replayed(time.time() if now is None else now)
    for entry in extract(read_transcript(_source(after))) if after else ():
        history.add(entry)
    findings = _findings(rules, proposal, history)
    stopped = any(each["stops"] for each in findings)
    lines = [f"{'Stopped' if stopped else 'Allowed'}: {call_label(proposal.tool, proposal.args)}"]
    for each in findings:
        lines += [f"  {each['rule']} {'stops it' if each['stops'] else 'lets it pass'}: {one_line(each['text'])}"]
        lines += [f"    {each['why']}"] if each["why"] else []
    report(as_json, {"allowed": not stopped, "rules": findings}, "\n".join(lines))
    raise click.exceptions.Exit(int(stopped))


def _findings(policy: Policy, call: Proposal, history: Replayed) -> list[dict[str, Any]]:
    """What each rule that could concern the call says to it."""
    objections = {rule.id: why for rule, why in judge(policy, call, history)}
    findings = []
    for rule in dict.fromkeys([*policy.naming(call), *policy.for_any_tool]):
        if rule.id in objections:
            why = objections[rule.id] or ("its condition is true" if rule.when else "")
        elif rule not in policy.rules:
            continue
        elif not rule.binds(call.agent):
            why = f"it does not apply to {call.agent}"
        else:
            why = ", or ".join(form.why_passed for form in FORMS if getattr(rule, form.key))
        findings.append({"rule": _name(rule), "text": rule.text, "stops": rule.id in objections, "why": why})
    return findings


def _name(rule: Rule) -> str:
    return rule.name or rule.id


def _by_rule(denials: list[dict[str, Json]]) -> Iterator[str]:
    groups: dict[tuple[str | None, str], list[dict[str, Json]]] = {}
    for denial in denials:
        groups.setdefault((denial["rule"], denial["text"]), []).append(denial)
    for (name, text), group in groups.items():
        lines = [f"{f'{name}: ' if name else ''}{one_line(text)} ({count_of(len(group), 'call')})"]
        for each in group:
            place = " ".join(filter(None, [each["file"], each["conversation"], each["call"]]))
            lines.append(f"  {one_line(place)}  {call_label(each['tool'], each['args'], 100)} → {each['outcome']}")
            lines += [f"    {each['why']}"] if each["why"] else []
        yield "\n".join(lines)


def _source(file: str) -> str | bytes:
    return standard_input(MAX_BYTES + 1) if file == "-" else file


def _in_path(given: str) -> Iterator[_Work]:
    path = Path(given)
    if "://" in given or (path.is_file() and _is_a_store(path)):
        yield from _in_store(given)
    elif not path.is_dir():
        yield from _in_transcript(given)
    else:
        found = 0
        for file in sorted(each for each in path.rglob("*") if {".json", ".jsonl"} & set(each.suffixes)):
            try:
                yield from _in_transcript(str(file))
                found += 1
            except TranscriptError as error:
                note(f"passed over {file}: {error}")
        if not found:
            raise UsageError(f"{given} holds no transcripts in .json or .jsonl files")


def _is_a_store(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _in_transcript(file: str) -> Iterator[_Work]:
    conversations = list_conversations(_source(file))
    for each in conversations:
        try:
            transcript = each.read()
        except TranscriptError as error:
            if len(conversations) == 1:
                raise
            note(f"passed over conversation {each.number} of {file}: {error}")
            continue
        for warning in transcript.warnings:
            note(f"{file}: {warning}")
        yield _Work(file, str(each.number) if len(conversations) > 1 else "", extract(transcript))


def _in_store(url: str | None) -> Iterator[_Work]:
    from passdown.journal.listing import Filter
    from passdown.journal.policy import policy_of
    from passdown.runs import internals, overview

    store, before = open_store(url), ""
    # Not `store.runs()`, which also ends the leases that have run out.
    while page := [each.summary for each in overview.find_runs(store, Filter(), before=before, limit=200).runs]:
        for summary in page:
            run = store.run(summary.id)
            yield _Work(store.location, run.id, run.entries(), internals.read(run, policy_of).settings.context)
        before = page[-1].id
