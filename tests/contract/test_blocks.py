"""A claim can ask any pool that has its own ranges for an aligned block."""

import pytest

from moorage.addresses import Block, parse_address
from moorage.audit import HolderTable
from moorage.audit.views.map import AddressState, usage_map_of
from moorage.audit.views.usage import usage_of
from moorage.audit.views.who import listings_of
from tests.support.metal3 import speaking
from tests.support.moving import MOVE_LABEL, move
from tests.support.tester import ADDRESS, CLAIM, KEY, POOL, PREFIX_POOL, block, resting_for

pytestmark = pytest.mark.simulated
LENGTH, SHARD = KEY + "prefix-length", "cluster.x-k8s.io/watch-filter"


async def cidr(user, name, pool=None, metadata=None):
    """What the claim shows. With a pool, it is made first."""
    await (user.bind(name, pool, metadata) if pool else user.bound(name))
    spec = (await user.address_object(name))["spec"]
    return f"{spec['address']}/{spec['prefix']}"


@speaking()
async def test_blocks_and_single_addresses_come_from_one_subnet(site, user, operator):
    pool = await user.pool(addresses="10.0.0.0/24", gateway="10.0.0.17")
    assert await cidr(user, "balancer", pool, block(28)) == "10.0.0.32/28"
    assert await cidr(user, "node", pool) == "10.0.0.1/24"
    assert await cidr(user, "larger", pool, block("/26")) == "10.0.0.64/26"
    await user.counts_become(pool, total=253, used=81, free=172)
    await user.release("balancer")
    assert await cidr(user, "again", pool, block(28)) == "10.0.0.32/28"


@speaking()
async def test_an_ipv6_block(user, operator):
    pool = await user.pool(addresses="fd00::/64")
    assert await cidr(user, "services", pool, block(112)) == "fd00::1:0/112"


async def test_a_prefix_pool_gives_other_lengths_on_request(site, user, operator):
    pool = await user.create(PREFIX_POOL, "pool", spec={"prefixes": ["fd00::/56"], "allocationPrefixLength": 64})
    assert await cidr(user, "usual", pool) == "fd00::/64"
    assert await cidr(user, "larger", pool, block(60)) == "fd00:0:0:10::/60"
    assert await cidr(user, "smaller", pool, block(112)) == "fd00:0:0:1::/112"
    await user.counts_become(pool, total=256, used=18, free=238, outOfRange=0)
    assert await site.findings() == []


async def test_single_addresses_and_small_blocks_leave_whole_blocks_whole_while_they_can(user, operator):
    pool = await user.pool(addresses="10.0.0.16-10.0.0.52")
    for name in ("first", "second"):
        await user.bind(name, pool, block(28))
    await user.release("first")
    assert await cidr(user, "small", pool, block(30)) == "10.0.0.48/30"
    assert await user.bind("node", pool) == "10.0.0.52"
    assert await user.bind("no-other-room", pool) == "10.0.0.16"


async def test_a_block_that_does_not_fit_holds_up_no_smaller_claim_and_is_served_when_it_does(user, operator):
    pool = await user.pool(addresses="10.0.0.16-10.0.0.31")
    await user.bind("node", pool)
    await user.claim("balancer", pool, block(28))
    assert "has no free /28" in await user.waiting("balancer", "PoolExhausted")
    await user.bind("next", pool)
    for name in ("node", "next"):
        await user.release(name)
    assert await cidr(user, "balancer") == "10.0.0.16/28"


async def test_a_block_has_no_excluded_draining_used_or_resting_address(site, user, operator):
    site.tolerate("InUseWithoutClaim")
    await user.create("Cluster", "edge", spec={"controlPlaneEndpoint": {"host": "10.0.0.50", "port": 6443}})
    annotations = {KEY + "draining": "10.0.0.40"} | resting_for("1h")["annotations"]
    pool = await user.pool("pool", "10.0.0.0/24", {"annotations": annotations}, excludedAddresses=["10.0.0.20"])
    assert await cidr(user, "first", pool, block(28)) == "10.0.0.64/28"
    await user.release("first")
    assert await cidr(user, "second", pool, block(28)) == "10.0.0.80/28"
    await user.counts_become(pool, used=16, held=16)


@pytest.mark.parametrize("at", ["10.0.0.64", "10.0.0.64/28"])
async def test_a_block_can_be_requested(user, operator, at):
    pool = await user.pool(addresses="10.0.0.0/24")
    await user.bind("in-the-way", pool, {"annotations": {KEY + "requested-address": "10.0.0.70"}})
    await user.claim("balancer", pool, block(28, at))
    assert "10.0.0.70 belongs to" in await user.waiting("balancer", "AllocationFailed")
    await user.release("in-the-way")
    assert await cidr(user, "balancer") == "10.0.0.64/28"


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        (block("large"), "'large' is not a length"),
        (block(24), "has no aligned /24"),
        (block(64), "has no aligned /64"),
        (block(0), "has no aligned /0"),
        (block(28, "10.0.0.65"), "10.0.0.64/28 would be"),
        (block(28, "10.0.0.64/26"), "is not a /28"),
        (block(28, "10.0.0.0"), "10.0.0.0/28 is not among"),
        (block(64, "10.0.0.64"), "64 is not an IPv4 prefix length"),
    ],
)
async def test_a_block_that_the_pool_could_never_give_is_explained(user, operator, metadata, cause):
    await user.claim("balancer", await user.pool(addresses="10.0.0.0/24"), metadata)
    assert cause in await user.waiting("balancer", "AllocationFailed")


