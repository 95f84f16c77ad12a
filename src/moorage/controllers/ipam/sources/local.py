"""Finds a claim an address in the ranges of its pool's own spec."""

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import ALLOCATION_FAILED, POOL_EXHAUSTED
from moorage.api.records import AddressRecord, RecordState
from moorage.api.references import Assignment, PoolKey, name_seen_from
from moorage.base import clock
from moorage.consumers import uses
from moorage.controllers.ipam.policy import readiness
from moorage.controllers.ipam.policy.existing import existing_assignment, require_fresh
from moorage.controllers.ipam.policy.in_use import anothers_use, inheritance
from moorage.controllers.ipam.publish import resolve_name_collision
from moorage.controllers.ipam.records import RecordWriter, describe_holder, spec_for
from moorage.controllers.ipam.sources.source import Obtained, Source
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.wait_queue import Queued, WaitQueue
from moorage.pools.pool import Pool, UnusableRequest
from moorage.runtime.outcome import Requeue, Wait


class LocalSource(Source):
    def __init__(self, state: State, records: RecordWriter, waiting: WaitQueue) -> None:
        self._state, self._records, self._waiting = state, records, waiting

    async def existing(self, claim: Claim) -> Assignment | None:
        return existing_assignment(self._state, claim)

    async def obtain(self, claim: Claim) -> Obtained:
        if assignment := existing_assignment(self._state, claim):
            obtained = Obtained(claim, claim.named_pool, assignment, is_fresh=False)
        else:
            pool, record = await self._allocate(claim)
            assert record.block is not None
            obtained = Obtained(claim, pool.key, pool.assign(claim, record.block), is_fresh=True, record=record)
        self._waiting.leave(claim.key)
        return obtained

    async def _allocate(self, claim: Claim) -> tuple[Pool, AddressRecord]:
        """Return a pending record that names the claim, and that the claim may commit to."""
        if claim.defect:
            raise Wait(ALLOCATION_FAILED, claim.defect)
        if missing := readiness.missing_cluster(self._state, claim):
            raise missing
        outranked: set[str] = set()
        tried: set[Block] = set()
        while True:
            # Read again each time round: the pool may have changed while we awaited.
            pool, wanted = self._open_pool(claim)
            record = self._unfinished(claim, pool, wanted, outranked)
            if record is None:
                if pool.names_address_after(claim.name):
                    # No address would do, so the claim takes no place in the queue, and a full pool is not blamed.
                    await resolve_name_collision(self._state, claim, Assignment(claim.name, "", 0))
                block, wanted = self._reserve(claim, pool, wanted, tried)
                if block in tried:
                    raise Requeue(f"{block} is offered again although its record is another's")
                tried.add(block)
                record = await self._create_record(claim, pool, block, may_pass=block == wanted)
                if record.claim_uid != claim.uid:
                    continue
            if not await self._records.overlapping_winner(record):
                return pool, record
            outranked.add(record.name)

    def _reserve(self, claim: Claim, pool: Pool, wanted: Block | None, tried: set[Block]) -> tuple[Block, Block | None]:
        """Return the block that is reserved for the claim, and the block that it asked for. Raises Queued."""
        state = self._state
        inherited, delay = (None if wanted else inheritance(state, claim, pool, clock.now())) or (None, None)
        if inherited and not delay and inherited not in tried and self._waiting.ask(claim, pool.key, inherited):
            return inherited, inherited
        if block := self._waiting.ask(claim, pool.key, wanted):
            return block, wanted
        wait = why_unserved(state, self._waiting, pool, claim, wanted)
        wait.retry_after = delay or None
        raise wait

    def _open_pool(self, claim: Claim) -> tuple[Pool, Block | None]:
        """Return the claim's pool and the block that it must get, if any. Raises Wait unless the pool may allocate."""
        state, key = self._state, claim.named_pool
        pool = state.pools.get(key)
        try:
            wanted = pool.wanted_by(claim) if pool and pool.layout else None
        except UnusableRequest as error:
            raise Wait(ALLOCATION_FAILED, f"{error}; change the request or the pool") from None
        closed = readiness.closed(state, key, claim.namespace)
        if closed is None or not state.arrivals.closes(key, claim.namespace):
            require_fresh(claim, wanted)
        if closed is not None:
            self._waiting.ask(claim, key, wanted)
            why = closed.explanation
            raise Queued(
                why.reason, why.message, failure=why.failure, brief=closed.brief, retry_after=closed.retry_after
            )
        assert pool is not None
        return pool, wanted

    def _unfinished(self, claim: Claim, pool: Pool, wanted: Block | None, outranked: set[str]) -> AddressRecord | None:
        """Return the record of an interrupted bind. It is finished, not freed: a slow writer may still commit it."""
        length = claim.prefix_length
        for record in self._state.records_of(claim):
            is_from_here = (record.pool, record.spec.network) == (pool.key, pool.network)
            usable = record.block and is_from_here and pool.offers(record.block, wanted, length)
            if usable and record.name not in outranked and not self._is_used_by_another(claim, record):
                return record
        return None

    def _is_used_by_another(self, claim: Claim, record: AddressRecord) -> bool:
        return bool(record.block and anothers_use(self._state, claim, record.spec.network, record.block))

    async def _create_record(self, claim: Claim, pool: Pool, block: Block, may_pass: bool) -> AddressRecord:
        """Create the block's record, and return it whoever it names. With `may_pass`, take over a namesake's."""
        assignment = pool.assign(claim, block)
        await resolve_name_collision(self._state, claim, assignment)
        spec = spec_for(claim, pool.key, pool.network, assignment, RecordState.PENDING)
        record = await self._records.create_or_get(spec, block)
        if may_pass and record.can_pass_to(claim.key) and record.claim_uid != claim.uid:
            return await self._records.pass_on(record, claim, spec)
        return record


