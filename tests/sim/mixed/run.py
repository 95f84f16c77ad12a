"""One mixed run: teams act among the usual trouble, the cluster goes on its journeys, and the wire is judged."""

import asyncio
import contextlib
import itertools
import random

from moorage.settings import Settings
from tests.e2e import specs
from tests.e2e.stand_in import kinds
from tests.sim import journeys, judges
from tests.sim.chaos import Chaos
from tests.sim.machine_users import SURELY_SEEN_AFTER
from tests.sim.mixed import limits, providers
from tests.sim.mixed.features import JOURNEYS, families_for, features_of, plan_pools
from tests.sim.mixed.fleet import Fleet
from tests.sim.mixed.holds import unexplained_holds
from tests.sim.mixed.team import OneNamespace, Team
from tests.sim.mixed.wire import Wire
from tests.sim.seeded import SeededRun
from tests.support.history import CLAIM_KINDS
from tests.support.operators import PROMPT
from tests.support.outside import outside_faults
from tests.support.site import NAMESPACES
from tests.support.tester import RECORD

_DEFAULTS = {name: getattr(Settings(), name) for name in (*PROMPT, "orphan_grace")}
_LONGEST_REST = 100
"""Longer than a provider takes to release an address, and than the address then rests."""
_SHORT_GRACE = _DEFAULTS | {"orphan_grace": 60}
"""To renew a Lease, or poll an outside system, for the default grace would cost more than the rest of the run."""