@speaking("IPAddressClaim-on-IPPool")
async def test_a_block_has_no_preallocated_address(user, operator):
    pool = await user.pool(addresses="10.0.0.16-10.0.0.47", preAllocations={"endpoint": "10.0.0.20"})
    assert await cidr(user, "any", pool, block(28)) == "10.0.0.32/28"
    await user.claim("exact", pool, block(28, "10.0.0.16"))
    assert "pre-allocates 10.0.0.20 to 'endpoint'" in await user.waiting("exact", "AllocationFailed")


@speaking("neutron")
async def test_a_pool_on_an_outside_system_refuses_a_block(user, operator):
    await user.claim("balancer", await user.pool(), block(28))
    assert "gives no blocks" in await user.waiting("balancer", "AllocationFailed")
    assert await user.tokens() == {}


async def test_a_block_counts_towards_a_quota_by_its_size(user, operator):
    pool = await user.pool("pool", "10.0.0.0/24", {"annotations": {KEY + "max-per-namespace": "20"}})
    await user.bind("first", pool, block(28))
    await user.claim("second", pool, block(29))
    await user.waiting("second", "QuotaExceeded")
    assert await user.bind("third", pool, block(30))


@pytest.mark.parametrize("first", [block(26), {}], ids=["a larger block", "a single address"])
async def test_an_operator_that_has_not_seen_a_networks_first_block_gives_nothing_in_it(site, user, first):
    pool = await user.pool(addresses="10.0.0.64-10.0.0.191")
    _, lagging = [await site.start_operator(watch_filter=shard) for shard in "ab"]
    await site.rest()
    lagging.proxy.hold_watches("addressrecords", "ipaddresses", "ipaddressclaims")
    await user.claim("late", pool, first | {"labels": {SHARD: "b"}})
    assert await cidr(user, "early", pool, block(28) | {"labels": {SHARD: "a"}}) == "10.0.0.64/28"
    await lagging.proxy.release_watches(but=["addressrecords", "ipaddresses"])
    assert await user.bound("late") in ("10.0.0.80", "10.0.0.128")


async def test_a_bind_makes_no_request_for_the_sake_of_blocks(site, user, operator):
    pool = await user.pool()
    await user.bind("first", pool, MOVE_LABEL)
    await site.rest()
    before = len(operator.proxy.requests)
    await user.bind("node", pool, MOVE_LABEL)
    assert [str(each) for each in operator.proxy.requests[before:] if not each.is_write] == []


@pytest.mark.parametrize("edit", [(CLAIM, "26"), (CLAIM, None), (ADDRESS, None)])
async def test_an_edited_annotation_changes_no_block(site, user, operator, edit):
    pool = await user.pool(addresses="10.0.0.16-10.0.0.32")
    await user.bind("balancer", pool, block(28))
    await user.annotate(edit[0], "balancer", {LENGTH: edit[1]})
    await site.rest()
    assert await cidr(user, "balancer") == "10.0.0.16/28"
    assert (await user.get(ADDRESS, "balancer"))["metadata"]["annotations"][LENGTH] == "28"
    assert await user.bind("node", pool) == "10.0.0.32"


@speaking()
async def test_a_block_moves(site, other_site, user, operator):
    await other_site.start_operator()
    pool = await user.movable_pool()
    assert await cidr(user, "balancer", pool, block(30) | MOVE_LABEL) == "10.0.0.12/30"
    await move(site, other_site)
    there = other_site.user
    await other_site.time_passes(31)
    assert await cidr(there, "balancer") == "10.0.0.12/30"
    assert {await there.bind(name, pool) for name in "abc"} == {"10.0.0.10", "10.0.0.11", "10.0.0.16"}


async def test_doctor_pools_map_and_who_see_the_whole_block(site, user, operator):
    await user.bind("balancer", await user.pool(addresses="10.0.0.0/24"), block(28))
    await site.rest()
    holders = HolderTable(await user.snapshot())
    (pool,), (usage,) = holders.snapshot.pools.values(), usage_of(holders)
    assert await site.findings() == []
    assert (pool.key.kind, usage.used, usage.free) == (POOL, 16, 238)
    assert usage_map_of(holders, pool).count(AddressState.USED) == 16
    (holder,) = listings_of(holders, Block(parse_address("10.0.0.21")))
    assert (holder.address, holder.state) == ("10.0.0.16/28", "Bound")
