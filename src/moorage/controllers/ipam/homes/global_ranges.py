"""Tells the target of a move which global ranges the source has.

clusterctl leaves a global pool as it is if the target has it already, as from Git. If no claim of that pool moves,
nothing else would show that both clusters give from it. So one Cluster in each namespace lists them.
"""

from moorage.api import keys
from moorage.api.clusters import Cluster
from moorage.api.handovers import CarrierRef, GlobalRange, GlobalRanges, addresses_in, global_ranges_on
from moorage.consumers.lineage import CLUSTER
from moorage.controllers.ipam.homes import carriers, signs, steps
from moorage.controllers.ipam.homes.offers import is_frozen
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View

_MOST = 500


def of(view: View) -> tuple[GlobalRange, ...]:
    """Return this cluster's ranges that have a global pool."""
    listed = []
    for found in view.ranges():
        if any(key.is_cluster_scoped for key in found.pools):
            is_home = not any(view.pools[key].sharing.by for key in found.pools)
            listed.append(GlobalRange(found.network, str(found.addresses), is_home))
    return tuple(listed[:_MOST])


async def keep(state: State, namespace: str, own: tuple[GlobalRange, ...]) -> None:
    """Close the ranges that a move has shown to be another cluster's. Once it is over, list this cluster's own."""
    view = state.view
    clusters = sorted(view.clusters_in[namespace], key=lambda cluster: cluster.name)
    for cluster in clusters:
        for listed in signs.brought_by(view, cluster):
            if signs.is_anothers(view, listed, namespace):
                await _close(state, cluster, listed)
    writable = [cluster for cluster in clusters if not cluster.terminating and _is_writable(state, cluster)]
    # One that is paused may stay so, and takes along what it has.
    bearer = next((cluster for cluster in writable if global_ranges_on(cluster)), writable[0] if writable else None)
    for cluster in writable:
        wanted = GlobalRanges(cluster.origin_in(view.installation), own).encode() if own and cluster is bearer else None
        if cluster.metadata.annotations.get(keys.GLOBAL_RANGES) != wanted:
            await carriers.annotate(state, CarrierRef.to(CLUSTER, cluster), cluster, keys.GLOBAL_RANGES, wanted)


def _is_writable(state: State, cluster: Cluster) -> bool:
    return not is_frozen(cluster) and carriers.writable(state, CarrierRef.to(CLUSTER, cluster)) is not None


async def _close(state: State, cluster: Cluster, listed: GlobalRange) -> None:
    assert state.clusters is not None
    # Another operator may have dealt with it long ago, and this cluster may have become the home since.
    await state.clusters.confirm(cluster)
    await steps.close(state, listed.network, addresses_in(listed.range), "a Cluster came from one that has it too")
