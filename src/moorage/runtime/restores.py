"""Notices that etcd was put back to a backup, by a read that contradicts what the API server said earlier.

Only reads with no resourceVersion are evidence. Those are consistent on every replica of the API server, however far
its cache lags. A watch can lag, so its silence proves nothing. Where SQL stands in for etcd, as it can in k3s and k0s,
even such a read can be a second old. So an answer that may merely be late is read again before it is believed.
"""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from moorage.base import clock
from moorage.kube import errors
from moorage.kube.client import Listing, WatchEvent
from moorage.kube.objects import KubeObject, ObjectKey

if TYPE_CHECKING:
    from moorage.runtime.informer import Informer

T = TypeVar("T", bound=KubeObject)
R = TypeVar("R")

_LAG_SECONDS = 2
"""No read is older than this."""
_PROBE_ATTEMPTS = 3
_FEW = 100
"""A probe lists a cache whole if it has no more objects than this."""


class Restored(errors.KubeError):
    """The request showed that the cluster has gone back in time. Nothing in memory can be built on."""


class RestoreDetector:
    """Collects the evidence for one set of caches. After a restore, it is replaced along with them."""

    def __init__(self) -> None:
        self.probes: list[Callable[[], Awaitable[object]]] = []
        """Each reads one object again, and reports it if it has become older."""
        self.evidence: str | None = None
        self.highest_seen = 0
        """The highest revision that any cache has had."""
        self.highest_undone = 0
        """The highest revision that the evidence shows to be undone."""
        self.lease_name, self.lease = "", 0
        """The Lease of this replica's election, and the highest revision that it has had."""
        self.on_lease_change: Callable[[], None] = lambda: None
        self.second_readings = 0
        """How many are under way."""
        self._noticed = asyncio.Event()

    def report(self, evidence: str, undone: int = 0) -> None:
        self.evidence, self.highest_undone = self.evidence or evidence, max(self.highest_undone, undone)
        self._noticed.set()

    async def noticed(self) -> None:
        await self._noticed.wait()

    async def read_again(self, read: Callable[[], Awaitable[R]]) -> R:
        """Repeat a read once its answer must have all that was known before the first.

        The caches keep what the first answer lacked, so no address that a real restore took looks free meanwhile.
        """
        self.second_readings += 1
        try:
            await asyncio.sleep(_LAG_SECONDS)
            return await read()
        finally:
            self.second_readings -= 1

    async def probe(self) -> None:
        """Look for evidence in every kind.

        What was created after a backup is merely absent, as if it had been deleted. Another kind may show which.
        """
        await asyncio.gather(*map(_try, self.probes))


def is_recent(moment: float) -> bool:
    """Whether a read that begins now may lack what was seen at this moment of the monotonic clock."""
    return clock.monotonic() - moment < _LAG_SECONDS


async def _try(probe: Callable[[], Awaitable[object]]) -> None:
    """Run a probe, and give up if it keeps failing: one kind that cannot be read must not hold up the others."""
    for _ in range(_PROBE_ATTEMPTS):
        with contextlib.suppress(errors.KubeError):
            await probe()
            return


class _AwaitedChanges(NamedTuple):
    """Objects, by UID, that a list showed to be changed or gone by this revision. The watch has yet to say so."""

    cached: dict[str, KubeObject]
    revision: int


