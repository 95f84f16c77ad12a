"""A machine that runs on an address that is not held for it."""

from moorage.api.address_sets import AddressSet
from moorage.api.claims import Claim
from moorage.api.metal3_data import Metal3Data
from moorage.api.records import RecordState
from moorage.audit import kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Results, Severity, finding
from moorage.audit.remedies import RestoreClaim
from moorage.audit.renderings import Rendering

_CODE = "RenderedWithoutClaim"
_STOP_FIRST = "Delete this machine before its replacement is made, since that could get the same address"


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    yield from inputs.holders.renderings.skipped
    for each in inputs.holders.renderings.all:
        consumer, holder = each.consumer, each.holder
        is_set = isinstance(consumer, AddressSet)
        if holder and (is_set or not holder.terminating):
            continue
        if consumer.marked_for_move or snapshot.is_paused(consumer) or snapshot.is_pool_paused(each.pool):
            continue
        if isinstance(consumer, AddressSet) and (
            consumer.moved_claims
            or (consumer.arrived and not inputs.options.has_lasted(consumer.metadata.creation_timestamp))
        ):
            continue
        if snapshot.is_from_move and each.own_claims and each.pool not in snapshot.pools:
            continue  # its addresses were not saved, which the check of claims says
        claim_kind = each.own_claims[0].KIND if each.own_claims else each.expected.kind
        needed = [kinds.CLAIMS[claim_kind], *([kinds.ADDRESSES[claim_kind]] if each.own_claims else [])]
        if lacking := [kind for kind in needed if not snapshot.has(kind)]:
            yield f"Whether rendered addresses have their claims: {snapshot.why_not(lacking[0])}"
            continue
        what = f"{each.block} from {each.pool}" if each.block else f"an address from {each.pool}"
        fix, remedy = _remedy(inputs, each)
        # Moorage keeps a deleted claim's address until the consumer's finalizer is off. Other providers may not.
        is_safe = holder and (pool := snapshot.pools.get(each.pool)) and pool.stamped_network
        severity, said = (
            Severity.WARNING if is_safe else Severity.ERROR,
            f"has rendered {what}, but {_fault(inputs, each)}",
        )
        yield finding(_CODE, severity, each.block, [consumer], said, fix, remedy)


def _fault(inputs: CheckInput, each: Rendering) -> str:
    if each.holder:
        return f"its claim {each.holder.name} is being deleted, and only a finalizer still holds the address"
    if each.own_claims:
        claim = each.own_claims[0]
        if claim.releasable:
            return f"its claim {claim.name} is being released"
        if address := inputs.snapshot.address_shown_by(claim):
            return f"its claim {claim.name} has {address.block}"
        return f"its claim {claim.name} has no address"
    if namesake := inputs.snapshot.claims.get(each.expected):
        owned = "another UID owns it" if namesake.metadata.owner_references else "it has no owner, as after a restore"
        return f"the claim {each.expected.name} is not its own: {owned}"
    return "it has no claim on that pool, so the address can be given to another machine"


def _remedy(inputs: CheckInput, each: Rendering) -> tuple[str, RestoreClaim | None]:
    snapshot, data, block = inputs.snapshot, each.consumer, each.block
    if not isinstance(data, Metal3Data):
        return "The set asks for it again by itself. Read its Ready condition, and check that Moorage is running", None
    if each.holder:
        keep = "Leave the claim's finalizers on, or a waiting claim may take the address"
        return f"{keep}. The claim goes when its machine is replaced", None
    if block is None:
        return "Run doctor with an account that may get Secrets, so that repair knows which address to claim", None
    pool = snapshot.pools.get(each.pool)
    if pool is None or pool.layout is None or pool.layout.segment_of(block) is None or pool.object.terminating:
        return (
            f"Keep the address from other machines until this one is replaced: repair cannot get it from {each.pool}",
            None,
        )

    is_unread = any(kind in snapshot.unread for kind in (*kinds.ADDRESSES.values(), kinds.CLUSTER))
    if is_unread or (snapshot.confined_to and pool.key.is_cluster_scoped):
        return "Run doctor with an account that may list all addresses and Clusters, so that repair can claim it", None

    holders = inputs.holders.at(block, pool.network)
    addresses = [holder.address for holder in holders if holder.address]
    address = addresses[0] if addresses else None
    claim = snapshot.claims.get(address.claim) if address and not snapshot.is_orphan(address) else None
    can_have_claim = claim is None or (
        not claim.terminating
        and (claim.is_owned_by(data) or snapshot.has_lost_its_metal3_data(claim) or each.is_named_for_it(claim))
    )
    if (
        addresses[1:]
        or any(holder.rendering not in (None, each) for holder in holders)
        or (address and address.named_pool != pool.key)
        or not can_have_claim
    ):
        return f"Another claim or machine has that address too, and repair does not choose. {_STOP_FIRST}", None
    records = [holder.record for holder in holders if holder.record and holder.record.state.held]
    if any(record.state is RecordState.MOVED_AWAY for record in records):
        return f"The address was moved to another cluster. {_STOP_FIRST}", None

    # Both providers give a claim what was kept under its name.
    kept_for = [*(a.claim for a in addresses), *(r.claim for r in records)]
    kept_for += [each.expected._replace(name=name) for name, b in pool.layout.preallocations.items() if b == block]
    name = next(iter(kept_for), each.expected)
    claim = claim or snapshot.claims.get(name)
    if claim and not address and not kept_for and not _is_unfinished(claim, data):
        name = name._replace(name=f"{name.name}-restored")
        claim = snapshot.claims.get(name)
    if claim and not (address and not snapshot.is_orphan(address)) and not _is_unfinished(claim, data):
        cause = f"The address is kept for the name {name.name}, which another claim has"
        return f"{cause}. {_STOP_FIRST}", None
    is_served = pool.stamped_network is not None
    remedy = RestoreClaim(data, pool, block, name, is_served, address, claim)
    return "moorage repair gives it a claim on that address", remedy


def _is_unfinished(claim: Claim, data: Metal3Data) -> bool:
    return claim.is_owned_by(data) and not (claim.address_name or claim.terminating)
