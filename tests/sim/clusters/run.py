"""One seeded run of three management clusters, which keep claiming through a few journeys. Then all is judged."""

import asyncio
import collections
import contextlib
import functools
import random

from moorage.runtime.leader import LeaseTerms
from moorage.sandbox.control_plane import sandbox_crds
from tests.e2e.stand_in import kinds
from tests.sim import journeys, judges
from tests.sim.chaos import Chaos
from tests.sim.clusters import ending, limits, model, restores
from tests.sim.clusters.commands import Commands
from tests.sim.clusters.edges import Edge
from tests.sim.clusters.moves import Moves
from tests.sim.clusters.people import People
from tests.sim.clusters.wire import Wire
from tests.sim.clusters.world import GLOBAL, NAMESPACED, NAMESPACES, PROXMOX, Management, Range, World
from tests.sim.seeded import SETTINGS
from tests.support.history import GIVEN_SHARE
from tests.support.site import Site
from tests.support.tester import CLAIM, GLOBAL_POOL, POOL

_KINDS = {"AddressRecord", "SharedRange", "RangeHandover", "RemotePool", "Cluster", "Machine"}
_KINDS |= {CLAIM, "IPAddress", POOL, GLOBAL_POOL}
_LEASE = LeaseTerms("moorage", "moorage-system", duration=40, renew_deadline=30, retry_period=15)
_OPERATORS = ("one", "one", "one", "one", "two active", "a leader and a standby")
_SETTLES_IN = 75
"""Longer than the quiet spell after an arrival, and than a Lease lasts."""


@functools.cache
def _definitions():
    """Every kind that is watched costs time, so the clusters have only these."""
    ours = (definition for definition in sandbox_crds() if "metal3" not in definition["spec"]["group"])
    return [definition for definition in ours if definition["spec"]["names"]["kind"] in _KINDS]


