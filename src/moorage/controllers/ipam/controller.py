"""Builds the IPAM controller from its parts."""

import asyncio
from collections.abc import Hashable, Sequence

from moorage.api.records import AddressRecord
from moorage.api.references import ClaimKey, PoolKey
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.allocator.queue import WaitQueue
from moorage.controllers.ipam.claim import ClaimReconciler
from moorage.controllers.ipam.follower import Shared
from moorage.controllers.ipam.homes.reconciler import HomeReconciler
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.outside.drift import DriftReconciler
from moorage.controllers.ipam.outside.grant import reconcile_grant
from moorage.controllers.ipam.outside.secret import SecretReconciler
from moorage.controllers.ipam.outside.source import OutsideSource
from moorage.controllers.ipam.outside.token import TokenReconciler
from moorage.controllers.ipam.outside.watches import OutsideWatches
from moorage.controllers.ipam.pool import PoolReconciler
from moorage.controllers.ipam.queues import Queues
from moorage.controllers.ipam.restore import recover
from moorage.controllers.ipam.restore_ranges import close_again
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.watches import Watches
from moorage.records.known import Closure, Known
from moorage.runtime.controller import Controller
from moorage.runtime.workqueue import WorkQueue

_BUSY_POOLS = 3
"""How many pools with a backlog it takes to occupy all workers."""
_POOL_CONCURRENCY = 4
_OUTSIDE_CONCURRENCY = 8


class IpamController(Controller):
    @classmethod
    def if_installed(cls, environment: Environment) -> "IpamController | None":
        installed = environment.installed
        return cls(environment) if installed.kinds and installed.dialects and not installed.missing_crd else None

    def __init__(self, environment: Environment) -> None:
        state = self.state = State(environment)
        self._view, concurrency = state.view, environment.settings.concurrency
        # More binds at once are only a little faster. Other pools would wait behind them in the API server.
        for_one_pool = max(1, concurrency // _BUSY_POOLS)
        queues = self._queues = Queues(
            WorkQueue(self._reconcile_claim, concurrency, self._lane_of, self._own_limit, for_one_pool),
            WorkQueue(lambda key: pools.reconcile(key), _POOL_CONCURRENCY),
            WorkQueue(HomeReconciler(state).reconcile, 1),
            # Each pool and Secret has workers of its own, so that a slow outside system delays no other.
            WorkQueue(lambda name: tokens.reconcile(name), 1, self._pool_of_token, lambda _: _OUTSIDE_CONCURRENCY),
            WorkQueue(lambda key: drift.reconcile(key), 1, lambda pool: pool, lambda _: 1),
            WorkQueue(lambda key: secrets.reconcile(key), 1, lambda secret: secret, lambda _: 1),
            WorkQueue(lambda key: reconcile_grant(state.view, connections, key), _POOL_CONCURRENCY),
        )
        self.known = Known(state.records, environment.informers.restores)
        self.known_ranges = Known(state.shared_ranges, environment.informers.restores)
        state.records.restore_check.doubts_absences = True
        waiting = self._waiting = WaitQueue(state.view, state.index, state.quotas, queues.claims.add)
        connections: Connections = Connections(state.view, environment.informers)
        drift: DriftReconciler = DriftReconciler(state, connections, queues)
        tokens: TokenReconciler = TokenReconciler(state, connections, queues.tokens)
        secrets: SecretReconciler = SecretReconciler(state, connections, drift)
        pools: PoolReconciler = PoolReconciler(state, waiting, queues, drift.reports)
        self._claims = ClaimReconciler(state, waiting, queues.claims, OutsideSource(state, waiting, connections, drift))
        self._watches = Watches(state, queues, waiting)
        self._outside = OutsideWatches(state, queues, connections, drift)

        self.shared = Shared(state.view, state.changes, state.consumers, pools.counts, asyncio.Event(), waiting)
        self.backend_failures = connections.failures
        self.queues = queues._asdict()
        self.informers = [
            state.records,
            state.shared_ranges,
            state.handovers,
            *state.reservations,
            *state.consumers.clusters,
            *state.pools.values(),
        ]
        self.informers += [*state.claims.values(), *state.addresses.values()]
        self.optional_informers = [state.namespaces, *state.uses.addresses, *state.consumers.informers]
        self.optional_informers += filter(None, [state.groups])
        self.secret_caches = [state.consumers.rendered_secrets, connections.secrets]
        installed = environment.installed
        self.serves = {
            "pools": ",".join(kind.name for kind in installed.pool_kinds),
            "claims": ",".join(f"{kind}/{dialect.claims.version}" for kind, dialect in installed.dialect_of.items()),
        }

    async def synced(self) -> None:
        await super().synced()
        self.state.arrival_signs.recall()

    def start(self) -> None:
        super().start()
        self._outside.start()
        self.shared.has_started.set()

    async def stop(self, grace: float) -> None:
        await super().stop(grace)
        self._waiting.clear()

    def resync(self) -> None:
        self._watches.resync()

    def obstacle(self) -> str | None:
        # Every bind writes a record. A refusal for another kind may concern one namespace only.
        refusal = self.state.records.writes.lasting(self._view.settings.failure_patience)
        return super().obstacle() or (f"no AddressRecord can be written: {refusal}" if refusal else None)

    async def recover(
        self, remembered: Sequence[AddressRecord], closures: Sequence[Closure] = (), bound: Sequence[set[str]] = ()
    ) -> None:
        """Write back what was known before a restore of etcd. This comes after the lists, and before any work."""
        await close_again(self.state, closures, bound)
        await recover(self.state, remembered)

    def check(self) -> list[str]:
        return super().check() + self.state.check()

    async def _reconcile_claim(self, key: ClaimKey) -> float | None:
        delay = await self._claims.reconcile(key)
        for token in self._view.tokens.by_claim[key]:
            self._queues.tokens.add(token.name)
        return delay

    def _lane_of(self, key: ClaimKey) -> Hashable:
        claim = self._view.claims.get(key)
        pool = claim.named_pool if claim else None
        return (pool, key.namespace) if pool and pool.is_cluster_scoped else pool

    def _own_limit(self, lane: Hashable) -> int | None:
        return _OUTSIDE_CONCURRENCY if isinstance(lane, PoolKey) and self._view.installed.is_outside(lane) else None

    def _pool_of_token(self, name: str) -> Hashable:
        token = self._view.tokens.named(name)
        return token.pool if token else None
