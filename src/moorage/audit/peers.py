"""What each management cluster has, holds and may give, in terms that can be compared with another's."""

import shlex
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from moorage.addresses import Block, Holdings, SpanSet, union
from moorage.api.claims import Claim
from moorage.api.records import RecordState
from moorage.api.shares import SharedRange, is_given_share
from moorage.audit import kinds
from moorage.audit.findings import Subject
from moorage.audit.holders import CLAIMED, Holder, HolderState, HolderTable, ShareKind
from moorage.audit.read.snapshot import Snapshot, grouped
from moorage.consumers.uses import Use
from moorage.pools.pool import Pool

THIS_CLUSTER = "this cluster"


class PeerSource(NamedTuple):
    """Another management cluster that is to be read."""

    name: str
    """Its context, or the path of its saved objects."""
    read: Callable[[], Awaitable[Snapshot]]


class Party(NamedTuple):
    """A claim, or a machine or endpoint with no claim, that has an address."""

    block: Block
    network: str
    subject: Subject
    cluster: str | None
    """The name of its Cluster."""
    is_paused: bool
    """Or marked for a move."""
    claim: Claim | None = None
    use: Use | None = None


@dataclass(frozen=True, eq=False)
class Side:
    """One of the management clusters that are compared."""

    name: str
    holders: HolderTable

    def __str__(self) -> str:
        return self.name if self.name == THIS_CLUSTER else f"peer {self.name}"

    @property
    def snapshot(self) -> Snapshot:
        return self.holders.snapshot

    @property
    def flag(self) -> str:
        """How `moorage share` names it as the other cluster."""
        is_a_context = self.name != THIS_CLUSTER and not self.snapshot.is_from_files
        return f"--to-context {shlex.quote(self.name)}" if is_a_context else "--to-kubeconfig ITS_KUBECONFIG"

    def is_the_same_as(self, other: "Side") -> bool:
        """Whether both were read from one cluster. No UID survives a move or a restore into another."""
        own, others = self.snapshot.cluster_uid, other.snapshot.cluster_uid
        return own == others if own and others else not self._uids.isdisjoint(other._uids)

    @cached_property
    def parties(self) -> list[Party]:
        return [*self._claimants(), *self._users()]

    def parties_on(self, block: Block) -> Iterator[Party]:
        """Yield those whose addresses overlap the block, in any network."""
        return self._parties_by_block.overlapping(block)

    @cached_property
    def local_pools(self) -> dict[str, list[Pool]]:
        """By network: the pools that have addresses of their own, the global ones first."""
        pools = (pool for pool in self.snapshot.pools.values() if pool.own_range)
        return grouped((pool.network, pool) for pool in sorted(pools, key=lambda pool: (pool.key.namespace, pool.key)))

    def pool_with(self, network: str, addresses: SpanSet) -> Pool | None:
        return next((pool for pool in self.local_pools.get(network, ()) if pool.own_range.overlaps(addresses)), None)

    def shared_ranges(self, network: str) -> list[SharedRange]:
        return [shared for shared in self.snapshot.shared_ranges if shared.spec.network == network]

    def listed(self, network: str) -> SpanSet:
        """Return what its SharedRanges let it give."""
        return union(shared.own for shared in self.shared_ranges(network))

    def home_of(self, network: str) -> SpanSet:
        pools = self.local_pools.get(network, ())
        return union(pool.own_range - pool.sharing.governed if is_served(pool) else pool.own_range for pool in pools)

    def givable(self, network: str) -> SpanSet:
        """Return what a new claim could get, as far as can be seen."""
        return self._givable.get(network, SpanSet())

    def kept_for_others(self, network: str) -> SpanSet:
        """Return what it holds because another cluster has it, or may."""
        return self._kept_for_others.get(network, SpanSet())

    @cached_property
    def held(self) -> SpanSet:
        """All that it keeps from new claims, in any network. What it has just withdrawn, it has given up."""
        return SpanSet(holder.block.span for holder in self.holders.all if holder.share is not ShareKind.WITHDRAWN)

    @cached_property
    def lent(self) -> list[Holder]:
        """Its shares, and the addresses that may have moved away. Another provider leaves only an IPAddress."""
        return [holder for holder in self.holders.all if _is_lent(holder)]

    @cached_property
    def gaps(self) -> dict[str, str]:
        """By network: why it cannot be told what this cluster may give there."""
        pools = (pool for in_network in self.local_pools.values() for pool in in_network)
        return {pool.network: why for pool in pools if (why := _why_unseen(self.snapshot, pool))}

    @cached_property
    def _kept_for_others(self) -> dict[str, SpanSet]:
        spans = grouped((holder.network, holder.block.span) for holder in self.lent)
        return {network: SpanSet(found) for network, found in spans.items()}

    @cached_property
    def entitled(self) -> dict[str, SpanSet]:
        """By network: what it may give now, or once its own claims and their holds have gone."""
        networks = {*self.local_pools, *(shared.spec.network for shared in self.snapshot.shared_ranges)}
        return {name: (self.home_of(name) | self.listed(name)) - self.kept_for_others(name) for name in networks}

    @cached_property
    def _givable(self) -> dict[str, SpanSet]:
        seen = {network: pools for network, pools in self.local_pools.items() if network not in self.gaps}
        return {network: union(map(self._givable_by, pools)) for network, pools in seen.items()}

    def _givable_by(self, pool: Pool) -> SpanSet:
        if pool.object.terminating:
            return SpanSet()
        if not is_served(pool):
            # Another provider knows only the pool's own IPAddresses.
            given = (holder.block.span for holder in self.holders.in_pool(pool.key) if holder.address or holder.record)
            return pool.own_range - SpanSet(given)
        withheld = pool.sharing.closed | pool.withheld_addresses | pool.draining
        return pool.own_range - withheld - self.holders.taken_from(pool)

    def _claimants(self) -> Iterator[Party]:
        for holder in self.holders.all:
            user = holder.claim or (holder.rendering and holder.rendering.consumer) or holder.address
            has_it = holder.state in (*CLAIMED, HolderState.RENDERED) and not (holder.share or _is_lent(holder))
            # The source of a move that failed may hold the address, and still have its claim.
            if user and (has_it or (holder.claim and holder.state is HolderState.HELD and not holder.share)):
                cluster, is_paused = user.cluster_name, self.snapshot.is_moving_or_paused(user)
                yield Party(holder.block, holder.network, Subject.of(user), cluster, is_paused, holder.claim)

    def _users(self) -> Iterator[Party]:
        index = self.holders.uses
        for use in self.holders.reported:
            is_paused = self.snapshot.is_moving_or_paused(index.user(use))
            for counted in index.counted(use):
                if counted.counts_for_all and not index.is_elsewhere(use, counted.network):
                    yield Party(use.block, counted.network, Subject.of_use(use), use.cluster, is_paused, use=use)

    @cached_property
    def _parties_by_block(self) -> Holdings[Party]:
        index: Holdings[Party] = Holdings()
        for party in self.parties:
            index.add(party.block, party)
        return index

    @cached_property
    def _uids(self) -> set[str]:
        return {found.uid for kind in kinds.CORE for found in self.snapshot.all(kind)} - {""}


