"""What a bind and a release do so that a range keeps one home."""

import contextlib
from collections.abc import Iterable

import structlog
from msgspec.structs import replace

from moorage.addresses import Block, SpanSet
from moorage.api import keys
from moorage.api.claims import Address, Binding, Claim
from moorage.api.handovers import MOST_LEFT_BEHIND, RangeHandover
from moorage.api.reasons import POOL_EXHAUSTED, QUOTA_EXCEEDED
from moorage.api.records import AddressRecord, RecordState, record_name
from moorage.api.shares import WITHDRAWN, closing, digest_of, is_given_share, released_in
from moorage.controllers.ipam.allocator.candidates import is_ours_to_give
from moorage.controllers.ipam.homes import carriers, offers, signs
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.kube import errors
from moorage.pools.pool import Pool
from moorage.pools.sharing import sharing_of
from moorage.records.store import Cause
from moorage.runtime.outcome import Requeue

log = structlog.get_logger()

_MOST_RELEASES_NOTED = 4096


async def close(state: State, network: str, addresses: SpanSet, cause: str, *occasion: str) -> None:
    """Store that another cluster is the home of these addresses."""
    manifest = closing(network, addresses, *occasion)
    manifest["metadata"]["annotations"] = {keys.CAUSE: cause}
    shared = await state.shared_ranges.create_or_get(manifest)
    log.info("range closed", network=network, range=str(addresses), shared_range=shared.name, cause=cause)


async def close_for_arrivals(state: State, users: Iterable[Claim | Address]) -> None:
    """Close the range of any of these that shows another home. This comes before its record, which ends that sign."""
    view = state.view
    for user in users:
        pool = signs.pool_reached_by(view, user)
        if pool and not signs.is_closed(pool) and signs.is_unexpected(view, user):
            assert user.block is not None
            # Another operator may have judged it long ago, and this cluster may have become the home since.
            await state.records.refresh("", record_name(pool.network, user.block))
            if signs.is_unexpected(view, user):
                found = signs.range_of(view, pool)
                await close(state, found.network, found.addresses, "an address of it came from another cluster")


async def close_for_a_pool(state: State, pool: Pool) -> None:
    """Close the range of a pool that came from another home. The pool may be deleted or move on before its stamp."""
    if signs.came_from_another_home(state.view, pool):
        # The cache may lack a record which shows that this is the home.
        await state.records.refresh_all()
        await state.pools[pool.key.group_kind].confirm(pool.object)
    if signs.came_from_another_home(state.view, pool):
        found = signs.range_of(state.view, pool)
        await close(state, found.network, found.addresses, "a pool of it came from another cluster")


async def close_before_stamping(state: State, pool: Pool) -> None:
    """Close the range of a pool that came from another home. One that changes its network stays as closed as it was."""
    if signs.came_from_another_home(state.view, pool):
        await close_for_a_pool(state, pool)
    elif pool.network != pool.wanted_network and pool.own_range:
        await state.shared_ranges.refresh_exactly()
        before, after = (
            sharing_of(name, pool.own_range, state.shared_ranges) for name in (pool.network, pool.wanted_network)
        )
        if before.governed - after.governed:
            await close(
                state, pool.wanted_network, before.governed, "its pool came from a network in which it was closed"
            )


def with_its_origin(view: View, claim: Claim, binding: Binding, record: AddressRecord) -> Binding:
    """Return the binding with what it is to say of where it was written, and of how the claim came here."""
    old, here = claim.binding, claim.origin_in(view.installation)
    if old is None or claim.block != record.block:
        return replace(binding, origin=here)
    # An earlier release's binding counts as foreign wherever it goes, so it needs no write while it stays.
    if old.origin == here or (old.origin is None and claim.address_name and not claim.restore_name):
        return replace(binding, origin=old.origin, moved=old.moved, moved_from=old.moved_from, reusable=old.reusable)
    pool = view.pools.get(record.pool)
    is_unshared = pool is not None and record.block is not None and pool.sharing.closed.meets(record.block.span)
    # A restored claim may be from a share that is not listed yet, and that will go back to its parent.
    has_come = signs.is_from_elsewhere(view, claim) and not claim.was_restored_since(old.origin)
    reusable = is_unshared and (old.reusable or has_come)
    moved = signs.was_moved(view, claim)
    moved_from = old.origin.installation if moved and old.origin else ""
    return replace(binding, origin=here, moved=moved, moved_from=moved_from, reusable=reusable)


async def keep_for_reuse(state: State, claim: Claim) -> None:
    """Let this cluster give again an address that a move brought. Its home holds it for this cluster.

    This comes before the record goes, so that whoever finds no record and then reads the SharedRanges misses nothing.
    """
    view, binding, block = state.view, claim.binding, claim.block
    pool = view.pools.get(view.origin_of(claim))
    if not (binding and binding.reusable and block and claim.address_name) or _is_in_a_taken_share(view, block):
        return
    bound = [one for one in view.records.of(claim) if one.block == block and one.state is RecordState.BOUND]
    network, address = pool.network if pool else binding.network, SpanSet([block.span])
    sharing = sharing_of(network, address, state.shared_ranges)
    if bound and sharing.closed and (shared := state.shared_ranges.get("", sharing.by[0])):
        await state.shared_ranges.patch(shared, {"spec": {"reusable": (shared.reusable | address).entries}})


def _is_in_a_taken_share(view: View, block: Block) -> bool:
    """Whether the parent holds the address only as part of a share, listed or not. It is not ours once that is back."""
    return SpanSet(share.span for share in view.claims.taken_shares).meets(block.span)


