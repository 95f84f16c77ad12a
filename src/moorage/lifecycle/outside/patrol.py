"""Compares an outside system with the records: deletes what landed late, and reports what does not match."""

import contextlib
import functools

import structlog

from moorage.api import keys
from moorage.api.claims import Explanation
from moorage.api.reasons import ADDRESS_LOST, OUTSIDE_MISCONFIGURED, OUTSIDE_UNREACHABLE
from moorage.api.records import Access, AddressRecord, State, record_name
from moorage.api.references import Assignment, PoolKey
from moorage.backends import Allocation, BackendError, Refused, Unavailable
from moorage.backends.connection import Connection
from moorage.kube import events
from moorage.kube.conditions import Condition
from moorage.lifecycle.context import Context
from moorage.lifecycle.outside import tokens
from moorage.lifecycle.outside.credentials import connect
from moorage.lifecycle.outside.state import Observation
from moorage.lifecycle.outside.tend_token import is_paused
from moorage.pools.pool import Pool

_EXAMPLES = 5

log = structlog.get_logger()


async def patrol(context: Context, key: PoolKey) -> None:
    view = context.view
    pool, known = view.pools.get(key), view.tokens_by_pool[key]
    if not (pool or known) or not view.is_outside(key) or context.settings.namespace not in ("", key.namespace):
        return
    context.outside.patrol_again(key)
    if key in context.arrivals or (pool and (pool.object.marked or context.gate.pool_pause(pool))):
        return
    if pool and pool.access:
        await _patrol_pool(context, pool, pool.access)
    # Tokens that the pool no longer reaches: it was deleted, or points elsewhere now.
    elsewhere: list[Access] = []
    for token in view.tokens_by_pool[key]:
        if token.state is not State.MOVED_AWAY and token.outside.access not in (pool and pool.access, *elsewhere):
            elsewhere.append(token.outside.access)
    for access in elsewhere:
        with contextlib.suppress(BackendError):
            await _search(context, key, access)


async def _patrol_pool(context: Context, pool: Pool, access: Access) -> None:
    outside = context.outside
    retry_in = functools.partial(outside.patrol_queue.add_after, pool.key)
    observation = None
    with contextlib.suppress(BackendError), outside.setbacks.pacing(pool.key, pool.key, retry_in):
        try:
            observation = Observation(None, await _compare(context, pool, access))
        except BackendError as error:
            observation = Observation(_trouble(pool, error))
            raise
    if observation:
        outside.observations[pool.key] = observation
        context.pool_queue.add(pool.key)
    outside.secret_queue.add((pool.key.namespace, access.secret))


def _trouble(pool: Pool, error: BackendError) -> Explanation:
    message = f"{pool.key}: {error}"
    if pool.object.terminating and pool.object.spare_mark:
        message += f". To let the pool go without deleting what it retains, annotate it {keys.ABANDON}=true"
    return Explanation(OUTSIDE_UNREACHABLE if isinstance(error, Unavailable) else OUTSIDE_MISCONFIGURED, message)


async def _compare(context: Context, pool: Pool, access: Access) -> dict[str, Condition | None]:
    # Taken first: a resource is there before its record is Bound, so none of these can be too new for the list.
    bound = [token for token in context.view.tokens_by_pool[pool.key] if token.state is State.BOUND]
    connection, listed = await _search(context, pool.key, access)
    by_id = {each.id: each for each in listed}
    missing = []
    for token in bound:
        outside = token.outside
        found = by_id.get(outside.resource or "")
        if found and tokens.is_chosen(found, token.name, outside.resource, outside.lent):
            if context.view.in_scope(token.claim) and _is_unchanged(context, token):
                await tokens.update(context, token, access=access)
        elif outside.access == access and not outside.lent:
            found = await tokens.look_up(connection, token.name, outside.resource, outside.lent)
            if found is None and await context.view.records.live("", token.name) and _is_unchanged(context, token):
                missing.append(token.spec.assignment.address)
                await _report_missing(context, token)
    if pool.object.terminating and pool.object.spare_mark:
        await _delete_spares(context, pool, connection, listed)

    foreign = [each.address for each in listed if each.token and context.view.records.get("", each.token) is None]
    return {
        **_remark("AddressesMissing", missing, "are held by claims, but the outside system no longer has them"),
        **_remark("ForeignAddresses", foreign, "bear tokens unknown here. They may be another cluster's, and are left"),
    }


