"""An address that a Cluster or Machine uses, and that no claim holds."""

from collections import defaultdict

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.records import RecordState
from moorage.api.references import PoolKey
from moorage.audit import codes, kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, Subject, some_of
from moorage.audit.holders import Holder, HolderTable
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers import uses
from moorage.consumers.uses import Use
from moorage.pools.pool import Pool
from moorage.pools.withheld import Role


def check(inputs: CheckInput) -> Results:
    snapshot, holders = inputs.snapshot, inputs.holders
    for kind, what in ((kinds.CLUSTER, "The endpoints of Clusters"), (kinds.MACHINE, "The addresses of Machines")):
        if not snapshot.has(kind) and (snapshot.pools or snapshot.addresses):
            yield f"{what}: {snapshot.why_not(kind)}"
    if not holders.reported:
        return
    unseen = _pools_with_unseen_addresses(snapshot)
    counted: defaultdict[tuple[str, Block], list[Use]] = defaultdict(list)
    uncounted: defaultdict[str, list[tuple[Use, Pool]]] = defaultdict(list)
    for use in holders.reported:
        if snapshot.is_paused(holders.uses.user(use)):
            continue
        for pool in holders.uses.pools_with(use.block):
            if snapshot.is_pool_paused(pool.key) or _is_set_aside(holders, pool, use):
                continue
            if why := unseen.get(pool.key):
                yield f"Whether the addresses in use have claims: {why}"
            elif holders.uses.counts_for(use, pool):
                if _is_unclaimed(use, holders.at(use.block, pool.network)) and not _is_held(holders, use, pool):
                    counted[pool.network, use.block].append(use)
            elif holders.uses.may_be_in(use, pool.network) and (
                not holders.is_claimed(use, pool.network) or any(holders.strangers_to(use))
            ):
                uncounted[use.namespace].append((use, pool))
    for (network, block), users in counted.items():
        yield _of_unclaimed(holders, network, block, list(dict.fromkeys(users)))
    for namespace, found in uncounted.items():
        yield _of_namespace(namespace, found)


def _is_unclaimed(use: Use, holders: list[Holder]) -> bool:
    """Whether the use is one of the holders. A rendering, or a stranger's claim, has a finding of its own."""
    if any(holder.rendering for holder in holders):
        return False
    return any(use in holder.uses and not holder.strangers for holder in holders)


def _is_held(holders: HolderTable, use: Use, pool: Pool) -> bool:
    """Whether a record holds the address for the use's namespace. `HeldAddress` reports that, once it has lasted."""
    records = (holder.record for holder in holders.covering(use.block) if holder.network == pool.network)
    held = (record for record in records if record and record.state.held and record.state is not RecordState.RESTING)
    return any(record.claim.namespace == use.namespace for record in held)


def _is_set_aside(holders: HolderTable, pool: Pool, use: Use) -> bool:
    """Whether the address is kept back, perhaps for this use. Metal3's users keep an endpoint by pre-allocating it."""
    if pool.stamped_network and (withheld := pool.withheld_at(use.block)):
        if withheld.role is Role.RESERVED:
            return True
        if withheld.role is Role.GIVEN_GATEWAY:
            return holders.uses.pool_that_gave_as_gateway(use) is not None
        return any(other.key == withheld.by for other in holders.uses.pools_withholding(use))
    return pool.withholding.preallocated.meets(use.block.span)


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


def _of_unclaimed(holders: HolderTable, network: str, block: Block, found: list[Use]) -> Finding:
    near = (pool for pool in holders.uses.pools_with(block) if pool.network == network)
    pools = [pool for pool in near if any(holders.uses.counts_for(use, pool) for use in found)]
    is_kept_back = any(holder.address and holder.network == network for holder in holders.covering(block))
    exposed = [] if is_kept_back else [pool for pool in pools if not pool.stamped_network]
    pool = (exposed or pools)[0]
    message = f"{block} is used by {some_of(found)}, but no claim holds it, and it is in the range of {pool.key}. "
    if all(holders.uses.is_elsewhere(use, network) for use in found):
        exposed = []
        message += f"Namespace {found[0].namespace} has that subnet in another network, but its uses count here too"
        fix = f"If it is another site, give the namespace the label {keys.NETWORK} that its pools have"
    elif exposed:
        message += "Its provider can give it to the next claim"
        # Not every provider honours a request, so a claim made for it could get any other address.
        fix = f"Take {block} out of the range of {some_of(other.key for other in exposed)}"
    elif _is_another_clusters(holders, pool, block):
        message += "Another management cluster may give it, and cannot see this use"
        fix = f"Exclude {block} from the pools of every cluster that has the range"
    elif pool.stamped_network and all(use.is_shared for use in found):
        message += "A hosted control plane has only a port on it, so Moorage gives it only to a claim that asks for it"
        fix = (
            f"If a node or an ingress has {block}, take it out of the range of {pool.key}, or make a claim for it. "
            f"If its node is gone, give the next node's claim the annotation {keys.REQUESTED_ADDRESS}={block}, "
            "or add an address to the pool"
        )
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
    return Finding(
        codes.IN_USE_WITHOUT_CLAIM, Severity.ERROR if exposed else Severity.WARNING, str(block), subjects, message, fix
    )


def _is_another_clusters(holders: HolderTable, pool: Pool, block: Block) -> bool:
    shares = (share for share in holders.given_shares if share.network == pool.network)
    return pool.sharing.closed.meets(block.span) or any(share.block.overlaps(block) for share in shares)


def _of_namespace(namespace: str, found: list[tuple[Use, Pool]]) -> Finding:
    """Report all of one namespace's uses that the allocator does not count. It may be another site, so only once."""
    blocks = sorted({use.block for use, _ in found})
    users, pools = dict.fromkeys(use for use, _ in found), {pool.key: pool for _, pool in found}
    message = (
        f"Namespace {namespace} uses {some_of(blocks)} ({some_of(users)}), in the range of {some_of(pools)}. "
        "Its uses do not count there, so no provider keeps other claims off them"
    )
    fix = (
        "Nothing, if it is another site with the same range. Otherwise take those addresses out of the pool. "
        "moorage who shows whether a claim has one already"
    )
    subjects = tuple(dict.fromkeys([*map(Subject.of_use, users), *map(Subject.of, pools.values())]))
    return Finding(codes.IN_USE_WITHOUT_CLAIM, Severity.WARNING, str(blocks[0]), subjects, message, fix)
