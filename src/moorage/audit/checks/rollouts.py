"""Pools that cannot cover the machines that rollouts add."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from moorage.api import rollouts
from moorage.api.claims import Claim
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, Subject, some_of
from moorage.consumers.lineage import lineage_of
from moorage.kube.objects import Kind

_Group = tuple[Kind, str, str]
"""The kind, namespace and name of a MachineDeployment or a control plane."""


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    held: defaultdict[tuple[PoolKey, _Group], Counter[str]] = defaultdict(Counter)
    for claim, machine, group in _drawing_claims(inputs):
        held[claim.pool_ref, group][machine] += 1

    needs: defaultdict[PoolKey, dict[Subject, int]] = defaultdict(dict)
    for (key, (kind, namespace, name)), by_machine in sorted(held.items()):
        found: rollouts.MachineGroup | None = snapshot.get(kind, namespace, name)
        if found is None and not snapshot.has(kind):
            yield f"Whether pools cover the surge of rollouts: {snapshot.why_not(kind)}"
        elif found and not found.terminating:
            replicas = len(by_machine) if found.spec.replicas is None else found.spec.replicas
            # The machines that a rollout has added already have their addresses.
            if (to_add := found.surge(replicas) - max(0, len(by_machine) - replicas)) > 0:
                needs[key][Subject.of(found, kind)] = to_add * max(by_machine.values())

    for key, by_group in needs.items():
        if (needed := sum(by_group.values())) > (free := inputs.free[key]):
            pool = Subject.of(snapshot.pools.get(key) or snapshot.groups[key])
            shares = some_of(f"{count} for {group}" for group, count in by_group.items())
            said = f"{pool} has {free} free, and rollouts need {needed} before they give any back: {shares}"
            fix = f"Add addresses to it until {needed} are free, or lower maxSurge. At 0, a rollout needs none"
            yield Finding("RolloutWouldStall", Severity.WARNING, None, (pool, *by_group), said, fix)


def _drawing_claims(inputs: CheckInput) -> Iterator[tuple[Claim, str, _Group]]:
    """Yield each bound claim whose Machine's successor needs a free address, with that Machine's name and group."""
    snapshot = inputs.snapshot
    if not snapshot.all(kinds.MACHINE):
        return
    for claim in snapshot.claims.values():
        address, pool = snapshot.address_shown_by(claim), snapshot.pools.get(claim.named_pool)
        if address is None or claim.pool_ref not in inputs.free:
            continue
        lineage = lineage_of(snapshot, claim)
        # A host keeps its own addresses for its next machine.
        if (machine := lineage.machine) is None or lineage.owner(kinds.HOST):
            continue
        if pool and pool.layout and address.block in pool.layout.preallocations.values():
            continue
        above = (
            owner for owner in lineage_of(snapshot, machine).owners if rollouts.is_a_machine_group(owner.group_kind)
        )
        if group := next(((owner.group_kind, owner.name) for owner in above), rollouts.group_of(machine)):
            yield claim, machine.name, (group[0], machine.namespace, group[1])
