"""Why a claim has no address, and the step that ends its wait."""

from moorage.api import keys, reasons
from moorage.api.claims import Claim
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.checks import freeing, sharing_advice
from moorage.audit.checks.inputs import CHECK_PROVIDER, CheckInput
from moorage.audit.checks.obstacles import FOR_A_NAMESPACE, making_room, obstacle_to, pools_of
from moorage.audit.read.snapshot import Snapshot
from moorage.backends.neutron.spec import NeutronSpec
from moorage.pools.outside import OutsideKind

_STEPS = {
    reasons.QUOTA_EXCEEDED: (
        f"Remove a machine that is no longer needed, or have the owner of {{pool}} raise {keys.MAX_PER_NAMESPACE}"
    ),
    reasons.NAMESPACE_NOT_ALLOWED: FOR_A_NAMESPACE,
    reasons.NO_MATCHING_MEMBER: (
        "Add a member to {pool} that matches, or correct the labels of the claim's Machine or host"
    ),
    reasons.WAITING_FOR_MACHINE: (
        "See why the claim's owners do not lead to a Machine, or on Metal3 why that has no host"
    ),
    reasons.CLUSTER_NOT_FOUND: "Create or restore Cluster {cluster}",
    reasons.POOL_NOT_READY: "Read the status and events of {pool}. The claim is served once that is ready",
    reasons.ADDRESS_CONFLICT: "Run moorage who on the address, and if two machines have it, replace one",
    reasons.ADDRESS_LOST: "Make the address available again in the outside system, or replace the machine",
}
"""What ends a wait, by the reason in the claim's status."""
_STEPS_BY_WORDS = {
    reasons.KEEPS_FAILING: "See to what refuses that request, such as an admission policy or a quota. It is retried",
    reasons.NAME_IS_TAKEN: "See what moorage doctor says of the IPAddress that has the name, and follow that",
    reasons.SERVES_NO_CLAIM: "Apply the whole of Moorage's install, with its CRDs and roles",
    keys.BINDING: f"Restore the claim's IPAddress, or remove its annotation {keys.BINDING} if no machine uses that",
    f"raise {keys.MAX_PER_NAMESPACE}": _STEPS[reasons.QUOTA_EXCEEDED],
}
"""The same by words in the message, since AllocationFailed has many causes and an IPClaim has no reason."""
_FOR_A_SHARE = "Give this cluster a share with moorage share, against the cluster that is the range's home"


def why_it_waits(inputs: CheckInput, claim: Claim) -> tuple[str, str]:
    """Return what is wrong with a claim that shows no address, and the next step."""
    snapshot, pool, kind = inputs.snapshot, claim.named_pool, claim.named_pool.group_kind
    if address := snapshot.address_for(claim):
        said = f"does not show {address.label}, which names it and has {address.block}"
        return (f"{said}: {claim.explanation}" if claim.explanation else said), freeing.rejoining(snapshot, address)
    if claim.explanation:
        source = "" if str(pool) in claim.explanation else f" from {pool}"
        return f"waits for an address{source}: {claim.explanation}", _ending_the_wait(inputs, claim)
    if not snapshot.all(kind) and (meant := kinds.nearly_named(kind)):
        return (
            f"names a pool of the kind {kind.name!r} in the group {kind.group!r}, which nobody serves; {meant}",
            "Correct the pool reference in the template that the claim was made from, and replace the machine "
            "that waits",
        )
    if _is_missing(snapshot, pool):
        return f"waits for {pool}, which does not exist", "Create the pool"
    if obstacle := obstacle_to(inputs, claim):
        return obstacle
    has_room = pool in inputs.free and snapshot.sees_all_holders(snapshot.network_of_pool(pool))
    fix = CHECK_PROVIDER if has_room else f"See whether the pool is full. {CHECK_PROVIDER}"
    return f"has no address from {pool}, and does not say why", fix


def _ending_the_wait(inputs: CheckInput, claim: Claim) -> str:
    """Return the step that ends the wait of a claim that says why it waits."""
    key, pool = claim.named_pool, inputs.snapshot.pools.get(claim.named_pool)
    obstacle, message = obstacle_to(inputs, claim), claim.explanation or ""
    by_words = next((step for words, step in _STEPS_BY_WORDS.items() if words in message), None)
    is_served, is_outside = pool and pool.stamped_network, key.group_kind in kinds.OUTSIDE_POOLS
    if _is_missing(inputs.snapshot, key):
        fix = f"Create {key}, or correct the pool's name in the template that the claim was made from"
    elif claim.reason == reasons.POOL_NOT_READY and obstacle and pool and (pool.errors or pool.object.terminating):
        fix = obstacle.step
    elif step := _STEPS.get(claim.reason or "", by_words):
        fix = step.format(pool=key, cluster=f"{claim.namespace}/{claim.cluster_name}")
    elif claim.reason == reasons.NEEDS_SHARE:
        closed = next((member for member in pools_of(inputs, key) if member.sharing.closed), None)
        fix = sharing_advice.getting_a_share(inputs.snapshot, closed) if closed else _FOR_A_SHARE
    elif obstacle:
        fix = obstacle.step
    elif claim.reason == reasons.POOL_EXHAUSTED:
        fix = _making_room_outside(inputs, key) if is_outside else making_room(inputs, claim)
    elif any(name in claim.metadata.annotations for name in keys.ADDRESS_REQUESTS):
        fix = "Run moorage who on the address that it requests, and request another if that one is taken"
    elif reasons.NO_ALIGNED_BLOCK in message and not is_outside:
        fix = making_room(inputs, claim)
    elif claim.reason == reasons.ALLOCATION_FAILED and is_outside:
        fix = f"Correct what the outside system refuses, in the claim, in {key} or in that system"
    elif claim.reason is None and is_served and str(key) in message:
        fix = _STEPS[reasons.POOL_NOT_READY].format(pool=key)
    else:
        fix = CHECK_PROVIDER
    if claim.KIND == "IPClaim" and not is_served:
        fix += ". Metal3's own provider never tries again, so then replace the machine that waits"
    return fix


def _making_room_outside(inputs: CheckInput, key: PoolKey) -> str:
    """Return the step for a pool that has no addresses of its own to add to."""
    step, pool = f"Make room in the outside system of {key}", inputs.snapshot.pools.get(key)
    spec = None
    if pool and pool.access and isinstance(pool.kind, OutsideKind):
        spec = pool.kind.read_spec(pool.access.pool_spec)
    if isinstance(spec, NeutronSpec):
        if spec.max_ips is not None and len(inputs.holders.in_pool(key)) >= spec.max_ips:
            step = f"Raise spec.maxIPs of {key}"
        else:
            step += (
                ". If Neutron says OverQuota, have the project's quota of floating IPs raised, "
                "or free those that moorage doctor --outside finds"
            )
    return f"{step}. Or remove a machine that is no longer needed"


def _is_missing(snapshot: Snapshot, key: PoolKey) -> bool:
    is_known = (key.group_kind in kinds.POOLS or key.is_a_group) and snapshot.has(key.group_kind)
    return is_known and key not in snapshot.pools and key not in snapshot.groups
