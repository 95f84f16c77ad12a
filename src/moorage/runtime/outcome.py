"""How a reconcile ends early, and when the object is told why."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from moorage.base import clock

_NEVER = float("-inf")


class Explanation(NamedTuple):
    """Why an object is not served, and what to do about it."""

    reason: str
    message: str
    failure: bool = True
    """False for waits that end by themselves or that somebody asked for."""


class Requeue(Exception):
    """Something changed during the reconcile, so it must decide again."""


class Wait(Exception):
    """Nothing more can be done for the object until something else changes."""

    def __init__(
        self,
        reason: str,
        message: str,
        *,
        failure: bool = True,
        brief: bool = False,
        retry_after: float | None = None,
        topics: Iterable[Hashable] = (),
    ) -> None:
        super().__init__(message)
        self.explanation = Explanation(reason, message, failure)
        self.brief = brief
        """The wait usually ends within moments, so it is explained only if it lasts."""
        self.retry_after = retry_after
        """Seconds until the next try, if no watch will tell of the change."""
        self.topics = list(topics)
        """What is published when the wait may be over. The watches on the object itself need not be named."""


@dataclass
class _Waiter:
    uid: str
    since: float
    message: str = ""
    explained_at: float = _NEVER


class Explainer:
    """Decides when a wait is written to a status, so that passing states stay out of it."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._waiters: dict[Hashable, _Waiter] = {}

    def delay(self, key: Hashable, uid: str, wait: Wait) -> float:
        """Return the seconds until the wait is to be explained. It is due if that is not positive."""
        now, waiter = clock.monotonic(), self._waiters.get(key)
        if waiter is None or waiter.uid != uid:
            waiter = self._waiters[key] = _Waiter(uid, now)
        # Two operators may see a wait differently for a while. They must not overwrite each other flat out.
        repeated = waiter.explained_at if waiter.message == wait.explanation.message else _NEVER
        return max(repeated, waiter.since if wait.brief else _NEVER) + self._patience - now

    def explained(self, key: Hashable, wait: Wait) -> None:
        self._waiters[key].message, self._waiters[key].explained_at = wait.explanation.message, clock.monotonic()

    def forget(self, key: Hashable) -> None:
        self._waiters.pop(key, None)


def soonest(*delays: float | None) -> float | None:
    return min((each for each in delays if each is not None), default=None)
