"""Lays a pool out in rows of cells, for the terminal and for the HTML report."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from moorage.addresses import Block, Span
from moorage.audit.views.map import AddressState, UsageMap
from moorage.cli.output import large
from moorage.pools.pool import Pool

_ROW_BITS = 5
_MOST_ROWS = 48
_LONGEST_RUN_SHOWN = 8

MARKS = {
    AddressState.DUPLICATE: "!",
    AddressState.UNCLAIMED: "R",
    AddressState.IN_USE: "U",
    AddressState.LEAKED: "L",
    AddressState.HELD: "h",
    AddressState.USED: "#",
    AddressState.SHARED: "s",
    AddressState.WITHDRAWN: "w",
    AddressState.OTHER_POOL: "o",
    AddressState.PREALLOCATED: "p",
    AddressState.GATEWAY: "G",
    AddressState.RESERVED: "r",
    AddressState.EXCLUDED: "x",
    AddressState.OWN_EXCLUSION: "e",
    AddressState.DRAINING: "d",
    AddressState.NOT_SHARED: "~",
    AddressState.UNSEEN: "?",
    AddressState.FREE: ".",
}
PARTLY_USED = "+"


class Cell(NamedTuple):
    block: Block
    state: AddressState | None
    """The gravest state in it. None if the pool hands none of it out."""
    is_partly_used: bool


class Grid:
    def __init__(self, usage_map: UsageMap, apart: Iterable[Span] = ()) -> None:
        """Zoom in as far as fits. Long runs of like rows are left out, but never an end of a span in `apart`."""
        self._map = usage_map
        self._edges = [edge for addresses in usage_map.uses.values() for span in addresses for edge in span]
        self._edges += [edge for span in apart for edge in span]
        self._bits = next(bits for bits in range(usage_map.host_bits, 130) if len(self._numbers(bits)) <= _MOST_ROWS)

    @property
    def scale(self) -> str | None:
        """Say what a cell stands for, unless that is one address."""
        cell = f"a /{Block(min(self._edges, default=0), self._bits).prefix_length}"
        zoomed = " and shows the gravest state in it; + is partly used" if self._bits > self._map.host_bits else ""
        return f"Each mark is {cell}{zoomed}." if self._bits else None

    def rows(self) -> Iterator[list[Cell] | str]:
        """Yield the cells of each row, or for rows that are left out, what is in them."""
        numbers = sorted(self._numbers(self._bits))
        shift, room = self._bits + _ROW_BITS, _MOST_ROWS - len(numbers)
        for number, following in zip(numbers, [*numbers[1:], None], strict=False):
            yield self._row(number << shift)
            if following is None or not (between := following - number - 1):
                continue
            gap = Span(number + 1 << shift, (following << shift) - 1)
            use = self._map.use_of(gap)
            if use and between <= min(room, _LONGEST_RUN_SHOWN):
                room -= between
                yield from (self._row(each << shift) for each in range(number + 1, following))
            else:
                yield f"{large(gap.last - gap.first + 1 >> self._map.host_bits)} {use}" if use else "not handed out"

    def _numbers(self, bits: int) -> set[int]:
        """Return the rows in which a state begins or ends."""
        return {edge >> bits + _ROW_BITS for edge in self._edges}

    def _row(self, first: int) -> list[Cell]:
        cells = []
        for column in range(1 << _ROW_BITS):
            block = Block(first + (column << self._bits), self._bits)
            use = self._map.use_of(block.span)
            has_room = any(self._map.uses[each].meets(block.span) for each in (AddressState.FREE, AddressState.UNSEEN))
            cells.append(Cell(block, use, use is AddressState.USED and has_room))
        return cells


def caveat_of(pool: Pool) -> str | None:
    if pool.layout:
        return None
    why = f"It is invalid: {pool.faults}" if pool.errors else "Only its outside system knows what is free"
    return f"{why}. Only what is in use is shown."
