"""What shares cost: a bind in a cluster that takes them from a distant hub, and each share at that hub.

A proxy adds the distance. The hub's memory is read just after its backlog, so it includes what the backlog itself took.
"""

import asyncio
import contextlib
import json
import time
from base64 import b64encode
from collections.abc import AsyncIterator
from statistics import median

import psutil

from benchmarks import table
from benchmarks.bare import ADDRESSES, CLAIMS, IPAM, RECORDS, Bare, Json
from benchmarks.binding import FIRST_BINDS, single
from benchmarks.rig import Rig, Subject, cpu_of, megabytes
from moorage.base.failure import Failure
from moorage.install.parts import NAMESPACE
from moorage.sandbox.credentials import ADMIN
from moorage.sandbox.processes import LOOPBACK
from moorage.sandbox.user import in_parallel
from moorage.sandbox.waiting import until

DELAY = 0.1
MOST = 4000
"""So many shares of the usual size fit in the pool."""
_OWN = "ipam.moorage.dev"
_RANGES = f"/apis/{_OWN}/v1alpha1/sharedranges"
_SPARE = 64
_BINDS = 32
"""For each pool in one turn. That is two shares' worth, so the cluster takes shares while its binds are timed."""
_TURNS = 6


@contextlib.asynccontextmanager
async def _linked(spare: int) -> AsyncIterator[tuple[Rig, Rig, psutil.Process, psutil.Process]]:
    """Yield a hub and an edge with their operators. The edge takes shares of 10.1.0.0/16, for its pool `lan`."""
    async with Rig.fresh(Subject()) as hub, Rig.fresh(Subject()) as edge, hub.delayed(DELAY) as distant:
        await hub.pool("lan", 1)
        await edge.plane.allow_secrets_in(NAMESPACE)
        secret = {"metadata": {"name": "hub"}, "stringData": {"kubeconfig": _kubeconfig(hub, distant)}}
        await edge.bare.send("POST", f"/api/v1/namespaces/{NAMESPACE}/secrets", secret)
        lan = {"apiGroup": IPAM, "kind": "InClusterIPPool", "name": "lan"}
        remote = {"credentialsRef": {"name": "hub"}, "namespace": "default", "poolRef": lan}
        await edge.bare.send(
            "POST", f"/apis/{_OWN}/v1alpha1/namespaces/{NAMESPACE}/remotepools", _own("RemotePool", remote)
        )
        parent = {"apiGroup": _OWN, "kind": "RemotePool", "namespace": NAMESPACE, "name": "hub"}
        spec = {"range": "10.1.0.0/16", "from": parent, "spare": spare}
        await edge.bare.send("POST", _RANGES, _own("SharedRange", spec))
        async with hub.provider() as at_the_hub, edge.provider(None, f"--allowed-endpoints={LOOPBACK}") as at_the_edge:
            yield hub, edge, at_the_hub, at_the_edge


def _kubeconfig(hub: Rig, server: str) -> str:
    """Return one that names no file, as a RemotePool requires."""
    credentials = hub.plane.credentials
    cluster = {"server": server, "certificate-authority-data": b64encode(credentials.certificate.read_bytes()).decode()}
    sections = {
        "clusters": [{"name": "hub", "cluster": cluster}],
        "users": [{"name": "edge", "user": {"token": credentials.token_of(ADMIN)}}],
        "contexts": [{"name": "hub", "context": {"cluster": "hub", "user": "edge"}}],
    }
    return json.dumps({"current-context": "hub", **sections})


def _own(kind: str, spec: Json) -> Json:
    return {"apiVersion": f"{_OWN}/v1alpha1", "kind": kind, "metadata": {"name": "hub"}, "spec": spec}


async def _status(edge: Rig) -> Json:
    return dict(json.loads(await edge.bare.send("GET", f"{_RANGES}/hub")).get("status", {}))


async def _stocked(edge: Rig) -> None:
    async def has_enough() -> bool:
        return bool((await _status(edge)).get("free", 0) >= _SPARE)

    await until(has_enough, "the spare addresses", 300)


