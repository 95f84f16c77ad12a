"""A local copy of one kind, kept current by a watch and by the replies to our own requests."""

import asyncio
import contextlib
import random
from collections import ChainMap
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import structlog

from moorage.base import clock
from moorage.kube import errors, events
from moorage.kube.client import Client, Listing, WatchEvent
from moorage.kube.objects import Json, KubeObject, ObjectKey, Resource
from moorage.runtime.health import FailureStreak
from moorage.runtime.index import Index
from moorage.runtime.intern import intern
from moorage.runtime.outcome import Requeue
from moorage.runtime.restores import RestoreCheck, Restored, RestoreDetector
from moorage.runtime.workqueue import pause_for_quiet_lanes

T = TypeVar("T", bound=KubeObject)
R = TypeVar("R")

log = structlog.get_logger()

_ACCEPTED_AFTER_SECONDS = 2
"""A watch that has not failed by then counts as working. It may have nothing to say."""


class _Tombstone(NamedTuple):
    uid: str
    revision: int


class Informer(Generic[T]):
    """It may lag, but never goes back: a reply is not undone by an older watch event, nor the reverse.

    Any method that makes a request may run the event handlers before it returns. Indexes are updated first, and then
    the handlers run in the order in which they were added. A handler that raises is logged, and the others still run.
    It is next called with the last state that it accepted as the old one.

    Writes are conditional on the object passed in. One that turns out stale refreshes the object before it raises,
    so the retry does not depend on the watch.

    With `restores`, an answer that shows etcd to have gone back is reported there. It raises Restored, and leaves the
    cache as it was.
    """

    def __init__(
        self,
        client: Client,
        resource: Resource[T],
        label: str = "",
        name: str = "",
        restores: RestoreDetector | None = None,
        namespace: str = "",
    ) -> None:
        """With a `label`, a `name` or a `namespace`, only the objects that have it are kept."""
        self.resource = resource
        self.synced = asyncio.Event()
        self.synced_or_refused = asyncio.Event()
        self.on_change: list[Callable[[T | None, T | None], None]] = []
        """Called with the old and the new object, which always have the same UID."""
        self.on_seen_deleted: list[Callable[[T], None]] = []
        """Called with an object's final state, which only the watch can tell."""
        self._handler_errors: dict[ObjectKey, str] = {}
        self._last_accepted: dict[ObjectKey, dict[Callable[..., None], T | None]] = {}
        self.undecodable: ChainMap[ObjectKey, str] = ChainMap({}, self._handler_errors)
        """Why each of these objects cannot be read or handled. Its last readable state, if there was one, is kept."""
        self.on_health_change: Callable[[], None] = lambda: None
        self.on_rights_change: Callable[[], None] | None = None
        """Set where the rights on a kind can come and go. Called at each refusal that is news, and each first list."""
        self.refusal: errors.Refused | None = None
        """With `on_rights_change`, why the cache is not being kept current."""
        self.reads = FailureStreak(lambda: self.on_health_change())
        self.writes = FailureStreak(lambda: self.on_health_change())
        self._client = client
        self._label = label
        self._name = name
        self.namespace = namespace
        self._objects: dict[ObjectKey, T] = {}
        self._indexes: list[Index[Any, T]] = []
        self._index_updates: list[Callable[[T | None, T | None], None]] = []
        # Objects we know are gone although the watch has yet to say so.
        self._tombstones: dict[ObjectKey, _Tombstone] = {}
        self._position = 0
        self._advanced = asyncio.Event()
        self.restore_check = RestoreCheck(restores, self)

    @property
    def position(self) -> int:
        """The cache has every change up to this revision."""
        return self._position

    @property
    def selection(self) -> str:
        """What narrows the cache to some objects of its kind."""
        return ",".join(filter(None, (self._label, self._name, self.namespace, self.resource.field_selector)))

    @property
    def is_filtered(self) -> bool:
        return bool(self.selection)

    @property
    def is_whole(self) -> bool:
        return self.synced.is_set() and not (self._label or self._name or self.namespace or self.undecodable)

    def get(self, namespace: str, name: str) -> T | None:
        return self._objects.get((namespace, name))

    def __iter__(self) -> Iterator[T]:
        return iter(list(self._objects.values()))

    @property
    def is_empty(self) -> bool:
        return not self._objects

    @property
    def size(self) -> int:
        return len(self._objects)

    def add_index(self, index: Index[Any, T]) -> None:
        self._indexes.append(index)
        self._index_updates.append(index.update)

    def check(self) -> list[str]:
        return [f"an index of {self.resource.plural}" for index in self._indexes if not index.equals_a_rebuild()]

    async def run(self) -> None:
        """List, then watch from the list, for ever."""
        failures, listed = 0, self.synced.is_set()
        while True:
            started = clock.monotonic()
            try:
                if not listed:
                    await self.relist()
                    listed = True
                else:
                    await self.restore_check.before_resuming()
                await self._watch()
            except errors.Expired:
                listed = False
            except Restored:
                await asyncio.Future()  # whoever runs us is about to replace us
            except errors.KubeError as error:
                if self.on_rights_change and isinstance(error, errors.Refused):
                    listed, failures = False, failures + 1
                    await self._wait_for_rights(error, failures)
                    continue
                self.reads.failed(error)
                log.warning("watch interrupted", kind=self.resource.qualified_name, cause=str(error))
                if isinstance(error, errors.Refused) and not self.synced.is_set():
                    self.synced_or_refused.set()
                    await asyncio.sleep(min(failures := failures + 1, 300))
                    continue
            failures = failures + 1 if clock.monotonic() - started < 10 else 0
            await asyncio.sleep(clock.backoff(failures, ceiling=5.0))

    async def _wait_for_rights(self, refusal: errors.Refused, failures: int) -> None:
        """Count as not listed, and pause. The namespace, and our rights in it, can go and come back at any time."""
        is_news, self.refusal = self.refusal is None, refusal
        self.synced.clear()
        self.synced_or_refused.set()
        if is_news and self.on_rights_change:
            log.warning("watch refused", kind=self.resource.qualified_name, cause=str(refusal))
            self.on_rights_change()
        await asyncio.sleep(min(failures, 30))

    async def _watch(self) -> None:
        loop, seconds = asyncio.get_running_loop(), random.randint(60, 120)
        accepted = loop.call_later(_ACCEPTED_AFTER_SECONDS, self.reads.succeeded) if self.reads.lasting(0) else None
        try:
            with self.restore_check.watching(seconds):
                async for event in self._client.watch(
                    self.resource, self._position, self.namespace, self._name, self._label, seconds
                ):
                    self._apply(event)
        finally:
            if accepted:
                accepted.cancel()

    async def read(self, namespace: str = "", name: str = "", labels: str = "") -> Listing[T]:
        """List from the API server what belongs in this cache, and leave the cache as it is."""
        namespace, name = self.namespace or namespace, self._name or name
        return await self._client.list(self.resource, namespace, self._label or labels, name, skip=lambda _: None)

    async def _write(self, request: Callable[[], Awaitable[R]]) -> R:
        await pause_for_quiet_lanes()
        try:
            reply = await request()
        except (errors.Refused, errors.Unavailable) as error:
            self.writes.failed(error)
            raise
        except errors.Stale:
            self.writes.succeeded()  # it got as far as the storage
            raise
        self.writes.succeeded()
        return reply

    async def catch_up(self, revision: int, timeout: float) -> bool:
        """Wait until the watch has delivered every change up to `revision`. False if it has not."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while self._position < revision:
                    self._advanced.clear()
                    await self._advanced.wait()
        return self._position >= revision

    async def refresh(self, namespace: str, name: str) -> T | None:
        """Read the object from the API server, and bring the cache up to date with the answer."""
        # Taken first: an object that enters the cache while we wait may be newer than the answer.
        before, position = self.get(namespace, name), self._position
        read = partial(self._client.get, self.resource, namespace, name)
        found = await self.restore_check.read_one(read, before, position)
        if found is not None:
            self.restore_check.require_known(found, before, position)
            self._upsert(found)
        elif before is not None:
            if self.restore_check.is_in_doubt:
                await self.restore_check.doubt_absence()
            self._tombstone(before)
        return found

    async def refresh_all(self, namespace: str = "", labels: str = "") -> None:
        """List from the API server, and add what is new to the cache. It removes nothing."""
        for item in (await self._client.list(self.resource, namespace, labels, skip=self._report)).items:
            self._upsert(item)

    async def refresh_exactly(self) -> None:
        """List from the API server, add what is new to the cache, and take out what is gone."""
        before, items = list(self), (await self._client.list(self.resource, skip=self._report)).items
        listed = {self._upsert(item).uid for item in items}
        for known in before:
            if known.uid not in listed:
                await self.refresh(*known.object_key)

    async def confirm(self, known: T) -> None:
        """Raise Requeue unless the object, read from the API server, is still exactly as we know it."""
        live = await self.refresh(*known.object_key)
        if live is None or live.revision != known.revision:
            raise Requeue(f"{self.resource.kind} {known.name} has changed")

    async def create(self, manifest: Json) -> T:
        position = self._position
        created = await self._write(partial(self._client.create, self.resource, manifest))
        self.restore_check.require_revision(created.revision, position)
        return self._upsert(created)

    async def create_or_get(self, manifest: Json) -> T:
        try:
            return await self.create(manifest)
        except errors.AlreadyExists:
            metadata = manifest["metadata"]
            if (existing := await self.refresh(metadata.get("namespace", ""), metadata["name"])) is None:
                raise
            return existing

    async def patch(self, current: T, changes: Json, part: str = "") -> T:
        try:
            patched = await self._write(partial(self._client.patch, self.resource, current, changes, part))
        except errors.Stale:
            await self.refresh(*current.object_key)
            raise
        if patched.terminating and not patched.metadata.finalizers:
            self._tombstone(current)
            return patched
        return self._upsert(patched)

    async def patch_status(self, current: T, status: Json) -> T:
        return await self.patch(current, {"status": status}, "/status")

    async def drop_finalizers(self, current: T, unwanted: frozenset[str]) -> T:
        kept = [name for name in current.metadata.finalizers if name not in unwanted]
        if len(kept) == len(current.metadata.finalizers):
            return current
        return await self.patch(current, {"metadata": {"finalizers": kept}})

    async def delete(self, current: T) -> T | None:
        """Delete the object, and return it if finalizers keep it."""
        try:
            remaining = await self._write(partial(self._client.delete, self.resource, current))
        except errors.NotFound:
            remaining = None
        except errors.Conflict:
            await self.refresh(*current.object_key)
            raise
        if remaining is None:
            self._tombstone(current)
            return None
        return self._upsert(remaining)

    async def warn(self, subject: T, reason: str, message: str) -> None:
        """Record a warning event on the object."""
        await events.warn(self._client, self.resource, subject, reason, message)

    async def relist(self) -> None:
        """Replace the cache with a fresh list. `run` does this itself and retries; call it to learn of a failure."""
        before, tombstones_before, skipped = dict(self._objects), dict(self._tombstones), list[errors.Undecodable]()
        position = self._position

        def read() -> Awaitable[Listing[T]]:
            skipped.clear()
            return self._client.list(self.resource, self.namespace, self._label, self._name, intern, skipped.append)

        items, revision = await self.restore_check.read_list(read, before, position)
        listed = {item.object_key: item for item in items}
        self.restore_check.require_revision(revision, position)
        for key, item in listed.items():
            self.restore_check.require_known(item, before.get(key), position)
        if any(key not in listed or listed[key].uid != each.uid for key, each in before.items()):
            await self.restore_check.doubt_absence()
        self.restore_check.listed()
        self.undecodable.clear()
        for error in skipped:
            self._report(error)
        # The list outranks all we knew when it began.
        self._tombstones = {
            key: tombstone
            for key, tombstone in self._tombstones.items()
            if tombstone is not tombstones_before.get(key)
            and (tombstone.revision > revision or (key in listed and listed[key].uid == tombstone.uid))
        }
        for key, cached in list(self._objects.items()):
            if cached is not before.get(key) and cached.revision > revision:
                listed.pop(key, None)
            elif key not in listed and key not in self.undecodable:
                self._store(key, None)
        for item in sorted(listed.values(), key=lambda item: item.revision):
            known = self._objects.get(item.object_key)
            if not self._is_tombstoned(item) and (known is None or known.revision != item.revision):
                self._store(item.object_key, item)
        self._advance(revision)
        is_news, self.refusal = not self.synced.is_set(), None
        self.synced.set()
        self.synced_or_refused.set()
        if is_news and self.on_rights_change:
            self.on_rights_change()

    def _apply(self, event: WatchEvent[T]) -> None:
        self.restore_check.observe(event)
        if event.type == "DELETED":
            self._apply_deletion(event)
        elif event.undecodable:
            self._report(event.undecodable)
        elif event.object:
            self.undecodable.pop(event.object.object_key, None)
            self._upsert(event.object)
        self._advance(event.revision)

    def _apply_deletion(self, event: WatchEvent[T]) -> None:
        last = event.undecodable.object if event.undecodable else event.object
        assert last is not None
        key = last.object_key
        self.undecodable.pop(key, None)
        if event.object:
            for handler in self.on_seen_deleted:
                try:
                    handler(event.object)
                except Exception as error:
                    self._log_failure(key, error)
        if (tombstone := self._tombstones.get(key)) and tombstone.uid == last.uid:
            del self._tombstones[key]
        if (cached := self._objects.get(key)) and cached.revision <= event.revision:
            self._store(key, None)

    def _report(self, error: errors.Undecodable) -> None:
        self.undecodable[error.object.object_key] = str(error)
        log.warning("object left as it is", cause=str(error))

    def _advance(self, revision: int) -> None:
        self._position = revision
        self.restore_check.saw(revision)
        self._advanced.set()

    def _upsert(self, fresh: T) -> T:
        cached = self._objects.get(fresh.object_key)
        # At or below the watch's position, the cache has this state or a later one, perhaps deletion.
        newer = fresh.revision > max(self._position, cached.revision if cached else 0)
        if newer and self._label and self._label not in fresh.metadata.labels:
            if cached:
                self._tombstone(cached)
        elif newer and not self._is_tombstoned(fresh):
            self._store(fresh.object_key, intern(fresh))
        return fresh

    def _is_tombstoned(self, candidate: T) -> bool:
        tombstone = self._tombstones.get(candidate.object_key)
        return tombstone is not None and (tombstone.uid == candidate.uid or tombstone.revision >= candidate.revision)

    def _tombstone(self, gone: T) -> None:
        cached = self._objects.get(gone.object_key)
        if cached is not None and cached.uid == gone.uid:
            self._tombstones[gone.object_key] = _Tombstone(gone.uid, cached.revision)
            self._store(gone.object_key, None)

    def _store(self, key: ObjectKey, new: T | None) -> None:
        old = self._objects.get(key)
        if old is not None and new is not None and old.uid != new.uid:
            self._store(key, None)
            old = None
        if new is None:
            del self._objects[key]
            self.restore_check.saw()
        else:
            self._objects[key] = new
            self.restore_check.saw(new.revision)
            if old is None:
                self.restore_check.entered(new.uid)
        accepted = self._last_accepted.pop(key, None)
        if accepted:
            del self._handler_errors[key]
        for handler in (*self._index_updates, *self.on_change):
            former = accepted.get(handler, old) if accepted else old
            try:
                if former is not None or new is not None:
                    handler(former, new)
            except Exception as error:
                self._log_failure(key, error)
                if new:
                    self._last_accepted.setdefault(key, {})[handler] = former
                    name = self.resource.name_of(new)
                    self._handler_errors[key] = f"{name} cannot be handled; see the operator's log"

    def _log_failure(self, key: ObjectKey, error: Exception) -> None:
        log.error("event handler failed", kind=self.resource.kind, namespace=key[0], name=key[1], exc_info=error)


class SharedInformers:
    """One informer for each kind, label and name, however many controllers ask for it."""

    def __init__(self, client: Client, restores: RestoreDetector, on_health_change: Callable[[], None]) -> None:
        self.client = client
        self.restores, self._on_health_change = restores, on_health_change
        self._informers: dict[tuple[Resource[KubeObject], str, str], Informer[Any]] = {}
        self._made: list[Informer[Any]] = []
        self.companions: list[Callable[[], Coroutine[Any, Any, None]]] = []
        """What runs for as long as the informers do."""

    def of(self, resource: Resource[T], label: str = "", name: str = "") -> Informer[T]:
        if (key := (resource, label, name)) not in self._informers:
            self._informers[key] = self.make(resource, label, name=name)
        return self._informers[key]

    def make(self, resource: Resource[T], label: str = "", namespace: str = "", name: str = "") -> Informer[T]:
        """Return an informer that is not shared, and that the caller runs."""
        informer = Informer(self.client, resource, label, name, self.restores, namespace)
        informer.on_health_change = self._on_health_change
        self._made.append(informer)
        return informer

    def discard(self, informer: Informer[Any]) -> None:
        """Have the detector of restores let go of an informer that no longer runs."""
        self._made.remove(informer)
        self.restores.probes.remove(informer.restore_check.probe)

    def retire(self) -> None:
        for informer in list(self._made):
            self.discard(informer)

    async def run(self) -> None:
        """Keep them all current until cancelled. A standby does this too, so that it takes over knowing all."""
        async with asyncio.TaskGroup() as tasks:
            for informer in self._informers.values():
                tasks.create_task(informer.run())
            for companion in self.companions:
                tasks.create_task(companion())
            await asyncio.Future()
