import asyncio

import pytest
from aiohttp import web

from tests.support.proxy import Hangup
from tests.support.tester import ADDRESS, CLAIM, KEY, requesting, resting_for

pytestmark = pytest.mark.netbox
LEAST = {"prefix": "view", "iprange": "view", "ipaddress": "view add delete"}


@pytest.fixture
def dialect():
    return "netbox"


async def test_an_address_has_its_vrf_tenant_tags_and_dns_name(site, user, operator, system):
    vrf = await system.make("ipam/vrfs", name="site a&b")
    await system.make("ipam/prefixes", prefix="10.30.0.0/24", vrf=vrf["id"])
    await system.make("tenancy/tenants", name="Platform", slug="platform")
    tags = [await system.make("extras/tags", name=name, slug=name) for name in ("one", "two")]
    details = {"tenant": "platform", "tags": ["one", str(tags[1]["id"])], "dnsZone": "k8s.example.org"}
    pool = await user.pool("in-vrf", vrf="site a&b", **details)
    assert await user.bind("node", pool) == "10.30.0.2"
    spec = (await user.get(ADDRESS, "node"))["spec"]
    assert (spec["prefix"], spec["gateway"]) == (24, "10.30.0.1")
    (row,) = await system.rows()
    assert (row["vrf"]["name"], row["tenant"]["slug"]) == ("site a&b", "platform")
    assert ([tag["slug"] for tag in row["tags"]], row["dns_name"]) == (["one", "two"], "node.k8s.example.org")
    assert await user.bind("global", await user.pool()) == "10.30.0.2", "a VRF is a network of its own"


@pytest.mark.parametrize(
    ("bounds", "length", "gateway", "expected"),
    [
        ("10.31.0.0-10.31.0.7", 29, "10.31.0.3", [f"10.31.0.{host}" for host in (1, 2, 4, 5, 6)]),
        ("2001:db8::-2001:db8::3", 64, "2001:DB8:0::1", ["2001:db8::2", "2001:db8::3"]),
    ],
)
async def test_a_range_never_gives_the_gateway_network_or_broadcast_address(
    site, user, operator, system, bounds, length, gateway, expected
):
    start, end = (f"{each}/{length}" for each in bounds.split("-"))
    await system.make("ipam/ip-ranges", start_address=start, end_address=end)
    pool = await user.pool(prefix="", range=bounds, gateway=gateway)
    assert sorted(await asyncio.gather(*(user.bind(f"node-{n}", pool) for n in range(len(expected))))) == expected
    await user.claim("one-more", pool)
    assert f"no free address in IP range {bounds}" in await user.waiting("one-more", "PoolExhausted")
    assert await system.addresses() == expected


async def test_a_requested_address_is_given_or_the_reason_is(site, user, operator, system):
    printer = await system.make_by_hand(address="10.30.0.9")
    pool = await user.pool()
    assert await user.bind("node", pool, requesting("10.30.0.77/24")) == "10.30.0.77"
    reasons = {
        "10.30.0.9": "NetBox has in use",
        "10.30.0.77": "site-a/node",
        "10.30.0.1": "not among",
        "10.9.9.9": "not among",
    }
    for address, reason in reasons.items():
        await user.claim(f"wants-{address}", pool, requesting(address))
        assert reason in await user.waiting(f"wants-{address}", "AllocationFailed")
    await system.delete(printer)
    await site.time_passes(10)
    assert await user.address_of("wants-10.30.0.9") == "10.30.0.9"


async def test_resting_and_draining_addresses_are_passed_over(site, user, operator, system):
    pool = await user.pool(metadata={"annotations": resting_for("1h")["annotations"] | {KEY + "draining": "10.30.0.3"}})
    assert await user.bind("first", pool) == "10.30.0.2"
    await user.release("first")
    assert await user.bind("second", pool) == "10.30.0.4"
    await site.time_passes(3600)
    assert await user.bind("third", pool) == "10.30.0.2"


async def test_a_drained_range_larger_than_netbox_will_show_is_passed_over(site, user, operator, system):
    await system.make("ipam/prefixes", prefix="2001:db8:1::/64")
    await system.make("ipam/ip-addresses", address="2001:db8:1::1:0:0/64")
    draining = {"annotations": {KEY + "draining": "2001:db8:1::/96"}}
    pool = await user.pool(metadata=draining, prefix="2001:db8:1::/64", gateway="")
    assert await user.bind("node", pool) == "2001:db8:1::1:0:1"


