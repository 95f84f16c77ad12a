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
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.meta import Departure
from moorage.api.reasons import ADDRESS_CONFLICT
from moorage.api.records import AddressRecord, Holder, RecordSpec, RecordState, network_slug
from moorage.api.references import Assignment, PoolKey
from moorage.api.shares import is_taken_share
from moorage.base import clock
from moorage.consumers.metal3 import may_be_read_stale
from moorage.controllers.ipam import gc, publish
from moorage.controllers.ipam.allocator.gates import missing_pool
from moorage.controllers.ipam.homes import signs
from moorage.controllers.ipam.homes import steps as homes
from moorage.controllers.ipam.policy import machine
from moorage.controllers.ipam.policy.existing import is_its_former_share
from moorage.controllers.ipam.policy.ownership import addresses_naming
from moorage.controllers.ipam.source import Source
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.records import holds
from moorage.records.holds import Terms
from moorage.records.intervals import start_of
from moorage.records.store import Cause
from moorage.runtime.outcome import Requeue, Wait

R = TypeVar("R", bound=AddressRecord)


async def bind(state: State, source: Source, claim: Claim) -> float | None:
    """Give the claim its address and show it. Returns a delay if it is too early to put its IPAddress back."""
    await refresh_shown_address(state, claim)
    obtained = await source.obtain(claim)
    claim, assignment = obtained.claim, obtained.assignment
    record = obtained.record or await _ensure_record(state, claim, obtained.origin, assignment)
    if record.is_pending and not (claim.allocated_here and claim.block == record.block):
        await homes.cover(state, claim, record, is_fresh=obtained.is_fresh)

    allocated_to = claim.uid if obtained.is_fresh else None
    if claim.binding and claim.block == record.block:
        allocated_to = claim.binding.allocated_to
    binding = homes.with_its_origin(
        state.view, claim, claim.bind(record.spec.network, assignment, allocated_to), record
    )
    annotations = {} if claim.binding == binding else {keys.BINDING: binding.encode()}
    committed = await publish.commit(state, claim, {**annotations, **obtained.annotations})
    if obtained.token:
        committed = await source.after_commit(obtained.token, committed)

    # A commit just made shows the claim alive after its record came to be. Otherwise each write must look.
    just_committed = committed is not claim
    marking = _mark_bound(state, committed, record, assignment, just_committed)
    if just_committed and obtained.is_fresh and _is_plain(state.view, committed, record, assignment):
        record = await _both(marking, publish.create_address(state, committed, record, assignment))
        await publish.set_status(state, committed, assignment)
        await _free_strays(state, committed, record)
        return None
    record = await marking
    await publish.resolve_name_collision(state, committed, assignment)
    if delay := publish.delay_before_recreating(state, committed, record, assignment, just_committed):
        return delay
    if await publish.show(state, committed, record, assignment, just_committed):
        await _free_strays(state, committed, record)
    return None


def _is_plain(view: View, claim: Claim, record: AddressRecord, assignment: Assignment) -> bool:
    """Whether nothing but the two writes stands between the commit and the status."""
    in_the_way = view.addresses.named(claim.key, assignment.address_name)
    return record.is_pending and not (in_the_way or view.seen.departure(claim.uid))


async def _both(marking: Awaitable[AddressRecord], creating: Awaitable[None]) -> AddressRecord:
    """Wait for both writes even if one fails, so that the next reconcile does not race the other."""
    record, failure = await asyncio.gather(marking, creating, return_exceptions=True)
    if isinstance(record, BaseException):
        raise record
    if failure:
        raise failure
    return record


async def ensure_record_only(state: State, source: Source, claim: Claim) -> None:
    """Make sure that the address of a claim that we may not write to, if it has one, has its record."""
    if assignment := await source.existing(claim):
        record = await _ensure_record(state, claim, state.view.origin_of(claim), assignment)
        if record.block == claim.block and not claim.releasable:
            if record.is_pending:
                await homes.cover(state, claim, record, is_fresh=False)
            await _mark_bound(state, claim, record, assignment, just_committed=False)


