"""What the operator's watch on Machines costs in memory.

Each Machine has two addresses in a pool. Memory is read before and after they are created, and after a restart.
"""

import json
import uuid
from ipaddress import IPv4Address
from statistics import median
from typing import NamedTuple

from benchmarks import table
from benchmarks.bare import ADDRESSES, IPAM, Bare, Json
from benchmarks.binding import single
from benchmarks.rig import Rig, Subject, megabytes
from moorage.api.clusters import MACHINES
from moorage.api.crds import free_form_crd
from moorage.base.failure import Failure
from moorage.sandbox.user import in_parallel
from moorage.sandbox.waiting import until

MOST = 30_000
"""So many fit in the pool."""

_TARGET_MB, _TARGET_MACHINES = 20, 5000
_GROUP = MACHINES[0].group
_PATH = MACHINES[0].path("default")
_POOL = f"/apis/{IPAM}/v1alpha2/namespaces/default/inclusterippools/nodes"
_FIRST_ADDRESS = IPv4Address("10.1.0.2")
_PER_DEPLOYMENT, _PER_CLUSTER = 10, 50
_VERSION = "v1.34.1"
_CONDITIONS = {
    "Available": ("True", "Available"),
    "Ready": ("True", "Ready"),
    "UpToDate": ("True", "UpToDate"),
    "BootstrapConfigReady": ("True", "Ready"),
    "InfrastructureReady": ("True", "Ready"),
    "NodeHealthy": ("True", "NodeHealthy"),
    "NodeReady": ("True", "NodeReady"),
    "HealthCheckSucceeded": ("True", "HealthCheckSucceeded"),
    "Updating": ("False", "NotUpdating"),
    "Paused": ("False", "NotPaused"),
    "Deleting": ("False", "NotDeleting"),
}
_DEPRECATED_CONDITIONS = ("Ready", "BootstrapReady", "HealthCheckSucceeded", "InfrastructureReady", "NodeHealthy")


class Memory(NamedTuple):
    """The operator's resident set, in MB."""

    without: float
    watched: float
    listed: float


def _uuid(*of: object) -> uuid.UUID:
    return uuid.uuid5(uuid.NAMESPACE_OID, repr(of))


def machine(number: int) -> Json:
    """Return a running worker of a MachineDeployment on vSphere, as Cluster API v1beta2 stores it."""
    cluster = f"workload-prod-{number // _PER_CLUSTER:03}"
    deployment = f"{cluster}-md-{number % _PER_CLUSTER // _PER_DEPLOYMENT}"
    suffix = _uuid(deployment).hex[:5]
    machine_set, name = f"{deployment}-{suffix}", f"{deployment}-{suffix}-{number:05}"
    owner = {"apiVersion": MACHINES[0].api_version, "kind": "MachineSet", "name": machine_set}
    metadata = {
        "name": name,
        "labels": {
            f"{_GROUP}/cluster-name": cluster,
            f"{_GROUP}/deployment-name": deployment,
            f"{_GROUP}/set-name": machine_set,
            "machine-template-hash": f"{_uuid(machine_set).int % 10**10}-{suffix}",
            "node-role.kubernetes.io/worker": "",
        },
        "annotations": {
            f"{_GROUP}/annotations-from-machine": "",
            f"{_GROUP}/labels-from-machine": "node-role.kubernetes.io/worker",
        },
        "finalizers": [f"machine.{_GROUP}"],
        "ownerReferences": [owner | {"uid": str(_uuid(machine_set)), "controller": True, "blockOwnerDeletion": True}],
    }
    spec = {
        "clusterName": cluster,
        "version": _VERSION,
        "providerID": f"vsphere://{_uuid(name)}",
        "failureDomain": f"zone-{number % 3}",
        "bootstrap": {
            "configRef": {"apiGroup": f"bootstrap.{_GROUP}", "kind": "KubeadmConfig", "name": name},
            "dataSecretName": name,
        },
        "infrastructureRef": {"apiGroup": f"infrastructure.{_GROUP}", "kind": "VSphereMachine", "name": name},
        "deletion": {"nodeDeletionTimeoutSeconds": 10},
    }
    return MACHINES[0].manifest(metadata, spec=spec, status=_status(name, number))


