"""Compares an outside system with the records: deletes what landed late, and reports what does not match."""

import contextlib
import functools
from collections.abc import Hashable
from dataclasses import dataclass

import structlog
from cachetools import TTLCache

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.reasons import ADDRESS_LOST, OUTSIDE_MISCONFIGURED, OUTSIDE_UNREACHABLE
from moorage.api.records import Access, RecordState, Token, record_name
from moorage.api.references import PoolKey
from moorage.api.shares import is_taken_share
from moorage.backends import Allocation, BackendError, Refused, Unavailable
from moorage.backends.connection import Connection
from moorage.backends.interface import block_of
from moorage.base import clock
from moorage.controllers.ipam.allocator.gates import pool_pause
from moorage.controllers.ipam.outside import lost_shares, tokens
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.outside.token import is_paused
from moorage.controllers.ipam.queues import Queues
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.status import DriftReport
from moorage.kube.conditions import Condition, examples_of
from moorage.kube.secrets import with_last_resort
from moorage.pools.pool import Pool
from moorage.records import holds
from moorage.runtime.outcome import Explanation

_EXAMPLES = 5
_ACTIVE_SECONDS = 600
_ACTIVE_INTERVAL = 25
_CALM_INTERVAL = 300

log = structlog.get_logger()


@dataclass(frozen=True)
class _Listing:
    access: Access
    connection: Connection
    allocations: list[Allocation]

    def shows(self, token: Token) -> bool:
        return (None if token.outside.lent else token.name, token.address) in self._holdings

    @functools.cached_property
    def _holdings(self) -> set[tuple[str | None, Block | None]]:
        return {(found.token, block_of(found)) for found in self.allocations if not found.unfinished}


