"""A bound address stays taken in NetBox. Each test runs on the one in memory, and on a real one."""

import pytest

from tests.support.doctor import Clinic, summary
from tests.support.machines import ProxmoxVm
from tests.support.systems import NETBOX
from tests.support.tester import CLAIM, block

pytestmark = [pytest.mark.simulated(also_real="nightly"), pytest.mark.parametrize("dialect", [NETBOX])]
PREFIXES, ADDRESSES, INTERFACES = "ipam/prefixes", "ipam/ip-addresses", "virtualization/interfaces"
OWN_PREFIX = {"prefix": "10.31.0.0/24", "gateway": "10.31.0.1"}
LEAST = {"prefix": "view", "iprange": "view", "ipaddress": "view add delete"}


@pytest.fixture
def families():
    return ["address-sets", "netbox"]


async def entries(system):
    """Each address in NetBox, as the name of its VRF, its text and its description."""
    rows = await system.rows()
    return sorted(((row["vrf"] or {}).get("name", ""), row["address"], row["description"]) for row in rows)


async def mark_of(user, name="node"):
    return f"moorage:{await user.token_of(name)}"


async def subjects(user, reason):
    return [event["involvedObject"]["name"] for event in await user.events(reason)]


async def attach_to_an_interface(system):
    hall = await system.make("dcim/sites", name="Hall", slug="hall")
    machine = await system.make("virtualization/virtual-machines", name="worker", site=hall["id"])
    interface = await system.make(INTERFACES, name="eth0", virtual_machine=machine["id"])
    (row,) = await system.rows()
    kind = "virtualization.vminterface"
    await system.edit(ADDRESSES, row, assigned_object_type=kind, assigned_object_id=interface["id"])
    return interface


async def prefix_and_vrf(system):
    vrf = await system.make("ipam/vrfs", name="quad")
    return await system.make(PREFIXES, prefix=OWN_PREFIX["prefix"]), vrf["id"]


@pytest.mark.simulated(also_real=True)
async def test_an_address_that_goes_with_its_interface_is_put_back_as_it_was(site, user, operator, system):
    await system.token_field("owner")
    pool = await user.pool(tokenField="owner", dnsZone="k8s.example.org")
    await user.bind("node", pool)
    await user.patch(pool["kind"], "pool", {"spec": {"excludedAddresses": ["10.30.0.2"], "subnetPrefixLength": 23}})
    await system.make_range("10.30.0.2", "10.30.0.9")
    await system.unmake(INTERFACES, await attach_to_an_interface(system))
    assert await entries(system) == []

    await site.time_passes(30)
    (row,) = await system.rows()
    assert (row["address"], row["description"]) == ("10.30.0.2/24", await mark_of(user))
    assert (row["dns_name"], row["custom_fields"]) == ("node.k8s.example.org", {"owner": await user.token_of("node")})
    assert (await subjects(user, "AddressPutBack"), await subjects(user, "AddressLost")) == (["node"], [])
    assert await user.condition(pool, "AddressesMissing") is None
    await user.release("node")
    assert await entries(system) == []


@pytest.mark.parametrize("rival", ["an address", "a populated range", "an address at the same moment"])
@pytest.mark.simulated(also_real=True)
async def test_what_somebody_else_has_by_then_is_a_clash_until_they_let_go(site, user, operator, system, rival):
    vrf = (await system.make("ipam/vrfs", name="lab", enforce_unique="moment" not in rival))["id"]
    await system.make(PREFIXES, prefix="10.30.0.0/24", vrf=vrf)
    pool, made = await user.pool(vrf="lab"), []
    await user.bind("node", pool)
    await site.rest()

    async def take_it(_request=None):
        if rival == "a populated range":
            made.extend(
                ["ipam/ip-ranges", await system.make_range("10.30.0.2", "10.30.0.9", mark_populated=True, vrf=vrf)]
            )
        else:
            made.extend(
                [ADDRESSES, await system.make(ADDRESSES, address="10.30.0.2/32", description="printer", vrf=vrf)]
            )

    await system.delete(*await system.holdings())
    if "moment" in rival:
        system.proxy.once(system.CREATE, take_it)
    else:
        await take_it()
    for _ in range(2):
        await site.time_passes(30)
    assert await entries(system) == [("lab", "10.30.0.2/32", "printer")] * (made[0] == ADDRESSES)
    assert await subjects(user, "AddressConflict") == ["node"]
    assert "10.30.0.2" in await user.condition(pool, "AddressesInConflict")
    assert [(each.code, each.severity) for each in await site.findings()] == [("TakenOutside", "error")]
    assert await user.address_of("node") == "10.30.0.2"

    await system.unmake(*made)
    await site.time_passes(30)
    assert await entries(system) == [("lab", "10.30.0.2/24", await mark_of(user))]
    assert (await user.condition(pool, "AddressesInConflict"), await site.findings()) == (None, [])


