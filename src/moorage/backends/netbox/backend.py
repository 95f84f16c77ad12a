"""Which address a claim gets from NetBox."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from moorage.addresses import Span, SpanSet, format_address, parse_address, parse_cidr
from moorage.backends import marks
from moorage.backends.errors import Exhausted, Misconfigured, Refused, Unavailable
from moorage.backends.interface import Allocation, Backend, Request
from moorage.backends.netbox.api import Api, Invalid, Missing, Row
from moorage.backends.netbox.blocks import Blocks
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

_FIELDS = "id,address,vrf,description,custom_fields"
_PAGES_OF_FREE_ADDRESSES = (20, 1000)


class NetBox(Backend[NetBoxSpec]):
    """Allocates addresses and blocks in NetBox.

    It chooses the address itself: NetBox's own choice knows of no gateway, and in a range of no broadcast address.
    """

    kind = "NetBoxPool"
    spec_type = NetBoxSpec
    gives_blocks = True

    @classmethod
    def secret_name(cls, spec: NetBoxSpec) -> str:
        return spec.credentials_ref.name

    @classmethod
    def faults(cls, spec: NetBoxSpec) -> Sequence[str]:
        return spec.faults()

    @classmethod
    def network(cls, spec: NetBoxSpec) -> str | None:
        return f"vrf:{spec.vrf}" if spec.vrf else None

    @classmethod
    def known_ranges(cls, spec: NetBoxSpec) -> Sequence[str]:
        return [spec.range or spec.prefix]

    @classmethod
    def known_gateway(cls, spec: NetBoxSpec) -> str | None:
        return spec.gateway

    def find(self, token: str) -> Sequence[Allocation]:
        # In this order, an API token that is revoked meanwhile fails the call, and does not just hide the blocks.
        return [*self._blocks.find(token), *self._find_addresses(token)]

    def _find_addresses(self, token: str) -> Sequence[Allocation]:
        rows = self._addresses(description=marks.describe(token))
        if self.spec.token_field and not rows:
            rows = self._addresses(**{f"cf_{self.spec.token_field}": token})
        return [self._checked_for_duplicates(row) for row in rows if self._token_of(row) == token]

    def list(self) -> Sequence[Allocation]:
        marked = {} if self.spec.token_field else {"description__isw": marks.PREFIX}
        parent = self._parent()
        rows = self._addresses_in(parent, **marked)
        own = [self._allocation(row) for row in rows if self._token_of(row) and self._contains(address_of(row))]
        return [*own, *self._blocks.list(parent)]

    def create(self, request: Request) -> Allocation:
        parent = self._parent()
        if request.prefix_length is not None:
            return self._blocks.create(parent, request)
        candidates = self._requested(parent, request.address) if request.address else self._available(parent, request)
        for lost, address in enumerate(candidates):
            if lost == MOST_RACES_LOST:
                raise Unavailable("others keep taking the free addresses first")
            try:
                row = self._api.call("POST", ADDRESSES, self._new_row(parent, address, request))
            except Invalid as error:
                # What is in the way may be an earlier attempt of ours that has just landed.
                if landed := next(filter(request.accepts, self._find_addresses(request.token)), None):
                    return landed
                if request.address or error.fields != {"address"}:
                    raise
            else:
                return self._checked_for_duplicates(row)
        raise Exhausted(f"NetBox has no free address in {self._title}")

    def release(self, allocation: Allocation) -> None:
        if allocation.is_block:
            self._blocks.release(allocation)
            return
        with contextlib.suppress(Missing):
            self._api.call("DELETE", f"{ADDRESSES}/{int(allocation.id)}")

    def _available(self, parent: Parent, request: Request) -> Iterator[int]:
        seen: set[int] = set()
        for limit in _PAGES_OF_FREE_ADDRESSES:
            rows = self._api.call("GET", f"{parent.path}/available-ips", limit=str(limit))
            for address in (each for each in map(address_of, rows) if each not in seen):
                seen.add(address)
                if self._may_give(parent, address) and not request.is_taken(format_address(address)):
                    yield address
            if len(rows) < min(_PAGES_OF_FREE_ADDRESSES):
                return
        # NetBox shows no more than its MAX_PAGE_SIZE, and does not say if it cut the list. All of that is held back, so
        # what lies above is worked out here.
        drained = SpanSet(Span(*map(parse_address, bounds)) for bounds in request.drained)
        used = SpanSet.of_addresses(map(address_of, self._addresses_in(parent)))
        above = SpanSet([Span(max(seen), self._span.last)]) - SpanSet.of_addresses(seen) - drained - used
        above -= self._ranges_in(parent)
        for address in (each for span in above for each in range(span.first, span.last + 1)):
            if self._may_give(parent, address) and not request.is_taken(format_address(address)):
                yield address

    def _ranges_in(self, parent: Parent) -> SpanSet:
        """Return the IP ranges that NetBox may count as used within a prefix, if the token may view them."""
        with contextlib.suppress(Misconfigured):
            query = {"vrf_id": str(parent.vrf_id or "null"), "fields": "id,start_address,end_address,mark_populated"}
            rows = () if self.spec.range else self._api.rows(RANGES, **query)
            # Releases that lack the field count every range.
            used = (row for row in rows if row.get("mark_populated", True))
            return SpanSet(map(span_of, used))
        return SpanSet()

    def _requested(self, parent: Parent, text: str) -> Iterator[int]:
        address = parse_address(text)
        if not self._may_give(parent, address):
            raise Refused(f"{text} is not among the addresses that {self._title} hands out")
        # Not left to NetBox, which can be set to accept duplicates.
        if self._holders(address, parent.vrf_id):
            raise Refused(f"the claim must get {text}, which NetBox has in use. It is served once that address is free")
        yield address

    def _may_give(self, parent: Parent, address: int) -> bool:
        gateway = parse_address(self.spec.gateway) if self.spec.gateway else None
        return self._contains(address) and address not in (gateway, *parent.subnet.reserved)

    def _contains(self, address: int) -> bool:
        return self._span.first <= address <= self._span.last

    def _new_row(self, parent: Parent, address: int, request: Request) -> Row:
        spec = self.spec
        row: Row = {
            "address": cidr(parent.subnet, address),
            **common_fields(spec, parent, request.token),
            "dns_name": f"{request.claim_name}.{spec.dns_zone}" if spec.dns_zone else "",
        }
        return row | ({"custom_fields": {spec.token_field: request.token}} if spec.token_field else {})

    def _checked_for_duplicates(self, row: Row) -> Allocation:
        """Return the row as an allocation, which is unusable if an older row has the same address.

        NetBox can be set to accept duplicates. It numbers rows in the order in which it commits them.
        """
        holders = self._holders(address_of(row), vrf_of(row).get("id"))
        return replace(self._allocation(row), usable=all(other["id"] >= row["id"] for other in holders))

    def _holders(self, address: int, vrf_id: int | None) -> Sequence[Row]:
        rows = self._addresses(address=format_address(address))
        return [row for row in rows if (address_of(row), vrf_of(row).get("id")) == (address, vrf_id)]

    def _addresses_in(self, parent: Parent, **query: str) -> Sequence[Row]:
        return self._addresses(parent=cidr(parent.subnet), vrf_id=str(parent.vrf_id or "null"), **query)

    def _addresses(self, **query: str) -> Sequence[Row]:
        return tuple(self._api.rows(ADDRESSES, fields=_FIELDS, **query))

    def _parent(self) -> Parent:
        """Look up the pool's prefix or IP range. It is not cached, because it may be deleted and made anew.

        The VRF is matched here instead of in the query, which needs no permission.
        """
        span = self._span
        if self.spec.range:
            path, key = RANGES, "start_address"
            rows = self._api.rows(
                path, start_address=format_address(span.first), fields="id,vrf,start_address,end_address"
            )
            matching = [row for row in rows if span_of(row) == span]
        else:
            path, key = PREFIXES, "prefix"
            rows = self._api.rows(path, prefix=cidr(parse_cidr(self.spec.prefix)[0]), fields="id,vrf,prefix")
            matching = [row for row in rows if span_of(row) == span]
        found = [row for row in matching if vrf_of(row).get("name", "") == self.spec.vrf]
        if not found:
            raise Misconfigured(f"NetBox has no {self._title}, or the token may not view it")
        if len(found) > 1:
            raise Misconfigured(f"NetBox has {self._title} {len(found)} times; delete or rename all but one")
        (row,) = found
        return Parent(f"{path}/{int(row['id'])}", parse_cidr(row[key])[0], vrf_of(row).get("id"))

    def _allocation(self, row: Row) -> Allocation:
        subnet, address = parse_cidr(row["address"])
        gateway = self.spec.gateway.strip() or None
        return Allocation(str(row["id"]), format_address(address), subnet.prefix_length, gateway, self._token_of(row))

    def _token_of(self, row: Row) -> str | None:
        in_field = (row.get("custom_fields") or {}).get(self.spec.token_field)
        return (
            in_field if isinstance(in_field, str) and marks.is_token(in_field) else marks.token_in(row["description"])
        )

    @property
    def _title(self) -> str:
        table = f"VRF {self.spec.vrf!r}" if self.spec.vrf else "the global table"
        return f"{f'IP range {self.spec.range}' if self.spec.range else f'prefix {self.spec.prefix}'} in {table}"

    @cached_property
    def _span(self) -> Span:
        return self.spec.span

    @property
    def _blocks(self) -> Blocks:
        return Blocks(self._api, self.spec)

    @cached_property
    def _api(self) -> Api:
        token = self.credential("token")
        self.confidential.add(token.split()[-1].rpartition(".")[2])
        return Api(self.credential("url"), token, self.http)
