"""Objects as kubectl prints them, and the commands that read them from files."""

import json

from typer.testing import CliRunner

from moorage.cli.main import app

IPAM = "ipam.cluster.x-k8s.io"
OWN = "ipam.moorage.dev/v1alpha1"
CLUSTER_API = "cluster.x-k8s.io/v1beta2"
LONG_AGO = "2020-01-01T00:00:00Z"


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def as_json(*arguments, stdin=None):
    return json.loads(run(*arguments, "-o", "json", stdin=stdin).stdout)


def saved(api_version, kind, name, owners=(), **fields):
    metadata = {
        "name": name,
        "namespace": "site-a",
        "uid": f"{kind}-{name}",
        "resourceVersion": "7",
        "creationTimestamp": LONG_AGO,
    }
    if owners:
        metadata["ownerReferences"] = [
            {key: each[key] for key in ("apiVersion", "kind")} | {key: each["metadata"][key] for key in ("name", "uid")}
            for each in owners
        ]
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata | fields.pop("metadata", {}), **fields}


def pool(name="pool", addresses=("10.0.0.0/24",), prefix=24, metadata=None, **spec):
    spec = {"addresses": list(addresses), "prefix": prefix, **spec}
    return saved(f"{IPAM}/v1alpha2", "InClusterIPPool", name, spec=spec, metadata=metadata or {})


def bound(name, source, address, owners=()):
    """A claim and its address."""
    reference = {"apiGroup": IPAM, "kind": source["kind"], "name": source["metadata"]["name"]}
    claim = saved(
        f"{IPAM}/v1beta2",
        "IPAddressClaim",
        name,
        owners,
        spec={"poolRef": reference},
        status={"addressRef": {"name": name}},
    )
    spec = {
        "address": address,
        "prefix": source["spec"].get("prefix", 64),
        "poolRef": reference,
        "claimRef": {"name": name},
    }
    return [claim, saved(f"{IPAM}/v1beta2", "IPAddress", name, [claim, source], spec=spec)]


def global_pool(name="lan", addresses=("10.0.0.0/24",), metadata=None, **spec):
    metadata = {"namespace": ""} | (metadata or {})
    return pool(name, addresses, metadata=metadata, **spec) | {"kind": "GlobalInClusterIPPool"}


def block(name, source, cidr, **metadata):
    """A claim for a block, and its address."""
    first, length = cidr.split("/")
    claim, address = bound(name, source, first)
    asks = {"ipam.moorage.dev/prefix-length": length}
    claim = changed(claim, **metadata | {"annotations": asks | metadata.get("annotations", {})})
    return [claim, changed(address, annotations=asks) | {"spec": address["spec"] | {"prefix": int(length)}}]


def share(source, cidr, to="edge"):
    """A share's claim and address at its home. The other cluster's kube-system has its name as the UID."""
    marks = {"labels": {"ipam.moorage.dev/share-of": to}, "annotations": {"ipam.moorage.dev/shared-with": to}}
    return block(f"moorage-share-{to}-{cidr.replace('/', '-')}", source, cidr, **marks)


def shared_range(addresses="10.0.0.0/24", name="lan", **spec):
    return saved(OWN, "SharedRange", name, spec={"range": addresses, **spec}, metadata={"namespace": ""})


def reservation(*entries, name="office", **spec):
    """Each entry is its addresses, and then perhaps a name and a description."""
    written = [dict(zip(("addresses", "name", "description"), entry, strict=False)) for entry in entries]
    return saved(OWN, "AddressReservation", name, spec={"entries": written, **spec}, metadata={"namespace": ""})


def record(name, source, address, state, namespace="site-a", network="default", **metadata):
    """The record of an address or a block, for the claim of this name."""
    first, _, length = address.partition("/")
    group, pool_metadata = source["apiVersion"].partition("/")[0], source["metadata"]
    spec = {
        "network": network,
        "assignment": {"addressName": name, "address": first, "prefix": int(length or 24), "isBlock": bool(length)},
        "claim": {"kind": "IPAddressClaim", "namespace": namespace, "name": name, "uid": f"IPAddressClaim-{name}"},
        "pool": {"apiGroup": group, "kind": source["kind"]}
        | {key: pool_metadata[key] for key in ("namespace", "name")},
        "state": state,
    }
    own_name = f"{network}.{address.replace('.', '-').replace('/', '-p')}"
    return saved(OWN, "AddressRecord", own_name, spec=spec, metadata={"namespace": ""} | metadata)


def leak(name, source, address):
    _, left = bound(name, source, address)
    del left["metadata"]["ownerReferences"][0]
    return left


def cluster(name="edge", endpoint="", namespace="site-a"):
    spec = {"controlPlaneEndpoint": {"host": endpoint, "port": 6443}}
    return saved(CLUSTER_API, "Cluster", name, spec=spec, metadata={"namespace": namespace})


def machine(name, *addresses, of="edge", kind="VSphereMachine", metadata=None):
    """A Machine that reports these addresses. Its infrastructure machine has another name."""
    spec = {"clusterName": of, "infrastructureRef": {"kind": kind, "name": f"{name}-infra"}}
    status = {"addresses": [{"type": "InternalIP", "address": each} for each in (name, *addresses)]}
    return saved(CLUSTER_API, "Machine", name, spec=spec, status=status, metadata=metadata or {})


def namespace_with(name, labels):
    return saved("v1", "Namespace", name, metadata={"namespace": "", "labels": labels})


def pinned(name, network):
    return namespace_with(name, {"ipam.moorage.dev/network": network})


def served(source, network="default"):
    """The pool as it is once Moorage serves it."""
    stamp = json.dumps({"network": network, "uid": source["metadata"]["uid"]})
    return changed(source, annotations=source["metadata"].get("annotations", {}) | {"ipam.moorage.dev/stamp": stamp})


def changed(each, **metadata):
    return each | {"metadata": each["metadata"] | metadata}


def on(objects, *arguments, read=run):
    return read(*arguments, "--from", "-", stdin=json.dumps(listed(objects)))


def listed(objects):
    return {"apiVersion": "v1", "kind": "List", "items": objects, "metadata": {"resourceVersion": ""}}
