"""The Agent Trajectory Interchange Format, which Harbor and others export any agent's run to."""

from collections.abc import Iterable

from passdown.contract.values import Json
from passdown.transcripts.builder import Builder
from passdown.transcripts.content import add_call, add_content, add_result, text_of
from passdown.transcripts.fields import Record, dig, first, flag, identifier, mapping, mappings, string
from passdown.transcripts.model import ToolCall, Transcript
from passdown.transcripts.readers.neighbours import find_log, read_log, subagent_builder
from passdown.transcripts.readers.shell_output import unwrap_outputs
from passdown.transcripts.readers.written_calls import lift_call, take_call

_PLACEHOLDERS = ("[tool call]", "(tool use)", "(no message)")


def conversations(values: Iterable[Json]) -> Iterable[tuple[str, list[Record]]]:
    return ((identifier(first(run, "id", "session_id")), [run]) for run in values if isinstance(run, dict))


def read(records: Iterable[Record], out: Builder) -> None:
    for run in records:
        out.agent = string(dig(run, "agent", "name")) or out.agent
        out.cwd = string(dig(run, "agent", "extra", "cwd")) or None
        embedded = {string(inner.get("trajectory_id")): inner for inner in mappings(run.get("subagent_trajectories"))}
        for step in mappings(run.get("steps")):
            out.time = step.get("timestamp")
            _add_step(out, step, embedded)
        if sequel := string(run.get("continued_trajectory_ref")):
            out.warnings.append(f"the run goes on in another file, {sequel[:100]!r}")
    unwrap_outputs(out.turns)


def _add_step(out: Builder, step: Record, embedded: dict[str, Record]) -> None:
    source, message = step.get("source"), step.get("message")
    results = mappings(dig(step, "observation", "results"))
    if source == "agent":
        _add_agent_step(out, step, results, embedded)
        return
    if source == "user":
        add_content(out, "instruction" if dig(step, "extra", "is_sidechain") else "user", message)
    elif source == "system":
        add_content(out, "harness" if out.turns and out.turns[-1].role != "system" else "system", message)
    else:
        out.unknown(source)
    for result in results:
        out.say("summary" if dig(step, "extra", "context_management") else "harness", text_of(result.get("content")))


def _add_agent_step(out: Builder, step: Record, results: list[Record], embedded: dict[str, Record]) -> None:
    out.say("reasoning", string(step.get("reasoning_content")))
    message, logged = step.get("message"), mappings(step.get("tool_calls"))
    if message not in _PLACEHOLDERS:
        add_content(out, "agent", message)
    calls = [add_call(out, call) for call in logged]
    if not calls and take_call(text_of(message)):
        lift_call(out)
    for result in results:
        id = result.get("source_call_id")
        if not (id or out.waiting()):
            out.say("harness", text_of(result.get("content")))
            continue
        extra = {**mapping(step.get("extra") if len(results) == 1 else None), **mapping(result.get("extra"))}
        failed = flag(first(extra, "is_error", "tool_result_is_error"))
        call = add_result(out, {"id": id, "content": result.get("content"), "is_error": failed})
        for reference in mappings(result.get("subagent_trajectory_ref"))[:1]:
            call.subagent = _subagent(out, reference, embedded)
        if not id and len(results) == 1:
            _share(out, call, calls)


def _share(out: Builder, answered: ToolCall, calls: list[ToolCall]) -> None:
    """A terminal agent sends several commands and sees one screen."""
    for call in calls:
        if call.result is None:
            out.settle(call, answered.result or "")


def _subagent(out: Builder, reference: Record, embedded: dict[str, Record]) -> Transcript | None:
    if run := embedded.pop(string(reference.get("trajectory_id")), None):
        inner = subagent_builder(out, "subagent")
        read([run], inner)
        return inner.finish()
    name = string(reference.get("trajectory_path"))
    path = find_log(out.path, [name]) if out.path and name else None
    return read_log(out, path, "subagent", read) if path else None


def _is_atif(record: Record) -> bool:
    return any("source" in step and "message" in step for step in mappings(record.get("steps")))


RECOGNISERS = {"atif": _is_atif}
