"""What a Machine, Cluster, host, claim or set has, or the chain from it down to the cause of its wait."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from moorage.api import keys, metal3_data, reasons
from moorage.api.address_sets import AddressSet
from moorage.api.claims import Claim
from moorage.api.clusters import Cluster, Machine
from moorage.api.meta import Movable
from moorage.api.metal3_data import Metal3Data
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.checks import claims, deletions, run_checks
from moorage.audit.checks.inputs import CHECK_MOORAGE, CheckInput
from moorage.audit.findings import Chain, Finding, Results, Subject
from moorage.audit.holders import HolderTable
from moorage.audit.options import AuditOptions
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.views.usage import usage_of
from moorage.consumers import metal3, uses
from moorage.consumers.lineage import lineage_of
from moorage.kube.objects import Kind, KubeObject

_Dependents = Mapping[tuple[Kind, str], list[Movable]]
_KINDS = {"cluster": kinds.CLUSTER, "machine": kinds.MACHINE, "host": kinds.HOST}
_STEPS_FOR_A_SET = {
    reasons.PAUSED: "Finish any move or restore, and unpause it",
    reasons.ARRIVING: "Finish the move or restore that brought it",
    reasons.INVALID_SPEC: "Correct the set or its template; moorage check shows each fault",
    reasons.INTERFACE_NOT_FOUND: "Name a NIC that the host has, or give the link a macAddress",
    reasons.WAITING_FOR_INSPECTION: "Let the host be inspected, or give each link a macAddress",
}


class Standing(StrEnum):
    BOUND = "Bound"
    IN_USE = "InUse"
    """It shows an address that none of its claims has."""
    UNMANAGED = "Unmanaged"
    """A Machine shows an address that no pool has, as one from DHCP or a fixed IP from Neutron."""
    WAITING = "Waiting"
    DELETING = "Deleting"
    UNSEEN = "Unseen"
    """The claim is bound, and its IPAddress could not be read."""


@dataclass(frozen=True)
class Step:
    chain: Chain
    """From the object that was asked about down to a claim, a set or a Metal3Data."""
    state: Standing
    address: str | None = None
    pool: PoolKey | None = None
    cause: str | None = None
    fix: str | None = None
    finding: Finding | None = None
    """The finding that the cause was taken from."""


@dataclass(frozen=True)
class Answer:
    subject: Subject
    steps: list[Step]
    findings: list[Finding]
    """What else doctor finds about the objects in the chains."""

    @property
    def waits(self) -> bool:
        return any(step.fix for step in self.steps)


def explain(holders: HolderTable, subject: Subject, options: AuditOptions) -> Answer:
    # A wait of any age has a cause.
    inputs = CheckInput(holders, replace(options, min_age=float("-inf")))
    steps = _Inquiry(inputs, subject, _dependents_in(holders.snapshot, subject.namespace)).steps()
    involved = {subject, *(link for step in steps for link in step.chain)}
    said = {step.finding.identity for step in steps if step.finding}
    others = (finding for finding in run_checks(holders, options).findings if finding.identity not in said)
    return Answer(subject, steps, [finding for finding in others if not involved.isdisjoint(finding.objects)])


def _dependents_in(snapshot: Snapshot, namespace: str) -> _Dependents:
    """Return the namespace's claims, sets and Metal3Data, by the kind and name of each object that they are for."""
    dependents = defaultdict(list)
    for kind in (*kinds.CLAIMS.values(), kinds.SET, metal3_data.DATA):
        for dependent in snapshot.all(kind):
            if dependent.namespace == namespace:
                lineage = lineage_of(snapshot, dependent)
                above = {(_KINDS[role], name) for role, name in lineage.names.items()}
                above |= {(kinds.SET, owner.name) for owner in lineage.owners if owner.group_kind == kinds.SET}
                for key in (*above, (kind, dependent.name)):
                    dependents[key].append(dependent)
    return dependents


