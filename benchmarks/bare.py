"""The baseline: an aiohttp client that does nothing but send requests."""

import asyncio
import contextlib
import json
import re
import ssl
import time
from collections import Counter
from collections.abc import AsyncIterator
from ipaddress import IPv4Address
from typing import Any

import aiohttp

from moorage.api import keys
from moorage.sandbox.control_plane import ControlPlane
from moorage.sandbox.credentials import ADMIN
from moorage.sandbox.user import in_parallel

Json = dict[str, Any]

IPAM = "ipam.cluster.x-k8s.io"
CLAIMS = f"/apis/{IPAM}/v1beta2/namespaces/default/ipaddressclaims"
ADDRESSES = f"/apis/{IPAM}/v1beta2/namespaces/default/ipaddresses"
METAL3 = "/apis/ipam.metal3.io/v1alpha1/namespaces/default"
RECORDS = "/apis/ipam.moorage.dev/v1alpha1/addressrecords"
SETUP = "setup-"
"""Begins the name of a claim that is not timed or counted."""
_MERGE = {"Content-Type": "application/merge-patch+json"}
_REQUESTS = re.compile(r'^apiserver_request_total\{.*group="ipam[^"]*",resource="(\w+)".*verb="(\w+)".*\} (\S+)$', re.M)


