"""Stops this cluster giving from a share that its parent has lost, and claims that share again."""

from moorage.addresses import format_address
from moorage.api import keys
from moorage.api.records import Token
from moorage.backends import BackendError, Exhausted, Refused, Request
from moorage.backends.connection import Connection
from moorage.controllers.ipam.outside import tokens
from moorage.controllers.ipam.state import State

_UNANSWERED, _REFUSED = "unanswered", "refused"


def is_marked(token: Token) -> bool:
    return keys.LOST_AT_PARENT in token.metadata.annotations


def may_come_back(token: Token) -> bool:
    """Whether the parent has yet to answer for a lost share. It may hold the block still, until that is claimed."""
    return token.metadata.annotations.get(keys.LOST_AT_PARENT) == _UNANSWERED


async def mark(state: State, token: Token) -> Token:
    """Have the SharedRange take the share out of its list."""
    return await state.store.annotate(token, keys.LOST_AT_PARENT, _UNANSWERED)


async def unmark(state: State, token: Token) -> Token:
    return await state.store.annotate(token, keys.LOST_AT_PARENT, None) if is_marked(token) else token


async def claim_again(state: State, connection: Connection, token: Token) -> bool:
    """Ask for the same block under the same token, and return whether the parent has it again.

    If the share is released meanwhile, a later drift check deletes what this made.
    """
    block = token.address
    assert block is not None
    await state.records.confirm(token)
    request = Request(token.name, token.claim.name, format_address(block.first), prefix_length=block.prefix_length)
    try:
        if request.accepts(await connection.create(request)) and await tokens.look_up_chosen(connection, token):
            await unmark(state, token)
            return True
    except (Exhausted, Refused):
        await state.store.annotate(token, keys.LOST_AT_PARENT, _REFUSED)
    except BackendError:
        pass  # the next drift check asks again
    return False
