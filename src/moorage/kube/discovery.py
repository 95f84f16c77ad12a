"""Which kinds a cluster serves, where, and which fields their schemas keep."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.conditions import Condition
from moorage.kube.objects import Json, Kind, KubeObject, Model, Resource

T = TypeVar("T", bound=KubeObject)


class _Version(Model):
    name: str
    served: bool = False
    schema: Json = {}


class _Spec(Model):
    versions: tuple[_Version, ...] = ()


class _Status(Model):
    conditions: tuple[Condition, ...] | None = None


class Definition(KubeObject):
    spec: _Spec
    status: _Status | None = None

    @property
    def established(self) -> bool:
        conditions = (self.status and self.status.conditions) or ()
        return any(each.type == "Established" and each.status == "True" for each in conditions)


class _Names(Model):
    kind: str = ""


class _Identity(Model):
    group: str = ""
    names: _Names | None = None


class DefinitionHead(KubeObject):
    """A CRD without its schemas."""

    spec: _Identity

    @property
    def defines(self) -> Kind:
        return Kind(self.spec.group, self.spec.names.kind if self.spec.names else "")


DEFINITIONS = Resource(
    "apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", Definition, False
)
DEFINITION_NAMES: Resource[KubeObject] = replace(DEFINITIONS, model=KubeObject)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Served:
    """For each installed kind and served version, the dotted paths of the fields under `status`."""

    versions: dict[tuple[str, str], frozenset[str]]

    def __contains__(self, resource: Resource[KubeObject]) -> bool:
        return (resource.qualified_name, resource.version) in self.versions

    def first(self, candidates: Iterable[Resource[T]]) -> Resource[T] | None:
        return next((resource for resource in candidates if resource in self), None)

    def first_of(self, candidates: Iterable[Resource[T]]) -> tuple[Resource[T], ...]:
        """Return `first` as a tuple of one or none."""
        return tuple(filter(None, [self.first(candidates)]))

    def status_fields(self, resource: Resource[KubeObject]) -> frozenset[str]:
        return self.versions[resource.qualified_name, resource.version]


async def discover(client: Client, resources: Iterable[Resource[KubeObject]]) -> Served:
    versions = {}
    for name in sorted({resource.qualified_name for resource in resources}):
        definition = await client.get(DEFINITIONS, "", name)
        if definition is None or not definition.established:
            continue
        for version in definition.spec.versions:
            if version.served:
                status = version.schema.get("openAPIV3Schema", {}).get("properties", {}).get("status", {})
                versions[name, version.name] = frozenset(_paths(status))
    return Served(versions)


def _paths(schema: Json) -> Iterable[str]:
    for name, child in schema.get("properties", {}).items():
        yield name
        yield from (f"{name}.{path}" for path in _paths(child))


class _Named(Model):
    version: str


class _Group(Model):
    name: str
    versions: tuple[_Named, ...] = ()


class _Groups(Model):
    groups: tuple[_Group, ...] = ()


class _Listed(Model):
    name: str
    kind: str
    namespaced: bool


class _Resources(Model):
    resources: tuple[_Listed, ...] = ()


class RestMapper:
    """Finds where a cluster serves any kind. Unlike its CRDs, every account may read that.

    It remembers what it has read, so make a new one for each piece of work.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._versions: dict[str, list[str]] = {}
        self._served: dict[tuple[str, str], tuple[_Listed, ...]] = {}

    async def find(self, kind: Kind, model: type[T], versions: Sequence[str] = ()) -> Resource[T]:
        """At the first of `versions` that is served, or with none named at the one that the cluster prefers."""
        available = (await self.versions()).get(kind.group, [])
        for version in [each for each in versions if each in available] if versions else available:
            for served in await self._served_at(kind.group, version):
                if served.kind == kind.name and "/" not in served.name:
                    return Resource(kind.group, version, kind.name, served.name, model, served.namespaced)
        raise errors.UnknownKind(
            f"the cluster does not serve {kind}" + (f" at {' or '.join(versions)}" if versions else "")
        )

    async def versions(self) -> dict[str, list[str]]:
        """Return the versions of each group, the preferred one first."""
        if not self._versions:
            groups = (await self._client.read("/apis", _Groups)).groups
            self._versions = {"": ["v1"]} | {group.name: [each.version for each in group.versions] for group in groups}
        return self._versions

    async def kinds_of(self, group: str) -> list[Kind]:
        served = [await self._served_at(group, version) for version in (await self.versions()).get(group, [])]
        return sorted({Kind(group, each.kind) for listed in served for each in listed if "/" not in each.name})

    async def _served_at(self, group: str, version: str) -> tuple[_Listed, ...]:
        if (group, version) not in self._served:
            path = f"/apis/{group}/{version}" if group else f"/api/{version}"
            self._served[group, version] = (await self._client.read(path, _Resources)).resources
        return self._served[group, version]
