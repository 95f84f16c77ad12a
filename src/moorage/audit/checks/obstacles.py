"""What the pools and holders show to be in the way of a waiting claim, whatever its status says."""

from collections.abc import Sequence
from typing import NamedTuple

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.references import PoolKey
from moorage.audit.checks import sharing_advice
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Subject
from moorage.audit.holders import CLAIMED, WITHOUT_A_CLAIM, Holder, ShareKind
from moorage.consumers.lineage import lineage_of
from moorage.consumers.scope import is_backed_by, shuts_out
from moorage.pools.pool import Pool, UnusableRequest
from moorage.pools.withheld import Role

FOR_A_NAMESPACE = f"Claim from another pool, or have the owner of {{pool}} change {keys.ALLOWED_NAMESPACES}"
_CORRECTING = "Correct the claim's request, also in the template that it was made from, or claim from another pool"


class Obstacle(NamedTuple):
    cause: str
    """It follows the claim's name."""
    step: str


def obstacle_to(inputs: CheckInput, claim: Claim) -> Obstacle | None:
    """Say why no running provider could serve the claim, if the snapshot shows that."""
    key, snapshot = claim.named_pool, inputs.snapshot
    if claim.defect:
        return Obstacle(f"cannot be served: {claim.defect}", "Correct the template that it was made from")
    if pool := snapshot.pools.get(key):
        return _closed(inputs, claim, pool) or _in_pool(inputs, claim, pool)
    if key not in inputs.free:
        return None
    members = [snapshot.pools[member] for member in snapshot.groups[key].pools]
    if not (_requests_one(claim) or _is_malformed(claim)):
        return _shortage(inputs, claim, members)
    found = [_in_pool(inputs, claim, member) for member in members]
    # The member that has the address says more than those that do not.
    return min(filter(None, found), key=lambda each: each.step == _CORRECTING) if found and all(found) else None


def making_room(inputs: CheckInput, claim: Claim) -> str:
    """Return the step for a claim whose pool or group has nothing of the size that it asks for."""
    key, length = claim.named_pool, claim.prefix_length
    place = f"a member of {key}" if key.is_a_group else key
    pools = pools_of(inputs, key)
    undraining = " or stop draining," if any(pool.drained for pool in pools) else ""
    if length is None:
        return f"Add addresses to {place},{undraining} or remove a machine that is no longer needed"
    step = f"Add an aligned /{length} to {place},{undraining} or free all the addresses of one"
    blocks = filter(None, (inputs.largest_free(pool) for pool in pools))
    largest = min(blocks, key=lambda block: block.prefix_length, default=None)
    if largest and largest.prefix_length > length:
        step += f". Or ask for less: the largest free block is {largest.cidr}"
    return step


def pools_of(inputs: CheckInput, key: PoolKey) -> list[Pool]:
    """Return the pool, or the members of the group, as far as they exist."""
    group = inputs.snapshot.groups.get(key)
    return list(filter(None, map(inputs.snapshot.pools.get, group.pools if group else [key])))


def _requests_one(claim: Claim) -> bool:
    return any(claim.metadata.annotations.get(name, "").strip() for name in keys.ADDRESS_REQUESTS)


def _is_malformed(claim: Claim) -> bool:
    return claim.asks_for_a_block and claim.prefix_length is None


def _closed(inputs: CheckInput, claim: Claim, pool: Pool) -> Obstacle | None:
    waits, labels = f"waits for {pool.key}, which", inputs.snapshot.labels_of(claim.namespace)
    if pool.errors:
        return Obstacle(f"{waits} is invalid: {pool.faults}", f"Correct {pool.key}; moorage check shows each fault")
    if pool.object.terminating:
        return Obstacle(f"{waits} is being deleted", "Claim from another pool")
    if labels is not None and shuts_out(pool, labels):
        return Obstacle(f"{waits} does not serve its namespace", FOR_A_NAMESPACE.format(pool=pool.key))
    return None


def _in_pool(inputs: CheckInput, claim: Claim, pool: Pool) -> Obstacle | None:
    try:
        wanted = pool.requested_by(claim) or (pool.layout.preallocations.get(claim.name) if pool.layout else None)
        if wanted is None:
            return _shortage(inputs, claim, [pool]) if pool.layout else None
        if kept_back := _kept_back(inputs, pool, wanted):
            return kept_back
        pool.wanted_by(claim)
    except UnusableRequest as error:
        return Obstacle(f"cannot be served: {error}", _CORRECTING)
    if taken := _taken(inputs, claim, pool, wanted):
        return taken
    if pool.sharing.closed.meets(wanted.span):
        step = sharing_advice.getting_a_share(inputs.snapshot, pool)
        return Obstacle(f"must get {wanted}, but this cluster has no share of it", step)
    return None


