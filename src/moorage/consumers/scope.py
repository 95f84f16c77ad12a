"""Where a use counts. Tenants can write uses, and other sites have the same private ranges, so that is not everywhere.

The allocator, pool status and the audit all decide it here.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from moorage.addresses import Block, SpanSet
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.references import PoolKey
from moorage.consumers import uses
from moorage.consumers.lineage import Lineage
from moorage.consumers.uses import Use
from moorage.pools.pool import NetworkScope, Pool


class CountedUse(NamedTuple):
    network: str
    use: Use
    ignored_by: frozenset[PoolKey] = frozenset()
    """The pools of the network that have its address, and shut its namespace out."""
    is_for_blocks: bool = False
    """Whether it is a hand-picked pod or service network."""

    @property
    def counts_for_all(self) -> bool:
        """Whether it keeps its address from every claim in the network."""
        return not (self.ignored_by or self.is_for_blocks)

    def counts_for(self, pool: Pool, host_bits: int = 0) -> bool:
        """Whether it keeps the pool from giving a block of this size that overlaps it."""
        if pool.network != self.network or pool.key in self.ignored_by:
            return False
        # Many clusters have a default network such as 192.168.0.0/16, which says nothing about a pool inside it.
        return not self.is_for_blocks or (host_bits > 0 and pool.surrounds(self.use.block))


class Given(NamedTuple):
    """A namespace has, or has had, a use's address from a pool in this network."""

    network: str
    claim: Claim | None
    """None if the claim is gone."""


class _Range(NamedTuple):
    pool: PoolKey
    network: str
    addresses: SpanSet | None
    """None if they may be any."""

    def meets(self, block: Block) -> bool:
        return self.addresses is None or self.addresses.meets(block.span)


@dataclass(frozen=True)
class UseScope:
    """Where one namespace's uses count. It rests on labels and pools alone, so no claim's coming or going ends it."""

    networks: frozenset[str]
    """Its pinned or default network, and those of its own pools."""
    shared: tuple[_Range, ...]
    """The global pools in other networks that allow it."""
    closed: tuple[_Range, ...]
    """The pools that shut it out."""

    @classmethod
    def of(cls, namespace: str, labels: Mapping[str, str] | None, scope: NetworkScope, pools: Iterable[Pool]) -> Self:
        pinned = (labels or {}).get(keys.NETWORK)
        networks = set(filter(None, [pinned or scope.default_for(namespace)]))
        shared, closed = [], []
        for pool in pools:
            if pool.key.namespace == namespace:
                networks.add(pool.network)
            if shuts_out(pool, labels):
                closed.append(_Range(pool.key, pool.network, pool.addresses))
            elif pool.key.is_cluster_scoped and not pinned:
                shared.append(_Range(pool.key, pool.network, pool.addresses))
        return cls(frozenset(networks), tuple(part for part in shared if part.network not in networks), tuple(closed))

    def includes(self, pool: Pool) -> bool:
        """Whether the namespace's uses count for the pool, unless their own claims back them elsewhere."""
        if any(part.pool == pool.key for part in self.closed):
            return False
        return pool.network in self.networks or any(part.pool == pool.key for part in self.shared)

    def count(self, use: Use, given: Sequence[Given], lineage_of: Callable[[Claim], Lineage]) -> list[CountedUse]:
        """Return the use once for each network in which it counts.

        It always counts where its namespace was given the address, so that it keeps a hold there whatever has become
        of the pool or its limits. If that was for the user's own claim, it counts nowhere else.
        """
        had_in = {network for network, _ in given}
        others = {*self.networks, *(part.network for part in self.shared if part.meets(use.block))} - had_in
        if others or len(had_in) > 1:
            backed_in = {network for network, claim in given if claim and is_backed_by(use, lineage_of(claim))}
            if backed_in:
                had_in, others = backed_in, set()
        counted = [CountedUse(network, use) for network in sorted(had_in)]
        for network in sorted(others):
            ignored_by = frozenset(
                part.pool for part in self.closed if part.network == network and part.meets(use.block)
            )
            counted.append(CountedUse(network, use, ignored_by, use.is_a_network))
        return counted


def shuts_out(pool: Pool, namespace_labels: Mapping[str, str] | None) -> bool:
    return pool.limits.excludes(namespace_labels)


def concerns_every_namespace(pool: Pool) -> bool:
    """Whether the pool has a part in the scope of other namespaces than its own."""
    return pool.key.is_cluster_scoped or pool.limits.allowed_namespaces is not None


def is_backed_by(use: Use, claim: Lineage) -> bool:
    """Whether a claim with this lineage, which has the address in the use's namespace, has it for that user."""
    if use.kind == uses.MACHINE and claim.machine:
        return claim.machine.name == use.name
    if any((owner.kind, owner.name) == (use.kind, use.name) for owner in claim.owners):
        return True
    if claim.cluster is None or claim.cluster != use.cluster:
        return False
    # A cluster's nodes report its virtual IP. A control plane of one node may have its node's address as the endpoint.
    return claim.machine is None or (use.kind == uses.CLUSTER and claim.machine.is_control_plane)
