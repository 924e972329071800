"""`passdown.audit`."""

from typing import TYPE_CHECKING

from passdown.audits.checks.running import losses_along
from passdown.audits.language.words import is_english
from passdown.audits.reports.report import Report, build_report
from passdown.audits.traces.crossings import Crossing
from passdown.audits.traces.opening import open_trace
from passdown.contract import UsageError

if TYPE_CHECKING:
    from passdown.assist import Model
    from passdown.contract.inputs import Ref
    from passdown.runs import Run

NOT_ENGLISH = "some of this text is not in English, so only its identifiers and numbers were checked"


def audit(
    source: object = None,
    *,
    sent: object = None,
    received: object = None,
    model: "Model | str | None" = None,
    source_format: str | None = None,
    conversation: str | int | None = None,
    name: str = "",
    possible: bool = False,
) -> Report:
    """Find what each handoff lost, in a whole trace or between two texts.

    Args:
        source: A run, or a transcript as a path, parsed JSON or a framework's own messages.
        sent: Instead of a source, what the sender had. A `str` is the text itself; a `Path` or messages are read.
        received: What the receiver got, in the same forms.
        model: A model that may add findings: a function, an `Endpoint`, or what `--model` takes.
        source_format: The transcript's format, if detection gets it wrong.
        conversation: Which conversation to read, from a file that holds many.
        name: What the report calls the source.
        possible: Also report what may be a loss, though the record shows no harm from it.
    """
    if (sent is None) != (received is None) or (source is None) == (sent is None):
        raise UsageError("audit either one transcript or run, or both what was sent and what was received")
    if source is None:
        from passdown.audits.checks.pairs import audit_pair, read_side

        hop, losses = audit_pair(read_side(sent, source_format, conversation), read_side(received))
        hops, warnings, name = [hop], [], name or "sent → received"
    else:
        trace = open_trace(source, name=name, source_format=source_format, conversation=conversation)
        hops, warnings, name = trace.hops, list(trace.warnings), trace.name
        losses = losses_along(hops)
    if not all(map(_is_in_english, hops)):
        warnings.append(NOT_ENGLISH)
    if source is None and not hops[0].given.strip():
        warnings.append("what was received is empty")
    if model is not None:
        from passdown.assist.model import as_model
        from passdown.audits.checks.second_opinion import more_losses

        added, problems = more_losses(hops, losses, as_model(model))
        losses, warnings = losses + added, warnings + problems
    return build_report(name, hops, (loss for loss in losses if possible or not loss.possible), warnings)


def audit_handoff(run: "Run", handoff: "Ref") -> Report:
    """Find what one handoff of a run lost. It reads only the part of the record around that handoff.

    The report has one hop for each attempt, with the attempt's number.
    """
    from passdown.audits.traces.runs import trace_of_handoff

    trace, earlier = trace_of_handoff(run, run.delegation(handoff))
    warnings = [*trace.warnings, *(NOT_ENGLISH for hop in trace.hops if not _is_in_english(hop))]
    losses = (loss for loss in losses_along(trace.hops, earlier) if not loss.possible)
    return build_report(trace.name, trace.hops, losses, warnings)


def _is_in_english(hop: Crossing) -> bool:
    return hop.history or (is_english(hop.given) and all(is_english(order.text) for order in hop.had.orders[:3]))
