"""Grants the other cluster the very addresses that its waiting claims request, or have pre-allocated.

Each is held here as MovedAway and listed there as reusable, like an address that a move took there. A share's block
would not do, since it has two addresses at least and contains none that is pre-allocated.
"""

import contextlib
from collections.abc import Iterator

from moorage.addresses import Block, SpanSet
from moorage.api.claims import Claim
from moorage.api.reasons import NEEDS_SHARE
from moorage.api.records import AddressRecord
from moorage.api.references import ClaimKey
from moorage.api.shares import WITHDRAWN
from moorage.kube import errors
from moorage.pools.pool import Pool, UnusableRequest
from moorage.sharing import grants, holding
from moorage.sharing.grants import Grant
from moorage.sharing.holding import NewHold
from moorage.sharing.job import Job
from moorage.sharing.pair import Pair
from moorage.sharing.side import HERE, THERE, Side, addresses_of

_HOLDER = "requested-in-another-cluster"
"""Whom the records name. Under the claim's own name, a namesake in this cluster could ask for the address."""


async def hold(job: Job, pair: Pair, granted: SpanSet) -> SpanSet:
    """Hold what claims wait for outside the `granted` addresses, as far as it is free, and return that."""
    holds = list[NewHold]()
    for claim, block in _awaited(pair.there):
        if (granted | holding.addresses_held_by(holds)).covers(block.span):
            continue
        if _is_free_for(pair, claim, block) and not (granted | holding.addresses_held_by(holds)).meets(block.span):
            holder = ClaimKey(WITHDRAWN.kind, WITHDRAWN.namespace, _HOLDER)
            holds.append(NewHold(block, holding.moved_away(pair, holder, block), is_theirs=True))
        else:
            job.on_note(
                f"{claim.key} in {THERE} goes on waiting: it must get {block}, which {HERE} does not have free for "
                f"it. `moorage map` shows why. Free the address and run this command again, or change the request."
            )
    await holding.place(job, pair, holds, f"since a claim in {THERE} must get it")
    return holding.addresses_held_by(holds)


def _awaited(there: Side) -> Iterator[tuple[Claim, Block]]:
    """Yield each claim with no address that must get a certain one of the range, and that one."""
    for claim in there.snapshot.claims.values():
        if claim.binding or claim.address_name or claim.terminating:
            continue
        wanted = (_wanted_in(pool, claim) for pool in _pools_of(there) if _asks(claim, pool))
        if block := next(filter(None, wanted), None):
            yield claim, block


def _pools_of(side: Side) -> list[Pool]:
    pools = (pool for pool in side.snapshot.pools.values() if pool.network == side.network)
    return [pool for pool in pools if pool.own_range.overlaps(side.addresses)]


def _asks(claim: Claim, pool: Pool) -> bool:
    """Whether the claim names the pool, or names a group and lacks only a share of a member that the pool may be."""
    if claim.named_pool.is_a_group:
        return claim.reason == NEEDS_SHARE and pool.key.namespace in ("", claim.namespace)
    return claim.named_pool == pool.key


def _wanted_in(pool: Pool, claim: Claim) -> Block | None:
    with contextlib.suppress(UnusableRequest):
        return pool.wanted_by(claim)
    return None


def _is_free_for(pair: Pair, claim: Claim, block: Block) -> bool:
    """Whether this cluster would give the block to such a claim of its own, and neither cluster has anything on it."""
    here = pair.here
    if not here.may_give.covers(block.span) or addresses_of([*here.holders, *pair.there.holders]).meets(block.span):
        return False
    pools = (pool for pool in _pools_of(here) if _would_give(pool, claim, block))
    return any(not here.reading.table.taken_from(pool).meets(block.span) for pool in pools)


def _would_give(pool: Pool, claim: Claim, block: Block) -> bool:
    """Only the other cluster's copy of the pool may have the pre-allocation. The address is then on offer here."""
    return _wanted_in(pool, claim) == block or pool.offers(block, None, claim.prefix_length)


async def give_way(pair: Pair) -> None:
    """Delete each hold that is not listed yet and that overlaps another holder, and then raise Conflict.

    The name of a record keeps off only blocks of its own size. A claim for another size gives way to older records
    alone, so the pair must have been read after the holds were made.
    """
    contested = [grant for grant in grants.held_for_them(pair) if _is_contested(pair, grant)]
    for grant in contested:
        await grants.free(pair.here, grant)
    if contested:
        raise errors.Conflict(f"{contested[0].block} was taken in {HERE} just now")


def _is_contested(pair: Pair, grant: Grant) -> bool:
    record, span = grant.holder, grant.block.span
    if not isinstance(record, AddressRecord) or record.claim.name != _HOLDER or pair.there.listed.meets(span):
        return False
    if addresses_of(pair.there.holders).meets(span):
        return False  # it was listed once, and a return is under way
    return any(holder.block != grant.block and SpanSet([span]).meets(holder.block.span) for holder in pair.here.holders)
