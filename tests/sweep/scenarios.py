"""What the operator is doing when the fault strikes. The claim that faults act on is called "node"."""

import asyncio
import contextlib
import re

from moorage.kube import errors
from moorage.sandbox.mover import Mover
from moorage.sandbox.waiting import until
from tests.support.moving import populate, restore
from tests.support.tester import CONSUMER_FINALIZER, GLOBAL_POOL, in_network, requesting, resting_for
from tests.sweep.run import Run

FILTER = "cluster.x-k8s.io/watch-filter"


_OF_HOMES = re.compile(" (rangehandovers|sharedranges)")


class Scenario:
    two_clusters = False
    global_pool = False
    strands = False
    """Whether an address is left without a claim that nobody saw go, fault or no fault."""
    forces_out = False
    """Whether a claim goes without a release, so that an operator that misses it must hold the address."""
    faults_left_out = ("error-after-success",)
    """From the API server, the operator takes that one exactly as it takes a lost reply."""
    dialects = ("in-cluster", "metal3")
    run_type = Run

    def sweeps(self, point, dialect, fault):
        """What keeps a range's home is the same in every dialect, and a read of it changes nothing."""
        if not _OF_HOMES.search(point):
            return True
        return dialect == "in-cluster" and (fault == "frozen" or not point.startswith(("GET", "LIST")))

    async def prepare(self, run):
        """Free of faults."""
        await run.start_operator()
        run.pool = await run.user.pool()

    async def play(self, run):
        """Waits only for rest, never for an outcome, since a fault may put that off."""
        raise NotImplementedError

    async def verify(self, run):
        """What must hold beyond the promises, once the fault has passed and if "node" was left alone."""

    async def verify_outside_at_the_end(self, run):
        """What must hold in the outside system once every claim is deleted."""


class Bind(Scenario):
    async def play(self, run):
        await run.claim("node")
        await run.rest()
        run.stop_recording()
        await run.claim("rival")


class BindContended(Scenario):
    """Another operator gives the chosen address away first, and ours hears nothing of it."""

    async def prepare(self, run):
        run.settings = {"watch_filter": "ours"}
        run.labels = {FILTER: "ours"}
        await super().prepare(run)
        await run.site.start_operator(watch_filter="theirs")

    async def play(self, run):
        proxy = run.operator.proxy

        async def get_there_first(_request):
            proxy.hold_watches()
            run.after_play.append(proxy.release_watches)
            await run.user.bind("rival", run.pool, {"labels": {FILTER: "theirs"}})

        proxy.once("POST addressrecords", get_there_first)
        await run.claim("node")


class Release(Scenario):
    """A consumer protects the claim at first, and another claim waits for its address."""

    async def prepare(self, run):
        await super().prepare(run)
        await run.user.bind("node", run.pool, {"finalizers": [CONSUMER_FINALIZER]})
        await run.user.claim("waiter", run.pool, requesting("10.0.0.10"))
        await run.user.delete(run.user.claim_kind, "node")

    async def play(self, run):
        await run.remove_consumer_finalizer("node")

    async def verify(self, run):
        assert await run.user.address_of("waiter") == "10.0.0.10"


class ReleaseWithRest(Scenario):
    async def prepare(self, run):
        await run.start_operator()
        run.pool = await run.user.pool(metadata=resting_for("10m"))
        await run.user.bind("node", run.pool)

    async def play(self, run):
        await run.user.delete(run.user.claim_kind, "node")
        await run.time_passes(600)


class Adopt(Scenario):
    """Includes the operator's first lists."""

    strands = True

    async def prepare(self, run):
        run.pool = await run.user.old_pool()
        await run.user.plant("node", run.pool, "10.0.0.10")
        await run.user.plant("leak", run.pool, "10.0.0.11", claim=False)

    async def play(self, run):
        await run.start_operator(wait=False)
        await run.rest()
        run.stop_recording()
        await run.claim("rival")

    async def verify(self, run):
        assert [await run.user.address_of(name) for name in ("node", "rival")] == ["10.0.0.10", "10.0.0.12"]


class SweepOrphan(Scenario):
    forces_out = True

    async def prepare(self, run):
        await super().prepare(run)
        await run.user.bind("node", run.pool)

    async def play(self, run):
        await run.user.force_delete(run.user.claim_kind, "node")
        await run.time_passes(15 * 60)


