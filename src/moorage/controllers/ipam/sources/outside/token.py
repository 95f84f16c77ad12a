"""Reconciles a token's record, from its claim's departure, through the release outside, to its own end."""

import contextlib

import structlog
from msgspec.structs import replace

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import RELEASE_BLOCKED
from moorage.api.records import AddressRecord, RecordState
from moorage.backends import Allocation, BackendError, Refused, Unavailable
from moorage.backends.connection import Connection
from moorage.base.clock import seconds_until, timestamp
from moorage.controllers.ipam.gc import confirmed_decision
from moorage.controllers.ipam.policy import readiness
from moorage.controllers.ipam.policy.gc import Hold, Keep, has_moved
from moorage.controllers.ipam.records import RecordWriter
from moorage.controllers.ipam.sources.outside import tokens
from moorage.controllers.ipam.sources.outside.connections import Connections
from moorage.controllers.ipam.sources.outside.release import has_left_with_its_claim
from moorage.controllers.ipam.state import State
from moorage.kube import errors
from moorage.runtime.workqueue import WorkQueue

log = structlog.get_logger()

_OVERDUE_SECONDS = 5


def is_paused(state: State, token: AddressRecord) -> bool:
    claim, pool = state.holder_of(token), state.pools.get(token.pool)
    return bool(readiness.pause_on(state, claim) if claim else readiness.pool_pause(state, pool))


