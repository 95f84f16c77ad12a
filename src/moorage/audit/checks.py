"""What must hold in a cluster that Moorage serves, once it has come to rest."""

from collections import defaultdict
from collections.abc import Iterator

from moorage.addresses import Block, Holdings
from moorage.api import keys
from moorage.api.address_sets import AddressSet
from moorage.api.claims import Address, Claim
from moorage.api.cluster_api import IPAddressClaim
from moorage.api.records import AddressRecord, State
from moorage.api.references import Assignment, ClaimKey
from moorage.audit.findings import Finding, Severity
from moorage.audit.snapshot import Snapshot
from moorage.kube.timing import seconds_until

_CHECK_OPERATOR = "Check that Moorage is running, and read its log"


def audit(snapshot: Snapshot) -> list[Finding]:
    findings = [*_duplicates(snapshot)]
    for claim in snapshot.claims.values():
        findings += _check_claim(snapshot, claim) if claim.pool[:2] in snapshot.known_kinds else ()
    for address in snapshot.addresses:
        findings += _check_address(snapshot, address) if address.pool[:2] in snapshot.known_kinds else ()
    for record in snapshot.records:
        findings += _check_record(snapshot, record)
    for token in snapshot.tokens:
        findings += _check_token(snapshot, token)
    for address_set in snapshot.sets:
        findings += _check_set(snapshot, address_set)
    return findings


def _error(code: str, block: Block | None, subject: object, message: str, fix: str = _CHECK_OPERATOR) -> Finding:
    return Finding(code, Severity.ERROR, block and str(block), (str(subject),), f"{subject} {message}", fix)


def _warning(code: str, block: Block | None, subject: object, message: str, fix: str) -> Finding:
    return Finding(code, Severity.WARNING, block and str(block), (str(subject),), f"{subject} {message}", fix)


def _duplicates(snapshot: Snapshot) -> Iterator[Finding]:
    networks: defaultdict[str, Holdings[Address]] = defaultdict(Holdings)
    for address in snapshot.addresses:
        network = snapshot.network_of(address)
        if network is None or address.block is None:
            continue
        for other in networks[network].overlapping(address.block):
            yield Finding(
                "DuplicateAddress",
                Severity.ERROR,
                str(address.block),
                (other.label, address.label),
                f"{address.block} is given to both {other.claim} and {address.claim} in network {network!r}",
                f"Replace one of the two machines, or label the pools {keys.NETWORK} if they are separate",
            )
        networks[network].add(address.block, address)


def _check_claim(snapshot: Snapshot, claim: Claim) -> Iterator[Finding]:
    if claim.marked or snapshot.is_paused(claim):
        return
    if claim.terminating:
        if claim.let_go and claim.has_provider_finalizer:
            yield _error("StuckDeleting", claim.block, claim.key, "has let go of its address but is not released")
        return
    address = snapshot.address_shown_by(claim)
    if address is None:
        if claim.address_name:
            yield _error("ClaimWithoutAddress", claim.block, claim.key, "shows an IPAddress that it does not have")
        elif claim.explanation:
            yield _warning("ClaimWithoutAddress", None, claim.key, f"waits: {claim.explanation}", "Do as it says")
        else:
            yield _error("ClaimWithoutAddress", None, claim.key, "has no address and does not say why")
        return
    if address.marked or claim.pool not in snapshot.pools:
        return

    block = address.block
    records = snapshot.records_of(claim.key, block)
    recorded = any(each.claim_uid == claim.uid and each.state in (State.BOUND, State.MOVED_AWAY) for each in records)
    if snapshot.pools[claim.pool].access:
        recorded &= any(each.chosen_block == block and not each.is_given_up for each in snapshot.tokens_of(claim))
    if not recorded:
        yield _error("UnrecordedAddress", block, claim.key, f"shows {block}, which no record keeps for it")
    elif claim.block != block:
        yield _error("BindingMismatch", block, claim.key, f"shows {block} but is committed to {claim.block}")
    elif not claim.has_provider_finalizer or all(o.uid != claim.uid for o in address.metadata.owner_references):
        yield _error("UnprotectedClaim", block, claim.key, "lacks its finalizer, or does not own its IPAddress")


