"""Tells whether a carrier was moved or deleted, and closes the range that went with it."""

from moorage.api.handovers import RangeHandover
from moorage.api.meta import Departure
from moorage.api.records import AddressRecord, RecordState
from moorage.controllers.ipam.homes import carriers, endpoints, signs, steps
from moorage.controllers.ipam.state import State
from moorage.controllers.moves import age_of
from moorage.pools.ranges import Range


async def give_up(state: State, handover: RangeHandover, cause: str) -> None:
    await state.handovers.confirm(handover)
    # Under a name of its own, since an acceptance that is still on its way may delete the others.
    await steps.close(state, handover.spec.network, handover.addresses, cause, handover.uid)
    await state.handovers.delete(handover)


async def judge(state: State, handover: RangeHandover) -> float | None:
    """Act on how the handover's carrier went, or return how long the watch still has to show that."""
    reference = handover.spec.carrier
    departure, how = state.deletions.departure(reference.uid), "was moved, or was removed while it was paused"
    if departure is None:
        if (remaining := state.view.settings.evidence_wait - state.deletions.missing_for(reference.uid)) > 0:
            return remaining
        # A pool keeps its finalizer for as long as it carries an offer, and a move strips that.
        is_moved = not reference.is_a_cluster or await has_lost_claims(state, reference.namespace)
        departure, how = Departure.MOVED if is_moved else Departure.DELETED, "went unobserved, as in a move"
    if departure is Departure.MOVED and not handover.spec.endpoint:
        await give_up(state, handover, f"the {reference.kind} that it goes with {how}")
        return None
    if departure is Departure.MOVED:
        await endpoints.hold(state, handover)
    await state.handovers.delete(handover)
    return None


async def judge_restored(state: State, handover: RangeHandover) -> float | None:
    """Delete a RangeHandover from a backup once its carrier is back too, which has another UID now.

    If the restore ends without it, the carrier had gone before the backup, and no operator had acted on that.
    """
    view, reference = state.view, handover.spec.carrier
    informer = carriers.informers(state).get(reference.group_kind)
    if informer is None or await informer.refresh(*reference.object_key):
        await state.handovers.delete(handover)
        return None
    pools = (pool for pool in view.pools.values() if pool.network == handover.spec.network)
    is_arriving = any(pool.arrived or pool.key in view.seen.arrivals for pool in pools)
    if is_arriving or age_of(handover) < view.settings.arrival_quiet:
        return view.settings.evidence_wait
    return await judge(state, handover)


def is_being_taken_away(state: State, handover: RangeHandover) -> bool:
    """Whether a move has begun to delete what the offer covers. It has copied the carrier by then."""
    view, namespace, network = state.view, handover.spec.carrier.namespace, handover.spec.network
    records = signs.records_in(view, Range(network, handover.addresses, ()))
    if any(_was_moved(state, record) and record.claim.namespace == namespace for record in records):
        return True
    near = (found for block in handover.addresses.blocks() for found in view.ranges_at(block))
    pools = (view.pools[key] for found in near if found.network == network for key in found.pools)
    return any(pool.key.namespace == namespace and pool.object.marked_for_move for pool in pools)


def _was_moved(state: State, record: AddressRecord) -> bool:
    """Whether a move took the record's claim. A copy that is deleted leaves the same hold, but takes nothing away."""
    view, holder = state.view, state.view.holder_of(record)
    is_a_copy = holder is not None and not holder.marked_for_move and signs.may_be_a_copy(view, holder)
    if is_a_copy or record.claim_uid in state.offers.deleted_copies:
        return False
    return signs.has_moved_away(record) or view.seen.departure(record.claim_uid) is Departure.MOVED


async def has_lost_claims(state: State, namespace: str) -> bool:
    """Whether a claim has left the namespace without releasing its address.

    The claims are read first. A release takes the record before the claim, so it cannot be mistaken for that.
    """
    present = {""}
    for claims in state.claims.values():
        present |= {claim.uid for claim in (await claims.read(namespace)).items if not claim.marked_for_move}
    states = RecordState.BOUND, RecordState.STRANDED, RecordState.MOVED_AWAY
    records = (record for record in (await state.records.read()).items if record.claim.namespace == namespace)
    return any(record.state in states and record.claim_uid not in present for record in records)