class Bare:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self.session = session
        self.claims_path = CLAIMS
        self.with_dns_names = set[str]()
        """The UIDs of the pools and groups whose claims ask for a DNS name."""

    @classmethod
    @contextlib.asynccontextmanager
    async def connect(cls, plane: ControlPlane, server: str | None = None, user: str = ADMIN) -> AsyncIterator["Bare"]:
        trust = ssl.create_default_context(cafile=plane.credentials.certificate)
        async with aiohttp.ClientSession(
            server or plane.server,
            connector=aiohttp.TCPConnector(ssl=trust, limit=0),
            headers={"Authorization": f"Bearer {plane.credentials.token_of(user)}", "Accept-Encoding": "identity"},
            timeout=aiohttp.ClientTimeout(total=None),
            raise_for_status=True,
        ) as session:
            yield cls(session)

    async def send(self, method: str, path: str, body: Json | None = None) -> bytes:
        async with self.session.request(method, path, json=body, headers=_MERGE if method == "PATCH" else {}) as answer:
            return await answer.read()

    async def pool(self, name: str, number: int, *, metal3: bool = False, **changes: Any) -> Json:
        """A /16 of its own, unless `changes` to its spec say otherwise."""
        gateway, first, last = (f"10.{number}.{host}" for host in ("0.1", "0.2", "255.254"))
        if metal3:
            version, kind = "ipam.metal3.io/v1alpha1", "IPPool"
            spec = {"namePrefix": name, "pools": [{"start": first, "end": last}]}
        else:
            version, kind, spec = f"{IPAM}/v1alpha2", "InClusterIPPool", {"addresses": [f"{first}-{last}"]}
        body = {
            "apiVersion": version,
            "kind": kind,
            "metadata": {"name": name},
            "spec": spec | {"prefix": 16, "gateway": gateway} | changes,
        }
        made: Json = json.loads(await self.send("POST", f"/apis/{version}/namespaces/default/{kind.lower()}s", body))
        return made

    async def claim(self, name: str, pool: Json, annotations: dict[str, str] | None = None) -> Json:
        if pool["metadata"]["uid"] in self.with_dns_names:
            annotations = {keys.DNS_NAME: name}
        metadata = {"name": name} | ({"annotations": annotations} if annotations else {})
        body = _manifest("IPAddressClaim", metadata, {"poolRef": _reference(pool)})
        if self.claims_path != CLAIMS:
            spec = {"pool": {"name": pool["metadata"]["name"], "namespace": "default"}}
            body |= {"apiVersion": pool["apiVersion"], "kind": "IPClaim", "spec": spec}
        made: Json = json.loads(await self.send("POST", self.claims_path, body))
        return made

    async def claims(self, prefix: str, count: int, pool: Json) -> list[Json]:
        return await in_parallel(self.claim(f"{prefix}-{number}", pool) for number in range(count))

    async def bind(self, claim: Json, pool: Json, number: int, *, with_record: bool = False) -> None:
        """The contract's three writes: finalizer, IPAddress, status. Moorage adds the two to a record."""
        name, address = claim["metadata"]["name"], str(IPv4Address("10.200.0.2") + number)
        if with_record:
            await self.send("POST", RECORDS, _record(claim, pool, address))
        await self.send("PATCH", f"{CLAIMS}/{name}", {"metadata": {"finalizers": [f"{IPAM}/ReleaseAddress"]}})
        if with_record:
            await self.send("PATCH", f"{RECORDS}/{name}", {"spec": {"state": "Bound"}})
        owners = [_owner(claim, controller=True), _owner(pool, controller=False)]
        metadata = {"name": name, "finalizers": [f"{IPAM}/ProtectAddress"], "ownerReferences": owners}
        spec = {"address": address, "prefix": 16, "gateway": "10.200.0.1", "claimRef": {"name": name}}
        await self.send("POST", ADDRESSES, _manifest("IPAddress", metadata, spec | {"poolRef": _reference(pool)}))
        await self.send("PATCH", f"{CLAIMS}/{name}/status", {"status": {"addressRef": {"name": name}}})

    async def plant(self, name: str, pool: Json, address: str) -> None:
        """Create an IPAddress that has no claim."""
        spec = {"address": address, "prefix": 16, "claimRef": {"name": name}, "poolRef": _reference(pool)}
        await self.send("POST", ADDRESSES, _manifest("IPAddress", {"name": name}, spec))

    async def rate(self, claims: list[Json], pool: Json, width: int) -> float:
        began = time.perf_counter()
        await in_parallel((self.bind(claim, pool, number) for number, claim in enumerate(claims)), width)
        return len(claims) / (time.perf_counter() - began)

    async def listing_seconds(self) -> float:
        """All three kinds at once, each in one request, and nothing parsed."""
        began = time.perf_counter()
        await asyncio.gather(*(self.send("GET", path) for path in (CLAIMS, ADDRESSES, RECORDS)))
        return time.perf_counter() - began

    async def requests(self) -> Counter[tuple[str, str]]:
        """As the API server has counted them, by verb and resource."""
        counts = Counter[tuple[str, str]]()
        for resource, verb, count in _REQUESTS.findall((await self.send("GET", "/metrics")).decode()):
            counts[verb, resource] += int(float(count))
        return counts


def _manifest(kind: str, metadata: Json, spec: Json) -> Json:
    return {"apiVersion": f"{IPAM}/v1beta2", "kind": kind, "metadata": metadata, "spec": spec}


def _reference(pool: Json) -> Json:
    return {"apiGroup": pool["apiVersion"].partition("/")[0], "kind": pool["kind"], "name": pool["metadata"]["name"]}


def _owner(each: Json, controller: bool) -> Json:
    identity = {key: each["metadata"][key] for key in ("name", "uid")}
    return (
        {key: each[key] for key in ("apiVersion", "kind")}
        | identity
        | {"controller": controller, "blockOwnerDeletion": True}
    )


def _record(claim: Json, pool: Json, address: str) -> Json:
    holder = {key: claim["metadata"][key] for key in ("namespace", "name", "uid")}
    spec = {
        "network": "default",
        "state": "Pending",
        "assignment": {"addressName": holder["name"], "address": address, "prefix": 16},
        "claim": holder | {"kind": claim["kind"]},
        "pool": _reference(pool) | {"namespace": "default"},
    }
    return {
        "apiVersion": "ipam.moorage.dev/v1alpha1",
        "kind": "AddressRecord",
        "metadata": {"name": holder["name"]},
        "spec": spec,
    }
