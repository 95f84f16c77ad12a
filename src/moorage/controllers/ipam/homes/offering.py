"""Makes new offers."""

import asyncio

from moorage.api.handovers import CarrierRef, RangeHandover, handover_manifest
from moorage.api.meta import Movable
from moorage.controllers.ipam.homes import carriers
from moorage.controllers.ipam.homes.offers import carriers_for, may_carry, plan_for, range_offered_as
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.kube import errors
from moorage.kube.objects import Json
from moorage.pools.ranges import Range


async def make_offers(state: State) -> None:
    """Create a RangeHandover for each new offer, then read what binds have done meanwhile, and then annotate.

    The carrier is as it was before its RangeHandover was made, so the offer cannot land once that is withdrawn.
    """
    view = state.view
    made: dict[str, tuple[Movable, list[RangeHandover]]] = {}
    for found in view.ranges():
        if _is_ready(view, found) and (plan := plan_for(view, found)):
            usable = ((one, carriers.writable(state, one)) for one in carriers_for(view, plan))
            for reference, carrier in usable:
                if carrier and not carriers.has_anothers_offers(carrier):
                    manifest = handover_manifest(plan.offer, reference, view.installation)
                    made.setdefault(reference.uid, (carrier, []))[1].append(await _create(state, manifest))
                    break
    if made:
        await look_again(state)
    annotating = (
        _annotate(state, handovers[0].spec.carrier, carrier, handovers) for carrier, handovers in made.values()
    )
    if failure := next(filter(None, await asyncio.gather(*annotating, return_exceptions=True)), None):
        raise failure


async def _create(state: State, manifest: Json) -> RangeHandover:
    """Create the RangeHandover. One that exists already is no licence to annotate: it may be about to be withdrawn."""
    try:
        return await state.handovers.create(manifest)
    except errors.AlreadyExists:
        await state.handovers.refresh("", manifest["metadata"]["name"])
        raise


def _is_ready(view: View, found: Range) -> bool:
    """Whether the range has no offer, and all that it has given is recorded."""
    pools = map(view.pools.get, found.pools)
    return all(
        pool and pool.settled and pool.key not in view.seen.arrivals and not view.handovers_of(pool) for pool in pools
    )


async def look_again(state: State) -> None:
    """Read all that could make a new offer wrong, and that the caches may lack."""
    await state.records.refresh_all()
    await state.handovers.refresh_all()
    await state.shared_ranges.refresh_all()


async def _annotate(state: State, reference: CarrierRef, carrier: Movable, handovers: list[RangeHandover]) -> None:
    view, offers = state.view, {}
    for handover in handovers:
        found = range_offered_as(view, handover.key)
        plan = plan_for(view, found) if found and _is_the_only_one(view, found, handover) else None
        if plan and may_carry(view, plan, reference):
            offers[handover.key] = plan.offer
        else:
            await state.handovers.delete(handover)
    try:
        if offers:
            await carriers.write(state, reference, carrier, (carriers.own_offers(carrier) | offers).values())
    except (errors.Stale, errors.Refused):
        # The write has surely failed, and a carrier that refuses it could not be rid of it either.
        for handover in handovers:
            if handover.key in offers:
                await state.handovers.delete(handover)
        raise


def _is_the_only_one(view: View, found: Range, handover: RangeHandover) -> bool:
    return {other.uid for key in found.pools for other in view.handovers_of(view.pools[key])} == {handover.uid}
