"""Closes a range in the other cluster, and holds here what that cluster has of it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from moorage.addresses import Block, Holdings, SpanSet, format_address
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.handovers import endpoint_holder
from moorage.api.records import RecordSpec, RecordState
from moorage.api.references import Assignment, ClaimKey, PoolKey
from moorage.api.shares import SHARED_RANGES, WITHDRAWN, closing
from moorage.audit.findings import Subject, some_of
from moorage.audit.holders import Holder, HolderState
from moorage.base.failure import Failure
from moorage.consumers import uses
from moorage.kube import errors
from moorage.records.holds import only_rests
from moorage.records.store import Cause
from moorage.records.withdrawal import withdraw
from moorage.sharing.grants import mark_for, share_name
from moorage.sharing.job import Job, in_words
from moorage.sharing.pair import Pair
from moorage.sharing.side import HERE, THERE, Side, addresses_of, has_left, is_a_share, is_held_for_good, is_resting


class NewHold(NamedTuple):
    block: Block
    spec: RecordSpec
    is_theirs: bool
    """Whether the other cluster may give the address again. It may not if the address has gone on to a third."""


async def close_there(job: Job, pair: Pair, name: str | None = None) -> Pair:
    """Have the other cluster give nothing of the range but what it lists, and return all that it has by then.

    A SharedRange with the `name` is made even if the range is closed already.
    """
    there = pair.there
    if not there.is_closed or (name and all(shared.name != name for shared in there.shared_ranges)):
        manifest = closing(there.network, there.addresses)
        manifest["metadata"]["name"] = name or manifest["metadata"]["name"]
        manifest["metadata"]["annotations"] = {keys.SHARE_OF: there.uid}
        words = (
            f"close {in_words(there.addresses)} in network {there.network!r} of {THERE} "
            f"with SharedRange {manifest['metadata']['name']}, so that it gives only from its shares"
        )
        await job.step(words, lambda: there.client.create(SHARED_RANGES, manifest))
    if not job.apply:
        return pair
    # What a claim has is to be held here, so it may be given again as soon as it is released.
    spared = addresses_of(holder for holder in there.holders if holder.state is HolderState.BOUND)
    await withdraw(there.store, pool_in(pair), there.network, there.addresses - there.listed - spared)
    await job.wait(lambda: _offer_in(there))
    pair = await pair.read_again()
    if has_released(pair.there, spared):
        raise errors.Conflict(f"an address was released in {THERE} meanwhile")
    return pair


def has_released(there: Side, spared: SpanSet) -> bool:
    """Whether an address that was not withdrawn is free now, so that it would be neither kept back nor held."""
    return bool(spared - addresses_of(there.holders) - there.listed)


def pool_in(pair: Pair) -> PoolKey:
    """Return a pool that the other cluster's records of the range can name."""
    there = pair.there
    pools = (pool for pool in there.snapshot.pools.values() if pool.network == there.network)
    return min((pool.key for pool in pools if pool.own_range.overlaps(there.addresses)), default=pair.pool.key)


async def _offer_in(there: Side) -> str | None:
    for handover in await there.offers():
        return (
            f"in {THERE}, {handover.spec.carrier} would still take the range along in a move (RangeHandover "
            f"{handover.name}). See that Moorage runs there, and that no move has paused it"
        )
    return None


def holds_for(pair: Pair, theirs: Sequence[Holder], listed: SpanSet) -> list[NewHold]:
    """Return the holds that are missing here for these holders and listings. Raise Failure if both have an address."""
    ours: Holdings[Holder] = Holdings()
    for holder in pair.here.holders:
        ours.add(holder.block, holder)
    holds, clashes = dict[Block, NewHold](), list[str]()
    for holder in theirs:
        if is_a_share(holder) and pair.here.has_taken(holder):
            continue  # this cluster took it from there, and gives it back by itself once it is empty
        near = list(ours.overlapping(holder.block))
        clashes += [_clash(one, holder) for one in near if _is_a_clash(pair, one, holder)]
        if not any(_keeps(one, holder) and not _is_a_former_share(pair, one) for one in near):
            holds.setdefault(holder.block, hold_for(pair, holder))
    unused = listed - addresses_of(pair.there.holders)
    for holder in pair.here.holders:
        is_in_its_way = _is_alive(holder) and not is_a_share(holder) and unused.meets(holder.block.span)
        if is_in_its_way:
            clashes.append(f"{holder.block}, which {_who(holder)} has here and a SharedRange there lists")
    if clashes:
        raise Failure(
            f"both clusters have {some_of(dict.fromkeys(clashes))}. Replace one machine of each pair, and run this "
            "command again. If the clusters are on separate wires, they need no share"
        )
    for block in (unused - addresses_of(holder for holder in pair.here.holders if not is_resting(holder))).blocks():
        holds[block] = _share_hold(pair, block)
    return list(holds.values())


def _is_alive(holder: Holder) -> bool:
    """Whether a machine in the holder's own cluster may have the address."""
    return not (is_held_for_good(holder) or is_resting(holder))


def _keeps(ours: Holder, theirs: Holder) -> bool:
    """Whether our holder makes a hold for theirs needless. One that will end by itself does only for what came here."""
    if ours.block.host_bits < theirs.block.host_bits:
        return False
    return not is_resting(ours) or not _is_alive(theirs)