def _is_unchanged(context: Context, token: AddressRecord) -> bool:
    current = context.view.records.get("", token.name)
    return current is not None and current.revision == token.revision


def _remark(name: str, addresses: list[str], meaning: str) -> dict[str, Condition | None]:
    examples = ", ".join(sorted(addresses)[:_EXAMPLES]) + (", ..." if len(addresses) > _EXAMPLES else "")
    message = f"{len(addresses)} addresses ({examples}) {meaning}"
    return {name: Condition(name, "True", "Observed", message) if addresses else None}


async def _report_missing(context: Context, token: AddressRecord) -> None:
    if (claim := context.view.holder_of(token)) and context.outside.is_news(token.name):
        message = (
            f"{token.chosen_block} was deleted from the outside system of {token.pool}, or lost its token there, "
            "so others may be given it. The claim keeps it; reserve it there again, or replace the machine"
        )
        await events.warn(context.client, context.view.dialects[claim.KIND].claims, claim, ADDRESS_LOST, message)


async def _search(context: Context, key: PoolKey, access: Access) -> tuple[Connection, list[Allocation]]:
    connection = await connect(context, key, access)
    try:
        listed = await connection.list()
    except BackendError as error:
        # The prefix or network may be gone, and a latecomer there all the same.
        for token in context.view.tokens_by_pool[key] if not isinstance(error, Unavailable) else ():
            if token.state is State.RELEASED and token.outside.access == access:
                await _delete_surplus(context, connection, await connection.find(token.name))
        raise
    await _delete_surplus(context, connection, listed)
    return connection, listed


async def _delete_surplus(context: Context, connection: Connection, listed: list[Allocation]) -> None:
    records = context.view.records
    for allocation in listed:
        token = records.get("", allocation.token or "")
        if token and token.is_pending and not context.claim_queue.busy(token.claim):
            context.claim_queue.add(token.claim)
        if token and _is_surplus(context, token, allocation):
            live = await records.live("", token.name)
            if live and _is_surplus(context, live, allocation):
                await connection.release(allocation)
                log.info("surplus address deleted", address=allocation.address, claim=str(token.claim))


def _is_surplus(context: Context, token: AddressRecord, allocation: Allocation) -> bool:
    if not (token.is_token and context.view.in_scope(token.claim)) or is_paused(context, token):
        return False
    another_chosen = token.outside.resource not in (None, allocation.id) and token.state is not State.MOVED_AWAY
    return another_chosen or token.state is State.RELEASED


async def _delete_spares(context: Context, pool: Pool, connection: Connection, listed: list[Allocation]) -> None:
    view = context.view
    releasing = any(token.state is State.RELEASING for token in view.tokens_by_pool[pool.key])
    if releasing or view.is_in_use(pool.key):
        return
    deleted = set()
    for spare in (each for each in listed if each.spare):
        block = Assignment("", spare.address, 0).block(pool.key)
        assert block is not None
        record = await view.records.live("", record_name(pool.network, block))
        if spare.options or (record and record.state is not State.RESTING):
            message = f"{spare.address}, which {pool.key} retained, may be in use and is left; delete it by hand"
            await events.warn(context.client, pool.kind.resource, pool.object, "LeftOutside", message)
        else:
            await connection.release(spare)
            deleted.add(spare.id)
    if deleted and any(each.spare and each.id in deleted for each in await connection.list()):
        raise Refused("what the pool retained is still there; check that the credentials may delete it")
    if (current := view.pools.get(pool.key)) and current.object.uid == pool.object.uid:
        unmarked = {"metadata": {"annotations": {keys.SPARE_MARK: None}}}
        await view.pool_objects[pool.key.kind].patch(current.object, unmarked)
