"""Records and addresses whose claim is gone."""

import contextlib
import functools

from msgspec.structs import replace

from moorage.api.claims import Address
from moorage.api.records import AddressRecord, Holder, RecordSpec, Source, State
from moorage.api.references import ClaimKey
from moorage.kube.timing import seconds_until
from moorage.lifecycle import recording
from moorage.lifecycle.context import Context
from moorage.lifecycle.ownership import is_leftover, unclaimed_address_of, unclaimed_addresses
from moorage.lifecycle.publish import remove_address
from moorage.lifecycle.verdicts import confirm_gone, judge
from moorage.lifecycle.waiting import Waiting


async def sweep(context: Context, key: ClaimKey) -> None:
    # An IPAddress that somebody's finalizer holds wakes us when it goes, and must not keep the rest waiting.
    for address in unclaimed_addresses(context, key):
        with contextlib.suppress(Waiting):
            await _sweep_address(context, address)
    claim = context.view.claim(key)
    for record in context.view.records_by_claim[key]:
        if (claim is None or record.claim_uid != claim.uid) and context.view.serves_pool(record.pool):
            with contextlib.suppress(Waiting):
                await _sweep_record(context, record)


async def _sweep_address(context: Context, address: Address) -> None:
    key, block = address.claim, address.block
    pool = context.view.pools.get(address.pool)
    if address.marked or context.gate.pool_pause(pool):
        removable = False
    elif is_leftover(context, address):
        removable = True
    elif pool is None and (deleted := address.metadata.deletion_timestamp):
        # With no pool it can have no record. In a restore, its claim may be about to need it.
        remaining = seconds_until(deleted) + context.settings.orphan_grace
        if not (removable := remaining <= 0 or _record_of(context, address) is not None):
            context.claim_queue.add_after(key, remaining)
    else:
        removable = address.terminating

    if pool and block and not is_leftover(context, address) and not context.view.record(pool.network, block):
        await confirm_gone(context, key)
        # It names no UID, so that no evidence about the claim it once had can free it.
        spec = RecordSpec(pool.network, address.assignment, Holder.of(key, ""), Source(*pool.key), State.STRANDED)
        record = await recording.take(context, spec, block)
        if record.spec == spec:
            await recording.announce(context, record)
    if removable:
        await confirm_gone(context, key)
        await remove_address(context, address)


def _record_of(context: Context, address: Address) -> AddressRecord | None:
    records = context.view.records_by_claim[address.claim]
    return next((record for record in records if record.block == address.block), None)


async def _sweep_record(context: Context, record: AddressRecord) -> None:
    view, key = context.view, record.claim
    recheck = functools.partial(context.claim_queue.add_after, key)
    if judge(context, record, recheck) is None:
        await _follow_pool(context, record)
        return
    # What we may delete is read before the claim, so none of it can be a returning claim's.
    await view.addresses[key.kind].live(key.namespace, record.spec.assignment.address_name)
    if record.state is State.MOVED_AWAY:
        await view.pool_objects[record.pool.kind].live(record.pool.namespace, record.pool.name)
    await confirm_gone(context, key, record.claim_uid)
    verdict = judge(context, record, recheck)
    if verdict is None:
        return
    if verdict.state in (None, State.RESTING) and (address := unclaimed_address_of(context, record)):
        await remove_address(context, address)
    if verdict.state is None:
        await recording.free(context, record)
    else:
        await recording.hold(context, record, verdict.state, verdict.seconds)


async def _follow_pool(context: Context, record: AddressRecord) -> None:
    """A held address goes where its pool went, and is recorded there before it is dropped here."""
    pool = context.view.pools.get(record.pool)
    if pool and pool.settled and record.state.held and record.block and record.spec.network != pool.network:
        spec = replace(record.spec, network=pool.network)
        copy = await recording.take(context, spec, record.block)
        if copy.claim == record.claim:
            if copy.claim_uid == record.claim_uid and copy.is_pending:
                await recording.rewrite(context, copy, spec)
            await context.view.records.delete(record)
