"""doctor --outside, on the real Neutron and NetBox."""

import json
import shlex
import uuid

import pytest

from moorage.api import crds, openstack
from moorage.kube.objects import KubeObject, Resource
from tests.support.doctor import summary
from tests.support.outside import SECRET
from tests.support.proxy import hang_up
from tests.support.systems import NETBOX, on_each_system
from tests.support.tester import CLAIM, block

pytestmark = pytest.mark.slow
MADE_FOR = "Created by cluster-api-provider-openstack "


@pytest.fixture
def dialect():
    return "neutron"


@on_each_system
async def test_what_does_not_match_the_records_is_found_and_freed(site, clinic, user, operator, system):
    pool = await user.pool()
    for name in ("healthy", "released"):
        await user.bind(name, pool)
    token = await user.token_of("released")
    await user.release("released")
    await site.rest()
    assert (await clinic.doctor(outside=True)).findings == []

    await operator.crash()
    late = await system.make_by_hand(f"moorage:{token}", **system.ELSEWHERE)
    beside_it = dict.fromkeys(system.ELSEWHERE, "10.30.0.201")
    strangers = await system.make_by_hand(f"moorage:{uuid.uuid4()}", **beside_it)
    writes = system.writes
    report = await clinic.doctor(outside=True)
    assert [(each.code, each.severity, each.address) for each in report.findings] == [
        ("OrphanedOutside", "error", late.address),
        ("OrphanedOutside", "warning", strangers.address),
    ]
    assert (system.writes, (await clinic.doctor()).findings) == (writes, [])
    assert await clinic.repair(report, outside=True) == ["done", "left"]
    assert await clinic.repair(report, [strangers.address], outside=True) == ["gone", "done"]
    assert await system.addresses() == [await user.address_of("healthy")]

    await system.delete((await system.holdings())[0])
    assert summary(await clinic.doctor(outside=True)) == [("MissingOutside", await user.address_of("healthy"))]


@pytest.mark.parametrize("dialect", [NETBOX])
async def test_blocks_are_compared_too_and_a_strangers_is_never_offered(site, clinic, user, operator, system):
    pool = await user.pool()
    for name in ("healthy", "released"):
        await user.bind(name, pool, block(28))
    token = await user.token_of("released")
    await user.release("released")
    await site.rest()
    assert (await clinic.doctor(outside=True)).findings == []

    await operator.crash()
    for prefix, bearer in (("10.30.0.32/28", token), ("10.30.0.48/28", uuid.uuid4())):
        row = {"prefix": prefix, "description": f"moorage:{bearer}"}
        await system.netbox.admin.call("POST", "/ipam/prefixes/", row)
    report = await clinic.doctor(outside=True)
    assert summary(report) == [("OrphanedOutside", "10.30.0.32/28"), ("OrphanedOutside", "10.30.0.48/28")]
    await clinic.repair(report, outside=True)
    assert [finding.remedy for finding in (await clinic.doctor(outside=True)).findings] == [None]

    await system.delete((await system.holdings())[0])
    assert ("MissingOutside", "10.30.0.16/28") in summary(await clinic.doctor(outside=True))


async def test_a_stranded_address_is_released_outside_too(site, clinic, user, operator, system):
    await user.bind("node", await user.pool())
    await operator.crash()
    await user.force_delete(CLAIM, "node")
    await operator.start()
    await site.time_passes(60)
    site.tolerate("wrong free")
    assert await clinic.repair(await clinic.doctor()) == ["done"]
    await user.records_become({})
    assert (await system.holdings(), (await clinic.doctor(outside=True)).findings) == ([], [])


async def test_a_system_that_is_down_is_skipped_and_no_credential_is_quoted(clinic, user, system):
    await user.pool()
    await user.pool("locked-out", secret="wrong", texts=system.wrong_secret())
    system.proxy.always("", hang_up)
    report = await clinic.doctor(outside=True)
    assert (report.findings, len(report.skipped)) == ([], 2)
    assert not any(
        credential in json.dumps(report.to_json()) for credential in (system.credential, "a-wrong-credential")
    )


