"""Blocks from NetBox. Each test runs on the one in memory, and on a real one."""

import json

import pytest

from moorage.addresses import parse_spans
from moorage.api.references import PoolKey
from moorage.records.store import RecordStore
from moorage.records.withdrawal import withdraw
from moorage.sandbox.processes import SandboxError
from tests.support import moving
from tests.support.proxy import Hangup
from tests.support.systems import NETBOX
from tests.support.tester import ADDRESS, CLAIM, KEY, POOL, RECORD, Tester, block, requesting

pytestmark = [pytest.mark.simulated(also_real="nightly"), pytest.mark.parametrize("dialect", [NETBOX])]
PREFIX, RANGE, ADDRESS_CREATE = "POST prefixes", "POST ip-ranges", "POST ip-addresses"
SHARE = "moorage-range-lan"


@pytest.fixture
def families():
    return ["in-cluster", "netbox"]


async def parts(system):
    return [(held.table, held.address) for held in await system.holdings() if held.token]


def whole(first):
    return [("ip-ranges", first), ("prefixes", first)]


def make_range(system, first, last):
    return system.make_range(f"10.30.0.{first}", f"10.30.0.{last}")


@pytest.mark.simulated(also_real=True)
async def test_a_block_is_a_prefix_and_a_range_over_nothing_else(user, operator, system):
    await system.make_by_hand(address="10.30.0.20")
    await system.make("ipam/prefixes", prefix="10.30.0.32/29")
    await make_range(system, 60, 70)
    pool = await user.pool()
    assert await user.bind("balancer", pool, block(28)) == "10.30.0.80"
    assert system.writes == [PREFIX, RANGE, system.DELETE]
    assert (await user.get(ADDRESS, "balancer"))["spec"]["prefix"] == 28
    assert await parts(system) == whole("10.30.0.80")
    await user.counts_become(pool, used=16)
    await user.release("balancer")
    assert system.writes[3:] == ["DELETE ip-ranges/one", "DELETE prefixes/one"]
    assert await parts(system) == []


@pytest.mark.simulated(also_real=True)
async def test_netbox_itself_keeps_others_out_of_a_block(user, operator, system):
    await user.bind("balancer", await user.pool(), block(28))
    with pytest.raises(SandboxError, match="inside range"):
        await system.make_by_hand(address="10.30.0.20")
    stranger = await user.pool("stranger", {"labels": {KEY + "network": "other"}})
    await user.claim("inside", stranger, requesting("10.30.0.20"))
    assert "set aside" in await user.waiting("inside", "AllocationFailed")
    assert await user.bind("beside", stranger, block(29)) == "10.30.0.8"
    assert await user.bind("beyond", stranger, block(29)) == "10.30.0.32"


@pytest.mark.parametrize(
    ("wish", "reason", "words"),
    [
        (block(25), "PoolExhausted", "no free /25"),
        (block(16), "PoolExhausted", "no free /16"),
        (block(32), "AllocationFailed", "unlike a /32"),
        (block(200), "AllocationFailed", "unlike a /200"),
        (block(28, "10.30.0.0"), "AllocationFailed", "not free"),
        (block(28, "10.31.0.16"), "AllocationFailed", "not free"),
    ],
)
async def test_a_block_that_cannot_be_had_makes_nothing(user, operator, system, wish, reason, words):
    await user.claim("balancer", await user.pool(), wish)
    assert words in await user.waiting("balancer", reason)
    assert system.writes == []


@pytest.mark.parametrize("rival", ["a prefix", "a range", "an address"])
async def test_what_slips_in_meanwhile_keeps_its_place(site, user, operator, system, rival):
    async def slip_in(_request):
        if rival == "a prefix":
            await system.make("ipam/prefixes", prefix="10.30.0.24/29")
        elif rival == "a range":
            await make_range(system, 20, 22)
        else:
            await system.make_by_hand(address="10.30.0.20")

    system.proxy.once(PREFIX if rival == "a prefix" else RANGE, slip_in)
    assert await user.bind("balancer", await user.pool(), block(28)) == "10.30.0.32"
    await site.time_passes(30)
    assert await parts(system) == whole("10.30.0.32")


