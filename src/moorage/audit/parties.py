"""Which Machine and Cluster a claim is for. Each machine provider puts other kinds between the two."""

from functools import cached_property
from typing import NamedTuple

from moorage.api.claims import Claim
from moorage.api.clusters import Machine
from moorage.audit import kinds
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers import uses
from moorage.consumers.uses import Use
from moorage.kube.objects import ObjectKey


class Party(NamedTuple):
    """Either is None if the claim has none, or if that cannot be told."""

    machine: Machine | None
    cluster: str | None


class Parties:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def of(self, claim: Claim) -> Party:
        owners = self._snapshot.ancestors(claim)
        named = (
            self._snapshot.get(kinds.MACHINE, claim.namespace, o.name) for o in owners if o.group_kind == kinds.MACHINE
        )
        # The kinds in between may not have been read, so the Machine is also sought from its own side.
        inferred = (self._machines_by_part.get((each.kind, (claim.namespace, each.name))) for each in owners)
        machine = next(filter(None, (*named, *inferred)), None)
        cluster = next((each.name for each in owners if each.group_kind == kinds.CLUSTER), None)
        return Party(machine, (machine and machine.cluster_name) or claim.cluster_name or cluster)

    def is_own(self, use: Use, claim: Claim) -> bool:
        """Whether the claim is known to be for the Machine or Cluster that uses its address, or may well be."""
        if claim.namespace != use.namespace:
            return False
        party = self.of(claim)
        if party.machine is None:
            return party.cluster is None or use.cluster in (None, party.cluster)
        if use.kind == uses.MACHINE:
            return party.machine.name == use.name
        # A control plane of one node may have its node's address as the endpoint. A worker must not have it.
        return party.cluster == use.name and party.machine.is_control_plane

    @cached_property
    def _machines_by_part(self) -> dict[tuple[str, ObjectKey], Machine]:
        machines = self._snapshot.all(kinds.MACHINE)
        return {(kind, (each.namespace, name)): each for each in machines for kind, name in parts_of(each)}


def parts_of(machine: Machine) -> list[tuple[str, str]]:
    """Return the kind and name of the Machine's infrastructure machine, and of the VM or server below that."""
    part = machine.infrastructure
    below = {"VSphereMachine": [("VSphereVM", machine.name)], "OpenStackMachine": [("OpenStackServer", part.name)]}
    return [(part.kind, part.name), *below.get(part.kind, ())]
