"""The state of every address of a pool, in spans. Nothing here walks a range."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

from moorage.addresses import Block, Span, SpanSet, parse_address
from moorage.api.claims import Address
from moorage.api.references import PoolKey
from moorage.audit.clashes import clashes_in
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.renderings import Renderings
from moorage.audit.use_index import UseIndex
from moorage.audit.views.usage import taken_by_network
from moorage.pools.pool import Pool


class AddressState(StrEnum):
    """The state of an address. Where several apply, the one that is listed first is shown."""

    DUPLICATE = "duplicate"
    UNCLAIMED = "rendered without a claim"
    IN_USE = "in use without a claim"
    LEAKED = "leaked"
    HELD = "held"
    USED = "used"
    OTHER_POOL = "other pool"
    PREALLOCATED = "pre-allocated"
    GATEWAY = "gateway"
    DRAINING = "draining"
    UNSEEN = "not seen"
    """It would be free, but some holders could not be read."""
    FREE = "free"


@dataclass(frozen=True)
class UsageMap:
    uses: dict[AddressState, SpanSet]
    """The addresses in each state. No address is in two."""
    host_bits: int

    def use_of(self, span: Span) -> AddressState | None:
        return next((use for use, addresses in self.uses.items() if addresses.meets(span)), None)

    def count(self, use: AddressState) -> int:
        return sum((span.last >> self.host_bits) - (span.first >> self.host_bits) + 1 for span in self.uses[use])


_Spans = defaultdict[AddressState, list[Span]]


class UsageMaps:
    """Sorts the snapshot's holders by pool and network once, so that each map costs only what its pool has."""

    def __init__(self, index: UseIndex) -> None:
        self._index, self._snapshot = index, index.snapshot
        self._taken = taken_by_network(index.snapshot, index)
        self._own: defaultdict[PoolKey, _Spans] = defaultdict(lambda: defaultdict(list))
        self._rendered: defaultdict[str, SpanSet] = defaultdict(SpanSet)
        self._sort_holders()

    def _sort_holders(self) -> None:
        snapshot, own = self._snapshot, self._own
        for block, addresses in snapshot.addresses_by_block.items():
            for address in addresses:
                own[address.named_pool][self._state_of(address, addresses)].append(block.span)
        for record in snapshot.records:
            if record.block:
                own[record.pool][AddressState.HELD if record.state.held else AddressState.USED].append(
                    record.block.span
                )
        for block, claims in snapshot.claims_by_binding.items():
            for claim in claims:
                own[claim.named_pool][AddressState.USED].append(block.span)
        for clash in clashes_in(self._index):
            own[clash.address.named_pool][AddressState.DUPLICATE].append(clash.use.block.span)
        for each in Renderings(snapshot).unheld:
            if each.block:
                own[each.pool][AddressState.UNCLAIMED].append(each.block.span)
                self._rendered[snapshot.network_of_pool(each.pool)].add(each.block.span)

    def _state_of(self, address: Address, alike: list[Address]) -> AddressState:
        snapshot = self._snapshot
        if alike[1:] and sum(snapshot.network_of(each) == snapshot.network_of(address) for each in alike) > 1:
            return AddressState.DUPLICATE
        if any(record.state.held for record in snapshot.records_of(address.claim, address.block)):
            return AddressState.HELD
        if snapshot.is_orphan(address):
            return AddressState.HELD if snapshot.looks_restored(address) else AddressState.LEAKED
        return AddressState.USED

    def of(self, pool: Pool) -> UsageMap:
        layout, network = pool.layout, pool.network
        offered = layout.addresses if layout else SpanSet()
        spans: _Spans = defaultdict(list, {state: list(each) for state, each in self._own[pool.key].items()})
        # What is the pool's own has a graver state too, which wins.
        in_the_network = {
            AddressState.OTHER_POOL: self._taken.get(network, SpanSet()),
            AddressState.IN_USE: SpanSet(use.block.span for use in self._index.unclaimed_in(network)),
            AddressState.UNCLAIMED: self._rendered[network],
        }
        for state, addresses in in_the_network.items():
            spans[state] += [part for span in offered for part in addresses.within(span)]
        if layout:
            gateways = (Block(parse_address(each.gateway)).span for each in layout.segments if each.gateway)
            # One that is far outside the pool would only stretch the map.
            spans[AddressState.GATEWAY] += [
                span for span in gateways if not layout.host_bits and _is_near(span, layout.subnets)
            ]
            spans[AddressState.PREALLOCATED] += [block.span for block in layout.preallocations.values()]
            spans[AddressState.DRAINING] += [part for span in pool.draining for part in offered.within(span)]
            spans[AddressState.FREE if self._snapshot.sees_all_holders(network) else AddressState.UNSEEN] += offered

        uses, earlier = {}, SpanSet()
        for use in AddressState:
            uses[use] = SpanSet(spans[use]) - earlier
            earlier |= uses[use]
        return UsageMap(uses, layout.host_bits if layout else 0)


def usage_map_of(snapshot: Snapshot, pool: Pool) -> UsageMap:
    return UsageMaps(UseIndex(snapshot)).of(pool)


def _is_near(gateway: Span, subnets: SpanSet) -> bool:
    return subnets.meets(Span(gateway.first - 1, gateway.last + 1))