@pytest.fixture
async def provider(site, user, system):
    """The OpenStack provider's kinds, and the Secret that its clusters name."""
    resources = [
        Resource(kind.group, "v1beta1", kind.name, plural, KubeObject, kind != openstack.IDENTITY)
        for kind, plural in (
            (openstack.CLUSTER, "openstackclusters"),
            (openstack.FLOATING_IP_POOL, "openstackfloatingippools"),
            (openstack.IDENTITY, "openstackclusteridentities"),
        )
    ]
    await site.plane.install([crds.free_form_crd(each) for each in resources])
    user.resources |= {each.kind: each for each in resources}
    await user.create("Secret", SECRET, stringData=system.secret())
    return system.spec()["identityRef"]


async def test_floating_ips_that_the_openstack_provider_left_behind(clinic, user, system, provider):
    ours = f"{MADE_FOR}cluster site-a-edge"
    recorded, bastion, first_leak, second_leak = [await system.make_by_hand(ours) for _ in range(4)]
    on_the_port = await system.make_by_hand(ours, port_id=await system.port())
    elsewhere = await system.make_by_hand(f"{MADE_FOR}cluster site-z-other")
    retained, pools_leak = [await system.make_by_hand(f"{MADE_FOR}OpenStackFloatingIPPool nodes") for _ in range(2)]
    by_hand = await system.make_by_hand()
    await user.create("OpenStackClusterIdentity", "shared", spec={"secretRef": {"namespace": "site-a", "name": SECRET}})
    identity = provider | {"type": "ClusterIdentity", "name": "shared"}
    await user.create(
        "OpenStackCluster",
        "edge-infra",
        {"labels": {"cluster.x-k8s.io/cluster-name": "edge"}},
        spec={"identityRef": identity},
    )
    status = {"apiServerLoadBalancer": {"ip": recorded.address}, "bastion": {"floatingIP": bastion.address}}
    await user.patch("OpenStackCluster", "edge-infra", {"status": status}, "/status")
    await user.create("OpenStackFloatingIPPool", "nodes", spec={"identityRef": provider})
    await user.patch("OpenStackFloatingIPPool", "nodes", {"status": {"availableIPs": [retained.address]}}, "/status")

    report = await clinic.doctor(outside=True)
    found = {each.address: each for each in report.findings}
    errors = (first_leak, second_leak, on_the_port, pools_leak)
    assert {address: each.severity for address, each in found.items()} == {elsewhere.address: "warning"} | {
        each.address: "error" for each in errors
    }
    assert set(await clinic.repair(report, outside=True)) == {"left"}
    named = [each.address for each in (first_leak, second_leak, on_the_port)]
    steps = await clinic.plan(report, named, outside=True)
    await system.attach(second_leak, await system.port("another"))
    outcomes = {step.finding.address: step.outcome for step in await clinic.carry_out(steps)}
    assert [outcomes[each] for each in named] == ["done", "failed", "left"]
    kept = (recorded, bastion, second_leak, on_the_port, elsewhere, retained, pools_leak, by_hand)
    assert await system.addresses() == sorted(each.address for each in kept)

    advice = json.loads(shlex.split(found[on_the_port.address].fix.partition(": ")[2])[-1])
    await user.patch("OpenStackCluster", "edge-infra", advice, "/status")
    assert on_the_port.address not in [each.address for each in (await clinic.doctor(outside=True)).findings]


async def test_the_providers_leaks_are_found_through_a_pool_after_its_last_cluster_has_gone(clinic, user, system):
    await user.pool()
    leak = await system.make_by_hand(f"{MADE_FOR}cluster site-a-edge")
    report = await clinic.doctor(outside=True)
    assert [(each.code, each.address) for each in report.findings] == [("OrphanedOutside", leak.address)]
    assert await clinic.repair(report, [leak.address], outside=True) == ["done"]
    assert await system.addresses() == []
