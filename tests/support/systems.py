"""Real Neutron and NetBox behind fault-injecting proxies, with one face for the tests that hold for both."""

import contextlib
import re
import uuid
from ipaddress import ip_network
from typing import NamedTuple
from urllib.parse import parse_qsl

import pytest

from moorage.sandbox.netbox import NetBox
from moorage.sandbox.openstack import OpenStack
from moorage.sandbox.outside import PREFIX, PUBLIC_NETWORK, ensure_prefix
from moorage.sandbox.project import CLOUD_NAME, Project, external_network
from tests.support.proxy import Proxy, Request

NETBOX = pytest.param("netbox", marks=pytest.mark.netbox)
on_each_system = pytest.mark.parametrize("dialect", ["neutron", NETBOX])
_ID = re.compile(r"/([0-9a-f-]{36}|\d+)(?=/|$)")
_TELLING_FILTERS = ("description", "port_id", "address")


class OutsideRequest(Request):
    PASSED_HEADERS = (*Request.PASSED_HEADERS, "Host", "X-Auth-Token", "If-Match")
    is_outside = True
    plural = name = ""

    def __str__(self):
        path, _, query = self.target.partition("?")
        what = _ID.sub("/one", path).strip("/").removeprefix("api/ipam/").removeprefix("v2.0/") or "versions"
        filters = "".join(f"?{name}" for name, _ in parse_qsl(query) if name in _TELLING_FILTERS)
        return f"{self.method} {what}{filters}"


class Held(NamedTuple):
    """One address in the outside system."""

    address: str
    description: str
    id: str
    port: str | None = None
    table: str = "ip-addresses"
    """In NetBox a block is two of these, in the tables of prefixes and of ranges. `address` is then its first."""

    @property
    def token(self):
        return match[1] if (match := re.fullmatch(r"moorage:([0-9a-f-]{36})", self.description)) else None


class System:
    bystander = None
    """A resource with another cluster's token. It is kept from one run of the sweep to the next, to save time."""

    @property
    def writes(self):
        return [
            str(each) for proxy in self.proxies for each in proxy.requests if each.is_write and "auth" not in str(each)
        ]

    @property
    def requests(self):
        return [str(each) for proxy in self.proxies for each in proxy.requests]

    async def addresses(self):
        return sorted(each.address for each in await self.holdings())

    async def forward(self, request):
        return await self.proxies[-1 if "auth/tokens" in str(request) else 0].forward(request)

    async def reset(self):
        for proxy in self.proxies:
            proxy.interceptors.clear()
            proxy.requests.clear()
        holdings = await self.holdings()
        self.bystander = self.bystander if self.bystander in holdings else None
        for each in set(holdings) - {self.bystander}:
            await self.delete(each)

    async def set_bystander(self, wanted):
        if wanted and not self.bystander:
            self.bystander = await self.make_by_hand(f"moorage:{uuid.uuid4()}")
        elif self.bystander and not wanted:
            await self.delete(self.bystander)
            self.bystander = None

    @staticmethod
    async def _proxy(stack, server):
        proxy = Proxy(server, request_type=OutsideRequest)
        await proxy.start()
        stack.push_async_callback(proxy.stop)
        return proxy


