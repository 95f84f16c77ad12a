"""Runs a reconciler for each key that needs attention."""

import asyncio
import itertools
import math
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import structlog

from moorage.base import clock
from moorage.kube import errors
from moorage.runtime.outcome import Requeue, Wait

K = TypeVar("K", bound=Hashable)

log = structlog.get_logger()

_ADDED_AT_ONCE = 8
_SLOW_SECONDS = 0.25
"""A reconcile that takes longer is waiting for something other than its lane's share of the server."""
_HEAD_START_SECONDS = 0.1
"""For how long a reconcile has the server to itself beside a backlog. No write is put off for longer."""


@dataclass
class _WorkerPool(Generic[K]):
    size: int
    lane_size: int
    working: int = 0
    begun: dict[Hashable, dict[K, float]] = field(default_factory=dict)
    """By lane, when each reconcile under way began."""
    lanes: dict[Hashable, deque[K]] = field(default_factory=dict)
    """By lane, the keys that wait. A lane that has any has a backlog."""
    lane_ended: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when a lane's last reconcile ends."""

    def has_room_in(self, lane: Hashable, now: float) -> bool:
        moments = self.begun.get(lane, {}).values()
        return len(moments) < self.lane_size or sum(now - each < _SLOW_SECONDS for each in moments) < self.lane_size

    async def pause_for_quiet_lanes(self, lane: Hashable) -> None:
        now = asyncio.get_running_loop().time
        asked = now()
        while lane in self.lanes:
            quiet = (max(moments.values()) for other, moments in self.begun.items() if other not in self.lanes)
            until = min(max(quiet, default=-math.inf), asked) + _HEAD_START_SECONDS
            if until <= now():
                return
            self.lane_ended.clear()
            try:
                async with asyncio.timeout_at(until):
                    await self.lane_ended.wait()
            except TimeoutError:
                return


_current: ContextVar[tuple[_WorkerPool[Any], Hashable]] = ContextVar("the workers and the lane of a reconcile")


async def pause_for_quiet_lanes() -> None:
    """Pause a reconcile whose lane has a backlog while one in a lane without a backlog has just begun.

    Taking turns for workers is not enough: the other's requests would still wait behind the backlog's in the server.
    """
    if current := _current.get(None):
        await current[0].pause_for_quiet_lanes(current[1])


class _Failures(NamedTuple):
    times: int
    since: float


class _Timer(NamedTuple):
    due: float
    """Kept here, since uvloop's handle for a delay of under a millisecond cannot tell it."""
    handle: asyncio.Handle


