"""Which addresses are taken in each network, as far as this operator knows. Only creating the record makes sure."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from moorage.addresses import Block, Holdings, Span, SpanSet
from moorage.api.references import ClaimKey, PoolKey
from moorage.consumers.uses import Use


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
    holder: str | ObservedUse | Use
    """A string is the name of a record."""


class Occupancy:
    """The side of the index that reads."""

    def __init__(self, may_be_in: Callable[[ObservedUse, str], bool]) -> None:
        """`may_be_in` says whether an entry that has no network counts in a given one."""
        self._may_be_in = may_be_in
        # Records, uses and reservations in one set, so that a search skips any mixture of them in one step.
        self._taken: defaultdict[str | None, Holdings[str | ObservedUse | Use | ClaimKey]] = defaultdict(Holdings)
        self._reserved: defaultdict[str, dict[ClaimKey, Block]] = defaultdict(dict)
        self.removals = 0
        """Grows whenever something may have come free."""

    @property
    def has_unplaced(self) -> bool:
        """Whether some entry has no network. Where it counts can change with no removal."""
        return bool(self._taken[None])

    def entries(self) -> Counter[Entry]:
        held = ((network, *each) for network, taken in self._taken.items() for each in taken)
        return Counter(Entry(network, block, by) for network, block, by in held if not isinstance(by, ClaimKey))

    def record_names(self, network: str, block: Block) -> list[str]:
        return [each for each in self._taken[network].overlapping(block) if isinstance(each, str)]

    def uses(self, network: str | None, block: Block) -> list[ObservedUse]:
        placed = [each for each in self._taken[network].overlapping(block) if isinstance(each, ObservedUse)]
        return placed + self._unplaced(network, block)

    def users(self, network: str | None, block: Block) -> list[Use]:
        """Return what uses the block whether or not a claim holds it, such as an endpoint or a Machine."""
        return [each for each in self._taken[network].overlapping(block) if isinstance(each, Use)]

    def reserving(self, network: str, block: Block) -> list[ClaimKey]:
        return [holder for holder in self._taken[network].overlapping(block) if isinstance(holder, ClaimKey)]

    def taken(self, network: str) -> SpanSet:
        return self._taken[network].spans()

    def free(self, network: str, allowed: SpanSet) -> SpanSet:
        return self._taken[network].free(allowed)

    def first_free(self, network: str, allowed: SpanSet, host_bits: int, start: int = 0) -> Block | None:
        while block := self._taken[network].first_free(allowed, host_bits, start):
            if not (uses := self._unplaced(network, block)):
                return block
            start = max(block.last, *(use.block.last for use in uses)) + 1
        return None

    def count_taken(self, network: str, allowed: SpanSet, host_bits: int) -> int:
        """Count the blocks that a new claim could not get. Reservations pass within moments, and are not counted."""
        if not allowed:
            return 0
        holdings, mask = self._taken[network], (1 << host_bits) - 1
        taken = SpanSet(holdings.within(allowed.bounds))
        for block in self._reserved[network].values():
            if len(list(holdings.overlapping(block))) == 1:
                taken.remove(block.span)
        unplaced = (block for block, _ in self._taken[None] if self._unplaced(network, Block(block.first, host_bits)))
        # This goes by what is taken, since a pool that nobody uses may have thousands of ranges.
        for block in unplaced:
            taken.add(block.span)
        spoilt = SpanSet(Span(first & ~mask, last | mask) for first, last in taken) if mask else taken
        return sum(last - first + 1 for span in spoilt for first, last in allowed.within(span)) >> host_bits

    def _unplaced(self, network: str | None, sought: Block) -> list[ObservedUse]:
        # Anybody can write an annotation, so one must not fence off more than a claim could get.
        uses = (each for each in self._taken[None].overlapping(sought) if isinstance(each, ObservedUse))
        credible = (use for use in uses if use.block == sought or not use.annotation)
        return [use for use in credible if network is None or self._may_be_in(use, network)]


class AllocationIndex(Occupancy):
    def add(self, entry: Entry) -> None:
        self._taken[entry.network].add(entry.block, entry.holder)

    def remove(self, entry: Entry) -> None:
        if self._taken[entry.network].remove(entry.block, entry.holder):
            self.removals += 1

    def reserve(self, network: str, block: Block, claim: ClaimKey) -> None:
        """Set the block aside, in this process, for a claim whose record is yet to be created."""
        self._reserved[network][claim] = block
        self._taken[network].add(block, claim)

    def cancel(self, network: str, claim: ClaimKey) -> None:
        if self._taken[network].remove(self._reserved[network].pop(claim), claim):
            self.removals += 1
