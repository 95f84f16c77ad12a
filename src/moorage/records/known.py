"""Remembers the records and the SharedRanges that a restore of etcd may have taken."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from cachetools import TTLCache
from msgspec.structs import replace

from moorage.addresses import SpanSet
from moorage.api.records import AddressRecord, RecordState
from moorage.api.shares import SharedRange, SharedRangeSpec, readable
from moorage.base import clock
from moorage.kube.objects import KubeObject, Model
from moorage.runtime.informer import Informer
from moorage.runtime.restores import RestoreDetector

T = TypeVar("T", bound=KubeObject)

VANISHED_SECONDS = 600


class Known(Generic[T]):
    """The cached objects, and those that lately left the cache with no deletion on the watch.

    A restore may be noticed only after a list or a read has missed some of the objects that it took.
    """

    def __init__(self, cache: Informer[T], restores: RestoreDetector) -> None:
        self.cache, self._restores = cache, restores
        self._vanished: TTLCache[str, tuple[T, int]] = TTLCache(200_000, VANISHED_SECONDS, clock.monotonic)
        """Each with the highest revision that had been seen when it went."""
        self._last_deleted = ""
        cache.on_seen_deleted.append(self._seen_deleted)
        cache.on_change.append(self._changed)

    @property
    def has_vanished(self) -> bool:
        return len(self._vanished) > 0

    def all(self) -> list[T]:
        """Return them all. Of several with one name, the latest comes last."""
        # If the restore undid a write that was seen only after an object went, it did not take that object.
        undone = self._restores.highest_undone
        return [*(gone for gone, seen in self._vanished.values() if undone <= seen), *self.cache]

    def _seen_deleted(self, last: T) -> None:
        # This comes before the change to the cache, unless a reply has shown the deletion already.
        self._last_deleted = last.uid
        self._vanished.pop(last.uid, None)

    def _changed(self, old: T | None, new: T | None) -> None:
        if old and new is None and old.uid != self._last_deleted:
            self._vanished[old.uid] = old, self._restores.highest_seen


class Closure(Model):
    """What one SharedRange kept this cluster from giving."""

    name: str
    spec: SharedRangeSpec
    """Without its shares."""
    allowed: tuple[str, ...] = ()
    """The shares that all SharedRanges of its network listed."""

    @property
    def addresses(self) -> SpanSet | None:
        return readable(self.spec.range.split(",")) or None


def bound_claims(records: Iterable[AddressRecord]) -> set[str]:
    """Return the UIDs of the claims that have not released their addresses."""
    return {record.claim_uid for record in records if record.state is RecordState.BOUND}


def closures_of(ranges: Known[SharedRange]) -> list[Closure]:
    closures = []
    for shared in ranges.all():
        neighbours = (other for other in ranges.cache if other.spec.network == shared.spec.network)
        allowed = SpanSet(span for other in neighbours for span in other.own)
        spec = replace(shared.spec, shares=(), taken=(), reusable=())
        closures.append(Closure(shared.name, spec, tuple(allowed.entries)))
    return closures
