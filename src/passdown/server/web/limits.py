"""Limits on how much and how often."""

import math
import time

from starlette.requests import Request

from passdown.server.web.problems import Refusal

_MOST_REMEMBERED = 50_000


class RateLimit:
    """A bucket for each caller that holds a minute's requests and refills steadily. Use it from one event loop."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, caller: str) -> None:
        now = time.monotonic()
        left, counted_at = self._buckets.pop(caller, (self._per_minute, now))
        left = min(self._per_minute, left + (now - counted_at) * self._per_minute / 60)
        self._buckets[caller] = (left - (left >= 1), now)
        if len(self._buckets) > _MOST_REMEMBERED:
            del self._buckets[next(iter(self._buckets))]
        if left < 1:
            wait = math.ceil((1 - left) * 60 / self._per_minute)
            detail = f"the limit is {self._per_minute:,} requests a minute: try again in {wait} s"
            raise Refusal(429, "rate_limited", detail, {"Retry-After": str(wait)})


async def read_body(request: Request, most: int, advice: str = "") -> bytes:
    """The whole body. One that is too large is refused as soon as that is known, whether or not it gave its length."""
    too_large = Refusal(413, "too_large", f"a request's body can be at most {most:,} bytes{advice}")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and (len(declared) > 18 or int(declared) > most):
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)
