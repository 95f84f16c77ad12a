"""What the IPAM controller knows, for reading only. Every decision is made from this and the time.

It covers every namespace even under `--namespace`: an address in use anywhere is in use.
"""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar, cast

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.clusters import Cluster
from moorage.api.groups import AddressPoolGroup
from moorage.api.handovers import RangeHandover
from moorage.api.meta import Departure
from moorage.api.pools import PoolObject
from moorage.api.records import AddressRecord, GivenTo, Token, record_name
from moorage.api.references import ClaimKey, PoolKey
from moorage.api.shares import SharedRange, is_taken_share
from moorage.consumers.lineage import HOST, SET, Lineage, Objects, lineage_of
from moorage.consumers.uses import Use
from moorage.controllers.ipam.allocator.held import HeldSummary
from moorage.controllers.ipam.allocator.index import Occupancy
from moorage.controllers.ipam.allocator.quota import Tally
from moorage.kube.namespaces import Namespace
from moorage.kube.objects import Kind, KubeObject
from moorage.pools.installed import Installed
from moorage.pools.pool import Pool
from moorage.pools.ranges import Range
from moorage.records.holds import keepers_for, lost_holder, waits_for_its_machine
from moorage.runtime.index import Cache, Index, index_of
from moorage.settings import Settings

K = TypeVar("K")


class Records:
    """The records of addresses. Tokens are apart."""

    def __init__(self, cache: Cache[AddressRecord]) -> None:
        def index(key_of: Callable[[AddressRecord], K | None]) -> Index[K, AddressRecord]:
            return index_of([cache], lambda record: None if isinstance(record, Token) else key_of(record))

        self._cache = cache
        self.by_claim = index(lambda record: record.claim)
        self.by_pool = index(lambda record: record.pool)
        self.by_tenant = index(lambda record: (record.pool, record.spec.claim.namespace))
        self.by_address_name = index(_contested_name)
        self.waiting = index(lambda record: record.claim.namespace if _waits_for_a_user(record) else None)
        """By namespace, the held records whose fate a Machine or a Cluster can change."""
        self.by_lost_holder = index(lambda record: lost.claim.uid or None if (lost := lost_holder(record)) else None)
        """By the UID of the claim that was given the address after the backup that etcd was restored from."""
        self.held = index(lambda record: record.pool if record.state.held else None)

    def at(self, network: str, block: Block) -> AddressRecord | None:
        return self._cache.get("", record_name(network, block))

    def named(self, name: str) -> AddressRecord | None:
        return self._cache.get("", name)

    def is_unreadable(self, network: str, block: Block) -> bool:
        return bool(self._cache.undecodable) and ("", record_name(network, block)) in self._cache.undecodable

    def of(self, claim: Claim) -> list[AddressRecord]:
        """Return the records that name this very claim, by UID."""
        return [record for record in self.by_claim[claim.key] if record.claim_uid == claim.uid]


class Tokens:
    def __init__(self, cache: Cache[AddressRecord]) -> None:
        def index(key_of: Callable[[Token], K | None]) -> Index[K, Token]:
            tokens = index_of([cache], lambda record: key_of(record) if isinstance(record, Token) else None)
            return cast(Index[K, Token], tokens)

        self._cache = cache
        self.by_claim = index(lambda token: token.claim)
        self.by_pool = index(lambda token: token.pool)
        self.by_secret = index(lambda token: token.secret)
        self.pending = index(lambda token: token.pool if token.is_pending else None)

    def named(self, name: str) -> Token | None:
        return record if isinstance(record := self._cache.get("", name), Token) else None

    def of(self, claim: Claim) -> list[Token]:
        return [token for token in self.by_claim[claim.key] if token.claim_uid == claim.uid]


class Claims:
    def __init__(self, caches: Mapping[str, Cache[Claim]], installed: Installed) -> None:
        self._caches, every = caches, caches.values()
        self.by_pool = index_of(every, lambda claim: claim.named_pool if installed.serves(claim) else None)
        """A claim on a group is filed under the group until it has a member."""
        self.by_group = index_of(every, lambda claim: claim.pool_ref if claim.pool_ref.is_a_group else None)
        self.by_cluster = index_of(every, lambda claim: (claim.namespace, claim.cluster_name))
        self.by_namespace = index_of(every, lambda claim: claim.namespace)
        self.arriving = index_of(every, lambda claim: claim.named_pool if _brings_a_binding(claim) else None)
        """By pool, those that were bound under another UID, and have yet to be served."""
        self.taken_shares = index_of(every, _taken_share)
        self.by_request = index_of(every, lambda claim: None if claim.block else claim.requested_address)
        self.by_block_length = index_of(every, _block_request)

    def get(self, key: ClaimKey) -> Claim | None:
        cache = self._caches.get(key.kind)
        return cache.get(key.namespace, key.name) if cache else None

    def __iter__(self) -> Iterator[Claim]:
        return (claim for cache in self._caches.values() for claim in cache)


