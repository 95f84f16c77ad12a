"""How long `moorage doctor --from` takes, against parsing the same file with Python's json module.

Each figure is the CPU time of a whole process, start-up included, and the median of runs taken in turn.
"""

import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SIZES = (10_000, 100_000)
POOLS = 20
LEAKED_ONE_IN = 1000
_IPAM = "ipam.cluster.x-k8s.io"
_PARSE = "import json, sys; json.load(open(sys.argv[1]))"

Json = dict[str, Any]


def objects(addresses: int) -> Iterator[Json]:
    """What the in-cluster provider leaves: a claim for each address, scattered over each pool, and a few leaks."""
    dice = random.Random(1)

    def made(version: str, kind: str, name: str, finalizer: str, owners: list[Json], **fields: Any) -> Json:
        metadata = {
            "creationTimestamp": "2025-01-01T00:00:00Z",
            "finalizers": [f"{_IPAM}/{finalizer}"],
            "generation": 1,
            "labels": {"cluster.x-k8s.io/cluster-name": "edge"},
            "name": name,
            "namespace": "site",
            "ownerReferences": owners,
            "resourceVersion": str(dice.getrandbits(24)),
            "uid": str(uuid.UUID(int=dice.getrandbits(128))),
        }
        return {"apiVersion": f"{_IPAM}/{version}", "kind": kind, "metadata": metadata, **fields}

    def owner(each: Json) -> Json:
        identity = {key: each["metadata"][key] for key in ("name", "uid")}
        return {"apiVersion": each["apiVersion"], "blockOwnerDeletion": True, "kind": each["kind"], **identity}

    for number in range(POOLS):
        spec = {"addresses": [f"10.{number}.0.0/16"], "gateway": f"10.{number}.0.1", "prefix": 16}
        yield (pool := made("v1alpha2", "InClusterIPPool", f"pool-{number}", "ProtectPool", [], spec=spec))
        reference = {"apiGroup": _IPAM, "kind": pool["kind"], "name": f"pool-{number}"}
        for index, host in enumerate(dice.sample(range(2, 65535), addresses // POOLS)):
            name, owners = f"machine-{number}-{host}", [owner(pool)]
            if (number * (addresses // POOLS) + index) % LEAKED_ONE_IN:
                machine = {
                    "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
                    "kind": "VSphereVM",
                    "name": name,
                    "uid": name,
                }
                status = {"addressRef": {"name": name}}
                yield (
                    claim := made(
                        "v1beta2",
                        "IPAddressClaim",
                        name,
                        "ReleaseAddress",
                        [machine],
                        spec={"poolRef": reference},
                        status=status,
                    )
                )
                owners.append(owner(claim))
            given = {"address": f"10.{number}.{host >> 8}.{host & 255}", "gateway": spec["gateway"], "prefix": 16}
            yield made(
                "v1beta2",
                "IPAddress",
                name,
                "ProtectAddress",
                owners,
                spec=given | {"claimRef": {"name": name}, "poolRef": reference},
            )


def timed(*arguments: str) -> tuple[float, bytes]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run([sys.executable, *arguments], stdout=subprocess.PIPE).stdout
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, output


def measure(addresses: int, path: Path, runs: int) -> float:
    path.write_text(json.dumps({"apiVersion": "v1", "items": list(objects(addresses)), "kind": "List"}, indent=4))
    parsing, auditing = [], []
    for _ in range(runs):
        parsing.append(timed("-c", _PARSE, str(path))[0])
        seconds, report = timed("-m", "moorage", "doctor", "--from", str(path), "-o", "json")
        auditing.append(seconds)
        if (found := len(json.loads(report)["findings"])) != addresses // LEAKED_ONE_IN:
            sys.exit(f"doctor reported {found} findings for {addresses // LEAKED_ONE_IN} leaks")
    parse, audit = statistics.median(parsing), statistics.median(auditing)
    size = path.stat().st_size / 2**20
    print(
        f"{addresses:,} addresses, {size:.0f} MiB: json {parse:.2f} s, doctor {audit:.2f} s, {audit / parse:.1f} times"
    )
    return audit


def main(runs: int) -> None:
    with tempfile.TemporaryDirectory(prefix="moorage-") as directory:
        small, large = (measure(size, Path(directory, "dump.json"), runs) for size in SIZES)
    start = statistics.median(timed("-m", "moorage", "--version")[0] for _ in range(runs))
    growth = (
        f"{large / small:.1f} times, or {(large - start) / (small - start):.1f} without the {start:.2f} s of start-up"
    )
    print(f"{SIZES[1] // SIZES[0]} times the input costs {growth}")
