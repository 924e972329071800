"""Beginning a call from async code, which can be cancelled while the gate is deciding."""

import asyncio
from collections.abc import Callable

from passdown.rules.verdict import Verdict
from passdown.storage.threads import in_thread


async def begun_in_thread(begin: Callable[[], Verdict], abandon: Callable[[Verdict], object]) -> Verdict:
    """A caller that is cancelled never gets the verdict, so its tool will not run and the call is taken back."""
    decided: list[Verdict] = []
    try:
        await in_thread(lambda: decided.append(begin()))
    except asyncio.CancelledError:
        if decided:
            await in_thread(lambda: abandon(decided[0]))
        raise
    return decided[0]
