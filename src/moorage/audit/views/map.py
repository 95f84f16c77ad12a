"""The state of every address of a pool, in spans. Nothing here walks a range."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

from moorage.addresses import Block, Span, SpanSet, parse_address
from moorage.api.references import PoolKey
from moorage.audit.clashes import clashes_in
from moorage.audit.holders import Holder, HolderState, HolderTable, ShareKind
from moorage.pools.pool import Pool
from moorage.pools.withheld import Role


class AddressState(StrEnum):
    """The state of an address. Where several apply, the one that is listed first is shown."""

    DUPLICATE = "duplicate"
    UNCLAIMED = "rendered without a claim"
    IN_USE = "in use without a claim"
    LEAKED = "leaked"
    HELD = "held"
    USED = "used"
    SHARED = "shared"
    """It is in a share that another cluster has."""
    WITHDRAWN = "withdrawn"
    OTHER_POOL = "other pool"
    PREALLOCATED = "pre-allocated"
    GATEWAY = "gateway"
    RESERVED = "reserved"
    EXCLUDED = "excluded by another pool"
    DRAINING = "draining"
    NOT_SHARED = "another cluster's"
    """Its home is another cluster, and this one has no share of it."""
    UNSEEN = "not seen"
    """It would be free, but some holders could not be read."""
    FREE = "free"
    OWN_EXCLUSION = "excluded"


_DRAWN_AS = {
    HolderState.RENDERED: AddressState.UNCLAIMED,
    HolderState.IN_USE: AddressState.IN_USE,
    HolderState.LEAKED: AddressState.LEAKED,
    HolderState.HELD: AddressState.HELD,
    HolderState.UNCLAIMED: AddressState.HELD,
    HolderState.BOUND: AddressState.USED,
    HolderState.PENDING: AddressState.USED,
    HolderState.DELETING: AddressState.USED,
}
_OF_THE_NETWORK = (AddressState.UNCLAIMED, AddressState.IN_USE, AddressState.SHARED, AddressState.WITHDRAWN)
"""Every pool that has the address shows these, whichever pool the holder is of."""
_WITHHELD_AS = {
    Role.GATEWAY: AddressState.GATEWAY,
    Role.GIVEN_GATEWAY: AddressState.GATEWAY,
    Role.PREALLOCATED: AddressState.PREALLOCATED,
    Role.RESERVED: AddressState.RESERVED,
    Role.EXCLUDED: AddressState.EXCLUDED,
}


@dataclass(frozen=True)
class UsageMap:
    uses: dict[AddressState, SpanSet]
    """The addresses in each state. No address is in two."""
    host_bits: int

    def use_of(self, span: Span) -> AddressState | None:
        return next((use for use, addresses in self.uses.items() if addresses.meets(span)), None)

    def count(self, use: AddressState) -> int:
        return sum((span.last >> self.host_bits) - (span.first >> self.host_bits) + 1 for span in self.uses[use])


class UsageMaps:
    """Sorts the holders by network once, so that each map costs only what its pool has."""

    def __init__(self, holders: HolderTable) -> None:
        self._holders = holders
        self._contested_in_pool: defaultdict[PoolKey, list[Span]] = defaultdict(list)
        spans: defaultdict[tuple[str, AddressState], list[Span]] = defaultdict(list)
        for holder in holders.all:
            if (state := _drawn_as(holder)) in _OF_THE_NETWORK:
                spans[holder.network, state].append(holder.block.span)
        for clash in clashes_in(holders):
            widest, *inside = clash.rivals
            for rival in inside:
                spans[clash.network, AddressState.DUPLICATE].append(rival.block.span)
                self._contested_in_pool[widest.pool].append(rival.block.span)
                self._contested_in_pool[rival.pool].append(rival.block.span)
        self._in_network = {key: SpanSet(found) for key, found in spans.items()}
        """What every pool of a network shows, as far as it is taken from that pool."""

    def of(self, pool: Pool) -> UsageMap:
        spans = self._of_the_spec(pool)
        spans[AddressState.DUPLICATE] += self._contested_in_pool.get(pool.key, ())
        for holder in self._holders.in_pool(pool.key):
            spans[_drawn_as(holder)].append(holder.block.span)
        if pool.layout:
            taken = self._holders.taken_from(pool)
            for state in (AddressState.DUPLICATE, *_OF_THE_NETWORK):
                spans[state] += self._in_network.get((pool.network, state), SpanSet()) & taken
            if pool.layout.host_bits:
                spans[AddressState.IN_USE] += (self._pod_networks_in(pool) & taken) - self._holders.held_in(pool)
            # What is the pool's own has a graver state too, which wins.
            spans[AddressState.OTHER_POOL] += taken

        uses, earlier = {}, SpanSet()
        for state in AddressState:
            uses[state] = SpanSet(spans[state]) - earlier
            earlier |= uses[state]
        return UsageMap(uses, pool.layout.host_bits if pool.layout else 0)

    def _pod_networks_in(self, pool: Pool) -> SpanSet:
        uses = self._holders.uses
        return SpanSet(use.block.span for use in uses.networks if uses.counts_for(use, pool, use.block.host_bits))

    def _of_the_spec(self, pool: Pool) -> defaultdict[AddressState, list[Span]]:
        """Return what the pool's addresses would be if nobody held any."""
        spans: defaultdict[AddressState, list[Span]] = defaultdict(list)
        if (layout := pool.layout) is None:
            return spans
        for segment in layout.segments:
            if segment.gateway and not layout.host_bits:
                gateway = parse_address(segment.gateway)
                # One that is far outside the pool would only stretch the map.
                if layout.subnets.meets(Span(gateway - 1, gateway + 1)):
                    spans[AddressState.GATEWAY].append(Block(gateway).span)
        spans[AddressState.PREALLOCATED] += [block.span for block in layout.preallocations.values()]
        for withheld in pool.withheld:
            spans[_WITHHELD_AS[withheld.role]] += (_widened(span, layout.host_bits) for span in withheld.addresses)
        excluded = SpanSet(_widened(span, layout.host_bits) for span in pool.withholding.excluded)
        spans[AddressState.OWN_EXCLUSION] += excluded & pool.written
        spans[AddressState.DRAINING] += pool.draining & layout.addresses
        spans[AddressState.NOT_SHARED] += (_widened(span, layout.host_bits) for span in pool.sharing.closed)
        snapshot = self._holders.snapshot
        is_certain = snapshot.sees_all_holders(pool.network) and snapshot.shows_the_sharing_of(pool)
        spans[AddressState.FREE if is_certain else AddressState.UNSEEN] += layout.addresses
        return spans


def _drawn_as(holder: Holder) -> AddressState:
    if holder.share is ShareKind.WITHDRAWN:
        return AddressState.WITHDRAWN
    is_lent = holder.shared_with and holder.state is not HolderState.LEAKED
    return AddressState.SHARED if is_lent else _DRAWN_AS[holder.state]


def usage_map_of(holders: HolderTable, pool: Pool) -> UsageMap:
    return UsageMaps(holders).of(pool)


def _widened(span: Span, host_bits: int) -> Span:
    """Return the whole blocks that the span touches."""
    return Span(Block(span.first).within(host_bits).first, Block(span.last).within(host_bits).last)
