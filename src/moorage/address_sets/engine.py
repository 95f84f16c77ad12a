"""Address sets put together."""

from collections.abc import Sequence
from typing import Any

from moorage.address_sets.context import Context, Placement
from moorage.address_sets.placements import tend_placement
from moorage.address_sets.reactions import Reactions
from moorage.address_sets.release import tend_leftover
from moorage.address_sets.sightings import Sightings
from moorage.address_sets.tend_set import SetTender
from moorage.address_sets.tend_template import tend_template
from moorage.address_sets.view import View
from moorage.kube.cache import Cache
from moorage.kube.client import Client
from moorage.kube.controller import Controller
from moorage.kube.objects import ObjectKey
from moorage.kube.queue import WorkQueue
from moorage.lifecycle.settings import Settings
from moorage.pools.installed import SetKinds

_CONCURRENCY = 8


class SetEngine(Controller):
    def __init__(self, client: Client, kinds: SetKinds, settings: Settings, shared: Sequence[Cache[Any]]) -> None:
        self.context = Context(
            client=client,
            settings=settings,
            view=View(client, kinds, settings, shared),
            sightings=Sightings(settings.arrival_quiet),
            set_queue=WorkQueue(self._tend_set, _CONCURRENCY, lambda key: key[0]),
            leftover_queue=WorkQueue(self._tend_leftover, _CONCURRENCY),
            template_queue=WorkQueue(self._tend_template, _CONCURRENCY),
            placement_queue=WorkQueue(self._tend_placement, _CONCURRENCY, lambda key: key.namespace),
        )
        self._sets = SetTender(self.context)
        self._reactions = Reactions(self.context)
        caches = self.context.view.caches
        super().__init__(caches, [cache for cache in caches if cache not in shared], self.context.queues)

    def look_at_everything(self) -> None:
        self._reactions.wake_all()

    async def _tend_set(self, key: ObjectKey) -> None:
        await self._sets.tend(key)

    async def _tend_leftover(self, key: ObjectKey) -> None:
        await tend_leftover(self.context, key)

    async def _tend_template(self, key: ObjectKey) -> None:
        await tend_template(self.context, key)

    async def _tend_placement(self, key: Placement) -> None:
        await tend_placement(self.context, key)
