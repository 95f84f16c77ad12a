"""The pools that a move or restore may still be filling, and the namespaces that they are closed to meanwhile."""

from typing import NamedTuple

from cachetools import TTLCache

from moorage.api.references import PoolKey
from moorage.base import clock


class _Arrival(NamedTuple):
    quiet_at: float
    limit_at: float
    """From then on, the pool is closed only to the namespace that the objects arrive in."""


class PoolArrivals:
    """An arrival's source is the namespace of the object that arrived. It is "" for a pool that has none."""

    def __init__(self, quiet: float, limit: float) -> None:
        self._quiet, self._limit = quiet, limit
        self._by_pool: dict[PoolKey, dict[str, _Arrival]] = {}
        # The limit covers all of a source's pools, and begins anew only after the others have had a quiet spell.
        self._limit_at: TTLCache[str, float] = TTLCache(100_000, 2 * quiet, clock.monotonic)

    def note(self, pool: PoolKey, source: str) -> None:
        now = clock.monotonic()
        limit_at = self._limit_at[source] = self._limit_at.get(source, now + self._limit)
        self._by_pool.setdefault(pool, {})[source] = _Arrival(now + self._quiet, limit_at)

    def sources(self, pool: PoolKey) -> list[str]:
        return list(self._by_pool.get(pool, ()))

    def quiet_in(self, pool: PoolKey, source: str) -> float:
        """Return the seconds until nothing has arrived from there for long enough."""
        return max(0, self._by_pool[pool][source].quiet_at - clock.monotonic())

    def closes(self, pool: PoolKey, namespace: str) -> bool:
        """Whether what is arriving for the pool keeps new addresses from this namespace."""
        return namespace in self._by_pool.get(pool, ()) or self.limit_in(pool) > 0

    def limit_in(self, pool: PoolKey) -> float:
        """Return the seconds for which the pool may yet stay closed to namespaces in which nothing arrives."""
        return max((each.limit_at - clock.monotonic() for each in self._by_pool.get(pool, {}).values()), default=0)

    def end(self, pool: PoolKey, source: str) -> None:
        del self._by_pool[pool][source]
        if not self._by_pool[pool]:
            del self._by_pool[pool]

    def __contains__(self, pool: PoolKey) -> bool:
        return pool in self._by_pool

    def __bool__(self) -> bool:
        return bool(self._by_pool)
