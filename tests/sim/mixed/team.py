"""The people of one namespace in a mixed run. They have machines, and also do all that other runs' users do."""

import asyncio
import contextlib

from moorage.kube import errors
from tests.sim.group_run import GroupUsers
from tests.sim.mixed.features import has_its_own_subnet
from tests.sim.mixed.wire import BY_HAND
from tests.sim.users import Users
from tests.support.address_sets import HOST, MACHINE
from tests.support.groups import reference
from tests.support.history import CLAIM_KINDS
from tests.support.tester import CLAIM, KEY


class OneNamespace:
    """A site as the users of one namespace see it. Its history leaves out what belongs to the machine providers."""

    def __init__(self, site, namespace):
        self.plane, self.system, self.user = site.plane, site.system, site.user.within(namespace)
        self.history = self
        self._site = site

    def now(self, kind):
        found = self._site.history.now(kind)
        here = [stored for stored in found if stored["metadata"].get("namespace") in (None, self.user.namespace)]
        if kind in (*CLAIM_KINDS, MACHINE, HOST):
            return [stored for stored in here if stored["metadata"]["name"].startswith(BY_HAND)]
        return here

    def typed(self):
        return self._site.history.typed()

    async def catch_up(self):
        await self._site.history.catch_up()


class Team:
    def __init__(self, chance, counts, features, plans, fleet):
        self.fleet = fleet
        users = GroupUsers if "groups" in features else Users
        self.users = users(chance, counts, fleet.site, plans, [], may_change_networks=False)
        self.namespace = fleet.site.user.namespace
        self._chance, self._counts, self._features = chance, counts, features
        self._network = None
        self._on_pools = []
        if "networks" in features:
            self._on_pools.append(self.change_network)
        if "quotas" in features:
            self._on_pools.append(self.set_quota)
        self._actions = fleet.actions + self._on_pools * 2
        if {"sets", "lost claims"} <= features:
            self._actions.append(self.force_out_a_sets_claim)

    @property
    def forced_out(self):
        return self.users.forced_out | self.fleet.forced_out

    @property
    def exists(self):
        namespaces = self.users.site.plane.stored(self.users.site.user.resources["Namespace"])
        found = [stored["metadata"] for stored in namespaces if stored["metadata"]["name"] == self.namespace]
        return bool(found) and "deletionTimestamp" not in found[0]

    def go_to(self, site):
        self.users.site = self.fleet.site = OneNamespace(site, self.namespace)

    async def set_up(self):
        await self.users.set_up()
        pools = list(self.users.pools.values())
        if "groups" in self._features:
            pools += [self.users.group] * 2
        await self.fleet.set_up([reference(pool) for pool in pools])
        if "quotas" in self._features:
            await self.set_quota()
        for _ in range(self._chance.randint(1, 3)):
            if self.fleet.additions:
                await self._chance.choice(self.fleet.additions)()

    async def act(self):
        if not self._actions or self._chance.random() < 0.35:
            await self.users.act(1)
            return
        await self._do(self._chance.choice(self._actions))

    async def lose_claims(self):
        if "lost claims" in self._features:
            for _ in range(self._chance.randint(0, 3)):
                await self._do(self.fleet.force_out_a_machines_claim)

    async def lose_a_claim_in_a_lull(self):
        if "lost claims" in self._features and self._chance.random() < 0.5:
            await self.fleet.force_out_a_machines_claim()
            await asyncio.sleep(5)

    async def edit_the_pools(self):
        for action in self._on_pools:
            await self._do(action)

    async def _do(self, action):
        self._counts[f"users: {action.__name__.replace('_', ' ')}"] += 1
        with contextlib.suppress(errors.Stale):
            await action()
        await asyncio.sleep(self._chance.choice([0, 1, 4, 15]) * self._chance.random())

    async def change_network(self):
        """Move most of the pools that can move to another network than last time."""
        self._network = self._chance.choice([name for name in ("lab", "edge", None) if name != self._network])
        for plan in filter(has_its_own_subnet, self.users.plans):
            if self._chance.random() < 0.8:
                await self.users.put_in_network(plan, self._network)

    async def set_quota(self):
        pool = self._chance.choice(list(self.users.pools.values()))
        quota = {KEY + "max-per-namespace": self._chance.choice(["1", "2", "3", "4", None])}
        await self.users.site.user.annotate(pool["kind"], pool["metadata"]["name"], quota)

    async def force_out_a_sets_claim(self):
        names = [claim["metadata"]["name"] for claim in self.users.site.history.now(CLAIM)]
        if of_sets := [name for name in names if "-net-" in name]:
            await self.users.force_out(self.users.plans[0], self._chance.choice(of_sets))

    async def delete_namespace(self):
        self._counts["users: delete namespace"] += 1
        await self.users.site.user.delete("Namespace", self.namespace)

    async def finish_what_was_begun(self):
        await self.users.finish_what_was_begun()
        await self.fleet.finish_tasks()
        await self.fleet.finish_what_was_begun()
