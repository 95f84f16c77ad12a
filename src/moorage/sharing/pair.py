"""Finds the range that a run is about, in both clusters."""

from typing import NamedTuple

from moorage.addresses import SpanSet
from moorage.api import keys
from moorage.audit.read.naming import pool_called, pools_called
from moorage.base.failure import Failure
from moorage.kube.client import Client
from moorage.pools.outside import OutsideKind
from moorage.pools.pool import Pool
from moorage.sharing.job import Job
from moorage.sharing.side import HERE, THERE, Reading, Side


class Pair(NamedTuple):
    pool: Pool
    """This cluster's."""
    here: Side
    there: Side

    async def read_again(self) -> "Pair":
        """Read the other cluster first. A claim that moves here meanwhile is then seen in one of them at least."""
        there = await self.there.read_again()
        return Pair(self.pool, await self.here.read_again(), there)


async def read_alone(client: Client, job: Job) -> Side:
    here = await Reading.of(client, job.scope, HERE)
    pool = _usable(pool_called(here.snapshot, job.pool, job.namespace))
    return Side(HERE, here, pool.network, _range_around(here, pool.network, pool.own_range))


async def read_pair(client: Client, other: Client, job: Job) -> Pair:
    there = await Reading.of(other, job.scope, THERE)
    here = await Reading.of(client, job.scope, HERE)
    if here.uid == there.uid:
        raise Failure("--to-kubeconfig and --to-context name this very cluster; name the other management cluster")
    pool = _usable(_named_pool(here, there, job))
    addresses = _range_around(here, pool.network, pool.own_range)
    network = _network_in(there, pool, addresses)
    joined = _range_around(here, pool.network, _range_around(there, network, addresses))
    return Pair(pool, Side(HERE, here, pool.network, joined), Side(THERE, there, network, joined))


def _named_pool(here: Reading, there: Reading, job: Job) -> Pool:
    """Return the pool of that name. If it has moved to the other cluster, return one here on the same range."""
    is_here = bool(pools_called(here.snapshot, job.pool, job.namespace))
    if not is_here and pools_called(there.snapshot, job.pool, job.namespace):
        moved = _usable(pool_called(there.snapshot, job.pool, job.namespace))
        pools = (pool for pool in here.snapshot.pools.values() if pool.network == moved.network)
        if siblings := [pool for pool in pools if pool.own_range.overlaps(moved.own_range)]:
            return min(siblings, key=lambda pool: (not pool.key.is_cluster_scoped, pool.key))
    return pool_called(here.snapshot, job.pool, job.namespace)


def _usable(pool: Pool) -> Pool:
    if isinstance(pool.kind, OutsideKind):
        raise Failure(f"{pool.key} needs no share: its outside system decides for every cluster that asks it")
    if pool.errors:
        raise Failure(f"{pool.key} is invalid; correct {pool.faults}")
    if not pool.own_range:
        raise Failure(f"{pool.key} has no addresses")
    _require_one_network(pool)
    return pool


def _require_one_network(pool: Pool) -> None:
    """Refuse a pool whose label has just changed. With no label, the difference may be only one of --network-scope."""
    is_labelled = pool.pinned_network or keys.NETWORK in pool.object.metadata.labels
    if is_labelled and pool.network != pool.wanted_network:
        raise Failure(f"{pool.key} is changing to network {pool.wanted_network!r}; wait until it has")


def _range_around(reading: Reading, network: str, addresses: SpanSet) -> SpanSet:
    """Return the addresses, together with each of the cluster's ranges that has some of them."""
    for found in reading.snapshot.pools.ranges():
        if found.network == network and found.addresses.overlaps(addresses):
            addresses |= found.addresses
    return addresses


def _network_in(there: Reading, pool: Pool, addresses: SpanSet) -> str:
    """Return what the other cluster calls the network that the range is in."""
    overlapping = [theirs for theirs in there.snapshot.pools.values() if theirs.own_range.overlaps(addresses)]
    for theirs in overlapping:
        _require_one_network(theirs)
    networks = {theirs.network for theirs in overlapping if theirs.key == pool.key}
    networks = networks or {theirs.network for theirs in overlapping}
    networks = networks or {shared.spec.network for shared in there.shared_ranges if shared.governed(addresses)}
    if not networks or pool.network in networks:
        return pool.network
    if len(networks) > 1:
        raise Failure(
            f"{THERE} has these addresses in the networks {' and '.join(sorted(networks))}, and none is called "
            f"{pool.network!r} as here. Label its pools on this wire {keys.NETWORK}={pool.network}"
        )
    return networks.pop()
