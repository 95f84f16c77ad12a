"""Claims that have no address, or no owner."""

from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.records import RecordState
from moorage.audit import codes, kinds
from moorage.audit.checks import freeing
from moorage.audit.checks.inputs import CHECK_MOORAGE, CheckInput
from moorage.audit.checks.waiting import why_it_waits
from moorage.audit.findings import Results, Severity, finding
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.remedies import DropClaim
from moorage.kube.objects import Kind
from moorage.pools.pool import Pool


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
    yield finding(codes.STALE_CLAIM, Severity.ERROR, block, [claim], said, fix, remedy)


def check_unbound(inputs: CheckInput, claim: Claim) -> Results:
    snapshot = inputs.snapshot
    address_kind = kinds.ADDRESSES[claim.KIND]
    if claim.address_name is None:
        if inputs.options.has_lasted(claim.metadata.creation_timestamp):
            yield finding(codes.CLAIM_WITHOUT_ADDRESS, Severity.ERROR, None, [claim], *why_it_waits(inputs, claim))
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
        block = other.block if other else claim.block
        yield finding(codes.CLAIM_WITHOUT_ADDRESS, Severity.ERROR, block, [claim, other], said, fix)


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
        said = f"shows {block}, which no record keeps for it"
        yield finding(codes.UNRECORDED_ADDRESS, Severity.ERROR, block, [claim, address], said, CHECK_MOORAGE)
    elif claim.block != block:
        said = f"shows {block} but is committed to {claim.block}"
        yield finding(codes.BINDING_MISMATCH, Severity.ERROR, block, [claim, address], said, CHECK_MOORAGE)
    elif not (claim.has_provider_finalizer and address.is_owned_by(claim)):
        said = "lacks its finalizer, or does not own its IPAddress"
        yield finding(codes.UNPROTECTED_CLAIM, Severity.ERROR, block, [claim, address], said, CHECK_MOORAGE)
