"""Spaces out the attempts at something that failed in an outside system."""

import contextlib
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from moorage.api.references import PoolKey
from moorage.backends import BackendError, Unavailable
from moorage.base import clock
from moorage.runtime.workqueue import WorkQueue

RETRY_SECONDS = 10.0
_FIRST_RETRY_SECONDS = 0.1


class _Failure(NamedTuple):
    error: BackendError
    request: object
    due: float
    delay: float
    queue: WorkQueue[Any]


class Backoff:
    """Reporting a failure changes an object, which queues its key. That must not set off the next attempt."""

    def __init__(self) -> None:
        self._failures: dict[PoolKey, dict[Hashable, _Failure]] = {}

    @contextlib.contextmanager
    def attempt(self, pool: PoolKey, key: Hashable, queue: WorkQueue[Any], request: object = None) -> Iterator[None]:
        """Run the block if an attempt is due or the request has changed, and otherwise raise the last error again."""
        last = self._failures.get(pool, {}).get(key)
        if last and last.request == request and (remaining := last.due - clock.monotonic()) > 0:
            queue.add_after(key, remaining)
            raise last.error.with_traceback(None)
        try:
            yield
        except BackendError as error:
            soon = last.delay * 5 if last else _FIRST_RETRY_SECONDS
            delay = min(soon, RETRY_SECONDS) if isinstance(error, Unavailable) else RETRY_SECONDS
            self._failures.setdefault(pool, {})[key] = _Failure(error, request, clock.monotonic() + delay, delay, queue)
            queue.add_after(key, delay)
            raise
        self.forget(pool, key)

    def forget(self, pool: PoolKey, key: Hashable) -> None:
        self._failures.get(pool, {}).pop(key, None)

    def retry_now(self, pool: PoolKey, *after: type[BackendError]) -> None:
        for key, failure in list(self._failures.get(pool, {}).items()):
            if isinstance(failure.error, after):
                self.forget(pool, key)
                failure.queue.add_after(key, 0)
