"""The writes to a claim and its IPAddress: the commit, then the IPAddress, then the status that points at it."""

from msgspec.structs import replace

from moorage.api import keys
from moorage.api.claims import Address, Claim, MemberNote
from moorage.api.reasons import ADDRESS_CONFLICT, ALLOCATION_FAILED, NAME_IS_TAKEN, RELEASE_BLOCKED
from moorage.api.records import AddressRecord, RecordState
from moorage.api.references import Assignment
from moorage.controllers.ipam.policy.ownership import belongs_to, is_leftover
from moorage.controllers.ipam.state import ADDRESS, State
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.ipam.view import View
from moorage.kube.objects import Json, KubeObject, OwnerReference, Resource
from moorage.runtime.outcome import Requeue, Wait


async def commit(state: State, claim: Claim, annotations: dict[str, str]) -> Claim:
    """Add the finalizer and these annotations, if the claim is still as we judged it. Returns it if it has them."""
    finalizer, finalizers = state.view.installed.conventions_for(claim).claim_finalizer, claim.metadata.finalizers
    if annotations.items() <= claim.metadata.annotations.items() and finalizer in finalizers:
        return claim
    metadata = {"finalizers": list(dict.fromkeys((*finalizers, finalizer))), "annotations": annotations}
    return await state.claims[claim.KIND].patch(claim, {"metadata": metadata})


def delay_before_recreating(
    state: State, claim: Claim, record: AddressRecord, assignment: Assignment, just_committed: bool
) -> float:
    """Return how long to leave a missing IPAddress missing.

    A move deletes the address before it marks the claim, and we may have missed the address's mark.
    """
    if state.addresses[claim.KIND].get(claim.namespace, assignment.address_name):
        return 0
    vanished = claim.address_name and not (just_committed or state.deletions.departure(claim.uid, ADDRESS))
    if vanished or record.state is RecordState.MOVED_AWAY:
        return max(0, state.view.settings.arrival_quiet - state.deletions.missing_for(claim.uid, ADDRESS))
    return 0


async def show(state: State, claim: Claim, record: AddressRecord, assignment: Assignment, just_committed: bool) -> bool:
    """Create or mend the IPAddress, and point the claim's status at it. False if a move is taking it away."""
    addresses = state.addresses[claim.KIND]
    address = addresses.get(claim.namespace, assignment.address_name)
    if address is None:
        if not just_committed:
            await state.records.confirm(record)
            await state.confirm_claim(claim)
        await create_address(state, claim, record, assignment)
    elif address.marked_for_move:
        return False
    elif repairs := _lacking(state.view, claim, assignment, address):
        if not just_committed:
            await state.confirm_claim(claim)
        await addresses.patch(address, {"metadata": repairs})
    elif state.view.installed.dialect_of[claim.KIND].bound_status(claim, assignment):
        await addresses.confirm(address)
    await set_status(state, claim, assignment)
    return True


async def create_address(state: State, claim: Claim, record: AddressRecord, assignment: Assignment) -> None:
    dialect = state.view.installed.dialect_of[claim.KIND]
    metadata = {"namespace": claim.namespace, "name": assignment.address_name} | _lacking(state.view, claim, assignment)
    manifest = dialect.addresses.manifest(metadata, spec=dialect.address_spec(claim, assignment))
    created = await state.addresses[claim.KIND].create_or_get(manifest)
    if claim.uid not in created.claim_uids or created.block != record.block:
        raise Requeue(f"{created.label} exists already")


async def set_status(state: State, claim: Claim, assignment: Assignment) -> None:
    state.deletions.is_back(claim.uid, ADDRESS)
    if status := state.view.installed.dialect_of[claim.KIND].bound_status(claim, assignment):
        await state.claims[claim.KIND].patch_status(claim, status)


