"""`moorage share --return`."""

import pytest

from tests.support.moving import belonging, move, restore
from tests.support.sharing import Command, Killed, assert_one_wire, further_site, held, listed, pivot, settle
from tests.support.tester import CLAIM, GLOBAL_POOL

STAYS = {"10.0.0.8": "Bound"}
MOVED = dict.fromkeys(["10.0.0.10", "10.0.0.12"], "MovedAway")


async def test_empty_shares_and_released_addresses_go_back_and_the_rest_stays(home, edge):
    pool = await pivot(home, edge)
    await Command(home, edge).give(18)
    assert await edge.user.bind("new", pool) == "10.0.0.46"
    await edge.user.release("db")

    planned = await Command(home, edge, apply=False).take_back()
    assert not planned.writes
    assert (await Command(home, edge).take_back()).steps == planned.steps
    assert await listed(edge) == ["10.0.0.46/31"]
    assert await held(home) == STAYS | {"10.0.0.12": "MovedAway", "10.0.0.46/31": "Bound"}
    assert not (await Command(home, edge).take_back()).writes


async def test_a_share_that_is_used_at_the_last_moment_is_listed_again(home, edge):
    pool = await pivot(home, edge)
    await Command(home, edge).give(16)

    async def claim(request):
        if request.reads_like("PATCH sharedranges") and not await edge.user.get(CLAIM, "late"):
            await edge.user.bind("late", pool)

    await Command(home, edge, before=claim).take_back()
    assert await listed(edge) == ["10.0.0.48/28"]
    assert await edge.user.bind("next", pool) == "10.0.0.49"
    await assert_one_wire(home, edge)


async def test_an_operator_that_still_sees_the_share_gives_nothing_from_it(home, edge):
    pool = await pivot(home, edge)
    await Command(home, edge).give(16)
    await edge.rest()
    edge.operators[0].proxy.hold_watches("sharedranges")
    await Command(home, edge).take_back()
    await edge.user.claim("new", pool)
    await settle(home, edge)
    assert await edge.user.address_of("new") is None


async def roll(site, pool):
    assert await site.user.bind("new", pool, await belonging(site.user, in_cluster=True)) == "10.0.0.48"
    await site.user.release("db")


@pytest.mark.parametrize("is_observed", [True, False])
async def test_nothing_is_left_held_after_a_move_back(home, edge, is_observed):
    pool = await pivot(home, edge)
    await Command(home, edge).give(16)
    await roll(edge, pool)
    if not is_observed:
        await edge.operators[0].crash()
    await move(edge, home)
    if not is_observed:
        await edge.operators[0].start()
    await settle(home, edge, seconds=120)
    await home.user.create("Cluster", "shows", spec={"controlPlaneEndpoint": {"host": "10.0.0.48", "port": 6443}})

    await Command(home, edge).take_back()
    await settle(home, edge)
    assert await held(home) == dict.fromkeys(["10.0.0.8", "10.0.0.12", "10.0.0.48"], "Bound")
    assert (await held(edge), await listed(edge)) == ({}, [])


async def test_an_address_that_came_home_and_was_released_there_is_not_held(home, edge):
    pool = await pivot(home, edge)
    await Command(home, edge).give(16)
    await roll(edge, pool)
    await move(edge, home)
    await settle(home, edge)
    for name in ("new", "web"):
        await home.user.release(name)
    await Command(home, edge).take_back()
    assert (await held(home), await held(edge)) == (STAYS, {})


async def test_what_went_on_to_a_third_cluster_stays_held_until_that_returns_it(home, edge, servers):
    pool = await pivot(home, edge)
    await Command(home, edge).give(16)
    await roll(edge, pool)
    assert await edge.user.bind("reuses", pool, await belonging(edge.user, in_cluster=True)) == "10.0.0.10"
    async with further_site(servers, home) as third:
        await move(edge, third)
        await settle(home, edge, third)
        await third.user.release("new")
        assert not (await Command(home, third).take_back()).steps
        await Command(home, edge).take_back()
        assert await held(home) == STAYS | MOVED | {"10.0.0.48": "MovedAway"}
        assert (await held(edge), await listed(edge)) == ({}, [])
        await Command(home, edge).take_back()
        await assert_one_wire(home, edge, third)

        await third.user.release("reuses")
        await Command(home, third).take_back()
        assert await held(home) == STAYS | {"10.0.0.12": "MovedAway"}


