"""Looks cached objects up by something other than their name."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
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
        self._groups: dict[K, dict[str, T]] = {}

    def __getitem__(self, key: K) -> list[T]:
        return list(self._groups.get(key, {}).values())

    def some(self, key: K) -> Iterator[T]:
        """Yield the group without copying it, for a search that ends early. Nothing may be awaited meanwhile."""
        return iter(self._groups.get(key, {}).values())

    def __iter__(self) -> Iterator[K]:
        return iter(self._groups)

    def count(self, key: K) -> int:
        return len(self._groups.get(key, ()))

    def update(self, old: T | None, new: T | None) -> None:
        # Both keys first, so that an error leaves the index as it was.
        former = None if old is None else self._key_of(old)
        key = None if new is None else self._key_of(new)
        if old is not None and former is not None:
            del self._groups[former][old.uid]
            if not self._groups[former]:
                del self._groups[former]
        if new is not None and key is not None:
            self._groups.setdefault(key, {})[new.uid] = new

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
