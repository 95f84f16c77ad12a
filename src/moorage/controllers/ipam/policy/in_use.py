"""Whose a use of an address is. A use keeps the address from every claim but its own."""

from collections.abc import Iterable
from datetime import datetime

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.metal3_data import DATA
from moorage.api.records import AddressRecord, RecordState
from moorage.consumers import uses
from moorage.consumers.uses import Use
from moorage.controllers.ipam.state import State
from moorage.kube.objects import KubeObject
from moorage.pools.pool import Pool


def anothers_use(state: State, claim: Claim, network: str, block: Block) -> Use | None:
    """Return a use of the block that is not the claim's own, if there is one."""
    found = sorted(state.index.users(network, block))
    lineage = state.lineage_of(claim) if found else set()
    here = [use for use in found if use.namespace == claim.namespace]
    own = [use for use in here if use.uid in lineage or (use.kind, use.name) == (uses.CLUSTER, claim.cluster_name)]
    # A cluster's nodes report its virtual IP. What a set rendered is used by the Machine or Cluster that it is for.
    endpoints = {use.name for use in own if use.kind == uses.CLUSTER}
    is_rendered = any(use.kind in (uses.SET, uses.DATA) for use in own)
    own += [use for use in here if use.kind == uses.MACHINE and use.cluster in endpoints]
    own += [use for use in here if is_rendered and use.kind in (uses.MACHINE, uses.CLUSTER)]
    return next((use for use in found if use not in own), None)


def has_own_use(state: State, claim: Claim, block: Block | None) -> bool:
    """Whether the claim's own Machine, Metal3Data or set shows the block to be in use."""
    return any(use.block == block for uid in state.lineage_of(claim) for use in state.uses.of(claim.namespace, uid))


def needs_stale_read_window(claim: Claim) -> bool:
    """Whether Metal3's machine provider may render this claim's address from its cache, after its release."""
    return claim.MAY_BE_READ_STALE and any(each.group_kind == DATA for each in claim.metadata.owner_references)


def inheritance(state: State, claim: Claim, pool: Pool, now: float) -> tuple[Block, float] | None:
    """Return the address that an ordinary claim gets from an earlier claim of its name, and the seconds until then.

    That is one which its own machine still uses, or which the machine provider may be about to render for it.
    """
    for record in state.records_by_claim[claim.key]:
        block, reusable_at = record.block, record.metadata.annotations.get(keys.REUSABLE_AT)
        is_from_here = (record.pool, record.spec.network) == (pool.key, pool.network)
        is_on_offer = block and is_from_here and pool.offers(block, None, claim.prefix_length)
        if not (block and is_on_offer and record.can_pass_to(claim.key)) or record.claim_uid == claim.uid:
            continue
        if anothers_use(state, claim, pool.network, block):
            continue
        if has_own_use(state, claim, block):
            return block, 0
        if reusable_at and record.state is RecordState.RESTING and needs_stale_read_window(claim):
            return block, max(0, datetime.fromisoformat(reusable_at).timestamp() - now)
    return None


def is_still_needed(state: State, record: AddressRecord) -> bool:
    """Whether the address of a claim that was forced out is in use, or the claim's Machine or Metal3Data is alive."""
    block = record.chosen_block if record.is_token else record.block
    kept_for = set(record.metadata.annotations.get(keys.KEPT_FOR, "").split(","))
    keepers: list[Iterable[KubeObject]] = [*state.machines, *state.metal3_data]
    is_alive = any(each.uid in kept_for for informer in keepers for each in informer)
    return is_alive or bool(block and state.index.users(record.spec.network, block))
