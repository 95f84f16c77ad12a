"""Which addresses of the pool are Moorage's to give, and which of those NetBox has no entry for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from moorage.addresses import Block, Span, SpanSet, parse_address
from moorage.backends.errors import Misconfigured
from moorage.backends.interface import Request
from moorage.backends.netbox.api import Forbidden, Row
from moorage.backends.netbox.parent import Parent, ranges_meeting
from moorage.backends.netbox.rows import (
    ADDRESSES,
    address_of,
    cidr,
    cover_of,
    span_of,
    status_of,
    title_of,
)
from moorage.backends.netbox.spec import NetBoxSpec
from moorage.backends.netbox.subnet import hosts_of, subnet_for

_EXAMPLES = 3
_MOST_CIDRS_IN_A_QUERY = 24


@dataclass(frozen=True)
class Space:
    parent: Parent
    subnet: Block
    hosts: SpanSet
    """What a machine can have, and the spec does not exclude."""
    set_aside: Sequence[Row]
    """The prefixes and IP ranges inside, whatever they are marked as. Blocks are among them."""
    surrounding: Sequence[Row]
    """An IP range that has the whole prefix, and no mark that says that its addresses are spoken for."""

    @classmethod
    def survey(cls, spec: NetBoxSpec, parent: Parent) -> "Space":
        try:
            subnet, prefixes = subnet_for(spec, parent), parent.prefixes_inside()
            # NetBox allows no range inside another.
            ranges = () if parent.is_range else ranges_meeting(parent.api, parent.span, parent.table)
        except Forbidden as error:
            why = "Moorage must view prefixes and IP ranges, to pass over what is set aside"
            raise Misconfigured(f"{error}. {why}") from None
        surrounding = [row for row in ranges if span_of(row).covers(parent.span) and not _is_marked(row)]
        set_aside = [*prefixes, *(row for row in ranges if row not in surrounding)]
        return cls(parent, subnet, hosts_of(spec, parent, subnet) - spec.excluded, set_aside, surrounding)

    def open_to(self, request: Request, own: Sequence[Row] = ()) -> SpanSet:
        """Return what the request may get, if it is not in use. `own` are the parts of its own block."""
        hosts = SpanSet([self.parent.span]) if request.lost else self.hosts
        drained = () if request.address else (Span(*map(parse_address, bounds)) for bounds in request.drained)
        return hosts - SpanSet([*drained, *(span_of(row) for row in self.set_aside if row not in own)])

    def what_is_set_aside(self, span: Span) -> str:
        """Name the largest prefixes and ranges that have any of these addresses."""
        rows = [row for row in self.set_aside if span_of(row).meets(span)]
        rows.sort(key=lambda row: span_of(row).first - span_of(row).last)
        more = f" and {len(rows) - _EXAMPLES} more" if len(rows) > _EXAMPLES else ""
        return ", ".join(map(title_of, rows[:_EXAMPLES])) + more

    def why_full(self) -> str:
        named = self.what_is_set_aside(self.parent.span)
        return f", beside what is set aside as {named}" if named else ""


def unused_in(parent: Parent, addresses: SpanSet) -> Iterator[SpanSet]:
    """Yield those of the addresses that NetBox has no entry for, in parts, and read no more than is asked for.

    NetBox lists addresses in order, so a page shows the gaps between its first row and its last. The last page comes
    second, because pools fill from the bottom.
    """
    if not addresses:
        return
    bounds = addresses.bounds
    cidrs = list(SpanSet([bounds]).blocks())
    if len(cidrs) > _MOST_CIDRS_IN_A_QUERY:
        cidrs = [cover_of(bounds)]
    query = {"fields": "id,address", **parent.table}

    def gaps(page: Row, is_first: bool) -> SpanSet:
        used = SpanSet.of_addresses(map(address_of, page["results"]))
        first = bounds.first if is_first or not used else used.bounds.first
        last = used.bounds.last if page["next"] else bounds.last
        return (
            SpanSet(addresses.within(Span(first, last))) - used if first <= last and (used or is_first) else SpanSet()
        )

    page = parent.api.page(ADDRESSES, 0, parent=list(map(cidr, cidrs)), **query)
    yield gaps(page, is_first=True)
    if page["next"]:
        offset = page["count"] - len(page["results"])
        yield gaps(parent.api.page(ADDRESSES, offset, parent=list(map(cidr, cidrs)), **query), is_first=False)
        rows = parent.api.rows(ADDRESSES, parent=cidr(cover_of(bounds)), **query)
        yield addresses - SpanSet.of_addresses(map(address_of, rows))


def _is_marked(row: Row) -> bool:
    return bool(status_of(row) != "active" or row.get("mark_populated") or row.get("mark_utilized"))