class TokenReconciler:
    def __init__(self, state: State, records: RecordWriter, connections: Connections, queue: WorkQueue[str]) -> None:
        self._state, self._records, self._connections, self._queue = state, records, connections, queue

    async def reconcile(self, name: str) -> float | None:
        state, token = self._state, self._state.records.get("", name)
        if token is None or not (token.state.is_known and state.in_scope(token.claim) and state.is_outside(token.pool)):
            return None
        if token.state is RecordState.RELEASED:
            return await self._expire(token)
        if token.state is RecordState.RELEASING:
            await self._release_or_explain(token)
        elif state.holder_of(token) is None and not token.outside.abandoned:
            return await self._collect(token)
        return None

    async def _expire(self, token: AddressRecord) -> float | None:
        """Delete a Released record when its time is up. Under a pause it stays, since nothing looks outside then."""
        remaining = seconds_until(token.spec.until) if token.spec.until else 0
        if remaining > 0:
            return remaining
        if is_paused(self._state, token):
            return None
        if remaining < -_OVERDUE_SECONDS:
            # After a pause or an outage, a create may have landed with no drift check since.
            with contextlib.suppress(BackendError):
                connection = await self._connections.connect(token.pool, token.outside.access)
                for latecomer in await connection.find(token.name):
                    await self._state.records.confirm(token)
                    await connection.release(latecomer)
                    log.info("surplus address deleted", address=latecomer.address, claim=str(token.claim))
        await self._records.delete(token)
        return None

    async def _collect(self, token: AddressRecord) -> float | None:
        decision = await confirmed_decision(self._state, token)
        if isinstance(decision, Keep):
            return decision.recheck_in
        if isinstance(decision, Hold):
            await self._records.hold(token, *decision)
        elif token.state is RecordState.MOVED_AWAY:
            await self._records.delete(token)
        else:
            await self._records.update_token(token, RecordState.RELEASING)
        return None

    async def _release_or_explain(self, token: AddressRecord) -> None:
        if is_paused(self._state, token):
            return
        try:
            with self._connections.backoff.attempt(token.pool, token.name, self._queue):
                await self._release(token)
        except BackendError as error:
            await self._record_failure(token, str(error))
        except errors.Refused as error:
            await self._record_failure(token, str(error))
            raise

    async def _record_failure(self, token: AddressRecord, failure: str) -> None:
        current = self._state.records.get("", token.name)
        if current and current.state is RecordState.RELEASING and current.outside.failure != failure:
            await self._records.update_token(current, failure=failure)
            if self._state.holder_of(token) is None:
                message = (
                    f"what {token.claim} had from {token.pool} cannot be released: {failure}. "
                    f"To give up, and let the Secret go, run: kubectl delete addressrecord {token.name}"
                )
                await self._state.records.warn(current, RELEASE_BLOCKED, message)

    async def _release(self, token: AddressRecord) -> None:
        state, token = self._state, await self._follow_pool(token)
        retains = await self._ready_to_retain(token)
        connection = await self._connections.connect(token.pool, token.outside.access)
        bearers = await connection.find(token.name)
        lent = await self._lent_and_changed(connection, token)

        if bearers or lent:
            # Read after them, and each write below is conditional on them, so none can hit a later holder.
            claim = await state.claims[token.claim.kind].refresh(token.claim.namespace, token.claim.name)
            if await self._is_still_wanted(token, claim) or is_paused(state, token):
                return
            await state.records.confirm(token)
        if lent:
            await connection.keep(lent, _to_undo(token, lent))
        for bearer in bearers:
            if retains and tokens.block_of(bearer) == token.chosen_block:
                await connection.keep(bearer, _to_undo(token, bearer))
            else:
                await connection.release(bearer)
        if bearers and (left := await connection.find(token.name)):
            raise Refused(f"{left[0].address} is still there; check that the credentials may delete it")

        until = timestamp(seconds_ahead=state.settings.late_reply_window, precise=True)
        done = replace(token.outside, failure=None, abandoned=False, released=timestamp(precise=True))
        await self._records.update(token, replace(token.spec, state=RecordState.RELEASED, until=until, outside=done))
        log.info("token released", token=token.name, claim=str(token.claim), pool=str(token.pool))

    async def _lent_and_changed(self, connection: Connection, token: AddressRecord) -> Allocation | None:
        """Return a lent resource that must be undone. It bears no token, so only a record shows whose it is."""
        if not (token.outside.lent and token.outside.options):
            return None
        lent = await tokens.look_up_chosen(connection, token)
        for record in self._state.records_by_claim[token.claim]:
            if (record.block, record.claim_uid) == (token.chosen_block, token.claim_uid):
                await self._state.records.confirm(record)
                return lent
        return None

    async def _is_still_wanted(self, token: AddressRecord, claim: Claim | None) -> bool:
        claim = claim if claim and claim.uid == token.claim_uid else None
        if not has_left_with_its_claim(token):
            return False
        if (claim and claim.marked_for_move) or has_moved(self._state, token):
            await self._records.hold(token, RecordState.MOVED_AWAY)
            return True
        if claim and not claim.releasable:
            await self._records.update_token(token, RecordState.BOUND, failure=None)  # somebody edited the wrong record
            return True
        return False

    async def _follow_pool(self, token: AddressRecord) -> AddressRecord:
        """Take the Secret and the policy of an edited pool, if the resource can be seen with them."""
        pool, outside = self._state.pools.get(token.pool), token.outside
        if pool and pool.access and pool.access != outside.access and outside.resource:
            try:
                if await tokens.look_up_chosen(await self._connections.connect(token.pool, pool.access), token):
                    return await self._records.update_token(token, access=pool.access)
            except BackendError as error:
                # Silence is no answer: the edit may be the one that says to keep this address.
                if isinstance(error, Unavailable) and pool.access.secret == outside.access.secret:
                    raise
        return token

    async def _ready_to_retain(self, token: AddressRecord) -> bool:
        """Whether to keep the resource. Only a pool that is there to lend it, and to delete it in the end, does so."""
        pool, kind = self._state.pools.get(token.pool), self._state.outside_kinds[token.pool.group_kind]
        if (
            pool is None
            or pool.object.terminating
            or pool.object.marked_for_move
            or pool.access != token.outside.access
        ):
            return False
        owned = token.outside.resource and not token.outside.lent
        if not (owned and kind.backend.retains(kind.read_spec(token.outside.access.pool_spec))):
            return False
        if pool.object.spare_mark is None:
            mark = {"annotations": {keys.SPARE_MARK: pool.object.new_spare_mark}}
            await self._state.pool_objects[pool.key.group_kind].patch(pool.object, {"metadata": mark})
        return True


def _to_undo(token: AddressRecord, allocation: Allocation) -> dict[str, str]:
    """Return the options in effect. If what the claim asked for last was refused, that is what it asked for before."""
    applied = token.outside.applied
    return applied if applied and applied.items() <= allocation.options.items() else token.outside.options
