"""Keeps the offers on their carriers true, and closes a range whose carrier has left. One key covers all ranges."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from cachetools import TTLCache

from moorage.addresses import SpanSet
from moorage.api import keys
from moorage.api.handovers import CarrierRef, Offer, RangeHandover
from moorage.api.meta import Movable
from moorage.api.records import record_name
from moorage.api.references import PoolKey
from moorage.api.shares import SharedRange
from moorage.base import clock
from moorage.controllers.ipam.homes import carriers, departures, endpoints, global_ranges, signs, steps
from moorage.controllers.ipam.homes.accept import accept
from moorage.controllers.ipam.homes.offering import make_offers
from moorage.controllers.ipam.homes.offers import Plan, is_frozen, may_carry, plan_for, range_offered_as
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.kube import errors
from moorage.runtime.informer import Informer
from moorage.runtime.outcome import Requeue, soonest

_Step = Callable[[], Awaitable[float | None]]


class HomeReconciler:
    def __init__(self, state: State) -> None:
        self._state, self._view = state, state.view
        self._withdrawn: TTLCache[str, None] = TTLCache(10_000, 600, clock.monotonic)
        """The names of the RangeHandovers whose offers this operator has withdrawn lately."""

    async def reconcile(self, _key: None) -> float | None:
        """Take every step even if one fails, so that a carrier which cannot be written holds up no other range."""
        state, view = self._state, self._view
        work: list[_Step] = [partial(self._close, pool.key) for pool in signs.pools_to_close(view)]
        own, namespaces = global_ranges.of(view), filter(view.settings.covers, view.clusters_in)
        work += [partial(global_ranges.keep, state, namespace, own) for namespace in namespaces]
        work += [partial(widen, state, shared) for shared in state.shared_ranges]
        work += [partial(self._keep, handover) for handover in state.handovers if self._is_ours(handover)]
        work += [partial(self._tidy, reference) for reference in carriers.annotated(state)]
        if state.clusters:
            work += [partial(endpoints.note, state, cluster) for cluster in state.clusters if cluster.endpoint]
        delays, failures = [], list[Exception]()
        work.append(partial(make_offers, state))
        for step in work:
            try:
                delays.append(await step())
            except (errors.KubeError, Requeue) as error:
                failures.append(error)
        if failures:
            raise failures[0]
        return soonest(*delays, carriers.retry_in(state))

    def _is_ours(self, handover: RangeHandover) -> bool:
        view, spec = self._view, handover.spec
        return spec.pool.key.group_kind in view.installed.pool_kinds and view.settings.covers(spec.carrier.namespace)

    async def _close(self, pool: PoolKey) -> None:
        await steps.close_for_arrivals(self._state, signs.unexpected_in(self._view, pool))

    async def _keep(self, handover: RangeHandover) -> float | None:
        """Close the range if its carrier has left. Otherwise bring the offer up to date, or withdraw it."""
        state, view, reference = self._state, self._view, handover.spec.carrier
        if handover.spec.installation != view.installation or keys.RESTORE_NAME in handover.metadata.labels:
            return await departures.judge_restored(state, handover)
        carrier = carriers.cached(state, reference) or await carriers.read(state, reference)
        if carrier is None:
            return await departures.judge(state, handover)
        if handover.spec.endpoint:
            if not endpoints.still_has(view, handover):
                await carriers.informers(state)[reference.group_kind].confirm(carrier)
                await state.handovers.delete(handover)
            return None
        if carriers.has_anothers_offers(carrier):
            return None
        offer, found = carriers.own_offers(carrier).get(handover.key), range_offered_as(view, handover.key)
        if carrier.marked_for_move or (offer and departures.is_being_taken_away(state, handover)):
            await departures.give_up(state, handover, "a move took it away")
        elif is_frozen(carrier):
            if offer is None:
                await carriers.informers(state)[reference.group_kind].confirm(carrier)
                await state.handovers.delete(handover)
        elif offer and found and (plan := plan_for(view, found)) and may_carry(view, plan, reference):
            await self._update(handover, carrier, plan)
        elif offer is None and (remaining := self._may_be_in_the_making(handover)) > 0:
            return remaining
        elif not is_beside_a_move(view, reference):
            await self._withdraw(handover, carrier)
        return None

    async def _withdraw(self, handover: RangeHandover, carrier: Movable) -> None:
        """Withdraw the offer. If it comes back, another operator makes it, and this one's caches may be stale."""
        state = self._state
        if handover.name in self._withdrawn:
            caches: list[Informer[Any]] = [*carriers.informers(state).values(), *state.claims.values()]
            for cache in (*caches, state.records, state.shared_ranges):
                await cache.refresh_exactly()
            self._withdrawn.pop(handover.name, None)
            raise Requeue("the offer is judged again")
        self._withdrawn[handover.name] = None
        await carriers.withdraw(state, handover, carrier)

    def _may_be_in_the_making(self, handover: RangeHandover) -> float:
        """Return how long to leave a RangeHandover that has no offer yet. Two operators would undo each other's."""
        return self._view.settings.evidence_wait - self._state.deletions.missing_for(handover.uid)

    async def _update(self, handover: RangeHandover, carrier: Movable, plan: Plan) -> None:
        """List what would stay behind now."""
        state, view, reference = self._state, self._view, handover.spec.carrier
        written = carriers.own_offers(carrier)
        listed = written[handover.key]
        if _entries(plan.offer) == _entries(listed):
            return
        # Another operator may know better, as when its bind has listed an address. Neither must undo the other's write.
        for spec in (*listed.left_behind, *plan.offer.left_behind):
            is_agreed = spec.encode() in _entries(plan.offer) & _entries(listed)
            if not is_agreed and (block := spec.assignment.block(spec.pool.key)):
                await state.records.refresh("", record_name(listed.network, block))
                if claims := state.claims.get(spec.claim.kind):
                    await claims.refresh(spec.claim.namespace, spec.claim.name)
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
            made = {handover.key for handover in state.offers.by_carrier[reference.uid]}
            return [offer for offer in written if offer.key in made]

        written = list(carriers.own_offers(carrier).values())
        if backed(written) != written:
            await state.handovers.refresh_all()
        if keys.HANDOVER in carrier.metadata.annotations and (not written or backed(written) != written):
            await carriers.write(state, reference, carrier, backed(written))
        return None


async def widen(state: State, shared: SharedRange) -> None:
    """Add to a range that Moorage closed what its pools have gained. Or it would open when they lose the rest."""
    network, addresses = shared.spec.network, shared.addresses
    if addresses and shared.spec.whole_pools and shared.is_made_by_moorage and not shared.terminating:
        near = (found for block in addresses.blocks() for found in state.view.ranges_at(block))
        gained = SpanSet(span for found in near if found.network == network for span in found.addresses) - addresses
        if gained:
            await state.shared_ranges.patch(shared, {"spec": {"range": str(addresses | gained)}})


def is_beside_a_move(view: View, reference: CarrierRef) -> bool:
    """Whether the carrier is a pool that clusterctl may have copied. Only the Clusters of its namespace show that."""
    beside = [] if reference.is_a_cluster else view.clusters_in[reference.namespace]
    return any(map(is_frozen, beside))


def _plan_again(view: View, offer: Offer) -> Plan | None:
    return plan_for(view, found) if (found := range_offered_as(view, offer.key)) else None


def _entries(offer: Offer) -> set[str]:
    return {spec.encode() for spec in offer.left_behind}
