"""Objects as kubectl prints them, and the commands that read them from files."""

import json

from typer.testing import CliRunner

from moorage.cli.main import app

IPAM = "ipam.cluster.x-k8s.io"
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


def leak(name, source, address):
    _, left = bound(name, source, address)
    del left["metadata"]["ownerReferences"][0]
    return left


def listed(objects):
    return {"apiVersion": "v1", "kind": "List", "items": objects, "metadata": {"resourceVersion": ""}}
