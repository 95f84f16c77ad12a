"""Claims that have no address, or no owner."""

from moorage.api import keys, reasons
from moorage.api.claims import Address, Claim
from moorage.api.records import RecordState
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.checks import freeing, sharing_advice
from moorage.audit.checks.inputs import CHECK_MOORAGE, CHECK_PROVIDER, CheckInput
from moorage.audit.findings import Results, Severity, finding
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.remedies import DropClaim
from moorage.backends.neutron.spec import NeutronSpec
from moorage.kube.objects import Kind
from moorage.pools.outside import OutsideKind
from moorage.pools.pool import Pool

_STEPS = {
    reasons.QUOTA_EXCEEDED: (
        f"Remove a machine that is no longer needed, or have the owner of {{pool}} raise {keys.MAX_PER_NAMESPACE}"
    ),
    reasons.NAMESPACE_NOT_ALLOWED: (
        f"Claim from another pool, or have the owner of {{pool}} change {keys.ALLOWED_NAMESPACES}"
    ),
    reasons.NO_MATCHING_MEMBER: (
        "Add a member to {pool} that matches, or correct the labels of the claim's Machine or host"
    ),
    reasons.WAITING_FOR_MACHINE: (
        "See why the claim's owners do not lead to a Machine, or on Metal3 why that has no host"
    ),
    reasons.CLUSTER_NOT_FOUND: "Create or restore Cluster {cluster}",
    reasons.POOL_NOT_READY: "Read the status and events of {pool}. The claim is served once that is ready",
    reasons.ADDRESS_CONFLICT: "Run moorage who on the address, and if two machines have it, replace one",
}
"""What ends a wait, by the reason in the claim's status."""
_FOR_A_SHARE = "Give this cluster a share with moorage share, against the cluster that is the range's home"


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    paused = 0
    owner_kinds: set[tuple[str, str]] = set()
    for claim in snapshot.claims.values():
        if snapshot.is_moving_or_paused(claim):
            paused += 1
            continue
        address, pool = snapshot.address_shown_by(claim), snapshot.pools.get(claim.named_pool)
        if owners := claim.metadata.owner_references:
            owner_kinds.update((owner.api_version, owner.kind) for owner in owners)
            if not claim.releasable and snapshot.has_lost_its_owners(claim):
                yield from _stale(inputs, claim, snapshot.address_for(claim))
        if claim.terminating:
            continue
        if address is None:
            yield from check_unbound(inputs, claim)
        elif keys.BINDING in claim.metadata.annotations and pool and pool.stamped_network:
            yield from check_bound(snapshot, claim, address, pool)

    if paused:
        yield f"{paused} claims that are paused or being moved, but for duplicates"
    yield from snapshot.unchecked("Which Clusters are paused", kinds.CLUSTER)
    yield from snapshot.unchecked("Claims", *kinds.CLAIMS.values())
    for kind in sorted({Kind(version.rpartition("/")[0], name) for version, name in owner_kinds}):
        if not snapshot.has(kind):
            yield f"Whether the owners of claims exist: {snapshot.why_not(kind)}"


def _stale(inputs: CheckInput, claim: Claim, address: Address | None) -> Results:
    snapshot, block = inputs.snapshot, address.block if address else None
    owner = claim.metadata.owner_references[0]
    has_namesake = snapshot.get(owner.group_kind, claim.namespace, owner.name) is not None
    said = f"belongs to {owner} with UID {owner.uid}, which is gone"
    said += "; another has that name now" if has_namesake else ""
    if user := address and inputs.user_of(address):
        remedy = None
        fix = f"Do not delete it: its address is in use, as {user} shows. It can go once that is gone"
    else:
        remedy = DropClaim(claim, doubt="a restored or replaced owner does not take its machine's address off the wire")
        fix = freeing.advice(remedy, block or claim.name)
    yield finding("StaleClaim", Severity.ERROR, block, [claim], said, fix, remedy)


def check_unbound(inputs: CheckInput, claim: Claim) -> Results:
    snapshot, code = inputs.snapshot, "ClaimWithoutAddress"
    address_kind = kinds.ADDRESSES[claim.KIND]
    if claim.address_name is None:
        if inputs.options.has_lasted(claim.metadata.creation_timestamp):
            yield finding(code, Severity.ERROR, None, [claim], *_why_it_waits(inputs, claim))
    elif not snapshot.has(address_kind):
        yield f"Whether claims have their addresses: {snapshot.why_not(address_kind)}"
    elif snapshot.is_from_move and claim.named_pool not in snapshot.pools:
        yield f"The addresses of {claim.named_pool}, which clusterctl did not save with its claims"
    else:
        other = snapshot.address_named(claim.KIND, claim.namespace, claim.address_name)
        said = f"shows IPAddress {claim.address_name}, which "
        said += f"is now {other.claim.name}'s" if other else "is gone"
        fix = (
            "Its machine's address is not kept for it. "
            "Restore the IPAddress if moorage who shows no other holder of that address. If it shows one, replace "
            "the machine"
        )
        yield finding(code, Severity.ERROR, other.block if other else claim.block, [claim, other], said, fix)


