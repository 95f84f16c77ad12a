"""What every controller needs to keep out of the way of `clusterctl move` and of restores.

A new process works out the arrivals again from stored objects. What it knew of deletions is lost, and each wait for a
missing object then begins again, which errs on the safe side.
"""

from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from cachetools import TTLCache

from moorage.api.clusters import Cluster
from moorage.api.meta import Departure, Movable
from moorage.base import clock
from moorage.kube.objects import KubeObject
from moorage.runtime.informer import Informer

P = TypeVar("P", bound=Hashable)
V = TypeVar("V")

_MEMORY_SECONDS = 600
_MEMORY_SIZE = 200_000


async def look_for_cluster(each: Movable, clusters: Informer[Cluster] | None) -> None:
    """Read the object's Cluster if the cache lacks it. It may have just arrived, paused."""
    if clusters and each.cluster_name and not clusters.get(each.namespace, each.cluster_name):
        await clusters.refresh(each.namespace, each.cluster_name)


def age_of(stored: KubeObject) -> float:
    """Return the seconds since the object was created in this cluster."""
    created = _creation_of(stored)
    return clock.seconds_since(created) if created else 0


def _creation_of(stored: KubeObject) -> str | None:
    return stored.metadata.creation_timestamp


@dataclass
class _Spell:
    """The first and the last of a source's arrivals, in any place, that came without a long break between them."""

    first: float
    last: float


class _Arrival(NamedTuple):
    quiet_at: float
    spell: _Spell


class Arrivals(Generic[P]):
    """The places, such as pools or namespaces, that a move or restore may still be filling.

    An arrival's source is the namespace of the object that arrived. It is "" for an object that has none. The limit
    counts from the start of a source's spell. After it, a place is closed only to that namespace.
    """

    def __init__(self, quiet: float, limit: float = 0) -> None:
        self._quiet, self._limit = quiet, limit
        self._longest_break = 2 * quiet
        """A new spell begins only after the other namespaces have had their turn."""
        self.memory = limit + self._longest_break
        """The seconds after which an arrival makes no difference any more."""
        self._began = clock.monotonic()
        self._by_place: dict[P, dict[str, _Arrival]] = {}
        self._spells: TTLCache[str, _Spell] = TTLCache(100_000, self.memory, clock.monotonic)

    def note(self, place: P, source: str = "", age: float = 0) -> None:
        """Note that something arrived so many seconds ago."""
        moment = clock.monotonic() - age
        arrival = _Arrival(moment + self._quiet, self._spell_with(source, moment))
        # Where the quiet spell was over before the first lists, they have shown all. Otherwise a watch may be lagging.
        if arrival.quiet_at > self._began:
            sources = self._by_place.setdefault(place, {})
            if source not in sources or sources[source].quiet_at < arrival.quiet_at:
                sources[source] = arrival

    def _spell_with(self, source: str, moment: float) -> _Spell:
        spell = self._spells.get(source)
        if spell is None or moment > spell.last + self._longest_break:
            spell = _Spell(moment, moment)
        elif moment < spell.first - self._longest_break:
            return _Spell(moment, moment)
        spell.first, spell.last = min(spell.first, moment), max(spell.last, moment)
        self._spells[source] = spell
        return spell

    def cut_short(self, place: P, source: str) -> None:
        """Count the quiet spell as over."""
        sources = self._by_place[place]
        sources[source] = sources[source]._replace(quiet_at=self._began)

    @property
    def places(self) -> list[P]:
        return list(self._by_place)

    def sources(self, place: P) -> list[str]:
        return list(self._by_place.get(place, ()))

    def quiet_in(self, place: P, source: str = "") -> float:
        """Return the seconds until nothing has arrived from there for long enough."""
        arrival = self._by_place.get(place, {}).get(source)
        return max(0, arrival.quiet_at - clock.monotonic()) if arrival else 0

    def closes(self, place: P, namespace: str) -> bool:
        """Whether what is arriving in the place keeps new addresses from this namespace."""
        return namespace in self._by_place.get(place, ()) or self.limit_in(place) > 0

    def limit_in(self, place: P) -> float:
        """Return the seconds for which the place may yet stay closed to namespaces in which nothing arrives."""
        arrivals = self._by_place.get(place, {}).values()
        return max((arrival.spell.first + self._limit - clock.monotonic() for arrival in arrivals), default=0)

    def end(self, place: P, source: str) -> None:
        del self._by_place[place][source]
        if not self._by_place[place]:
            del self._by_place[place]

    def __contains__(self, place: P) -> bool:
        return place in self._by_place

    def __bool__(self) -> bool:
        return bool(self._by_place)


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
