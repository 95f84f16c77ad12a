"""Faulty SharedRanges, given shares, and ranges that an earlier move may have left open in two clusters."""

from dataclasses import replace

from moorage.addresses import SpanSet
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.records import RecordState
from moorage.api.shares import SharedRange
from moorage.audit import codes, kinds
from moorage.audit.checks import departures, freeing, sharing_advice
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, finding, some_of
from moorage.audit.holders import Holder, ShareKind
from moorage.audit.peers import is_served
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.remedies import TakeBack
from moorage.pools import coverage
from moorage.pools.pool import Pool
from moorage.pools.ranges import Range


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    yield from snapshot.unchecked("Which addresses are other clusters'", kinds.SHARED_RANGE)
    for shared in snapshot.shared_ranges:
        if shared.faults:
            severity, effect = Severity.WARNING, "an entry gives no address"
            if shared.addresses is None:
                severity, effect = Severity.ERROR, f"every pool of network {shared.spec.network!r} gives only shares"
            fix = "Correct it. Do not delete it, which would let this cluster give other clusters' addresses"
            said = f"is invalid, so {effect}: {shared.faults[0]}"
            yield finding(codes.INVALID_SHARED_RANGE, severity, None, [shared], said, fix)
        else:
            yield from _open_pools(snapshot, shared)
            yield from _outside_shares(inputs, shared)
    for holder in inputs.holders.all:
        if holder.claim and holder.address and holder.shared_with and not holder.claim.terminating:
            yield _of_share(inputs, holder, holder.claim)
    for found in snapshot.pools.ranges():
        for key in found.pools:
            # Only a global pool is on both sides of a move.
            if key.is_cluster_scoped and not _is_settled(inputs, found):
                yield from _earlier_pivot(inputs, snapshot.pools[key])


def _open_pools(snapshot: Snapshot, shared: SharedRange) -> Results:
    for pool in coverage.in_another_network(shared, snapshot.pools.values()):
        said = f"governs no pool. {pool.key} overlaps its range, but is in network {pool.network!r} and gives all of it"
        fix = f"Set spec.network to {pool.network!r}. Nothing, if that pool is on a separate wire"
        yield finding(codes.POOL_NOT_GOVERNED, Severity.WARNING, None, [shared], said, fix)
    for pool in coverage.partly_governed(shared, snapshot.pools.values()):
        said = f"governs only a part of {pool.key}, so this cluster gives all of {coverage.open_part(pool)}"
        fix = "If the range's home has those addresses too, widen spec.range or set spec.wholePools"
        yield finding(codes.POOL_NOT_GOVERNED, Severity.WARNING, None, [shared], said, fix)


def _outside_shares(inputs: CheckInput, shared: SharedRange) -> Results:
    """Report what was bound before the SharedRange had its parent, and has no share around it yet."""
    if shared.spec.parent is None:
        return
    taken = SpanSet(holder.block.span for holder in inputs.holders.all if holder.share is ShareKind.TAKEN)
    for pool in inputs.snapshot.pools.values():
        if shared.name not in pool.sharing.by:
            continue
        unshared = pool.sharing.closed - taken
        holders = (holder for holder in inputs.holders.in_pool(pool.key) if unshared.meets(holder.block.span))
        if blocks := sorted(one.block for one in holders if one.claim and coverage.was_served_here(one.claim)):
            said = f"has no share around {some_of(blocks)}, which claims of {pool.key} have. Its parent may give them"
            recording = sharing_advice.command(pool, "--size 1", sharing_advice.THIS_CLUSTER)
            fix = f"Moorage asks for those shares. If this lasts, run against the range's home: {recording}"
            yield finding(codes.ADDRESSES_OUTSIDE_SHARES, Severity.WARNING, None, [shared], said, fix)


def _of_share(inputs: CheckInput, share: Holder, claim: Claim) -> Finding:
    """Describe a share, which is no problem. A person who names it to `repair` says that its cluster is gone."""
    remedy = None
    if peer := departures.peer_with_the_share(inputs, claim, share.block):
        fix = f"Do not free it: {peer} has it. moorage share --return takes back what that cluster does not use"
    elif needed := departures.peer_that_needs(inputs, share.network, share.block, None):
        fix = f"Do not free it: {needed}"
    else:
        remedy = TakeBack(claim, doubt=departures.doubt_of(inputs, claim.key, None))
        fix = freeing.advice(remedy, share.block)
    said = f"is the share {share.block} of {share.shared_with}"
    return replace(
        finding(codes.HELD_ADDRESS, Severity.WARNING, share.block, [claim], said, fix, remedy), is_expected=True
    )


def _is_settled(inputs: CheckInput, found: Range) -> bool:
    """Whether the range has been divided among clusters, or a peer that has it can be compared instead."""
    snapshot = inputs.snapshot
    pools = [snapshot.pools[key] for key in found.pools]
    if any(pool.sharing.by or not snapshot.shows_the_sharing_of(pool) for pool in pools):
        return True
    shares = (share for share in inputs.holders.given_shares if share.network == found.network)
    if any(found.addresses.meets(share.block.span) for share in shares):
        return True
    return any(peer.pool_with(found.network, found.addresses) for peer in inputs.peers)


def _earlier_pivot(inputs: CheckInput, pool: Pool) -> Results:
    snapshot, holders = inputs.snapshot, inputs.holders.in_pool(pool.key)
    if gone := [holder for holder in holders if _left_earlier(snapshot, holder)]:
        yield _of_pivot(pool, gone, "seems to have been copied to another cluster, with the claims of")
    elif come := [holder for holder in holders if _came_earlier(snapshot, holder)]:
        yield _of_pivot(pool, come, "seems to have been copied from another cluster, with the claims of")


def _left_earlier(snapshot: Snapshot, holder: Holder) -> bool:
    """Whether the holder is what a move leaves on its source, and nothing shows that this release saw the move."""
    address, record = holder.address, holder.record
    if address is None or holder.claim or holder.share or not snapshot.is_orphan(address):
        return False
    if record and record.state is RecordState.MOVED_AWAY:
        return keys.MOVED_AT not in record.metadata.annotations
    return keys.INSTALLATION not in address.metadata.labels and _has_lost_its_cluster(snapshot, address)


def _has_lost_its_cluster(snapshot: Snapshot, address: Address) -> bool:
    if not (address.cluster_name and snapshot.has(kinds.CLUSTER)) or snapshot.looks_restored(address):
        return False
    return (address.namespace, address.cluster_name) not in snapshot.clusters


def _came_earlier(snapshot: Snapshot, holder: Holder) -> bool:
    """Whether the claim was copied here, and served by a release that did not note where. Velero labels its copies."""
    claim = holder.claim
    if claim is None or claim.binding is None or claim.binding.origin or claim.restore_name:
        return False
    return claim.binding.allocated_to not in (None, claim.uid) and not snapshot.is_paused(claim)


def _of_pivot(pool: Pool, holders: list[Holder], what_happened: str) -> Finding:
    blocks = sorted(holder.block for holder in holders)
    said = f"{what_happened} {some_of(blocks)}. If that cluster still has the pool, both give the same addresses"
    fix = (
        "Nothing, if the other cluster is gone for good. Otherwise run moorage doctor --peer-context OTHER, "
        "which says what both may give"
    )
    if is_served(pool):
        giving = sharing_advice.command(pool, f"--size {sharing_advice.USUAL_SIZE}", "--to-context OTHER")
        fix += f". To end it, upgrade Moorage in both, and run against the one that is to be the home: {giving}"
    return finding(codes.EARLIER_PIVOT, Severity.WARNING, None, [pool], said, fix)
