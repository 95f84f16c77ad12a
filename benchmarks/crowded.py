"""How fast each provider binds on a pool that has many IPAddresses already."""

import contextlib
import time
from ipaddress import IPv4Address
from typing import NamedTuple

import psutil

from benchmarks import table
from benchmarks.bare import Json
from benchmarks.binding import Work, single
from benchmarks.rig import Rig, Subject, megabytes
from moorage.sandbox.user import in_parallel

_NEW = 400


class _Result(NamedTuple):
    rates: list[float]
    megabytes: float


async def measure(subjects: dict[str, Subject], work: Work) -> None:
    """Compare the first subject with the others. It goes last, since it would leave its records to them."""
    (ours, _), *peers = subjects.items()
    results = await _in_turn({name: each for name, each in reversed(subjects.items()) if not each.metal3}, work)
    results |= await _in_turn({name: each for name, each in peers if each.metal3}, work)
    what = f"{_NEW} new claims on a pool with {work.held:,} addresses"
    for name, result in results.items():
        table.row(f"{name}: {what}", f"{table.spread(result.rates, '/s', 2)}, in {result.megabytes:.0f} MB")
    for name, peer in peers:
        if all(results[name].rates):
            target = 0 if peer.metal3 else 10
            table.ratio(f"{what}, against {name}", results[ours].rates, results[name].rates, "/s", least=target)


async def _in_turn(subjects: dict[str, Subject], work: Work) -> dict[str, _Result]:
    """Time providers of one kind of pool, one after another on one control plane."""
    results: dict[str, _Result] = {}
    if not subjects:
        return results
    async with Rig.fresh(next(iter(subjects.values()))) as first:
        pool = await first.pool("busy", 1)
        addresses = (str(IPv4Address("10.1.0.2") + number) for number in range(work.held))
        await in_parallel(first.bare.plant(f"planted-{each}", pool, each) for each in addresses)
        for turn, (name, subject) in enumerate(subjects.items()):
            rig = Rig(first.plane, first.bare, subject)
            async with rig.onlooker() as onlooker, rig.provider() as process:
                await single(rig, onlooker, f"first-{turn}", pool, 900)
                rates = [await _rate(rig, process, f"new-{turn}-{run}", pool, work) for run in range(work.runs)]
                results[name] = _Result(rates, megabytes(process))
        await first.require_no_duplicates()
    return results


async def _rate(rig: Rig, process: psutil.Process, name: str, pool: Json, work: Work) -> float:
    await rig.quiet(process)
    process.suspend()
    await rig.bare.claims(name, _NEW, pool)
    await rig.quiet()
    async with rig.onlooker() as onlooker:

        def bound() -> int:
            return sum(each.startswith(name) for each in onlooker.bound)

        began = time.perf_counter()
        process.resume()
        with contextlib.suppress(TimeoutError):
            await onlooker.sees(lambda: bound() == _NEW, work.longest)
        return bound() / (time.perf_counter() - began)
