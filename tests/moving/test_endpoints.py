"""An endpoint that was picked by hand has no claim, and must stay held on the source when its Cluster is moved."""

import pytest

from tests.support.moving import move, populate
from tests.support.tester import GLOBAL_POOL

pytestmark = pytest.mark.simulated
ENDPOINT = "10.0.0.11"


@pytest.fixture
async def pool(site, other_site):
    """The Cluster has 10.0.0.10, .11 and .12, and another namespace stays with .13."""
    for side in (site, other_site):
        await side.start_operator()
    pool = await site.user.pool(kind=GLOBAL_POOL)
    await site.user.create("Cluster", "cluster", spec={"controlPlaneEndpoint": {"host": ENDPOINT, "port": 6443}})
    await populate(site.user, pool, in_cluster=True)
    assert await site.user.within("site-b").bind("stays", pool) == "10.0.0.13"
    await site.rest()
    return pool


async def test_it_is_held_while_its_cluster_is_away(site, other_site, pool):
    await move(site, other_site)
    assert await site.user.within("site-b").bind("new", pool) == "10.0.0.14"
    assert (await site.user.records())[ENDPOINT] == "MovedAway"

    await other_site.time_passes(60)
    await move(other_site, site)
    await site.time_passes(60)
    assert ENDPOINT not in await site.user.records()
    assert await site.user.within("site-b").bind("later", pool) == "10.0.0.15"


async def test_it_is_held_if_the_operator_was_down_for_the_move(site, other_site, pool):
    await site.operators[0].crash()
    await move(site, other_site)
    await site.user.within("site-b").claim("new", pool)
    await site.operators[0].start()
    await site.time_passes(10)
    assert await site.user.within("site-b").bound("new") == "10.0.0.14"


async def test_it_is_free_once_its_cluster_is_deleted(site, pool):
    await site.user.delete("Cluster", "cluster")
    for name in ("db", "web"):
        await site.user.gone("IPAddressClaim", name)
    await site.rest()
    assert await site.user.records() == {"10.0.0.13": "Bound"}
    assert [await site.user.bind(name, pool) for name in ("first", "second")] == ["10.0.0.10", ENDPOINT]
