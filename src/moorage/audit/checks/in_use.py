"""An address that a Cluster or Machine uses, and that no claim holds, or somebody else's claim does."""

from collections import defaultdict
from functools import partial

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.clashes import Clash, clashes_in, strangers_to
from moorage.audit.findings import Finding, Results, Severity, Subject, some_of
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers import uses
from moorage.consumers.uses import Use
from moorage.pools.pool import Pool

_CODE = "InUseWithoutClaim"


def check(inputs: CheckInput) -> Results:
    snapshot, index = inputs.snapshot, inputs.uses
    for kind, what in ((kinds.CLUSTER, "The endpoints of Clusters"), (kinds.MACHINE, "The addresses of Machines")):
        if not snapshot.has(kind) and (snapshot.pools or snapshot.addresses):
            yield f"{what}: {snapshot.why_not(kind)}"
    if not index.reported:
        return
    yield from map(partial(_of_clash, snapshot), clashes_in(index))

    unseen = _pools_with_unseen_addresses(snapshot)
    counted: defaultdict[tuple[str, Block], list[Use]] = defaultdict(list)
    uncounted: defaultdict[str, list[tuple[Use, Pool]]] = defaultdict(list)
    for use in index.reported:
        if snapshot.is_paused(snapshot.get(Subject.of_use(use).group_kind, use.namespace, use.name)):
            continue
        for pool in index.pools_with(use.block):
            if snapshot.is_pool_paused(pool.key) or _is_set_aside(pool, use.block):
                continue
            if why := unseen.get(pool.key):
                yield f"Whether the addresses in use have claims: {why}"
            elif pool.network in index.networks_of(use.namespace):
                # An address that was rendered without a claim has a finding of its own.
                if not (index.is_claimed(use, pool.network) or inputs.renderings.using(pool.network, use.block)):
                    counted[pool.network, use.block].append(use)
            elif index.may_be_in(use, pool.network) and (
                not index.is_claimed(use, pool.network) or any(strangers_to(index, use))
            ):
                uncounted[use.namespace].append((use, pool))
    yield from (_of_unclaimed(inputs, *where, list(dict.fromkeys(found))) for where, found in counted.items())
    yield from (_of_namespace(namespace, found) for namespace, found in uncounted.items())


def _is_set_aside(pool: Pool, block: Block) -> bool:
    """Whether the address is pre-allocated, which is how Metal3's users keep an endpoint from other claims."""
    return pool.layout is not None and block in pool.layout.preallocations.values()


def _pools_with_unseen_addresses(snapshot: Snapshot) -> dict[PoolKey, str]:
    """Return the pools that may have IPAddresses which were not read or saved, each with the reason."""
    unseen = {}
    for key, pool in snapshot.pools.items():
        needed = [kinds.ADDRESSES[name] for name in pool.kind.conventions]
        counts = pool.object.status and pool.object.status.ip_addresses
        has_served = bool(counts.used if counts else pool.object.status)
        for kind in needed:
            if kind in snapshot.unread or (has_served and not any(map(snapshot.has, needed))):
                unseen[key] = snapshot.why_not(kind)
    for claim in snapshot.claims.values():
        if claim.address_name and not snapshot.has(kind := kinds.ADDRESSES[claim.KIND]):
            unseen[claim.named_pool] = snapshot.why_not(kind)
    return unseen


def _of_unclaimed(inputs: CheckInput, network: str, block: Block, found: list[Use]) -> Finding:
    snapshot = inputs.snapshot
    pools = [pool for pool in inputs.uses.pools_with(block) if pool.network == network]
    is_kept_back = any(snapshot.network_of(each) == network for each in snapshot.addresses_covering(block))
    exposed = [] if is_kept_back else [pool for pool in pools if not pool.stamped_network]
    pool = (exposed or pools)[0]
    message = f"{block} is used by {some_of(found)}, but no claim holds it, and it is in the range of {pool.key}. "
    if exposed:
        message += "Its provider can give it to the next claim"
        # Not every provider honours a request, so a claim made for it could get any other address.
        fix = f"Take {block} out of the range of {pool.key}"
    elif pool.stamped_network:
        message += "Moorage passes over it while it is in use"
        fix = f"Take {block} out of the range of {pool.key}"
        if found[0].kind == uses.CLUSTER and not is_kept_back:
            fix += (
                f", or make a claim that has the label {keys.CLUSTER_NAME}={found[0].name} "
                f"and the annotation {keys.REQUESTED_ADDRESS}={block}. If filled manifests were applied again "
                "after their set had gone, use moorage fill --keep for those that are stored"
            )
    else:
        message += "Only an IPAddress that has lost its claim keeps it from others"
        fix = "Leave that IPAddress in place while the address is in use, or restore its claim"
    subjects = (*map(Subject.of_use, found), Subject.of(pool))
    return Finding(_CODE, Severity.ERROR if exposed else Severity.WARNING, str(block), subjects, message, fix)


def _of_namespace(namespace: str, found: list[tuple[Use, Pool]]) -> Finding:
    """Report all of one namespace's uses that the allocator does not count. It may be another site, so only once."""
    blocks = sorted({use.block for use, _ in found})
    users, pools = dict.fromkeys(use for use, _ in found), {pool.key: pool for _, pool in found}
    message = (
        f"Namespace {namespace} uses {some_of(blocks)} ({some_of(users)}), in the range of {some_of(pools)}. "
        "It has no pool or claim in that network, so no provider keeps other claims off them"
    )
    fix = (
        "Nothing, if it is another site with the same range. Otherwise take those addresses out of the pool. "
        "moorage who shows whether a claim has one already"
    )
    subjects = tuple(dict.fromkeys([*map(Subject.of_use, users), *map(Subject.of, pools.values())]))
    return Finding(_CODE, Severity.WARNING, str(blocks[0]), subjects, message, fix)


def _of_clash(snapshot: Snapshot, clash: Clash) -> Finding:
    use, address, claim, (machine, cluster) = clash
    user = Subject.of_use(use)
    holder = f"Machine {machine.name}" if machine else f"Cluster {cluster}"
    message = f"{use.block} is used by {use}, but {claim.key} has it from {address.named_pool}, for {holder}"
    if use.kind == uses.MACHINE:
        fix = f"Replace {user}, which has no claim on it. Keep the claim, so that no other claim gets the address"
    elif (
        machine is None
        and (own := snapshot.clusters.get((claim.namespace, cluster or "")))
        and own.endpoint == address.assignment.address
    ):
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
    parties = (snapshot.get(user.group_kind, use.namespace, use.name), machine)
    severity = Severity.WARNING if any(each and each.terminating for each in parties) else Severity.ERROR
    subjects = (Subject.of(address), Subject.of(claim), user)
    return Finding("DuplicateAddress", severity, str(use.block), subjects, message, fix)
