"""What every controller needs to keep out of the way of `clusterctl move` and of restores.

All that is kept here is lost with the process. Each wait then begins again, which errs on the safe side.
"""

from collections.abc import Callable, Container
from typing import Generic, TypeVar

from moorage.api import keys
from moorage.api.clusters import Cluster
from moorage.api.meta import Departure, Movable
from moorage.base import clock
from moorage.runtime.informer import Informer

V = TypeVar("V")

_MEMORY_SECONDS = 600
_MEMORY_SIZE = 200_000


def pause_of(each: Movable, called: str, clusters: Informer[Cluster] | None) -> str | None:
    """Say what pauses the object, if its Cluster or its own annotation does."""
    cluster = clusters and clusters.get(each.namespace, each.cluster_name or "")
    if cluster and cluster.paused:
        return f"Cluster {cluster.namespace}/{cluster.name} is paused; unpause it"
    return f"{called} is paused; remove its annotation {keys.PAUSED}" if each.paused else None


async def look_for_cluster(each: Movable, clusters: Informer[Cluster] | None) -> None:
    """Read the object's Cluster if the cache lacks it. It may have just arrived, paused."""
    if clusters and each.cluster_name and not clusters.get(each.namespace, each.cluster_name):
        await clusters.refresh(each.namespace, each.cluster_name)


class Arrivals:
    """The namespaces that a move or restore may still be filling."""

    def __init__(self, quiet: float) -> None:
        self._quiet = quiet
        self._latest: dict[str, float] = {}

    def note(self, namespace: str) -> None:
        self._latest[namespace] = clock.monotonic()

    def quiet_in(self, namespace: str) -> float:
        """Return the seconds until nothing has arrived there for long enough."""
        return max(0, self._latest[namespace] + self._quiet - clock.monotonic()) if namespace in self._latest else 0


class DeletionTracker:
    """Remembers how objects went, which only a watch can show, and since when others have been missing.

    An object is known by its UID, or by its owner's UID and a `part`, such as its name. An entry lasts ten to
    twenty minutes, or for as long as its UID is among the `living`.
    """

    def __init__(self, longest_wait: float, living: Callable[[], Container[str]] = tuple) -> None:
        seconds = max(_MEMORY_SECONDS, 2 * longest_wait)
        self._departures: _Memory[Departure] = _Memory(seconds, living)
        self._missing_since: _Memory[float] = _Memory(seconds, living)

    def saw(self, departure: Departure, uid: str, part: str = "") -> None:
        self._departures.set(uid, part, departure)

    def departure(self, uid: str, part: str = "") -> Departure | None:
        return self._departures.get(uid, part)

    def missing_for(self, uid: str, part: str = "") -> float:
        """Return the seconds since this was first asked about the object."""
        if (since := self._missing_since.get(uid, part)) is None:
            self._missing_since.set(uid, part, since := clock.monotonic())
        return clock.monotonic() - since

    def is_back(self, uid: str, part: str = "") -> None:
        self._departures.remove(uid, part)
        self._missing_since.remove(uid, part)


class _Memory(Generic[V]):
    """Entries expire in two generations. Every deleted claim leaves one, and a TTLCache is three times as large."""

    def __init__(self, seconds: float, living: Callable[[], Container[str]]) -> None:
        self._seconds, self._living = seconds, living
        self._began = clock.monotonic()
        self._newer: dict[str, V] = {}
        self._older: dict[str, V] = {}

    def get(self, uid: str, part: str) -> V | None:
        self._expire()
        key = _key(uid, part)
        return self._newer.get(key, self._older.get(key))

    def set(self, uid: str, part: str, value: V) -> None:
        self._expire()
        self._newer[_key(uid, part)] = value

    def remove(self, uid: str, part: str) -> None:
        for generation in (self._newer, self._older):
            generation.pop(_key(uid, part), None)

    def _expire(self) -> None:
        passed = int((clock.monotonic() - self._began) // self._seconds)
        self._began += passed * self._seconds
        for _ in range(min(passed, 2) or len(self._newer) >= _MEMORY_SIZE):
            living = self._living()
            kept = {key: value for key, value in self._older.items() if key.partition("/")[0] in living}
            self._older, self._newer = kept | self._newer, {}


def _key(uid: str, part: str) -> str:
    return f"{uid}/{part}" if part else uid
