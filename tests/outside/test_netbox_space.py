"""What a pool gives from a NetBox that others use too. Each test runs on the one in memory, and on a real one."""

import json
import random
import uuid
from ipaddress import ip_address

import msgspec
import pytest
from aiohttp import web

from moorage.backends import Exhausted, Misconfigured, Refused, Request, Unavailable
from moorage.backends.connection import Connection
from moorage.backends.netbox import NetBox
from tests.support.systems import NETBOX
from tests.support.tester import ADDRESS, KEY, POOL, Tester, block, requesting

pytestmark = [pytest.mark.simulated(also_real="nightly"), pytest.mark.parametrize("dialect", [NETBOX])]
PREFIXES, ADDRESSES = "ipam/prefixes", "ipam/ip-addresses"


@pytest.fixture
def families():
    return ["in-cluster", "netbox"]


@pytest.fixture
def in_memory(where):
    if where == "real":
        pytest.skip("a real NetBox takes minutes to fill, and its page size is fixed when it starts")


def connect(system, texts=None, **spec):
    """Return a pool's backend, with no operator around it."""
    return Connection(NetBox, msgspec.convert(system.spec() | spec, NetBox.spec_type), texts or system.secret())


async def take(pool, **wishes):
    made = await pool.create(Request(str(uuid.uuid4()), "node", **wishes))
    assert made.usable
    return f"{made.address}/{made.prefix}"


async def take_all(pool):
    given = []
    with pytest.raises(Exhausted):  # noqa: PT012
        while True:
            given.append(await take(pool))
    return given


def answer(status, content):
    return web.json_response(content, status=status)


@pytest.mark.simulated(also_real=True)
async def test_a_dhcp_range_is_passed_over_and_named_when_it_is_in_the_way(user, operator, system):
    dhcp = await system.make_range("10.30.0.2", "10.30.0.99", status="reserved", mark_utilized=True)
    await system.make(PREFIXES, prefix="10.30.0.128/25")
    pool = await user.pool(excludedAddresses=["10.30.0.101-10.30.0.127"])
    assert await user.bind("node", pool) == "10.30.0.100"
    await user.claim("inside", pool, requesting("10.30.0.50"))
    named = f"IP range 10.30.0.2-10.30.0.99 (id {dhcp['id']})"
    assert f"set aside as {named}" in await user.waiting("inside", "AllocationFailed")
    await user.claim("excluded", pool, requesting("10.30.0.110"))
    assert "not among the addresses" in await user.waiting("excluded", "AllocationFailed")
    await user.claim("one-more", pool)
    assert named in await user.waiting("one-more", "PoolExhausted")


async def test_whatever_is_set_aside_is_passed_over_however_it_is_marked(system):
    await system.make(PREFIXES, prefix="10.31.1.0/24")
    await system.make_range("10.31.0.200", "10.31.1.7", 23, mark_populated=True)
    marks = [{}, {"status": "reserved"}, {"status": "deprecated"}, {"mark_utilized": True}]
    for number, mark in enumerate(marks, 1):
        await system.make_range(f"10.31.1.{8 * number}", f"10.31.1.{8 * number + 7}", **mark)
    marks += [{"status": "container"}, {"is_pool": True}]
    await system.make_many(PREFIXES, [{"prefix": f"10.31.1.{8 * n}/29", **mark} for n, mark in enumerate(marks, 5)])
    await system.make_by_hand(address="10.31.1.88", status="reserved")
    await system.make_range("10.31.1.91", "10.31.2.9", 22)
    pool = connect(system, prefix="10.31.1.0/24", gateway="")
    assert await take_all(pool) == ["10.31.1.89/24", "10.31.1.90/24"]
    assert system.writes == [system.CREATE] * 2


