"""What a Machine, Cluster, host, claim or set has, or the chain from it down to the cause of its wait."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from moorage.api import keys, metal3_data, reasons
from moorage.api.address_sets import AddressSet
from moorage.api.claims import Claim
from moorage.api.clusters import BareMetalHost, Cluster, Machine
from moorage.api.meta import Movable
from moorage.api.metal3_data import Metal3Data
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.checks import claims, deletions, examine
from moorage.audit.checks.inputs import CHECK_MOORAGE, CheckInput
from moorage.audit.findings import Finding, Results, Subject
from moorage.audit.holders import Chain
from moorage.audit.options import AuditOptions
from moorage.audit.parties import parts_of
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.renderings import Renderings
from moorage.audit.views.usage import usage_of
from moorage.consumers import uses
from moorage.kube.objects import Kind, KubeObject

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


@dataclass(frozen=True)
class Answer:
    subject: Subject
    steps: list[Step]
    findings: list[Finding]
    """What else doctor finds about the objects in the chains."""

    @property
    def waits(self) -> bool:
        return any(each.fix for each in self.steps)


def explain(snapshot: Snapshot, subject: Subject, options: AuditOptions) -> Answer:
    steps = _Inquiry(snapshot, subject, replace(options, min_age=float("-inf"))).steps()
    involved = {subject, *(each for step in steps for each in step.chain)}
    said = [each.cause for each in steps if each.cause]
    others = (each for each in examine(snapshot, options).findings if not involved.isdisjoint(each.objects))
    return Answer(subject, steps, [each for each in others if not any(one.startswith(each.message) for one in said)])


class _Inquiry:
    def __init__(self, snapshot: Snapshot, subject: Subject, options: AuditOptions) -> None:
        self._snapshot, self._subject = snapshot, subject
        self._inputs = CheckInput(snapshot, options, Renderings(snapshot))
        self._object = snapshot.get(subject.group_kind, subject.namespace, subject.name)

    def steps(self) -> list[Step]:
        found = [
            self._of_claim(each, chain) for each in self._here(*kinds.CLAIMS.values()) if (chain := self._down_to(each))
        ]
        explained = {(each.kind, each.name) for step in found if step.fix for each in step.chain}
        for each in self._here(kinds.SET, metal3_data.DATA):
            if (
                not each.is_ready
                and (Subject.of(each).kind, each.name) not in explained
                and (chain := self._down_to(each))
            ):
                found += self._of_set(each, chain) if isinstance(each, AddressSet) else self._of_data(each, chain)
        found += self._of_hosts_held_back()
        found += self._of_uses({each.address for each in found})
        found = found or list(self._of_waiting_worker())
        return sorted(found, key=lambda each: (each.fix is None, each.chain))

    def _here(self, *wanted: Kind) -> Iterator[Any]:
        namespace = self._subject.namespace
        return (each for kind in wanted for each in self._snapshot.all(kind) if each.namespace == namespace)

    def _down_to(self, each: Movable) -> Chain | None:
        """Return the chain from the subject down to this object, or None if it is not the subject's.

        It leads through a Machine if it can, and not straight to that Machine's Cluster.
        """
        subject, upwards = self._subject, list[Chain]([(Subject.of(each),)])
        if upwards[0][0] == subject:
            return (subject,)
        seen, inferred, direct = set(), None, None
        for chain in upwards:
            top = chain[0]
            above = self._shortcuts.get((top.kind, top.name))
            if top.group_kind == kinds.MACHINE and above is not None:
                return (*above, *chain)
            if (top.group_kind, top.name) == (subject.group_kind, subject.name):
                direct = direct or (subject, *chain[1:])
            elif top not in seen:
                seen.add(top)
                inferred = inferred or (above and (*above, *chain))
                upwards += [(owner, *chain) for owner in self._owners(top)]
        named = (each.cluster_name, each.filled_for if isinstance(each, AddressSet) else None)
        is_labelled = subject.group_kind == kinds.CLUSTER and subject.name in named
        return inferred or direct or ((subject, *upwards[0]) if is_labelled else None)

    def _owners(self, subject: Subject) -> list[Subject]:
        found: KubeObject | None = self._snapshot.get(subject.group_kind, subject.namespace, subject.name)
        owners = found.metadata.owner_references if found else ()
        return [Subject(*each.group_kind, subject.namespace, each.name, each.uid) for each in owners]

    @cached_property
    def _shortcuts(self) -> dict[tuple[str, str], Chain]:
        """The chain above each object that is the subject's, although no owner reference may show that."""
        subject, found = self._subject, dict[tuple[str, str], Chain]()
        if isinstance(self._object, BareMetalHost):
            return {(self._object.consumer.kind, self._object.consumer.name): (subject,)}
        for machine in self._machines:
            top = () if machine is self._object else (subject,)
            chain = (*top, Subject.of(machine))
            found |= {(kinds.MACHINE.name, machine.name): top} | dict.fromkeys(parts_of(machine), chain)
            found |= {(kinds.HOST.name, each.name): chain for each in self._hosts_of(machine)}
        return found

    @cached_property
    def _machines(self) -> list[Machine]:
        if self._subject.group_kind == kinds.CLUSTER:
            return [each for each in self._here(kinds.MACHINE) if each.cluster_name == self._subject.name]
        return [self._object] if isinstance(self._object, Machine) else []

    def _hosts_of(self, machine: Machine) -> list[BareMetalHost]:
        return self._hosts.get((machine.infrastructure.kind, machine.infrastructure.name), [])

    @cached_property
    def _hosts(self) -> dict[tuple[str, str], list[BareMetalHost]]:
        by_consumer = defaultdict(list)
        for host in self._here(kinds.HOST):
            by_consumer[host.consumer.kind, host.consumer.name].append(host)
        return by_consumer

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
        is_full = step.state is Standing.WAITING and step.pool and self._inputs.free.get(step.pool) == 0
        if is_full and step.pool and (held := self._held.get(step.pool)):
            more = f". Leaks and held addresses take {held} of its addresses"
            return replace(
                step,
                cause=result.message + more,
                fix=f"Run moorage doctor, which says what can be freed. Or: {result.fix}",
            )
        return replace(step, cause=result.message, fix=result.fix)

    @cached_property
    def _held(self) -> dict[PoolKey, int]:
        return {each.pool: each.held for each in usage_of(self._snapshot, self._inputs.uses)}

    def _of_set(self, address_set: AddressSet, chain: Chain) -> Iterator[Step]:
        ready = address_set.ready
        cause = f"{address_set} is not ready: {ready.message}" if ready else f"{address_set} has no status yet"
        general = f"Read its events: kubectl describe addressset -n {address_set.namespace} {address_set.name}"
        fix = _STEPS_FOR_A_SET.get(ready.reason or "", general) if ready else CHECK_MOORAGE
        yield Step(chain, Standing.DELETING if address_set.terminating else Standing.WAITING, cause=cause, fix=fix)

    def _of_data(self, data: Metal3Data, chain: Chain) -> Iterator[Step]:
        """Explain a Metal3Data that has not rendered. It may wait for a predecessor's claim to free the name."""
        named = (each for each in self._here(*kinds.CLAIMS.values()) if each.name.startswith(f"{data.name}-"))
        blocking = [each for each in named if each.terminating and not each.is_owned_by(data)]
        for claim in blocking:
            yield self._of_claim(claim, (*chain, Subject.of(claim)))
        # Status does not survive a move, and the Secrets do.
        has_rendered = any(self._snapshot.secrets.get((data.namespace, each)) for each in data.spec.by_key.values())
        if not (blocking or has_rendered or data.terminating):
            cause = f"{Subject.of(data)} has not rendered its data, and no claim of its own waits"
            yield Step(chain, Standing.WAITING, cause=cause, fix="Read the log of Metal3's machine provider")

    def _of_hosts_held_back(self) -> Iterator[Step]:
        """Explain the free hosts whose sets are not ready, if a Metal3 machine has no host and no free one is ready."""
        on_metal = (each for each in self._machines if each.infrastructure.kind == metal3_data.METAL3_MACHINE.name)
        machine = next((each for each in on_metal if not (each.terminating or self._hosts_of(each))), None)
        free = [each for each in self._here(kinds.HOST) if not each.is_in_use]
        if machine is None or any(each.metadata.labels.get(keys.ADDRESSES_READY) == "true" for each in free):
            return
        above = self._shortcuts[machine.infrastructure.kind, machine.infrastructure.name]
        for host in free:
            steps = _Inquiry(self._snapshot, Subject.of(host), self._inputs.options).steps()
            yield from (replace(each, chain=(*above, *each.chain)) for each in steps if each.fix)

    def _of_uses(self, shown: set[str | None]) -> Iterator[Step]:
        index, users = self._inputs.uses, [self._object] if isinstance(self._object, (Cluster, Machine)) else []
        for use in (use for each in users for use in uses.uses_of(each) if str(use.block) not in shown):
            step = Step((self._subject,), Standing.IN_USE, str(use.block))
            # A node that carries a virtual IP shows an address that was claimed for its Cluster.
            if claim := next((each for _, each in index.claims_on(use.block) if index.parties.is_own(use, each)), None):
                yield replace(step, state=Standing.BOUND, pool=claim.named_pool)
            elif use.kind == uses.MACHINE and not index.pools_with(use.block):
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
