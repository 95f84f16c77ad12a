"""The entries of all AddressReservations, by their addresses."""

from collections.abc import Iterable
from functools import cached_property

from moorage.addresses import Block, Holdings, SpanSet, is_ipv4
from moorage.api.reservations import AddressReservation, Reserved
from moorage.pools.pool import Pool


class ReservedIndex:
    def __init__(self, reservations: Iterable[AddressReservation]) -> None:
        self.objects = sorted(reservations, key=lambda reservation: reservation.name)

    @cached_property
    def all(self) -> list[Reserved]:
        """In the order of their addresses. IPv4 comes first."""
        entries = (one for reservation in self.objects for one in reservation.reserved())
        return sorted(entries, key=lambda one: (not is_ipv4(one.span.first), one.span))

    def on(self, block: Block, network: str | None = None) -> list[Reserved]:
        """Return the entries that have some of the block, in the network or in any."""
        near = (each for each in self.objects if network in (None, each.spec.network))
        if not any(reservation.addresses.meets(block.span) for reservation in near):
            return []
        found = (self.all[position] for position in sorted(set(self._positions.overlapping(block))))
        return [one for one in found if network in (None, one.reservation.spec.network)]

    def in_pool(self, pool: Pool) -> list[Reserved]:
        """Return the entries that lie in the pool's own entries, as far as its spec tells those."""
        positions = {position for block in pool.written.blocks() for position in self._positions.overlapping(block)}
        found = (self.all[position] for position in sorted(positions))
        return [one for one in found if one.reservation.spec.network == pool.network]

    @cached_property
    def _positions(self) -> Holdings[int]:
        index: Holdings[int] = Holdings()
        for position, one in enumerate(self.all):
            for block in SpanSet([one.span]).blocks():
                index.add(block, position)
        return index