class _Inquiry:
    def __init__(self, inputs: CheckInput, subject: Subject, dependents: _Dependents) -> None:
        self._inputs, self._holders, self._snapshot = inputs, inputs.holders, inputs.snapshot
        self._subject, self._dependents = subject, dependents
        self._object = self._snapshot.get(subject.group_kind, subject.namespace, subject.name)

    def steps(self) -> list[Step]:
        own = self._dependents.get((self._subject.group_kind, self._subject.name), [])
        found = [self._of_claim(claim, self._down_to(claim)) for claim in own if isinstance(claim, Claim)]
        explained = {(link.kind, link.name) for step in found if step.fix for link in step.chain}
        for dependent in own:
            if (Subject.of(dependent).kind, dependent.name) in explained:
                continue
            if isinstance(dependent, AddressSet) and not dependent.is_ready:
                found += self._of_set(dependent, self._down_to(dependent))
            elif isinstance(dependent, Metal3Data) and not dependent.is_ready:
                found += self._of_data(dependent, self._down_to(dependent))
        found += self._of_hosts_held_back()
        found += self._of_uses({step.address for step in found})
        found = found or list(self._of_waiting_worker())
        return sorted(found, key=lambda step: (step.fix is None, step.chain))

    def _here(self, *wanted: Kind) -> Iterator[Any]:
        namespace = self._subject.namespace
        return (found for kind in wanted for found in self._snapshot.all(kind) if found.namespace == namespace)

    def _down_to(self, dependent: Movable) -> Chain:
        """Return the chain from the subject down to one of its dependents, with the owners that are known between."""
        names, paths = lineage_of(self._snapshot, dependent).names, self._paths_down_to(dependent)
        chain = [self._subject]
        if self._subject.group_kind == kinds.CLUSTER and "machine" in names:
            chain.append(self._named(kinds.MACHINE, names["machine"]))
        if chain[-1].group_kind in (kinds.CLUSTER, kinds.MACHINE) and (kinds.HOST.name, names.get("host")) in paths:
            chain.append(self._named(kinds.HOST, names["host"]))
        if path := paths.get((chain[-1].kind, chain[-1].name)):
            return (*chain, *path[1:])
        below = [path for path in paths.values() if all(link.group_kind not in _KINDS.values() for link in path)]
        return (*chain, *max(below, key=len))

    def _paths_down_to(self, dependent: Movable) -> dict[tuple[str, str], Chain]:
        """Return the shortest chain from the object itself and from each of its owners, by their kind and name."""
        start = Subject.of(dependent)
        paths: dict[tuple[str, str], Chain] = {(start.kind, start.name): (start,)}
        pending = [start]
        for top in pending:
            found: KubeObject | None = self._snapshot.get(top.group_kind, top.namespace, top.name)
            if found is None:
                continue
            for reference in found.metadata.owner_references:
                if (reference.kind, reference.name) not in paths:
                    pending.append(owner := Subject.of_owner(reference, top.namespace))
                    paths[owner.kind, owner.name] = (owner, *paths[top.kind, top.name])
        return paths

    def _named(self, kind: Kind, name: str) -> Subject:
        found = self._snapshot.get(kind, self._subject.namespace, name)
        return Subject(*kind, self._subject.namespace, name, found.uid if found else "")

    def _of_claim(self, claim: Claim, chain: Chain) -> Step:
        snapshot, inputs = self._snapshot, self._inputs
        address = snapshot.address_shown_by(claim)
        step = Step(chain, Standing.BOUND, str(address.block) if address else None, claim.named_pool)
        if address and not claim.terminating:
            return step
        step = replace(step, state=Standing.DELETING if claim.terminating else Standing.WAITING)
        if snapshot.is_paused(claim) and (claim.terminating or not claim.address_name):
            cause = f"{claim.key} is paused, by its Cluster, its pool or its annotation {keys.PAUSED}"
            return replace(step, cause=cause, fix=_STEPS_FOR_A_SET[reasons.PAUSED])
        results = deletions.check_claim(inputs, claim) if claim.terminating else claims.check_unbound(inputs, claim)
        return self._with_result(step, results)

    def _with_result(self, step: Step, results: Results) -> Step:
        result = next(results, None)
        if isinstance(result, str):
            return replace(step, state=Standing.UNSEEN, cause=result)
        if result is None:
            return step
        step = replace(step, cause=result.message, fix=result.fix, finding=result)
        is_full = step.state is Standing.WAITING and step.pool and self._inputs.free.get(step.pool) == 0
        pool = self._snapshot.pools.get(step.pool) if step.pool else None
        is_closed = pool and (pool.sharing.closed or pool.is_drained)
        if is_full and step.pool and not is_closed and (held := self._held.get(step.pool)):
            cause = f"{step.cause}. Leaks and held addresses take {held} of its addresses"
            return replace(step, cause=cause, fix=f"Run moorage doctor, which says what can be freed. Or: {step.fix}")
        return step

    @cached_property
    def _held(self) -> dict[PoolKey, int]:
        return {usage.pool: usage.held for usage in usage_of(self._holders)}

    def _of_set(self, address_set: AddressSet, chain: Chain) -> Iterator[Step]:
        ready = address_set.ready
        cause = f"{address_set} is not ready: {ready.message}" if ready else f"{address_set} has no status yet"
        general = f"Read its events: kubectl describe addressset -n {address_set.namespace} {address_set.name}"
        fix = _STEPS_FOR_A_SET.get(ready.reason or "", general) if ready else CHECK_MOORAGE
        yield Step(chain, Standing.DELETING if address_set.terminating else Standing.WAITING, cause=cause, fix=fix)

    def _of_data(self, data: Metal3Data, chain: Chain) -> Iterator[Step]:
        """Explain a Metal3Data that has not rendered. It may wait for a predecessor's claim to free the name."""
        named = (claim for claim in self._here(*kinds.CLAIMS.values()) if claim.name.startswith(f"{data.name}-"))
        blocking = [claim for claim in named if claim.terminating and not claim.is_owned_by(data)]
        for claim in blocking:
            yield self._of_claim(claim, (*chain, Subject.of(claim)))
        # Status does not survive a move, and the Secrets do.
        has_rendered = any(self._snapshot.secrets.get((data.namespace, name)) for name in data.spec.by_key.values())
        if not (blocking or has_rendered or data.terminating):
            cause = f"{Subject.of(data)} has not rendered its data, and no claim of its own waits"
            yield Step(chain, Standing.WAITING, cause=cause, fix="Read the log of Metal3's machine provider")

    def _of_hosts_held_back(self) -> Iterator[Step]:
        """Explain the free hosts whose sets are not ready, if a Metal3 machine has no host and no free one is ready."""
        if not isinstance(self._object, (Cluster, Machine)):
            return
        machine = next(filter(self._waits_for_a_host, self._here(kinds.MACHINE)), None)
        free = [host for host in self._here(kinds.HOST) if not host.is_in_use]
        if machine is None or any(host.metadata.labels.get(keys.ADDRESSES_READY) == "true" for host in free):
            return
        above = dict.fromkeys((self._subject, Subject.of(machine)))
        for host in free:
            steps = _Inquiry(self._inputs, Subject.of(host), self._dependents).steps()
            yield from (replace(step, chain=(*above, *step.chain)) for step in steps if step.fix)

    def _waits_for_a_host(self, machine: Machine) -> bool:
        """Whether the Machine is the subject or is in it, and is on Metal3 with no host."""
        is_in_it = isinstance(self._object, Cluster) and machine.cluster_name == self._object.name
        if not (is_in_it or machine is self._object) or machine.terminating:
            return False
        return metal3.runs_on_a_host(machine) and not self._snapshot.hosts_with(
            machine.namespace, machine.infrastructure.name
        )

    def _of_uses(self, shown: set[str | None]) -> Iterator[Step]:
        if not isinstance(self._object, (Cluster, Machine)):
            return
        for use in uses.uses_of(self._object):
            if str(use.block) in shown or (use.is_a_network and not self._holders.own_claim(use)):
                continue
            step = Step((self._subject,), Standing.IN_USE, str(use.block))
            # A node that carries a virtual IP shows an address that was claimed for its Cluster.
            if claim := self._holders.own_claim(use):
                yield replace(step, state=Standing.BOUND, pool=claim.named_pool)
            elif use.kind == uses.MACHINE and not self._holders.uses.pools_with(use.block):
                yield replace(step, state=Standing.UNMANAGED)
            else:
                yield step

    def _of_waiting_worker(self) -> Iterator[Step]:
        machine = self._object
        if not isinstance(machine, Machine) or machine.is_control_plane or machine.may_have_had_addresses:
            return
        cluster = self._snapshot.clusters.get((machine.namespace, machine.cluster_name or ""))
        if cluster and not (cluster.has_control_plane or machine.terminating):
            cause = (
                f"The control plane of {Subject.of(cluster)} has not come up. "
                "The provider makes a worker's machine and claims only after that"
            )
            command = f"moorage why cluster/{cluster.name} -n {cluster.namespace}"
            fix = f"Wait for the control plane. If it does not come, run {command}"
            yield Step((self._subject,), Standing.WAITING, cause=cause, fix=fix)
