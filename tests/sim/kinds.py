"""The kinds that the in-memory API server serves, and what their schemas do to an object."""

from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class ServedKind:
    group: str
    plural: str
    name: str
    namespaced: bool = True
    versions: dict = field(default_factory=lambda: {"v1": None})
    """The schema at each version. None keeps every field."""
    has_status: bool = False
    is_custom: bool = False

    @classmethod
    def defined_by(cls, definition):
        spec = definition["spec"]
        served = [each for each in spec["versions"] if each["served"]]
        return cls(
            spec["group"],
            spec["names"]["plural"],
            spec["names"]["kind"],
            spec["scope"] == "Namespaced",
            {each["name"]: each["schema"]["openAPIV3Schema"] for each in served},
            any("status" in each.get("subresources", {}) for each in served),
            is_custom=True,
        )

    @property
    def id(self):
        return self.group, self.plural

    def pruned(self, version, whole):
        """Return the object as the schema stores it: without unknown fields or nulls, and with defaults."""
        schema = self.versions[version]
        return whole if schema is None else _pruned(whole, schema) | {"metadata": whole["metadata"]}


NAMESPACES = ServedKind("", "namespaces", "Namespace", namespaced=False)
SECRETS = ServedKind("", "secrets", "Secret")
DEFINITIONS = ServedKind("apiextensions.k8s.io", "customresourcedefinitions", "CustomResourceDefinition", False)
BINDINGS = ServedKind("rbac.authorization.k8s.io", "rolebindings", "RoleBinding")
BUILT_IN = (
    BINDINGS,
    NAMESPACES,
    SECRETS,
    DEFINITIONS,
    ServedKind("", "events", "Event"),
    ServedKind("", "configmaps", "ConfigMap"),
    ServedKind("coordination.k8s.io", "leases", "Lease"),
    ServedKind("apps", "deployments", "Deployment", has_status=True),
)
_ENVELOPE = ("apiVersion", "kind")


def _pruned(value, schema):
    if type(value) is list:
        return [_pruned(each, schema.get("items", {})) for each in value]
    if type(value) is not dict or schema.get("x-kubernetes-preserve-unknown-fields"):
        return value
    if each_value := schema.get("additionalProperties"):
        return {name: _pruned(each, each_value) for name, each in value.items() if each is not None}
    kept = {name: value[name] for name in _ENVELOPE if name in value and "metadata" in value}
    for name, part in schema.get("properties", {}).items():
        if (each := value.get(name, part.get("default"))) is not None:
            kept[name] = each if type(each) is str else _pruned(each, part)
    return kept
