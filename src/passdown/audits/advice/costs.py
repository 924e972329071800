"""The input tokens that a handoff saves, against those that it costs. It is bookkeeping, not a model of accuracy."""

import math
from dataclasses import dataclass, fields

from passdown.contract import UsageError


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Your own measurements. Each one that is left out is read from the trace or assumed, and the advice says which."""

    steps: int | None = None
    """Model calls that remain after the handoff."""
    tokens_per_step: int | None = None
    overhead_tokens: int | None = None
    """What a new agent costs besides the brief: its own prompt, and looking things up again."""
    cache_price: float | None = None
    """The price of a cached input token, as a share of the full price."""
    success_alone: float | None = None
    success_handed: float | None = None
    """How often the work succeeds with one agent, and with the handoff."""
    context_window: int | None = None

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            most = 1 if each.name.startswith(("cache", "success")) else 10**9
            if value is not None and not 0 <= value <= most:
                raise UsageError(f"{each.name} must be from 0 to {most:,}, not {value!r}")
        if (self.success_alone is None) != (self.success_handed is None):
            raise UsageError("give both success rates, alone and handed over, or neither")


@dataclass(frozen=True, kw_only=True)
class Costs:
    """Input tokens at full price, to finish the work each way."""

    alone: int
    handed: int
    avoided_per_step: int
    break_even_steps: int | None
    """The fewest remaining steps at which the handoff is cheaper. None if it never is."""


def weigh(*, context: int, fresh: int, steps: int, per_step: int, cache_price: float) -> Costs:
    """One agent rereads its cached `context` at each step. A new one pays for `fresh` once, then rereads that."""
    growth = per_step * max(steps - 1, 0) * (1 + cache_price * max(steps - 2, 0) / 2)
    saving = cache_price * (context - fresh)
    return Costs(
        alone=round(cache_price * context * steps + growth),
        handed=round(fresh * (1 + cache_price * max(steps - 1, 0)) + growth),
        avoided_per_step=context - fresh,
        break_even_steps=math.floor(fresh * (1 - cache_price) / saving) + 1 if saving > 0 else None,
    )
