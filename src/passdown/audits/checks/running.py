"""Running every check at every hop."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from passdown.audits.checks.certainty import check_certainty
from passdown.audits.checks.checked import Checked
from passdown.audits.checks.lessons import check_lessons
from passdown.audits.checks.loops import loops_in
from passdown.audits.checks.outcomes import outcomes_in
from passdown.audits.checks.repeats import check_dead_ends_walked, check_repeated_calls
from passdown.audits.checks.reports import check_report, check_result
from passdown.audits.checks.rules import check_rules
from passdown.audits.checks.values import check_values
from passdown.audits.losses import Difference, Loss
from passdown.audits.traces.crossings import Crossing
from passdown.audits.wording.comparing import arrived_whole
from passdown.contract.text import clip, one_line

_LONGEST_QUOTE = 500


def losses_along(hops: list[Crossing], earlier: Iterable[Crossing] = ()) -> list[Loss]:
    """Each loss once, at the first hop where it happened. Of `earlier` hops, only the tasks are remembered."""
    losses: dict[tuple[str, str], Loss] = {}
    again: dict[tuple[str, str], list[int]] = defaultdict(list)
    across: dict[Crossing, list[Checked]] = defaultdict(list)
    for hop, found in (*loops_in([*earlier, *hops]).items(), *outcomes_in(hops)):
        across[hop].append(found)
    for hop in hops:
        hop.checked = hop.lost = 0
        explained: set[str] = set()
        for checked in (*across[hop], *_checks(hop)):
            difference = checked.difference
            if difference and difference.sent in explained:
                continue
            hop.checked += not (difference and difference.possible)
            if not difference or arrived_whole(difference, hop.passage):
                continue
            if checked.entry_id in hop.in_history:
                continue
            hop.lost += not difference.possible
            if not (difference.value or difference.possible):
                explained.add(difference.sent)
            key = difference.kind, checked.cause or f"{checked.entry_id} {difference.value or difference.sent}"
            if key in losses and losses[key].possible <= difference.possible:
                again[key].append(hop.number)
            else:
                losses[key] = placed(
                    difference, hop.number, checked.entry_id or None, checked.received_id or hop.given_id
                )
        hop.forget_reading()
    return [replace(loss, also_at=tuple(again[key])) for key, loss in losses.items()]


def _checks(hop: Crossing) -> Iterator[Checked]:
    yield from check_report(hop)
    yield from check_result(hop)
    if (hop.history and hop.kind != "instruction") or hop.kind == "report" or not hop.sender_seen:
        return
    for check in (
        check_rules,
        check_certainty,
        check_dead_ends_walked,
        check_repeated_calls,
        check_lessons,
        check_values,
    ):
        yield from check(hop)


def placed(difference: Difference, hop: int, sent_id: str | None = None, received_id: str | None = None) -> Loss:
    return Loss(
        kind=difference.kind,
        hop=hop,
        sent=_quote(difference.sent, difference.value),
        received=_quote(difference.received),
        why=one_line(difference.why),
        value=one_line(difference.value),
        possible=difference.possible,
        sent_id=sent_id,
        received_id=received_id,
    )


def _quote(text: str, keeping: str = "") -> str:
    start = max(0, text.find(keeping) - _LONGEST_QUOTE // 2) if len(text) > _LONGEST_QUOTE else 0
    return ("…" if start else "") + clip(one_line(text[start : start + 4 * _LONGEST_QUOTE]), _LONGEST_QUOTE)
