"""What one pool keeps back binds the other pools of its network."""

import pytest

from tests.sim import judges
from tests.support.groups import chosen_for, group_of
from tests.support.metal3 import Metal3Tester
from tests.support.site import NAMESPACES
from tests.support.tester import GLOBAL_POOL, KEY, PAUSED, POOL, PREFIX_POOL, in_network, requesting, resting_for

pytestmark = [pytest.mark.simulated, pytest.mark.parametrize("families", [["in-cluster", "metal3", "pool-groups"]])]
FIRST, SECOND, THIRD = "10.0.0.10", "10.0.0.11", "10.0.0.12"


@pytest.fixture
def metal3(user):
    return user.speaking(Metal3Tester)


def block_of(length):
    return {"annotations": {KEY + "prefix-length": str(length)}}


async def test_an_in_cluster_pool_and_an_ippool_give_away_nothing_of_the_others(site, user, metal3, operator):
    virtual = await user.pool("virtual", excludedAddresses=[FIRST])
    metal = await metal3.pool("metal", preAllocations={"db": SECOND})
    await user.counts_become(virtual, total=9, free=8)
    assert await user.bind("vm", virtual) == THIRD
    assert await metal3.bind("host", metal) == "10.0.0.13"
    assert await metal3.bind("db", metal) == SECOND
    judges.indexes_equal_a_rebuild(site)


async def test_a_gateway_binds_a_pool_that_shares_no_address_and_no_other_network(user, operator):
    await user.within(NAMESPACES[1]).pool("far", "10.0.0.100-10.0.0.109", gateway=FIRST)
    assert await user.bind("near", await user.pool()) == SECOND
    assert await user.bind("lab", await user.pool("lab", metadata=in_network("lab"))) == FIRST


async def test_a_pool_that_is_carved_out_by_an_exclusion_is_not_affected(user, operator):
    await user.pool("parent", "10.0.0.0/24", excludedAddresses=["10.0.0.10-10.0.0.19"])
    carved = await user.pool("carved")
    await user.counts_become(carved, free=10)
    await user.patch(POOL, "carved", {"spec": {"addresses": ["10.0.0.10-10.0.0.20"]}})
    await user.counts_become(carved, free=1)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"gateway": FIRST}, "the gateway of another namespace's InClusterIPPool"),
        ({"excludedAddresses": [FIRST]}, "excluded by another namespace's InClusterIPPool"),
    ],
)
@pytest.mark.parametrize("change", ["edited", "deleted", "relabelled"])
async def test_waiting_claims_are_served_when_the_neighbour_lets_go(site, user, operator, spec, words, change):
    other = user.within(NAMESPACES[1])
    await other.pool("theirs", **spec)
    pool = await user.pool(addresses=f"{FIRST}-{SECOND}")
    await user.bind("first", pool)
    await user.claim("picky", pool, requesting(FIRST))
    assert words in await user.waiting("picky", "AllocationFailed")
    await user.claim("plain", pool)
    assert words in await user.waiting("plain", "PoolExhausted")
    waiter, leaver = ("picky", "plain") if "gateway" in spec else ("plain", "picky")
    await user.release(leaver)
    await site.rest()
    if change == "deleted":
        await other.delete(POOL, "theirs")
    else:
        await other.patch(
            POOL, "theirs", {"spec": dict.fromkeys(spec)} if change == "edited" else {"metadata": in_network("b")}
        )
    assert await user.bound(waiter) == FIRST


@pytest.mark.parametrize("state", ["invalid annotation", "invalid entry", "paused", "being deleted"])
async def test_a_pool_that_gives_nothing_still_binds(site, user, operator, state):
    theirs = await user.pool("theirs", gateway=FIRST, excludedAddresses=[SECOND])
    assert await user.bind("keeper", theirs) == THIRD
    if state == "being deleted":
        await user.delete(POOL, "theirs")
    elif state == "invalid entry":
        await user.patch(POOL, "theirs", {"spec": {"addresses": ["10.0.0.10-10.0.0.1 9"]}})
    else:
        await user.annotate(POOL, "theirs", {PAUSED: ""} if state == "paused" else {KEY + "reuse-delay": "soon"})
    await site.rest()
    assert await user.bind("node", await user.pool()) == "10.0.0.13"


async def test_a_new_neighbour_takes_no_address_from_a_claim(site, user, metal3, operator):
    pool = await user.pool()
    await user.bind("node", pool)
    metal = await metal3.pool("metal", preAllocations={"db": FIRST})
    await user.pool("strict", excludedAddresses=[FIRST])
    await metal3.claim("db", metal)
    assert "belongs to IPAddressClaim site-a/node" in await metal3.waiting("db")
    await operator.crash()
    await user.force_delete("IPAddress", "node")
    await operator.start()
    await site.time_passes(35)  # an IPAddress that went unseen is put back only after --arrival-quiet
    assert await user.bound("node") == FIRST
    await user.release("node")
    assert await metal3.bound("db") == FIRST, "an exclusion elsewhere does not undo a pre-allocation"