async def test_a_release_leaves_the_other_party_of_a_clash_alone(site, user, operator, system):
    await user.bind("node", await user.pool())
    await site.rest()
    await system.delete(*await system.holdings())
    printer = await system.make_by_hand("printer")
    await site.time_passes(30)
    await user.release("node")
    assert await system.holdings() == [printer]


async def test_an_entry_whose_description_was_edited_is_no_clash_and_is_not_overwritten(site, user, operator, system):
    site.tolerate("lost outside")
    await user.bind("node", await user.pool())
    await system.edit(ADDRESSES, *await system.rows(), description="worker 1")
    await site.time_passes(30)
    (event,) = await user.events("AddressLost")
    assert "has lost the token" in event["message"]
    assert (await entries(system), await site.findings()) == ([("", "10.30.0.2/24", "worker 1")], [])


@pytest.mark.parametrize("case", ["it may change entries", "it may not", "it may not, and the entry is in use"])
@pytest.mark.simulated(also_real=True)
async def test_addresses_follow_their_prefix_into_a_vrf_once_the_pool_names_it(site, user, operator, system, case):
    prefix, vrf = await prefix_and_vrf(system)
    await system.token_field("owner")
    texts = system.secret(await system.user_who_may(**LEAST) if "not" in case else None)
    pool = await user.pool(texts=texts, tokenField="owner", **OWN_PREFIX)
    await user.bind("node", pool)
    interface = await attach_to_an_interface(system) if case != "it may not" else None
    await system.edit(PREFIXES, prefix, vrf=vrf)
    await site.time_passes(30)
    assert "It has one in VRF 'quad'" in await user.complaint(pool, "Misconfigured")

    await user.patch(pool["kind"], "pool", {"spec": {"vrf": "quad"}})
    assert await user.bind("next", pool) == "10.31.0.3"
    await site.time_passes(30)
    own = "10.31.0.2/24", await mark_of(user)
    left = [("", *own)] if "in use" in case else []
    assert await entries(system) == [*left, ("quad", *own), ("quad", "10.31.0.3/24", await mark_of(user, "next"))]
    assert bool(interface) == any(row["assigned_object_id"] for row in await system.rows())
    assert await subjects(user, "AddressPutBack") == ["node"]
    for name in ("node", "next"):
        await user.release(name)
    assert await entries(system) == []


async def test_an_address_that_the_new_vrf_has_for_another_is_a_clash(site, user, operator, system, tmp_path):
    prefix, vrf = await prefix_and_vrf(system)
    pool = await user.pool(**OWN_PREFIX)
    await user.bind("node", pool)
    await system.edit(PREFIXES, prefix, vrf=vrf)
    await system.make_by_hand("printer", "10.31.0.2", vrf=vrf)
    await user.patch(pool["kind"], "pool", {"spec": {"vrf": "quad"}})
    await site.time_passes(30)
    assert await entries(system) == [("", "10.31.0.2/24", await mark_of(user)), ("quad", "10.31.0.2/24", "printer")]
    assert await subjects(user, "AddressConflict") == ["node"]
    report = await Clinic(user.client, tmp_path).doctor(outside=True)
    assert summary(report) == [("MissingOutside", "10.31.0.2"), ("TakenOutside", "10.31.0.2")]
    await user.release("node")
    assert await entries(system) == [("quad", "10.31.0.2/24", "printer")]


