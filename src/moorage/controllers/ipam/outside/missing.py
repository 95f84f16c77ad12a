"""Puts back a resource that its outside system no longer keeps for a claim, or reports why that cannot be done.

If the token is released meanwhile, a later drift check deletes what was put back, like any create that lands late.
The record keeps the id of the first resource. Any resource that has the token and the address stands in for that.
"""

from moorage.addresses import format_address
from moorage.api import keys
from moorage.api.reasons import ADDRESS_CONFLICT, ADDRESS_LOST
from moorage.api.records import Access, RecordState, Token
from moorage.api.shares import is_taken_share
from moorage.backends import Allocation, BackendError, Exhausted, Refused, Request, Taken, Unavailable
from moorage.backends.connection import Connection
from moorage.controllers.ipam.outside import lost_shares, tokens
from moorage.controllers.ipam.outside.news import News
from moorage.controllers.ipam.outside.token import is_paused
from moorage.controllers.ipam.state import State
from moorage.pools.outside import OutsideKind
from moorage.records import holds


class MissingResources:
    def __init__(self, state: State, news: News) -> None:
        self._state, self._view, self._news = state, state.view, news

    def needs_its_resource(self, token: Token) -> bool:
        if token.state is RecordState.BOUND:
            return True
        is_put_back = token.outside.resource is not None and self._kind(token).backend.puts_back
        return is_put_back and holds.waits_for_its_machine(token)

    def may_put_back(self, token: Token) -> bool:
        """Whether to ask for it again. Any backend is asked for a share, which gives what its parent gives too."""
        view, claim = self._view, self._view.holder_of(token)
        if not view.in_scope(token.claim):
            return False
        if is_taken_share(token.claim, token.pool):
            return token.state is RecordState.BOUND
        # A Bound token whose claim has gone may have moved, and the other cluster may have released it since.
        is_wanted_here = not claim.marked_for_move if claim else token.state.held
        return self._kind(token).backend.puts_back and is_wanted_here and not is_paused(view, token)

    async def put_back(self, token: Token, connection: Connection, access: Access) -> bool:
        """Ask for the same address under the same token, and return whether the system has it again."""
        store, is_share = self._state.store, is_taken_share(token.claim, token.pool)
        if is_share and not lost_shares.is_marked(token):
            token = await lost_shares.mark(self._state, token)
        await self._state.records.confirm(token)
        try:
            await _create_again(connection, token)
        except BackendError as error:
            if isinstance(error, (Exhausted, Refused)):
                token = await lost_shares.mark_as_refused(self._state, token) if is_share else token
                holder = str(error) if isinstance(error, Taken) else None
                token = await store.annotate(token, keys.TAKEN_OUTSIDE, holder)
            await self.report(token, error)
            return False
        await self.settle(token, access)
        message = f"the outside system of {token.pool} no longer kept {token.address} for {token.claim}; it is put back"
        await self._warn(token, "AddressPutBack", message)
        return True

    async def settle(self, token: Token, access: Access) -> None:
        """Note that the system has the resource, and where."""
        token = await self._state.store.annotate(await lost_shares.unmark(self._state, token), keys.TAKEN_OUTSIDE, None)
        await self._state.store.update_token(token, access=access)
        for reason in (ADDRESS_LOST, ADDRESS_CONFLICT):
            self._news.forget((token.name, reason))

    async def report(self, token: Token, error: BackendError | None = None) -> None:
        """Raise an event for a resource that stays missing. `error` is why it could not be put back."""
        reason = ADDRESS_CONFLICT if isinstance(error, Taken) else ADDRESS_LOST
        if not self._news.is_new((token.name, reason)):
            return
        marked = self._kind(token).how_marked(token)
        if isinstance(error, Taken):
            what = f"{token.address} is in use here, but the outside system of {token.pool} has it for another: {error}"
            advice = f"Nothing was overwritten. If that entry is for this claim, have it {marked}"
            advice += ". Otherwise remove it, or replace the machine"
        else:
            what = f"{token.address} was deleted from the outside system of {token.pool}, or lost its token there"
            what += ", so others may be given it" + (f". It could not be put back: {error}" if error else "")
            advice = f"The claim keeps it; make it again, {marked}"
        if is_taken_share(token.claim, token.pool):
            advice = "No new address comes from this share, and Moorage keeps asking for it"
        await self._warn(token, reason, f"{what}. {advice}")

    async def _warn(self, token: Token, reason: str, message: str) -> None:
        if claim := self._view.holder_of(token):
            await self._state.claims[claim.KIND].warn(claim, reason, message)
        elif token.state.held:
            await self._state.records.warn(token, reason, message)

    def _kind(self, token: Token) -> OutsideKind:
        return self._view.installed.outside_kinds[token.pool.group_kind]


async def _create_again(connection: Connection, token: Token) -> None:
    given, block = token.spec.assignment, token.address
    assert block is not None
    address, length = format_address(block.first), given.prefix if given.is_block else None
    lost = Allocation(token.outside.resource or "", address, given.prefix, token=token.name, is_block=given.is_block)
    name = token.outside.dns_name
    request = Request(token.name, token.claim.name, address, prefix_length=length, lost=lost, dns_name=name)
    if not (request.accepts(await connection.create(request)) and await tokens.look_up_chosen(connection, token)):
        raise Unavailable("the outside system has yet to give it")
