"""The way from a RemotePool to a hub in memory."""

from moorage.install import rbac
from moorage.install.parts import Choices
from tests.sim.api_server import Rejected
from tests.sim.link import Link
from tests.sim.plane import permissions_in
from tests.sim.systems import as_response
from tests.sim.threads import block_on
from tests.support.hub import Way
from tests.support.proxy import Request

(_ROLE,) = (role for role in rbac.manifests(Choices()) if role["metadata"]["name"] == rbac.REMOTE_POOL_ROLE)
_GRANTED = frozenset(permissions_in(_ROLE))


class _HubLink(Link):
    async def forward(self, request):
        if request.headers.get("Authorization") != f"Bearer {MemoryWay.token}":
            return Rejected(401, "Unauthorized", "Unauthorized").reply
        return await super().forward(request)


class MemoryWay(Way):
    """It has the rights of the shipped role. No request is sent to its URL."""

    token = "the-token-of-a-site"

    def __init__(self, plane, url):
        self.url = url
        self.proxy = _HubLink(plane.api, lambda asked: (asked.group, asked.resource, asked.verb, None) in _GRANTED)

    def send(self, prepared, timeout, **_options):
        """Stands in for the adapter of a backend's HTTP session."""
        request = Request(prepared.method, prepared.path_url, dict(prepared.headers), prepared.body or b"")
        return as_response(block_on(self.proxy.exchange(request, timeout)))
