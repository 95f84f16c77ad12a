"""The claims whose address another Cluster or Machine uses."""

from collections.abc import Iterator
from typing import NamedTuple

from moorage.api.claims import Address, Claim
from moorage.audit.parties import Party
from moorage.audit.use_index import UseIndex
from moorage.consumers.uses import Use


class Clash(NamedTuple):
    use: Use
    address: Address
    claim: Claim
    party: Party


def clashes_in(index: UseIndex) -> Iterator[Clash]:
    """Yield each use that meets a stranger's claim, in a network where the use counts."""
    for use in index.reported:
        for clash in strangers_to(index, use):
            address = clash.address
            is_next_door = address.namespace == use.namespace
            if is_next_door or index.snapshot.network_of(address) in index.networks_of(use.namespace):
                yield clash


def strangers_to(index: UseIndex, use: Use) -> Iterator[Clash]:
    """Yield the claims, in any network, that have the address of a use in `index.reported` for somebody else."""
    for address, claim in index.claims_on(use.block):
        party = index.parties.of(claim)
        # A claim for nobody is how people reserve an address. A block is shared by the nodes of its cluster.
        is_shared = address.block != use.block and (claim.namespace, party.cluster) == (use.namespace, use.cluster)
        if any(party) and not is_shared:
            yield Clash(use, address, claim, party)
