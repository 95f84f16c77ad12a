"""The claim's side of a release: it marks its tokens `Releasing`, and waits until they are `Released`.

A token whose address a machine may still need is held instead, and the claim does not wait for it.
"""

from collections.abc import Callable

from msgspec.structs import replace

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import RELEASE_BLOCKED
from moorage.api.records import RecordState, Token
from moorage.controllers.ipam.bind import pass_on
from moorage.controllers.ipam.outside import tokens
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.kube.secrets import with_last_resort
from moorage.records import holds
from moorage.records.holds import Hold
from moorage.records.store import Cause
from moorage.runtime.outcome import Wait

_WAY_OUT = f"To let the claim go without a release, annotate it {keys.ABANDON}=true"


def is_under_way(view: View, claim: Claim) -> bool:
    """Whether a token is still being released. If that fails, and the claim is not abandoned, it is told why."""
    for token in view.tokens.of(claim):
        if token.state is RecordState.RELEASING:
            if token.outside.failure is None:
                return True
            if not claim.abandoned:
                failure = f"the release from {token.pool} is being tried again: {token.outside.failure}"
                message = with_last_resort(failure, _WAY_OUT)
                raise Wait(RELEASE_BLOCKED, message, brief=True)
    return False


async def release_tokens(state: State, claim: Claim, holds_on: Callable[[Token], list[Hold]]) -> bool:
    """Mark the tokens of a claim that was just refreshed. True if it is abandoned, so that its address must be held."""
    if not await _restore_record(state, claim):
        return True
    abandoned = False
    for token in state.view.tokens.of(claim):
        if token.state is RecordState.RELEASING and token.outside.failure and claim.abandoned:
            token = await state.store.update_token(token, RecordState.STRANDED, Cause.ABANDONED, abandoned=True)
        elif not (token.is_given_up or token.state in (RecordState.RESTING, RecordState.ORPHANED)):
            if token.address and holds.keep_the_outside_resource(due := holds_on(token)):
                await state.store.hold(token, due, Cause.DEPARTED)
            else:
                await state.store.update_token(token, RecordState.RELEASING)
        abandoned |= token.outside.abandoned and token.state is RecordState.STRANDED
    return abandoned


def has_left_with_its_claim(token: Token) -> bool:
    """Whether a move takes the resource along. A deleted claim arrives alive, so it does even during a release."""
    return token.outside.resource is not None and token.state is not RecordState.RELEASED


async def _restore_record(state: State, claim: Claim) -> bool:
    """Make the token's record for a claim that was deleted before that was rebuilt. False if it is abandoned."""
    note, pool = tokens.note_of(claim), state.view.pools.get(claim.named_pool)
    if note is None:
        return True
    if token := state.view.tokens.named(note.token):
        namesake = (token.claim, token.pool) == (claim.key, claim.named_pool) and token.claim_uid != claim.uid
        if namesake and token.address == claim.block and not token.is_given_up:
            await pass_on(state, token, claim, replace(token.spec, state=RecordState.BOUND))
    elif pool and pool.access:
        assignment = claim.binding.assignment if claim.binding else None
        initial = RecordState.BOUND if note.resource else RecordState.RELEASING
        spec = tokens.spec_from_note(claim, note, pool, assignment, initial)
        await state.store.create_or_get_token(spec, note.token, Cause.STEP)
    elif not claim.abandoned:
        message = f"no record says where to release the claim's address; restore a valid {claim.named_pool}. {_WAY_OUT}"
        raise Wait(RELEASE_BLOCKED, message, brief=True)
    return bool(token or (pool and pool.access))
