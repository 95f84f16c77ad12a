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
    for each in snapshot.sets:
        spec, owners = each.spec, each.metadata.owner_references
        wires = spec.wire_host and spec.secret_name and any(entry.has_link for entry in spec.addresses)
        if wires and not each.terminating and any(owner.group_kind == kinds.HOST for owner in owners):
            yield each


def miswired(snapshot: Snapshot) -> Iterator[Miswired]:
    for each in sets_that_wire(snapshot):
        for reference in each.metadata.owner_references:
            if isinstance(host := snapshot.owner(each, reference), BareMetalHost):
                others = {field: name for field, name in host.secrets.items() if name != each.spec.secret_name}
                if others:
                    yield Miswired(each, host, others)
