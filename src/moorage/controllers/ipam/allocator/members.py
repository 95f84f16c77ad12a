"""Chooses the member of a group for a claim, and keeps that choice in the claim's annotation.

The choice is written before anything is allocated, and a commit is conditional on the claim as it was then. So until
the commit it can be made again, even under a slow writer. The choice of a pool on an outside system is final at once,
because a create may be under way there before the claim shows any sign of it.
"""

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim, MemberNote
from moorage.api.clusters import pause_of
from moorage.api.groups import AddressPoolGroup, Location
from moorage.api.reasons import NO_MATCHING_MEMBER, PAUSED, POOL_NOT_READY
from moorage.api.records import AddressRecord
from moorage.api.references import PoolKey
from moorage.base import clock
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.allocator.candidates import candidates_for
from moorage.controllers.ipam.allocator.location import locate
from moorage.controllers.ipam.allocator.queue import WaitQueue
from moorage.controllers.ipam.allocator.shortage import why_unserved
from moorage.controllers.ipam.bind import refresh_shown_address
from moorage.controllers.ipam.policy.existing import given_before_a_restore, left_for_its_machine, require_fresh
from moorage.controllers.ipam.policy.ownership import is_leftover
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.ipam.view import View
from moorage.kube.conditions import shorten
from moorage.pools.pool import Pool, UnusableRequest
from moorage.runtime.outcome import Requeue, Wait


class MemberChooser:
    def __init__(self, state: State, waiting: WaitQueue) -> None:
        self._state, self._view, self._waiting = state, state.view, waiting

    async def restore(self, claim: Claim) -> Claim:
        """Put the annotation back, on the claim and its IPAddress, if the claim has an address from a member."""
        state = self._state
        if claim.member is None:
            await refresh_shown_address(state, claim)
        if (member := final_member(state.view, claim)) is None:
            return claim
        claim = await self._write(claim, member)
        for address in state.view.addresses.by_claim[claim.key]:
            is_its = address.pool_ref == claim.pool_ref and not address.marked_for_move
            is_its = is_its and (claim.uid in address.claim_uids or address.name == claim.address_name)
            if is_its and address.member != member and (address.member is None or state.view.records.of(claim)):
                await state.addresses[claim.KIND].patch(address, {"metadata": _annotations(claim, member)})
        return claim

    async def choose(self, claim: Claim) -> Claim:
        """Return the claim with a member that can serve it. Raises Wait, having taken back an earlier choice."""
        state = self._state
        if final_member(state.view, claim):
            return claim
        try:
            member = await self._first_with_room(claim)
        except Wait as wait:
            # Each operator lists before it ends an arrival. Meanwhile two would write and take back the choice in turn.
            awaits_arrivals = any((Topic.POOL, key) in wait.topics for key in state.arrivals.places)
            if group := state.view.group(claim.pool_ref):
                wait.topics += [(Topic.POOL, key) for key in group.pools]
                wait.topics += [(Topic.OWNERS, claim.namespace)] if group.has_conditions else []
            if not awaits_arrivals:
                await self._change(claim, None)
            raise
        return await self._change(claim, member)

    async def _change(self, claim: Claim, member: PoolKey | None) -> Claim:
        state = self._state
        if member == claim.member:
            return claim
        if member and state.groups and (group := state.view.group(claim.pool_ref)):
            await state.groups.confirm(group)
        # Two operators that differ on a pool would write and take back the choice in turn. A first choice is not read.
        if disputed := claim.member or (member if state.view.records.of(claim) else None):
            await self._confirm_pool(disputed)
        if claim.has_provider_finalizer:
            # It may have been committed, and have lost its annotations, before our cache shows its record.
            known = state.view.records.of(claim)
            await state.records.refresh_all()
            if state.view.records.of(claim) != known:
                raise Requeue("the claim has a record")
        return await self._write(claim, member)

    async def _confirm_pool(self, key: PoolKey) -> None:
        """Raise Requeue unless the pool is as the cache has it, or is missing from the API server too."""
        if (pools := self._state.pools.get(key.group_kind)) is None:
            return
        if known := pools.get(key.namespace, key.name):
            await pools.confirm(known)
        elif await pools.refresh(key.namespace, key.name):
            raise Requeue(f"{key} has been created")

    async def _write(self, claim: Claim, member: PoolKey | None) -> Claim:
        if member == claim.member:
            return claim
        return await self._state.claims[claim.KIND].patch(claim, {"metadata": _annotations(claim, member)})

    async def _first_with_room(self, claim: Claim) -> PoolKey:
        view = self._view
        if missing := gates.missing_cluster(view, claim):
            raise missing
        # What its machine runs on stays its own, whatever has become of the group since.
        if given := given_before_a_restore(view, claim):
            return given.pool.key
        for record in view.records.by_claim[claim.key]:
            if left_for_its_machine(view, claim, record.pool):
                return claim.named_pool if _is_sent_on(view, claim, record) else record.pool
        # An interrupted bind is finished, and a claim that is made again for an address gets it where it was.
        for record in view.records.of(claim):
            if (pool := view.pools.get(record.pool)) and _can_finish(pool, claim, record.block):
                return record.pool
        if (pool := view.pools.get(claim.named_pool)) and pool.layout and _wish(pool, claim):
            return pool.key
        if claim.requested_address is None:
            require_fresh(claim, None)

        group = _open_group(view, claim.pool_ref)
        location = await locate(view, self._state.client, claim) if group.has_conditions else Location({})
        if not (members := group.pools_for(location)):
            raise Wait(NO_MATCHING_MEMBER, _unmatched(group, location), brief=True)
        # Its bind says so, whatever the state of any member. Two operators can differ on whether a pool is open.
        if blocked := next((key for key in members if _name_is_taken(view, key, claim)), None):
            return blocked

        candidates = candidates_for(view, claim, group.key, members, clock.now())
        last, is_open = candidates.pools[-1], candidates.closed is None
        if is_open and (candidates.wanted or candidates.inherited):
            return last
        if reserved := self._waiting.ask(claim, candidates):
            return reserved.pool
        if is_open and view.installed.is_outside(last):
            return last
        raise why_unserved(view, claim, candidates)


