"""Chooses the member of a group for a claim, and keeps that choice in the claim's annotation.

The choice is written before anything is allocated, and a commit is conditional on the claim as it was then. So until
the commit it can be made again, even under a slow writer. The choice of a pool on an outside system is final at once,
because a create may be under way there before the claim shows any sign of it.
"""

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim, MemberNote
from moorage.api.groups import AddressPoolGroup, Location
from moorage.api.reasons import ALLOCATION_FAILED, NO_MATCHING_MEMBER, PAUSED, POOL_EXHAUSTED, POOL_NOT_READY
from moorage.api.references import PoolKey
from moorage.base import clock
from moorage.controllers.ipam.bind import refresh_shown_address
from moorage.controllers.ipam.groups.location import locate
from moorage.controllers.ipam.policy import readiness
from moorage.controllers.ipam.policy.existing import require_fresh
from moorage.controllers.ipam.policy.in_use import inheritance
from moorage.controllers.ipam.policy.ownership import is_leftover
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.wait_queue import Queued, WaitQueue
from moorage.controllers.moves import pause_of
from moorage.kube.client import Client
from moorage.kube.conditions import shorten
from moorage.pools.pool import Pool, UnusableRequest
from moorage.runtime.outcome import Requeue, Wait, soonest

_POLL_SECONDS = 10
"""While a member is closed. It may open with no event that concerns this claim."""


class MemberChooser:
    def __init__(self, state: State, client: Client, waiting: WaitQueue) -> None:
        self._state, self._client, self._waiting = state, client, waiting

    async def restore(self, claim: Claim) -> Claim:
        """Put the annotation back, on the claim and its IPAddress, if the claim has an address from a member."""
        state = self._state
        if claim.member is None:
            await refresh_shown_address(state, claim)
        if (member := final_member(state, claim)) is None:
            return claim
        claim = await self._write(claim, member)
        for address in state.addresses_by_claim[claim.key]:
            is_its = address.pool_ref == claim.pool_ref and not address.marked_for_move
            is_its = is_its and (claim.uid in address.claim_uids or address.name == claim.address_name)
            if is_its and address.member != member and (address.member is None or state.records_of(claim)):
                await state.addresses[claim.KIND].patch(address, {"metadata": _annotations(claim, member)})
        return claim

    async def choose(self, claim: Claim) -> Claim:
        """Return the claim with a member that can serve it. Raises Wait, having taken back an earlier choice."""
        state = self._state
        if final_member(state, claim):
            return claim
        try:
            member = await self._first_with_room(claim)
        except Wait:
            await self._change(claim, None)
            raise
        return await self._change(claim, member)

    async def _change(self, claim: Claim, member: PoolKey | None) -> Claim:
        state = self._state
        if member == claim.member:
            return claim
        if member and (group := state.group(claim.pool_ref)):
            await state.groups[0].confirm(group)
        if claim.has_provider_finalizer:
            # It may have been committed, and have lost its annotations, before our cache shows its record.
            known = state.records_of(claim)
            await state.records.refresh_all()
            if state.records_of(claim) != known:
                raise Requeue("the claim has a record")
        return await self._write(claim, member)

    async def _write(self, claim: Claim, member: PoolKey | None) -> Claim:
        if member == claim.member:
            return claim
        return await self._state.claims[claim.KIND].patch(claim, {"metadata": _annotations(claim, member)})

    async def _first_with_room(self, claim: Claim) -> PoolKey:
        state = self._state
        if missing := readiness.missing_cluster(state, claim):
            raise missing
        # An interrupted bind is finished, and a claim that is made again for an address gets it where it was.
        for record in state.records_of(claim):
            if (pool := state.pools.get(record.pool)) and _can_finish(pool, claim, record.block):
                return record.pool
        if (pool := state.pools.get(claim.named_pool)) and pool.layout and _wish(pool, claim):
            return pool.key
        if claim.requested_address is None:
            require_fresh(claim, None)

        group = self._open_group(claim.pool_ref)
        is_conditional = any(each.has_a_condition for each in group.spec.pools)
        location = await locate(state, self._client, claim) if is_conditional else Location({})
        members = [each.pool_ref.seen_from(claim.namespace) for each in group.spec.pools if each.matches(location)]
        if not members:
            raise Wait(NO_MATCHING_MEMBER, _unmatched(group, location), brief=True)
        return self._among(claim, list(dict.fromkeys(members)))

    def _open_group(self, key: PoolKey) -> AddressPoolGroup:
        if (group := self._state.group(key)) is None:
            raise readiness.missing_pool(self._state, key)
        if group.faults:
            raise Wait(POOL_NOT_READY, f"{key} is invalid; correct {group.faults[0]}")
        if pause := pause_of(group, str(key), self._state.clusters):
            raise Wait(PAUSED, pause, failure=False, brief=True)
        return group

    def _among(self, claim: Claim, members: list[PoolKey]) -> PoolKey:
        """Return the first of these that has room. None is tried past one that is closed or on an outside system."""
        state, usable, passed_over, closed = self._state, list[Pool](), dict[PoolKey, str](), None
        last: PoolKey | None = None
        for key in members:
            # Its bind says so, whatever the state of any member. Two operators can differ on whether a pool is open.
            if (pool := state.pools.get(key)) and pool.layout and _name_is_taken(state, pool, claim):
                return key
            if (closed := readiness.closed(state, key, claim.namespace)) or state.is_outside(key):
                last = key
                break
            try:
                wanted = (pool := state.pools[key]).wanted_by(claim)
            except UnusableRequest as error:
                passed_over[key] = str(error)
                continue
            if wanted or ((heir := inheritance(state, claim, pool, clock.now())) and not heir[1]):
                return key
            usable.append(pool)

        options = [*(each.key for each in usable), *filter(None, [last])]
        if options and (found := self._waiting.ask_members(claim, options, None)):
            return found
        if last and not closed:
            return last
        inherits_in = soonest(*(heir[1] for each in usable if (heir := inheritance(state, claim, each, clock.now()))))
        if closed:
            why, retry = closed.explanation, soonest(closed.retry_after, inherits_in, _POLL_SECONDS)
            message = f"the claim waits for a member of {claim.pool_ref}: {why.message}"
            raise Queued(why.reason, message, failure=why.failure, brief=closed.brief, retry_after=retry)
        if not usable:
            causes = "; ".join(dict.fromkeys(passed_over.values()))
            raise Wait(ALLOCATION_FAILED, shorten(f"no member of {claim.pool_ref} can meet the request: {causes}"))
        raise self._exhausted(claim, usable, inherits_in)

    def _exhausted(self, claim: Claim, pools: list[Pool], retry_after: float | None) -> Queued:
        refusals = {pool.key: self._waiting.refusal(pool, claim, None) for pool in pools}
        causes = [why.message if why else f"{key} has no free address" for key, why in refusals.items()]
        reasons = {why.reason if why else POOL_EXHAUSTED for why in refusals.values()}
        message = f"no member of {claim.pool_ref} that matches the claim has room; add addresses, or a member"
        reason = reasons.pop() if len(reasons) == 1 else POOL_EXHAUSTED
        return Queued(reason, shorten(f"{message}. {'. '.join(causes)}"), retry_after=retry_after)


