"""The OpenStack provider against real Keystone and Neutron, and mocks of Nova, Glance and Octavia."""

import base64
import contextlib
import uuid

from aiohttp import web

from moorage.api.crds import free_form_crd
from tests.e2e.guides.cloud import Cloud
from tests.e2e.guides.mocks import route, serving
from tests.e2e.guides.reader import Boot
from tests.e2e.guides.real import RealManagers
from tests.e2e.stand_in.kinds import kind

_IMAGES = kind("openstack.k-orc.cloud/v1alpha1", "Image")
_FLAVOR = {"id": "1", "name": "small", "vcpus": 2, "ram": 4096, "disk": 20}
_IMAGE = {"id": str(uuid.uuid4()), "name": "node", "status": "active"}
_PARTS = ("loadbalancer", "listener", "pool", "healthmonitor", "member")


class RealOpenStack(RealManagers):
    name, variable = "openstack", "CAPO_MANAGER"
    definitions_of_others = (free_form_crd(_IMAGES),)

    @contextlib.asynccontextmanager
    async def platform(self):
        async with Cloud.running(self.folder) as self.cloud:
            self.variables = self.cloud.variables
            services = {
                "compute": _Nova(self.cloud, self.vms),
                "image": _Glance(),
                "load-balancer": _Octavia(self.cloud),
            }
            async with contextlib.AsyncExitStack() as stack:
                for name, service in services.items():
                    url = await stack.enter_async_context(serving(service.routes()))
                    await self.cloud.list_in_catalog(name, url + service.root)
                yield

    async def offer_the_class(self, shell):
        """Stand in for the controller that would upload the image of the stock ClusterClass."""
        await shell.run("export OPENSTACK_SSH_KEY_NAME=key IMAGE_REF=node")
        image = await self.api.create(_IMAGES, {"namespace": self.api.namespace, "name": "node"}, spec={})
        available = {"type": "Available", "status": "True", "reason": "Success", "message": ""}
        conditions = [available | {"lastTransitionTime": image.metadata.creation_timestamp, "observedGeneration": 1}]
        await self.api.set_status(_IMAGES, image, id=_IMAGE["id"], conditions=conditions)


def _versions(name):
    async def answer(request):
        link = {"rel": "self", "href": f"{request.url.origin()}/v2/"}
        return {"versions": [{"id": name, "status": "CURRENT", "links": [link]}]}

    return answer


class _Glance:
    root = ""

    def routes(self):
        images = {"images": [_IMAGE]}
        return [
            route("GET", "/", _versions("v2.0")),
            route("GET", "/v2/images", images),
            route("GET", "/v2/images/{id}", _IMAGE),
        ]


class _Nova:
    """A server is active at once. Its ports and floating IPs are Neutron's."""

    root = "/v2.1"

    def __init__(self, cloud, vms):
        self._neutron, self._vms, self._servers = cloud.cloud.neutron, vms, {}

    def routes(self):
        version = {"id": "v2.1", "status": "CURRENT", "min_version": "2.1", "version": "2.90"}
        zones = [{"zoneName": "nova", "zoneState": {"available": True}}]
        return [
            route("GET", "/v2.1/", {"version": version}),
            route("GET", "/v2.1/os-availability-zone", {"availabilityZoneInfo": zones}),
            route("GET", "/v2.1/flavors/detail", {"flavors": [_FLAVOR]}),
            route("GET", "/v2.1/flavors/{id}", {"flavor": _FLAVOR}),
            route("POST", "/v2.1/servers", self._create, 202),
            route("GET", "/v2.1/servers/detail", self._list),
            route("GET", "/v2.1/servers/{id}", self._get),
            route("DELETE", "/v2.1/servers/{id}", self._delete),
        ]

    async def _create(self, request):
        wanted, server_id = (await request.json())["server"], str(uuid.uuid4())
        device = {"port": {"device_id": server_id, "device_owner": "compute:nova"}}
        port = (await self._neutron.call("PUT", f"/ports/{wanted['networks'][0]['port']}", device))["port"]
        network = (await self._neutron.call("GET", f"/networks/{port['network_id']}"))["network"]
        self._servers[server_id] = wanted["name"], network["name"], port
        user_data = base64.b64decode(wanted["user_data"]).decode()
        self._vms[wanted["name"]] = Boot(port["fixed_ips"][0]["ip_address"], None, (), user_data)
        return {"server": await self._shown(server_id)}

    async def _shown(self, server_id):
        if server_id not in self._servers:
            raise web.HTTPNotFound
        name, network, port = self._servers[server_id]
        floating = (await self._neutron.call("GET", "/floatingips", port_id=port["id"]))["floatingips"]
        addresses = {port["fixed_ips"][0]["ip_address"]: "fixed"} | {
            each["floating_ip_address"]: "floating" for each in floating
        }
        shown = [{"addr": address, "version": 4, "OS-EXT-IPS:type": sort} for address, sort in addresses.items()]
        return {"id": server_id, "name": name, "status": "ACTIVE", "addresses": {network: shown}}

    async def _list(self, request):
        named = [key for key, (name, *_) in self._servers.items() if name == request.query["name"].strip("^$")]
        return {"servers": [await self._shown(each) for each in named]}

    async def _get(self, request):
        return {"server": await self._shown(request.match_info["id"])}

    async def _delete(self, request):
        await self._shown(request.match_info["id"])
        name, _, port = self._servers[request.match_info["id"]]
        await self._neutron.call("PUT", f"/ports/{port['id']}", {"port": {"device_id": "", "device_owner": ""}})
        del self._vms[name], self._servers[request.match_info["id"]]


class _Octavia:
    """All that is created is active at once. A load balancer has a real port, which can take a floating IP."""

    root = ""

    def __init__(self, cloud):
        self._neutron, self._stored = cloud.project.neutron, {part: {} for part in _PARTS}

    def routes(self):
        routes = [route("GET", "/", _versions("v2.27")), route("GET", "/v2.0/lbaas/providers", {"providers": []})]
        for path in ("/v2.0/lbaas/{part}s", "/v2.0/lbaas/pools/{pool}/{part}s"):
            routes += [route("POST", path, self._create, 201), route("GET", path, self._list)]
            routes += [route(method, f"{path}/{{id}}", self._get) for method in ("GET", "PUT")]
            routes.append(route("DELETE", f"{path}/{{id}}", self._delete))
        return routes

    async def _create(self, request):
        part = request.match_info["part"]
        made = (await request.json())[part] | {"id": str(uuid.uuid4()), "provisioning_status": "ACTIVE"}
        if part == "loadbalancer":
            subnet = (await self._neutron.call("GET", f"/subnets/{made['vip_subnet_id']}"))["subnet"]
            port = (await self._neutron.call("POST", "/ports", {"port": {"network_id": subnet["network_id"]}}))["port"]
            made |= {"vip_port_id": port["id"], "vip_address": port["fixed_ips"][0]["ip_address"]}
        self._stored[part][made["id"]] = made
        return {part: made}

    async def _list(self, request):
        part, name = request.match_info["part"], request.query.get("name")
        return {f"{part}s": [each for each in self._stored[part].values() if name in (None, each["name"])]}

    async def _get(self, request):
        part = request.match_info["part"]
        if (found := self._stored[part].get(request.match_info["id"])) is None:
            raise web.HTTPNotFound
        return {part: found}

    async def _delete(self, request):
        ((part, found),) = (await self._get(request)).items()
        del self._stored[part][found["id"]]
        if part == "loadbalancer":
            await self._neutron.call("DELETE", f"/ports/{found['vip_port_id']}")