class MixedRun(SeededRun):
    DELETES_NAMESPACES = True
    OPERATORS = ("one", "two active", "two active", "a leader and a standby")

    def __init__(self, seed, servers):
        super().__init__(seed, servers)
        self._features = features_of(seed)
        self._families = families_for(self._features)
        if "networks" in self._features:
            self._operators = "one"  # as the manual asks
        is_never_idle = self._operators.startswith("a leader") or "outside" in self._features
        self.SETTINGS = _SHORT_GRACE if is_never_idle else _DEFAULTS
        self._wire, self._providers = Wire(), providers.Providers(self._features)
        self._teams, self._destroyed, self._arrivals = [], [], []
        self._vanished_in_place = set()
        """The UIDs of the claims that went in an outage, with no move or restore afterwards."""
        self._outlived_by_their_machines = set()
        """Those whose address was held for a machine when etcd was restored. The restore may have lost its Machine."""

    @staticmethod
    def restores_etcd(seed):
        return "etcd" in features_of(seed)

    @property
    def _site(self):
        return self.sites[-1]

    async def execute(self):
        chance = self._chance
        self.counts.update(["mixed runs", *(f"mixed: {feature}" for feature in self._features)])
        async with self._stack:
            await self._set_up()
            events = [name for name in (*JOURNEYS, "deleted namespace") if name in self._features]
            chance.shuffle(events)
            await self._act(chance.randint(2, 8))
            await self._lull()
            for event in events:
                await self._EVENTS[event](self)
            if "outage" in self._features:
                await self._lose_claims_in_an_outage()
            # A hold is at most risk when its pool changes, and chance alone seldom puts the two in that order.
            for team in self._present_teams():
                await team.lose_claims()
            await self._act(chance.randint(2, 11))
            for team in self._present_teams():
                await team.edit_the_pools()
            await self._chaos.end()
            await self._judge_the_machines()
            await self._judge_what_is_left()
            self.counts["boots on the wire"] = self._wire.boots
        return self

    async def _set_up(self):
        chance, features = self._chance, self._features
        self._system = await self._stack.enter_async_context(self._servers.system(self._families[-1]))
        # With a chance of its own, so that the users do much the same when the operator's requests change.
        self._chaos = Chaos(random.Random(chance.getrandbits(64)), self.counts)
        if self._system:
            await self._system.leave_room_for(chance.randint(3, 6))
            self._chaos.strike_requests(self._system.proxy)
        await self._open_site()
        await self._take_up_the_machines()
        namespaces = NAMESPACES if "second namespace" in features else NAMESPACES[:1]
        numbers = itertools.count()
        for namespace, plans in plan_pools(chance, features, self._system, namespaces).items():
            # The stand-in for CAPM3 cannot finish its work in a namespace that is being deleted.
            own = features if namespace == NAMESPACES[0] else features - {"metal3"}
            view = OneNamespace(self._site, namespace)
            fleet = Fleet(chance, self.counts, view, self._wire, self._providers, own, numbers)
            self._teams.append(team := Team(chance, self.counts, own, plans, fleet))
            await team.set_up()

    async def _prepare(self, site):
        await site.plane.apply(providers.DEFINITIONS)
        if "unread secrets" in self._features:
            site.plane.revoke(kinds.SECRETS)
        self._stack.push_async_callback(self._providers.stop)

    async def _take_up_the_machines(self):
        self._wire.follow(self._site.plane)
        await self._providers.start(self._site.plane)

    async def _let_go_of_the_machines(self):
        await self._providers.stop()
        self._wire.leave()

    def _present_teams(self):
        return [team for team in self._teams if team.exists]

    async def _act(self, times):
        for _ in range(times):
            await self._chance.choice(self._present_teams()).act()
            self._judge_the_wire()

    async def _lull(self):
        """Leave the operators in peace until they have seen all there is."""
        await self._chaos.end()
        await asyncio.sleep(SURELY_SEEN_AFTER)
        for team in self._present_teams():
            await team.lose_a_claim_in_a_lull()
        self._chaos.resume(self._site)

    @contextlib.asynccontextmanager
    async def _outage(self, site):
        await self._chaos.end()
        await asyncio.sleep(SURELY_SEEN_AFTER)
        for operator in site.operators:
            await operator.crash()
        yield
        for operator in site.operators:
            await operator.start(wait=False)

    async def _lose_claims_in_an_outage(self):
        async with self._outage(self._site):
            for team in self._present_teams():
                if (uid := await team.fleet.lose_a_claim_and_maybe_its_machine()) and "etcd" not in self._features:
                    self.counts["claims lost in an outage"] += 1
                    self._vanished_in_place.add(uid)
            await asyncio.sleep(self._chance.choice([0, 30, 120]))
        self._chaos.resume(self._site)

    async def _delete_namespace(self):
        await self._act(self._chance.randint(0, 5))
        await self._teams[-1].delete_namespace()

    async def _move(self):
        self.counts["moves"] += 1
        source = await self._leave()
        target, fails = _knowing_machines(self._site.user), "failed move" in self._features
        users = [_knowing_machines(source.user.within(team.namespace)) for team in self._present_teams()]
        async with self._outage(source) if fails else contextlib.nullcontext():
            for user in users:
                await journeys.move(self._chance, user, target, leaves_the_cluster=fails)
        if fails:
            # The source now looks as if the Machines had been deleted, but for the pause, which somebody lifts.
            await asyncio.sleep(SURELY_SEEN_AFTER)
            for user in users:
                for cluster in await user.all("Cluster"):
                    await user.patch("Cluster", cluster["metadata"]["name"], {"spec": {"paused": False}})
            self._chaos.resume(self._site)
        await self._arrive()

    async def _restore(self):
        """The cluster is lost, and a new one is filled from its backup."""
        self.counts["restores"] += 1
        source = await self._leave(is_destroyed=True)
        backup = journeys.back_up(source.plane, _knowing_machines(source.user))
        target = _knowing_machines(self._site.user)
        await _put_back_owners(target, backup, await journeys.restore_backup(self._chance, backup, target))
        await self._arrive()

    async def _leave(self, *, is_destroyed=False):
        """Do what `doctor --before-move` advises, open the next site, and return the one that is left."""
        await self._act(self._chance.randint(0, 6))
        await self._chaos.end()
        self._wire.stop_the_forgotten()
        for team in self._teams:
            await team.finish_what_was_begun()
            await team.fleet.remove_machines_without_an_address()
        await self._finish_deletions()
        if self._system:
            await self._finish_outside_work(*(team.users for team in self._present_teams()))
        for team in self._present_teams():
            await asyncio.wait_for(team.users.let_releases_finish(), 3600)
            await team.users.undo_unfinished_network_changes()
        await self._let_go_of_the_machines()
        source = self._site
        shown = await judges.addresses_shown(source)
        if is_destroyed:
            self._destroyed.append(source)
            for operator in source.operators:
                await operator.crash()
        self._chaos.resume(source)
        self._arrivals.append((await self._open_site(), shown))
        for team in self._teams:
            if not team.exists:
                await self._site.user.delete("Namespace", team.namespace)
        return source

    async def _arrive(self):
        self._stack.callback(asyncio.create_task(journeys.declare_the_source_gone(self._site)).cancel)
        for team in self._teams:
            team.go_to(self._site)
        await self._take_up_the_machines()
        if self._chance.random() < 0.4:
            await self._lull()

    async def _restore_etcd(self):
        site = self._site
        backup = await site.plane.back_up()
        await self._act(self._chance.randint(3, 10))
        for team in self._teams:
            await team.fleet.finish_tasks()
        # A restore is noticed only if something is older afterwards, and the operator protects only what it has seen.
        await site.user.annotate("Cluster", specs.CLUSTER, {"example.com/edited": "true"})
        await self._let_go_of_the_machines()
        await self._chaos.end()
        await asyncio.sleep(SURELY_SEEN_AFTER)
        judges.disks_have_every_address(site)
        self._chaos.resume(site)
        # A claim that comes back may show what another machine now runs on. No operator can keep it from a stale cache.
        self._providers.may_lag = False
        self._judge_arrivals()
        records = site.history.now(RECORD)
        await journeys.restore_etcd(self._chance, self.counts, self._chaos, site, backup)
        held = (record["spec"] for record in records if record["spec"]["state"] == "Orphaned")
        self._outlived_by_their_machines |= {spec["claim"]["uid"] for spec in held}
        limits.switch_off_lost_machines_that_had_no_record(self._wire, records)
        self._stack.callback(asyncio.create_task(journeys.send_bookmarks(site)).cancel)
        await self._take_up_the_machines()

    _EVENTS = {"move": _move, "backup": _restore, "etcd": _restore_etcd, "deleted namespace": _delete_namespace}

    async def _finish_deletions(self):
        """Give the providers the time to release what they had, and do what they leave to a person."""
        for _ in range(2):
            for team in self._teams:
                await team.finish_what_was_begun()
            await asyncio.sleep(_LONGEST_REST)

    async def _let_every_grace_pass(self):
        await self._finish_deletions()
        held = [record["spec"] for site in self.sites for record in site.history.now(RECORD)]
        if any(spec["state"] in ("Orphaned", "Stranded") and "until" in spec for spec in held):
            await asyncio.sleep(self.SETTINGS["orphan_grace"] + _LONGEST_REST)

    def _judge_the_wire(self):
        assert not self._wire.faults, self._wire.faults[0]

    def _judge_arrivals(self):
        while self._arrivals:
            judges.kept_their_addresses(*self._arrivals.pop())

    async def _judge_the_machines(self):
        await self._let_every_grace_pass()
        for team in self._present_teams():
            await team.fleet.ask_for_unclaimed_addresses()
        await asyncio.sleep(10)
        self._judge_the_wire()
        self._judge_arrivals()
        await self._site.rest()
        await judges.resync_writes_nothing(self._site)
        judges.indexes_equal_a_rebuild(self._site)
        judges.waits_are_justified(self._site)

    async def _judge_what_is_left(self):
        self._wire.stop_the_forgotten()
        for team in self._teams:
            await team.fleet.delete_all()
            if team.exists:
                await team.users.delete_all()
        await self._let_every_grace_pass()
        self._judge_the_wire()
        site = self._site
        left = [claim for kind in CLAIM_KINDS if kind in site.user.resources for claim in site.history.now(kind)]
        faults = [f"never released: {claim['metadata']['name']}" for claim in left]
        forced_out = self._outlived_by_their_machines.union(*(team.forced_out for team in self._teams))
        for site in self.sites:
            if site not in self._destroyed:
                faults += await unexplained_holds(site, forced_out, self._vanished_in_place)
            faults += site.history.violations()
            if "unread secrets" not in self._features:
                faults += [f"Denied: {said}" for operator in site.operators for said in operator.proxy.denied]
        if self._system:
            # A cluster that was destroyed still accounts for what it held, but its claims are no more.
            outside = await outside_faults(self._system, self.sites)
            faults += [fault for fault in outside if not fault.startswith("lost outside")]
        assert not faults, "\n".join(faults[:10])


def _knowing_machines(user):
    """Return the user with the providers' kinds too, so that a move or a backup takes those along."""
    knowing = user.within(user.namespace)
    knowing.resources = {kind.kind: kind for kind in providers.KINDS} | knowing.resources
    return knowing


async def _put_back_owners(user, backup, new_uids):
    """Give the providers' restored objects their owners again, as the providers do. The operator mends its own."""
    owning_kinds = {kind.kind for kind in providers.KINDS} | {"Cluster"}
    for kind, saved in backup:
        metadata = saved["metadata"]
        owners = [owner for owner in metadata.get("ownerReferences", ()) if owner["uid"] in new_uids]
        if kind != "AddressSet" and owners and all(owner["kind"] in owning_kinds for owner in owners):
            references = [owner | {"uid": new_uids[owner["uid"]]} for owner in owners]
            there = user.within(metadata["namespace"])
            await there.patch(kind, metadata["name"], {"metadata": {"ownerReferences": references}})
