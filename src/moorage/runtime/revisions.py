"""Which revisions a cache has had, in a form that is small enough to save and still shows a restore of etcd.

A cache has every change up to its position. So as long as etcd only goes forward, an object that is at such a revision
later on is one that the cache had, at that very revision. Deletions and newer writes never contradict that.
"""

from collections.abc import Callable, Iterable
from typing import Any

from moorage.kube.objects import KubeObject, Model, ObjectKey
from moorage.runtime.informer import Informer


class Revisions(Model):
    """How one cache has changed."""

    position: int = 0
    """It has every change up to this revision. 0 if it cannot vouch for that."""
    added: list[int] = []
    removed: list[int] = []
    ahead: dict[str, int] = {}
    """By name, the objects that a reply has shown beyond the position."""


def cache_name(cache: Informer[Any]) -> str:
    return " ".join(filter(None, (cache.resource.qualified_name, cache.selection)))


def _position_of(cache: Informer[Any]) -> int:
    return 0 if cache.undecodable else cache.position


def _revisions(position: int, current: dict[ObjectKey, int], removed: Iterable[int] = ()) -> Revisions:
    ahead = {"/".join(key): revision for key, revision in current.items() if revision > position > 0}
    return Revisions(position, sorted(current.values()), sorted(removed), ahead)


class RevisionTracker:
    """Collects the changes to one cache. However long nobody takes them, they are no more than the cache's objects."""

    def __init__(self, cache: Informer[Any], on_change: Callable[[], None]) -> None:
        self._cache, self._on_change = cache, on_change
        self._changed: dict[ObjectKey, int] = {}
        self._removed: list[int] = []
        cache.on_change.append(self._note)

    def take_changes(self) -> Revisions | None:
        changed, removed, self._changed, self._removed = self._changed, self._removed, {}, []
        return _revisions(_position_of(self._cache), changed, removed) if changed or removed else None

    def take_all(self) -> Callable[[], Revisions]:
        """Return a function that describes the whole cache as it is now. Any thread may call it."""
        self._changed, self._removed = {}, []
        position, objects = _position_of(self._cache), list(self._cache)
        return lambda: _revisions(position, {cached.object_key: cached.revision for cached in objects})

    def _note(self, old: KubeObject | None, new: KubeObject | None) -> None:
        if old and self._changed.pop(old.object_key, None) is None:
            self._removed.append(old.revision)
        if new:
            self._changed[new.object_key] = new.revision
        self._on_change()


class FormerCache:
    """What a cache had, put together from its changes."""

    def __init__(self) -> None:
        self._position = self._highest = 0
        self._revisions: set[int] = set()
        self._ahead: dict[str, int] = {}

    def apply(self, changes: Revisions) -> None:
        self._position = changes.position
        self._highest = max(self._highest, changes.position, max(changes.added, default=0))
        self._revisions.difference_update(changes.removed)
        self._revisions.update(changes.added)
        self._ahead |= changes.ahead

    def contradiction(self, cache: Informer[Any], objects: Iterable[KubeObject], revision: int) -> str | None:
        """Say how a list of the cache's objects, at this revision, shows that etcd has gone back since."""
        resource = cache.resource
        if revision < self._highest:
            return f"{resource.qualified_name} are at revision {revision}, and were at {self._highest}"
        for live in objects:
            later = self._ahead.get("/".join(live.object_key), 0)
            if live.revision < later:
                return f"{resource.name_of(live)} is at revision {live.revision}, and was at {later}"
            if live.revision <= self._position and live.revision not in self._revisions:
                return f"{resource.name_of(live)} is at revision {live.revision}, which it had left by {self._position}"
        return None
