"""The addresses of a pool, in a form that all kinds share, and the checks that lead to it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from moorage.addresses import AddressError, Block, Span, SpanSet, parse_address, parse_entry

Parsed = TypeVar("Parsed")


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
    """In the order they are used. They consist of whole blocks."""
    subnets: SpanSet
    """All that a binding annotation may name: any host address, as the entries may once have been larger."""
    host_bits: int = 0
    """The size of what each claim gets."""
    preallocations: Mapping[str, Block] = field(default_factory=dict)
    random: bool = False

    @cached_property
    def addresses(self) -> SpanSet:
        return SpanSet(span for segment in self.segments for span in segment.addresses)

    @property
    def size(self) -> int:
        return self.addresses.size >> self.host_bits

    def segment_of(self, block: Block) -> Segment | None:
        """None for a block that this pool would not hand out."""
        if block.host_bits != self.host_bits:
            return None
        return next((segment for segment in self.segments if segment.addresses.covers(block.span)), None)


class Review:
    """Collects all that is wrong with a pool, so that one reading names every fault."""

    def __init__(self) -> None:
        self.errors: list[str] = []
        self.warnings: list[str] = []

    def parse(self, path: str, parser: Callable[[str], Parsed], text: str) -> Parsed | None:
        try:
            return parser(text)
        except ValueError as error:
            self.errors.append(f"{path}: {error}")
            return None

    def address(self, path: str, text: str | None) -> int | None:
        """None also where the field is empty."""
        return self.parse(path, parse_address, text) if text and text.strip() else None

    def entries(self, path: str, texts: Iterable[str]) -> dict[str, Span]:
        """The entries that can be read, under labels that name them in a message."""
        spans = {}
        for index, text in enumerate(texts):
            try:
                spans[f"{path}[{index}]: {text!r}"] = parse_entry(text)
            except AddressError as error:
                self.errors.append(f"{path}[{index}]: {error}")
        return spans
