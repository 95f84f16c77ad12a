"""Runs the steps of `moorage share` between sites, and judges all sites as one wire."""

import contextlib
import ipaddress
from functools import partial

from moorage import sharing
from moorage.kube.client import Client
from tests.sim.link import Link
from tests.support.history import FREED_AFTER_A_MOVE, WITHDRAWN, ends_of
from tests.support.moving import move, populate
from tests.support.site import Site
from tests.support.tester import GLOBAL_POOL, RECORD

RANGE = "10.0.0.8-10.0.0.63"
ARRIVAL = 30
"""Seconds after which a move has been taken in."""


class Killed(BaseException):
    """The command's process has died. `land` has the server carry out the request that it was sending."""


class _MortalLink(Link):
    def __init__(self, api, before):
        super().__init__(api)
        self._before = before

    async def exchange(self, request, timeout):
        try:
            await self._before(request)
        except Killed as killed:
            killed.land = partial(self.forward, request)
            raise
        return await super().exchange(request, timeout)


class Command:
    """One run. `before` is awaited ahead of each request to either cluster."""

    def __init__(self, here, there=None, pool="pool", *, before=None, apply=True, **options):
        self.steps, self.notes, self.requests, self._before = [], [], [], before
        self._clients = [site and self._client(site) for site in (here, there)]
        self._job = sharing.Job(pool, apply=apply, on_step=self.steps.append, on_note=self.notes.append, **options)
        for site in filter(None, (here, there)):
            site.tolerate(FREED_AFTER_A_MOVE)

    def _client(self, site):
        return Client(_MortalLink(site.plane.api, self._note)) if hasattr(site.plane, "api") else site.user.client

    async def _note(self, request):
        if self._before:
            await self._before(request)
        self.requests.append(request)

    @property
    def writes(self):
        return [str(request) for request in self.requests if request.is_write]

    async def give(self, size):
        await sharing.give(*self._clients, size, self._job)
        return self

    async def take_back(self):
        await sharing.take_back(*self._clients, self._job)
        return self

    async def take_all(self):
        await sharing.take_all(*self._clients, self._job)
        return self


@contextlib.asynccontextmanager
async def further_site(servers, site):
    """Yield one more management cluster in memory, and judge it afterwards."""
    async with servers.plane() as (plane, user):
        user = type(user)(plane.client, site.user.installed, user.namespace)
        async with Site.opened(plane, user, site.clock) as opened:
            await opened.start_operator()
            yield opened
            await opened.judge()


async def settle(*sites, seconds=ARRIVAL):
    await Site.time_passes_in(sites, seconds)


async def pivot(home, edge, addresses=RANGE):
    """Move a Cluster with 10.0.0.10 and .12, and leave a claim with 10.0.0.8 in another namespace."""
    pool = await home.user.pool(addresses=addresses, kind=GLOBAL_POOL)
    await home.user.within("site-b").bind("stays", pool)
    await populate(home.user, pool, in_cluster=True)
    await move(home, edge)
    await settle(home, edge)
    return pool


def _addresses(*entries):
    spans = map(ends_of, entries)
    return {str(ipaddress.ip_address(number)) for first, last in spans for number in range(first, last + 1)}


async def listed(site, *fields):
    specs = [shared["spec"] for shared in await site.user.all("SharedRange")]
    return [entry for spec in specs for field in fields or ("shares", "reusable") for entry in spec.get(field, [])]


async def held(site):
    """Return the state of each record by its address or block, but for withdrawn blocks."""
    states = {}
    for spec in (record["spec"] for record in await site.user.all(RECORD)):
        given = spec["assignment"]
        if spec["claim"]["name"] != WITHDRAWN:
            states[given["address"] + (f"/{given['prefix']}" if given.get("isBlock") else "")] = spec["state"]
    return states


async def may_give(site, addresses=RANGE):
    """Return the addresses that a new claim could get there, now or once withdrawn blocks have rested."""
    is_closed = bool(await site.user.all("SharedRange"))
    return _addresses(*(await listed(site) if is_closed else [addresses])) - _addresses(*await held(site))


async def assert_one_wire(*sites):
    """No address may be given by two clusters, or by one while a claim in another has it."""
    seen = {}
    for number, site in enumerate(sites):
        bound = {address for address, state in (await held(site)).items() if state == "Bound" and "/" not in address}
        for address in bound | await may_give(site):
            assert seen.setdefault(address, number) == number, f"two clusters have or may give {address}"