def _why_it_waits(inputs: CheckInput, claim: Claim) -> tuple[str, str]:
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
    if inputs.free.get(pool) == 0 and (closed := _closed_pool(snapshot, claim)):
        said = f"waits for {pool}, which has no free address that this cluster may give"
        return said, sharing_advice.getting_a_share(snapshot, closed)
    if inputs.free.get(pool) == 0:
        return f"waits for {pool}, which has no free address", _making_room(pool)
    has_room = pool in inputs.free and snapshot.sees_all_holders(snapshot.network_of_pool(pool))
    fix = CHECK_PROVIDER if has_room else f"See whether the pool is full. {CHECK_PROVIDER}"
    return f"has no address from {pool}, and does not say why", fix


def _closed_pool(snapshot: Snapshot, claim: Claim) -> Pool | None:
    """Return the claim's pool, or a member of its group, if that has addresses which are another cluster's."""
    group = snapshot.groups.get(claim.named_pool)
    pools = filter(None, map(snapshot.pools.get, group.pools if group else [claim.named_pool]))
    return next((pool for pool in pools if pool.sharing.closed), None)


def _making_room(key: PoolKey) -> str:
    return f"Add addresses to {key}, or remove a machine that is no longer needed"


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


def _ending_the_wait(inputs: CheckInput, claim: Claim) -> str:
    """Return the step that ends the wait of a claim that says why it waits."""
    key, pool = claim.named_pool, inputs.snapshot.pools.get(claim.named_pool)
    if _is_missing(inputs.snapshot, key):
        fix = f"Create {key}, or correct the pool's name in the template that the claim was made from"
    elif claim.reason in _STEPS:
        fix = _STEPS[claim.reason].format(pool=key, cluster=f"{claim.namespace}/{claim.cluster_name}")
    elif _lacks_a_share(inputs, claim):
        closed = _closed_pool(inputs.snapshot, claim)
        fix = sharing_advice.getting_a_share(inputs.snapshot, closed) if closed else _FOR_A_SHARE
    elif claim.reason == reasons.POOL_EXHAUSTED:
        fix = _making_room_outside(inputs, key) if key.group_kind in kinds.OUTSIDE_POOLS else _making_room(key)
    elif any(name in claim.metadata.annotations for name in keys.ADDRESS_REQUESTS):
        fix = "Run moorage who on the address that it requests, and request another if that one is taken"
    elif inputs.free.get(key) == 0:
        fix = _making_room(key)
    else:
        fix = CHECK_PROVIDER
    if claim.KIND == "IPClaim" and not (pool and pool.stamped_network):
        fix += ". Metal3's own provider never tries again, so then replace the machine that waits"
    return fix


def _lacks_a_share(inputs: CheckInput, claim: Claim) -> bool:
    if claim.reason:
        return claim.reason == reasons.NEEDS_SHARE
    return inputs.free.get(claim.named_pool) == 0 and _closed_pool(inputs.snapshot, claim) is not None


def check_bound(snapshot: Snapshot, claim: Claim, address: Address, pool: Pool) -> Results:
    """Check the record, binding annotation, finalizer and owner reference of a claim that Moorage bound."""
    block = address.block
    if address.marked_for_move:
        return
    if not snapshot.has(kinds.RECORD):
        yield f"Moorage's records: {snapshot.why_not(kinds.RECORD)}"
        return
    records = snapshot.records_of(claim.key, block)
    recorded = any(
        record.claim_uid == claim.uid and record.state in (RecordState.BOUND, RecordState.MOVED_AWAY)
        for record in records
    )
    if recorded and pool.access:
        recorded = any(token.address == block and not token.is_given_up for token in snapshot.tokens_of(claim.uid))
    if not recorded:
        code, said = "UnrecordedAddress", f"shows {block}, which no record keeps for it"
    elif claim.block != block:
        code, said = "BindingMismatch", f"shows {block} but is committed to {claim.block}"
    elif not (claim.has_provider_finalizer and address.is_owned_by(claim)):
        code, said = "UnprotectedClaim", "lacks its finalizer, or does not own its IPAddress"
    else:
        return
    yield finding(code, Severity.ERROR, block, [claim, address], said, CHECK_MOORAGE)
