"""Keeps the offers on their carriers true, and closes a range whose carrier has left. One key covers all ranges."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.handovers import CarrierRef, Offer, RangeHandover, addresses_in, handover_manifest
from moorage.api.meta import Departure, Movable
from moorage.api.records import AddressRecord, RecordState, record_name
from moorage.api.references import PoolKey
from moorage.controllers.ipam.homes import carriers, endpoints, signs, steps
from moorage.controllers.ipam.homes.accept import accept
from moorage.controllers.ipam.homes.offers import Plan, is_frozen, plan_for
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.kube import errors
from moorage.pools.ranges import Range
from moorage.runtime.outcome import Requeue, soonest

_Step = Callable[[], Awaitable[float | None]]


class HomeReconciler:
    def __init__(self, state: State) -> None:
        self._state, self._view = state, state.view

    async def reconcile(self, _key: None) -> float | None:
        """Take every step even if one fails, so that a carrier which cannot be written holds up no other range."""
        state, view = self._state, self._view
        work: list[_Step] = [partial(self._close, pool.key) for pool in signs.pools_to_close(view)]
        work += [partial(self._keep, handover) for handover in state.handovers if self._is_ours(handover)]
        work += [partial(self._tidy, reference) for reference in carriers.annotated(state)]
        if state.clusters:
            work += [partial(endpoints.note, state, cluster) for cluster in state.clusters if cluster.endpoint]
        delays, failures = [], list[Exception]()
        for step in (*work, self._make_offers):
            try:
                delays.append(await step())
            except (errors.KubeError, Requeue) as error:
                failures.append(error)
        if failures:
            raise failures[0]
        return soonest(*delays)

    def _is_ours(self, handover: RangeHandover) -> bool:
        view, spec = self._view, handover.spec
        return spec.pool.key.group_kind in view.installed.pool_kinds and view.settings.covers(spec.carrier.namespace)

    async def _close(self, pool: PoolKey) -> None:
        await steps.close_for_arrivals(self._state, signs.unexpected_in(self._view, pool))

    async def _keep(self, handover: RangeHandover) -> float | None:
        """Close the range if its carrier has left. Otherwise bring the offer up to date, or withdraw it."""
        state, view, reference = self._state, self._view, handover.spec.carrier
        if handover.spec.installation != view.installation or keys.RESTORE_NAME in handover.metadata.labels:
            await state.handovers.delete(handover)
            return None
        carrier = carriers.cached(state, reference) or await carriers.read(state, reference)
        if carrier is None:
            return await self._judge_the_departure(handover)
        if handover.spec.endpoint:
            if not endpoints.still_has(view, handover):
                await carriers.informers(state)[reference.group_kind].confirm(carrier)
                await state.handovers.delete(handover)
            return None
        if carriers.has_anothers_offers(carrier):
            return None
        offer, found = carriers.own_offers(carrier).get(handover.key), _range_for(view, handover)
        if carrier.marked_for_move or (offer and is_being_taken_away(view, handover)):
            await self._give_up(handover)
        elif is_frozen(carrier):
            if offer is None:
                await carriers.informers(state)[reference.group_kind].confirm(carrier)
                await state.handovers.delete(handover)
        elif offer and found and (plan := plan_for(view, found)) and reference in plan.carriers:
            await self._update(handover, carrier, plan)
        elif offer is None and (remaining := self._may_be_in_the_making(handover)) > 0:
            return remaining
        elif not is_beside_a_move(view, reference):
            await carriers.withdraw(state, handover, carrier)
        return None

    def _may_be_in_the_making(self, handover: RangeHandover) -> float:
        """Return how long to leave a RangeHandover that has no offer yet. Two operators would undo each other's."""
        return self._view.settings.evidence_wait - self._state.deletions.missing_for(handover.uid)

    async def _give_up(self, handover: RangeHandover) -> None:
        state, spec = self._state, handover.spec
        await state.handovers.confirm(handover)
        # Under a name of its own, since an acceptance that is still on its way may delete the others.
        await steps.close(state, spec.network, handover.addresses, f"{spec.carrier} was moved", handover.uid)
        await state.handovers.delete(handover)

    async def _judge_the_departure(self, handover: RangeHandover) -> float | None:
        state, reference = self._state, handover.spec.carrier
        departure = state.deletions.departure(reference.uid)
        if departure is None:
            if (remaining := self._view.settings.evidence_wait - state.deletions.missing_for(reference.uid)) > 0:
                return remaining
            # A pool keeps its finalizer for as long as it carries an offer, and a move strips that.
            is_moved = not reference.is_a_cluster or await has_lost_claims(state, reference.namespace)
            departure = Departure.MOVED if is_moved else Departure.DELETED
        if departure is Departure.MOVED and handover.spec.endpoint:
            await endpoints.hold(state, handover)
            await state.handovers.delete(handover)
        elif departure is Departure.MOVED:
            await self._give_up(handover)
        else:
            await state.handovers.delete(handover)
        return None

    async def _update(self, handover: RangeHandover, carrier: Movable, plan: Plan) -> None:
        """List what would stay behind now, and note the Clusters that came before any pause."""
        state, view, reference = self._state, self._view, handover.spec.carrier
        present = _clusters_beside(view, reference)
        if not set(present) <= set(handover.spec.clusters):
            # A few that are gone stay, so that an operator whose cache lags has nothing to put back.
            gone = [uid for uid in handover.spec.clusters if uid not in present]
            await state.handovers.patch(handover, {"spec": {"clusters": [*gone[-100:], *present]}})
        written = carriers.own_offers(carrier)
        listed = written[handover.key]
        if _entries(plan.offer) == _entries(listed):
            return
        # A bind may have listed an address whose record the cache has yet to show.
        for spec in listed.left_behind:
            if spec.encode() not in _entries(plan.offer) and (block := spec.assignment.block(spec.pool.key)):
                await state.records.refresh("", record_name(listed.network, block))
        if (latest := _plan_again(view, listed)) and _entries(latest.offer) != _entries(listed):
            await carriers.write(state, reference, carrier, (written | {listed.key: latest.offer}).values())

    async def _tidy(self, reference: CarrierRef) -> float | None:
        """Deal with the offers on a carrier for which there is no RangeHandover."""
        state = self._state
        if (carrier := carriers.cached(state, reference)) is None or is_frozen(carrier):
            return None
        if carriers.has_anothers_offers(carrier):
            return await accept(state, reference, carrier)

        def backed(written: list[Offer]) -> list[Offer]:
            made = {handover.key for handover in state.handovers if handover.spec.carrier == reference}
            return [offer for offer in written if offer.key in made]

        written = list(carriers.own_offers(carrier).values())
        if backed(written) != written:
            await state.handovers.refresh_all()
        if keys.HANDOVER in carrier.metadata.annotations and (not written or backed(written) != written):
            await carriers.write(state, reference, carrier, backed(written))
        return None

    async def _make_offers(self) -> None:
        """Create a RangeHandover for each new offer, then read what binds have done meanwhile, and then annotate.

        The carrier is as it was before its RangeHandover was made, so the offer cannot land once that is withdrawn.
        """
        state, view = self._state, self._view
        made: dict[str, tuple[Movable, list[RangeHandover]]] = {}
        for found in view.ranges():
            plan = plan_for(view, found) if self._is_ready(found) else None
            usable = [(one, self._usable(one)) for one in plan.carriers] if plan else []
            if plan and usable and all(carrier for _, carrier in usable) and (first := usable[0][1]):
                reference = usable[0][0]
                _, handovers = made.setdefault(reference.uid, (first, []))
                clusters = _clusters_beside(view, reference)
                handovers.append(
                    await state.handovers.create(handover_manifest(plan.offer, reference, view.installation, clusters))
                )
        if made:
            await look_again(state)
        outcomes = await asyncio.gather(*(self._annotate(*one) for one in made.values()), return_exceptions=True)
        if failure := next(filter(None, outcomes), None):
            raise failure

    def _is_ready(self, found: Range) -> bool:
        """Whether the range has no offer, and all that it has given is recorded."""
        view, pools = self._view, [self._view.pools.get(key) for key in found.pools]
        return all(
            pool and pool.settled and pool.key not in view.seen.arrivals and not view.handovers_of(pool)
            for pool in pools
        )

    def _usable(self, reference: CarrierRef) -> Movable | None:
        carrier = carriers.cached(self._state, reference)
        return carrier if carrier and not (is_frozen(carrier) or carriers.has_anothers_offers(carrier)) else None

    async def _annotate(self, carrier: Movable, handovers: list[RangeHandover]) -> None:
        state, view, reference = self._state, self._view, handovers[0].spec.carrier
        offers = {}
        for handover in handovers:
            found = _range_for(view, handover)
            plan = plan_for(view, found) if found else None
            is_alone = found and {one.uid for key in found.pools for one in view.handovers_of(view.pools[key])} == {
                handover.uid
            }
            if plan and is_alone and reference in plan.carriers:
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


