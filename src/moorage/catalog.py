"""Every pool kind and claim dialect that Moorage has, and which of them a cluster can use."""

from collections.abc import Collection
from typing import Any

from moorage.api import cluster_api, crds, keys, metal3, metal3_data
from moorage.api.address_sets import SETS
from moorage.api.clusters import CLUSTERS, HOSTS, MACHINES
from moorage.api.dns import DNS_ENDPOINTS
from moorage.api.groups import GROUPS
from moorage.api.handovers import HANDOVERS
from moorage.api.history import HISTORIES
from moorage.api.pools import OutsidePool
from moorage.api.records import RECORDS
from moorage.api.reservations import RESERVATIONS
from moorage.api.set_templates import TEMPLATES
from moorage.api.shares import SHARED_RANGES
from moorage.backends import Backend
from moorage.backends.registry import installed_backends
from moorage.consumers import vsphere
from moorage.kube.client import Client
from moorage.kube.discovery import Served, discover
from moorage.kube.objects import Json, KubeObject, Resource
from moorage.pools import in_cluster
from moorage.pools import metal3 as metal3_pools
from moorage.pools.installed import Installed, SetKinds, UseKinds
from moorage.pools.kind import PoolKind
from moorage.pools.outside import OutsideKind


def _kind_of(backend: type[Backend[Any]]) -> OutsideKind:
    resource = Resource(keys.GROUP, RECORDS.version, backend.kind, f"{backend.kind.lower()}s", OutsidePool)
    return OutsideKind(resource, keys.IN_CLUSTER_POOL_FINALIZER, in_cluster.CONVENTIONS, backend)


_REPLACED: dict[str, tuple[PoolKind, ...]] = {"in-cluster": in_cluster.KINDS, "metal3": metal3_pools.KINDS}
ADDRESS_SETS, POOL_GROUPS = _OWN_FAMILIES = "address-sets", "pool-groups"
_OWN_KINDS = (RECORDS, HISTORIES, SETS, TEMPLATES, GROUPS, SHARED_RANGES, HANDOVERS, RESERVATIONS)
_BACKENDS = installed_backends((*_REPLACED, *_OWN_FAMILIES), [each.kind for each in _OWN_KINDS])
_OUTSIDE = {name: _kind_of(each) for name, each in _BACKENDS.items()}

KINDS = _REPLACED | {name: (kind,) for name, kind in _OUTSIDE.items()}
"""By family, which is what `--serve` names."""
FAMILIES = (*KINDS, *_OWN_FAMILIES)

_SHARED: list[Resource[KubeObject]] = [
    RECORDS,
    HISTORIES,
    SHARED_RANGES,
    HANDOVERS,
    RESERVATIONS,
    *CLUSTERS,
    *cluster_api.CLAIMS,
    *cluster_api.ADDRESSES,
    metal3.CLAIMS,
    metal3.ADDRESSES,
    *MACHINES,
    *vsphere.VMS,
    SETS,
    *metal3_data.DATAS,
    *metal3_data.TEMPLATES,
    DNS_ENDPOINTS,
]
_FOR_FAMILY: dict[str, list[Resource[KubeObject]]] = {
    ADDRESS_SETS: [TEMPLATES, HOSTS, metal3.POOLS],
    POOL_GROUPS: [GROUPS, HOSTS],
    **{family: [kind.resource for kind in kinds] for family, kinds in KINDS.items()},
}
RESOURCES = list(dict.fromkeys([*_SHARED, *(each for resources in _FOR_FAMILY.values() for each in resources)]))


def own_crds() -> list[Json]:
    """Return the CRDs of Moorage's own group, which includes the pools of every installed backend."""
    pools = [crds.outside_pool_crd(kind.resource, kind.backend.spec_type) for kind in _OUTSIDE.values()]
    of_a_network = [crds.record_crd(), crds.history_crd(), *crds.range_crds(), crds.reservation_crd()]
    return [*of_a_network, *pools, *crds.address_set_crds(), crds.group_crd()]


async def find_installed(client: Client, families: Collection[str] = FAMILIES) -> Installed:
    wanted = [kind for family in families for kind in KINDS.get(family, ())]
    further = (each for family in families for each in _FOR_FAMILY.get(family, ()))
    served = await discover(client, list(dict.fromkeys([*_SHARED, *further])))
    kinds = tuple(kind for kind in wanted if kind.resource in served)
    claim_kinds = {claim_kind for kind in wanted for claim_kind in kind.conventions}
    dialects = [cluster_api.ClusterApiDialect.served_by(served), metal3.Metal3Dialect.served_by(served)]
    return Installed(
        kinds=kinds,
        dialects=tuple(each for each in dialects if each and each.claims.kind in claim_kinds),
        clusters=served.first(CLUSTERS),
        has_records=RECORDS in served,
        has_ranges=SHARED_RANGES in served and HANDOVERS in served,
        status_fields={each.group_kind: served.status_fields(each) for each in (k.resource for k in kinds)},
        address_sets=_set_kinds(served),
        uses=UseKinds(
            served.first_of(MACHINES),
            served.first_of(vsphere.VMS),
            served.first_of([SETS]),
            served.first_of(cluster_api.ADDRESSES) + served.first_of([metal3.ADDRESSES]),
            served.first_of(metal3_data.DATAS),
            served.first_of(metal3_data.TEMPLATES),
        ),
        groups=served.first([GROUPS]),
        hosts=served.first([HOSTS]),
        has_history=HISTORIES in served,
        reservations=served.first_of([RESERVATIONS]),
        has_dns_endpoints=DNS_ENDPOINTS in served,
    )


def _set_kinds(served: Served) -> SetKinds | None:
    dialect = cluster_api.ClusterApiDialect.served_by(served)
    if dialect is None or SETS not in served or TEMPLATES not in served:
        return None
    consumers = served.first(CLUSTERS), served.first(MACHINES), served.first([HOSTS])
    return SetKinds(dialect, tuple(each for each in consumers if each), served.first([metal3.POOLS]))