class Addresses:
    """The IPAddresses. Only those of the pools that are served are indexed."""

    def __init__(self, caches: Mapping[str, Cache[Address]], installed: Installed, installation: str) -> None:
        self._caches, every = caches, caches.values()
        self.by_claim = index_of(every, lambda address: address.claim if installed.serves(address) else None)
        self.by_pool = index_of(every, lambda address: address.named_pool if installed.serves(address) else None)
        self.foreign = index_of(
            every, lambda address: address.named_pool if _is_foreign(address, installation) else None
        )
        """By pool, those that another installation made."""

    def named(self, claim: ClaimKey, name: str) -> Address | None:
        """Return the IPAddress of this name in the claim's namespace and dialect, whoever's it is."""
        return self._caches[claim.kind].get(claim.namespace, name)

    def __iter__(self) -> Iterator[Address]:
        return (address for cache in self._caches.values() for address in cache)


class Arriving(Protocol):
    """The side of `Arrivals` that reads."""

    def closes(self, place: PoolKey, namespace: str) -> bool: ...

    def limit_in(self, place: PoolKey) -> float: ...

    def __contains__(self, place: PoolKey) -> bool: ...

    def __bool__(self) -> bool: ...


class Consumers(Objects, Protocol):
    def has_keeper(self, uid: str) -> bool:
        """Whether an object with this UID exists, of a kind that stands for one machine."""

    def may_be_running(self, uid: str) -> bool:
        """Whether one does, and is not a Metal3Data that has yet to render anything."""


class Seen(NamedTuple):
    """What this process has seen happen, and no object stores. A restart forgets it, which errs on the safe side."""

    arrivals: Arriving
    """A restart works these out again."""
    arrived: Container[str]
    """The UIDs of the claims and IPAddresses that arrived lately."""
    departure: Callable[[str], Departure | None]
    """How the claim with this UID went."""
    keepers: Mapping[str, frozenset[str]]
    """For each claim that was forced out, by its UID, the UIDs of the objects that stood for its machine."""
    paused_clusters: Container[str]
    """The UIDs of the Clusters that are paused or marked for a move, or were in the last ten minutes."""
    pool_failure: Callable[[PoolKey], str | None]
    """What the API server said, if the requests for the pool keep failing."""
    refused_networks: Mapping[PoolKey, str]
    """For pools that cannot go to the network they are labelled with, what is in the way."""
    settling: Callable[[], float]
    """For how many more seconds other replicas may be writing back what they knew before a restore of etcd."""


