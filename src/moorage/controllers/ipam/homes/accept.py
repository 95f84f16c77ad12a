"""Makes this cluster the home of the ranges whose offers a move has brought."""

import structlog
from msgspec.structs import replace

from moorage.addresses import SpanSet
from moorage.api.handovers import CarrierRef, Offer, addresses_in, handover_manifest, offers_on
from moorage.api.meta import Movable
from moorage.api.records import RecordState
from moorage.api.shares import SharedRange, closing, is_given_share
from moorage.base import clock
from moorage.controllers.ipam.homes import carriers, signs
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.controllers.moves import age_of
from moorage.pools.ranges import Range
from moorage.records import holds
from moorage.records.store import Cause

log = structlog.get_logger()


async def accept(state: State, reference: CarrierRef, carrier: Movable) -> float | None:
    """Accept or turn down the offers that came with the carrier, once the move is over.

    The annotation goes last, so that a crash leaves it to try again with.
    """
    view, written = state.view, offers_on(carrier)
    assert written is not None
    maker = written.origin.installation
    is_moved = maker != view.installation and not carrier.was_restored_since(written.origin)
    offers = written.ranges if is_moved else ()
    if not has_all_arrived(view, reference, carrier, offers):
        return None
    # A restore by hand brings the carrier unpaused, and perhaps before all else.
    if offers and (remaining := view.settings.arrival_quiet - age_of(carrier)) > 0:
        return remaining
    if offers:
        await _read_what_came(state, reference)
        if not has_all_arrived(view, reference, carrier, offers):
            return None
    unrivalled = (offer for offer in offers if not shows_another_home(view, offer, maker))
    taken = [offer for offer in unrivalled if may_accept(view, reference, carrier, offer)]
    closed = {shared.name: shared for offer in taken for shared in _closing(view, offer)}
    # If the carrier leaves again before it has lost the annotation, these close the ranges again.
    manifests = [handover_manifest(offer, reference, view.installation) for offer in taken]
    handovers = [await state.handovers.create_or_get(manifest) for manifest in manifests]
    # After the SharedRanges were read, so that none of them is for the carrier's leaving again.
    await carriers.informers(state)[reference.group_kind].confirm(carrier)
    for offer in taken:
        await hold_what_stayed(state, offer)
    for shared in closed.values():
        await _open(state, shared, taken)
    await carriers.write(state, reference, carrier, ())
    for handover in handovers:
        await state.handovers.delete(handover)
    for offer in taken:
        log.info("range taken over", network=offer.network, range=offer.range, carrier=str(reference))
    return None


def has_all_arrived(view: View, reference: CarrierRef, carrier: Movable, offers: tuple[Offer, ...]) -> bool:
    """Whether the move is over, and nothing that it brought will close the ranges once more."""
    beside = [] if reference.is_a_cluster else view.clusters_in[reference.namespace]
    if any(one.paused or one.marked_for_move for one in (carrier, *beside)):
        return False
    if any(signs.brought_by(view, cluster) for cluster in view.clusters_in[reference.namespace]):
        return False
    for offer in offers:
        addresses = addresses_in(offer.range)
        near = (pool for pool in view.pools.values() if pool.network == offer.network)
        for pool in (pool for pool in near if pool.own_range.overlaps(addresses)):
            if pool.arrived or pool.key in view.seen.arrivals or any(signs.unexpected_in(view, pool.key)):
                return False
        if any(claim.block and addresses.meets(claim.block.span) for claim in signs.ahead_of_their_pools(view)):
            return False
    return True


def may_accept(view: View, reference: CarrierRef, carrier: Movable, offer: Offer) -> bool:
    """Whether the offer is the home's, and that home is sure to have stopped giving.

    It has not if no claim came with a Cluster. Nor does a home that has given this cluster a share make an offer, so
    such an annotation is an old one, from a manifest or a failed move.
    """
    addresses, closed = addresses_in(offer.range), _closing(view, offer)
    if not addresses or not all(shared.has_only_what_came for shared in closed):
        return False
    if has_begun_to_move_on(view, carrier, Range(offer.network, addresses, ())):
        return False
    if not reference.is_a_cluster:
        return True
    came = [claim for claim in view.claims.by_namespace[reference.namespace] if signs.has_come_by_a_move(view, claim)]
    if any(claim.block and addresses.meets(claim.block.span) for claim in came):
        return True
    return bool(came) and may_accept_unused(view, carrier, Range(offer.network, addresses, ()), closed)


