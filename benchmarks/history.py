"""What the history costs a release, etcd and the operator, and what a question about it reads.

It counts the writes during 50 binds and 50 releases. Then it stores 390 days' intervals of 5,000 machines in 200
clusters, reads their size from etcd, and compares the operator's memory once it has looked them over.
"""

import asyncio
import base64
import json
import random
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from ipaddress import IPv4Address
from statistics import median

import aiohttp

from benchmarks import table
from benchmarks.bare import CLAIMS, IPAM
from benchmarks.binding import single
from benchmarks.rig import Rig, Subject, megabytes
from moorage.addresses import parse_entry
from moorage.api.history import HISTORIES, PAGE_SIZE, End, Interval
from moorage.api.records import Holder, RecordedPool
from moorage.audit.history import Question, ask_cluster
from moorage.base.clock import moment_of
from moorage.base.failure import Failure
from moorage.kube.client import Client
from moorage.records.history import HistoryWriter
from moorage.sandbox.waiting import until

_INTERVALS, _MACHINES, _CLUSTERS, _DAYS = 100_000, 5000, 200, 390
_RELEASES, _QUESTIONS = 50, 21


async def measure(runs: int) -> None:
    async with Rig.fresh(Subject()) as rig, Client.connect(rig.plane.login) as client:
        pool = await rig.pool("pool", 1)

        async def after_releases(name: str) -> tuple[float, int, int]:
            """Return the operator's memory, and its writes to the history during binds and during releases."""
            async with rig.onlooker() as onlooker, rig.provider() as process:
                start = await _history_writes(rig)
                for number in range(_RELEASES):
                    await single(rig, onlooker, f"{name}-{number}", pool)
                bound = await _history_writes(rig)
                for number in range(_RELEASES):
                    await rig.bare.send("DELETE", f"{CLAIMS}/{name}-{number}")
                    await onlooker.sees(lambda count=number: onlooker.deleted > count)
                await _first_trim(rig)
                await rig.quiet(process)
                return megabytes(process), bound - start, await _history_writes(rig) - bound

        without, for_binds, for_releases = await after_releases("before")
        figure = f"{for_binds / _RELEASES:g} for a bind, {for_releases / _RELEASES:g} for a release"
        table.row("Writes to the history", figure, "0 and at most 1", not for_binds and for_releases <= _RELEASES)

        intervals, writer, before = list(_a_years_rollouts()), HistoryWriter(client), await _bytes_in_etcd(rig)
        for first in range(0, _INTERVALS, PAGE_SIZE):
            await asyncio.gather(*map(writer.write, intervals[first : first + PAGE_SIZE]))
        stored = (await _bytes_in_etcd(rig) - before) / 1e6
        table.row(f"{_INTERVALS:,} intervals in etcd", f"{stored:.1f} MB", "20 MB", stored <= 20)
        added = (await after_releases("after"))[0] - without
        table.row("Memory that they add to the operator", f"{added:.1f} MB", "5 MB", added <= 5)
        await _questions(rig, client, random.Random(runs).sample(intervals, _QUESTIONS))


async def _questions(rig: Rig, client: Client, intervals: list[Interval]) -> None:
    pages, seconds = list[float](), list[float]()
    for interval in intervals:
        at, before, began = moment_of(interval.since) + 1, await rig.bare.requests(), time.perf_counter()
        answer = await ask_cluster(client, Question(parse_entry(interval.address), None, "", at, at))
        seconds.append(1000 * (time.perf_counter() - began))
        pages.append((await rig.bare.requests() - before)["GET", HISTORIES.plural])
        if answer.intervals != [interval]:
            raise Failure(f"the history gave {answer.intervals} for {interval}")
    figure = f"{table.spread(pages, digits=0)} of {_INTERVALS // PAGE_SIZE}, in {table.spread(seconds, ' ms', 0)}"
    table.row("Pages that who --at reads", figure, "a few", median(pages) <= 5)


def _a_years_rollouts() -> Iterator[Interval]:
    """Yield, in the order of their ends, the intervals of machines that are replaced at random in many clusters."""
    chance, start = random.Random(1), time.time() - _DAYS * 86400
    since = dict.fromkeys(range(_MACHINES), start)
    for number in range(_INTERVALS):
        slot, now = chance.randrange(_MACHINES), start + (number + 1) * (_DAYS - 1) * 86400 / _INTERVALS
        cluster = f"production-{slot % _CLUSTERS}"
        machine, namespace = f"{cluster}-workers-{chance.getrandbits(20):05x}-{chance.getrandbits(20):05x}", cluster
        claim = Holder("IPAddressClaim", namespace, f"{machine}-0-0", str(uuid.UUID(int=chance.getrandbits(128))))
        pool, address = RecordedPool(IPAM, "GlobalInClusterIPPool", "", "nodes"), str(IPv4Address("10.9.0.2") + slot)
        times = (datetime.fromtimestamp(each, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") for each in (since[slot], now))
        yield Interval("default", address, claim, pool, *times, End.RELEASED, machine, cluster)
        since[slot] = now + 1


async def _history_writes(rig: Rig) -> int:
    counts = await rig.bare.requests()
    return sum(counts[verb, HISTORIES.plural] for verb in ("POST", "PATCH", "DELETE"))


async def _first_trim(rig: Rig) -> None:
    """Wait until the operator has looked over all pages, which it does a minute after its start."""
    before = (await rig.bare.requests())["LIST", HISTORIES.plural]

    async def has_listed() -> bool:
        await asyncio.sleep(2)
        return (await rig.bare.requests())["LIST", HISTORIES.plural] > before

    await until(has_listed, "the operator to look over the history", 120)


async def _bytes_in_etcd(rig: Rig) -> int:
    """Return the size of the pages as etcd stores them."""
    prefix = f"/registry/{HISTORIES.group}/{HISTORIES.plural}"
    wanted, size = {"key": _base64(f"{prefix}/"), "range_end": _base64(f"{prefix}0"), "limit": 50}, 0
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        while True:
            async with session.post(f"{rig.plane.etcd_url}/v3/kv/range", json=wanted) as got:
                answer = json.loads(await got.read())
            size += sum(len(base64.b64decode(each["value"])) for each in answer["kvs"])
            if not answer.get("more"):
                return size
            wanted["key"] = _base64(base64.b64decode(answer["kvs"][-1]["key"]).decode() + "\0")


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
