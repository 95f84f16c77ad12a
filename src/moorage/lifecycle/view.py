"""The cluster as the caches show it."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Address, Claim, Dialect
from moorage.api.clusters import Cluster
from moorage.api.records import RECORDS, AddressRecord, record_name
from moorage.api.references import ClaimKey, PoolKey
from moorage.kube.cache import Cache, Index
from moorage.kube.client import Client
from moorage.kube.objects import KubeObject, ObjectKey
from moorage.kube.secrets import SECRET_NAMES
from moorage.lifecycle.settings import Settings
from moorage.pools.installed import Installed
from moorage.pools.kind import Marks
from moorage.pools.outside import OutsideKind
from moorage.pools.pool import Pool

T = TypeVar("T", bound=KubeObject)
K = TypeVar("K", bound=Hashable)


def _index(caches: Iterable[Cache[T]], key_of: Callable[[T], K | None]) -> Index[K, T]:
    index = Index(key_of)
    for cache in caches:
        cache.on_change.append(index.update)
    return index


def _contested_name(record: AddressRecord) -> ClaimKey | None:
    """The IPAddress that a record's claim has or will have, unless it is simply named after the claim."""
    name = record.spec.assignment.address_name
    return None if record.state.held or name == record.claim.name else record.claim._replace(name=name)


def secret_of(record: AddressRecord) -> ObjectKey | None:
    return (record.pool.namespace, record.outside.access.secret) if record.is_token else None


class View:
    """It covers every namespace even under `--namespace`: an address in use anywhere is in use."""

    def __init__(self, client: Client, installed: Installed, settings: Settings) -> None:
        self._settings = settings
        self._kinds = {(kind.resource.group, kind.resource.kind): kind for kind in installed.kinds}
        self.outside_kinds = {name: kind for name, kind in self._kinds.items() if isinstance(kind, OutsideKind)}
        self._neighbours: dict[PoolKey, list[PoolKey]] = {}
        self.dialects: dict[str, Dialect] = {each.claims.kind: each for each in installed.dialects}

        self.records = Cache(client, RECORDS)
        self.claims = {kind: Cache(client, each.claims) for kind, each in self.dialects.items()}
        self.addresses = {kind: Cache(client, each.addresses) for kind, each in self.dialects.items()}
        self.pool_objects = {kind.resource.kind: Cache(client, kind.resource) for kind in installed.kinds}
        self.clusters = Cache(client, installed.clusters) if installed.clusters else None
        self.secrets = Cache(client, SECRET_NAMES, label=keys.CREDENTIALS)
        """Only the metadata, of only those that we protect. Nothing waits for it, so it is not among `caches`."""
        self.pools: dict[PoolKey, Pool] = {}

        claims, addresses = self.claims.values(), self.addresses.values()
        self.records_by_claim = _index([self.records], lambda each: None if each.is_token else each.claim)
        self.records_by_pool = _index([self.records], lambda each: None if each.is_token else each.pool)
        self.tokens_by_claim = _index([self.records], lambda each: each.claim if each.is_token else None)
        self.tokens_by_pool = _index([self.records], lambda each: each.pool if each.is_token else None)
        self.tokens_by_secret = _index([self.records], secret_of)
        self.records_by_address_name = _index([self.records], _contested_name)
        self.addresses_by_claim = _index(addresses, lambda each: each.claim if self.serves(each) else None)
        self.addresses_by_pool = _index(addresses, lambda each: each.pool if self.serves(each) else None)
        self.claims_by_pool = _index(claims, lambda claim: claim.pool if self.serves(claim) else None)
        self.claims_by_cluster = _index(
            claims, lambda claim: (claim.namespace, claim.cluster_name) if claim.cluster_name else None
        )

    @property
    def caches(self) -> list[Cache[Any]]:
        optional = [self.clusters] if self.clusters else []
        groups = (self.pool_objects, self.claims, self.addresses)
        return [self.records, *optional, *(cache for group in groups for cache in group.values())]

    def serves(self, each: Claim | Address) -> bool:
        kind = self._kinds.get(each.pool[:2])
        return kind is not None and (each.KIND if isinstance(each, Claim) else each.CLAIM_KIND) in kind.marks

    def serves_pool(self, pool: PoolKey) -> bool:
        return pool[:2] in self._kinds

    def is_outside(self, pool: PoolKey) -> bool:
        return pool[:2] in self.outside_kinds

    def is_in_use(self, pool: PoolKey) -> bool:
        return bool(self.addresses_by_pool.count(pool)) or any(claim.block for claim in self.claims_by_pool[pool])

    def pools_using(self, secret: ObjectKey) -> list[Pool]:
        pools = self.pools.values()
        return [pool for pool in pools if pool.access and (pool.key.namespace, pool.access.secret) == secret]

    def in_scope(self, key: ClaimKey) -> bool:
        """Whether `--serve`, `--namespace` and `--watch-filter` leave this name to this operator."""
        if key.kind not in self.dialects or self._settings.namespace not in ("", key.namespace):
            return False
        wanted = self._settings.watch_filter
        claim = self.claim(key) if wanted else None
        return claim is None or claim.metadata.labels.get(keys.WATCH_FILTER) == wanted

    def claim(self, key: ClaimKey) -> Claim | None:
        cache = self.claims.get(key.kind)
        return cache.get(key.namespace, key.name) if cache else None

    def cluster(self, namespace: str, name: str | None) -> Cluster | None:
        return self.clusters.get(namespace, name) if self.clusters and name else None

    def record(self, network: str, block: Block) -> AddressRecord | None:
        return self.records.get("", record_name(network, block))

    def records_of(self, claim: Claim) -> list[AddressRecord]:
        """The records that name this very claim, by UID."""
        return [record for record in self.records_by_claim[claim.key] if record.claim_uid == claim.uid]

    def tokens_of(self, claim: Claim) -> list[AddressRecord]:
        return [token for token in self.tokens_by_claim[claim.key] if token.claim_uid == claim.uid]

    def holder_of(self, record: AddressRecord) -> Claim | None:
        claim = self.claim(record.claim)
        return claim if claim and claim.uid == record.claim_uid else None

    def names_in(self, pool: PoolKey) -> list[ClaimKey]:
        """Every claim name that has to do with the pool, oldest claim first."""
        claims = sorted(self.claims_by_pool[pool], key=lambda c: (c.metadata.creation_timestamp, c.revision))
        names = [claim.key for claim in claims]
        names += [address.claim for address in self.addresses_by_pool[pool]]
        names += [record.claim for record in (*self.records_by_pool[pool], *self.tokens_by_pool[pool])]
        return list(dict.fromkeys(names))

    def marks_for(self, claim: Claim) -> Marks:
        return self._kinds[claim.pool[:2]].marks[claim.KIND]

    def address_labels(self, claim: Claim) -> dict[str, str]:
        return self._kinds[claim.pool[:2]].address_labels(claim)

    def neighbours(self, pool: Pool) -> list[PoolKey]:
        """The pools that may compete with this one for an address, itself included."""
        if pool.key not in self._neighbours:
            found = [key for key, other in self.pools.items() if key == pool.key or pool.overlaps(other)]
            self._neighbours[pool.key] = sorted(found)
        return self._neighbours[pool.key]

    def forget_neighbours(self) -> None:
        self._neighbours.clear()
