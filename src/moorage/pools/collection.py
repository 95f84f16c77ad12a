"""The pools of a cluster, and which of them have an address in common."""

from moorage.addresses import Block
from moorage.api.references import PoolKey
from moorage.pools.pool import Pool


class Pools(dict[PoolKey, Pool]):
    """Call `forget_layouts` after any change but one to a pool's status."""

    def __init__(self) -> None:
        super().__init__()
        self.forget_layouts()

    def forget_layouts(self) -> None:
        self._neighbours: dict[PoolKey, list[PoolKey]] = {}
        self._bounds: list[tuple[int, int, PoolKey]] | None = None

    def handing_out(self, network: str | None, block: Block) -> list[PoolKey]:
        """Return the pools in the network, or in any, that hand out some of the block."""
        if self._bounds is None:
            laid_out = ((key, pool.layout.addresses) for key, pool in self.items() if pool.layout)
            self._bounds = [(*addresses.bounds, key) for key, addresses in laid_out if addresses]
        first, last = span = block.span
        near = (self[key] for lowest, highest, key in self._bounds if lowest <= last and first <= highest)
        in_network = (pool for pool in near if network in (None, pool.network))
        return [pool.key for pool in in_network if pool.layout and pool.layout.addresses.meets(span)]

    def neighbours(self, pool: Pool) -> list[PoolKey]:
        """Return the pools that may compete with this one for an address, itself included."""
        if pool.key not in self._neighbours:
            self._neighbours[pool.key] = self._find_neighbours(pool)
        return self._neighbours[pool.key]

    def equals_a_rebuild(self) -> bool:
        return all(self._find_neighbours(self[key]) == known for key, known in self._neighbours.items())

    def _find_neighbours(self, pool: Pool) -> list[PoolKey]:
        return sorted(key for key, other in self.items() if key == pool.key or pool.overlaps(other))