@dataclass(frozen=True, eq=False)
class View:
    settings: Settings
    installed: Installed
    installation: str
    """The UID of this cluster's `kube-system` namespace."""
    records: Records
    tokens: Tokens
    claims: Claims
    addresses: Addresses
    pools: Mapping[PoolKey, Pool]
    pool_objects: Mapping[Kind, Cache[PoolObject]]
    neighbours: Callable[[Pool], list[PoolKey]]
    ranges: Callable[[], list[Range]]
    ranges_at: Callable[[Block], list[Range]]
    """Those that have any of the block, in whichever network."""
    shared_ranges: Cache[SharedRange]
    handovers_of: Callable[[Pool], list[RangeHandover]]
    """Those that offer any of the pool's addresses."""
    listing_clusters: Index[str, Cluster]
    """Those that list a management cluster's global ranges, by its installation."""
    departed_endpoints: Collection[RangeHandover]
    """Those that note the endpoint of a Cluster which is gone. It is yet to be judged whether that was moved."""
    groups: Cache[AddressPoolGroup] | None
    clusters: Cache[Cluster] | None
    clusters_in: Index[str, Cluster]
    """By namespace."""
    namespaces: Cache[Namespace]
    consumers: Consumers
    uses_shown_by: Callable[[str, str], Sequence[Use]]
    """By the namespace and the UID of the object that shows them."""
    index: Occupancy
    tally: Callable[[Pool, str], Tally]
    """What a namespace holds of a pool, as a quota counts it."""
    held: Callable[[PoolKey], HeldSummary]
    """The holds on a pool's addresses, through whichever pool they were given."""
    unread_namespaces: Collection[str]
    """Those that have a Metal3Data, and whose Secrets are not known."""
    unread_rendering: Callable[[Pool], tuple[KubeObject, str | None] | None]
    """A Metal3Data that has an unknown address of the pool, and what keeps its Secrets from being read."""
    seen: Seen

    def lineage_of(self, claim: Claim) -> Lineage:
        return lineage_of(self.consumers, claim)

    def consumers_of(self, claim: Claim) -> GivenTo:
        """Return what the claim's record is to say of its machine. A host keeps its address from Machine to Machine."""
        lineage = self.lineage_of(claim)
        address_set = owner.name if (owner := lineage.owner(SET)) else ""
        if not lineage.owners or lineage.owner(HOST):
            return GivenTo(lineage.names, address_set=address_set)
        cluster = self.cluster(claim.namespace, lineage.cluster) if lineage.machine else None
        return GivenTo(
            lineage.names, lineage.keepers, cluster.uid if cluster and not cluster.paused else "", address_set
        )

    def group(self, key: PoolKey) -> AddressPoolGroup | None:
        return self.groups.get(key.namespace, key.name) if self.groups and key.is_a_group else None

    def cluster(self, namespace: str, name: str | None) -> Cluster | None:
        return self.clusters.get(namespace, name) if self.clusters and name else None

    def labels_of(self, namespace: str) -> Mapping[str, str] | None:
        """Return the namespace's labels, or None if the cache lacks it."""
        found = self.namespaces.get("", namespace)
        return found.metadata.labels if found else None

    def in_scope(self, key: ClaimKey) -> bool:
        """Whether `--serve`, `--namespace` and `--watch-filter` leave this name to this operator."""
        if key.kind not in self.installed.dialect_of or not self.settings.covers(key.namespace):
            return False
        return (claim := self.claims.get(key)) is None or self.settings.selects(claim)

    def is_responsible_for(self, claim: Claim) -> bool:
        """Whether we serve the claim's pool, or gave it an address before it was edited to name another's."""
        if self.installed.serves(claim):
            return True
        kinds = {record.pool.kind for record in (*self.records.of(claim), *self.tokens.of(claim))}
        return any(kind.name in kinds or kind.name == claim.former_pool_kind for kind in self.installed.pool_kinds)

    def has_leftovers(self, key: ClaimKey) -> bool:
        """Whether a record or an IPAddress has this claim's name, and may not be the living claim's."""
        uid = claim.uid if (claim := self.claims.get(key)) else None
        if any(record.claim_uid != uid or not record.state.is_known for record in self.records.by_claim[key]):
            return True
        return any(uid not in address.claim_uids for address in self.addresses.by_claim[key])

    def holder_of(self, record: AddressRecord) -> Claim | None:
        claim = self.claims.get(record.claim)
        return claim if claim and claim.uid == record.claim_uid else None

    def origin_of(self, claim: Claim) -> PoolKey:
        """Return the pool that the claim's address came from, or if no record says so, the pool that it names."""
        pools = (pool for pool in self.committed_pools(claim) if pool.group_kind in self.installed.pool_kinds)
        return next(pools, claim.named_pool)

    def committed_pools(self, claim: Claim) -> list[PoolKey]:
        """Return the pools that, by the records, have given the claim an address or may have."""
        settled = (record for record in self.records.of(claim) if not record.is_pending)
        return [record.pool for record in (*self.tokens.of(claim), *settled)]

    def records_overlapping(self, network: str, block: Block) -> list[AddressRecord]:
        return list(filter(None, map(self.records.named, self.index.record_names(network, block))))

    def is_in_use(self, pool: PoolKey) -> bool:
        return bool(self.addresses.by_pool.count(pool)) or any(claim.block for claim in self.claims.by_pool[pool])

    def names_in(self, pool: PoolKey) -> list[ClaimKey]:
        """Return every claim name that has to do with the pool, oldest claim first."""
        left: Iterable[Address | AddressRecord] = (
            *self.addresses.by_pool[pool],
            *self.records.by_pool[pool],
            *self.tokens.by_pool[pool],
        )
        return list(dict.fromkeys([*oldest_first(self.claims.by_pool[pool]), *(holding.claim for holding in left)]))


def oldest_first(claims: Iterable[Claim]) -> list[ClaimKey]:
    ordered = sorted(claims, key=lambda claim: (claim.metadata.creation_timestamp, claim.revision))
    return [claim.key for claim in ordered]


def _taken_share(claim: Claim) -> Block | None:
    return claim.block if is_taken_share(claim.key, claim.named_pool) else None


def _waits_for_a_user(record: AddressRecord) -> bool:
    return record.state.held and (waits_for_its_machine(record) or bool(keepers_for(record)))


def _contested_name(record: AddressRecord) -> ClaimKey | None:
    """Return the IPAddress that a record's claim has or will have, unless it is simply named after the claim."""
    name = record.spec.assignment.address_name
    return None if record.state.held or name == record.claim.name else record.claim._replace(name=name)


def _brings_a_binding(claim: Claim) -> bool:
    """A binding that has the claim's own UID in it was made here. That is quicker to see than to decode it."""
    written = claim.metadata.annotations.get(keys.BINDING)
    return written is not None and not claim.address_name and claim.uid not in written


def _is_foreign(address: Address, installation: str) -> bool:
    return address.metadata.labels.get(keys.INSTALLATION, installation) != installation


def _block_request(claim: Claim) -> tuple[PoolKey, int] | None:
    return None if claim.prefix_length is None else (claim.named_pool, claim.prefix_length)
