"""Saying how a call ended, in a few words that claim no more than is known."""

from passdown.briefs.summary.telling import Telling
from passdown.contract import Call
from passdown.contract.patterns import lazy_pattern
from passdown.contract.text import clip, one_line
from passdown.extract.commands import runs_of

SHORT_RESULT = 120
_TOTALS = lazy_pattern(
    r"(?i)(?<![\w.:/])\d+ (?:pass|fail|tests?\b|examples|skipped|did not run|errors?\b|warnings?\b|problems?\b"
    r"|successful)"
    r"|^(?:ok|all checks passed|success:|build success)"
)
_COMMITTED = lazy_pattern(r"(?m)^\[(\S+) (?:\(root-commit\) )?[0-9a-f]{7,40}\] .*")
_ADDRESS = lazy_pattern(r"https://\S{1,200}/(?:pull|merge_requests)/\d+")


def ending(telling: Telling, call: Call) -> str:
    """Such as `ok: 12 passed`. A success that nothing proves is never `ok`."""
    result = telling.relative(telling.view.result(call)).strip()
    runs = runs_of(call.tool, call.args)
    is_check = any(run.check for run in runs)
    totals = _totals(result) if is_check else ""
    if call.outcome in ("failed", "denied"):
        why = clip(one_line(telling.relative(telling.view.text(call.error)) or result[:2000]), 220)
        why = f"{why} ({totals})" if why and totals and totals not in why else why or totals
        word = "failed" if call.outcome == "failed" else "denied, so it did not run"
        return f"{word}: {why}" if why else word
    if id := telling.story.running.get(call.id):
        return f"started in the background as {id}; no end is recorded"
    if call.unsettled:
        return "no result was recorded" + (
            "; check whether it took effect before repeating it" * (call.changed is not False)
        )
    if call.outcome == "empty":
        return "empty"
    gist = totals or (commit_line(result) if any(run.git for run in runs) else "")
    gist = gist or (one_line(result) if len(result) <= SHORT_RESULT else "")
    if call.unproven:
        return f"outcome unknown ({call.unproven})" + (f"; it printed: {gist}" if gist else "")
    return f"ok: {gist}" if is_check and gist else gist or "ok"


def commit_line(result: str) -> str:
    """What git says of a new commit, and the address of a new pull request."""
    found = [each[0] for each in (_COMMITTED.search(result), _ADDRESS.search(result)) if each]
    return clip(one_line("; ".join(found)), 240)


def _totals(output: str) -> str:
    lines = [line for line in output[-1500:].split("\n")[-12:] if len(line) < 160 and _TOTALS.search(line)]
    return clip("; ".join(one_line(line).strip("= ") for line in lines[-3:]), 160)
