"""Who holds which blocks, and the search for one that nobody holds."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from moorage.addresses.blocks import Block, Span
from moorage.addresses.runs import Runs
from moorage.addresses.spans import SpanSet

Holder = TypeVar("Holder")

_SEARCHES_KEPT = 16
_STEPS_WORTH_KEEPING = 8


class _Search(NamedTuple):
    """Where long searches among these blocks have found none. Holes in them keep held runs from merging."""

    allowed: SpanSet
    host_bits: int
    sparing: int
    passed: SpanSet

    def look_again_at(self, block: Block) -> None:
        mask = (1 << max(self.host_bits, self.sparing)) - 1
        self.passed.remove(Span(block.first & ~mask, block.last | mask))


class Holdings(Generic[Holder]):
    """An index from blocks to holders. Blocks may nest and be shared: an address is free once no holder has it."""

    def __init__(self) -> None:
        self._holders: dict[Block, tuple[Holder, ...]] = {}
        # Blocks of one size cannot nest, so taking one out of its set never frees another's addresses.
        self._taken_by_size: dict[int, Runs] = {}
        self._searches: deque[_Search] = deque(maxlen=_SEARCHES_KEPT)

    def add(self, block: Block, holder: Holder) -> None:
        holders = self._holders.get(block, ())
        self._holders[block] = (*holders, holder)
        if not holders:
            if block.host_bits not in self._taken_by_size:
                self._taken_by_size[block.host_bits] = Runs()
            self._taken_by_size[block.host_bits].add(block.span)
            for search in self._searches:
                if search.sparing > block.host_bits:
                    search.look_again_at(block)

    def remove(self, block: Block, holder: Holder) -> bool:
        """Undo one `add` of this block for this holder. Returns whether that was its last holder."""
        holders = list(self._holders[block])
        holders.remove(holder)
        if holders:
            self._holders[block] = tuple(holders)
            return False
        del self._holders[block]
        taken = self._taken_by_size[block.host_bits]
        taken.remove(block.span)
        if not taken:
            del self._taken_by_size[block.host_bits]
        for search in self._searches:
            search.look_again_at(block)
        return True

    def overlapping(self, block: Block) -> Iterator[Holder]:
        """The holders of this block, of blocks inside it and of blocks around it."""
        span = block.span
        for host_bits, taken in self._taken_by_size.items():
            if host_bits >= block.host_bits:
                yield from self._holders.get(Block(block.first >> host_bits << host_bits, host_bits), ())
            elif taken.reach(span) is not None:
                for part in taken.within(span):
                    for first in range(part.first, part.last + 1, 1 << host_bits):
                        yield from self._holders[Block(first, host_bits)]

    def first_free(self, allowed: SpanSet, host_bits: int, start: int = 0, sparing: int = 0) -> Block | None:
        """Return the lowest free block at or above `start`. `allowed` must consist of whole blocks, and not change.

        With `sparing`, it is not part of a free block that has so many host bits.
        """
        sizes = host_bits, sparing
        search = next((one for one in self._searches if one.allowed is allowed and one[1:3] == sizes), None)
        mask, found, steps = (1 << host_bits) - 1, None, 0
        began = position = (start + mask) & ~mask
        while found is None and (first := allowed.next_from((position + mask) & ~mask)) is not None:
            span, steps = Span(first, first | mask), steps + 1
            ends = [end for taken in self._taken_by_size.values() if (end := taken.reach(span)) is not None]
            if search and search.passed.meets(span):
                ends.append(search.passed.reach(first))
            if sparing and not ends and (end := self._reach_of_free_blocks(allowed, first, sparing)) is not None:
                ends.append(end)
            found, position = (None, max(ends) + 1) if ends else (Block(first, host_bits), first)
        if search is None and steps > _STEPS_WORTH_KEEPING:
            self._searches.append(search := _Search(allowed, *sizes, SpanSet()))
        if search and position > began:
            search.passed.add(Span(began, position - 1))
        return found

    def _reach_of_free_blocks(self, allowed: SpanSet, address: int, host_bits: int) -> int | None:
        """Return where the free blocks of this size that lie side by side end, if the address is in one."""
        first = address >> host_bits << host_bits
        if not allowed.covers(Span(first, address)):
            return None
        ahead = Span(first, allowed.reach(address))
        held = (next(taken.within(ahead), None) for taken in self._taken_by_size.values())
        end = min((span.first for span in held if span), default=ahead.last + 1) >> host_bits << host_bits
        return end - 1 if end > first else None

    def spans(self) -> SpanSet:
        """Return a copy of all that is held."""
        return SpanSet(span for taken in self._taken_by_size.values() for span in taken)

    def within(self, span: Span) -> Iterator[Span]:
        """Yield what is held in the span. Parts may overlap."""
        return (part for taken in self._taken_by_size.values() for part in taken.within(span))

    def free(self, allowed: SpanSet) -> SpanSet:
        """Return the part of `allowed` that nobody holds."""
        for taken in self._taken_by_size.values():
            allowed -= SpanSet(part for span in allowed for part in taken.within(span))
        return allowed

    def __iter__(self) -> Iterator[tuple[Block, Holder]]:
        return ((block, holder) for block, holders in self._holders.items() for holder in holders)

    def __bool__(self) -> bool:
        return bool(self._holders)