def final_member(state: State, claim: Claim) -> PoolKey | None:
    """Return the member that has given the claim an address, or may have. Records win, as users can edit the rest."""
    records = state.tokens_of(claim) + [each for each in state.records_of(claim) if not each.is_pending]
    if pools := [each.pool for each in records]:
        return claim.member if claim.member in pools else pools[0]
    if claim.member and (claim.binding or claim.address_name or state.is_outside(claim.member)):
        return claim.member
    for address in state.addresses_by_claim[claim.key]:
        may_be_its = (claim.address_name or claim.has_provider_finalizer) and not is_leftover(state, address)
        if address.member and address.pool_ref == claim.pool_ref and (may_be_its or claim.uid in address.claim_uids):
            return address.member
    kind, _, name = (claim.former_pool or "").partition("/")
    return next((PoolKey.seen_from(claim.namespace, *each, name) for each in state.kinds if each.name == kind), None)


def _annotations(claim: Claim, member: PoolKey | None) -> dict[str, dict[str, str | None]]:
    return {"annotations": {keys.MEMBER: MemberNote.of(claim.key, member).encode() if member else None}}


def _wish(pool: Pool, claim: Claim) -> Block | None:
    try:
        return pool.wanted_by(claim)
    except UnusableRequest:
        return None


def _name_is_taken(state: State, pool: Pool, claim: Claim) -> bool:
    address = state.addresses[claim.KIND].get(claim.namespace, claim.name)
    return address is not None and pool.names_address_after(claim.name) and not is_leftover(state, address)


def _can_finish(pool: Pool, claim: Claim, block: Block | None) -> bool:
    return bool(block and pool.layout and pool.offers(block, _wish(pool, claim), claim.prefix_length))


def _unmatched(group: AddressPoolGroup, location: Location) -> str:
    """Say what the claim has. The labels that the group's selectors read come first, in case the list is cut."""
    selectors = [each.selector for each in group.spec.pools if each.selector]
    read = {key for each in selectors for key in (*each.match_labels, *(one.key for one in each.match_expressions))}
    labels = ", ".join(
        f"{key}={location.labels[key]}" for key in sorted(location.labels, key=lambda k: (k not in read, k))
    )
    domain = f"the failure domain {location.failure_domain!r}" if location.failure_domain else "no failure domain"
    return shorten(
        f"no member of {group.key} matches the claim; add one, or correct the labels. With its Machine and host, "
        f"the claim has {domain} and {f'the labels {labels}' if labels else 'no labels'}"
    )
