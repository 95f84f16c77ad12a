"""Scenarios on an outside system."""

import contextlib

from moorage.kube import errors
from tests.support.moving import populate
from tests.support.outside import SECRET, on_port
from tests.support.tester import block, requesting
from tests.sweep import scenarios
from tests.sweep.faults import FAULTS
from tests.sweep.run import OUTSIDE

AT_AN_OUTSIDE_READ = {"crash-before", "reply-lost", "server-error", "frozen-until-reuse"}
AT_ANY_WRITE = {"crash-after", "lands-after-the-retry", "lands-after-the-release", "name-reused", "frozen-until-reuse"}
AT_AN_OUTSIDE_WRITE = AT_AN_OUTSIDE_READ | AT_ANY_WRITE | {"error-after-success", "claim-deleted"}


class OnNeutron(scenarios.Scenario):
    """These runs cost several times what others do, so faults that much resemble another are left out."""

    dialects = ("neutron",)
    faults_left_out = tuple(FAULTS.keys() - AT_AN_OUTSIDE_WRITE)
    sweeps_the_api_server = True

    def sweeps(self, point, dialect, fault):
        is_write = not point.startswith(("GET", "LIST", "POST events", "POST v3/auth")) and "pool/status" not in point
        if point.endswith(OUTSIDE):
            # A hub is polled, so a fault at one of its reads is much like any other.
            return is_write or (fault in AT_AN_OUTSIDE_READ and dialect != "remote")
        # The API server is asked the same for every backend, so one will do.
        return is_write and dialect == "neutron" and self.sweeps_the_api_server and fault in AT_ANY_WRITE


class OnAny(OnNeutron):
    dialects = ("neutron", "netbox", "remote")


class Bind(OnAny):
    """Includes the first login."""

    async def prepare(self, run):
        await run.start_operator()
        run.pool = {"apiVersion": "ipam.moorage.dev/v1alpha1", "kind": run.user.pool_kind, "metadata": {"name": "pool"}}

    async def play(self, run):
        await run.user.pool()
        await run.rest()
        await run.claim("node")

    async def verify(self, run):
        assert await run.user.address_of("node")


class Release(OnAny):
    async def prepare(self, run):
        await super().prepare(run)
        await run.user.bind("node", run.pool)

    async def play(self, run):
        await run.user.delete(run.user.claim_kind, "node")

    async def verify(self, run):
        assert await run.user.get(run.user.claim_kind, "node") is None


class BindBlock(Bind):
    dialects = ("netbox",)

    async def prepare(self, run):
        await super().prepare(run)
        run.annotations = block(28)["annotations"]


class ReleaseBlock(Release):
    dialects = ("netbox",)

    async def prepare(self, run):
        await OnAny.prepare(self, run)
        run.annotations = block(28)["annotations"]
        await run.user.bind("node", run.pool, block(28))


class Orphan(OnNeutron, scenarios.SweepOrphan):
    """The pool and the Secret are deleted too, and the Secret goes only after the release."""

    async def prepare(self, run):
        await super().prepare(run)
        await run.user.delete(run.user.pool_kind, "pool")
        # A stranded token does not keep its Secret, and a sleeper's evidence would then come too late to act on.
        if run.fault != "frozen-until-reuse":
            await run.user.delete("Secret", SECRET)

    async def verify_outside_at_the_end(self, run):
        secret = await run.user.get("Secret", SECRET)
        assert secret is None or "deletionTimestamp" not in secret["metadata"]


class Move(OnNeutron, scenarios.Move):
    faults_left_out = (*OnNeutron.faults_left_out, "error-after-success", "claim-deleted")
    """Those are for writes to the outside system, and a move makes none."""

    async def prepare(self, run):
        source, _ = self.sides(run)
        await run.start_operator()
        await run.other.start_operator()
        run.pool = await source.user.pool()
        await populate(source.user, run.pool, self.in_cluster, {"node": None})
        run.before = await run.system.holdings()
        run.address = await source.user.address_of("node")

    async def verify(self, run):
        assert await self.sides(run)[1].user.address_of("node") == run.address
        assert await run.system.holdings() == run.before


class MoveSource(Move):
    faults_left_out = (*Move.faults_left_out, "name-reused")
    """The mover would mark and delete a claim that it never copied, and nothing can tell that from a move."""


class MoveTarget(Move):
    struck = "target"


