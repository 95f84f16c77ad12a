"""Scenarios of address sets. "node" is a host that a template selects.

The operator that is struck serves only sets. Another serves the pools, as any provider might.
"""

import contextlib

from moorage.kube import errors
from moorage.sandbox.mover import Mover
from tests.support.address_sets import HOST, SET, TEMPLATE, WORKER, both, wiring
from tests.support.tester import CLAIM, KEY, ready
from tests.sweep.run import Run
from tests.sweep.scenarios import Scenario

CLAIM_NAME = "node-net-front"


class SetRun(Run):
    async def start_operator(self, wait=True):
        self.settings = {"families": ["address-sets"]}
        await self.site.start_operator(families=["in-cluster"])
        await super().start_operator(wait)

    async def claim(self, name):
        with contextlib.suppress(errors.AlreadyExists):
            await self.user.host(name)

    async def delete_node(self):
        with contextlib.suppress(errors.NotFound):
            await self.user.delete(HOST, "node")

    async def force_node_out(self):
        await self.user.force_delete(CLAIM, CLAIM_NAME)

    async def replace_node(self):
        await self.delete_node()
        await self.claim("node")

    async def _check_served(self):
        # The first is too short for an orphan's grace, and long enough for a set to ask for its address again.
        for seconds in (30, 3600):
            await self.time_passes(seconds)
        for user in (site.user for site in self.sites if self.scenario.is_served(self, site)):
            hosts, sets = await user.all(HOST), await user.all(SET)
            if self.scenario.releases:
                # The host that was deselected and released has none. A namesake that replaced it has.
                hosts = [each for each in hosts if sets or "role" in each["metadata"].get("labels", {})]
            assert len(sets) == len(hosts), f"unserved: {len(hosts)} hosts have {len(sets)} sets"
            for host, address_set in zip(hosts, sets, strict=True):
                assert ready(address_set).get("status") == "True", f"unserved: {ready(address_set)}"
                selected = "role" in host["metadata"]["labels"]
                assert wiring(host) == (str(selected).lower(), both("node-net"))
                shown = {each["name"]: each["address"] for each in address_set["status"]["addresses"]}
                assert await user.secret(host["spec"]["networkData"]["name"]) == shown
        if not self.claim_disturbed:
            await self.scenario.verify(self)

    async def _check_nothing_leaks(self):
        await self.site.judge()
        for site in self.sites:
            for host in await site.user.names(HOST):
                await site.user.delete(HOST, host)
        await self.time_passes(30)
        for site in self.sites:
            assert not [name for kind in (SET, CLAIM, "Secret") for name in await site.user.names(kind)], (
                "never released"
            )
        await super()._check_nothing_leaks()


class SetScenario(Scenario):
    dialects = ("sets",)
    run_type = SetRun
    releases = False
    faults_left_out = (*Scenario.faults_left_out, "throttled", "server-error")
    """The client repeats a throttled request itself, and takes a server error as it takes a lost reply."""

    def sweeps(self, point, dialect, fault):
        """A read that fails changes nothing but the moment of the retry. A frozen reader is another matter."""
        is_write = not point.startswith(("GET", "LIST", "POST events"))
        batched = point.startswith(("PATCH addresssettemplates/net/status", "GET events", "POST events"))
        return not batched and (is_write or fault in ("claim-forced-out", "name-reused", "frozen-until-reuse"))

    def is_served(self, _run, _site):
        return True

    async def prepare(self, run):
        await run.start_operator()
        await self.populate(run, run.user)

    async def populate(self, run, user):
        await user.pools("front", "back")
        run.entries = [user.entry(name, interface="eno1") for name in ("front", "back")]
        await user.template(run.entries[:1], HOST)


class Render(SetScenario):
    async def play(self, run):
        await run.claim("node")


class Rendered(SetScenario):
    async def populate(self, run, user):
        await super().populate(run, user)
        await user.bind("first", await user.get(user.pool_kind, "front"))
        await user.host("node")
        await user.rendered("node-net")
        await user.release("first")


