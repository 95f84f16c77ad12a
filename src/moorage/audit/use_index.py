"""The uses of addresses in a snapshot, and the networks in which the allocator counts them."""

from functools import cached_property

from moorage.addresses import Block, Holdings
from moorage.api import metal3_data
from moorage.api.claims import Address, Claim
from moorage.api.meta import Movable
from moorage.api.metal3_data import Metal3Data
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.findings import Subject
from moorage.audit.read.snapshot import Snapshot, grouped
from moorage.consumers import metal3, uses
from moorage.consumers.uses import Use
from moorage.kube.objects import Kind
from moorage.pools.pool import NetworkScope, Pool


class UseIndex:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._networks: dict[str, set[str]] = {}
        users = [user for kind in (kinds.CLUSTER, kinds.MACHINE, kinds.SET) for user in snapshot.all(kind)]
        users += filter(self._is_another_providers, snapshot.addresses)
        self.all = [use for user in users for use in uses.uses_of(user)]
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

    def networks_of(self, namespace: str) -> set[str]:
        """Return the networks in which the namespace's uses count."""
        if namespace not in self._networks:
            self._networks[namespace] = uses.networks_of(
                namespace,
                self._snapshot.labels_of(namespace),
                [*self._pools_by_namespace.get(namespace, ()), *self._pools_by_namespace.get("", ())],
                lambda key: self._claims_by_tenant.get((namespace, key), ()),
            )
        return self._networks[namespace]

    def may_be_in(self, use: Use, network: str) -> bool:
        """Whether a use that does not count in the network may be in it. Another site with the same range is not."""
        own = self.networks_of(use.namespace)
        if network in own or NetworkScope.behind(network) is NetworkScope.NAMESPACE:
            return False
        layouts = (pool.layout for pool in self._pools_near(use.block) if pool.network in own)
        return not any(layout and layout.subnets.meets(use.block.span) for layout in layouts)

    def pools_with(self, block: Block) -> list[Pool]:
        """Return the pools that hand the address out, in any network."""
        return [pool for pool in self._pools_near(block) if pool.layout and pool.layout.addresses.meets(block.span)]

    def is_of_an_unknown_pool(self, address: Address) -> bool:
        return address.named_pool not in self._snapshot.pools and self._is_another_providers(address)

    def _pools_near(self, block: Block) -> list[Pool]:
        """Return a few pools, among which are all whose ranges or subnets meet the block."""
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
    def _pools(self) -> list[Pool]:
        return list(self._snapshot.pools.values())

    @cached_property
    def _pools_by_extent(self) -> Holdings[int]:
        """The position of each pool in `_pools`, under the smallest block that contains its ranges and subnets."""
        index: Holdings[int] = Holdings()
        for position, pool in enumerate(self._pools):
            if pool.layout and (extent := pool.layout.addresses | pool.layout.subnets):
                first, last = extent.bounds
                bits = (first ^ last).bit_length()
                index.add(Block(first >> bits << bits, bits), position)
        return index

    @cached_property
    def _pools_by_namespace(self) -> dict[str, list[Pool]]:
        return grouped((pool.key.namespace, pool) for pool in self._pools)

    @cached_property
    def _claims_by_tenant(self) -> dict[tuple[str, PoolKey], list[Claim]]:
        return grouped(((claim.namespace, claim.named_pool), claim) for claim in self._snapshot.claims.values())

    @cached_property
    def _by_namespace(self) -> dict[str, list[Use]]:
        return grouped((use.namespace, use) for use in self.all)

    @cached_property
    def _by_block(self) -> Holdings[Use]:
        holdings: Holdings[Use] = Holdings()
        for use in self.all:
            holdings.add(use.block, use)
        return holdings
