"""`moorage share --take-all`."""

import pytest

from moorage.base.failure import Failure
from tests.support.edge import parent
from tests.support.moving import finish, move, move_until, populate
from tests.support.sharing import RANGE, Command, assert_one_wire, further_site, held, listed, pivot, settle
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, requesting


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


@pytest.mark.parametrize("size", [4, 2], ids=["all of it", "part of it"])
async def test_a_share_that_was_passed_on_to_the_new_home_goes_back_once_that_has_left_it(home, edge, servers, size):
    pool, _ = [await site.user.pool(addresses=RANGE, kind=GLOBAL_POOL) for site in (home, edge)]
    await Command(home, edge).give(4)
    async with further_site(servers, home) as third:
        await third.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
        await Command(edge, third).give(size)
        await third.user.bind("node", pool)
        await Command(third, home).take_all()

        async def return_all():
            for giver, receiver in ((third, edge), (home, edge), (third, home)):
                await Command(giver, receiver).take_back()
                await settle(home, edge, third, seconds=1)
                await assert_one_wire(home, edge, third)

        await Command(third, edge).take_all()
        await return_all()
        await third.user.release("node")
        await return_all()
        assert [await held(site) for site in (home, edge, third)] == [{}, {}, {}]
        assert [await listed(site) for site in (home, edge)] == [[], []]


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


async def test_a_shared_range_that_would_govern_no_pool_is_deleted(edge):
    spec = {"range": "10.0.0.0/24", "from": parent(), "prefixLength": 28, "spare": 8, "shares": ["10.0.0.0/28"]}
    await edge.user.create("SharedRange", "lan", spec=spec)
    pool = await edge.user.pool(addresses="10.0.0.10-10.0.0.254")
    await edge.rest()
    await Command(edge).take_all()
    await settle(edge)
    assert not await edge.user.all("SharedRange")
    assert await edge.user.bind("new", pool, requesting("10.0.0.100")) == "10.0.0.100"


@pytest.mark.parametrize(("taken", "left"), [([], {"from"}), (["10.0.0.16/28"], set())])
async def test_what_is_left_of_a_shared_range_loses_the_fields_that_no_longer_fit(edge, taken, left):
    await edge.user.pool(addresses="10.0.0.8-10.0.0.255")
    await edge.user.pool("other", "10.0.0.2-10.0.0.7")
    await edge.rest()
    await edge.operators[0].crash()
    spec = {"range": "10.0.0.0/24", "from": parent(), "prefixLength": 28, "spare": 16, "taken": taken}
    await edge.user.create("SharedRange", "lan", spec=spec)
    await Command(edge).take_all()
    await edge.operators[0].start()
    spec = (await edge.user.get("SharedRange", "lan"))["spec"]
    assert (spec["range"], {"from", "prefixLength", "spare"} & set(spec)) == ("10.0.0.0/29,10.0.0.255", left)


async def fail_a_move(home, edge):
    """Stop a move once it has deleted db on the source, and delete the copy of the Cluster."""
    pool = await home.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
    await populate(home.user, pool, in_cluster=True)
    await settle(home, edge)
    await move_until("delete IPAddressClaim db", home, edge)
    await home.user.patch("Cluster", "cluster", {"spec": {"paused": False}})
    await edge.user.delete("Cluster", "cluster")
    for name in ("db", "web"):
        if await edge.user.get(CLAIM, name):
            await edge.user.delete(CLAIM, name)
    await settle(home, edge)
    return pool


@pytest.mark.parametrize("new_home", ["source", "target"])
async def test_either_cluster_can_become_the_home_after_a_failed_move(home, edge, new_home):
    pool = await fail_a_move(home, edge)
    here, there = (home, edge) if new_home == "source" else (edge, home)
    planned = await Command(here, there, apply=False).take_all()
    assert "You declare that no third cluster is the home" in planned.notes[0]
    assert (await Command(here, there).take_all()).steps == planned.steps
    await settle(home, edge)
    assert not await here.user.all("SharedRange")
    assert set(await held(here)) == {"10.0.0.10", "10.0.0.12"}
    assert await here.user.bind("new", pool) == "10.0.0.8"
    await assert_one_wire(home, edge)


async def test_after_a_failed_move_two_opposite_runs_do_not_make_two_homes(home, edge):
    await fail_a_move(home, edge)

    async def overtake(request):
        if request.reads_like("POST sharedranges"):
            await Command(edge, home).take_all()

    await Command(home, edge, before=overtake).take_all()
    assert [bool(await site.user.all("SharedRange")) for site in (home, edge)] == [False, True]
    await assert_one_wire(home, edge)


async def test_two_targets_of_one_home_are_not_taken_for_a_failed_move(home, edge, servers):
    pool = await pivot(home, edge)
    async with further_site(servers, home) as third:
        await populate(home.user, pool, in_cluster=True, addresses={"mail": "10.0.0.20"})
        await move(home, third)
        await settle(home, third)
        with pytest.raises(Failure, match="so a third may be"):
            await Command(edge, third).take_all()


async def test_a_former_share_that_is_about_to_be_freed_holds_nothing_for_the_way_back(home, edge):
    pool = await pivot(home, edge)
    await Command(home, edge).give(2)
    await settle(home, edge)
    await home.operators[0].crash()
    await Command(edge, home).take_all()
    await edge.user.claim("new", pool, requesting("10.0.0.62"))
    assert await edge.user.bound("new") == "10.0.0.62"

    await Command(home, edge).take_all()
    await home.operators[0].start()
    await settle(home, edge)
    assert (await held(home))["10.0.0.62"] == "MovedAway"
    await assert_one_wire(home, edge)


async def test_a_home_that_was_declared_gone_does_not_get_the_share_that_it_had_given(home, edge):
    await pivot(home, edge)
    await Command(home, edge).give(16)
    await Command(edge, None).take_all()
    await settle(home, edge)
    await home.user.create("SharedRange", "closed", spec={"range": RANGE})
    await Command(edge, home).give(2)
    await Command(edge, home).take_back()
    assert not [block for block in await held(edge) if "/" in block]
