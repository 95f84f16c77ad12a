"""Builds the controller of pool groups, which have nothing to keep but their status."""

from operator import attrgetter

from moorage.api.groups import AddressPoolGroup
from moorage.api.references import PoolKey
from moorage.controllers.environment import Environment
from moorage.controllers.groups.status import status_of
from moorage.controllers.ipam.follower import Follower, Shared
from moorage.controllers.ipam.topics import Topic
from moorage.kube.objects import Resource
from moorage.runtime.watches import always, either, watch
from moorage.runtime.workqueue import WorkQueue

_CONCURRENCY = 4


class GroupController(Follower):
    @classmethod
    def if_installed(cls, environment: Environment, shared: Shared) -> "GroupController | None":
        return cls(environment, shared, groups) if (groups := environment.installed.groups) else None

    def __init__(self, environment: Environment, shared: Shared, groups: Resource[AddressPoolGroup]) -> None:
        super().__init__(shared)
        self._view, self._counts, self._groups = shared.view, shared.counts, environment.informers.of(groups)
        self._queue = WorkQueue(self._reconcile, _CONCURRENCY)
        self.queues = {"groups": self._queue}
        claims = [environment.informers.of(dialect.claims) for dialect in environment.installed.dialects]

        shared.changes.topics.listeners.append(self._queue.notify)
        watch([self._groups], always, lambda group: [group.key], self._recount)
        watch(claims, either(attrgetter("pool_ref.is_a_group")), lambda claim: [claim.pool_ref], self._recount)

    def resync(self) -> None:
        for group in self._groups:
            self._queue.add(group.key)

    def _recount(self, key: PoolKey) -> None:
        self._queue.add_after(key, self._delay_for(key))

    def _delay_for(self, key: PoolKey) -> float:
        return self._view.settings.status_delay * (1 + self._view.claims.by_group.count(key) / 1000)

    async def _reconcile(self, key: PoolKey) -> None:
        group = self._view.group(key)
        if group is None or group.marked_for_move or not self._view.settings.covers(key.namespace):
            return
        topics = [(topic, pool) for pool in (key, *group.pools) for topic in (Topic.POOL, Topic.USAGE)]
        self._queue.add_on(key, topics, self._delay_for(key))
        if (status := status_of(self._view, self._counts, group)) != group.status:
            await self._groups.patch_status(group, status.to_json())
