"""What a bind needs from an outside system, and what the claim is told when it cannot be had."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import ADDRESS_LOST, ALLOCATION_FAILED, POOL_EXHAUSTED, POOL_NOT_READY
from moorage.api.records import RecordState, Token
from moorage.api.references import Assignment, PoolKey
from moorage.backends import BackendError, Exhausted, Refused, Unavailable
from moorage.base import clock
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.allocator.candidates import Candidates, candidates_for
from moorage.controllers.ipam.allocator.gates import Queued
from moorage.controllers.ipam.allocator.queue import WaitQueue
from moorage.controllers.ipam.allocator.shortage import what_is_held
from moorage.controllers.ipam.outside import release, tokens
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.outside.create import Creation
from moorage.controllers.ipam.outside.drift import DriftReconciler
from moorage.controllers.ipam.outside.recover import recover, shown_by
from moorage.controllers.ipam.policy.existing import left_for_its_machine, require_fresh, require_same_pool
from moorage.controllers.ipam.policy.ownership import addresses_naming
from moorage.controllers.ipam.publish import commit
from moorage.controllers.ipam.source import Obtained, Source
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool
from moorage.records import holds
from moorage.records.holds import Hold
from moorage.records.store import Cause
from moorage.runtime.outcome import Wait


class OutsideSource(Source):
    def __init__(self, state: State, waiting: WaitQueue, connections: Connections, drift: DriftReconciler) -> None:
        self._state, self._view, self._waiting = state, state.view, waiting
        self._connections, self._drift = connections, drift
        self._creating: defaultdict[PoolKey, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Held from choosing an address until it is recorded, so that choices and counts are exact."""

    async def existing(self, claim: Claim) -> Assignment | None:
        token = await recover(self._state, None, claim, None)
        return token.spec.assignment if token else None

    async def obtain(self, claim: Claim) -> Obtained:
        view = self._view
        require_same_pool(view, claim)
        # It may wait here without asking the queue, so nothing else would end its wait for a local address.
        self._waiting.leave_unless_for(claim.key, claim.named_pool)
        token = next((token for token in view.tokens.of(claim) if token.address and not token.is_given_up), None)
        if token is None:
            claim, token = await self._recover_or_create(claim)
        for stray in view.tokens.of(claim):
            if stray.is_pending:
                await self._state.store.update_token(stray, RecordState.RELEASING)
        self._waiting.leave(claim.key)
        is_fresh = token.name == claim.uid and not (claim.address_name or addresses_naming(view, claim))
        annotations = tokens.annotation_for(claim, token)
        return Obtained(claim, token.pool, token.spec.assignment, is_fresh, token=token, annotations=annotations)

    async def after_commit(self, token: Token, committed: Claim) -> Claim:
        """Apply the claim's options, such as a port. It is committed, so no other claim can get the resource."""
        options = tokens.options_of(self._view, committed)
        if not options or options == token.outside.applied or token.state is not RecordState.BOUND:
            return committed
        # Written first: a release must undo even what is not known to have been done.
        token = await self._state.store.update_token(token, options=options)
        try:
            with self._attempt(committed):
                connection = await self._connections.connect(token.pool, token.outside.access)
                allocation = await tokens.look_up_chosen(connection, token)
                if allocation is None:
                    raise Refused(f"{token.address} is not, or no longer, the pool's to change")
                if not options.items() <= allocation.options.items():
                    # After the look-up, so that the write is conditional on a state in which it was still ours.
                    await self._state.records.confirm(token)
                    await connection.apply(allocation, options)
        except BackendError as error:
            raise Wait(ALLOCATION_FAILED, f"{token.pool}: {error}", brief=isinstance(error, Unavailable)) from None
        token = await self._state.store.update_token(token, applied=options)
        return await commit(self._state, committed, tokens.annotation_for(committed, token))

    def is_releasing(self, claim: Claim) -> bool:
        return release.is_under_way(self._view, claim)

    async def refresh(self, claim: Claim) -> None:
        note = tokens.note_of(claim)
        for name in sorted({claim.uid, note.token if note else claim.uid}):
            await self._state.records.refresh("", name)

    async def release(self, claim: Claim, holds_on: Callable[[Token], list[Hold]]) -> bool:
        return await release.release_tokens(self._state, claim, holds_on)

    async def let_move(self, claim: Claim) -> None:
        """Mark the tokens as moved. One with nothing chosen is released later, since the claim's copy gets another."""
        for token in self._view.tokens.of(claim):
            if release.has_left_with_its_claim(token):
                await self._state.store.hold(token, holds.after_a_move(token), Cause.DEPARTED)

    async def _recover_or_create(self, claim: Claim) -> tuple[Claim, Token]:
        view, key = self._view, claim.named_pool
        shown, left = shown_by(view, claim), left_for_its_machine(view, claim, key)
        if shown:
            candidates = Candidates(key, (key,), shown.block(key))
        elif left and any(one.address == left.block and not one.is_given_up for one in view.tokens.by_claim[claim.key]):
            candidates = Candidates(key, (key,), left.block)
        else:
            candidates = candidates_for(view, claim, key, [key], clock.now())
        wanted = candidates.wanted or candidates.inherited
        # One with a request of its own may be served, or fail, where others would not.
        takes_its_turn = wanted is None and not tokens.options_of(view, claim)

        def require_turn() -> None:
            if takes_its_turn:
                self._waiting.require_turn(claim, candidates)

        try:
            with self._attempt(claim):
                if token := await recover(self._state, self._connections, claim, wanted):
                    return claim, token
                async with self._creating[key]:
                    pool = _open_pool(view, claim, wanted, has_it=shown is not None)
                    creation = Creation(
                        self._state, self._connections, self._drift, claim, pool, wanted, shown, require_turn
                    )
                    token = await creation.run()
                    return creation.claim, token
        except BackendError as error:
            wait = _explained(view, claim, error)
            if takes_its_turn and isinstance(wait, Queued):
                self._waiting.ask(claim, candidates)
            raise wait from None

    def _attempt(self, claim: Claim) -> contextlib.AbstractContextManager[None]:
        request = claim.uid, {name: value for name, value in claim.metadata.annotations.items() if name != keys.TOKEN}
        return self._connections.backoff.attempt(claim.named_pool, claim.key, self._drift.queues.claims, request)


