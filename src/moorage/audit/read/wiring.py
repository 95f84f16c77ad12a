"""The hosts that do not name the Secret of the address set that should wire them."""

from collections.abc import Iterator
from typing import NamedTuple

from moorage.api.address_sets import AddressSet
from moorage.api.clusters import BareMetalHost
from moorage.audit import kinds
from moorage.audit.read.snapshot import Snapshot


class Miswired(NamedTuple):
    address_set: AddressSet
    host: BareMetalHost
    secrets: dict[str, str]
    """The other Secret that the host names, by field."""


def sets_that_wire(snapshot: Snapshot) -> Iterator[AddressSet]:
    for address_set in snapshot.sets:
        is_a_hosts = any(owner.group_kind == kinds.HOST for owner in address_set.metadata.owner_references)
        if is_a_hosts and address_set.wires_host and not address_set.terminating:
            yield address_set


def miswired(snapshot: Snapshot) -> Iterator[Miswired]:
    for address_set in sets_that_wire(snapshot):
        for reference in address_set.metadata.owner_references:
            if isinstance(host := snapshot.owner(address_set, reference), BareMetalHost):
                others = {field: name for field, name in host.secrets.items() if name != address_set.spec.secret_name}
                if others:
                    yield Miswired(address_set, host, others)
