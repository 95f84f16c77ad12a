"""A claim on a full pool or group says what the held addresses wait for, so that one knows whether to wait."""

import pytest

from moorage.api import keys
from tests.support.groups import group_of
from tests.support.tester import CLAIM, CONSUMER_FINALIZER, KEY, POOL, RECORD

pytestmark = [pytest.mark.simulated, pytest.mark.parametrize("families", [["in-cluster", "pool-groups"]], ids=[""])]


async def resting(site, user, _operator):
    await user.annotate(POOL, "pool", {KEY + "reuse-delay": "10m"})
    await user.patch(CLAIM, "old", {"metadata": {"finalizers": [user.claim_finalizer]}})
    await site.rest()
    await user.release("old")
    return "released addresses are resting, the first until {until}"


async def orphaned(_site, user, _operator):
    await user.force_delete(CLAIM, "old")
    return "held until the machines that had them are gone, and at least until {until}"


async def moved(site, user, _operator):
    await user.within("site-b").pool(addresses="10.0.0.10")  # or the whole range would go with the claim
    await site.rest()
    await user.annotate(CLAIM, "old", {keys.DELETE_FOR_MOVE: ""})
    await site.rest()
    await user.force_delete(CLAIM, "old")
    await user.force_delete(user.address_kind, "old")
    return "held for claims that moved to another cluster"


async def stranded(_site, user, operator):
    await operator.crash()
    await user.force_delete(CLAIM, "old")
    await operator.start()
    return "held until a person frees them"


@pytest.mark.parametrize("hold", [resting, orphaned, moved, stranded])
@pytest.mark.parametrize("is_a_group", [False, True], ids=["pool", "group"])
async def test_a_claim_that_waits_is_told_of_a_new_hold(site, user, operator, hold, is_a_group):
    site.tolerate("HeldAddress", "OrphanedAddress")
    pool = await user.pool(addresses="10.0.0.10")
    await user.bind("old", pool, {"finalizers": [CONSUMER_FINALIZER]})
    await user.claim("new", await group_of(user, pool) if is_a_group else pool)
    assert "held" not in await user.waiting("new", "PoolExhausted")
    words = await hold(site, user, operator)
    await site.time_passes(10)
    (record,) = await user.all(RECORD)
    assert words.format(until=record["spec"].get("until", "")[:19] + "Z") in await user.waiting("new", "PoolExhausted")
