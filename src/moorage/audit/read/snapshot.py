"""All that bears on addresses in one cluster, as far as it could be read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from moorage.addresses import Block
from moorage.api import keys, metal3_data
from moorage.api.address_sets import AddressSet
from moorage.api.claims import Address, Claim
from moorage.api.clusters import BareMetalHost, Cluster, Machine
from moorage.api.groups import AddressPoolGroup
from moorage.api.handovers import RangeHandover
from moorage.api.meta import Movable
from moorage.api.metal3_data import RenderedSecret
from moorage.api.records import AddressRecord, Token
from moorage.api.references import ClaimKey, PoolKey
from moorage.api.shares import SharedRange
from moorage.audit import kinds
from moorage.audit.read.gaps import Gap
from moorage.audit.read.placeholders import StoredPlaceholder
from moorage.audit.reserved import ReservedIndex
from moorage.base import clock
from moorage.kube.objects import Kind, KubeObject, ObjectKey, OwnerReference
from moorage.pools.collection import Pools
from moorage.pools.pool import NetworkScope, Pool
from moorage.pools.withheld import GivenGateway

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Snapshot:
    def __init__(
        self,
        objects: Mapping[Kind, Sequence[Any]],
        unread: Mapping[Kind, Gap],
        scope: NetworkScope = NetworkScope.CLUSTER,
    ) -> None:
        """Index the objects. A kind in `objects` is there in full, unless `unread` says why it is not."""
        self.objects: dict[Kind, Sequence[Any]] = dict(objects)
        self.unread = dict(unread)
        self.scope = scope
        self.taken_at = clock.now()
        self.remarks: list[str] = []
        """Notes on what the audit could not cover, other than unread kinds."""
        self.confined_to = ""
        """The namespace, if only one could be read."""
        self.unread_files: list[str] = []
        self.is_from_files = False
        self.is_from_move = False
        """Whether clusterctl wrote the files. It paused every Cluster to do so, and left out what does not move."""
        self.secrets: dict[ObjectKey, RenderedSecret | None] = {}
        """The Secrets that were asked for. None for one that does not exist."""
        self.placeholders: list[StoredPlaceholder] = []

        self._by_name: dict[Kind, dict[ObjectKey, Any]] = {}
        stored = ((kind, pool) for name, kind in kinds.POOLS.items() for pool in self.all(name))
        pools = (Pool.read(kind, pool, scope, self.labels_of(pool.namespace)) for kind, pool in stored)
        self.shared_ranges: Sequence[SharedRange] = self.all(kinds.SHARED_RANGE)
        self.handovers: Sequence[RangeHandover] = self.all(kinds.HANDOVER)
        self.reserved = ReservedIndex(self.all(kinds.RESERVATION))
        self.pools = Pools(pools, self.shared_ranges, self.reserved.objects)
        self.claims: dict[ClaimKey, Claim] = {
            claim.key: claim for kind in kinds.CLAIMS.values() for claim in self.all(kind)
        }
        self.addresses: list[Address] = [address for kind in kinds.ADDRESSES.values() for address in self.all(kind)]
        self.records: list[AddressRecord] = []
        self.tokens: list[Token] = []
        for record in self.all(kinds.RECORD):
            if isinstance(record, Token):
                self.tokens.append(record)
            else:
                self.records.append(record)
        self.clusters: dict[ObjectKey, Cluster] = {cluster.object_key: cluster for cluster in self.all(kinds.CLUSTER)}
        self.groups: dict[PoolKey, AddressPoolGroup] = {group.key: group for group in self.all(kinds.GROUP)}
        self.sets: Sequence[AddressSet] = self.all(kinds.SET)
        for gateway in filter(None, dict.fromkeys(self._given_gateways())):
            self.pools.count_gateway(gateway, 1)

    def _given_gateways(self) -> Iterator[GivenGateway | None]:
        for record in self.records:
            yield GivenGateway.of(record.spec.network, record.pool, record.spec.assignment.gateway)
        for address in self.addresses:
            if pool := self.pools.get(address.named_pool):
                yield GivenGateway.of(pool.network, pool.key, address.assignment.gateway)

    def all(self, kind: Kind) -> Sequence[Any]:
        return self.objects.get(kind, ())

    def get(self, kind: Kind, namespace: str, name: str) -> Any:
        """Return the named object, or None. Like an owner reference, it also finds a cluster-scoped object."""
        if kind not in self.objects:
            return None
        if kind not in self._by_name:
            self._by_name[kind] = {found.object_key: found for found in self.objects[kind]}
        return self._by_name[kind].get((namespace, name)) or self._by_name[kind].get(("", name))

    def machines_with(self, namespace: str, infrastructure: str) -> Sequence[Machine]:
        return self._machines_by_infrastructure.get((namespace, infrastructure), ())

    def hosts_with(self, namespace: str, consumer: str) -> Sequence[BareMetalHost]:
        return self._hosts_by_consumer.get((namespace, consumer), ())

    def labels_of(self, namespace: str) -> Mapping[str, str] | None:
        """Return the namespace's labels, or None if it was not read."""
        found: KubeObject | None = self.get(kinds.NAMESPACE, "", namespace)
        return found.metadata.labels if found else None

    @property
    def filled_namespaces(self) -> set[str]:
        """Those whose placeholders are filled at admission."""
        return {space.name for space in self.all(kinds.NAMESPACE) if space.metadata.labels.get(keys.FILL) == "true"}

    def has(self, kind: Kind) -> bool:
        return kind in self.objects and kind not in self.unread

    def sees_all_holders(self, network: str) -> bool:
        """Whether an address in the network that has no holder here has none at all."""
        is_elsewhere_too = self.confined_to and NetworkScope.behind(network) is NetworkScope.CLUSTER
        needed = (*kinds.ADDRESSES.values(), kinds.RECORD, kinds.SHARED_RANGE, kinds.RESERVATION)
        return not is_elsewhere_too and self.unread.keys().isdisjoint(needed)

    def shows_the_sharing_of(self, pool: Pool) -> bool:
        """Whether no SharedRange of the pool is missing. Where files lack that kind, the pool's status names one."""
        conditions = pool.object.status.conditions if pool.object.status else ()
        names_one = any(kinds.SHARED_RANGE.name in (condition.message or "") for condition in conditions)
        return self.has(kinds.SHARED_RANGE) or not (names_one or kinds.SHARED_RANGE in self.unread)

    def why_not(self, kind: Kind) -> str:
        return str(self.unread.get(kind, f"the input has no {kind}"))

    def unchecked(self, what: str, *needed: Kind) -> list[str]:
        """Say that `what` was not checked, for each of these kinds that could not be read."""
        return [f"{what}: {self.unread[kind]}" for kind in needed if kind in self.unread]

    @property
    def cluster_uid(self) -> str | None:
        system: KubeObject | None = self.get(kinds.NAMESPACE, "", "kube-system")
        return (system.uid or None) if system else None

    def owner(self, dependent: KubeObject, reference: OwnerReference) -> KubeObject | None:
        found: KubeObject | None = self.get(reference.group_kind, dependent.namespace, reference.name)
        return found if found and found.uid == reference.uid else None

    def has_lost_its_owners(self, dependent: KubeObject) -> bool:
        owners = dependent.metadata.owner_references
        return bool(owners) and all(self._is_gone(dependent, owner) for owner in owners)

    def has_lost_its_metal3_data(self, claim: Claim) -> bool:
        """Whether the claim's owners are all Metal3Data, and all gone.

        Only that kind hands its claims down by mistake. The successor of any other may be using the address.
        """
        owners = claim.metadata.owner_references
        return self.has_lost_its_owners(claim) and all(owner.group_kind == metal3_data.DATA for owner in owners)

    def _is_gone(self, dependent: KubeObject, reference: OwnerReference) -> bool:
        kind = reference.group_kind
        if not self.has(kind):
            return False
        if namesake := self.get(kind, dependent.namespace, reference.name):
            return namesake.uid not in ("", reference.uid)
        # Files may have the kind for some namespaces only.
        return not self.is_from_files or (kind, dependent.namespace) in self._populated

    @cached_property
    def _populated(self) -> set[tuple[Kind, str]]:
        return {(kind, found.namespace) for kind, objects in self.objects.items() for found in objects}

    def address_shown_by(self, claim: Claim) -> Address | None:
        address = self.address_named(claim.KIND, claim.metadata.namespace, claim.address_name)
        return address if address and address.claim == claim.key else None

    def address_for(self, claim: Claim) -> Address | None:
        """Return the IPAddress that the claim shows. If its status is empty, as after a restore, one that names it."""
        if claim.address_name:
            return self.address_shown_by(claim)
        return next(iter(self.addresses_naming(claim)), None)

    def addresses_naming(self, claim: Claim) -> list[Address]:
        """Return the IPAddresses that name the claim and its pool."""
        return [
            address for address in self._addresses_by_claim.get(claim.key, ()) if address.named_pool == claim.named_pool
        ]

    def looks_restored(self, address: Address) -> bool:
        """Whether the address has no owner, as backup tools restore it. A leak still has its pool as an owner."""
        return not (address.metadata.owner_references or address.terminating)

    def is_orphan(self, address: Address) -> bool:
        """Whether no claim has the address, or can be about to."""
        if claim := self.claims.get(address.claim):
            shown = claim.address_name
            is_its = shown == address.metadata.name or claim.uid in address.claim_uids or claim.block == address.block
            # The replaced providers adopt by name.
            return not (is_its or (shown is None and claim.named_pool == address.named_pool))
        if self.has(kinds.CLAIMS[address.CLAIM_KIND]):
            return True
        # With no claims to look at, the garbage collector is the witness: it strips the reference to one that is gone.
        owners = address.metadata.owner_references
        return self.is_from_files and bool(owners) and all(owner.kind != address.CLAIM_KIND for owner in owners)

    def address_named(self, claim_kind: str, namespace: str, name: str | None) -> Address | None:
        return self._addresses_by_name.get((claim_kind, namespace, name))

    def addresses_with(self, block: Block | None) -> list[Address]:
        return self._addresses_by_block.get(block, []) if block else []

    def claim_of(self, record: AddressRecord) -> Claim | None:
        """Return the claim that the record was written for, and never a namesake."""
        claim = self.claims.get(record.claim)
        return claim if claim and claim.uid == record.claim_uid else None

    def address_of(self, record: AddressRecord) -> Address | None:
        return next((address for address in self.addresses_with(record.block) if address.claim == record.claim), None)

    def records_of(self, claim: ClaimKey, block: Block | None) -> list[AddressRecord]:
        return [record for record in self.records_with(block) if record.claim == claim]

    def records_with(self, block: Block | None) -> list[AddressRecord]:
        return self._records_by_block.get(block, [])

    def tokens_of(self, claim_uid: str) -> list[Token]:
        return self._tokens_by_holder.get(claim_uid, [])

    def pool_with(self, key: PoolKey, block: Block | None) -> PoolKey:
        """Return the pool itself, or for a group the member that has the block, if that can be told."""
        if not (key.is_a_group and block):
            return key
        members = filter(None, map(self.pools.get, self.groups[key].pools)) if key in self.groups else []
        having = [pool.key for pool in members if pool.layout and pool.layout.segment_of(block)]
        recorded = [record.pool for record in self.records_with(block) if record.claim.namespace == key.namespace]
        surest_first = [*(pool for pool in recorded if pool in having), *having, *recorded, key]
        return surest_first[0]

    def network_of_pool(self, key: PoolKey) -> str:
        if pool := self.pools.get(key):
            return pool.network
        # A pool that we cannot see may have a label, so nothing is compared with its addresses but its own.
        unseen = key.group_kind in kinds.POOLS and key.group_kind in self.unread
        return (NetworkScope.POOL if unseen else self.scope).network_of(key)

    def network_of(self, address: Address) -> str:
        records = () if address.named_pool in self.pools else self.records_of(address.claim, address.block)
        return records[0].spec.network if records else self.network_of_pool(address.named_pool)

    def is_paused(self, movable: Movable) -> bool:
        """Whether the object is paused by its own annotation, by its Cluster, or by its pool if it has one."""
        if movable.paused or (
            self._paused_clusters and (movable.namespace, movable.cluster_name) in self._paused_clusters
        ):
            return True
        return (
            bool(self._paused_pools)
            and isinstance(movable, (Claim, Address))
            and movable.named_pool in self._paused_pools
        )

    def is_moving_or_paused(self, movable: Movable) -> bool:
        return movable.marked_for_move or self.is_paused(movable)

    def is_pool_paused(self, key: PoolKey) -> bool:
        return key in self._paused_pools

    @cached_property
    def _addresses_by_block(self) -> dict[Block, list[Address]]:
        return grouped((address.block, address) for address in self.addresses if address.block)

    @cached_property
    def _machines_by_infrastructure(self) -> dict[ObjectKey, list[Machine]]:
        return grouped(
            ((machine.namespace, machine.infrastructure.name), machine) for machine in self.all(kinds.MACHINE)
        )

    @cached_property
    def _hosts_by_consumer(self) -> dict[ObjectKey, list[BareMetalHost]]:
        return grouped(((host.namespace, host.consumer.name), host) for host in self.all(kinds.HOST))

    @cached_property
    def _addresses_by_claim(self) -> dict[ClaimKey, list[Address]]:
        return grouped((address.claim, address) for address in self.addresses)

    @cached_property
    def _paused_clusters(self) -> set[tuple[str, str | None]]:
        return set() if self.is_from_move else {key for key, cluster in self.clusters.items() if cluster.paused}

    @cached_property
    def _paused_pools(self) -> set[PoolKey]:
        return {key for key, pool in self.pools.items() if self._pauses(pool)}

    def _pauses(self, pool: Pool) -> bool:
        return pool.object.paused or (pool.key.namespace, pool.object.cluster_name) in self._paused_clusters

    @cached_property
    def _addresses_by_name(self) -> dict[tuple[str, str, str | None], Address]:
        return {
            (address.CLAIM_KIND, address.metadata.namespace, address.metadata.name): address
            for address in self.addresses
        }

    @cached_property
    def _tokens_by_holder(self) -> dict[str, list[Token]]:
        return grouped((token.claim_uid, token) for token in self.tokens)

    @cached_property
    def _records_by_block(self) -> dict[Block | None, list[AddressRecord]]:
        return grouped((record.block, record) for record in self.records)


def grouped(pairs: Iterable[tuple[_Key, _Value]]) -> dict[_Key, list[_Value]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)
