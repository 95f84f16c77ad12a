"""Creates and repairs the claim for one entry of a set, and reads its address."""

from typing import NamedTuple, NoReturn

from msgspec.structs import replace

from moorage.addresses import parse_address, subnet_of
from moorage.api import keys, reasons
from moorage.api.address_sets import AddressSet, Rendered, part_note, same_address
from moorage.api.claims import Address, Claim, MemberNote
from moorage.api.meta import Departure
from moorage.api.references import ClaimKey, PoolRef
from moorage.controllers.address_sets import parts
from moorage.controllers.address_sets.state import State
from moorage.controllers.moves import look_for_cluster
from moorage.kube.objects import Json
from moorage.runtime.informer import Informer
from moorage.runtime.outcome import Requeue, Wait

_CANNOT_BE_HAD = (reasons.ALLOCATION_FAILED, reasons.POOL_EXHAUSTED, reasons.ADDRESS_CONFLICT, reasons.ADDRESS_LOST)


class Slot(NamedTuple):
    """An address that a set wants, or has rendered and must keep."""

    name: str
    pool_ref: PoolRef
    requested: str | None = None
    requested_length: int | None = None
    rendered: Rendered | None = None

    @property
    def prefix_length(self) -> str | None:
        """The length of the block that it is, as a claim's annotation spells it."""
        length = self.rendered.prefix_length if self.rendered else self.requested_length
        return str(length) if length else None

    @property
    def wanted(self) -> str | None:
        return self.rendered.address if self.rendered else self.requested

    @property
    def changes_pool(self) -> bool:
        return self.rendered is not None and self.rendered.replaces is not None


async def ensure(state: State, address_set: AddressSet, slot: Slot) -> Rendered:
    """Create or repair the slot's claim, and return its address from the cache. Call `read_live` before using it."""
    claim = state.claims.get(address_set.namespace, address_set.claim_name(slot.name))
    claim = claim or await _make(state, address_set, slot)
    if not parts.belongs_to(address_set, claim):
        message = (
            f"IPAddressClaim {claim.name} {parts.whose(claim)}; the set makes its own once that is gone. "
            "Do not delete it while a machine uses its address"
        )
        raise _conflict(slot, message) if slot.rendered else _brief_wait(reasons.CLAIM_NOT_OWNED, message)
    if claim.marked_for_move:
        raise _moved(claim.name)
    if repairs := _repairs(address_set, claim, in_use=slot.rendered is not None):
        await state.sets.confirm(address_set)
        claim = await state.claims.patch(claim, {"metadata": repairs})

    if _is_left_behind(claim, slot):
        await _start_over(state, address_set, claim, slot)
    if claim.terminating and slot.rendered and parts.is_protected(claim) and await _may_have(state, claim, slot):
        raise Wait(
            reasons.CLAIM_TERMINATING,
            f"IPAddressClaim {claim.name} was deleted, and the set's finalizer keeps {slot.wanted} for the machine. "
            f"Leave the finalizer {keys.ADDRESS_SET} on while a machine uses that address. "
            "Once none does, remove it to have the claim made again",
        )
    if claim.terminating or (slot.rendered is None and _is_outdated(claim, slot)):
        await _start_over(state, address_set, claim, slot)
    address = _address_shown_by(state, claim)
    if address is None:
        raise _unbound(state, address_set, claim, slot)
    state.deletions.is_back(address_set.uid, _address_part(claim))
    given = address.assignment
    if slot.wanted and not same_address(given.address, slot.wanted):
        # It does not ask for the address if a slow writer made it, or if it was restored and then renumbered.
        if claim.metadata.annotations.get(keys.REQUESTED_ADDRESS) != slot.wanted:
            await state.addresses.confirm(address)
            await _start_over(state, address_set, claim, slot)
        raise _conflict(
            slot, f"IPAddressClaim {claim.name} asked {claim.named_pool} for it and was given {given.address}"
        )
    member = address.member or claim.member
    if not (slot.rendered or member) and claim.pool_ref.is_a_group:
        raise _brief_wait(reasons.WAITING_FOR_ADDRESS, f"IPAddressClaim {claim.name} does not name its member yet")
    rendered = slot.rendered or Rendered(
        slot.name,
        slot.pool_ref,
        given.address,
        given.prefix,
        given.gateway or None,
        is_block=bool(slot.prefix_length),
        member=PoolRef.to(member) if member else None,
    )
    if not rendered.is_well_formed:
        raise Wait(reasons.WAITING_FOR_ADDRESS, f"{address.label} has a malformed address, prefix or gateway")
    if slot.prefix_length and not _is_block(address, slot.prefix_length):
        cause = f"{claim.named_pool} gave {given.address}/{given.prefix}, and not a /{slot.prefix_length} block"
        raise (
            _conflict(slot, cause)
            if slot.rendered
            else Wait(reasons.INVALID_SPEC, f"{cause}; only Moorage gives those")
        )
    if slot.changes_pool:
        # A group gives the address from its former pool, if the member that was meant no longer can.
        return replace(rendered, replaces=None, member=PoolRef.to(member) if member else None)
    return rendered


