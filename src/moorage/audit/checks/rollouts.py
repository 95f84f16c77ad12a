"""Pools that cannot cover the machines that rollouts add."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from moorage.api import rollouts
from moorage.api.claims import Claim
from moorage.audit import codes, kinds
from moorage.audit.checks import sharing_advice
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, Subject, some_of
from moorage.audit.read.snapshot import Snapshot, grouped
from moorage.consumers.lineage import lineage_of
from moorage.kube.objects import Kind

_Group = tuple[Kind, str, str]
"""The kind, namespace and name of a MachineDeployment or a control plane."""


class Surges(NamedTuple):
    by_group: dict[Subject, int]
    """How many addresses the rollout of each MachineDeployment and control plane takes before it gives any back."""
    unread: set[Kind]


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    counted = (claim for claim in snapshot.claims.values() if claim.pool_ref in inputs.free)
    for key, claims in sorted(grouped((claim.pool_ref, claim) for claim in counted).items()):
        by_group, unread = surges_of(snapshot, claims)
        yield from (f"Whether pools cover the surge of rollouts: {snapshot.why_not(kind)}" for kind in sorted(unread))
        pool = snapshot.pools.get(key)
        if (needed := sum(by_group.values())) > (free := inputs.free[key]):
            subject = Subject.of(pool or snapshot.groups[key])
            parts = some_of(f"{count} for {group}" for group, count in by_group.items())
            said = f"{subject} has {free} free, and rollouts need {needed} before they give any back: {parts}"
            fix = f"Add addresses to it until {needed} are free, or lower maxSurge. At 0, a rollout needs none"
            if pool and pool.is_drained:
                said = f"{subject} is being drained, and gives no address to a machine that a rollout adds: {parts}"
                fix = "Name another pool in their machine templates. The rollout that follows empties this one"
            elif pool and pool.sharing.closed:
                fix = sharing_advice.getting_a_share(snapshot, pool, needed - free)
            if not (pool and sharing_advice.parent_range(snapshot, pool)):
                yield Finding(codes.ROLLOUT_WOULD_STALL, Severity.WARNING, None, (subject, *by_group), said, fix)


def surges_of(snapshot: Snapshot, claims: Iterable[Claim]) -> Surges:
    """Return what the successors of these claims' Machines need."""
    held: defaultdict[_Group, Counter[str]] = defaultdict(Counter)
    for machine, group in _drawing_claims(snapshot, claims):
        held[group][machine] += 1
    surges = Surges({}, set())
    for (kind, namespace, name), by_machine in sorted(held.items()):
        found: rollouts.MachineGroup | None = snapshot.get(kind, namespace, name)
        if found is None and not snapshot.has(kind):
            surges.unread.add(kind)
        elif found and not found.terminating:
            replicas = len(by_machine) if found.spec.replicas is None else found.spec.replicas
            # The machines that a rollout has added already have their addresses.
            if (to_add := found.surge(kind, replicas) - max(0, len(by_machine) - replicas)) > 0:
                surges.by_group[Subject.of(found, kind)] = to_add * max(by_machine.values())
    return surges


def _drawing_claims(snapshot: Snapshot, claims: Iterable[Claim]) -> Iterator[tuple[str, _Group]]:
    """Yield a Machine's name and group for each of its bound claims whose successor needs a free address."""
    if not snapshot.all(kinds.MACHINE):
        return
    for claim in claims:
        address, pool = snapshot.address_shown_by(claim), snapshot.pools.get(claim.named_pool)
        if address is None:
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
            yield machine.name, (group[0], machine.namespace, group[1])
