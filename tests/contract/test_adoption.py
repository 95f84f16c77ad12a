"""Taking over what the in-cluster provider left, and mending what people and tools strip."""

import json

import pytest

from moorage.sandbox.waiting import until
from tests.support.groups import group_of
from tests.support.metal3 import speaking
from tests.support.tester import (
    ADDRESS,
    ADDRESS_FINALIZER,
    CLAIM,
    CLAIM_FINALIZER,
    CLUSTER_LABEL,
    KEY,
    POOL,
    POOL_FINALIZER,
    RECORD,
    ready,
    requesting,
)

pytestmark = pytest.mark.simulated


@pytest.mark.parametrize(
    "left", [{}, {"owned": False}, {"status": False}, {"metadata": {"finalizers": []}, "owned": False}], ids=str
)
@speaking()
async def test_an_inherited_claim_keeps_its_address_and_the_same_object(site, user, left):
    pool = await user.old_pool()
    await user.claim("newcomer", pool)
    await user.plant("old", pool, "10.0.0.10", **left)
    (before,) = await user.all(user.address_kind)
    await site.start_operator()
    await site.time_passes(30)

    claim, after = await user.get(user.claim_kind, "old"), await user.address_object("old")
    assert (after["metadata"]["uid"], after["spec"]) == (before["metadata"]["uid"], before["spec"])
    assert after["metadata"]["ownerReferences"] == user.owners_of_address(claim, pool)
    assert claim["metadata"]["finalizers"] == [user.claim_finalizer]
    assert await user.address_of("newcomer") == "10.0.0.11"
    await user.release("old")
    assert await user.records() == {"10.0.0.11": "Bound"}


@speaking()
async def test_a_takeover_does_not_keep_new_claims_waiting(site, user):
    pool = await user.old_pool()
    await user.plant("old", pool, "10.0.0.10")
    await site.start_operator(arrival_quiet=3600)
    assert await user.bind("new", pool) == "10.0.0.11"


async def test_inherited_addresses_keep_their_spelling_and_may_lie_outside_the_pool(site, user):
    pool = await user.old_pool("pool", "2001:db8::1-2001:db8::9")
    await user.plant("padded", pool, "2001:0db8:0:0::0001")
    await user.plant("outside", pool, "2001:db8:ffff::1")
    await site.start_operator()
    assert await user.bind("new", pool) == "2001:db8::2"
    await user.counts_become(pool, used=3, outOfRange=1)
    assert [await user.address_of(name) for name in ("padded", "outside")] == [
        "2001:0db8:0:0::0001",
        "2001:db8:ffff::1",
    ]


@speaking()
async def test_a_claim_that_the_old_provider_could_not_serve_is_served(site, user):
    pool = await user.old_pool()
    await user.claim("waiting", pool, {"finalizers": [CLAIM_FINALIZER]})
    await site.start_operator(arrival_quiet=0.3)
    assert await user.bound("waiting") == "10.0.0.10"


async def test_an_inherited_claim_that_was_already_deleted_is_released_and_rests(site, user):
    await user.plant("old", await user.old_pool(addressReuseGracePeriodSeconds=60), "10.0.0.10")
    await user.delete(CLAIM, "old")
    await site.start_operator()
    await user.gone(CLAIM, "old")
    assert (await user.records(), await user.all(ADDRESS)) == ({"10.0.0.10": "Resting"}, [])


async def test_addresses_of_a_paused_cluster_are_recorded_but_not_touched(site, user):
    await user.cluster(paused=True)
    pool = await user.old_pool()
    await user.plant("old", pool, "10.0.0.10", metadata={"labels": {CLUSTER_LABEL: "cluster"}})
    operator = await site.start_operator()
    assert await user.bind("new", pool) == "10.0.0.11"
    await site.rest()
    assert set(await user.records()) == {"10.0.0.10", "10.0.0.11"}
    assert [write for write in operator.proxy.writes if "/old" in write] == []


