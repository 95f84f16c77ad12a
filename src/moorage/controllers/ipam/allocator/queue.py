"""The claims that wait for an address, served oldest first.

The queue reserves an address for each claim that can have one, in the first of its candidate pools that has room.
It reserves nothing in an outside system: there only the oldest claim asks again, and the others wait behind it.
"""

import asyncio
import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from sortedcontainers import SortedList

from moorage.addresses import Block, Holdings
from moorage.api.claims import Claim
from moorage.api.references import ClaimKey, PoolKey
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.allocator.candidates import Candidates, obstacle
from moorage.controllers.ipam.allocator.gates import Queued
from moorage.controllers.ipam.allocator.index import AllocationIndex
from moorage.controllers.ipam.allocator.placement import free_blocks
from moorage.controllers.ipam.allocator.quota import Quotas
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool
from moorage.runtime.outcome import Explanation
from moorage.runtime.watches import Feed


class _Request(NamedTuple):
    """Claims with the same request wait in one line: if the first cannot be served, none can."""

    asked: PoolKey
    pools: tuple[PoolKey, ...]
    namespace: str
    """A pool may be closed to one namespace, or that one may be at its quota."""
    length: int | None
    block: Block | None
    """None for any."""
    claim: ClaimKey | None
    """Set with a block, since one that is kept for a name is available to that name alone."""

    @classmethod
    def of(cls, claim: Claim, candidates: Candidates) -> "_Request":
        asked, pools, wanted = candidates[:3]
        return cls(asked, pools, claim.namespace, claim.prefix_length, wanted, claim.key if wanted else None)


class Reservation(NamedTuple):
    pool: PoolKey
    network: str
    block: Block
    address: ClaimKey
    """The name that the IPAddress will have, among those of the claim's kind and namespace."""
    has_a_quota: bool


class Shortage(NamedTuple):
    """Claims with the same request, for which no address is free."""

    reason: str
    pools: tuple[PoolKey, ...]
    length: int | None
    block: Block | None
    claims: int


@dataclass(order=True)
class _Waiter:
    created: str
    sequence: int
    """Creation times count whole seconds; within one, the order of first asking decides."""
    claim: Claim = field(compare=False)
    request: _Request = field(compare=False)
    reservation: Reservation | None = field(default=None, compare=False)

    def has_reserved_for(self, other: _Request) -> bool:
        """Whether the reservation suits that request too, as when a claim goes on from a group to its member."""
        is_alike = (self.request.length, self.request.block) == (other.length, other.block)
        return is_alike and self.reservation is not None and self.reservation.pool in other.pools


@dataclass
class _Line:
    waiters: SortedList[_Waiter] = field(default_factory=SortedList)
    wait: Queued | None = None
    """What the first was last told."""
    told: set[Explanation] = field(default_factory=set)
    """All that any of them was told since."""


