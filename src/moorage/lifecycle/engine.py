"""The lifecycle put together."""

from collections.abc import Hashable

from moorage.api.references import ClaimKey, PoolKey
from moorage.kube.client import Client
from moorage.kube.controller import Controller
from moorage.kube.objects import ObjectKey
from moorage.kube.queue import WorkQueue
from moorage.lifecycle.arrivals import Arrivals
from moorage.lifecycle.context import Context
from moorage.lifecycle.evidence import Evidence
from moorage.lifecycle.gate import Gate
from moorage.lifecycle.ledger import Ledger
from moorage.lifecycle.line import Line
from moorage.lifecycle.outside.patrol import patrol
from moorage.lifecycle.outside.reactions import OutsideReactions
from moorage.lifecycle.outside.state import OutsideState
from moorage.lifecycle.outside.tend_secret import tend_secret
from moorage.lifecycle.outside.tend_token import tend_token
from moorage.lifecycle.outside.turns import Turns
from moorage.lifecycle.reactions import Reactions
from moorage.lifecycle.settings import Settings
from moorage.lifecycle.tend_claim import ClaimTender
from moorage.lifecycle.tend_pool import PoolTender
from moorage.lifecycle.view import View
from moorage.pools.installed import Installed

_POOL_CONCURRENCY = 4
_OUTSIDE_CONCURRENCY = 8


class Engine(Controller):
    def __init__(self, client: Client, installed: Installed, installation: str, settings: Settings) -> None:
        view = View(client, installed, settings)
        ledger = Ledger(view)
        arrivals = Arrivals(settings.arrival_quiet)
        gate = Gate(view, arrivals)
        claim_queue = WorkQueue(self._tend_claim, settings.concurrency, self._lane_of, self._own_limit)
        # Each pool and Secret has workers of its own, so that a slow outside system delays no other.
        outside = OutsideState(
            token_queue=WorkQueue(self._tend_token, 1, self._pool_of_token, lambda _: _OUTSIDE_CONCURRENCY),
            patrol_queue=WorkQueue(self._patrol, 1, lambda pool: pool, lambda _: 1),
            secret_queue=WorkQueue(self._tend_secret, 1, lambda secret: secret, lambda _: 1),
            turns=Turns(claim_queue.add),
        )
        self.context = Context(
            client=client,
            settings=settings,
            installed=installed,
            installation=installation,
            view=view,
            ledger=ledger,
            evidence=Evidence(longest_wait=settings.arrival_quiet),
            arrivals=arrivals,
            gate=gate,
            line=Line(view, ledger, gate.is_open, claim_queue.add),
            claim_queue=claim_queue,
            pool_queue=WorkQueue(self._tend_pool, _POOL_CONCURRENCY),
            outside=outside,
        )
        self._claims = ClaimTender(self.context)
        self._pools = PoolTender(self.context)
        self._outside = OutsideReactions(self.context)
        Reactions(self.context, self._outside)
        watched = [*view.caches, view.secrets] if view.outside_kinds else view.caches
        super().__init__(view.caches, watched, self.context.queues)

    def start(self) -> None:
        super().start()
        self._outside.start()

    async def stop(self, grace: float) -> None:
        await super().stop(grace)
        self.context.line.clear()
        self.context.outside.turns.clear()

    def look_at_everything(self) -> None:
        context, view = self.context, self.context.view
        claims = [claim for pool in view.claims_by_pool for claim in view.claims_by_pool[pool]]
        # Those that show no address go first, so that a restart does not keep them waiting.
        claims.sort(key=lambda c: (c.address_name is not None, c.metadata.creation_timestamp, c.revision))
        others = (*view.addresses_by_claim, *view.records_by_claim, *view.tokens_by_claim)
        for key in (*(claim.key for claim in claims), *others):
            context.claim_queue.add(key)
        for pool in view.pools:
            context.pool_queue.add(pool)

    async def _tend_claim(self, key: ClaimKey) -> None:
        await self._claims.tend(key)

    async def _tend_pool(self, key: PoolKey) -> None:
        await self._pools.tend(key)

    async def _tend_token(self, name: str) -> None:
        await tend_token(self.context, name)

    async def _patrol(self, pool: PoolKey) -> None:
        await patrol(self.context, pool)
        # A Secret that was made anew has no label, so no watch tells of it.
        if (present := self.context.view.pools.get(pool)) and present.access:
            self.context.outside.secret_queue.add((pool.namespace, present.access.secret))

    async def _tend_secret(self, key: ObjectKey) -> None:
        await tend_secret(self.context, key)

    def _lane_of(self, key: ClaimKey) -> Hashable:
        claim = self.context.view.claim(key)
        return claim.pool if claim else None

    def _own_limit(self, lane: Hashable) -> int | None:
        return _OUTSIDE_CONCURRENCY if isinstance(lane, PoolKey) and self.context.view.is_outside(lane) else None

    def _pool_of_token(self, name: str) -> Hashable:
        token = self.context.view.records.get("", name)
        return token.pool if token else None