class NeutronSystem(System):
    kind = "NeutronFloatingIPPool"
    FIND, CREATE, DELETE = "GET floatingips?description", "POST floatingips", "DELETE floatingips/one"
    ELSEWHERE = {}
    HARMLESS_EDIT = {"maxIPs": 99}

    async def start(self, stack, directory):
        self.cloud = await stack.enter_async_context(OpenStack.running(directory))
        self.project = await Project.named(self.cloud, "tenant")
        self.network = await external_network(self.cloud, *PUBLIC_NETWORK)
        self._private, self._quota = None, None
        self.proxy = await self._proxy(stack, self.cloud.neutron_url)
        self.keystone_proxy = await self._proxy(stack, self.cloud.auth_url.removesuffix("/v3"))
        self.proxies = [self.proxy, self.keystone_proxy]

    def secret(self, auth=None, **settings):
        text = self.project.clouds_yaml(auth, **{"network_endpoint_override": self.proxy.url} | settings)
        return {"clouds.yaml": text.replace(self.cloud.auth_url, f"{self.keystone_proxy.url}/v3")}

    def direct_secret(self):
        """One that leads past the proxies."""
        return {"clouds.yaml": self.project.clouds_yaml()}

    def wrong_secret(self):
        return {"clouds.yaml": self.secret()["clouds.yaml"].replace(self.project.password, "a-wrong-credential")}

    @property
    def credential(self):
        return self.project.password

    def spec(self, secret="credentials"):
        identity = {"name": secret, "cloudName": CLOUD_NAME}
        return {"identityRef": identity, "floatingIPNetwork": {"filter": {"name": "public"}}, "reclaimPolicy": "Delete"}

    async def holdings(self):
        found = await self.project.floating_ips()
        return [Held(each["floating_ip_address"], each["description"], each["id"], each["port_id"]) for each in found]

    async def make_by_hand(self, description="made by hand", **fields):
        body = {"floatingip": {"floating_network_id": self.network, "description": description, **fields}}
        made = (await self.project.neutron.call("POST", "/floatingips", body))["floatingip"]
        return Held(made["floating_ip_address"], description, made["id"], made["port_id"])

    async def delete(self, held):
        await self.project.neutron.call("DELETE", f"/floatingips/{held.id}")

    async def make_again(self, address, description):
        """Only an administrator may name the address."""
        await self._move_routers_off(address)
        fields = {"floating_network_id": self.network, "project_id": self.project.id, "description": description}
        await self.cloud.neutron.call("POST", "/floatingips", {"floatingip": fields | {"floating_ip_address": address}})

    async def _move_routers_off(self, address):
        """A router's gateway has a random address from the range of the floating IPs."""
        neutron = self.cloud.neutron
        for router in (await neutron.call("GET", "/routers"))["routers"]:
            if router["external_gateway_info"]["external_fixed_ips"][0]["ip_address"] == address:
                ports = (await neutron.call("GET", "/ports", network_id=self.network))["ports"]
                used = {fixed["ip_address"] for port in ports for fixed in port["fixed_ips"]}
                free = next(str(host) for host in list(ip_network(PUBLIC_NETWORK[1]))[2:] if str(host) not in used)
                gateway = {"network_id": self.network, "external_fixed_ips": [{"ip_address": free}]}
                await neutron.call("PUT", f"/routers/{router['id']}", {"router": {"external_gateway_info": gateway}})

    async def attach(self, held, port):
        await self.project.neutron.call("PUT", f"/floatingips/{held.id}", {"floatingip": {"port_id": port}})

    async def leave_room_for(self, count):
        self._quota = count
        await self.project.set_quota(count)

    async def make_more_room(self):
        await self.leave_room_for(self._quota + 1)

    @contextlib.asynccontextmanager
    async def forbidding(self, action):
        """Neutron reads its policy file again whenever that changes."""
        self.cloud.policy.write_text(f'"{action}": "!"')
        try:
            yield
        finally:
            self.cloud.policy.write_text("{}")

    async def port(self, name="port"):
        self._private = self._private or await self.project.private_network("private", self.network)
        return await self.project.port(self._private, name)

    async def reset(self):
        await super().reset()
        if self._quota is not None:
            await self.project.set_quota(50)
            self._quota = None