async def test_an_inherited_duplicate_is_reported_not_renumbered_and_never_given_a_third_time(site, user):
    pools = {name: await user.old_pool(name) for name in ("a", "b")}
    for name, pool in pools.items():
        await user.plant(name, pool, "10.0.0.10")
    await site.start_operator()
    await site.rest()
    (record,) = await user.all(RECORD)
    winner = record["spec"]["claim"]["name"]
    (loser,) = pools.keys() - {winner}
    assert f"belongs to IPAddressClaim site-a/{winner}" in await user.waiting(loser, "AddressConflict")
    assert "DuplicateAddress" in [finding.code for finding in await site.findings()]

    await user.claim("third", pools["a"], requesting("10.0.0.10"))
    await user.waiting("third", "AllocationFailed")
    await user.release(winner)
    await site.rest()
    assert (await user.address_of(loser), await user.address_of("third")) == ("10.0.0.10", None)
    assert ready(await user.get(CLAIM, loser))["status"] == "True"


async def test_a_matching_name_alone_does_not_adopt_but_a_request_does(site, user):
    pool = await user.old_pool()
    await user.plant("node", pool, "10.0.0.15", claim=False)
    await site.start_operator()
    await user.claim("node", pool)
    assert f"{KEY}requested-address=10.0.0.15" in await user.waiting("node", "AllocationFailed")
    await user.records_become({"10.0.0.15": "Stranded"})
    await user.patch(CLAIM, "node", {"metadata": requesting("10.0.0.15")})
    assert await user.bound("node") == "10.0.0.15"


async def test_a_namesake_from_another_pool_is_neither_adopted_nor_deleted(site, user):
    await user.plant("node", await user.old_pool("other", "10.1.0.0/24"), "10.1.0.5", claim=False)
    pool = await user.old_pool()
    await user.claim("node", pool, {"finalizers": [CLAIM_FINALIZER]})
    await site.start_operator()
    await site.time_passes(30)
    assert "InClusterIPPool site-a/other" in await user.waiting("node", "AllocationFailed")
    await user.release("node")
    assert (await user.get(ADDRESS, "node"))["spec"]["address"] == "10.1.0.5"


async def test_a_claim_is_served_once_the_leak_of_its_name_is_deleted(site, user):
    pool = await user.old_pool()
    await user.plant("node", pool, "10.0.0.10", claim=False)
    await site.start_operator()
    await user.claim("node", pool)
    await user.waiting("node", "AllocationFailed")
    await user.delete(ADDRESS, "node")
    assert await user.bound("node") == "10.0.0.11"


async def test_a_claim_whose_address_is_lost_is_never_allocated_afresh(site, user):
    await user.plant("old", await user.old_pool(), "10.0.0.15")
    await user.force_delete(ADDRESS, "old")
    await site.start_operator()
    assert "requested-address" in await user.waiting("old", "AddressLost")
    await site.time_passes(3600)
    assert await user.records() == {}
    await user.patch(CLAIM, "old", {"metadata": requesting("10.0.0.15")})
    assert await user.bound("old") == "10.0.0.15"


async def test_stripped_marks_are_put_back(site, user, operator):
    await user.cluster()
    await user.bind("node", await user.pool(), {"labels": {CLUSTER_LABEL: "cluster"}})
    await site.rest()
    parts = ("finalizers", "ownerReferences", "labels", "annotations")

    async def marks():
        objects = [await user.get(kind, name) for kind, name in ((ADDRESS, "node"), (CLAIM, "node"), (POOL, "pool"))]
        assert objects[2]["metadata"]["annotations"].pop(KEY + "handover")  # each write of it differs
        return [{part: each["metadata"].get(part) for part in parts} for each in objects]

    before = await marks()
    await user.patch(ADDRESS, "node", {"metadata": dict.fromkeys(parts)})
    await user.strip(CLAIM, "node")
    await user.patch(POOL, "pool", {"metadata": {"finalizers": None, "annotations": None}})
    await site.time_passes(10)
    assert await marks() == before
    assert [each["finalizers"] for each in before] == [[ADDRESS_FINALIZER], [CLAIM_FINALIZER], [POOL_FINALIZER]]


