"""Races around an offer: on a pool, which cannot be paused, between two operators, and before it is accepted."""

import asyncio

import pytest

from moorage.sandbox.mover import Mover
from moorage.sandbox.waiting import until
from tests.support.moving import belonging, finish, move, move_until, populate
from tests.support.proxy import hang_up
from tests.support.tester import GLOBAL_POOL, KEY, POOL

pytestmark = pytest.mark.simulated


async def test_a_claim_after_the_move_gets_nothing_from_an_operator_that_has_yet_to_see_the_pool_leave(
    site, other_site
):
    operator = await site.start_operator()
    pool = await site.user.pool()
    await site.rest()
    operator.proxy.hold_watches("inclusterippools")
    await finish(Mover(site.user, other_site.user).steps())
    await site.user.pool()
    await site.user.claim("new", pool, await belonging(site.user, in_cluster=False))
    await site.rest()
    assert await site.user.address_of("new") is None
    await operator.proxy.release_watches()
    await site.time_passes(10)
    await site.user.waiting("new", "NeedsShare")
    await other_site.start_operator()


async def test_a_claim_gets_nothing_from_a_pool_that_is_seen_to_have_left_during_its_bind(site, other_site):
    operator = await site.start_operator()
    pool = await site.user.pool()
    await site.rest()
    operator.proxy.hold_watches("inclusterippools")
    await finish(Mover(site.user, other_site.user).steps())

    async def watch_catches_up(_request):
        await operator.proxy.release_watches()
        await asyncio.sleep(0.1)

    operator.proxy.once("POST addressrecords", watch_catches_up)
    await site.user.claim("new", pool, await belonging(site.user, in_cluster=False))
    await site.time_passes(10)
    assert await site.user.address_of("new") is None
    await site.user.release("new")
    await other_site.start_operator()


async def test_an_offer_stays_on_a_pool_while_a_cluster_beside_it_is_paused(site, other_site):
    await site.start_operator()
    await site.user.cluster()
    await site.user.pool()
    await site.rest()
    steps = await move_until(f"copy {POOL} pool", site, other_site)
    await site.user.within("site-b").pool("overlapping")
    await site.rest()
    assert KEY + "handover" in (await site.user.get(POOL, "pool"))["metadata"]["annotations"]
    await finish(steps)
    await site.rest()
    assert len(await site.user.all("SharedRange")) == 1
    await other_site.start_operator()


async def test_an_operator_does_not_undo_the_offer_that_another_is_making(site):
    slow = await site.start_operator()
    resumed = asyncio.Event()

    async def stall(_request):
        await resumed.wait()

    slow.proxy.always("LIST rangehandovers", stall)
    await site.user.pool()
    slow.frozen = True
    await until(lambda: site.user.all("RangeHandover"), "the RangeHandover")
    await site.start_operator()
    await site.rest()
    slow.frozen = False
    resumed.set()
    await site.rest()
    assert [change for change, _ in site.history.states_of("RangeHandover")] == ["ADDED"]
    assert KEY + "handover" in (await site.user.get(POOL, "pool"))["metadata"]["annotations"]


async def test_an_address_that_stays_is_not_given_by_a_pool_that_the_target_had_before(site, other_site):
    for side in (site, other_site):
        await side.start_operator()
        idle = await side.user.pool("idle", "10.1.0.10-10.1.0.19", kind=GLOBAL_POOL)
    await site.user.bind("stays", idle)
    await populate(site.user, await site.user.pool(), in_cluster=True)
    await site.rest()
    await move(site, other_site)
    await other_site.user.claim("new", idle)
    await other_site.time_passes(60)
    assert await other_site.user.bound("new") == "10.1.0.11"


async def test_a_pool_that_is_deleted_soon_after_it_came_leaves_its_range_closed(site, other_site):
    for side in (site, other_site):
        await side.start_operator()
    await site.user.within("site-b").bind("stays", await site.user.pool(kind=GLOBAL_POOL))
    await move(site, other_site)
    await other_site.user.delete(GLOBAL_POOL, "pool")
    await other_site.user.claim("new", await other_site.user.pool("renamed", kind=GLOBAL_POOL))
    await other_site.time_passes(60)
    await other_site.user.waiting("new", "NeedsShare")


