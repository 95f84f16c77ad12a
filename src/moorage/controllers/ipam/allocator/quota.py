"""Keeps a running count of what each namespace holds of a pool that has a quota."""

from collections.abc import Callable, Container, Hashable, Iterable

from moorage.addresses import Block, Holdings, Span, SpanSet
from moorage.api.records import AddressRecord
from moorage.api.references import ClaimKey, PoolKey
from moorage.consumers.scope import CountedUse
from moorage.consumers.uses import Use
from moorage.pools.pool import Pool

Holder = str | ClaimKey | Use
"""The name of a record, a claim that has a reservation, or a use."""


class Tally:
    """What is recorded or reserved for one namespace, and what it uses of the pool. Each address counts once."""

    def __init__(self, pool: Pool) -> None:
        self.size = 0
        self.pool = pool
        self._offered = pool.layout.addresses if pool.layout else SpanSet()
        self._held: Holdings[tuple[Block, Holder]] = Holdings()

    def within(self, block: Block, ignoring: Container[Hashable] = ()) -> SpanSet:
        """Return the part of the block that counts, leaving out what only the ignored holders have."""
        spans: list[Span] = []
        for held, holder in self._held.overlapping(block):
            part = min(held, block, key=lambda nested: nested.host_bits).span
            if holder not in ignoring:
                spans += self._offered.within(part) if isinstance(holder, Use) else [part]
        return SpanSet(spans)

    def has(self, block: Block, ignoring: Container[Hashable]) -> bool:
        """Whether all of the block is recorded or reserved, other than by the ignored holders."""
        holdings = self._held.overlapping(block)
        spans = (held.span for held, holder in holdings if holder not in ignoring and not isinstance(holder, Use))
        return SpanSet(spans).covers(block.span)

    def change(self, block: Block, holder: Holder, *, is_added: bool) -> None:
        before = self.within(block).size
        (self._held.add if is_added else self._held.remove)(block, (block, holder))
        self.size += self.within(block).size - before


class Quotas:
    """A tally is counted when it is first asked for, and from then on follows each change."""

    def __init__(
        self,
        records_of: Callable[[tuple[PoolKey, str]], Iterable[AddressRecord]],
        uses_in: Callable[[str, Pool], Iterable[Use]],
    ) -> None:
        self._records_of, self._uses_in = records_of, uses_in
        self.tallies: dict[str, dict[PoolKey, Tally]] = {}
        """By namespace."""
        self._reserved: dict[ClaimKey, tuple[PoolKey, Block]] = {}

    def tally(self, pool: Pool, namespace: str) -> Tally:
        tallies = self.tallies.setdefault(namespace, {})
        if pool.key not in tallies:
            tallies[pool.key] = self._count(pool, namespace)
        return tallies[pool.key]

    def pool_edited(self, key: PoolKey) -> None:
        for namespace, tallies in list(self.tallies.items()):
            tallies.pop(key, None)
            if not tallies:
                del self.tallies[namespace]

    def record_changed(self, record: AddressRecord, *, is_added: bool) -> None:
        if record.block:
            self._change(record.pool, record.claim.namespace, record.block, record.name, is_added)

    def use_changed(self, counted: CountedUse, *, is_added: bool) -> None:
        use = counted.use
        for tally in self.tallies.get(use.namespace, {}).values():
            if counted.counts_for(tally.pool):
                tally.change(use.block, use, is_added=is_added)

    def reserve(self, pool: PoolKey, claim: ClaimKey, block: Block) -> None:
        self._reserved[claim] = pool, block
        self._change(pool, claim.namespace, block, claim, True)

    def cancel(self, claim: ClaimKey) -> None:
        pool, block = self._reserved.pop(claim)
        self._change(pool, claim.namespace, block, claim, False)

    def equals_a_rebuild(self, pools: Callable[[PoolKey], Pool]) -> bool:
        kept = ((namespace, *entry) for namespace, tallies in self.tallies.items() for entry in tallies.items())
        return all(tally.size == self._count(pools(key), namespace).size for namespace, key, tally in kept)

    def _change(self, pool: PoolKey, namespace: str, block: Block, holder: Holder, is_added: bool) -> None:
        if tally := self.tallies.get(namespace, {}).get(pool):
            tally.change(block, holder, is_added=is_added)

    def _count(self, pool: Pool, namespace: str) -> Tally:
        tally = Tally(pool)
        for record in self._records_of((pool.key, namespace)):
            if record.block:
                tally.change(record.block, record.name, is_added=True)
        for use in self._uses_in(namespace, pool):
            tally.change(use.block, use, is_added=True)
        for claim, (key, block) in self._reserved.items():
            if (key, claim.namespace) == (pool.key, namespace):
                tally.change(block, claim, is_added=True)
        return tally
