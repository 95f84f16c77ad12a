"""What all Kubernetes objects share, and where a kind of them is found."""

from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import quote

import msgspec

from moorage.kube.slots import HasSlots

Json = dict[str, Any]
ObjectKey = tuple[str, str]
"""Namespace (empty for a cluster-scoped object) and name."""


class Kind(NamedTuple):
    group: str
    name: str

    def __str__(self) -> str:
        return f"{self.name}.{self.group}" if self.group else self.name


class Model(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    """Holds only the fields it names. Writes are patches, so the others are never lost."""

    def to_json(self) -> Json:
        fields: Json = msgspec.to_builtins(self)
        return fields


class OwnerReference(Model):
    api_version: str
    kind: str
    name: str
    uid: str
    controller: bool | None = None
    block_owner_deletion: bool | None = None

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def group_kind(self) -> Kind:
        return Kind(self.group, self.kind)

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class ObjectMeta(Model):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    finalizers: tuple[str, ...] = ()
    owner_references: tuple[OwnerReference, ...] = ()


class KubeObject(Model, HasSlots, dict=True, gc=True):
    """An object with metadata. Treat it as immutable: the cache shares instances, and keeps derived values on them."""

    metadata: ObjectMeta

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def uid(self) -> str:
        return self.metadata.uid

    @property
    def object_key(self) -> ObjectKey:
        return (self.metadata.namespace, self.metadata.name)

    @property
    def revision(self) -> int:
        """The resourceVersion as a number. It orders the writes to one kind."""
        return int(self.metadata.resource_version)

    @property
    def terminating(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    def trim(self) -> None:
        """Drop what no controller reads. An informer calls this before it caches the object."""

    def is_owned_by(self, owner: "KubeObject") -> bool:
        return any(reference.uid == owner.uid for reference in self.metadata.owner_references)


T_co = TypeVar("T_co", bound=KubeObject, covariant=True)


@dataclass(frozen=True)
class Resource(Generic[T_co]):
    """One kind at one version, and the type it is read as."""

    group: str
    version: str
    kind: str
    plural: str
    model: type[T_co]
    namespaced: bool = True
    field_selector: str = ""
    """Narrows every list and watch."""

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def group_kind(self) -> Kind:
        return Kind(self.group, self.kind)

    @property
    def qualified_name(self) -> str:
        """The name of the CRD, which is also the one kubectl cannot mistake."""
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def path(self, namespace: str = "", name: str = "") -> str:
        path = f"/apis/{self.api_version}" if self.group else f"/api/{self.version}"
        if namespace and self.namespaced:
            path += f"/namespaces/{_segment(namespace)}"
        path += f"/{self.plural}"
        return f"{path}/{_segment(name)}" if name else path

    def name_of(self, each: KubeObject) -> str:
        return f"{self.kind} {'/'.join(filter(None, each.object_key))}"

    def manifest(self, metadata: Json, **fields: Any) -> Json:
        return {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata, **fields}


def _segment(text: str) -> str:
    return quote(text, safe="")


def can_name_an_object(name: str) -> bool:
    """Whether the API server would take this text as a name. A careless reference may be any text."""
    return name not in ("", ".", "..") and "/" not in name and "%" not in name


NAMESPACE_NAME = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
NAMESPACES = Resource("", "v1", "Namespace", "namespaces", KubeObject, namespaced=False)


def unblock_owners(dependent: KubeObject) -> Json | None:
    """Return the patch after which no deletion in the foreground waits for the object, or None if none does."""
    owners = dependent.metadata.owner_references
    if not any(owner.block_owner_deletion for owner in owners):
        return None
    unblocked = [msgspec.structs.replace(owner, block_owner_deletion=False).to_json() for owner in owners]
    return {"metadata": {"ownerReferences": unblocked}}
