"""Which addresses are taken, as far as this operator knows. Only creating the record makes sure."""

from collections import defaultdict
from typing import NamedTuple

from moorage.addresses import Block, Holdings, SpanSet
from moorage.api.records import AddressRecord
from moorage.api.references import ClaimKey, PoolKey
from moorage.lifecycle.view import View


class Showing(NamedTuple):
    """An IPAddress or a binding annotation, which says a claim has a block with or without a record."""

    claim: ClaimKey
    pool: PoolKey
    block: Block
    annotation: bool


class Ledger:
    def __init__(self, view: View) -> None:
        self._view = view
        self.recorded: defaultdict[str, Holdings[str]] = defaultdict(Holdings)
        """Record names, by network."""
        self.offered: defaultdict[str, Holdings[ClaimKey]] = defaultdict(Holdings)
        """Set aside in this process for claims whose record is yet to be created."""
        self.shown: Holdings[Showing] = Holdings()
        """Covers what has no record: not yet adopted, out of scope, or the loser of an inherited clash."""

    def records_overlapping(self, network: str, block: Block) -> list[AddressRecord]:
        found = (self._view.records.get("", name) for name in self.recorded[network].overlapping(block))
        return [record for record in found if record]

    def showings(self, network: str, block: Block) -> list[Showing]:
        return [showing for showing in self.shown.overlapping(block) if self._counts(showing, network, block)]

    def first_free(self, network: str, allowed: SpanSet, host_bits: int, start: int = 0) -> Block | None:
        while block := self.recorded[network].first_free(allowed, host_bits, start):
            unoffered = self.offered[network].first_free(allowed, host_bits, block.first)
            if unoffered is None:
                return None
            if unoffered != block:
                start = unoffered.first
            elif showings := self.showings(network, block):
                start = max(block.last, *(showing.block.last for showing in showings)) + 1
            else:
                return block
        return None

    def _counts(self, showing: Showing, network: str, sought: Block) -> bool:
        pool = self._view.pools.get(showing.pool)
        # A pool that has yet to arrive may turn out to be in any network.
        if pool and pool.network != network:
            return False
        if not showing.annotation:
            return True
        # Anybody can write an annotation, so one must not fence off more than a claim could get.
        if pool and pool.layout:
            right_size = showing.block.host_bits == pool.layout.host_bits
            return right_size and pool.layout.subnets.covers(showing.block.span)
        return showing.block == sought
