"""Reconciles a token's record, from its claim's departure, through the release outside, to its own end."""

import contextlib

import structlog

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import RELEASE_BLOCKED
from moorage.api.records import RecordState, Token
from moorage.backends import Allocation, BackendError, Refused, Unavailable
from moorage.backends.connection import Connection
from moorage.backends.interface import block_of
from moorage.base.clock import seconds_until, timestamp
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.gc import confirmed_decision
from moorage.controllers.ipam.outside import tokens
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.outside.release import has_left_with_its_claim
from moorage.controllers.ipam.policy.gc import Keep, has_moved
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.kube import errors
from moorage.kube.secrets import with_last_resort
from moorage.records import holds
from moorage.records.store import Cause
from moorage.runtime.workqueue import WorkQueue

log = structlog.get_logger()

_OVERDUE_SECONDS = 5


def is_paused(view: View, token: Token) -> bool:
    claim, pool = view.holder_of(token), view.pools.get(token.pool)
    return bool(gates.pause_on(view, claim) if claim else gates.pool_pause(view, pool))


class TokenReconciler:
    def __init__(self, state: State, connections: Connections, queue: WorkQueue[str]) -> None:
        self._state, self._view, self._connections, self._queue = state, state.view, connections, queue

    async def reconcile(self, name: str) -> float | None:
        state, token = self._state, self._view.tokens.named(name)
        if token is None or not (
            token.state.is_known and state.view.in_scope(token.claim) and state.view.installed.is_outside(token.pool)
        ):
            return None
        if token.state is RecordState.RELEASED:
            return await self._expire(token)
        if token.state is RecordState.RELEASING:
            await self._release_or_explain(token)
        elif state.view.holder_of(token) is None and not token.outside.abandoned:
            return await self._collect(token)
        return None

    async def _expire(self, token: Token) -> float | None:
        """Delete a Released record when its time is up. Under a pause it stays, since nothing looks outside then."""
        remaining = seconds_until(token.spec.until) if token.spec.until else 0
        if remaining > 0:
            return remaining
        if is_paused(self._view, token):
            return None
        if remaining < -_OVERDUE_SECONDS:
            # After a pause or an outage, a create may have landed with no drift check since.
            with contextlib.suppress(BackendError):
                connection = await self._connections.connect(token.pool, token.outside.access)
                for latecomer in await connection.find(token.name):
                    await self._state.records.confirm(token)
                    await connection.release(latecomer)
                    log.info("surplus address deleted", address=str(latecomer), claim=str(token.claim))
        await self._state.store.delete(token, Cause.STEP)
        return None

    async def _collect(self, token: Token) -> float | None:
        decision = await confirmed_decision(self._state, token)
        if isinstance(decision, Keep):
            return decision.recheck_in
        if holds.keep_the_outside_resource(decision.holds):
            await self._state.store.hold(token, decision.holds, Cause.DEPARTED)
        elif token.state is RecordState.MOVED_AWAY:
            await self._state.store.delete(token, Cause.DEPARTED)
        else:
            await self._state.store.update_token(token, RecordState.RELEASING)
        return None

    async def _release_or_explain(self, token: Token) -> None:
        if is_paused(self._view, token):
            return
        try:
            with self._connections.backoff.attempt(token.pool, token.name, self._queue):
                await self._release(token)
        except BackendError as error:
            await self._record_failure(token, str(error))
        except errors.Refused as error:
            await self._record_failure(token, str(error))
            raise

    async def _record_failure(self, token: Token, failure: str) -> None:
        current = self._view.tokens.named(token.name)
        if current and current.state is RecordState.RELEASING and current.outside.failure != failure:
            await self._state.store.update_token(current, failure=failure)
            if self._view.holder_of(token) is None:
                message = with_last_resort(
                    f"what {token.claim} had from {token.pool} cannot be released: {failure}",
                    f"To give up, and let the Secret go, run: kubectl delete addressrecord {token.name}",
                )
                await self._state.records.warn(current, RELEASE_BLOCKED, message)

    async def _release(self, token: Token) -> None:
        state, token = self._state, await self._follow_pool(token)
        retains = await self._ready_to_retain(token)
        connection = await self._connections.connect(token.pool, token.outside.access)
        bearers = await connection.find(token.name)
        lent = await self._lent_and_changed(connection, token)

        if bearers or lent:
            # Read after them, and each write below is conditional on them, so none can hit a later holder.
            claim = await state.claims[token.claim.kind].refresh(token.claim.namespace, token.claim.name)
            if await self._is_still_wanted(token, claim) or is_paused(state.view, token):
                return
            await state.records.confirm(token)
        if lent:
            await connection.keep(lent, _to_undo(token, lent))
        for bearer in bearers:
            if retains and block_of(bearer) == token.address:
                await connection.keep(bearer, _to_undo(token, bearer))
            else:
                await connection.release(bearer)
        if bearers and (left := await connection.find(token.name)):
            raise Refused(f"{left[0]} is still there; check that the credentials may delete it")

        until = timestamp(seconds_ahead=state.view.settings.late_reply_window, precise=True)
        done = {"failure": None, "abandoned": False, "released": timestamp(precise=True)}
        await state.store.update_token(token, RecordState.RELEASED, Cause.DEPARTED, until=until, **done)

    async def _lent_and_changed(self, connection: Connection, token: Token) -> Allocation | None:
        """Return a lent resource that must be undone. It bears no token, so only a record shows whose it is."""
        if not (token.outside.lent and token.outside.options):
            return None
        lent = await tokens.look_up_chosen(connection, token)
        for record in self._view.records.by_claim[token.claim]:
            if (record.block, record.claim_uid) == (token.address, token.claim_uid):
                await self._state.records.confirm(record)
                return lent
        return None

    async def _is_still_wanted(self, token: Token, claim: Claim | None) -> bool:
        claim = claim if claim and claim.uid == token.claim_uid else None
        if not has_left_with_its_claim(token):
            return False
        if (claim and claim.marked_for_move) or has_moved(self._view, token):
            await self._state.store.hold(token, holds.after_a_move(token), Cause.DEPARTED)
            return True
        if claim and not claim.releasable:
            await self._state.store.update_token(
                token, RecordState.BOUND, failure=None
            )  # somebody edited the wrong record
            return True
        return False

    async def _follow_pool(self, token: Token) -> Token:
        """Take the Secret and the policy of an edited pool, if the resource can be seen with them."""
        pool, outside = self._view.pools.get(token.pool), token.outside
        if pool and pool.access and pool.access != outside.access and outside.resource:
            try:
                if await tokens.look_up_chosen(await self._connections.connect(token.pool, pool.access), token):
                    return await self._state.store.update_token(token, access=pool.access)
            except BackendError as error:
                # Silence is no answer: the edit may be the one that says to keep this address.
                if isinstance(error, Unavailable) and pool.access.secret == outside.access.secret:
                    raise
        return token

    async def _ready_to_retain(self, token: Token) -> bool:
        """Whether to keep the resource. Only a pool that is there to lend it, and to delete it in the end, does so."""
        pool, kind = self._view.pools.get(token.pool), self._view.installed.outside_kinds[token.pool.group_kind]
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
            await self._state.pools[pool.key.group_kind].patch(pool.object, {"metadata": mark})
        return True


def _to_undo(token: Token, allocation: Allocation) -> dict[str, str]:
    """Return the options in effect. If what the claim asked for last was refused, that is what it asked for before."""
    applied = token.outside.applied
    return applied if applied and applied.items() <= allocation.options.items() else token.outside.options
