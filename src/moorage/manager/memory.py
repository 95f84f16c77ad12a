"""What a replica remembers across a restore of etcd, and across a restart in its state file."""

import asyncio
import contextlib
from collections.abc import Awaitable, Sequence

import structlog

from moorage.api.records import AddressRecord
from moorage.base import clock
from moorage.controllers.ipam.controller import IpamController
from moorage.controllers.ipam.restore import was_just_written_back
from moorage.records.known import Closure, bound_claims, closures_of
from moorage.records.recall import loss_shown_by
from moorage.records.saving import Disk, Saver
from moorage.records.state_file import Line, StateFile
from moorage.runtime.leader import Election
from moorage.runtime.restores import RestoreDetector
from moorage.runtime.state_folder import Found, StateFolder

log = structlog.get_logger()

_DISK_PATIENCE_SECONDS = 5
_READ_PATIENCE_SECONDS = 60
"""Longer, since what is not read is forgotten, and a disk can be slow just after its node has booted."""


class Memory:
    """The file is not replaced until what it knew has been judged and, after a restore of etcd, written back."""

    def __init__(self, folder: StateFolder, families: Sequence[str], quiet: float) -> None:
        self.disk = Disk(folder)
        self.restores_noticed = 0
        self.lost: list[AddressRecord] | None = None
        """What was known before a restore, until it has been written back."""
        self._closures: list[Closure] = []
        """Likewise, which addresses this cluster might not give."""
        self._bound: list[set[str]] = []
        """Likewise, the claims that each file or former cache knew to be bound."""
        self._families, self._quiet = families, quiet
        self._installation, self._is_open = "", False
        self._unjudged: list[StateFile] = []
        self._own: StateFile | None = None
        self._saver: Saver | None = None
        self._settles_at = 0.0
        """By the API server's clock."""

    async def open(self, installation: str) -> None:
        """Read this cluster's files: our own, and those of other processes that share the folder."""
        if installation != self._installation:
            if self.lost:
                log.warning("this is another cluster; not writing back the records of the former one")
            self.lost, self._closures, self._bound, self._settles_at = None, [], [], 0.0
        elif self._is_open:
            return
        self._unjudged, self._own = [], None
        for path, content, is_own in await self._read_files(installation):
            if isinstance(content, OSError):
                log.warning("cannot read a state file; going on without it", file=path, cause=str(content))
                continue
            file = await asyncio.to_thread(StateFile, content, installation)
            if len(file.readable) < len(content):
                log.warning("a state file is damaged; using what is whole", file=path, whole_bytes=len(file.readable))
            self._unjudged.append(file)
            if is_own:
                self._own = file
        self._installation, self._is_open = installation, True

    async def _read_files(self, installation: str) -> list[Found]:
        # An operator writes back only what it serves, so it must leave the file of one that serves other kinds.
        opening = self.disk.folder.open(f"{installation}.{'+'.join(sorted(self._families))}")
        try:
            # Shielded, since the writes that follow must find the file chosen once the disk answers.
            return await asyncio.wait_for(asyncio.shield(opening), _READ_PATIENCE_SECONDS)
        except TimeoutError:
            log.warning("the disk does not answer; going on without a state file", folder=str(self.disk.folder.path))
            self.disk.is_failing = True
            return []

    async def check_lease(self, election: Election, restores: RestoreDetector) -> None:
        """Compare the Lease's revision with the files'. This comes before the election, which would erase that."""
        saved = {file: file.leases.get(election.name, 0) for file in self._unjudged if not file.restored}
        newest = max(saved.values(), default=0)
        if not newest or (await election.revision() or newest) >= newest:
            return
        revision = await restores.read_again(election.revision) or newest
        for file, was in saved.items():
            if revision < was:
                await self._believe(file, f"Lease {election.name} is at revision {revision}, and was at {was}")

    async def recall(self, controller: IpamController, restores: RestoreDetector) -> None:
        """Remember what the files know, if etcd was restored since they were written."""
        losses = []
        for file in self._unjudged:
            if loss := await loss_shown_by(file, controller.known.cache, controller.caches, restores):
                await self._believe(file, loss.evidence)
                losses.append(loss)
                self._closures += file.closures
                self._bound.append(loss.bound)
            self._settles_at = max(self._settles_at, file.settles_at)
        self._unjudged, self._own = [], None
        if losses:
            log.warning(
                "etcd was restored from a backup; writing back from the state file", evidence=losses[0].evidence
            )
            self.restores_noticed += 1
            records = [record for loss in losses for record in loss.records]
            if len(losses) > 1:
                records = list({one.uid: one for one in sorted(records, key=lambda record: record.revision)}.values())
            self.lost = [*records, *(self.lost or ())]
        elif clock.now() < self._settles_at or was_just_written_back(controller.state):
            # A restart or a change of the CRDs has cut short the quiet spell after a write-back, so it begins anew.
            self.lost = self.lost or []

    async def write_back(self, controller: IpamController) -> None:
        if self.lost is not None:
            await controller.recover(self.lost, self._closures, self._bound)
            self.lost, self._closures, self._bound = None, [], []
            self._settles_at = clock.now() + self._quiet

    async def keep(self, controller: IpamController, restores: RestoreDetector) -> None:
        """Keep the file up to date with the controller's caches, until cancelled."""
        known, ranges, caches = controller.known, controller.known_ranges, controller.caches
        self._saver = Saver(self.disk, self._installation, known, ranges, caches, restores, self._settles_at)
        await self._saver.run()

    async def note_restore(self, former: IpamController | None, evidence: str) -> None:
        """Save what must be written back. If the file is not being kept, it still has what an earlier run knew."""
        self.restores_noticed += 1
        if former:
            self.lost = [*(self.lost or ()), *former.known.all()]
            self._closures += closures_of(former.known_ranges)
            self._bound.append(bound_claims(former.known.all()))
        saver, self._saver = self._saver, None
        if saver:
            await _briefly(saver.save_for_write_back(self.lost or (), self._closures, evidence))

    async def close(self) -> None:
        """Save the last changes of caches that no longer run. The next `open` reads the files again."""
        saver, self._saver = self._saver, None
        if saver:
            self._is_open = False
            await _briefly(saver.save())

    async def _believe(self, file: StateFile, evidence: str) -> None:
        """Note the evidence in the file, since the write-back may erase it and then be cut short."""
        is_news, file.restored = not file.restored, evidence
        if is_news and file is self._own:
            marked = file.readable, Line(restored=evidence).encode()
            await _briefly(self.disk.attempt(self.disk.folder.replace(marked)))


async def _briefly(write: Awaitable[object]) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_DISK_PATIENCE_SECONDS):
            await write
