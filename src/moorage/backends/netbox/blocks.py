"""Blocks in NetBox. Each is a child prefix and a populated IP range over it, and both bear the token.

A prefix alone protects nothing: NetBox still gives the addresses inside it. So a block is made in this order:

1. Create the prefix, and give way if an older one overlaps it. That decides between clusters.
2. Create the range. From then on NetBox refuses addresses inside it.
3. Look inside, since NetBox accepts a range over addresses, and over a range that is created at the same moment.

NetBox takes no lock for the first two, so two clusters may get past both. But whoever looks last sees the other's
range, so two blocks that overlap are never both usable. A release goes in reverse.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from moorage.addresses import Block, SpanSet, format_address, parse_address
from moorage.backends import marks
from moorage.backends.errors import Exhausted, Refused, Taken, Unavailable
from moorage.backends.interface import Allocation, Request
from moorage.backends.netbox.api import Api, Forbidden, Invalid, Missing, Row
from moorage.backends.netbox.parent import Parent, ranges_meeting
from moorage.backends.netbox.rows import (
    ADDRESSES,
    FIELDS,
    MOST_RACES_LOST,
    PREFIXES,
    RANGES,
    cidr,
    common_fields,
    cover_of,
    in_vrf,
    span_of,
    title_of,
    vrf_id_of,
)
from moorage.backends.netbox.space import Space, unused_in
from moorage.backends.netbox.spec import NetBoxSpec

_PARTS = (RANGES, PREFIXES)
"""In the order of a release."""
_MOST_HOST_BITS = 30
"""NetBox stores the size of a range in a signed 32-bit integer."""


class _Whose(NamedTuple):
    """What the prefix and the range of one block have in common."""

    token: str
    vrf_id: int | None
    block: Block

    @property
    def id(self) -> str:
        return cidr(self.block) + (f" in VRF {self.vrf_id}" if self.vrf_id else "")


class Blocks:
    def __init__(self, api: Api, spec: NetBoxSpec) -> None:
        self._api, self._spec = api, spec

    def find(self, token: str) -> Iterator[Allocation]:
        for whose, parts in self._bearers(token).items():
            allocation = self._allocation(whose, parts)
            yield replace(allocation, usable=not allocation.unfinished and self._is_empty(whose))

    def list(self, parent: Parent) -> Iterator[Allocation]:
        for whose, parts in self._marked(description__isw=marks.PREFIX).items():
            if whose.vrf_id == parent.vrf_id and parent.span.covers(whose.block.span):
                yield self._allocation(whose, parts)

    def create(self, parent: Parent, request: Request) -> Allocation:
        """Make a block, or finish the one that an earlier attempt began."""
        host_bits = self._host_bits(parent, request)
        space = Space.survey(self._spec, parent)
        if space.surrounding:
            raise Refused(f"NetBox allows no range inside {title_of(space.surrounding[0])}, and a block needs one")
        for lost, block in enumerate(_candidates(space, request, host_bits)):
            if lost == MOST_RACES_LOST:
                raise Unavailable("others keep taking the free blocks first")
            whose = _Whose(request.token, parent.vrf_id, block)
            if self._carve(parent, whose) and self._cover(space.subnet, whose):
                self._wait_for_address_writes()
                # One that is not empty stays until another is chosen: a second operator may have seen it empty.
                return replace(self._allocation(whose, None), usable=self._is_empty(whose))
            self._delete(row for row in parent.prefixes_inside() if _whose(row) == whose)
        if request.address:
            wanted = f"{request.address}/{request.prefix_length}"
            raise Taken(f"the claim must get {wanted}, which is not free in NetBox's {self._spec.title}")
        raise Exhausted(f"NetBox has no free /{request.prefix_length} in {self._spec.title}{space.why_full()}")

    def put_back(self, parent: Parent, request: Request, lost: Allocation) -> Allocation:
        """Make what a block lacks in the pool's VRF, and delete what was left in one that has lost the prefix."""
        made = self.create(parent, request)
        if not made.usable:
            self.release(made)
            raise Taken(f"somebody took an address in {lost} at the same moment")
        for whose, parts in self._bearers(request.token).items():
            if whose.vrf_id not in parent.vrf_ids and cidr(whose.block) == str(lost):
                self._delete(parts)
        return made

    def release(self, allocation: Allocation) -> None:
        for whose, parts in self._bearers(allocation.token or "").items():
            if whose.id == allocation.id:
                self._delete(parts)

    def _host_bits(self, parent: Parent, request: Request) -> int:
        if parent.is_range:
            raise Refused("a pool on an IP range gives no blocks, since NetBox allows no range inside another")
        assert request.prefix_length is not None
        host_bits = Block(parent.span.first).prefix_length - request.prefix_length
        if not 1 <= host_bits <= _MOST_HOST_BITS:
            raise Refused(
                f"a block in NetBox has from 2 to 2^{_MOST_HOST_BITS} addresses, unlike a /{request.prefix_length}"
            )
        return host_bits

    def _carve(self, parent: Parent, whose: _Whose) -> bool:
        """Create the prefix unless it is there, and return whether it is the oldest of those that overlap."""

        def overlapping() -> Sequence[Row]:
            return [row for row in parent.prefixes_inside() if span_of(row).meets(whose.block.span)]

        if not (rows := overlapping()):
            try:
                self._post(PREFIXES, whose, {"prefix": cidr(whose.block)})
            except Invalid as error:
                if error.fields != {"prefix"}:
                    raise
            rows = overlapping()
        return bool(rows) and _whose(min(rows, key=lambda row: row["id"])) == whose

    def _cover(self, subnet: Block, whose: _Whose) -> bool:
        """Create the range unless it is there, and return whether it is there now."""
        bounds = {"start_address": cidr(subnet, whose.block.first), "end_address": cidr(subnet, whose.block.last)}
        try:
            made = self._post(RANGES, whose, {**bounds, "mark_populated": True})
        except Invalid:
            if not (in_the_way := self._ranges_over(whose)):
                raise
            return whose in map(_whose, in_the_way)
        if not made.get("mark_populated"):
            self._delete([made])
            raise Refused("blocks need NetBox 4.3 or newer, whose IP ranges can be marked as populated")
        return True

    def _post(self, path: str, whose: _Whose, fields: Row) -> Row:
        """Create a part, without those of the pool's custom fields that NetBox does not have for its type."""
        row = fields | common_fields(self._spec, whose.vrf_id, whose.token)
        while True:
            try:
                made: Row = self._api.call("POST", path, row)
            except Invalid as error:
                if not any(map(error.names, row["custom_fields"])):
                    raise
                row["custom_fields"] = {name: v for name, v in row["custom_fields"].items() if not error.names(name)}
            else:
                return made

    def _wait_for_address_writes(self) -> None:
        """Wait for the creates that NetBox accepted before it had the range. This request queues for their lock."""
        with contextlib.suppress(Missing):
            self._api.call("DELETE", f"{ADDRESSES}/0")

    def _is_empty(self, whose: _Whose) -> bool:
        """Whether the block has no address inside, and no range but its own."""
        if any(_whose(row) != whose for row in self._ranges_over(whose)):
            return False
        inside = self._api.page(ADDRESSES, 0, fields="id", parent=cidr(whose.block), **in_vrf(whose.vrf_id))
        return not inside["results"]

    def _ranges_over(self, whose: _Whose) -> Sequence[Row]:
        return ranges_meeting(self._api, whose.block.span, in_vrf(whose.vrf_id))

    def _delete(self, parts: Iterable[Row]) -> None:
        for row in parts:
            with contextlib.suppress(Missing):
                self._api.call("DELETE", f"{_path_of(row)}/{int(row['id'])}")

    def _bearers(self, token: str) -> dict[_Whose, Sequence[Row]]:
        blocks = self._marked(description=marks.describe(token))
        return {whose: parts for whose, parts in blocks.items() if whose.token == token}

    def _marked(self, **query: str) -> dict[_Whose, Sequence[Row]]:
        blocks = defaultdict(list)
        for path in _PARTS:
            # An API token that may not view these has made no block. It can still release its addresses.
            with contextlib.suppress(Forbidden):
                for row in self._api.rows(path, fields=FIELDS[path], **query):
                    if whose := _whose(row):
                        blocks[whose].append(row)
        return dict(blocks)

    def _allocation(self, whose: _Whose, parts: Sequence[Row] | None) -> Allocation:
        """Describe a block. `parts` is None for one that was just finished."""
        block, gateway = whose.block, self._spec.gateway.strip() or None
        unfinished = parts is not None and set(map(_path_of, parts)) != set(_PARTS)
        first = format_address(block.first)
        return Allocation(
            whose.id, first, block.prefix_length, gateway, whose.token, is_block=True, unfinished=unfinished
        )


def _candidates(space: Space, request: Request, host_bits: int) -> Iterator[Block]:
    """Yield the blocks that look free. NetBox's own choice would count only prefixes as taken."""
    resumable = (request.token, host_bits)
    own = [row for row in space.set_aside if (one := _whose(row)) and (one.token, one.block.host_bits) == resumable]
    untried = space.open_to(request, own)
    if request.address:
        untried &= SpanSet([Block(parse_address(request.address), host_bits).span])
    for unused in unused_in(space.parent, untried.whole_blocks(host_bits)):
        for first, last in (unused & untried).whole_blocks(host_bits):
            for block in (Block(start, host_bits) for start in range(first, last + 1, 1 << host_bits)):
                untried.remove(block.span)
                if block.span != space.parent.span and not request.is_taken(str(block)):
                    yield block


def _path_of(row: Row) -> str:
    return PREFIXES if "prefix" in row else RANGES


def _whose(row: Row) -> _Whose | None:
    """Return the block of which a prefix or an IP range is a part."""
    span, token = span_of(row), marks.token_in(row["description"])
    return _Whose(token, vrf_id_of(row), cover_of(span)) if token and cover_of(span).span == span else None
