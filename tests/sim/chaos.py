"""What goes wrong around the operators of a seeded run: requests, watches, clocks, and the processes themselves."""

import asyncio
import collections
import functools
import random

from tests.sim.api_server import parse_target
from tests.sim.store import OLDEST_READ
from tests.support.proxy import Hangup, failure

_CLOCK_ERRORS = (0, 0, 0.4, -0.4, 20, -20, 3600, -3600, -400 * 86400)


class Chaos:
    def __init__(self, chance, counts, pauses=(3, 8, 30)):
        self._chance, self._counts = chance, counts
        self._failure_rate = chance.choice([0, 0.05, 0.1, 0.25])
        self._latency = chance.choice([0, 0.01, 0.1])
        self._pause = chance.choice(pauses)
        """The mean time between two mishaps."""
        self._calm = asyncio.Event()
        self._frozen = collections.Counter()
        self._tasks = []
        self._disk_chance = random.Random(chance.getstate()[1][1])
        """Apart from the run's, so that what a disk does changes nothing else."""
        self.api_server_restarts = 0
        """A request that is late does not outlive the server that received it."""

    def strike(self, site):
        """From now until `end`, trouble the site's operators and servers."""
        site.plane.api.delete_takes = self._delay
        site.plane.collector.lag = lambda: self._delay() * 10
        for operator in site.operators:
            operator.clock_error = self._chance.choice(_CLOCK_ERRORS)
            operator.proxy.watch_lag = self._delay
            self.strike_requests(operator.proxy, functools.partial(self._crash, site, operator))
            operator.disk.longest_write = self._disk_chance.choice([0.002, 0.05, 1])
        self._cause_trouble(site)

    def make_lists_late(self, site):
        """From now until `end`, answer many of the operators' lists as they were up to a second ago, as SQL does."""

        def age(request):
            if self._calm.is_set() or request.is_write or parse_target(request.target).name:
                return 0
            self._counts["late lists"] += 1
            return OLDEST_READ * self._chance.choice([0, self._chance.random(), 1])

        for operator in site.operators:
            operator.proxy.read_age = age

    async def reboot(self, site):
        """Kill every operator now. Each starts again in its own time, with what it had flushed."""
        self._counts["reboots"] += 1
        for operator in site.operators:
            await operator.crash()
            self._spawn(self._start_again(operator))

    def reboot_in(self, seconds, site, once=lambda: True):
        """Reboot so many seconds after the condition has come true."""

        async def later():
            while not once() and await self._wait(0.1):
                pass
            if await self._wait(seconds):
                await self.reboot(site)

        self._spawn(later())

    def strike_requests(self, proxy, crash=None):
        async def interceptor(request):
            return None if self._calm.is_set() else await self._carry(proxy, request, crash)

        proxy.interceptors.append(interceptor)

    async def end(self):
        """Stop, and let all that is late arrive."""
        self._calm.set()
        while self._tasks:
            await self._tasks.pop()

    @property
    def is_calm(self):
        return self._calm.is_set()

    def resume(self, site):
        """After `end`, trouble a site that was struck before."""
        self._calm.clear()
        self._cause_trouble(site)

    def _cause_trouble(self, site):
        self._spawn(self._cause_mishaps(site))
        for operator in site.operators:
            if self._disk_chance.random() < 0.2:
                self._spawn(self._fill_disk(operator.disk))

    async def _fill_disk(self, disk):
        while await self._wait(self._disk_chance.expovariate(1 / 30)):
            self._counts["full disks"] += 1
            disk.is_full = True
            await self._wait(self._disk_chance.expovariate(1 / 15))
            disk.is_full = False

    async def _carry(self, proxy, request, crash):
        while self._frozen[proxy]:  # noqa: ASYNC110  (each request thaws at a moment of its own)
            await asyncio.sleep(0.5)
        await asyncio.sleep(self._delay())
        if self._chance.random() >= self._failure_rate * (1 if request.is_write else 0.3):
            response = await proxy.forward(request)
            await asyncio.sleep(self._delay())
            return response
        faults = ["lost", "reply lost", "late", "late", "late", "slow", "error", "error after success", "throttled"]
        fault = self._chance.choice(faults + ["crash"] * bool(crash and request.is_write))
        self._counts[f"requests: {fault}"] += 1
        if fault in ("reply lost", "error after success"):
            await proxy.forward(request)
        elif fault == "late":
            self._spawn(self._land_late(proxy, request))
        elif fault == "crash":
            self._spawn(crash())
        elif fault == "slow":
            await self._wait(5 * self._chance.random())
            return await proxy.forward(request)
        if fault.startswith("error"):
            return failure(500, "InternalError")
        if fault == "throttled":
            return failure(429, "TooManyRequests")
        raise Hangup

    async def _land_late(self, proxy, request):
        restarts = self.api_server_restarts
        await self._wait(self._chance.choice([0.5, 5, 30]) * self._chance.random())
        if request.is_outside or restarts == self.api_server_restarts:
            await proxy.forward(request)

    async def _cause_mishaps(self, site):
        mishaps = [self._crash, self._crash, self._freeze, self._stall_watches, self._miss_events, self._cut_watches]
        mishaps.append(self._step_clock)
        while await self._wait(self._chance.expovariate(1 / self._pause)):
            mishap = self._chance.choice(mishaps)
            self._counts[mishap.__name__[1:].replace("_", " ")] += 1
            self._spawn(mishap(site, self._chance.choice(site.operators)))

    async def _crash(self, _site, operator):
        if operator.alive:
            await operator.crash()
            await self._start_again(operator)

    async def _start_again(self, operator):
        await self._a_while()
        if not operator.alive:
            await operator.start(wait=False)

    async def _step_clock(self, _site, operator):
        operator.clock_error = self._chance.choice(_CLOCK_ERRORS)

    async def _freeze(self, _site, operator):
        """It wakes with its old cache, and acts on that before it sees more."""
        self._frozen[operator.proxy] += 1
        operator.proxy.hold_watches()
        await self._a_while()
        self._frozen[operator.proxy] -= 1
        await self._wait(2)
        await operator.proxy.release_watches()

    async def _stall_watches(self, _site, operator):
        if plurals := sorted({watch.kind[1] for watch in operator.proxy.watches}):
            operator.proxy.hold_watches(*self._chance.sample(plurals, self._chance.randint(1, len(plurals))))
            await self._a_while()
            await operator.proxy.release_watches()

    async def _miss_events(self, _site, operator):
        operator.proxy.miss_events()
        await self._a_while()
        await operator.proxy.expire_watches()

    async def _cut_watches(self, site, operator):
        """Without a bookmark, a watch that resumes after a compaction has expired."""
        if self._chance.random() < 0.5:
            for watch in operator.proxy.watches:
                watch.send_bookmark()
            await self._wait(1)
        site.plane.api.store.compact()
        await operator.proxy.cut_watches()

    async def _a_while(self):
        await self._wait(self._chance.choice([0.5, 5, 15]) * self._chance.random())

    async def _wait(self, seconds):
        """False if the run has calmed down meanwhile."""
        try:
            await asyncio.wait_for(self._calm.wait(), seconds)
        except TimeoutError:
            return True
        return False

    def _delay(self):
        return 0 if self._calm.is_set() else self._latency * self._chance.random() ** 2

    def _spawn(self, work):
        self._tasks.append(asyncio.create_task(work))
