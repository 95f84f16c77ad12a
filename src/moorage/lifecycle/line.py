"""Claims waiting for an address, served oldest first."""

import asyncio
import heapq
import itertools
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from sortedcontainers import SortedList

from moorage.addresses import Block
from moorage.api.claims import Claim
from moorage.api.records import State
from moorage.api.references import ClaimKey, PoolKey
from moorage.lifecycle.ledger import Ledger
from moorage.lifecycle.view import View
from moorage.pools.pool import Pool


class _Wish(NamedTuple):
    """Claims with one wish stand in one line: if the first cannot be served, none can."""

    pool: PoolKey
    block: Block | None
    """None for any."""
    claim: ClaimKey | None
    """Set with a block, since one that is kept for a name is available to that name alone."""


class _Offer(NamedTuple):
    network: str
    block: Block
    address: ClaimKey
    """The name that the IPAddress will have, among those of the claim's kind and namespace."""


@dataclass(order=True)
class _Ticket:
    created: str
    sequence: int
    """Creation times count whole seconds; within one, the order of first asking decides."""
    claim: ClaimKey = field(compare=False)
    uid: str = field(compare=False)
    wish: _Wish = field(compare=False)
    offer: _Offer | None = field(default=None, compare=False)


class Line:
    """Offers are made without awaiting anything, so concurrent binds neither collide nor jump the line."""

    def __init__(
        self, view: View, ledger: Ledger, is_open: Callable[[Pool], bool], call: Callable[[ClaimKey], None]
    ) -> None:
        self._view = view
        self._ledger = ledger
        self._is_open = is_open
        self._call = call
        self._tickets: dict[ClaimKey, _Ticket] = {}
        self._unserved: dict[_Wish, SortedList[_Ticket]] = {}
        self._offered_names: Counter[ClaimKey] = Counter()
        self._sequence = itertools.count()
        self._room_may_have_appeared = False

    def ask(self, claim: Claim, wanted: Block | None) -> Block | None:
        """Join the line, or keep one's place in it. Returns the block set aside for the claim, if any."""
        wish = _Wish(claim.pool, wanted, claim.key if wanted else None)
        ticket = self._tickets.get(claim.key)
        if ticket is None or (ticket.uid, ticket.wish) != (claim.uid, wish):
            same_claim = ticket is not None and ticket.uid == claim.uid
            sequence = ticket.sequence if ticket and same_claim else next(self._sequence)
            self.leave(claim.key)
            ticket = _Ticket(claim.metadata.creation_timestamp or "", sequence, claim.key, claim.uid, wish)
            self._tickets[claim.key] = ticket
            self._queue(ticket)
        elif ticket.offer and not self._still_stands(ticket, ticket.offer):
            self._withdraw(ticket)
            self._queue(ticket)
        self._serve(wish, asker=ticket)
        return ticket.offer.block if ticket.offer else None

    def leave(self, claim: ClaimKey) -> None:
        if (ticket := self._tickets.pop(claim, None)) is None:
            return
        if ticket.offer:
            self._withdraw(ticket)
        else:
            self._unqueue(ticket)

    def wake(self) -> None:
        """An address may have come free, or a pool opened."""
        if self._unserved and not self._room_may_have_appeared:
            self._room_may_have_appeared = True
            asyncio.get_running_loop().call_soon(self._serve)

    def call_everybody(self) -> None:
        for ticket in sorted(self._tickets.values()):
            self._call(ticket.claim)

    def clear(self) -> None:
        for claim in list(self._tickets):
            self.leave(claim)

    def has_offers_from(self, pool: PoolKey) -> bool:
        return any(ticket.offer and ticket.wish.pool == pool for ticket in self._tickets.values())

    def _serve(self, wish: _Wish | None = None, asker: _Ticket | None = None) -> None:
        # Unless room has appeared, all other wishes are as hopeless as when they were last tried.
        wishes = list(self._unserved) if self._room_may_have_appeared else [wish] if wish else []
        self._room_may_have_appeared = False
        heads = [self._unserved[each][0] for each in wishes if each in self._unserved]
        heapq.heapify(heads)
        while heads:
            ticket = heapq.heappop(heads)
            pool = self._view.pools.get(ticket.wish.pool)
            if pool is None or not self._is_open(pool) or (block := self._find(pool, ticket)) is None:
                continue
            self._unqueue(ticket)
            address = ticket.claim._replace(name=pool.address_name(ticket.claim.name, block))
            ticket.offer = _Offer(pool.network, block, address)
            self._offered_names[address] += 1
            self._ledger.add_offer(pool.network, block, ticket.claim)
            if ticket is not asker:
                self._call(ticket.claim)
            if ticket.wish in self._unserved:
                heapq.heappush(heads, self._unserved[ticket.wish][0])

    def _find(self, pool: Pool, ticket: _Ticket) -> Block | None:
        assert pool.layout is not None
        if wanted := ticket.wish.block:
            return wanted if self._available_to(ticket, pool.network, wanted) else None
        host_bits = pool.layout.host_bits
        for allowed in filter(None, pool.on_offer):
            starts = [allowed.nth(random.randrange(allowed.size)), 0] if pool.layout.random else [0]
            for start in starts:
                while block := self._ledger.first_free(pool.network, allowed, host_bits, start):
                    if not self._name_is_taken(pool, ticket.claim, block):
                        return block
                    start = block.last + 1
        return None

    def _name_is_taken(self, pool: Pool, claim: ClaimKey, block: Block) -> bool:
        """Pools in separate networks can give one address, and may name their IPAddresses alike."""
        name = pool.address_name(claim.name, block)
        if name == claim.name:
            return False
        place = claim._replace(name=name)
        address = self._view.addresses[claim.kind].get(claim.namespace, name)
        return bool(address or self._view.records_by_address_name.count(place) or self._offered_names[place])

    def _available_to(self, ticket: _Ticket, network: str, block: Block) -> bool:
        """Free, or kept only for this name: a claim may ask for what an earlier namesake had."""
        ledger, asked_for = self._ledger, block == ticket.wish.block
        for record in ledger.records_overlapping(network, block):
            passes = asked_for and record.block == block and record.state is not State.MOVED_AWAY
            if record.claim != ticket.claim or not passes:
                return False
        others = ledger.offered_to(network, block)
        others += [showing.claim for showing in ledger.showings(network, block)]
        return all(other == ticket.claim for other in others)

    def _still_stands(self, ticket: _Ticket, offer: _Offer) -> bool:
        pool = self._view.pools.get(ticket.wish.pool)
        return (
            pool is not None
            and self._is_open(pool)
            and pool.network == offer.network
            and pool.offers(offer.block, ticket.wish.block)
            and self._available_to(ticket, offer.network, offer.block)
        )

    def _withdraw(self, ticket: _Ticket) -> None:
        assert ticket.offer is not None
        network, block, address = ticket.offer
        self._ledger.remove_offer(network, block, ticket.claim)
        self._offered_names[address] -= 1
        if not self._offered_names[address]:
            del self._offered_names[address]
        if self._view.record(network, block) is None:
            self.wake()
        ticket.offer = None

    def _queue(self, ticket: _Ticket) -> None:
        self._unserved.setdefault(ticket.wish, SortedList()).add(ticket)

    def _unqueue(self, ticket: _Ticket) -> None:
        self._unserved[ticket.wish].remove(ticket)
        if not self._unserved[ticket.wish]:
            del self._unserved[ticket.wish]
