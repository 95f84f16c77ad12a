"""Narrows an ordered list of pools to those that a claim is to try, and says whether a block is free for it."""

from collections.abc import Sequence
from typing import NamedTuple

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import ALLOCATION_FAILED, POOL_NOT_READY
from moorage.api.records import AddressRecord
from moorage.api.references import PoolKey, name_seen_from
from moorage.api.shares import WITHDRAWN
from moorage.consumers import uses
from moorage.consumers.metal3 import may_be_read_stale
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.policy.machine import is_anothers_endpoint, may_inherit
from moorage.controllers.ipam.policy.ownership import anothers_use, runs_on
from moorage.controllers.ipam.view import View
from moorage.kube.conditions import shorten
from moorage.pools.pool import Pool, UnusableRequest
from moorage.records import holds
from moorage.runtime.outcome import Wait, soonest


class Candidates(NamedTuple):
    asked: PoolKey
    """The pool or the group that these come from."""
    pools: tuple[PoolKey, ...]
    """In order. Only the last can be closed, or on an outside system."""
    wanted: Block | None = None
    """The one block that the claim must get. There is then only one pool."""
    inherited: Block | None = None
    """The block that it gets from an earlier claim of its name, if that is still free. Likewise."""
    inherits_in: float | None = None
    """The seconds until it may inherit one."""
    closed: Wait | None = None
    """Why the last pool is closed."""


class Obstacle(NamedTuple):
    """Why a block is not free for a claim."""

    words: str
    advice: str = ""
    is_passing: bool = False


BEING_TAKEN = Obstacle("an older claim is getting it", is_passing=True)
DRAINED = Obstacle("it is being drained")
NOT_SHARED = Obstacle("this cluster has no share of it")
KEPT_BACK = Obstacle("it is kept back for up to ten minutes, since this cluster's shares have just changed")


def candidates_for(view: View, claim: Claim, asked: PoolKey, pools: Sequence[PoolKey], now: float) -> Candidates:
    """Return the pools that can meet the claim's request, up to the first that is closed or on an outside system.

    A pool in which it must get one address, or inherits one, is its only candidate. Raises Wait if there is none.
    """
    usable, unusable, inherits_in, closed = list[PoolKey](), list[str](), None, None
    for key in pools:
        pool = view.pools.get(key)
        try:
            wanted = pool.wanted_by(claim) if pool else None
        except UnusableRequest as error:
            unusable.append(str(error))
            continue
        closed = gates.closed(view, key, claim.namespace)
        inherited, delay = inheritance(view, claim, pool, now) if pool and not wanted else (None, None)
        if wanted or delay == 0:
            return Candidates(asked, (key,), wanted, inherited, closed=closed)
        usable.append(key)
        inherits_in = soonest(inherits_in, delay)
        if closed or view.installed.is_outside(key):
            break
    if usable:
        return Candidates(asked, tuple(usable), inherits_in=inherits_in, closed=closed)
    causes = "; ".join(dict.fromkeys(unusable))
    if asked.is_a_group:
        raise Wait(ALLOCATION_FAILED, shorten(f"no member of {asked} can meet the request: {causes}"))
    raise Wait(ALLOCATION_FAILED, f"{causes}; change the request or the pool")


def inheritance(view: View, claim: Claim, pool: Pool, now: float) -> tuple[Block, float] | tuple[None, None]:
    """Return the address that the machine provider may be about to render for the claim, and when it may have it.

    The provider takes an earlier claim of the same name for this one, if its cache is behind. Raises Wait
    for as long as that may happen and the earlier claim's Machine is still going.
    """
    for record in view.records.by_claim[claim.key]:
        block, is_from_here = record.block, (record.pool, record.spec.network) == (pool.key, pool.network)
        if not (block and is_from_here and may_be_read_stale(claim) and _would_give(view, pool, claim, block)):
            continue
        if seconds := holds.awaited_for(record, now):
            message = f"the claim is to get {block} from an earlier claim of its name, once that one's machine has gone"
            raise Wait(POOL_NOT_READY, message, failure=False, brief=True, retry_after=seconds)
        delay = holds.inherited_in(record, now)
        if delay is not None and not anothers_use(view, claim, view.index.users_for(pool, block)):
            return block, delay
    return None, None


def _would_give(view: View, pool: Pool, claim: Claim, block: Block) -> bool:
    """Whether the pool gives this block to new claims. An outside pool does so only while it still has the resource."""
    if pool.layout:
        return pool.offers(block, None, claim.prefix_length)
    is_kept = any(token.address == block and not token.is_given_up for token in view.tokens.by_claim[claim.key])
    has_its_size = block.prefix_length == claim.prefix_length if claim.asks_for_a_block else not block.host_bits
    return is_kept and has_its_size and not pool.draining.meets(block.span)


def obstacle(
    view: View, claim: Claim, pool: Pool, block: Block, *, is_asked_for: bool, has_it: bool = False
) -> Obstacle | None:
    """Say why the block is not free for the claim, whether the pool has its own ranges or an outside system does.

    What is held for the claim's name is free for it if it asks. If it `has_it` already, only another claim can be in
    the way.
    """
    network, namespace = pool.network, claim.namespace
    records = view.records_overlapping(network, block)
    in_the_way = [one for one in records if not may_take(view, claim, one, block, is_asked_for=is_asked_for)]
    if others := [record for record in in_the_way if record.claim != WITHDRAWN]:
        return Obstacle(max(others, key=lambda record: record.name).describe(namespace))
    users = view.index.users_for(pool, block)
    is_meant_for_it = is_asked_for and not any(is_anothers_endpoint(view, claim, record) for record in records)
    if not has_it and (use := anothers_use(view, claim, users, is_meant_for_it=is_meant_for_it)):
        ties = {uses.CLUSTER: f"label the claim {keys.CLUSTER_NAME}={use.name}", uses.MACHINE: "make it the owner"}
        tie = ties.get(use.kind) if use.namespace == namespace else None
        advice = f". If the claim is for that {use.kind}, {tie}" if tie else ""
        return Obstacle(f"it is in use by {use.seen_from(namespace)}", advice)
    if shown := [seen.claim for seen in view.index.uses(network, block) if seen.claim != claim.key]:
        return Obstacle(f"it belongs to {name_seen_from(namespace, min(shown))}")
    if not has_it and pool.draining.meets(block.span):
        return DRAINED
    if not has_it and (withheld := pool.withheld_at(block)):
        return Obstacle(f"it is {withheld.seen_from(namespace)}")
    holding_it = [record for record in records if record.claim != WITHDRAWN]
    if not (has_it or is_ours_to_give(view, claim, pool, block, holding_it)):
        return NOT_SHARED
    if in_the_way:
        return KEPT_BACK
    if any(other != claim.key for other in view.index.reserving(network, block)):
        return BEING_TAKEN
    return None


def is_ours_to_give(view: View, claim: Claim, pool: Pool, block: Block, records: Sequence[AddressRecord]) -> bool:
    """Whether this cluster is the block's home, has a share of it, or only gives it again to its machine."""
    if not pool.sharing.closed.meets(block.span):
        return True
    is_held_here = any(not record.is_pending or holds.is_taken_from_a_machine(record) for record in records)
    return is_held_here or runs_on(view, claim, block)


def may_take(view: View, claim: Claim, record: AddressRecord, block: Block, *, is_asked_for: bool) -> bool:
    """Whether the record is the claim's own for this block, or one that it may take over from an earlier claim."""
    is_its_own = (record.claim, record.claim_uid) == (claim.key, claim.uid)
    return record.block == block and (is_its_own or (is_asked_for and may_inherit(view, claim, record)))
