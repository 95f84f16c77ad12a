"""Sets of addresses, kept as sorted spans that neither overlap nor touch."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain

from moorage.addresses.blocks import Block, Span, format_address, parse_entry


class SpanSet:
    """A set of addresses. The cost of every operation follows the number of spans, never their width."""

    __slots__ = ("_firsts", "_lasts")

    def __init__(self, spans: Iterable[tuple[int, int]] = ()) -> None:
        firsts: list[int] = []
        lasts: list[int] = []
        for first, last in sorted(spans):
            if not lasts or first > lasts[-1] + 1:
                firsts.append(first)
                lasts.append(last)
            elif last > lasts[-1]:
                lasts[-1] = last
        self._firsts, self._lasts = firsts, lasts

    @classmethod
    def of_addresses(cls, addresses: Iterable[int]) -> "SpanSet":
        return cls(Span(address, address) for address in addresses)

    def add(self, span: Span) -> None:
        if not self._lasts or span.first > self._lasts[-1] + 1:
            self._firsts.append(span.first)
            self._lasts.append(span.last)
            return
        low = bisect_left(self._lasts, span.first - 1)
        high = bisect_right(self._firsts, span.last + 1)
        first, last = span
        if low < high:
            first, last = min(first, self._firsts[low]), max(last, self._lasts[high - 1])
        self._firsts[low:high] = [first]
        self._lasts[low:high] = [last]

    def remove(self, span: Span) -> None:
        low, high = self._meeting(span)
        if low >= high:
            return
        ends = (Span(self._firsts[low], span.first - 1), Span(span.last + 1, self._lasts[high - 1]))
        kept = [end for end in ends if end.first <= end.last]
        self._firsts[low:high] = [end.first for end in kept]
        self._lasts[low:high] = [end.last for end in kept]

    def _meeting(self, span: Span) -> tuple[int, int]:
        return bisect_left(self._lasts, span.first), bisect_right(self._firsts, span.last)

    def within(self, span: Span) -> Iterator[Span]:
        """The parts of this set that lie in `span`, in order."""
        for index in range(*self._meeting(span)):
            yield Span(max(span.first, self._firsts[index]), min(span.last, self._lasts[index]))

    def covers(self, span: Span) -> bool:
        index = bisect_right(self._firsts, span.first) - 1
        return index >= 0 and self._lasts[index] >= span.last

    def meets(self, span: Span) -> bool:
        low, high = self._meeting(span)
        return low < high

    def overlaps(self, other: "SpanSet") -> bool:
        fewer, more = sorted((self, other), key=lambda each: len(each._firsts))
        return bool(fewer) and any(more.meets(span) for span in fewer.within(more.bounds))

    @property
    def bounds(self) -> Span:
        """From the lowest member to the highest. The set must not be empty."""
        return Span(self._firsts[0], self._lasts[-1])

    def next_from(self, address: int) -> int | None:
        """The lowest member that is not below `address`."""
        index = bisect_left(self._lasts, address)
        return max(address, self._firsts[index]) if index < len(self._lasts) else None

    def reach(self, member: int) -> int:
        """Where the span that has this member ends."""
        return self._lasts[bisect_left(self._lasts, member)]

    def nth(self, position: int) -> int:
        for span in self:
            if position <= span.last - span.first:
                return span.first + position
            position -= span.last - span.first + 1
        raise IndexError("position past the end of the set")

    def whole_blocks(self, host_bits: int) -> "SpanSet":
        """The members that make up whole aligned blocks of this size."""
        mask = (1 << host_bits) - 1
        shrunk = (((first + mask) & ~mask, ((last + 1) & ~mask) - 1) for first, last in self._pairs())
        return SpanSet(pair for pair in shrunk if pair[0] <= pair[1])

    def longer_than(self, count: int) -> "SpanSet":
        return SpanSet(span for span in self if span.last - span.first >= count)

    def blocks(self) -> Iterator[Block]:
        """Yield the fewest aligned blocks that make up the set, in order."""
        for first, last in self:
            while first <= last:
                fitting = (last - first + 1).bit_length() - 1
                block = Block(first, min(fitting, (first & -first).bit_length() - 1) if first else fitting)
                yield block
                first = block.last + 1

    def largest_block(self) -> Block | None:
        """Return the lowest of the largest aligned blocks in the set."""
        # A span that does not have a block as large as its length allows has one of half that size.
        most = max(((last - first + 1).bit_length() - 1 for first, last in self), default=-1)
        if most < 0:
            return None
        whole = self.whole_blocks(most)
        return Block(whole.nth(0), most) if whole else Block(self.whole_blocks(most - 1).nth(0), most - 1)

    @property
    def entries(self) -> list[str]:
        """Each span as a pool's entry would be written: an address, a CIDR or a range."""
        return [_entry(span) for span in self]

    @property
    def size(self) -> int:
        return sum(self._lasts) - sum(self._firsts) + len(self._firsts)

    def __sub__(self, other: "SpanSet") -> "SpanSet":
        gaps = []
        for span in self:
            low, high = other._meeting(span)
            firsts = [span.first, *(last + 1 for last in other._lasts[low:high])]
            lasts = [*(first - 1 for first in other._firsts[low:high]), span.last]
            gaps += [pair for pair in zip(firsts, lasts, strict=True) if pair[0] <= pair[1]]
        return SpanSet(gaps)

    def __and__(self, other: "SpanSet") -> "SpanSet":
        fewer, more = sorted((self, other), key=lambda spans: len(spans._firsts))
        return SpanSet(part for span in fewer for part in more.within(span))

    def __or__(self, other: "SpanSet") -> "SpanSet":
        return union((self, other))

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """Yield the spans as plain tuples, which are several times cheaper to make."""
        return zip(self._firsts, self._lasts, strict=True)

    def __iter__(self) -> Iterator[Span]:
        return map(Span, self._firsts, self._lasts)

    def __bool__(self) -> bool:
        return bool(self._firsts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SpanSet) and (self._firsts, self._lasts) == (other._firsts, other._lasts)

    def __repr__(self) -> str:
        return f"SpanSet({list(self)})"

    def __str__(self) -> str:
        return ",".join(self.entries)


def union(parts: Iterable[SpanSet]) -> SpanSet:
    return SpanSet(chain.from_iterable(map(SpanSet._pairs, parts)))


def parse_spans(text: str) -> SpanSet:
    """Read addresses, ranges and CIDRs with commas between them."""
    return SpanSet(parse_entry(entry) for entry in text.split(",") if entry.strip())


def _entry(span: Span) -> str:
    block = next(SpanSet([span]).blocks())
    return str(block) if block.span == span else f"{format_address(span.first)}-{format_address(span.last)}"
