"""One address with two holders, whatever their pools, kinds and spellings."""

from moorage.api import keys
from moorage.audit import kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.clashes import Clash, clashes_in
from moorage.audit.findings import Finding, Results, Severity, Subject
from moorage.audit.holders import Holder, HolderTable
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers import uses
from moorage.consumers.lineage import lineage_of
from moorage.consumers.uses import Use

_CODE = "DuplicateAddress"
_NAMED = 5


def check(inputs: CheckInput) -> Results:
    for clash in clashes_in(inputs.holders):
        if clash.use:
            yield _of_use(inputs.holders, clash.use, clash.rivals[0])
        else:
            yield of_overlap(inputs.snapshot, clash)


def of_overlap(snapshot: Snapshot, clash: Clash) -> Finding:
    rivals = sorted(_described(snapshot, rival) for rival in clash.rivals)
    named = "; ".join(words for _, words in rivals[:_NAMED]) + ("; ..." if rivals[_NAMED:] else "")
    fix = "Replace all but one of the machines. Keep one that has a claim, so that no other claim gets the address"
    if len({rival.pool for rival in clash.rivals}) > 1:
        fix += f". If the pools serve separate networks, give each its own label {keys.NETWORK}, or see --network-scope"
    subjects = tuple(dict.fromkeys(subject for objects, _ in rivals for subject in objects))
    widest = clash.rivals[0].block
    message = f"{widest} has {len(rivals)} holders in network {clash.network!r}: {named}"
    return Finding(_CODE, Severity.ERROR, str(widest), subjects, message, fix)


def _described(snapshot: Snapshot, rival: Holder) -> tuple[list[Subject], str]:
    """Return the objects of a rival, and the words that name it."""
    if rival.rendering:
        consumer = Subject.of(rival.rendering.consumer)
        return [consumer], f"{consumer}, which rendered it"
    assert rival.address is not None
    objects = filter(None, (rival.address, snapshot.claims.get(rival.address.claim)))
    return list(map(Subject.of, objects)), f"{rival.address.claim} from {rival.pool}"


def _of_use(holders: HolderTable, use: Use, stranger: Holder) -> Finding:
    """Report a Cluster or Machine that uses the address of somebody else's claim."""
    snapshot, address, claim = holders.snapshot, stranger.address, stranger.claim
    assert address is not None
    assert claim is not None
    lineage, user = lineage_of(snapshot, claim), Subject.of_use(use)
    machine, cluster = lineage.machine, snapshot.clusters.get((claim.namespace, lineage.cluster or ""))
    holder = f"Machine {machine.name}" if machine else f"Cluster {lineage.cluster}"
    message = f"{use.block} is used by {use}, but {claim.key} has it from {stranger.pool}, for {holder}"
    if use.kind == uses.MACHINE:
        fix = f"Replace {user}, which has no claim on it. Keep the claim, so that no other claim gets the address"
    elif host := lineage.owner(kinds.HOST):
        fix = (
            f"An endpoint cannot change, so deprovision {host} and release its address set. "
            f"Take {use.block} out of the pool before the set is made again"
        )
    elif machine is None and cluster and cluster.endpoint == address.assignment.address:
        fix = (
            f"An endpoint cannot change, so delete {user}, which has no claim on it, "
            f"and create it again with an endpoint of its own. Leave {holder} as it is"
        )
    else:
        fix = (
            f"An endpoint cannot change, so delete {holder if machine else f'what uses the claim in {holder}'}. "
            f"Let no new machine be made until you have taken {use.block} out of the pool"
        )
    # A machine that is being deleted goes on reporting its address after it has stopped.
    is_passing = holders.uses.user(use).terminating or (machine and machine.terminating)
    subjects = (Subject.of(address), Subject.of(claim), user)
    return Finding(_CODE, Severity.WARNING if is_passing else Severity.ERROR, str(use.block), subjects, message, fix)
