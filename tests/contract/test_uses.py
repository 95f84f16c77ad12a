"""An address that the cluster shows to be in use is given to no claim but its own."""

import pytest

from tests.support.address_sets import MACHINE
from tests.support.doctor import running_machine
from tests.support.metal3 import Metal3Tester
from tests.support.tester import CLAIM, CLUSTER_LABEL, owner, requesting, resting_for

pytestmark = [pytest.mark.simulated, pytest.mark.parametrize("dialect", ["sets"])]


async def cluster_at(user, host, name="edge"):
    return await user.create("Cluster", name, spec={"controlPlaneEndpoint": {"host": host, "port": 6443}})


async def test_an_endpoint_is_skipped_until_its_cluster_goes(user, operator):
    await cluster_at(user, "10.0.0.10")
    pool = await user.pool(addresses="10.0.0.10-10.0.0.11")
    assert await user.bind("worker", pool) == "10.0.0.11"
    await user.counts_become(pool, used=1, free=0)
    await user.claim("next", pool)
    await user.waiting("next", "PoolExhausted")
    await user.delete("Cluster", "edge")
    assert await user.bound("next") == "10.0.0.10"


async def test_a_machines_address_is_skipped_unless_it_is_inspection_data(site, user, operator):
    await running_machine(user, "vm", "10.0.0.10")
    await user.machine("metal")
    inspected = {"addresses": [{"type": "InternalIP", "address": "10.0.0.11"}]}
    await user.patch(MACHINE, "metal", {"status": inspected}, "/status")
    await site.rest()
    assert await user.bind("node", await user.pool()) == "10.0.0.11"


@pytest.mark.parametrize("families", [["in-cluster", "metal3"]])
async def test_what_another_provider_allocated_is_skipped(site, user):
    metal3 = user.speaking(Metal3Tester)
    await metal3.plant("theirs", await metal3.old_pool("metal"), "10.0.0.10")
    await site.start_operator(families=["in-cluster"])
    assert await user.bind("ours", await user.pool()) == "10.0.0.11"
    site.tolerate("UnrecordedAddress")


async def test_a_request_gets_its_own_clusters_endpoint_although_the_nodes_report_it(site, user, operator):
    await cluster_at(user, "10.0.0.10", "cluster")
    await running_machine(user, "control-plane", "10.0.0.10")
    pool = await user.pool()
    await site.rest()
    await user.claim("stranger", pool, requesting("10.0.0.10"))
    message = await user.waiting("stranger", "AllocationFailed")
    assert "the endpoint of Cluster site-a/cluster" in message
    own = requesting("10.0.0.10") | {"labels": {CLUSTER_LABEL: "cluster"}}
    assert await user.bind("vip", pool, own) == "10.0.0.10"


async def test_a_request_gets_the_address_of_its_own_machine_only(site, user, operator):
    first = await running_machine(user, "first", "10.0.0.10")
    await running_machine(user, "second", "10.0.0.11")
    pool = await user.pool()
    await site.rest()
    await user.claim("wrong", pool, requesting("10.0.0.11") | {"ownerReferences": [owner(first)]})
    assert "Machine site-a/second" in await user.waiting("wrong", "AllocationFailed")
    assert await user.bind("right", pool, requesting("10.0.0.10") | {"ownerReferences": [owner(first)]}) == "10.0.0.10"


async def test_a_use_delays_no_adoption_and_no_release(site, user):
    await cluster_at(user, "10.0.0.10")
    await user.plant("old", await user.old_pool(), "10.0.0.10")
    await site.start_operator()
    await user.records_become({"10.0.0.10": "Bound"})
    await user.release("old")
    assert await user.all(user.address_kind) == []
    await user.delete("Cluster", "edge")
    await user.records_become({})


async def test_a_forced_out_claims_address_is_kept_while_its_machine_lives(site, user, operator):
    machine, pool = await user.machine("node"), await user.pool()
    await user.bind("node", pool, {"ownerReferences": [owner(machine)]})
    await site.rest()
    await user.force_delete(CLAIM, "node")
    await site.time_passes(86400)
    assert await user.records() == {"10.0.0.10": "Orphaned"}
    await user.delete(MACHINE, "node")
    await user.records_become({})


async def test_ordinary_claims_pass_over_a_requested_address_while_there_are_others(site, user, operator):
    later = {"apiVersion": "ipam.cluster.x-k8s.io/v1alpha2", "kind": user.pool_kind, "metadata": {"name": "pool"}}
    await user.claim("older", later)
    await user.waiting("older", "PoolNotReady")
    await user.claim("picky", later, requesting("10.0.0.10"))
    await user.waiting("picky", "PoolNotReady")
    await user.pool()
    assert [await user.bound(name) for name in ("older", "picky")] == ["10.0.0.11", "10.0.0.10"]


async def test_a_pool_that_is_full_of_resting_addresses_says_until_when(user, operator):
    pool = await user.pool(addresses="10.0.0.10", metadata=resting_for("1m"))
    await user.bind("old", pool)
    await user.release("old")
    await user.claim("new", pool)
    message = await user.waiting("new", "PoolExhausted")
    (record,) = await user.all("AddressRecord")
    assert f"resting, the first until {record['spec']['until'][:19]}Z" in message
    assert "delete" not in message


async def test_ready_is_also_among_the_older_conditions_that_the_vsphere_provider_reads(user, operator):
    await user.bind("node", await user.pool())
    (condition,) = (await user.get(CLAIM, "node"))["status"]["deprecated"]["v1beta1"]["conditions"]
    assert (condition["type"], condition["status"]) == ("Ready", "True")


async def test_a_deleted_pool_says_that_address_sets_keep_it(user, operator):
    await user.address_set("node", await user.pools("front"))
    await user.rendered("node")
    pool = await user.get(user.pool_kind, "front")
    await user.delete(user.pool_kind, "front")
    assert "Address sets hold some of its addresses" in await user.complaint(pool, "Deleting")
