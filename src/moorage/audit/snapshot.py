"""All that bears on addresses in one cluster."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from moorage.addresses import Block
from moorage.api.address_sets import SETS, AddressSet
from moorage.api.claims import Address, Claim
from moorage.api.clusters import Cluster
from moorage.api.records import RECORDS, AddressRecord
from moorage.api.references import ClaimKey, PoolKey
from moorage.kube.client import Client
from moorage.kube.objects import ObjectKey
from moorage.pools.installed import Installed
from moorage.pools.pool import NetworkScope, Pool


@dataclass(frozen=True)
class Snapshot:
    pools: dict[PoolKey, Pool]
    claims: dict[ClaimKey, Claim]
    addresses: list[Address]
    records: list[AddressRecord]
    tokens: list[AddressRecord]
    clusters: dict[ObjectKey, Cluster]
    sets: list[AddressSet]
    known_kinds: set[tuple[str, str]]

    def address_shown_by(self, claim: Claim) -> Address | None:
        address = self._addresses_by_name.get((claim.KIND, claim.namespace, claim.address_name))
        return address if address and address.claim == claim.key else None

    def records_of(self, claim: ClaimKey, block: Block | None) -> list[AddressRecord]:
        return self._records_by_holding.get((claim, block), [])

    def tokens_of(self, claim: Claim) -> list[AddressRecord]:
        return self._tokens_by_holder.get(claim.uid, [])

    def network_of(self, address: Address) -> str | None:
        if pool := self.pools.get(address.pool):
            return pool.network
        return next((record.spec.network for record in self.records_of(address.claim, address.block)), None)

    def is_paused(self, claim: Claim) -> bool:
        pool = self.pools.get(claim.pool)
        cluster = self.clusters.get((claim.namespace, claim.cluster_name or ""))
        return claim.paused or bool(cluster and cluster.paused) or bool(pool and self.is_pool_paused(pool))

    def is_pool_paused(self, pool: Pool) -> bool:
        cluster = self.clusters.get((pool.key.namespace, pool.object.cluster_name or ""))
        return pool.object.paused or bool(cluster and cluster.paused)

    @cached_property
    def _addresses_by_name(self) -> dict[tuple[str, str, str | None], Address]:
        return {(address.CLAIM_KIND, *address.object_key): address for address in self.addresses}

    @cached_property
    def _tokens_by_holder(self) -> dict[str, list[AddressRecord]]:
        grouped = defaultdict(list)
        for token in self.tokens:
            grouped[token.claim_uid].append(token)
        return grouped

    @cached_property
    def _records_by_holding(self) -> dict[tuple[ClaimKey, Block | None], list[AddressRecord]]:
        grouped = defaultdict(list)
        for record in self.records:
            grouped[record.claim, record.block].append(record)
        return grouped


async def take_snapshot(client: Client, installed: Installed, scope: NetworkScope = NetworkScope.CLUSTER) -> Snapshot:
    """Kinds are listed one after another, so work under way shows as findings that do not last."""
    known = {(kind.resource.group, kind.resource.kind) for kind in installed.kinds}
    pools = [
        Pool.read(kind, pool, scope) for kind in installed.kinds for pool in (await client.list(kind.resource)).items
    ]
    claims: list[Claim] = []
    addresses: list[Address] = []
    for dialect in installed.dialects:
        claims += (await client.list(dialect.claims)).items
        addresses += (await client.list(dialect.addresses)).items
    clusters = (await client.list(installed.clusters)).items if installed.clusters else []
    records = (await client.list(RECORDS)).items if installed.has_records else []
    return Snapshot(
        pools={pool.key: pool for pool in pools},
        claims={claim.key: claim for claim in claims},
        addresses=addresses,
        records=[record for record in records if not record.is_token],
        tokens=[record for record in records if record.is_token],
        clusters={cluster.object_key: cluster for cluster in clusters},
        sets=(await client.list(SETS)).items if installed.address_sets else [],
        known_kinds=known,
    )