async def look_again(state: State) -> None:
    """Read all that could make a new offer wrong, and that the caches may lack."""
    await state.records.refresh_all()
    await state.handovers.refresh_all()
    await state.shared_ranges.refresh_all()


def is_beside_a_move(view: View, reference: CarrierRef) -> bool:
    """Whether the carrier is a pool that clusterctl may have copied. Only the Clusters of its namespace show that."""
    beside = [] if reference.is_a_cluster else view.clusters_in[reference.namespace]
    return any(map(is_frozen, beside))


def is_being_taken_away(view: View, handover: RangeHandover) -> bool:
    """Whether a move has begun to delete what the offer covers. It has copied the carrier by then."""
    spec = handover.spec
    records = signs.records_in(view, Range(spec.network, handover.addresses, ()))
    if any(_was_moved(view, record) and record.claim.namespace == spec.carrier.namespace for record in records):
        return True
    pools = (pool for pool in view.pools.values() if pool.object.marked_for_move and pool.network == spec.network)
    return any(
        pool.key.namespace == spec.carrier.namespace and pool.own_range.overlaps(handover.addresses) for pool in pools
    )


def _was_moved(view: View, record: AddressRecord) -> bool:
    return record.state is RecordState.MOVED_AWAY or view.seen.departure(record.claim_uid) is Departure.MOVED


