"""Taking an address back from a claim that is being deleted, or letting it move away."""

from msgspec.structs import replace

from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.records import State, record_name
from moorage.kube import errors
from moorage.kube.timing import timestamp
from moorage.lifecycle import recording
from moorage.lifecycle.context import Context
from moorage.lifecycle.evidence import Departure
from moorage.lifecycle.outside import let_go
from moorage.lifecycle.ownership import belongs_to, is_adoptable
from moorage.lifecycle.publish import remove_address
from moorage.pools.pool import reuse_delay


async def release(context: Context, claim: Claim) -> None:
    """Outside system, IPAddress, record, then the claim's finalizer: a crash leaves the claim to try again with."""
    view = context.view
    unreleased = any(not record.state.held for record in view.records_of(claim))
    if not (claim.has_provider_finalizer or unreleased or _addresses_of(context, claim)):
        return
    if let_go.is_under_way(context, claim):
        return
    await _read_live(context, claim)
    if context.gate.pause_on(claim):
        raise errors.Stale("paused")
    moving = any(record.state is State.MOVED_AWAY for record in (*view.records_of(claim), *view.tokens_of(claim)))
    if moving or context.evidence.departure(claim.uid) is Departure.MOVED:
        await let_move(context, claim)
        return
    abandoned = await let_go.release_tokens(context, claim)
    if let_go.is_under_way(context, claim):
        return

    pool = view.pools.get(claim.pool)
    never_used = claim.allocated_here and not claim.address_name
    rest = 0 if never_used or abandoned else reuse_delay(pool)
    addresses = _addresses_of(context, claim)
    used = {claim.block, *(address.block for address in addresses)}
    for address in addresses:
        if pool and rest and address.block and address.pool == pool.key:
            # An inherited address may have no record yet, and after the next step nothing would name it.
            spec = recording.spec_for(claim, pool.network, address.assignment, State.RESTING)
            until = timestamp(seconds_ahead=rest, precise=True)
            await recording.take(context, replace(spec, until=until), address.block)
        await remove_address(context, address)
    for record in view.records_of(claim):
        if abandoned:
            await recording.hold(context, record, State.STRANDED)
        elif record.state is not State.RESTING:
            await recording.free(context, record, rest if record.block in used or not record.is_pending else 0)
    await view.claims[claim.KIND].drop_finalizers(claim, keys.CLAIM_FINALIZERS)


async def let_move(context: Context, claim: Claim) -> None:
    """The claim lives on in another cluster. Nothing is freed; the record says where it went."""
    view = context.view
    await let_go.let_tokens_move(context, claim)
    if pool := view.pools.get(claim.pool):
        for address in _addresses_of(context, claim):
            if address.block and address.pool == pool.key:
                spec = recording.spec_for(claim, pool.network, address.assignment, State.PENDING)
                await recording.take(context, spec, address.block)
    records = view.records_of(claim)
    committed = {record.block for record in records if not record.is_pending}
    for record in records:
        if record.block in committed or not committed:
            await recording.hold(context, record, State.MOVED_AWAY)
    if claim.terminating:
        await view.claims[claim.KIND].drop_finalizers(claim, keys.CLAIM_FINALIZERS)


def _addresses_of(context: Context, claim: Claim) -> list[Address]:
    return [
        address
        for address in context.view.addresses_by_claim[claim.key]
        if belongs_to(context, address, claim) or is_adoptable(context, address, claim)
    ]


async def _read_live(context: Context, claim: Claim) -> None:
    """Bring into the cache all that the claim may hold, and only then make sure of the claim.

    In that order, nothing we go on to delete can be a successor's that reused the name.
    """
    view = context.view
    pool = view.pools.get(claim.pool)
    names = {claim.address_name, claim.binding.assignment.address_name if claim.binding else claim.name}
    for name in sorted(filter(None, names)):
        await view.addresses[claim.KIND].live(claim.namespace, name)
    if claim.binding and claim.block:
        for network in sorted({claim.binding.network, pool.network if pool else claim.binding.network}):
            await view.records.live("", record_name(network, claim.block))
    await let_go.read_live(context, claim)
    # A Cluster that the cache lacks may be one that has just arrived, paused.
    for name in sorted(filter(None, {claim.cluster_name, pool.object.cluster_name if pool else None})):
        if view.clusters and not view.cluster(claim.namespace, name):
            await view.clusters.live(claim.namespace, name)
    await context.confirm_claim(claim)
