"""A share that was taken from a parent, as its claim shows it, and what this cluster has in its block."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from moorage.addresses import Block, SpanSet
from moorage.api.claims import Claim
from moorage.api.reasons import ADDRESS_LOST
from moorage.api.records import AddressRecord, RecordState
from moorage.api.shares import TAKEN_SHARE, SharedRange, TakenFor, is_taken_share, readable, taken_for
from moorage.controllers.ipam.outside import lost_shares
from moorage.controllers.ipam.view import View
from moorage.records.withdrawal import WITHDRAWN

_LONGEST_NAME_PART = 30


class Share(NamedTuple):
    claim: Claim
    note: TakenFor
    block: Block | None
    """What the claim has, or had before it was restored from a backup."""
    is_bound: bool
    """Whether the parent is known to keep the block for this very claim."""
    is_lost: bool
    """Whether a drift check has found that the parent no longer does."""

    @classmethod
    def of(cls, view: View, claim: Claim) -> "Share":
        note = taken_for(claim)
        assert note is not None
        tokens = [token for token in view.tokens.of(claim) if token.state is RecordState.BOUND]
        block = next((token.address for token in tokens if token.address), None)
        is_lost = any(map(lost_shares.is_marked, tokens))
        is_bound = bool(block and claim.address_name) and claim.reason != ADDRESS_LOST and not is_lost
        return cls(claim, note, block or claim.block, is_bound, is_lost)

    @property
    def number(self) -> int:
        """Its place among the claims of its SharedRange. A later claim has a higher one."""
        last = self.claim.name.rpartition("-")[2]
        return int(last) if last.isdecimal() else 0

    def is_for(self, shared: SharedRange | None) -> bool:
        """Whether the SharedRange, as it is now, would have made the claim, and the claim is to stay."""
        if shared is None or shared.spec.parent is None or self.claim.terminating or self.claim.marked_for_move:
            return False
        return (self.claim.named_pool, self.note.network) == (shared.spec.parent.key, shared.spec.network)

    def may_be_listed(self, shared: SharedRange, governed: SpanSet) -> bool:
        if not (self.block and self.is_bound and self.is_for(shared)):
            return False
        return shared.addresses is None or governed.meets(self.block.span)


def range_name_of(claim: Claim) -> str | None:
    return note.shared_range if (note := taken_for(claim)) else None


def next_name(shared: SharedRange, shares: list[Share]) -> str:
    """Return the name of the next claim. Two operators choose the same, so only one of them creates it.

    It depends on the UID, so that it is not the name of a claim that a restore from a backup has yet to bring.
    """
    readable_part = shared.name.replace(".", "-")[:_LONGEST_NAME_PART].rstrip("-")
    digest = hashlib.sha256(shared.uid.encode()).hexdigest()[:6]
    return f"{TAKEN_SHARE}{readable_part}-{digest}-{max((share.number for share in shares), default=0) + 1}"


def is_an_occupant(record: AddressRecord) -> bool:
    return record.claim != WITHDRAWN and not is_taken_share(record.claim, record.pool)


def has_given_from(view: View, network: str, block: Block) -> bool:
    """Whether a record lies inside the block."""
    return any(
        record.block and record.block.host_bits <= block.host_bits for record in _occupants(view, network, block)
    )


def _occupants(view: View, network: str, block: Block) -> Iterator[AddressRecord]:
    """Yield them one by one. The first is mostly enough, and a share may have thousands."""
    return filter(is_an_occupant, filter(None, map(view.records.named, view.index.record_names(network, block))))


def is_occupied(view: View, network: str, block: Block) -> bool:
    """Whether the caches show an address of the block as bound, held, in use, or listed by hand."""
    if any(_occupants(view, network, block)):
        return True
    if view.index.uses(network, block) or view.index.users(network, block):
        return True
    pools = (pool for pool in view.pools.values() if pool.network == network and pool.own_range.meets(block.span))
    if any(view.index.users_for(pool, block) for pool in pools):
        return True
    ranges = (shared for shared in view.shared_ranges if shared.spec.network == network)
    return any(readable(shared.spec.shares).meets(block.span) for shared in ranges)


def may_lack_occupants(view: View, network: str) -> bool:
    """Whether a move, a restore or a Secret that is not read may yet show that an address is in use."""
    pools = [pool for pool in view.pools.values() if pool.network == network]
    if view.seen.settling() or any(pool.arrived or pool.key in view.seen.arrivals for pool in pools):
        return True
    return bool(view.unread_namespaces) and any(map(view.unread_rendering, pools))
