"""Keeps a replica's state file up to date, behind the work. Nothing waits for it, and no failure of it stops any."""

import asyncio
import contextlib
from collections.abc import Awaitable, Iterable, Sequence
from typing import Any

import structlog

from moorage.api.records import AddressRecord
from moorage.api.shares import SharedRange
from moorage.base import clock
from moorage.records.known import VANISHED_SECONDS, Closure, Known, closures_of
from moorage.records.state_file import Line, encoded, is_worth_saving, whole_file
from moorage.runtime.informer import Informer
from moorage.runtime.restores import RestoreDetector
from moorage.runtime.revisions import RevisionTracker, cache_name
from moorage.runtime.state_folder import StateFolder

log = structlog.get_logger()

_GATHER_SECONDS = 0.2
_RETRY_SECONDS = 30
_GROWTH = 1.15
"""The file is written anew once it takes so many times the bytes for each record that it took when it was new."""


class Disk:
    """Tries writes, and logs once that they fail."""

    def __init__(self, folder: StateFolder) -> None:
        self.folder = folder
        self.is_failing = False

    async def attempt(self, write: Awaitable[object]) -> bool:
        try:
            await write
        except OSError as error:
            if not self.is_failing:
                message = "cannot write the state file; a restart after a restore of etcd may forget addresses"
                log.warning(message, folder=str(self.folder.path), cause=str(error))
            self.is_failing = True
            return False
        if self.is_failing:
            log.info("the state file is written again", folder=str(self.folder.path))
        self.is_failing = False
        return True


class Saver:
    """Follows one set of caches. Its first write replaces the file, so all that the file knew must be dealt with."""

    def __init__(
        self,
        disk: Disk,
        installation: str,
        known: Known[AddressRecord],
        ranges: Known[SharedRange],
        caches: Iterable[Informer[Any]],
        restores: RestoreDetector,
        settles_at: float,
    ) -> None:
        self._disk, self._installation, self._known, self._restores = disk, installation, known, restores
        self._ranges, self._settles_at = ranges, settles_at
        self._closures: list[Closure] = []
        """As the file has them."""
        self._due = asyncio.Event()
        self._due.set()
        self._trackers = {cache_name(cache): RevisionTracker(cache, self._due.set) for cache in caches}
        self._changed: dict[str, AddressRecord | None] = {}
        """By UID. None for one that no longer matters."""
        self._count = sum(map(is_worth_saving, known.cache))
        self._size: int | None = None
        """None unless the file is known to have all that was taken from the trackers."""
        self._bytes_for_a_record = 0.0
        self._rewrite_at: float | None = None
        """When the records that vanished from the cache are forgotten, and so must leave the file."""
        self._has_saved = False
        self._awaits_the_lease = True
        known.cache.on_change.append(self._record_changed)
        known.cache.on_seen_deleted.append(self._record_deleted)
        ranges.cache.on_change.append(self._range_changed)
        ranges.cache.on_seen_deleted.append(lambda _: self._due.set())
        restores.on_lease_change = self._lease_changed

    async def run(self) -> None:
        while True:
            patience = None if self._rewrite_at is None else self._rewrite_at - clock.monotonic()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await self._due.wait()
            await asyncio.sleep(_GATHER_SECONDS)
            while not await self.save():
                self._changed.clear()
                await asyncio.sleep(_RETRY_SECONDS)

    async def save(self) -> bool:
        """Bring the file up to date, and return whether that succeeded."""
        self._due.clear()
        return await self._disk.attempt(self._write())

    async def save_for_write_back(
        self, records: Sequence[AddressRecord], closures: list[Closure], evidence: str
    ) -> None:
        """Replace the file with records that the next start writes back, whatever is left of the evidence by then."""
        file = whole_file(self._installation, records, lambda: Line(closures=closures, restored=evidence))
        await self._disk.attempt(self._disk.folder.replace(file))

    async def _write(self) -> None:
        size, self._size = self._size, None
        changed, self._changed = self._changed, {}
        is_time = self._rewrite_at is not None and clock.monotonic() >= self._rewrite_at
        if size is None or is_time or not await self._append(changed, size):
            await self._rewrite()
        if (self._known.has_vanished or self._ranges.has_vanished) and self._rewrite_at is None:
            self._rewrite_at = clock.monotonic() + VANISHED_SECONDS

    async def _append(self, changed: dict[str, AddressRecord | None], size: int) -> bool:
        """Append the changes, unless the file would grow too large."""
        records = [record for record in changed.values() if record]
        gone = [uid for uid, record in changed.items() if record is None]
        caches = {name: changes for name, tracker in self._trackers.items() if (changes := tracker.take_changes())}
        line = Line(gone=gone, caches=caches, leases=self._leases())
        if (closures := closures_of(self._ranges)) != self._closures:
            line.closures = self._closures = closures
        largest = _GROWTH * self._bytes_for_a_record * max(self._count, 1)

        def encode() -> bytes:
            line.records = encoded(records)
            return line.encode()

        content = await asyncio.to_thread(encode)
        if size + len(content) > largest:
            return False
        await self._disk.folder.append(content)
        self._size = size + len(content)
        return True

    async def _rewrite(self) -> None:
        self._changed, self._rewrite_at, count = {}, None, self._count
        caches = {name: tracker.take_all() for name, tracker in self._trackers.items()}
        leases = self._leases()
        closures = self._closures = closures_of(self._ranges)

        def last() -> Line:
            revisions = {name: whole() for name, whole in caches.items()}
            return Line(closures=closures or None, caches=revisions, leases=leases, settles_at=self._settles_at)

        self._size = await self._disk.folder.replace(whole_file(self._installation, self._known.all(), last))
        self._bytes_for_a_record = self._size / max(count, 1)
        if not self._has_saved:
            await self._disk.folder.remove_abandoned()
            self._has_saved = True

    def _leases(self) -> dict[str, int]:
        return {self._restores.lease_name: self._restores.lease} if self._restores.lease else {}

    def _record_changed(self, old: AddressRecord | None, new: AddressRecord | None) -> None:
        # One that leaves the cache stays in the file until the watch shows its deletion: a restore may have taken it.
        was_saved = old is not None and is_worth_saving(old)
        if was_saved:
            self._count -= 1
        if new and is_worth_saving(new):
            self._count += 1
            self._changed[new.uid], self._awaits_the_lease = new, True
        elif new and was_saved:
            self._changed[new.uid] = None

    def _range_changed(self, _old: SharedRange | None, _new: SharedRange | None) -> None:
        self._awaits_the_lease = True
        self._due.set()

    def _record_deleted(self, last: AddressRecord) -> None:
        self._changed[last.uid] = None
        self._due.set()

    def _lease_changed(self) -> None:
        """Save the first renewal after a record's change. Every backup that lacks the change has an older Lease."""
        if self._awaits_the_lease:
            self._awaits_the_lease = False
            self._due.set()
