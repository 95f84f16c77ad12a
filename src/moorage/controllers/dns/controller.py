"""Builds the controller of DNS names. No bind or release waits for it."""

from collections.abc import Iterator
from operator import attrgetter

from moorage.api.dns import DNS_ENDPOINTS
from moorage.api.reasons import DNS_UNAVAILABLE
from moorage.api.records import AddressRecord
from moorage.api.references import ClaimKey, PoolKey
from moorage.consumers.lineage import names_of
from moorage.controllers.dns.names import NameReconciler, clusters_topic, name_topic, owner_topic
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.follower import Follower, Shared
from moorage.kube.objects import KubeObject
from moorage.pools.pool import Pool
from moorage.runtime.watches import always, changed, edited, its, watch
from moorage.runtime.workqueue import WorkQueue

_POOL_CONCURRENCY = 1


class DnsController(Follower):
    @classmethod
    def if_installed(cls, environment: Environment, shared: Shared) -> "DnsController":
        """Without the CRD it only tells the pools that have a zone."""
        return cls(environment, shared)

    def __init__(self, environment: Environment, shared: Shared) -> None:
        super().__init__(shared)
        informers, self._view, self._consumers = environment.informers, shared.view, shared.consumers
        self._pools = {name: informers.of(kind.resource) for name, kind in environment.installed.pool_kinds.items()}
        self._pool_queue = WorkQueue(self._reconcile_pool, _POOL_CONCURRENCY)
        self.queues = {"dns_zones": self._pool_queue}
        self._names: NameReconciler | None = None
        self._is_following = False
        watch([shared.changes.pools], changed(_as_a_zone), its("key"), self._wake_pool)
        if not environment.installed.has_dns_endpoints:
            return
        endpoints = self._endpoints = informers.make(DNS_ENDPOINTS, namespace=informers.client.namespace)
        informers.companions.append(endpoints.run)
        endpoints.on_rights_change = self.resync
        names = self._names = NameReconciler(environment, shared, endpoints)
        self.optional_informers, self.queues = [endpoints], {**self.queues, "dns_names": names.queue}
        watch([endpoints], always, lambda one: [one.holder.key] if one.holder else [], self._wake)
        watch([endpoints], always, lambda one: [name_topic(one.key.name)], names.queue.notify)

    def obstacle(self) -> None:
        """Claims are served whatever becomes of their names."""

    def resync(self) -> None:
        for key in self._view.pools:
            self._wake_pool(key)
        if names := self._names:
            # An event expires, and is then made again.
            names.told.clear()
            for holder in list(names.names.by_claim):
                self._wake(holder)

    def _wake_pool(self, key: PoolKey) -> None:
        pool = self._view.pools.get(key)
        if pool and pool.dns_zone:
            self._pool_queue.add(key)
            self._follow()
        if self._is_following:
            for record in self._view.records.by_pool[key]:
                self._wake_if_concerned(record.claim)

    def _wake_if_concerned(self, key: ClaimKey) -> None:
        pools = (self._view.pools.get(record.pool) for record in self._view.records.by_claim[key])
        if (names := self._names) and (
            names.names.by_claim.count(key) or key in names.told or any(pool and pool.dns_zone for pool in pools)
        ):
            self._wake(key)

    def _wake(self, key: ClaimKey) -> None:
        if self._names:
            self._follow()
            self._names.queue.add(key)

    def _follow(self) -> None:
        """Add the watches on claims and their owners. Until there is a zone or a name, a bind costs nothing here."""
        if self._is_following or (names := self._names) is None:
            return
        self._is_following, consumers, notify = True, self._consumers, names.queue.notify
        watch([names.records], always, its("claim"), self._wake_if_concerned)
        watch(names.claims.values(), always, its("key"), self._wake_if_concerned)
        watch([names.records], edited(attrgetter("state")), lambda record: _name_topics(names, record), notify)
        watch(consumers.owners, always, _owner_topics, notify)
        as_an_endpoint = changed(attrgetter("endpoint", "looks_hosted"))
        watch(consumers.clusters, as_an_endpoint, lambda cluster: [clusters_topic(cluster.namespace)], notify)

    async def _reconcile_pool(self, key: PoolKey) -> None:
        """Tell a pool that has a zone if no name can be written."""
        pool = self._view.pools.get(key)
        if not (pool and pool.dns_zone) or (key.namespace and not self._view.settings.covers(key.namespace)):
            return
        if self._names is None:
            cause = f"the CRD {DNS_ENDPOINTS.qualified_name} is not installed. Install external-dns with its CRD"
        elif refusal := self._endpoints.refusal:
            cause = f"the operator may not read its DNSEndpoints. Apply Moorage's install again: {refusal}"
        else:
            return
        message = f"{key} gives addresses, but no names in {pool.dns_zone}, because {cause}"
        await self._pools[key.group_kind].warn(pool.object, DNS_UNAVAILABLE, message)


def _as_a_zone(pool: Pool) -> object:
    return pool.dns_zone, pool.network, bool(pool.errors), pool.object.marked_for_move


def _name_topics(names: NameReconciler, record: AddressRecord) -> list[object]:
    return [name_topic(endpoint.key.name) for endpoint in names.names.by_claim[record.claim]]


def _owner_topics(owner: KubeObject) -> Iterator[object]:
    return (owner_topic(owner.namespace, name) for name in names_of(owner))
