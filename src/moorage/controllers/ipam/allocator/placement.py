"""The order in which a pool's free addresses and blocks are given out."""

import random
from collections.abc import Iterator

from moorage.addresses import Block
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool, Room


def free_blocks(view: View, pool: Pool, length: int | None) -> Iterator[Block]:
    """Yield the free blocks of this length, or of the pool's own, the best first. One may come more than once."""
    assert pool.layout is not None
    if pool.full_since.get(length) == view.index.removals:
        return
    is_full = not view.index.has_unplaced
    for (allowed, host_bits), sparing in _rooms_in_order(view, pool, length):
        for start in [allowed.nth(random.randrange(allowed.size)), 0] if pool.layout.random else [0]:
            while block := view.index.first_free(pool, allowed, host_bits, start, sparing):
                start, is_full = block.last + 1, False
                yield block
    if is_full:
        pool.full_since[length] = view.index.removals


def _rooms_in_order(view: View, pool: Pool, length: int | None) -> Iterator[tuple[Room, int]]:
    """Yield each room with the host bits of the blocks to leave whole in it.

    So what is too broken up for the larger blocks that claims on these addresses ask for goes first, and then all.
    """
    rooms = pool.room_for(length)
    asked = {length for key, length in view.claims.by_block_length if key in view.neighbours(pool)}
    for larger in sorted(asked, reverse=True):
        for room in rooms:
            if (larger_bits := Block(room.addresses.nth(0)).prefix_length - larger) > room.host_bits:
                yield room, larger_bits
    yield from ((room, 0) for room in rooms)
