"""Binds a claim, in five writes, any of which may be the last before a crash.

1. Create the record, Pending.
2. Add the finalizer and the binding annotation to the claim. This is the commit point.
3. Set the record Bound.
4. Create the IPAddress.
5. Set the claim's status.

A new claim's third and fourth writes go out together. Consumers follow the status, which waits for both.
Resuming, adopting and repairing all take this path, and skip the writes that are already made.
Where an outside system keeps the addresses, the claim gets its resource there first.
"""

import asyncio
from collections.abc import Awaitable

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.meta import Departure
from moorage.api.reasons import ADDRESS_CONFLICT
from moorage.api.records import AddressRecord, RecordState
from moorage.api.references import Assignment, PoolKey
from moorage.controllers.ipam import publish
from moorage.controllers.ipam.policy.ownership import addresses_naming
from moorage.controllers.ipam.policy.readiness import missing_pool
from moorage.controllers.ipam.records import RecordWriter, describe_holder, spec_for
from moorage.controllers.ipam.sources.source import Source
from moorage.controllers.ipam.state import State
from moorage.runtime.outcome import Requeue, Wait


async def bind(state: State, records: RecordWriter, source: Source, claim: Claim) -> float | None:
    """Give the claim its address and show it. Returns a delay if it is too early to put its IPAddress back."""
    await refresh_shown_address(state, claim)
    obtained = await source.obtain(claim)
    claim, assignment = obtained.claim, obtained.assignment
    record = obtained.record or await _ensure_record(state, records, claim, obtained.origin, assignment)

    allocated_to = claim.uid if obtained.is_fresh else None
    if claim.binding and claim.block == record.block:
        allocated_to = claim.binding.allocated_to
    binding = claim.bind(record.spec.network, assignment, allocated_to)
    annotations = {} if claim.binding == binding else {keys.BINDING: binding.encode()}
    committed = await publish.commit(state, claim, annotations | source.annotations(obtained))
    committed = await source.after_commit(obtained, committed)

    # A commit just made shows the claim alive after its record came to be. Otherwise each write must look.
    just_committed = committed is not claim
    marking = _mark_bound(state, records, committed, record, assignment, just_committed)
    if just_committed and obtained.is_fresh and _is_plain(state, committed, record, assignment):
        record = await _both(marking, publish.create_address(state, committed, record, assignment))
        await publish.set_status(state, committed, record, assignment)
        await _free_strays(state, records, committed, record)
        return None
    record = await marking
    await publish.resolve_name_collision(state, committed, assignment)
    if delay := publish.delay_before_recreating(state, committed, record, assignment, just_committed):
        return delay
    if await publish.show(state, committed, record, assignment, just_committed):
        await _free_strays(state, records, committed, record)
    return None


def _is_plain(state: State, claim: Claim, record: AddressRecord, assignment: Assignment) -> bool:
    """Whether nothing but the two writes stands between the commit and the status."""
    in_the_way = state.addresses[claim.KIND].get(claim.namespace, assignment.address_name)
    return record.is_pending and not (in_the_way or state.deletions.departure(claim.uid))


async def _both(marking: Awaitable[AddressRecord], creating: Awaitable[None]) -> AddressRecord:
    """Wait for both writes even if one fails, so that the next reconcile does not race the other."""
    record, failure = await asyncio.gather(marking, creating, return_exceptions=True)
    if isinstance(record, BaseException):
        raise record
    if failure:
        raise failure
    return record


async def ensure_record_only(state: State, records: RecordWriter, source: Source, claim: Claim) -> None:
    """Make sure that the address of a claim that we may not write to, if it has one, has its record."""
    if assignment := await source.existing(claim):
        record = await _ensure_record(state, records, claim, state.origin_of(claim), assignment)
        if record.block == claim.block and not claim.releasable:
            await _mark_bound(state, records, claim, record, assignment, just_committed=False)


async def refresh_shown_address(state: State, claim: Claim) -> None:
    """Read the IPAddress that the claim shows, if the cache lacks it and no record vouches for the annotation."""
    name, addresses = claim.address_name, state.addresses[claim.KIND]
    if name and addresses.get(claim.namespace, name) is None:
        records = state.records_of(claim)
        if not any(record.block == claim.block and not record.is_pending for record in records):
            await addresses.refresh(claim.namespace, name)


async def _ensure_record(
    state: State, records: RecordWriter, claim: Claim, origin: PoolKey, assignment: Assignment
) -> AddressRecord:
    """Return the record of this one address, naming this claim. If another has it, report that and never renumber."""
    block = assignment.block(origin)
    assert block is not None
    network = _network_of(state, claim, origin)
    record = await records.create_or_get(spec_for(claim, origin, network, assignment, RecordState.PENDING), block)
    if record.claim != claim.key or not record.state.is_known:
        raise _conflict(claim, assignment, record)
    if record.is_pending and (rival := await records.overlapping_winner(record)):
        raise _conflict(claim, assignment, rival)
    if record.claim_uid == claim.uid:
        return record

    # The record names a namesake. An address that moved away goes back only to the claim that took it.
    owns_it = any(claim.uid in address.claim_uids for address in addresses_naming(state, claim))
    if record.state is RecordState.MOVED_AWAY and claim.block != block and not owns_it:
        raise _conflict(claim, assignment, record)
    return await records.pass_on(record, claim, spec_for(claim, origin, network, assignment, RecordState.BOUND))


def _network_of(state: State, claim: Claim, origin: PoolKey) -> str:
    """Return the pool's network, or failing that a record's. The annotation does not decide: users can write it."""
    if pool := state.pools.get(origin):
        return pool.network
    records = state.records_by_claim[claim.key] or state.tokens_by_claim[claim.key]
    networks = {each.spec.network for each in records if each.pool == origin}
    if not networks:
        raise missing_pool(state, origin)
    return claim.binding.network if claim.binding and claim.binding.network in networks else min(networks)


def _conflict(claim: Claim, assignment: Assignment, rival: AddressRecord) -> Wait:
    return Wait(
        ADDRESS_CONFLICT,
        f"the claim has {assignment.address}, but {describe_holder(rival, claim.namespace)}. Neither is renumbered: "
        f"replace one of the machines, or label the pools {keys.NETWORK} if their networks are separate",
        brief=True,
    )


async def _mark_bound(
    state: State, records: RecordWriter, claim: Claim, record: AddressRecord, given: Assignment, just_committed: bool
) -> AddressRecord:
    if record.state is RecordState.MOVED_AWAY:
        # The claim outlived a move that had begun to delete it. Its copy may be in use, so this stays.
        return record
    if state.deletions.departure(claim.uid) is Departure.MOVED:
        await records.hold(record, RecordState.MOVED_AWAY)
        raise Requeue("the claim's address is being moved")
    if record.state is RecordState.BOUND:
        return record
    if not just_committed:
        await state.confirm_claim(claim)
    return await records.update(record, spec_for(claim, record.pool, record.spec.network, given, RecordState.BOUND))


async def _free_strays(state: State, records: RecordWriter, claim: Claim, kept: AddressRecord) -> None:
    """Delete the claim's records that lost a race to be committed, or that are left in the pool's former network."""
    pool = state.pools.get(kept.pool)
    for record in state.records_of(claim):
        if record.name != kept.name and (record.block != kept.block or (pool and pool.settled)):
            await records.delete(record)