class Attach(OnNeutron):
    sweeps_the_api_server = False

    async def prepare(self, run):
        await super().prepare(run)
        run.port = await run.system.port()
        run.annotations = on_port(run.port)["annotations"]

    async def play(self, run):
        await run.claim("node")
        await run.rest()
        run.annotations = {}

    async def verify(self, run):
        attached = [each.address for each in await run.system.holdings() if each.port == run.port]
        assert attached == [await run.user.address_of("node")]


class Lend(Attach):
    """A pre-allocated floating IP is attached."""

    async def prepare(self, run):
        await run.start_operator()
        run.listed, run.port = await run.system.make_by_hand(), await run.system.port()
        run.pool = await run.user.pool(preAllocatedFloatingIPs=[run.listed.address])
        run.annotations = on_port(run.port)["annotations"]

    async def verify(self, run):
        await super().verify(run)
        assert await run.user.address_of("node") == run.listed.address

    async def verify_outside_at_the_end(self, run):
        assert run.listed in await run.system.holdings()


class TakeBack(Lend):
    """It is detached again, and another claim waits to have it on the same port."""

    async def prepare(self, run):
        await super().prepare(run)
        await run.user.bind("node", run.pool, {"annotations": run.annotations})
        wishes = run.annotations | requesting(run.listed.address)["annotations"]
        await run.user.claim("waiter", run.pool, {"annotations": wishes})
        run.annotations = {}

    async def play(self, run):
        await run.user.delete(run.user.claim_kind, "node")

    async def verify(self, run):
        assert await run.user.address_of("waiter") == run.listed.address
        assert run.listed._replace(port=run.port) in await run.system.holdings()


class Retain(OnNeutron):
    """The floating IP outlives its claim, and goes with its pool."""

    sweeps_the_api_server = False

    async def prepare(self, run):
        await run.start_operator()
        run.pool = await run.user.pool(reclaimPolicy="Retain")
        await run.user.bind("node", run.pool)

    async def play(self, run):
        with contextlib.suppress(errors.NotFound):
            await run.user.delete(run.user.claim_kind, "node")
        await run.rest()
        await run.user.delete(run.user.pool_kind, "pool")

    async def verify_outside_at_the_end(self, run):
        assert not [each for each in await run.system.holdings() if "spare" in each.description]
        assert await run.user.get(run.user.pool_kind, "pool") is None


async def after_a_drift_check(run):
    """Wait until one has just ended. On real time, the next would otherwise race with what the test does by hand."""
    await run.time_passes(30)


class Surplus(OnAny):
    """A create has landed after its retry, and the patrol finds it."""

    async def prepare(self, run):
        await super().prepare(run)
        await run.user.bind("node", run.pool)
        await after_a_drift_check(run)
        await run.system.make_by_hand(f"moorage:{await run.user.token_of('node')}", **run.system.ELSEWHERE)

    async def play(self, run):
        await run.time_passes(30)


class PutBack(OnNeutron):
    """Somebody has deleted all that NetBox had for the claim, and the drift check makes it again."""

    dialects = ("netbox",)
    wish = {"annotations": {}}

    def sweeps(self, point, dialect, fault):
        return super().sweeps(point, dialect if point.endswith(OUTSIDE) else "neutron", fault)

    async def prepare(self, run):
        await super().prepare(run)
        run.annotations = self.wish["annotations"]
        await run.user.bind("node", run.pool, self.wish)
        await after_a_drift_check(run)
        run.before = await self.kept(run)
        for held in set(await run.system.holdings()) - {run.system.bystander}:
            await run.system.delete(held)

    async def play(self, run):
        await run.time_passes(30)

    async def verify(self, run):
        assert await self.kept(run) == run.before

    @staticmethod
    async def kept(run):
        return sorted((held.table, held.address, held.token) for held in await run.system.holdings())


class PutBackBlock(PutBack):
    wish = block(28)


class SurplusBlock(ReleaseBlock):
    """A second block has landed after its retry, and the drift check finds it."""

    async def prepare(self, run):
        await super().prepare(run)
        await after_a_drift_check(run)
        mark = f"moorage:{await run.user.token_of('node')}"
        bounds = {"start_address": "10.30.0.208/24", "end_address": "10.30.0.223/24", "mark_populated": True}
        for table, row in (("prefixes", {"prefix": "10.30.0.208/28"}), ("ip-ranges", bounds)):
            await run.system.call("POST", f"/ipam/{table}/", row | {"description": mark})

    async def play(self, run):
        await run.time_passes(30)

    async def verify(self, run):
        assert "10.30.0.208" not in await run.system.addresses()
