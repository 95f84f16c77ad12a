"""`make bench`. docs/internals/performance.md has the results, and each module has its method."""

import argparse
import asyncio
import os
import platform

import psutil

from benchmarks import (
    allocator,
    binding,
    crowded,
    doctor,
    flatness,
    history,
    importing,
    machines,
    neighbours,
    netbox,
    reservations,
    shares,
    size,
    table,
)
from benchmarks.binding import Work
from benchmarks.rig import Subject
from moorage.sandbox.binaries import KUBERNETES_VERSION

PARTS = (
    "backlog",
    "features",
    "large",
    "crowded",
    "distant",
    "idle",
    "neighbours",
    "edit",
    "deployments",
    "churn",
    "machines",
    "shares",
    "hub",
    "netbox",
    "reservations",
    "import",
    "history",
    "allocator",
    "doctor",
)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time Moorage on the sandbox.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    peer = {"action": "append", "default": [], "metavar": "'COMMAND {kubeconfig}'"}
    parser.add_argument("--peer", **peer, help="also time this provider of InClusterIPPools")
    parser.add_argument("--metal3-peer", **peer, help="also time this provider of IPPools")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--backlog", type=int, default=1500)
    parser.add_argument("--held", type=int, default=20_000)
    parser.add_argument("--machines", type=int, default=5000)
    parser.add_argument("--shares", type=int, default=shares.MOST, help="how many the hub gives")
    parser.add_argument("--longest", type=float, default=600, help="seconds after which a backlog is cut short")
    given = parser.parse_args()
    if min(given.runs, given.backlog, given.held, given.machines, given.shares, given.longest) <= 0:
        parser.error("every number must be above 0")
    if given.machines > machines.MOST:
        parser.error(f"the pool has room for {machines.MOST:,} Machines")
    if given.shares > shares.MOST:
        parser.error(f"the pool has room for {shares.MOST:,} shares")
    if not all("{kubeconfig}" in each for each in (*given.peer, *given.metal3_peer)):
        parser.error("a peer's command must have {kubeconfig} in it, or it would run against your own cluster")
    return given


async def main(given: argparse.Namespace) -> None:
    memory = psutil.virtual_memory().total / 2**30
    print(
        f"{os.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}, Kubernetes {KUBERNETES_VERSION}"
    )
    work = Work(given.runs, given.backlog, given.held, given.longest)
    peers = [*map(Subject, given.peer), *(Subject(each, metal3=True) for each in given.metal3_peer)]
    subjects = {"Moorage": Subject()} | {f"{table.PEER} {number}": each for number, each in enumerate(peers, 1)}
    featured = {"Moorage with every feature": Subject(every_feature=True)} if "features" in given.only else {}
    if "backlog" in given.only or "large" in given.only:
        ip_claims = {"Moorage with IPClaims": Subject(metal3=True, ip_claims=True)}
        rates = await binding.backlog(subjects | ip_claims | featured, work)
    if "features" in given.only:
        await flatness.binds(work.runs)
    if "large" in given.only:
        await size.large(work, rates)
    if "crowded" in given.only:
        await crowded.measure(subjects, work)
    if "neighbours" in given.only:
        await neighbours.other_pools(work)
    if "edit" in given.only:
        await neighbours.edit(work)
    if "deployments" in given.only:
        await neighbours.deployments(work)
    if "distant" in given.only:
        await binding.distant(subjects, work)
    if "idle" in given.only:
        await binding.idle(subjects | featured, work)
    if "churn" in given.only:
        await size.churn(work)
    if "machines" in given.only:
        await machines.measure(given.machines, given.runs)
    if "shares" in given.only:
        await shares.binds(work.runs)
    if "hub" in given.only:
        await shares.hub_costs(given.shares)
    if "netbox" in given.only:
        await netbox.binds()
    if "reservations" in given.only:
        await reservations.binds(work.runs)
    if "import" in given.only:
        importing.measure(work.runs)
    if "history" in given.only:
        await history.measure(work.runs)
    if "allocator" in given.only:
        allocator.measure(work.runs)
    if "doctor" in given.only:
        doctor.main(work.runs)


asyncio.run(main(arguments()))