def _is_a_former_share(pair: Pair, ours: Holder) -> bool:
    """Whether our holder is the claim of a share that its cluster no longer has. Another run may free it soon."""
    claim = ours.claim
    if claim is None or not is_a_share(ours):
        return False
    is_unlisted = claim.name == share_name(pair.there.uid, ours.block) and not pair.there.listed.covers(ours.block.span)
    return is_unlisted or keys.RETURNED in claim.metadata.annotations


def _is_a_clash(pair: Pair, ours: Holder, theirs: Holder) -> bool:
    if not (_is_alive(ours) and _is_alive(theirs)) or _is_the_same_claim(ours, theirs):
        return False
    if is_a_share(ours):
        return not _is_from_the_share(pair.there, theirs, ours)
    return not (is_a_share(theirs) and _is_from_the_share(pair.here, ours, theirs))


def _is_from_the_share(side: Side, holder: Holder, share: Holder) -> bool:
    """Whether the holder in that cluster got its address through the share, and did not have it before they linked."""
    if share.claim_key is not None and share.claim_key.name == share_name(side.uid, share.block):
        return True
    if not side.governed:
        return False
    is_given_to_it = side.listed.covers(holder.block.span) or share.block in side.taken_shares
    return is_given_to_it or is_a_share(holder) or _has_come(side, holder)


def _has_come(side: Side, holder: Holder) -> bool:
    """Whether a move or a restore brought the holder. One with no claim goes by the claims of its namespace."""
    if holder.claim:
        return _was_brought(holder.claim)
    return any(
        _was_brought(other.claim) for other in side.holders if other.claim and other.namespace == holder.namespace
    )


def _was_brought(claim: Claim) -> bool:
    return claim.has_arrived or (claim.binding is not None and (claim.binding.moved or claim.binding.reusable))


def _is_the_same_claim(ours: Holder, theirs: Holder) -> bool:
    """Whether one is the other's copy, as in a move that is unfinished or went unobserved."""
    if ours.claim_key is None or ours.claim_key != theirs.claim_key:
        return False
    if not (ours.claim and theirs.claim):
        return True
    first, second = ours.claim.binding, theirs.claim.binding
    return first is not None and second is not None and first.allocated_to == second.allocated_to


def _clash(ours: Holder, theirs: Holder) -> str:
    return f"{theirs.block} ({_who(ours)} here, {_who(theirs)} there)"


def _who(holder: Holder) -> str:
    if holder.rendering:
        return str(Subject.of(holder.rendering.consumer))
    return str(holder.claim_key or next(iter(holder.uses), "a Cluster that has just left"))


def hold_for(pair: Pair, theirs: Holder) -> NewHold:
    """Return the hold that stands here for a holder in the other cluster."""
    block = theirs.block
    if is_a_share(theirs) and not has_left(theirs):
        return _share_hold(pair, block)
    spec = moved_away(pair, theirs.claim_key or _stand_in_for(theirs), block)
    if theirs.record and theirs.record.spec.assignment.block(pair.pool.key) == block:
        spec = replace(spec, assignment=theirs.record.spec.assignment)
    return NewHold(block, spec, is_theirs=not is_held_for_good(theirs))


def _stand_in_for(user: Holder) -> ClaimKey:
    """Return whom to name in the record of an address that is in use with no claim."""
    for use in user.uses:
        if use.kind == uses.CLUSTER:
            # Under this name the hold ends if the Cluster comes here.
            return endpoint_holder(use.namespace, use.name)
    return ClaimKey(WITHDRAWN.kind, user.namespace, "used-in-another-cluster")


def _share_hold(pair: Pair, block: Block) -> NewHold:
    claim = WITHDRAWN._replace(name=share_name(pair.there.uid, block))
    return NewHold(block, moved_away(pair, claim, block), is_theirs=True)


def moved_away(pair: Pair, claim: ClaimKey, block: Block) -> RecordSpec:
    given = Assignment(claim.name, format_address(block.first), block.prefix_length, is_block=bool(block.host_bits))
    return RecordSpec.of(claim, "", pair.pool.key, pair.here.network, given, RecordState.MOVED_AWAY)


def addresses_held_by(holds: Iterable[NewHold]) -> SpanSet:
    return SpanSet(hold.block.span for hold in holds)


async def place(job: Job, pair: Pair, holds: Sequence[NewHold], why: str) -> None:
    """Record the holds here. Raise Conflict if a claim has taken one of the addresses since it was read."""

    async def write() -> None:
        for hold in holds:
            marks = {keys.UNLISTED: mark_for(pair.there.uid, "")} if hold.is_theirs else {}
            record = await pair.here.store.create_or_get(hold.spec, Cause.BY_HAND, marks)
            if only_rests(record):
                record = await pair.here.store.replace(record, hold.spec, marks)
            if record.state is not RecordState.MOVED_AWAY:
                raise errors.Conflict(f"{hold.block} was taken in {HERE} just now")

    if holds:
        await job.step(f"hold {in_words(addresses_held_by(holds))} in {HERE} as MovedAway, {why}", write)
