"""What a pool keeps back also binds the pools on an outside system in its network."""

import pytest

from tests.support.systems import on_each_system
from tests.support.tester import POOL, Tester, requesting

pytestmark = pytest.mark.simulated(also_real=True)


@pytest.fixture
def families(dialect):
    return ["in-cluster", dialect]


@pytest.fixture
def local(user):
    return user.speaking(Tester)


@on_each_system
async def test_a_neighbours_gateway_is_not_taken_from_an_outside_system(site, user, local, operator, system):
    pool = await user.pool()
    address = await user.bind("before", pool)
    await local.pool("router", "192.0.2.10", gateway=address)
    await site.rest()
    assert await user.address_of("before") == address
    await user.release("before")
    await user.claim("picky", pool, requesting(address))
    assert "the gateway of InClusterIPPool site-a/router" in await user.waiting("picky", "AllocationFailed")
    assert await user.bind("plain", pool) != address


@pytest.mark.parametrize("dialect", ["netbox"])
@pytest.mark.netbox
async def test_netbox_honours_the_exclusions_of_a_pool_that_shares_its_prefix(site, user, local, operator, system):
    sharing = await local.pool("sharing", "10.30.0.1-10.30.0.9", excludedAddresses=["10.30.0.2-10.30.0.3"])
    pool = await user.pool()
    assert await user.bind("outside", pool) == "10.30.0.4"
    assert await local.bind("inside", sharing) == "10.30.0.5", "10.30.0.1 is the NetBoxPool's gateway"
    await user.claim("picky", pool, requesting("10.30.0.2"))
    assert "excluded by" in await user.waiting("picky", "AllocationFailed")
    await local.patch(POOL, "sharing", {"spec": {"excludedAddresses": None}})
    assert await user.bound("picky") == "10.30.0.2"


@pytest.mark.parametrize("dialect", ["netbox"])
@pytest.mark.netbox
async def test_a_netbox_prefix_that_is_carved_out_is_not_affected(site, user, local, operator, system):
    await local.pool("parent", "10.30.0.0/23", prefix=23, excludedAddresses=["10.30.0.0/24"])
    assert await user.bind("outside", await user.pool()) == "10.30.0.2"


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_preallocated_floating_ip_is_lent_only_by_the_pools_that_list_it(site, user, local, operator, system):
    listed = await system.make_by_hand()
    pool, twin = [await user.pool(name, preAllocatedFloatingIPs=[listed.address]) for name in ("pool", "twin")]
    neighbour = await local.pool("local", listed.address)
    await site.rest()
    await local.claim("vm", neighbour)
    assert "pre-allocated by NeutronFloatingIPPool site-a/pool" in await local.waiting("vm", "PoolExhausted")
    assert await user.bind("first", pool) == listed.address
    assert await user.bind("second", twin) != listed.address
    await user.release("first")
    assert await user.bind("third", twin) == listed.address
    await user.release("third")
    await local.release("vm")
    await system.delete(listed)
