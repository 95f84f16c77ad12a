"""The pools of a cluster: which of them have an address in common, and what they withhold from each other."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from moorage.addresses import Block, Holdings, SpanSet
from moorage.api.references import PoolKey
from moorage.api.reservations import AddressReservation
from moorage.api.shares import SharedRange
from moorage.pools.pool import Pool
from moorage.pools.ranges import Range, ranges_of
from moorage.pools.sharing import Sharing, sharing_of
from moorage.pools.withheld import GivenGateway, Role, Withheld


class Pools(dict[PoolKey, Pool]):
    """Call `edited` after any change but one to a pool's status."""

    def __init__(
        self,
        pools: Iterable[Pool] = (),
        shared_ranges: Iterable[SharedRange] = (),
        reservations: Iterable[AddressReservation] = (),
    ) -> None:
        super().__init__()
        self._reservations = {reservation.name: reservation for reservation in reservations}
        self._shared_ranges = {shared.name: shared for shared in shared_ranges}
        self.given_gateways: Counter[GivenGateway] = Counter()
        """With how many addresses each was given. Change it through `count_gateway`."""
        self._givers: dict[tuple[str, int], list[PoolKey]] = {}
        """The same gateways by network and address, since many pools may have given one."""
        self._forget_layouts()
        for pool in pools:
            self._renew(pool)

    def edited(self, before: Pool | None, key: PoolKey) -> list[PoolKey]:
        """Take in that a pool came, went or changed. Return the other pools that may now give more, or less."""
        self._forget_layouts()
        if after := self.get(key):
            self._renew(after)
        if _withholding_of(before) == _withholding_of(after):
            return []
        return self._renewed(lambda other: any(_reaches(pool, other) for pool in (before, after) if pool))

    def count_gateway(self, gateway: GivenGateway, change: int) -> list[PoolKey]:
        """Count an address with this gateway in or out. Return the pools that may now give more, or less."""
        before = self.given_gateways.pop(gateway, 0)
        if after := before + change:
            self.given_gateways[gateway] = after
        if (before and after) or (address := gateway.address) is None:
            return []
        givers = self._givers.setdefault((gateway.network, address), [])
        if after:
            givers.append(gateway.pool)
        else:
            givers.remove(gateway.pool)
        if not givers:
            del self._givers[gateway.network, address]
        return self._renewed(lambda pool: pool.network == gateway.network and _may_give(pool, address))

    def shared_range_changed(self, old: SharedRange | None, new: SharedRange | None) -> list[PoolKey]:
        """Take in that a SharedRange came, went or changed. Return the pools that may now give more, or less."""
        if old:
            del self._shared_ranges[old.name]
        if new:
            self._shared_ranges[new.name] = new
        return self._renewed(lambda pool: any(_concerns(shared, pool) for shared in (old, new) if shared))

    def reservation_changed(self, old: AddressReservation | None, new: AddressReservation | None) -> list[PoolKey]:
        """Take in that a reservation came, went or changed. Return the pools that may now give more, or less."""
        if old:
            del self._reservations[old.name]
        if new:
            self._reservations[new.name] = new
        return self._renewed(lambda pool: any(_reserved_in(pool, each) for each in (old, new) if each))

    def _renewed(self, is_reached: Callable[[Pool], bool]) -> list[PoolKey]:
        reached = list(filter(is_reached, self.values()))
        for pool in reached:
            self._renew(pool)
        return [pool.key for pool in reached]

    def _sharing_of(self, pool: Pool) -> Sharing:
        return sharing_of(pool.network, pool.own_range, self._shared_ranges.values())

    def _renew(self, pool: Pool) -> None:
        """Store a copy of the pool that has yet to work out what it offers."""
        self[pool.key] = replace(pool, ask_network=self._withheld_from, ask_ranges=self._sharing_of)

    def _forget_layouts(self) -> None:
        self._neighbours: dict[PoolKey, list[PoolKey]] = {}
        self._ranges: list[Range] | None = None
        self._ranges_by_block: Holdings[Range] | None = None
        self._bounds: list[tuple[int, int, PoolKey]] | None = None
        self._withholding: list[tuple[int, int, PoolKey]] | None = None

    def handing_out(self, network: str | None, block: Block) -> list[PoolKey]:
        """Return the pools in the network, or in any, that hand out some of the block."""
        if self._bounds is None:
            laid_out = ((key, pool.layout.addresses) for key, pool in self.items() if pool.layout)
            self._bounds = [(*addresses.bounds, key) for key, addresses in laid_out if addresses]
        first, last = span = block.span
        near = (self[key] for lowest, highest, key in self._bounds if lowest <= last and first <= highest)
        in_network = (pool for pool in near if network in (None, pool.network))
        return [pool.key for pool in in_network if pool.layout and pool.layout.addresses.meets(span)]

    def ranges(self) -> list[Range]:
        if self._ranges is None:
            self._ranges = ranges_of(self.values())
        return self._ranges

    def ranges_at(self, block: Block) -> list[Range]:
        """Return the ranges, in any network, that have some of the block."""
        if self._ranges_by_block is None:
            self._ranges_by_block = Holdings()
            for found in self.ranges():
                for part in found.addresses.blocks():
                    self._ranges_by_block.add(part, found)
        return list({found.pools: found for found in self._ranges_by_block.overlapping(block)}.values())

    def neighbours(self, pool: Pool) -> list[PoolKey]:
        """Return the pools that may compete with this one for an address, itself included."""
        if pool.key not in self._neighbours:
            self._neighbours[pool.key] = self._find_neighbours(pool)
        return self._neighbours[pool.key]

    def equals_a_rebuild(self) -> bool:
        if any(pool.withheld != self._withheld_from(pool) for pool in self.values()):
            return False
        if any(pool.sharing != self._sharing_of(pool) for pool in self.values()):
            return False
        return all(self._find_neighbours(self[key]) == known for key, known in self._neighbours.items())

    def _withheld_from(self, pool: Pool) -> list[Withheld]:
        """Return what is withheld from the pool, in the order of the roles."""
        if self._withholding is None:
            withholding = ((key, other.withholding.all) for key, other in self.items())
            self._withholding = [(*addresses.bounds, key) for key, addresses in withholding if addresses]
        own = pool.withholding.addresses
        first, last = own.bounds if own else (0, math.inf)
        near = (self[key] for lowest, highest, key in self._withholding if lowest <= last and first <= highest)
        found = []
        for other in (other for other in near if _reaches(other, pool)):
            for role, addresses in other.withholding.binding(pool.withholding):
                if part := addresses if own is None else addresses & own:
                    found.append(Withheld(other.key, role, part))
        for (network, address), givers in self._givers.items():
            if network == pool.network and _may_give(pool, address):
                found.append(Withheld(min(givers), Role.GIVEN_GATEWAY, SpanSet.of_addresses([address])))
        for reservation in self._reservations.values():
            if part := _reserved_in(pool, reservation):
                found.append(Withheld(reservation.key, Role.RESERVED, part))
        return sorted(found, key=lambda part: (list(Role).index(part.role), part.by, part.addresses.bounds))

    def _find_neighbours(self, pool: Pool) -> list[PoolKey]:
        return sorted(key for key, other in self.items() if key == pool.key or pool.overlaps(other))


def _withholding_of(pool: Pool | None) -> object:
    return pool and (pool.network, pool.wanted_network, pool.withholding)


def _reaches(pool: Pool, other: Pool) -> bool:
    """Whether the pool keeps back an address that the other may have. While it changes network, it binds both."""
    if pool.key == other.key or other.network not in (pool.network, pool.wanted_network):
        return False
    kept, addresses = pool.withholding.all, other.withholding.addresses
    return bool(kept) if addresses is None else kept.overlaps(addresses)


def _concerns(shared: SharedRange, pool: Pool) -> bool:
    if shared.spec.network != pool.network:
        return False
    return bool(shared.governed(pool.own_range)) or shared.own.overlaps(pool.own_range)


def _reserved_in(pool: Pool, reservation: AddressReservation) -> SpanSet:
    if reservation.spec.network != pool.network:
        return SpanSet()
    own = pool.withholding.addresses
    return reservation.addresses if own is None else reservation.addresses & own


def _may_give(pool: Pool, address: int) -> bool:
    own, span = pool.withholding, Block(address).span
    return (own.addresses is None or own.addresses.meets(span)) and not own.gateways.meets(span)
