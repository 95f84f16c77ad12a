"""Reading and writing the records that are named after tokens."""

from typing import Any

from msgspec.structs import replace

from moorage.addresses import Block, parse_address
from moorage.api import keys
from moorage.api.claims import Claim, TokenNote
from moorage.api.records import Access, AddressRecord, Holder, Outside, RecordSpec, State, token_manifest
from moorage.api.references import Assignment
from moorage.backends import Allocation, marks
from moorage.backends.connection import Connection
from moorage.lifecycle import recording
from moorage.lifecycle.context import Context


def options_of(context: Context, claim: Claim) -> dict[str, str]:
    names = context.view.outside_kinds[claim.pool[:2]].backend.claim_options
    written = {name: claim.metadata.annotations.get(f"{keys.GROUP}/{name}", "").strip() for name in names}
    return {name: value for name, value in written.items() if value}


def note_of(claim: Claim) -> TokenNote | None:
    """A token that came from another UID counts only if a resource was committed: the original may still use it."""
    note = claim.token_note
    committed = note and note.resource and claim.block and marks.is_token(note.token)
    return note if note and (committed or note.token == claim.uid) else None


def note_for(claim: Claim, token: AddressRecord) -> TokenNote:
    outside = token.outside
    return replace(claim.note_token(token.name), resource=outside.resource, lent=outside.lent, applied=outside.applied)


def spec_from_note(
    claim: Claim, note: TokenNote, network: str, access: Access, assignment: Assignment | None, state: State
) -> RecordSpec:
    spec = recording.spec_for(claim, network, assignment or Assignment(claim.name, "", 0), state)
    return replace(spec, outside=Outside(access, note.resource, note.lent, note.applied, note.applied))


async def create(context: Context, name: str, spec: RecordSpec) -> AddressRecord:
    """If there is one already it is returned instead, whoever it names."""
    return context.view.records.get("", name) or await context.view.records.create_or_get(token_manifest(spec, name))


async def update(context: Context, token: AddressRecord, state: State | None = None, **outside: Any) -> AddressRecord:
    spec = replace(token.spec, outside=replace(token.outside, **outside))
    return await recording.rewrite(context, token, replace(spec, state=state, until=None) if state else spec)


async def pass_on(context: Context, token: AddressRecord, claim: Claim, state: State) -> AddressRecord:
    """If our claim is the one alive under this name, the one that the record names is gone."""
    await context.confirm_claim(claim)
    spec = replace(token.spec, claim=Holder.of(claim.key, claim.uid), state=state, until=None)
    return await recording.rewrite(context, token, spec)


def block_of(allocation: Allocation) -> Block:
    return Block(parse_address(allocation.address))


async def look_up(connection: Connection, token: str, block: Block | None, lent: bool) -> Allocation | None:
    """What a claim holds. It is known by its address: ids change when data is exported and imported."""
    found = await (connection.list() if lent else connection.find(token))
    return next((each for each in found if (each.token, block_of(each)) == (None if lent else token, block)), None)


async def look_up_chosen(connection: Connection, token: AddressRecord) -> Allocation | None:
    return await look_up(connection, token.name, token.chosen_block, token.outside.lent)
