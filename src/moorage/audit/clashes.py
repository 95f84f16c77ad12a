"""The addresses that have two holders in one network. Doctor reports these, and no view decides that again."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from moorage.addresses import Block
from moorage.api.references import PoolKey
from moorage.audit.holders import Holder, HolderState, HolderTable
from moorage.audit.read.snapshot import Snapshot, grouped
from moorage.audit.renderings import Rendering
from moorage.consumers.uses import Use

_NO_POOL = PoolKey("", "", "", "")


class Clash(NamedTuple):
    rivals: list[Holder]
    """The first has the widest block, and the others lie inside it."""
    use: Use | None = None
    """Set if the second rival is a Cluster or Machine that uses what the first one's claim has."""

    @property
    def is_of_endpoints(self) -> bool:
        """Whether the rivals are Clusters whose endpoints cannot all be on their one address."""
        return bool(self.rivals[0].uses)

    @property
    def network(self) -> str:
        return self.rivals[0].network

    @property
    def contested(self) -> list[Block]:
        """The blocks in which every address has several holders."""
        return [rival.block for rival in self.rivals[1:]]


def clashes_in(holders: HolderTable) -> list[Clash]:
    """Return every clash. A record or a binding annotation only keeps an address back, and is nobody's rival."""
    given = (holder for holder in holders.all if holder.address or _runs_on_it(holders.snapshot, holder))
    clashes = list(overlaps_among(holders.snapshot, given))
    for holder in holders.all:
        for stranger in holder.strangers:
            clashes += [Clash([stranger, holder], use) for use in holder.uses]
    return clashes + list(_same_endpoints(holders, {clash.use for clash in clashes}))


def _same_endpoints(holders: HolderTable, reported: Container[Use | None]) -> Iterator[Clash]:
    """Yield the Clusters whose endpoints collide, but for those whose use of the address is a clash already."""
    index = holders.uses
    endpoints = grouped((use.block, use) for use in index.all if use.port and use not in reported)
    for twins in (alike for alike in endpoints.values() if len(alike) > 1):
        places = ((counted.network, use) for use in twins for counted in index.counted(use) if counted.counts_for_all)
        for network, users in grouped((name, use) for name, use in places if not index.is_elsewhere(use, name)).items():
            block = users[0].block
            pool = next((holder.pool for holder in holders.at(block, network)), _NO_POOL)
            for rivals in _colliding(users):
                yield Clash(
                    [Holder(block, network, pool, use.namespace, HolderState.IN_USE, uses=(use,)) for use in rivals]
                )


def _colliding(endpoints: list[Use]) -> list[list[Use]]:
    """Group the endpoints of one address that have the same port. Those that share no address collide on any port."""
    owners_ports = {use.port for use in endpoints if not use.is_shared}
    groups = grouped((None if use.port in owners_ports else use.port, use) for use in endpoints)
    return [group for group in groups.values() if len(group) > 1]


def overlaps_among(snapshot: Snapshot, holders: Iterable[Holder]) -> Iterator[Clash]:
    """Yield the clashes among these holders of IPAddresses and renderings.

    A share clashes only with one of its own kind. It is there to be divided among claims, or into further shares.
    """
    for alike in grouped(((holder.network, holder.share), holder) for holder in holders).values():
        for run in _overlapping_runs(alike):
            rendered = grouped((holder.block, holder.rendering) for holder in run if holder.rendering)
            rivals = [holder for holder in run if not _may_be_what_was_rendered(snapshot, holder, rendered)]
            yield from map(Clash, _overlapping_runs(rivals))


def _overlapping_runs(holders: list[Holder]) -> Iterator[list[Holder]]:
    """Yield each run of two or more holders in which the first one's block contains all the others."""
    run: list[Holder] = []
    end = -1
    for holder in sorted(holders, key=lambda holder: (holder.block.first, -holder.block.host_bits)):
        if holder.block.first > end:
            if len(run) > 1:
                yield run
            run, end = [], holder.block.last
        run.append(holder)
    if len(run) > 1:
        yield run


def _runs_on_it(snapshot: Snapshot, holder: Holder) -> bool:
    """Whether the holder rendered the address, and no claim that is being released or restored has that for it."""
    if holder.rendering is None or snapshot.is_paused(holder.rendering.consumer):
        return False
    own = {claim.key for claim in holder.rendering.own_claims}
    return not any(address.claim in own for address in snapshot.addresses_with(holder.block))


def _may_be_what_was_rendered(snapshot: Snapshot, holder: Holder, rendered: dict[Block, list[Rendering]]) -> bool:
    """Whether the holder is an IPAddress that has lost its claim, or whose claim has lost that machine."""
    renderings = rendered.get(holder.block)
    if not (holder.address and renderings):
        return False
    if (claim := holder.claim) is None:
        return snapshot.is_orphan(holder.address)
    return snapshot.has_lost_its_metal3_data(claim) or any(rendering.is_named_for_it(claim) for rendering in renderings)