async def read_peers(sources: Iterable[PeerSource]) -> list[Side]:
    return [Side(source.name, HolderTable(await source.read())) for source in sources]


def is_served(pool: Pool) -> bool:
    """Whether Moorage serves the pool. No other provider honours a SharedRange."""
    return pool.object.stamp is not None


def wires(one: Side, other: Side) -> list[tuple[str, str]]:
    """Return the pairs of networks that are the same wire: those of one name, and those that a claim moved between."""
    own, others = ({*side.local_pools, *(party.network for party in side.parties)} for side in (one, other))
    pairs = {(network, network) for network in own & others}
    pairs |= set(_moved_between(one, other))
    pairs |= {(target, source) for source, target in _moved_between(other, one)}
    return sorted(pairs)


def are_linked(one: Side, other: Side) -> bool:
    """Whether a move or a share shows that they are not separate sites."""
    if any(side.snapshot.shared_ranges for side in (one, other)):
        return True
    return any(_moved_between(one, other)) or any(_moved_between(other, one))


def _moved_between(source: Side, target: Side) -> Iterator[tuple[str, str]]:
    for holder in source.lent:
        for party in target.parties_on(holder.block):
            if party.claim and party.claim.key == holder.claim_key:
                yield holder.network, party.network


def _is_lent(holder: Holder) -> bool:
    if holder.claim_key and is_given_share(holder.claim_key):
        return not (holder.record and holder.record.state is RecordState.RESTING)
    if holder.record:
        return holder.record.state in (RecordState.MOVED_AWAY, RecordState.STRANDED)
    return holder.state in (HolderState.LEAKED, HolderState.UNCLAIMED)


def _why_unseen(snapshot: Snapshot, pool: Pool) -> str | None:
    """Say which objects that keep the pool from giving an address were not read, or were left out of the files."""
    if snapshot.confined_to:
        return f"this account may list only {snapshot.confined_to}"
    addresses = [kinds.ADDRESSES[name] for name in pool.kind.conventions]
    for kind in (*addresses, kinds.RECORD, kinds.SHARED_RANGE):
        if kind in snapshot.unread:
            return snapshot.why_not(kind)
    status = pool.object.status
    counts = status.ip_addresses if status else None
    if counts and counts.used and not any(map(snapshot.has, (*addresses, kinds.RECORD))):
        return snapshot.why_not(addresses[0])
    if counts and counts.held and not snapshot.has(kinds.RECORD):
        return snapshot.why_not(kinds.RECORD)
    return None if snapshot.shows_the_sharing_of(pool) else snapshot.why_not(kinds.SHARED_RANGE)