@pytest.mark.parametrize(
    ("step", "wish", "expected"), [(RANGE, block(30), "10.30.0.40"), (ADDRESS_CREATE, {}, "10.30.0.11")]
)
async def test_a_claim_that_loses_many_races_is_served_in_the_end(site, user, operator, system, step, wish, expected):
    async def get_there_first(request):
        row = json.loads(request.body)
        if len(rivals) < 9:
            address = (row.get("address") or row["start_address"]).partition("/")[0]
            rivals.append(await system.make_by_hand(address=address, vrf=vrf))

    rivals, vrf = [], (await system.make("ipam/vrfs", name="lax", enforce_unique=False))["id"]
    await system.make("ipam/prefixes", prefix="10.30.0.0/24", vrf=vrf)
    system.proxy.always(step, get_there_first)
    assert await user.bind("node", await user.pool(vrf="lax"), wish) == expected
    await site.time_passes(30)
    assert {address for _, address in await parts(system)} == {expected}


@pytest.mark.parametrize("step", [PREFIX, RANGE])
async def test_the_last_free_block_is_finished_after_a_crash(user, operator, system, step):
    async def crash_after(request):
        await system.forward(request)
        await operator.crash()
        raise Hangup

    await system.leave_room_for(30)
    crashed = system.proxy.once(step, crash_after)
    await user.claim("balancer", await user.pool(), block(28))
    await crashed.wait()
    await operator.start()
    assert await user.bound("balancer") == "10.30.0.16"
    assert await parts(system) == whole("10.30.0.16")


async def test_a_quota_counts_a_block_by_its_size(user, operator, system):
    pool = await user.pool(metadata={"annotations": {KEY + "max-per-namespace": "20"}})
    await user.bind("first", pool, block(28))
    await user.claim("second", pool, block(29))
    await user.waiting("second", "QuotaExceeded")
    assert await user.bind("small", pool, block(30))


async def test_a_quota_holds_when_a_claim_asks_for_more_once_it_has_begun(site, user, operator, system):
    async def fail(_request):
        raise Hangup

    pool = await user.pool(metadata={"annotations": {KEY + "max-per-namespace": "4"}})
    recover = system.proxy.always(PREFIX, fail)
    await user.claim("greedy", pool, block(30))
    await user.waiting("greedy", "PoolNotReady")
    await user.annotate(CLAIM, "greedy", block(26)["annotations"])
    await user.waiting("greedy", "QuotaExceeded")
    recover()
    await site.time_passes(30)
    assert await parts(system) == []


async def test_only_a_share_may_have_this_clusters_addresses_inside(user, operator):
    local = user.speaking(Tester)
    lan = await local.pool(
        "lan", "10.30.0.16-10.30.0.63", kind=POOL, gateway="10.30.0.17", excludedAddresses=["10.30.0.33"]
    )
    assert await local.bind("node", lan) == "10.30.0.16"
    pool = await user.pool()
    assert await user.bind("balancer", pool, block(28)) == "10.30.0.48"
    assert await user.bind(SHARE, pool, block(28)) == "10.30.0.16"
    assert await user.bind(f"{SHARE}-2", pool, block(28)) == "10.30.0.32"


async def test_a_share_that_was_just_withdrawn_can_be_taken_again(user, operator):
    pool = await user.pool()
    key = PoolKey("ipam.moorage.dev", pool["kind"], user.namespace, "pool")
    await withdraw(RecordStore.uncached(user.client), key, "default", parse_spans("10.30.0.16/28"))
    assert await user.bind(SHARE, pool, block(28)) == "10.30.0.16"


async def test_a_block_moves_and_the_target_releases_it(site, other_site, system):
    for cluster in (site, other_site):
        await cluster.start_operator()
    await site.user.bind("balancer", await site.user.pool(), block(28) | moving.MOVE_LABEL)
    writes = system.writes
    await moving.move(site, other_site)
    await site.time_passes_in([site, other_site], 60)
    assert (await other_site.user.address_of("balancer"), system.writes) == ("10.30.0.16", writes)
    await other_site.user.release("balancer")
    assert await parts(system) == []


@pytest.mark.parametrize("was_released", [False, True])
async def test_a_claim_restored_without_its_ipaddress_has_the_same_block(site, user, operator, system, was_released):
    pool = await user.pool()
    await user.bind("lower", pool, block(28))
    await user.bind("balancer", pool, block(28))
    saved = await user.get(CLAIM, "balancer")
    await user.release("lower")
    if was_released:
        await user.release("balancer")
    else:
        site.tolerate("wrong free", "leak at", "missing interval")
        await operator.crash()
        for kind in (CLAIM, ADDRESS):
            await user.force_delete(kind, "balancer")
        for record in await user.all(RECORD):
            await user.delete(RECORD, record["metadata"]["name"])
        await operator.start()
    await moving.restore(user, CLAIM, saved)
    await site.time_passes(35)
    assert await user.bound("balancer") == "10.30.0.32"
    assert await parts(system) == whole("10.30.0.32")
