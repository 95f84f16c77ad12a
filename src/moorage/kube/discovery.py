"""Which kinds a cluster serves, and which fields their schemas keep."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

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
