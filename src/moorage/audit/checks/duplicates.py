"""One address with two holders, whatever their pools, kinds and spellings."""

from moorage.api import keys
from moorage.audit import codes, kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.clashes import Clash, clashes_in
from moorage.audit.findings import Finding, Results, Severity, Subject, some_of
from moorage.audit.holders import Holder, HolderTable
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers import uses
from moorage.consumers.lineage import lineage_of
from moorage.consumers.uses import Use

_NAMED = 5
_FIXED_ENDPOINT = (
    "Nothing, if the endpoint is only a port that is forwarded from this address. It cannot change, so otherwise"
)


def check(inputs: CheckInput) -> Results:
    for clash in clashes_in(inputs.holders):
        if clash.use:
            yield _of_use(inputs.holders, clash.use, clash.rivals[0])
        elif clash.is_of_endpoints:
            yield _of_endpoints(inputs.holders, clash)
        else:
            yield of_overlap(inputs.snapshot, clash)


def of_overlap(snapshot: Snapshot, clash: Clash) -> Finding:
    rivals = sorted(_described(snapshot, rival) for rival in clash.rivals)
    named = "; ".join(words for _, words in rivals[:_NAMED]) + ("; ..." if rivals[_NAMED:] else "")
    fix = _ending_an_overlap(snapshot, clash.rivals)
    subjects = tuple(dict.fromkeys(subject for objects, _ in rivals for subject in objects))
    widest = clash.rivals[0].block
    message = f"{widest} has {len(rivals)} holders in network {clash.network!r}: {named}"
    return Finding(codes.DUPLICATE_ADDRESS, Severity.ERROR, str(widest), subjects, message, fix)


def _ending_an_overlap(snapshot: Snapshot, rivals: list[Holder]) -> str:
    """Return the steps in an order that replaces no machine which is alone on its address."""
    if rivals[0].share:
        return (
            "Delete neither claim. Run moorage doctor with --peer-context for each cluster that has one of these "
            "shares, which says what both have given"
        )
    steps, pools = [], {rival.pool for rival in rivals}
    if len(pools) > 1:
        steps.append(
            f"If the pools serve separate networks, give each its own label {keys.NETWORK} or see --network-scope, "
            "and replace nothing"
        )
        if not all((pool := snapshot.pools.get(key)) and pool.stamped_network for key in pools):
            steps.append("Otherwise separate their ranges first, or a new machine can get the address again")
    if any(rival.address and snapshot.is_orphan(rival.address) for rival in rivals):
        steps.append("An IPAddress that has lost its claim may have no machine, and then needs only to be freed")
    steps.append(
        "If several machines run on the address, replace all but one. "
        "Keep one that has a claim, so that no other claim gets the address"
    )
    return ". ".join(steps)


def _of_endpoints(holders: HolderTable, clash: Clash) -> Finding:
    users = [rival.uses[0] for rival in clash.rivals]
    block, subjects = users[0].block, tuple(map(Subject.of_use, users))
    ports = {use.port for use in users}
    place = f"{block} with port {users[0].port}" if len(ports) == 1 else str(block)
    message = f"{place} is the endpoint of {some_of(subjects)}, in network {clash.network!r}"
    fix = (
        f"If they are on separate sites, give their namespaces different labels {keys.NETWORK}. Otherwise keep "
        "the Cluster whose API server answers there, and create the others again with another address"
    )
    if all(use.is_shared for use in users):
        fix += " or port"
    # One load balancer can serve several clusters by port, but then none of their nodes has its address.
    may_be_forwarded = len(ports) == len(users) and not holders.uses.is_on_a_node(users)
    if may_be_forwarded:
        fix = f"Nothing, if one load balancer forwards each port to its Cluster. {fix}"
    staying = [use for use in users if not holders.uses.user(use).terminating]
    # Where no pool has the subnet, the address may be in each cluster's own private network.
    is_certain = len(staying) > 1 and not may_be_forwarded and holders.uses.has_a_subnet_with(block, clash.network)
    return Finding(
        codes.DUPLICATE_ADDRESS, Severity.ERROR if is_certain else Severity.WARNING, str(block), subjects, message, fix
    )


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
    # A machine that is being deleted goes on reporting its address after it has stopped.
    is_passing = holders.uses.user(use).terminating or (machine and machine.terminating)
    if is_passing:
        fix = "Delete nothing more. This ends with the deletion that is under way"
    elif use.kind == uses.MACHINE:
        fix = (
            f"Replace {user}, which has no claim on it, unless it has the address only on a bridge or in another "
            "network. Keep the claim, so that no other claim gets the address"
        )
    elif host := lineage.owner(kinds.HOST):
        fix = (
            f"{_FIXED_ENDPOINT} deprovision {host} and release its address set. "
            f"Take {use.block} out of the pool before the set is made again"
        )
    elif machine is None and cluster and cluster.endpoint == address.assignment.address:
        fix = (
            f"{'An endpoint cannot change, so' if cluster.port == use.port else _FIXED_ENDPOINT} delete {user}, "
            "which has no claim on it, and create it again with an endpoint of its own. "
            f"First check that the API server which answers there is that of {holder}. If not, replace that instead"
        )
    else:
        fix = f"{_FIXED_ENDPOINT} replace {holder if machine else f'what uses the claim in {holder}'}"
        if not ((pool := snapshot.pools.get(stranger.pool)) and pool.stamped_network):
            fix += f". Let no new machine be made until you have taken {use.block} out of the pool"
    if use.namespace != claim.namespace and not is_passing:
        fix = (
            f"If namespace {use.namespace} is another site, give it its own label {keys.NETWORK}, "
            f"and replace nothing. Otherwise: {fix}"
        )
    subjects = (Subject.of(address), Subject.of(claim), user)
    severity = Severity.WARNING if is_passing else Severity.ERROR
    return Finding(codes.DUPLICATE_ADDRESS, severity, str(use.block), subjects, message, fix)
