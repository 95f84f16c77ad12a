"""Builds the controller that gives a Metal3Data a claim on each address that it has rendered and no claim holds."""

from operator import attrgetter

from moorage.api.claims import Claim
from moorage.api.metal3_data import DATA
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.follower import Follower, Shared
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.metal3_claims.claims import ClaimMaker
from moorage.kube.objects import ObjectKey
from moorage.runtime.watches import always, changed, deleted, exists, its, watch
from moorage.runtime.workqueue import WorkQueue

_CONCURRENCY = 4


class Metal3ClaimController(Follower):
    @classmethod
    def if_installed(cls, environment: Environment, shared: Shared) -> "Metal3ClaimController | None":
        return cls(environment, shared) if shared.consumers.metal3_data else None

    def __init__(self, environment: Environment, shared: Shared) -> None:
        super().__init__(shared)
        self._maker = maker = ClaimMaker(environment.informers, shared.view, shared.consumers)
        self._queue = WorkQueue(self._reconcile, _CONCURRENCY)
        self.queues = {"metal3_data": self._queue}
        add, clusters = self._queue.add, shared.consumers.clusters

        shared.changes.topics.listeners.append(self._queue.notify)
        watch([maker.data], exists, lambda data: [data.object_key], add)
        watch(maker.claims.values(), deleted, _owning_data, add)
        watch([shared.changes.pools], always, lambda pool: self._all_in(pool.key.namespace), add)
        watch(clusters, changed(attrgetter("paused")), lambda cluster: self._all_in(cluster.namespace), add)
        watch([maker.data], deleted, its("uid"), maker.warned.discard)
        templates = shared.consumers.data_templates
        watch(templates, changed(attrgetter("spec")), lambda template: self._all_in(template.namespace), add)
        shared.consumers.rendered_secrets.on_rights_change.append(self._wake_namespace)

    def resync(self) -> None:
        self._wake_namespace("")

    def _wake_namespace(self, namespace: str) -> None:
        for key in self._all_in(namespace):
            self._queue.add(key)

    def _all_in(self, namespace: str) -> list[ObjectKey]:
        return [data.object_key for data in self._maker.data if namespace in ("", data.namespace)]

    async def _reconcile(self, key: ObjectKey) -> None:
        if data := self._maker.data.get(*key):
            self._queue.add_on(key, [(Topic.USER, data.uid)])
            await self._maker.reconcile(data)


def _owning_data(claim: Claim) -> list[ObjectKey]:
    return [(claim.namespace, owner.name) for owner in claim.metadata.owner_references if owner.group_kind == DATA]
