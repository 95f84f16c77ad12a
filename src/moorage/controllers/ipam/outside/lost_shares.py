"""Stops this cluster giving from a share that its parent has lost."""

from moorage.api import keys
from moorage.api.records import Token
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


async def mark_as_refused(state: State, token: Token) -> Token:
    return await state.store.annotate(token, keys.LOST_AT_PARENT, _REFUSED)


async def may_unmark(connection: Connection, token: Token) -> bool:
    """Whether a share that the parent lists is this cluster's alone. Others may have got in while it was lost."""
    if not is_marked(token):
        return True
    found = await tokens.look_up_chosen(connection, token)
    return found is not None and found.usable
