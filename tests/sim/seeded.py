"""One seeded run: users act while things go wrong, the cluster may be moved or restored, and then all is judged.

A seed chooses the pool kinds, and one operator, two active ones, two shards, or a leader and a standby. Beyond the
judges of every test, a run fails unless:

- the operator has logged no unforeseen error;
- a resync writes nothing, and every index equals one that is rebuilt from the caches;
- each deadline fits its delay by the server's clock, and no record went before its deadline;
- every waiting claim says why, and every claim that was moved or restored has its address;
- once all claims are deleted, nothing is held without a reason.

Runs keep within the stated limits. A pool changes its network only under one operator, and not across a move. A
namespace is moved only when no release, and no create in an outside system, is under way.
"""

import asyncio
import collections
import contextlib
import functools
import random

from moorage.runtime.leader import LeaseTerms
from moorage.sandbox.waiting import until
from moorage.settings import Settings
from tests.sim import journeys, judges, rights
from tests.sim.chaos import Chaos
from tests.sim.deadlines import DeadlineJudge
from tests.sim.loop import Loop
from tests.sim.servers import MemoryServers
from tests.sim.users import Users, plan_pools, plan_pools_for_blocks
from tests.support.history import shown_name
from tests.support.site import NAMESPACES, Site, narrowed
from tests.support.tester import KEY

_FAMILIES = [
    *[["in-cluster"]] * 5,
    *[["metal3"], ["in-cluster", "metal3"], ["neutron"], ["in-cluster", "address-sets"]] * 2,
    ["netbox"],
    ["in-cluster", "neutron"],
]
SETTINGS = {"orphan_grace": 60, "stale_read_window": 60, "late_reply_window": 90}
SETTINGS |= {"patience": 1.0, "status_delay": 0.25, "failure_patience": 10}
_LEASE = LeaseTerms("moorage", "moorage-system", duration=20, renew_deadline=15, retry_period=5)
_LONGEST_WAIT = 100
"""Longer than any one wait of the operator under these settings."""


def run_seed(seed, kind_of_run):
    """Return the finished run. Raises AssertionError if it broke a promise."""
    with contextlib.closing(Loop()) as loop:
        try:
            with MemoryServers.on(loop, seed) as servers:
                run = loop.run_until_complete(kind_of_run(seed, servers).execute())
                run.counts["writes"] = sum(site.plane.api.store.writes for site in run.sites)
                for judge in run.deadline_judges:
                    assert not judge.faults, judge.faults[0]
                    run.counts["delays judged"] += judge.judged
                return run
        finally:
            loop.run_until_complete(_cancelled(asyncio.all_tasks(loop)))


async def _cancelled(tasks):
    await asyncio.gather(*tasks, return_exceptions=True)


