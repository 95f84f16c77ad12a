"""Runs a handler for each key that needs attention."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import structlog

from moorage.kube import errors
from moorage.kube.timing import backoff

K = TypeVar("K", bound=Hashable)

log = structlog.get_logger()


@dataclass
class _Crew(Generic[K]):
    size: int
    working: int = 0
    lanes: dict[Hashable, deque[K]] = field(default_factory=dict)


class WorkQueue(Generic[K]):
    """Many keys at once, but never one key twice at once. A key whose handler raises is retried.

    Keys are taken in order within a lane, and lanes take turns, so a backlog delays only its own lane.
    A lane for which `own_limit` gives a number has so many workers of its own, and takes none of the others.
    Keys added while the queue is stopped are dropped: whoever starts it adds all there are.
    """

    def __init__(
        self,
        handle: Callable[[K], Awaitable[None]],
        concurrency: int,
        lane_of: Callable[[K], Hashable] = lambda _: None,
        own_limit: Callable[[Hashable], int | None] = lambda _: None,
    ) -> None:
        self._handle = handle
        self._lane_of = lane_of
        self._own_limit = own_limit
        self._shared: _Crew[K] = _Crew(concurrency)
        self._apart: dict[Hashable, _Crew[K]] = {}
        self._wanted: set[K] = set()
        self._running: dict[K, asyncio.Task[None]] = {}
        self._timers: dict[K, asyncio.TimerHandle] = {}
        self._failures: dict[K, int] = {}
        self._started = False

    def start(self) -> None:
        self._started = True

    async def stop(self, grace: float) -> None:
        """Take no more keys, and give the handlers under way `grace` seconds to finish."""
        self._started = False
        for timer in self._timers.values():
            timer.cancel()
        for crew in (self._shared, *self._apart.values()):
            crew.lanes.clear()
        self._timers.clear()
        self._wanted.clear()
        tasks = list(self._running.values())
        try:
            if tasks and grace:
                await asyncio.wait(tasks, timeout=grace)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._running.clear()
            self._failures.clear()
            self._apart.clear()
            self._shared.working = 0

    def add(self, key: K) -> None:
        if not self._started or key in self._wanted:
            return
        self._wanted.add(key)
        if key not in self._running:
            self._enqueue(key)

    def add_after(self, key: K, delay: float) -> None:
        """Of several delays for one key the soonest counts; the handler asks again for what it needs."""
        if not self._started:
            return
        loop = asyncio.get_running_loop()
        due = loop.time() + max(delay, 0)
        if timer := self._timers.get(key):
            if timer.when() <= due:
                return
            timer.cancel()
        self._timers[key] = loop.call_at(due, self._fire, key)

    @property
    def depth(self) -> int:
        return len(self._wanted)

    def failures(self, key: K) -> int:
        return self._failures.get(key, 0)

    def busy(self, key: K) -> bool:
        """Whether the key is queued, being handled, or waiting for a retry."""
        return key in self._wanted or key in self._running or key in self._failures

    def idle_for(self, seconds: float) -> bool:
        """Whether nothing is under way or due within `seconds`."""
        horizon = asyncio.get_running_loop().time() + seconds
        busy = self._wanted or self._running or self._failures
        return not busy and all(timer.when() > horizon for timer in self._timers.values())

    def _fire(self, key: K) -> None:
        del self._timers[key]
        self.add(key)

    def _enqueue(self, key: K) -> None:
        lane = self._lane_of(key)
        limit = self._own_limit(lane)
        crew = self._shared if limit is None else self._apart.setdefault(lane, _Crew(limit))
        crew.lanes.setdefault(lane, deque()).append(key)
        self._dispatch(crew)

    def _dispatch(self, crew: _Crew[K]) -> None:
        while crew.lanes and crew.working < crew.size:
            lane = next(iter(crew.lanes))
            keys = crew.lanes.pop(lane)
            key = keys.popleft()
            if keys:
                crew.lanes[lane] = keys
            crew.working += 1
            self._running[key] = asyncio.create_task(self._work(key, lane, crew))

    async def _work(self, key: K, lane: Hashable, crew: _Crew[K]) -> None:
        self._wanted.discard(key)
        try:
            await self._handle(key)
        except Exception as error:
            self._retry(key, error)
        else:
            self._failures.pop(key, None)
        del self._running[key]
        crew.working -= 1
        if key in self._wanted:
            self._enqueue(key)
        self._dispatch(crew)
        if not crew.working and crew is not self._shared:
            del self._apart[lane]

    def _retry(self, key: K, error: Exception) -> None:
        failures = self._failures[key] = self.failures(key) + 1
        if isinstance(error, errors.Stale):
            log.debug("view was stale", key=str(key), cause=str(error))
        elif isinstance(error, errors.KubeError):
            log.warning("request failed; will retry", key=str(key), cause=str(error))
        else:
            log.error("unexpected error; will retry", key=str(key), exc_info=error)
        self.add_after(key, backoff(failures, ceiling=15.0))
