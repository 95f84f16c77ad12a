"""Finds a claim an address in the ranges of its pool's own spec."""

from moorage.addresses import Block
from moorage.api.claims import Claim
from moorage.api.reasons import ALLOCATION_FAILED
from moorage.api.records import AddressRecord, RecordSpec, RecordState
from moorage.api.references import Assignment
from moorage.base import clock
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.allocator.candidates import Candidates, candidates_for, is_ours_to_give, may_take
from moorage.controllers.ipam.allocator.queue import WaitQueue
from moorage.controllers.ipam.allocator.shortage import why_unserved
from moorage.controllers.ipam.bind import overlapping_winner, pass_on
from moorage.controllers.ipam.homes import steps as homes
from moorage.controllers.ipam.policy.existing import existing_assignment, require_fresh
from moorage.controllers.ipam.policy.ownership import anothers_use
from moorage.controllers.ipam.publish import resolve_name_collision
from moorage.controllers.ipam.source import Obtained, Source
from moorage.controllers.ipam.state import State
from moorage.pools.pool import Pool
from moorage.records.store import Cause
from moorage.runtime.outcome import Requeue, Wait


class LocalSource(Source):
    def __init__(self, state: State, waiting: WaitQueue) -> None:
        self._state, self._view, self._waiting = state, state.view, waiting

    async def existing(self, claim: Claim) -> Assignment | None:
        return existing_assignment(self._view, claim)

    async def obtain(self, claim: Claim) -> Obtained:
        if assignment := existing_assignment(self._view, claim):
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
        if missing := gates.missing_cluster(self._view, claim):
            raise missing
        homes.require_no_move(self._state, claim)
        await homes.drop_what_is_not_ours(self._state, claim)
        outranked: set[str] = set()
        tried: set[Block] = set()
        while True:
            # Read again each time round: the pool may have changed while we awaited.
            pool, candidates = self._open_pool(claim)
            record = self._unfinished(claim, pool, candidates.wanted, outranked)
            if record is None:
                if self._view.addresses.named(claim.key, claim.name) and pool.names_address_after(claim.name):
                    # No address would do, so the claim takes no place in the queue, and a full pool is not blamed.
                    await resolve_name_collision(self._state, claim, Assignment(claim.name, "", 0))
                    pool, candidates = self._open_pool(claim)
                block = self._reserve(claim, candidates, tried)
                if block in tried:
                    raise Requeue(f"{block} is offered again although its record is another's")
                tried.add(block)
                is_asked_for = block in (candidates.wanted, candidates.inherited)
                record = await self._create_record(claim, pool, block, is_asked_for)
                if not is_record_of(claim, record):
                    continue
            if not await overlapping_winner(self._state, record):
                return pool, record
            outranked.add(record.name)

    def _open_pool(self, claim: Claim) -> tuple[Pool, Candidates]:
        """Return the claim's pool, and what it is to get there. Raises Wait unless the pool may allocate."""
        view, key = self._view, claim.named_pool
        candidates = candidates_for(view, claim, key, [key], clock.now())
        if not (candidates.closed and view.seen.arrivals.closes(key, claim.namespace)):
            require_fresh(claim, candidates.wanted)
        if candidates.closed:
            self._waiting.ask(claim, candidates)
            raise why_unserved(view, claim, candidates)
        return view.pools[key], candidates

    def _reserve(self, claim: Claim, candidates: Candidates, tried: set[Block]) -> Block:
        """Return the block that is reserved for the claim. Raises Queued."""
        reserved = None
        if candidates.inherited and candidates.inherited not in tried:
            reserved = self._waiting.ask(claim, candidates._replace(wanted=candidates.inherited))
        if reserved := reserved or self._waiting.ask(claim, candidates):
            return reserved.block
        raise why_unserved(self._view, claim, candidates)

    def _unfinished(self, claim: Claim, pool: Pool, wanted: Block | None, outranked: set[str]) -> AddressRecord | None:
        """Return the record of an interrupted bind. It is finished, not freed: a slow writer may still commit it."""
        for record in self._view.records.of(claim):
            block, is_from_here = record.block, (record.pool, record.spec.network) == (pool.key, pool.network)
            is_usable = block and is_from_here and pool.offers(block, wanted, claim.prefix_length)
            users = self._view.index.users_for(pool, block) if block else []
            use = anothers_use(self._view, claim, users, is_meant_for_it=wanted is not None)
            is_contested = record.name in outranked or use
            if block and is_usable and not is_contested and is_ours_to_give(self._view, claim, pool, block, [record]):
                return record
        return None

    async def _create_record(self, claim: Claim, pool: Pool, block: Block, is_asked_for: bool) -> AddressRecord:
        """Create the block's record, or take over a namesake's, and return it whoever it names."""
        assignment = pool.assign(claim, block)
        await resolve_name_collision(self._state, claim, assignment)
        spec = RecordSpec.for_claim(claim, pool.key, pool.network, assignment, RecordState.PENDING)
        record = await self._state.store.create_or_get(spec, Cause.STEP)
        if record.claim_uid != claim.uid and may_take(self._view, claim, record, block, is_asked_for=is_asked_for):
            return await pass_on(self._state, record, claim, spec)
        return record


def is_record_of(claim: Claim, record: AddressRecord) -> bool:
    """Whether the record that has the address's name is this claim's. Another operator may have been faster."""
    return record.claim_uid == claim.uid