async def resolve_name_collision(state: State, claim: Claim, assignment: Assignment) -> None:
    """Remove, or else wait for, an IPAddress that has the name this assignment needs but is not the claim's for it."""
    address = state.addresses[claim.KIND].get(claim.namespace, assignment.address_name)
    if address is None:
        return
    ours, pool = belongs_to(state.view, address, claim), claim.named_pool
    # A block's IPAddress may have lost the annotation that marks it as one. `show` puts that back.
    if ours and replace(address.assignment, is_block=assignment.is_block).block(pool) == assignment.block(pool):
        return
    if not ours and address.claim == claim.key and is_leftover(state.view, address):
        await state.confirm_claim(claim)
        await remove_address(state, address)
        return

    says = f"{address.label} says {address.assignment.address}"
    if ours:
        advice = f"See which of the two its machine uses. If the IPAddress's, remove the annotation {keys.BINDING}"
        advice += f"; if neither or the claim's, have moorage doctor -n {claim.namespace} look at the IPAddress"
        message = f"the claim has {assignment.address}, but its {says}. {advice}"
        raise Wait(ADDRESS_CONFLICT, message, topics=[(Topic.ADDRESS_NAME, address.object_key)])
    advice = f"A machine may be using that address, so run moorage doctor -n {claim.namespace}"
    if address.claim == claim.key and address.named_pool == claim.named_pool and not claim.binding:
        advice += f". If it is this claim's, annotate the claim {keys.REQUESTED_ADDRESS}={address.block}"
    taken = f"{NAME_IS_TAKEN}: {says}, from {address.named_pool}, for another claim ({address.claim.name})"
    raise Wait(ALLOCATION_FAILED, f"{taken}. {advice}", brief=True, topics=[(Topic.ADDRESS_NAME, address.object_key)])


async def remove_address(state: State, address: Address) -> None:
    addresses = state.addresses[address.CLAIM_KIND]
    # Deleted first: a finalizer cannot be put back on a terminating object by an operator that lags.
    remaining = address if address.terminating else await addresses.delete(address)
    if remaining:
        remaining = await addresses.drop_finalizers(remaining, keys.ADDRESS_FINALIZERS)
    if remaining and (finalizers := remaining.metadata.finalizers):
        message = f"{address.label} cannot go until its finalizers are removed: {', '.join(finalizers)}"
        raise Wait(RELEASE_BLOCKED, message, brief=True)


def _lacking(view: View, claim: Claim, assignment: Assignment, address: Address | None = None) -> Json:
    """Return the labels, annotations, owners and finalizers that the claim's IPAddress lacks."""
    finalizer = view.installed.conventions_for(claim).address_finalizer
    labels = view.installed.pool_kinds[claim.named_pool.group_kind].address_labels(claim)
    if address is not None:
        # The claim's other labels are copied once, at creation.
        labels = {name: value for name, value in labels.items() if name == keys.CLUSTER_NAME}
    length = {keys.PREFIX_LENGTH: str(assignment.prefix)} if assignment.is_block else {}
    member = {keys.MEMBER: MemberNote.of(claim.key, claim.member).encode()} if claim.member else {}
    wanted = {
        "labels": labels | {keys.INSTALLATION: view.installation},
        "annotations": {keys.CLAIM_UID: claim.uid} | length | member,
    }
    if address is None:
        wanted["annotations"] |= _arrival_note(view, claim)
        return wanted | {"ownerReferences": [o.to_json() for o in _owners(view, claim, ())], "finalizers": [finalizer]}

    metadata = address.metadata
    lacking: Json = {
        part: values for part, values in wanted.items() if not values.items() <= getattr(metadata, part).items()
    }
    owners = _owners(view, claim, metadata.owner_references)
    if len(owners) != len(metadata.owner_references) or any(o not in metadata.owner_references for o in owners):
        lacking["ownerReferences"] = [owner.to_json() for owner in owners]
    if finalizer not in metadata.finalizers and not address.terminating:
        lacking["finalizers"] = [*metadata.finalizers, finalizer]
    if lacking and (note := _arrival_note(view, claim, address)):
        lacking["annotations"] = wanted["annotations"] | note
    return lacking


def _arrival_note(view: View, *users: Claim | Address) -> dict[str, str]:
    """Return the annotation that still shows an arrival once the claim is served. It is worth no write of its own."""
    uids = [user.uid for user in users if user.uid in view.seen.arrived]
    return {keys.ARRIVED: ",".join(uids)} if uids else {}


def _owners(view: View, claim: Claim, present: tuple[OwnerReference, ...]) -> list[OwnerReference]:
    strong = view.installed.conventions_for(claim).claim_controls_address

    def reference(resource: Resource[KubeObject], owner: KubeObject, controller: bool) -> OwnerReference:
        flags = (controller, True) if strong else (None, None)
        return OwnerReference(resource.api_version, resource.kind, owner.name, owner.uid, *flags)

    pool = view.pools.get(claim.named_pool)
    # The garbage collector takes a dying pool off the list. Putting it back would start a fight.
    usable_pool = pool if pool and not pool.object.terminating else None
    replaced = {claim.KIND, claim.named_pool.kind} if usable_pool else {claim.KIND}
    others = [owner for owner in present if owner.kind not in replaced]
    uncontrolled = not any(owner.controller for owner in others)
    owners = [reference(view.installed.dialect_of[claim.KIND].claims, claim, uncontrolled)]
    if usable_pool:
        owners.append(reference(usable_pool.kind.resource, usable_pool.object, False))
    return owners + others