class NetBoxSystem(System):
    kind = "NetBoxPool"
    FIND, CREATE, DELETE = "GET ip-addresses?description", "POST ip-addresses", "DELETE ip-addresses/one"
    HARMLESS_EDIT = {"dnsZone": "example.org"}
    ELSEWHERE = {"address": "10.30.0.200"}
    """For `make_by_hand`, to keep clear of the addresses that claims get."""

    async def start(self, stack, directory):
        self.netbox = await stack.enter_async_context(NetBox.running(directory))
        await ensure_prefix(self.netbox, PREFIX)
        self.proxy = await self._proxy(stack, self.netbox.url)
        self.proxies = [self.proxy]
        self._made, self._blocked = [], None

    def secret(self, token=None):
        return {"url": self.proxy.url, "token": token or self.netbox.token}

    def direct_secret(self):
        return self.secret() | {"url": self.netbox.url}

    def wrong_secret(self):
        return self.secret(self.netbox.token.replace(self.credential, "a-wrong-credential".ljust(40, "x")))

    @property
    def credential(self):
        return self.netbox.token.partition(".")[2]

    def spec(self, secret="credentials"):
        return {"credentialsRef": {"name": secret}, "prefix": PREFIX, "gateway": "10.30.0.1"}

    async def call(self, method, path, body=None):
        """Send a request as the administrator, past the proxy."""
        return await self.netbox.admin.call(method, path, body)

    async def rows(self, table="ip-addresses"):
        return (await self.call("GET", f"/ipam/{table}/?limit=1000"))["results"]

    async def holdings(self):
        found = [
            Held(row[field].partition("/")[0], row["description"], row["id"], table=table)
            for table, field in (("ip-addresses", "address"), ("ip-ranges", "start_address"), ("prefixes", "prefix"))
            for row in await self.rows(table)
        ]
        return [held for held in found if held.token or held.table == "ip-addresses"]

    async def make(self, path, **fields):
        """Any object, for the length of one test."""
        made = await self.call("POST", f"/{path}/", fields)
        self._made.append(f"/{path}/{made['id']}/")
        return made

    async def make_many(self, path, rows):
        """Many objects in one request, for the length of one test."""
        made = await self.call("POST", f"/{path}/", rows)
        self._made += [f"/{path}/{row['id']}/" for row in made]

    async def edit(self, path, made, **fields):
        return await self.call("PATCH", f"/{path}/{made['id']}/", fields)

    async def make_range(self, first, last, length=24, **fields):
        bounds = {"start_address": f"{first}/{length}", "end_address": f"{last}/{length}"}
        return await self.make("ipam/ip-ranges", **bounds, **fields)

    async def token_field(self, name):
        details = {"type": "text", "object_types": ["ipam.ipaddress"], "unique": True, "filter_logic": "exact"}
        return await self.make("extras/custom-fields", name=name, **details)

    async def user_who_may(self, version=2, **actions):
        """The token of a new user, with these actions on these models of the app ipam."""
        self._user = (await self.make("users/users", username="limited", password="Long-enough-1234"))["id"]
        for model, allowed in actions.items():
            await self.permit(model, allowed)
        made = await self.call("POST", "/users/tokens/", {"user": self._user, "version": version})
        return made["token"] if version == 1 else f"nbt_{made['key']}.{made['token']}"

    async def permit(self, model, actions, only=None):
        details = {"object_types": [f"ipam.{model}"], "actions": actions.split(), "constraints": only}
        await self.make("users/permissions", name=model, users=[self._user], **details)

    async def unmake(self, path, made):
        self._made.remove(f"/{path}/{made['id']}/")
        await self.call("DELETE", f"/{path}/{made['id']}/")

    async def make_by_hand(self, description="made by hand", address="10.30.0.2", **fields):
        row = {"address": f"{address}/24", "description": description, **fields}
        return Held(address, description, (await self.call("POST", "/ipam/ip-addresses/", row))["id"])

    async def make_again(self, address, description):
        await self.make_by_hand(description, address)

    async def delete(self, held):
        await self.call("DELETE", f"/ipam/{held.table}/{held.id}/")

    async def leave_room_for(self, count):
        self._blocked = count, await self.make_range(f"10.30.0.{2 + count}", "10.30.0.254", mark_populated=True)

    async def make_more_room(self):
        count, blocking = self._blocked
        self._blocked = count + 1, blocking
        await self.edit("ipam/ip-ranges", blocking, start_address=f"10.30.0.{3 + count}/24")

    async def reset(self):
        self._made = [path for path in self._made if "ip-addresses" not in path]
        await super().reset()
        while self._made:
            await self.call("DELETE", self._made.pop())
