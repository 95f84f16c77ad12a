"""A machine that runs on an address that is not held for it."""

from moorage.api.address_sets import AddressSet
from moorage.api.claims import Claim
from moorage.api.metal3_data import Metal3Data
from moorage.api.records import RecordState
from moorage.audit import codes, kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, finding
from moorage.audit.remedies import RestoreClaim
from moorage.audit.renderings import Rendering

_STOP_FIRST = "Delete this machine before its replacement is made, since that could get the same address"


def check(inputs: CheckInput) -> Results:
    yield from inputs.holders.renderings.skipped
    for rendering in inputs.holders.renderings.all:
        if _is_at_risk(rendering) and not _is_under_way(inputs, rendering):
            yield _of_rendering(inputs, rendering)


def _is_at_risk(rendering: Rendering) -> bool:
    """Whether no claim has the address, or only one that is deleted. A set makes that again by itself."""
    if rendering.holder is None:
        return True
    return rendering.holder.terminating and not isinstance(rendering.consumer, AddressSet)


def _is_under_way(inputs: CheckInput, rendering: Rendering) -> bool:
    """Whether a move or a pause may be why the claim is not there."""
    snapshot, consumer = inputs.snapshot, rendering.consumer
    if snapshot.is_moving_or_paused(consumer) or snapshot.is_pool_paused(rendering.pool):
        return True
    if isinstance(consumer, AddressSet):
        has_just_arrived = consumer.arrived and not inputs.options.has_lasted(consumer.metadata.creation_timestamp)
        if consumer.moved_claims or has_just_arrived:
            return True
    # Its addresses were not saved, which the check of claims says.
    return bool(snapshot.is_from_move and rendering.own_claims and rendering.pool not in snapshot.pools)


def _of_rendering(inputs: CheckInput, rendering: Rendering) -> Finding | str:
    snapshot, claims = inputs.snapshot, rendering.own_claims
    needed = [kinds.CLAIMS[rendering.expected.kind]]
    if claims:
        needed = [kinds.CLAIMS[claims[0].KIND], kinds.ADDRESSES[claims[0].KIND]]
    if lacking := [kind for kind in needed if not snapshot.has(kind)]:
        return f"Whether rendered addresses have their claims: {snapshot.why_not(lacking[0])}"
    said = f"has rendered {rendering.block or 'an address'} from {rendering.pool}, but {_fault(inputs, rendering)}"
    # Moorage keeps a deleted claim's address until the consumer's finalizer is off. Other providers may not.
    is_safe = rendering.holder and (pool := snapshot.pools.get(rendering.pool)) and pool.stamped_network
    severity = Severity.WARNING if is_safe else Severity.ERROR
    return finding(
        codes.RENDERED_WITHOUT_CLAIM, severity, rendering.block, [rendering.consumer], said, *_remedy(inputs, rendering)
    )


def _fault(inputs: CheckInput, rendering: Rendering) -> str:
    if rendering.holder:
        return f"its claim {rendering.holder.name} is being deleted, and only a finalizer still holds the address"
    if rendering.own_claims:
        claim = rendering.own_claims[0]
        if claim.releasable:
            return f"its claim {claim.name} is being released"
        if address := inputs.snapshot.address_shown_by(claim):
            return f"its claim {claim.name} has {address.block}"
        return f"its claim {claim.name} has no address"
    if namesake := inputs.snapshot.claims.get(rendering.expected):
        owned = "another UID owns it" if namesake.metadata.owner_references else "it has no owner, as after a restore"
        return f"the claim {rendering.expected.name} is not its own: {owned}"
    return "it has no claim on that pool, so the address can be given to another machine"


def _remedy(inputs: CheckInput, rendering: Rendering) -> tuple[str, RestoreClaim | None]:
    snapshot, data, block = inputs.snapshot, rendering.consumer, rendering.block
    if not isinstance(data, Metal3Data):
        return "The set asks for it again by itself. Read its Ready condition, and check that Moorage is running", None
    if rendering.holder:
        keep = "Leave the claim's finalizers on, or a waiting claim may take the address"
        return f"{keep}. The claim goes when its machine is replaced", None
    if block is None:
        return "Run doctor with an account that may get Secrets, so that repair knows which address to claim", None
    pool = snapshot.pools.get(rendering.pool)
    if pool is None or pool.layout is None or pool.layout.segment_of(block) is None or pool.object.terminating:
        keep = "Keep the address from other machines until this one is replaced"
        return f"{keep}: repair cannot get it from {rendering.pool}", None

    is_unread = any(kind in snapshot.unread for kind in (*kinds.ADDRESSES.values(), kinds.CLUSTER))
    if is_unread or (snapshot.confined_to and pool.key.is_cluster_scoped):
        return "Run doctor with an account that may list all addresses and Clusters, so that repair can claim it", None

    holders = inputs.holders.at(block, pool.network)
    addresses = [holder.address for holder in holders if holder.address]
    address = addresses[0] if addresses else None
    claim = snapshot.claims.get(address.claim) if address and not snapshot.is_orphan(address) else None
    can_have_claim = claim is None or (
        not claim.terminating
        and (claim.is_owned_by(data) or snapshot.has_lost_its_metal3_data(claim) or rendering.is_named_for_it(claim))
    )
    if (
        addresses[1:]
        or any(holder.rendering not in (None, rendering) for holder in holders)
        or (address and address.named_pool != pool.key)
        or not can_have_claim
    ):
        return f"Another claim or machine has that address too, and repair does not choose. {_STOP_FIRST}", None
    records = [holder.record for holder in holders if holder.record and holder.record.state.held]
    if any(record.state is RecordState.MOVED_AWAY for record in records):
        return f"The address was moved to another cluster. {_STOP_FIRST}", None

    # Both providers give a claim what was kept under its name.
    kept_for = [*(a.claim for a in addresses), *(r.claim for r in records)]
    kept_for += [rendering.expected._replace(name=name) for name, b in pool.layout.preallocations.items() if b == block]
    name = next(iter(kept_for), rendering.expected)
    claim = claim or snapshot.claims.get(name)
    if claim and not address and not kept_for and not _is_unfinished(claim, data):
        name = name._replace(name=f"{name.name}-restored")
        claim = snapshot.claims.get(name)
    if claim and not (address and not snapshot.is_orphan(address)) and not _is_unfinished(claim, data):
        cause = f"The address is kept for the name {name.name}, which another claim has"
        return f"{cause}. Keep the address from other machines until this one is replaced", None
    is_served = pool.stamped_network is not None
    remedy = RestoreClaim(data, pool, block, name, is_served, address, claim)
    return "moorage repair gives it a claim on that address", remedy


def _is_unfinished(claim: Claim, data: Metal3Data) -> bool:
    return claim.is_owned_by(data) and not (claim.address_name or claim.terminating)
