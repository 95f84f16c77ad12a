"""Random objects of each kind that `check` validates: a valid one, with a few edits near the edges of the rules."""

import copy
import math

from moorage.install.components import Choices, components
from tests.support.installation import crds_of_other_projects
from tests.support.saved import IPAM, OWN

METAL3 = "ipam.metal3.io/v1alpha1"
_POOL = {"apiGroup": IPAM, "kind": "InClusterIPPool", "name": "lan"}
_PLACED = _POOL | {"namespace": "default"}
_SECRET = {"credentialsRef": {"name": "login"}}
_ROUTE = {"to": "10.9.0.0/16", "via": "10.0.0.1", "metric": 5}
_CONTENT = {
    "addresses": [{"name": "lan", "poolRef": _POOL, "interface": "bond0", "routes": [_ROUTE]}],
    "links": [{"name": "bond0", "mtu": 9000, "bond": {"links": ["eth0", "eth1"], "mode": "802.3ad"}}],
}
_SELECTOR = {"matchLabels": {"a": "b"}, "matchExpressions": [{"key": "c", "operator": "In", "values": ["d"]}]}
_ADDRESSES = {"addresses": ["10.0.0.8/29", "10.0.0.20-10.0.0.29"], "prefix": 24, "gateway": "10.0.0.1"}
_IN_CLUSTER = {
    ("v1alpha2", "InClusterIPPool"): _ADDRESSES,
    ("v1alpha1", "InClusterIPPool"): {"subnet": "10.0.0.0/24", "start": "10.0.0.5", "prefix": 24},
    ("v1alpha2", "InClusterPrefixPool"): {"prefixes": ["fd00::/48"], "allocationPrefixLength": 64, "gateway": "fd00::"},
}
_CLUSTER_API = {
    "IPAddressClaim": {"poolRef": _POOL},
    "IPAddress": {"address": "10.0.0.9", "prefix": 24, "poolRef": _POOL, "claimRef": {"name": "a"}},
}
SPECS = {
    **{
        (f"{IPAM}/{version}", scope + kind): spec
        for (version, kind), spec in _IN_CLUSTER.items()
        for scope in ("", "Global")
    },
    **{(f"{IPAM}/{version}", kind): spec for kind, spec in _CLUSTER_API.items() for version in ("v1beta1", "v1beta2")},
    (METAL3, "IPPool"): {"namePrefix": "a", "prefix": 24, "pools": [{"start": "10.0.0.5", "end": "10.0.0.50"}]},
    (METAL3, "IPClaim"): {"pool": {"name": "lan"}},
    (METAL3, "IPAddress"): {"address": "10.0.0.9", "prefix": 24, "pool": {"name": "lan"}, "claim": {"name": "a"}},
    (OWN, "NetBoxPool"): _SECRET
    | {"prefix": "10.0.0.0/24", "tags": ["a"], "excludedAddresses": ["10.0.0.9"], "subnetPrefixLength": 22},
    (OWN, "NeutronFloatingIPPool"): {"identityRef": {"name": "login", "cloudName": "a"}, "maxIPs": 24},
    (OWN, "RemotePool"): _SECRET | {"namespace": "edge", "poolRef": _POOL},
    (OWN, "AddressSet"): _CONTENT,
    (OWN, "AddressSetTemplate"): {"template": _CONTENT, "target": {"kind": "Machine", "selector": _SELECTOR}},
    (OWN, "AddressPoolGroup"): {"pools": [{"poolRef": _POOL, "selector": _SELECTOR}]},
    (OWN, "SharedRange"): {"range": "10.0.0.0/24", "shares": ["10.0.0.16/28"]},
    (OWN, "AddressReservation"): {
        "entries": [{"addresses": "10.0.0.3", "name": "nas"}, {"addresses": "10.0.0.100 - 10.0.0.199"}],
    },
    (OWN, "AddressRecord"): {
        "network": "default",
        "assignment": {"addressName": "a", "address": "10.0.0.9", "prefix": 24},
        "claim": {"kind": "IPAddressClaim", "namespace": "default", "name": "a", "uid": "1"},
        "pool": _PLACED,
        "state": "Bound",
        "until": "2030-01-01T00:00:00Z",
    },
    (OWN, "RangeHandover"): {
        "network": "default",
        "range": "10.0.0.0/24",
        "pool": _PLACED,
        "carrier": _PLACED | {"uid": "1"},
        "installation": "1",
    },
}
_SCHEMAS = {
    (crd["spec"]["group"], crd["spec"]["names"]["kind"], version["name"]): version["schema"]["openAPIV3Schema"]
    for crd in (*components(Choices()), *crds_of_other_projects())
    if crd["kind"] == "CustomResourceDefinition"
    for version in crd["spec"]["versions"]
}