async def refresh_shown_address(state: State, claim: Claim) -> None:
    """Read the IPAddress that the claim shows, if the cache lacks it and no record vouches for the annotation."""
    name, addresses = claim.address_name, state.addresses[claim.KIND]
    if name and addresses.get(claim.namespace, name) is None:
        records = state.view.records.of(claim)
        if not any(record.block == claim.block and not record.is_pending for record in records):
            await addresses.refresh(claim.namespace, name)


async def _ensure_record(state: State, claim: Claim, origin: PoolKey, assignment: Assignment) -> AddressRecord:
    """Return the record of this one address, naming this claim. If another has it, report that and never renumber."""
    spec = RecordSpec.for_claim(claim, origin, _network_of(state.view, claim, origin), assignment, RecordState.PENDING)
    if not claim.address_name:
        await homes.close_for_arrivals(state, [claim, *addresses_naming(state.view, claim)])
    record = await state.store.create_or_get(spec, Cause.STEP)
    if not record.state.is_known or (record.claim != claim.key and not _passes_to(state.view, claim, record)):
        raise _conflict(claim, assignment, record)
    if record.is_pending and (
        rival := await overlapping_winner(state, record, partial(signs.are_nested, state.view, claim))
    ):
        raise _conflict(claim, assignment, rival)
    if record.claim_uid == claim.uid:
        return record

    # The record names a namesake. An address that moved away goes back only to the claim that took it.
    owns_it = any(claim.uid in address.claim_uids for address in addresses_naming(state.view, claim))
    if (
        record.state is RecordState.MOVED_AWAY
        and claim.block != record.block
        and not (owns_it or is_its_former_share(claim, record))
    ):
        raise _conflict(claim, assignment, record)
    return await pass_on(state, record, claim, replace(spec, state=RecordState.BOUND))


def _passes_to(view: View, claim: Claim, record: AddressRecord) -> bool:
    """Whether the claim may have the record of a claim of another name."""
    return signs.comes_back_with(view, claim, record) or _is_for_its_user(view, claim, record)


def _is_for_its_user(view: View, claim: Claim, record: AddressRecord) -> bool:
    """Whether the claim has taken the token of a claim of another name, so that the address's record is to follow."""
    has_its_token = any(token.address == record.block for token in view.tokens.of(claim))
    return has_its_token and view.holder_of(record) is None and machine.may_inherit(view, claim, record)


def _network_of(view: View, claim: Claim, origin: PoolKey) -> str:
    """Return the pool's network, or failing that a record's. The annotation does not decide: users can write it."""
    if pool := view.pools.get(origin):
        return pool.network
    records = view.records.by_claim[claim.key] or view.tokens.by_claim[claim.key]
    networks = {record.spec.network for record in records if record.pool == origin}
    if not networks:
        raise missing_pool(view, origin)
    return claim.binding.network if claim.binding and claim.binding.network in networks else min(networks)


def _conflict(claim: Claim, assignment: Assignment, rival: AddressRecord) -> Wait:
    return Wait(
        ADDRESS_CONFLICT,
        f"the claim has {assignment.address}, but {rival.describe(claim.namespace)}. Neither is renumbered: "
        f"replace one of the machines, or label the pools {keys.NETWORK} if their networks are separate",
        brief=True,
    )


async def _mark_bound(
    state: State, claim: Claim, record: AddressRecord, given: Assignment, just_committed: bool
) -> AddressRecord:
    if record.state is RecordState.MOVED_AWAY:
        # The claim outlived a move that had begun to delete it. Its copy may be in use, so this stays.
        return record
    if state.view.seen.departure(claim.uid) is Departure.MOVED:
        await state.store.hold(record, holds.after_a_move(record), Cause.DEPARTED)
        raise Requeue("the claim's address is being moved")
    if record.state is RecordState.BOUND:
        return await note_consumers(state, claim, await _note_start(state, claim, record, given))
    if not just_committed:
        await state.confirm_claim(claim)
    spec = RecordSpec.for_claim(claim, record.pool, record.spec.network, given, RecordState.BOUND)
    return await _give(state, record, claim, spec)


