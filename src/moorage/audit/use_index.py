"""The uses of addresses in a snapshot, and the networks in which the allocator counts them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from moorage.addresses import Block, Holdings
from moorage.api import metal3_data
from moorage.api.claims import Address, Claim
from moorage.api.metal3_data import Metal3Data
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.parties import Parties
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers import metal3, uses
from moorage.consumers.uses import Use
from moorage.kube.objects import Kind
from moorage.pools.pool import Pool


class UseIndex:
    """Each part is worked out when it is first asked for, so an index that nobody asks costs nothing."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.parties = Parties(snapshot)
        self._networks: dict[str, set[str]] = {}
        self._unclaimed: dict[str, list[Use]] = {}

    @cached_property
    def all(self) -> list[Use]:
        snapshot = self.snapshot
        subjects = [each for kind in (kinds.CLUSTER, kinds.MACHINE, kinds.SET) for each in snapshot.all(kind)]
        subjects += filter(self._is_another_providers, snapshot.addresses)
        found = [use for each in subjects for use in uses.uses_of(each)]
        return found + [use for data in snapshot.all(metal3_data.DATA) for use in self._rendered_by(data)]

    @cached_property
    def reported(self) -> list[Use]:
        """The uses of Clusters and Machines, but for those that their own claim holds.

        A node that reports its cluster's endpoint carries a virtual IP. The Cluster's use stands for it.
        """
        endpoints = {(use.namespace, use.name, use.block) for use in self.all if use.kind == uses.CLUSTER}
        return [
            use
            for use in self.all
            if use.kind == uses.CLUSTER
            or (use.kind == uses.MACHINE and (use.namespace, use.cluster, use.block) not in endpoints)
            if not any(self.parties.is_own(use, claim) for _, claim in self.claims_on(use.block))
        ]

    def on(self, block: Block) -> list[Use]:
        """Return the uses that overlap the block, in any network."""
        return list(self._by_block.overlapping(block))

    def networks_of(self, namespace: str) -> set[str]:
        if namespace not in self._networks:
            pools, labels = self.snapshot.pools.values(), self.snapshot.labels_of(namespace)
            self._networks[namespace] = uses.networks_of(
                namespace, labels, pools, lambda key: self._claims_by_tenant.get((namespace, key), ())
            )
        return self._networks[namespace]

    def networks_of_address(self, address: Address) -> set[str]:
        """Return the networks in which an IPAddress keeps its address from new claims."""
        if not self._is_another_providers(address):
            return {self.snapshot.network_of(address)}
        pool = self.snapshot.pools.get(address.named_pool)
        return self.networks_of(address.namespace) | ({pool.network} if pool else set())

    def counted_in(self, network: str) -> list[Use]:
        return self._by_network.get(network, [])

    def unclaimed_in(self, network: str) -> list[Use]:
        """Return the uses that count in the network, and whose address no claim holds there or for that user."""
        if network not in self._unclaimed:
            suspects = (use for use in self.counted_in(network) if use.kind != uses.ADDRESS)
            self._unclaimed[network] = [use for use in suspects if not self.is_claimed(use, network)]
        return self._unclaimed[network]

    def claims_on(self, block: Block) -> Iterator[tuple[Address, Claim]]:
        """Yield each claim that has the address, in any network, with its IPAddress."""
        for address in self.snapshot.addresses_covering(block):
            if (claim := self.snapshot.claims.get(address.claim)) and not self.snapshot.is_orphan(address):
                yield address, claim

    def pools_with(self, block: Block) -> list[Pool]:
        """Return the pools that hand the address out, in any network."""
        span = block.span
        return [pool for pool in self.snapshot.pools.values() if pool.layout and pool.layout.addresses.meets(span)]

    def against_freeing(self, network: str, block: Block | None, namespace: str, own: Address | None) -> list[Use]:
        """Return the uses that forbid freeing an address. Neither its `own` IPAddress nor a leaked one is a use."""
        if block is None:
            return []
        live = {(each.namespace, each.name) for each, _ in self.claims_on(block) if each is not own}
        return [
            use
            for use in self.on(block)
            if use.namespace == namespace or network in self.networks_of(use.namespace)
            if use.kind != uses.ADDRESS or (use.namespace, use.name) in live
        ]

    def unplaced(self, block: Block, network: str) -> list[Use]:
        """Return the uses of the address that do not count in the network, and yet may be on the same wire."""
        return [use for use in self.on(block) if use in self._reported and self.may_be_in(use, network)]

    def may_be_in(self, use: Use, network: str) -> bool:
        """Whether a use that does not count in the network may be in it. Another site with the same range is not."""
        own = self.networks_of(use.namespace)
        if network in own or network.startswith("namespace:"):
            return False
        layouts = (pool.layout for pool in self.snapshot.pools.values() if pool.network in own)
        return not any(layout and layout.subnets.meets(use.block.span) for layout in layouts)

    def is_claimed(self, use: Use, network: str) -> bool:
        snapshot, block = self.snapshot, use.block
        if use.kind in (uses.CLUSTER, uses.MACHINE) and use not in self._reported:
            return True
        for address in snapshot.addresses_covering(block):
            # What was rendered, or another provider's pool gave, belongs to whichever claim has it in that namespace.
            is_near = address.namespace == use.namespace and (
                use.kind in (uses.SET, uses.DATA) or address.named_pool not in snapshot.pools
            )
            if (is_near or snapshot.network_of(address) == network) and not snapshot.is_orphan(address):
                return True
        bound = snapshot.claims_by_binding.get(block, ())
        return any(snapshot.network_of_pool(each.named_pool) == network for each in bound)

    def _rendered_by(self, data: Metal3Data) -> list[Use]:
        snapshot, reference = self.snapshot, data.spec.template
        template = snapshot.get(metal3_data.DATA_TEMPLATE, reference.namespace or data.namespace, reference.name)
        rendered = metal3.rendered_by(data, template, lambda name: snapshot.secrets.get((data.namespace, name)))
        return uses.uses_of_data(data, rendered.values())

    def _is_another_providers(self, address: Address) -> bool:
        return address.named_pool[:2] not in self._served_kinds

    @cached_property
    def _served_kinds(self) -> set[Kind]:
        """The kinds of pool that Moorage serves here. Where it does not run, those that it would."""
        pools = {key for key, pool in self.snapshot.pools.items() if pool.stamped_network}
        pools |= {record.pool for record in self.snapshot.records}
        return {key.group_kind for key in pools} or set(kinds.POOLS)

    @cached_property
    def _claims_by_tenant(self) -> dict[tuple[str, PoolKey], list[Claim]]:
        grouped = defaultdict(list)
        for claim in self.snapshot.claims.values():
            grouped[claim.namespace, claim.named_pool].append(claim)
        return grouped

    @cached_property
    def _reported(self) -> set[Use]:
        return set(self.reported)

    @cached_property
    def _by_block(self) -> Holdings[Use]:
        holdings: Holdings[Use] = Holdings()
        for use in self.all:
            holdings.add(use.block, use)
        return holdings

    @cached_property
    def _by_network(self) -> dict[str, list[Use]]:
        grouped = defaultdict(list)
        for use in self.all:
            for network in self.networks_of(use.namespace):
                grouped[network].append(use)
        return grouped