async def test_a_use_without_a_claim_keeps_the_share(home, edge):
    await pivot(home, edge)
    await Command(home, edge).give(16)
    await edge.user.create("Cluster", "manual", spec={"controlPlaneEndpoint": {"host": "10.0.0.50", "port": 6443}})
    command = await Command(home, edge).take_back()
    assert not command.steps
    assert "keeps 10.0.0.48/28" in command.notes[0]


async def test_a_share_whose_claim_was_deleted_is_still_that_clusters(home, edge):
    await pivot(home, edge)
    await Command(home, edge).give(16)
    system = home.user.within("kube-system")
    await system.release((await system.all(CLAIM))[0]["metadata"]["name"])
    assert not (await Command(home, edge).give(16)).steps
    assert (await held(home))["10.0.0.48/28"] == "MovedAway"
    await Command(home, edge).take_back()
    assert (await held(home), await listed(edge)) == (STAYS | MOVED, [])


async def test_a_share_can_be_given_again_at_once(home, edge):
    pool = await pivot(home, edge)
    await Command(home, edge).give(16)
    await Command(home, edge).take_back()
    await Command(home, edge).give(4)
    assert await edge.user.bind("new", pool) == "10.0.0.60"


async def test_an_endpoint_that_left_while_the_operator_was_down_keeps_the_share(home, edge):
    await pivot(home, edge)
    await Command(home, edge).give(16)
    endpoint = {"controlPlaneEndpoint": {"host": "10.0.0.50", "port": 6443}}
    await edge.user.within("site-b").create("Cluster", "manual", spec=endpoint)
    await settle(home, edge)
    await edge.operators[0].crash()
    await edge.user.within("site-b").delete("Cluster", "manual")
    assert not (await Command(home, edge).take_back()).steps


async def test_a_cluster_that_was_restored_from_a_backup_returns_the_shares_of_the_lost_one(servers, home, edge):
    await home.user.pool(kind=GLOBAL_POOL)
    await Command(home, edge).give(4)
    async with further_site(servers, edge) as restored:
        for saved in await edge.user.all("SharedRange"):
            await restore(restored.user, "SharedRange", saved, by_velero="nightly")
        await Command(home, restored).take_back()
        assert await listed(restored) == []
        assert await held(home) == {}


@pytest.mark.parametrize("was_closed", [False, True])
async def test_a_restored_cluster_returns_a_share_that_was_claimed_and_never_listed(servers, home, edge, was_closed):
    await (pivot(home, edge) if was_closed else home.user.pool(kind=GLOBAL_POOL))

    async def dies_after_the_claim(_request):
        if await home.user.within("kube-system").all(CLAIM):
            raise Killed

    with pytest.raises(Killed):
        await Command(home, edge, before=dies_after_the_claim).give(4)
    await home.rest()
    async with further_site(servers, edge) as restored:
        for saved in await edge.user.all("SharedRange"):
            await restore(restored.user, "SharedRange", saved, by_velero="nightly")
        await Command(home, restored).take_back()
    assert not await home.user.within("kube-system").all(CLAIM)


async def test_a_bind_that_reads_no_shared_range_gives_nothing_from_a_returned_share(home, edge):
    """Beside bound claims of its Cluster, a bind makes no read at all."""
    pool = await pivot(home, edge)
    await Command(home, edge).give(2)
    await edge.rest()
    edge.operators[0].proxy.hold_watches("sharedranges")
    await Command(home, edge).take_back()
    await edge.user.claim("new", pool, await belonging(edge.user, in_cluster=True))
    await edge.clock.advance(5, edge.operators)
    assert await edge.user.address_of("new") is None
