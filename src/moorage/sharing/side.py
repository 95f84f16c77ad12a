"""One cluster, as a run last read it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from moorage.addresses import Block, SpanSet
from moorage.api import keys
from moorage.api.handovers import HANDOVERS, RangeHandover
from moorage.api.records import AddressRecord, RecordState, crd_missing
from moorage.api.shares import GIVEN_SHARE, SHARED_RANGES, WITHDRAWN, SharedRange, is_given_share, is_taken_share
from moorage.audit import HolderTable, Snapshot
from moorage.audit.holders import Holder, HolderState
from moorage.audit.read.live import Reader
from moorage.base.failure import Failure
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import RestMapper, discover
from moorage.pools.pool import NetworkScope
from moorage.pools.sharing import sharing_of
from moorage.records import holds
from moorage.records.store import RecordStore

HERE, THERE = "this cluster", "the other cluster"


@dataclass(frozen=True)
class Reading:
    client: Client
    mapper: RestMapper
    uid: str
    shared_ranges: list[SharedRange]
    handovers: list[RangeHandover]
    table: HolderTable

    @classmethod
    async def of(cls, client: Client, scope: NetworkScope, name: str) -> "Reading":
        """Read the SharedRanges, and then all else. So a write to one fails if it rests on anything older than it."""
        if SHARED_RANGES not in await discover(client, [SHARED_RANGES]):
            raise Failure(f"in {name}, {crd_missing(SHARED_RANGES.qualified_name)}, and run Moorage there")
        try:
            shared_ranges = (await client.list(SHARED_RANGES)).items
            handovers = (await client.list(HANDOVERS)).items
        except errors.Refused as error:
            raise Failure(f"in {name}, {error}") from None
        reader = Reader(client, scope)
        snapshot = await reader.snapshot(owners=False)
        await reader.read_uses(snapshot)
        if snapshot.unread or snapshot.cluster_uid is None:
            why = next(iter(snapshot.unread.values()), "this account may not get the namespace kube-system")
            raise Failure(f"cannot tell which addresses {name} has: {why}")
        return cls(client, reader.mapper, snapshot.cluster_uid, shared_ranges, handovers, HolderTable(snapshot))

    @property
    def snapshot(self) -> Snapshot:
        return self.table.snapshot


@dataclass(frozen=True)
class Side:
    """What a cluster has of one range."""

    name: str
    reading: Reading
    network: str
    addresses: SpanSet

    async def read_again(self) -> "Side":
        reading = await Reading.of(self.client, self.snapshot.scope, self.name)
        return Side(self.name, reading, self.network, self.addresses)

    @property
    def client(self) -> Client:
        return self.reading.client

    @property
    def uid(self) -> str:
        """The UID by which its shares name it. One that Velero restored keeps that of the cluster that was lost."""
        restored = (shared.metadata for shared in self.shared_ranges if keys.RESTORE_NAME in shared.metadata.labels)
        former = filter(None, (metadata.annotations.get(keys.SHARE_OF) for metadata in restored))
        return next(former, self.reading.uid)

    @property
    def snapshot(self) -> Snapshot:
        return self.reading.snapshot

    @property
    def store(self) -> RecordStore:
        """A new one each time, since a store takes what it has written to be there still."""
        return RecordStore.uncached(self.client)

    @cached_property
    def shared_ranges(self) -> list[SharedRange]:
        """Those that govern some of the range, or list some of it."""
        in_network = (shared for shared in self.reading.shared_ranges if shared.spec.network == self.network)
        return [
            shared for shared in in_network if shared.governed(self.addresses) or shared.own.overlaps(self.addresses)
        ]

    @cached_property
    def governed(self) -> SpanSet:
        """The addresses of which it is not the home. A SharedRange goes by each pool, and not by the whole range."""
        pools = (pool for pool in self.snapshot.pools.values() if pool.network == self.network)
        parts = [pool.own_range & self.addresses for pool in pools]
        governed = sharing_of(self.network, self.addresses, self.shared_ranges).governed
        for part in parts:
            governed -= part - sharing_of(self.network, part, self.shared_ranges).governed
        return governed

    @property
    def is_closed(self) -> bool:
        return self.governed == self.addresses

    @cached_property
    def listed(self) -> SpanSet:
        """What its SharedRanges let it give."""
        return SpanSet(span for shared in self.shared_ranges for span in shared.own) & self.addresses

    @cached_property
    def may_give(self) -> SpanSet:
        return (self.addresses - self.governed) | self.listed

    @cached_property
    def holders(self) -> list[Holder]:
        """All who have or use an address of the range. Withdrawn blocks and shares from a parent are nobody's."""
        holders = [
            holder
            for holder in self.reading.table.all
            if holder.network == self.network and self.addresses.meets(holder.block.span)
            if not ((key := holder.claim_key) and (key == WITHDRAWN or is_taken_share(key, holder.pool)))
        ]
        return holders + self._endpoints_that_left(addresses_of(holders))

    def _endpoints_that_left(self, known: SpanSet) -> list[Holder]:
        """Return a holder for each noted endpoint whose Cluster has gone, and that the operator has yet to judge."""
        holders = []
        for noted in self.reading.handovers:
            spec, block = noted.spec, noted.endpoint
            if block and spec.network == self.network and (self.addresses - known).meets(block.span):
                holders.append(Holder(block, self.network, spec.pool.key, spec.carrier.namespace, HolderState.IN_USE))
        return holders

    @cached_property
    def taken_shares(self) -> set[Block]:
        """The blocks that it has claimed from a parent, whether it gives from them or not."""
        holders = self.reading.table.all
        return {one.block for one in holders if one.claim_key and is_taken_share(one.claim_key, one.pool)}

    def has_taken(self, share: Holder) -> bool:
        """Whether it has asked another cluster for this share of that one's. It may not have had the answer yet."""
        tokens = (token for token in self.snapshot.tokens if is_taken_share(token.claim, token.pool))
        names = tuple(GIVEN_SHARE + token.name for token in tokens)
        return share.block in self.taken_shares or bool(share.claim_key and share.claim_key.name.startswith(names))

    async def offers(self) -> list[RangeHandover]:
        listed = (await self.client.list(HANDOVERS)).items
        in_network = (handover for handover in listed if handover.spec.network == self.network)
        return [handover for handover in in_network if handover.addresses.overlaps(self.addresses)]


def addresses_of(holders: Iterable[Holder]) -> SpanSet:
    return SpanSet(holder.block.span for holder in holders)


def is_a_share(holder: Holder) -> bool:
    return holder.claim_key is not None and is_given_share(holder.claim_key)


def has_left(holder: Holder) -> bool:
    """Whether the holder's claim was moved to another cluster, and none has come back for the address."""
    return holder.record is not None and holder.record.state is RecordState.MOVED_AWAY and holder.claim is None


def is_held_for_good(holder: Holder) -> bool:
    """Whether the address has no claim here, and stays held until a person acts."""
    record = holder.record
    is_stranded = record is not None and record.state is RecordState.STRANDED and record.spec.until is None
    return has_left(holder) or (is_stranded and holder.claim is None)


def is_resting(holder: Holder) -> bool:
    return holder.record is not None and holds.only_rests(holder.record)


def freeable_record(holder: Holder) -> AddressRecord | None:
    """Return the holder's record, if it stays only because another cluster may have the address."""
    record = holder.record
    return record if record and is_held_for_good(holder) and holds.lost_holder(record) is None else None
