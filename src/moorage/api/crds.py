"""Builds the CustomResourceDefinitions from the resource types."""

from collections.abc import Mapping, Sequence

from moorage.api import cluster_api, in_cluster, keys, metal3, metal3_data
from moorage.api.address_sets import SETS
from moorage.api.clusters import CLUSTERS, HOSTS, MACHINES
from moorage.api.dns import DNS_ENDPOINTS
from moorage.api.groups import GROUPS
from moorage.api.handovers import HANDOVERS
from moorage.api.history import HISTORIES
from moorage.api.records import BY_ADDRESS, RECORDS
from moorage.api.reservations import RESERVATIONS
from moorage.api.schema import part_schema, schema_of
from moorage.api.set_templates import TEMPLATES
from moorage.api.shares import SHARED_RANGES
from moorage.kube.discovery import DEFINITIONS
from moorage.kube.objects import Json, KubeObject, Resource

_SEEN_BY_CLUSTERCTL = {keys.CLUSTERCTL: ""}
_MOVED_WITH_ALL_IT_OWNS = _SEEN_BY_CLUSTERCTL | {keys.MOVE_HIERARCHY: ""}

_RULES = "x-kubernetes-validations"
_READY = '.status.conditions[?(@.type=="Ready")]'


def _column(name: str, path: str, kind: str = "string", *, wide: bool = False) -> Json:
    return {"name": name, "type": kind, "jsonPath": path} | ({"priority": 1} if wide else {})


_USAGE = [
    *(_column(count, f".status.ipAddresses.{count.lower()}", "integer") for count in ("Total", "Free", "Used", "Held")),
    _column("Ready", f"{_READY}.status"),
    _column("Message", f"{_READY}.message", wide=True),
]


def _definition(
    resource: Resource[KubeObject],
    columns: Sequence[Json],
    labels: Mapping[str, str],
    schema: Json | None = None,
    category: str = "cluster-api",
    short_names: Sequence[str] = (),
) -> Json:
    schema = schema or schema_of(resource.model)
    version = {
        "name": resource.version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": schema},
        "additionalPrinterColumns": [*columns, _column("Age", ".metadata.creationTimestamp", "date")],
    }
    if "status" in schema["properties"]:
        version["subresources"] = {"status": {}}
    names = {
        "kind": resource.kind,
        "listKind": f"{resource.kind}List",
        "plural": resource.plural,
        "singular": resource.kind.lower(),
        "categories": [category],
    } | ({"shortNames": list(short_names)} if short_names else {})
    return DEFINITIONS.manifest(
        {"name": resource.qualified_name} | ({"labels": dict(labels)} if labels else {}),
        spec={
            "group": resource.group,
            "scope": "Namespaced" if resource.namespaced else "Cluster",
            "names": names,
            "versions": [version],
        },
    )


def record_crd() -> Json:
    """Return the CRD of AddressRecord. It lacks clusterctl's label on purpose: records are rebuilt, not moved."""
    columns = [
        _column("Address", ".spec.assignment.address"),
        _column("State", ".spec.state"),
        _column("Namespace", ".spec.claim.namespace"),
        _column("Claim", ".spec.claim.name"),
        _column("Pool", ".spec.pool.name"),
        _column("Network", ".spec.network", wide=True),
        _column("Until", ".spec.until", wide=True),
    ]
    schema = schema_of(RECORDS.model)
    # Nobody shares a record's fields. The API server then need not list who wrote each, at every bind.
    schema["properties"]["spec"]["x-kubernetes-map-type"] = "atomic"
    records = _definition(RECORDS, columns, {}, schema, category="moorage")
    records["spec"]["versions"][0]["selectableFields"] = [
        {"jsonPath": path} for path in (".spec.state", ".spec.pool.name", ".spec.claim.name", f".{BY_ADDRESS}")
    ]
    return records


def history_crd() -> Json:
    """Return the CRD of AddressHistory. It does not move, since each cluster answers for its own time."""
    columns = [_column("Intervals", ".spec.count", "integer"), _column("Until", ".spec.until")]
    return _definition(HISTORIES, columns, {}, category="moorage")