def _is_block(address: Address, length: str) -> bool:
    """Whether the address is a block of that length. Another provider ignores the request, and gives one address."""
    given = address.assignment
    if not given.is_well_formed or str(given.prefix) != length:
        return False
    first = parse_address(given.address)
    return subnet_of(first, given.prefix).first == first


async def read_live(state: State, address_set: AddressSet, slot: Slot) -> None:
    """Refresh the claim and then its IPAddress. An IPAddress that was read first could be a predecessor's."""
    claim = await state.claims.refresh(address_set.namespace, address_set.claim_name(slot.name))
    if claim and claim.address_name:
        await state.addresses.refresh(claim.namespace, claim.address_name)


async def mark_in_use(state: State, address_set: AddressSet, slot: Slot) -> None:
    claim = state.claims.get(address_set.namespace, address_set.claim_name(slot.name))
    if claim is None or claim.terminating or claim.marked_for_move or not parts.owns(address_set, claim):
        raise Requeue(f"the claim for entry {slot.name} has changed")
    if changes := _repairs(address_set, claim, in_use=True):
        await state.claims.patch(claim, {"metadata": changes})


async def delete(claims: Informer[Claim], claim: Claim) -> None:
    """Delete the claim, then drop our finalizer. An operator that lags cannot put one back on a terminating claim."""
    if remaining := claim if claim.terminating else await claims.delete(claim):
        await claims.drop_finalizers(remaining, parts.FINALIZERS)


async def _make(state: State, address_set: AddressSet, slot: Slot) -> Claim:
    name = address_set.claim_name(slot.name)
    _require_no_move(state, address_set, slot, name)
    if "foregroundDeletion" in address_set.metadata.finalizers:
        message = f"IPAddressClaim {name} is gone, and the collector would delete a new one"
        raise _brief_wait(reasons.CLAIM_LOST, message)
    await look_for_cluster(address_set, state.clusters)
    if state.pause_on(address_set):
        raise Requeue("paused")
    if slot.rendered:
        await state.sets.confirm(address_set)
    claim = await state.claims.create_or_get(_manifest(state, address_set, slot))
    if slot.rendered and parts.owns(address_set, claim) and not (claim.address_name or slot.changes_pool):
        message = f"IPAddressClaim {name} was gone, and is made again to ask for the rendered {slot.wanted}"
        await state.sets.warn(address_set, reasons.CLAIM_LOST, message)
    return claim


def _require_no_move(state: State, address_set: AddressSet, slot: Slot, name: str) -> None:
    """Raise Wait if the claim may be moving. Made again, it would later release what the other cluster is using."""
    departure = state.deletions.departure(address_set.uid, name)
    if departure is Departure.MOVED or name in address_set.moved_claims:
        raise _moved(name)
    if departure or not (slot.rendered or address_set.arrived):
        return
    if delay := state.may_still_come_for(address_set.namespace, address_set.uid, name):
        if address_set.arrived:
            message = "the set is being moved or restored, and waits for its claims to follow"
            raise _brief_wait(reasons.ARRIVING, message, delay)
        message = f"IPAddressClaim {name} went unseen; unless it has moved, it is made again after --arrival-quiet"
        raise Wait(reasons.CLAIM_LOST, message, brief=True, retry_after=delay)


def _manifest(state: State, address_set: AddressSet, slot: Slot) -> Json:
    cluster = state.cluster_for_claims(address_set)
    metadata: Json = parts.ownership(address_set, in_use=False) | {
        "namespace": address_set.namespace,
        "name": address_set.claim_name(slot.name),
        "labels": parts.passed_labels(address_set, cluster),
        "finalizers": [keys.ADDRESS_SET],
    }
    if slot.wanted:
        metadata["annotations"] |= dict.fromkeys(keys.ADDRESS_REQUESTS, slot.wanted)
    if slot.prefix_length:
        metadata["annotations"][keys.PREFIX_LENGTH] = slot.prefix_length
    if slot.rendered and slot.rendered.member:
        key = ClaimKey(state.claims.resource.kind, address_set.namespace, metadata["name"])
        metadata["annotations"][keys.MEMBER] = MemberNote.of(key, slot.rendered.pool(key.namespace)).encode()
    spec = {"poolRef": slot.pool_ref.to_json()} | ({"clusterName": cluster} if cluster else {})
    return state.claims.resource.manifest(metadata, spec=spec)


def _repairs(address_set: AddressSet, claim: Claim, *, in_use: bool) -> Json:
    # The note of a claim that we take for unused is left as it is: a faster operator may be rendering it.
    note = part_note(claim)
    # So is that of a set with no owner: `--cascade=orphan` strips the reference while the machine drains.
    kept = not in_use or (note is not None and not address_set.metadata.owner_references)
    settled = parts.owns(address_set, claim) and kept
    changes = {} if settled else parts.missing_metadata(address_set, claim, parts.ownership(address_set, in_use=in_use))
    if not (parts.is_protected(claim) or claim.terminating):
        changes["finalizers"] = [*claim.metadata.finalizers, keys.ADDRESS_SET]
    if address_set.filled_for and address_set.cluster_name and not claim.cluster_name:
        # The claim is older than its Cluster, which must pause it in a move.
        changes["labels"] = {keys.CLUSTER_NAME: address_set.cluster_name}
    return changes