def _status(name: str, number: int) -> Json:
    moment = f"2026-01-01T{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}Z"
    since = {"lastTransitionTime": moment}
    return {
        "phase": "Running",
        "observedGeneration": 3,
        "lastUpdated": moment,
        "initialization": {"bootstrapDataSecretCreated": True, "infrastructureProvisioned": True},
        "addresses": [
            *({"type": "ExternalIP", "address": str(_FIRST_ADDRESS + 2 * number + each)} for each in (0, 1)),
            {"type": "InternalDNS", "address": name},
            {"type": "ExternalDNS", "address": f"{name}.nodes.example.com"},
        ],
        "nodeRef": {"name": name},
        "nodeInfo": {
            "architecture": "amd64",
            "bootID": str(_uuid(name, "boot")),
            "containerRuntimeVersion": "containerd://2.1.4",
            "kernelVersion": "6.8.0-85-generic",
            "kubeProxyVersion": "",
            "kubeletVersion": _VERSION,
            "machineID": _uuid(name, "machine").hex,
            "operatingSystem": "linux",
            "osImage": "Ubuntu 24.04.3 LTS",
            "systemUUID": str(_uuid(name)),
        },
        "conditions": [
            since | {"type": kind, "status": status, "reason": reason, "message": "", "observedGeneration": 3}
            for kind, (status, reason) in _CONDITIONS.items()
        ],
        "deprecated": {
            "v1beta1": {"conditions": [since | {"type": kind, "status": "True"} for kind in _DEPRECATED_CONDITIONS]}
        },
    }


def _definition() -> Json:
    """Return the sandbox's CRD with conditions keyed by type, as upstream's are, so that managedFields lists each."""
    definition = free_form_crd(MACHINES[0])
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    conditions = {
        "type": "array",
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
        "items": anything | {"required": ["type"], "properties": {"type": {"type": "string"}}},
    }
    (version,) = definition["spec"]["versions"]
    version["subresources"] = {"status": {}}
    version["schema"]["openAPIV3Schema"]["properties"]["status"] = anything | {"properties": {"conditions": conditions}}
    return definition


async def _create(bare: Bare, number: int) -> int:
    """Create a Machine and then write its status. Return its size in bytes, as the API server serves it."""
    made = machine(number)
    status, name = made.pop("status"), made["metadata"]["name"]
    await bare.send("POST", f"{_PATH}?fieldManager=capi-machineset", made)
    return len(await bare.send("PATCH", f"{_PATH}/{name}/status?fieldManager=manager", {"status": status}))


async def _addresses_not_free(bare: Bare) -> int:
    counts = json.loads(await bare.send("GET", _POOL)).get("status", {}).get("ipAddresses", {})
    return int(counts.get("total", 0) - counts.get("free", 0))


async def _run(count: int) -> tuple[Memory, float]:
    """Return the operator's memory, and the median size of a Machine. Fail unless it keeps their addresses."""
    async with Rig.fresh(Subject()) as rig:
        if rig.plane.garbage_collector:
            rig.plane.garbage_collector.kill()  # the Machines' MachineSets do not exist
            rig.plane.garbage_collector = None
        await rig.plane.install([_definition()])
        pool, other_pool = await rig.pool("nodes", 1), await rig.pool("other", 2)

        async def all_are_kept() -> bool:
            return await _addresses_not_free(rig.bare) == 2 * count

        async with rig.onlooker() as onlooker, rig.provider() as process:
            await single(rig, onlooker, "first", other_pool)
            await rig.quiet(process)
            without = megabytes(process)
            sizes = await in_parallel((_create(rig.bare, number) for number in range(count)), 8)
            await until(all_are_kept, "the pool to count the Machines' addresses", 300)
            await rig.quiet(process)
            watched = megabytes(process)
        async with rig.onlooker() as onlooker, rig.provider() as process:
            await single(rig, onlooker, "after-restart", pool)
            await rig.quiet(process)
            listed = megabytes(process)
        (given,) = (
            each["spec"]["address"]
            for each in json.loads(await rig.bare.send("GET", ADDRESSES))["items"]
            if each["spec"]["claimRef"]["name"] == "after-restart"
        )
        if IPv4Address(given) < _FIRST_ADDRESS + 2 * count:
            raise Failure(f"a claim got {given}, which a Machine has")
    return Memory(without, watched, listed), median(sizes)


async def measure(count: int, runs: int) -> None:
    memory, sizes = zip(*[await _run(count) for _ in range(runs)], strict=True)
    table.row("Size of a Machine", f"{median(sizes):,.0f} bytes of JSON")
    table.row("Memory with no Machine", table.spread([each.without for each in memory], " MB"))
    for how, added in {
        "that arrive through the watch": [each.watched - each.without for each in memory],
        "that are listed at the start": [each.listed - each.without for each in memory],
    }.items():
        target, met = (f"{_TARGET_MB} MB", median(added) <= _TARGET_MB) if count == _TARGET_MACHINES else ("", None)
        table.row(f"Memory added by {count:,} Machines {how}", table.spread(added, " MB"), target, met)
