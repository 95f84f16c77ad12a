"""Which kinds a cluster serves, and which fields their schemas keep."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.conditions import Condition
from moorage.kube.objects import Json, KubeObject, Model, Resource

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


class _GroupVersion(Model):
    version: str


class _Group(Model):
    name: str
    versions: tuple[_GroupVersion, ...] = ()


class _Groups(Model):
    groups: tuple[_Group, ...] = ()


class _Kind(Model):
    name: str
    kind: str
    namespaced: bool


class _Kinds(Model):
    resources: tuple[_Kind, ...] = ()


async def find_kind(client: Client, group: str, kind: str) -> Resource[KubeObject]:
    """Where to read the metadata of any kind of object."""
    groups = (await client.read("/apis", _Groups)).groups if group else (_Group("", (_GroupVersion("v1"),)),)
    for version in (each.version for served in groups if served.name == group for each in served.versions):
        for served in (await client.read(f"/apis/{group}/{version}" if group else "/api/v1", _Kinds)).resources:
            if served.kind == kind and "/" not in served.name:
                return Resource(group, version, kind, served.name, KubeObject, served.namespaced)
    raise errors.UnknownKind(f"the cluster serves no kind {kind} in the {f'group {group}' if group else 'core group'}")


def _paths(schema: Json) -> Iterable[str]:
    for name, child in schema.get("properties", {}).items():
        yield name
        yield from (f"{name}.{path}" for path in _paths(child))
