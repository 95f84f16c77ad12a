"""An entry goes to another pool that has its address, and that address is never free on the way."""

import asyncio

import pytest

from moorage.audit.history import Question, ask_cluster
from moorage.controllers.address_sets.controller import AddressSetController
from moorage.sandbox.waiting import until
from tests.support.address_sets import HOST, SET, SET_DIALECTS, TEMPLATE, both, wiring
from tests.support.groups import GROUP, group_of, group_spec, member, reference
from tests.support.proxy import failure
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, POOL, RECORD, block, in_network, requesting

pytestmark = pytest.mark.simulated

ADDRESS = "10.0.0.11"


@pytest.fixture
def families(dialect):
    return ["address-sets", "pool-groups", SET_DIALECTS[dialect].family]


@pytest.fixture
async def old(user, operator):
    """A pool from which the set "edge" has the second address. A new claim would get the first."""
    pool = await user.pool("old")
    await user.address_set("edge", [user.entry("vip", "old", requestedAddress=ADDRESS)])
    await user.rendered("edge")
    await user.change_entries("edge", [user.entry("vip", "old")])
    return pool


async def unavailable(_request):
    return failure(503)


async def send_to(user, pool, name="edge", **fields):
    await user.change_entries(name, [{"name": "vip", "poolRef": reference(pool), **fields}])


async def pool_of(user, address=ADDRESS):
    (spec,) = (each["spec"] for each in await user.all(RECORD) if each["spec"]["assignment"]["address"] == address)
    return spec["pool"]["name"], spec["state"]


async def refusal(user):
    events = await until(lambda: user.events("PoolChangeRefused"), "the change to be refused")
    return " ".join(each["message"] for each in events)


@pytest.mark.parametrize("dialect", ["sets", "sets-on-metal3"])
@pytest.mark.simulated(also_real=True)
async def test_the_entry_keeps_its_address_and_the_old_pool_can_go(site, user, old):
    record = (await user.all(RECORD))[0]["metadata"]["uid"]
    await user.annotate(old["kind"], "old", {KEY + "draining": "10.0.0.0/24", KEY + "reuse-delay": "1h"})
    new = await user.pool("new")
    await user.claim("rival", new, requesting(ADDRESS))
    await user.waiting("rival", "AllocationFailed")
    await send_to(user, new)
    await user.delete(old["kind"], "old")
    await user.gone(old["kind"], "old")
    assert await user.rendered("edge") == {"vip": ADDRESS}
    await site.rest()
    assert await pool_of(user) == ("new", "Bound")
    assert [each["metadata"]["uid"] for each in await user.all(RECORD)] == [record]
    assert (await user.address_of("edge-vip"), await user.address_of("rival")) == (ADDRESS, None)


async def test_it_raises_no_warning(site, user, old):
    await send_to(user, await user.pool("all", kind=GLOBAL_POOL))
    await site.rest()
    assert (await pool_of(user), await user.events()) == (("all", "Bound"), [])


async def test_a_block_goes_whole(site, user, operator):
    await user.pool("old", "10.0.0.16-10.0.0.63")
    await user.address_set("edge", [user.entry("vip", "old", prefixLength=28)])
    assert await user.rendered("edge") == {"vip": "10.0.0.16/28"}
    await send_to(user, await user.pool("half", "10.0.0.16-10.0.0.23"), prefixLength=28)
    await user.says("edge", "InvalidSpec")
    new = await user.pool("new", "10.0.0.16-10.0.0.47")
    await send_to(user, new, prefixLength=28)
    assert await user.rendered("edge") == {"vip": "10.0.0.16/28"}
    assert await user.bind("next", new, block(28)) == "10.0.0.32"
    assert await pool_of(user, "10.0.0.16") == ("new", "Bound")


async def test_it_goes_to_the_member_of_a_group_that_has_it_and_on_when_that_leaves_the_group(site, user, old):
    far, near, last = await user.pool("far", "10.0.1.10-10.0.1.19"), await user.pool("near"), await user.pool("last")
    await send_to(user, await group_of(user, far, near))
    await site.rest()
    assert await pool_of(user) == ("near", "Bound")
    await user.patch(GROUP, "group", {"spec": group_spec(far, last)})
    await site.rest()
    assert (await pool_of(user), await user.rendered("edge")) == (("last", "Bound"), {"vip": ADDRESS})


async def test_it_passes_over_the_members_that_are_for_other_machines(site, user, old):
    theirs, ours = await user.pool("theirs"), await user.pool("ours")
    await send_to(user, await group_of(user, member(theirs, rack="other"), ours))
    await site.rest()
    assert (await pool_of(user), await user.events()) == (("ours", "Bound"), [])


