"""How much of each pool is in use."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from moorage.addresses import Block
from moorage.api.claims import Claim
from moorage.api.references import PoolKey
from moorage.audit.holders import CLAIMED, KEPT_BACK, WITHOUT_A_CLAIM, Holder, HolderState, HolderTable
from moorage.audit.read.snapshot import Snapshot, grouped
from moorage.audit.views.shares import NO_SHARES, Shares, shares_of
from moorage.consumers.lineage import lineage_of
from moorage.pools.pool import Pool


@dataclass(frozen=True)
class Usage:
    pool: PoolKey
    network: str
    used: int
    held: int
    """How many addresses have no claim, and are kept back or leaked."""
    waiting: int
    unclaimed: int
    """How many of its addresses are in use, although no claim holds them."""
    total: int | None = None
    """The pool's size. None where only an outside system or another provider knows, or if the pool is invalid."""
    free: int | None = None
    """Also None if some holders could not be seen."""
    largest_free: Block | None = None
    """None if nothing is free, or if `free` is None."""
    drained: int = 0
    """How much of `own` is being drained."""
    left_to_drain: int = 0
    """How many of the draining addresses claims still have."""
    shares: Shares = NO_SHARES

    @property
    def own(self) -> int | None:
        """How much of the pool this cluster may give."""
        return self.total and self.total - self.shares.closed

    @property
    def in_service(self) -> int:
        """What `free` is a part of."""
        return (self.own or 0) - self.drained

    @property
    def percent_taken(self) -> int | None:
        if self.free is None or not self.in_service:
            return None
        return (self.in_service - self.free) * 100 // self.in_service

    @property
    def on_draining(self) -> str | None:
        if not self.drained:
            return None
        part = f"{self.drained:,} of its addresses are" if self.in_service else "It is"
        return f"{part} being drained, and claims still have {self.left_to_drain:,}."


class ClusterUsage(NamedTuple):
    namespace: str
    cluster: str | None
    shared_with: str | None
    """The management cluster, if this is about its shares."""
    used: int
    held: int
    waiting: int


class MemberUsage(NamedTuple):
    pool: PoolKey
    used: int
    """How many claims it serves through the group."""
    free: int | None


class GroupUsage(NamedTuple):
    group: PoolKey
    members: list[MemberUsage]
    waiting: int


def free_in(holders: HolderTable) -> dict[PoolKey, int]:
    """Return for each pool that has its own addresses how many of those that it offers are not seen to be taken."""
    counts = {}
    for key, pool in holders.snapshot.pools.items():
        if pool.layout:
            bits, taken = pool.layout.host_bits, holders.taken_from(pool)
            counts[key] = sum((offered - taken).whole_blocks(bits).size for offered in pool.on_offer) >> bits
    return counts


def largest_free_in(holders: HolderTable, pool: Pool) -> Block | None:
    """Return the largest block that a new claim could get. No block spans two segments."""
    taken = holders.taken_from(pool, host_bits=1)
    blocks = filter(None, ((offered - taken).largest_block() for offered in pool.on_offer))
    if largest := max(blocks, key=lambda block: block.host_bits, default=None):
        return largest
    # A Cluster's pod network is in the way of blocks, and not of single addresses.
    taken = holders.taken_from(pool, host_bits=0)
    return next((Block(free.nth(0)) for offered in pool.on_offer if (free := offered - taken)), None)