def why_unserved(state: State, waiting: WaitQueue, pool: Pool, claim: Claim, wanted: Block | None) -> Queued:
    """Explain why an open pool has reserved nothing for the claim."""
    if why := waiting.refusal(pool, claim, wanted):
        return Queued(why.reason, why.message, failure=why.failure, brief=True)
    return _not_available(state, claim, pool, wanted) if wanted else _exhausted(state, pool, claim)


def _not_available(state: State, claim: Claim, pool: Pool, wanted: Block) -> Queued:
    records = [each for each in state.records_overlapping(pool.network, wanted) if not each.can_pass_to(claim.key)]
    shown, use = state.index.uses(pool.network, wanted), anothers_use(state, claim, pool.network, wanted)
    advice = "It is served once that address is free"
    if records:
        holder = describe_holder(max(records, key=lambda each: each.name), claim.namespace)
    elif use:
        holder = f"it is in use by {use.seen_from(claim.namespace)}"
        if use.namespace == claim.namespace and use.kind in (uses.CLUSTER, uses.MACHINE):
            tie = f"label the claim {keys.CLUSTER_NAME}={use.name}" if use.kind == uses.CLUSTER else "make it the owner"
            advice += f". If the claim is for that {use.kind}, {tie}"
    else:
        other = shown and name_seen_from(claim.namespace, min(shown).claim)
        holder = f"it belongs to {other}" if other else "an older claim is getting it"
    message = f"the claim must get {wanted}, but {holder}. {advice}"
    return Queued(ALLOCATION_FAILED, message, brief=not (records or shown or use))


def _exhausted(state: State, pool: Pool, claim: Claim) -> Queued:
    """Explain that the pool is full. The message holds no count, so it seldom needs rewriting while the claim waits."""
    namespace, what = claim.namespace, "address" if claim.prefix_length is None else f"/{claim.prefix_length}"
    message = f"{pool.key} has no free {what}; add addresses to it, or delete a machine that is no longer needed"
    if resting := [each.spec.until for each in state.resting[pool.key] if each.spec.until]:
        until = f"{min(resting)[:19]}Z"
        message = f"{pool.key} has no free {what} now; released addresses are resting, the first until {until}"
    if rival := _rival(state, pool):
        message += (
            f". Some of its addresses are taken through {name_seen_from(namespace, rival)}; if the two pools "
            f"serve separate networks, give each its own label {keys.NETWORK}"
        )
    if pool.draining:
        message += f". The annotation {keys.DRAINING} keeps some back"
    if pool.key.namespace:
        message += f". `moorage map {pool.key.name} -n {namespace}` shows what holds or uses each address"
    return Queued(POOL_EXHAUSTED, message)


def _rival(state: State, pool: Pool) -> PoolKey | None:
    """Return another pool through which one of this pool's addresses is held."""
    assert pool.layout is not None
    gone = (key for key in state.records_by_pool if key not in state.pools)
    for key in sorted({*state.neighbours(pool), *gone} - {pool.key}):
        for record in state.records_by_pool[key]:
            if record.spec.network == pool.network and record.block and pool.layout.addresses.meets(record.block.span):
                return key
    return None