async def test_a_range_passes_over_the_prefixes_in_it(system):
    await system.make_range("10.30.0.30", "10.30.0.65")
    await system.make_many(PREFIXES, [{"prefix": each} for each in ("10.30.0.16/28", "10.30.0.32/27", "10.30.0.0/25")])
    assert await take_all(connect(system, prefix="", range="10.30.0.30-10.30.0.65")) == [
        "10.30.0.64/24",
        "10.30.0.65/24",
    ]


async def test_only_its_own_vrf_counts_unless_it_is_a_container_of_all(system):
    vrf = (await system.make("ipam/vrfs", name="lab"))["id"]
    await system.make_range("10.30.0.2", "10.30.0.9", vrf=vrf)
    await system.make(PREFIXES, prefix="10.30.0.0/28", vrf=vrf)
    assert await take(connect(system)) == "10.30.0.2/24"
    await system.make(PREFIXES, prefix="10.30.0.0/23", status="container")
    await system.make(PREFIXES, prefix="10.30.1.0/28", vrf=vrf)
    assert await take(connect(system, prefix="10.30.0.0/23")) == "10.30.1.16/23"


async def test_marks_on_the_pool_itself_or_on_a_plain_range_around_it_set_nothing_aside(system):
    await system.make(PREFIXES, prefix="10.31.0.0/24", status="reserved", mark_utilized=True)
    around = await system.make_range("10.31.0.0", "10.31.3.255", 22)
    pool = connect(system, prefix="10.31.0.0/24", gateway="")
    assert await take(pool) == "10.31.0.1/24"
    with pytest.raises(Refused, match="allows no range inside IP range"):
        await take(pool, prefix_length=28)
    await system.edit("ipam/ip-ranges", around, mark_utilized=True)
    assert await take_all(pool) == []


async def test_a_netbox_with_more_ranges_than_fit_a_page_hides_none(system, monkeypatch):
    monkeypatch.setattr("moorage.backends.netbox.api.PAGE_SIZE", 2)
    for far_off in ("10.1.0", "10.2.0", "10.3.0"):
        await system.make_range(f"{far_off}.1", f"{far_off}.9")
    await system.make_range("10.20.0.0", "10.30.0.251", 8)
    await system.make_range("10.30.0.253", "10.30.1.9", 23)
    assert await take_all(connect(system)) == ["10.30.0.252/24"]


@pytest.mark.parametrize("hidden", ["prefix", "iprange"])
async def test_a_token_that_cannot_see_what_is_set_aside_gives_nothing_new(site, user, operator, system, hidden):
    await system.make_range("10.30.0.10", "10.30.0.19")
    pool = await user.pool(**{"prefix": "", "range": "10.30.0.10-10.30.0.19"} if hidden == "prefix" else {})
    await user.bind("first", pool)
    rights = {"prefix": "view", "iprange": "view", "ipaddress": "view add delete"}
    del rights[hidden]
    await user.rotate(system.secret(await system.user_who_may(**rights)))
    assert "must view prefixes and IP ranges" in await user.complaint(pool, "Misconfigured")
    await user.claim("second", pool)
    await user.waiting("second", "PoolNotReady")
    await user.release("first")
    assert await system.holdings() == []


