"""`moorage share --take-all`."""

import pytest

from moorage.base.failure import Failure
from tests.support.moving import finish, move, move_until, populate
from tests.support.sharing import RANGE, Command, assert_one_wire, further_site, held, listed, pivot, settle
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY


async def test_the_old_home_keeps_what_it_uses_and_gives_nothing_else(home, edge):
    pool = await pivot(home, edge)
    await Command(home, edge).give(16)
    await edge.user.release("db")
    await home.user.create("Cluster", "manual", spec={"controlPlaneEndpoint": {"host": "10.0.0.9", "port": 6443}})

    planned = await Command(edge, home, apply=False).take_all()
    assert not planned.writes
    assert (await Command(edge, home).take_all()).steps == planned.steps
    await settle(home, edge)
    assert await held(edge) == {"10.0.0.8": "MovedAway", "10.0.0.9": "MovedAway", "10.0.0.12": "Bound"}
    assert [await edge.user.bind(name, pool) for name in "ab"] == ["10.0.0.10", "10.0.0.11"]
    assert not await home.user.within("kube-system").all(CLAIM)
    await home.user.claim("new", pool)
    await home.user.waiting("new", "NeedsShare")
    await assert_one_wire(home, edge)

    await home.user.release("new")
    await home.user.within("site-b").release("stays")
    await Command(edge, home).take_back()
    assert "10.0.0.8" not in await held(edge)
    assert await held(home) == {}


async def test_a_hub_takes_back_the_range_that_its_first_pivot_gave_away(home, edge):
    pool = await home.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
    await populate(home.user, pool, in_cluster=True)
    await settle(home, edge)
    await move(home, edge)
    await settle(home, edge)
    assert not await edge.user.all("SharedRange")
    await edge.user.release("db")
    await edge.user.bind("new", pool)

    await Command(home, edge).take_all()
    await settle(home, edge)
    assert await held(home) == dict.fromkeys(["10.0.0.8", "10.0.0.12"], "MovedAway")
    assert not await edge.user.all("RangeHandover")
    assert await home.user.bind("next", pool) == "10.0.0.9"
    await assert_one_wire(home, edge)
    assert not (await Command(home, edge).take_all()).writes


async def test_a_third_clusters_share_stays_held_and_goes_back_the_way_that_it_came(home, edge, servers):
    await pivot(home, edge)
    async with further_site(servers, home) as third:
        await third.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
        await Command(home, third).give(16)
        with pytest.raises(Failure, match="so a third may be"):
            await Command(edge, third).take_all()
        await Command(edge, home).take_all()
        assert (await held(edge))["10.0.0.48/28"] == "MovedAway"
        for cluster in (third, home):
            await Command(edge, cluster).take_back()
            await assert_one_wire(home, edge, third)
        await Command(home, third).take_back()
        await Command(edge, home).take_back()
        assert "10.0.0.48/28" not in await held(edge)


async def test_a_former_home_is_not_taken_for_the_home(home, edge, servers):
    await pivot(home, edge)
    await Command(edge, home).take_all()
    async with further_site(servers, home) as third:
        await third.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
        await Command(edge, third).give(2)
        await Command(third, edge).take_all()
        with pytest.raises(Failure, match="so a third may be"):
            await Command(edge, home).take_all()
        await assert_one_wire(home, edge, third)


async def test_a_cluster_that_was_never_linked_is_not_taken_for_the_home(home, edge, servers):
    await pivot(home, edge)
    async with further_site(servers, home) as third:
        await third.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
        with pytest.raises(Failure, match="does not seem to be the home"):
            await Command(edge, third).take_all()
        with pytest.raises(Failure, match="both clusters give from all"):
            await Command(home, third).take_all()


async def test_declaring_the_old_home_gone_names_the_risk(home, edge):
    pool = await pivot(home, edge)
    planned = await Command(edge, apply=False).take_all()
    assert not planned.writes
    assert "may then give 10.0.0.8/31, 10.0.0.11, 10.0.0.13-10.0.0.63" in planned.notes[0]
    assert "given twice" in planned.notes[0]
    await Command(edge).take_all()
    assert await edge.user.bind("new", pool) == "10.0.0.8"


async def test_the_range_is_cut_out_of_a_larger_shared_range(edge):
    spec = {"range": "10.0.0.0/23", "shares": ["10.0.0.16/30", "10.0.1.16/30"]}
    await edge.user.create("SharedRange", "campus", spec=spec)
    pool, other = await edge.user.pool(addresses=RANGE), await edge.user.pool("other", "10.0.1.8-10.0.1.63")
    await Command(edge).take_all()
    assert await listed(edge) == ["10.0.1.16/30"]
    assert [await edge.user.bind("a", pool), await edge.user.bind("b", other)] == ["10.0.0.8", "10.0.1.16"]


