"""Which address a claim gets from NetBox."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from moorage.addresses import Block, Span, SpanSet, format_address, parse_address, parse_cidr
from moorage.backends import marks
from moorage.backends.errors import Exhausted, Misconfigured, Refused, Unavailable
from moorage.backends.interface import Allocation, Backend, Request
from moorage.backends.netbox.api import Api, Invalid, Missing, Row
from moorage.backends.netbox.spec import NetBoxSpec

_ADDRESSES = "ip-addresses"
_FIELDS = "id,address,vrf,description,custom_fields"
_MOST_RACES_LOST = 10
_PAGES_OF_FREE_ADDRESSES = (20, 1000)


class _Parent(NamedTuple):
    path: str
    subnet: Block
    vrf_id: int | None


class NetBox(Backend[NetBoxSpec]):
    """Allocates addresses in NetBox.

    It chooses the address itself: NetBox's own choice knows of no gateway, and in a range of no broadcast address.
    """

    kind = "NetBoxPool"
    spec_type = NetBoxSpec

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
        rows = self._addresses(description=marks.describe(token))
        if self.spec.token_field and not rows:
            rows = self._addresses(**{f"cf_{self.spec.token_field}": token})
        return [self._checked_for_duplicates(row) for row in rows if self._token_of(row) == token]

    def list(self) -> Sequence[Allocation]:
        marked = {} if self.spec.token_field else {"description__isw": marks.PREFIX}
        rows = self._addresses_in(self._parent(), **marked)
        return [self._allocation(row) for row in rows if self._token_of(row) and self._contains(_address_of(row))]

    def create(self, request: Request) -> Allocation:
        parent = self._parent()
        candidates = self._requested(parent, request.address) if request.address else self._available(parent, request)
        for lost, address in enumerate(candidates):
            if lost == _MOST_RACES_LOST:
                raise Unavailable("others keep taking the free addresses first")
            try:
                row = self._api.call("POST", _ADDRESSES, self._new_row(parent, address, request))
            except Invalid as error:
                # What is in the way may be an earlier attempt of ours that has just landed.
                if landed := next(filter(request.accepts, self.find(request.token)), None):
                    return landed
                if request.address or error.fields != {"address"}:
                    raise
            else:
                return self._checked_for_duplicates(row)
        raise Exhausted(f"NetBox has no free address in {self._title}")

    def release(self, allocation: Allocation) -> None:
        with contextlib.suppress(Missing):
            self._api.call("DELETE", f"{_ADDRESSES}/{int(allocation.id)}")

    def _available(self, parent: _Parent, request: Request) -> Iterator[int]:
        seen: set[int] = set()
        for limit in _PAGES_OF_FREE_ADDRESSES:
            rows = self._api.call("GET", f"{parent.path}/available-ips", limit=str(limit))
            for address in (each for each in map(_address_of, rows) if each not in seen):
                seen.add(address)
                if self._may_give(parent, address) and not request.is_taken(format_address(address)):
                    yield address
            if len(rows) < min(_PAGES_OF_FREE_ADDRESSES):
                return
        # NetBox shows no more than its MAX_PAGE_SIZE, and does not say if it cut the list. All of that is held back, so
        # what lies above is worked out here.
        drained = SpanSet(Span(*map(parse_address, bounds)) for bounds in request.drained)
        used = SpanSet.of_addresses(map(_address_of, self._addresses_in(parent)))
        above = SpanSet([Span(max(seen), self._span.last)]) - SpanSet.of_addresses(seen) - drained - used
        above -= self._ranges_in(parent)
        for address in (each for span in above for each in range(span.first, span.last + 1)):
            if self._may_give(parent, address) and not request.is_taken(format_address(address)):
                yield address

    def _ranges_in(self, parent: _Parent) -> SpanSet:
        """Return the IP ranges that NetBox may count as used within a prefix, if the token may view them."""
        with contextlib.suppress(Misconfigured):
            query = {"vrf_id": str(parent.vrf_id or "null"), "fields": "id,start_address,end_address,mark_populated"}
            rows = () if self.spec.range else self._api.rows("ip-ranges", **query)
            # Releases that lack the field count every range.
            used = (row for row in rows if row.get("mark_populated", True))
            return SpanSet(Span(_address_of(row, "start_address"), _address_of(row, "end_address")) for row in used)
        return SpanSet()

    def _requested(self, parent: _Parent, text: str) -> Iterator[int]:
        address = parse_address(text)
        if not self._may_give(parent, address):
            raise Refused(f"{text} is not among the addresses that {self._title} hands out")
        # Not left to NetBox, which can be set to accept duplicates.
        if self._holders(address, parent.vrf_id):
            raise Refused(f"the claim must get {text}, which NetBox has in use. It is served once that address is free")
        yield address

    def _may_give(self, parent: _Parent, address: int) -> bool:
        gateway = parse_address(self.spec.gateway) if self.spec.gateway else None
        return self._contains(address) and address not in (gateway, *parent.subnet.reserved)

    def _contains(self, address: int) -> bool:
        return self._span.first <= address <= self._span.last

    def _new_row(self, parent: _Parent, address: int, request: Request) -> Row:
        spec = self.spec
        row: Row = {
            "address": _cidr(parent.subnet, address),
            "vrf": parent.vrf_id,
            "description": marks.describe(request.token),
            "tenant": _reference(spec.tenant) if spec.tenant else None,
            "tags": [_reference(tag) for tag in spec.tags],
            "dns_name": f"{request.claim_name}.{spec.dns_zone}" if spec.dns_zone else "",
        }
        return row | ({"custom_fields": {spec.token_field: request.token}} if spec.token_field else {})

    def _checked_for_duplicates(self, row: Row) -> Allocation:
        """Return the row as an allocation, which is unusable if an older row has the same address.

        NetBox can be set to accept duplicates. It numbers rows in the order in which it commits them.
        """
        holders = self._holders(_address_of(row), _vrf_of(row).get("id"))
        return replace(self._allocation(row), usable=all(other["id"] >= row["id"] for other in holders))

    def _holders(self, address: int, vrf_id: int | None) -> Sequence[Row]:
        rows = self._addresses(address=format_address(address))
        return [row for row in rows if (_address_of(row), _vrf_of(row).get("id")) == (address, vrf_id)]

    def _addresses_in(self, parent: _Parent, **query: str) -> Sequence[Row]:
        return self._addresses(parent=_cidr(parent.subnet), vrf_id=str(parent.vrf_id or "null"), **query)

    def _addresses(self, **query: str) -> Sequence[Row]:
        return tuple(self._api.rows(_ADDRESSES, fields=_FIELDS, **query))

    def _parent(self) -> _Parent:
        """Look up the pool's prefix or IP range. It is not cached, because it may be deleted and made anew.

        The VRF is matched here instead of in the query, which needs no permission.
        """
        span = self._span
        if self.spec.range:
            path, key = "ip-ranges", "start_address"
            rows = self._api.rows(
                path, start_address=format_address(span.first), fields="id,vrf,start_address,end_address"
            )
            matching = [row for row in rows if (_address_of(row, key), _address_of(row, "end_address")) == span]
        else:
            path, key = "prefixes", "prefix"
            rows = self._api.rows(path, prefix=_cidr(parse_cidr(self.spec.prefix)[0]), fields="id,vrf,prefix")
            matching = [row for row in rows if parse_cidr(row[key])[0].span == span]
        found = [row for row in matching if _vrf_of(row).get("name", "") == self.spec.vrf]
        if not found:
            raise Misconfigured(f"NetBox has no {self._title}, or the token may not view it")
        if len(found) > 1:
            raise Misconfigured(f"NetBox has {self._title} {len(found)} times; delete or rename all but one")
        (row,) = found
        return _Parent(f"{path}/{int(row['id'])}", parse_cidr(row[key])[0], _vrf_of(row).get("id"))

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

    @cached_property
    def _api(self) -> Api:
        token = self.credential("token")
        self.confidential.add(token.split()[-1].rpartition(".")[2])
        return Api(self.credential("url"), token, self.http)


def _address_of(row: Row, field: str = "address") -> int:
    return parse_cidr(row[field])[1]


def _vrf_of(row: Row) -> Row:
    return row["vrf"] or {}


def _cidr(subnet: Block, address: int | None = None) -> str:
    return f"{format_address(subnet.first if address is None else address)}/{subnet.prefix_length}"


def _reference(text: str) -> int | Row:
    """Return a reference to a tenant or tag. An id needs no permission to view the object; a slug does."""
    return int(text) if text.isascii() and text.isdigit() else {"slug": text}
