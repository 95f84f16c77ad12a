"""A restore of etcd opens no range, and brings back no share that has gone."""

import pytest

from moorage.sandbox.waiting import until
from tests.support.edge import A_WHILE, LAN, RANGE
from tests.support.hub import REMOTE_POOL
from tests.support.moving import MOVE_LABEL, move
from tests.support.sharing import Command, settle
from tests.support.site import Site, crds_under_test, narrowed
from tests.support.tester import GLOBAL_POOL, requesting

pytestmark = [pytest.mark.simulated, pytest.mark.parametrize("restarts", [False, True], ids=["running", "restarted"])]
FIRST, SECOND = "10.0.0.16/28", "10.0.0.32/28"


@pytest.fixture
async def site(servers, clock, dialect, families, system):
    """A cluster of the test's own, since its history is cut."""
    async with (
        servers.plane(definitions=crds_under_test()) as (plane, user),
        Site.opened(plane, narrowed(user, *families), clock, dialect, system) as opened,
    ):
        yield opened
        if not opened.judged:
            await opened.judge()


async def back_up(site):
    await site.rest()
    return await site.plane.back_up()


async def restore(site, backup, restarts):
    (operator,) = site.operators
    await site.time_passes(2)
    if restarts:
        await operator.crash()
    await site.restore_etcd(backup, bump=True)
    if restarts:
        await operator.start()

    async def recovered():
        return operator.restores_noticed and operator.working and await site.is_at_rest()

    await until(recovered, "the operator to notice the restore", 120)
    await site.time_passes(31)


@pytest.mark.parametrize("before", [None, "10.0.0.128/25"], ids=["created", "widened"])
async def test_a_range_that_was_closed_after_the_backup_is_closed_again(site, user, operator, restarts, before):
    pool = await user.pool("lan", LAN)
    if before:
        await user.create(RANGE, "lan", spec={"range": before})
    backup = await back_up(site)
    if before:
        await user.patch(RANGE, "lan", {"spec": {"range": "10.0.0.0/24"}})
    else:
        await user.create(RANGE, "lan", spec={"range": "10.0.0.0/24"})
    await restore(site, backup, restarts)
    await user.claim("new", pool)
    await user.waiting("new", "NeedsShare")


async def test_a_share_that_was_taken_out_by_hand_does_not_come_back(site, user, operator, restarts):
    await user.create(RANGE, "lan", spec={"range": "10.0.0.0/24", "shares": [FIRST, SECOND], "reusable": ["10.0.0.99"]})
    pool = await user.pool("lan", LAN)
    backup = await back_up(site)
    await user.patch(RANGE, "lan", {"spec": {"shares": [SECOND], "reusable": None}})
    await restore(site, backup, restarts)
    spec = (await user.get(RANGE, "lan"))["spec"]
    assert (spec["shares"], spec.get("reusable")) == ([SECOND], None)
    assert await user.bind("new", pool) == "10.0.0.32"


@pytest.mark.parametrize("was_returned", [False, True])
async def test_an_address_that_a_move_brought_is_reused_only_if_its_home_still_holds_it(
    site, other_site, user, operator, restarts, was_returned
):
    await other_site.start_operator()
    pool = await other_site.user.pool(kind=GLOBAL_POOL)
    await other_site.user.within("site-b").bind("stays", pool)
    address = await other_site.user.bind("node", pool, MOVE_LABEL)
    await move(other_site, site)
    await settle(site, other_site)
    backup = await back_up(site)
    await user.annotate(GLOBAL_POOL, "pool", {"example.com/edited": "yes"})  # so that the restore shows
    if was_returned:
        await user.release("node")
        await Command(other_site, site).take_back()
        assert address not in await other_site.user.records()
    await restore(site, backup, restarts)
    await user.release("node")
    (closed,) = await user.all(RANGE)
    assert closed["spec"].get("reusable") == (None if was_returned else [address])


async def test_a_share_that_went_back_to_the_parent_does_not_come_back(edge, site, user, operator, restarts):
    pool = await edge.link(spare=20)
    await edge.has(FIRST, SECOND)
    await user.patch(RANGE, "lan", {"spec": {"spare": 1}})
    backup = await back_up(site)
    await edge.time_passes(A_WHILE)
    await edge.has(FIRST)
    await edge.hub.bind("theirs", edge.lan, requesting("10.0.0.40"))
    await edge.time_passes(601)
    await restore(site, backup, restarts)
    await edge.time_passes(60)
    await edge.has(FIRST)
    assert len(await edge.share_claims()) == 1
    await user.claim("clash", pool, requesting("10.0.0.40"))
    await edge.time_passes(601)
    await user.waiting("clash", "NeedsShare")


async def test_a_share_that_was_taken_after_the_backup_is_claimed_again(edge, site, user, operator, restarts):
    await edge.link(spare=1)
    await edge.has(FIRST)
    backup = await back_up(site)
    await user.patch(RANGE, "lan", {"spec": {"spare": 20}})
    await edge.has(FIRST, SECOND)
    await restore(site, backup, restarts)
    await edge.has(FIRST, SECOND)
    await edge.time_passes(A_WHILE)
    await edge.has(FIRST)


async def test_doctor_offers_to_free_a_lost_request_although_a_namesake_waits(edge, site, user, operator, restarts):
    full = await edge.hub.pool("full", "10.0.0.10", kind=GLOBAL_POOL)
    await edge.hub.bind("theirs", full)
    pool = await edge.way.remote_pool(user, full)
    backup = await back_up(site)
    await user.annotate(REMOTE_POOL, "hub", {"example.com/edited": "yes"})  # so that the restore shows
    lost = (await user.claim("node", pool))["metadata"]["uid"]
    await user.waiting("node", "PoolExhausted")
    await restore(site, backup, restarts)
    await user.claim("node", pool)
    await user.waiting("node", "PoolExhausted")
    (finding,) = [finding for finding in await site.findings() if finding.code == "HeldAddress"]
    assert finding.fix.endswith(f"--free {lost}")
