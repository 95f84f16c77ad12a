"""Showing a committed address: the IPAddress first, then the status that points at it."""

import structlog

from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.reasons import ADDRESS_CONFLICT, ALLOCATION_FAILED, RELEASE_BLOCKED
from moorage.api.records import AddressRecord, State
from moorage.api.references import Assignment
from moorage.kube import errors
from moorage.kube.objects import Json, KubeObject, OwnerReference, Resource
from moorage.lifecycle.context import Context, confirm
from moorage.lifecycle.ownership import belongs_to, is_leftover
from moorage.lifecycle.waiting import Waiting

log = structlog.get_logger()


async def publish(
    context: Context, claim: Claim, record: AddressRecord, assignment: Assignment, just_committed: bool
) -> bool:
    """True once the claim shows the address."""
    view = context.view
    addresses, dialect = view.addresses[claim.KIND], view.dialects[claim.KIND]
    status = dialect.bound_status(claim, assignment)
    await clear_the_way(context, claim, assignment)
    address = addresses.get(claim.namespace, assignment.address_name)

    if address is None:
        if (delay := _delay_before_recreating(context, claim, record, just_committed)) > 0:
            context.claim_queue.add_after(claim.key, delay)
            return False
        if not just_committed:
            await confirm(view.records, record)
            await context.confirm_claim(claim)
        metadata = {
            "namespace": claim.namespace,
            "name": assignment.address_name,
            **_marks(context, claim, None),
        }
        manifest = dialect.addresses.manifest(metadata, spec=dialect.address_spec(claim, assignment))
        created = await addresses.create_or_get(manifest)
        if claim.uid not in created.claim_uids or created.block != record.block:
            raise errors.Stale(f"{created.label} exists already")
    elif address.marked:
        return False
    elif repairs := _marks(context, claim, address):
        if not just_committed:
            await context.confirm_claim(claim)
        await addresses.patch(address, {"metadata": repairs})
    elif status:
        await confirm(addresses, address)

    context.evidence.address_is_back(claim.uid)
    if status:
        await view.claims[claim.KIND].patch_status(claim, status)
        verb = "given" if claim.allocated_here else "adopted"
        log.info(f"address {verb}", address=str(record.block), claim=str(claim.key), pool=str(claim.pool))
    return True


async def clear_the_way(context: Context, claim: Claim, assignment: Assignment) -> None:
    """Deal with an IPAddress that has the name this assignment needs, but is not the claim's for it."""
    address = context.view.addresses[claim.KIND].get(claim.namespace, assignment.address_name)
    if address is None:
        return
    ours = belongs_to(context, address, claim)
    if ours and address.block == assignment.block(claim.pool):
        return
    if not ours and address.claim == claim.key and is_leftover(context, address):
        await context.confirm_claim(claim)
        await remove_address(context, address)
        return

    context.blocked_by_address[claim.key] = address.name
    says = f"{address.label} says {address.assignment.address}"
    if ours:
        advice = f"Delete the IPAddress, or remove the annotation {keys.BINDING} to follow it"
        raise Waiting(ADDRESS_CONFLICT, f"the claim has {assignment.address}, but its {says}. {advice}")
    advice = "Delete it if no machine uses that address"
    if address.claim == claim.key and address.pool == claim.pool and not claim.binding:
        advice += f", or annotate the claim {keys.REQUESTED_ADDRESS}={address.block} to take it over"
    message = f"the name is taken: {says}, from {address.pool}, for another claim ({address.claim.name}). {advice}"
    raise Waiting(ALLOCATION_FAILED, message, brief=True)


async def remove_address(context: Context, address: Address) -> None:
    addresses = context.view.addresses[address.CLAIM_KIND]
    # Deleted first: a finalizer cannot be put back on a terminating object by an operator that lags.
    remaining = address if address.terminating else await addresses.delete(address)
    if remaining:
        remaining = await addresses.drop_finalizers(remaining, keys.ADDRESS_FINALIZERS)
    if remaining and (finalizers := remaining.metadata.finalizers):
        message = f"{address.label} cannot go until its finalizers are removed: {', '.join(finalizers)}"
        raise Waiting(RELEASE_BLOCKED, message, brief=True)


def _delay_before_recreating(context: Context, claim: Claim, record: AddressRecord, just_committed: bool) -> float:
    """A move deletes the address before it marks the claim, and we may have missed the address's mark."""
    evidence = context.evidence
    vanished = claim.address_name and not (just_committed or evidence.address_was_deleted(claim.uid))
    if vanished or record.state is State.MOVED_AWAY:
        return context.settings.arrival_quiet - evidence.address_missing_for(claim.uid)
    return 0


def _marks(context: Context, claim: Claim, address: Address | None) -> Json:
    """The labels, annotations, owners and finalizers that the claim's IPAddress lacks."""
    marks = context.view.marks_for(claim)
    labels = context.view.address_labels(claim)
    if address is not None:
        # The claim's other labels are copied once, at creation.
        labels = {name: value for name, value in labels.items() if name == keys.CLUSTER_NAME}
    wanted = {
        "labels": labels | {keys.INSTALLATION: context.installation},
        "annotations": {keys.CLAIM_UID: claim.uid},
    }
    if address is None:
        owners = _owners(context, claim, ())
        return wanted | {
            "ownerReferences": [o.to_json() for o in owners],
            "finalizers": [marks.address_finalizer],
        }

    metadata = address.metadata
    lacking: Json = {
        part: values for part, values in wanted.items() if not values.items() <= getattr(metadata, part).items()
    }
    owners = _owners(context, claim, metadata.owner_references)
    if len(owners) != len(metadata.owner_references) or any(o not in metadata.owner_references for o in owners):
        lacking["ownerReferences"] = [owner.to_json() for owner in owners]
    if marks.address_finalizer not in metadata.finalizers and not address.terminating:
        lacking["finalizers"] = [*metadata.finalizers, marks.address_finalizer]
    return lacking


def _owners(context: Context, claim: Claim, present: tuple[OwnerReference, ...]) -> list[OwnerReference]:
    strong = context.view.marks_for(claim).claim_controls_address

    def reference(resource: Resource[KubeObject], owner: KubeObject, controller: bool) -> OwnerReference:
        flags = (controller, True) if strong else (None, None)
        return OwnerReference(resource.api_version, resource.kind, owner.name, owner.uid, *flags)

    pool = context.view.pools.get(claim.pool)
    # The garbage collector takes a dying pool off the list. Putting it back would start a fight.
    usable_pool = pool if pool and not pool.object.terminating else None
    replaced = {claim.KIND, claim.pool.kind} if usable_pool else {claim.KIND}
    others = [owner for owner in present if owner.kind not in replaced]
    uncontrolled = not any(owner.controller for owner in others)
    owners = [reference(context.view.dialects[claim.KIND].claims, claim, uncontrolled)]
    if usable_pool:
        owners.append(reference(usable_pool.kind.resource, usable_pool.object, False))
    return owners + others
