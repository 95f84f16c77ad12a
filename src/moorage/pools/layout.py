"""The addresses of a pool, in a form that all kinds share, and the checks that lead to it."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import TypeVar

from moorage.addresses import AddressError, Block, Span, SpanSet, below_written, parse_address, parse_entry, real_range
from moorage.kube.fields import Field, FieldError

Parsed = TypeVar("Parsed")
Entry = TypeVar("Entry")

MOST_ENTRIES = 4096
"""In each list of a pool that has its own addresses. An entry may be of any size."""


@dataclass(frozen=True)
class Segment:
    """Addresses that are handed out with the same settings."""

    addresses: SpanSet
    prefix: int
    gateway: str | None = None
    dns_servers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    segments: tuple[Segment, ...]
    """In the order they are used. They consist of whole blocks, and do not overlap."""
    subnets: SpanSet
    """All that a binding annotation may name: any host address, as the entries may once have been larger."""
    host_bits: int = 0
    """The size of what a claim gets unless it asks for a block."""
    preallocations: Mapping[str, Block] = field(default_factory=dict)
    random: bool = False
    passed_over: tuple[Block, ...] = ()
    """Gateways and reserved addresses in the written ranges, which the replaced provider would hand out."""

    @cached_property
    def addresses(self) -> SpanSet:
        return SpanSet(span for segment in self.segments for span in segment.addresses)

    @cached_property
    def size(self) -> int:
        return self.addresses.size >> self.host_bits

    def segment_of(self, block: Block, length: int | None = None) -> Segment | None:
        """Return the segment that has the block, or None if this pool would not give it to a claim for that length.

        In a pool of single addresses, a larger block can only have been asked for.
        """
        if self.host_bits and block.host_bits != self.host_bits and block.prefix_length != length:
            return None
        firsts, segments = self._by_first_address
        segment = segments[bisect_right(firsts, block.first) - 1] if segments else None
        return segment if segment and segment.addresses.covers(block.span) else None

    @cached_property
    def _by_first_address(self) -> tuple[list[int], list[Segment]]:
        spans = sorted(((span.first, each) for each in self.segments for span in each.addresses), key=itemgetter(0))
        return [first for first, _ in spans], [segment for _, segment in spans]


class FieldErrors:
    """Collects all that is wrong with a pool, so that one reading names every fault."""

    def __init__(self) -> None:
        self.errors: list[FieldError] = []
        self.warnings: list[FieldError] = []
        self.readable: list[Span] = []
        """The entries that could be read. They are all that is known of an invalid pool's addresses."""
        self.gateways: list[Span] = []
        self.preallocated: list[Span] = []
        self.excluded: list[Span] = []
        """Like the two before, as far as they could be read. A fault elsewhere in the spec does not lift them."""

    def parse(self, path: Field, parser: Callable[[str], Parsed], text: str) -> Parsed | None:
        try:
            return parser(text)
        except ValueError as error:
            self.errors.append(path.error(error))
            return None

    def address(self, path: Field, text: str | None) -> int | None:
        """Parse an address. Return None if it is malformed or the field is empty."""
        return self.parse(path, parse_address, text) if text and text.strip() else None

    def gateway(self, path: Field, text: str | None) -> int | None:
        """Parse a gateway, and note it."""
        if (address := self.address(path, text)) is not None:
            self.gateways.append(Block(address).span)
        return address

    def bounded(self, path: Field, entries: Sequence[Entry], most: int = MOST_ENTRIES) -> Sequence[Entry]:
        """Return the entries, or none if there are too many, so that no time is spent on such a pool."""
        if len(entries) <= most:
            return entries
        self.errors.append(path.error(f"it has {len(entries):,} entries, and the limit is {most:,}; split the pool"))
        return ()

    def warn_of_host_bits(self, path: Field, texts: Sequence[str], affected: SpanSet) -> None:
        """Warn of each CIDR that takes in some of these addresses below the one that is written."""
        for index, text in enumerate(texts):
            if "/" in text and (below := below_written(text)) and affected.meets(below):
                self.warnings.append((path / index).error(real_range(text)))

    def entries(self, path: Field, texts: Sequence[str]) -> dict[Field, Span]:
        """Return the entries that can be read, by fields that quote them in a message."""
        spans = {}
        for index, text in enumerate(self.bounded(path, texts)):
            try:
                spans[(path / index).quoting(text)] = parse_entry(text)
            except AddressError as error:
                self.errors.append((path / index).error(error))
        return spans