def _is_outdated(claim: Claim, slot: Slot) -> bool:
    asks_for_another = claim.metadata.annotations.get(keys.REQUESTED_ADDRESS) != slot.requested
    is_other_size = claim.metadata.annotations.get(keys.PREFIX_LENGTH) != slot.prefix_length
    is_other_pool = claim.pool_ref != slot.pool_ref.seen_from(claim.namespace)
    return is_other_pool or is_other_size or (asks_for_another and not claim.address_name)


def _is_left_behind(claim: Claim, slot: Slot) -> bool:
    """Whether the claim is on a pool that its address is leaving. A move or restore gives it another UID."""
    if not (slot.rendered and slot.changes_pool):
        return False
    return claim.uid == slot.rendered.replaces or claim.pool_ref != slot.pool_ref.seen_from(claim.namespace)


async def _may_have(state: State, claim: Claim, slot: Slot) -> bool:
    """Whether a deleted claim may be holding the rendered address. A restored one does before it shows it."""
    if claim.address_name is None:
        return claim.reason not in _CANNOT_BE_HAD
    if _address_shown_by(state, claim) is None:
        await state.addresses.refresh(claim.namespace, claim.address_name)
    address = _address_shown_by(state, claim)
    # The in-cluster provider releases in spite of our finalizer. Moorage holds by its record, IPAddress or no.
    return same_address(address.assignment.address, slot.wanted or "") if address else claim.binding is not None


async def _start_over(state: State, address_set: AddressSet, claim: Claim, slot: Slot) -> NoReturn:
    if parts.is_protected(claim):
        if slot.rendered is None and claim.address_name:
            # A write, not a read: another operator that is about to commit to this claim's address must fail.
            await state.sets.patch(address_set, {"metadata": {"annotations": {keys.DISCARDED: claim.uid}}})
        else:
            await state.sets.confirm(address_set)
        await delete(state.claims, claim)
        raise Requeue(f"IPAddressClaim {claim.name} was given up")
    message = f"IPAddressClaim {claim.name} is going, and is made again once it is gone"
    raise _brief_wait(reasons.CLAIM_TERMINATING, message)


def _address_shown_by(state: State, claim: Claim) -> Address | None:
    address = state.addresses.get(claim.namespace, claim.address_name or "")
    if address is None or (address.claim, address.pool_ref) != (claim.key, claim.pool_ref):
        return None
    # A restore may have left it with no UID at all.
    return address if claim.uid in address.claim_uids or not address.claim_uids else None


def _unbound(state: State, address_set: AddressSet, claim: Claim, slot: Slot) -> Wait:
    cause = f"IPAddressClaim {claim.name} on {claim.named_pool} "
    if claim.explanation:
        cause += f"says: {claim.explanation}"
    elif claim.address_name:
        cause += f"shows IPAddress {claim.address_name}, which is gone or is another claim's"
    else:
        cause += "has no address yet; if that lasts, check that the pool exists and that its provider is running"
    if slot.changes_pool:
        held = f"entry {slot.name} is changing its pool, and {slot.wanted} is held for it meanwhile"
        return _brief_wait(reasons.WAITING_FOR_ADDRESS, f"{held}; name the former pool to go back. {cause}")
    if slot.rendered and claim.reason in _CANNOT_BE_HAD:
        return _conflict(slot, cause)
    if slot.rendered and not address_set.arrived:
        # A move deletes the IPAddress before it marks the claim.
        delay = state.may_still_come_for(claim.namespace, address_set.uid, _address_part(claim))
        return _brief_wait(reasons.WAITING_FOR_ADDRESS, cause, delay) if delay else _conflict(slot, cause)
    return _brief_wait(reasons.WAITING_FOR_ADDRESS, cause)


def _address_part(claim: Claim) -> str:
    return f"{claim.name}/address"


def _conflict(slot: Slot, cause: str) -> Wait:
    if slot.rendered is None:
        return Wait(reasons.ADDRESS_CONFLICT, f"entry {slot.name} requests {slot.wanted}, but {cause}")
    return Wait(
        reasons.ADDRESS_CONFLICT,
        f"entry {slot.name} has rendered {slot.wanted}, which the set no longer holds and another machine may get. "
        f"Take this set's machine out of service, and delete no claim whose machine is running. {cause}",
    )


def _moved(name: str) -> Wait:
    message = f"IPAddressClaim {name} was moved to another cluster, and is not made again; finish the move"
    return _brief_wait(reasons.MOVED_AWAY, message)


def _brief_wait(reason: str, message: str, retry_after: float | None = None) -> Wait:
    return Wait(reason, message, failure=False, brief=True, retry_after=retry_after)
