"""Builds the address-set controller from its parts."""

from moorage.controllers.address_sets.placements import reconcile_placement
from moorage.controllers.address_sets.release import reconcile_leftover
from moorage.controllers.address_sets.set import SetReconciler
from moorage.controllers.address_sets.state import Placement, State
from moorage.controllers.address_sets.template import reconcile_template
from moorage.controllers.address_sets.watches import Queues, Watches
from moorage.controllers.environment import Environment
from moorage.pools.installed import SetKinds
from moorage.runtime.controller import Controller
from moorage.runtime.workqueue import WorkQueue

_CONCURRENCY = 8


class AddressSetController(Controller):
    @classmethod
    def if_installed(cls, environment: Environment) -> "AddressSetController | None":
        return cls(environment, kinds) if (kinds := environment.installed.address_sets) else None

    def __init__(self, environment: Environment, kinds: SetKinds) -> None:
        state = self.state = State(environment, kinds)
        queues = self._queues = Queues(
            WorkQueue(lambda key: sets.reconcile(key), _CONCURRENCY, lambda key: key[0]),
            WorkQueue(lambda key: reconcile_leftover(state, key), _CONCURRENCY),
            WorkQueue(lambda key: reconcile_template(state, key), _CONCURRENCY),
            WorkQueue(self._reconcile_placement, _CONCURRENCY, lambda key: key.namespace),
        )
        sets: SetReconciler = SetReconciler(state, queues.sets)
        self._watches = Watches(state, queues)
        self.informers, self.queues = state.informers, queues._asdict()
        self.optional_informers = [state.ip_pools] if state.ip_pools else []
        self.secret_caches = [state.secrets]
        self.serves = {"address_sets_for": ",".join(resource.kind for resource in kinds.consumers)}

    async def synced(self) -> None:
        await super().synced()
        self.state.recall_arrivals()

    def resync(self) -> None:
        self._watches.resync()

    async def _reconcile_placement(self, key: Placement) -> None:
        try:
            await reconcile_placement(self.state, key)
        finally:
            self._queues.templates.add_after((key.namespace, key.template), self.state.settings.status_delay)