@pytest.mark.parametrize("is_in_the_group_first", [False, True])
@pytest.mark.parametrize("how", ["deleted", "drained"])
async def test_it_leaves_a_member_that_is_being_emptied(site, user, old, how, is_in_the_group_first):
    group = await group_of(user, old, await user.pool("new"))
    if is_in_the_group_first:
        await send_to(user, group)
        await site.rest()
        assert await pool_of(user) == ("old", "Bound")
    await (user.delete(POOL, "old") if how == "deleted" else user.annotate(POOL, "old", {KEY + "draining": ADDRESS}))
    await site.rest()
    await send_to(user, group)
    await site.rest()
    assert (await pool_of(user), await user.rendered("edge")) == (("new", "Bound"), {"vip": ADDRESS})


async def test_the_new_pool_needs_the_dns_zone_of_the_old(site, user, old):
    await user.annotate(POOL, "old", {KEY + "dns-zone": "example.org"})
    await send_to(user, await user.pool("new"))
    assert "its pool has the DNS zone example.org" in await refusal(user)
    await user.annotate(POOL, "new", {KEY + "dns-zone": "example.org"})
    await site.rest()
    assert await pool_of(user) == ("new", "Bound")


async def test_the_history_shows_no_release(site, user, old):
    await send_to(user, await user.pool("new"))
    await site.rest()
    intervals = (await ask_cluster(user.client, Question(None, None, ""))).intervals
    assert {each.pool.name: each.end for each in intervals} == {"old": "PoolChanged", "new": None}


async def test_a_claim_made_by_hand_for_an_endpoint_is_replaced_by_hand(site, user, operator):
    of_the_cluster = requesting(ADDRESS) | {"labels": {"cluster.x-k8s.io/cluster-name": "edge"}}
    await user.create("Cluster", "edge", spec={"controlPlaneEndpoint": {"host": ADDRESS, "port": 6443}})
    await user.bind("vip", await user.pool("old"), of_the_cluster)
    await user.release("vip")
    assert await pool_of(user) == ("old", "Orphaned")
    assert await user.bind("vip", await user.pool("new"), of_the_cluster) == ADDRESS


async def test_a_group_whose_member_closes_on_the_way_leaves_the_address_where_it_was(site, user, operator, old):
    async def close(request):
        await user.annotate(POOL, "new", {KEY + "draining": ADDRESS})
        return await operator.proxy.forward(request)

    operator.proxy.once("DELETE ipaddressclaims", close)
    await send_to(user, await group_of(user, await user.pool("new")))
    assert "is draining" in await refusal(user)
    assert (await pool_of(user), await user.rendered("edge")) == (("old", "Bound"), {"vip": ADDRESS})
    await user.annotate(POOL, "new", {KEY + "draining": None})
    await site.rest()
    assert await pool_of(user) == ("new", "Bound")


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        (in_network("lab"), "the pool is in network 'lab'"),
        ({"annotations": {KEY + "draining": ADDRESS}}, "is draining"),
        ({"annotations": {KEY + "allowed-namespaces": "team=other"}}, "serves only the namespaces"),
        ({"annotations": {KEY + "max-per-namespace": "0"}}, "would hold more than the 0"),
        ({"annotations": {KEY + "reuse-delay": "7days"}}, "is invalid"),
    ],
)
async def test_the_claim_stays_until_the_pool_can_give_the_address(site, user, old, metadata, cause):
    claim = await user.uid(CLAIM, "edge-vip")
    await send_to(user, await user.pool("new", metadata=metadata, kind=GLOBAL_POOL))
    assert cause in await refusal(user)
    assert "does not have that address or cannot give it" in await user.says("edge", "InvalidSpec")
    assert await user.uid(CLAIM, "edge-vip") == claim
    await user.patch(GLOBAL_POOL, "new", {"metadata": {part: dict.fromkeys(metadata[part]) for part in metadata}})
    assert await user.rendered("edge") == {"vip": ADDRESS}
    await site.rest()
    assert await pool_of(user) == ("new", "Bound")


async def test_a_reserved_address_stays_where_it_is(site, user, old):
    await user.reserve(ADDRESS)
    await site.rest()
    await send_to(user, await user.pool("new"))
    assert "reserved by AddressReservation office" in await refusal(user)
    assert await pool_of(user) == ("old", "Bound")


async def test_a_pool_that_comes_later_is_waited_for(site, user, old):
    await user.change_entries("edge", [user.entry("vip", "new")])
    await user.says("edge", "InvalidSpec")
    await user.pool("new", "10.0.1.10-10.0.1.19")
    await site.rest()
    assert await pool_of(user) == ("old", "Bound")
    await user.patch(POOL, "new", {"spec": {"addresses": [ADDRESS], "gateway": "10.0.0.254"}})
    await site.rest()
    assert (await pool_of(user), await user.rendered("edge")) == (("new", "Bound"), {"vip": ADDRESS})


