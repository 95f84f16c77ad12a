"""The kinds and versions that one cluster serves."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from moorage.api.address_sets import AddressSet
from moorage.api.claims import Address, Claim, Dialect
from moorage.api.clusters import BareMetalHost, Cluster, Consumer, Machine
from moorage.api.groups import AddressPoolGroup
from moorage.api.handovers import HANDOVERS
from moorage.api.metal3_data import Metal3Data, Metal3DataTemplate
from moorage.api.pools import PoolObject
from moorage.api.records import RECORDS, crd_missing
from moorage.api.references import PoolKey
from moorage.api.reservations import AddressReservation
from moorage.api.shares import SHARED_RANGES
from moorage.kube.objects import Kind, KubeObject, Resource
from moorage.pools.kind import PoolKind, ProviderConventions
from moorage.pools.outside import OutsideKind


@dataclass(frozen=True)
class SetKinds:
    """What address sets work with."""

    dialect: Dialect
    consumers: tuple[Resource[Consumer], ...]
    ip_pools: Resource[PoolObject] | None = None
    """The only kind of pool that has DNS servers."""


@dataclass(frozen=True)
class UseKinds:
    """The kinds that show who uses which address, whichever provider serves them. Each has one version or none."""

    machines: tuple[Resource[Machine], ...] = ()
    vms: tuple[Resource[KubeObject], ...] = ()
    sets: tuple[Resource[AddressSet], ...] = ()
    addresses: tuple[Resource[Address], ...] = ()
    metal3_data: tuple[Resource[Metal3Data], ...] = ()
    data_templates: tuple[Resource[Metal3DataTemplate], ...] = ()


@dataclass(frozen=True)
class Installed:
    kinds: tuple[PoolKind, ...]
    dialects: tuple[Dialect, ...]
    clusters: Resource[Cluster] | None
    has_records: bool
    status_fields: Mapping[Kind, frozenset[str]]
    """By pool kind. The API server drops other fields, so writing them would never end."""
    address_sets: SetKinds | None = None
    uses: UseKinds = field(default_factory=UseKinds)
    groups: Resource[AddressPoolGroup] | None = None
    hosts: Resource[BareMetalHost] | None = None
    has_ranges: bool = False
    """Whether SharedRange and RangeHandover are served. A cluster on an earlier release lacks them."""
    has_history: bool = False
    reservations: tuple[Resource[AddressReservation], ...] = ()
    has_dns_endpoints: bool = False

    @property
    def missing_crd(self) -> str | None:
        """Say which CRD is missing without which no claim can be served safely, and how to install it."""
        if self.has_records and self.has_ranges:
            return None
        missing = f"{SHARED_RANGES.qualified_name} or {HANDOVERS.qualified_name}"
        return crd_missing(missing if self.has_records else RECORDS.qualified_name)

    @cached_property
    def pool_kinds(self) -> dict[Kind, PoolKind]:
        return {kind.resource.group_kind: kind for kind in self.kinds}

    @cached_property
    def outside_kinds(self) -> dict[Kind, OutsideKind]:
        return {name: kind for name, kind in self.pool_kinds.items() if isinstance(kind, OutsideKind)}

    @cached_property
    def dialect_of(self) -> dict[str, Dialect]:
        """By the kind of claim."""
        return {dialect.claims.kind: dialect for dialect in self.dialects}

    def serves(self, user: Claim | Address) -> bool:
        """Whether the claim or IPAddress is for a kind of pool that is served here, in a dialect that is."""
        kind = self.pool_kinds.get(user.named_pool.group_kind)
        claim_kind = user.KIND if isinstance(user, Claim) else user.CLAIM_KIND
        if kind is None:
            return user.named_pool.is_a_group and self.groups is not None and claim_kind in self.dialect_of
        return claim_kind in kind.conventions and claim_kind in self.dialect_of

    def is_outside(self, pool: PoolKey) -> bool:
        return pool.group_kind in self.outside_kinds

    def conventions_for(self, claim: Claim) -> ProviderConventions:
        return self.pool_kinds[claim.named_pool.group_kind].conventions[claim.KIND]

    def with_only(self, kinds: Collection[PoolKind]) -> "Installed":
        """Return a copy with only these pool kinds, and the dialects that they serve."""
        kept = tuple(kind for kind in self.kinds if kind in kinds)
        dialects = tuple(each for each in self.dialects if any(each.claims.kind in kind.conventions for kind in kept))
        return replace(self, kinds=kept, dialects=dialects)