class RestoreCheck(Generic[T]):
    """Compares the API server's answers with one informer's cache, and raises Restored if they are older.

    Without a detector it raises nothing.
    """

    def __init__(self, detector: RestoreDetector | None, cache: "Informer[T]") -> None:
        self.doubts_absences = False
        """Whether to look for a restore in every kind before dropping an object that nobody saw deleted."""
        self._detector, self._cache, self._name_of = detector, cache, cache.resource.name_of
        self._last_deleted: KubeObject | None = None
        self._awaited: _AwaitedChanges | None = None
        self._was_interrupted = False
        self._changed_at = self._listed_at = 0.0
        self._changed = asyncio.Event()
        self._entries: deque[tuple[float, str]] = deque()
        """When objects lately entered the cache, with their UIDs. Those of the first list are left out."""
        if detector:
            detector.probes.append(self.probe)

    @property
    def is_in_doubt(self) -> bool:
        """Whether a restore may have happened that the watch has had no chance to show."""
        is_reading_again = self._detector is not None and self._detector.second_readings > 0
        return self._was_interrupted or self._awaited is not None or is_reading_again

    @contextlib.contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        """Time a watch that should last so long. Every restore breaks it, so one that does needs no probe after it."""
        now = asyncio.get_running_loop().time
        began, self._was_interrupted = now(), False
        try:
            yield
        except BaseException:
            self._was_interrupted = True
            raise
        self._was_interrupted = abs(now() - began - seconds) > 5

    async def before_resuming(self) -> None:
        if self._was_interrupted:
            self._awaited = await self.probe() or self._awaited

    def saw(self, revision: int = 0) -> None:
        """Note a change to the cache. The reply to a deletion does not tell its revision."""
        self._changed_at = clock.monotonic()
        self._changed.set()
        if self._detector and revision > self._detector.highest_seen:
            self._detector.highest_seen = revision

    def entered(self, uid: str) -> None:
        """Note that an object has entered the cache. It may be so new that a late read lacks it."""
        if not self._cache.synced.is_set():
            self._listed_at = clock.monotonic()
            return
        while self._entries and not is_recent(self._entries[0][0]):
            self._entries.popleft()
        self._entries.append((clock.monotonic(), uid))

    def listed(self) -> None:
        self._awaited = None

    def observe(self, event: WatchEvent[T]) -> None:
        """Notice a watch that resumed in another history, whose revisions had already passed ours."""
        subject = event.undecodable.object if event.undecodable else event.object
        if self._awaited:
            cached, revision = self._awaited
            if subject and subject.uid in cached and event.revision > cached[subject.uid].revision:
                del cached[subject.uid]
            if not cached:
                self._awaited = None
            elif event.revision >= revision:
                name = self._name_of(next(iter(cached.values())))
                self._went_back(f"{name} has changed or gone, and the watch has no event for that")
        if event.type == "DELETED":
            self._last_deleted = subject

    async def probe(self) -> _AwaitedChanges | None:
        """Look for a restore in the latest write and the latest deletion. Returns changes that prove nothing yet.

        A list by name is as cheap as a get, and also tells the server's revision. A whole list also shows an object
        that is back although it was deleted before the cache was filled.
        """
        cache = self._cache
        if not (self._detector and cache.synced.is_set()):
            return None
        position, has_changed = cache.position, False
        readable = {each.object_key: each for each in cache if each.object_key not in cache.undecodable}
        newest = max(readable.values(), key=lambda each: each.revision, default=None)
        witnesses: list[KubeObject | None] = [each for each in (newest, self._last_deleted) if each]
        whole = await self.read_list(cache.read, readable, position) if len(readable) <= _FEW else None
        for known in witnesses or [None]:
            key = known.object_key if known else ("", "none")
            expected = {key: readable[key]} if key in readable else {}
            listing = whole or await self.read_list(partial(cache.read, *key), expected, position)
            self.require_revision(listing.revision, max(position, known.revision if known else 0))
            live = next((each for each in listing.items if known and each.uid == known.uid), None)
            if known and live and live.revision < known.revision:
                self._found_older(live, known)
            if newest and known is newest:
                has_changed = live is None or live.revision != newest.revision
        if not (whole or has_changed):
            return None
        # A write since the restore may have erased that evidence, and left it in an older object.
        listing = whole or await self.read_list(cache.read, readable, position)
        for each in listing.items:
            self.require_known(each, readable.get(each.object_key), position)
        same = {(each.uid, each.revision) for each in listing.items}
        changed: dict[str, KubeObject] = {e.uid: e for e in readable.values() if (e.uid, e.revision) not in same}
        return _AwaitedChanges(changed, listing.revision) if changed else None

    async def read_list(
        self, read: Callable[[], Awaitable[Listing[T]]], cached: Mapping[ObjectKey, T], position: int
    ) -> Listing[T]:
        """List, and list again if the answer may only be late. `cached` is what the cache had of it at `position`."""
        may_be_late = is_recent(self._changed_at)
        seen = max(position, max((known.revision for known in cached.values()), default=0))
        first = await read()
        is_back = any(live.revision <= position and live.object_key not in cached for live in first.items)
        if self._detector is None or not (first.revision < seen or (is_back and may_be_late)):
            return first
        revision = first.revision
        del first
        second = await self._detector.read_again(read)
        # Writes may have erased the evidence meanwhile. If lateness cannot explain it, only the very objects refute it.
        shown = {(live.uid, live.revision) for live in second.items}
        undone = (known for known in cached.values() if known.revision > revision)
        if not may_be_late and any((known.uid, known.revision) not in shown for known in undone):
            self.require_revision(revision, seen)
        return second

    async def read_one(self, read: Callable[[], Awaitable[T | None]], cached: T | None, position: int) -> T | None:
        """Get an object, and get it again if the answer contradicts what the cache had at `position`."""
        may_be_late = is_recent(self._changed_at)
        may_be_new = cached is not None and self._may_be_new(cached)
        first = await read()
        if self._detector and cached and may_be_new and first is None and not self.is_in_doubt:
            # Most such objects really are gone, and the watch is about to say so.
            return None if await self._leaves_the_cache(cached) else await read()
        if first:
            is_doubtful = self._is_older(first, cached, position)
        else:
            is_doubtful = cached is not None and may_be_late and self.is_in_doubt
        if self._detector is None or not is_doubtful:
            return first
        second = await self._detector.read_again(read)
        if first and not may_be_late and (second and second.revision) != (cached and cached.revision):
            self.require_known(first, cached, position)
        return second

    def _may_be_new(self, cached: T) -> bool:
        """Whether a read that begins now may be older than the object."""
        return is_recent(self._listed_at) or any(uid == cached.uid and is_recent(at) for at, uid in self._entries)

    async def _leaves_the_cache(self, cached: T) -> bool:
        """Wait until the object has left the cache. False if it is still there once no read can be older than it."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LAG_SECONDS):
                while (current := self._cache.get(*cached.object_key)) and current.uid == cached.uid:
                    self._changed.clear()
                    await self._changed.wait()
                return True
        return False

    def require_revision(self, current: int, seen: int) -> None:
        if current < seen:
            self._went_back(
                f"{self._cache.resource.qualified_name} are at revision {current}, and were at {seen}", seen
            )

    def require_known(self, live: T, cached: T | None, position: int) -> None:
        """Compare an answer with what the cache had before the request: every write up to `position`."""
        if not self._is_older(live, cached, position):
            return
        if cached:
            self._found_older(live, cached)
        else:
            self._went_back(f"{self._name_of(live)} is at revision {live.revision}, and was gone at {position}")

    def _is_older(self, live: T, cached: T | None, position: int) -> bool:
        if cached:
            differs = (live.uid, live.revision) != (cached.uid, cached.revision)
            return differs and live.revision <= max(position, cached.revision)
        return live.revision <= position and not (self._cache.is_filtered or live.object_key in self._cache.undecodable)

    async def doubt_absence(self) -> None:
        if self._detector and self.doubts_absences:
            await self._detector.probe()
            if self._detector.evidence:
                raise Restored(self._detector.evidence)

    def _found_older(self, live: KubeObject, known: KubeObject) -> None:
        evidence = f"{self._name_of(live)} is at revision {live.revision}, and was at {known.revision}"
        self._went_back(evidence, known.revision)

    def _went_back(self, evidence: str, undone: int = 0) -> None:
        if self._detector:
            self._detector.report(evidence, undone)
            raise Restored(evidence)
