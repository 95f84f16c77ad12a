"""Takes an address back from a claim that is being deleted, or lets it move away."""

from collections.abc import Collection
from functools import partial

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.meta import Departure
from moorage.api.records import AddressRecord, RecordSpec, RecordState, record_name
from moorage.api.shares import is_given_share
from moorage.base import clock
from moorage.consumers.lineage import SET
from moorage.consumers.metal3 import may_be_read_stale
from moorage.controllers.ipam import gc
from moorage.controllers.ipam.allocator.gates import pause_on
from moorage.controllers.ipam.bind import note_consumers
from moorage.controllers.ipam.homes import signs
from moorage.controllers.ipam.homes import steps as homes
from moorage.controllers.ipam.policy import machine
from moorage.controllers.ipam.policy.gc import is_held, terms_for
from moorage.controllers.ipam.policy.ownership import addresses_of
from moorage.controllers.ipam.publish import remove_address
from moorage.controllers.ipam.source import Source
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.controllers.moves import look_for_cluster
from moorage.pools.pool import reuse_delay
from moorage.records import holds
from moorage.records.holds import Hold
from moorage.records.store import Cause, without_annotation
from moorage.runtime.outcome import Requeue


async def release(state: State, source: Source, claim: Claim) -> None:
    """Release in the outside system, then remove the IPAddress, the record, and last the claim's finalizer.

    In that order, a crash leaves the claim to try again with.
    """
    view = state.view
    unreleased = any(not record.state.held for record in view.records.of(claim))
    if not (claim.has_provider_finalizer or unreleased or addresses_of(view, claim)) or source.is_releasing(claim):
        return
    await _refresh(state, source, claim)
    if pause_on(view, claim):
        raise Requeue("paused")
    await homes.close_for_arrivals(state, [claim])
    moving = any(record.state is RecordState.MOVED_AWAY for record in (*view.records.of(claim), *view.tokens.of(claim)))
    if moving or view.seen.departure(claim.uid) is Departure.MOVED:
        await let_move(state, source, claim)
        return
    abandoned = await source.release(claim, partial(holds_after, view, claim))
    if source.is_releasing(claim):
        return
    await take_back(state, claim, abandoned=abandoned)
    # The watch may miss the deletion, and a replica may yet write the record back after a restore of etcd.
    state.note_departure(claim)
    await state.claims[claim.KIND].drop_finalizers(claim, keys.CLAIM_FINALIZERS)


async def take_back(state: State, claim: Claim, *, abandoned: bool) -> None:
    """Remove the claim's IPAddresses, and then leave each of its records with the holds that are due."""
    view = state.view
    addresses = addresses_of(view, claim)
    shown = {address.block for address in addresses}
    if may_be_read_stale(claim) or reuse_delay(view.pools.get(view.origin_of(claim))) or _is_needed(view, claim):
        # An inherited address may have no record yet, and once its IPAddress is gone nothing would name it.
        await _record_addresses(state, claim, RecordState.BOUND)
    for record in view.records.of(claim):
        if record.state is RecordState.BOUND and _running(view, claim, frozenset()):
            # The hold ends only once this Machine has been read, and for that the record must name it.
            await note_consumers(state, claim, record)
    await homes.keep_for_reuse(state, claim)
    await homes.note_release_in_a_share(state, claim)
    for address in addresses:
        await remove_address(state, address)
    for record in view.records.of(claim):
        if abandoned:
            terms = terms_for(view, record, clock.now())._replace(is_in_place=False)
            await gc.leave(state, record, holds.left_by(None, record, terms), Cause.ABANDONED)
        elif token := next(
            (one for one in view.tokens.of(claim) if one.address == record.block and is_held(one)), None
        ):
            await gc.leave(state, record, holds.shared_with(token, record), Cause.DEPARTED)
        elif not _is_released(record):
            due = holds_after(view, claim, _as_its_token_was_judged(view, claim, record), shown)
            await gc.leave(state, record, due, Cause.DEPARTED)


def _as_its_token_was_judged(view: View, claim: Claim, record: AddressRecord) -> AddressRecord:
    """Drop the mark of a write-back if the outside system has taken the address back. No grace can keep it then."""
    tokens = view.tokens.of(claim)
    is_taken_back = any(token.address == record.block and token.state is RecordState.RELEASED for token in tokens)
    return without_annotation(record, keys.LOST_IN_RESTORE) if is_taken_back else record


