"""Works out what a set should render, or why it must wait."""

from typing import NamedTuple

from msgspec.structs import replace

from moorage.api import reasons
from moorage.api.address_sets import AddressSet, Rendered, SetNote
from moorage.api.references import ClaimKey
from moorage.controllers.address_sets import claims, lookups, render
from moorage.controllers.address_sets.claims import Slot
from moorage.controllers.address_sets.rules import set_faults
from moorage.controllers.address_sets.state import State
from moorage.kube.objects import ObjectKey
from moorage.runtime.outcome import Wait, soonest
from moorage.runtime.workqueue import WorkQueue


class Rendering(NamedTuple):
    note: SetNote
    data: dict[str, bytes]


def slots_of(address_set: AddressSet) -> list[Slot]:
    """Return the addresses that the set needs claims for. Rendered ones count even while its spec is invalid."""
    takes_more = not address_set.terminating and not set_faults(address_set)
    slots = []
    for entry in address_set.spec.addresses:
        if rendered := address_set.rendered.get(entry.name):
            slots.append(Slot(entry.name, rendered.pool_ref, rendered=replace(rendered, held=False)))
        elif takes_more:
            slots.append(Slot(entry.name, entry.pool_ref, entry.requested_address or None, entry.prefix_length))
    return slots + [Slot(each.name, each.pool_ref, rendered=replace(each, held=True)) for each in _held(address_set)]


def _held(address_set: AddressSet) -> list[Rendered]:
    """Return the addresses of removed entries that the machine may still use."""
    released = address_set.released_entries
    removed = (each for each in address_set.note.addresses if each.name not in address_set.entries)
    has_a_user = address_set.metadata.owner_references or address_set.filled_for
    return [each for each in removed if each.name not in released and (each.held or has_a_user)]


async def plan(state: State, queue: WorkQueue[ObjectKey], address_set: AddressSet) -> Rendering | Wait:
    """Create and repair the set's claims, and return what to render from them."""
    given: dict[str, Rendered] = {}
    waits: list[Wait] = []
    for slot in slots_of(address_set):
        # The claim of that name may be a stranger's, and an IPAddress does not say which set it is for.
        name = ClaimKey(state.claims.resource.kind, address_set.namespace, address_set.claim_name(slot.name))
        queue.add_on(address_set.object_key, [name])
        try:
            given[slot.name] = lookups.with_dns_servers(
                state, address_set, await claims.ensure(state, address_set, slot)
            )
        except Wait as wait:
            waits.append(wait)
    if faults := set_faults(address_set):
        # A change of pool is no fault once the pool has been found to have the address.
        may_pass = not set_faults(address_set.without_changes_of_pool(address_set.in_other_pools))
        waits.append(Wait(reasons.INVALID_SPEC, "; ".join(map(str, faults)), brief=may_pass))
    try:
        macs = {} if faults else lookups.macs_of(state, address_set)
    except Wait as wait:
        waits.append(wait)
    if waits:
        return _combined(waits)
    entries = [entry for entry in address_set.spec.addresses if entry.name in given]
    if len(entries) < len(address_set.entries) and not address_set.rendered:
        return Wait(reasons.DELETING, "the set was deleted before it had all its addresses", failure=False, brief=True)
    try:
        data = render.secret_data(replace(address_set.spec, addresses=tuple(entries)), given, macs)
    except render.Unrenderable as error:
        return Wait(reasons.INVALID_SPEC, str(error))
    return Rendering(replace(address_set.note, uid=address_set.uid, addresses=tuple(given.values()), macs=macs), data)


def _combined(waits: list[Wait]) -> Wait:
    """Return one Wait with the reason of the most serious, and the messages of all."""
    waits.sort(
        key=lambda each: (each.explanation.reason != reasons.ADDRESS_CONFLICT, not each.explanation.failure, each.brief)
    )
    first = waits[0].explanation
    message = ". Also, ".join(dict.fromkeys(each.explanation.message for each in waits))
    retry_after = soonest(*(each.retry_after for each in waits))
    return Wait(first.reason, message, failure=first.failure, brief=waits[0].brief, retry_after=retry_after)
