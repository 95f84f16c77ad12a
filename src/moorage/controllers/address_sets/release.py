"""Releases a set's addresses, once there is evidence that the machine no longer uses them."""

from collections.abc import Iterable

import structlog

from moorage.api import keys, reasons
from moorage.api.address_sets import AddressSet, part_note, set_named_by
from moorage.api.claims import Claim
from moorage.controllers.address_sets import claims, parts, secret
from moorage.controllers.address_sets.listers import POLL_SECONDS, Listers
from moorage.controllers.address_sets.targets import cluster, host
from moorage.controllers.moves import look_for_cluster
from moorage.kube import errors
from moorage.kube.discovery import RestMapper
from moorage.kube.objects import KubeObject, ObjectKey, OwnerReference, unblock_owners
from moorage.runtime.outcome import Requeue, Wait

log = structlog.get_logger()


async def release_unless_kept(listers: Listers, address_set: AddressSet) -> Wait | None:
    """Release a deleted set's addresses, or return why it keeps them."""
    owners = address_set.metadata.owner_references
    if unblocking := unblock_owners(address_set):
        # Otherwise an owner that is deleted in the foreground and its set would wait for each other.
        await listers.sets.patch(address_set, unblocking)
        return None
    if "orphan" in address_set.metadata.finalizers:
        return None
    notes = (part_note(each) for each in listers.claims_by_set[address_set.object_key] if parts.owns(address_set, each))
    former = {owner.uid: owner for note in notes if note for owner in note.kept_for}
    users = owners or former.values() or await cluster.user_of(listers, address_set)
    if wait := await _wait_for_owners(listers, address_set, users):
        return wait

    # Read before the set is made sure of, so that nothing we go on to delete can be a restored successor's.
    names = {address_set.claim_name(name) for name in (*address_set.entries, *address_set.rendered)}
    for name in sorted(names):
        if (cached := listers.claims.get(address_set.namespace, name)) is None or not parts.owns(address_set, cached):
            await listers.claims.refresh(address_set.namespace, name)
    own = [claim for claim in listers.claims_by_set[address_set.object_key] if parts.belongs_to(address_set, claim)]
    existing = await secret.read_for_release(listers, address_set)
    await look_for_cluster(address_set, listers.clusters)
    await listers.sets.confirm(address_set)
    if listers.pause_on(address_set):
        raise Requeue("paused")

    # Whatever could boot a machine goes before the addresses do.
    if address_set.is_flagged(keys.RELEASE):
        await host.unwire(listers, address_set)
    await secret.remove(listers, address_set, existing)
    for claim in own:
        if not claim.marked_for_move:
            await claims.delete(listers.claims, claim)
    await listers.sets.drop_finalizers(address_set, parts.FINALIZERS)
    log.info("address set released", set=str(address_set))
    return None


async def reconcile_leftover(listers: Listers, key: ObjectKey) -> float | None:
    """Take a set's finalizer off a deleted claim whose set is gone, once the set's owners are gone too."""
    claim = listers.claims.get(*key)
    if claim is None or not (parts.is_leftover(claim) and listers.settings.selects(claim)):
        return None
    if not claim.marked_for_move:
        if listers.pause_on(claim) or listers.set_of(claim):
            return None
        if set_key := set_named_by(claim):
            await listers.sets.refresh(*set_key)
        if listers.set_of(claim):
            return None
        note = part_note(claim)
        if wait := await _wait_for_owners(listers, claim, note.kept_for if note else ()):
            await listers.claims.warn(claim, "AddressHeld", wait.explanation.message)
            return wait.retry_after
    await listers.claims.drop_finalizers(claim, parts.FINALIZERS)
    return None


async def _wait_for_owners(listers: Listers, kept: AddressSet | Claim, owners: Iterable[OwnerReference]) -> Wait | None:
    """Return a Wait while an owner may exist. The cache can show that one does, but never that it is gone."""
    if kept.is_flagged(keys.RELEASE):
        return None
    for owner in owners:
        try:
            found = listers.owner(kept.namespace, owner) or await _read_owner(listers, kept.namespace, owner)
        except (errors.Refused, errors.UnknownKind) as error:
            return _kept(kept, f"since Moorage cannot tell whether {owner} is gone: {error}", POLL_SECONDS)
        if found and found.uid == owner.uid:
            return _kept(kept, f"until {owner} is gone", None if listers.informer_for(owner) else POLL_SECONDS)
    return None


def _kept(kept: AddressSet | Claim, until: str, retry_after: float | None) -> Wait:
    if isinstance(kept, AddressSet):
        message = f"the set is deleted, but keeps its addresses {until}. If no machine uses them"
    else:
        message = f"the claim's address set is gone, and it keeps its address {until}. If no machine uses it"
    return Wait(reasons.DELETING, f"{message}, annotate it {keys.RELEASE}=true", failure=False, retry_after=retry_after)


async def _read_owner(listers: Listers, namespace: str, owner: OwnerReference) -> KubeObject | None:
    if cache := listers.informer_for(owner):
        return await cache.refresh(namespace, owner.name)
    resource = await RestMapper(listers.client).find(owner.group_kind, KubeObject)
    return await listers.client.get(resource, namespace, owner.name)
