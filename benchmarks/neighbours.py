"""What other pools, long lists of ranges and unrelated objects cost the operator.

A bind's CPU is the operator's over 150 single binds: alone, among 500 pools, and under a large IPPool that overlaps the
pool. An edit parses the pool, recounts it and searches it, each in time proportional to its entries. Memory is read
before and after the Deployments are created, and after a restart.
"""

from collections.abc import Awaitable, Callable
from statistics import median

from benchmarks import table
from benchmarks.bare import CLAIMS, Json
from benchmarks.binding import Work, single
from benchmarks.rig import Rig, Subject, cpu_of, megabytes
from moorage.sandbox.user import in_parallel
from moorage.sandbox.waiting import until

_BINDS, _POOLS = 150, 500
_WAITING, _EDITS = 200, 10
_DEPLOYMENTS = 2000


async def other_pools(work: Work) -> None:
    """Measure the CPU for a bind in three networks, each on a control plane of its own."""

    async def alone(_rig: Rig) -> None:
        pass

    async def many(rig: Rig) -> None:
        ranges = ({"addresses": [f"10.{100 + each // 250}.{each % 250}.0/24"]} for each in range(_POOLS - 1))
        await in_parallel(rig.bare.pool(f"other-{n}", 100 + n // 250, **each) for n, each in enumerate(ranges))

    async def wide(rig: Rig) -> None:
        entries = [{"start": f"10.{each}.0.0", "end": f"10.{each}.63.255"} for each in range(16)]
        await rig.bare.pool("unused", 0, metal3=True, pools=entries, prefix=30, gateway=None)

    base, crowded, beside = [await cpu_a_bind(prepare, work.runs) for prepare in (alone, many, wide)]
    table.ratio(f"CPU for a bind with {_POOLS} pools in the network, against one", crowded, base, " ms", most=1.3)
    table.ratio("CPU for a bind that overlaps an unused IPPool of 65,536 subnets", beside, base, " ms", most=1.3)


async def cpu_a_bind(prepare: Callable[[Rig], Awaitable[None]], runs: int) -> list[float]:
    async with Rig.fresh(Subject()) as rig:
        await prepare(rig)
        pool, figures = await rig.pool("busy", 1), []
        async with rig.onlooker() as onlooker, rig.provider() as process:
            await single(rig, onlooker, "first", pool)
            for run in range(runs):
                await rig.quiet(process)
                before = cpu_of(process)
                for number in range(_BINDS):
                    await single(rig, onlooker, f"claim-{run}-{number}", pool)
                await rig.quiet(process)
                figures.append((cpu_of(process) - before) / _BINDS * 1000)
    return figures


async def edit(work: Work) -> None:
    short, long = [await _cpu_an_edit(entries, work.runs) for entries in (150, 1500)]
    measure = f"CPU for a pool edit with {_WAITING} claims waiting, 1,500 entries against 150"
    table.ratio(measure, long, short, " ms", most=2)


async def _cpu_an_edit(entries: int, runs: int) -> list[float]:
    """Fill a pool of single addresses that do not touch. Each edit then adds one, which serves one waiting claim."""
    async with Rig.fresh(Subject()) as rig:
        addresses = [f"10.1.{1 + each // 100}.{1 + each % 100 * 2}" for each in range(entries + runs * _EDITS)]
        pool = await rig.bare.pool("full", 1, addresses=addresses[:entries])
        path = f"/apis/{pool['apiVersion']}/namespaces/default/inclusterippools/full"
        await in_parallel(rig.bare.plant(f"planted-{each}", pool, each) for each in addresses[:entries])
        await rig.bare.claims("waiting", _WAITING + runs * _EDITS, pool)

        async def all_wait() -> bool:
            return (await rig.bare.send("GET", CLAIMS)).count(b"PoolExhausted") >= _WAITING + runs * _EDITS

        async with rig.onlooker() as onlooker, rig.provider() as process:
            await until(all_wait, "the claims to wait", 300)
            figures = []
            for run in range(runs):
                await rig.quiet(process)
                before = cpu_of(process)
                for added in range(run * _EDITS + 1, (run + 1) * _EDITS + 1):
                    await rig.bare.send("PATCH", path, {"spec": {"addresses": addresses[: entries + added]}})
                    await onlooker.sees(lambda count=added: len(onlooker.bound) == count)
                    await rig.quiet(process)
                figures.append((cpu_of(process) - before) / _EDITS * 1000)
    return figures


async def deployments(work: Work) -> None:
    async with Rig.fresh(Subject()) as rig:
        pool = await rig.pool("pool", 1)

        async def started(name: str, meanwhile: Callable[[], Awaitable[object]] = rig.quiet) -> float:
            async with rig.onlooker() as onlooker, rig.provider() as process:
                await single(rig, onlooker, name, pool)
                await meanwhile()
                await rig.quiet(process)
                return megabytes(process)

        def create_all() -> Awaitable[object]:
            path = "/apis/apps/v1/namespaces/default/deployments"
            return in_parallel((rig.bare.send("POST", path, _deployment(n)) for n in range(_DEPLOYMENTS)), 4)

        without = median([await started(f"before-{run}") for run in range(work.runs)])
        watched = await started("during", create_all) - without
        listed = median([await started(f"after-{run}") for run in range(work.runs)]) - without
    figure = f"{watched:.1f} MB as they are created, {listed:.1f} MB at the start"
    table.row(f"Memory added by {_DEPLOYMENTS:,} Deployments of 60 KB", figure, "5 MB", max(watched, listed) <= 5)


def _deployment(number: int) -> Json:
    labels = {"app": f"app-{number}"}
    container = {"name": "app", "image": "app", "args": [f"{number}{'x' * 30_000}"]}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    return {
        "metadata": {"name": f"app-{number}", "annotations": {"notes": f"{number}{'y' * 30_000}"}},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    }
