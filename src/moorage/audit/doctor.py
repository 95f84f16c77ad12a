"""An audit of a cluster that is at work. Only what is found twice, about the very same objects, is reported."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from moorage.audit import kinds
from moorage.audit.checks import floating_ips, move, outside, rights, run_checks
from moorage.audit.checks.outside import BackendReader
from moorage.audit.findings import Report
from moorage.audit.holders import HolderTable
from moorage.audit.options import MIN_AGE, AuditOptions
from moorage.audit.peers import PeerSource, read_peers
from moorage.audit.read.live import Reader
from moorage.base import clock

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
    rights: bool = True
    """Whether to ask which Secrets the operator may read. The operator knows that without asking."""
    peers: Sequence[PeerSource] = ()

    async def report(self) -> Report:
        return (await self.report_with_holders())[0]

    async def report_with_holders(self) -> tuple[Report, HolderTable]:
        first, holders = await self._look()
        if not first.findings:
            return first, holders
        del holders  # it can be large, and so is the next
        self.reader.progress(f"Looking again at {len(first.findings)} suspects")
        # Kinds are listed one after another, and a provider may have been half-way through a change.
        await asyncio.sleep(SECOND_LOOK_SECONDS)
        second, holders = await self._look()
        suspects = {finding.identity for finding in first.findings}
        confirmed = [finding for finding in second.findings if finding.identity in suspects]
        return replace(second, findings=confirmed), holders

    async def _look(self) -> tuple[Report, HolderTable]:
        more = (kinds.OPENSTACK if self.backend_reader else {}) | (kinds.FOR_A_MOVE if self.before_move else {})
        began = clock.monotonic()
        snapshot = await self.reader.snapshot(more)
        # Ages count up to the first read, but only the replies tell the API server's time.
        options = AuditOptions(self.min_age, clock.now() - (clock.monotonic() - began))
        if self.placeholders:
            await self.reader.read_placeholders(snapshot)
        # In threads, so that an operator that audits a large cluster goes on renewing its Lease.
        holders = await asyncio.to_thread(HolderTable, snapshot)
        further = list(move.check(snapshot)) if self.before_move else []
        if self.rights:
            further += [result async for result in rights.check(self.reader.client, snapshot)]
        if self.backend_reader:
            further += [result async for result in outside.check(self.backend_reader, holders)]
            further += [result async for result in floating_ips.check(self.backend_reader, holders)]
        peers = await read_peers(self.peers)
        self.reader.progress("Checking")
        return await asyncio.to_thread(run_checks, holders, options, further, peers), holders
