"""Which addresses are taken in each network, as far as this operator knows. Only creating the record makes sure."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from moorage.addresses import Block, Holdings, Span, SpanSet
from moorage.api.references import ClaimKey, PoolKey
from moorage.consumers.scope import CountedUse
from moorage.consumers.uses import Use
from moorage.pools.pool import Pool


class ObservedUse(NamedTuple):
    """An IPAddress or a binding annotation. It covers what has no record, such as an address not yet adopted."""

    claim: ClaimKey
    pool: PoolKey
    block: Block
    annotation: bool


class Entry(NamedTuple):
    network: str | None
    """None for a use that may be in any network, because its pool has yet to arrive."""
    block: Block
    holder: str | ObservedUse | Use | CountedUse
    """A string is the name of a record. A use that counts only for some claims of the network says for which."""


class Occupancy:
    """The side of the index that reads."""

    def __init__(self, may_be_in: Callable[[ObservedUse, str], bool]) -> None:
        """`may_be_in` says whether an entry that has no network counts in a given one."""
        self._may_be_in = may_be_in
        # Records, uses and reservations in one set, so that a search skips any mixture of them in one step.
        self._taken: defaultdict[str | None, Holdings[str | ObservedUse | Use | ClaimKey]] = defaultdict(Holdings)
        self._for_some: defaultdict[tuple[str, bool], Holdings[CountedUse]] = defaultdict(Holdings)
        """The uses that count only for some claims, by their network and whether they count only against blocks."""
        self._ports: defaultdict[str | None, dict[Use, None]] = defaultdict(dict)
        """Those uses in `_taken` that are only a port on their address."""
        self._reserved: defaultdict[str, dict[ClaimKey, Block]] = defaultdict(dict)
        self.removals = 0
        """Grows whenever something may have come free."""

    @property
    def has_unplaced(self) -> bool:
        """Whether some entry has no network. Where it counts can change with no removal."""
        return bool(self._taken[None])

    def entries(self) -> Counter[Entry]:
        held = ((network, *holding) for network, taken in self._taken.items() for holding in taken)
        entries = [Entry(network, block, by) for network, block, by in held if not isinstance(by, ClaimKey)]
        entries += [Entry(by.network, block, by) for part in self._for_some.values() for block, by in part]
        return Counter(entries)

    def record_names(self, network: str, block: Block) -> Iterator[str]:
        return (holder for holder in self._taken[network].overlapping(block) if isinstance(holder, str))

    def uses(self, network: str | None, block: Block) -> list[ObservedUse]:
        placed = [each for each in self._taken[network].overlapping(block) if isinstance(each, ObservedUse)]
        return placed + self._unplaced(network, block)

    def users(self, network: str | None, block: Block) -> list[Use]:
        """Return the uses, such as an endpoint or a Machine, that keep the block from every pool of the network.

        Among them are all uses by a namespace that has a record for the block there.
        """
        return [holder for holder in self._taken[network].overlapping(block) if isinstance(holder, Use)]

    def users_for(self, pool: Pool, block: Block) -> list[Use]:
        """Return the uses that keep this pool from giving the block."""
        return self.users(pool.network, block) + self._some_users(pool, block)

    def lone_ports(self, network: str) -> Iterator[Use]:
        """Yield the endpoints of hosted control planes on addresses that nothing else has or uses."""
        for use in self._ports[network]:
            if all(holder in self._ports[network] for holder in self._taken[network].overlapping(use.block)):
                yield use

    def reserving(self, network: str, block: Block) -> list[ClaimKey]:
        return [holder for holder in self._taken[network].overlapping(block) if isinstance(holder, ClaimKey)]

    def taken(self, pool: Pool) -> SpanSet:
        """Return the single addresses that the pool cannot give."""
        return self._taken[pool.network].spans() | SpanSet(self._used_for(pool, 0))

    def free(self, network: str, allowed: SpanSet) -> SpanSet:
        return self._taken[network].free(allowed)

    def first_free(
        self, pool: Pool, allowed: SpanSet, host_bits: int, start: int = 0, sparing: int = 0
    ) -> Block | None:
        network = pool.network
        while block := self._taken[network].first_free(allowed, host_bits, start, sparing):
            uses: list[ObservedUse | Use] = [*self._unplaced(network, block), *self._some_users(pool, block)]
            if not uses:
                return block
            start = max(block.last, *(use.block.last for use in uses)) + 1
        return None

    def count_taken(self, pool: Pool, allowed: SpanSet, host_bits: int) -> int:
        """Count the blocks that a new claim could not get. Reservations pass within moments, and are not counted."""
        if not allowed:
            return 0
        network = pool.network
        holdings, mask = self._taken[network], (1 << host_bits) - 1
        taken = SpanSet(holdings.within(allowed.bounds))
        for block in self._reserved[network].values():
            if len(list(holdings.overlapping(block))) == 1:
                taken.remove(block.span)
        unplaced = (block for block, _ in self._taken[None] if self._unplaced(network, Block(block.first, host_bits)))
        # This goes by what is taken, since a pool that nobody uses may have thousands of ranges.
        for block in unplaced:
            taken.add(block.span)
        for span in self._used_for(pool, host_bits):
            taken.add(span)
        spoilt = SpanSet(Span(first & ~mask, last | mask) for first, last in taken) if mask else taken
        return (spoilt & allowed).size >> host_bits

    def _some_users(self, pool: Pool, block: Block) -> list[Use]:
        """Return the uses of the block that count for the pool, and not for every claim."""
        if not self._for_some:
            return []
        found = (holder for part in self._parts_for(pool, block.host_bits) for holder in part.overlapping(block))
        return [holder.use for holder in found if holder.counts_for(pool, block.host_bits)]

    def _used_for(self, pool: Pool, host_bits: int) -> Iterator[Span]:
        for part in self._parts_for(pool, host_bits):
            yield from (block.span for block, holder in part if holder.counts_for(pool, host_bits))

    def _parts_for(self, pool: Pool, host_bits: int) -> Iterator[Holdings[CountedUse]]:
        places = [(pool.network, False), (pool.network, True)] if host_bits else [(pool.network, False)]
        return filter(None, map(self._for_some.get, places))

    def _unplaced(self, network: str | None, sought: Block) -> list[ObservedUse]:
        # Anybody can write an annotation, so one must not fence off more than a claim could get.
        uses = (each for each in self._taken[None].overlapping(sought) if isinstance(each, ObservedUse))
        credible = (use for use in uses if use.block == sought or not use.annotation)
        return [use for use in credible if network is None or self._may_be_in(use, network)]


class AllocationIndex(Occupancy):
    def add(self, entry: Entry) -> None:
        if isinstance(holder := entry.holder, CountedUse):
            self._for_some[holder.network, holder.is_for_blocks].add(entry.block, holder)
        else:
            self._taken[entry.network].add(entry.block, holder)
            if isinstance(holder, Use) and holder.is_shared:
                self._ports[entry.network][holder] = None

    def remove(self, entry: Entry) -> None:
        if isinstance(holder := entry.holder, CountedUse):
            self._for_some[holder.network, holder.is_for_blocks].remove(entry.block, holder)
            self.removals += 1
        elif self._taken[entry.network].remove(entry.block, holder):
            self.removals += 1
            if isinstance(holder, Use):
                self._ports[entry.network].pop(holder, None)

    def reserve(self, network: str, block: Block, claim: ClaimKey) -> None:
        """Set the block aside, in this process, for a claim whose record is yet to be created."""
        self._reserved[network][claim] = block
        self._taken[network].add(block, claim)

    def cancel(self, network: str, claim: ClaimKey) -> None:
        if self._taken[network].remove(self._reserved[network].pop(claim), claim):
            self.removals += 1
