"""Collects the records and IPAddresses whose claim is gone. `policy/gc.py` decides what becomes of a record."""

import contextlib

from msgspec.structs import replace

from moorage.api import keys
from moorage.api.claims import Address
from moorage.api.records import AddressRecord, RecordSpec, RecordState
from moorage.api.references import ClaimKey
from moorage.base import clock
from moorage.controllers.ipam.policy import gc as gc_policy
from moorage.controllers.ipam.policy.gc import Free, Hold, Keep
from moorage.controllers.ipam.policy.ownership import is_leftover, unclaimed_address_of, unclaimed_addresses
from moorage.controllers.ipam.policy.readiness import pool_pause
from moorage.controllers.ipam.publish import remove_address
from moorage.controllers.ipam.records import RecordWriter
from moorage.controllers.ipam.state import State
from moorage.runtime.outcome import Requeue, Wait, soonest


async def collect(state: State, records: RecordWriter, key: ClaimKey) -> float | None:
    """Collect what names this claim but is not the living claim's. Returns when to look again."""
    delays = []
    # An IPAddress that somebody's finalizer holds wakes us when it goes, and must not keep the rest waiting.
    for address in unclaimed_addresses(state, key):
        with contextlib.suppress(Wait):
            delays.append(await _collect_address(state, records, address))
    for record in state.records_by_claim[key]:
        if not record.state.is_known:
            message = f"it is {record.state}, which this release does not know, so {record.block} stays held"
            await state.records.warn(record, "UnknownState", message)
        elif state.holder_of(record) is None and record.pool.group_kind in state.kinds:
            with contextlib.suppress(Wait):
                delays.append(await _collect_record(state, records, record))
    return soonest(*delays)


async def confirmed_decision(state: State, record: AddressRecord) -> Keep | Free | Hold:
    """Decide from the cache. If that calls for a write, read from the API server, and decide again."""

    def decide() -> Keep | Free | Hold:
        return gc_policy.decide(state, record, clock.now(), state.deletions.missing_for(record.claim_uid))

    if isinstance(decision := decide(), Keep):
        return decision
    # What we may delete is read before the claim, so none of it can be a returning claim's.
    key = record.claim
    if not record.is_token:
        await state.addresses[key.kind].refresh(key.namespace, record.spec.assignment.address_name)
    if record.state is RecordState.MOVED_AWAY:
        await state.pool_objects[record.pool.group_kind].refresh(record.pool.namespace, record.pool.name)
    await confirm_gone(state, key, record.claim_uid)
    return decide()


async def confirm_gone(state: State, key: ClaimKey, uid: str = "") -> None:
    """Raise Requeue unless the API server has under this name what the cache has, which is not this UID."""
    cached = state.claim(key)
    live = await state.claims[key.kind].refresh(key.namespace, key.name)
    if live is not None and (live.uid == uid or cached is None or cached.revision != live.revision):
        raise Requeue(f"{key} exists")


async def _collect_address(state: State, records: RecordWriter, address: Address) -> float | None:
    key, block, delay = address.claim, address.block, None
    pool = state.pools.get(address.named_pool)
    if address.marked_for_move or pool_pause(state, pool):
        removable = False
    elif is_leftover(state, address):
        removable = True
    elif pool is None and (deleted := address.metadata.deletion_timestamp):
        # With no pool it can have no record. In a restore, its claim may be about to need it.
        delay = clock.seconds_until(deleted) + state.settings.orphan_grace
        removable = delay <= 0 or any(record.block == block for record in state.records_by_claim[key])
    else:
        removable = address.terminating

    if pool and block and not is_leftover(state, address) and not state.record(pool.network, block):
        await state.addresses[key.kind].confirm(address)
        await confirm_gone(state, key)
        # It names no UID, so that no evidence about the claim it once had can free it.
        spec = RecordSpec.of(key, "", pool.key, pool.network, address.assignment, RecordState.STRANDED)
        if (record := await records.create_or_get(spec, block)).spec == spec:
            await records.announce(record)
    if not removable:
        return delay
    await confirm_gone(state, key)
    await remove_address(state, address)
    return None


async def _collect_record(state: State, records: RecordWriter, record: AddressRecord) -> float | None:
    decision = await confirmed_decision(state, record)
    if isinstance(decision, Keep):
        await _follow_pool(state, records, record)
        return decision.recheck_in
    if isinstance(decision, Hold):
        await records.hold(record, *decision)
        return None
    if address := unclaimed_address_of(state, record):
        await remove_address(state, address)
    # A claim that inherited the address may have gone so soon that its predecessor can still be read stale.
    is_exposed = keys.REUSABLE_AT in record.metadata.annotations and not record.state.held
    await records.free(record, decision.rest, state.settings.stale_read_window if is_exposed else 0)
    return None


async def _follow_pool(state: State, records: RecordWriter, record: AddressRecord) -> None:
    """Move a held record to its pool's new network. It is created there before it is deleted here."""
    pool = state.pools.get(record.pool)
    if pool and pool.settled and record.state.held and record.block and record.spec.network != pool.network:
        spec = replace(record.spec, network=pool.network)
        copy = await records.create_or_get(spec, record.block)
        if copy.claim == record.claim:
            if copy.claim_uid == record.claim_uid and copy.is_pending:
                await records.update(copy, spec)
            await records.delete(record)
