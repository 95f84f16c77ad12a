"""Tells an object, once, why the work on it keeps failing."""

import contextlib
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from cachetools import TTLCache

from moorage.base import clock
from moorage.kube import errors
from moorage.runtime.health import FORGOTTEN_AFTER_SECONDS
from moorage.runtime.outcome import Requeue, Wait

K = TypeVar("K", bound=Hashable)
R = TypeVar("R")


@dataclass
class _Streak:
    since: float
    cause: str | None = None
    """Set once the failures have lasted."""
    is_told: bool = False


class Failures(Generic[K]):
    """The keys whose work has been failing for `patience` seconds, with one of the errors in `of`.

    Only the first cause is kept and told. Errors can differ in every detail, and a status write sets off a retry.
    """

    def __init__(
        self, patience: float, of: type[Exception] = Exception, on_end: Callable[[K], None] = lambda _key: None
    ) -> None:
        self._patience, self._of, self._on_end = patience, of, on_end
        self._streaks: TTLCache[K, _Streak] = TTLCache(100_000, FORGOTTEN_AFTER_SECONDS, clock.monotonic)

    def cause(self, key: K) -> str | None:
        """Say why the key's work keeps failing, if it does."""
        return self._streaks[key].cause if key in self._streaks else None

    async def run(self, key: K, work: Awaitable[R], tell: Callable[[str], Awaitable[object]] | None = None) -> R:
        """Do the work. At a lasting failure, `tell` is given the cause. If it returns False or fails, it is again."""
        try:
            outcome = await work
        except (Requeue, errors.Stale):
            raise
        except Wait:
            self.forget(key)
            raise
        except self._of as error:
            streak = self._note(key, error)
            if tell and streak.cause and not streak.is_told:
                with contextlib.suppress(errors.KubeError):
                    streak.is_told = await tell(streak.cause) is not False
            raise
        self.forget(key)
        return outcome

    def _note(self, key: K, error: Exception) -> _Streak:
        streak = self._streaks[key] = self._streaks.get(key) or _Streak(clock.monotonic())
        if streak.cause is None and clock.monotonic() - streak.since >= self._patience:
            # The words of an unforeseen error could hold anything, a credential included.
            is_foreseen = isinstance(error, errors.KubeError)
            streak.cause = str(error) if is_foreseen else f"{type(error).__name__}; see the operator's log"
        return streak

    def forget(self, key: K) -> None:
        if key in self._streaks and self._streaks.pop(key).cause:
            self._on_end(key)
