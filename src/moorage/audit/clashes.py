"""The addresses that have two holders in one network. Doctor reports these, and no view decides that again."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from moorage.addresses import Block
from moorage.audit.holders import Holder, HolderTable
from moorage.audit.read.snapshot import Snapshot, grouped
from moorage.audit.renderings import Rendering
from moorage.consumers.uses import Use


class Clash(NamedTuple):
    rivals: list[Holder]
    """The first has the widest block, and the others lie inside it."""
    use: Use | None = None
    """Set if the second rival is a Cluster or Machine that uses what the first one's claim has."""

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
    return clashes


def overlaps_among(snapshot: Snapshot, holders: Iterable[Holder]) -> Iterator[Clash]:
    """Yield the clashes among these holders of IPAddresses and renderings."""
    for alike in grouped((holder.network, holder) for holder in holders).values():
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
