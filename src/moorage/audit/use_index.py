"""The uses of addresses in a snapshot, and where the allocator counts them."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from moorage.addresses import Block, Holdings, SpanSet
from moorage.api import metal3_data
from moorage.api.claims import Address
from moorage.api.clusters import Cluster
from moorage.api.meta import Movable
from moorage.api.metal3_data import Metal3Data
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.findings import Subject
from moorage.audit.read.snapshot import Snapshot, grouped
from moorage.consumers import metal3, uses
from moorage.consumers.lineage import lineage_of
from moorage.consumers.scope import CountedUse, Given, UseScope, concerns_every_namespace
from moorage.consumers.uses import Use
from moorage.kube.objects import Kind
from moorage.pools.pool import NetworkScope, Pool
from moorage.pools.withheld import GivenGateway


class UseIndex:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._scopes: dict[str, UseScope] = {}
        self._counted: dict[Use, list[CountedUse]] = {}
        machines = snapshot.all(kinds.MACHINE)
        self._machines = grouped(((machine.namespace, machine.cluster_name), machine) for machine in machines)
        users = [user for kind in (kinds.MACHINE, kinds.SET) for user in snapshot.all(kind)]
        users += filter(self._is_another_providers, snapshot.addresses)
        shown: list[Use] = []
        for cluster in snapshot.all(kinds.CLUSTER):
            shown += uses.uses_of(cluster, self._machines.get(cluster.object_key, ()))
        shown += [use for user in users for use in uses.uses_of(user)]
        self.networks = [use for use in shown if use.is_a_network]
        """The pod and service networks of Clusters. They are apart from `all`, since most concern no pool."""
        self.all = [use for use in shown if not use.is_a_network]
        self.all += [use for data in snapshot.all(metal3_data.DATA) for use in self._rendered_by(data)]

    def on(self, block: Block) -> list[Use]:
        """Return the uses that overlap the block, in any network."""
        return list(self._by_block.overlapping(block))

    def in_namespace(self, namespace: str) -> list[Use]:
        return self._by_namespace.get(namespace, [])

    def user(self, use: Use) -> Movable:
        """Return the Cluster, Machine, set or Metal3Data that shows the use."""
        found: Movable = self._snapshot.get(Subject.of_use(use).group_kind, use.namespace, use.name)
        return found

    def is_hosted(self, cluster: Cluster) -> bool:
        return uses.is_hosted(cluster, self._machines.get(cluster.object_key, ()))

    def is_on_a_node(self, found: Iterable[Use]) -> bool:
        """Whether a Machine reports the address of one of these uses, in the same cluster."""
        places = {(use.namespace, use.cluster, use.block) for use in found}
        nodes = (use for block in {block for *_, block in places} for use in self.on(block) if use.kind == uses.MACHINE)
        return any((use.namespace, use.cluster, use.block) in places for use in nodes)

    def counted(self, use: Use) -> list[CountedUse]:
        """Return the use once for each network in which it counts."""
        if use not in self._counted:
            scope, given = self._scope_of(use.namespace), list(self._given(use))
            self._counted[use] = scope.count(use, given, partial(lineage_of, self._snapshot))
        return self._counted[use]

    def counts_for(self, use: Use, pool: Pool, host_bits: int = 0) -> bool:
        """Whether the use keeps the pool from giving a block of this size that overlaps it."""
        return any(counted.counts_for(pool, host_bits) for counted in self.counted(use))

    def counts_in(self, use: Use, network: str) -> bool:
        """Whether the use keeps its address from every pool of the network."""
        return any(counted.network == network and counted.counts_for_all for counted in self.counted(use))

    def networks_on(self, block: Block) -> list[Use]:
        """Return the pod and service networks that overlap the block, in any network."""
        return list(self._networks_by_block.overlapping(block))

    def is_elsewhere(self, use: Use, network: str) -> bool:
        """Whether the use seems to be another site's, since its namespace has that subnet only in other networks."""
        near = (pool for pool in self._pools_near(use.block) if pool.key.namespace == use.namespace)
        sites = {pool.network for pool in near if _is_on_its_wire(pool, use.block)}
        return bool(sites) and network not in sites and all(given.network != network for given in self._given(use))

    def may_be_in(self, use: Use, network: str) -> bool:
        """Whether a use that does not count in the network may be in it. Another site with the same range is not."""
        if self.counts_in(use, network) or NetworkScope.behind(network) is NetworkScope.NAMESPACE:
            return False
        return not self.is_elsewhere(use, network)

    def pools_with(self, block: Block) -> list[Pool]:
        """Return the pools that hand the address out, in any network."""
        return [pool for pool in self._pools_near(block) if pool.layout and pool.layout.addresses.meets(block.span)]

    def pools_withholding(self, use: Use) -> list[Pool]:
        """Return the pools on the use's wire that keep its address back, those of its own namespace first."""
        scope = self._scope_of(use.namespace)
        near = (pool for pool in self._pools_near(use.block) if pool.withholding.all.meets(use.block.span))
        found = [pool for pool in near if scope.includes(pool) and not self.is_elsewhere(use, pool.network)]
        return sorted(found, key=lambda pool: pool.key.namespace != use.namespace)

    def pool_that_gave_as_gateway(self, use: Use) -> PoolKey | None:
        """Return a pool on the use's wire whose addresses came with this one as their gateway. It may be gone."""
        pools = self._snapshot.pools
        for gateway in self._given_gateways.get(use.block.first, ()):
            pool = pools.get(gateway.pool)
            is_near = self._scope_of(use.namespace).includes(pool) if pool else self.counts_in(use, gateway.network)
            if is_near and not self.is_elsewhere(use, gateway.network):
                return gateway.pool
        return None

    def has_a_subnet_with(self, block: Block, network: str) -> bool:
        """Whether a pool shows that the network has the subnet that the address is in."""
        return any(pool.network == network and _is_on_its_wire(pool, block) for pool in self._pools_near(block))

    def is_of_an_unknown_pool(self, address: Address) -> bool:
        return address.named_pool not in self._snapshot.pools and self._is_another_providers(address)

    def _scope_of(self, namespace: str) -> UseScope:
        if namespace not in self._scopes:
            snapshot, pools = self._snapshot, [*self._own_pools.get(namespace, ()), *self._shared_pools]
            self._scopes[namespace] = UseScope.of(namespace, snapshot.labels_of(namespace), snapshot.scope, pools)
        return self._scopes[namespace]

    def _given(self, use: Use) -> Iterator[Given]:
        """Yield where the use's namespace was given its address. Where Moorage does not run, IPAddresses tell."""
        snapshot = self._snapshot
        for block in (use.block.within(bits) for bits in self._sizes if bits >= use.block.host_bits):
            for record in snapshot.records_with(block):
                if record.claim.namespace == use.namespace and not record.is_pending:
                    yield Given(record.spec.network, None if record.state.held else snapshot.claim_of(record))
            for address in snapshot.addresses_with(block):
                if address.namespace == use.namespace and not self._is_another_providers(address):
                    claim = None if snapshot.is_orphan(address) else snapshot.claims.get(address.claim)
                    yield Given(snapshot.network_of(address), claim)

    def _pools_near(self, block: Block) -> list[Pool]:
        """Return a few pools, among which are all whose ranges, subnets or gateways meet the block."""
        return [self._pools[position] for position in sorted(self._pools_by_extent.overlapping(block))]

    def _rendered_by(self, data: Metal3Data) -> list[Use]:
        snapshot = self._snapshot
        template = snapshot.get(metal3_data.DATA_TEMPLATE, *data.template_key)
        rendered = metal3.rendered_by(data, template, lambda name: snapshot.secrets.get((data.namespace, name)))
        return uses.uses_of_data(data, rendered.values())

    def _is_another_providers(self, address: Address) -> bool:
        return address.named_pool[:2] not in self._served_kinds

    @cached_property
    def _served_kinds(self) -> set[Kind]:
        """The kinds of pool that Moorage serves here. Where it does not run, those that it would."""
        pools = {key for key, pool in self._snapshot.pools.items() if pool.stamped_network}
        pools |= {record.pool for record in self._snapshot.records}
        return {key.group_kind for key in pools} or set(kinds.POOLS)

    @cached_property
    def _given_gateways(self) -> dict[int | None, list[GivenGateway]]:
        return grouped((gateway.address, gateway) for gateway in sorted(self._snapshot.pools.given_gateways))

    @cached_property
    def _pools(self) -> list[Pool]:
        return list(self._snapshot.pools.values())

    @cached_property
    def _pools_by_extent(self) -> Holdings[int]:
        """The position of each pool in `_pools`, under the smallest block with all the addresses that it names."""
        index: Holdings[int] = Holdings()
        for position, pool in enumerate(self._pools):
            kept = pool.withholding.gateways | pool.withholding.preallocated
            if extent := pool.written | (pool.extent or SpanSet()) | kept:
                first, last = extent.bounds
                bits = (first ^ last).bit_length()
                index.add(Block(first >> bits << bits, bits), position)
        return index

    @cached_property
    def _own_pools(self) -> dict[str, list[Pool]]:
        return grouped((pool.key.namespace, pool) for pool in self._pools if not concerns_every_namespace(pool))

    @cached_property
    def _shared_pools(self) -> list[Pool]:
        return list(filter(concerns_every_namespace, self._pools))

    @cached_property
    def _sizes(self) -> set[int]:
        """Of the blocks that have been given."""
        blocks = [record.block for record in self._snapshot.records]
        blocks += [address.block for address in self._snapshot.addresses]
        return {block.host_bits for block in blocks if block}

    @cached_property
    def _by_namespace(self) -> dict[str, list[Use]]:
        return grouped((use.namespace, use) for use in self.all)

    @cached_property
    def _by_block(self) -> Holdings[Use]:
        return _by_block(self.all)

    @cached_property
    def _networks_by_block(self) -> Holdings[Use]:
        return _by_block(self.networks)


def _is_on_its_wire(pool: Pool, block: Block) -> bool:
    return any(part and part.meets(block.span) for part in (pool.extent, pool.written, pool.withholding.gateways))


def _by_block(found: list[Use]) -> Holdings[Use]:
    holdings: Holdings[Use] = Holdings()
    for use in found:
        holdings.add(use.block, use)
    return holdings
