"""The addresses that only their use keeps from new claims. An allocator that knows no uses would hand them out."""

from collections.abc import Iterator
from typing import NamedTuple

from moorage.addresses import Block
from moorage.api.references import PoolKey
from moorage.audit import HolderTable
from moorage.consumers import uses
from moorage.consumers.uses import Use
from moorage.pools.pool import Pool


class Unprotected(NamedTuple):
    pool: Pool
    block: Block
    users: list[Use]


def unprotected(holders: HolderTable) -> Iterator[Unprotected]:
    """Yield, for each pool that Moorage serves, what is in use in its range and has no IPAddress or lasting record."""
    users: dict[tuple[PoolKey, Block], list[Use]] = {}
    for use in holders.uses.all:
        for pool in holders.uses.pools_with(use.block):
            counts = pool.stamped_network and holders.uses.counts_for(use, pool)
            if counts and (use.kind == uses.ADDRESS or not holders.is_claimed(use, pool.network)):
                users.setdefault((pool.key, use.block), []).append(use)
    for (key, block), found in users.items():
        pool = holders.snapshot.pools[key]
        if not any(holder.record and not holder.record.spec.until for holder in holders.at(block, pool.network)):
            yield Unprotected(pool, block, found)
