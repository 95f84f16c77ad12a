"""The IPAM controller's informers, and lookups in their caches."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.clusters import CLUSTERS, HOSTS, MACHINES, Cluster, Machine
from moorage.api.groups import AddressPoolGroup
from moorage.api.metal3_data import DATA, GROUP, RENDERED_SECRETS, Metal3Data, Metal3DataTemplate, RenderedSecret
from moorage.api.records import RECORDS, AddressRecord, record_name
from moorage.api.references import ClaimKey, PoolKey
from moorage.consumers import metal3
from moorage.controllers.environment import Environment
from moorage.kube.objects import NAMESPACES, ObjectKey, OwnerReference
from moorage.kube.secrets import SECRET_NAMES
from moorage.pools.kind import ProviderConventions
from moorage.pools.outside import OutsideKind
from moorage.runtime.informer import Informer, index_of
from moorage.runtime.namespaced import NamespacedInformers

_SECRET_KEYS = ("metaData", "networkData")


def secret_of(record: AddressRecord) -> ObjectKey | None:
    return (record.pool.namespace, record.outside.access.secret) if record.is_token else None


def _contested_name(record: AddressRecord) -> ClaimKey | None:
    """Return the IPAddress that a record's claim has or will have, unless it is simply named after the claim."""
    name = record.spec.assignment.address_name
    return None if record.state.held or name == record.claim.name else record.claim._replace(name=name)


def _secret_of_data(key: str, data: Metal3Data) -> ObjectKey | None:
    return (data.namespace, name) if (name := data.spec.by_key.get(key)) else None


def _block_request(claim: Claim) -> tuple[PoolKey, int] | None:
    return None if claim.prefix_length is None else (claim.named_pool, claim.prefix_length)


def oldest_first(claims: list[Claim]) -> list[ClaimKey]:
    return [each.key for each in sorted(claims, key=lambda each: (each.metadata.creation_timestamp, each.revision))]


