"""No pool of a network gives what an AddressReservation names."""

import pytest

from tests.sim import judges
from tests.support.metal3 import Metal3Tester
from tests.support.moving import move
from tests.support.site import NAMESPACES
from tests.support.systems import NETBOX
from tests.support.tester import GLOBAL_POOL, PREFIX_POOL, RESERVATION, Tester, block, in_network, requesting

pytestmark = pytest.mark.simulated(also_real=True)


@pytest.fixture
def families(dialect):
    return ["in-cluster", "metal3" if dialect == "in-cluster" else dialect]


async def test_every_kind_of_pool_in_the_network_passes_over_it(site, user, operator):
    await user.reserve("10.0.0.10", "10.0.0.12-10.0.0.13", "fd00::1")
    await site.rest()
    own, everyones = await user.pool(), await user.pool("all", kind=GLOBAL_POOL)
    await user.counts_become(own, total=10, free=7)
    assert await user.bind("first", own) == "10.0.0.11"
    assert await user.within(NAMESPACES[1]).bind("second", everyones) == "10.0.0.14"
    metal3 = user.speaking(Metal3Tester)
    assert await metal3.bind("third", await metal3.pool("metal")) == "10.0.0.15"
    prefixes = await user.create(PREFIX_POOL, "pods", spec={"prefixes": ["fd00::/48"], "allocationPrefixLength": 64})
    assert await user.bind("prefix", prefixes) == "fd00:0:0:1::"
    assert await user.bind("lab", await user.pool("lab", metadata=in_network("lab"))) == "10.0.0.10"
    judges.indexes_equal_a_rebuild(site)


async def test_it_is_honoured_from_the_operators_first_bind(site, user):
    await user.reserve("10.0.0.8/30", network="lab")
    await user.claim("node", await user.pool(metadata=in_network("lab")))
    await site.start_operator()
    assert await user.bound("node") == "10.0.0.12"


async def test_a_block_has_no_reserved_address(site, user, operator):
    await user.reserve("10.0.0.21")
    await site.rest()
    assert await user.bind("lb", await user.pool(addresses="10.0.0.16-10.0.0.63"), block(28)) == "10.0.0.32"


@pytest.mark.parametrize("ending", ["deleted", "edited", "in another network"])
async def test_claims_wait_for_it_and_are_served_once_it_is_lifted(site, user, operator, ending):
    await user.reserve("10.0.0.10-10.0.0.11")
    await site.rest()
    pool = await user.pool(addresses="10.0.0.10-10.0.0.11")
    await user.claim("asks", pool, requesting("10.0.0.11"))
    await user.claim("any", pool)
    assert "10.0.0.11 is reserved by AddressReservation office" in await user.waiting("asks", "AllocationFailed")
    assert "reserved by AddressReservation office" in await user.waiting("any", "PoolExhausted")
    if ending == "deleted":
        await user.delete(RESERVATION, "office")
    else:
        spec = {"entries": [{"addresses": "10.0.0.9"}]} if ending == "edited" else {"network": "lab"}
        await user.patch(RESERVATION, "office", {"spec": spec})
    assert (await user.bound("asks"), await user.bound("any")) == ("10.0.0.11", "10.0.0.10")


async def test_a_claim_keeps_an_address_that_is_reserved_later_and_nobody_gets_it_next(site, user, operator):
    pool = await user.pool()
    assert await user.bind("old", pool) == "10.0.0.10"
    await user.reserve("10.0.0.10")
    await operator.crash()
    await operator.start()
    await site.rest()
    assert await user.address_of("old") == "10.0.0.10"
    await user.release("old")
    assert await user.bind("new", pool) == "10.0.0.11"


@pytest.mark.parametrize("dialect", [NETBOX, "neutron"])
async def test_a_pool_on_an_outside_system_passes_over_it(site, user, system, operator):
    pool = await user.pool()
    lowest = await user.bind("first", pool)
    await user.release("first")
    stem, _, last = lowest.rpartition(".")
    reserved = [f"{stem}.{number}" for number in range(int(last), int(last) + 9) if number != int(last) + 6]
    await user.speaking(Tester).reserve(*reserved)
    await site.rest()
    assert {await user.bind("second", pool), await user.bind("third", pool)}.isdisjoint(reserved)


async def test_it_goes_along_with_a_move_and_stays_too(site, other_site, user, operator):
    await user.reserve("10.0.0.10")
    await other_site.start_operator()
    await move(site, other_site)
    for each in (site, other_site):
        assert (await each.user.get(RESERVATION, "office"))["spec"]["entries"][0]["name"] == "host-0"
