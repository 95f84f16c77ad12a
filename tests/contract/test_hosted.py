"""A hosted control plane has only a port on the address of a node or an ingress."""

import pytest

from moorage.api import keys
from moorage.audit.doctor import Doctor
from moorage.audit.read.live import Reader
from tests.sim import judges
from tests.support.address_sets import MACHINE, SetTester
from tests.support.doctor import running_machine
from tests.support.groups import group_of
from tests.support.machines import ProxmoxVm
from tests.support.tester import CLAIM, CLUSTER_LABEL, requesting

pytestmark = pytest.mark.simulated
FIRST, SECOND = "10.0.0.10", "10.0.0.11"
OF_THE_CLUSTER = {"labels": {CLUSTER_LABEL: "cluster"}}


@pytest.fixture
def families(dialect):
    return list(dict.fromkeys(["in-cluster", "address-sets", "pool-groups", dialect]))


async def hosted(user, host, name="tenant", port=31443):
    await user.create("Cluster", name, spec={"controlPlaneEndpoint": {"host": host, "port": port}})


async def findings(user):
    return (await Doctor(Reader(user.client), placeholders=False).report()).findings


@pytest.mark.parametrize("dialect", ["metal3"])
async def test_a_replacement_node_gets_its_preallocated_address(site, user, operator):
    pool, old = await user.pool(preAllocations={"host": FIRST}), await ProxmoxVm.create(user, "old")
    await user.bind("host", pool, old.claim_metadata)
    await hosted(user, FIRST)
    await site.rest()
    await user.release("host")
    await user.claim("host", pool, (await ProxmoxVm.create(user, "new")).claim_metadata)
    await site.time_passes(600)
    assert await user.address_of("host") is None, "the old node still runs"
    await old.delete()
    assert await user.bound("host") == FIRST


@pytest.mark.parametrize("name", ["ingress", "renamed"])
@pytest.mark.parametrize("metadata", [OF_THE_CLUSTER, {}], ids=["labelled", "for nobody"])
async def test_an_ingress_claim_that_is_made_again_gets_what_it_requests(site, user, operator, metadata, name):
    pool, _ = await user.pool(), await user.cluster()
    await user.bind("ingress", pool, metadata)
    await hosted(user, FIRST)
    await site.rest()
    await user.release("ingress")
    assert await user.bind("plain", pool) == SECOND
    assert await user.bind(name, pool, metadata | requesting(FIRST)) == FIRST


@pytest.mark.parametrize("dialect", ["in-cluster", "neutron"])
async def test_a_port_keeps_no_hold_on_a_nodes_address(site, user, operator):
    vm = await ProxmoxVm.create(user)
    await hosted(user, await user.bind("nic", await user.pool(), vm.claim_metadata))
    await site.rest()
    await user.release("nic")
    await vm.delete()
    await user.records_become({})


@pytest.mark.parametrize("dialect", ["in-cluster", "neutron"])
async def test_the_address_of_a_hosted_clusters_own_claim_is_held_for_it(site, user, operator):
    pool = await user.pool()
    await user.cluster()
    address = await user.bind("endpoint", pool, OF_THE_CLUSTER)
    await user.patch("Cluster", "cluster", {"spec": {"controlPlaneEndpoint": {"host": address, "port": 31443}}})
    await hosted(user, address, port=31444)
    await site.rest()
    await user.release("endpoint")
    await user.claim("stranger", pool, requesting(address))
    await site.time_passes(3600)
    assert await user.address_of("stranger") is None
    await user.release("stranger")
    assert await user.records() == {address: "Orphaned"}
    await user.delete("Cluster", "cluster")
    await user.records_become({})


@pytest.mark.parametrize("sign", ["reports it", "is a control plane"])
@pytest.mark.parametrize("is_first", [True, False])
async def test_an_endpoint_is_not_shared_while_its_own_machine_shows_that(site, user, operator, sign, is_first):
    pool = await user.pool()
    if not is_first:
        await hosted(user, FIRST, "cluster", 443)
    await running_machine(user.speaking(SetTester), "own", FIRST if sign == "reports it" else "10.9.0.4")
    if sign == "is a control plane":
        await user.patch(MACHINE, "own", {"metadata": {"labels": {keys.CONTROL_PLANE: ""}}})
    if is_first:
        await user.patch("Cluster", "cluster", {"spec": {"controlPlaneEndpoint": {"host": FIRST, "port": 443}}})
    await site.rest()
    judges.indexes_equal_a_rebuild(site)
    await user.claim("stranger", pool, requesting(FIRST))
    assert "in use by the endpoint of Cluster site-a/cluster" in await user.waiting("stranger", "AllocationFailed")
    await user.delete(MACHINE, "own")
    assert await user.bound("stranger") == FIRST


@pytest.mark.parametrize("through_a_group", [False, True])
async def test_a_claim_on_a_full_pool_and_doctor_say_how_to_get_past_a_port(site, user, operator, through_a_group):
    pool, old = await user.pool(addresses=FIRST), await ProxmoxVm.create(user, "old")
    pool = await group_of(user, pool) if through_a_group else pool
    await hosted(user, await user.bind("old", pool, old.claim_metadata))
    await user.release("old")
    await user.claim("new", pool)
    assert "has a port" not in await user.waiting("new", "PoolExhausted")
    await old.delete()
    await site.time_passes(60)
    request = f"{keys.REQUESTED_ADDRESS}={FIRST}"
    message = await user.waiting("new", "PoolExhausted")
    assert "the endpoint of Cluster site-a/tenant has a port on it" in message
    assert request in message
    (finding,) = [finding for finding in await findings(user) if finding.code == "InUseWithoutClaim"]
    assert request in finding.fix
    await user.annotate(CLAIM, "new", {keys.REQUESTED_ADDRESS: FIRST})
    assert await user.bound("new") == FIRST
