"""A cache of Secrets, which follows the rights that the operator has on them.

A refusal, or a list that fails, holds up only its own namespace. Reconcilers ask `obstacle_in` first, and so make no
request that is known to fail. If the question about rights keeps failing at the start, it goes by namespace for good.
"""

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Collection, Iterator
from typing import Generic, TypeVar

import structlog

from moorage.base import clock
from moorage.kube import errors
from moorage.kube.access import is_allowed
from moorage.kube.objects import KubeObject, Resource
from moorage.kube.secrets import SECRET_GRANTS, SECRETS_ROLE, explain_refusal, out_of_reach
from moorage.runtime.informer import Informer, SharedInformers
from moorage.runtime.watches import Feed, came_or_went, its, watch

T = TypeVar("T", bound=KubeObject)

log = structlog.get_logger()

_EVERYWHERE = ""
_AUTHORIZER_LAG_SECONDS = 0.25
"""The API server learns of a RoleBinding through a watch, as we do, and may be a little later."""


class SecretCache(Feed[T], Generic[T]):
    """One informer for the whole cluster while the operator may have that, and otherwise one for each namespace.

    A namespace then has an informer while it has Moorage's RoleBinding, or something that needs its Secrets. So only a
    namespace that lacks a right which it needs sees requests that are refused.
    """

    def __init__(
        self,
        shared: SharedInformers,
        resource: Resource[T],
        label: str,
        limit: Collection[str] | None,
        is_needed: Callable[[str], object],
    ) -> None:
        """With a `limit`, no other namespace is asked for. Call `review` when the answer of `is_needed` may change."""
        super().__init__()
        self.on_rights_change: list[Callable[[str], None]] = []
        """Called with a namespace that needs its Secrets, when they have been listed or refused."""
        self.unlisted: dict[str, float] = {}
        """The namespaces that need their Secrets, and whose Secrets are not known just now, each with since when."""
        self._shared, self._resource, self._label = shared, resource, label
        self._limit, self._is_needed = limit, is_needed
        self._needed: set[str] = set()
        self._bound: set[str] = set()
        self._informers: dict[str, Informer[T]] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._task_group = asyncio.TaskGroup()
        self._is_per_namespace = False
        self._is_overdue = False
        """Whether a controller cannot start, only because we do not know which informers to run."""
        self._was_refused_everywhere = asyncio.Event()
        self._progress = asyncio.Event()
        self._last_seen_everywhere: Informer[T] | None = None
        if limit != ():
            self._bindings = shared.of(SECRET_GRANTS, name=SECRETS_ROLE)
            watch([self._bindings], came_or_went, its("namespace"), self._binding_changed)
            watch([self], came_or_went, its("namespace"), self.review)
            shared.companions.append(self._run)

    @property
    def informers(self) -> list[Informer[T]]:
        return list(self._informers.values())

    @property
    def refused(self) -> list[str]:
        """The namespaces that need their Secrets, and in which the operator has no rights on them."""
        return [namespace for namespace in sorted(self.unlisted) if self.obstacle_in(namespace)]

    def reaches(self, namespace: str) -> bool:
        return self._limit is None or namespace in self._limit

    def within(self, namespace: str) -> Informer[T] | None:
        """Return the informer that covers the namespace, if one does."""
        return self._informers.get(namespace) or self._informers.get(_EVERYWHERE)

    def has_listed(self, namespace: str) -> bool:
        informer = self.within(namespace)
        return informer is not None and informer.synced.is_set()

    def obstacle_in(self, namespace: str, *, is_leaving: bool = False) -> str | None:
        """Say how to give the operator the namespace's Secrets, if it is known to lack them."""
        if not self.reaches(namespace):
            return out_of_reach(namespace)
        informer = self.within(namespace)
        if informer is None or informer.refusal is None:
            return None
        return explain_refusal(namespace, informer.refusal, is_leaving=is_leaving)

    def failure_in(self, namespace: str) -> str | None:
        """Say why the namespace's Secrets cannot be listed, if the requests for them fail."""
        informer = self.within(namespace)
        error = informer.reads.lasting(0) if informer else None
        return f"Listing its Secrets keeps failing and is being retried: {error}" if error else None

    def unlisted_for(self, namespace: str) -> float:
        """Return for how many seconds the namespace has needed Secrets that are not known."""
        return clock.monotonic() - self.unlisted[namespace] if namespace in self.unlisted else 0

    def get(self, namespace: str, name: str) -> T | None:
        """Return the Secret as it was last seen, which may have been with rights that are lost by now."""
        informer = self.within(namespace)
        found = informer.get(namespace, name) if informer else None
        if found is None and informer and not informer.position and self._last_seen_everywhere:
            return self._last_seen_everywhere.get(namespace, name)
        return found

    def __iter__(self) -> Iterator[T]:
        return (secret for informer in self.informers for secret in informer)

    async def listed(self, deadline: float) -> None:
        """Wait until each namespace that needs its Secrets has been listed or refused, but not past the deadline.

        One that is late stays in `unlisted`, as does one that first needs its Secrets while we run.
        """
        for namespace in sorted(self._needed):
            self.review(namespace)  # the need was judged before the other kinds were listed
        if self._limit == ():
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(deadline - clock.monotonic()):
                await self._until(self._is_settled)
        # Without an informer, a namespace would seem to have no Secrets.
        self._is_overdue = True
        await self._until(self._has_begun)
        self._is_overdue = False

    async def _until(self, is_reached: Callable[[], bool]) -> None:
        while not is_reached():
            self._progress.clear()
            await self._progress.wait()

    def review(self, namespace: str) -> None:
        """Start or stop the namespace's informer, if the need for it has changed."""
        if self._is_needed(namespace):
            self._needed.add(namespace)
        else:
            self._needed.discard(namespace)
        if self._is_per_namespace:
            self._start_or_stop(namespace)
        if namespace in self._needed and not self.has_listed(namespace):
            self.unlisted.setdefault(namespace, clock.monotonic())
        else:
            self.unlisted.pop(namespace, None)

    def _start_or_stop(self, namespace: str) -> None:
        informer = self._informers.get(namespace)
        # What is in the cache may still need work, such as the removal of a finalizer.
        has_secrets = informer is not None and informer.refusal is None and not informer.is_empty
        is_wanted = self.reaches(namespace) and (namespace in self._needed or namespace in self._bound or has_secrets)
        if is_wanted and informer is None:
            self._start(namespace)
        elif informer is not None and not is_wanted:
            self._stop(namespace)

    async def _run(self) -> None:
        async with self._task_group:
            try:
                await self._watch_everywhere_while_allowed()
                self._is_per_namespace = True
                for namespace in sorted(self._needed | self._bound):
                    self.review(namespace)
                self._progress.set()
                await asyncio.Future()
            finally:
                self._is_per_namespace = False

    async def _watch_everywhere_while_allowed(self) -> None:
        while self._limit is None and await self._may_list_everywhere():
            if _EVERYWHERE not in self._informers:
                self._start(_EVERYWHERE)
                self._progress.set()
            await self._was_refused_everywhere.wait()
            self._was_refused_everywhere.clear()
        if informer := self._informers.get(_EVERYWHERE):
            self._last_seen_everywhere = informer
            self._stop(_EVERYWHERE)

    async def _may_list_everywhere(self) -> bool:
        failures = itertools.count(1)
        while True:
            try:
                return await is_allowed(self._shared.client, "list", self._resource)
            except errors.Refused:
                return False
            except errors.KubeError as error:
                if self._is_overdue:
                    log.warning("cannot ask for the rights on Secrets; will list them by namespace", cause=str(error))
                    return False
                log.warning("cannot ask for the rights on Secrets; will retry", cause=str(error))
                await asyncio.sleep(clock.backoff(next(failures), ceiling=5.0))

    def _has_begun(self) -> bool:
        return self._is_per_namespace or _EVERYWHERE in self._informers

    def _is_settled(self) -> bool:
        return self._has_begun() and all(informer.synced_or_refused.is_set() for informer in self.informers)

    def _start(self, namespace: str) -> None:
        informer = self._informers[namespace] = self._shared.make(self._resource, self._label, namespace)
        informer.on_change, informer.on_seen_deleted = self.on_change, self.on_seen_deleted
        informer.on_rights_change = lambda: self._rights_changed(namespace)
        self._tasks[namespace] = self._task_group.create_task(informer.run())

    def _stop(self, namespace: str) -> None:
        self._tasks.pop(namespace).cancel()
        self._shared.discard(self._informers.pop(namespace))
        self._progress.set()

    def _binding_changed(self, namespace: str) -> None:
        if self._bindings.get(namespace, SECRETS_ROLE):
            self._bound.add(namespace)
        else:
            self._bound.discard(namespace)
        self.review(namespace)
        if self._is_per_namespace and self._bindings.synced.is_set() and namespace in self._informers:
            # A refused informer is pausing, and an open watch outlives the right to open it. So ask again.
            self._tasks[namespace].cancel()
            self._tasks[namespace] = self._task_group.create_task(_run_soon(self._informers[namespace]))

    def _rights_changed(self, scope: str) -> None:
        self._progress.set()
        if scope == _EVERYWHERE and self._informers[scope].refusal:
            self._was_refused_everywhere.set()
        for namespace in sorted(self._needed) if scope == _EVERYWHERE else [scope]:
            self.review(namespace)
            for handler in self.on_rights_change:
                handler(namespace)


async def _run_soon(informer: Informer[T]) -> None:
    await asyncio.sleep(_AUTHORIZER_LAG_SECONDS)
    await informer.run()