async def _note_start(state: State, claim: Claim, record: AddressRecord, given: Assignment) -> AddressRecord:
    """Write since when the claim has a record that is older than it. Format 2 passed records on with no such note."""
    is_older = (start_of(record) or "") < (claim.metadata.creation_timestamp or "")
    if is_older and claim.allocated_here and keys.SINCE not in record.metadata.annotations:
        shown = state.view.addresses.named(claim.key, given.address_name) or claim
        return await state.store.annotate(record, keys.SINCE, shown.metadata.creation_timestamp)
    return record


async def note_consumers(state: State, claim: Claim, record: AddressRecord) -> AddressRecord:
    """Have a bound record name its claim's Machine and Cluster, as far as those are known by now.

    The Cluster's UID lets the address be freed if the claim vanishes. A pause may be the start of a move, so the UID is
    taken out until the claim has been seen to outlast the pause.
    """
    if not (claim.metadata.owner_references or claim.cluster_name):
        return record
    stored, seen = record.given_to, state.view.consumers_of(claim)
    known, cluster = stored.with_news(seen), state.view.cluster(claim.namespace, seen.names.get("cluster"))
    if cluster and cluster.paused:
        known = known._replace(cluster_uid="")
    if known == stored:
        return record
    if cluster and state.clusters and known.cluster_uid != stored.cluster_uid:
        await state.clusters.confirm(cluster)
        await state.confirm_claim(claim)
    return await state.store.note(record, known)


async def pass_on(state: State, record: R, claim: Claim, spec: RecordSpec) -> R:
    """Give an earlier claim's record to the claim. If ours is the claim alive under that name, the other is gone."""
    await state.confirm_claim(claim)
    return await _give(state, record, claim, replace(spec, claim=Holder(*claim.key, claim.uid)))


async def _give(state: State, record: R, claim: Claim, spec: RecordSpec) -> R:
    view, is_bound = state.view, spec.state is RecordState.BOUND
    terms = Terms(
        clock.now(),
        # If this claim goes before it commits, the namesake's address can still be read stale.
        is_read_stale=bool(record.block) and not (is_bound or record.is_pending) and may_be_read_stale(claim),
        keepers=frozenset() if record.claim_uid == claim.uid else machine.keepers(view, record),
    )
    if not (is_bound and record.block):
        return await state.store.give(record, spec, Cause.STEP, terms)
    if any(other.block == record.block and other.state is RecordState.BOUND for other in view.records.of(claim)):
        cause = Cause.NETWORK_CHANGED
    else:
        cause = Cause.GIVEN if claim.allocated_here and not claim.address_name else Cause.ADOPTED
    shown = view.addresses.named(claim.key, spec.assignment.address_name) if cause is Cause.ADOPTED else None
    since = shown.metadata.creation_timestamp if shown and shown.block == record.block else None
    return await state.store.give(record, spec, cause, terms, view.consumers_of(claim), since)


async def overlapping_winner(
    state: State, record: AddressRecord, is_nested: Callable[[AddressRecord], bool] = lambda _: False
) -> AddressRecord | None:
    """Return a record of another size that overlaps this pending one and has the better right.

    Such records have different names, so the API server lets both exist. Each side looks at all
    records older than its own, so the younger always sees the older, and gives way. That takes no request
    unless the watch lags. It cannot be skipped where no block is known, since a lagging watch would hide the first.

    A share is no rival of an address that was given from it. `is_nested` says which records are related so.
    """
    block, network = record.block, record.spec.network
    if block is None or is_taken_share(record.claim, record.pool):
        return None
    if not await state.records.catch_up(record.revision, timeout=state.view.settings.patience):
        other_sizes = f"{keys.NETWORK}={network_slug(network)},{keys.PREFIX_LENGTH}!={block.prefix_length}"
        await state.records.refresh_all(labels=other_sizes)
    for other in state.view.records_overlapping(network, block):
        is_stronger = not other.is_pending or other.revision < record.revision
        if other.name != record.name and is_stronger and not is_nested(other):
            return other
    return None


async def _free_strays(state: State, claim: Claim, kept: AddressRecord) -> None:
    """Delete the claim's records that lost a race to be committed, or that are left in the pool's former network."""
    pool = state.view.pools.get(kept.pool)
    for record in state.view.records.of(claim):
        if record.name != kept.name and (record.block != kept.block or (pool and pool.settled)):
            await gc.discard(state, record, Cause.SUPERSEDED)
