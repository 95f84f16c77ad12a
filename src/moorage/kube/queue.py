"""Runs a handler for each key that needs attention."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

import structlog

from moorage.kube import errors
from moorage.kube.timing import backoff

K = TypeVar("K", bound=Hashable)

log = structlog.get_logger()


class WorkQueue(Generic[K]):
    """Many keys at once, but never one key twice at once. A key whose handler raises is retried.

    Keys are taken in order within a lane, and lanes take turns, so a backlog delays only its own lane.
    Keys added while the queue is stopped are dropped: whoever starts it adds all there are.
    """

    def __init__(
        self,
        handle: Callable[[K], Awaitable[None]],
        concurrency: int,
        lane_of: Callable[[K], Hashable] = lambda _: None,
    ) -> None:
        self._handle = handle
        self._concurrency = concurrency
        self._lane_of = lane_of
        self._lanes: dict[Hashable, deque[K]] = {}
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
        for pending in (self._timers, self._lanes, self._wanted):
            pending.clear()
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

    def add(self, key: K) -> None:
        if not self._started or key in self._wanted:
            return
        self._wanted.add(key)
        if key not in self._running:
            self._enqueue(key)
            self._dispatch()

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
        self._lanes.setdefault(self._lane_of(key), deque()).append(key)

    def _dispatch(self) -> None:
        while self._lanes and len(self._running) < self._concurrency:
            lane = next(iter(self._lanes))
            keys = self._lanes.pop(lane)
            key = keys.popleft()
            if keys:
                self._lanes[lane] = keys
            self._running[key] = asyncio.create_task(self._work(key))

    async def _work(self, key: K) -> None:
        self._wanted.discard(key)
        try:
            await self._handle(key)
        except Exception as error:
            self._retry(key, error)
        else:
            self._failures.pop(key, None)
        del self._running[key]
        if key in self._wanted:
            self._enqueue(key)
        self._dispatch()

    def _retry(self, key: K, error: Exception) -> None:
        failures = self._failures[key] = self.failures(key) + 1
        if isinstance(error, errors.Stale):
            log.debug("view was stale", key=str(key), cause=str(error))
        elif isinstance(error, errors.KubeError):
            log.warning("request failed; will retry", key=str(key), cause=str(error))
        else:
            log.error("unexpected error; will retry", key=str(key), exc_info=error)
        self.add_after(key, backoff(failures, ceiling=15.0))
