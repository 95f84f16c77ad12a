"""`moorage share` as people run it. It may be cut off or killed at any request, while others go on claiming."""

import asyncio
import contextlib

from moorage import sharing
from moorage.base.failure import Failure
from moorage.kube import errors
from moorage.kube.client import Client
from tests.sim.clusters import limits, model
from tests.sim.clusters.world import GLOBAL
from tests.sim.link import Link
from tests.support.history import FREED_AFTER_A_MOVE

SHARES = "shares"
"""A namespace for the claims of a global pool's shares, which somebody may delete."""


class Killed(BaseException):
    """The command's process has died."""


class _Way(Link):
    def __init__(self, management, before):
        super().__init__(management.site.plane.api)
        self._before = before

    async def exchange(self, request, timeout):
        await self._before(self, request)
        return await super().exchange(request, timeout)


class Commands:
    def __init__(self, chance, counts, world, people):
        self._chance, self._counts, self._world, self._people = chance, counts, world, people
        self._late = []

    async def run_some(self):
        """Run a command that makes sense, or now and then one that should be refused."""
        chance = self._chance
        shared_range = chance.choice(self._world.ranges)
        homes = [one for one in shared_range.linked if model.is_home(one, shared_range.addresses)]
        here = chance.choice(homes * 4 + shared_range.linked)
        others = [management for management in shared_range.linked if management is not here]
        command = chance.choice(["size", "size", "return", "return", "take-all"] if others else ["size"])
        if command == "size":
            there = chance.choice(others * 2 + [one for one in self._world.managements if one is not here])
            await self.run_until_done("size", shared_range, here, there, chance.choice([2, 2, 4, 6]))
        elif command == "return":
            await self.run_until_done("return", shared_range, here, chance.choice(others))
        else:
            await self.run_until_done("take-all", shared_range, chance.choice(others), here)

    async def run_until_done(self, command, shared_range, here, there, size=0):
        """A run that was interrupted is mostly run again."""
        chance = self._chance
        while chance.random() < 0.4:
            with contextlib.suppress(Killed, Failure, errors.KubeError):
                await self.run(command, shared_range, here, there, size, self._troubled(chance.randint(0, 5)))
            if chance.random() < 0.25:
                return
        try:
            await self.run(command, shared_range, here, there, size, self._troubled(None))
        except Failure:
            self._counts[f"share --{command}: refused"] += 1

    async def run(self, command, shared_range, here, there, size=0, before=None):
        pool = await self._people.some_pool(here, shared_range)
        namespace = pool["metadata"].get("namespace", "")
        if shared_range.form == GLOBAL and command == "size" and self._chance.random() < 0.5:
            with contextlib.suppress(errors.AlreadyExists):
                await here.user().create("Namespace", namespace := SHARES)

        def read(note):
            if limits.would_declare_falsely(note, shared_range, here, there):
                raise Failure("a third cluster may be the home")

        job = sharing.Job(f"{pool['kind']}/{pool['metadata']['name']}", namespace, apply=True, on_note=read)
        clients = [side and Client(_Way(side, before or _undisturbed)) for side in (here, there)]
        for side in filter(None, (here, there)):
            side.site.tolerate(FREED_AFTER_A_MOVE)
        if command == "size":
            try:
                await sharing.give(*clients, size, job)
            finally:
                if model.governed(there, shared_range.addresses):
                    shared_range.link(there)
        else:
            await (sharing.take_back if command == "return" else sharing.take_all)(*clients, job)
        self._counts[f"share --{command}"] += 1

    def _troubled(self, writes):
        """Return what happens before each request of a run that ends after so many writes, or None for never."""
        chance = self._chance

        async def before(way, request):
            nonlocal writes
            if not request.is_write:
                return
            if chance.random() < 0.15:
                await self._people.act(1)
            if writes is None or (writes := writes - 1) >= 0:
                return
            end = chance.choice(["killed", "killed, and its request lands late", "cut off", "reply lost"])
            self._counts[f"share: {end}"] += 1
            if end == "reply lost":
                await way.forward(request)
            elif "late" in end:
                self._late.append(
                    asyncio.create_task(_land_late(chance.choice([0.5, 5]) * chance.random(), way, request))
                )
            raise Killed if end.startswith("killed") else ConnectionResetError("the connection was closed")

        return before

    async def let_late_requests_land(self):
        while self._late:
            await self._late.pop()


async def _undisturbed(_way, _request):
    pass


async def _land_late(seconds, way, request):
    await asyncio.sleep(seconds)
    await way.forward(request)
