"""The controllers' only source of time, with timestamps and durations as Kubernetes spells them.

The time of day is the API server's. One process stores a deadline and another reads it, and both compare it with the
server's own timestamps, so no host's clock will do.
"""

import functools
import math
import random
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import durationpy

LONGEST_DURATION = 10 * 365 * 86400
"""In seconds. Without a limit, a deadline could lie beyond what a timestamp can spell."""


class ServerClock:
    """What is known of the API server's clock: how far it is ahead of the monotonic one, at least and at most.

    A step of this host's clock does not move the monotonic one, so it has no effect.
    """

    def __init__(self) -> None:
        self._least, self._most = -math.inf, math.inf

    def showed(self, second: float, sent_at: float) -> None:
        """Note that the clock showed this whole second at some moment since the monotonic time `sent_at`."""
        least, most = second - monotonic(), second + 1 - sent_at
        if least > self._most or most < self._least:
            self._least, self._most = least, most  # it has drifted or was set, or another server answered
        else:
            self._least, self._most = max(self._least, least), min(self._most, most)

    def corrected(self, moment: float) -> float:
        """Return this time if the clock may be showing it now, and otherwise the earliest that it may be showing.

        The latest would not do. Each reply can lower it, so a deadline would pass again and again.
        """
        base = monotonic()
        return moment if self._least <= moment - base <= self._most else base + self._least


_server = ServerClock()


def note_reply(date: str | None, sent_at: float) -> None:
    """Learn from the Date header of a reply, whose request was sent at this monotonic time."""
    if date and (second := _second_in(date)) is not None:
        _server.showed(second, sent_at)


@functools.lru_cache(1)
def _second_in(date: str) -> float | None:
    try:
        return parsedate_to_datetime(date).timestamp()
    except (ValueError, OverflowError):
        return None


def timestamp(*, seconds_ahead: float = 0, precise: bool = False) -> str:
    moment = datetime.fromtimestamp(now() + min(seconds_ahead, LONGEST_DURATION), UTC)
    return moment.isoformat(timespec="microseconds" if precise else "seconds").replace("+00:00", "Z")


def now() -> float:
    """Return the API server's time, to within a second. It is this host's time wherever the two may agree."""
    return _server.corrected(time.time())


def monotonic() -> float:
    return time.monotonic()


def moment_of(stamp: str) -> float:
    return datetime.fromisoformat(stamp.upper()).timestamp()


def seconds_until(stamp: str) -> float:
    return moment_of(stamp) - now()


def seconds_since(stamp: str) -> float:
    """Return the least time that can have passed since a timestamp that was cut to a whole second."""
    return max(0, now() - moment_of(stamp) - 1)


def parse_duration(text: str) -> float:
    """Seconds in a Go-style duration such as `90s` or `1h30m`."""
    try:
        seconds: float = durationpy.from_str(text.strip()).total_seconds()
    except (ValueError, OverflowError):
        seconds = -1
    if not 0 <= seconds <= LONGEST_DURATION:
        raise ValueError(f"{text!r} is not a duration such as 90s, 15m or 1h30m, of ten years at most")
    return seconds


def backoff(failures: int, ceiling: float) -> float:
    """How long to wait after this many failures in a row."""
    return min(ceiling, 0.02 * 2.0 ** min(failures, 20)) * random.uniform(0.5, 1.0)
