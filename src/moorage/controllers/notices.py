"""Tells the objects that wait why their controller is not at work. It needs no cache but that of those objects."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from moorage.base import clock
from moorage.controllers.environment import Environment
from moorage.kube.objects import KubeObject
from moorage.runtime.controller import Controller
from moorage.runtime.informer import Informer
from moorage.runtime.workqueue import WorkQueue

T = TypeVar("T", bound=KubeObject)

_CONCURRENCY = 4
_LISTS_TAKE_SECONDS = 1.5
"""How long the other lists may take after that of the objects, before an object is told."""
_POLL_SECONDS = 1.0


class Notices(Controller, Generic[T]):
    def __init__(self, queue_name: str, caches: Sequence[Informer[T]], waits: Callable[[T], bool]) -> None:
        self._caches, self._waits = {cache.resource.kind: cache for cache in caches}, waits
        self._queue = WorkQueue(self._reconcile, _CONCURRENCY)
        self.informers, self.queues, self.serves = caches, {queue_name: self._queue}, {}
        self._handlers = {kind: partial(self._changed, kind) for kind in self._caches}
        for kind, cache in self._caches.items():
            cache.on_change.append(self._handlers[kind])

    def resync(self) -> None:
        for kind, cache in self._caches.items():
            for subject in cache:
                self._changed(kind, None, subject)

    def _changed(self, kind: str, _old: T | None, new: T | None) -> None:
        if new and self._waits(new):
            self._queue.add((kind, new.namespace, new.name))

    async def _reconcile(self, key: tuple[str, str, str]) -> float | None:
        kind, namespace, name = key
        subject = self._caches[kind].get(namespace, name)
        return await self._explain(self._caches[kind], subject) if subject and self._waits(subject) else None

    @abstractmethod
    async def _explain(self, cache: Informer[T], subject: T) -> float | None:
        """Tell an object that waits, or return when to look at it again."""


class WhileListing(Notices[T]):
    """Speaks for a controller until that has listed every kind, and is idle from then on."""

    def __init__(
        self,
        environment: Environment,
        controller: Controller,
        queue_name: str,
        caches: Sequence[Informer[T]],
        waits: Callable[[T], bool],
    ) -> None:
        super().__init__(queue_name, caches, waits)
        self._settings, self._controller, self._listed_at = environment.settings, controller, 0.0
        self._told: dict[str, Hashable] = {}
        """What each object was told, by its UID. Another operator may be at work, and must have the last word."""

    async def synced(self) -> None:
        await super().synced()
        self._listed_at = clock.monotonic()

    def resync(self) -> None:
        if self._controller.unlisted():
            super().resync()
        else:
            self._retire()

    def _retire(self) -> None:
        """Stop following the objects, so that a bind costs nothing here."""
        self._told.clear()
        for kind, cache in self._caches.items():
            cache.on_change = [handler for handler in cache.on_change if handler is not self._handlers[kind]]

    async def _explain(self, cache: Informer[T], subject: T) -> float | None:
        if not (unlisted := self._controller.unlisted()):
            self._retire()
            return None
        waited = clock.monotonic() - self._listed_at
        if waited < _LISTS_TAKE_SECONDS:
            return _LISTS_TAKE_SECONDS - waited
        failing = [informer for informer in unlisted if informer.reads.lasting(0)]
        # A large cluster is slow to list, and what the object was told before a restart is most likely still so.
        is_due = failing or not self._has_a_reason(subject) or waited >= self._settings.failure_patience
        awaited = (failing or unlisted)[0]
        news = awaited.resource.qualified_name, bool(failing)
        if is_due and self._told.get(subject.uid) != news:
            await self._tell(cache, subject, awaited, is_failing=bool(failing))
            self._told[subject.uid] = news
        return _POLL_SECONDS

    @abstractmethod
    def _has_a_reason(self, subject: T) -> bool:
        """Whether the object's status says why it waits."""

    @abstractmethod
    async def _tell(self, cache: Informer[T], subject: T, awaited: Informer[Any], *, is_failing: bool) -> None:
        """Write which kind the object waits for."""


def why_unlisted(informer: Informer[Any]) -> str:
    error = informer.reads.lasting(0)
    cause = f"That keeps failing and is being retried: {error}" if error else "The API server has yet to answer"
    return f"{cause}. If this lasts, check the conversion webhook of that kind"