async def binds(runs: int) -> None:
    """Time single claims on a pool that gives from shares and on an ordinary one, in turns, with one operator."""
    times: dict[str, list[float]] = {"lan": [], "ordinary": []}
    cpu: dict[str, list[float]] = {"lan": [], "ordinary": []}
    takes = []
    for _ in range(runs):
        async with _linked(_SPARE) as (hub, edge, at_the_hub, process), edge.onlooker() as onlooker:
            pools = {"lan": await edge.pool("lan", 1), "ordinary": await edge.pool("ordinary", 2)}
            await _stocked(edge)
            for name, pool in pools.items():
                for number in range(FIRST_BINDS):
                    await single(edge, onlooker, f"first-{name}-{number}", pool)
            waits, spent = {name: list[float]() for name in pools}, dict.fromkeys(pools, 0.0)
            for turn in range(_TURNS):
                for name, pool in pools.items():
                    await edge.quiet(process, at_the_hub)
                    before = cpu_of(process)
                    waits[name] += [await single(edge, onlooker, f"{name}-{turn}-{n}", pool) for n in range(_BINDS)]
                    await asyncio.sleep(0.5)  # until the status has counted them
                    await _stocked(edge)
                    spent[name] += cpu_of(process) - before
            for name in pools:
                times[name].append(median(waits[name]) * 1000)
                cpu[name].append(spent[name] / len(waits[name]) * 1000)
            takes.append(await _seconds_for_a_share(edge))
            await edge.require_no_duplicates()
            await hub.require_no_duplicates()
    measure = f"A bind from a share, with {DELAY * 1000:g} ms added to each request to the hub, against an ordinary one"
    table.ratio(measure, times["lan"], times["ordinary"], " ms", most=1.1)
    figure = f"{table.spread(cpu['lan'], ' ms')} against {table.spread(cpu['ordinary'], ' ms')}"
    table.row("The operator's CPU for such a bind, with its part of taking the shares", figure)
    table.row("Taking one share from that hub", table.spread(takes, " s", 2))


async def _seconds_for_a_share(edge: Rig) -> float:
    more, status = 8, await _status(edge)

    async def has_them() -> bool:
        return bool((await _status(edge))["shares"] >= status["shares"] + more)

    began = time.perf_counter()
    await edge.bare.send("PATCH", f"{_RANGES}/hub", {"spec": {"spare": status["free"] + 16 * more}})
    await until(has_them, "more shares", 300)
    return (time.perf_counter() - began) / more


async def hub_costs(count: int) -> None:
    """Give so many shares, as claims like those of a RemotePool, and then as many single addresses on another hub."""
    for noun, annotations in (
        ("share", {f"{_OWN}/prefix-length": "28", f"{_OWN}/shared-with": "edge"}),
        ("address", {}),
    ):
        async with Rig.fresh(Subject()) as rig:
            pool = await rig.pool("lan", 1)
            async with rig.onlooker() as onlooker, rig.provider() as process:
                await single(rig, onlooker, "first", await rig.pool("quiet", 2))
                await rig.quiet(process)
                memory, cpu, began = megabytes(process), cpu_of(process), time.perf_counter()
                await in_parallel(_claim(rig.bare, noun, number, pool, annotations) for number in range(count))
                await onlooker.sees(lambda: len(onlooker.bound) > count)
                seconds = time.perf_counter() - began
                await rig.quiet(process)
                memory, cpu = megabytes(process) - memory, cpu_of(process) - cpu
            stored = await _stored_bytes(rig.bare, count + 1)
        figures = (
            f"{memory * 1000 / count:.1f} KB of the operator's memory, {stored / 1000:.1f} KB in three objects, "
            f"{cpu * 1000 / count:.1f} ms of its CPU, and {count / seconds:.0f} a second"
        )
        table.row(f"Each {noun} at a hub that has {count:,}", figures)


async def _claim(bare: Bare, noun: str, number: int, pool: Json, annotations: dict[str, str]) -> None:
    token = f"{number:08}-0000-4000-8000-000000000000"
    metadata: Json = {"name": f"node-{token}"}
    if noun == "share":
        metadata = {"name": f"moorage-share-{token}", "labels": {f"{_OWN}/token": token}, "annotations": annotations}
    spec = {"poolRef": {"apiGroup": IPAM, "kind": pool["kind"], "name": pool["metadata"]["name"]}}
    await bare.send(
        "POST", CLAIMS, {"apiVersion": f"{IPAM}/v1beta2", "kind": "IPAddressClaim", "metadata": metadata, "spec": spec}
    )


async def _stored_bytes(bare: Bare, count: int) -> float:
    """Return the JSON of a claim, its IPAddress and its record, which is what etcd keeps of them without history."""
    total = 0
    for path in (CLAIMS, ADDRESSES, RECORDS):
        items = json.loads(await bare.send("GET", path))["items"]
        if len(items) != count:
            raise Failure(f"{path} has {len(items)} objects, and not {count}")
        total += sum(len(json.dumps(item, separators=(",", ":"))) for item in items)
    return total / count
