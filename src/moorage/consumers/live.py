"""Reads from the API server the owners that no cache has, for a provider whose kinds Moorage does not know."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from moorage.api.clusters import BareMetalHost, Machine
from moorage.api.meta import Movable
from moorage.api.metal3_data import GROUP
from moorage.consumers.lineage import Lineage, Objects, lineage_of
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import RestMapper
from moorage.kube.objects import Kind, KubeObject

_MOST_OWNERS_READ = 8


@dataclass
class _WithOwners:
    cached: Objects
    read: dict[tuple[Kind, str], KubeObject | None] = field(default_factory=dict)

    def get(self, kind: Kind, namespace: str, name: str) -> KubeObject | None:
        return self.read.get((kind, name)) or self.cached.get(kind, namespace, name)

    def machines_with(self, namespace: str, infrastructure: str) -> Sequence[Machine]:
        return self.cached.machines_with(namespace, infrastructure)

    def hosts_with(self, namespace: str, consumer: str) -> Sequence[BareMetalHost]:
        return self.cached.hosts_with(namespace, consumer)


async def read_lineage(client: Client, cached: Objects, dependent: Movable) -> Lineage:
    """Return the object's lineage, after reading its owners one by one until its Machine is found."""
    mapper, objects = RestMapper(client), _WithOwners(cached)
    while (lineage := lineage_of(objects, dependent)).machine is None and len(objects.read) < _MOST_OWNERS_READ:
        unread = ((owner.group_kind, owner.name) for owner in lineage.unread if owner.group == GROUP)
        if (place := next((place for place in unread if place not in objects.read), None)) is None:
            break
        kind, name = place
        objects.read[place] = None
        with contextlib.suppress(errors.UnknownKind):
            objects.read[place] = await client.get(await mapper.find(kind, KubeObject), dependent.namespace, name)
    return lineage