async def has_lost_claims(state: State, namespace: str) -> bool:
    """Whether a claim has left the namespace without releasing its address.

    The claims are read first. A release takes the record before the claim, so it cannot be mistaken for that.
    """
    present = set()
    for claims in state.claims.values():
        present |= {claim.uid for claim in (await claims.read(namespace)).items if not claim.marked_for_move}
    states = RecordState.BOUND, RecordState.STRANDED, RecordState.MOVED_AWAY
    records = (record for record in (await state.records.read()).items if record.claim.namespace == namespace)
    return any(record.state in states and record.claim_uid not in present for record in records)


def _range_for(view: View, offered: RangeHandover | Offer) -> Range | None:
    """Return the range that has exactly the offered addresses, if the pools are still like that."""
    network, addresses = offered.key[0], addresses_in(offered.key[1])
    near = view.ranges_at(Block(addresses.nth(0))) if addresses else []
    return next((found for found in near if (found.network, found.addresses) == (network, addresses)), None)


def _plan_again(view: View, offer: Offer) -> Plan | None:
    return plan_for(view, found) if (found := _range_for(view, offer)) else None


def _entries(offer: Offer) -> set[str]:
    return {spec.encode() for spec in offer.left_behind}


def _clusters_beside(view: View, reference: CarrierRef) -> list[str]:
    return sorted(cluster.uid for cluster in view.clusters_in[reference.namespace]) if reference.is_a_cluster else []
