"""Finding the token of a claim that has had an address before."""

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim, TokenNote
from moorage.api.reasons import ADDRESS_CONFLICT, POOL_NOT_READY
from moorage.api.records import AddressRecord, State
from moorage.api.references import Assignment
from moorage.kube import errors
from moorage.lifecycle import recording
from moorage.lifecycle.context import Context
from moorage.lifecycle.gate import missing_pool
from moorage.lifecycle.outside import tokens
from moorage.lifecycle.outside.credentials import connect
from moorage.lifecycle.ownership import addresses_naming, belongs_to, is_adoptable
from moorage.lifecycle.waiting import Waiting


def shown_by(context: Context, claim: Claim) -> Assignment | None:
    """The address that the claim has had, if anything says so. It gets that or none."""
    for address in addresses_naming(context, claim):
        if belongs_to(context, address, claim) or is_adoptable(context, address, claim):
            return address.assignment
    if claim.binding and claim.block:
        written = claim.binding.assignment
        plausible = written.is_well_formed and written.address_name == claim.name
        return written if plausible else Assignment(claim.name, str(claim.block), claim.block.prefix_length)
    return None


async def recover(context: Context, claim: Claim, wanted: Block | None, *, may_ask: bool) -> AddressRecord | None:
    """The token whose resource the claim holds, its record naming this UID. None if it must get one anew."""
    view = context.view
    for token in view.tokens_of(claim):
        if token.outside.resource and not token.is_given_up:
            return token
    note = tokens.note_of(claim)
    if note and note.resource:
        await view.records.live("", note.token)

    for token in view.tokens_by_claim[claim.key]:
        if token.pool != claim.pool or token.chosen_block is None or token.is_given_up:
            continue
        annotated = note is not None and note.token == token.name and claim.block == token.chosen_block
        # What moved away goes back only to the claim that took it.
        if annotated or (wanted == token.chosen_block and token.state is not State.MOVED_AWAY):
            return await tokens.pass_on(context, token, claim, State.BOUND)
    return await _rebuild(context, claim, note, may_ask) if note and note.resource else None


async def _rebuild(context: Context, claim: Claim, note: TokenNote, may_ask: bool) -> AddressRecord | None:
    """Users can write the annotation, so an IPAddress or the outside system must bear it out."""
    record, pool = context.view.records.get("", note.token), context.view.pools.get(claim.pool)
    if record and (record.claim, record.pool) != (claim.key, claim.pool):
        message = f"the annotation {keys.TOKEN} names the token of {record.claim}; remove it, and {keys.BINDING}"
        raise Waiting(ADDRESS_CONFLICT, message)
    if record and record.state is State.RELEASING:
        raise Waiting(POOL_NOT_READY, f"an earlier claim of this name is giving {claim.block} back", brief=True)
    if record and (record.state is State.RELEASED or not record.outside.abandoned):
        return None
    if pool is None or pool.access is None:
        raise (pool and context.gate.closed(pool)) or missing_pool(claim.pool)

    assignment = shown_by(context, claim)
    if assignment is None or assignment.block(claim.pool) != claim.block:
        return None
    if record or not any(address.block == claim.block for address in addresses_naming(context, claim)):
        # A move delivers the IPAddress before long, and so needs nothing of the outside system.
        if not may_ask or claim.pool in context.arrivals:
            message = f"the claim is being moved or restored, and gets {claim.block} back once that is over"
            raise Waiting(POOL_NOT_READY, message, failure=False, brief=True)
        connection = await connect(context, claim.pool, pool.access)
        if await tokens.look_up(connection, note.token, claim.block, note.lent) is None:
            return None

    spec = tokens.spec_from_note(claim, note, pool.network, pool.access, assignment, State.BOUND)
    if record:
        await context.confirm_claim(claim)
        return await recording.rewrite(context, record, spec)
    created = await tokens.create(context, note.token, spec)
    if created.claim_uid != claim.uid or created.state is not State.BOUND:
        raise errors.Stale(f"the record of token {note.token} exists already")
    return created