@pytest.mark.parametrize("version", [1, 2])
async def test_the_least_permissions_do_with_either_token_format(site, user, operator, system, version):
    token = await system.user_who_may(version, **LEAST)
    vrf = await system.make("ipam/vrfs", name="lab")
    await system.make("ipam/prefixes", prefix="10.30.0.0/24", vrf=vrf["id"])
    tag, tenant = [
        str((await system.make(path, name="x", slug="x"))["id"]) for path in ("extras/tags", "tenancy/tenants")
    ]
    pool = await user.pool(texts=system.secret(token + "\n"), vrf="lab", tags=[tag], tenant=tenant)
    await user.bind("node", pool)
    await site.time_passes(30)
    assert not await user.events("Misconfigured")
    await user.release("node")
    assert await system.holdings() == []


async def test_a_token_field_refuses_a_second_address_and_frees_the_description(site, user, operator, system):
    site.tolerate("lost outside")  # the judge looks for tokens in descriptions
    await system.token_field("owner")
    late = []

    async def put_off(request):
        late.append(request)
        await system.make_by_hand(address="10.30.0.2")
        raise Hangup

    system.proxy.once(system.CREATE, put_off)
    assert await user.bind("node", await user.pool(tokenField="owner")) == "10.30.0.3"
    by_hand, ours = await system.holdings()
    await system.delete(by_hand)
    assert (await system.forward(late[0])).status == 400

    await system.netbox.admin.call("PATCH", f"/ipam/ip-addresses/{ours.id}/", {"description": "edited"})
    await site.time_passes(30)
    assert not await user.events("AddressLost")
    await user.release("node")
    assert await system.holdings() == []


async def test_an_unknown_token_field_creates_nothing_and_touches_nothing(site, user, operator, system):
    """NetBox answers a filter that it does not know with every address."""
    by_hand = await system.make_by_hand()
    await user.claim("node", await user.pool(tokenField="absent"))
    assert "absent" in await user.waiting("node", "AllocationFailed")
    await user.release("node")
    assert await system.holdings() == [by_hand]


async def test_where_duplicates_are_accepted_the_younger_gives_way(site, user, operator, system):
    vrf = await system.make("ipam/vrfs", name="lax", enforce_unique=False)
    await system.make("ipam/prefixes", prefix="10.30.0.0/24", vrf=vrf["id"])

    async def get_there_first(_request):
        await system.make_by_hand(address="10.30.0.2", vrf=vrf["id"])

    system.proxy.once(system.CREATE, get_there_first)
    assert await user.bind("node", await user.pool(vrf="lax")) == "10.30.0.3"
    await site.rest()
    assert await system.addresses() == ["10.30.0.2", "10.30.0.3"]


async def test_release_needs_no_prefix(site, user, operator, system):
    prefix = await system.make("ipam/prefixes", prefix="10.32.0.0/24")
    pool = await user.pool(prefix="10.32.0.0/24", gateway="")
    await user.bind("node", pool)
    token = await user.token_of("node")
    await system.unmake("ipam/prefixes", prefix)
    await user.release("node")
    await system.make_by_hand(f"moorage:{token}", "10.32.0.5")
    await site.time_passes(30)
    assert await system.holdings() == []
    assert "NetBox has no prefix 10.32.0.0/24" in await user.complaint(pool, "Misconfigured")


async def test_a_404_that_is_not_netboxs_or_that_hides_a_refusal_is_no_release(site, user, operator, system):
    async def not_found(_request):
        return web.Response(status=404, text="<html>Not here</html>", content_type="text/html")

    may_not_delete = await system.user_who_may(prefix="view", ipaddress="view add")
    await system.permit("ipaddress", "delete", only={"status": "deprecated"})
    await user.bind("node", await user.pool())
    recover = system.proxy.always("", not_found)
    await user.delete(CLAIM, "node")
    assert "not from NetBox's API" in await user.waiting("node", "ReleaseBlocked")

    recover()
    await user.rotate(system.secret(may_not_delete))
    await site.time_passes(10)
    assert "10.30.0.2 is still there" in await user.waiting("node", "ReleaseBlocked")
    await user.rotate(system.secret())
    await user.gone(CLAIM, "node")


async def test_more_addresses_than_fit_a_page_are_all_listed(site, user, operator, system, monkeypatch):
    monkeypatch.setattr("moorage.backends.netbox.api.PAGE_SIZE", 2)
    for host in range(2, 7):
        await system.make_by_hand(f"moorage:00000000-0000-0000-0000-00000000000{host}", f"10.30.0.{host}")
    await user.pool()
    await site.rest()
    conditions = (await user.get(user.pool_kind, "pool"))["status"]["conditions"]
    assert [each["message"][:11] for each in conditions if each["type"] == "ForeignAddresses"] == ["5 addresses"]
