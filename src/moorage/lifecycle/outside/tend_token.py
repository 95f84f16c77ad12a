"""Takes a token's record from its claim's departure, through the release outside, to its own end."""

import functools

import structlog
from msgspec.structs import replace

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import RELEASE_BLOCKED
from moorage.api.records import RECORDS, AddressRecord, State
from moorage.backends import Allocation, BackendError, Refused, Unavailable
from moorage.backends.connection import Connection
from moorage.kube import errors, events
from moorage.kube.timing import seconds_until, timestamp
from moorage.lifecycle import recording
from moorage.lifecycle.context import Context, confirm
from moorage.lifecycle.outside import tokens
from moorage.lifecycle.outside.credentials import connect
from moorage.lifecycle.outside.let_go import has_left_with_its_claim
from moorage.lifecycle.verdicts import confirm_gone, has_moved, judge

log = structlog.get_logger()


async def tend_token(context: Context, name: str) -> None:
    view = context.view
    token = view.records.get("", name)
    if token is None or not (view.in_scope(token.claim) and view.is_outside(token.pool)):
        return
    if token.state is State.RELEASED:
        if (remaining := seconds_until(token.spec.until) if token.spec.until else 0) > 0:
            context.outside.token_queue.add_after(name, remaining)
        else:
            await view.records.delete(token)
    elif token.state is State.RELEASING:
        await _release_or_explain(context, token)
    elif view.holder_of(token) is None and not token.outside.abandoned:
        await _follow_verdict(context, token)


def is_paused(context: Context, token: AddressRecord) -> bool:
    claim, pool = context.view.holder_of(token), context.view.pools.get(token.pool)
    return bool(context.gate.pause_on(claim) if claim else context.gate.pool_pause(pool))


async def _follow_verdict(context: Context, token: AddressRecord) -> None:
    recheck = functools.partial(context.outside.token_queue.add_after, token.name)
    if judge(context, token, recheck) is None:
        return
    if token.state is State.MOVED_AWAY:
        await context.view.pool_objects[token.pool.kind].live(token.pool.namespace, token.pool.name)
    await confirm_gone(context, token.claim, token.claim_uid)
    verdict = judge(context, token, recheck)
    if verdict is None:
        return
    if token.state is State.MOVED_AWAY:
        await context.view.records.delete(token)
    elif verdict.state in (None, State.RESTING):
        await tokens.update(context, token, State.RELEASING)
    else:
        await recording.hold(context, token, verdict.state, verdict.seconds)


async def _release_or_explain(context: Context, token: AddressRecord) -> None:
    if is_paused(context, token):
        return
    retry_in = functools.partial(context.outside.token_queue.add_after, token.name)
    try:
        with context.outside.setbacks.pacing(token.pool, token.name, retry_in):
            await _release(context, token)
    except BackendError as error:
        await _record_failure(context, token, str(error))
    except errors.Refused as error:
        await _record_failure(context, token, str(error))
        raise


async def _record_failure(context: Context, token: AddressRecord, failure: str) -> None:
    current = context.view.records.get("", token.name)
    if current and current.state is State.RELEASING and current.outside.failure != failure:
        await tokens.update(context, current, failure=failure)
        if context.view.holder_of(token) is None:
            message = (
                f"what {token.claim} had from {token.pool} cannot be released: {failure}. "
                f"To give up, and let the Secret go, run: kubectl delete addressrecord {token.name}"
            )
            await events.warn(context.client, RECORDS, current, RELEASE_BLOCKED, message)


async def _release(context: Context, token: AddressRecord) -> None:
    token = await _follow_pool(context, token)
    outside = token.outside
    retains = await _ready_to_retain(context, token)
    connection = await connect(context, token.pool, outside.access)
    bearers = await connection.find(token.name)
    lent = await _lent_and_changed(context, connection, token)

    if bearers or lent:
        # Read after them, and each write below is conditional on them, so none can hit a later holder.
        claim = await context.view.claims[token.claim.kind].live(token.claim.namespace, token.claim.name)
        if await _is_still_wanted(context, token, claim) or is_paused(context, token):
            return
        await confirm(context.view.records, token)
    if lent:
        await connection.keep(lent, _to_undo(token, lent))
    for bearer in bearers:
        if retains and tokens.block_of(bearer) == token.chosen_block:
            await connection.keep(bearer, _to_undo(token, bearer))
        else:
            await connection.release(bearer)
    if bearers and (left := await connection.find(token.name)):
        raise Refused(f"{left[0].address} is still there; check that the credentials may delete it")

    until = timestamp(seconds_ahead=context.settings.late_reply_window, precise=True)
    done = replace(outside, failure=None, abandoned=False, released=timestamp(precise=True))
    await recording.rewrite(context, token, replace(token.spec, state=State.RELEASED, until=until, outside=done))
    log.info("token released", token=token.name, claim=str(token.claim), pool=str(token.pool))


async def _lent_and_changed(context: Context, connection: Connection, token: AddressRecord) -> Allocation | None:
    """It bears no token, so only the record of its address shows that it is still this claim's."""
    if not (token.outside.lent and token.outside.options):
        return None
    lent = await tokens.look_up_chosen(connection, token)
    for record in context.view.records_by_claim[token.claim]:
        if (record.block, record.claim_uid) == (token.chosen_block, token.claim_uid):
            await confirm(context.view.records, record)
            return lent
    return None


def _to_undo(token: AddressRecord, allocation: Allocation) -> dict[str, str]:
    """What the claim asked for last may have been refused, and then what it asked for before is in effect."""
    applied = token.outside.applied
    return applied if applied and applied.items() <= allocation.options.items() else token.outside.options


async def _is_still_wanted(context: Context, token: AddressRecord, claim: Claim | None) -> bool:
    claim = claim if claim and claim.uid == token.claim_uid else None
    if not has_left_with_its_claim(token):
        return False
    if (claim and claim.marked) or has_moved(context, token):
        await recording.hold(context, token, State.MOVED_AWAY)
        return True
    if claim and not claim.let_go:
        await tokens.update(context, token, State.BOUND, failure=None)  # somebody edited the wrong record
        return True
    return False


async def _follow_pool(context: Context, token: AddressRecord) -> AddressRecord:
    """An edited pool, with a new Secret or policy, has its say if it can see the resource."""
    pool, outside = context.view.pools.get(token.pool), token.outside
    if pool and pool.access and pool.access != outside.access and outside.resource:
        try:
            if await tokens.look_up_chosen(await connect(context, token.pool, pool.access), token):
                return await tokens.update(context, token, access=pool.access)
        except BackendError as error:
            # Silence is no answer: the edit may be the one that says to keep this address.
            if isinstance(error, Unavailable) and pool.access.secret == outside.access.secret:
                raise
    return token


async def _ready_to_retain(context: Context, token: AddressRecord) -> bool:
    """Only a pool that is there to lend it, and to delete it in the end, retains anything."""
    pool, kind = context.view.pools.get(token.pool), context.view.outside_kinds[token.pool[:2]]
    if pool is None or pool.object.terminating or pool.object.marked or pool.access != token.outside.access:
        return False
    owned = token.outside.resource and not token.outside.lent
    if not (owned and kind.backend.retains(kind.read_spec(token.outside.access.pool_spec))):
        return False
    if pool.object.spare_mark is None:
        mark = {"annotations": {keys.SPARE_MARK: pool.object.new_spare_mark}}
        await context.view.pool_objects[pool.key.kind].patch(pool.object, {"metadata": mark})
    return True
