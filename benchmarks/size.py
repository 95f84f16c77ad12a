"""What changes when Moorage holds many addresses, or has handled many.

`large` binds the addresses side by side in a /16. On that one control plane it then restarts the operator, times a bare
listing of the claims, addresses and records, stops a leader beside its standby, and repeats the backlog. `churn` binds
and releases claims in batches of 500.
"""

import asyncio
import contextlib
import json
import time
from dataclasses import replace
from datetime import datetime
from statistics import median

import aiohttp

from benchmarks import table
from benchmarks.bare import CLAIMS, Json
from benchmarks.binding import Work, drain, idle_bind, single
from benchmarks.rig import Rig, Subject, megabytes
from moorage.sandbox.processes import LOOPBACK, free_port
from moorage.sandbox.user import in_parallel
from moorage.sandbox.waiting import until

_BATCH = 500
_MEGABYTES = 180
_FLAT = 1.05
_LEASES = "/apis/coordination.k8s.io/v1/leases?fieldSelector=metadata.name=moorage"


async def large(work: Work, rates_when_empty: list[float]) -> None:
    async with Rig.fresh(Subject()) as rig:
        pool, quiet_pool = await rig.pool("busy", 1), await rig.pool("quiet", 2)
        async with rig.onlooker() as onlooker, rig.provider() as process:
            await single(rig, onlooker, "first", quiet_pool)
            await rig.quiet(process)
            table.row("Memory when idle", f"{megabytes(process):.0f} MB", "100 MB", megabytes(process) <= 100)
            for first in range(0, work.held, _BATCH):
                await rig.bare.claims(f"held-{first}", min(_BATCH, work.held - first), pool)
            await onlooker.sees(lambda: len(onlooker.bound) > work.held)
            await rig.quiet(process)
            after_binding = megabytes(process)
        after_restarts = await restarts(rig, pool, work)
        figure = f"{after_binding:.0f} MB after binding them, {table.spread(after_restarts, ' MB', 0)} after a restart"
        most = max(after_binding, median(after_restarts))
        table.row(f"Memory at {work.held:,} addresses", figure, f"{_MEGABYTES} MB", most <= _MEGABYTES)
        await handovers(rig, pool, work)
        rates = [(await drain(rig, f"more-{run}", pool, quiet_pool, work)).rate for run in range(work.runs)]
        table.ratio(f"Rate with {work.held:,} held, against an empty pool", rates, rates_when_empty, "/s", least=0.85)
        await rig.require_no_duplicates()
        await audited(rig, work.held + work.runs * work.backlog)


async def restarts(rig: Rig, pool: Json, work: Work) -> list[float]:
    """Returns the memory after each."""
    listings, starts, memory, needless = [], [], [], 0
    for _ in range(work.runs):
        await rig.quiet()
        listings.append(await rig.bare.listing_seconds())
        await rig.bare.claim(f"after-restart-{time.time_ns()}", pool)
        await rig.quiet()
        before = await rig.bare.requests()
        async with rig.onlooker() as onlooker:
            began = time.perf_counter()
            async with rig.provider() as process:
                await onlooker.sees(lambda: onlooker.bound)
                starts.append(time.perf_counter() - began)
                await rig.quiet(process)
                memory.append(megabytes(process))
        made = await rig.bare.requests() - before
        writes = (n for (verb, kind), n in made.items() if verb not in ("GET", "LIST", "WATCH") and "pools" not in kind)
        needless += sum(writes) - 5 - onlooker.explanations
    table.ratio(f"Restart with {work.held:,}, until the first new bind", starts, listings, " s", most=2)
    table.row("Writes for what was held", str(needless), "0", needless == 0)
    return memory


async def handovers(rig: Rig, pool: Json, work: Work) -> None:
    """Time a claim that is made as the leader stops, from the moment at which the standby takes the Lease."""

    async def lease() -> Json:
        leases = json.loads(await rig.bare.send("GET", _LEASES))["items"]
        return dict(leases[0]["spec"]) if leases else {}

    firsts, idle = [], []
    async with contextlib.AsyncExitStack() as stack, rig.onlooker() as onlooker:
        leader = await stack.enter_async_context(rig.provider(None, "--leader-elect", may_end=True))
        await single(rig, onlooker, "first-leader", pool, 300)
        for run in range(work.runs):
            standby = await stack.enter_async_context(rig.provider(None, "--leader-elect", may_end=True))
            await asyncio.sleep(2)  # until it is busy listing
            await rig.quiet(leader, standby)
            idle.append(await idle_bind(rig, onlooker, leader, f"leader-{run}", pool) * 1000)
            former = (await lease())["holderIdentity"]
            leader.terminate()
            while (await lease()).get("holderIdentity") == former:  # noqa: ASYNC110
                await asyncio.sleep(0.005)
            await single(rig, onlooker, f"handover-{run}", pool)
            ended = time.time()
            taken = datetime.fromisoformat((await lease())["acquireTime"]).timestamp()
            firsts.append((ended - taken) * 1000)
            leader = standby
    table.ratio(f"A standby's first bind with {work.held:,} held, against an idle one", firsts, idle, " ms", most=10)


async def audited(rig: Rig, held: int) -> None:
    """What a pod needs: the most memory that it takes with metrics served, up to the end of an audit."""
    address, peak = f"{LOOPBACK}:{free_port()}", 0.0
    flags = "--leader-elect", f"--diagnostics-address={address}", "--insecure-diagnostics", "--audit-period=45s"
    async with rig.provider(None, *flags) as process:

        async def has_audited() -> bool:
            nonlocal peak
            peak = max(peak, megabytes(process))
            with contextlib.suppress(aiohttp.ClientConnectionError):
                async with aiohttp.request("GET", f"http://{address}/metrics") as answer:
                    return "moorage_audit_timestamp_seconds" in await answer.text()
            return False

        await until(has_audited, "an audit", 600)
        table.row(f"Memory at {held:,} addresses, with an audit", f"{max(peak, megabytes(process)):.0f} MB at most")


async def churn(work: Work) -> None:
    work = replace(work, held=max(work.held, 2 * _BATCH))
    async with Rig.fresh(Subject()) as rig:
        pool, memory = await rig.pool("busy", 1), []
        async with rig.provider() as process:
            for first in range(0, work.held, _BATCH):
                async with rig.onlooker() as onlooker:
                    claims = await rig.bare.claims(f"batch-{first}", _BATCH, pool)
                    await onlooker.sees(lambda: len(onlooker.bound) == _BATCH)
                    await in_parallel(
                        rig.bare.send("DELETE", f"{CLAIMS}/{each['metadata']['name']}") for each in claims
                    )
                    await onlooker.sees(lambda: onlooker.deleted == _BATCH)
                memory.append(megabytes(process))
    tenth = len(memory) // 10
    early, late = memory[tenth], memory[-1]
    figure = f"{early:.0f} MB after {(tenth + 1) * _BATCH:,}, {late:.0f} MB at the end"
    table.row(f"Memory over {work.held:,} binds and releases", figure, "within 5%", late <= early * _FLAT)
