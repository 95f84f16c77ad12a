"""How fast claims are bound, against a bare client in the same run."""

import contextlib
import itertools
import math
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple, Self

import psutil

from benchmarks import table
from benchmarks.bare import Bare, Json
from benchmarks.rig import Onlooker, Rig, Subject, cpu_of
from moorage.api.handovers import MOST_LEFT_BEHIND
from moorage.sandbox.credentials import OPERATOR

WIDTH = 32
DELAY = 0.020
_ONE_AT_A_TIME = 100
"""Claims for the baseline that takes them singly. Its rate does not depend on their number."""
_SINGLES, _TURNS = 50, 3
FIRST_BINDS = MOST_LEFT_BEHIND + 2
"""Not timed. A pool's first binds make further requests for the sake of a move."""
_BYSTANDERS_AT = tuple(step / 20 for step in range(1, 16))
"""The shares of the backlog that are bound when a claim on another pool is made."""


@dataclass(frozen=True)
class Work:
    runs: int
    backlog: int
    held: int
    longest: float
    """Seconds after which a backlog is cut short, and judged by the claims bound so far. That understates a provider
    which adds every finalizer before it binds, as the in-cluster one does."""


class Drain(NamedTuple):
    rate: float
    seconds: float
    bound: int
    bystander: float
    """How long a claim on another pool took meanwhile: the median of a few."""
    idle: float
    """How long one took afterwards."""
    cpu: float
    """The provider's, in seconds a claim."""


async def drain(rig: Rig, name: str, pool: Json, quiet_pool: Json, work: Work, server: str | None = None) -> Drain:
    """The claims are there before the provider starts. The clock runs from when the first gets its finalizer."""
    await rig.bare.claims(name, work.backlog, pool)
    await rig.quiet()
    async with rig.onlooker() as onlooker, rig.provider(server) as process:
        await onlooker.sees(lambda: onlooker.first_change)
        began, cpu = onlooker.first_change or 0, cpu_of(process)
        bystanders = []
        with contextlib.suppress(TimeoutError):
            for share in _BYSTANDERS_AT:
                await onlooker.sees(lambda at=share: len(onlooker.bound) >= work.backlog * at, _left(began, work))
                bystanders.append(
                    await single(rig, onlooker, f"{name}-{share}-bystander", quiet_pool, _left(began, work))
                )
            await onlooker.sees(lambda: len(onlooker.bound) >= work.backlog + len(bystanders), _left(began, work))
        bound = [moment for claim, moment in onlooker.bound.items() if not claim.endswith("bystander")]
        seconds = (max(bound) if len(bound) == work.backlog else time.perf_counter()) - began
        cpu = (cpu_of(process) - cpu) / max(1, len(bound))
        idle = await idle_bind(rig, onlooker, process, name, quiet_pool) if len(bound) == work.backlog else math.inf
    # A provider that makes the first wait for the whole backlog has none left for the others.
    return Drain(len(bound) / seconds, seconds, len(bound), _meanwhile(bystanders, seconds), idle, cpu)


def _meanwhile(waits: list[float], backlog: float) -> float:
    return math.inf if not waits else waits[0] if waits[0] > backlog / 2 else median(waits)


async def idle_bind(rig: Rig, onlooker: Onlooker, process: psutil.Process, name: str, pool: Json) -> float:
    await rig.quiet(process)
    return median([await single(rig, onlooker, f"{name}-idle-{number}", pool) for number in range(15)])


def _left(began: float, work: Work) -> float:
    return began + work.longest - time.perf_counter()


async def single(rig: Rig, onlooker: Onlooker, name: str, pool: Json, patience: float = 120) -> float:
    """From the answer to its creation until the watch shows its address."""
    await rig.bare.claim(name, pool)
    began = time.perf_counter()
    await onlooker.sees(lambda: name in onlooker.bound, patience)
    return onlooker.bound[name] - began


class Site:
    """A provider on a control plane of its own, with one pool."""

    def __init__(self, rig: Rig, onlooker: Onlooker, process: psutil.Process, pool: Json) -> None:
        self.rig, self.onlooker, self.process, self.pool = rig, onlooker, process, pool
        self.asked = pool
        """The pool or the group that its claims name."""
        self._numbers = itertools.count()

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, subject: Subject, has_dns: bool = False) -> AsyncIterator[Self]:
        async with Rig.fresh(subject, has_dns=has_dns) as rig:
            pool = await rig.pool("busy", 1)
            async with rig.onlooker() as onlooker, rig.provider() as process:
                site = cls(rig, onlooker, process, pool)
                await site.bind(FIRST_BINDS)
                yield site
                await rig.require_no_duplicates()

    async def bind(self, count: int) -> list[float]:
        """Make so many claims one after another, and wait until all is quiet. Return how long each took."""
        names = [f"claim-{next(self._numbers)}" for _ in range(count)]
        times = [await single(self.rig, self.onlooker, name, self.asked) for name in names]
        await self.rig.quiet(self.process)
        return times


async def _drain_afresh(subject: Subject, work: Work, delay: float = 0) -> Drain:
    async with Rig.fresh(subject) as rig, rig.delayed(delay) as delayed:
        pools = await rig.pool("busy", 1), await rig.pool("quiet", 2)
        drained = await drain(rig, "claim", *pools, work, delayed if delay else None)
        await rig.require_no_duplicates()
        return drained