def holds_after(view: View, claim: Claim, record: AddressRecord, shown: Collection[Block | None] = ()) -> list[Hold]:
    """Return the holds that the claim's release leaves on a record. `shown` has the addresses of its IPAddresses."""
    if record.block == claim.block and signs.may_be_a_copy(view, claim):
        return holds.after_a_move(record)
    was_shown = record.address in (claim.block, *shown) or not record.is_pending
    never_used = not claim.address_name and (claim.allocated_here or holds.is_taken_from_a_machine(record))
    never_used = never_used and not _may_be_listed_elsewhere(record)
    terms = terms_for(view, record, clock.now())
    terms = terms._replace(
        is_read_stale=was_shown and may_be_read_stale(claim), running=_running(view, claim, terms.keepers)
    )
    return holds.left_by(Departure.DELETED if was_shown and not never_used else Departure.UNUSED, record, terms)


def _may_be_listed_elsewhere(record: AddressRecord) -> bool:
    """Whether the record is a bound share's. `moorage share` goes by that, and does not wait for the claim's status."""
    return is_given_share(record.claim) and not record.is_pending


def _running(view: View, claim: Claim, recorded: frozenset[str]) -> frozenset[str]:
    """Return the keepers that still exist. An address set has waited for its own, or a person has told it not to."""
    lineage = view.lineage_of(claim)
    return frozenset() if lineage.owner(SET) else machine.running(view, recorded | lineage.keepers)


def _is_needed(view: View, claim: Claim) -> bool:
    """Whether a machine may still have an address of the claim's, whether or not that has a record."""
    pool, blocks = view.pools.get(view.origin_of(claim)), (address.block for address in addresses_of(view, claim))
    is_in_use = pool is not None and any(block and view.index.users(pool.network, block) for block in blocks)
    return is_in_use or bool(_running(view, claim, frozenset()))


def _is_released(record: AddressRecord) -> bool:
    """Whether an earlier attempt has left the record with its holds."""
    return record.state in (RecordState.RESTING, RecordState.ORPHANED)


async def let_move(state: State, source: Source, claim: Claim) -> None:
    """Let a claim go that lives on in another cluster. Nothing is freed; the record says that it moved away."""
    await source.let_move(claim)
    await _record_addresses(state, claim, RecordState.PENDING)
    own = state.view.records.of(claim)
    committed = {record.block for record in own if not record.is_pending}
    for record in own:
        if record.block in committed or not committed:
            await state.store.hold(record, holds.after_a_move(record), Cause.DEPARTED)
    if claim.terminating:
        await state.claims[claim.KIND].drop_finalizers(claim, keys.CLAIM_FINALIZERS)


async def _record_addresses(state: State, claim: Claim, initial: RecordState) -> None:
    """Make a record for each of the claim's IPAddresses that has none."""
    pool = state.view.pools.get(state.view.origin_of(claim))
    await homes.close_for_arrivals(state, [claim, *addresses_of(state.view, claim)])
    for address in addresses_of(state.view, claim):
        if pool and address.block and address.named_pool == pool.key:
            spec = RecordSpec.for_claim(claim, pool.key, pool.network, address.assignment, initial)
            await state.store.create_or_get(spec, Cause.STEP)


async def _refresh(state: State, source: Source, claim: Claim) -> None:
    """Bring into the cache all that the claim may hold, and only then make sure of the claim.

    In that order, nothing we go on to delete can be a successor's that reused the name.
    """
    pool = state.view.pools.get(state.view.origin_of(claim))
    names = {claim.address_name, claim.binding.assignment.address_name if claim.binding else claim.name}
    for name in sorted(filter(None, names)):
        await state.addresses[claim.KIND].refresh(claim.namespace, name)
    if claim.binding and claim.block:
        for network in sorted({claim.binding.network, pool.network if pool else claim.binding.network}):
            await state.records.refresh("", record_name(network, claim.block))
    await source.refresh(claim)
    # A cache can show that a Machine exists, but never that it is gone.
    await state.consumers.read_owners(claim)
    await state.consumers.read_set(claim.namespace, state.view.consumers_of(claim).address_set)
    await look_for_cluster(claim, state.clusters)
    if pool:
        await look_for_cluster(pool.object, state.clusters)
    await state.confirm_claim(claim)