def range_crds() -> list[Json]:
    """Return the CRDs that say what this very cluster may give. Neither has clusterctl's label, so neither moves."""
    place = [_column("Range", ".spec.range"), _column("Network", ".spec.network")]
    state = [_column("Ready", f"{_READY}.status"), _column("Message", f"{_READY}.message", wide=True)]
    supply = [_column("From", ".spec.from.name")]
    supply += [_column(count, f".status.{count.lower()}", "integer") for count in ("Shares", "Free", "Waiting")]
    supply.append(_column("Reason", f"{_READY}.reason"))
    carrier = [_column(part, f".spec.carrier.{part.lower()}") for part in ("Kind", "Namespace")]
    return [
        _definition(SHARED_RANGES, [*place, *supply, *state], {}, category="moorage"),
        _definition(HANDOVERS, [*place, *carrier, _column("Carrier", ".spec.carrier.name")], {}, category="moorage"),
    ]


def reservation_crd() -> Json:
    """Return the CRD of AddressReservation. clusterctl copies each one, as it does a global pool."""
    columns = [_column("Network", ".spec.network"), _column("First", ".spec.entries[0].addresses")]
    return _definition(RESERVATIONS, columns, _MOVED_WITH_ALL_IT_OWNS, category="moorage")


def address_set_crds() -> list[Json]:
    state = [_column("Ready", f"{_READY}.status"), _column("Message", f"{_READY}.message", wide=True)]
    set_columns = [_column("Address", ".status.addresses[0].address"), _column("Secret", ".spec.secretName")]
    set_schema = schema_of(SETS.model)
    prefix = "(has({0}.claimPrefix) ? {0}.claimPrefix : '')"
    set_schema["properties"]["spec"][_RULES] = [
        {"rule": f"{prefix.format('self')} == {prefix.format('oldSelf')}", "message": "claimPrefix cannot be changed"},
        {
            "rule": "!has(oldSelf.secretName) || (has(self.secretName) && self.secretName == oldSelf.secretName)",
            "message": "secretName cannot be changed once it is set",
        },
    ]
    counts = [
        _column(title, f".status.{field}", "integer")
        for title, field in (("Selected", "selected"), ("Sets ready", "ready"))
    ]
    template_schema = schema_of(TEMPLATES.model)
    template_schema["properties"]["spec"]["properties"]["target"][_RULES] = [
        {"rule": "self.kind == oldSelf.kind", "message": "kind cannot be changed"}
    ]
    return [
        _definition(
            SETS, [*set_columns, _column("Reason", f"{_READY}.reason"), *state], _MOVED_WITH_ALL_IT_OWNS, set_schema
        ),
        _definition(
            TEMPLATES,
            [_column("Target", ".spec.target.kind"), *counts, *state],
            _MOVED_WITH_ALL_IT_OWNS,
            template_schema,
        ),
    ]


def group_crd() -> Json:
    columns = [_column(count, f".status.{count.lower()}", "integer") for count in ("Used", "Waiting")]
    columns += [_column("Ready", f"{_READY}.status"), _column("Message", f"{_READY}.message", wide=True)]
    return _definition(GROUPS, columns, _MOVED_WITH_ALL_IT_OWNS)


def outside_pool_crd(resource: Resource[KubeObject], spec_type: type) -> Json:
    """Return the CRD of a backend's pool. Its status has no total, which only the outside system knows."""
    schema = schema_of(resource.model)
    spec = schema["properties"]["spec"] = part_schema(spec_type)
    schema["description"] = spec.pop("description", schema["description"])
    for unknown in ("total", "free", "outOfRange"):
        del schema["properties"]["status"]["properties"]["ipAddresses"]["properties"][unknown]
    columns = [column for column in _USAGE if column["name"] not in ("Total", "Free")]
    return _definition(resource, columns, _MOVED_WITH_ALL_IT_OWNS, schema)


