"""Turns changes into queue keys. A controller lists its watches in one table, and a wait names its topics."""

from collections.abc import Callable, Hashable, Iterable
from operator import attrgetter
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")
K = TypeVar("K")

Predicate = Callable[[T | None, T | None], object]
"""Whether a change from the old state to the new one matters. Either is None if the object came or went."""


class Source(Protocol[T]):
    on_change: list[Callable[[T | None, T | None], None]]
    on_seen_deleted: list[Callable[[T], None]]


class Feed(Generic[T]):
    """The changes to something that is worked out from the caches. It is watched as an informer is."""

    def __init__(self) -> None:
        self.on_change: list[Callable[[T | None, T | None], None]] = []
        self.on_seen_deleted: list[Callable[[T], None]] = []

    def emit(self, old: T | None, new: T | None) -> None:
        for handler in self.on_change:
            handler(old, new)


class Topics:
    """Tells the listeners, which are mostly work queues, that something which a wait may name has changed."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[Hashable], None]] = []

    def publish(self, topic: Hashable) -> None:
        for listener in self.listeners:
            listener(topic)


def watch(
    sources: Iterable[Source[T]], when: Predicate[T], keys: Callable[[T], Iterable[K]], add: Callable[[K], object]
) -> None:
    """At each change that matters, `add` the keys of the old state and of the new one."""

    def changed(old: T | None, new: T | None) -> None:
        if when(old, new):
            found = () if old is None else keys(old)
            for key in dict.fromkeys(found if new is None else (*found, *keys(new))):
                add(key)

    for source in sources:
        source.on_change.append(changed)
        # How an object went may become known long after a reply has taken it out of the cache.
        source.on_seen_deleted.append(lambda last: changed(last, None))


def only(when: Predicate[T], handler: Callable[[T | None, T | None], None]) -> Callable[[T | None, T | None], None]:
    """Return a handler that passes on the changes that matter."""
    return lambda old, new: handler(old, new) if when(old, new) else None


def its(attribute: str) -> Callable[[Any], list[Any]]:
    """Return the keys of a watch whose one key is this attribute of the object."""
    read = attrgetter(attribute)
    return lambda state: [read(state)]


def always(_old: object, _new: object) -> bool:
    return True


def created(old: object, _new: object) -> bool:
    return old is None


def deleted(_old: object, new: object) -> bool:
    return new is None


def came_or_went(old: object, new: object) -> bool:
    return old is None or new is None


def exists(_old: object, new: object) -> bool:
    return new is not None


def edited(read: Callable[[Any], object]) -> Predicate[Any]:
    """Match an edit that changes what `read` returns."""
    return lambda old, new: old is not None and new is not None and read(old) != read(new)


def changed(read: Callable[[Any], object]) -> Predicate[Any]:
    """Match a creation, a deletion, and an edit that changes what `read` returns."""
    return lambda old, new: old is None or new is None or read(old) != read(new)


def either(test: Callable[[Any], object]) -> Predicate[Any]:
    """Match any change to an object that passes the test, before the change or after it."""
    return lambda old, new: (old is not None and test(old)) or (new is not None and test(new))


def of_type(kind: type) -> Predicate[Any]:
    return either(lambda state: isinstance(state, kind))
