"""Finds the pool's prefix or IP range in NetBox, and the prefixes and ranges in and around it."""

from collections.abc import Sequence
from dataclasses import dataclass

from moorage.addresses import Block, Span, format_address, is_ipv4
from moorage.backends.errors import Misconfigured
from moorage.backends.netbox.api import Api, Row
from moorage.backends.netbox.rows import (
    FIELDS,
    PREFIXES,
    RANGES,
    cidr,
    cover_of,
    in_vrf,
    span_of,
    status_of,
    vrf_id_of,
    vrf_of,
)
from moorage.backends.netbox.spec import NetBoxSpec

_VRF_KEYS = ("name", "rd", "id")
"""In the order in which they are tried."""
_SMALL_RANGE = 1024


@dataclass(frozen=True)
class Parent:
    api: Api
    row: Row
    vrf_ids: frozenset[int | None]
    """Every VRF that has the same prefix or range. None is the global table."""

    @classmethod
    def look_up(cls, api: Api, spec: NetBoxSpec) -> "Parent":
        """Look up the pool's prefix or IP range. It is not cached, because it may be deleted and made anew.

        The VRF is matched here instead of in the query, which needs no permission.
        """
        span = spec.span
        path = RANGES if spec.range else PREFIXES
        query = {"start_address": format_address(span.first)} if spec.range else {"prefix": cidr(cover_of(span))}
        rows = [row for row in api.rows(path, fields=FIELDS[path], **query) if span_of(row) == span]
        found = _in_vrf_named(rows, spec.vrf)
        table = f"VRF {spec.vrf!r}" if spec.vrf else "the global table"
        if not found:
            elsewhere = f". It has one in {_tables(rows)}; if it has moved, edit spec.vrf" if rows else ""
            raise Misconfigured(f"NetBox has no {spec.title} in {table}, or the token may not view it{elsewhere}")
        if len(set(map(vrf_id_of, found))) > 1:
            advice = "name one by its route distinguisher or its id"
            raise Misconfigured(f"NetBox has {spec.title} in more than one {table}: {_tables(found)}; {advice}")
        # Copies in one VRF share their addresses, so any will do.
        return cls(api, min(found, key=is_container), frozenset(map(vrf_id_of, rows)))

    @property
    def is_range(self) -> bool:
        return "start_address" in self.row

    @property
    def path(self) -> str:
        return f"{RANGES if self.is_range else PREFIXES}/{int(self.row['id'])}"

    @property
    def span(self) -> Span:
        return span_of(self.row)

    @property
    def vrf_id(self) -> int | None:
        return vrf_id_of(self.row)

    @property
    def table(self) -> dict[str, str]:
        """The filter for what NetBox counts as inside. A container in the global table spans every VRF."""
        return {} if self.vrf_id is None and is_container(self.row) else in_vrf(self.vrf_id)

    def prefixes_inside(self) -> Sequence[Row]:
        """Return the prefixes that have some of its addresses, but not all."""
        rows = self.api.rows(PREFIXES, fields=FIELDS[PREFIXES], within=cidr(cover_of(self.span)), **self.table)
        return [row for row in rows if span_of(row).meets(self.span) and not span_of(row).covers(self.span)]

    def prefixes_around(self) -> Sequence[Row]:
        """Return the prefixes that have all of its addresses, smallest first."""
        query = {"contains": cidr(cover_of(self.span)), **in_vrf(self.vrf_id)}
        rows = self.api.rows(PREFIXES, fields=FIELDS[PREFIXES], **query)
        around = [row for row in rows if span_of(row).covers(self.span)]
        return sorted(around, key=lambda row: (cover_of(span_of(row)).host_bits, is_container(row)))


def ranges_meeting(api: Api, span: Span, table: dict[str, str]) -> Sequence[Row]:
    """Return the IP ranges that have any of these addresses. NetBox's filters miss one that straddles an edge."""
    query = {"fields": FIELDS[RANGES], "family": "4" if is_ipv4(span.first) else "6", **table}
    page = api.page(RANGES, 0, **query)
    rows = page["results"]
    if page["next"]:
        # A range that reaches in from outside is either large, or lies nearby.
        everything = Block(span.first).within(Block(span.first).prefix_length)
        nearby = Span(max(span.first - _SMALL_RANGE, everything.first), min(span.last + _SMALL_RANGE, everything.last))
        large = api.rows(RANGES, size__gt=str(_SMALL_RANGE), **query)
        rows = {row["id"]: row for row in (*api.rows(RANGES, parent=cidr(cover_of(nearby)), **query), *large)}.values()
    return [row for row in rows if span_of(row).meets(span)]


def is_container(row: Row) -> bool:
    return status_of(row) == "container"


def _in_vrf_named(rows: Sequence[Row], text: str) -> Sequence[Row]:
    if not text:
        return [row for row in rows if not row["vrf"]]
    matches = ([row for row in rows if str(vrf_of(row).get(key) or "") == text] for key in _VRF_KEYS)
    return next(filter(None, matches), [])


def _tables(rows: Sequence[Row]) -> str:
    def named(vrf: Row) -> str:
        distinguisher = f"route distinguisher {vrf['rd']!r}, " if vrf.get("rd") else ""
        return f"VRF {vrf['name']!r} ({distinguisher}id {vrf['id']})" if vrf else "the global table"

    return " and ".join(dict.fromkeys(named(vrf_of(row)) for row in rows))
