"""What a pool keeps from claims, and how far that binds the other pools of its network."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

from moorage.addresses import AddressError, SpanSet, parse_address
from moorage.api.references import PoolKey, name_seen_from


class Role(StrEnum):
    GATEWAY = "the gateway of"
    GIVEN_GATEWAY = "still the gateway of addresses from"
    PREALLOCATED = "pre-allocated by"
    RESERVED = "reserved by"
    EXCLUDED = "excluded by"


class Withheld(NamedTuple):
    """Addresses that a pool must not give, although its own spec would."""

    by: PoolKey
    """Another pool, or an AddressReservation."""
    role: Role
    addresses: SpanSet

    def seen_from(self, namespace: str) -> str:
        return f"{self.role} {name_seen_from(namespace, self.by)}"

    def __str__(self) -> str:
        return f"{self.role} {self.by}"


class GivenGateway(NamedTuple):
    """The gateway that came with an address. Its machine goes on using it, whatever becomes of the pool."""

    network: str
    pool: PoolKey
    text: str

    @classmethod
    def of(cls, network: str, pool: PoolKey, gateway: str | None) -> Self | None:
        """Return None for a prefix pool's, which keeps no block from being given."""
        return cls(network, pool, gateway) if gateway and not pool.gives_prefixes else None

    @property
    def address(self) -> int | None:
        with contextlib.suppress(AddressError):
            return parse_address(self.text)
        return None


@dataclass(frozen=True)
class Withholding:
    """What one pool's spec keeps back, as far as that can be read. It binds also while the pool gives nothing."""

    gateways: SpanSet
    preallocated: SpanSet
    excluded: SpanSet
    addresses: SpanSet | None
    """Its entries without its gateways and exclusions. None if the spec does not tell."""

    @cached_property
    def all(self) -> SpanSet:
        return self.gateways | self.preallocated | self.excluded

    def binding(self, other: "Withholding") -> Iterator[tuple[Role, SpanSet]]:
        """Yield what another pool of the network must not give, by role.

        That pool's own pre-allocations are served unless they are a gateway: to exclude such an address elsewhere is
        the usual way to keep it for them.
        """
        yield Role.GATEWAY, self.gateways - other.gateways
        yield Role.PREALLOCATED, self.preallocated - other.preallocated
        if self.excluded and self.shares_with(other):
            yield Role.EXCLUDED, self.excluded - other.preallocated

    def shares_with(self, other: "Withholding") -> bool:
        """Whether the other pool has an address of this one's. If not, an exclusion here may be what makes room for it.

        A pool none of whose entries can be read may have any. An outside system that keeps its ranges to itself is
        taken to have none, since it could otherwise give nothing from a range that was excluded for it.
        """
        return other.addresses is not None and (self.addresses is None or self.addresses.overlaps(other.addresses))
