"""Reads and writes the fields that NetBox's addresses, prefixes and IP ranges share."""

from typing import NamedTuple

from moorage.addresses import Block, Span, format_address, parse_cidr
from moorage.backends import marks
from moorage.backends.netbox.api import Row
from moorage.backends.netbox.spec import NetBoxSpec

ADDRESSES, PREFIXES, RANGES = "ip-addresses", "prefixes", "ip-ranges"
MOST_RACES_LOST = 10


class Parent(NamedTuple):
    """The pool's prefix or IP range."""

    path: str
    subnet: Block
    vrf_id: int | None


def address_of(row: Row, field: str = "address") -> int:
    return parse_cidr(row[field])[1]


def span_of(row: Row) -> Span:
    """Return the addresses of a prefix or an IP range."""
    if "prefix" in row:
        return parse_cidr(row["prefix"])[0].span
    return Span(address_of(row, "start_address"), address_of(row, "end_address"))


def vrf_of(row: Row) -> Row:
    return row["vrf"] or {}


def cidr(subnet: Block, address: int | None = None) -> str:
    return f"{format_address(subnet.first if address is None else address)}/{subnet.prefix_length}"


def common_fields(spec: NetBoxSpec, parent: Parent, token: str) -> Row:
    """Return what is set on everything that is created for a claim."""
    return {
        "vrf": parent.vrf_id,
        "description": marks.describe(token),
        "tenant": _reference(spec.tenant) if spec.tenant else None,
        "tags": [_reference(tag) for tag in spec.tags],
    }


def _reference(text: str) -> int | Row:
    """Return a reference to a tenant or tag. An id needs no permission to view the object; a slug does."""
    return int(text) if text.isascii() and text.isdigit() else {"slug": text}
