"""Remembers the records that a restore of etcd may have taken."""

from cachetools import TTLCache

from moorage.api.records import AddressRecord
from moorage.base import clock
from moorage.runtime.informer import Informer
from moorage.runtime.restores import RestoreDetector

VANISHED_SECONDS = 600


class KnownRecords:
    """The cached records, and those that lately left the cache with no deletion on the watch.

    A restore may be noticed only after a list or a read has missed some of the records that it took.
    """

    def __init__(self, records: Informer[AddressRecord], restores: RestoreDetector) -> None:
        self.cache, self._restores = records, restores
        self._vanished: TTLCache[str, tuple[AddressRecord, int]] = TTLCache(200_000, VANISHED_SECONDS, clock.monotonic)
        """Each with the highest revision that had been seen when it went."""
        self._last_deleted = ""
        records.on_seen_deleted.append(self._seen_deleted)
        records.on_change.append(self._changed)

    @property
    def has_vanished(self) -> bool:
        return len(self._vanished) > 0

    def all(self) -> list[AddressRecord]:
        """Return them all. Of several with one name, the latest comes last."""
        # If the restore undid a write that was seen only after a record went, it did not take that record.
        undone = self._restores.highest_undone
        return [*(record for record, seen in self._vanished.values() if undone <= seen), *self.cache]

    def _seen_deleted(self, last: AddressRecord) -> None:
        # This comes before the change to the cache, unless a reply has shown the deletion already.
        self._last_deleted = last.uid
        self._vanished.pop(last.uid, None)

    def _changed(self, old: AddressRecord | None, new: AddressRecord | None) -> None:
        if old and new is None and old.uid != self._last_deleted:
            self._vanished[old.uid] = old, self._restores.highest_seen