class WaitQueue:
    """Reservations are made without awaiting anything, so concurrent binds neither collide nor jump the queue."""

    def __init__(self, view: View, index: AllocationIndex, quotas: Quotas, enqueue: Callable[[ClaimKey], None]) -> None:
        self._view, self._index, self._quotas, self._enqueue = view, index, quotas, enqueue
        self._waiters: dict[ClaimKey, _Waiter] = {}
        self._lines: dict[_Request, _Line] = {}
        self._requested: Holdings[ClaimKey] = Holdings()
        self._reserved_in: Counter[PoolKey] = Counter()
        self._reserved_names: Counter[ClaimKey] = Counter()
        self._sequence = itertools.count()
        self._room_may_have_appeared = False
        self.explained: Feed[PoolKey] = Feed()
        """The pools for which a claim has been told why it waits, or has stopped waiting without an address."""

    def ask(self, claim: Claim, candidates: Candidates) -> Reservation | None:
        """Join the queue, or keep one's place in it. Returns what is reserved for the claim, if anything."""
        waiter = self._join(claim, _Request.of(claim, candidates))
        if waiter.reservation and not self._still_stands(waiter, waiter.reservation):
            self._cancel(waiter)
            self._queue(waiter)
        self._serve(waiter)
        return waiter.reservation

    def require_turn(self, claim: Claim, candidates: Candidates) -> None:
        """Raise what an older claim with the same request was told, if one waits. This claim then waits behind it."""
        if (request := _Request.of(claim, candidates)) not in self._lines:
            return
        # Looked up afterwards, since the claim may have replaced a namesake that was alone in the line.
        waiter, line = self._join(claim, request), self._lines[request]
        if line.wait and waiter is not line.waiters[0]:
            raise Queued.like(line.wait)

    def told(self, claim: ClaimKey, wait: Queued) -> None:
        """Note why a claim waits. If it is first in its line and that is news, the others must hear it too."""
        waiter = self._waiters.get(claim)
        if waiter is None or waiter.reservation:
            return
        line = self._lines[waiter.request]
        if waiter is line.waiters[0]:
            if line.told - {wait.explanation}:
                for other in line.waiters.islice(1):
                    self._enqueue(other.claim.key)
            line.wait, line.told = Queued.like(wait), set()
        line.told.add(wait.explanation)
        for pool in waiter.request.pools:
            self.explained.emit(None, pool)

    def leave(self, claim: ClaimKey) -> None:
        if (waiter := self._waiters.pop(claim, None)) is None:
            return
        if waiter.reservation:
            self._cancel(waiter)
            return
        was_first = waiter is self._lines[waiter.request].waiters[0]
        self._unqueue(waiter)
        for pool in waiter.request.pools:
            self.explained.emit(pool, None)
        if was_first and waiter.request in self._lines:
            self._enqueue(self._lines[waiter.request].waiters[0].claim.key)

    def leave_unless_for(self, claim: ClaimKey, pool: PoolKey) -> None:
        """Give up the claim's place, and any reservation, if that is for a group or for another pool."""
        if (waiter := self._waiters.get(claim)) and waiter.request.asked != pool:
            self.leave(claim)

    def clear(self) -> None:
        for claim in list(self._waiters):
            self.leave(claim)

    def wake(self) -> None:
        """Serve again soon, since an address may have come free or a pool opened."""
        if self._lines and not self._room_may_have_appeared:
            self._room_may_have_appeared = True
            asyncio.get_running_loop().call_soon(self._serve)

    def notify(self, topic: Hashable) -> None:
        """Serve again if a pool may have opened. After a recount, have the first in each line look again."""
        kind, subject = cast(tuple[Topic, Hashable], topic)
        if kind in (Topic.POOL, Topic.NAMESPACE):
            self.wake()
        elif kind is Topic.USAGE:
            for request, line in self._lines.items():
                if subject in request.pools:
                    self._enqueue(line.waiters[0].claim.key)

    def awaited_pools(self) -> list[PoolKey]:
        return sorted({pool for request in self._lines for pool in request.pools})

    def shortages(self) -> list[Shortage]:
        return [
            Shortage(line.wait.explanation.reason, request.pools, request.length, request.block, len(line.waiters))
            for request, line in self._lines.items()
            if line.wait
        ]

    def requesters(self, block: Block) -> list[ClaimKey]:
        return list(self._requested.overlapping(block))

    def has_reserved_for(self, claim: ClaimKey) -> bool:
        return claim in self._waiters and self._waiters[claim].reservation is not None

    def has_reservations(self, pool: PoolKey) -> bool:
        return self._reserved_in[pool] > 0

    def _join(self, claim: Claim, request: _Request) -> _Waiter:
        waiter = self._waiters.get(claim.key)
        is_same_claim = waiter is not None and waiter.claim.uid == claim.uid
        if waiter and is_same_claim and (waiter.request == request or waiter.has_reserved_for(request)):
            waiter.claim, waiter.request = claim, request
            return waiter
        sequence = waiter.sequence if waiter and is_same_claim else next(self._sequence)
        self.leave(claim.key)
        waiter = self._waiters[claim.key] = _Waiter(claim.metadata.creation_timestamp or "", sequence, claim, request)
        self._queue(waiter)
        return waiter

    def _serve(self, asker: _Waiter | None = None) -> None:
        # Unless room has appeared, all other requests are as hopeless as when they were last tried.
        requests = list(self._lines) if self._room_may_have_appeared else [asker.request] if asker else []
        self._room_may_have_appeared = False
        firsts = [self._lines[request].waiters[0] for request in requests if request in self._lines]
        heapq.heapify(firsts)
        while firsts:
            waiter = heapq.heappop(firsts)
            if found := self._find_in_any(waiter):
                self._reserve(waiter, *found)
                if waiter is not asker:
                    self._enqueue(waiter.claim.key)
                if waiter.request in self._lines:
                    heapq.heappush(firsts, self._lines[waiter.request].waiters[0])

    def _find_in_any(self, waiter: _Waiter) -> tuple[Pool, Block] | None:
        claim, request = waiter.claim, waiter.request
        for key in request.pools:
            if (pool := self._open_pool(key, claim)) is None:
                break
            if not gates.limited(self._view, pool, claim, request.block) and (block := self._find(pool, waiter)):
                return pool, block
        return None

    def _open_pool(self, key: PoolKey, claim: Claim) -> Pool | None:
        pool = self._view.pools.get(key)
        return pool if pool and pool.layout and not gates.closed(self._view, key, claim.namespace) else None

    def _find(self, pool: Pool, waiter: _Waiter) -> Block | None:
        if wanted := waiter.request.block:
            return None if obstacle(self._view, waiter.claim, pool, wanted, is_asked_for=True) else wanted
        # An address that another claim requests is taken only if there is no other.
        requested = None
        for block in free_blocks(self._view, pool, waiter.request.length):
            if self._name_is_taken(pool, waiter.claim.key, block):
                continue
            if not self._is_requested(pool, block):
                return block
            requested = requested or block
        return requested

    def _is_requested(self, pool: Pool, block: Block) -> bool:
        asked = (self._view.pools.get(claim.named_pool) for claim in self._view.claims.by_request[block.first])
        return any(other and other.network == pool.network for other in asked)

    def _name_is_taken(self, pool: Pool, claim: ClaimKey, block: Block) -> bool:
        """Whether the record or the IPAddress could not be created, although the block is free in the index.

        Pools in separate networks can give one address, and may name their IPAddresses alike.
        """
        view, name = self._view, pool.address_name(claim.name, block)
        if view.records.is_unreadable(pool.network, block):
            return True
        # The index lacks the record of a share that was taken from a parent, which has the name of its whole block.
        if block.host_bits and view.records.at(pool.network, block):
            return True
        if name == claim.name:
            return False
        place = claim._replace(name=name)
        return bool(
            view.addresses.named(claim, name)
            or view.records.by_address_name.count(place)
            or self._reserved_names[place]
        )

    def _still_stands(self, waiter: _Waiter, reservation: Reservation) -> bool:
        claim, request, block = waiter.claim, waiter.request, reservation.block
        pool = self._open_pool(reservation.pool, claim)
        if pool is None or pool.network != reservation.network or not pool.offers(block, request.block, request.length):
            return False
        return obstacle(self._view, claim, pool, block, is_asked_for=request.block is not None) is None

    def _reserve(self, waiter: _Waiter, pool: Pool, block: Block) -> None:
        self._unqueue(waiter)
        claim = waiter.claim.key
        address = claim._replace(name=pool.address_name(claim.name, block))
        waiter.reservation = Reservation(pool.key, pool.network, block, address, bool(pool.limits))
        self._reserved_names[address] += 1
        self._reserved_in[pool.key] += 1
        self._index.reserve(pool.network, block, claim)
        if pool.limits:
            self._quotas.reserve(pool.key, claim, block)

    def _cancel(self, waiter: _Waiter) -> None:
        assert waiter.reservation is not None
        (pool, network, block, address, has_a_quota), waiter.reservation = waiter.reservation, None
        self._index.cancel(network, waiter.claim.key)
        if has_a_quota:
            self._quotas.cancel(waiter.claim.key)
        self._reserved_in[pool] -= 1
        self._reserved_names[address] -= 1
        if not self._reserved_names[address]:
            del self._reserved_names[address]
        if self._view.records.at(network, block) is None:
            self.wake()

    def _queue(self, waiter: _Waiter) -> None:
        if waiter.request not in self._lines:
            self._lines[waiter.request] = _Line()
        self._lines[waiter.request].waiters.add(waiter)
        if waiter.request.block:
            self._requested.add(waiter.request.block, waiter.claim.key)

    def _unqueue(self, waiter: _Waiter) -> None:
        waiters = self._lines[waiter.request].waiters
        waiters.remove(waiter)
        if not waiters:
            del self._lines[waiter.request]
        if waiter.request.block:
            self._requested.remove(waiter.request.block, waiter.claim.key)
