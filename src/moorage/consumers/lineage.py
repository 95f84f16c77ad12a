"""Finds the Machine, Cluster and host that a claim, an address set or any other object is for.

It follows owner references, and goes by names only where an object in between is not known. What is particular to a
machine provider is in `metal3.py` and `vsphere.py`. Proxmox's and OpenStack's need nothing.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from moorage.api.address_sets import SETS, AddressSet
from moorage.api.clusters import CLUSTERS, HOSTS, MACHINES, BareMetalHost, Machine
from moorage.api.meta import Movable
from moorage.api.metal3_data import DATA, GROUP, Metal3Data
from moorage.consumers import metal3, vsphere
from moorage.kube.objects import Kind, KubeObject, OwnerReference

CLUSTER, MACHINE, HOST, SET = CLUSTERS[0].group_kind, MACHINES[0].group_kind, HOSTS.group_kind, SETS.group_kind
KEEPERS = (MACHINE, DATA, vsphere.VM)
"""The kinds that stand for one machine. While such an object exists, its machine may be running."""


class Objects(Protocol):
    """The objects that are known. The operator's caches and the audit's snapshot both offer this."""

    def get(self, kind: Kind, namespace: str, name: str) -> KubeObject | None: ...

    def machines_with(self, namespace: str, infrastructure: str) -> Sequence[Machine]:
        """Return the Machines whose `infrastructureRef` has this name."""

    def hosts_with(self, namespace: str, consumer: str) -> Sequence[BareMetalHost]:
        """Return the hosts whose `consumerRef` has this name."""


class LookupLog:
    """Notes the names that are looked up. A lineage stays the same until an object with one of them changes."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self.names: set[str] = set()

    def get(self, kind: Kind, namespace: str, name: str) -> KubeObject | None:
        self.names.add(name)
        return self._objects.get(kind, namespace, name)

    def machines_with(self, namespace: str, infrastructure: str) -> Sequence[Machine]:
        self.names.add(infrastructure)
        return self._objects.machines_with(namespace, infrastructure)

    def hosts_with(self, namespace: str, consumer: str) -> Sequence[BareMetalHost]:
        self.names.add(consumer)
        return self._objects.hosts_with(namespace, consumer)


def names_of(owner: KubeObject) -> list[str]:
    """Return the names by which a lookup finds the object."""
    if isinstance(owner, Machine):
        return [owner.name, owner.infrastructure.name]
    return [owner.name, owner.consumer.name] if isinstance(owner, BareMetalHost) else [owner.name]


class Lineage(NamedTuple):
    """Whom an object is for. A part is None if there is none, or if that cannot be told."""

    owners: tuple[OwnerReference, ...]
    """Its owners, and theirs where they are known, nearest first. They end at a Machine, a Cluster or a host."""
    machine: Machine | None
    host: BareMetalHost | None
    cluster: str | None
    unread: tuple[OwnerReference, ...]
    """The owners that may lead to a Machine or a host, and are not among the known objects."""

    def owner(self, kind: Kind) -> OwnerReference | None:
        return next((owner for owner in self.owners if owner.group_kind == kind), None)

    @property
    def uids(self) -> set[str]:
        return {owner.uid for owner in self.owners} | self.keepers

    @property
    def keepers(self) -> frozenset[str]:
        """The UIDs of the objects that stand for its machine."""
        uids = [owner.uid for owner in self.owners if owner.group_kind in KEEPERS]
        return frozenset([*uids, self.machine.uid] if self.machine else uids)

    @property
    def names(self) -> dict[str, str]:
        """The names of its `machine`, `cluster` and `host`, as far as it has them. An owner may be gone already."""
        machine, host = self.machine or self.owner(MACHINE), self.host or self.owner(HOST)
        names = {"machine": machine and machine.name, "cluster": self.cluster, "host": host and host.name}
        return {role: name for role, name in names.items() if isinstance(name, str)}


def lineage_of(objects: Objects, dependent: Movable) -> Lineage:
    """Follow the object's owner references as far as the known objects reach."""
    namespace, owners = dependent.namespace, list(_owners(objects, dependent))
    references = tuple(reference for reference, _ in owners)
    known = [dependent, *(found for _, found in owners if found)]
    unread = tuple(reference for reference, found in owners if found is None and leads_on(reference))

    if host := next((found for found in known if isinstance(found, BareMetalHost)), None):
        machine = _machine_with(objects, namespace, host.consumer.kind, host.consumer.name)
    else:
        machine = next(filter(None, _machines(objects, namespace, references, known)), None)
        host = host_of(objects, machine) if machine else None

    clusters = [machine.cluster_name if machine else None, dependent.cluster_name]
    clusters += [reference.name for reference in references if reference.group_kind == CLUSTER]
    clusters += [found.filled_for for found in known if isinstance(found, AddressSet)]
    return Lineage(references, machine, host, next(filter(None, clusters), None), unread)


def host_of(objects: Objects, machine: Machine) -> BareMetalHost | None:
    """Return the host that the Machine runs on, if exactly one says so."""
    if not metal3.runs_on_a_host(machine):
        return None
    hosts = objects.hosts_with(machine.namespace, machine.infrastructure.name)
    return hosts[0] if len(hosts) == 1 else None


def leads_on(owner: OwnerReference) -> bool:
    """Whether the owner may be a Machine or a host, or have one above it."""
    return owner.group_kind in (MACHINE, HOST, SET) or _is_part_of_a_machine(owner)


def _is_part_of_a_machine(owner: OwnerReference) -> bool:
    return owner.group == GROUP and not owner.kind.endswith(("Cluster", "Template"))


def _owners(objects: Objects, dependent: KubeObject) -> Iterator[tuple[OwnerReference, KubeObject | None]]:
    """Yield each owner's reference once, with the owner if it is known. Not all of them are controllers."""
    seen, pending = set(), [dependent]
    for below in pending:
        for reference in below.metadata.owner_references:
            if reference.uid in seen:
                continue
            seen.add(reference.uid)
            found = objects.get(reference.group_kind, dependent.namespace, reference.name)
            # An object in a file may have no UID.
            found = found if found and found.uid in (reference.uid, "") else None
            if found and reference.group_kind not in (MACHINE, CLUSTER, HOST):
                pending.append(found)
            yield reference, found


def _machines(
    objects: Objects, namespace: str, owners: Sequence[OwnerReference], known: Sequence[KubeObject]
) -> Iterator[Machine | None]:
    """Yield the candidates for the Machine, the surest first."""
    yield from (found for found in known if isinstance(found, Machine))
    parts = list(filter(_is_part_of_a_machine, owners))
    for part in parts:
        yield _machine_with(objects, namespace, part.kind, part.name)
    # The objects in between may not be known. Most providers name them after the Machine or its infrastructure.
    names = [metal3.machine_name_of(found) for found in known if isinstance(found, Metal3Data)]
    for name in (*names, *(part.name for part in parts if part.group_kind != DATA)):
        yield from objects.machines_with(namespace, name) if name else ()
        if isinstance(namesake := objects.get(MACHINE, namespace, name), Machine):
            yield namesake


def _machine_with(objects: Objects, namespace: str, kind: str, name: str) -> Machine | None:
    machines = objects.machines_with(namespace, name) if name else ()
    return next((machine for machine in machines if machine.infrastructure.kind == kind), None)