def _check_address(snapshot: Snapshot, address: Address) -> Iterator[Finding]:
    claim, block = snapshot.claims.get(address.claim), address.block
    pool = snapshot.pools.get(address.pool)
    if block and pool and pool.layout and pool.layout.segment_of(block) is None:
        fix = "Replace its machine, or add the address to the pool"
        yield _warning("OutOfRange", block, address.label, f"has {block}, which {pool.key} would not give", fix)
    in_use = claim and (claim.uid in address.claim_uids or claim.address_name == address.name or claim.block == block)
    if in_use or address.marked or (claim and (claim.marked or snapshot.is_paused(claim))):
        return
    if not any(record.state.held for record in snapshot.records_of(address.claim, block)):
        fix = "Delete it once no machine uses the address"
        yield _error("OrphanedAddress", block, address.label, f"has {block} but no claim", fix)


def _check_record(snapshot: Snapshot, record: AddressRecord) -> Iterator[Finding]:
    block, subject = record.block, f"AddressRecord {record.name}"
    claim, pool = snapshot.claims.get(record.claim), snapshot.pools.get(record.pool)
    if pool and snapshot.is_pool_paused(pool):
        return
    if pool and pool.settled and record.spec.network != pool.network:
        yield _error("LeakedRecord", block, subject, f"is not in the network of {pool.key}")
    if record.state.held:
        overdue = record.spec.until is not None and seconds_until(record.spec.until) < 0
        if claim is None and (overdue or (record.state is State.MOVED_AWAY and pool is None)):
            yield _error("LeakedRecord", block, subject, f"is {record.state} but should be free by now")
        else:
            fix = "Nothing: it is freed in time" if record.spec.until else "Free it once no machine uses it"
            yield _warning("HeldAddress", block, subject, f"keeps {block} {record.state} for {record.claim}", fix)
    elif claim is None or claim.uid != record.claim_uid:
        yield _error("LeakedRecord", block, subject, f"keeps {block} for {record.claim}, which is gone")
    elif claim.address_name and claim.block not in (None, block) and not snapshot.is_paused(claim):
        yield _error("LeakedRecord", block, subject, f"keeps {block} for {claim.key}, which has {claim.block}")


def _check_token(snapshot: Snapshot, token: AddressRecord) -> Iterator[Finding]:
    block, subject = token.chosen_block, f"AddressRecord {token.name}"
    claim, pool = snapshot.claims.get(token.claim), snapshot.pools.get(token.pool)
    claim = claim if claim and claim.uid == token.claim_uid else None
    if snapshot.is_paused(claim) if claim else (pool and snapshot.is_pool_paused(pool)):
        return
    if token.state is State.RELEASING:
        cause = token.outside.failure or "its release is not finished"
        yield _error("OrphanedOutside", block, subject, f"may have a resource in {token.pool}: {cause}")
    elif claim is None and not token.state.held:
        yield _error("LeakedRecord", block, subject, f"keeps a token for {token.claim}, which is gone")
    elif token.state is State.STRANDED and block is None:
        fix = "Set its state to Releasing once the outside system can be reached"
        yield _warning("HeldAddress", block, subject, f"may have a resource in {token.pool}", fix)


def _check_set(snapshot: Snapshot, address_set: AddressSet) -> Iterator[Finding]:
    cluster = snapshot.clusters.get((address_set.namespace, address_set.cluster_name or ""))
    if address_set.marked or address_set.moved_claims or address_set.paused or (cluster and cluster.paused):
        return
    for rendered in address_set.note.addresses:
        key = ClaimKey(IPAddressClaim.KIND, address_set.namespace, address_set.claim_name(rendered.name))
        claim = snapshot.claims.get(key)
        address = snapshot.address_shown_by(claim) if claim and claim.is_owned_by(address_set) else None
        block = Assignment("", rendered.address, rendered.prefix).block(rendered.pool_ref.seen_from(key.namespace))
        if claim is None or claim.let_go or address is None or address.block != block:
            fix = "Free the address if another has it, or replace the machine"
            yield _error("RenderedWithoutClaim", block, address_set, f"has rendered {block} but does not hold it", fix)
