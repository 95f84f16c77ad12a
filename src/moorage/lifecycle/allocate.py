"""Finding an address for a claim that never had one: the first of a bind's five writes."""

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import ALLOCATION_FAILED, POOL_EXHAUSTED
from moorage.api.records import AddressRecord, State
from moorage.kube import errors
from moorage.lifecycle import recording
from moorage.lifecycle.context import Context
from moorage.lifecycle.established import require_fresh
from moorage.lifecycle.gate import missing_pool
from moorage.lifecycle.publish import clear_the_way
from moorage.lifecycle.waiting import Waiting
from moorage.pools.pool import Pool, UnusableRequest


class InLine(Waiting):
    """The claim keeps its place among those that wait for an address."""

    @classmethod
    def because(cls, wait: Waiting) -> "InLine":
        why = wait.explanation
        return cls(why.reason, why.message, failure=why.failure, brief=wait.brief)


async def allocate(context: Context, claim: Claim) -> tuple[Pool, AddressRecord]:
    """A pending record that names the claim, and that the claim may commit to."""
    if claim.defect:
        raise Waiting(ALLOCATION_FAILED, claim.defect)
    if missing := context.gate.missing_cluster(claim):
        raise missing
    outranked: set[str] = set()
    tried: set[Block] = set()
    while True:
        # Read again each time round: the pool may have changed while we awaited.
        pool, wanted = _open_pool(context, claim)
        record = _unfinished(context, claim, pool, wanted, outranked)
        if record is None:
            block = context.line.ask(claim, wanted)
            if block is None:
                raise _no_room(context, pool, wanted)
            if block in tried:
                raise errors.Stale(f"{block} is offered again although its record is another's")
            tried.add(block)
            record = await _record_offer(context, claim, pool, block, may_pass=block == wanted)
            if record.claim_uid != claim.uid:
                continue
        if await recording.outranking(context, record):
            outranked.add(record.name)
            continue
        context.line.leave(claim.key)
        return pool, record


def _open_pool(context: Context, claim: Claim) -> tuple[Pool, Block | None]:
    pool = context.view.pools.get(claim.pool)
    try:
        wanted = pool.wanted_by(claim) if pool and pool.layout else None
    except UnusableRequest as error:
        raise Waiting(ALLOCATION_FAILED, f"{error}; change the request or the pool") from None
    closed = context.gate.closed(pool) if pool else missing_pool(claim.pool)
    if closed is None or claim.pool not in context.arrivals:
        require_fresh(claim, wanted)
    if closed is not None:
        context.line.ask(claim, wanted)
        raise InLine.because(closed)
    assert pool is not None
    return pool, wanted


def _unfinished(
    context: Context, claim: Claim, pool: Pool, wanted: Block | None, outranked: set[str]
) -> AddressRecord | None:
    """A record from an interrupted bind. It is finished, not freed: a slow writer may still commit it."""
    for record in context.view.records_of(claim):
        usable = record.block and record.spec.network == pool.network and pool.offers(record.block, wanted)
        if usable and record.name not in outranked:
            return record
    return None


async def _record_offer(context: Context, claim: Claim, pool: Pool, block: Block, may_pass: bool) -> AddressRecord:
    assignment = pool.assign(claim, block)
    await clear_the_way(context, claim, assignment)
    spec = recording.spec_for(claim, pool.network, assignment, State.PENDING)
    record = await recording.take(context, spec, block)
    namesake = record.claim == claim.key and record.claim_uid != claim.uid
    if may_pass and namesake and record.state is not State.MOVED_AWAY:
        # If our claim is the one alive under this name, the one that the record names is gone.
        await context.confirm_claim(claim)
        return await recording.rewrite(context, record, spec)
    return record


def _no_room(context: Context, pool: Pool, wanted: Block | None) -> InLine:
    """The messages hold no counts, so that they need no rewriting while the claim waits."""
    if wanted:
        records = context.ledger.records_overlapping(pool.network, wanted)
        showings = context.ledger.showings(pool.network, wanted)
        if records:
            holder = recording.describe_holder(records[-1])
        else:
            holder = f"it is held by {showings[0].claim}" if showings else "an older claim is getting it"
        message = f"the claim must get {wanted}, but {holder}. It is served once that address is free"
        return InLine(ALLOCATION_FAILED, message, brief=not (records or showings))

    message = f"{pool.key} has no free address; add addresses to it, or delete claims"
    if rival := _rival(context, pool):
        message += (
            f". Some of its addresses are held through {rival}; if the two pools serve separate "
            f"networks, give each its own label {keys.NETWORK}"
        )
    if pool.draining:
        message += f". The annotation {keys.DRAINING} keeps some back"
    return InLine(POOL_EXHAUSTED, f"{message}. `kubectl get addressrecords` shows who holds what")


def _rival(context: Context, pool: Pool) -> str | None:
    assert pool.layout is not None
    view = context.view
    departed = sorted(key for key in view.records_by_pool if key not in view.pools)
    for key in (*view.neighbours(pool), *departed):
        layout = view.pools[key].layout if key in view.pools else None
        if key == pool.key or (layout and not layout.addresses.overlaps(pool.layout.addresses)):
            continue
        for record in view.records_by_pool[key]:
            if record.spec.network == pool.network and record.block and pool.layout.addresses.meets(record.block.span):
                return str(key)
    return None