class Listers:
    """They cover every namespace even under `--namespace`: an address in use anywhere is in use."""

    def __init__(self, environment: Environment) -> None:
        informers, installed = environment.informers, environment.installed
        self.settings = environment.settings
        self.installation = environment.installation
        self.kinds = {kind.resource.group_kind: kind for kind in installed.kinds}
        self.outside_kinds = {name: kind for name, kind in self.kinds.items() if isinstance(kind, OutsideKind)}
        self.status_fields = installed.status_fields
        self.dialects = {each.claims.kind: each for each in installed.dialects}

        self.records = informers.of(RECORDS)
        self.claims = {kind: informers.of(each.claims) for kind, each in self.dialects.items()}
        self.addresses = {kind: informers.of(each.addresses) for kind, each in self.dialects.items()}
        self.pool_objects = {name: informers.of(kind.resource) for name, kind in self.kinds.items()}
        self.clusters = informers.of(installed.clusters) if installed.clusters else None
        self.namespaces = informers.of(NAMESPACES)
        reached = self.settings.secret_namespaces
        self.secrets = NamespacedInformers(
            informers, SECRET_NAMES, keys.CREDENTIALS, reached if self.outside_kinds else ()
        )
        """Only the metadata, of only those that we protect. Nothing waits for it, so it is not among `informers`."""

        # Each of these lists has one informer, or none where the cluster lacks the kind.
        self.machines = [informers.of(each) for each in installed.uses.machines]
        self.sets = [informers.of(each) for each in installed.uses.sets]
        self.metal3_data = [informers.of(each) for each in installed.uses.metal3_data]
        self.data_templates = [informers.of(each) for each in installed.uses.data_templates if self.metal3_data]
        self.rendered_secrets = NamespacedInformers(
            informers, RENDERED_SECRETS, "", reached if self.metal3_data else ()
        )
        self.groups = [informers.of(each) for each in filter(None, [installed.groups])]
        self.hosts = [informers.of(each) for each in filter(None, [installed.hosts]) if self.groups]
        every_address = [informers.of(each) for each in installed.uses.addresses]
        self.showing_uses: list[Informer[Any]] = [*self.machines, *self.sets, *every_address]
        self.showing_uses += [self.clusters] if self.clusters else []

        records, claims, addresses = [self.records], self.claims.values(), self.addresses.values()
        self.records_by_claim = index_of(records, lambda each: None if each.is_token else each.claim)
        self.records_by_pool = index_of(records, lambda each: None if each.is_token else each.pool)
        self.records_by_tenant = index_of(records, lambda each: (each.pool, each.spec.claim.namespace))
        self.tokens_by_claim = index_of(records, lambda each: each.claim if each.is_token else None)
        self.tokens_by_pool = index_of(records, lambda each: each.pool if each.is_token else None)
        self.pending_tokens = index_of(records, lambda each: each.pool if each.is_token and each.is_pending else None)
        self.tokens_by_secret = index_of(records, secret_of)
        self.records_by_address_name = index_of(records, _contested_name)
        self.addresses_by_claim = index_of(addresses, lambda each: each.claim if self.serves(each) else None)
        self.addresses_by_pool = index_of(addresses, lambda each: each.named_pool if self.serves(each) else None)
        self.claims_by_pool = index_of(claims, lambda each: each.named_pool if self.serves(each) else None)
        self.claims_by_group = index_of(claims, lambda each: each.pool_ref if each.pool_ref.is_a_group else None)
        self.groups_in = index_of(self.groups, lambda each: each.namespace)
        self.hosts_by_consumer = index_of(self.hosts, lambda each: (each.namespace, each.consumer.name))
        self.claims_by_cluster = index_of(claims, lambda each: (each.namespace, each.cluster_name))
        self.claims_by_request = index_of(claims, lambda each: None if each.block else each.requested_address)
        self.block_claims = index_of(claims, _block_request)
        self.claims_by_shared_pool = index_of(
            claims, lambda each: (each.namespace, each.named_pool) if each.named_pool.is_cluster_scoped else None
        )
        self.resting = index_of(records, lambda each: each.pool if each.state == "Resting" else None)
        self.orphans = index_of(records, lambda each: each.claim.namespace if each.state == "Orphaned" else None)
        self._machines_by_infrastructure = index_of(self.machines, lambda each: each.infrastructure.name)
        self._data_by_secret = [index_of(self.metal3_data, partial(_secret_of_data, key)) for key in _SECRET_KEYS]
        self.data_by_template = index_of(self.metal3_data, lambda each: each.template_key)

    @property
    def informers(self) -> list[Informer[Any]]:
        groups = self.pool_objects.values(), self.claims.values(), self.addresses.values()
        return [self.records, *filter(None, [self.clusters]), *(each for group in groups for each in group)]

    @property
    def optional_informers(self) -> list[Informer[Any]]:
        for_metal3: list[Informer[Any]] = [*self.metal3_data, *self.data_templates, *self.rendered_secrets.informers]
        return [self.namespaces, *self.showing_uses, *for_metal3, *self.groups, *self.hosts]

    def cannot_read_secrets(self, namespace: str) -> bool:
        informer = self.rendered_secrets.within(namespace)
        return not (informer and informer.synced.is_set())

    def serves(self, each: Claim | Address) -> bool:
        kind = self.kinds.get(each.named_pool.group_kind)
        claim_kind = each.KIND if isinstance(each, Claim) else each.CLAIM_KIND
        if kind is None:
            return each.named_pool.is_a_group and bool(self.groups) and claim_kind in self.dialects
        return claim_kind in kind.conventions and claim_kind in self.dialects

    def group(self, key: PoolKey) -> AddressPoolGroup | None:
        return next((each.get(key.namespace, key.name) for each in self.groups if key.is_a_group), None)

    def is_responsible_for(self, claim: Claim) -> bool:
        """Whether we serve the claim's pool, or gave it an address before it was edited to name another's."""
        if self.serves(claim):
            return True
        kinds = {each.pool.kind for each in (*self.records_of(claim), *self.tokens_of(claim))} | {
            claim.former_pool_kind
        }
        return any(kind.name in kinds for kind in self.kinds)

    def labels_of(self, namespace: str) -> Mapping[str, str] | None:
        """Return the namespace's labels, or None if the cache lacks it."""
        found = self.namespaces.get("", namespace)
        return found.metadata.labels if found else None

    def is_outside(self, pool: PoolKey) -> bool:
        return pool.group_kind in self.outside_kinds

    def is_in_use(self, pool: PoolKey) -> bool:
        return bool(self.addresses_by_pool.count(pool)) or any(claim.block for claim in self.claims_by_pool[pool])

    def in_scope(self, key: ClaimKey) -> bool:
        """Whether `--serve`, `--namespace` and `--watch-filter` leave this name to this operator."""
        if key.kind not in self.dialects or not self.settings.covers(key.namespace):
            return False
        return (claim := self.claim(key)) is None or self.settings.selects(claim)

    def claim(self, key: ClaimKey) -> Claim | None:
        informer = self.claims.get(key.kind)
        return informer.get(key.namespace, key.name) if informer else None

    def cluster(self, namespace: str, name: str | None) -> Cluster | None:
        return self.clusters.get(namespace, name) if self.clusters and name else None

    def record(self, network: str, block: Block) -> AddressRecord | None:
        return self.records.get("", record_name(network, block))

    def records_of(self, claim: Claim) -> list[AddressRecord]:
        """Return the records that name this very claim, by UID."""
        return [record for record in self.records_by_claim[claim.key] if record.claim_uid == claim.uid]

    def tokens_of(self, claim: Claim) -> list[AddressRecord]:
        return [token for token in self.tokens_by_claim[claim.key] if token.claim_uid == claim.uid]

    def holder_of(self, record: AddressRecord) -> Claim | None:
        claim = self.claim(record.claim)
        return claim if claim and claim.uid == record.claim_uid else None

    def departed_holders(self) -> set[str]:
        """Return the UIDs of the claims that are gone and still have a record."""
        return {each.claim_uid for each in self.records if self.holder_of(each) is None}

    def origin_of(self, claim: Claim) -> PoolKey:
        """Return the pool that the claim's address came from, or if no record says so, the pool that it names."""
        records = self.tokens_of(claim) + [each for each in self.records_of(claim) if not each.is_pending]
        return next((each.pool for each in records if each.pool.group_kind in self.kinds), claim.named_pool)

    def names_in(self, pool: PoolKey) -> list[ClaimKey]:
        """Return every claim name that has to do with the pool, oldest claim first."""
        names = oldest_first(self.claims_by_pool[pool]) + [address.claim for address in self.addresses_by_pool[pool]]
        names += [record.claim for record in (*self.records_by_pool[pool], *self.tokens_by_pool[pool])]
        return list(dict.fromkeys(names))

    def template_of(self, data: Metal3Data) -> Metal3DataTemplate | None:
        return next((each.get(*data.template_key) for each in self.data_templates), None)

    def rendered_by(self, data: Metal3Data) -> dict[tuple[str, str], Block]:
        return metal3.rendered_by(data, self.template_of(data), partial(self.rendered_secrets.get, data.namespace))

    def data_naming(self, secret: RenderedSecret) -> list[Metal3Data]:
        return [data for index in self._data_by_secret for data in index[secret.object_key]]

    def lineage_of(self, claim: Claim) -> set[str]:
        """Return the UIDs of the claim's owners, of its set's owners, and of the Machine that it is for."""
        return {each.uid for each in self.owners_of(claim)} | {each.uid for each in self.machines_of(claim)}

    def owners_of(self, claim: Claim) -> list[OwnerReference]:
        """Return the claim's owners, and those of its address set."""
        owners = list(claim.metadata.owner_references)
        for owner in claim.metadata.owner_references:
            for found in filter(None, (each.get(claim.namespace, owner.name) for each in self.sets)):
                owners += found.metadata.owner_references if found.uid == owner.uid else ()
        return owners

    def machines_of(self, claim: Claim) -> list[Machine]:
        """Return the Machine that a provider's claim is for, as far as names show it.

        Machine providers name whatever owns a claim after the Machine or its infrastructure machine, so the
        objects in between need not be read. A Metal3Data's `claim` has the name of its Metal3Machine.
        """
        owners, namespace = claim.metadata.owner_references, claim.namespace
        names = [each.name for each in owners if each.group == GROUP and each.kind != DATA.name]
        for owner in owners:
            for data in filter(None, (each.get(namespace, owner.name) for each in self.metal3_data)):
                names += [data.spec.claim.name] if data.uid == owner.uid else ()
        machines = [each for name in names for each in self._machines_by_infrastructure[name]]
        machines += filter(None, (each.get(namespace, name) for each in self.machines for name in names))
        return [each for each in machines if each.namespace == namespace]

    def consumer_of(self, claim: Claim) -> dict[str, str]:
        """Name the claim's Machine and Cluster, and the host that it is for if it is a host's, for the log."""
        owners = {each.kind: each.name for each in self.owners_of(claim)}
        owning = (each.get(claim.namespace, owners.get(MACHINES[0].kind, "")) for each in self.machines)
        machine = next(filter(None, (*owning, *self.machines_of(claim))), None)
        names = {
            "machine": machine.name if machine else owners.get(MACHINES[0].kind),
            "cluster": claim.cluster_name or (machine and machine.cluster_name) or owners.get(CLUSTERS[0].kind),
            "host": owners.get(HOSTS.kind),
        }
        return {role: name for role, name in names.items() if name}

    def conventions_for(self, claim: Claim) -> ProviderConventions:
        return self.kinds[claim.named_pool.group_kind].conventions[claim.KIND]

    async def confirm_claim(self, claim: Claim) -> None:
        await self.claims[claim.KIND].confirm(claim)
