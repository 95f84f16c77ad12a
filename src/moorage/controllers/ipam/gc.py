"""Collects the records and IPAddresses whose claim is gone. `policy/gc.py` decides what becomes of a record."""

import contextlib
from collections.abc import Sequence

from moorage.api.claims import Address
from moorage.api.records import AddressRecord, RecordSpec, RecordState
from moorage.api.references import ClaimKey
from moorage.api.shares import follows_its_pool
from moorage.base import clock
from moorage.controllers.ipam.allocator.gates import pool_pause
from moorage.controllers.ipam.homes import steps as homes
from moorage.controllers.ipam.policy import gc as gc_policy
from moorage.controllers.ipam.policy import machine
from moorage.controllers.ipam.policy.gc import Keep, Leave, has_moved
from moorage.controllers.ipam.policy.ownership import is_leftover, unclaimed_address_of, unclaimed_addresses
from moorage.controllers.ipam.publish import remove_address
from moorage.controllers.ipam.state import State
from moorage.records import holds
from moorage.records.holds import Hold, Reason
from moorage.records.store import Cause
from moorage.runtime.outcome import Requeue, Wait, soonest


async def collect(state: State, key: ClaimKey) -> float | None:
    """Collect what names this claim but is not the living claim's. Returns when to look again."""
    view, delays = state.view, []
    # An IPAddress that somebody's finalizer holds wakes us when it goes, and must not keep the rest waiting.
    for address in unclaimed_addresses(view, key):
        with contextlib.suppress(Wait):
            delays.append(await _collect_address(state, address))
    for record in view.records.by_claim[key]:
        if not record.state.is_known:
            message = f"it is {record.state}, which this release does not know, so {record.block} stays held"
            await state.records.warn(record, "UnknownState", message)
        elif view.holder_of(record) is None and record.pool.group_kind in view.installed.pool_kinds:
            with contextlib.suppress(Wait):
                delays.append(await _collect_record(state, record))
    return soonest(*delays)


async def confirmed_decision(state: State, record: AddressRecord) -> Keep | Leave:
    """Decide from the cache. If that calls for a write, read from the API server, and decide again."""

    def decide() -> Keep | Leave:
        return gc_policy.decide(state.view, record, clock.now(), state.deletions.missing_for(record.claim_uid))

    if isinstance(decision := decide(), Keep):
        return decision
    # What we may delete is read before the claim, so none of it can be a returning claim's.
    view, key = state.view, record.claim
    if record.block:
        await state.addresses[key.kind].refresh(key.namespace, record.spec.assignment.address_name)
    if record.state is RecordState.MOVED_AWAY:
        await state.pools[record.pool.group_kind].refresh(record.pool.namespace, record.pool.name)
    elif holds.waits_for_its_machine(record) or (record.state is RecordState.BOUND and not has_moved(view, record)):
        # A cache can show that a Machine exists, but never that it is gone.
        whom = machine.given_to(view, record)
        await state.consumers.read_machine_and_cluster(key.namespace, whom.names)
        await state.consumers.read_set(key.namespace, whom.address_set)
    await confirm_gone(state, key, record.claim_uid)
    return decide()


async def confirm_gone(state: State, key: ClaimKey, uid: str = "") -> None:
    """Raise Requeue unless the API server has under this name what the cache has, which is not this UID."""
    cached = state.view.claims.get(key)
    live = await state.claims[key.kind].refresh(key.namespace, key.name)
    if live is not None and (live.uid == uid or cached is None or cached.revision != live.revision):
        raise Requeue(f"{key} exists")


async def leave(state: State, record: AddressRecord, standing: Sequence[Hold], cause: Cause) -> None:
    """Leave a record with just these holds, or delete it if there are none.

    A hold for a machine that a restore of etcd forgot goes to the record's copy in its pool's network, if there is one.
    """
    pool, lost = state.view.pools.get(record.pool), holds.lost_holder(record)
    twin = state.view.records.at(pool.network, record.block) if lost and pool and record.block else None
    if lost and twin and twin.name != record.name and standing == holds.with_reason(standing, Reason.LOST_IN_RESTORE):
        if standing and holds.lost_holder(twin) is None:
            is_its_copy = twin.spec.claim == lost.claim and twin.state is RecordState.STRANDED
            await state.store.add_hold(twin, Hold(Reason.LOST_IN_RESTORE, holder=None if is_its_copy else lost), cause)
        standing = []
    await state.store.hold(record, standing, cause)


async def discard(state: State, record: AddressRecord, cause: Cause) -> None:
    """Give up a record that another has replaced. It stays only for a machine that a restore of etcd forgot."""
    await leave(state, record, holds.with_reason(holds.holds_of(record), Reason.LOST_IN_RESTORE), cause)


async def _collect_address(state: State, address: Address) -> float | None:
    view, key, block = state.view, address.claim, address.block
    pool = view.pools.get(address.named_pool)
    removable_in = None if pool_pause(view, pool) else gc_policy.removable_in(view, address, clock.now())
    if pool and block and not is_leftover(view, address) and not view.records.at(pool.network, block):
        await state.addresses[key.kind].confirm(address)
        await confirm_gone(state, key)
        await homes.close_for_arrivals(state, [address])
        # It names no UID, so that no evidence about the claim it once had can free it.
        spec = RecordSpec.of(key, "", pool.key, pool.network, address.assignment, RecordState.STRANDED)
        await state.store.create_or_get(spec, Cause.DEPARTED)
    if removable_in != 0:
        return removable_in
    await confirm_gone(state, key)
    await remove_address(state, address)
    return None


async def _collect_record(state: State, record: AddressRecord) -> float | None:
    decision = await confirmed_decision(state, record)
    if isinstance(decision, Keep):
        await _follow_pool(state, record)
        return decision.recheck_in
    # The IPAddress goes first, or it would show an address that is free.
    if not holds.keep_the_claims_resources(decision.holds) and (address := unclaimed_address_of(state.view, record)):
        await remove_address(state, address)
    await leave(state, record, decision.holds, Cause.DEPARTED)
    return None


async def _follow_pool(state: State, record: AddressRecord) -> None:
    """Move a held record to its pool's new network. It is created there before it is deleted here."""
    pool = state.view.pools.get(record.pool)
    if pool and pool.settled and record.state.held and follows_its_pool(record) and record.spec.network != pool.network:
        copy = await state.store.copy(record, pool.network, Cause.NETWORK_CHANGED)
        if copy.claim == record.claim:
            await discard(state, record, Cause.NETWORK_CHANGED)