def _open_pool(view: View, claim: Claim, wanted: Block | None, *, has_it: bool) -> Pool:
    """Return the claim's pool if it passes the gates. They are tried late, as the wait for the lock can be long."""
    key = claim.named_pool
    if (pool := view.pools.get(key)) is None:
        raise gates.missing_pool(view, key)
    if (
        wait := gates.pause_on(view, claim)
        or gates.missing_cluster(view, claim)
        or gates.closed(view, key, claim.namespace)
    ):
        raise wait
    require_fresh(claim, wanted)
    if not has_it and (wait := gates.limited(view, pool, claim, wanted)):
        wait.topics.append((Topic.USAGE, key))
        raise wait
    return pool


def _explained(view: View, claim: Claim, error: BackendError) -> Wait:
    pool = claim.named_pool
    if isinstance(error, (Exhausted, Refused)) and (shown := shown_by(view, claim)):
        message = f"the claim had {shown.address}, which {pool} no longer has for it and cannot give again: {error}"
        return Wait(ADDRESS_LOST, f"{message}. Make that address available, or replace the machine")
    if isinstance(error, Refused):
        return Wait(ALLOCATION_FAILED, f"{pool}: {error}")
    if isinstance(error, Exhausted):
        message = f"{pool} has no room; make some, or delete a machine that is no longer needed. {error}"
        held = "; ".join(what_is_held(view, pool))
        return Queued(POOL_EXHAUSTED, f"{message}. Meanwhile {held}" if held else message)
    if isinstance(error, Unavailable):
        return Queued(POOL_NOT_READY, f"{pool} is being asked again: {error}", brief=True)
    return Queued(POOL_NOT_READY, f"{pool}: {error}")