async def test_a_pool_gives_nothing_while_its_shared_range_cannot_be_made(site, other_site):
    for side in (site, other_site):
        operator = await side.start_operator()
        pool = await side.user.pool(kind=GLOBAL_POOL)
    await populate(site.user, pool, in_cluster=False)
    mend = operator.proxy.always("POST sharedranges", hang_up)
    await finish(Mover(site.user, other_site.user).steps())
    await other_site.user.within("site-b").claim("new", pool)
    await other_site.clock.advance(700, other_site.operators)
    assert await other_site.user.within("site-b").address_of("new") is None
    mend()
    await other_site.clock.advance(60, other_site.operators)
    await other_site.user.within("site-b").waiting("new", "NeedsShare")


async def test_an_address_is_held_if_its_claim_is_moved_before_its_record_is_bound(site, other_site):
    operator = await site.start_operator()
    await other_site.start_operator()
    pool = await site.user.pool(kind=GLOBAL_POOL)
    await site.user.within("site-b").bind("stays", pool)
    committed, moved = asyncio.Event(), asyncio.Event()

    async def stall(request):
        committed.set()
        await moved.wait()
        await hang_up(request)

    operator.proxy.once("PATCH addressrecords", stall)
    await site.user.claim("new", pool, await belonging(site.user, in_cluster=True))
    await committed.wait()
    await finish(Mover(site.user, other_site.user).steps())
    moved.set()
    await site.time_passes(60)
    assert await other_site.user.bound("new") == "10.0.0.11"
    assert (await site.user.records()).get("10.0.0.11") == "MovedAway"


async def test_a_pool_from_git_gives_nothing_once_a_cluster_has_come_from_its_home(site, other_site):
    for side in (site, other_site):
        operator = await side.start_operator()
        pool = await side.user.pool(kind=GLOBAL_POOL)
    await site.user.within("site-b").bind("stays", pool)
    await site.user.cluster()
    await site.rest()
    await operator.crash()
    await move(site, other_site)
    await other_site.user.claim("new", pool)
    operator.proxy.once("POST sharedranges", hang_up)
    await operator.start()
    await other_site.time_passes(60)
    await other_site.user.waiting("new", "NeedsShare")


async def test_an_offer_frees_nothing_that_a_failed_move_has_taken_onward(site, other_site):
    for side in (site, other_site):
        operator = await side.start_operator()
    await populate(site.user, await site.user.pool(kind=GLOBAL_POOL), in_cluster=True)
    await site.rest()
    await operator.crash()
    await move(site, other_site)
    await other_site.time_passes(5)
    await operator.start()
    await other_site.user.bound("db")
    await move_until("delete IPAddressClaim db", other_site, site)
    await other_site.user.patch("Cluster", "cluster", {"spec": {"paused": False}})
    await other_site.time_passes(60)
    assert (await other_site.user.records()).get("10.0.0.10") == "MovedAway"
    assert await other_site.user.all("SharedRange")


@pytest.mark.parametrize("in_cluster", [False, True])
async def test_a_claim_that_is_moved_in_mid_bind_keeps_its_address_while_the_watch_lags(site, other_site, in_cluster):
    operator = await site.start_operator()
    pool = await site.user.pool(kind=GLOBAL_POOL)
    await site.rest()
    stop_failing = operator.proxy.always("PATCH addressrecords", hang_up)
    await site.user.claim("node", pool, await belonging(site.user, in_cluster))
    await until(lambda: site.user.get("IPAddress", "node"), "the claim to commit to its address")
    operator.proxy.hold_watches("ipaddressclaims")
    await finish(Mover(site.user, other_site.user).steps())
    stop_failing()
    await site.time_passes(3)
    await operator.proxy.release_watches()
    await site.time_passes(10)
    assert await site.user.records() == {"10.0.0.10": "MovedAway"}
    await other_site.start_operator()
    assert await other_site.user.bound("node") == "10.0.0.10"
