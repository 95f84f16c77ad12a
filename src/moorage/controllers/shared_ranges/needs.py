"""Decides which blocks a SharedRange asks its parent for, and which shares it can do without."""

from collections.abc import Iterator
from typing import NamedTuple

from moorage.addresses import Block, SpanSet, union
from moorage.api.reasons import ADDRESS_CONFLICT, ADDRESS_LOST, ALLOCATION_FAILED, POOL_EXHAUSTED, QUOTA_EXCEEDED
from moorage.controllers.ipam.allocator.queue import Shortage
from moorage.controllers.shared_ranges.shares import Share, has_given_from, is_occupied
from moorage.controllers.shared_ranges.stock import Stock
from moorage.pools.pool import Pool

MOST_USELESS_SHARES = 3
_PLACES_TRIED = 8
_MOST_SIZES = 8
_REFUSALS = POOL_EXHAUSTED, ALLOCATION_FAILED, QUOTA_EXCEEDED, ADDRESS_CONFLICT


class Ask(NamedTuple):
    """What one claim asks of the parent."""

    host_bits: int
    block: Block | None = None
    """None leaves the choice to the parent."""


class Need(NamedTuple):
    name: str
    """The same for as long as the need lasts. One claim at a time is made for it."""
    asks: list[Ask]
    """What would meet it, the best first."""
    useless: list[Share]
    """The shares that were taken for it, and did not help."""
    words: str

    @property
    def is_hopeless(self) -> bool:
        return has_enough_useless_shares(self) or not self.asks


def has_enough_useless_shares(need: Need) -> bool:
    return len(need.useless) >= MOST_USELESS_SHARES


def needs_of(stock: Stock) -> list[Need]:
    """Return what the SharedRange lacks: for what is bound, for the claims that wait, and to have enough to spare."""
    if not (stock.takes_shares and stock.knows_what_to_take):
        return []
    covering = needs_for_bound_addresses(stock)
    # The shares around bound addresses may bring all the spare ones that are wanted.
    is_low = stock.free.size < stock.spare and all(_is_spent(stock, need) for need in covering)
    if not (is_low or stock.shortages):
        return covering
    network = stock.shared.spec.network
    unused = [share for share in stock.listed if share.block and not has_given_from(stock.view, network, share.block)]
    needs = covering + [_for_claims(stock, shortage, pool, unused) for shortage, pool in stock.shortages]
    # What serves claims that wait for any address adds to the spare ones too.
    if is_low and not any(shortage.length is None and shortage.block is None for shortage, _ in stock.shortages):
        useless = [share for share in unused if not stock.free_in(share)]
        usable = union(map(_usable, stock.pools)) if stock.pools else stock.addresses
        needs.append(_need(stock, stock.unit_bits, usable, useless, "keep addresses ready"))
    return list({need.name: need for need in needs}.values())


def needs_for_bound_addresses(stock: Stock) -> list[Need]:
    """Return the needs for shares around what was bound before the link. Neighbours wait, as one share may do."""
    needs, being_asked_for = [], set[Block]()
    for block in stock.outside_shares:
        usual = block.within(max(stock.share_bits, block.host_bits))
        if usual not in being_asked_for and len(being_asked_for) < _PLACES_TRIED:
            needs.append(Need(str(block), _around(stock, block), [], f"cover {block}, which is bound here"))
            if not _is_spent(stock, needs[-1]):
                being_asked_for.add(usual)
    return needs


def _is_spent(stock: Stock, need: Need) -> bool:
    """Whether the parent has refused all that would meet the need."""
    latest = latest_for(stock, need)
    return need.is_hopeless or (latest is not None and was_refused(latest) and next_attempt(stock, need) is None)


def _around(stock: Stock, wanted: Block) -> list[Ask]:
    asks = [Ask(bits, wanted.within(bits)) for bits in _sizes(stock, wanted.host_bits)]
    return [ask for ask in asks if ask.block and not stock.own.meets(ask.block.span)]


