"""Reads the times that people give to commands."""

import contextlib
import math
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from moorage.base import clock
from moorage.base.failure import Failure


class Period(NamedTuple):
    """In whole seconds since 1970, with both ends. A time is one second long, and a date a day."""

    first: int
    last: int

    def __str__(self) -> str:
        first, last = (datetime.fromtimestamp(end, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") for end in self)
        return f"at {first}" if first == last else f"from {first} to {last}"


def period_of(flag: str, text: str) -> Period:
    """Read a date or a time in ISO 8601, which is local unless it names its offset, or a duration ago."""
    written = text.strip()
    with contextlib.suppress(ValueError, OverflowError, OSError):
        day = date.fromisoformat(written)
        return _between(datetime.combine(day, time.min).timestamp(), datetime.combine(day, time.max).timestamp())
    with contextlib.suppress(ValueError, OverflowError, OSError):
        return _between(moment := clock.moment_of(written), moment)
    with contextlib.suppress(ValueError):
        return _between(moment := clock.now() - clock.parse_duration(written.removesuffix("ago").lstrip("-")), moment)
    raise Failure(f"{flag}: {text!r} is not a time such as 2025-01-31T14:30:00Z, a date, or a duration ago such as 3d")


def _between(first: float, last: float) -> Period:
    period = Period(math.floor(first), math.floor(last))
    str(period)  # refuses what lies beyond the year 9999 in UTC
    return period
