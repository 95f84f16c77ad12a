"""What `clusterctl move` would leave behind or renumber. Each namespace is judged as if it were the one to move."""

import shlex
from collections import defaultdict
from enum import Enum, auto

from moorage.api import keys, metal3
from moorage.api.claims import Claim
from moorage.api.clusters import HOSTS
from moorage.api.providers import INVENTORY, OWN_LABEL
from moorage.api.shares import is_given_share
from moorage.audit import codes, kinds
from moorage.audit.checks import move_ranges
from moorage.audit.checks.move_ranges import is_handed_over
from moorage.audit.findings import Finding, Results, Severity, Subject, finding
from moorage.audit.read.snapshot import Snapshot
from moorage.kube.discovery import DefinitionHead
from moorage.kube.objects import Kind, KubeObject
from moorage.records import holds

_NAME_LABEL = "kubernetes.io/metadata.name"
"""The API server puts it on every namespace."""
_ALWAYS_SEEN = (kinds.SECRET, Kind("", "ConfigMap"))
_BRING_ALL_THEY_OWN = ("Cluster", "ClusterClass", "ClusterResourceSet")
_USUALLY_LABELLED = {*kinds.POOLS, kinds.GROUP, kinds.SET, HOSTS.group_kind} - {metal3.POOLS.group_kind}


class _Unknown(Exception):
    pass


class _MoveOutcome(Enum):
    STAYS = auto()
    MOVES = auto()
    BRINGS_DEPENDENTS = auto()


class _Graph:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        definitions: list[DefinitionHead] = list(snapshot.all(kinds.DEFINITION))
        self.labels = {definition.defines: definition.metadata.labels for definition in definitions}
        self._outcomes: dict[tuple[Kind, str, str], tuple[_MoveOutcome, str]] = {}

    def why_stays(self, kind: Kind, movable: KubeObject) -> str | None:
        outcome, why = self._outcome(kind, movable)
        return why if outcome is _MoveOutcome.STAYS else None

    def may_move(self, claim: Claim) -> bool:
        try:
            return not self.why_stays(kinds.CLAIMS[claim.KIND], claim)
        except _Unknown:
            return True

    def _outcome(self, kind: Kind, movable: KubeObject) -> tuple[_MoveOutcome, str]:
        key = (kind, *movable.object_key)
        if key not in self._outcomes:
            self._outcomes[key] = _MoveOutcome.STAYS, "its owners form a loop"
            try:
                self._outcomes[key] = self._decide(kind, movable)
            except _Unknown:
                del self._outcomes[key]
                raise
        return self._outcomes[key]

    def _decide(self, kind: Kind, movable: KubeObject) -> tuple[_MoveOutcome, str]:
        usual = {keys.CLUSTERCTL: ""} | ({keys.MOVE_HIERARCHY: ""} if kind in _USUALLY_LABELLED else {})
        of_kind = self.labels.get(kind, usual if self._snapshot.is_from_files or not self.labels else {})
        if keys.CLUSTERCTL not in of_kind and kind not in _ALWAYS_SEEN:
            return _MoveOutcome.STAYS, f"the CRD of {kind} lacks the label {keys.CLUSTERCTL}"
        labels = of_kind | movable.metadata.labels
        brought = keys.MOVE_HIERARCHY in labels or kind.name in _BRING_ALL_THEY_OWN
        for reference in movable.metadata.owner_references:
            if not self._snapshot.has(reference.group_kind):
                raise _Unknown(self._snapshot.why_not(reference.group_kind))
            owner = self._snapshot.owner(movable, reference)
            if owner is None:
                return _MoveOutcome.STAYS, f"its owner {reference} is gone"
            outcome, why = self._outcome(reference.group_kind, owner)
            if outcome is _MoveOutcome.STAYS:
                return outcome, f"its owner {reference} stays, as {why}"
            if outcome is _MoveOutcome.BRINGS_DEPENDENTS:
                brought = True
        if brought or keys.MOVE in labels:
            return (_MoveOutcome.BRINGS_DEPENDENTS if brought else _MoveOutcome.MOVES), ""
        return _MoveOutcome.STAYS, "no Cluster owns it and it has no move label"


