"""The writes to a carrier's annotation. Each is conditional on a state in which the carrier was not paused."""

from collections.abc import Iterable, Iterator
from typing import Any

from moorage.api import keys
from moorage.api.handovers import CarrierRef, Offer, Offers, RangeHandover, offers_on
from moorage.api.meta import Movable
from moorage.api.reasons import REQUEST_REFUSED
from moorage.base import clock
from moorage.consumers.lineage import CLUSTER
from moorage.controllers.ipam.homes.offers import is_frozen
from moorage.controllers.ipam.state import State
from moorage.kube import errors
from moorage.kube.objects import Kind
from moorage.runtime.informer import Informer
from moorage.runtime.outcome import soonest


def informers(state: State) -> dict[Kind, Informer[Any]]:
    """Return the informers of the kinds that can carry an offer."""
    return ({CLUSTER: state.clusters} if state.clusters else {}) | state.pools


def annotated(state: State) -> Iterator[CarrierRef]:
    for kind, informer in informers(state).items():
        for carrier in informer:
            if keys.HANDOVER in carrier.metadata.annotations and state.view.settings.covers(carrier.namespace):
                yield CarrierRef.to(kind, carrier)


def cached(state: State, reference: CarrierRef) -> Movable | None:
    informer = informers(state).get(reference.group_kind)
    found: Movable | None = informer.get(*reference.object_key) if informer else None
    return found if found and found.uid == reference.uid else None


async def read(state: State, reference: CarrierRef) -> Movable | None:
    if informer := informers(state).get(reference.group_kind):
        await informer.refresh(*reference.object_key)
    return cached(state, reference)


def has_anothers_offers(carrier: Movable) -> bool:
    """Whether the annotation came with the carrier, and has yet to be accepted or turned down."""
    return (written := offers_on(carrier)) is not None and written.uid != carrier.uid


def own_offers(carrier: Movable) -> dict[tuple[str, str], Offer]:
    written = offers_on(carrier)
    return {offer.key: offer for offer in written.ranges} if written and written.uid == carrier.uid else {}


async def write(state: State, reference: CarrierRef, carrier: Movable, offers: Iterable[Offer]) -> Movable:
    """Replace the carrier's offers. It always changes the carrier, so no write that is still on its way can land."""
    assert not is_frozen(carrier)
    ranges, value = tuple(offers), None
    if ranges or keys.HANDOVER not in carrier.metadata.annotations:
        origin = carrier.origin_in(state.view.installation)
        value = Offers(origin, carrier.uid, carrier.metadata.resource_version, ranges).encode()
    return await annotate(state, reference, carrier, keys.HANDOVER, value)


async def annotate(state: State, reference: CarrierRef, carrier: Movable, key: str, value: str | None) -> Movable:
    """Set or remove one annotation. A carrier whose admission refuses that is passed over for some minutes."""
    informer = informers(state)[reference.group_kind]
    try:
        written: Movable = await informer.patch(carrier, {"metadata": {"annotations": {key: value}}})
    except (errors.Refused, errors.Unavailable) as error:
        failure = type(error)(f"the annotation {key} cannot be written to a {reference.kind}: {error}")
        if isinstance(error, errors.Refused) and carrier.uid not in state.offers.refusing:
            state.offers.refusing[carrier.uid] = clock.monotonic() + state.offers.refusing.ttl
            await informer.warn(carrier, REQUEST_REFUSED, f"{failure}. A move of it may then need moorage share")
        raise failure from None
    return written


def writable(state: State, reference: CarrierRef) -> Movable | None:
    """Return the carrier, unless it is paused or has refused a write lately."""
    carrier = cached(state, reference)
    return carrier if carrier and not (is_frozen(carrier) or carrier.uid in state.offers.refusing) else None


def retry_in(state: State) -> float | None:
    """Return the seconds until the first carrier that has refused a write is tried again."""
    return soonest(*(until - clock.monotonic() for until in list(state.offers.refusing.values())))


async def withdraw(state: State, handover: RangeHandover, carrier: Movable) -> None:
    """Take the offer off its carrier, and only then forget that it was made."""
    others = [offer for key, offer in own_offers(carrier).items() if key != handover.key]
    await write(state, handover.spec.carrier, carrier, others)
    await state.handovers.delete(handover)