class SeededRun:
    FAMILIES = _FAMILIES
    OPERATORS = ("one", "two active", "two shards", "a leader and a standby")
    SETTINGS = SETTINGS
    USERS = Users
    DELETES_NAMESPACES = False
    """Such a run has rights on every Secret, since requests are denied once a namespace has lost its RoleBinding."""
    plan_pools = staticmethod(plan_pools)

    def __init__(self, seed, servers):
        self.counts = collections.Counter()
        self.sites, self.deadline_judges = [], []
        self._servers = servers
        self._chance = chance = random.Random(seed)
        self._families = chance.choice(self.FAMILIES)
        self._operators = chance.choice(self.OPERATORS)
        if "address-sets" in self._families and self._operators == "two shards":
            self._operators = "two active"
        self._shards = ["a", "b"] if self._operators == "two shards" else []
        """Each serves its own claims, so the two compete for addresses."""
        self._stack = contextlib.AsyncExitStack()
        self._chance_of_rights = random.Random(f"rights {seed}")
        self._has_every_secret = self._chance_of_rights.random() < 0.25 or self.DELETES_NAMESPACES

    @staticmethod
    def restores_etcd(_seed):
        return False

    async def execute(self):
        chance = self._chance
        async with self._stack:
            self._system = await self._stack.enter_async_context(self._servers.system(self._families[-1]))
            self._chaos = Chaos(chance, self.counts)
            if self._system:
                await self._system.leave_room_for(chance.randint(2, 5))
                self._chaos.strike_requests(self._system.proxy)
            site = await self._open_site()
            plans = self.plan_pools(chance, self._families, self._system)
            is_alone = self._operators == "one"
            users = self.USERS(chance, self.counts, site, plans, self._shards, may_change_networks=is_alone)
            await users.set_up()
            async with self._changing_rights(site):
                await users.act(chance.randint(15, 45))
            shown = {}
            if journey := chance.choice([None, None, None, self._move, None if self._system else self._restore]):
                self.counts[journey.__name__[1:] + "s"] += 1
                if self._system:
                    await self._finish_outside_work(users)
                if journey == self._move:
                    await asyncio.wait_for(users.let_releases_finish(), 3600)
                await users.undo_unfinished_network_changes()
                shown = await judges.addresses_shown(site)
                users.site = await self._open_site()
                await journey(site, users)
                self._stack.callback(asyncio.create_task(journeys.declare_the_source_gone(users.site)).cancel)
                if _has_copied_a_stray(site, users.site):
                    users.site.tolerate("DuplicateAddress")
                await asyncio.sleep(chance.choice([0, 5, 40]))
                await users.act(chance.randint(0, 15))
            await self._chaos.end()
            await self._judge(users, shown)
        return self

    def _changing_rights(self, site):
        needs_secrets = self._system or "address-sets" in self._families
        if needs_secrets and not self._has_every_secret and self._chance_of_rights.random() < 0.5:
            return rights.coming_and_going(site, self._chance_of_rights, self.counts)
        return contextlib.nullcontext()

    async def _open_site(self):
        plane, user = await self._stack.enter_async_context(self._servers.plane())
        opening = Site.opened(plane, narrowed(user, *self._families), self._servers.clock, system=self._system)
        self.sites.append(site := await self._stack.enter_async_context(opening))
        site.peers = self.sites
        self.deadline_judges.append(DeadlineJudge(site, Settings(**self.SETTINGS)))
        if not self._has_every_secret:
            plane.install_by_default()
            for namespace in NAMESPACES:
                await plane.allow_secrets_in(namespace)
        await self._prepare(site)
        lease = _LEASE if self._operators.startswith("a leader") else None
        for shard in self._shards or [""] * (1 if self._operators == "one" else 2):
            await site.start_operator(wait=False, lease=lease, watch_filter=shard, **self.SETTINGS)
        if self._chaos:
            self._chaos.strike(site)
        return site

    async def _prepare(self, site):
        """Do what must be done before the site's operators start."""

    async def _finish_outside_work(self, *everyone):
        """A move takes the credentials along, so the source could not finish a create or a release afterwards."""

        async def finished():
            states = {each["spec"]["state"] for each in self.sites[-1].history.now("AddressRecord")}
            return states.isdisjoint({"Pending", "Releasing", "Orphaned"})

        def can_move(users, claim):
            """`doctor --before-move` reports a claim whose pool is gone."""
            pools = users.site.history.now(self._system.kind)
            return shown_name(claim) and (pools or KEY + "token" not in claim["metadata"].get("annotations", {}))

        await asyncio.sleep(_LONGEST_WAIT)
        for users in everyone:
            await users.delete_all(spare=functools.partial(can_move, users))
        await asyncio.sleep(_LONGEST_WAIT)
        await until(finished, "the work outside to finish", timeout=3600)

    async def _move(self, source, users):
        await journeys.move(self._chance, source.user, users.site.user)

    async def _restore(self, source, users):
        await journeys.restore_backup(self._chance, journeys.back_up(source.plane, source.user), users.site.user)

    async def _judge(self, users, shown):
        await self._settle()
        judges.waits_are_justified(users.site)
        await users.finish_what_was_begun()
        await self._settle()
        await users.site.judge()
        judges.kept_their_addresses(users.site, shown)
        await users.delete_all()
        await self._settle()
        await users.site.judge()
        judges.nothing_leaked(users.site, users.forced_out)
        for source in self.sites[:-1]:
            await source.history.catch_up()
            assert not (violations := source.history.violations()), violations[0]

    async def _settle(self):
        await asyncio.sleep(2 * _LONGEST_WAIT)
        for site in self.sites:
            await site.rest()
            await judges.resync_writes_nothing(site)
            judges.indexes_equal_a_rebuild(site)
            judges.disks_have_every_address(site)


def _has_copied_a_stray(source, target):
    """Whether an IPAddress was copied that a late request made after its claim had gone. No claim shows it."""
    gone, strays = set(), set()
    for _, change, each in sorted(source.history.events, key=lambda event: event[0]):
        if change == "DELETED":
            gone.add(each["metadata"]["uid"])
        elif change == "ADDED" and (made_for := _made_for(each)) in gone:
            strays.add(made_for)
    return any(_made_for(each) in strays for _, each in target.history.states_of("IPAddress"))


def _made_for(address):
    return address["metadata"].get("annotations", {}).get(KEY + "claim-uid")


class BlockRun(SeededRun):
    """Two operators give out blocks of mixed lengths, and single addresses, from one range."""

    FAMILIES = (("in-cluster",), ("in-cluster",), ("metal3",), ("in-cluster", "metal3"))
    OPERATORS = ("two active", "two shards", "two shards")
    plan_pools = staticmethod(plan_pools_for_blocks)
