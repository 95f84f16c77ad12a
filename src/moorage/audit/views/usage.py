"""How much of each pool is in use."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from moorage.addresses import Block, Span, SpanSet
from moorage.api.references import PoolKey
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.use_index import UseIndex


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


class MemberUsage(NamedTuple):
    pool: PoolKey
    used: int
    """How many claims it serves through the group."""
    free: int | None


class GroupUsage(NamedTuple):
    group: PoolKey
    members: list[MemberUsage]
    waiting: int


def taken_by_network(snapshot: Snapshot, uses: UseIndex) -> dict[str, SpanSet]:
    """Return what a new claim cannot get: all that has an IPAddress, a record, a binding annotation or a use."""
    spans: defaultdict[str, list[Span]] = defaultdict(list)
    for block, addresses in snapshot.addresses_by_block.items():
        for address in addresses:
            for network in uses.networks_of_address(address):
                spans[network].append(block.span)
    for record in snapshot.records:
        spans[record.spec.network] += [record.block.span] if record.block else []
    for block, claims in snapshot.claims_by_binding.items():
        for claim in claims:
            spans[snapshot.network_of_pool(claim.named_pool)].append(block.span)
    for use in uses.all:
        for network in uses.networks_of(use.namespace):
            spans[network].append(use.block.span)
    return {network: SpanSet(each) for network, each in spans.items()}


def free_in(snapshot: Snapshot, uses: UseIndex) -> dict[PoolKey, tuple[int, int]]:
    """For each pool that has its own addresses: how many it offers, and how many of those are free."""
    taken, counts = taken_by_network(snapshot, uses), {}
    for key, pool in snapshot.pools.items():
        if pool.layout:
            bits, others = pool.layout.host_bits, taken.get(pool.network, SpanSet())
            free = sum((each - others).whole_blocks(bits).size for each in pool.on_offer)
            counts[key] = pool.offered, free >> bits
    return counts


def usage_of(snapshot: Snapshot, uses: UseIndex | None = None) -> list[Usage]:
    """Return the usage of each pool, including pools that are known only from their claims and addresses."""
    held = {(each.pool, each.claim, each.block) for each in snapshot.records if each.state.held}
    used: Counter[PoolKey] = Counter()
    for address in snapshot.addresses:
        holding = address.named_pool, address.claim, address.block
        if snapshot.is_orphan(address):
            held.add(holding)
        elif holding not in held:
            used[address.named_pool] += _count(snapshot, address.named_pool, address.block)
    held_in: Counter[PoolKey] = Counter()
    for key, _, block in held:
        held_in[key] += _count(snapshot, key, block)
    waiting = Counter(
        each.named_pool for each in snapshot.claims.values() if not (each.address_name or each.terminating)
    )
    uses = uses or UseIndex(snapshot)
    counts, usages = free_in(snapshot, uses), []
    keys = {*snapshot.pools, *used, *held_in, *waiting} - snapshot.groups.keys()
    for key in sorted(keys, key=lambda key: (key.namespace, key.name, key.kind)):
        network = snapshot.network_of_pool(key)
        layout = snapshot.pools[key].layout if key in snapshot.pools else None
        sizes = (
            (layout.size, counts[key][1] if snapshot.sees_all_holders(network) else None) if layout else (None, None)
        )
        blocks = {use.block for use in uses.unclaimed_in(network)}
        unclaimed = sum(layout.addresses.meets(block.span) for block in blocks) if layout else 0
        usages.append(Usage(key, network, used[key], held_in[key], waiting[key], unclaimed, *sizes))
    return usages


def group_usage_of(snapshot: Snapshot, usages: list[Usage]) -> list[GroupUsage]:
    free = {each.pool: each.free for each in usages}
    claims = [each for each in snapshot.claims.values() if each.pool_ref.is_a_group]
    used = Counter((each.pool_ref, each.member) for each in claims if each.address_name)
    waiting = Counter(each.pool_ref for each in claims if not (each.address_name or each.terminating))
    return [
        GroupUsage(key, [MemberUsage(each, used[key, each], free.get(each)) for each in group.pools], waiting[key])
        for key, group in sorted(snapshot.groups.items())
    ]


def _count(snapshot: Snapshot, key: PoolKey, block: Block | None) -> int:
    return pool.count(block) if block and (pool := snapshot.pools.get(key)) and pool.layout else 1
