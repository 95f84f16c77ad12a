"""Whose an IPAddress is, and whose a use of an address is. A matching name alone never decides."""

from datetime import datetime, timedelta

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.api.records import AddressRecord
from moorage.api.references import ClaimKey
from moorage.consumers import uses
from moorage.consumers.uses import Use
from moorage.controllers.ipam.view import View

_LONGEST_RESTORE = timedelta(minutes=10)


def anothers_use(view: View, claim: Claim, users: list[Use], *, is_meant_for_it: bool = True) -> Use | None:
    """Return one of these uses of an address that is not the claim's own. It keeps the address from the claim.

    The address `is_meant_for_it` if the claim asks for it, or takes over from an earlier claim of its name.
    """
    found = sorted(users)
    lineage = view.lineage_of(claim).uids if found else set()
    here = [use for use in found if use.namespace == claim.namespace]
    own = [use for use in here if use.uid in lineage or (use.kind, use.name) == (uses.CLUSTER, claim.cluster_name)]
    # A cluster's nodes report its virtual IP. What a set rendered is used by the Machine or Cluster that it is for.
    endpoints = {use.name for use in own if use.kind == uses.CLUSTER}
    is_rendered = any(use.kind in (uses.SET, uses.DATA) for use in own)
    own += [use for use in here if use.kind == uses.MACHINE and use.cluster in endpoints]
    own += [use for use in here if is_rendered and use.kind in (uses.MACHINE, uses.CLUSTER)]
    # A hosted control plane has only a port on the address of a node or an ingress. Where nothing says that this is
    # the claim's, the port may be the only sign of another host.
    passes_ports = is_meant_for_it or bool(own)
    return next((use for use in found if use not in own and not (passes_ports and use.is_shared)), None)


def has_own_use(view: View, claim: Claim, block: Block | None) -> bool:
    """Whether the claim's own Machine, Metal3Data or set shows the block to be in use."""
    shown = (use for uid in view.lineage_of(claim).uids for use in view.uses_shown_by(claim.namespace, uid))
    return any(use.block == block for use in shown)


def runs_on(view: View, claim: Claim, block: Block) -> bool:
    """Whether the claim's machine has been given the block already. A Cluster's endpoint may be only a wish."""
    shown = (use for uid in view.lineage_of(claim).uids for use in view.uses_shown_by(claim.namespace, uid))
    return any(use.block == block and use.kind != uses.CLUSTER for use in shown)


def addresses_naming(view: View, claim: Claim) -> list[Address]:
    addresses = view.addresses.by_claim[claim.key]
    return [address for address in addresses if address.named_pool == claim.named_pool and address.block]


def addresses_of(view: View, claim: Claim) -> list[Address]:
    addresses = view.addresses.by_claim[claim.key]
    return [each for each in addresses if belongs_to(view, each, claim) or is_adoptable(view, each, claim)]


def belongs_to(view: View, address: Address, claim: Claim) -> bool:
    """Whether the address names this UID, or is the one that the claim is known to hold."""
    if address.claim != claim.key:
        return False
    if claim.uid in address.claim_uids:
        return True
    if address.named_pool != claim.named_pool or address.block is None:
        return False
    if address.block == claim.block:
        return True
    return any(record.block == address.block and not record.is_pending for record in view.records.of(claim))


def is_adoptable(view: View, address: Address, claim: Claim) -> bool:
    """Whether the claim shows signs that a provider gave it this address under another UID."""
    if claim.binding or address.named_pool != claim.named_pool or is_leftover(view, address):
        return False
    if claim.address_name:
        return address.name == claim.address_name
    return claim.may_have_had_an_address or _restored_together(view, address, claim)


def _restored_together(view: View, address: Address, claim: Claim) -> bool:
    """Whether a backup tool seems to have brought both, without their owners, finalizers or status.

    An address that a provider leaked keeps its finalizer and its pool as owner, so it is not taken for one.
    """
    metadata = address.metadata
    if address.claim_uids or address.block is None or claim.terminating:
        return False
    if has_own_use(view, claim, address.block):
        return True
    if address.restore_name or claim.restore_name:
        return address.restore_name == claim.restore_name
    created = [datetime.fromisoformat(each.metadata.creation_timestamp or "") for each in (address, claim)]
    is_bare = not (metadata.owner_references or metadata.finalizers or claim.metadata.owner_references)
    return is_bare and abs(created[0] - created[1]) <= _LONGEST_RESTORE


def is_leftover(view: View, address: Address) -> bool:
    """Whether Moorage made this address, whose claim is gone, in this cluster, and did not inherit it.

    One that a restore brought has our label too, but neither a record nor the pool as its owner.
    The claim as owner proves nothing, since the garbage collector soon strips that reference.
    """
    metadata = address.metadata
    made_for = metadata.annotations.get(keys.CLAIM_UID)
    if not made_for or metadata.labels.get(keys.INSTALLATION) != view.installation:
        return False
    for record in view.records.by_claim[address.claim]:
        if record.claim_uid == made_for and record.block == address.block:
            return True
    pool = view.pools.get(address.named_pool)
    return pool is not None and any(owner.uid == pool.object.uid for owner in metadata.owner_references)


def unclaimed_addresses(view: View, key: ClaimKey) -> list[Address]:
    claim = view.claims.get(key)
    claimed = {each.uid for each in addresses_of(view, claim)} if claim else ()
    return [address for address in view.addresses.by_claim[key] if address.uid not in claimed]


def unclaimed_address_of(view: View, record: AddressRecord) -> Address | None:
    addresses = unclaimed_addresses(view, record.claim) if record.block else ()
    return next((each for each in addresses if (each.block, each.named_pool) == (record.block, record.pool)), None)
