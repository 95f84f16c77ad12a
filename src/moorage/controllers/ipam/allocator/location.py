"""Finds the labels and the failure domain by which a group's members match a claim."""

from moorage.api.claims import Claim
from moorage.api.clusters import BareMetalHost, Machine
from moorage.api.groups import Location
from moorage.api.reasons import WAITING_FOR_MACHINE
from moorage.consumers import lineage, metal3
from moorage.consumers.live import read_lineage
from moorage.controllers.ipam.view import View
from moorage.kube.client import Client
from moorage.runtime.outcome import Wait

_POLL_SECONDS = 5
"""For the owners of kinds that no watch covers."""


async def locate(view: View, client: Client, claim: Claim) -> Location:
    """Return what the members' conditions see of the claim. Raises Wait while its Machine or host is unknown."""
    found = view.lineage_of(claim)
    for owner in found.unread:
        if owner.group_kind in (lineage.SET, lineage.HOST):
            raise _unknown(f"its {owner}")
    if found.owner(lineage.HOST):
        # A host's addresses outlast its machines, so no Machine has a say.
        return _location(claim, None, found.host)
    leading = [owner for owner in found.owners if lineage.leads_on(owner) and owner.group_kind != lineage.SET]
    if not leading:
        return _location(claim, None, None)
    if found.machine is None:
        found = await read_lineage(client, view.consumers, claim)
    if found.machine is None:
        is_watched = all(owner.group_kind == lineage.MACHINE for owner in found.unread)
        raise _unknown(f"the Machine above its {leading[0]}", None if is_watched else _POLL_SECONDS)
    if metal3.runs_on_a_host(found.machine) and found.host is None:
        raise _unknown(f"the BareMetalHost of Machine {found.machine.name}")
    return _location(claim, found.machine, found.host)


def _location(claim: Claim, machine: Machine | None, host: BareMetalHost | None) -> Location:
    """On Metal3 a Machine's failure domain is only a preference, so where there is a host, that alone counts."""
    labels = {name: value for one in (claim, machine, host) if one for name, value in one.metadata.labels.items()}
    return Location(labels, place.failure_domain if (place := host or machine) else None)


def _unknown(what: str, retry_after: float | None = None) -> Wait:
    message = f"the group chooses by labels or failure domain, and {what} is not known yet"
    return Wait(WAITING_FOR_MACHINE, message, failure=False, brief=True, retry_after=retry_after)