async def test_of_two_pre_allocations_of_one_address_the_first_to_ask_has_it(user, metal3, operator):
    one = await metal3.pool("one", preAllocations={"a": FIRST})
    two = await metal3.pool("two", preAllocations={"b": FIRST})
    assert await metal3.bind("b", two) == FIRST
    await metal3.claim("a", one)
    assert "belongs to IPClaim site-a/b" in await metal3.waiting("a")
    await metal3.release("b")
    assert await metal3.bound("a") == FIRST


async def test_a_pre_allocation_of_a_neighbours_gateway_is_not_given(user, metal3, operator):
    await user.pool(gateway=FIRST)
    await metal3.claim("db", await metal3.pool("metal", preAllocations={"db": FIRST}))
    assert "the gateway of InClusterIPPool site-a/pool" in await metal3.waiting("db")


async def test_a_block_has_no_address_that_a_neighbour_keeps_back(user, metal3, operator):
    await metal3.pool("metal", "10.0.0.16-10.0.0.31", gateway="10.0.0.17", preAllocations={"db": "10.0.0.21"})
    assert await user.bind("lb", await user.pool(addresses="10.0.0.16-10.0.0.31"), block_of(30)) == "10.0.0.24"


async def test_a_prefix_pool_passes_over_a_neighbours_gateway_and_exclusion_but_not_its_own_gateway(user, operator):
    spec = {"prefixes": ["fd00::/62"], "allocationPrefixLength": 64, "gateway": "fd00:0:0:2::1"}
    await user.pool("hosts", "fd00::10-fd00::20", gateway="fd00::1")
    await user.create(PREFIX_POOL, "twin", spec=spec | {"excludedPrefixes": ["fd00:0:0:1::/64"]})
    pool = await user.create(PREFIX_POOL, "pods", spec=spec)
    await user.counts_become(pool, total=4, free=2)
    assert await user.bind("next", pool) == "fd00:0:0:2::"


async def test_a_prefix_pool_of_single_addresses_does_not_give_its_gateway(user, operator):
    spec = {"prefixes": ["fd00::/127"], "allocationPrefixLength": 128, "gateway": "fd00::"}
    assert await user.bind("node", await user.create(PREFIX_POOL, "pool", spec=spec)) == "fd00::1"


async def test_a_group_goes_on_from_a_member_whose_addresses_are_all_kept_back(user, operator):
    await user.pool("router", "10.0.0.100", kind=GLOBAL_POOL, gateway=FIRST)
    group = await group_of(user, await user.pool("small", FIRST), await user.pool("large", "10.0.1.10-10.0.1.19"))
    assert await user.bind("node", group) == "10.0.1.10"
    assert await chosen_for(user, "node") == "large"


async def test_a_former_gateway_is_not_given_while_an_address_has_it(site, user, operator):
    pool = await user.pool(addresses=f"{FIRST}-{SECOND}", gateway=FIRST)
    await user.bind("old", pool)
    await user.patch(POOL, "pool", {"spec": {"gateway": "10.0.0.1"}})
    await user.counts_become(pool, total=2, free=0)
    await operator.crash()
    await operator.start()
    await user.claim("picky", pool, requesting(FIRST))
    assert "still the gateway of addresses from" in await user.waiting("picky", "AllocationFailed")
    await user.release("old")
    assert await user.bound("picky") == FIRST
    judges.indexes_equal_a_rebuild(site)


@pytest.mark.parametrize("through_a_group", [False, True])
async def test_a_claim_hears_of_addresses_that_rest_through_another_pool(site, user, operator, through_a_group):
    other = user.within(NAMESPACES[1])
    await other.bind("old", await other.pool("theirs", FIRST, resting_for("10m")))
    pool = await user.pool("ours", FIRST)
    await user.claim("new", await group_of(user, pool) if through_a_group else pool)
    assert "resting" not in await user.waiting("new", "PoolExhausted")

    await other.release("old")
    await site.time_passes(10)
    message = await user.waiting("new", "PoolExhausted")
    assert "released addresses are resting, the first until" in message
    assert not any(name in message for name in ("theirs", NAMESPACES[1], "no longer needed"))


async def test_it_hears_of_none_that_its_pool_could_not_give(site, user, operator):
    await user.bind("first", pool := await user.pool("ours", FIRST))
    await user.bind("beside", await user.pool("wider", f"{FIRST}-{SECOND}", resting_for("10m")))
    await user.bind("apart", await user.pool("blue", FIRST, resting_for("10m") | in_network("blue")))
    await user.release("beside")
    await user.release("apart")
    await user.claim("new", pool)
    await site.time_passes(10)
    assert list((await user.records()).values()).count("Resting") >= 1
    assert "resting" not in await user.waiting("new", "PoolExhausted")
