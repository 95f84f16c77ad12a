"""Acts on a cluster as a person with kubectl would: on plain JSON, and with no preconditions."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

import msgspec

from moorage import catalog
from moorage.api import metal3
from moorage.api.address_sets import SETS
from moorage.api.handovers import HANDOVERS
from moorage.api.history import HISTORIES
from moorage.api.records import RECORDS
from moorage.api.set_templates import TEMPLATES
from moorage.api.shares import SHARED_RANGES
from moorage.audit import AuditOptions, Finding, Severity, Snapshot, examine, take_snapshot
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.events import EVENTS
from moorage.kube.objects import NAMESPACES, Json, KubeObject, Resource
from moorage.kube.secrets import SECRETS
from moorage.pools.installed import Installed
from moorage.runtime.leader import LEASES
from moorage.sandbox.waiting import GaveUp, until

T = TypeVar("T")
_Audit = Callable[[Snapshot], list[Finding]]


async def in_parallel(work: Iterable[Awaitable[T]], width: int = 32) -> list[T]:
    turns = asyncio.Semaphore(width)

    async def in_turn(each: Awaitable[T]) -> T:
        async with turns:
            return await each

    return await asyncio.gather(*map(in_turn, work))


def _audit_now(snapshot: Snapshot) -> list[Finding]:
    return examine(snapshot, AuditOptions(min_age=0)).findings


class User:
    """Reads and writes one namespace's objects, by the name of their kind. Metal3's IPAddress is Metal3IPAddress."""

    def __init__(self, client: Client, installed: Installed, namespace: str = "default") -> None:
        self.client = client
        self.installed = installed
        self.namespace = namespace
        resources: list[Resource[KubeObject]] = [NAMESPACES, EVENTS, LEASES, SECRETS, RECORDS]
        resources += [SHARED_RANGES, HANDOVERS] if installed.has_ranges else []
        resources += [*installed.reservations, *([HISTORIES] if installed.has_history else [])]
        resources += [kind.resource for kind in installed.kinds]
        resources += [each for dialect in installed.dialects for each in (dialect.claims, dialect.addresses)]
        resources += [installed.clusters] if installed.clusters else []
        resources += [SETS, TEMPLATES, *installed.address_sets.consumers] if installed.address_sets else []
        resources += [installed.groups] if installed.groups else []
        self.resources = {
            "Metal3IPAddress" if resource == metal3.ADDRESSES else resource.kind: resource for resource in resources
        }

    @classmethod
    async def of(cls, client: Client, namespace: str = "default") -> "User":
        return cls(client, await catalog.find_installed(client), namespace)

    def within(self, namespace: str) -> "User":
        there = type(self)(self.client, self.installed, namespace)
        there.resources |= self.resources
        return there

    async def create(self, kind: str, name: str, metadata: Json | None = None, **fields: Any) -> Json:
        resource = self.resources[kind]
        manifest = resource.manifest({"name": name, **(metadata or {})}, **fields)
        return await self._call("POST", resource.path(self.namespace), manifest)

    async def claim(self, name: str, pool: Json, metadata: Json | None = None, **spec: Any) -> Json:
        group = pool["apiVersion"].partition("/")[0]
        reference = {"apiGroup": group, "kind": pool["kind"], "name": pool["metadata"]["name"]}
        return await self.create("IPAddressClaim", name, metadata, spec={"poolRef": reference, **spec})

    async def ip_claim(self, name: str, pool: Json, metadata: Json | None = None) -> Json:
        reference = {"namespace": self.namespace, "name": pool["metadata"]["name"]}
        return await self.create("IPClaim", name, metadata, spec={"pool": reference})

    async def get(self, kind: str, name: str) -> Json | None:
        try:
            return await self._call("GET", self._path(kind, name))
        except errors.NotFound:
            return None

    async def all(self, kind: str, *, everywhere: bool = False) -> list[Json]:
        path = self.resources[kind].path("" if everywhere else self.namespace)
        items: list[Json] = (await self._call("GET", path))["items"]
        return items

    async def patch(self, kind: str, name: str, changes: Json | list[Json], part: str = "") -> Json:
        """Patch an object. A dictionary is a merge patch, and a list is a JSON patch."""
        form = "json" if isinstance(changes, list) else "merge"
        headers = {"Content-Type": f"application/{form}-patch+json"}
        return await self._call("PATCH", self._path(kind, name) + part, changes, headers)

    async def replace(self, kind: str, whole: Json) -> Json:
        return await self._call("PUT", self._path(kind, whole["metadata"]["name"]), whole)

    async def delete(self, kind: str, name: str, propagation: str = "Background") -> None:
        await self._call("DELETE", self._path(kind, name), {"propagationPolicy": propagation})

    async def snapshot(self) -> Snapshot:
        return await take_snapshot(self.client, self.installed)

    async def settled_findings(self, timeout: float = 30, audit: _Audit = _audit_now) -> list[Finding]:
        """Audit until no finding is an error or time runs out, and return the last findings."""
        findings: list[Finding] = []

        async def clean() -> bool:
            findings[:] = audit(await self.snapshot())
            return all(finding.severity is not Severity.ERROR for finding in findings)

        with contextlib.suppress(GaveUp):
            await until(clean, "a clean audit", timeout)
        return findings

    def _path(self, kind: str, name: str) -> str:
        return self.resources[kind].path(self.namespace, name)

    async def _call(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Json:
        answer: Json = msgspec.json.decode(await self.client.request(method, path, body, headers=headers))
        return answer