_TIMES = ["2030-01-01T00:00:00Z", "2030-01-01T00:00:00.5+02:00", "2030-02-30T00:00:00Z", "2030-01-01", "soon"]
_WORDS = ["a", "A_b.c", "24", "1.5", "yes", "n", "null", "a-", "-a", "a b", "a,b", "a/b", "é", "a\n", "", "a" * 63]
_TEXTS = [*_WORDS, "a" * 64, "10.0.0.7", "10.0.0.100/28", "fd00::", "1:2:3:4:5:6:7:8", "eth0", "02:00:00:00:00:01"]
_KEYS = [*_WORDS, "a" * 64, "a.b/c", "A.b/c", "a..b/c", "/a", "a/", "a/b/c", f"{'a' * 253}/b", f"{'a' * 254}/b"]
_NOTES = [*_TEXTS, "it's 🛶\x7f\x85", "http://a/b?c", "a: b # c", "\\'", "a\n---\nb\n", "10m", None, 5]
_OTHERS = [None, True, 0, 1.5, "a", "24", [], [None], ["a"], {}, {"a": "b"}, [{}], [{"a": 1}]]
_OWNER = {"apiVersion": "a.b/v1", "kind": "A", "name": "a", "uid": "1"}
_OWNER_EDITS = [
    *({field: value} for field in _OWNER for value in ("", None, 1, "a/b/c", "a/")),
    *[{"controller": True}, {"controller": True, "uid": "2"}, {"blockOwnerDeletion": False}] * 5,
    {"controller": "true"},
    {"apiVersion": "v1", "kind": "Event"},
    {"namespace": "a"},
]


def random_object(random, name, api_version, kind):
    """Return an object whose name begins with `name`, unless it has none."""
    each = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": SPECS[api_version, kind]}
    each = copy.deepcopy(each)
    group, _, version = api_version.partition("/")
    fields = (_SCHEMAS.get((group, kind, version)) or _SCHEMAS[group, kind, "v1beta2"])["properties"]
    for _ in range(random.choice([0, 1, 1, 1, 1, 2])):
        if (choice := random.random()) < 0.4:
            each["metadata"] |= copy.deepcopy(_metadata(random, name))
        elif choice < 0.95:
            part = "spec" if choice < 0.87 else "status"
            each[part] = _edited(random, each.get(part), fields.get(part, {}))
        else:
            edits = [{"apiVersion": f"{group}/v3"}, {"apiVersion": group}, {"spec": None}, {"data": {"a": "b"}}]
            each |= random.choice(edits)
    return each


def _metadata(random, name):
    pick = random.choice

    def some(make):
        return [make() for _ in range(pick([1, 1, 2]))]

    ends = ["", ".a", "-", ".", "..a", "_a", "A", "/a", " ", "é", "a" * (253 - len(name)), "a" * (254 - len(name))]
    settings = [f"ipam.moorage.dev/{each}" for each in ("reuse-delay", "draining", "max-per-namespace", "network")]
    return pick(
        [
            {"name": name + pick(ends)},
            {"generateName": pick([*_WORDS, "a.", "a.-", "a_-", "a" * 254])},
            {"namespace": pick(["default", "site-a", "", "a.b", "A", "a" * 64, 1])},
            {"labels": {pick(_KEYS): "a"}},
            {"labels": dict(some(lambda: (pick(["a", "b.c/d", settings[-1]]), pick([*_TEXTS, None, 5]))))},
            {"annotations": {pick(_KEYS): "a"}},
            {"annotations": dict(some(lambda: (pick(["a", "b", "c", *settings]), pick(_NOTES))))},
            {"annotations": {"a": pick(["a" * 100_000, "é" * 131_073])}},
            {"finalizers": some(lambda: pick([pick(_KEYS), "a.b/c", "orphan", "foregroundDeletion"]))},
            {"ownerReferences": some(lambda: _OWNER | pick(_OWNER_EDITS))},
            {pick(["creationTimestamp", "deletionTimestamp"]): pick([*_TIMES, None])},
            {pick(["generation", "deletionGracePeriodSeconds", "uid", "selfLink"]): pick([1, -1, "a", 1.5])},
            {"managedFields": [pick([{"manager": "a"}, {"manager": 1}, {"time": pick(_TIMES)}, {"owner": "a"}])]},
            {pick(["labels", "annotations", "finalizers", "ownerReferences", "label", "clusterName"]): pick(_OTHERS)},
        ]
    )


def _edited(random, value, schema):
    """Return the value with one edit, somewhere within it."""
    if random.random() < 0.06 and "format" not in schema:  # the API server takes an empty list for a time
        return copy.deepcopy(random.choice(_OTHERS))
    if "properties" in schema:
        value = value if isinstance(value, dict) else {}
        name = random.choice([*schema["properties"], *value, *value, "unknown"])
        if name in value and random.random() < 0.1:
            return {key: child for key, child in value.items() if key != name}
        return value | {name: _edited(random, value.get(name), schema["properties"].get(name, {}))}
    if "items" in schema:
        first, *rest = value if isinstance(value, list) and value else [None]
        if first and random.random() < 0.15:
            return [first] * random.choice([0, 2, schema.get("maxItems", 2), schema.get("maxItems", 2) + 1])
        return [_edited(random, first, schema["items"]), *rest]
    if schema.get("type") == "object":
        return {random.choice(_KEYS): _edited(random, None, schema.get("additionalProperties", {}))}
    return random.choice(_near_the_bounds(schema))


def _near_the_bounds(schema):
    if schema.get("format") == "date-time":
        return _TIMES
    if "enum" in schema:
        return [*schema["enum"], str(schema["enum"][0]).swapcase(), ""]
    if schema.get("type") in ("integer", "number"):
        bounds = [schema.get("minimum", 0), schema.get("maximum", 1 << 31)]
        return [24, 28, 1 << 40, 10**19, math.inf, *(bound + step for bound in bounds for step in (-1, 0, 1))]
    if schema.get("type") == "boolean":
        return [True, False]
    return [*_TEXTS, *(letter * (schema.get("maxLength", 1) + step) for letter in "aé" for step in (0, 1))]
