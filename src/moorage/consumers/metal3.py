"""What is particular to Metal3's machine provider.

A Metal3Data owns the claims, and renders their addresses into Secrets once. It never looks at them again.
"""

from collections.abc import Callable

from moorage.addresses import Block
from moorage.api.claims import Claim
from moorage.api.clusters import Machine
from moorage.api.metal3_data import DATA, METAL3_MACHINE, Metal3Data, Metal3DataTemplate, RenderedSecret


def runs_on_a_host(machine: Machine) -> bool:
    return machine.infrastructure.kind == METAL3_MACHINE.name


def machine_name_of(data: Metal3Data) -> str:
    """Return the name of the Metal3Machine that the data is for. Its Metal3DataClaim has the same name."""
    return data.spec.claim.name


def may_be_read_stale(claim: Claim) -> bool:
    """Whether the provider may render this claim's address from its cache, after the claim's release."""
    return claim.MAY_BE_READ_STALE and any(owner.group_kind == DATA for owner in claim.metadata.owner_references)


def rendered_by(
    data: Metal3Data, template: Metal3DataTemplate | None, secret_named: Callable[[str], RenderedSecret | None]
) -> dict[tuple[str, str], Block]:
    """Return the addresses in a Metal3Data's Secrets, by the Secret's key and the place in it.

    Only the template tells which values in `metaData` are the machine's own, and not a gateway or a resolver.
    One that is being deleted has rendered nothing: the machine provider deletes it after the host has stopped.
    """
    if data.terminating:
        return {}
    own = {place for key, place, _ in template.places if key == "metaData"} if template else set()
    found: dict[tuple[str, str], Block] = {}
    for key, name in data.spec.by_key.items():
        if (secret := secret_named(name)) and not secret.is_a_predecessors(data):
            found |= {(key, at): block for at, block in secret.addresses(key).items() if key != "metaData" or at in own}
    return found