async def test_a_machine_that_has_the_gateway_needs_a_pool_with_the_same(site, user, old):
    await send_to(user, await user.pool("new", gateway="10.0.0.254"), interface="eno1")
    assert "the machine has the prefix 24 and the gateway none" in await refusal(user)
    assert await pool_of(user) == ("old", "Bound")


async def test_an_address_whose_new_pool_closes_on_the_way_is_held_and_can_go_back(site, user, operator, old):
    new = await user.pool("new")
    await user.annotate(POOL, "old", {KEY + "draining": "10.0.0.0/24"})
    await site.rest()

    async def close(request):
        await user.annotate(POOL, "new", {KEY + "draining": ADDRESS})
        return await operator.proxy.forward(request)

    operator.proxy.once("DELETE ipaddressclaims", close)
    await send_to(user, new)
    assert f"{ADDRESS} is held for it meanwhile" in await user.says("edge", "WaitingForAddress")
    await site.time_passes(7200)
    assert await pool_of(user) == ("old", "Orphaned")
    await send_to(user, old)
    assert await user.rendered("edge") == {"vip": ADDRESS}
    assert await pool_of(user) == ("old", "Bound")


@pytest.mark.parametrize("releases", [True, False])
async def test_an_operator_that_has_not_seen_the_set_render_frees_nothing(site, user, operator, releases):
    slow = await site.start_operator(families=["in-cluster", "address-sets"])
    await user.address_set("edge", [user.entry("vip", "old")])
    await site.rest()
    slow.proxy.hold_watches()
    await user.pool("old")
    new = await user.pool("new")
    await user.rendered("edge")
    await site.rest()
    for each in (operator, slow):
        each.proxy.always("POST ipaddressclaims", unavailable)
    if releases:
        operator.proxy.always("GET ipaddresses", unavailable)
    await send_to(user, new)
    await asyncio.sleep(60)  # on virtual time, since operators whose requests fail never rest
    # Any read of the set would bring it up to date.
    (sets,) = (each for each in slow.controllers if isinstance(each, AddressSetController))
    sets.queues["sets"]._reconcile = lambda _key: asyncio.sleep(0)
    await slow.proxy.release_watches(but=["addresssets"])
    await user.gone(CLAIM, "edge-vip")
    await asyncio.sleep(60)
    assert await user.records() == {"10.0.0.10": "Orphaned"}
    for each in (operator, slow):
        each.proxy.interceptors.clear()
    assert await user.rendered("edge", timeout=600) == {"vip": "10.0.0.10"}


async def test_a_templates_sets_follow_it_only_if_the_new_pool_has_their_addresses(site, user, operator):
    await user.pool("old")
    await user.template([user.entry("lan", "old", interface="eno1")], HOST)
    for name in ("one", "two"):
        await user.host(name)
        await user.rendered(f"{name}-net")
    wanted = user.entry("lan", "new", interface="eno1", mtu=9000)
    await user.patch(TEMPLATE, "net", {"spec": {"template": {"addresses": [wanted]}}})
    await user.pool("new", "10.0.0.11-10.0.0.19")
    await site.rest()
    entries = [(await user.get(SET, name))["spec"]["addresses"] for name in ("one-net", "two-net")]
    assert entries == [[user.entry("lan", "old", interface="eno1")], [wanted]]
    assert [await user.rendered(name) for name in ("one-net", "two-net")] == [{"lan": "10.0.0.10"}, {"lan": ADDRESS}]
    assert wiring(await user.get(HOST, "two")) == ("true", both("two-net"))
    assert await user.events() == []

    await user.pool("rest", "10.0.0.10")
    await user.change_entries("one-net", [user.entry("lan", "rest", interface="eno1")])
    await site.rest()
    assert [await pool_of(user, each) for each in ("10.0.0.10", ADDRESS)] == [("rest", "Bound"), ("new", "Bound")]


async def test_nothing_changes_under_a_pause(site, user, operator):
    await user.cluster()
    await user.pool("old")
    await user.address_set("edge", [user.entry("vip", "old", requestedAddress=ADDRESS)], clusterName="cluster")
    await user.rendered("edge")
    await user.patch("Cluster", "cluster", {"spec": {"paused": True}})
    await site.rest()
    await send_to(user, await user.pool("new"))
    await site.time_passes(120)
    assert await pool_of(user) == ("old", "Bound")
    await user.patch("Cluster", "cluster", {"spec": {"paused": False}})
    await site.time_passes(60)
    assert await pool_of(user) == ("new", "Bound")