class WorkQueue(Generic[K]):
    """Reconciles many keys at once, but never one key twice at once.

    A reconciler returns the seconds after which it wants its key again, or None. If it raises `Wait`, the key
    comes again when one of its topics is published. If it raises anything else, the key is retried.
    Keys are taken in order within a lane, and lanes take turns, so a backlog delays only its own lane.
    One lane has at most `lane_limit` reconciles under way, not counting those that are slow.
    A lane for which `own_limit` gives a number has so many workers of its own, and takes none of the others.
    Keys added while the queue is stopped are dropped: whoever starts it adds all there are.
    """

    def __init__(
        self,
        reconcile: Callable[[K], Awaitable[float | None]],
        concurrency: int,
        lane_of: Callable[[K], Hashable] = lambda _: None,
        own_limit: Callable[[Hashable], int | None] = lambda _: None,
        lane_limit: int | None = None,
    ) -> None:
        self._reconcile = reconcile
        self._lane_of = lane_of
        self._own_limit = own_limit
        self._shared: _WorkerPool[K] = _WorkerPool(concurrency, lane_limit or concurrency)
        self._apart: dict[Hashable, _WorkerPool[K]] = {}
        self._wanted: set[K] = set()
        self._deferred: dict[K, None] = {}
        self._running: dict[K, asyncio.Task[None]] = {}
        self._timers: dict[K, _Timer] = {}
        self._failures: dict[K, _Failures] = {}
        self._awaiting: dict[Hashable, dict[K, float]] = {}
        self._topics: dict[K, list[Hashable]] = {}
        """What each key awaits, until its next reconcile begins."""
        self._published: dict[K, set[Hashable]] = {}
        """For each reconcile under way, the topics since it began. It may have read the state before them."""
        self._redispatch: asyncio.TimerHandle | None = None
        self._started = False

    def start(self) -> None:
        self._started = True

    async def stop(self, grace: float) -> None:
        """Take no more keys, and give the reconciles under way `grace` seconds to finish."""
        self._started = False
        for timer in self._timers.values():
            timer.handle.cancel()
        for workers in (self._shared, *self._apart.values()):
            workers.lanes.clear()
        self._timers.clear()
        self._wanted.clear()
        self._deferred = {}
        tasks = list(self._running.values())
        try:
            if tasks and grace:
                await asyncio.wait(tasks, timeout=grace)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for state in (self._running, self._failures, self._apart, self._awaiting, self._topics, self._published):
                state.clear()
            self._shared.working = 0
            self._shared.begun.clear()

    def add(self, key: K) -> None:
        if not self._started or key in self._wanted:
            return
        self._wanted.add(key)
        if key not in self._running:
            self._enqueue(key)

    def add_gradually(self, keys: Iterable[K]) -> None:
        """Add a few keys in each turn of the event loop, so that a key which is added meanwhile waits behind few."""
        if self._started:
            self._deferred = self._deferred | dict.fromkeys(keys)
            self._add_some(self._deferred, iter(list(self._deferred)))

    def _add_some(self, deferred: dict[K, None], remaining: Iterator[K]) -> None:
        if deferred is self._deferred and deferred:
            for key in itertools.islice(remaining, _ADDED_AT_ONCE):
                del deferred[key]
                self.add(key)
            asyncio.get_running_loop().call_soon(self._add_some, deferred, remaining)
        elif deferred is self._deferred:
            self._deferred = {}  # an emptied dict keeps its size

    def add_after(self, key: K, delay: float) -> None:
        """Add the key later. Of several delays the soonest counts, so a reconciler asks again for what it needs."""
        if not self._started:
            return
        loop = asyncio.get_running_loop()
        due = loop.time() + max(delay, 0)
        if timer := self._timers.get(key):
            if timer.due <= due:
                return
            timer.handle.cancel()
        self._timers[key] = _Timer(due, loop.call_at(due, self._fire, key))

    def add_on(self, key: K, topics: Iterable[Hashable], delay: float = 0) -> None:
        """Add the key `delay` seconds after one of these topics is published. Each of its reconciles must ask anew."""
        for topic in topics:
            if topic in self._published[key]:
                self._add_in(key, delay)
            self._topics.setdefault(key, []).append(topic)
            self._awaiting.setdefault(topic, {})[key] = delay

    def notify(self, topic: Hashable) -> None:
        for published in self._published.values():
            published.add(topic)
        for key, delay in self._awaiting.pop(topic, {}).items():
            self._add_in(key, delay)

    def _add_in(self, key: K, delay: float) -> None:
        if delay:
            self.add_after(key, delay)
        else:
            self.add(key)

    def _unsubscribe(self, key: K) -> None:
        for topic in self._topics.pop(key, ()):
            if awaiting := self._awaiting.get(topic):
                awaiting.pop(key, None)
                if not awaiting:
                    del self._awaiting[topic]

    @property
    def depth(self) -> int:
        return len(self._wanted) + len(self._deferred)

    def failing_for(self, key: K) -> float:
        """Return the seconds since the first of the key's failures in a row, or 0 if its last reconcile succeeded."""
        return clock.monotonic() - self._failures[key].since if key in self._failures else 0

    def busy(self, key: K) -> bool:
        """Whether the key is queued, being reconciled, or waiting for a retry."""
        return any(key in each for each in (self._wanted, self._running, self._failures, self._deferred))

    def _fire(self, key: K) -> None:
        del self._timers[key]
        self.add(key)

    def _enqueue(self, key: K) -> None:
        lane = self._lane_of(key)
        limit = self._own_limit(lane)
        workers = self._shared if limit is None else self._apart.setdefault(lane, _WorkerPool(limit, limit))
        workers.lanes.setdefault(lane, deque()).append(key)
        self._dispatch(workers)

    def _dispatch(self, workers: _WorkerPool[K]) -> None:
        loop = asyncio.get_running_loop()
        while workers.lanes and workers.working < workers.size:
            for lane in workers.lanes:
                if workers.has_room_in(lane, loop.time()):
                    break
            else:
                self._redispatch = self._redispatch or loop.call_later(_SLOW_SECONDS / 2, self._dispatch_again)
                return
            keys = workers.lanes.pop(lane)
            key = keys.popleft()
            if keys:
                workers.lanes[lane] = keys
            workers.working += 1
            workers.begun.setdefault(lane, {})[key] = loop.time()
            self._running[key] = asyncio.create_task(self._work(key, lane, workers))

    def _dispatch_again(self) -> None:
        self._redispatch = None
        self._dispatch(self._shared)

    async def _work(self, key: K, lane: Hashable, workers: _WorkerPool[K]) -> None:
        _current.set((workers, lane))
        self._wanted.discard(key)
        self._unsubscribe(key)
        self._published[key] = set()
        try:
            delay = await self._reconcile(key)
        except Wait as wait:
            self.add_on(key, wait.topics)
            self._failures.pop(key, None)
            delay = wait.retry_after
        except Exception as error:
            delay = self._note_failure(key, error)
        else:
            self._failures.pop(key, None)
        if delay is not None:
            self.add_after(key, delay)
        del self._running[key], self._published[key]
        workers.working -= 1
        del workers.begun[lane][key]
        if not workers.begun[lane]:
            del workers.begun[lane]
            workers.lane_ended.set()
        if key in self._wanted:
            self._enqueue(key)
        self._dispatch(workers)
        if not workers.working and workers is not self._shared:
            del self._apart[lane]

    def _note_failure(self, key: K, error: Exception) -> float:
        """Log the error, and return the delay before the retry."""
        times, since = self._failures.get(key) or (0, clock.monotonic())
        self._failures[key] = _Failures(times + 1, since)
        if isinstance(error, (Requeue, errors.Stale)):
            log.debug("view was stale", key=str(key), cause=str(error))
        elif isinstance(error, errors.KubeError):
            log.warning("request failed; will retry", key=str(key), cause=str(error))
        else:
            log.error("unexpected error; will retry", key=str(key), exc_info=error)
        return clock.backoff(times + 1, ceiling=15.0)
