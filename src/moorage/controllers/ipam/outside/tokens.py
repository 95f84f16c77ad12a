"""Reads a claim's token and options, and finds its resource in the outside system."""

from msgspec.structs import replace

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim, TokenNote
from moorage.api.records import Outside, RecordSpec, RecordState, Token
from moorage.api.references import Assignment
from moorage.backends import Allocation, marks
from moorage.backends.connection import Connection
from moorage.backends.interface import block_of
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool


def options_of(view: View, claim: Claim) -> dict[str, str]:
    names = view.installed.outside_kinds[claim.named_pool.group_kind].backend.claim_options
    written = {name: claim.metadata.annotations.get(f"{keys.GROUP}/{name}", "").strip() for name in names}
    return {name: value for name, value in written.items() if value}


def note_of(claim: Claim) -> TokenNote | None:
    """Return the claim's token annotation. Another UID's counts only with a resource: the original may still use it."""
    note = claim.token_note
    committed = note and note.resource and claim.block and marks.is_token(note.token)
    return note if note and (committed or note.token == claim.uid) else None


def annotation_for(claim: Claim, token: Token) -> dict[str, str]:
    outside = token.outside
    note = replace(claim.note_token(token.name), resource=outside.resource, lent=outside.lent, applied=outside.applied)
    return {keys.TOKEN: replace(note, dns_name=outside.dns_name).encode()}


def spec_from_note(
    claim: Claim, note: TokenNote, pool: Pool, given: Assignment | None, state: RecordState
) -> RecordSpec:
    assert pool.access is not None
    spec = RecordSpec.for_claim(claim, pool.key, pool.network, given or Assignment(claim.name, "", 0), state)
    outside = Outside(pool.access, note.resource, note.lent, note.applied, note.applied, dns_name=note.dns_name)
    return replace(spec, outside=outside)


async def look_up(connection: Connection, token: str, block: Block | None, lent: bool) -> Allocation | None:
    """Find what a claim holds. It is known by its address: ids change when data is exported and imported."""
    found = await (connection.list() if lent else connection.find(token))
    whole = (allocation for allocation in found if not allocation.unfinished)
    return next((one for one in whole if (one.token, block_of(one)) == (None if lent else token, block)), None)


async def look_up_chosen(connection: Connection, token: Token) -> Allocation | None:
    return await look_up(connection, token.name, token.address, token.outside.lent)
