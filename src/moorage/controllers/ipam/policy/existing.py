"""Which address a claim already has. A claim that has one is never allocated afresh."""

import contextlib

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.reasons import ADDRESS_CONFLICT, ADDRESS_LOST, ALLOCATION_FAILED
from moorage.api.records import AddressRecord, RecordSpec, RecordState
from moorage.api.references import Assignment, PoolKey
from moorage.api.shares import is_given_share
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.policy import machine
from moorage.controllers.ipam.policy.ownership import (
    addresses_naming,
    anothers_use,
    has_own_use,
    is_adoptable,
    is_leftover,
)
from moorage.controllers.ipam.view import View
from moorage.pools.pool import UnusableRequest
from moorage.records import holds
from moorage.runtime.outcome import Wait


def existing_assignment(view: View, claim: Claim) -> Assignment | None:
    """Return the address that the claim already has.

    The record wins over the IPAddress, and both over the annotation, which users can edit.
    """
    require_same_pool(view, claim)
    addresses = addresses_naming(view, claim)
    settled = [record for record in view.records.of(claim) if not record.is_pending]

    def as_published(block: Block | None, otherwise: Assignment) -> Assignment:
        return next((address.assignment for address in addresses if address.block == block), otherwise)

    for record in settled:
        if claim.block and record.block == claim.block:
            return as_published(record.block, record.spec.assignment)
    own = [each for each in addresses if claim.uid in each.claim_uids and claim.address_name in (None, each.name)]
    if own:
        return _only([address for address in own if address.block == claim.block] or own, claim)
    if settled:
        return as_published(settled[0].block, settled[0].spec.assignment)
    if claim.binding and claim.block:
        if published := [address for address in addresses if address.block == claim.block]:
            return published[0].assignment
        return _checked_annotation(view, claim)
    if adoptable := [address for address in addresses if is_adoptable(view, address, claim)]:
        return _only(adoptable, claim)
    if claim.binding_is_unreadable:
        raise _bad_annotation("cannot be read")
    if asked := _asked_for(view, claim, addresses):
        return asked
    if (given := given_before_a_restore(view, claim)) and given.pool.key == claim.named_pool:
        return given.assignment
    if left := left_for_its_machine(view, claim, claim.named_pool):
        return left.spec.assignment
    for record in view.records.by_claim[claim.key]:
        if is_its_former_share(claim, record):
            return record.spec.assignment
    return _from_earlier_record(view, claim)


def is_its_former_share(claim: Claim, record: AddressRecord) -> bool:
    """Whether the claim asks for the share that a deleted claim of its name left held for the same cluster."""
    block = record.block
    if block is None or not is_given_share(claim.key) or (record.claim, record.pool) != (claim.key, claim.named_pool):
        return False
    # A record that names no UID holds a share whose claim is in a former home.
    if record.state is not RecordState.MOVED_AWAY or not record.claim_uid:
        return False
    length = block.prefix_length if record.spec.assignment.is_block else None
    return (claim.requested_address, claim.prefix_length) == (block.first, length)


def given_before_a_restore(view: View, claim: Claim) -> RecordSpec | None:
    """Return what the claim got before etcd was restored. The claim that had it earlier may be back."""
    return next(map(holds.lost_holder, view.records.by_lost_holder[claim.uid]), None)


def left_for_its_machine(view: View, claim: Claim, pool: PoolKey) -> AddressRecord | None:
    """Return the record of an earlier claim of this name, if the claim's own machine still runs on that address.

    The claim then has the address already, whatever the pool would give a new one, unless it asks for another.
    """
    for record in view.records.by_claim[claim.key]:
        block = record.block
        if block is None or record.pool != pool or record.claim_uid == claim.uid:
            continue
        length = block.prefix_length if record.spec.assignment.is_block else None
        is_what_it_asks = claim.requested_address in (None, block.first) and claim.prefix_length == length
        is_its = is_what_it_asks and holds.can_pass_to(record, claim.key) and is_same_machine(view, claim, record)
        if is_its and not is_contested(view, claim, record):
            return record
    return None


def is_contested(view: View, claim: Claim, record: AddressRecord) -> bool:
    """Whether another's use keeps the claim from a held address. None does if the claim's machine has it already."""
    if machine.is_kept_for(view, record, claim):
        return False
    is_meant_for_it = not machine.is_anothers_endpoint(view, claim, record)
    return anothers_use(view, claim, machine.users(view, record), is_meant_for_it=is_meant_for_it) is not None


