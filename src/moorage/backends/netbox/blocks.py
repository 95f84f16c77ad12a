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

from moorage.addresses import Block, Span, SpanSet, format_address, parse_address
from moorage.backends import marks
from moorage.backends.errors import Exhausted, Refused, Unavailable
from moorage.backends.interface import Allocation, Request
from moorage.backends.netbox.api import Api, Forbidden, Invalid, Missing, Row
from moorage.backends.netbox.rows import (
    ADDRESSES,
    MOST_RACES_LOST,
    PREFIXES,
    RANGES,
    Parent,
    address_of,
    cidr,
    common_fields,
    span_of,
    vrf_of,
)
from moorage.backends.netbox.spec import NetBoxSpec

_FIELDS = {RANGES: "id,vrf,description,start_address,end_address", PREFIXES: "id,vrf,description,prefix"}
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


class _Part(NamedTuple):
    """A prefix or an IP range."""

    path: str
    id: int
    span: Span
    whose: _Whose | None


class Blocks:
    def __init__(self, api: Api, spec: NetBoxSpec) -> None:
        self._api, self._spec = api, spec

    def find(self, token: str) -> Iterator[Allocation]:
        for whose, parts in self._marked(description=marks.describe(token)).items():
            if whose.token == token:
                allocation = self._allocation(whose, parts)
                yield replace(allocation, usable=not allocation.unfinished and self._is_empty(whose))

    def list(self, parent: Parent) -> Iterator[Allocation]:
        for whose, parts in self._marked(description__isw=marks.PREFIX).items():
            if whose.vrf_id == parent.vrf_id and SpanSet([self._spec.span]).covers(whose.block.span):
                yield self._allocation(whose, parts)

    def create(self, parent: Parent, request: Request) -> Allocation:
        """Make a block, or finish the one that an earlier attempt began."""
        for lost, block in enumerate(self._candidates(parent, request)):
            if lost == MOST_RACES_LOST:
                raise Unavailable("others keep taking the free blocks first")
            whose = _Whose(request.token, parent.vrf_id, block)
            if self._carve(parent, whose) and self._cover(parent, whose):
                self._wait_for_address_writes()
                # One that is not empty stays until another is chosen: a second operator may have seen it empty.
                return replace(self._allocation(whose, None), usable=self._is_empty(whose))
            self._delete(part for part in self._prefixes_in(parent) if part.whose == whose)
        if request.address:
            wanted = f"{request.address}/{request.prefix_length}"
            raise Refused(f"the claim must get {wanted}, which is not free in NetBox's prefix {self._spec.prefix}")
        raise Exhausted(f"NetBox has no free /{request.prefix_length} in prefix {self._spec.prefix}")

    def release(self, allocation: Allocation) -> None:
        for whose, parts in self._marked(description=marks.describe(allocation.token or "")).items():
            if (whose.token, whose.id) == (allocation.token, allocation.id):
                self._delete(parts)

    def _candidates(self, parent: Parent, request: Request) -> Iterator[Block]:
        """Yield the blocks that look free, lowest first. NetBox's own choice would count only prefixes as taken."""
        host_bits = self._host_bits(parent, request)
        taken = SpanSet.of_addresses(self._addresses_in(parent.subnet, parent.vrf_id))
        for part in (*self._prefixes_in(parent), *self._ranges(parent.vrf_id)):
            is_resumable = part.whose and (part.whose.token, part.whose.block.host_bits) == (request.token, host_bits)
            if not is_resumable:
                taken.add(part.span)
        gateway = [parse_address(self._spec.gateway)] if self._spec.gateway else []
        taken |= SpanSet.of_addresses([*gateway, *parent.subnet.reserved])
        free = SpanSet([parent.subnet.span]) - taken
        if request.address:
            free &= SpanSet([Block(parse_address(request.address), host_bits).span])
        else:
            free -= SpanSet(Span(*map(parse_address, bounds)) for bounds in request.drained)
        for first, last in free.whole_blocks(host_bits):
            for start in range(first, last + 1, 1 << host_bits):
                block = Block(start, host_bits)
                if block != parent.subnet and not request.is_taken(str(block)):
                    yield block

    def _host_bits(self, parent: Parent, request: Request) -> int:
        if self._spec.range:
            raise Refused("a pool on an IP range gives no blocks, since NetBox allows no range inside another")
        assert request.prefix_length is not None
        host_bits = Block(parent.subnet.first).prefix_length - request.prefix_length
        if not 1 <= host_bits <= _MOST_HOST_BITS:
            raise Refused(
                f"a block in NetBox has from 2 to 2^{_MOST_HOST_BITS} addresses, unlike a /{request.prefix_length}"
            )
        return host_bits

    def _carve(self, parent: Parent, whose: _Whose) -> bool:
        """Create the prefix unless it is there, and return whether it is the oldest of those that overlap."""
        row = {"prefix": cidr(whose.block), **common_fields(self._spec, parent, whose.token)}
        before = _meeting(self._prefixes_in(parent), whose.block)
        if not before:
            try:
                self._api.call("POST", PREFIXES, row)
            except Invalid as error:
                if error.fields != {"prefix"}:
                    raise
        overlapping = before or _meeting(self._prefixes_in(parent), whose.block)
        return bool(overlapping) and min(overlapping, key=lambda part: part.id).whose == whose

    def _cover(self, parent: Parent, whose: _Whose) -> bool:
        """Create the range unless it is there, and return whether it is there now."""
        block = whose.block
        bounds = {"start_address": cidr(parent.subnet, block.first), "end_address": cidr(parent.subnet, block.last)}
        row = {**bounds, "mark_populated": True, **common_fields(self._spec, parent, whose.token)}
        try:
            made = self._api.call("POST", RANGES, row)
        except Invalid:
            if not (in_the_way := _meeting(self._ranges(parent.vrf_id), block)):
                raise
            return any(part.whose == whose for part in in_the_way)
        if not made.get("mark_populated"):
            self._delete([_part(RANGES, made)])
            raise Refused("blocks need NetBox 4.3 or newer, whose IP ranges can be marked as populated")
        return True

    def _wait_for_address_writes(self) -> None:
        """Wait for the creates that NetBox accepted before it had the range. This request queues for their lock."""
        with contextlib.suppress(Missing):
            self._api.call("DELETE", f"{ADDRESSES}/0")

    def _is_empty(self, whose: _Whose) -> bool:
        """Whether the block has no address inside, and no range but its own."""
        if any(part.whose != whose for part in _meeting(self._ranges(whose.vrf_id), whose.block)):
            return False
        return not self._addresses_in(whose.block, whose.vrf_id)

    def _delete(self, parts: Iterable[_Part]) -> None:
        for part in parts:
            with contextlib.suppress(Missing):
                self._api.call("DELETE", f"{part.path}/{part.id}")

    def _marked(self, **query: str) -> dict[_Whose, Sequence[_Part]]:
        blocks = defaultdict(list)
        for path in _FIELDS:
            # An API token that is meant for single addresses need not see these. It cannot make a block either.
            with contextlib.suppress(Forbidden):
                for part in self._parts(path, **query):
                    if part.whose:
                        blocks[part.whose].append(part)
        return dict(blocks)

    def _prefixes_in(self, parent: Parent) -> Sequence[_Part]:
        return self._parts(PREFIXES, within=cidr(parent.subnet), vrf_id=str(parent.vrf_id or "null"))

    def _ranges(self, vrf_id: int | None) -> Sequence[_Part]:
        """Return all of the VRF's, since NetBox's filter by parent misses one that straddles the parent's edge."""
        return self._parts(RANGES, vrf_id=str(vrf_id or "null"))

    def _parts(self, path: str, **query: str) -> Sequence[_Part]:
        return [_part(path, row) for row in self._api.rows(path, fields=_FIELDS[path], **query)]

    def _addresses_in(self, block: Block, vrf_id: int | None) -> Sequence[int]:
        rows = self._api.rows(ADDRESSES, fields="id,address", parent=cidr(block), vrf_id=str(vrf_id or "null"))
        return [address for address in map(address_of, rows) if block.first <= address <= block.last]

    def _allocation(self, whose: _Whose, parts: Sequence[_Part] | None) -> Allocation:
        """Describe a block. `parts` is None for one that was just finished."""
        block, gateway = whose.block, self._spec.gateway.strip() or None
        unfinished = parts is not None and {part.path for part in parts} != set(_FIELDS)
        first = format_address(block.first)
        return Allocation(
            whose.id, first, block.prefix_length, gateway, whose.token, is_block=True, unfinished=unfinished
        )


def _part(path: str, row: Row) -> _Part:
    span, token = span_of(row), marks.token_in(row["description"])
    block = next(SpanSet([span]).blocks())
    whose = _Whose(token, vrf_of(row).get("id"), block) if token and block.span == span else None
    return _Part(path, int(row["id"]), span, whose)


def _meeting(parts: Iterable[_Part], block: Block) -> Sequence[_Part]:
    return [part for part in parts if part.span.first <= block.last and block.first <= part.span.last]
