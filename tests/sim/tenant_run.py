"""One seeded run with a careless tenant in one namespace, and a bystander in another whose claims are timed.

No request fails, so that waits can be timed. The bystander may wait a second on a pool of its own, and the arrival
limit on a shared one. The tenant must stay within its quota.
"""

import asyncio
import contextlib
import itertools

from tests.sim.careless_tenant import CarelessTenant
from tests.sim.seeded import SETTINGS, SeededRun
from tests.support.metal3 import DIALECTS
from tests.support.site import NAMESPACES
from tests.support.tester import GLOBAL_POOL, KEY, RECORD

_QUOTA = 6
_AT_ONCE = 1.0
"""Requests take no time in these runs, so this is ample for a claim that nothing delays."""


class TenantRun(SeededRun):
    FAMILIES = (("in-cluster",), ("in-cluster", "metal3"))
    OPERATORS = ("one", "one", "two active", "a leader and a standby")
    SETTINGS = SETTINGS | {"arrival_limit": 80}

    async def execute(self):
        self.counts["runs with a careless tenant"] += 1
        chance, self._system, self._chaos = self._chance, None, None
        async with self._stack:
            site = await self._open_site()
            bystander = site.user.within(NAMESPACES[1])
            quota = {"annotations": {KEY + "max-per-namespace": str(_QUOTA)}}
            shared = await bystander.pool("shared", "10.0.0.10-10.0.0.29", quota, kind=GLOBAL_POOL)
            owner = bystander.speaking(DIALECTS[chance.choice(self._families)])
            private = await owner.pool("private", "10.9.0.10-10.9.0.13")
            await asyncio.gather(bystander.bind("first", shared), owner.bind("own", private))

            tenant = CarelessTenant(chance, self.counts, site, shared)
            acting = asyncio.create_task(tenant.act(chance.randint(6, 18)))
            limit = self.SETTINGS["arrival_limit"]
            await asyncio.gather(
                acting,
                self._keep_claiming(acting, owner, private, _AT_ONCE),
                self._keep_claiming(acting, bystander, shared, limit + _AT_ONCE),
            )
            await self._settle()
            self._judge_quota(site)
            await tenant.clean_up()
            await self._settle()
            await site.judge()
        return self

    async def _keep_claiming(self, acting, user, pool, bound):
        loop, what = asyncio.get_running_loop(), pool["metadata"]["name"]
        for number in itertools.takewhile(lambda _: not acting.done(), itertools.count()):
            name, began = f"{what}-{number}", loop.time()
            await user.claim(name, pool)
            await self._shown(user, name, bound)
            assert await user.address_of(name), f"delayed: the bystander's claim {name} waits after {bound} s"
            self.counts[f"bystander's claims on the {what} pool"] += 1
            self.counts["bystander's claims that waited"] += loop.time() - began > _AT_ONCE
            await user.release(name)
            await asyncio.sleep(self._chance.choice([10, 80]) * self._chance.random())

    async def _shown(self, user, name, seconds):
        """Wait until the claim shows an address, or for so long."""
        store, shown = self.sites[0].plane.api.store, asyncio.Event()

        def look(change):
            metadata = change.object["metadata"]
            if (metadata.get("namespace"), metadata["name"]) == (user.namespace, name) and user.shown_name(
                change.object
            ):
                shown.set()

        store.listeners.append(look)
        with contextlib.suppress(TimeoutError):
            await user.address_of(name) or await asyncio.wait_for(shown.wait(), seconds)
        store.listeners.remove(look)

    def _judge_quota(self, site):
        """Each active operator may give a namespace its whole quota before it sees what the other gave."""
        held, most = set(), _QUOTA * (2 if self._operators == "two active" else 1)
        for change, record in site.history.states_of(RECORD):
            spec = record["spec"]
            was_allocated = not spec["claim"]["name"].startswith("moved-")
            if was_allocated and (spec["pool"]["kind"], spec["claim"]["namespace"]) == (GLOBAL_POOL, NAMESPACES[0]):
                (held.discard if change == "DELETED" else held.add)(record["metadata"]["name"])
                assert len(held) <= most, f"over quota: the tenant holds {sorted(held)}"
