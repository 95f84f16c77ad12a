"""Compares an outside system with the records: deletes what landed late, and sees to what is missing."""

import contextlib
import functools
from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakSet

import structlog
from cachetools import TTLCache

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.reasons import OUTSIDE_MISCONFIGURED, OUTSIDE_UNREACHABLE
from moorage.api.records import Access, RecordState, Token, record_name
from moorage.api.references import PoolKey
from moorage.backends import Allocation, BackendError, Refused, Unavailable
from moorage.backends.connection import Connection
from moorage.backends.interface import block_of
from moorage.base import clock
from moorage.controllers.ipam.allocator.gates import pool_pause
from moorage.controllers.ipam.outside import lost_shares, tokens
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.outside.missing import MissingResources
from moorage.controllers.ipam.outside.news import News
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
_WARNING = "OutsideWarning"
_MISSING = "belong to claims, but the outside system no longer has them"
_IN_CONFLICT = "belong to claims, but the outside system has them for others. Run: moorage doctor"
_FOREIGN = "bear tokens unknown here. They may be another cluster's, and are left"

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
        self._sound: WeakSet[Connection] = WeakSet()
        """Those that had no warning, and are not asked again. A connection ends with an edit, or after an hour."""
        self.news = News()
        self._missing = MissingResources(state, self.news)

    def note_activity(self, pool: PoolKey) -> None:
        """Check the pool more often for a while. A create may be on its way, ours or another operator's."""
        self._active[pool] = True
        self.queues.patrols.add_after(pool, _ACTIVE_INTERVAL)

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
        bound = [token for token in known if self._missing.needs_its_resource(token)]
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
                remarks: dict[str, Condition | None] = {}
                try:
                    here = await self._list(key, pool.access)
                    remarks |= await self._compare(pool, bound, here, elsewhere)
                    remarks |= await self._warnings(pool, here)
                    self.reports[key] = DriftReport(None, remarks)
                except BackendError as error:
                    self.reports[key] = DriftReport(_trouble(pool, error), remarks)
                    raise
                finally:
                    self.queues.pools.add(key)

    async def _compare(
        self, pool: Pool, bound: list[Token], here: _Listing, elsewhere: list[_Listing]
    ) -> dict[str, Condition | None]:
        state, missing = self._state, []
        for token in bound:
            if (listing := self._listing_for(token, here, elsewhere)) is None:
                continue
            if listing.shows(token) and await lost_shares.may_unmark(listing.connection, token):
                if state.view.in_scope(token.claim) and self._is_unchanged(token):
                    await self._missing.settle(token, listing.access)
            elif await self._is_missing(token, listing) and not await self._is_put_back(token, listing):
                missing.append(token)
        if pool.object.terminating and pool.object.spare_mark:
            await self._delete_spares(pool, here)

        taken = (token for token in missing if (state.view.tokens.named(token.name) or token).taken_outside)
        foreign = [str(found) for found in here.allocations if found.token and not state.records.get("", found.token)]
        return {
            **_remark("AddressesMissing", _addresses(missing), _MISSING),
            **_remark("AddressesInConflict", _addresses(taken), _IN_CONFLICT),
            **_remark("ForeignAddresses", foreign, _FOREIGN),
        }

    def _listing_for(self, token: Token, here: _Listing, elsewhere: list[_Listing]) -> _Listing | None:
        """Return the listing that has the token's resource, or should have it."""
        if here.shows(token):
            return here
        if own := next((each for each in (here, *elsewhere) if each.access == token.outside.access), None):
            return own
        kind = self._view.installed.outside_kinds[token.pool.group_kind]
        return here if kind.has_come_to(token, here.access) else None

    async def _is_missing(self, token: Token, listing: _Listing) -> bool:
        """Whether the token's resource is gone. What is lent cannot be looked up, and need not be in the list."""
        if token.outside.lent:
            return False
        kind = self._view.installed.outside_kinds[token.pool.group_kind]
        if not kind.lists(listing.access, token.address) and await tokens.look_up_chosen(listing.connection, token):
            return False
        await self._state.records.refresh("", token.name)
        return self._is_unchanged(token)

    async def _is_put_back(self, token: Token, listing: _Listing) -> bool:
        if not self._missing.may_put_back(token):
            await self._missing.report(token)
            return False
        self.note_activity(token.pool)
        return await self._missing.put_back(token, listing.connection, listing.access)

    def _is_unchanged(self, token: Token) -> bool:
        current = self._state.records.get("", token.name)
        return current is not None and current.revision == token.revision

    async def _warnings(self, pool: Pool, listing: _Listing) -> dict[str, Condition | None]:
        message = "" if listing.connection in self._sound else "; ".join(await listing.connection.warnings())
        if not message:
            self._sound.add(listing.connection)
        elif self.news.is_new((pool.object.uid, message)):
            await self._state.pools[pool.key.group_kind].warn(pool.object, _WARNING, message)
        return {_WARNING: Condition(_WARNING, "True", "Observed", message) if message else None}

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


def _addresses(listed: Iterable[Token]) -> list[str]:
    return [str(token.address) for token in listed]


def _remark(name: str, addresses: list[str], meaning: str) -> dict[str, Condition | None]:
    message = f"{len(addresses)} addresses ({examples_of(addresses, _EXAMPLES)}) {meaning}"
    return {name: Condition(name, "True", "Observed", message) if addresses else None}