async def test_an_entry_that_somebody_moves_to_another_vrf_comes_back(site, user, operator, system):
    vrf = await system.make("ipam/vrfs", name="quad")
    await user.bind("node", await user.pool())
    await system.edit(ADDRESSES, *await system.rows(), vrf=vrf["id"])
    await site.time_passes(30)
    assert await entries(system) == [("", "10.30.0.2/24", await mark_of(user))]


async def test_addresses_stay_where_they_are_if_the_pool_is_only_pointed_at_another_vrf(site, user, operator, system):
    vrf = await system.make("ipam/vrfs", name="quad")
    await system.make(PREFIXES, prefix="10.30.0.0/24", vrf=vrf["id"])
    pool = await user.pool()
    await user.bind("node", pool)
    await user.patch(pool["kind"], "pool", {"spec": {"vrf": "quad"}})
    await site.time_passes(30)
    assert system.writes == [system.CREATE]


@pytest.mark.parametrize("lost", [["ip-ranges"], ["prefixes"], ["ip-ranges", "prefixes"]])
async def test_a_block_gets_back_what_it_has_lost(site, user, operator, system, lost):
    await user.bind("balancer", await user.pool(), block(28))
    for part in await system.holdings():
        if part.table in lost:
            await system.delete(part)
    await site.time_passes(30)
    assert [(each.table, each.address) for each in await system.holdings()] == [
        ("ip-ranges", "10.30.0.16"),
        ("prefixes", "10.30.0.16"),
    ]
    assert await subjects(user, "AddressPutBack") == ["balancer"]


@pytest.mark.parametrize("when", ["before", "at the same moment"])
async def test_a_block_in_which_somebody_has_taken_an_address_is_a_clash(site, user, operator, system, when):
    async def take_one(_request=None):
        await system.make_by_hand(address="10.30.0.20")

    pool = await user.pool()
    await user.bind("balancer", pool, block(28))
    await site.rest()
    await system.delete((await system.holdings())[0])
    await take_one() if when == "before" else system.proxy.once("POST ip-ranges", take_one)
    for _ in range(2):
        await site.time_passes(30)
    assert "10.30.0.16/28" in await user.condition(pool, "AddressesInConflict")
    await user.release("balancer")
    assert await system.addresses() == ["10.30.0.20"]


async def test_a_block_follows_its_prefix_into_a_vrf(site, user, operator, system):
    prefix, vrf = await prefix_and_vrf(system)
    pool = await user.pool(**OWN_PREFIX)
    await user.bind("balancer", pool, block(28))
    await system.edit(PREFIXES, prefix, vrf=vrf)
    await user.patch(pool["kind"], "pool", {"spec": {"vrf": "quad"}})
    await site.time_passes(30)
    parts = [row for table in ("ip-ranges", "prefixes") for row in await system.rows(table) if row["description"]]
    assert [row["vrf"]["id"] for row in parts] == [vrf, vrf]


async def test_an_address_that_waits_for_its_machine_is_put_back_too(site, user, operator, system):
    machine = await ProxmoxVm.create(user)
    await user.bind("node", await user.pool(), machine.claim_metadata)
    mark = await mark_of(user)
    await user.release("node")
    await system.delete(*await system.holdings())
    await site.time_passes(30)
    assert await entries(system) == [("", "10.30.0.2/24", mark)]
    await machine.delete()
    await site.time_passes(3600)
    assert await entries(system) == []


async def test_nothing_is_put_back_under_a_pause(site, user, operator, system):
    pool = await user.pool()
    await user.bind("node", pool)
    await user.annotate(CLAIM, "node", {"cluster.x-k8s.io/paused": ""})
    await site.rest()
    await system.delete(*await system.holdings())
    await site.time_passes(30)
    assert (await entries(system), await subjects(user, "AddressLost")) == ([], ["node"])
    await user.annotate(CLAIM, "node", {"cluster.x-k8s.io/paused": None})
    await site.time_passes(30)
    assert await entries(system) == [("", "10.30.0.2/24", await mark_of(user))]
