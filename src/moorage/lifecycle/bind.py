"""Binding a claim, in five writes, any of which may be the last before a crash.

1. Create the record, Pending.
2. Add the finalizer and the binding annotation to the claim. This is the commit point.
3. Set the record Bound.
4. Create the IPAddress.
5. Set the claim's status.

Resuming, adopting and repairing all take this path, and skip the writes that are already made.
Where an outside system keeps the addresses, the claim gets its resource there first.
"""

from moorage.api import keys
from moorage.api.claims import Binding, Claim
from moorage.api.reasons import ADDRESS_CONFLICT
from moorage.api.records import AddressRecord, State
from moorage.api.references import Assignment
from moorage.kube import errors
from moorage.lifecycle import recording
from moorage.lifecycle.allocate import allocate
from moorage.lifecycle.context import Context
from moorage.lifecycle.established import established
from moorage.lifecycle.evidence import Departure
from moorage.lifecycle.gate import missing_pool
from moorage.lifecycle.outside.obtain import apply_options, obtain
from moorage.lifecycle.outside.recover import recover
from moorage.lifecycle.outside.tokens import note_for
from moorage.lifecycle.ownership import addresses_naming
from moorage.lifecycle.publish import publish
from moorage.lifecycle.waiting import Waiting


async def bind(context: Context, claim: Claim) -> None:
    await _look_for_shown_address(context, claim)
    if context.view.is_outside(claim.pool):
        await _bind_from_outside(context, claim)
        return
    if assignment := established(context, claim):
        context.leave_line(claim.key)
        record = await _secure(context, claim, assignment)
        allocated_to = claim.binding.allocated_to if claim.binding and claim.block == record.block else None
    else:
        pool, record = await allocate(context, claim)
        assert record.block is not None
        assignment, allocated_to = pool.assign(claim, record.block), claim.uid

    binding = claim.bind(record.spec.network, assignment, allocated_to)
    committed = await recording.commit(context, claim, _spelt(claim, binding))
    await _finish(context, committed, record, assignment, just_committed=committed is not claim)


async def _bind_from_outside(context: Context, claim: Claim) -> None:
    claim, token = await obtain(context, claim)
    context.leave_line(claim.key)
    assignment = token.spec.assignment
    record = await _secure(context, claim, assignment)
    if claim.binding and claim.block == record.block:
        allocated_to = claim.binding.allocated_to
    else:
        fresh = token.name == claim.uid and not (claim.address_name or addresses_naming(context, claim))
        allocated_to = claim.uid if fresh else None
    binding = _spelt(claim, claim.bind(record.spec.network, assignment, allocated_to))

    committed = await recording.commit(context, claim, binding | {keys.TOKEN: note_for(claim, token).encode()})
    if (applied := await apply_options(context, committed, token)) is not token:
        committed = await recording.commit(context, committed, {keys.TOKEN: note_for(claim, applied).encode()})
    await _finish(context, committed, record, assignment, just_committed=committed is not claim)


def _spelt(claim: Claim, binding: Binding) -> dict[str, str]:
    return {} if claim.binding == binding else {keys.BINDING: binding.encode()}


async def _finish(
    context: Context, claim: Claim, record: AddressRecord, assignment: Assignment, just_committed: bool
) -> None:
    """A commit just made shows the claim alive after its record came to be. Otherwise we must look."""
    record = await _settle(context, claim, record, assignment, just_committed)
    if await publish(context, claim, record, assignment, just_committed):
        await _free_strays(context, claim, record)


async def account_for(context: Context, claim: Claim) -> bool:
    """Make sure that a claim we may not write to has its record. False if it has no address."""
    context.leave_line(claim.key)
    if context.view.is_outside(claim.pool):
        token = await recover(context, claim, None, may_ask=False)
        assignment = token.spec.assignment if token else None
    else:
        assignment = established(context, claim)
    if assignment is None:
        return False
    record = await _secure(context, claim, assignment)
    if record.block == claim.block and not claim.let_go:
        await _settle(context, claim, record, assignment, just_committed=False)
    return True


async def _look_for_shown_address(context: Context, claim: Claim) -> None:
    """Unless the record vouches for the annotation, what the claim shows must be heard, and live."""
    name, addresses = claim.address_name, context.view.addresses[claim.KIND]
    if name and addresses.get(claim.namespace, name) is None:
        records = context.view.records_of(claim)
        if not any(record.block == claim.block and not record.is_pending for record in records):
            await addresses.live(claim.namespace, name)


async def _secure(context: Context, claim: Claim, assignment: Assignment) -> AddressRecord:
    """The record of that one address, naming this claim. If another has it, we report; we never renumber."""
    block = assignment.block(claim.pool)
    assert block is not None
    spec = recording.spec_for(claim, _network_of(context, claim), assignment, State.PENDING)
    record = await recording.take(context, spec, block)
    if record.claim != claim.key:
        raise _conflict(assignment, record)
    if record.is_pending and (rival := await recording.outranking(context, record)):
        raise _conflict(assignment, rival)
    if record.claim_uid == claim.uid:
        return record

    # The record names a namesake. An address that moved away goes back only to the claim that took it.
    owns_it = any(claim.uid in address.claim_uids for address in addresses_naming(context, claim))
    if record.state is State.MOVED_AWAY and claim.block != block and not owns_it:
        raise _conflict(assignment, record)
    await context.confirm_claim(claim)
    passed_on = recording.spec_for(claim, spec.network, assignment, State.BOUND)
    return await recording.rewrite(context, record, passed_on)


def _network_of(context: Context, claim: Claim) -> str:
    """The pool decides, or failing that a record. The annotation does not: users can write it."""
    if pool := context.view.pools.get(claim.pool):
        return pool.network
    records = context.view.records_by_claim[claim.key] or context.view.tokens_by_claim[claim.key]
    networks = {each.spec.network for each in records if each.pool == claim.pool}
    if not networks:
        raise missing_pool(claim.pool)
    return claim.binding.network if claim.binding and claim.binding.network in networks else min(networks)


def _conflict(assignment: Assignment, rival: AddressRecord) -> Waiting:
    return Waiting(
        ADDRESS_CONFLICT,
        f"the claim has {assignment.address}, but {recording.describe_holder(rival)}. Neither is renumbered: "
        f"replace one of the machines, or label the pools {keys.NETWORK} if their networks are separate",
        brief=True,
    )


async def _settle(
    context: Context, claim: Claim, record: AddressRecord, assignment: Assignment, just_committed: bool
) -> AddressRecord:
    if record.state is State.MOVED_AWAY:
        # The claim outlived a move that had begun to delete it. Its copy may be in use, so this stays.
        return record
    if context.evidence.departure(claim.uid) is Departure.MOVED:
        await recording.hold(context, record, State.MOVED_AWAY)
        raise errors.Stale("the claim's address is being moved")
    if record.state is State.BOUND:
        return record
    if not just_committed:
        await context.confirm_claim(claim)
    bound = recording.spec_for(claim, record.spec.network, assignment, State.BOUND)
    return await recording.rewrite(context, record, bound)


async def _free_strays(context: Context, claim: Claim, kept: AddressRecord) -> None:
    """Records that lost a race to be committed, or that are left in the pool's former network."""
    pool = context.view.pools.get(claim.pool)
    for record in context.view.records_of(claim):
        if record.name != kept.name and (record.block != kept.block or (pool and pool.settled)):
            await context.view.records.delete(record)
