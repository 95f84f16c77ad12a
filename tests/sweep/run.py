"""One run: a scenario, at most one fault, an aftermath that reuses the address, and the verdict."""

import collections
import contextlib
import re

from moorage.audit import Snapshot
from moorage.kube import errors
from tests.support.site import Site
from tests.support.tester import CONSUMER_FINALIZER
from tests.sweep.faults import BLINDING, FAULTS

OUTSIDE = " outside"
"""Ends the name of a point that is a request to an outside system."""
_PAGE_OF_HISTORY = re.compile(r"(?<=addresshistories/).*")
_DIFFERS_EACH_TIME = re.compile(r"([0-9a-f]{8}-[0-9a-f-]{27})|203-0-113-\d+")
_UNSWEPT = ("customresourcedefinitions", "namespaces", "deployments", "leases")
"""Read at the start, before anything is at stake. A failure there ends the process."""


class Run:
    def __init__(self, scenario, fault=None, point=None):
        """A point is a request and which of its like it is: `PATCH ipaddressclaims/node #2`."""
        self.scenario, self.fault, self.point = scenario, fault, point
        self.points = []
        self.struck = False
        self.settings, self.labels, self.annotations = {}, {}, {}
        self.after_play, self.after_reuse = [], []
        self.claim_disturbed = self.reuse_the_name = False
        self.operator = self.other = None
        self._recording = self._armed = False
        self._seen = collections.Counter()

    async def execute(self, planes, clock, dialect, system=None):
        async with contextlib.AsyncExitStack() as stack:
            self.sites = [
                await stack.enter_async_context(Site.opened(*plane, clock, dialect, system)) for plane in planes
            ]
            self.system = system
            self.on_exit = stack.enter_context(contextlib.ExitStack())
            self.site, self.other = self.sites[0], self.sites[-1]
            self.user = self.site.user
            if system:
                self.sites[0].peers = self.sites[-1].peers = self.sites
                for proxy in system.proxies:
                    proxy.interceptors.append(self._intercept)
            await self.scenario.prepare(self)
            await self.rest()
            self._recording = self._armed = True
            await self.scenario.play(self)
            await self.rest()
            self._recording = self._armed = False
            await self._call(self.after_play)
            await self._check_served()
            await self._reuse_the_address()
            await self._check_nothing_leaks()
        return self

    async def start_operator(self, wait=True):
        self.operator = await self.site.start_operator(wait=wait, **self.settings)
        self.operator.proxy.interceptors.append(self._intercept)

    async def forward(self, request):
        return await (self.system if request.is_outside else self.operator.proxy).forward(request)

    def stop_recording(self):
        """What follows repeats what another scenario sweeps."""
        self._recording = False

    async def rest(self):
        for site in self.sites:
            await site.rest()

    async def time_passes(self, seconds):
        await Site.time_passes_in(self.sites, seconds)

    async def claim(self, name):
        with contextlib.suppress(errors.AlreadyExists):
            await self.user.claim(name, self.pool, {"labels": self.labels, "annotations": self.annotations})

    async def delete_node(self):
        with contextlib.suppress(errors.NotFound):
            await self.user.delete(self.user.claim_kind, "node")

    async def force_node_out(self):
        await self.user.force_delete(self.user.claim_kind, "node")

    async def replace_node(self):
        await self.force_node_out()
        await self.claim("node")

    async def remove_consumer_finalizer(self, name):
        ours = {"path": "/metadata/finalizers/0", "value": CONSUMER_FINALIZER}
        await self.user.patch(self.user.claim_kind, name, [{"op": "test", **ours}, {"op": "remove", **ours}])

    async def _intercept(self, request):
        if not self._armed or request.plural in _UNSWEPT:
            return None
        name = _DIFFERS_EACH_TIME.sub(lambda match: "token" if match[1] else "floating-ip", str(request))
        name = _PAGE_OF_HISTORY.sub("page", name)
        self._seen[name] += 1
        point = f"{name} #{self._seen[name]}" + OUTSIDE * request.is_outside
        if self._recording:
            self.points.append(point)
        if point != self.point:
            return None
        self.struck = True
        return await FAULTS[self.fault](self, request)

    async def _call(self, actions):
        for action in actions:
            await action()
            await self.rest()

    async def _check_served(self):
        await self.time_passes(3600)
        for site in self.sites:
            await site.history.catch_up()
            snapshot = Snapshot(site.history.typed(), {})
            for claim in snapshot.claims.values():
                # An address that nobody saw go is held, and a claim may be told to wait for that.
                excused = claim.named_pool not in snapshot.pools or any(
                    record.state.held for record in snapshot.records
                )
                excused = excused or (self.scenario.two_clusters and bool(snapshot.shared_ranges))
                served = snapshot.address_shown_by(claim) or claim.terminating or claim.marked_for_move
                waits_for_another = self.claim_disturbed and "must get" in (claim.explanation or "")
                assert served or snapshot.is_paused(claim) or (claim.explanation and excused) or waits_for_another, (
                    f"unserved: {claim.key} says {claim.explanation!r}"
                )
        if self.system:
            await self.site.judge()
        if not self.claim_disturbed:
            await self.scenario.verify(self)

    async def _reuse_the_address(self):
        """What is still to land, or to wake, finds its claim released and the address with another."""
        if not self.after_reuse:
            return
        await self.delete_node()
        await self.time_passes(3600)
        for name in ("heir", "node") if self.reuse_the_name else ("heir",):
            await self.claim(name)
            await self.rest()
        await self._call(self.after_reuse)
        if self.system:
            await self.time_passes(30)  # until the next patrol
        await self.site.judge()

    async def _check_nothing_leaks(self):
        for site in self.sites:
            for cluster in await site.user.all("Cluster"):
                await site.user.delete("Cluster", cluster["metadata"]["name"])
            for claim in await site.user.all(site.user.claim_kind):
                with contextlib.suppress(errors.NotFound):
                    await site.user.delete(site.user.claim_kind, claim["metadata"]["name"])
        for _ in range(2):  # one wait may lead to another
            await self.time_passes(3600)

        scenario = self.scenario
        may_be_held = {"MovedAway"} if scenario.two_clusters else set()
        # A move that loses its claim half-way still delivers the address.
        arrives_alone = scenario.two_clusters and self.claim_disturbed
        if scenario.strands or arrives_alone or (scenario.forces_out and self.fault in BLINDING):
            may_be_held.add("Stranded")
        for site in self.sites:
            findings = await site.judge()
            snapshot = site.last_snapshot
            leaks = [
                f"{record.name} is {record.state}" for record in snapshot.records if record.state not in may_be_held
            ]
            assert not leaks, f"leak: {leaks}"
            assert not snapshot.claims, f"never released: {list(snapshot.claims)}"
            reported = [finding for finding in findings if finding.code == "HeldAddress"]
            assert len(reported) == len([record for record in snapshot.records if record.state != "MovedAway"])
            unreleased = [each for each in snapshot.tokens if each.state not in (*may_be_held, "Released")]
            assert not unreleased, f"leak: {unreleased}"
        if self.system:
            assert self.system.bystander in await self.system.holdings(), "another cluster's resource was touched"
            await scenario.verify_outside_at_the_end(self)
