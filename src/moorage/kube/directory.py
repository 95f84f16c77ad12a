"""Where a cluster serves any kind. Unlike its CRDs, every account may read this."""

from collections.abc import Sequence
from typing import TypeVar

from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.objects import Kind, KubeObject, Model, Resource

T = TypeVar("T", bound=KubeObject)


class _Version(Model):
    version: str


class _Group(Model):
    name: str
    versions: tuple[_Version, ...] = ()


class _Groups(Model):
    groups: tuple[_Group, ...] = ()


class _Served(Model):
    name: str
    kind: str
    namespaced: bool


class _Resources(Model):
    resources: tuple[_Served, ...] = ()


class Directory:
    """It remembers what it has read, so make a new one for each piece of work."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._versions: dict[str, list[str]] = {}
        self._served: dict[tuple[str, str], tuple[_Served, ...]] = {}

    async def find(self, kind: Kind, model: type[T], versions: Sequence[str] = ()) -> Resource[T]:
        """At the first of `versions` that is served, or with none named at the one that the cluster prefers."""
        if not self._versions:
            groups = (await self._client.read("/apis", _Groups)).groups
            self._versions = {"": ["v1"]} | {group.name: [each.version for each in group.versions] for group in groups}
        available = self._versions.get(kind.group, [])
        for version in [each for each in versions if each in available] if versions else available:
            for served in await self._served_at(kind.group, version):
                if served.kind == kind.name and "/" not in served.name:
                    return Resource(kind.group, version, kind.name, served.name, model, served.namespaced)
        raise errors.UnknownKind(
            f"the cluster does not serve {kind}" + (f" at {' or '.join(versions)}" if versions else "")
        )

    async def _served_at(self, group: str, version: str) -> tuple[_Served, ...]:
        if (group, version) not in self._served:
            path = f"/apis/{group}/{version}" if group else f"/api/{version}"
            self._served[group, version] = (await self._client.read(path, _Resources)).resources
        return self._served[group, version]