async def note_release_in_a_share(state: State, claim: Claim) -> None:
    """Write on a share that one of its addresses has come here and is being released.

    The share's cluster knows only that the claim left. Without this, a return must assume that a third has it.
    """
    for record in state.view.records.of(claim):
        if record.state is RecordState.BOUND and record.block and not is_given_share(claim.key):
            digest = digest_of(claim.key, record.block)
            for other in state.view.records_overlapping(record.spec.network, record.block):
                if is_given_share(other.claim) and other.claim != WITHDRAWN and digest not in released_in(other):
                    digests = [*released_in(other)[-_MOST_RELEASES_NOTED:], digest]
                    await state.store.annotate(other, keys.RELEASED_HERE, " ".join(digests))


async def drop_what_is_not_ours(state: State, claim: Claim) -> None:
    """Free the record of a bind that was begun just as its range closed. The home may send that address here.

    A commit that is still on its way fails, since the claim has been told since why it waits.
    """
    view = state.view
    for record in view.records.of(claim):
        pool = view.pools.get(record.pool)
        is_given_up = record.is_pending and claim.revision > record.revision and claim.explanation
        if pool and record.block and is_given_up and not is_ours_to_give(view, claim, pool, record.block, [record]):
            await state.confirm_claim(claim)
            await state.store.delete(record, Cause.SUPERSEDED)


def require_no_move(state: State, claim: Claim) -> None:
    """Raise Wait if the claim's range is known to be leaving without it. That saves making a record in vain."""
    pool = state.view.pools.get(claim.named_pool)
    # One that waits for room goes on saying so. `cover` stops it if room comes during the move.
    if pool is None or claim.reason in (POOL_EXHAUSTED, QUOTA_EXCEEDED):
        return
    for handover in offers.uncovering(state.view, claim, pool):
        carrier = carriers.cached(state, handover.spec.carrier)
        if carrier is None or offers.is_frozen(carrier):
            raise offers.leaving(handover, pool, claim.namespace)


async def cover(state: State, claim: Claim, record: AddressRecord, *, is_fresh: bool) -> None:
    """See that no offer stands which would hand the record's address to the next home as free.

    This comes between the record and the commit. Whoever makes an offer first creates its RangeHandover, and then lists
    the records. So one of the two sees the other. A claim that has its address already is never kept waiting.
    """
    view, pool = state.view, state.view.pools.get(record.pool)
    require_a_pool(view, record, is_fresh)
    if pool is None or not pool.own_range:
        return
    if not offers.uncovering(view, claim, pool) and offers.needs_no_look(view, claim, record):
        return
    async with state.offers.amending[pool.key]:
        # One that the cache has is amended with a write, which shows that it still stands and so that no other does.
        standing = [await _amend(state, one, claim, record, is_fresh) for one in offers.uncovering(view, claim, pool)]
    if not any(standing):
        await state.handovers.refresh_exactly()
        async with state.offers.amending[pool.key]:
            for handover in offers.to_look_at(view, claim, pool):
                await _amend(state, handover, claim, record, is_fresh)
        # A range is closed before its RangeHandover goes.
        await state.shared_ranges.refresh_all()
    require_a_pool(view, record, is_fresh)
    if is_fresh and record.block and not is_ours_to_give(view, claim, view.pools[record.pool], record.block, [record]):
        raise Requeue("the range has another home now")


def require_a_pool(view: View, record: AddressRecord, is_fresh: bool) -> None:
    """Raise Requeue if the pool of a new address has gone since it was chosen. It may have taken its range along."""
    if is_fresh and record.pool not in view.pools:
        raise Requeue(f"{record.pool} is gone")


async def _amend(state: State, handover: RangeHandover, claim: Claim, record: AddressRecord, is_fresh: bool) -> bool:
    """List the record in the offer as staying behind, or withdraw the offer. Return whether it was listed just now."""
    # A carrier's status is written often. The failed write has read it again, and a retry later would find it changed.
    with contextlib.suppress(errors.Conflict):
        return await _amend_as_cached(state, handover, claim, record, is_fresh)
    return await _amend_as_cached(state, handover, claim, record, is_fresh)


async def _amend_as_cached(
    state: State, handover: RangeHandover, claim: Claim, record: AddressRecord, is_fresh: bool
) -> bool:
    view, reference = state.view, handover.spec.carrier
    is_beside = claim.namespace == reference.namespace and not is_given_share(claim.key)
    goes_too, carrier = is_beside and offers.moves(view, claim), carriers.cached(state, reference)
    if goes_too or carrier is None:
        carrier = await carriers.read(state, reference)
    if carrier is None or offers.is_frozen(carrier) or carriers.has_anothers_offers(carrier):
        if is_fresh and await state.handovers.refresh(*handover.object_key):
            require_a_pool(view, record, is_fresh)
            raise offers.leaving(handover, view.pools[record.pool], claim.namespace)
        return False
    if goes_too:
        return False
    written, entry = carriers.own_offers(carrier), offers.left_behind(record)
    offer = written.get(handover.key)
    others = [one for one in offer.left_behind if one.assignment != entry.assignment] if offer else []
    if offer and is_beside and len(others) < MOST_LEFT_BEHIND:
        written[offer.key] = replace(offer, left_behind=(*others, entry))
        await carriers.write(state, reference, carrier, written.values())
        return True
    await carriers.withdraw(state, handover, carrier)
    return False