class SweepStranded(Scenario):
    """The claim vanishes unseen, and later a restore brings it back."""

    strands = True

    async def prepare(self, run):
        await super().prepare(run)
        await run.user.bind("node", run.pool)
        run.saved = await run.user.get(run.user.claim_kind, "node")
        await run.operator.crash()
        await run.user.force_delete(run.user.claim_kind, "node")
        await run.operator.start()

    async def play(self, run):
        await run.time_passes(3600)
        with contextlib.suppress(errors.AlreadyExists):
            await restore(run.user, run.user.claim_kind, run.saved)

    async def verify(self, run):
        assert await run.user.address_of("node") == "10.0.0.10"


class SweepWhileLagging(Scenario):
    """Our operator sees another's pending record, but not yet the claim that it is for."""

    async def play(self, run):
        run.operator.proxy.hold_watches(run.user.resources[run.user.claim_kind].plural)
        run.after_play.append(run.operator.proxy.release_watches)
        binder = await run.site.start_operator()
        paused, resumed = asyncio.Event(), asyncio.Event()
        run.on_exit.callback(resumed.set)

        async def pause_before_commit(_request):
            paused.set()
            await resumed.wait()

        async def ours_has_looked():
            return run.struck or any(request.name == "node" for request in run.operator.proxy.requests[already:])

        already = len(run.operator.proxy.requests)
        binder.proxy.once(f"PATCH {run.user.claims_in_requests}/node", pause_before_commit)
        await run.claim("node")
        await paused.wait()
        await until(ours_has_looked, "our operator to look the claim up")
        binder.frozen = True
        await run.rest()
        binder.frozen = False
        resumed.set()


class ChangeNetwork(Scenario):
    faults_left_out = (*Scenario.faults_left_out, "frozen", "frozen-until-reuse")
    """Changing a pool's network assumes one active operator."""

    async def prepare(self, run):
        await super().prepare(run)
        await run.user.bind("node", run.pool)

    async def play(self, run):
        await run.user.patch(run.user.pool_kind, "pool", {"metadata": in_network("lab")})

    async def verify(self, run):
        assert (await run.user.binding("node"))["network"] == "lab"


class Move(Scenario):
    two_clusters = True
    forces_out = True
    struck = "source"
    in_cluster = False

    def sweeps(self, point, dialect, fault):
        """A target makes many lists before it accepts a range, and most faults are alike at each of them."""
        is_a_list = self.struck == "target" and point.startswith("LIST")
        return super().sweeps(point, dialect, fault) and not (is_a_list and fault not in ("crash-before", "throttled"))

    def sides(self, run):
        return (run.site, run.other) if self.struck == "source" else (run.other, run.site)

    async def prepare(self, run):
        source, target = self.sides(run)
        await run.start_operator()
        await run.other.start_operator()
        run.pool = await (source.user.pool(kind=GLOBAL_POOL) if self.global_pool else source.user.movable_pool())
        await populate(source.user, run.pool, self.in_cluster, {"node": "10.0.0.10"})
        await target.user.claim("rival", run.pool)

    async def play(self, run):
        source, target = self.sides(run)
        try:
            async for _ in Mover(source.user, target.user).steps():
                await run.site.rest()
        except (errors.NotFound, errors.Refused):
            if not run.claim_disturbed:
                raise
        await run.rest()
        if self.struck == "target":
            await run.time_passes(30)

    async def verify(self, run):
        source, target = self.sides(run)
        await run.time_passes(30)  # a real server's creation times may count as later than a skip of the clock
        node, rival = [await target.user.address_of(name) for name in ("node", "rival")]
        assert node == "10.0.0.10"
        # A fault at the right moment leaves the range with no home, which is safe.
        assert rival == "10.0.0.11" or (rival is None and await target.user.all("SharedRange"))
        assert rival is None if self.global_pool else rival or run.fault
        if self.global_pool:
            assert "10.0.0.10" in await source.user.records()


class MoveSource(Move):
    pass


class MoveTarget(Move):
    struck = "target"


class MoveGlobalSource(Move):
    dialects = ("in-cluster",)
    global_pool = True


class MovePausedSource(Move):
    in_cluster = True


class MovePausedTarget(Move):
    in_cluster = True
    struck = "target"
