"""The tokens that a release stored still find their resources in the outside system."""

import pytest

from tests.compatibility import stored
from tests.compatibility.stored import each_saved
from tests.compatibility.upgrade import (
    address_records,
    assert_claims_keep_their_addresses,
    assert_deleting_the_claims_releases,
    of_kind,
    upgrade,
)
from tests.support.address_sets import MACHINE
from tests.support.tester import CLAIM, RECORD, requesting


def on(system):
    marks = pytest.mark.netbox if system == "netbox" else ()
    setting = pytest.param(system, [system, "address-sets"], marks=marks, id=system)
    return pytest.mark.parametrize(("dialect", "families"), [setting])


pytestmark = [pytest.mark.simulated(also_real=True), pytest.mark.slow_in_memory]


async def upgrade_tokens(site, path):
    """Check that the unfinished bind and release end. Return the objects, and each claim's address."""
    user, system, saved = site.user, site.system, stored.read(path)
    address_of = {spec["claim"]["name"]: spec["assignment"]["address"] for spec in address_records(saved["objects"])}
    (pending,) = (claim for claim in of_kind(saved["objects"], CLAIM) if claim["metadata"]["name"] == "pending")
    (created,) = (held["address"] for held in saved["outside"] if pending["metadata"]["uid"] in held["description"])

    objects = await upgrade(site, path)
    await assert_claims_keep_their_addresses(user, objects)
    assert await user.bound("pending") == created
    await user.gone(CLAIM, "releasing")
    assert system.writes == [system.DELETE]
    assert set(await system.addresses()) == {held["address"] for held in saved["outside"]} - {address_of["releasing"]}
    return objects, address_of


async def assert_each_hold_ends(site, address_of):
    user, system = site.user, site.system

    async def assert_left(*names):
        """Of the claims that are gone, these still have their resource and the record of their address."""
        await site.rest()
        resources, records = await system.addresses(), await user.records()
        gone = [name for name in ("orphaned", "kept", "moved", "stranded") if name in address_of]
        expected = [name for name in gone if name in names]
        assert [name for name in gone if address_of[name] in resources] == expected
        assert [name for name in gone if address_of[name] in records] == expected

    taken = await user.records()
    assert await user.bind("rival", await user.get(user.pool_kind, "public")) not in taken
    await site.time_passes(3300)
    await assert_left("orphaned", "kept", "moved", "stranded")
    assert (await user.records())[address_of["resting"]] == "Resting"
    await site.time_passes(300)
    await assert_left("kept", "moved", "stranded")
    assert address_of["resting"] not in await user.records()

    assert (await user.tokens())["resting"] == "Released"
    await site.time_passes(86400)
    assert "resting" not in await user.tokens()
    await assert_left("kept", "moved", "stranded")
    for machine in await user.all(MACHINE):
        await user.delete(MACHINE, machine["metadata"]["name"])
    await assert_left("moved", "stranded")


@each_saved("neutron.yaml")
@on("neutron")
async def test_neutron(site, user, system, path):
    objects, address_of = await upgrade_tokens(site, path)
    (spare,) = (held.address for held in await system.holdings() if held.description.startswith("moorage:spare:"))
    assert await user.bind("heir", await user.get(user.pool_kind, "retaining")) == spare
    taken = await user.records()
    assert await user.bind("new", await user.get(user.pool_kind, "lending")) not in taken
    await assert_each_hold_ends(site, address_of)
    await assert_deleting_the_claims_releases(site, objects)
    assert await system.addresses() == sorted([spare, *(address_of[name] for name in ("lent", "moved", "stranded"))])


@each_saved("netbox.yaml")
@on("netbox")
async def test_netbox(site, user, system, path):
    objects, address_of = await upgrade_tokens(site, path)
    await assert_each_hold_ends(site, address_of)
    await assert_deleting_the_claims_releases(site, objects)
    assert await system.addresses() == sorted(address_of[name] for name in ("moved", "stranded"))

    site.tolerate("wrong free")  # a person asks for the release, as the manual describes
    records = await user.all(RECORD)
    (token,) = (each for each in records if "outside" in each["spec"] and each["spec"]["state"] == "Stranded")
    await user.patch(RECORD, token["metadata"]["name"], {"spec": {"state": "Releasing"}})
    await user.records_become({address_of["moved"]: "MovedAway"})
    assert await system.addresses() == [address_of["moved"]]


@pytest.mark.real
@each_saved("netbox-token-field.yaml")
@on("netbox")
async def test_a_token_in_a_custom_field_is_found_without_the_description(site, user, system, path):
    site.tolerate("lost outside")  # the judge looks for tokens in descriptions
    await system.token_field("owner")
    objects = await upgrade(site, path)
    await assert_claims_keep_their_addresses(user, objects)
    (held,) = await system.holdings()
    await system.netbox.admin.call("PATCH", f"/ipam/ip-addresses/{held.id}/", {"description": "edited"})
    await user.release("own")
    assert await system.holdings() == []


@each_saved("etcd-restore-netbox.yaml")
@on("netbox")
async def test_what_a_restore_of_etcd_lost_stays_until_its_claim_is_made_again(site, user, system, path):
    await upgrade(site, path)
    await site.time_passes(3 * 86400)
    pool = await user.get(user.pool_kind, "public")
    assert await user.records() == {"10.30.0.2": "Bound", "10.30.0.3": "Stranded"}
    assert await user.bind("new", pool) == "10.30.0.4"
    assert await user.bind("lost", pool, requesting("10.30.0.3")) == "10.30.0.3"
    assert await system.addresses() == ["10.30.0.2", "10.30.0.3", "10.30.0.4"]
    await user.release("lost")
    assert await system.addresses() == ["10.30.0.2", "10.30.0.4"]
