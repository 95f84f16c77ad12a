"""Gives shares back to their parents.

1. A share that has been empty for long enough is taken out of the list and withdrawn. If an address turns out to be
   given after all, nothing more is done, and the next reconcile lists the share again.
2. Its claim is deleted. That cannot be undone, so from now on no operator decides to list it.
3. It is taken out of the list, withdrawn and judged once more, since another operator may have listed it during step 1.
4. The finalizer goes, and the claim is released like any other.

A claim that somebody else deletes begins at step 3, once its share is empty.
"""

from collections import defaultdict

from cachetools import TTLCache

from moorage.addresses import SpanSet
from moorage.api import keys
from moorage.base import clock
from moorage.controllers.ipam.outside import lost_shares
from moorage.controllers.shared_ranges.caches import Caches
from moorage.controllers.shared_ranges.listing import unlist
from moorage.controllers.shared_ranges.needs import surplus_of
from moorage.controllers.shared_ranges.shares import Share, is_an_occupant, is_occupied, may_lack_occupants
from moorage.controllers.shared_ranges.status import parent_trouble
from moorage.records.withdrawal import withdraw
from moorage.runtime.outcome import soonest

EMPTY_SECONDS = 3600
"""How long a share must be empty and not needed. The machines of a rollout come and go sooner."""
_RETRY_SECONDS = 30


class GivingBack:
    def __init__(self, caches: Caches) -> None:
        self._caches, self._view = caches, caches.view
        self._empty_since: dict[str, dict[str, float]] = {}
        """By the SharedRange's name and the claim's UID. A restart forgets it, and so only keeps a share longer."""
        self._next_try: TTLCache[str, float] = TTLCache(100_000, _RETRY_SECONDS, clock.monotonic)
        """For each name with a share that only seemed empty. The caches get this long to show what is in it."""

    async def reconcile(self, name: str) -> float | None:
        """Return the seconds until there may be more to give back."""
        due, delay = self._due(name)
        if next_try := self._next_try.get(name):
            return next_try - clock.monotonic()
        for share in await self._withdrawn_and_empty(name, due):
            await self._caches.claims.delete(share.claim)
        deleted = [share for share in self._caches.shares(name) if self._awaits_its_release(share)]
        for share in await self.judged_after_deletion(name, list(filter(self._seems_empty, deleted))):
            await self._caches.claims.drop_finalizers(share.claim, frozenset({keys.SHARES}))
        return soonest(delay, _RETRY_SECONDS if name in self._next_try else None)

    def _awaits_its_release(self, share: Share) -> bool:
        return share.claim.terminating and keys.SHARES in share.claim.metadata.finalizers and self._is_ours(share)

    async def judged_after_deletion(self, name: str, shares: list[Share]) -> list[Share]:
        """Return those of the shares whose claims were deleted that may be released."""
        return await self._withdrawn_and_empty(name, shares)

    def _due(self, name: str) -> tuple[list[Share], float | None]:
        """Return the shares that are to go back now, and the seconds until the next one is."""
        now, before = clock.monotonic(), self._empty_since.pop(name, {})
        due, delay = [], None
        for share in self._unneeded(name):
            since = self._empty_since.setdefault(name, {})[share.claim.uid] = before.get(share.claim.uid, now)
            parent = self._view.pools.get(share.claim.named_pool)
            if parent and parent.object.terminating and not parent.object.marked_for_move:
                due.append(share)  # its deletion waits for the claim
            elif now < since + EMPTY_SECONDS:
                delay = soonest(delay, since + EMPTY_SECONDS - now)
            elif parent is None or not (parent_trouble(self._view, parent.key) or self._may_come_back(share)):
                due.append(share)  # otherwise it could not be released, nor be taken again
        return due, delay

    def _may_come_back(self, share: Share) -> bool:
        return any(map(lost_shares.may_come_back, self._view.tokens.of(share.claim)))

    def _unneeded(self, name: str) -> list[Share]:
        stock = self._caches.stock(name)
        shares = stock.shares if stock else self._caches.shares(name)
        if stock and stock.shared.faults:
            return []
        kept = set[str]()
        if stock and stock.shared.spec.parent:
            parent = self._view.pools.get(stock.shared.spec.parent.key)
            if not (parent and parent.object.terminating):
                kept = {share.claim.uid for share in stock.listed} - {share.claim.uid for share in surplus_of(stock)}
        alive = (share for share in shares if share.block and not share.claim.terminating and self._is_ours(share))
        return [share for share in alive if share.claim.uid not in kept and self._seems_empty(share)]

    def _is_ours(self, share: Share) -> bool:
        return self._view.settings.selects(share.claim) and self._view.installed.serves(share.claim)

    def _seems_empty(self, share: Share) -> bool:
        if share.block is None:
            return True
        network = share.note.network
        return not (is_occupied(self._view, network, share.block) or may_lack_occupants(self._view, network))

    async def _withdrawn_and_empty(self, name: str, shares: list[Share]) -> list[Share]:
        """Stop every operator from giving from the shares, and return those in which none has given an address."""
        if blocks := {str(share.block) for share in shares if share.block}:
            await unlist(self._caches, name, blocks)
        occupied = await self.occupied_after_withdrawal(shares)
        empty = [
            share for share in shares if not (share.block and occupied[share.note.network].meets(share.block.span))
        ]
        if len(empty) < len(shares):
            self._next_try[name] = clock.monotonic() + _RETRY_SECONDS
        return list(filter(self._seems_empty, empty))

    async def occupied_after_withdrawal(self, shares: list[Share]) -> defaultdict[str, SpanSet]:
        """Return, by network, what the API server has records for among the shares."""
        occupied = defaultdict[str, SpanSet](SpanSet)
        for network, parent in sorted(
            {(share.note.network, share.claim.named_pool) for share in shares if share.block}
        ):
            alike = (share for share in shares if (share.note.network, share.claim.named_pool) == (network, parent))
            addresses = SpanSet(share.block.span for share in alike if share.block)
            for record in await withdraw(self._caches.store, parent, network, addresses):
                if record.block and is_an_occupant(record):
                    occupied[network].add(record.block.span)
        return occupied
