"""Neutron's floating IPs in memory, and a client for them in the SDK's place. The shipped backend does the rest."""

import contextlib
import ipaddress
import random
import uuid
from dataclasses import asdict, replace

import yaml

from moorage.backends.neutron import api
from moorage.sandbox.outside import PUBLIC_NETWORK
from moorage.sandbox.project import CLOUD_NAME
from tests.sim.systems import MemorySystem, reply
from tests.support.systems import Held, NeutronSystem

_NETWORK = "the-public-network"
_ADDRESSES = [str(each) for each in ipaddress.ip_network(PUBLIC_NETWORK[1]).hosts()][1:]
_FILTERS = {"description": "description", "port_id": "port", "floating_network_id": "network"}


class Client:
    """It makes the requests that the SDK makes, but logs in to no Keystone."""

    def __init__(self, cloud, _region, http):
        self._cloud, self._http = cloud, http

    def external_network(self, _choice):
        return self._call("GET", "networks")

    def floating_ips(self, **query):
        return [api.FloatingIP(**each) for each in self._call("GET", "floatingips", params=query)]

    def get(self, identifier):
        return api.FloatingIP(**self._call("GET", f"floatingips/{identifier}"))

    def create(self, _network, description, port, address):
        wanted = {"description": description, "port": port, "address": address}
        return api.FloatingIP(**self._call("POST", "floatingips", json=wanted))

    def update(self, identifier, revision, **changes):
        changes = {_FILTERS[name]: value for name, value in changes.items()}
        self._call("PUT", f"floatingips/{identifier}", revision, json=changes)

    def raise_revision(self, identifier):
        for method in ("PUT", "DELETE"):
            self._call(method, f"floatingips/{identifier}/tags/moorage-releasing")

    def delete(self, identifier, revision):
        with contextlib.suppress(api.Gone):
            self._call("DELETE", f"floatingips/{identifier}", revision)

    def _call(self, method, path, revision=None, **details):
        headers = {"X-Auth-Token": self._cloud.secret} | ({} if revision is None else {"If-Match": str(revision)})
        response = self._http.request(
            method, f"{self._cloud.endpoint_override}/v2.0/{path}", headers=headers, **details
        )
        if response.status_code == 401:
            raise api.Misconfigured("Keystone refuses the login with 401; check clouds.yaml")
        if response.status_code >= 300:
            raise api._neutron_error(response)
        return response.json()


class MemoryNeutron(MemorySystem, NeutronSystem):
    credential = "a-password-of-the-project"

    def __init__(self):
        super().__init__()
        self._floating_ips, self._quota, self._forbidden = {}, 50, set()
        self._chance = random.Random(random.getrandbits(64))

    def secret(self, password=credential, url=MemorySystem.URL):
        auth = {"auth_url": url, "username": "tenant", "password": password, "project_name": "tenant"}
        return {
            "clouds.yaml": yaml.safe_dump({"clouds": {CLOUD_NAME: {"auth": auth, "network_endpoint_override": url}}})
        }

    def direct_secret(self):
        return self.secret(url=self.DIRECT_URL)

    def wrong_secret(self):
        return self.secret("a-wrong-credential")

    async def holdings(self):
        return [Held(each.address, each.description, each.id, each.port) for each in self._floating_ips.values()]

    async def make_by_hand(self, description="made by hand", port_id=None):
        made = self._add(description, port_id)
        return Held(made.address, description, made.id, port_id)

    async def make_again(self, address, description):
        self._add(description, None, address)

    async def attach(self, held, port):
        self._floating_ips[held.id] = replace(self._floating_ips[held.id], port=port)

    async def delete(self, held):
        del self._floating_ips[held.id]

    async def leave_room_for(self, count):
        self._quota = count

    @contextlib.asynccontextmanager
    async def forbidding(self, action):
        self._forbidden.add(action)
        try:
            yield
        finally:
            self._forbidden.remove(action)

    async def port(self, name="port"):
        return str(uuid.uuid5(uuid.NAMESPACE_DNS, name))

    def serve(self, method, path, query, headers, body):
        if headers.get("X-Auth-Token") != self.credential:
            return reply(401, {})
        match method, path[1:]:
            case "GET", ["networks"]:
                return reply(200, _NETWORK)
            case "GET", ["floatingips"]:
                rows = map(asdict, self._floating_ips.values())
                return reply(200, [row for row in rows if all(row[_FILTERS[k]] == v for k, v in query.items())])
            case "POST", ["floatingips"]:
                return self._create(**body)
        found = self._floating_ips.get(path[2])
        if found is None:
            return _error(404, "FloatingIPNotFound")
        if headers.get("If-Match", str(found.revision)) != str(found.revision):
            return _error(412, "RevisionNumberConstraintFailed")
        if "tags" in path:
            self._floating_ips[found.id] = replace(found, revision=found.revision + 1)
        elif method == "PUT" and replace(found, **body) != found:
            if body.get("port") != found.port and self._is_occupied(body.get("port")):
                return _error(409, "FloatingIPPortAlreadyAssociated")
            self._floating_ips[found.id] = replace(found, **body, revision=found.revision + 1)
        elif method == "DELETE":
            if "delete_floatingip" in self._forbidden:
                return _error(403, "PolicyNotAuthorized")
            del self._floating_ips[found.id]
        return reply(200, asdict(found))

    def _create(self, description, port, address):
        if address:
            return _error(403, "PolicyNotAuthorized")  # only an administrator may name the address
        if len(self._floating_ips) >= self._quota:
            return _error(409, "OverQuota")
        if self._is_occupied(port):
            return _error(409, "FloatingIPPortAlreadyAssociated")
        return reply(201, asdict(self._add(description, port)))

    def _is_occupied(self, port):
        return port is not None and any(each.port == port for each in self._floating_ips.values())

    def _add(self, description, port, address=None):
        """Neutron chooses at random. Here it does so among the lowest few, so that addresses are reused."""
        used = {each.address for each in self._floating_ips.values()}
        address = address or self._chance.choice([each for each in _ADDRESSES if each not in used][:4])
        made = api.FloatingIP(
            str(uuid.UUID(int=self._chance.getrandbits(128))), address, _NETWORK, description, port, 0
        )
        self._floating_ips[made.id] = made
        return made


def _error(status, kind):
    return reply(status, {"NeutronError": {"type": kind, "message": "refused"}})
