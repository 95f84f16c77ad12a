"""Giving back what nobody holds."""

from moorage.api import keys
from moorage.api.records import RecordState
from moorage.audit import kinds
from moorage.audit.remedies import DeleteOutside, DropClaim, Free, TakeBack
from moorage.records.store import Cause, RecordStore
from moorage.repair.repairer import Changed, Repairer


async def free(repairer: Repairer, remedy: Free) -> str:
    """Free an address in the operator's order: outside system, IPAddress, record. The next audit finds any rest."""
    claim_kind = kinds.CLAIMS[remedy.claim.kind]
    claims = await repairer.mapper.find(claim_kind, kinds.MODELS[claim_kind])
    # A claim that has come back since may be about to take the address. If it has, a precondition fails.
    namesake = await repairer.client.get(claims, remedy.claim.namespace, remedy.claim.name)
    if (namesake and namesake.revision) != (remedy.namesake and remedy.namesake.revision):
        raise Changed(f"{remedy.claim} has come back or changed")

    store = RecordStore.uncached(repairer.client)
    if token := remedy.token:
        await repairer.save(token)
        await store.update_token(token, RecordState.RELEASING, Cause.BY_HAND)
        return "Moorage releases it in the outside system, and then frees it"
    if remedy.record:
        await repairer.require_unchanged(remedy.record)
    if remedy.address and (kept := await repairer.delete(remedy.address, keys.ADDRESS_FINALIZERS)):
        return f"its provider has yet to remove {', '.join(kept.metadata.finalizers)}"
    if remedy.record:
        await repairer.save(remedy.record)
        await store.delete(remedy.record, Cause.BY_HAND)
    return ""


async def drop_claim(repairer: Repairer, remedy: DropClaim) -> str:
    kept = await repairer.delete(remedy.claim, frozenset(remedy.claim.consumer_finalizers))
    return "its provider now releases the address" if kept else ""


async def take_back(repairer: Repairer, remedy: TakeBack) -> str:
    """Delete a share's claim, with the annotation without which its block would stay held."""
    await repairer.save(remedy.claim)
    returned = {"metadata": {"annotations": {keys.RETURNED: "true"}}}
    claims = await repairer.resource_of(remedy.claim)
    claim = await repairer.client.patch(claims, remedy.claim, returned)
    return "Moorage now frees it" if await repairer.client.delete(claims, claim) else ""


async def delete_outside(repairer: Repairer, remedy: DeleteOutside) -> str:
    """Delete a stray resource. Where the system has conditional writes, one that was attached since is kept."""
    allocation = remedy.allocation
    repairer.backup.save(
        {"outside": {"id": allocation.id, "address": str(allocation), "description": remedy.description}}
    )
    await remedy.connection.release(allocation)
    return ""