async def test_it_waits_for_what_is_still_arriving(home, edge):
    pool = await home.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
    await home.user.within("site-b").bind("stays", pool)
    await populate(home.user, pool, in_cluster=True)
    rest = await move_until("copy IPAddressClaim db", home, edge)
    with pytest.raises(Failure, match="is still arriving"):
        await Command(edge, home).take_all()
    await finish(rest)
    await Command(edge, home).take_all()
    await settle(home, edge, seconds=900)
    assert not await edge.user.all("SharedRange")
    assert await edge.user.bind("new", pool) == "10.0.0.9"


async def test_it_waits_until_the_old_home_offers_the_range_no_more(home, edge):
    pool = await home.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
    await populate(home.user, pool, in_cluster=True)
    await settle(home, edge)
    await move(home, edge)
    await settle(home, edge)
    await edge.operators[0].crash()
    with pytest.raises(Failure, match="Cluster site-a/cluster would still take the range along"):
        await Command(home, edge).take_all()
    assert await home.user.all("SharedRange")
    await edge.operators[0].start()
    await Command(home, edge).take_all()
    assert not await home.user.all("SharedRange")


async def test_an_address_that_had_moved_to_the_old_home_comes_back_once_it_is_released(home, edge):
    pool = await home.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
    await populate(home.user, pool, in_cluster=True)
    await settle(home, edge)
    await move(home, edge)
    await settle(home, edge)
    await Command(home, edge).take_all()
    await edge.user.release("web")
    await Command(home, edge).take_back()
    assert await held(home) == {"10.0.0.10": "MovedAway"}


async def test_an_address_that_the_old_home_releases_meanwhile_is_not_given_by_both(home, edge):
    pool = await pivot(home, edge)
    home.operators[0].proxy.hold_watches("sharedranges")
    neighbour = home.user.within("site-b")

    async def release(request):
        if request.reads_like("POST sharedranges"):
            await neighbour.release("stays")

    await Command(edge, home, before=release).take_all()
    await home.user.within("site-b").claim("late", pool)
    assert await edge.user.bind("new", pool) == "10.0.0.8"
    await settle(home, edge)
    assert await neighbour.address_of("late") is None


async def test_two_clusters_cannot_both_take_the_range(home, edge, servers):
    await pivot(home, edge)
    async with further_site(servers, home) as third:
        await third.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
        await Command(home, third).give(2)

        async def overtake(request):
            if request.reads_like("POST sharedranges"):
                await Command(third, home).take_all()

        with pytest.raises(Failure, match="so a third may be"):
            await Command(edge, home, before=overtake).take_all()
        await assert_one_wire(home, edge, third)


async def test_a_new_home_learns_of_the_shares_that_a_lost_one_gave(home, edge, servers):
    pool = await pivot(home, edge)
    async with further_site(servers, home) as third:
        await third.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
        await Command(home, third).give(4)
        await third.user.bind("new", pool)
        await edge.user.annotate(GLOBAL_POOL, "pool", {KEY + "draining": RANGE})
        await Command(edge).take_all()
        await Command(edge, third).give(1)
        await assert_one_wire(edge, third)
        await third.user.release("new")
        await Command(edge, third).take_back()
        assert (await listed(third), sorted(await held(edge))) == ([], ["10.0.0.10", "10.0.0.12"])


async def test_a_range_is_not_taken_from_a_cluster_that_has_yet_to_accept_it(home, edge):
    await home.user.pool(addresses=RANGE)
    await home.rest()
    await move(home, edge)
    await home.user.pool(addresses=RANGE)
    with pytest.raises(Failure, match="has yet to take it over"):
        await Command(home, edge).take_all()
    await settle(home, edge, seconds=60)
    await Command(home, edge).take_all()
    await settle(home, edge, seconds=60)
    await assert_one_wire(home, edge)


async def test_a_run_that_another_overtakes_finds_the_work_done(home, edge):
    await pivot(home, edge)
    overtaken = []

    async def overtake(request):
        if request.is_write and not overtaken:
            overtaken.append(request)
        elif len(overtaken) == 1:
            overtaken.append(await Command(edge, home).take_all())

    command = await Command(edge, home, before=overtake).take_all()
    assert "is the home of 10.0.0.8-10.0.0.63 already" in command.notes[-1]
    await assert_one_wire(home, edge)
