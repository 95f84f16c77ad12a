"""Builds the controller of SharedRanges. Its key is a name, which covers the claims that were made under it."""

from functools import partial

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.references import PoolKey
from moorage.api.shares import SHARED_RANGES, SharedRange, SharedRangeSpec, is_taken_share, name_for, taken_for
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.follower import Follower, Shared
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.shared_ranges import listing, taking
from moorage.controllers.shared_ranges.caches import Caches
from moorage.controllers.shared_ranges.giving_back import GivingBack
from moorage.controllers.shared_ranges.needs import needs_of
from moorage.controllers.shared_ranges.status import status_of
from moorage.controllers.shared_ranges.stock import Stock
from moorage.kube import errors
from moorage.kube.conditions import condition_of
from moorage.runtime.failures import Failures
from moorage.runtime.outcome import soonest
from moorage.runtime.watches import always, changed, deleted, edited, either, its, watch
from moorage.runtime.workqueue import WorkQueue

_CONCURRENCY = 4
_RECOUNTS_GATHERED = 3
_LOOK_AGAIN_SECONDS = 60
_CHECK_STATUS_SECONDS = 10


class SharedRangeController(Follower):
    @classmethod
    def if_installed(cls, environment: Environment, shared: Shared) -> "SharedRangeController":
        return cls(environment, shared)

    def __init__(self, environment: Environment, shared: Shared) -> None:
        super().__init__(shared)
        self._caches = caches = Caches(environment, shared)
        self._view, self._giving_back = shared.view, GivingBack(caches)
        self._failures: Failures[str] = Failures(shared.view.settings.failure_patience, errors.KubeError)
        self._queue = WorkQueue(self._reconcile, _CONCURRENCY)
        self.queues = {"shared_ranges": self._queue}
        add, changes = self._queue.add, shared.changes
        parents = [environment.informers.of(kind.resource) for kind in environment.installed.outside_kinds.values()]

        changes.topics.listeners.append(self._queue.notify)
        watch([caches.ranges], changed(_all_but_status), its("name"), add)
        watch([caches.ranges], changed(lambda one: one.own), lambda _: self._names(), self._recount)
        watch([caches.ranges], edited(lambda one: one.status), its("name"), self._check_status)
        watch(caches.claim_caches, either(taken_for), _range_of, add)
        watch([caches.records], either(lambda one: is_taken_share(one.claim, one.pool)), lambda _: self._names(), add)
        watch(parents, always, lambda _: self._names(), self._recount)
        watch([changes.pools], always, lambda _: self._names(), self._recount)
        watch([changes.entries], deleted, lambda _: self._names(), self._recount)
        watch([shared.waiting.explained], always, self._governing, self._recount)

    def resync(self) -> None:
        for name in self._names():
            self._queue.add(name)

    def stocks(self) -> list[Stock]:
        return list(filter(None, map(self._caches.stock, self._names())))

    def _names(self) -> list[str]:
        return sorted({*(shared.name for shared in self._caches.ranges), *self._caches.by_range})

    def _governing(self, key: PoolKey) -> tuple[str, ...]:
        return pool.sharing.by if (pool := self._view.pools.get(key)) else ()

    def _recount(self, name: str) -> None:
        self._queue.add_after(name, self._delay_for(name))

    def _check_status(self, name: str) -> None:
        """Correct what a late request wrote. Not at once, since operators that serve other pools count differently."""
        self._queue.add_after(name, _CHECK_STATUS_SECONDS)

    def _delay_for(self, name: str) -> float:
        return self._view.settings.status_delay * (1 + self._caches.by_range.count(name) / 50)

    async def _reconcile(self, name: str) -> float | None:
        caches = self._caches
        if (stock := caches.stock(name)) is not None:
            parent = stock.shared.spec.parent
            if parent and not self._is_in_scope(stock.shared, parent.namespace):
                return None
            pools = [pool.key for pool in stock.pools] + ([parent.key] if parent else [])
            topics = [(topic, key) for key in pools for topic in (Topic.POOL, Topic.USAGE)]
            # A pool that binds without a pause is recounted several times a second.
            self._queue.add_on(name, topics, _RECOUNTS_GATHERED * self._delay_for(name))
        return await self._failures.run(name, self._advance(name), partial(self._report, name))

    def _is_in_scope(self, shared: SharedRange, namespace: str) -> bool:
        settings = self._view.settings
        return settings.covers(namespace) and settings.watch_filter in (
            "",
            shared.metadata.labels.get(keys.WATCH_FILTER),
        )

    async def _advance(self, name: str) -> float | None:
        caches = self._caches
        await self._keep_closed(name)
        await listing.list_shares(caches, name)
        await listing.reinstate_listed(caches, name)
        await taking.take(caches, name)
        await taking.dismiss(caches, name)
        delay = await self._giving_back.reconcile(name)
        await self._report(name)
        # No watch tells that a claim has grown old, or that the quiet spell after a restore of etcd is over.
        is_unsettled = any(not share.is_bound or share.claim.terminating for share in caches.shares(name))
        return soonest(delay, _LOOK_AGAIN_SECONDS if is_unsettled else None)

    async def _keep_closed(self, name: str) -> None:
        """Keep the finalizer on a SharedRange that has a parent or shares, and let a deleted one go."""
        caches = self._caches
        if (shared := caches.ranges.get("", name)) is None:
            return
        is_protected = keys.SHARES in shared.metadata.finalizers
        if shared.terminating and is_protected:
            if shared.stays_closed:
                await leave_closed(caches, shared)
            await caches.ranges.drop_finalizers(shared, frozenset({keys.SHARES}))
        elif shared.stays_closed and not (is_protected or shared.terminating):
            await taking.protect(caches, shared)

    async def _report(self, name: str, failure: str | None = None) -> None:
        caches = self._caches
        stock = caches.stock(name)
        if stock is None or stock.shared.terminating:
            return
        before, status = stock.shared.status, status_of(stock, needs_of(stock), failure)
        if status == before:
            return
        await caches.ranges.patch_status(stock.shared, {"waiting": None} | status.to_json())
        was, ready = (
            condition_of(before.conditions if before else (), "Ready"),
            condition_of(status.conditions, "Ready"),
        )
        is_news = ready and ready.status == "False" and (was is None or was.reason != ready.reason)
        if ready and is_news and (stock.shared.spec.parent or stock.shared.faults or stock.missed_pools):
            await caches.ranges.warn(stock.shared, ready.reason or "", ready.message or "")


async def leave_closed(caches: Caches, shared: SharedRange) -> None:
    """Put a SharedRange with no share in the place of a deleted one. The home goes on giving from the range."""
    spec = SharedRangeSpec(shared.spec.range, shared.spec.network, whole_pools=shared.spec.governs_whole_pools)
    if shared.addresses:
        name = name_for(spec.network, shared.addresses, "deleted", shared.name)
    else:
        name = f"deleted-{shared.uid}"
    await caches.ranges.create_or_get(SHARED_RANGES.manifest({"name": name}, spec=spec.to_json()))


def _all_but_status(shared: SharedRange) -> object:
    metadata = shared.metadata
    return shared.spec, shared.taken, metadata.labels, metadata.finalizers, metadata.deletion_timestamp


def _range_of(claim: Claim) -> list[str]:
    return [note.shared_range] if (note := taken_for(claim)) else []
