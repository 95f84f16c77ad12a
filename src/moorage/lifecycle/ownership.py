"""Whose an IPAddress is. A matching name alone never decides."""

from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.records import AddressRecord
from moorage.api.references import ClaimKey
from moorage.lifecycle.context import Context


def addresses_naming(context: Context, claim: Claim) -> list[Address]:
    addresses = context.view.addresses_by_claim[claim.key]
    return [address for address in addresses if address.pool == claim.pool and address.block]


def belongs_to(context: Context, address: Address, claim: Claim) -> bool:
    """Whether the address names this UID, or is the one that the claim is known to hold."""
    if address.claim != claim.key:
        return False
    if claim.uid in address.claim_uids:
        return True
    if address.pool != claim.pool or address.block is None:
        return False
    if address.block == claim.block:
        return True
    return any(record.block == address.block and not record.is_pending for record in context.view.records_of(claim))


def is_adoptable(context: Context, address: Address, claim: Claim) -> bool:
    """Whether the claim shows signs that a provider gave it this address under another UID."""
    if claim.binding or address.pool != claim.pool or is_leftover(context, address):
        return False
    return address.name == claim.address_name if claim.address_name else claim.may_have_had_an_address


def is_leftover(context: Context, address: Address) -> bool:
    """For an address whose claim is gone: whether Moorage made it here, as opposed to inheriting it.

    One that a restore brought has our label too, but neither a record nor the pool as its owner.
    The claim as owner proves nothing, since the garbage collector soon strips that reference.
    """
    metadata = address.metadata
    made_for = metadata.annotations.get(keys.CLAIM_UID)
    if not made_for or metadata.labels.get(keys.INSTALLATION) != context.installation:
        return False
    for record in context.view.records_by_claim[address.claim]:
        if record.claim_uid == made_for and record.block == address.block:
            return True
    pool = context.view.pools.get(address.pool)
    return pool is not None and any(owner.uid == pool.object.uid for owner in metadata.owner_references)


def unclaimed_addresses(context: Context, key: ClaimKey) -> list[Address]:
    claim = context.view.claim(key)
    return [
        address
        for address in context.view.addresses_by_claim[key]
        if claim is None or not (belongs_to(context, address, claim) or is_adoptable(context, address, claim))
    ]


def unclaimed_address_of(context: Context, record: AddressRecord) -> Address | None:
    addresses = unclaimed_addresses(context, record.claim)
    return next((each for each in addresses if each.block == record.block and each.pool == record.pool), None)
