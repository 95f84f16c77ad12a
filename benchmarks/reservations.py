"""What 50,000 reserved hosts cost a bind."""

from ipaddress import IPv4Address

from benchmarks import table
from benchmarks.neighbours import cpu_a_bind
from benchmarks.rig import Rig
from moorage.api.reservations import RESERVATIONS

ROWS, _IN_AN_OBJECT = 50_000, 1000


async def binds(runs: int) -> None:
    """Three addresses in four of the pool's /16 are reserved, so the pool offers some 16,000 separate ones."""

    async def alone(_rig: Rig) -> None:
        pass

    async def reserved(rig: Rig) -> None:
        hosts = [IPv4Address("10.1.0.2") + row + row // 3 for row in range(ROWS)]
        entries = [{"addresses": str(host), "name": f"host-{int(host):x}", "description": "Rack 7"} for host in hosts]
        for first in range(0, ROWS, _IN_AN_OBJECT):
            spec = {"entries": entries[first : first + _IN_AN_OBJECT]}
            await rig.bare.send("POST", RESERVATIONS.path(), RESERVATIONS.manifest({"name": f"r{first}"}, spec=spec))

    base, beside = [await cpu_a_bind(prepare, runs) for prepare in (alone, reserved)]
    table.ratio(f"CPU for a bind with {ROWS:,} hosts reserved in its pool", beside, base, " ms", most=1.1)
