"""Chooses a free address. NetBox's own choice knows of no gateway, and of little that people have set aside."""

from collections.abc import Iterator

from moorage.addresses import Span, SpanSet, format_address
from moorage.backends.interface import Request
from moorage.backends.netbox.api import PAGE_SIZE
from moorage.backends.netbox.rows import address_of
from moorage.backends.netbox.space import Space, unused_in

_FEWEST_OFFERS = 20
"""NetBox cuts its offers at its MAX_PAGE_SIZE without saying so. That is taken to be no less than this."""


class Chooser:
    """Remembers the addresses that NetBox has offered and then refused, and tries them last.

    A custom validator causes that. So does a host that was entered with another mask, up to NetBox 4.5.
    """

    def __init__(self) -> None:
        self._refused: dict[int, None] = {}
        """The one that was refused longest ago comes first."""

    def note_refusal(self, address: int) -> None:
        self._refused.pop(address, None)
        self._refused[address] = None

    def choose(self, space: Space, request: Request, *, may_retry: bool) -> int | None:
        open_to_it = space.open_to(request)
        passed_over = (SpanSet([space.parent.span]) - open_to_it).size + len(self._refused)
        limit = min(PAGE_SIZE, 2 * _FEWEST_OFFERS + passed_over)
        rows = space.parent.api.call("GET", f"{space.parent.path}/available-ips", limit=str(limit))
        offered = SpanSet.of_addresses(map(address_of, rows))
        span = space.parent.span
        seen = SpanSet([span if len(rows) < _FEWEST_OFFERS else Span(span.first, offered.bounds.last)])
        refused = SpanSet.of_addresses(self._refused)
        # What is no longer offered was only lost in a race.
        for address in _each(refused & (seen - offered)):
            del self._refused[address]

        retries = SpanSet()
        for free in self._free(space, open_to_it - (seen - offered), offered, is_doubted=refused.overlaps(offered)):
            for address in _each(free - refused):
                if not request.is_taken(format_address(address)):
                    return address
            retries |= free & refused
        again = (address for address in self._refused if may_retry and retries.covers(Span(address, address)))
        return next((address for address in again if not request.is_taken(format_address(address))), None)

    @staticmethod
    def _free(space: Space, addresses: SpanSet, offered: SpanSet, *, is_doubted: bool) -> Iterator[SpanSet]:
        """Yield the free ones. Some releases offer an address that is in use with another mask."""
        if not is_doubted:
            yield addresses & offered
        yield from unused_in(space.parent, addresses if is_doubted else addresses - offered)


def _each(addresses: SpanSet) -> Iterator[int]:
    return (address for first, last in addresses for address in range(first, last + 1))
