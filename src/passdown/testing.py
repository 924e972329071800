"""Assertions for your own tests."""

from collections.abc import Iterable
from dataclasses import replace

from passdown.audits import Report, audit

__all__ = ["assert_no_loss"]


def assert_no_loss(
    source: object = None,
    *,
    sent: object = None,
    received: object = None,
    fail_on: str | Iterable[str] = "any",
    conversation: str | int | None = None,
) -> Report:
    """Fail, showing the losses, if a handoff lost anything. It takes what `passdown.audit` takes.

    `fail_on` narrows it to some kinds or a severity. A trace with no handoff in it fails too: it proves nothing.
    """
    __tracebackhide__ = True
    report = audit(source, sent=sent, received=received, conversation=conversation)
    if not report.hops:
        raise AssertionError(f"{report.source}: no handoffs found, so nothing was checked")
    if failing := report.failing(fail_on):
        raise AssertionError(str(replace(report, losses=tuple(failing))))
    return report