SUBNET, PART, FIRST_PART = {"prefix": "10.31.0.0/24"}, "10.31.0.64/26", "10.31.0.0/26"
CONTAINER, POOL_MARK = {"status": "container"}, {"is_pool": True}
MASKS = {
    "a pool in a subnet": ([SUBNET], PART, POOL_MARK, "10.31.0.1", "10.31.0.64/24"),
    "a plain prefix in a subnet": ([SUBNET], PART, {}, "10.31.0.1", "10.31.0.65/24"),
    "the subnet is a container": ([SUBNET | CONTAINER], PART, POOL_MARK, "10.31.0.1", "10.31.0.64/24"),
    "three levels": ([{"prefix": "10.31.0.0/16"}, SUBNET], PART, POOL_MARK, "10.31.0.254", "10.31.0.64/24"),
    "the pool has the gateway": ([SUBNET], FIRST_PART, POOL_MARK, "10.31.0.1", "10.31.0.2/24"),
    "no gateway": ([SUBNET], PART, POOL_MARK, "", "10.31.0.64/24"),
    "a routed subnet": ([SUBNET], PART, {}, "10.31.0.65", "10.31.0.66/26"),
    "a routed subnet marked as a pool": ([SUBNET], PART, POOL_MARK, "10.31.0.65", "10.31.0.66/26"),
    "a subnet in an allocation": ([{"prefix": "10.31.0.0/16"}], "10.31.0.0/24", POOL_MARK, "10.31.0.1", "10.31.0.2/24"),
    "a stock of addresses": ([], PART, POOL_MARK, "", "10.31.0.64/26"),
    "IPv6": ([{"prefix": "2001:db8::/64"}], "2001:db8::1:0/112", POOL_MARK, "fe80::1", "2001:db8::1:0/64"),
    "an IPv6 subnet": ([{"prefix": "2001:db8::/48"}], "2001:db8:0:1::/64", {}, "fe80::1", "2001:db8:0:1::1/64"),
}


@pytest.mark.parametrize(("around", "prefix", "mark", "gateway", "expected"), MASKS.values(), ids=MASKS)
async def test_a_machine_gets_the_mask_of_its_subnet(system, around, prefix, mark, gateway, expected):
    await system.make_many(PREFIXES, [*around, {"prefix": prefix, **mark}])
    pool = connect(system, prefix=prefix, gateway=gateway)
    assert await take(pool) == expected
    assert [row["address"] for row in await system.rows()] == [expected]
    assert await pool.warnings() == []


async def test_a_range_that_was_entered_without_a_mask_gets_its_subnets(system):
    await system.make_range("10.30.0.253", "10.30.0.255", 32)
    pool = connect(system, prefix="", range="10.30.0.253-10.30.0.255")
    assert await take_all(pool) == ["10.30.0.253/24", "10.30.0.254/24"]


async def test_a_pool_keeps_its_first_and_last_address_but_not_its_subnets(system):
    await system.make_many(PREFIXES, [{"prefix": f"10.30.0.{first}/30", **POOL_MARK} for first in (64, 252)])
    assert await take_all(connect(system, prefix="10.30.0.64/30")) == [f"10.30.0.{n}/24" for n in range(64, 68)]
    assert await take_all(connect(system, prefix="10.30.0.252/30")) == [f"10.30.0.{n}/24" for n in range(252, 255)]


@pytest.mark.simulated(also_real=True)
async def test_a_gateway_out_of_reach_is_warned_of_until_the_spec_gives_the_mask(site, user, operator, system):
    await system.make_many(PREFIXES, [{"prefix": "10.31.0.0/16", **CONTAINER}, {"prefix": PART}])
    pool = await user.pool(prefix=PART, gateway="10.31.0.1")
    await site.time_passes(30)
    (event,) = await user.events("OutsideWarning")
    assert f"10.31.0.1 is outside {PART}" in event["message"]
    assert await user.condition(pool, "OutsideWarning") == event["message"]

    await user.patch(pool["kind"], "pool", {"spec": {"subnetPrefixLength": 24}})
    assert await user.bind("node", pool) == "10.31.0.65"
    spec = (await user.get(ADDRESS, "node"))["spec"]
    assert (spec["prefix"], spec["gateway"]) == (24, "10.31.0.1")
    await site.time_passes(30)
    assert await user.condition(pool, "OutsideWarning") is None


async def test_an_exclusion_binds_the_pools_that_share_its_addresses(user, operator):
    await user.pool(excludedAddresses=["10.30.0.2", "10.30.0.4/31"])
    local = user.speaking(Tester)
    lan = await local.pool("lan", "10.30.0.2-10.30.0.9", kind=POOL)
    assert [await local.bind(name, lan) for name in ("one", "two")] == ["10.30.0.3", "10.30.0.6"]


