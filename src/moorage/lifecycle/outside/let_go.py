"""The claim's side of a release: it marks its tokens `Releasing`, and waits until they are `Released`."""

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import RELEASE_BLOCKED
from moorage.api.records import AddressRecord, State
from moorage.lifecycle import recording
from moorage.lifecycle.context import Context
from moorage.lifecycle.outside import tokens
from moorage.lifecycle.waiting import Waiting

_WAY_OUT = f"To let the claim go without a release, annotate it {keys.ABANDON}=true"


def is_under_way(context: Context, claim: Claim) -> bool:
    """Whether a token is still being released. If that fails, and the claim is not abandoned, it is told why."""
    for token in context.view.tokens_of(claim):
        if token.state is State.RELEASING:
            if token.outside.failure is None:
                return True
            if not claim.abandoned:
                message = f"the release from {token.pool} is being tried again: {token.outside.failure}. {_WAY_OUT}"
                raise Waiting(RELEASE_BLOCKED, message, brief=True)
    return False


async def read_live(context: Context, claim: Claim) -> None:
    note = tokens.note_of(claim)
    if context.view.is_outside(claim.pool):
        for name in sorted({claim.uid, note.token if note else claim.uid}):
            await context.view.records.live("", name)


async def release_tokens(context: Context, claim: Claim) -> bool:
    """For a claim that was just read live. True if it is abandoned, so that its address must be held."""
    if context.view.is_outside(claim.pool) and not await _restore_record(context, claim):
        return True
    abandoned = False
    for token in context.view.tokens_of(claim):
        if token.state is State.RELEASING and token.outside.failure and claim.abandoned:
            token = await tokens.update(context, token, State.STRANDED, abandoned=True)
            await recording.announce(context, token)
        elif not token.is_given_up:
            await tokens.update(context, token, State.RELEASING)
        abandoned |= token.outside.abandoned and token.state is State.STRANDED
    return abandoned


async def let_tokens_move(context: Context, claim: Claim) -> None:
    """One with nothing chosen is left: the claim's copy gets another, so it is released once the claim is gone."""
    for token in context.view.tokens_of(claim):
        if has_left_with_its_claim(token):
            await recording.hold(context, token, State.MOVED_AWAY)


def has_left_with_its_claim(token: AddressRecord) -> bool:
    """A claim that is being deleted arrives alive, so this holds even for a release that has not succeeded."""
    return token.outside.resource is not None and token.state is not State.RELEASED


async def _restore_record(context: Context, claim: Claim) -> bool:
    """For a claim that was deleted before the record of its token was rebuilt. False if it is abandoned instead."""
    note, pool = tokens.note_of(claim), context.view.pools.get(claim.pool)
    if note is None:
        return True
    if token := context.view.records.get("", note.token):
        namesake = (token.claim, token.pool) == (claim.key, claim.pool) and token.claim_uid != claim.uid
        if namesake and token.chosen_block == claim.block and not token.is_given_up:
            await tokens.pass_on(context, token, claim, State.RELEASING)
    elif pool and pool.access:
        assignment = claim.binding.assignment if claim.binding else None
        spec = tokens.spec_from_note(claim, note, pool.network, pool.access, assignment, State.RELEASING)
        await tokens.create(context, note.token, spec)
    elif claim.abandoned:
        return False
    else:
        message = f"no record says where to release the claim's address; restore a valid {claim.pool}. {_WAY_OUT}"
        raise Waiting(RELEASE_BLOCKED, message, brief=True)
    return True
