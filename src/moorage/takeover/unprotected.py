"""The addresses that only their use keeps from new claims. An allocator that knows no uses would hand them out."""

from collections.abc import Iterator
from typing import NamedTuple

from moorage.addresses import Block
from moorage.audit.use_index import UseIndex
from moorage.consumers import uses
from moorage.consumers.uses import Use
from moorage.pools.pool import Pool


class Unprotected(NamedTuple):
    pool: Pool
    block: Block
    users: list[Use]


def unprotected(index: UseIndex) -> Iterator[Unprotected]:
    """Yield, for each pool that Moorage serves, what is in use in its range and has no IPAddress or lasting record."""
    snapshot = index.snapshot
    for network in sorted({pool.network for pool in snapshot.pools.values() if pool.stamped_network}):
        foreign = [use for use in index.counted_in(network) if use.kind == uses.ADDRESS]
        users: dict[Block, list[Use]] = {}
        for use in (*index.unclaimed_in(network), *foreign):
            users.setdefault(use.block, []).append(use)
        for block, found in users.items():
            if any(each.spec.network == network and not each.spec.until for each in snapshot.records_with(block)):
                continue
            for pool in index.pools_with(block):
                if pool.stamped_network == network:
                    yield Unprotected(pool, block, found)