async def test_a_neighbours_exclusion_too_large_to_walk_is_passed_over(user, operator, system):
    await system.make(PREFIXES, prefix="2001:db8::/64")
    spec = {"prefix": 64, "excludedAddresses": ["2001:db8::/80"]}
    await user.speaking(Tester).pool("lan", "2001:db8:0:0:ffff::/112", kind=POOL, **spec)
    assert await user.bind("node", await user.pool(prefix="2001:db8::/64", gateway="")) == "2001:db8:0:0:1::"


@pytest.mark.simulated(also_real=True)
async def test_required_custom_fields_are_set_on_addresses_and_on_the_blocks_that_have_them(user, operator, system):
    fields = {"cost_centre": ("text", ["ipaddress", "prefix"]), "rack": ("integer", ["ipaddress", "iprange"])}
    for name, (kind, models) in fields.items():
        types = [f"ipam.{model}" for model in models]
        await system.make("extras/custom-fields", name=name, type=kind, object_types=types, required=True)
    pool = await user.pool()
    await user.claim("node", pool)
    assert "cost_centre" in await user.waiting("node", "AllocationFailed")

    values = {"cost_centre": "platform & co", "rack": 7}
    await user.patch(pool["kind"], "pool", {"spec": {"customFields": values}})
    assert await user.bound("node") == "10.30.0.2"
    assert await user.bind("balancer", pool, block(28)) == "10.30.0.16"
    rows = [row for table in ("ip-addresses", "prefixes", "ip-ranges") for row in await system.rows(table)]
    given = [row["custom_fields"] for row in rows if row["description"]]
    assert given == [values, {"cost_centre": "platform & co"}, {"rack": 7}]


@pytest.mark.simulated(also_real=True)
async def test_a_vrf_is_named_by_name_or_route_distinguisher_or_id(system):
    north, south = [await system.make("ipam/vrfs", name="nodes", rd=f"64512:{number}") for number in (1, 2)]
    namesake = await system.make("ipam/vrfs", name=str(south["id"]))
    await system.make_many(PREFIXES, [{"prefix": "10.30.0.0/24", "vrf": vrf["id"]} for vrf in (north, south, namesake)])
    with pytest.raises(Misconfigured, match=r"'64512:1'.*'64512:2'.*by its route distinguisher or its id"):
        await take(connect(system, vrf="nodes"))
    for name in ("64512:2", str(north["id"]), namesake["name"]):
        assert await take(connect(system, vrf=name)) == "10.30.0.2/24"
    rows = sorted(await system.rows(), key=lambda row: row["id"])
    assert [row["vrf"]["id"] for row in rows] == [south["id"], north["id"], namesake["id"]]


@pytest.mark.parametrize("accepts_duplicates", [False, True])
async def test_hosts_that_an_older_netbox_offers_again_are_passed_over(user, operator, system, accepts_duplicates):
    """Up to 4.5, a range lists as available a host that was entered with another mask."""
    vrf = (await system.make("ipam/vrfs", name="lab", enforce_unique=not accepts_duplicates))["id"]
    await system.make_range("10.30.0.10", "10.30.0.60", 23, vrf=vrf)
    hosts = [f"10.30.0.{host}" for host in range(10, 22)]
    await system.make_many(ADDRESSES, [{"address": f"{host}/24", "vrf": vrf} for host in hosts])

    async def as_an_older_one(request):
        offers = json.loads((await system.forward(request)).body)
        return answer(200, [{"address": f"{host}/23"} for host in hosts] + offers)

    system.proxy.always("GET ip-ranges/one/available-ips", as_an_older_one)
    pool = await user.pool(prefix="", range="10.30.0.10-10.30.0.60", vrf="lab")
    assert [await user.bind(name, pool) for name in ("one", "two")] == ["10.30.0.22", "10.30.0.23"]
    assert system.writes.count(system.CREATE) == 3, "one refusal is enough"


