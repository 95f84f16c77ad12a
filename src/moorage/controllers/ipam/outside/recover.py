"""Finds the token of a claim that has had an address before."""

from msgspec.structs import replace

from moorage.addresses import Block, format_address
from moorage.api import keys
from moorage.api.claims import Claim, TokenNote
from moorage.api.reasons import ADDRESS_CONFLICT, POOL_NOT_READY
from moorage.api.records import RecordState, Token
from moorage.api.references import Assignment
from moorage.api.shares import is_taken_share
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.bind import pass_on
from moorage.controllers.ipam.outside import tokens
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.policy.existing import is_contested
from moorage.controllers.ipam.policy.machine import may_inherit
from moorage.controllers.ipam.policy.ownership import addresses_naming, addresses_of
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.records import holds
from moorage.records.store import Cause
from moorage.runtime.outcome import Requeue, Wait


def shown_by(view: View, claim: Claim) -> Assignment | None:
    """Return the address that the claim has had, if anything says so. It gets that or none."""
    for address in addresses_of(view, claim):
        if address.named_pool == claim.named_pool and address.block:
            return address.assignment
    if claim.binding and claim.block:
        written = claim.binding.assignment
        plausible = written.is_well_formed and written.address_name == claim.name
        if plausible:
            return written
        first = format_address(claim.block.first)
        return Assignment(claim.name, first, claim.block.prefix_length, is_block=written.is_block)
    return None


async def recover(state: State, connections: Connections | None, claim: Claim, wanted: Block | None) -> Token | None:
    """Return the token whose resource the claim holds, its record naming this UID. None if it must get one anew.

    With no `connections`, the outside system is not asked.
    """
    for token in state.view.tokens.of(claim):
        if token.outside.resource and not token.is_given_up:
            return token
    note = tokens.note_of(claim)
    if note and note.resource:
        await state.records.refresh("", note.token)

    view = state.view
    pool = view.pools.get(claim.named_pool)
    record = view.records.at(pool.network, wanted) if pool and wanted else None
    others = view.tokens.by_claim[record.claim] if record and record.claim != claim.key else []
    for token in (*view.tokens.by_claim[claim.key], *others):
        if token.pool != claim.named_pool or token.address is None or token.is_given_up:
            continue
        is_named = note is not None and (note.token, claim.key, claim.block) == (token.name, token.claim, token.address)
        if is_named or (wanted == token.address and _may_have(view, claim, token)):
            if may_have_gone_back(claim) and not await _is_still_there(connections, token):
                continue
            assignment = replace(token.spec.assignment, address_name=claim.name)
            return await pass_on(
                state, token, claim, replace(token.spec, assignment=assignment, state=RecordState.BOUND)
            )
    return await _rebuild(state, connections, claim, note) if note and note.resource else None


def may_have_gone_back(claim: Claim) -> bool:
    """Whether only the outside system is to be believed. A share is returned by a timer, and a backup may be older."""
    return is_taken_share(claim.key, claim.named_pool)


async def _is_still_there(connections: Connections | None, token: Token) -> bool:
    if connections is None:
        raise Wait(POOL_NOT_READY, f"{token.pool} has yet to be asked for {token.address}", failure=False, brief=True)
    return bool(await tokens.look_up_chosen(await connections.connect(token.pool, token.outside.access), token))


def _may_have(view: View, claim: Claim, token: Token) -> bool:
    """Whether the claim may take over an earlier claim's token, whose address it asks for."""
    if shown_by(view, claim):
        return holds.can_pass_to(token, claim.key)
    return may_inherit(view, claim, token) and not is_contested(view, claim, token)


async def _rebuild(state: State, connections: Connections | None, claim: Claim, note: TokenNote) -> Token | None:
    """Make the token's record from the annotation. Users can write that, so an IPAddress or the system must agree."""
    key = claim.named_pool
    record, pool = state.view.tokens.named(note.token), state.view.pools.get(key)
    if record and (record.claim, record.pool) != (claim.key, key):
        message = f"the annotation {keys.TOKEN} names the token of {record.claim}; remove it, and {keys.BINDING}"
        raise Wait(ADDRESS_CONFLICT, message)
    if record and record.state is RecordState.RELEASING:
        raise Wait(POOL_NOT_READY, f"an earlier claim of this name is giving {claim.block} back", brief=True)
    if record and (record.state is RecordState.RELEASED or not record.outside.abandoned):
        return None
    if pool is None or pool.access is None:
        raise gates.closed(state.view, key, claim.namespace) or gates.missing_pool(state.view, key)

    assignment = shown_by(state.view, claim)
    if assignment is None or assignment.block(key) != claim.block:
        return None
    has_its_address = any(address.block == claim.block for address in addresses_naming(state.view, claim))
    if record or not has_its_address or may_have_gone_back(claim):
        # A move delivers the IPAddress before long, and so needs nothing of the outside system.
        if connections is None or key in state.arrivals:
            message = f"the claim is being moved or restored, and gets {claim.block} back once that is over"
            raise Wait(POOL_NOT_READY, message, failure=False, brief=True)
        if not await tokens.look_up(await connections.connect(key, pool.access), note.token, claim.block, note.lent):
            return None

    spec = tokens.spec_from_note(claim, note, pool, assignment, RecordState.BOUND)
    if record:
        return await pass_on(state, record, claim, spec)
    created = await state.store.create_or_get_token(spec, note.token, Cause.STEP)
    if created.claim_uid != claim.uid or created.state is not RecordState.BOUND:
        raise Requeue(f"the record of token {note.token} exists already")
    return created
