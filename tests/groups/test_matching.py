"""The failure domain and labels of a claim's Machine and host choose the member."""

import pytest

from moorage.api.crds import free_form_crd
from moorage.api.metal3_data import GROUP as INFRASTRUCTURE
from moorage.api.metal3_data import STAND_INS
from moorage.kube.objects import KubeObject, Resource
from tests.support.address_sets import HOST, MACHINE
from tests.support.groups import FAILURE_DOMAIN, GROUP, group_of, group_spec, member, reference
from tests.support.site import Site, crds_under_test, narrowed
from tests.support.tester import owner

pytestmark = pytest.mark.simulated
VSPHERE = [
    Resource(INFRASTRUCTURE, "v1beta1", kind, f"{kind.lower()}s", KubeObject)
    for kind in ("VSphereVM", "VSphereMachine")
]


@pytest.fixture
async def site(servers, clock, families):
    async with (
        servers.plane(definitions=[*crds_under_test(), *map(free_form_crd, VSPHERE)]) as (plane, user),
        Site.opened(plane, narrowed(user, *families), clock) as opened,
    ):
        yield opened
        await opened.judge()


@pytest.fixture
async def by_rack(user, racks):
    user.resources |= {each.kind: each for each in (*VSPHERE, *STAND_INS)}
    return await group_of(user, member(racks[0], "a"), member(racks[1], "b"))


def owned_by(*owners):
    return {"ownerReferences": [owner(each, controller=False) for each in owners]}


async def vsphere_machine(user, name, metadata=None, **spec):
    part = {"apiGroup": INFRASTRUCTURE, "kind": "VSphereMachine", "name": f"{name}-infra"}
    return await user.machine(name, metadata, infrastructureRef=part, **spec)


@pytest.mark.simulated(also_real=True)
@pytest.mark.parametrize("vm_name", ["node", "named-by-a-strategy"])
async def test_a_vms_claim_waits_for_its_machine_and_gets_its_zone(site, user, operator, by_rack, vm_name):
    infrastructure = await user.create("VSphereMachine", "node-infra")
    await user.claim("nic", by_rack, owned_by(await user.create("VSphereVM", vm_name, owned_by(infrastructure))))
    assert f"VSphereVM {vm_name}" in await user.waiting("nic", "WaitingForMachine")
    machine = await vsphere_machine(user, "node", failureDomain="b")
    await user.patch("VSphereMachine", "node-infra", {"metadata": owned_by(machine)})
    await site.time_passes(6)
    assert await user.bound("nic") == "10.0.2.10"


async def test_on_metal3_the_hosts_label_counts_and_not_the_machines_preference(site, user, operator, by_rack):
    await user.machine("node", failureDomain="a")
    data = await user.create("Metal3Data", "workers-0", spec={"claim": {"name": "node"}})
    await user.claim("workers-0-group", by_rack, owned_by(data))
    assert "the BareMetalHost of Machine node" in await user.waiting("workers-0-group", "WaitingForMachine")
    await user.host("host", {"labels": {FAILURE_DOMAIN: "b"}}, consumerRef={"kind": "Metal3Machine", "name": "node"})
    assert await user.bound("workers-0-group") == "10.0.2.10"


async def test_a_selector_sees_the_claim_the_machine_and_the_host_and_the_later_wins(site, user, operator, racks):
    group = await group_of(user, member(racks[0], role="claim"), member(racks[1], role="host", own="1", of="2"))
    machine = await user.machine("node", {"labels": {"role": "machine", "of": "2"}})
    await user.host("host", {"labels": {"role": "host"}}, consumerRef={"kind": "Metal3Machine", "name": "node"})
    assert await user.bind("nic", group, owned_by(machine) | {"labels": {"role": "claim", "own": "1"}}) == "10.0.2.10"
    assert await user.bind("bare", group, {"labels": {"role": "claim"}}) == "10.0.1.10"


async def test_a_claim_that_no_member_matches_says_what_it_has(site, user, operator, racks, by_rack):
    machine = await vsphere_machine(user, "node", {"labels": {"tier": "web"}}, failureDomain="c")
    await user.claim("nic", by_rack, owned_by(machine))
    assert "the failure domain 'c' and the labels tier=web" in await user.waiting("nic", "NoMatchingMember")
    await user.claim("bare", by_rack)
    assert "no failure domain and no labels" in await user.waiting("bare", "NoMatchingMember")

    await user.patch(MACHINE, "node", {"spec": {"failureDomain": "b"}})
    assert await user.bound("nic") == "10.0.2.10"
    await user.patch(GROUP, "group", {"spec": group_spec(racks[0])})
    assert await user.bound("bare") == "10.0.1.10"


async def test_a_full_rack_does_not_spill_into_another(site, user, operator, by_rack):
    machine = await vsphere_machine(user, "node", failureDomain="a")
    for name in "xy":
        await user.bind(name, by_rack, owned_by(machine))
    await user.claim("z", by_rack, owned_by(machine))
    assert "site-a/b" not in await user.waiting("z", "PoolExhausted")


async def test_one_template_gives_each_host_its_racks_subnet(site, user, operator, by_rack):
    entry = {"name": "lan", "poolRef": reference(by_rack), "interface": "eno1", "defaultRoute": True}
    await user.template([entry], HOST)
    for rack in "ab":
        await user.host(rack, {"labels": {"role": "worker", FAILURE_DOMAIN: rack}})
    assert [await user.rendered(f"{rack}-net") for rack in "ab"] == [{"lan": "10.0.1.10"}, {"lan": "10.0.2.10"}]
    (network,) = (await user.secret("b-net", "networkData"))["networks"]
    assert (network["netmask"], network["routes"][0]["gateway"]) == ("255.255.255.128", "10.0.2.1")


async def test_a_node_group_keeps_to_a_small_pool_through_a_rollout(site, user, operator, racks):
    deployment = "cluster.x-k8s.io/deployment-name"
    others = member(racks[1]) | {
        "selector": {"matchExpressions": [{"key": deployment, "operator": "NotIn", "values": ["routers"]}]}
    }
    group, given = await group_of(user, member(racks[0], **{deployment: "routers"}), others), set()
    for number in range(4):
        machine = await vsphere_machine(user, f"router-{number}", {"labels": {deployment: "routers"}})
        given.add(await user.bind(f"router-{number}", group, owned_by(machine)))
        if number:
            await user.release(f"router-{number - 1}")
            await user.delete("Machine", f"router-{number - 1}")
    assert given == {"10.0.1.10", "10.0.1.11"}
    assert await user.bind("worker", group, owned_by(await vsphere_machine(user, "worker"))) == "10.0.2.10"