def check(snapshot: Snapshot) -> Results:
    graph = _Graph(snapshot)
    if not graph.labels:
        yield (
            "The labels of CRDs, which are taken to be as clusterctl installs them: "
            f"{snapshot.why_not(kinds.DEFINITION)}"
        )
    moving = []
    for claim in snapshot.claims.values():
        if graph.may_move(claim):
            moving.append(claim)
        try:
            if claim.terminating:
                yield from _check_deleted_claim(graph, claim)
            else:
                yield from _check_claim(snapshot, graph, claim)
        except _Unknown as cause:
            yield f"Whether claims would move: {cause}"

    yield from _namespace_labels(snapshot)
    yield from _inventory(snapshot)
    yield from _check_networks(snapshot, moving)
    yield from move_ranges.check(snapshot, moving)
    yield from _check_records(snapshot)


def _check_networks(snapshot: Snapshot, moving: list[Claim]) -> Results:
    """Report a pool that is changing networks, to its own namespace or to those whose claims would take it along."""
    places = {(claim.named_pool, claim.namespace) for claim in moving} | {
        (key, key.namespace) for key in snapshot.pools
    }
    for key, namespace in sorted(places):
        pool = snapshot.pools.get(key)
        if namespace and pool and pool.stamped_network and not pool.settled:
            message = (
                f"{key} has its addresses in network {pool.network!r}, but would arrive in {pool.wanted_network!r}, "
                "where other claims may hold them"
            )
            fix = f"Let its change of network finish, or put back the label {keys.NETWORK}"
            claims = (claim for claim in moving if (claim.named_pool, claim.namespace) == (key, namespace))
            subjects = Subject.of(pool), *map(Subject.of, claims)
            yield Finding(codes.LEFT_BEHIND_BY_MOVE, Severity.ERROR, None, subjects, message, fix, namespace=namespace)


def _check_records(snapshot: Snapshot) -> Results:
    for record in snapshot.records:
        is_lasting = record.state.held and not holds.only_rests(record)
        pool = snapshot.pools.get(record.pool)
        if not (is_lasting and pool) or snapshot.address_of(record):
            continue
        if pool.access:
            said = (
                f"holds {record.block} in the outside system of {pool.key}, where nobody would release it after a move"
            )
            fix = "Once no machine has the address, run moorage doctor --outside on the target"
            if holds.waits_for_its_machine(record):
                fix += ". Or wait with the move until it is freed"
            yield finding(codes.LEFT_BEHIND_BY_MOVE, Severity.WARNING, record.block, [record], said, fix)
        # A handover lists what stays, and without one the target gives only what came to it.
        elif not (pool.own_range and is_handed_over(pool)):
            said = f"holds {record.block} back, but records do not move, so the target could give it"
            fix = "Exclude the address from the pool before the move"
            if holds.waits_for_its_machine(record):
                fix += ", or wait until it is freed"
            yield finding(codes.LEFT_BEHIND_BY_MOVE, Severity.WARNING, record.block, [record], said, fix)


def _namespace_labels(snapshot: Snapshot) -> Results:
    """List the labels that Moorage reads on each namespace. clusterctl creates namespaces without any."""
    selected_by: defaultdict[str, set[str]] = defaultdict(set)
    for key, namespace in {(claim.named_pool, claim.namespace) for claim in snapshot.claims.values()}:
        if (pool := snapshot.pools.get(key)) and (selector := pool.limits.allowed_namespaces):
            selected_by[namespace] |= {term.key for term in selector.match_expressions} - {_NAME_LABEL}
    for labelled in snapshot.all(kinds.NAMESPACE):
        labels = sorted(labelled.metadata.labels.items())
        read = [f"{k}={v}" for k, v in labels if k in selected_by[labelled.name] or k.startswith(f"{keys.GROUP}/")]
        if read:
            message = f"Namespace {labelled.name} would arrive without its labels {', '.join(read)}"
            create = shlex.join(["kubectl", "create", "namespace", labelled.name])
            label = shlex.join(["kubectl", "label", "namespace", labelled.name, *read])
            fix, subject = f"On the target, before the move: {create} && {label}", Subject.of(labelled, kinds.NAMESPACE)
            yield Finding(
                codes.LEFT_BEHIND_BY_MOVE, Severity.WARNING, None, (subject,), message, fix, namespace=labelled.name
            )


