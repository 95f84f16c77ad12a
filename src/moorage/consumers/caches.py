"""The operator's caches of Machines, Clusters and hosts, and of what stands between them and their claims."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from moorage.addresses import Block
from moorage.api.clusters import BareMetalHost, Machine
from moorage.api.meta import Movable
from moorage.api.metal3_data import RENDERED_SECRETS, Metal3Data, Metal3DataTemplate, RenderedSecret
from moorage.consumers import metal3
from moorage.consumers.lineage import MACHINE, lineage_of
from moorage.kube import errors
from moorage.kube.objects import Kind, KubeObject, ObjectKey
from moorage.pools.installed import Installed
from moorage.runtime.index import index_of
from moorage.runtime.informer import Informer, SharedInformers
from moorage.runtime.secret_cache import SecretCache
from moorage.runtime.watches import came_or_went, its, watch


class ConsumerCaches:
    """Each list has one informer, or none where the cluster lacks the kind. It is a `lineage.Objects`."""

    def __init__(
        self, informers: SharedInformers, installed: Installed, secret_namespaces: Collection[str] | None
    ) -> None:
        self.clusters = [informers.of(installed.clusters)] if installed.clusters else []
        self.hosts = [informers.of(installed.hosts)] if installed.hosts else []
        self.machines = list(map(informers.of, installed.uses.machines))
        self.vms = list(map(informers.of, installed.uses.vms))
        self.sets = list(map(informers.of, installed.uses.sets))
        self.metal3_data = list(map(informers.of, installed.uses.metal3_data))
        self.data_templates = list(map(informers.of, installed.uses.data_templates)) if self.metal3_data else []
        self.data_in = index_of(self.metal3_data, lambda data: data.namespace)
        limit = secret_namespaces if self.metal3_data else ()
        self.rendered_secrets = SecretCache(informers, RENDERED_SECRETS, "", limit, self.data_in.count)
        watch(self.metal3_data, came_or_went, its("namespace"), self.rendered_secrets.review)

        self.keepers: list[Informer[Any]] = [*self.machines, *self.vms, *self.metal3_data]
        self.owners: list[Informer[Any]] = [*self.keepers, *self.clusters, *self.hosts, *self.sets]
        self.informers: list[Informer[Any]] = [*self.owners, *self.data_templates]
        self._by_kind = {informer.resource.group_kind: informer for informer in self.owners}
        self._keepers_by_uid = index_of(self.keepers, lambda keeper: keeper.uid)
        self._machines = index_of(self.machines, lambda machine: (machine.namespace, machine.infrastructure.name))
        self.machines_by_cluster = index_of(self.machines, lambda machine: (machine.namespace, machine.cluster_name))
        self._hosts = index_of(self.hosts, lambda host: (host.namespace, host.consumer.name))
        self._data_by_secret = [
            index_of(self.metal3_data, partial(_secret_of, key)) for key in ("metaData", "networkData")
        ]
        self.data_by_template = index_of(self.metal3_data, lambda data: data.template_key)

    def get(self, kind: Kind, namespace: str, name: str) -> KubeObject | None:
        informer = self._by_kind.get(kind)
        return informer.get(namespace, name) if informer else None

    def machines_with(self, namespace: str, infrastructure: str) -> Sequence[Machine]:
        return self._machines[namespace, infrastructure]

    def hosts_with(self, namespace: str, consumer: str) -> Sequence[BareMetalHost]:
        return self._hosts[namespace, consumer]

    async def read_owners(self, dependent: Movable) -> None:
        """Read from the API server those of the object's owners that belong in a cache, and are not in it.

        For an owner of a kind that is not cached, that is the Machine of the same name.
        """
        asked: set[str] = set()
        while True:
            lineage = lineage_of(self, dependent)
            if (owner := next((owner for owner in lineage.unread if owner.uid not in asked), None)) is None:
                return
            asked.add(owner.uid)
            informer = self._by_kind.get(owner.group_kind) or (None if lineage.machine else self._by_kind.get(MACHINE))
            if informer and informer.synced.is_set():
                with contextlib.suppress(errors.Refused):
                    await informer.refresh(dependent.namespace, owner.name)

    async def read_machine_and_cluster(self, namespace: str, names: Mapping[str, str]) -> None:
        """Read the `machine` and then the `cluster` of these names. A move first pauses the Cluster."""
        for role, informers in (("machine", self.machines), ("cluster", self.clusters)):
            if role in names and informers:
                await informers[0].refresh(namespace, names[role])

    async def read_set(self, namespace: str, name: str) -> None:
        """Read the address set, if one is named. A cache that lags may not show what it has rendered."""
        for informer in self.sets if name else ():
            await informer.refresh(namespace, name)

    def has_keeper(self, uid: str) -> bool:
        return self._keepers_by_uid.count(uid) > 0

    def may_be_running(self, uid: str) -> bool:
        return any(not isinstance(keeper, Metal3Data) or keeper.is_ready for keeper in self._keepers_by_uid[uid])

    def template_of(self, data: Metal3Data) -> Metal3DataTemplate | None:
        return next((templates.get(*data.template_key) for templates in self.data_templates), None)

    def rendered_by(self, data: Metal3Data) -> dict[tuple[str, str], Block]:
        return metal3.rendered_by(data, self.template_of(data), partial(self.rendered_secrets.get, data.namespace))

    def data_naming(self, secret: RenderedSecret) -> list[Metal3Data]:
        return [data for index in self._data_by_secret for data in index[secret.object_key]]

    def cannot_read_secrets(self, namespace: str) -> bool:
        return not self.rendered_secrets.has_listed(namespace)


def _secret_of(key: str, data: Metal3Data) -> ObjectKey | None:
    return (data.namespace, name) if (name := data.spec.by_key.get(key)) else None