def served_crds() -> list[Json]:
    """Return the CRDs of the kinds that Moorage serves in place of other providers."""
    entries = {
        in_cluster.IP_POOLS: "Addresses",
        in_cluster.GLOBAL_IP_POOLS: "Addresses",
        in_cluster.PREFIX_POOLS: "Prefixes",
        in_cluster.GLOBAL_PREFIX_POOLS: "Prefixes",
    }
    in_cluster_crds = [
        _definition(resource, [_column(title, f".spec.{title.lower()}"), *_USAGE], _MOVED_WITH_ALL_IT_OWNS)
        for resource, title in entries.items()
    ]
    pool = _column("Pool", ".spec.pool.name")
    return [
        *in_cluster_crds,
        _definition(
            metal3.POOLS,
            [_column("Cluster", ".spec.clusterName"), *_USAGE],
            _MOVED_WITH_ALL_IT_OWNS,
            short_names=_metal3_names("ipp", "ippool", "ippools"),
        ),
        _definition(
            metal3.CLAIMS,
            [pool, _column("Address", ".status.address.name"), _column("Error", ".status.errorMessage")],
            _SEEN_BY_CLUSTERCTL,
            _with_fixed_spec(metal3.CLAIMS),
            short_names=_metal3_names("ipc", "ipclaim", "ipclaims"),
        ),
        _definition(
            metal3.ADDRESSES,
            [_column("Address", ".spec.address"), _column("Claim", ".spec.claim.name"), pool],
            _SEEN_BY_CLUSTERCTL,
            _with_fixed_spec(metal3.ADDRESSES, "address"),
            category="metal3",
            short_names=_metal3_names("ipa", "ipaddress", "ipaddresses"),
        ),
    ]


def _metal3_names(short: str, singular: str, plural: str) -> list[str]:
    """The short names that Metal3's users type."""
    return [short, *(maker + name for maker in ("m3", "metal3") for name in (short, singular, plural))]


def stand_in_crds(version: str = cluster_api.VERSIONS[0]) -> list[Json]:
    """Small substitutes for the CRDs that Cluster API and Metal3 install. For sandboxes only."""
    position = cluster_api.VERSIONS.index(version)
    # The columns of Cluster API's own, so that kubectl shows what it would on a real cluster.
    pool = [_column("Pool Name", ".spec.poolRef.name"), _column("Pool Kind", ".spec.poolRef.kind")]
    claim_schema = _with_fixed_spec(cluster_api.CLAIMS[position])
    if version != "v1beta1":
        claim_schema["properties"]["status"]["minProperties"] = 1  # as in Cluster API's own
    return [
        _definition(cluster_api.CLAIMS[position], pool, _SEEN_BY_CLUSTERCTL, claim_schema),
        _definition(
            cluster_api.ADDRESSES[position],
            [_column("Address", ".spec.address"), *pool],
            _SEEN_BY_CLUSTERCTL,
            _with_fixed_spec(cluster_api.ADDRESSES[position]),
        ),
        free_form_crd(CLUSTERS[position], [_column("Paused", ".spec.paused", "boolean")]),
        free_form_crd(MACHINES[position], [_column("Cluster", ".spec.clusterName")]),
        free_form_crd(HOSTS, [_column("Network", ".spec.networkData.name")], _MOVED_WITH_ALL_IT_OWNS),
        *map(free_form_crd, metal3_data.STAND_INS),
    ]


def dns_endpoint_stand_in() -> Json:
    """Return a substitute for the CRD that external-dns installs. For sandboxes only."""
    definition = free_form_crd(DNS_ENDPOINTS, labels={})
    definition["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
    return definition


def free_form_crd(
    resource: Resource[KubeObject], columns: Sequence[Json] = (), labels: Mapping[str, str] = _SEEN_BY_CLUSTERCTL
) -> Json:
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return _definition(
        resource, columns, labels, {"type": "object", "properties": {"spec": anything, "status": anything}}
    )


def _with_fixed_spec(resource: Resource[KubeObject], field: str = "") -> Json:
    """Return a schema that forbids changes to the spec, or to one field of it, as the kind's own webhook does."""
    schema = schema_of(resource.model)
    part = field and f".{field}"
    rule = {"rule": f"self{part} == oldSelf{part}", "message": f"spec{part} cannot be changed"}
    schema["properties"]["spec"][_RULES] = [rule]
    return schema
