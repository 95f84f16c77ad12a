"""A machine whose claim is lost keeps its address, whatever else happens to its pool meanwhile."""

import pytest

from moorage.api.crds import free_form_crd
from moorage.consumers.vsphere import VMS
from tests.support.address_sets import MACHINE, SetTester
from tests.support.groups import GROUP, group_of, group_spec
from tests.support.site import Site, crds_under_test, narrowed
from tests.support.tester import CLAIM, KEY, POOL, RECORD, in_network, owner, requesting

pytestmark = pytest.mark.simulated
VM, FIRST = VMS[0], "10.0.0.10"


@pytest.fixture
def families(dialect):
    return ["in-cluster", "address-sets", "pool-groups", dialect]


@pytest.fixture
async def site(servers, clock, dialect, families, system):
    async with (
        servers.plane(definitions=[*crds_under_test(), free_form_crd(VM)]) as (plane, user),
        Site.opened(plane, narrowed(user, *families), clock, dialect, system) as opened,
    ):
        opened.user.resources[VM.kind] = VM
        yield opened
        await opened.judge()


@pytest.fixture
async def of_the_vm(site, user):
    """The metadata of a claim whose VM has a name of its own, as on Windows. Its Machine reports no address."""
    part = {"apiGroup": VM.group, "kind": "VSphereMachine", "name": "workers-x7k2p"}
    await user.speaking(SetTester).machine("node", infrastructureRef=part)
    above = {"apiVersion": VM.api_version, "kind": part["kind"], "name": part["name"], "uid": "infrastructure"}
    vm = await user.create(VM.kind, "win-4f2a", {"ownerReferences": [above]})
    return {"ownerReferences": [owner(vm)]}


async def force_out(site, user, name="nic"):
    await site.rest()
    await user.force_delete(CLAIM, name)
    await site.rest()


@pytest.mark.parametrize("lost", ["before the change", "during the change"])
async def test_a_change_of_network_keeps_the_address_of_a_living_machine(site, user, operator, of_the_vm, lost):
    async def lose_it(_request=None):
        await user.force_delete(CLAIM, "nic")

    pool = await user.pool(addresses=FIRST)
    await user.bind("nic", pool, of_the_vm)
    await site.rest()
    if lost == "before the change":
        await force_out(site, user)
    else:
        operator.proxy.once("PATCH inclusterippools/pool", lose_it)
    await user.patch(POOL, "pool", {"metadata": in_network("other")})
    await user.claim("rival", pool)
    await site.time_passes(86400)
    (record,) = await user.all(RECORD)
    assert (record["spec"]["network"], record["spec"]["state"]) == ("other", "Orphaned")
    assert "machine=node" in record["metadata"]["annotations"][KEY + "given-to"]
    assert await user.address_of("rival") is None

    await user.delete(MACHINE, "node")
    await site.rest()
    assert await user.address_of("rival") is None, "the VM may still be running"
    await user.delete(VM.kind, "win-4f2a")
    assert await user.bound("rival") == FIRST


@pytest.mark.parametrize("dialect", ["in-cluster", "neutron"])
async def test_a_claim_that_is_made_again_gets_its_machines_address(site, user, operator, of_the_vm):
    pool = await user.pool()
    address = await user.bind("nic", pool, of_the_vm)
    await force_out(site, user)
    assert await user.bind("nic", pool, of_the_vm) == address


async def test_what_the_machine_reports_decides_if_nobody_saw_the_claim_go(site, user, operator, of_the_vm):
    pool = await user.pool()
    await user.bind("nic", pool, of_the_vm)
    await user.patch(MACHINE, "node", {"status": {"addresses": [{"type": "InternalIP", "address": FIRST}]}}, "/status")
    await site.rest()
    await operator.crash()
    await user.force_delete(CLAIM, "nic")
    await operator.start()
    await site.time_passes(60)
    assert await user.bind("nic", pool, of_the_vm) == FIRST


@pytest.mark.parametrize(
    "edit",
    [
        {"metadata": {"annotations": {KEY + "draining": FIRST}}},
        {"metadata": {"annotations": {KEY + "max-per-namespace": "0"}}},
        {"spec": {"excludedAddresses": [FIRST]}},
    ],
    ids=["draining", "at its quota", "excluded"],
)
async def test_it_gets_it_although_no_new_claim_would(site, user, operator, of_the_vm, edit):
    pool = await user.pool()
    await user.bind("nic", pool, of_the_vm)
    await user.patch(POOL, "pool", edit)
    await force_out(site, user)
    assert await user.bind("nic", pool, of_the_vm) == FIRST


async def test_it_gets_it_although_the_pool_has_left_the_group(site, user, operator, of_the_vm):
    former, other = await user.pool(), await user.pool("other", "10.0.1.10")
    group = await group_of(user, former, other)
    await user.bind("nic", group, of_the_vm)
    await user.patch(GROUP, "group", {"spec": group_spec(other)})
    await force_out(site, user)
    assert await user.bind("nic", group, of_the_vm) == FIRST


async def test_a_namesake_for_another_machine_or_with_another_request_does_not(site, user, operator, of_the_vm):
    pool = await user.pool()
    await user.bind("nic", pool, of_the_vm)
    await force_out(site, user)
    stranger = await user.create(VM.kind, "another")
    assert await user.bind("nic", pool, {"ownerReferences": [owner(stranger)]}) == "10.0.0.11"
    await user.release("nic")
    assert await user.bind("nic", pool, of_the_vm | requesting("10.0.0.15")) == "10.0.0.15"


async def test_an_owner_that_the_cache_lacks_is_read_before_another_address_is_given(site, user, operator, of_the_vm):
    pool = await user.pool()
    await user.bind("nic", pool, of_the_vm)
    await force_out(site, user)
    operator.proxy.hold_watches(VM.plural)
    above = (await user.get(VM.kind, "win-4f2a"))["metadata"]["ownerReferences"]
    remade = await user.create(VM.kind, "win-9c1d", {"ownerReferences": above})
    assert await user.bind("nic", pool, {"ownerReferences": [owner(remade)]}) == FIRST
    await operator.proxy.release_watches()


@pytest.mark.parametrize("write", ["PATCH ipaddressclaims/nic", "POST ipaddresses"])
async def test_the_hold_is_back_if_the_new_claim_goes_before_it_shows_the_address(
    site, user, operator, of_the_vm, write
):
    async def delete_it_first(_request):
        await user.delete(CLAIM, "nic")

    pool = await user.pool()
    await user.bind("nic", pool, of_the_vm)
    await force_out(site, user)
    deleted = operator.proxy.once(write, delete_it_first)
    await user.claim("nic", pool, of_the_vm)
    await deleted.wait()
    await site.time_passes(86400)
    assert await user.records() == {FIRST: "Orphaned"}


async def test_a_stranded_address_is_not_freed_at_once_by_a_request_that_is_withdrawn(site, user, operator):
    async def delete_it_first(_request):
        await user.delete(CLAIM, "nic")

    pool = await user.pool()
    await user.bind("nic", pool)
    await operator.crash()
    await user.force_delete(CLAIM, "nic")
    await operator.start()
    await site.time_passes(60)
    await user.records_become({FIRST: "Stranded"})
    deleted = operator.proxy.once("PATCH ipaddressclaims/nic", delete_it_first)
    await user.claim("nic", pool, requesting(FIRST))
    await deleted.wait()
    await site.time_passes(60)
    assert await user.records() == {FIRST: "Orphaned"}
