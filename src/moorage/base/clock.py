"""The controllers' only source of time, with timestamps and durations as Kubernetes spells them."""

import random
import time
from datetime import UTC, datetime

import durationpy

LONGEST_DURATION = 10 * 365 * 86400
"""In seconds. Without a limit, a deadline could lie beyond what a timestamp can spell."""


def timestamp(*, seconds_ahead: float = 0, precise: bool = False) -> str:
    moment = datetime.fromtimestamp(time.time() + min(seconds_ahead, LONGEST_DURATION), UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ" if precise else "%Y-%m-%dT%H:%M:%SZ")


def now() -> float:
    return time.time()


def monotonic() -> float:
    return time.monotonic()


def moment_of(stamp: str) -> float:
    return datetime.fromisoformat(stamp.upper()).timestamp()


def seconds_until(stamp: str) -> float:
    return moment_of(stamp) - now()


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
