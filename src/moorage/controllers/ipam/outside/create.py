"""Gets a claim its one resource from an outside system.

1. Look the token up. A system that does not answer gets no further, so the claim can be deleted freely.
2. Create the token's record, and commit the token to the claim with the finalizer.
3. If nothing bears the token, create, with the token in the same request.
4. Record the address, and then write the choice into the token's record.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from moorage.addresses import Block, SpanSet, format_address, parse_entry
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.dns import LONGEST_NAME
from moorage.api.reasons import ADDRESS_CONFLICT, ADDRESS_LOST
from moorage.api.records import Access, Outside, RecordSpec, RecordState, Token
from moorage.api.references import Assignment
from moorage.api.shares import is_taken_share
from moorage.backends import Allocation, BackendError, Refused, Request, Unavailable
from moorage.backends.connection import Connection
from moorage.backends.interface import block_of
from moorage.consumers.lineage import HOST
from moorage.consumers.naming import naming_of
from moorage.controllers.ipam.allocator.candidates import DRAINED, Obstacle, may_take, obstacle
from moorage.controllers.ipam.bind import overlapping_winner
from moorage.controllers.ipam.outside import tokens
from moorage.controllers.ipam.outside.backoff import RETRY_SECONDS
from moorage.controllers.ipam.outside.connections import Connections
from moorage.controllers.ipam.outside.credentials import require_protection
from moorage.controllers.ipam.outside.drift import DriftReconciler
from moorage.controllers.ipam.publish import commit, resolve_name_collision
from moorage.controllers.ipam.state import State
from moorage.pools.pool import LONG_RANGE, Pool
from moorage.pools.withheld import Role
from moorage.records.store import Cause
from moorage.records.withdrawal import WITHDRAWN
from moorage.runtime.outcome import Requeue, Wait

_MOST_BEARERS = 3
"""Where the system chooses, it may choose what Moorage must turn down. Those are deleted once another is taken."""
_MOST_SPOILED = 32
"""Another client may get into what was just made, or it may be reserved. Those stay too, until another is taken."""
_MOST_CREATES = 8


@dataclass
class Creation:
    state: State
    connections: Connections
    drift: DriftReconciler
    claim: Claim
    """As it is now. The creation writes to it."""
    pool: Pool
    wanted: Block | None
    shown: Assignment | None
    require_turn: Callable[[], None]
    """Raises Wait if an older claim waits for the outside system."""
    _turned_down: list[Allocation] = field(default_factory=list)

    @property
    def _length(self) -> int | None:
        """The length of the block that the claim is to get, or None for one address."""
        if self.shown:
            return self.shown.prefix if self.shown.is_block else None
        return self.claim.prefix_length

    @property
    def _is_a_share(self) -> bool:
        return is_taken_share(self.claim.key, self.pool.key)

    @property
    def _dns_name(self) -> str | None:
        """The name for the resource. The token keeps it, so that a resource that is put back is as it was."""
        lineage = self.state.view.lineage_of(self.claim)
        naming = naming_of(self.state.view.consumers, self.claim, lineage)
        if naming and naming.after and lineage.owner(HOST):
            return None  # a host's address outlasts the Machine that runs on it now
        return naming.text if naming and len(naming.text.removesuffix(".")) <= LONGEST_NAME else None

    @property
    def _nothing_yet(self) -> Assignment:
        return Assignment(self.claim.name, "", 0)

    @property
    def _pool_now(self) -> Pool:
        """The pool with what its neighbours withhold by now, since the outside system may take long to answer."""
        now = self.state.view.pools.get(self.pool.key)
        return now if now and now.network == self.pool.network else self.pool

    async def run(self) -> Token:
        """Return the claim's token, with a resource chosen."""
        token = self.state.view.tokens.named(self.claim.uid)
        if token is None:
            self.require_turn()
        self._require_available()
        await resolve_name_collision(self.state, self.claim, self.shown or self._nothing_yet)
        access = await self._access(token)
        secret = await self.connections.read_secret(self.pool.key, access)
        connection = await self.connections.connect(self.pool.key, access, secret)
        bearers = await connection.find(self.claim.uid)
        if not bearers:
            await require_protection(self.connections.client, secret)
        token = await self._commit_token(token, access)

        for allocation in bearers:
            if chosen := await self._choose(token, allocation, surplus=len(bearers) > 1):
                return chosen
        self._turned_down = [bearer for bearer in bearers if not bearer.unfinished]
        self.require_turn()
        for _ in range(_MOST_CREATES):
            self._require_few_turned_down()
            allocation = await self._create(connection, token)
            if chosen := await self._choose(token, allocation, surplus=bool(bearers or self._turned_down)):
                return chosen
            if allocation.token:
                self._turned_down.append(allocation)
        if self._turned_down and not self._turned_down[-1].usable:
            raise Unavailable("others keep taking the same addresses at the same moment")
        if self._turned_down and self._is_reserved(self._turned_down[-1]):
            raise Unavailable("it keeps offering reserved addresses")
        raise Refused("all that it offers belongs to other claims")

    def _require_available(self) -> None:
        if self._length is not None and not self.pool.gives_blocks:
            raise Refused("it gives no blocks")
        if self.wanted and (why := self._obstacle(self.wanted)):
            raise Refused(f"the claim must get {self.wanted}, but {why.words}")

    async def _access(self, token: Token | None) -> Access:
        """Return the pool's access, or the former one if an attempt made with that turns out to have succeeded."""
        assert self.pool.access is not None
        if token is None or (former := token.outside.access) == self.pool.access:
            return self.pool.access
        doubt = f"an earlier attempt, with the Secret {former.secret}, may have left a resource with token {token.name}"
        try:
            if await (await self.connections.connect(token.pool, former)).find(token.name):
                return former
        except Unavailable as error:
            raise Refused(f"{doubt}. That is checked first: {error}") from None
        except BackendError as error:
            # Those credentials no longer work, which is most likely why the pool was edited.
            await self.state.claims[self.claim.KIND].warn(self.claim, "LeftOutside", f"{doubt}: {error}")
        return self.pool.access

    async def _commit_token(self, token: Token | None, access: Access) -> Token:
        state, claim = self.state, self.claim
        if token is None:
            spec = RecordSpec.for_claim(claim, self.pool.key, self.pool.network, self._nothing_yet, RecordState.PENDING)
            token = await self.state.store.create_or_get_token(
                replace(spec, outside=Outside(access, dns_name=self._dns_name)), claim.uid, Cause.STEP
            )
        else:
            await state.records.confirm(token)
        if token.is_given_up or not token.state.is_known:
            await state.confirm_claim(claim)
            raise Wait(ADDRESS_LOST, f"the claim's token is {token.state}; replace the claim", brief=True)
        if not token.is_pending or token.claim_uid != claim.uid:
            raise Requeue("another operator has chosen")
        token = await self.state.store.update_token(token, access=access, dns_name=self._dns_name)

        # An earlier token that had a resource stays until it is replaced: its system may only seem to lack it.
        note = tokens.note_of(claim) or claim.note_token(claim.uid)
        self.claim = await commit(state, claim, {keys.TOKEN: note.encode()})
        if self.claim is claim:
            await state.confirm_claim(claim)
        return token

    async def _create(self, connection: Connection, token: Token) -> Allocation:
        claim, key = self.claim, self.pool.key
        # Read after the record was made: whoever lets the Secret go reads the two in the other order.
        await require_protection(self.connections.client, await self.connections.read_secret(key, token.outside.access))
        view = self.state.view
        holders = {record.claim for record in view.records.by_pool[key] if record.state is not RecordState.RESTING}
        holders |= {other.claim for other in view.tokens.by_pool[key] if other.state is RecordState.RESTING}
        taken, pool = self._taken_now(), self._pool_now
        drained, withheld = self.pool.draining | taken.longer_than(LONG_RANGE), SpanSet()
        if not (self.shown or self._is_a_share):
            # Kept apart from `taken`, since there may be thousands of reserved hosts.
            drained, withheld = drained | pool.long_withheld, pool.withheld_addresses
        request = Request(
            token=token.name,
            claim_name=claim.name,
            address=format_address(self.wanted.first) if self.wanted else None,
            options=tokens.options_of(view, claim),
            in_use=len(holders - {claim.key}),
            drained=[(format_address(first), format_address(last)) for first, last in drained],
            is_taken=lambda text: any(each.meets(parse_entry(text)) for each in (taken, withheld)),
            prefix_length=self._length,
            dns_name=token.outside.dns_name,
        )
        self.drift.note_activity(key)
        return await connection.create(request)

    def _taken_now(self) -> SpanSet:
        """Return a copy for the backend's thread. It may grow stale, so what the backend chooses is checked again."""
        state, key = self.state, self.claim.key
        turned_down = SpanSet(block.span for block in map(block_of, self._turned_down) if block)
        if self._is_a_share:
            return turned_down if self.shown else turned_down | self._pool_now.draining
        own = [each.block for each in state.view.records.by_claim[key]]
        own += [self.claim.block, self.wanted, *(each.block for each in state.view.addresses.by_claim[key])]
        pool = self._pool_now
        taken = state.view.index.taken(pool) | (SpanSet() if self.shown else pool.draining)
        return (taken | turned_down) - SpanSet(block.span for block in own if block and not self._obstacle(block))

    def _obstacle(self, block: Block) -> Obstacle | None:
        is_asked_for, has_it = block == self.wanted, self.shown is not None
        if self._is_a_share:
            # The local pools give from it, and they pass over whatever is recorded, used or kept back inside it.
            return DRAINED if not has_it and self._pool_now.draining.meets(block.span) else None
        return obstacle(self.state.view, self.claim, self._pool_now, block, is_asked_for=is_asked_for, has_it=has_it)

    def _is_as_asked(self, allocation: Allocation) -> bool:
        length = allocation.prefix if allocation.is_block else None
        is_ready = allocation.usable and not allocation.unfinished
        return is_ready and length == self._length and self.wanted in (None, block_of(allocation))

    async def _choose(self, token: Token, allocation: Allocation, surplus: bool) -> Token | None:
        """Record the allocation's address and make it the token's, unless the claim may not have it."""
        claim, block = self.claim, block_of(allocation)
        if block is None or not self._is_as_asked(allocation) or self._obstacle(block):
            return None
        given = Assignment(
            claim.name, format_address(block.first), allocation.prefix, allocation.gateway, is_block=allocation.is_block
        )
        assignment = self.shown or given
        spec = RecordSpec.for_claim(claim, self.pool.key, self.pool.network, assignment, RecordState.PENDING)
        record = await self.state.store.create_or_get(spec, Cause.STEP)
        if self._is_a_share and record.claim == WITHDRAWN:
            # The parent is in the local pools' network, and gives again part of a share that went back a moment ago.
            await self.state.store.delete(record, Cause.STEP)
            record = await self.state.store.create_or_get(spec, Cause.STEP)
        if not may_take(self.state.view, claim, record, block, is_asked_for=block == self.wanted):
            return None
        if record.is_pending and await overlapping_winner(self.state, record):
            return None

        options = tokens.options_of(self.state.view, claim)
        applied = options if options.items() <= allocation.options.items() else {}
        outside = Outside(token.outside.access, allocation.id, allocation.token is None, options, applied)
        outside = replace(outside, dns_name=token.outside.dns_name)
        chosen = await self.state.store.give(token, replace(spec, state=RecordState.BOUND, outside=outside), Cause.STEP)
        if surplus:
            self.drift.queues.patrols.add(self.pool.key)
        return chosen

    def _is_reserved(self, allocation: Allocation) -> bool:
        withheld = self._pool_now.withheld_at(block) if (block := block_of(allocation)) else None
        return withheld is not None and withheld.role is Role.RESERVED

    def _require_few_turned_down(self) -> None:
        if len(self._turned_down) >= _MOST_SPOILED:
            why = "others took addresses in them, or they are reserved here and not there"
            raise Refused(f"none of the {_MOST_SPOILED} that it gave can be used, since {why}; replace the claim")
        clashing = [each for each in self._turned_down if each.usable and not self._is_reserved(each)]
        if len(clashing) >= _MOST_BEARERS:
            addresses = ", ".join(sorted(map(str, clashing)))
            raise Wait(
                ADDRESS_CONFLICT,
                f"{self.pool.key} gave {addresses}, which are taken or kept back in network {self.pool.network!r}. "
                f"If the pool serves a separate network, give it its own label {keys.NETWORK}",
                retry_after=RETRY_SECONDS,
            )
