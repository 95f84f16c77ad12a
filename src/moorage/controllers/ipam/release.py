"""Takes an address back from a claim that is being deleted, or lets it move away."""

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.meta import Departure
from moorage.api.records import RecordState, record_name
from moorage.controllers.ipam.policy.in_use import needs_stale_read_window
from moorage.controllers.ipam.policy.ownership import addresses_of
from moorage.controllers.ipam.policy.readiness import pause_on
from moorage.controllers.ipam.publish import remove_address
from moorage.controllers.ipam.records import RecordWriter, spec_for
from moorage.controllers.ipam.sources.source import Source
from moorage.controllers.ipam.state import State
from moorage.controllers.moves import look_for_cluster
from moorage.pools.pool import reuse_delay
from moorage.runtime.outcome import Requeue


async def release(state: State, records: RecordWriter, source: Source, claim: Claim) -> None:
    """Release in the outside system, then remove the IPAddress, the record, and last the claim's finalizer.

    In that order, a crash leaves the claim to try again with.
    """
    unreleased = any(not record.state.held for record in state.records_of(claim))
    if not (claim.has_provider_finalizer or unreleased or addresses_of(state, claim)) or source.is_releasing(claim):
        return
    await _refresh(state, source, claim)
    if pause_on(state, claim):
        raise Requeue("paused")
    moving = any(each.state is RecordState.MOVED_AWAY for each in (*state.records_of(claim), *state.tokens_of(claim)))
    if moving or state.deletions.departure(claim.uid) is Departure.MOVED:
        await let_move(state, records, source, claim)
        return
    abandoned = await source.release(claim)
    if source.is_releasing(claim):
        return

    pool = state.pools.get(state.origin_of(claim))
    never_used = claim.allocated_here and not claim.address_name
    rest = 0 if never_used or abandoned else reuse_delay(pool)
    window = state.settings.stale_read_window if needs_stale_read_window(claim) else 0
    addresses = addresses_of(state, claim)
    used = {claim.block, *(address.block for address in addresses)}
    for address in addresses:
        if pool and (rest or window) and address.block and address.named_pool == pool.key:
            # An inherited address may have no record yet, and after the next step nothing would name it.
            spec = spec_for(claim, pool.key, pool.network, address.assignment, RecordState.BOUND)
            await records.create_or_get(spec, address.block)
        await remove_address(state, address)
    for record in state.records_of(claim):
        if abandoned:
            await records.hold(record, RecordState.STRANDED)
        elif record.state is not RecordState.RESTING:
            was_shown = record.block in used or not record.is_pending
            is_exposed = was_shown or keys.REUSABLE_AT in record.metadata.annotations
            await records.free(record, (was_shown and rest) or None, window if is_exposed else 0)
    await state.claims[claim.KIND].drop_finalizers(claim, keys.CLAIM_FINALIZERS)


async def let_move(state: State, records: RecordWriter, source: Source, claim: Claim) -> None:
    """Let a claim go that lives on in another cluster. Nothing is freed; the record says that it moved away."""
    await source.let_move(claim)
    if pool := state.pools.get(state.origin_of(claim)):
        for address in addresses_of(state, claim):
            if address.block and address.named_pool == pool.key:
                spec = spec_for(claim, pool.key, pool.network, address.assignment, RecordState.PENDING)
                await records.create_or_get(spec, address.block)
    own = state.records_of(claim)
    committed = {record.block for record in own if not record.is_pending}
    for record in own:
        if record.block in committed or not committed:
            await records.hold(record, RecordState.MOVED_AWAY)
    if claim.terminating:
        await state.claims[claim.KIND].drop_finalizers(claim, keys.CLAIM_FINALIZERS)


async def _refresh(state: State, source: Source, claim: Claim) -> None:
    """Bring into the cache all that the claim may hold, and only then make sure of the claim.

    In that order, nothing we go on to delete can be a successor's that reused the name.
    """
    pool = state.pools.get(state.origin_of(claim))
    names = {claim.address_name, claim.binding.assignment.address_name if claim.binding else claim.name}
    for name in sorted(filter(None, names)):
        await state.addresses[claim.KIND].refresh(claim.namespace, name)
    if claim.binding and claim.block:
        for network in sorted({claim.binding.network, pool.network if pool else claim.binding.network}):
            await state.records.refresh("", record_name(network, claim.block))
    await source.refresh(claim)
    for each in (claim, pool.object) if pool else (claim,):
        await look_for_cluster(each, state.clusters)
    await state.confirm_claim(claim)