def is_same_machine(view: View, claim: Claim, record: AddressRecord) -> bool:
    """Whether the claim's own machine shows the record's address, or is one that the record is kept for."""
    if has_own_use(view, claim, record.block) or machine.is_kept_for(view, record, claim):
        return True
    # The claim went before its Machine was known. One that is provisioned already can only be asking again.
    is_unreleased = record.state in (RecordState.BOUND, RecordState.STRANDED) or holds.was_forced_out(record)
    own = view.lineage_of(claim).machine
    return is_unreleased and not machine.keepers(view, record) and bool(own and own.may_have_had_addresses)


def require_fresh(claim: Claim, wanted: Block | None) -> None:
    """Raise Wait if the claim has lost an address, unless a request says which one it should have."""
    if claim.address_name and wanted is None:
        raise Wait(
            ADDRESS_LOST,
            f"the claim shows IPAddress {claim.address_name}, which is gone, and nothing says what address "
            f"that was. Restore it, or annotate the claim {keys.REQUESTED_ADDRESS}=<the address its machine uses>",
            brief=True,
        )


def require_same_pool(view: View, claim: Claim) -> None:
    """Raise Wait if the claim was edited to name another pool. Its CRD may have no webhook to refuse that."""
    pools = [record.pool for record in view.records.of(claim) if not record.is_pending]
    pools += [each.named_pool for each in view.addresses.by_claim[claim.key] if claim.uid in each.claim_uids]
    if other := next((pool for pool in pools if pool != claim.named_pool), None):
        message = f"the claim has an address from {other} but now names {claim.named_pool}; name the first again"
        raise Wait(ADDRESS_CONFLICT, message)


def _only(addresses: list[Address], claim: Claim) -> Assignment:
    if len(addresses) > 1:
        names = ", ".join(sorted(address.name for address in addresses))
        message = f"several IPAddresses name {claim.key} ({names})"
        raise Wait(ADDRESS_CONFLICT, f"{message}; moorage doctor -n {claim.namespace} shows which are in use")
    return addresses[0].assignment


def _checked_annotation(view: View, claim: Claim) -> Assignment:
    assert claim.binding is not None
    written = claim.binding.assignment
    pool = view.pools.get(claim.named_pool)
    if pool and pool.could_have_assigned(claim, written):
        return written
    for record in view.records.by_claim[claim.key]:
        if record.block == claim.block and record.pool == claim.named_pool:
            return record.spec.assignment
    if (pool is None or pool.errors) and (closed := gates.closed(view, claim.named_pool, claim.namespace)):
        raise closed
    raise _bad_annotation(
        f"names {written.address!r}, which is not an address that {claim.named_pool} could have given"
    )


def _bad_annotation(fault: str) -> Wait:
    advice = "Restore the claim's IPAddress, or remove the annotation if no machine uses that address"
    return Wait(ALLOCATION_FAILED, f"the annotation {keys.BINDING} {fault}. {advice}", brief=True)


def _asked_for(view: View, claim: Claim, addresses: list[Address]) -> Assignment | None:
    """Return an inherited address of the claim's name, if the claim requests it or has it pre-allocated."""
    pool = view.pools.get(claim.named_pool)
    if addresses and pool and pool.layout:
        with contextlib.suppress(UnusableRequest):
            wanted = pool.requested_by(claim) or pool.layout.preallocations.get(claim.name)
            for address in addresses:
                if address.block == wanted and not is_leftover(view, address):
                    return address.assignment
    return None


def _from_earlier_record(view: View, claim: Claim) -> Assignment | None:
    """Return what a namesake's record says, for a claim that came back bare and whose IPAddress is not coming."""
    is_arriving = view.seen.arrivals.closes(claim.named_pool, claim.namespace)
    if is_arriving or not (claim.address_name or claim.has_provider_finalizer):
        return None
    earlier = [
        record
        for record in view.records.by_claim[claim.key]
        if record.pool == claim.named_pool
        and record.state not in (RecordState.PENDING, RecordState.MOVED_AWAY)
        and claim.address_name in (None, record.spec.assignment.address_name)
    ]
    return earlier[0].spec.assignment if len(earlier) == 1 else None