def _open_group(view: View, key: PoolKey) -> AddressPoolGroup:
    if (group := view.group(key)) is None:
        raise gates.missing_pool(view, key)
    if group.faults:
        raise Wait(POOL_NOT_READY, f"{key} is invalid; correct {group.faults[0]}")
    if pause := pause_of(group, str(key), view.clusters):
        raise Wait(PAUSED, pause, failure=False, brief=True)
    return group


def final_member(view: View, claim: Claim) -> PoolKey | None:
    """Return the member that has given the claim an address, or may have. Records win, as users can edit the rest."""
    if pools := view.committed_pools(claim):
        return claim.member if claim.member in pools else pools[0]
    if claim.member and (claim.binding or claim.address_name or view.installed.is_outside(claim.member)):
        return claim.member
    for address in view.addresses.by_claim[claim.key]:
        may_be_its = (claim.address_name or claim.has_provider_finalizer) and not is_leftover(view, address)
        if address.member and address.pool_ref == claim.pool_ref and (may_be_its or claim.uid in address.claim_uids):
            return address.member
    kind_name, _, name = (claim.former_pool or "").partition("/")
    kinds = (kind for kind in view.installed.pool_kinds if kind.name == kind_name)
    return next((PoolKey.seen_from(claim.namespace, *kind, name) for kind in kinds), None)


def _annotations(claim: Claim, member: PoolKey | None) -> dict[str, dict[str, str | None]]:
    return {"annotations": {keys.MEMBER: MemberNote.of(claim.key, member).encode() if member else None}}


def _wish(pool: Pool, claim: Claim) -> Block | None:
    try:
        return pool.wanted_by(claim)
    except UnusableRequest:
        return None


def _is_sent_on(view: View, claim: Claim, record: AddressRecord) -> bool:
    """Whether the claim names a member that gives the record's address too, and requests that."""
    pool = view.pools.get(claim.named_pool)
    return bool(pool and pool.layout and pool.network == record.spec.network and _wish(pool, claim) == record.block)


def _name_is_taken(view: View, key: PoolKey, claim: Claim) -> bool:
    pool, address = view.pools.get(key), view.addresses.named(claim.key, claim.name)
    return bool(
        address and pool and pool.layout and pool.names_address_after(claim.name) and not is_leftover(view, address)
    )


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
