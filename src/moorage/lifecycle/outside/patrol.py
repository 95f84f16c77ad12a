"""Compares an outside system with the records: deletes what landed late, and reports what does not match."""

import contextlib
import functools
from dataclasses import dataclass

import structlog

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Explanation
from moorage.api.reasons import ADDRESS_LOST, OUTSIDE_MISCONFIGURED, OUTSIDE_UNREACHABLE
from moorage.api.records import Access, AddressRecord, State, record_name
from moorage.api.references import PoolKey
from moorage.backends import Allocation, BackendError, Refused, Unavailable, marks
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


@dataclass(frozen=True)
class _Search:
    access: Access
    connection: Connection
    listed: list[Allocation]

    def shows(self, token: AddressRecord) -> bool:
        return (None if token.outside.lent else token.name, token.chosen_block) in self._holdings

    @functools.cached_property
    def _holdings(self) -> set[tuple[str | None, Block]]:
        return {(each.token, tokens.block_of(each)) for each in self.listed}


async def patrol(context: Context, key: PoolKey) -> None:
    view = context.view
    pool, known = view.pools.get(key), view.tokens_by_pool[key]
    if not (pool or known) or not view.is_outside(key) or context.settings.namespace not in ("", key.namespace):
        return
    context.outside.patrol_again(key)
    if key in context.arrivals or (pool and (pool.object.marked or context.gate.pool_pause(pool))):
        return
    # Taken first: a resource is there before its record is Bound, so none of these can be too new for a list.
    bound = [token for token in known if token.state is State.BOUND]
    # Some tokens may be beyond the pool: it was deleted, or points elsewhere now.
    elsewhere: list[Access] = []
    for token in known:
        if token.state is not State.MOVED_AWAY and token.outside.access not in (pool and pool.access, *elsewhere):
            elsewhere.append(token.outside.access)
    searches = []
    for access in elsewhere:
        with contextlib.suppress(BackendError):
            searches.append(await _search(context, key, access))
    if pool and pool.access:
        await _observe(context, pool, bound, searches)


async def _observe(context: Context, pool: Pool, bound: list[AddressRecord], elsewhere: list[_Search]) -> None:
    outside = context.outside
    retry_in = functools.partial(outside.patrol_queue.add_after, pool.key)
    observation = None
    with contextlib.suppress(BackendError), outside.setbacks.pacing(pool.key, pool.key, retry_in):
        try:
            observation = Observation(None, await _compare(context, pool, bound, elsewhere))
        except BackendError as error:
            observation = Observation(_trouble(pool, error))
            raise
    if observation:
        outside.observations[pool.key] = observation
        context.pool_queue.add(pool.key)


def _trouble(pool: Pool, error: BackendError) -> Explanation:
    message = f"{pool.key}: {error}"
    if pool.object.terminating and pool.object.spare_mark:
        message += f". To let the pool go without deleting what it retains, annotate it {keys.ABANDON}=true"
    return Explanation(OUTSIDE_UNREACHABLE if isinstance(error, Unavailable) else OUTSIDE_MISCONFIGURED, message)


async def _compare(
    context: Context, pool: Pool, bound: list[AddressRecord], elsewhere: list[_Search]
) -> dict[str, Condition | None]:
    assert pool.access is not None
    here = await _search(context, pool.key, pool.access)
    connection, listed = here.connection, here.listed
    missing = []
    for token in bound:
        own = next((each for each in (here, *elsewhere) if each.access == token.outside.access), None)
        if here.shows(token):
            if context.view.in_scope(token.claim) and _is_unchanged(context, token):
                await tokens.update(context, token, access=here.access)
        elif own and await _is_missing(context, token, own):
            missing.append(token.spec.assignment.address)
            await _report_missing(context, token)
    if pool.object.terminating and pool.object.spare_mark:
        await _delete_spares(context, pool, connection, listed)

    foreign = [each.address for each in listed if each.token and context.view.records.get("", each.token) is None]
    return {
        **_remark("AddressesMissing", missing, "are held by claims, but the outside system no longer has them"),
        **_remark("ForeignAddresses", foreign, "bear tokens unknown here. They may be another cluster's, and are left"),
    }


async def _is_missing(context: Context, token: AddressRecord, search: _Search) -> bool:
    """What is lent cannot be looked up by itself, and need not be in the pool's list."""
    if token.outside.lent or search.shows(token) or await tokens.look_up_chosen(search.connection, token):
        return False
    await context.view.records.live("", token.name)
    return _is_unchanged(context, token)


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
            f"so others may be given it. The claim keeps it; make it again, described as {marks.describe(token.name)}"
        )
        await events.warn(context.client, context.view.dialects[claim.KIND].claims, claim, ADDRESS_LOST, message)


async def _search(context: Context, key: PoolKey, access: Access) -> _Search:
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
    return _Search(access, connection, listed)


async def _delete_surplus(context: Context, connection: Connection, listed: list[Allocation]) -> None:
    records, ids = context.view.records, {each.id for each in listed}
    for allocation in listed:
        token = records.get("", allocation.token or "")
        if token and token.is_pending and not context.claim_queue.busy(token.claim):
            context.claim_queue.add(token.claim)
        if token and _is_surplus(context, token, allocation, ids):
            live = await records.live("", token.name)
            if live and _is_surplus(context, live, allocation, ids):
                await connection.release(allocation)
                log.info("surplus address deleted", address=allocation.address, claim=str(token.claim))


def _is_surplus(context: Context, token: AddressRecord, allocation: Allocation, ids: set[str]) -> bool:
    if not (token.is_token and context.view.in_scope(token.claim)) or is_paused(context, token):
        return False
    if token.state is State.RELEASED:
        return True
    chosen = token.outside.resource
    stands_in_for_it = tokens.block_of(allocation) == token.chosen_block and chosen not in ids
    return chosen not in (None, allocation.id) and not stands_in_for_it and token.state is not State.MOVED_AWAY


async def _delete_spares(context: Context, pool: Pool, connection: Connection, listed: list[Allocation]) -> None:
    view = context.view
    releasing = any(token.state is State.RELEASING for token in view.tokens_by_pool[pool.key])
    if releasing or view.is_in_use(pool.key):
        return
    deleted = set()
    for spare in (each for each in listed if each.spare):
        record = await view.records.live("", record_name(pool.network, tokens.block_of(spare)))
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
