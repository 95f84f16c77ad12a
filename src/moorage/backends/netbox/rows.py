"""Reads and writes the fields that NetBox's addresses, prefixes and IP ranges share."""

from moorage.addresses import Block, Span, SpanSet, format_address, parse_cidr
from moorage.backends import marks
from moorage.backends.netbox.api import Row
from moorage.backends.netbox.spec import NetBoxSpec

ADDRESSES, PREFIXES, RANGES = "ip-addresses", "prefixes", "ip-ranges"
FIELDS = {
    ADDRESSES: "id,vrf,description,address,custom_fields,assigned_object_id",
    PREFIXES: "id,vrf,description,prefix,status,is_pool",
    RANGES: "id,vrf,description,start_address,end_address,status,mark_populated,mark_utilized",
}
MOST_RACES_LOST = 10


def address_of(row: Row, field: str = "address") -> int:
    return parse_cidr(row[field])[1]


def span_of(row: Row) -> Span:
    """Return the addresses of a prefix or an IP range."""
    if "prefix" in row:
        return parse_cidr(row["prefix"])[0].span
    return Span(address_of(row, "start_address"), address_of(row, "end_address"))


def subnet_in(row: Row) -> Block:
    """Return a prefix, or the subnet that the mask of an IP range stands for."""
    return parse_cidr(row.get("prefix") or row["start_address"])[0]


def status_of(row: Row) -> str:
    return str(row["status"]["value"])


def vrf_of(row: Row) -> Row:
    return row["vrf"] or {}


def vrf_id_of(row: Row) -> int | None:
    return vrf_of(row).get("id")


def in_vrf(vrf_id: int | None) -> dict[str, str]:
    """Return the filter for one VRF, or for the global table."""
    return {"vrf_id": str(vrf_id or "null")}


def title_of(row: Row) -> str:
    """Name an address, a prefix or an IP range for a person who will look it up."""
    if "start_address" in row:
        what = f"IP range {SpanSet([span_of(row)])}"
    else:
        what = f"prefix {row['prefix']}" if "prefix" in row else f"IP address {row['address']}"
    return f"{what} (id {row['id']})"


def cidr(subnet: Block, address: int | None = None) -> str:
    return f"{format_address(subnet.first if address is None else address)}/{subnet.prefix_length}"


def cover_of(span: Span) -> Block:
    """Return the smallest CIDR that has all of the span."""
    return Block(span.first).within((span.first ^ span.last).bit_length())


def common_fields(spec: NetBoxSpec, vrf_id: int | None, token: str) -> Row:
    """Return what is set on everything that is created for a claim."""
    return {
        "vrf": vrf_id,
        "description": marks.describe(token),
        "tenant": _reference(spec.tenant) if spec.tenant else None,
        "tags": [_reference(tag) for tag in spec.tags],
        "custom_fields": dict(spec.custom_fields),
    }


def _reference(text: str) -> int | Row:
    """Return a reference to a tenant or tag. An id needs no permission to view the object; a slug does."""
    return int(text) if text.isascii() and text.isdigit() else {"slug": text}
