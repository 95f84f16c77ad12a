"""Today's operator carries on where a release stopped."""

import json

import pytest

from tests.compatibility.stored import each_saved, in_each_format
from tests.compatibility.upgrade import (
    assert_claims_keep_their_addresses,
    assert_deleting_the_claims_releases,
    assert_new_claims_get_other_addresses,
    of_kind,
    upgrade,
)
from tests.support.address_sets import HOST, MACHINE, SET
from tests.support.filling import endpoint, fill, owners, until_owned
from tests.support.groups import GROUP, chosen_for
from tests.support.tester import CLAIM, KEY, POOL, PREFIX_POOL

pytestmark = pytest.mark.simulated(also_real=True)
with_every_feature = pytest.mark.parametrize(
    ("dialect", "families"), [("sets", ["in-cluster", "metal3", "address-sets", "pool-groups"])], ids=["all"]
)


@in_each_format
@pytest.mark.parametrize("dialect", ["in-cluster", "metal3"])
async def test_addresses_in_every_state_survive_an_upgrade(site, user, folder, dialect):
    objects = await upgrade(site, folder / f"{dialect}.yaml")
    await assert_claims_keep_their_addresses(user, objects)
    await assert_new_claims_get_other_addresses(user, objects)
    await assert_deleting_the_claims_releases(site, objects)


@in_each_format
@pytest.mark.parametrize("dialect", ["sets"])
async def test_address_sets_keep_what_they_rendered(site, user, folder):
    objects = await upgrade(site, folder / "address-sets.yaml")
    for secret in of_kind(objects, "Secret"):
        assert await user.rendered(secret["metadata"]["name"]) == json.loads(secret["stringData"]["metaData"])
    await assert_claims_keep_their_addresses(user, objects)
    await assert_new_claims_get_other_addresses(user, objects)

    for each in of_kind(objects, MACHINE, HOST):
        await user.delete(each["kind"], each["metadata"]["name"])
    for each in of_kind(objects, SET):
        if "ownerReferences" not in each["metadata"]:
            await user.delete(SET, each["metadata"]["name"])
    for each in of_kind(objects, "Secret"):
        await user.gone("Secret", each["metadata"]["name"])
    await site.rest()
    assert await user.names("IPAddressClaim") == ["new-back", "new-front"]
    assert len(await user.records()) == 2


@each_saved("blocks.yaml")
@with_every_feature
async def test_blocks_stay_whole_whether_bound_or_held(site, user, path):
    objects = await upgrade(site, path)
    await assert_claims_keep_their_addresses(user, objects)
    mixed = await user.get(POOL, "mixed")
    assert await user.bind("new", mixed) == "10.0.0.65"
    assert await user.bind("new-prefix", await user.get(PREFIX_POOL, "ipv6")) == "fd00:0:0:10::"
    assert await user.bind("new-metal3", await user.get("IPPool", "metal3")) == "10.0.2.32"
    await user.claim("in-whole", await user.get(POOL, "whole"))
    await user.claim("new-block", mixed, {"annotations": {KEY + "prefix-length": "28"}})
    for name in ("in-whole", "new-block"):
        await user.waiting(name, "PoolExhausted")

    await site.time_passes(3600)
    assert await user.bound("new-block") in ("10.0.0.32", "10.0.0.48")
    await user.release("whole")
    assert await user.bound("in-whole") == "10.0.1.0"
    await assert_deleting_the_claims_releases(site, objects)


@each_saved("groups.yaml")
@with_every_feature
async def test_claims_stay_with_the_members_that_they_got(site, user, path):
    objects = await upgrade(site, path)
    await assert_claims_keep_their_addresses(user, objects)
    assert [await chosen_for(user, name) for name in ("first", "in-rack-b", "overflowed")] == ["a", "b", "b"]
    assert await user.bind("new", await user.get(GROUP, "in-order")) == "10.0.0.11"
    assert await user.bind("new-in-b", await user.get(POOL, "b")) == "10.0.1.13"

    await user.force_delete(CLAIM, "set-lan")
    await site.time_passes(60)
    assert await user.bound("set-lan") == "10.0.1.12"
    await user.delete(SET, "set")
    await user.gone(CLAIM, "set-lan")
    await assert_deleting_the_claims_releases(site, objects)


@each_saved("placeholders.yaml")
@with_every_feature
async def test_placeholders_stand_for_the_same_addresses(site, user, path):
    await upgrade(site, path)
    clusters = ("owned", "kept", "early", "new")
    assert [await fill(user, "endpoint", "balancers", cluster=name) for name in clusters] == [
        [f"10.0.0.{10 + number}", f"10.0.1.{16 + 16 * number}/28"] for number in range(4)
    ]

    await until_owned(user, await user.create("Cluster", "early", spec=endpoint("10.0.0.12")))
    for name in clusters[:3]:
        await user.delete("Cluster", name)
    await user.records_become(dict.fromkeys(["10.0.0.11", "10.0.1.32", "10.0.0.13", "10.0.1.64"], "Bound"))
    assert await owners(user, "kept-net") == []
    await user.delete(SET, "kept-net")
    await user.records_become(dict.fromkeys(["10.0.0.13", "10.0.1.64"], "Bound"))


@each_saved("links-and-deselection.yaml")
@with_every_feature
async def test_a_set_remembers_its_macs_and_a_deselected_one_is_taken_up_again(site, user, path):
    objects = await upgrade(site, path)
    await assert_claims_keep_their_addresses(user, objects)
    network_data = await user.secret("host-hosts", "networkData")
    assert "02:00:00:00:00:02" in json.dumps(network_data)
    await user.patch(HOST, "host", {"status": {"hardware": None}}, "/status")
    await user.delete("Secret", "host-hosts")
    await site.rest()
    assert await user.secret("host-hosts", "networkData") == network_data

    await user.set_role(MACHINE, "node", "worker")
    await site.rest()
    assert (await user.get(SET, "node-net"))["metadata"]["labels"][KEY + "template"] == "net"
    assert await user.rendered("node-net") == {"lan": "10.0.0.11"}
    for kind, name in ((MACHINE, "node"), (HOST, "host")):
        await user.delete(kind, name)
    await user.records_become({})