def usage_of(holders: HolderTable) -> list[Usage]:
    """Return the usage of each pool, including pools that are known only from their claims and addresses."""
    snapshot = holders.snapshot
    waiting = Counter(claim.named_pool for claim in snapshot.claims.values() if _waits(claim))
    free, unclaimed = free_in(holders), _unclaimed(holders)
    keys = {*snapshot.pools, *waiting, *(holder.pool for holder in holders.all)} - snapshot.groups.keys()
    usages = []
    for key in sorted(keys, key=lambda key: (key.namespace, key.name, key.kind)):
        pool, network = snapshot.pools.get(key), snapshot.network_of_pool(key)
        used, held = (_count(pool, holders.in_pool(key), states) for states in (CLAIMED, KEPT_BACK))
        usage = Usage(key, network, used, held, waiting[key], len(unclaimed[key]))
        if pool and pool.layout:
            is_certain = snapshot.sees_all_holders(network) and snapshot.shows_the_sharing_of(pool)
            draining = [holder for holder in holders.in_pool(key) if pool.draining.meets(holder.block.span)]
            left = _count(pool, draining, CLAIMED)
            usage = replace(usage, total=pool.layout.size, drained=pool.drained, left_to_drain=left)
            if is_certain:
                usage = replace(usage, free=free[key], largest_free=largest_free_in(holders, pool))
        if pool:
            usage = replace(usage, shares=shares_of(holders, pool))
        usages.append(usage)
    return usages


def usage_by_cluster(holders: HolderTable) -> dict[PoolKey, list[ClusterUsage]]:
    """Divide each pool's `used`, `held` and `waiting` among the clusters, the largest first."""
    snapshot = holders.snapshot

    def party_of(holder: Holder) -> tuple[PoolKey, str, str | None, str | None]:
        cluster = None if holder.shared_with else holders.consumer_of(holder).get("cluster")
        return holder.pool, holder.namespace, cluster, holder.shared_with

    holding = grouped((party_of(holder), holder) for holder in holders.all if holder.state not in WITHOUT_A_CLAIM)
    waiting = Counter[tuple[PoolKey, str, str | None, str | None]](
        (claim.named_pool, claim.namespace, lineage_of(snapshot, claim).cluster, None)
        for claim in snapshot.claims.values()
        if _waits(claim)
    )
    usages = []
    for party in {*holding, *waiting}:
        pool, own = snapshot.pools.get(party[0]), holding.get(party, [])
        used, held = (_count(pool, own, states) for states in (CLAIMED, KEPT_BACK))
        usages.append((party[0], ClusterUsage(*party[1:], used, held, waiting[party])))
    return grouped(sorted(usages, key=lambda pair: (-pair[1].used, *(name or "" for name in pair[1][:3]))))


def group_usage_of(snapshot: Snapshot, usages: list[Usage]) -> list[GroupUsage]:
    free = {usage.pool: usage.free for usage in usages}
    claims = [claim for claim in snapshot.claims.values() if claim.pool_ref.is_a_group]
    used = Counter((claim.pool_ref, claim.member) for claim in claims if claim.address_name)
    waiting = Counter(claim.pool_ref for claim in claims if _waits(claim))
    return [
        GroupUsage(
            key, [MemberUsage(member, used[key, member], free.get(member)) for member in group.pools], waiting[key]
        )
        for key, group in sorted(snapshot.groups.items())
    ]


def _waits(claim: Claim) -> bool:
    return not (claim.address_name or claim.terminating)


def _count(pool: Pool | None, holders: list[Holder], states: Collection[HolderState]) -> int:
    # While its pool changes networks, a claim holds its address in both.
    holdings = {(holder.claim_key, holder.block) for holder in holders if holder.state in states}
    if pool is None or pool.errors:
        return len(holdings)
    return sum(pool.count(block) for _, block in holdings)


def _unclaimed(holders: HolderTable) -> defaultdict[PoolKey, set[Block]]:
    """Return what is in use in each pool's range although no claim has it."""
    blocks = defaultdict(set)
    for holder in holders.all:
        if holder.state not in WITHOUT_A_CLAIM:
            continue
        around = (other for other in holders.covering(holder.block) if other.network == holder.network)
        if not any(other.state in CLAIMED for other in around):
            for pool in holders.uses.pools_with(holder.block):
                counts = not holder.uses or holders.uses.counts_for(holder.uses[0], pool)
                if pool.network == holder.network and counts:
                    blocks[pool.key].add(holder.block)
    return blocks