def _inventory(snapshot: Snapshot) -> Results:
    """Report that clusterctl installed Moorage here, since it then looks for the same entry on the target."""
    for entry in snapshot.all(INVENTORY.group_kind):
        if entry.name == OWN_LABEL:
            message = f"clusterctl installed Moorage here, and moves only to a cluster whose inventory has {OWN_LABEL}"
            command = "moorage manifests --inventory | kubectl apply -f -"
            fix = f"If kubectl or Helm installed it on the target, run there: {command}"
            subjects = (Subject.of(entry, INVENTORY.group_kind),)
            yield Finding(codes.LEFT_BEHIND_BY_MOVE, Severity.WARNING, None, subjects, message, fix)


def _check_deleted_claim(graph: _Graph, claim: Claim) -> Results:
    """clusterctl copies an object that is being deleted as a live one."""
    if claim.block and not graph.why_stays(kinds.CLAIMS[claim.KIND], claim):
        said = f"is being deleted, but would arrive alive with {claim.block}, which another claim may get meanwhile"
        yield finding(codes.LEFT_BEHIND_BY_MOVE, Severity.WARNING, claim.block, [claim], said, "Wait until it has gone")


def _check_claim(snapshot: Snapshot, graph: _Graph, claim: Claim) -> Results:
    address, pool_kind = snapshot.address_shown_by(claim), claim.named_pool.group_kind
    if not snapshot.has(pool_kind):
        raise _Unknown(snapshot.why_not(pool_kind))
    pool = snapshot.get(pool_kind, claim.namespace, claim.named_pool.name)
    if address is None:
        return
    if pool is None:
        if not graph.why_stays(kinds.CLAIMS[claim.KIND], claim):
            said = f"would move, but {claim.named_pool} is gone. On the target nothing would hold {address.block}"
            yield finding(
                codes.LEFT_BEHIND_BY_MOVE, Severity.ERROR, address.block, [claim], said, "Create the pool again first"
            )
        return
    claim_stays, pool_stays = graph.why_stays(kinds.CLAIMS[claim.KIND], claim), graph.why_stays(pool_kind, pool)
    has_cluster = (claim.namespace, claim.cluster_name or "") in snapshot.clusters
    # Metal3's provider is paused by the pool's Cluster alone.
    is_paused_by_move = getattr(pool, "cluster_name", None) if pool_kind == metal3.POOLS.group_kind else has_cluster

    if claim_stays:
        known = snapshot.pools.get(claim.named_pool)
        is_kept_from_the_target = known is not None and is_handed_over(known)
        keeps_its_pool = pool_stays or (is_kept_from_the_target and claim.named_pool.is_cluster_scoped)
        if keeps_its_pool and not has_cluster:
            return
        pool_moves = f"{claim.named_pool} moves"
        pool_moves += " without it" if is_kept_from_the_target else f", and could give {address.block} again"
        said = f"would stay, as {claim_stays}. {'Its Cluster moves without it' if keeps_its_pool else pool_moves}"
        fix = f"Have its machine or Cluster own it, or label it {keys.MOVE}"
        if is_given_share(claim.key):
            fix = "It is another cluster's share, and must not move. Take it back first, with moorage share --return"
    elif pool_stays:
        said = (
            f"would move, but {claim.named_pool} would stay, as {pool_stays}. "
            f"On the target nothing would hold {address.block}"
        )
        subjects, fix = (Subject.of(claim), Subject.of(pool, pool_kind)), f"Label the pool {keys.MOVE_HIERARCHY}"
        yield Finding(
            codes.LEFT_BEHIND_BY_MOVE, Severity.ERROR, str(address.block), subjects, f"{claim.key} {said}", fix
        )
        return
    elif claim.binding:
        return
    elif address_stays := graph.why_stays(kinds.ADDRESSES[claim.KIND], address):
        said = f"would move without {address.label}, as {address_stays}. It would be renumbered"
        fix = "Correct the address's owner references, or let Moorage serve the pool first"
    elif not is_paused_by_move:
        said = "would arrive before its address, with no paused Cluster to stop its provider. It may be renumbered"
        fix = "Stop the provider in both clusters for the move, or let Moorage serve the pool"
    else:
        return
    yield finding(codes.LEFT_BEHIND_BY_MOVE, Severity.ERROR, address.block, [claim], said, fix)