def _shortage(inputs: CheckInput, claim: Claim, pools: Sequence[Pool]) -> Obstacle | None:
    """Explain the wait of a claim that takes any address, or any block of its size."""
    key, length = claim.named_pool, claim.prefix_length
    if length is None and inputs.free[key]:
        return None
    blocks = filter(None, map(inputs.largest_free, pools))
    if length is not None and any(block.prefix_length <= length for block in blocks):
        return None
    if pools and all(pool.is_drained for pool in pools):
        step = f"Claim from another pool, or remove the annotation {keys.DRAINING} from {pools[0].key}"
        return Obstacle(f"waits for {key}, which is being drained", step)
    cause = f"waits for {key}, which has no free {'address' if length is None else f'/{length}'}"
    if closed := next((pool for pool in pools if pool.sharing.closed), None):
        return Obstacle(f"{cause} that this cluster may give", sharing_advice.getting_a_share(inputs.snapshot, closed))
    return Obstacle(cause, making_room(inputs, claim))


def _kept_back(inputs: CheckInput, pool: Pool, wanted: Block) -> Obstacle | None:
    if pool.draining.meets(wanted.span):
        lifting = f"take it out of the annotation {keys.DRAINING} of {pool.key}"
        return _instead(wanted, "it is being drained", lifting)
    if (withheld := pool.withheld_at(wanted)) is None:
        return None
    if withheld.role is Role.RESERVED and (entries := inputs.snapshot.reserved.on(wanted, pool.network)):
        lifting = f"take it out of {entries[0].reservation.key} if {entries[0].entry.name or 'its host'} is gone"
        return _instead(wanted, f"{entries[0].addresses} is {entries[0]}", lifting)
    return _instead(wanted, f"it is {withheld}", f"give the pools separate labels {keys.NETWORK} if they share no wire")


def _taken(inputs: CheckInput, claim: Claim, pool: Pool, wanted: Block) -> Obstacle | None:
    for holder in inputs.holders.overlapping(wanted, pool.network):
        if not _is_in_the_way(inputs, claim, pool, holder):
            continue
        it = "it" if holder.block == wanted else str(holder.block)
        if holder.share is ShareKind.WITHDRAWN:
            return _instead(wanted, "this cluster's shares have just changed", "wait ten minutes")
        if holder.shared_with:
            return _instead(wanted, f"{it} is shared with {holder.shared_with}", "claim it in that cluster")
        if holder.state in CLAIMED:
            freeing = f"delete {holder.claim_key} and its machine if they are no longer needed"
            return _instead(wanted, f"{holder.claim_key} has {it}", freeing)
        if holder.state in WITHOUT_A_CLAIM and (user := inputs.holders.object_of(holder)):
            freeing = f"if the claim is for {Subject.of(user)}, make that its owner"
            return _instead(wanted, f"{it} is in use by {Subject.of(user)}", freeing)
        state = f"is {holder.record.state}" if holder.record and holder.record.state.held else "has lost its claim"
        return _instead(wanted, f"{it} {state}", "run moorage doctor, which says when or how it can be freed")
    return None


def _is_in_the_way(inputs: CheckInput, claim: Claim, pool: Pool, holder: Holder) -> bool:
    """Whether the holder is another. A claim may request what its namesake had, and what its own machine uses."""
    if holder.claim_key == claim.key or holder.share is ShareKind.TAKEN:
        return False
    if holder.rendering:
        return holder.rendering.expected != claim.key and not claim.is_owned_by(holder.rendering.consumer)
    lineage = lineage_of(inputs.snapshot, claim)
    others = (use for use in holder.uses if use.namespace != claim.namespace or not is_backed_by(use, lineage))
    return not holder.uses or any(inputs.holders.uses.counts_for(use, pool) for use in others)


def _instead(wanted: Block, why: str, otherwise: str) -> Obstacle:
    noun = "block" if wanted.host_bits else "address"
    return Obstacle(f"must get {wanted}, but {why}", f"Request another {noun}, or {otherwise}")