@pytest.mark.parametrize(
    "lost", [["annotation"], ["address"], ["annotation", "address"], ["record"], ["record", "annotation"]]
)
async def test_a_claim_keeps_its_address_while_any_trace_of_it_is_left(site, user, operator, lost):
    await user.bind("node", await user.pool(), requesting("10.0.0.15"))
    await operator.crash()
    await user.annotate(CLAIM, "node", {KEY + "requested-address": None})
    if "record" in lost:
        site.tolerate_freeing("default.10-0-0-15")
        await user.delete(RECORD, "default.10-0-0-15")
    if "annotation" in lost:
        await user.annotate(CLAIM, "node", {KEY + "binding": None})
    if "address" in lost:
        await user.force_delete(ADDRESS, "node")
    await site.start_operator()
    await site.time_passes(30)
    assert await user.address_of("node") == "10.0.0.15"
    assert await user.records() == {"10.0.0.15": "Bound"}


async def test_editing_the_binding_does_not_renumber_a_claim(site, user, operator):
    await user.bind("node", await user.pool())
    binding = await user.binding("node")
    forged = binding | {"assignment": binding["assignment"] | {"address": "10.0.0.15"}}
    for text in (json.dumps(forged), "{not json"):
        await user.annotate(CLAIM, "node", {KEY + "binding": text})

        async def restored():
            return (await user.get(CLAIM, "node"))["metadata"]["annotations"][KEY + "binding"] != text  # noqa: B023

        await until(restored, "the binding to be put right")
        assert (await user.binding("node"))["assignment"] == binding["assignment"]
    assert await user.records() == {"10.0.0.10": "Bound"}


async def test_a_copied_manifest_does_not_inherit_the_binding(site, user, operator):
    pool = await user.pool()
    await user.bind("original", pool)
    annotations = (await user.get(CLAIM, "original"))["metadata"]["annotations"]
    assert await user.bind("copy", pool, {"annotations": annotations}) == "10.0.0.11"


@pytest.mark.parametrize(
    ("change", "network", "reason"),
    [
        ({"address": "10.0.0.10"}, "default", "AddressConflict"),
        ({"address": "10.0.0.10"}, "elsewhere", "AddressConflict"),
        ({"address": "10.7.7.7"}, "default", "AllocationFailed"),
        ({"address": "nonsense"}, "default", "AllocationFailed"),
        ({"addressName": "holder"}, "default", "AllocationFailed"),
        ({"gateway": "$(reboot)"}, "default", "AllocationFailed"),
        ({"prefix": 99}, "default", "AllocationFailed"),
    ],
)
async def test_a_forged_binding_yields_nothing_held_or_outside_the_pool(site, user, operator, change, network, reason):
    pool = await user.pool()
    await user.bind("holder", pool)
    assignment = {"addressName": "forger", "address": "10.0.0.15", "prefix": 24} | change
    binding = {"claim": "site-a/forger", "pool": f"{POOL}/pool", "network": network, "assignment": assignment}
    await user.claim("forger", pool, {"annotations": {KEY + "binding": json.dumps(binding)}})
    await user.waiting("forger", reason)
    await site.time_passes(30)
    assert await user.get(ADDRESS, "forger") is None
    assert await user.bind("honest", pool) == "10.0.0.11"
    await user.release("forger")
    await site.rest()
    assert await user.records() == {"10.0.0.10": "Bound", "10.0.0.11": "Bound"}


@pytest.mark.parametrize("families", [["in-cluster"], ["in-cluster", "pool-groups"]], ids=["pool", "group"])
async def test_a_claim_whose_name_is_taken_says_so_whether_or_not_the_pool_is_full(site, user, families):
    site.tolerate("OrphanedAddress", "LeakedRecord")
    pool = await user.old_pool(addresses="10.0.0.10-10.0.0.11")
    await user.plant("node", pool, "10.0.0.10", claim=False)
    operator = await site.start_operator()
    await user.claim("node", await group_of(user, pool) if "pool-groups" in families else pool)
    said = await user.waiting("node", "AllocationFailed")
    assert "the name is taken" in said
    await user.bind("last", pool)
    operator.resync()
    await site.rest()
    assert await user.waiting("node", "AllocationFailed") == said