class AddEntry(Rendered):
    async def play(self, run):
        await run.user.patch(TEMPLATE, "net", {"spec": {"template": {"addresses": run.entries}}})

    async def verify(self, run):
        assert await run.user.secret("node-net") == {"front": "10.0.0.11", "back": "10.0.1.10"}


class Remake(Rendered):
    async def play(self, run):
        await run.force_node_out()

    async def verify(self, run):
        assert await run.user.address_of(CLAIM_NAME) == "10.0.0.11"


class OneOperatorRun(SetRun):
    """Only an operator that serves the pools too can tell that another pool has an address."""

    start_operator = Run.start_operator


class ChangePool(Rendered):
    run_type = OneOperatorRun

    async def populate(self, run, user):
        await super().populate(run, user)
        await user.pool("twin")

    async def play(self, run):
        entries = [run.user.entry("front", "twin", interface="eno1")]
        await run.user.patch(TEMPLATE, "net", {"spec": {"template": {"addresses": entries}}})

    async def verify(self, run):
        assert await run.user.address_of(CLAIM_NAME) == "10.0.0.11"
        assert (await run.user.get(CLAIM, CLAIM_NAME))["spec"]["poolRef"]["name"] == "twin"


class Release(Rendered):
    """The set is deleted first, and keeps its address until its host goes."""

    async def play(self, run):
        await run.user.delete(SET, "node-net")
        await run.rest()
        assert run.claim_disturbed or await run.user.address_of(CLAIM_NAME) == "10.0.0.11", "let go early"
        await run.delete_node()

    async def verify(self, run):
        assert await run.user.records() == {}


class Deselect(Rendered):
    """A new claim would get 10.0.0.10, so a set that was made again would show."""

    async def play(self, run):
        await run.user.set_role(HOST, "node", None)

    async def verify(self, run):
        assert await run.user.records() == {"10.0.0.11": "Bound"}
        assert (await run.user.condition("node-net", "Selected"))["status"] == "False"


class Deselected(Rendered):
    async def populate(self, run, user):
        await super().populate(run, user)
        await user.set_role(HOST, "node", None)


class Reselect(Deselected):
    async def play(self, run):
        await run.user.set_role(HOST, "node", "worker")

    async def verify(self, run):
        assert await run.user.records() == {"10.0.0.11": "Bound"}
        assert await run.user.condition("node-net", "Selected") is None


class ReleaseDeselected(Deselected):
    releases = True

    async def play(self, run):
        await run.user.annotate(SET, "node-net", {KEY + "release": "true"})

    async def verify(self, run):
        assert (await run.user.records(), (await run.user.get(HOST, "node"))["spec"]) == ({}, {"online": False})


class Migrate(SetScenario):
    """The host's machine lets go of it, and leaves it naming Secrets that are gone."""

    async def populate(self, run, user):
        await super().populate(run, user)
        await user.host("node", WORKER, consumerRef={"name": "old"}, **both({"name": "deleted"}))
        await user.rendered("node-net")

    async def play(self, run):
        await run.user.patch(HOST, "node", {"spec": {"consumerRef": None}})


class Move(Rendered):
    """A host belongs to no Cluster, so nothing is paused."""

    two_clusters = True
    struck = "source"
    faults_left_out = (*SetScenario.faults_left_out, "claim-deleted", "claim-forced-out", "name-reused")
    """The mover would stop half-way, or mark what it never copied."""

    def sides(self, run):
        return (run.site, run.other) if self.struck == "source" else (run.other, run.site)

    async def prepare(self, run):
        await run.start_operator()
        await run.other.start_operator()
        await self.populate(run, self.sides(run)[0].user)

    async def play(self, run):
        source, target = self.sides(run)
        async for _ in Mover(source.user, target.user).steps():
            await run.site.rest()
        await run.time_passes(30)

    def is_served(self, run, site):
        return site is self.sides(run)[1]

    async def verify(self, run):
        source, target = self.sides(run)
        assert await target.user.secret("node-net") == {"front": "10.0.0.11"}
        claims = {each["metadata"]["uid"] for _, each in source.history.states_of(CLAIM)}
        assert len(claims) == 2, "a claim was made again after its move"


class MoveSource(Move):
    pass


class MoveTarget(Move):
    struck = "target"
