"""Real Keystone and Neutron, with a gateway in front of Neutron that can give up on an answer."""

import asyncio
import base64
import contextlib
import json

from aiohttp import web

from moorage.sandbox.openstack import REGION
from moorage.sandbox.project import CLOUD_NAME
from tests.support.proxy import Hangup
from tests.support.systems import NeutronSystem

PROVIDER = "gophercloud"
"""What the provider's User-Agent has, and Moorage's has not."""


class Cloud(NeutronSystem):
    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, folder):
        async with contextlib.AsyncExitStack() as stack:
            await (self := cls()).start(stack, folder / "openstack")
            await self.list_in_catalog("network", self.proxy.url)
            self.conflicts = 0
            """How often Neutron has told the provider that a fixed IP has a floating IP already."""
            self.proxy.always("GET floatingips/one", self._as_with_an_agent)
            self.proxy.always("PUT floatingips/one", self._counting_conflicts)
            yield self

    @property
    def variables(self):
        return {
            "OPENSTACK_CLOUD": CLOUD_NAME,
            "OPENSTACK_CLOUD_YAML_B64": base64.b64encode(self.project.clouds_yaml().encode()).decode(),
            "OPENSTACK_CLOUD_CACERT_B64": base64.b64encode(b"\n").decode(),
            "OPENSTACK_EXTERNAL_NETWORK_ID": self.network,
            "OPENSTACK_DNS_NAMESERVERS": "10.6.0.2",
            "OPENSTACK_FAILURE_DOMAIN": "nova",
            "OPENSTACK_IMAGE_NAME": "node",
            "OPENSTACK_SSH_KEY_NAME": "key",
            "OPENSTACK_CONTROL_PLANE_MACHINE_FLAVOR": "small",
            "OPENSTACK_NODE_MACHINE_FLAVOR": "small",
        }

    async def list_in_catalog(self, kind, url):
        keystone = self.cloud.keystone
        for each in (await keystone.call("GET", "/services", type=kind))["services"]:
            await keystone.call("DELETE", f"/services/{each['id']}")
        service = (await keystone.call("POST", "/services", {"service": {"type": kind, "name": kind}}))["service"]
        endpoint = {"service_id": service["id"], "interface": "public", "url": url, "region_id": REGION}
        await keystone.call("POST", "/endpoints", {"endpoint": endpoint})

    def answer_creates_late(self, count):
        """Answer 504 to that many creates, whoever sends them, and carry them out only once the next one has come.

        Return an event that is set when they have landed.
        """
        late, landed = [], asyncio.Event()

        async def time_out(request):
            if len(late) < count:
                late.append(request)
                return web.Response(status=504)
            if not landed.is_set():
                for each in late:
                    assert (await self.proxy.forward(each)).status == 201
                landed.set()
            return None

        self.proxy.always(self.CREATE, time_out)
        return landed

    def interrupt_the_associate(self, kill):
        """Carry out the provider's first associate, and await `kill` before it has the answer. Return an event."""
        happened = asyncio.Event()

        async def hold(request):
            if happened.is_set() or PROVIDER not in request.headers["User-Agent"]:
                return
            await self.proxy.forward(request)
            happened.set()
            await kill()
            raise Hangup

        self.proxy.always("PUT floatingips/one", hold)
        self.proxy.interceptors.insert(0, self.proxy.interceptors.pop())
        return happened

    async def _as_with_an_agent(self, request):
        """Show an attached floating IP as active. No agent runs here, and the provider would wait for one."""
        response = await self.proxy.forward(request)
        if response.status == 200 and (body := json.loads(response.body))["floatingip"]["port_id"]:
            return web.json_response({"floatingip": body["floatingip"] | {"status": "ACTIVE"}})
        return response

    async def _counting_conflicts(self, request):
        response = await self.proxy.forward(request)
        self.conflicts += b"already has a floating IP" in response.body
        return response
