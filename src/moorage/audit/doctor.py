"""An audit of a cluster that is at work. Only what is found twice, about the very same objects, is reported."""

import asyncio
from dataclasses import dataclass, replace

from moorage.audit import kinds
from moorage.audit.checks import examine, floating_ips, move, outside
from moorage.audit.checks.outside import BackendReader
from moorage.audit.findings import Finding, Report
from moorage.audit.options import MIN_AGE, AuditOptions
from moorage.audit.read.live import Reader
from moorage.audit.read.snapshot import Snapshot

SECOND_LOOK_SECONDS = 2.0


@dataclass(frozen=True)
class Doctor:
    reader: Reader
    min_age: float = MIN_AGE
    backend_reader: BackendReader | None = None
    """If set, outside systems are audited too."""
    before_move: bool = False
    placeholders: bool = True
    """Whether to search for stored placeholders, which takes the right to list every kind of Cluster API's."""

    async def report(self) -> Report:
        return (await self.report_with_snapshot())[0]

    async def report_with_snapshot(self) -> tuple[Report, Snapshot]:
        first, snapshot = await self._look()
        if not first.findings:
            return first, snapshot
        del snapshot  # it can be large, and so is the next
        self.reader.progress(f"Looking again at {len(first.findings)} suspects")
        # Kinds are listed one after another, and a provider may have been half-way through a change.
        await asyncio.sleep(SECOND_LOOK_SECONDS)
        (second, snapshot), suspects = await self._look(), {each.identity for each in first.findings}
        return replace(second, findings=[each for each in second.findings if each.identity in suspects]), snapshot

    async def _look(self) -> tuple[Report, Snapshot]:
        more = (kinds.OPENSTACK if self.backend_reader else {}) | (kinds.FOR_A_MOVE if self.before_move else {})
        options = AuditOptions(self.min_age)
        snapshot = await self.reader.snapshot(more)
        if self.placeholders:
            await self.reader.read_placeholders(snapshot)
        further: list[Finding | str] = list(move.check(snapshot)) if self.before_move else []
        if self.backend_reader:
            further += [each async for each in outside.check(self.backend_reader, snapshot)]
            further += [each async for each in floating_ips.check(self.backend_reader, snapshot)]
        self.reader.progress("Checking")
        # In a thread, so that an operator that audits a large cluster goes on renewing its Lease.
        return await asyncio.to_thread(examine, snapshot, options, further), snapshot