def shows_another_home(view: View, offer: Offer, maker: str) -> bool:
    """Whether a third cluster has sent an address of the range that the offer's maker did not hold for it.

    That would have closed the range, had it not been closed already.
    """
    held = {spec.assignment.block(spec.pool.key) for spec in offer.left_behind}
    records = signs.records_in(view, Range(offer.network, addresses_in(offer.range), ()))
    holders = filter(None, (view.holder_of(record) for record in records if record.block not in held))
    return any(signs.moved_from(view, holder) not in ("", maker) for holder in holders)


def has_begun_to_move_on(view: View, carrier: Movable, offered: Range) -> bool:
    """Whether a claim that came with the carrier has left again, in a move that failed. The offer is then too old."""
    came_at = clock.now() - age_of(carrier)
    left = filter(signs.has_moved_away, signs.records_in(view, offered))
    return any(hold.since and hold.since >= came_at for record in left for hold in holds.holds_of(record))


def may_accept_unused(view: View, carrier: Movable, offered: Range, closed: list[SharedRange]) -> bool:
    """Whether a range of which no address came is new here. A cluster that only has its pool offers it too."""
    longest = age_of(carrier) + view.settings.arrival_quiet
    pools = (pool for pool in view.pools.values() if pool.network == offered.network)
    if any(pool.own_range.overlaps(offered.addresses) and age_of(pool.object) <= longest for pool in pools):
        return True
    is_used = signs.records_in(view, offered) or any(shared.reusable for shared in closed)
    return not is_used and all(age_of(shared) <= longest for shared in closed)


async def _read_what_came(state: State, reference: CarrierRef) -> None:
    for pools in state.pools.values():
        await pools.refresh_all()
    for claims in state.claims.values():
        await claims.refresh_all(reference.namespace)
    for addresses in state.addresses.values():
        await addresses.refresh_all(reference.namespace)
    if state.clusters and not reference.is_a_cluster:
        await state.clusters.refresh_all(reference.namespace)
    await state.shared_ranges.refresh_exactly()


def _closing(view: View, offer: Offer) -> list[SharedRange]:
    addresses = addresses_in(offer.range)
    return [one for one in view.shared_ranges if one.spec.network == offer.network and one.governed(addresses)]


async def hold_what_stayed(state: State, offer: Offer) -> None:
    """Hold what the former home still uses, and free all else that was held for it."""
    view, addresses, stayed = state.view, addresses_in(offer.range), set()
    for written in offer.left_behind:
        spec = replace(
            written.for_no_claim(), network=offer.network, state=RecordState.MOVED_AWAY, until=None, outside=None
        )
        block = spec.assignment.block(spec.pool.key)
        if block and addresses.meets(block.span):
            stayed.add(block)
            record = await state.store.create_or_get(spec, Cause.DEPARTED)
            if record.state.held and not holds.waits_for_a_person(record):
                await state.store.hold(record, holds.after_a_move(record), Cause.DEPARTED)
    for record in signs.records_in(view, Range(offer.network, addresses, ())):
        block = record.block
        if record.state is RecordState.MOVED_AWAY and block and block not in stayed:
            is_needed = view.holder_of(record) or view.index.uses(offer.network, block) or holds.lost_holder(record)
            if not (is_needed or is_given_share(record.claim) or view.installed.is_outside(record.pool)):
                await state.store.delete(record, Cause.DEPARTED)


async def _open(state: State, shared: SharedRange, offers: list[Offer]) -> None:
    """Delete the SharedRange. What it covers beyond the offers stays closed, as the former home may still give it."""
    network = shared.spec.network
    offered = SpanSet(span for offer in offers if offer.network == network for span in addresses_in(offer.range))
    if rest := (shared.addresses or SpanSet()) - offered:
        manifest = closing(network, rest, shared.uid)
        del manifest["spec"]["wholePools"]
        await state.shared_ranges.create_or_get(manifest)
    await state.shared_ranges.delete(shared)
