"""The way from a RemotePool to a hub in memory, and a whole hub that stands where an outside system does."""

import contextlib

from moorage.install import rbac
from moorage.install.parts import Choices
from tests.sim.api_server import Rejected
from tests.sim.link import Link
from tests.sim.plane import permissions_in
from tests.sim.systems import as_response
from tests.sim.threads import block_on
from tests.support.hub import HUB_NAMESPACE, Way, remote_spec
from tests.support.proxy import Request
from tests.support.site import Site, narrowed
from tests.support.systems import Held, System
from tests.support.tester import ADDRESS, CLAIM, GLOBAL_POOL, KEY

(_ROLE,) = (role for role in rbac.manifests(Choices()) if role["metadata"]["name"] == rbac.REMOTE_POOL_ROLE)
_GRANTED = frozenset(permissions_in(_ROLE))


class _HubLink(Link):
    async def forward(self, request):
        if request.headers.get("Authorization") != f"Bearer {MemoryWay.token}":
            return Rejected(401, "Unauthorized", "Unauthorized").reply
        return await super().forward(request)


class MemoryWay(Way):
    """It has the rights of the shipped role. No request is sent to its URL."""

    request_type = Request
    token = "the-token-of-a-site"

    def __init__(self, plane, url):
        self.url = url
        self.proxy = _HubLink(plane.api, lambda asked: (asked.group, asked.resource, asked.verb, None) in _GRANTED)

    def send(self, prepared, timeout, **_options):
        """Stands in for the adapter of a backend's HTTP session."""
        request = self.request_type(prepared.method, prepared.path_url, dict(prepared.headers), prepared.body or b"")
        return as_response(block_on(self.proxy.exchange(request, timeout)))


class _OutsideRequest(Request):
    is_outside = True


class MemoryHub(System):
    """A hub with its operator and one pool. It is what the dialect "remote" speaks to."""

    kind = "RemotePool"
    ELSEWHERE = {}

    def __init__(self, site, way, pool):
        way.request_type = _OutsideRequest
        self.proxy, self.proxies, self.secret = way.proxy, [way.proxy], way.secret
        self._user, self._pool = site.user.within(HUB_NAMESPACE), pool

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, servers):
        async with (
            servers.plane() as (plane, user),
            Site.opened(plane, narrowed(user, "in-cluster"), servers.clock) as site,
        ):
            await site.start_operator()
            pool = await site.user.pool("lan", "10.40.0.16-10.40.0.127", kind=GLOBAL_POOL, gateway="10.40.0.1")
            yield cls(site, await servers.way_to(plane), pool)
            await site.judge()
            assert "MovedAway" not in (await site.user.records()).values(), "the hub holds what was given back"

    def spec(self, secret="credentials"):
        return remote_spec(self._pool, secret)

    async def holdings(self):
        addresses = {
            address["metadata"]["name"]: address["spec"]["address"] for address in await self._user.all(ADDRESS)
        }
        claims = (claim["metadata"] for claim in await self._user.all(CLAIM))
        return [
            Held(addresses.get(claim["name"], ""), f"moorage:{claim['labels'][KEY + 'token']}", claim["name"])
            for claim in claims
            if "deletionTimestamp" not in claim
        ]

    async def make_by_hand(self, description):
        token = description.removeprefix("moorage:")
        name = f"moorage-share-{token}-3"
        return Held(await self._user.bind(name, self._pool, {"labels": {KEY + "token": token}}), description, name)
