"""Whole moves, with an operator live on each side."""

import pytest

from tests.support.metal3 import speaking
from tests.support.moving import ADDRESSES, MOVERS, belonging, move, populate, shown
from tests.support.tester import GLOBAL_POOL

pytestmark = pytest.mark.simulated

in_or_out_of_a_cluster = pytest.mark.parametrize("in_cluster", [True, False], ids=["in a Cluster", "in none"])
with_each_mover = pytest.mark.parametrize("how", MOVERS)
BOUND = dict.fromkeys(ADDRESSES.values(), "Bound")
MOVED = dict.fromkeys(ADDRESSES.values(), "MovedAway")


async def assert_arrived(site):
    await site.rest()
    assert await shown(site.user) == ADDRESSES
    assert await site.user.records() == BOUND


@with_each_mover
@in_or_out_of_a_cluster
@speaking()
async def test_a_namespaced_pool_moves_there_and_back(site, other_site, how, in_cluster):
    for each in (site, other_site):
        await each.start_operator()
    pool = await site.user.movable_pool()
    await populate(site.user, pool, in_cluster)

    for source, target in ((site, other_site), (other_site, site)):
        await move(source, target, how)
        await assert_arrived(target)
        await source.rest()
        user = source.user
        assert [await user.all(kind) for kind in (user.pool_kind, user.claim_kind, user.address_kind)] == [[]] * 3
        assert await user.records() == MOVED
        await target.time_passes(60)

    assert await site.user.bind("new", pool) == "10.0.0.11"
    await site.user.release("db")
    assert "10.0.0.10" not in await site.user.records()


@pytest.mark.parametrize("how", [*MOVERS, "as before 1.9.5"])
@in_or_out_of_a_cluster
async def test_a_global_pool_holds_what_moved_away_until_it_comes_back(site, other_site, how, in_cluster):
    for each in (site, other_site):
        await each.start_operator()
    pool = await site.user.pool(kind=GLOBAL_POOL)
    await populate(site.user, pool, in_cluster)

    for source, target in ((site, other_site), (other_site, site)):
        await move(source, target, how)
        await assert_arrived(target)
        await source.time_passes(365 * 86400)
        assert await source.user.records() == MOVED
        # With no Cluster to take it along, a global range stays with its home.
        is_home = source is site and not in_cluster
        await source.user.counts_become(pool, used=0, held=2, free=8 if is_home else 0)
        assert len(await source.user.events("MovedAway")) == 2
        await target.time_passes(60)

    assert await site.user.within("site-b").bind("new", pool) == "10.0.0.11"
    await other_site.user.within("site-b").claim("new", pool)
    assert "moorage share pool --size" in await other_site.user.within("site-b").waiting("new", "NeedsShare")


@with_each_mover
@in_or_out_of_a_cluster
@speaking()
async def test_a_move_from_a_cluster_that_another_provider_ran(site, other_site, how, in_cluster):
    await other_site.start_operator()
    pool = await site.user.old_pool()
    for name, address in ADDRESSES.items():
        await site.user.plant(name, pool, address, metadata=await belonging(site.user, in_cluster))
    await other_site.user.claim("newcomer", pool)

    await move(site, other_site, how)
    await other_site.time_passes(30)
    assert await shown(other_site.user, [*ADDRESSES, "newcomer"]) == ADDRESSES | {"newcomer": "10.0.0.11"}


@with_each_mover
async def test_a_move_while_the_source_operator_is_down_frees_nothing(site, other_site, how):
    operator = await site.start_operator()
    await other_site.start_operator()
    await populate(site.user, await site.user.pool(kind=GLOBAL_POOL), in_cluster=True)
    await operator.crash()
    await move(site, other_site, how)
    await operator.start()
    await site.time_passes(86400)
    assert await site.user.records() == dict.fromkeys(ADDRESSES.values(), "Stranded")

    await move(other_site, site, how)
    await assert_arrived(site)


@with_each_mover
@speaking("metal3", "IPAddressClaim-on-IPPool")
async def test_a_metal3_pool_moves_with_the_cluster_that_it_names(site, other_site, how):
    for each in (site, other_site):
        await each.start_operator()
    await site.user.cluster()
    pool = await site.user.pool(clusterName="cluster", dnsServers=["10.0.0.2"])
    await populate(site.user, pool, in_cluster=True)
    for source, target in ((site, other_site), (other_site, site)):
        await move(source, target, how)
        await assert_arrived(target)
        await source.rest()
        assert (await source.user.records(), await source.user.all("IPPool")) == (MOVED, [])
