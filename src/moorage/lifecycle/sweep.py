"""Records and addresses whose claim is gone. Nothing is freed without evidence that it let go."""

import contextlib
from dataclasses import dataclass

from msgspec.structs import replace

from moorage.api.claims import Address
from moorage.api.records import AddressRecord, Holder, RecordSpec, Source, State
from moorage.api.references import ClaimKey
from moorage.kube import errors
from moorage.kube.timing import seconds_until
from moorage.lifecycle import recording
from moorage.lifecycle.context import Context
from moorage.lifecycle.evidence import Departure
from moorage.lifecycle.ownership import belongs_to, is_adoptable, is_leftover
from moorage.lifecycle.publish import remove_address
from moorage.lifecycle.release import reuse_delay
from moorage.lifecycle.waiting import Waiting


@dataclass(frozen=True)
class Verdict:
    state: State | None
    """None to free the address."""
    seconds: float | None = None


FREE = Verdict(None)


async def sweep(context: Context, key: ClaimKey) -> None:
    # An IPAddress that somebody's finalizer holds wakes us when it goes, and must not keep the rest waiting.
    for address in _unclaimed_addresses(context, key):
        with contextlib.suppress(Waiting):
            await _sweep_address(context, address)
    claim = context.view.claim(key)
    for record in context.view.records_by_claim[key]:
        if (claim is None or record.claim_uid != claim.uid) and context.view.serves_pool(record.pool):
            with contextlib.suppress(Waiting):
                await _sweep_record(context, record)


def _unclaimed_addresses(context: Context, key: ClaimKey) -> list[Address]:
    claim = context.view.claim(key)
    return [
        address
        for address in context.view.addresses_by_claim[key]
        if claim is None or not (belongs_to(context, address, claim) or is_adoptable(context, address, claim))
    ]


async def _confirm_gone(context: Context, key: ClaimKey, uid: str = "") -> None:
    """Raise Stale unless the name, read live, stands for what the cache said, which is not this UID."""
    cached = context.view.claim(key)
    live = await context.view.claims[key.kind].live(key.namespace, key.name)
    if live is not None and (live.uid == uid or cached is None or cached.revision != live.revision):
        raise errors.Stale(f"{key} exists")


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
        await _confirm_gone(context, key)
        # It names no UID, so that no evidence about the claim it once had can free it.
        spec = RecordSpec(pool.network, address.assignment, Holder.of(key, ""), Source(*pool.key), State.STRANDED)
        record = await recording.take(context, spec, block)
        if record.spec == spec:
            await recording.announce(context, record)
    if removable:
        await _confirm_gone(context, key)
        await remove_address(context, address)


def _record_of(context: Context, address: Address) -> AddressRecord | None:
    records = context.view.records_by_claim[address.claim]
    return next((record for record in records if record.block == address.block), None)


def _address_of(context: Context, record: AddressRecord) -> Address | None:
    addresses = _unclaimed_addresses(context, record.claim)
    return next((each for each in addresses if each.block == record.block and each.pool == record.pool), None)


async def _sweep_record(context: Context, record: AddressRecord) -> None:
    view, key = context.view, record.claim
    if _judge(context, record) is None:
        await _follow_pool(context, record)
        return
    # What we may delete is read before the claim, so none of it can be a returning claim's.
    await view.addresses[key.kind].live(key.namespace, record.spec.assignment.address_name)
    if record.state is State.MOVED_AWAY:
        await view.pool_objects[record.pool.kind].live(record.pool.namespace, record.pool.name)
    await _confirm_gone(context, key, record.claim_uid)
    verdict = _judge(context, record)
    if verdict is None:
        return
    if verdict.state in (None, State.RESTING) and (address := _address_of(context, record)):
        await remove_address(context, address)
    if verdict.state is None:
        await recording.free(context, record)
    else:
        await recording.hold(context, record, verdict.state, verdict.seconds)


def _judge(context: Context, record: AddressRecord) -> Verdict | None:
    """What should become of a record whose claim is gone. None if nothing, for now."""
    pool = context.view.pools.get(record.pool)
    paused = bool(context.gate.pool_pause(pool))
    departure = context.evidence.departure(record.claim_uid)

    if record.state is State.MOVED_AWAY:
        return FREE if pool is None else None
    if record.is_pending:
        if pool and record.spec.network == pool.wanted_network and _has_settled_twin(context, record):
            return None  # made for a change of network; it shares its original's fate
        address = _address_of(context, record)
        if address is None or is_leftover(context, address):
            return None if paused else FREE
    if departure is Departure.MOVED:
        return Verdict(State.MOVED_AWAY)
    if record.state in (State.RESTING, State.ORPHANED):
        remaining = seconds_until(record.spec.until) if record.spec.until else 0
        if remaining > 0:
            context.claim_queue.add_after(record.claim, remaining)
        return FREE if remaining <= 0 and not paused else None
    if departure is Departure.FORCED:
        return Verdict(State.ORPHANED, max(context.settings.orphan_grace, reuse_delay(pool)))
    if departure is not None:
        # Under a pause the evidence is kept in the record, since memory may not last.
        rest = reuse_delay(pool) if departure is Departure.DELETED else 0
        return Verdict(State.RESTING, rest) if rest or paused else FREE
    if record.state is State.STRANDED:
        return None
    remaining = context.settings.evidence_wait - context.evidence.claim_missing_for(record.claim_uid)
    if remaining > 0:
        context.claim_queue.add_after(record.claim, remaining)
        return None
    return Verdict(State.STRANDED)


def _has_settled_twin(context: Context, record: AddressRecord) -> bool:
    others = context.view.records_by_claim[record.claim]
    return any(
        (each.claim_uid, each.block) == (record.claim_uid, record.block) and not each.is_pending for each in others
    )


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
