"""Tells the sets that are not ready which kind their controller has yet to list."""

from typing import Any

from moorage.api import reasons
from moorage.api.address_sets import SETS, AddressSet, SetStatus
from moorage.controllers.address_sets.status import ready_condition
from moorage.controllers.environment import Environment
from moorage.controllers.notices import WhileListing, why_unlisted
from moorage.kube.conditions import with_conditions
from moorage.runtime.controller import Controller
from moorage.runtime.informer import Informer
from moorage.runtime.outcome import Explanation


class SetsWhileListing(WhileListing[AddressSet]):
    def __init__(self, environment: Environment, sets: Controller) -> None:
        super().__init__(environment, sets, "set_notices", [environment.informers.of(SETS)], self._waits_for_us)

    def _waits_for_us(self, address_set: AddressSet) -> bool:
        """Whether the set only waits for addresses. Any other reason stays, since it may be a fault or a pause."""
        ready = address_set.ready
        waits = ready is None or ready.reason == reasons.WAITING_FOR_ADDRESS
        is_left_alone = address_set.paused or address_set.marked_for_move or address_set.terminating
        return waits and self._settings.selects(address_set) and not is_left_alone

    def _has_a_reason(self, address_set: AddressSet) -> bool:
        return address_set.ready is not None

    async def _tell(
        self, cache: Informer[AddressSet], address_set: AddressSet, awaited: Informer[Any], *, is_failing: bool
    ) -> None:
        kind = awaited.resource.qualified_name
        message = f"Moorage serves no address set until it has listed {kind}. {why_unlisted(awaited)}"
        why = Explanation(reasons.WAITING_FOR_ADDRESS, message, failure=False)
        stored = address_set.status.conditions if address_set.status else ()
        conditions = with_conditions(stored, {"Ready": ready_condition(address_set, why, "")})
        await cache.patch_status(address_set, SetStatus(conditions=conditions).to_json())
        if is_failing:
            await cache.warn(address_set, why.reason, why.message)