def _for_claims(stock: Stock, shortage: Shortage, pool: Pool, unused: list[Share]) -> Need:
    assert pool.layout is not None
    if wanted := shortage.block:
        useless = [share for share in unused if share.note.need == str(wanted)]
        return Need(str(wanted), _around(stock, wanted), useless, f"serve the claim that must get {wanted}")
    host_bits = pool.layout.host_bits if shortage.length is None else stock.width - shortage.length
    what = f"a /{stock.width - host_bits}" if host_bits else "an address"
    return _need(stock, host_bits, _usable(pool), unused, f"give {what} from {pool.key}")


def _need(stock: Stock, host_bits: int, usable: SpanSet, useless: list[Share], words: str) -> Need:
    """Leave the choice of a block to the parent, unless it has given one where no pool in need has addresses."""
    name, sizes = f"/{stock.width - host_bits}", _sizes(stock, host_bits)
    lacking = (usable & stock.addresses) - stock.own
    if not lacking.whole_blocks(max(0, host_bits)) or host_bits < 0:
        return Need(name, [], [], words)
    asks = [Ask(bits) for bits in sizes]
    placed = f"{name} in {Block(usable.bounds.first)}-{Block(usable.bounds.last)}"
    has_missed = any(share.block and not usable.meets(share.block.span) for share in (*useless, *stock.outside))
    # The share that missed goes back after an hour. Those that were asked for because of it still show that it did.
    if has_missed or any(share.note.need == placed for share in stock.shares):
        name = placed
        asks = [Ask(bits, block) for bits in sizes for block in _places(lacking, bits)]
    return Need(name, asks, [share for share in useless if share.note.need == name], words)


def _usable(pool: Pool) -> SpanSet:
    return pool.own_range - pool.draining - pool.withheld_addresses


def _sizes(stock: Stock, host_bits: int) -> list[int]:
    """Return the host bits of the shares that could hold such a block, from the usual size down.

    A share must be larger than the block, since their records would otherwise have one name.
    """
    least = max(0, host_bits) + 1
    sizes = list(range(max(stock.share_bits, least), least - 1, -1))
    # An IPv6 share can be halved a hundred times.
    return list(dict.fromkeys([*sizes[:: -(-len(sizes) // _MOST_SIZES)], least]))


def _places(addresses: SpanSet, host_bits: int) -> Iterator[Block]:
    """Yield a few blocks that are spread over the addresses. The highest is first, as a parent gives the lowest."""
    whole = addresses.whole_blocks(host_bits)
    count = whole.size >> host_bits
    for position in range(count - 1, -1, -max(1, -(-count // _PLACES_TRIED))):
        yield Block(whole.nth(position << host_bits), host_bits)


def latest_for(stock: Stock, need: Need) -> Share | None:
    """Return the claim that is asking the parent to meet the need."""
    asking = (share for share in reversed(stock.asked) if not _has_lost_its_block(share))
    return next((share for share in asking if share.note.need == need.name), None)


def _has_lost_its_block(share: Share) -> bool:
    """Whether the claim came from a backup, and the parent cannot give it the same block. It gets no other."""
    return share.block is not None and share.claim.reason in (ADDRESS_LOST, *_REFUSALS)


def was_refused(share: Share) -> bool:
    return share.claim.reason in _REFUSALS


def next_attempt(stock: Stock, need: Need) -> int | None:
    """Return which of the need's asks is to be made now, if any. The last one waits until the parent has room."""
    if need.is_hopeless:
        return None
    if (latest := latest_for(stock, need)) is None:
        return 0
    attempt = max(0, latest.note.attempt) + 1
    return attempt if was_refused(latest) and attempt < len(need.asks) else None


def surplus_of(stock: Stock) -> list[Share]:
    """Return the empty shares without which enough addresses are still free, the newest first."""
    if not stock.takes_shares:
        return []
    surplus, free = [], stock.free.size
    for share in reversed(stock.listed):
        part = stock.free_in(share)
        can_do_without = part == 0 or free - part >= stock.spare
        if can_do_without and share.block and not is_occupied(stock.view, share.note.network, share.block):
            surplus.append(share)
            free -= part
    return surplus