@pytest.mark.parametrize("field", ["address", "__all__"])
async def test_what_a_validator_refuses_is_remembered_and_tried_last(system, field):
    await system.make_range("10.30.0.10", "10.30.0.23")
    forbidden, tried = {f"10.30.0.{host}/24" for host in range(10, 22)}, []

    async def validate(request):
        tried.append(address := json.loads(request.body)["address"])
        return answer(400, {field: ["These are kept for routers."]}) if address in forbidden else None

    async def take_patiently():
        for _ in range(len(forbidden)):
            try:
                return await take(pool)
            except (Refused, Unavailable):
                continue
        return await take(pool)

    system.proxy.always(system.CREATE, validate)
    pool = connect(system, prefix="", range="10.30.0.10-10.30.0.23")
    assert [await take_patiently(), await take(pool)] == ["10.30.0.22/24", "10.30.0.23/24"]
    assert len(tried) == len(set(tried))
    with pytest.raises((Exhausted, Refused), match=r"refuses them|kept for routers"):
        await take(pool)
    forbidden.clear()
    assert await take(pool) == "10.30.0.11/24"


async def test_an_address_that_was_only_lost_in_a_race_is_not_remembered(system):
    async def get_there_first(_request):
        rivals.append(await system.make_by_hand(address="10.30.0.2"))

    rivals, pool = [], connect(system)
    system.proxy.once(system.CREATE, get_there_first)
    assert await take(pool) == "10.30.0.3/24"
    await system.delete(*rivals)
    assert await take(pool) == "10.30.0.2/24"


async def test_a_page_that_netbox_cut_short_does_not_end_the_search(in_memory, user, operator, system):
    system.max_page_size = 100
    await system.make_range("10.30.0.128", "10.30.0.129", mark_populated=True)
    pool = await user.pool(metadata={"annotations": {KEY + "draining": "10.30.0.0/25"}})
    assert await user.bind("node", pool) == "10.30.0.130"


@pytest.mark.parametrize("length", [None, 28])
async def test_a_crowded_prefix_costs_at_most_two_requests_more(in_memory, system, length):
    async def requests_for_one():
        before = len(system.requests)
        return await take(pool, prefix_length=length), len(system.requests) - before

    await system.make(PREFIXES, prefix="10.32.0.0/16")
    pool = connect(system, prefix="10.32.0.0/16", gateway="")
    _, when_empty = await requests_for_one()
    await system.make_many(PREFIXES, [{"prefix": f"10.32.{1 + n // 4}.{n % 4 * 64}/26"} for n in range(100)])
    hosts = (ip_address("10.32.26.0") + n for n in range(5008))
    await system.make_many(ADDRESSES, [{"address": f"{host}/16"} for host in hosts])
    pool = connect(system, prefix="10.32.0.0/16", gateway="", excludedAddresses=["10.32.0.0/24"])
    given, when_crowded = await requests_for_one()
    assert given == f"10.32.45.144/{length or 16}"
    assert when_crowded <= when_empty + 2


@pytest.mark.slow_in_memory
@pytest.mark.parametrize("seed", range(12))
async def test_exactly_what_is_free_is_given_wherever_the_pages_end(in_memory, system, seed):
    chance, free = random.Random(seed), set(range(2, 255))
    system.max_page_size = chance.choice([20, 25, 40])
    for first in range(8, 240, 16):
        last = first + chance.randrange(16)
        if (how := chance.choice(["prefix", "range", "range", "addresses", "addresses", "addresses"])) == "prefix":
            await system.make(PREFIXES, prefix=f"10.30.0.{first}/29")
            last = first + 7
        elif how == "range":
            await system.make_range(f"10.30.0.{first}", f"10.30.0.{last}", mark_populated=chance.random() < 0.3)
        else:
            await system.make_many(ADDRESSES, [{"address": f"10.30.0.{n}/23"} for n in range(first, last + 1)])
        free -= set(range(first, last + 1))
    given = await take_all(connect(system))
    assert sorted(given) == sorted(f"10.30.0.{host}/24" for host in free)
    assert len(system.writes) == len(free)
