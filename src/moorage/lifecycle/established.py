"""Which address a claim already has. A claim that has one is never allocated afresh."""

import contextlib

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.reasons import ADDRESS_CONFLICT, ADDRESS_LOST, ALLOCATION_FAILED
from moorage.api.records import State
from moorage.api.references import Assignment
from moorage.lifecycle.context import Context
from moorage.lifecycle.gate import missing_pool
from moorage.lifecycle.ownership import addresses_naming, is_adoptable, is_leftover
from moorage.lifecycle.waiting import Waiting
from moorage.pools.pool import UnusableRequest


def established(context: Context, claim: Claim) -> Assignment | None:
    """The witnesses are heard in order of trust. The annotation comes late, as users can write it."""
    require_same_pool(context, claim)
    addresses = addresses_naming(context, claim)
    settled = [record for record in context.view.records_of(claim) if not record.is_pending]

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
        return _checked_annotation(context, claim)
    if adoptable := [address for address in addresses if is_adoptable(context, address, claim)]:
        return _only(adoptable, claim)
    if claim.binding_is_unreadable:
        raise _bad_annotation("cannot be read")
    return _asked_for(context, claim, addresses) or _from_earlier_record(context, claim)


def require_fresh(claim: Claim, wanted: Block | None) -> None:
    """Asking for an address by name is how a person says what a claim that lost its own should have."""
    if claim.address_name and wanted is None:
        raise Waiting(
            ADDRESS_LOST,
            f"the claim shows IPAddress {claim.address_name}, which is gone, and nothing says what address "
            f"that was. Restore it, or annotate the claim {keys.REQUESTED_ADDRESS}=<the address its machine uses>",
            brief=True,
        )


def require_same_pool(context: Context, claim: Claim) -> None:
    """The replaced providers' webhooks refuse this edit, but their CRDs may be left without them."""
    pools = [record.pool for record in context.view.records_of(claim) if not record.is_pending]
    pools += [each.pool for each in context.view.addresses_by_claim[claim.key] if claim.uid in each.claim_uids]
    if other := next((pool for pool in pools if pool != claim.pool), None):
        message = f"the claim has an address from {other} but now names {claim.pool}; name the first again"
        raise Waiting(ADDRESS_CONFLICT, message)


def _only(addresses: list[Address], claim: Claim) -> Assignment:
    if len(addresses) > 1:
        names = ", ".join(sorted(address.name for address in addresses))
        message = f"several IPAddresses name {claim.key} ({names}); delete those that its machine does not use"
        raise Waiting(ADDRESS_CONFLICT, message)
    return addresses[0].assignment


def _checked_annotation(context: Context, claim: Claim) -> Assignment:
    assert claim.binding is not None
    written = claim.binding.assignment
    pool = context.view.pools.get(claim.pool)
    if pool and pool.could_have_assigned(claim, written):
        return written
    for record in context.view.records_by_claim[claim.key]:
        if record.block == claim.block and record.pool == claim.pool:
            return record.spec.assignment
    if pool is None:
        raise missing_pool(claim.pool)
    if pool.errors and (closed := context.gate.closed(pool)):
        raise closed
    raise _bad_annotation(f"names {written.address!r}, which is not an address that {pool.key} could have given")


def _bad_annotation(fault: str) -> Waiting:
    advice = "Restore the claim's IPAddress, or remove the annotation if no machine uses that address"
    return Waiting(ALLOCATION_FAILED, f"the annotation {keys.BINDING} {fault}. {advice}", brief=True)


def _asked_for(context: Context, claim: Claim, addresses: list[Address]) -> Assignment | None:
    """An inherited address of the claim's name, if the claim requests it or has it pre-allocated."""
    pool = context.view.pools.get(claim.pool)
    if addresses and pool and pool.layout:
        with contextlib.suppress(UnusableRequest):
            wanted = pool.requested_by(claim) or pool.layout.preallocations.get(claim.name)
            for address in addresses:
                if address.block == wanted and not is_leftover(context, address):
                    return address.assignment
    return None


def _from_earlier_record(context: Context, claim: Claim) -> Assignment | None:
    """For a claim that came back without annotation or address, once its address can no longer come."""
    if not (claim.address_name or claim.has_provider_finalizer) or claim.pool in context.arrivals:
        return None
    earlier = [
        record
        for record in context.view.records_by_claim[claim.key]
        if record.pool == claim.pool
        and record.state not in (State.PENDING, State.MOVED_AWAY)
        and claim.address_name in (None, record.spec.assignment.address_name)
    ]
    return earlier[0].spec.assignment if len(earlier) == 1 else None
