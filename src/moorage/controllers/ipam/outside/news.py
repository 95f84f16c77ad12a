"""Keeps a check that is made again and again from raising the same event each time."""

from collections.abc import Hashable

from cachetools import TTLCache

from moorage.base import clock

_EVENT_SECONDS = 3600


class News:
    def __init__(self) -> None:
        self._reported: TTLCache[Hashable, bool] = TTLCache(10_000, _EVENT_SECONDS, clock.monotonic)

    def is_new(self, subject: Hashable) -> bool:
        """True the first time in an hour, which is how long an event lasts."""
        if is_new := subject not in self._reported:
            self._reported[subject] = True
        return is_new

    def forget(self, subject: Hashable) -> None:
        self._reported.pop(subject, None)
