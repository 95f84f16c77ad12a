"""Claims that wait on one outside system. Only the oldest asks again; the others are told what it was told."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from moorage.api.claims import Claim
from moorage.api.references import ClaimKey, PoolKey
from moorage.backends import BackendError


@dataclass
class _Queue:
    cause: BackendError
    places: dict[ClaimKey, tuple[str, int]] = field(default_factory=dict)

    @property
    def head(self) -> ClaimKey:
        return min(self.places, key=self.places.__getitem__)


class Turns:
    def __init__(self, call: Callable[[ClaimKey], None]) -> None:
        self.to_create: defaultdict[PoolKey, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Held from choosing an address until it is recorded, so that choices and counts are exact."""
        self._call = call
        self._queues: dict[PoolKey, _Queue] = {}
        self._pool_of: dict[ClaimKey, PoolKey] = {}
        self._sequence = itertools.count()

    def behind(self, claim: Claim) -> BackendError | None:
        """What keeps an older claim waiting, if one is. Then this claim has a place after it."""
        queue = self._queues.get(claim.pool)
        if queue is None:
            return None
        self._place(queue, claim)
        return None if queue.head == claim.key else queue.cause.with_traceback(None)

    def wait(self, claim: Claim, cause: BackendError) -> None:
        queue = self._queues.setdefault(claim.pool, _Queue(cause))
        self._place(queue, claim)
        changed, queue.cause = str(queue.cause) != str(cause), cause
        for other in queue.places.keys() - {claim.key} if changed else ():
            self._call(other)

    def leave(self, claim: ClaimKey) -> None:
        if (pool := self._pool_of.pop(claim, None)) is None:
            return
        queue = self._queues[pool]
        del queue.places[claim]
        if queue.places:
            self._call(queue.head)
        else:
            del self._queues[pool]

    def clear(self) -> None:
        self._queues.clear()
        self._pool_of.clear()

    def _place(self, queue: _Queue, claim: Claim) -> None:
        if self._pool_of.get(claim.key, claim.pool) != claim.pool:
            self.leave(claim.key)
        self._pool_of[claim.key] = claim.pool
        queue.places.setdefault(claim.key, (claim.metadata.creation_timestamp or "", next(self._sequence)))
