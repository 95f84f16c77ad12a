"""Steps of the tests in which a range changes its home, or must not."""

import json

import pytest

from tests.support.moving import MOVERS, belonging, move
from tests.support.tester import (
    GLOBAL_POOL,
    KEY,
)

with_each_mover = pytest.mark.parametrize("how", MOVERS)
SHARED, HANDOVER = "SharedRange", "RangeHandover"
RANGE = "10.0.0.10-10.0.0.19"


async def machine(user, name, pool):
    return await user.bind(name, pool, await belonging(user, in_cluster=True))


async def pivot(source, target, how="stepwise"):
    await move(source, target, how)
    for _ in range(2):  # on real servers, what was created just before a skip of the clock may count as after it
        await source.time_passes_in([source, target], 35)


async def needs_a_share(user, pool, name="new"):
    await user.claim(name, pool)
    return await user.waiting(name, "NeedsShare")


async def offered_by(user, kind="Cluster", name="cluster"):
    """Return the addresses that each offer on the object leaves behind, by its range."""
    written = json.loads((await user.get(kind, name))["metadata"].get("annotations", {}).get(KEY + "handover", "{}"))
    left = {offer["range"]: offer.get("leftBehind", ()) for offer in written.get("ranges", ())}
    return {offered: sorted(spec["assignment"]["address"] for spec in specs) for offered, specs in left.items()}


async def two_tenants(source):
    """Return a global pool on which site-b has 10.0.0.10, and the namespace that is to move has 10.0.0.11."""
    pool = await source.user.pool(kind=GLOBAL_POOL)
    await machine(source.user.within("site-b"), "stays", pool)
    await machine(source.user, "moves", pool)
    return pool