class DriftReconciler:
    def __init__(self, state: State, connections: Connections, queues: Queues) -> None:
        self._state, self._view, self._connections, self.queues = state, state.view, connections, queues
        self.reports: dict[PoolKey, DriftReport] = {}
        """Those that the pools' statuses have yet to show."""
        self._active: TTLCache[PoolKey, bool] = TTLCache(100_000, _ACTIVE_SECONDS, clock.monotonic)
        self._reported: TTLCache[Hashable, bool] = TTLCache(10_000, 3600, clock.monotonic)

    def note_activity(self, pool: PoolKey) -> None:
        """Check the pool more often for a while. A create may be on its way, ours or another operator's."""
        self._active[pool] = True
        self.queues.patrols.add_after(pool, _ACTIVE_INTERVAL)

    def is_news(self, subject: Hashable) -> bool:
        """True the first time in an hour, which is how long an event lasts."""
        if news := subject not in self._reported:
            self._reported[subject] = True
        return news

    async def reconcile(self, key: PoolKey) -> float | None:
        state, pool = self._state, self._view.pools.get(key)
        if not (state.view.installed.is_outside(key) and (pool or state.view.tokens.by_pool.count(key))):
            return None
        await self.check(key)
        # A Secret that was made anew has no label, so no watch tells of it.
        if pool and pool.access:
            self.queues.secrets.add((key.namespace, pool.access.secret))
        return _ACTIVE_INTERVAL if key in self._active else _CALM_INTERVAL

    async def check(self, key: PoolKey) -> None:
        state, pool, known = self._state, self._view.pools.get(key), self._view.tokens.by_pool[key]
        is_moving = key in state.arrivals or (pool and pool.object.marked_for_move)
        if is_moving or pool_pause(state.view, pool) or not state.view.settings.covers(key.namespace):
            return
        # Taken first: a resource is there before its record is Bound, so none of these can be too new for a list.
        bound = [token for token in known if token.state is RecordState.BOUND]
        # Some tokens may be beyond the pool: it was deleted, or points elsewhere now.
        accesses: list[Access | None] = [pool.access if pool else None]
        elsewhere = []
        for token in known:
            if token.state is not RecordState.MOVED_AWAY and token.outside.access not in accesses:
                accesses.append(token.outside.access)
                with contextlib.suppress(BackendError):
                    elsewhere.append(await self._list(key, token.outside.access))
        if pool and pool.access:
            with contextlib.suppress(BackendError), self._connections.backoff.attempt(key, key, self.queues.patrols):
                try:
                    self.reports[key] = DriftReport(None, await self._compare(pool, bound, elsewhere))
                except BackendError as error:
                    self.reports[key] = DriftReport(_trouble(pool, error), {})
                    raise
                finally:
                    self.queues.pools.add(key)

    async def _compare(self, pool: Pool, bound: list[Token], elsewhere: list[_Listing]) -> dict[str, Condition | None]:
        assert pool.access is not None
        state, here, missing = self._state, await self._list(pool.key, pool.access), []
        for token in bound:
            own = next((each for each in (here, *elsewhere) if each.access == token.outside.access), None)
            if here.shows(token):
                if state.view.in_scope(token.claim) and self._is_unchanged(token):
                    await state.store.update_token(await lost_shares.unmark(state, token), access=here.access)
            elif own and await self._is_missing(token, own) and not await self._regains(token, own):
                missing.append(str(token.address))
                await self._report_missing(token)
        if pool.object.terminating and pool.object.spare_mark:
            await self._delete_spares(pool, here)

        foreign = [str(found) for found in here.allocations if found.token and not state.records.get("", found.token)]
        return {
            **_remark("AddressesMissing", missing, "belong to claims, but the outside system no longer has them"),
            **_remark(
                "ForeignAddresses", foreign, "bear tokens unknown here. They may be another cluster's, and are left"
            ),
        }

    async def _is_missing(self, token: Token, listing: _Listing) -> bool:
        """Whether the token's resource is gone. What is lent cannot be looked up, and need not be in the list."""
        if token.outside.lent or listing.shows(token) or await tokens.look_up_chosen(listing.connection, token):
            return False
        await self._state.records.refresh("", token.name)
        return self._is_unchanged(token)

    async def _regains(self, token: Token, listing: _Listing) -> bool:
        """Claim a missing share again. Unlike one address, it would go on giving what the parent gives too."""
        if not (is_taken_share(token.claim, token.pool) and self._view.in_scope(token.claim)):
            return False
        if not lost_shares.is_marked(token):
            self.note_activity(token.pool)
            token = await lost_shares.mark(self._state, token)
        return await lost_shares.claim_again(self._state, listing.connection, token)

    def _is_unchanged(self, token: Token) -> bool:
        current = self._state.records.get("", token.name)
        return current is not None and current.revision == token.revision

    async def _report_missing(self, token: Token) -> None:
        if (claim := self._view.holder_of(token)) and self.is_news(token.name):
            kind = self._view.installed.outside_kinds[token.pool.group_kind]
            advice = f"The claim keeps it; make it again, {kind.how_marked(token)}"
            if is_taken_share(token.claim, token.pool):
                advice = "No new address comes from this share, and Moorage keeps asking for it"
            message = (
                f"{token.address} was deleted from the outside system of {token.pool}, or lost its token there, "
                f"so others may be given it. {advice}"
            )
            await self._state.claims[claim.KIND].warn(claim, ADDRESS_LOST, message)

    async def _list(self, key: PoolKey, access: Access) -> _Listing:
        """List the pool's resources, and delete those that are surplus."""
        connection = await self._connections.connect(key, access)
        try:
            listed = await connection.list()
        except BackendError as error:
            # The prefix or network may be gone, and a latecomer there all the same.
            if isinstance(error, Unavailable):
                raise
            for token in self._view.tokens.by_pool[key]:
                if token.state is RecordState.RELEASED and token.outside.access == access:
                    await self._delete_surplus(connection, await connection.find(token.name))
            raise
        await self._delete_surplus(connection, listed)
        return _Listing(access, connection, listed)

    async def _delete_surplus(self, connection: Connection, listed: list[Allocation]) -> None:
        records, ids = self._state.records, {each.id for each in listed}
        for allocation in listed:
            token = self._view.tokens.named(allocation.token or "")
            if token and token.is_pending and not self.queues.claims.busy(token.claim):
                self.queues.claims.add(token.claim)
            if token and self._is_surplus(token, allocation, ids):
                live = await records.refresh("", token.name)
                if isinstance(live, Token) and self._is_surplus(live, allocation, ids):
                    await connection.release(allocation)
                    log.info("surplus address deleted", address=str(allocation), claim=str(token.claim))

    def _is_surplus(self, token: Token, allocation: Allocation, ids: set[str]) -> bool:
        if not self._view.in_scope(token.claim) or is_paused(self._view, token):
            return False
        if token.state is RecordState.RELEASED:
            return True
        chosen, is_ours = token.outside.resource, token.state.is_known and token.state is not RecordState.MOVED_AWAY
        stands_in_for_it = block_of(allocation) == token.address and chosen not in ids
        return is_ours and chosen not in (None, allocation.id) and not stands_in_for_it

    async def _delete_spares(self, pool: Pool, listing: _Listing) -> None:
        state, pools = self._state, self._state.pools[pool.key.group_kind]
        if state.view.is_in_use(pool.key) or any(
            t.state is RecordState.RELEASING for t in state.view.tokens.by_pool[pool.key]
        ):
            return
        deleted = set()
        for spare in (each for each in listing.allocations if each.spare):
            block = block_of(spare)
            record = await state.records.refresh("", record_name(pool.network, block)) if block else None
            if spare.options or (record and not holds.only_rests(record)):
                message = f"{spare}, which {pool.key} retained, may be in use and is left; delete it by hand"
                await pools.warn(pool.object, "LeftOutside", message)
            else:
                await listing.connection.release(spare)
                deleted.add(spare.id)
        if deleted and any(each.spare and each.id in deleted for each in await listing.connection.list()):
            raise Refused("what the pool retained is still there; check that the credentials may delete it")
        if (current := state.view.pools.get(pool.key)) and current.object.uid == pool.object.uid:
            await pools.patch(current.object, {"metadata": {"annotations": {keys.SPARE_MARK: None}}})


def _trouble(pool: Pool, error: BackendError) -> Explanation:
    message = f"{pool.key}: {error}"
    if pool.object.terminating and pool.object.spare_mark:
        way_out = f"To let the pool go without deleting what it retains, annotate it {keys.ABANDON}=true"
        message = with_last_resort(message, way_out)
    return Explanation(OUTSIDE_UNREACHABLE if isinstance(error, Unavailable) else OUTSIDE_MISCONFIGURED, message)


def _remark(name: str, addresses: list[str], meaning: str) -> dict[str, Condition | None]:
    message = f"{len(addresses)} addresses ({examples_of(addresses, _EXAMPLES)}) {meaning}"
    return {name: Condition(name, "True", "Observed", message) if addresses else None}
