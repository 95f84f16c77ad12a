"""Every pool kind and dialect that Moorage can serve, and which of them a cluster has."""

from collections.abc import Collection
from enum import StrEnum

from moorage.api import cluster_api, metal3
from moorage.api.clusters import CLUSTERS
from moorage.api.records import RECORDS
from moorage.kube.client import Client
from moorage.kube.discovery import discover
from moorage.kube.objects import KubeObject, Resource
from moorage.pools import in_cluster
from moorage.pools import metal3 as metal3_pools
from moorage.pools.installed import Installed


class Family(StrEnum):
    IN_CLUSTER = "in-cluster"
    METAL3 = "metal3"


KINDS = {Family.IN_CLUSTER: in_cluster.KINDS, Family.METAL3: metal3_pools.KINDS}

_SHARED: list[Resource[KubeObject]] = [
    RECORDS,
    *CLUSTERS,
    *cluster_api.CLAIMS,
    *cluster_api.ADDRESSES,
    metal3.CLAIMS,
    metal3.ADDRESSES,
]
RESOURCES = [*_SHARED, *(kind.resource for kinds in KINDS.values() for kind in kinds)]


async def find_installed(client: Client, families: Collection[Family] = tuple(Family)) -> Installed:
    wanted = [kind for family in families for kind in KINDS[family]]
    served = await discover(client, [*_SHARED, *(kind.resource for kind in wanted)])
    claim_kinds = {claim_kind for kind in wanted for claim_kind in kind.marks}
    dialects = [cluster_api.ClusterApiDialect.served_by(served), metal3.Metal3Dialect.served_by(served)]
    return Installed(
        kinds=tuple(kind for kind in wanted if kind.resource in served),
        dialects=tuple(each for each in dialects if each and each.claims.kind in claim_kinds),
        clusters=served.first(CLUSTERS),
        has_records=RECORDS in served,
        status_fields={
            kind.resource.kind: served.status_fields(kind.resource) for kind in wanted if kind.resource in served
        },
    )