class ClustersRun:
    def __init__(self, seed, servers):
        self.counts = collections.Counter()
        self.sites, self.deadline_judges = [], []
        self._servers, self._stack = servers, contextlib.AsyncExitStack()
        self._chance = chance = random.Random(seed)
        self._has_etcd_restores = self.restores_etcd(seed)
        self._wire = Wire(self.counts)
        self._world = world = World([Management(name) for name in ("north", "east", "west")], [])
        self._people = People(chance, self.counts, world, self._wire)
        self._moves = Moves(chance, self.counts, world, self._wire, self._people)
        self._commands = Commands(chance, self.counts, world, self._people)
        self._edge = None
        forms = [GLOBAL, GLOBAL, PROXMOX, NAMESPACED] if self._people.has_clusters else [GLOBAL, NAMESPACED, NAMESPACED]
        for form in dict.fromkeys(chance.choice(forms) for _ in range(chance.choice([1, 1, 2]))):
            namespaces = NAMESPACES[: chance.choice([1, 1, 2] if form == NAMESPACED else [1, 2])]
            home = chance.choice(world.managements[:2]) if world.ranges else world.managements[0]
            from_git = form != PROXMOX and chance.random() < 0.5
            world.ranges.append(Range(form, f"10.0.{len(world.ranges)}", 16, from_git, namespaces, [home]))

    @staticmethod
    def restores_etcd(seed):
        return seed % 5 == 4

    async def execute(self):
        chance, world = self._chance, self._world
        async with self._stack:
            for management in world.managements:
                await self._open_site(management)
            await self._people.set_up()
            await self._set_up_an_edge()
            for management in world.managements:
                await self._start_operators(management)
            for management in world.managements:
                await management.site.rest()
                management.chaos.strike(management.site)
            await self._people.act(chance.randint(0, 3))
            for journey in self._plan():
                await journey()
                await self._people.act(chance.randint(1, 4))
                self._judge_the_wire()
            await self._judge_at_rest()
            await self._judge_what_is_left()
        return self

    async def _set_up_an_edge(self):
        shared_range = self._world.ranges[0]
        if shared_range.form == GLOBAL and self._chance.random() < 0.25:
            self.counts["edges"] += 1
            self._edge = Edge(self._world.managements[-1], shared_range.linked[0], shared_range)
            await self._edge.set_up(self._chance, self._servers)

    def _plan(self):
        chance = self._chance
        usual = [self._move] * 7 + [self._calm_move] * 2 + [self._share] * 5 + [self._restore, self._delete_shares]
        usual += [self._partition] * 3 if self._edge else []
        plan = [chance.choice(usual) for _ in range(chance.randint(2, 3))]
        if self._has_etcd_restores:
            plan[chance.randrange(1, len(plan))] = self._restore_etcd
        return plan

    async def _open_site(self, management):
        plane, user = await self._stack.enter_async_context(self._servers.plane(definitions=_definitions()))
        site = await self._stack.enter_async_context(Site.opened(plane, user, self._servers.clock))
        site.user.resources["Machine"] = kinds.MACHINES
        self.sites.append(site)
        management.site, management.chaos = site, Chaos(self._chance, self.counts, pauses=(10, 40, 120))
        self._wire.follow(management)

    async def _start_operators(self, management):
        operators = self._chance.choice(_OPERATORS)
        self.counts[f"operators: {operators}"] += 1
        lease = _LEASE if operators.startswith("a leader") else None
        for _ in range(1 if operators == "one" else 2):
            await management.site.start_operator(wait=False, lease=lease, **SETTINGS)

    def _pick_a_move(self):
        """Return the source, the target and the namespace. The more a namespace has, the likelier it moves."""
        world = self._world
        places = [(thing.at, thing.namespace) for thing in (*world.machines, *world.clusters)]
        source, namespace = self._chance.choice(places or [(world.managements[0], NAMESPACES[0])])
        others = [management for management in world.managements if management is not source]
        linked = [other for other in others if any(other in shared_range.linked for shared_range in world.ranges)]
        return source, self._chance.choice(others + linked), namespace

    async def _move(self, route=None):
        source, target, namespace = route or self._pick_a_move()
        self.counts["moves"] += 1
        await self._let_it_catch_up(source)
        if limits.has_yet_to_see_its_restore(source) or limits.has_yet_to_answer_a_share(source):
            await self._settle(managements=[source])
        self._resume([source])
        await self._moves.prepare(source, target, namespace)
        down = self._chance.choice([[], [], [], [], [source], [target], [source, target]])
        must_be_seen = limits.leaves_no_sign_of_an_endpoint(self._world, source, namespace)
        if must_be_seen:
            await self._settle(0, [source])
            down = [management for management in down if management is not source]
        await self._moves.move(source, target, namespace, outage=self._outage(down))
        if must_be_seen:
            await self._settle(1, [source])
        self._resume([source])
        await asyncio.sleep(self._chance.choice([0, 5, 40]))

    async def _let_it_catch_up(self, management):
        """Wait for the operators where a limit calls for that before the cluster's objects are copied."""
        for shared_range in self._world.ranges:
            if management in shared_range.linked and limits.has_an_endpoint_in_no_pool(management, shared_range):
                await self._people.apply_pools(management, shared_range)
                await self._settle(managements=[management])
        is_behind = limits.has_forgotten_an_address(self._world, management, self._wire.running)
        if is_behind or limits.has_yet_to_see_its_link(self._world, management):
            await self._settle(managements=[management])

    @contextlib.asynccontextmanager
    async def _outage(self, managements):
        for management in managements:
            self.counts["outages for a whole move"] += 1
            await management.chaos.end()
            for operator in management.site.operators:
                await operator.crash()
        yield
        for management in managements:
            for operator in management.site.operators:
                await operator.start(wait=False)
        self._resume(managements)

    def _resume(self, managements):
        for management in managements:
            if management.chaos.is_calm:
                management.chaos.resume(management.site)

    async def _calm_move(self):
        """With nothing going wrong, the range's home must be where the manual says, with no command."""
        source, target, namespace = self._pick_a_move()
        self.counts["moves: calm"] += 1
        await self._let_it_catch_up(source)
        await self._moves.prepare(source, target, namespace)
        await self._settle()
        homes = {
            shared_range: self._home_after(shared_range, source, target, namespace)
            for shared_range in self._world.ranges
        }
        # What only the target's pools have of a range that was closed there was never offered.
        offered = model.addresses_in_pools(source)
        await self._moves.move(source, target, namespace, is_calm=True)
        await self._settle()
        for shared_range, home in homes.items():
            if home:
                what = "pivots" if home is target else "partial moves"
                self.counts[f"calm {what} judged"] += 1
                assert model.is_home(home, shared_range.addresses & offered), (
                    f"no home: {home} is kept from {shared_range}"
                )
                for management in (source, target):
                    if not limits.was_never_linked(management, shared_range):
                        await self._people.add_machine(management, shared_range, namespace)
        await self._judge_at_rest(settles_in=35)
        self._resume(self._world.managements)

    def _home_after(self, shared_range, source, target, namespace):
        """Return the cluster that must be the range's home after a calm move, or None if the manual does not say."""
        addresses = shared_range.addresses
        if source not in shared_range.linked or not model.is_home(source, addresses):
            return None
        records = [record["spec"] for record in model.records_in(source, addresses)]
        machines = [machine for machine in self._world.machines_in(source) if machine.range is shared_range]
        bound = [machine for machine in machines if machine.name in self._wire.running and not machine.is_released]
        if any(machine.namespace != namespace for machine in bound):
            return source
        if any(spec["state"] != "Bound" or spec["claim"]["name"].startswith(GIVEN_SHARE) for spec in records):
            return None
        if any(spec["claim"]["namespace"] != namespace for spec in records) or model.shares_of(target) & addresses:
            return None
        if self._edge and (target, shared_range) == (self._edge.management, self._edge.range):
            return None
        has_one_pool = shared_range.form == NAMESPACED and shared_range.namespaces == (namespace,)
        if any(machine.cluster for machine in bound) or (has_one_pool and bound):
            return target
        return None

    async def _share(self):
        for management in self._world.managements:
            if limits.has_forgotten_an_address(self._world, management, self._wire.running):
                await self._settle(managements=[management])
                self._resume([management])
        await self._commands.run_some()

    async def _delete_shares(self):
        """Somebody deletes a namespace that has the claim of a share."""
        for _ in range(2):
            for management in self._world.managements:
                for claim in management.stored(CLAIM):
                    name, namespace = claim["metadata"]["name"], claim["metadata"]["namespace"]
                    if name.startswith(GIVEN_SHARE) and namespace != "kube-system":
                        self.counts["namespaces with shares deleted"] += 1
                        await self._people.delete_namespace(management, namespace)
                        return
            await self._share()

    async def _partition(self):
        self.counts["partitions"] += 1
        self._edge.hub.is_cut_off = True
        await self._people.act(self._chance.randint(2, 5))
        await asyncio.sleep(self._chance.choice([0, 20]))
        self._edge.hub.is_cut_off = False

    async def _restore(self):
        """A management cluster is lost, and a new one is filled from its backup."""
        management = self._chance.choice(self._chance.choice(self._world.ranges).linked)
        self.counts["restores"] += 1
        await self._people.finish_deletions(management)
        await management.chaos.end()
        await self._commands.let_late_requests_land()
        await self._let_it_catch_up(management)
        for operator in management.site.operators:
            await operator.crash()
        await asyncio.sleep(1)
        backup = restores.back_up(management)
        management.is_cut_off = True
        await self._open_site(management)
        await self._start_operators(management)
        management.chaos.strike(management.site)
        for shared_range in self._world.ranges:
            if shared_range.from_git and self._chance.random() < 0.5:
                await self._people.apply_pools(management, shared_range)
        await restores.restore(self._chance, management, backup, f"restore-{len(self.sites)}")
        management.is_cut_off = False
        if self._edge:
            self._edge.follow_the_hub()
        await asyncio.sleep(self._chance.choice([0, 5, 40]))

    async def _restore_etcd(self):
        chance = self._chance
        management = chance.choice(chance.choice(self._world.ranges).linked)
        await management.user().pool("witness", "10.9.0.1", kind=GLOBAL_POOL)
        backup = await management.site.plane.back_up()
        await self._people.act(chance.randint(1, 3))
        source, target, namespace = self._pick_a_move()
        is_past_a_limit = limits.would_restore_beside_the_original(management, source)
        is_past_a_limit = is_past_a_limit or limits.would_lose_an_endpoint(self._world, source, namespace)
        if chance.random() < 0.3:
            await self._share()
        elif target is management and not is_past_a_limit:
            await self._move((source, target, namespace))
        await self._people.act(chance.randint(1, 3))
        await self._commands.let_late_requests_land()
        if limits.has_yet_to_see_its_link(self._world, management):
            await self._settle(managements=[management])
        await restores.restore_etcd(chance, self.counts, self._world, management, backup)
        self._stack.callback(asyncio.create_task(journeys.send_bookmarks(management.site)).cancel)
        await self._people.finish_deletions(management)

    async def _settle(self, seconds=_SETTLES_IN, managements=None):
        await self._commands.let_late_requests_land()
        for management in managements or self._world.managements:
            await management.chaos.end()
        await asyncio.sleep(seconds)
        for management in managements or self._world.managements:
            await management.site.rest(600)

    def _judge_the_wire(self):
        assert not self._wire.faults, self._wire.faults[0]

    async def _judge_at_rest(self, settles_in=_SETTLES_IN):
        await self._settle(settles_in)
        self._judge_the_wire()
        for shared_range in self._world.ranges:
            model.judge_free_addresses(shared_range, self._wire.running)
        for machine in self._world.machines:
            if reason := model.judge_waits(machine):
                self.counts[f"waits: {reason}"] += 1

    async def _judge_what_is_left(self):
        for management in self._world.managements:
            # An edge that its hub has turned down keeps asking, so neither is ever still.
            if not (self._edge and self._edge.is_asking()):
                await judges.resync_writes_nothing(management.site)
            judges.indexes_equal_a_rebuild(management.site)
        await self._people.remove_all()
        await self._judge_at_rest(settles_in=10)
        if self._edge:
            await ending.take_back_from_the_others(self._commands, self._edge.management, self._edge.range)
            await ending.repair(self._edge.management)
            await ending.release_lost_requests(self._edge.management)
            await self._edge.give_everything_back()
            await self._judge_at_rest(settles_in=100)
        for shared_range in self._world.ranges:
            await ending.take_back_what_left_unseen(self._commands, shared_range)
        for management in self._world.managements:
            await ending.repair(management)
        free = set().union(*(model.free_shares(management) for management in self._world.managements))
        homes = [await ending.gather(self._commands, shared_range) for shared_range in self._world.ranges]
        await self._judge_at_rest(settles_in=2)
        for management in self._world.managements:
            await ending.repair(management)
        for home, shared_range in zip(homes, self._world.ranges, strict=True):
            ending.judge_leaks(home, shared_range, free, self.counts)
        for management in self._world.managements:
            await management.site.judge()
