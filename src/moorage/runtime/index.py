"""Looks cached objects up by something other than their name."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, Protocol, TypeVar

from moorage.kube.objects import KubeObject, ObjectKey

T = TypeVar("T", bound=KubeObject)
K = TypeVar("K", bound=Hashable)


class Cache(Protocol[T]):
    """The side of an informer that makes no request."""

    @property
    def undecodable(self) -> Mapping[ObjectKey, str]: ...

    def get(self, namespace: str, name: str) -> T | None: ...

    def __iter__(self) -> Iterator[T]: ...

    def add_index(self, index: "Index[Any, T]") -> None: ...


class Index(Generic[K, T]):
    """Cached objects, grouped by a key. `index_of` makes one. Objects whose key is None are left out."""

    def __init__(self, sources: Sequence[Iterable[T]], key_of: Callable[[T], K | None]) -> None:
        self._sources = sources
        self._key_of = key_of
        self._groups: dict[K, T | dict[str, T]] = {}
        """A group of one is that object. Most are, and a dict for each would be larger than the object."""

    def __getitem__(self, key: K) -> list[T]:
        return list(self._members(key))

    def some(self, key: K) -> Iterator[T]:
        """Yield the group without copying it, for a search that ends early. Nothing may be awaited meanwhile."""
        return iter(self._members(key))

    def __iter__(self) -> Iterator[K]:
        return iter(self._groups)

    def count(self, key: K) -> int:
        return len(self._members(key))

    def _members(self, key: K) -> Collection[T]:
        group = self._groups.get(key)
        return () if group is None else group.values() if isinstance(group, dict) else (group,)

    def update(self, old: T | None, new: T | None) -> None:
        # Both keys first, so that an error leaves the index as it was.
        former = None if old is None else self._key_of(old)
        key = None if new is None else self._key_of(new)
        groups = self._groups
        if old is not None and former is not None:
            if isinstance(group := groups[former], dict):
                del group[old.uid]
                if len(group) == 1:
                    groups[former] = group.popitem()[1]
            else:
                del groups[former]
        if new is not None and key is not None:
            if isinstance(group := groups.setdefault(key, new), dict):
                group[new.uid] = new
            elif group is not new:
                groups[key] = {group.uid: group, new.uid: new}

    def equals_a_rebuild(self) -> bool:
        rebuilt = Index(self._sources, self._key_of)
        for each in (each for source in self._sources for each in source):
            rebuilt.update(None, each)
        return rebuilt._groups == self._groups


def index_of(
    caches: Iterable[Cache[T]], key_of: Callable[[T], K | None], only: Callable[[T], object] | None = None
) -> Index[K, T]:
    """Return an index that these caches keep current, of all their objects or `only` some. Call it before they list."""
    sources = list(caches)
    index = Index(sources, (lambda one: key_of(one) if only(one) else None) if only else key_of)
    for cache in sources:
        cache.add_index(index)
    return index
