"""What a bind needs from an outside system, and what the claim is told when it cannot be had."""

import contextlib
import functools
from collections.abc import Iterator

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import ADDRESS_LOST, ALLOCATION_FAILED, POOL_EXHAUSTED, POOL_NOT_READY
from moorage.api.records import AddressRecord, State
from moorage.backends import BackendError, Exhausted, Refused, Unavailable
from moorage.lifecycle.allocate import InLine
from moorage.lifecycle.context import Context, confirm
from moorage.lifecycle.established import require_fresh, require_same_pool
from moorage.lifecycle.gate import missing_pool
from moorage.lifecycle.outside import tokens
from moorage.lifecycle.outside.acquire import Acquisition, Behind
from moorage.lifecycle.outside.credentials import connect
from moorage.lifecycle.outside.recover import recover, shown_by
from moorage.lifecycle.waiting import Waiting
from moorage.pools.pool import Pool, UnusableRequest

_ARRIVAL_POLL_SECONDS = 2


async def obtain(context: Context, claim: Claim) -> tuple[Claim, AddressRecord]:
    """The claim as it now is, and its token's record with a resource chosen."""
    require_same_pool(context, claim)
    token = next((each for each in context.view.tokens_of(claim) if each.chosen_block and not each.is_given_up), None)
    if token is None:
        try:
            claim, token = await _recover_or_acquire(context, claim)
        except BackendError as error:
            raise _explained(context, claim, error) from None
    for stray in context.view.tokens_of(claim):
        if stray.is_pending:
            await tokens.update(context, stray, State.RELEASING)
    return claim, token


async def apply_options(context: Context, claim: Claim, token: AddressRecord) -> AddressRecord:
    """For a claim that is committed to its resource, so that no other can be given that meanwhile."""
    options = tokens.options_of(context, claim)
    if not options or options == token.outside.applied or token.state is not State.BOUND:
        return token
    # Written first: a release must undo even what is not known to have been done.
    token = await tokens.update(context, token, options=options)
    try:
        with _pacing(context, claim):
            connection = await connect(context, token.pool, token.outside.access)
            allocation = await tokens.look_up_chosen(connection, token)
            if allocation is None:
                raise Refused(f"{token.chosen_block} is not, or no longer, the pool's to change")
            if not options.items() <= allocation.options.items():
                # After the look-up, so that the write is conditional on a state in which it was still ours.
                await confirm(context.view.records, token)
                await connection.apply(allocation, options)
    except BackendError as error:
        raise Waiting(ALLOCATION_FAILED, f"{claim.pool}: {error}", brief=isinstance(error, Unavailable)) from None
    return await tokens.update(context, token, applied=options)


async def _recover_or_acquire(context: Context, claim: Claim) -> tuple[Claim, AddressRecord]:
    shown = shown_by(context, claim)
    wanted = shown.block(claim.pool) if shown else _requested(context, claim)
    acquisition = None
    try:
        with _pacing(context, claim):
            if token := await recover(context, claim, wanted, may_ask=True):
                return claim, token
            async with context.outside.turns.to_create[claim.pool]:
                acquisition = Acquisition(context, claim, _open_pool(context, claim, wanted), wanted, shown)
                try:
                    token = await acquisition.run()
                except BackendError as error:
                    # Before the next claim has the lock, so that it does not get ahead.
                    if acquisition.takes_turns and not isinstance(error, Refused):
                        context.outside.turns.wait(claim, error)
                    raise
                return acquisition.claim, token
    except Behind as behind:
        raise _explained(context, claim, behind.cause) from None


def _requested(context: Context, claim: Claim) -> Block | None:
    pool = context.view.pools.get(claim.pool)
    try:
        return pool.requested_by(claim) if pool else None
    except UnusableRequest as error:
        raise Waiting(ALLOCATION_FAILED, f"{error}; change the request") from None


def _open_pool(context: Context, claim: Claim, wanted: Block | None) -> Pool:
    pool = context.view.pools.get(claim.pool)
    if pool is None:
        raise missing_pool(claim.pool)
    gate = context.gate
    # The pause again: the claim may have waited long for its turn.
    if closed := gate.pause_on(claim) or gate.missing_cluster(claim) or gate.closed(pool):
        if context.arrivals:
            context.claim_queue.add_after(claim.key, _ARRIVAL_POLL_SECONDS)
        raise closed
    require_fresh(claim, wanted)
    return pool


@contextlib.contextmanager
def _pacing(context: Context, claim: Claim) -> Iterator[None]:
    annotations = claim.metadata.annotations
    wish = claim.uid, {name: value for name, value in annotations.items() if name != keys.TOKEN}
    retry_in = functools.partial(context.claim_queue.add_after, claim.key)
    with context.outside.setbacks.pacing(claim.pool, claim.key, retry_in, wish):
        yield


def _explained(context: Context, claim: Claim, error: BackendError) -> Waiting:
    if isinstance(error, (Exhausted, Refused)) and (shown := shown_by(context, claim)):
        message = (
            f"the claim had {shown.address}, which {claim.pool} no longer has for it and cannot give again: {error}"
        )
        return Waiting(ADDRESS_LOST, f"{message}. Make that address available, or replace the machine")
    if isinstance(error, Refused):
        return Waiting(ALLOCATION_FAILED, f"{claim.pool}: {error}")
    if isinstance(error, Exhausted):
        return InLine(POOL_EXHAUSTED, f"{claim.pool} has no room; make some, or delete claims. {error}")
    if isinstance(error, Unavailable):
        return InLine(POOL_NOT_READY, f"{claim.pool} is being asked again: {error}", brief=True)
    return InLine(POOL_NOT_READY, f"{claim.pool}: {error}")
