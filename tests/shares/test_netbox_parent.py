"""Two clusters take their shares from one NetBox. Each test runs on the one in memory, and on a real one."""

import pytest

from moorage.sandbox.waiting import until
from tests.support.edge import A_WHILE, RANGE, parent
from tests.support.systems import NETBOX
from tests.support.tester import GLOBAL_POOL, Tester, requesting

pytestmark = [pytest.mark.simulated(also_real=True), pytest.mark.parametrize("dialect", [NETBOX])]
FIRST, SECOND = "10.30.0.16/28", "10.30.0.32/28"


@pytest.fixture
def families():
    return ["in-cluster", "netbox"]


async def link(site):
    """Return a user of the local pool `lan`, and that pool."""
    await site.start_operator()
    netbox, local = await site.user.pool(), site.user.speaking(Tester)
    spec = {"range": "10.30.0.0/24", "from": parent("pool") | {"kind": netbox["kind"]}, "spare": 0}
    await local.create(RANGE, "lan", spec=spec)
    return local, await local.pool("lan", "10.30.0.16-10.30.0.143", kind=GLOBAL_POOL)


async def has_shares(user, *blocks):
    async def are_listed():
        return (await user.get(RANGE, "lan"))["spec"].get("taken", []) == list(blocks)

    await until(are_listed, f"the shares {blocks}", 60)


async def test_each_cluster_gives_from_shares_of_its_own_and_an_empty_one_goes_back(site, other_site, system):
    (north, pool), (south, _) = await link(site), await link(other_site)
    assert await north.bind("node", pool) == "10.30.0.16"
    assert await south.bind("node", pool) == "10.30.0.32"
    writes = system.writes
    assert await north.bind("next", pool) == "10.30.0.17"
    assert system.writes == writes, "a bind from a share asks nothing of NetBox"

    await south.release("node")
    await other_site.rest()
    await site.time_passes_in([site, other_site], A_WHILE)
    await has_shares(south)
    await has_shares(north, FIRST)
    await other_site.rest()
    assert {held.address for held in await system.holdings() if held.token} == {"10.30.0.16"}

    # The block that was just withdrawn is given again at once.
    await south.bind("again", pool)
    await has_shares(south, SECOND)
    await other_site.rest()
    assert await south.bind("more", pool, requesting("10.30.0.33")) == "10.30.0.33"
