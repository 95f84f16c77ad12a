"""One seeded run of a slow move or restore, while the target's operators restart and new claims press on its pools.

They ask the pool, a neighbour and a group. A run also fails if one is served before the quiet spell or the limit is
over, if it is served late with no other trouble to blame, or if a later restart closes the pool again.
"""

import asyncio
import itertools
import random

from moorage.sandbox.mover import Mover
from moorage.sandbox.waiting import until
from tests.sim import journeys, judges
from tests.sim.chaos import Chaos
from tests.sim.loop import server_time
from tests.sim.seeded import SETTINGS, SeededRun
from tests.support import moving
from tests.support.groups import group_of
from tests.support.history import CLAIM_KINDS, binding_of
from tests.support.metal3 import DIALECTS
from tests.support.site import NAMESPACES
from tests.support.tester import GLOBAL_POOL, KEY, requesting

_QUIET, _LIMIT = 30, 80
_SLACK = 2.5
"""Timestamps have whole seconds, and so has what an operator knows of the server's clock."""
_RANGE = "10.0.0.10-10.0.0.49"


class ArrivalRun(SeededRun):
    FAMILIES = (("in-cluster",), ("in-cluster",), ("in-cluster", "pool-groups"), ("metal3",))
    OPERATORS = ("one", "one", "two active", "a leader and a standby")
    SETTINGS = SETTINGS | {"arrival_quiet": _QUIET, "arrival_limit": _LIMIT}

    async def execute(self):
        self.counts["slow journeys"] += 1
        chance, self._system, self._chaos = self._chance, None, None
        self._arrived_at, self._asked_at, self._served_at = [], {}, {}
        async with self._stack:
            source = await self._open_site()
            pool = await self._fill(source)
            shown = await judges.addresses_shown(source)
            chaos = Chaos(random.Random(chance.getrandbits(64)), self.counts)
            is_calm = self._operators != "a leader and a standby" and chance.random() < 0.6
            target = await self._open_site()
            askers = await self._prepare_the_target(target, pool)
            if not is_calm:
                chaos.strike(target)
            self._watch(target)
            restarts = asyncio.create_task(self._keep_restarting(target))
            self._stack.callback(restarts.cancel)
            self._stack.callback(asyncio.create_task(journeys.declare_the_source_gone(target, 700)).cancel)
            await self._travel(source, target, askers)
            await asyncio.sleep(_QUIET + 10)
            restarts.cancel()
            await chaos.end()
            for operator in target.operators:
                if not operator.alive:
                    await operator.start(wait=False)
            await self._settle()
            self._judge_the_waits(is_calm)
            judges.kept_their_addresses(target, shown)
            await self._judge_a_plain_restart(target, askers)
            await target.judge()
        return self

    def _speaker(self, site, namespace=NAMESPACES[0]):
        return site.user.within(namespace).speaking(DIALECTS[self._families[0]])

    async def _fill(self, source):
        """Bind claims as Moorage does, or as a provider that it has replaced or has yet to replace. Return the pool."""
        chance, user = self._chance, self._speaker(source)
        history = chance.choice(["given", "adopted", "another provider's"])
        self.counts[f"slow journeys: {history}"] += 1
        self._pool_kind = {"kind": GLOBAL_POOL} if "metal3" not in self._families and chance.random() < 0.4 else {}
        pool = await user.pool("pool", _RANGE, moving.MOVE_LABEL, **self._pool_kind)
        await source.rest()
        if history != "given":
            for operator in source.operators:
                await operator.crash()
        for number in range(chance.randint(2, 7)):
            # New claims get the lowest addresses. Past the limit, another namespace may take one that is in transit.
            name, address = f"moved-{number}", f"10.0.0.{49 - number}"
            if history == "given":
                await user.bind(name, pool, moving.MOVE_LABEL | requesting(address))
            else:
                await user.plant(name, pool, address, metadata=moving.MOVE_LABEL)
        if history == "adopted":
            for operator in source.operators:
                await operator.start(wait=False)
            await asyncio.sleep(2 * _QUIET)
        for operator in source.operators:
            await operator.crash()
        return pool

    async def _prepare_the_target(self, target, pool):
        """Return each user who will make new claims there, with the pool or group that they name."""
        user, neighbour = self._speaker(target), self._speaker(target, NAMESPACES[1])
        self._has_its_pool = self._chance.random() < 0.6
        if self._has_its_pool:
            await user.pool("pool", _RANGE, **self._pool_kind)
        askers = [(user, pool), (neighbour, pool if self._pool_kind else await neighbour.pool("beside", _RANGE))]
        if "pool-groups" in self._families:
            askers.append((user, await group_of(user, pool)))
        await asyncio.sleep(100 * self._chance.random())
        return askers

    def _watch(self, target):
        """Note when something arrives and when each new claim is served, by the server's clock."""
        installation = target.plane.stored(target.user.resources["Namespace"])[0]["metadata"]["uid"]

        def look(change):
            kind, metadata = change.object["kind"], change.object["metadata"]
            if kind in CLAIM_KINDS and metadata["name"].startswith("new-") and binding_of(change.object):
                self._served_at.setdefault((metadata["namespace"], metadata["name"]), server_time())
            is_claim = kind in CLAIM_KINDS and metadata["name"].startswith("moved-")
            is_address = kind == "IPAddress" and metadata.get("labels", {}).get(KEY + "installation") != installation
            if change.old is None and (is_claim or is_address):
                self._arrived_at.append(server_time())
                self._has_a_claim |= is_claim

        self._has_a_claim = False
        target.plane.api.store.listeners.append(look)

    async def _keep_restarting(self, target):
        while True:
            await asyncio.sleep(self._chance.choice([0.05, 3, 25, 60]) * self._chance.random() + 0.01)
            if (operator := self._chance.choice(target.operators)).alive:
                self.counts["restarts during a journey"] += 1
                await operator.crash()
                if not operator.alive:
                    await operator.start(wait=False)

    async def _travel(self, source, target, askers):
        """Pause after each arrival, but never for a whole quiet spell."""
        chance, numbers, seen = self._chance, itertools.count(), 0
        steps = self._steps_of_a_move if chance.random() < 0.5 else self._steps_of_a_restore
        async for _ in steps(self._speaker(source), self._speaker(target), source.plane):
            if seen < len(self._arrived_at):
                seen, pause = len(self._arrived_at), chance.choice([1, 25, 25]) * chance.random()
                await asyncio.sleep(pause / 2)
                # A watch that stalls can hide an IPAddress or a pool from an operator, but not an earlier claim.
                if self._has_a_claim:
                    user, named = chance.choice(askers if self._has_its_pool else askers[::2])
                    await user.claim(name := f"new-{next(numbers)}", named)
                    self._asked_at[name] = server_time()
                await asyncio.sleep(pause / 2)

    async def _steps_of_a_move(self, source, target, _plane):
        async for step in Mover(source, target).steps():
            yield step

    async def _steps_of_a_restore(self, source, target, plane):
        backup = journeys.back_up(plane, source)
        self._chance.shuffle(backup)
        for kind, saved in backup:
            await moving.restore(target, kind, saved)
            yield kind

    def _judge_the_waits(self, is_calm):
        first, last = self._arrived_at[0], self._arrived_at[-1]
        assert len(self._served_at) == len(self._asked_at), (
            "unserved: a new claim still waits for a journey that is over"
        )
        for (namespace, name), served_at in self._served_at.items():
            is_limited = namespace != NAMESPACES[0] and first + _LIMIT < last + _QUIET
            opens_at = first + _LIMIT if is_limited else last + _QUIET
            self.counts["new claims judged during a journey"] += 1
            assert served_at > opens_at - _SLACK, f"too early: {name} was served {opens_at - served_at:.0f} s too soon"
            # A pool that arrives, or that a move overwrites, may not tell when it did.
            if is_calm and self._has_its_pool and self._pool_kind:
                late = served_at - max(opens_at, self._asked_at[name])
                assert late < _SLACK, f"delayed: {name} waited {late:.0f} s longer than arrivals allow"

    async def _judge_a_plain_restart(self, target, askers):
        loop, (user, pool) = asyncio.get_running_loop(), askers[0]
        for operator in target.operators:
            await operator.crash()
            await operator.start(wait=False)

        async def is_served():
            return any(operator.working for operator in target.operators)

        await until(is_served, "an operator to serve", 60)
        began = loop.time()
        await user.bind("after", pool)
        assert loop.time() - began < _SLACK, "delayed: a restart closed a pool in which nothing had arrived lately"
