"""A pool's map in the HTML report. A block or a reserved range is one bar, with its name."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from moorage.addresses import Holdings, Span, SpanSet, format_address
from moorage.api.reservations import Reserved
from moorage.audit.views.map import AddressState, UsageMap
from moorage.audit.views.who import Listing
from moorage.base.failure import plain
from moorage.cli.grid import MARKS, PARTLY_USED, Cell, Grid, caveat_of
from moorage.cli.html_tags import tag
from moorage.cli.output import large
from moorage.pools.pool import Pool

_MOST_NAMED_IN_A_CELL = 4
_FEWEST_CELLS_FOR_A_NAME = 4
_OUTSIDE = "outside"


class _Party(NamedTuple):
    """A holder or a reserved entry."""

    span: Span
    name: str
    description: str


def pool_map(
    pool: Pool, usage: UsageMap, listings: Holdings[Listing], reserved: Sequence[Reserved]
) -> Iterator[Element]:
    """Yield the map, its legend and its notes. `listings` are those of the pool's network."""
    drawn = SpanSet(span for addresses in usage.uses.values() for span in addresses)
    near = {id(each): each for block in drawn.blocks() for each in listings.overlapping(block)}
    parties = [*map(_of_holder, near.values()), *map(_of_entry, reserved)]
    index: Holdings[int] = Holdings()
    for position, party in enumerate(parties):
        for block in SpanSet([party.span]).blocks():
            index.add(block, position)
    wide = (party.span for party in parties if party.span.last - party.span.first >> usage.host_bits)
    grid, parts, has_holes = Grid(usage, [part for span in wide for part in drawn.within(span)]), [], False
    for row in grid.rows():
        if isinstance(row, str):
            parts += [tag("code", "..."), tag("span", row, class_="gap")]
            continue
        parts.append(tag("code", format_address(row[0].block.first)))
        has_holes = has_holes or any(cell.state is None for cell in row)
        found = [(cell, sorted(parties[at] for at in set(index.overlapping(cell.block)))) for cell in row]
        for _, run in groupby(found, key=lambda pair: _joined_by(*pair)):
            cells, inside = zip(*run, strict=True)
            parts.append(_bar(cells, inside[0]))
    yield tag("div", *parts, class_="map")
    present = (state for state in AddressState if usage.uses[state])
    keys = [tag("span", _swatch(state, _mark(state)), f" {state} {large(usage.count(state))}") for state in present]
    keys += [tag("span", tag("i", class_=_OUTSIDE), " not handed out")] if has_holes else []
    yield tag("p", *keys, class_="legend")
    if notes := " ".join(filter(None, (caveat_of(pool), grid.scale))):
        yield tag("p", notes, class_="dim")


def _of_holder(holder: Listing) -> _Party:
    facts = {"Machine": holder.machine, "Cluster": holder.cluster, "share of": holder.shared_with}
    facts["namespace"] = holder.namespace
    claim = f", claim {holder.claim}" if holder.claim and not holder.machine else ""
    described = ", ".join(f"{name} {value}" for name, value in facts.items() if value) + claim
    return _Party(holder.block.span, holder.shared_with or holder.claim or holder.cluster or "", described)


def _of_entry(reserved: Reserved) -> _Party:
    return _Party(
        reserved.span, reserved.entry.name, ": ".join(filter(None, (str(reserved), reserved.entry.description)))
    )


def _joined_by(cell: Cell, inside: Sequence[_Party]) -> object:
    """Return what neighbouring cells must have in common to be one bar."""
    is_taken = inside and cell.state not in (None, AddressState.FREE, AddressState.UNSEEN)
    return (
        (cell.state, inside) if is_taken and all(party.span.covers(cell.block.span) for party in inside) else cell.block
    )


def _bar(cells: Sequence[Cell], inside: Sequence[_Party]) -> Element:
    first, span = cells[0], Span(cells[0].block.first, cells[-1].block.last)
    if first.state is None:
        return tag("i", class_=_OUTSIDE)
    lines = [f"{SpanSet([span])}: {'partly used' if first.is_partly_used else first.state}"]
    for party in inside[:_MOST_NAMED_IN_A_CELL]:
        lines.append(party.description if party.span == span else f"{SpanSet([party.span])}: {party.description}")
    lines += [f"and {more} more"] if (more := len(inside[_MOST_NAMED_IN_A_CELL:])) else []
    text = PARTLY_USED if first.is_partly_used else _mark(first.state)
    if len(cells) >= _FEWEST_CELLS_FOR_A_NAME:
        text = ": ".join(filter(None, (text, inside[-1].name)))
    attributes = {"aria_label": "\n".join(map(plain, lines))} | ({"tabindex": "0"} if inside else {})
    attributes |= {"style": f"grid-column: span {len(cells)}"} if cells[1:] else {}
    return _swatch(first.state, tag("b", text) if cells[1:] else text, **attributes)


def _mark(state: AddressState) -> str:
    """Return the letter that tells a state without its colour. The two common states need none."""
    return "" if state in (AddressState.USED, AddressState.FREE) else MARKS[state]


def _swatch(state: AddressState, mark: Element | str, **attributes: str) -> Element:
    return tag("i", mark, class_=state.name.lower(), **attributes)