async def _bare_rate(count: int, width: int, delay: float = 0) -> float:
    async with Rig.fresh(Subject()) as rig, rig.delayed(delay) as delayed:
        pool = await rig.pool("busy", 1)
        claims = await rig.bare.claims("claim", count, pool)
        await rig.quiet()
        async with Bare.connect(rig.plane, delayed if delay else None, OPERATOR) as bare:
            return await bare.rate(claims, pool, width)


async def backlog(subjects: dict[str, Subject], work: Work) -> list[float]:
    """Returns the first subject's rates."""
    base, drains = [], {name: list[Drain]() for name in subjects}
    for _ in range(work.runs):
        base.append(await _bare_rate(work.backlog, WIDTH))
        for name, subject in subjects.items():
            drains[name].append(await _drain_afresh(subject, work))
    ours = next(iter(drains.values()))
    for name, runs in drains.items():
        table.ratio(
            f"{name}: backlog of {work.backlog:,}, against three bare writes {WIDTH} at a time",
            [each.rate for each in runs],
            base,
            "/s",
            least=0.52 if runs is ours else 0,
        )
        _say_if_cut_short(name, runs, work)
        table.row(f"{name}: its own CPU a claim", table.spread([each.cpu * 1000 for each in runs], " ms"))
        waits, idle = [each.bystander * 1000 for each in runs], [each.idle * 1000 for each in runs]
        table.ratio(f"{name}: a claim on a quiet pool meanwhile, against an idle one", waits, idle, " ms", most=5)
        if subjects[name].command:
            own_waits = [each.bystander * 1000 for each in ours]
            table.ratio(f"A claim on a quiet pool meanwhile, against {name}", own_waits, waits, " ms", most=1)
    return [each.rate for each in ours]


def _say_if_cut_short(name: str, runs: list[Drain], work: Work) -> None:
    if (fewest := min(each.bound for each in runs)) < work.backlog:
        table.row(f"{name}: cut short after {work.longest:g} s", f"as few as {fewest} claims were bound")


async def distant(subjects: dict[str, Subject], work: Work) -> None:
    base, drains = [], {name: list[Drain]() for name in subjects}
    for _ in range(work.runs):
        base.append(await _bare_rate(min(work.backlog, _ONE_AT_A_TIME), 1, DELAY))
        for name, subject in subjects.items():
            drains[name].append(await _drain_afresh(subject, work, DELAY))
    for name, runs in drains.items():
        table.ratio(
            f"{name}: backlog with {DELAY * 1000:g} ms added to each request, against bare writes one at a time",
            [each.rate for each in runs],
            base,
            "/s",
            least=3,
        )
        _say_if_cut_short(name, runs, work)


async def idle(subjects: dict[str, Subject], work: Work) -> None:
    """Time single claims. The subjects run side by side and take turns, so that all meet the same load on the host."""
    singles, base = {name: list[float]() for name in subjects}, []
    requests = {name: Counter[tuple[str, str]]() for name in subjects}
    for _ in range(work.runs):
        async with contextlib.AsyncExitStack() as stack:
            sites = {name: await stack.enter_async_context(Site.running(each)) for name, each in subjects.items()}
            before = {name: await site.rig.bare.requests() for name, site in sites.items()}
            times = {name: list[float]() for name in sites}
            for _turn in range(_TURNS):
                for name, site in sites.items():
                    times[name] += await site.bind(_SINGLES)
            for name, site in sites.items():
                singles[name].append(median(times[name]) * 1000)
                requests[name] += await site.rig.bare.requests() - before[name]
        async with Rig.fresh(Subject()) as rig:
            base.append(await _five_writes(rig) * 1000)
    ours = next(iter(singles.values()))
    for name, subject in subjects.items():
        table.ratio(f"{name}: one claim when idle, against five bare writes", singles[name], base, " ms")
        _requests_a_bind(name, requests[name], work.runs * _TURNS * _SINGLES, is_judged=singles[name] is ours)
        if subject.command:
            table.ratio(f"One claim when idle, against {name}", ours, singles[name], " ms", most=1)


async def _five_writes(rig: Rig) -> float:
    times, pool = [], await rig.bare.pool("bare", 2)
    async with Bare.connect(rig.plane, user=OPERATOR) as bare:
        for number in range(_SINGLES):
            claim = await rig.bare.claim(f"bare-{number}", pool)
            began = time.perf_counter()
            await bare.bind(claim, pool, number, with_record=True)
            times.append(time.perf_counter() - began)
    return median(times)


def _requests_a_bind(name: str, requests: Counter[tuple[str, str]], binds: int, is_judged: bool) -> None:
    requests["POST", "ipaddressclaims"] -= binds  # our own
    sorts = Counter[str]()
    for (verb, resource), count in requests.items():
        sorts[verb if verb in ("GET", "LIST", "WATCH") else "pool" if resource.endswith("pools") else "write"] += count
    writes, gets, lists, pools = (sorts[each] / binds for each in ("write", "GET", "LIST", "pool"))
    figure = f"{writes:.3g} writes, {gets:.2g} gets, {lists:.2g} lists, and {pools:.2g} writes to the pool"
    verdict = ("5 writes, no list", writes <= 5 and not lists) if is_judged else ("", None)
    table.row(f"{name}: requests for a bind", figure, *verdict)
