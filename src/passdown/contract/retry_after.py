"""Reading HTTP's `Retry-After`."""

import re
import time


def seconds_to_wait(header: str | None) -> float | None:
    """It holds seconds or a date. None if it is missing or holds neither."""
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", given := (header or "").strip()):
        return float(given)
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(given)
    return max(0.0, mktime_tz(date) - time.time()) if date and date[0] < 10_000 else None
