"""What a bind on NetBox costs, in an empty prefix and in one that others have filled.

It counts the requests to a real NetBox. In the crowded /16, 50 child prefixes and 50 IP ranges precede 5,000 addresses.
"""

import contextlib
import json
import tempfile
from collections.abc import AsyncIterator
from ipaddress import IPv4Address
from pathlib import Path
from statistics import median

import aiohttp
from aiohttp import web

from benchmarks import table
from benchmarks.bare import Json
from benchmarks.binding import single
from benchmarks.rig import Rig, Subject
from moorage.sandbox.netbox import NetBox
from moorage.sandbox.processes import LOOPBACK, free_port

_VERSION = "ipam.moorage.dev/v1alpha1"
_ADDRESSES, _CHILDREN, _BATCH = 5000, 100, 500
_BINDS = 9
"""Their median leaves out a bind during which a drift check ran."""


async def binds() -> None:
    with tempfile.TemporaryDirectory(prefix="moorage-") as directory:
        async with NetBox.running(Path(directory) / "netbox") as netbox, _counting(netbox.url) as (url, requests):
            await netbox.admin.call("POST", "/ipam/prefixes/", [{"prefix": f"10.{n}.0.0/16"} for n in (1, 2)])
            await _crowd(netbox)
            counts, times = await _time_binds({"url": url, "token": netbox.token}, requests)
    empty, crowded = map(median, counts)
    where = f"with {_ADDRESSES:,} addresses and {_CHILDREN} child objects"
    figure = f"{crowded:g} against {empty:g} on an empty prefix"
    table.row(f"Requests to NetBox for a bind {where}", figure, "at most 2 more", crowded <= empty + 2)
    table.row("That bind", f"{table.spread(times[1], ' ms', 0)} against {table.spread(times[0], ' ms', 0)}")


async def _crowd(netbox: NetBox) -> None:
    """Fill 10.2.0.0/16 from the bottom. The children hide more than NetBox will offer, and no address leaves a gap."""
    first = IPv4Address("10.2.0.0")
    starts = [first + 64 * number for number in range(_CHILDREN)]
    await netbox.admin.call("POST", "/ipam/prefixes/", [{"prefix": f"{start}/26"} for start in starts[::2]])
    ranges = [{"start_address": f"{start}/16", "end_address": f"{start + 63}/16"} for start in starts[1::2]]
    await netbox.admin.call("POST", "/ipam/ip-ranges/", ranges)
    rows = [{"address": f"{first + 64 * _CHILDREN + number}/16"} for number in range(_ADDRESSES)]
    for start in range(0, _ADDRESSES, _BATCH):
        await netbox.admin.call("POST", "/ipam/ip-addresses/", rows[start : start + _BATCH])


async def _time_binds(secret: Json, requests: list[str]) -> tuple[list[list[int]], list[list[float]]]:
    """Return the requests and the milliseconds of each bind, for the empty prefix and for the crowded one."""
    counts: list[list[int]] = [[], []]
    times: list[list[float]] = [[], []]
    async with Rig.fresh(Subject()) as rig:
        await rig.plane.allow_secrets_in("default")
        body = {"metadata": {"name": "netbox"}, "stringData": secret}
        await rig.bare.send("POST", "/api/v1/namespaces/default/secrets", body)
        pools = [await _pool(rig, number) for number in (1, 2)]
        async with rig.provider(None, f"--allowed-endpoints={LOOPBACK}") as operator, rig.onlooker() as onlooker:
            for turn in range(_BINDS + 1):
                for position, pool in enumerate(pools):
                    await rig.quiet(operator)
                    before = len(requests)
                    seconds = await single(rig, onlooker, f"node-{position}-{turn}", pool)
                    if turn:  # the first waits for the operator to start
                        counts[position].append(len(requests) - before)
                        times[position].append(1000 * seconds)
        await rig.require_no_duplicates()
    return counts, times


async def _pool(rig: Rig, number: int) -> Json:
    spec = {"credentialsRef": {"name": "netbox"}, "prefix": f"10.{number}.0.0/16", "gateway": f"10.{number}.0.1"}
    body = {"apiVersion": _VERSION, "kind": "NetBoxPool", "metadata": {"name": f"pool-{number}"}, "spec": spec}
    made: Json = json.loads(await rig.bare.send("POST", f"/apis/{_VERSION}/namespaces/default/netboxpools", body))
    return made


@contextlib.asynccontextmanager
async def _counting(server: str) -> AsyncIterator[tuple[str, list[str]]]:
    """Yield a URL that leads to the server, and the list of the requests that have passed."""
    requests, port = list[str](), free_port()

    async def relay(request: web.BaseRequest) -> web.Response:
        requests.append(request.raw_path)
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type") if name in request.headers}
        sent = session.request(request.method, server + request.raw_path, headers=headers, data=await request.read())
        async with sent as answer:
            return web.Response(status=answer.status, body=await answer.read(), content_type=answer.content_type)

    async with aiohttp.ClientSession() as session:
        runner = web.ServerRunner(web.Server(relay))
        await runner.setup()
        try:
            await web.TCPSite(runner, LOOPBACK, port).start()
            yield f"http://{LOOPBACK}:{port}", requests
        finally:
            await runner.cleanup()
