"""The shipped operator with the shipped permissions, run inside the test's process behind a proxy of its own."""

import asyncio
import contextlib

from moorage.api import keys
from moorage.backends.endpoints import Endpoints
from moorage.catalog import FAMILIES
from moorage.kube import errors
from moorage.manager.manager import Manager, Options
from moorage.manager.servers import Ports, opened
from moorage.sandbox.waiting import until
from moorage.settings import Settings
from tests.support.clock import begin_process
from tests.support.disk import MemoryFolder

# Only what keeps passing states out of statuses is shortened.
PROMPT = {"patience": 0.02, "status_delay": 0.01, "failure_patience": 0.5}
NO_RESYNC = {"sync_period": 1e10}
"""A resync would hide an event that wakes nothing."""
ON_LOOPBACK = {"allowed_endpoints": Endpoints.parse(["127.0.0.1"])}
_HORIZON = 1.0


def is_idle(queue):
    """Whether nothing is under way in a work queue, or due very soon."""
    horizon = asyncio.get_running_loop().time() + _HORIZON
    busy = queue.depth or queue._running or queue._failures
    return not busy and all(timer.due > horizon for timer in queue._timers.values())


class RunningOperator:
    def __init__(self, plane, *, lease=None, families=FAMILIES, beside=(), ports=None, timeout=20.0, **settings):
        self.proxy = plane.new_proxy()
        self.disk = MemoryFolder()
        """It outlasts a crash."""
        self.frozen = False
        self.clock_error = 0
        """The seconds by which its host's clock is ahead."""
        self.operator = None
        self.process_at_restore = None
        self.noticers = []
        """Its earlier processes that noticed a restore of etcd."""
        self._plane = plane
        self._timeout = timeout
        self._ports = ports or Ports()
        self._options = Options(Settings(**PROMPT | NO_RESYNC | ON_LOOPBACK | settings), families, lease, beside)
        self._task = None

    async def start(self, *, wait=True):
        if self._task is None:
            await self.proxy.start()
        if self.operator and self.operator.restores_noticed:
            self.noticers.append(self.operator)
        self.operator = None
        self._task = asyncio.create_task(self._run())
        if wait:
            await until(self._started, "the operator to start")

    async def _run(self):
        begin_process(self)
        async with self._plane.connect(self.proxy, self._timeout) as client:
            while True:
                self.operator = Manager(client, self._options, self.disk)
                with contextlib.suppress(errors.KubeError):  # at start-up it exits, and the kubelet tries again
                    async with opened(self._ports, client, self.operator):
                        return await self.operator.run()
                await asyncio.sleep(0.2)

    async def _started(self):
        if self._task.done():
            self._task.result()
        return self.working

    @property
    def alive(self):
        return self._task is not None and not self._task.done()

    @property
    def working(self):
        return self.operator is not None and self.operator.working

    @property
    def restores_noticed(self):
        """By this process and those before it."""
        return sum(process.restores_noticed for process in (*self.noticers, self.operator) if process)

    @property
    def has_recalled_a_restore(self):
        """Whether a process that started after the latest restore of etcd has learnt of it, from the state file."""
        later = (process for process in (*self.noticers, self.operator) if process is not self.process_at_restore)
        return any(process and process.restores_noticed for process in later)

    @property
    def controllers(self):
        return self.operator.controllers if self.operator else []

    def resync(self):
        for controller in self.controllers:
            controller.resync()

    async def crash(self):
        """No cleaning up and no further request; all that it knew is lost."""
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
            if not self._task.cancelled():
                self._task.result()

    async def terminate(self):
        self.operator.stop()
        await self._task

    async def close(self):
        await self.crash()
        await self.proxy.stop()

    def advance_timers(self, seconds):
        """Bring the queues' timers forward, after the clock has skipped."""
        now = asyncio.get_running_loop().time()
        for queue in (queue for controller in self.controllers for queue in controller.queues.values()):
            for key, timer in list(queue._timers.items()):
                queue.add_after(key, timer.due - now - seconds)

    def is_idle(self):
        if self.frozen or not self.alive:
            return True
        if not self.controllers or not (self.operator.at_work == self.controllers or self._options.lease):
            return False
        return (
            all(is_idle(queue) for each in self.controllers for queue in each.queues.values())
            and not self.proxy.in_flight
        )

    def is_watching(self):
        """In the simulator, whether every cache has its watch open."""
        caches = {cache for each in self.controllers for cache in (*each.informers, *each.optional_informers)}
        caches |= set(self._of_secrets())
        caches = {cache for cache in caches if cache.synced.is_set() or not cache.synced_or_refused.is_set()}
        watched = {watch.kind for watch in self.proxy.watches if watch.lines or not watch.ended}
        return all((each.resource.group, each.resource.plural) in watched for each in caches)

    def _of_secrets(self):
        caches = (cache for controller in self.controllers for cache in controller.secret_caches)
        return [informer for cache in caches for informer in cache.informers]

    def has_seen(self, listings, history):
        """Whether its caches match these live lists, but for the watches that the test is holding up."""
        of_sets = [cache for cache in self._of_secrets() if cache._label == keys.ADDRESS_SET and not cache.refusal]
        for cache in {*of_sets, *(cache for controller in self.controllers for cache in controller.informers)}:
            cached = {each.uid: each.revision for each in cache}
            if cache._label:
                behind = cached != history.labelled(cache.resource, cache._label, listings, cache.namespace)
            else:
                behind = cache._tombstones or cached != listings.get(cache.resource)
                # An object that came and went leaves no trace in a list.
                behind = behind or cache._position < history.last_change.get(cache.resource, 0)
            if behind and not self.proxy.lags_on(cache.resource.plural):
                return False
        return True
