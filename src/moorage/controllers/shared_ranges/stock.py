"""What one SharedRange has: its pools, its free addresses, its shares, and the claims that wait for more."""

from dataclasses import dataclass
from functools import cached_property

from moorage.addresses import Block, SpanSet, is_ipv4, union
from moorage.api.reasons import NEEDS_SHARE, POOL_EXHAUSTED
from moorage.api.shares import SharedRange, is_taken_share
from moorage.controllers.ipam.allocator.queue import Shortage
from moorage.controllers.ipam.view import View
from moorage.controllers.shared_ranges.shares import Share
from moorage.pools import coverage
from moorage.pools.pool import Pool

_IPV4_HOST_BITS = 4
_IPV6_HOST_BITS = 8
_PREFIXES_IN_A_SHARE_BITS = 4
_LARGEST_PART_BITS = 2
"""By default a share is at most a quarter of the range."""


@dataclass(frozen=True)
class Stock:
    """It keeps what it has worked out, so make a new one after each `await`."""

    view: View
    shared: SharedRange
    shares: list[Share]
    """All that were taken under its name, oldest first."""
    all_shortages: list[Shortage]

    @cached_property
    def pools(self) -> list[Pool]:
        return [pool for pool in self.view.pools.values() if pool.layout and self.shared.name in pool.sharing.by]

    @cached_property
    def missed_pools(self) -> list[Pool]:
        return coverage.in_another_network(self.shared, self.view.pools.values())

    @cached_property
    def outside_shares(self) -> list[Block]:
        """The addresses that were bound here and lie in no share, so that the parent may give them too."""
        if self.shared.spec.parent is None:
            return []
        network, found = self.shared.spec.network, set[Block]()
        closed = union(pool.sharing.closed for pool in self.pools)
        records = [record for block in closed.blocks() for record in self.view.records_overlapping(network, block)]
        taken = SpanSet(share.block.span for share in self.shares if share.block)
        for record in records:
            if record.block and is_taken_share(record.claim, record.pool):
                taken.add(record.block.span)
            elif record.block and (claim := self.view.holder_of(record)) and coverage.was_served_here(claim):
                found.add(record.block)
        return sorted(block for block in found if not taken.covers(block.span))

    @cached_property
    def addresses(self) -> SpanSet:
        """The range, and what else it governs of its pools."""
        governed = union(self.shared.governed(pool.own_range) for pool in self.pools)
        return governed | (self.shared.addresses or SpanSet())

    @cached_property
    def own(self) -> SpanSet:
        """What this cluster may give of those, by any SharedRange of the network."""
        network = self.shared.spec.network
        return self.addresses & union(other.own for other in self.view.shared_ranges if other.spec.network == network)

    @cached_property
    def free(self) -> SpanSet:
        """What new claims can get. While no pool exists, that is what a pool could give."""
        if not self.pools:
            return self.view.index.free(self.shared.spec.network, self.own)
        return self.own & union(map(self._free_in, self.pools))

    def _free_in(self, pool: Pool) -> SpanSet:
        assert pool.layout is not None
        return (union(pool.on_offer) - self.view.index.taken(pool)).whole_blocks(pool.layout.host_bits)

    @cached_property
    def shortages(self) -> list[tuple[Shortage, Pool]]:
        """The claims that a share of this range could serve, each with the first of its pools that lacks one."""
        lacking = {pool.key: pool for pool in self.pools if pool.sharing.closed.overlaps(self.addresses)}
        found = []
        for shortage in self.all_shortages:
            pool = next((lacking[key] for key in shortage.pools if key in lacking), None)
            is_in_range = shortage.block is None or self.addresses.meets(shortage.block.span)
            # A claim on a group says PoolExhausted if only some members lack a share.
            if pool and is_in_range and shortage.reason in (NEEDS_SHARE, POOL_EXHAUSTED):
                found.append((shortage, pool))
        return found

    @property
    def share_count(self) -> int:
        return len(self.shared.spec.shares) + len(self.shared.taken)

    @property
    def waiting(self) -> int:
        return sum(shortage.claims for shortage, _ in self.shortages)

    @cached_property
    def listed(self) -> list[Share]:
        """The shares that belong in `spec.taken`."""
        return [share for share in self.shares if share.may_be_listed(self.shared, self.addresses)]

    @cached_property
    def asked(self) -> list[Share]:
        """The claims that the parent has yet to give a block."""
        return [share for share in self.shares if share.is_for(self.shared) and not (share.is_bound or share.is_lost)]

    @cached_property
    def outside(self) -> list[Share]:
        """The shares that the parent gave outside the range."""
        bound = (share for share in self.shares if share.is_for(self.shared) and share.is_bound)
        return [share for share in bound if not share.may_be_listed(self.shared, self.addresses)]

    @property
    def takes_shares(self) -> bool:
        return self.shared.spec.parent is not None and not self.shared.faults

    @property
    def knows_what_to_take(self) -> bool:
        """Whether a share would be of use. Before there is a pool, only `prefixLength` says which size would."""
        return bool(self.pools) or (self.shared.spec.prefix_length is not None and not self.missed_pools)

    @property
    def width(self) -> int:
        return Block(self.addresses.bounds.first).prefix_length

    @cached_property
    def unit_bits(self) -> int:
        """The host bits of the least that any of its pools gives."""
        return min((pool.layout.host_bits for pool in self.pools if pool.layout), default=0)

    @cached_property
    def share_bits(self) -> int:
        """The host bits of a share of the usual size."""
        if length := self.shared.spec.prefix_length:
            return self.width - length
        usual = _IPV4_HOST_BITS if is_ipv4(self.addresses.bounds.first) else _IPV6_HOST_BITS
        largest = self.addresses.size.bit_length() - 1 - _LARGEST_PART_BITS
        return max(1, min(max(usual, self.unit_bits + _PREFIXES_IN_A_SHARE_BITS), largest))

    @property
    def spare(self) -> int:
        """How many free addresses it keeps ready. The default is half a share."""
        wanted = self.shared.spec.spare
        return 1 << (self.share_bits - 1) if wanted is None else wanted

    def free_in(self, share: Share) -> int:
        return SpanSet(self.free.within(share.block.span)).size if share.block else 0
