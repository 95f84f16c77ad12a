"""A claim that vanished unobserved is freed only where its Machine can have gone in no other way than by deletion."""

import pytest

from tests.support.address_sets import HOST, MACHINE, SetTester
from tests.support.history import MARK
from tests.support.machines import ProxmoxVm
from tests.support.tester import KEY, RECORD, owner

pytestmark = pytest.mark.simulated
FIRST, GRACE = "10.0.0.10", 15 * 60


@pytest.fixture
def families(dialect):
    return ["in-cluster", "address-sets", dialect]


@pytest.fixture
async def vm(site, user, operator):
    vm = await ProxmoxVm.create(user)
    vm.pool = await user.pool()
    vm.address = await user.bind("nic", vm.pool, vm.claim_metadata)
    await site.rest()
    return vm


async def vanish(site, user, operator, *meanwhile):
    await operator.crash()
    await user.force_delete(user.claim_kind, "nic")
    for step in meanwhile:
        await step()
    await operator.start()
    await site.time_passes(10)


async def pause(user, paused=True):
    await user.patch("Cluster", "cluster", {"spec": {"paused": paused}})


@pytest.mark.parametrize("dialect", ["in-cluster", "metal3", "neutron"])
async def test_it_is_freed_after_the_grace_through_a_restart(site, user, operator, vm):
    await vanish(site, user, operator, vm.delete)
    await site.time_passes(GRACE - 60)
    assert await user.records() == {vm.address: "Stranded"}
    assert "It is freed at" in (await user.events("Stranded"))[0]["message"]
    assert [finding.severity for finding in await site.findings() if finding.code == "HeldAddress"] == ["warning"]
    await operator.crash()
    await operator.start()
    await site.time_passes(60)
    await user.records_become({})
    assert not (site.system and await site.system.addresses())


async def test_it_waits_for_its_machine(site, user, operator, vm):
    await vanish(site, user, operator)
    await site.time_passes(86400)
    assert await user.records() == {FIRST: "Stranded"}
    await vm.delete()
    await user.records_become({})


async def test_it_waits_for_whatever_shows_the_address(site, user, operator, vm):
    await vanish(site, user, operator, vm.delete)
    await user.create("Cluster", "other", spec={"controlPlaneEndpoint": {"host": FIRST, "port": 6443}})
    await site.time_passes(86400)
    assert await user.records() == {FIRST: "Stranded"}
    await user.delete("Cluster", "other")
    await user.records_become({})


@pytest.mark.parametrize("dialect", ["in-cluster", "neutron"])
async def test_its_machines_next_claim_gets_it_although_nothing_shows_it(site, user, operator, vm):
    await vanish(site, user, operator)
    assert await user.bind("nic", vm.pool, vm.claim_metadata) == vm.address


@pytest.mark.parametrize(("spec", "expected"), [({"providerID": "proxmox://1"}, FIRST), ({}, "10.0.0.11")], ids=str)
async def test_if_the_record_names_no_machine_only_a_provisioned_one_gets_it(site, user, operator, spec, expected):
    vm, pool = await ProxmoxVm.create(user), await user.pool()
    await user.bind("nic", pool)
    await user.patch(MACHINE, vm.name, {"spec": spec})
    await vanish(site, user, operator)
    assert await user.bind("nic", pool, vm.claim_metadata) == expected


@pytest.mark.parametrize("when", ["while it was down", "during the grace"])
@pytest.mark.parametrize("doubt", ["paused", "marked", "cluster deleted", "cluster restored", "machine restored"])
async def test_a_sign_of_a_move_or_a_restore_keeps_it_for_good(site, user, operator, vm, doubt, when):
    async def raise_the_doubt():
        if doubt == "paused":
            await pause(user)
        elif doubt == "marked":
            await user.annotate("Cluster", "cluster", {MARK: ""})
        elif doubt == "machine restored":
            await ProxmoxVm.create(user)
        else:
            await user.delete("Cluster", "cluster")
            if doubt == "cluster restored":
                await user.cluster()

    await vanish(site, user, operator, vm.delete, *[raise_the_doubt] * (when == "while it was down"))
    if when == "during the grace":
        await raise_the_doubt()
    await site.rest()
    await operator.crash()
    if doubt in ("paused", "marked"):
        await user.patch("Cluster", "cluster", {"metadata": {"annotations": None}, "spec": {"paused": False}})
    elif doubt == "machine restored":
        await vm.delete()
    await operator.start()
    await site.time_passes(365 * 86400)
    assert await user.records() == {FIRST: "Stranded"}
    assert any("moorage repair" in event["message"] for event in await user.events("Stranded"))


async def test_a_pause_that_ended_before_the_claim_was_missed_counts(site, user, operator, vm):
    await pause(user)
    await site.rest()
    operator.proxy.miss_events()
    await user.force_delete(user.claim_kind, "nic")
    await vm.delete()
    await pause(user, False)
    await operator.proxy.expire_watches()
    await site.time_passes(10)
    await site.time_passes(86400)
    assert await user.records() == {FIRST: "Stranded"}


@pytest.mark.parametrize("outlasts_it", [False, True])
async def test_a_pause_is_not_forgotten_in_a_restart_unless_the_claim_outlasted_it(
    site, user, operator, vm, outlasts_it
):
    await pause(user)
    await site.rest()
    if outlasts_it:
        await pause(user, False)
        await site.rest()
    await vanish(site, user, operator, vm.delete, lambda: pause(user, False))
    await site.time_passes(86400)
    assert await user.records() == ({} if outlasts_it else {FIRST: "Stranded"})


@pytest.mark.parametrize("is_unpaused", [False, True])
async def test_repair_does_not_free_unasked_what_a_failed_move_may_have_left(site, user, operator, vm, is_unpaused):
    await vanish(site, user, operator, lambda: pause(user), vm.delete)
    await pause(user, not is_unpaused)
    await site.rest()
    (finding,) = [finding for finding in await site.findings() if finding.code == "HeldAddress"]
    assert "paused" in finding.remedy.doubt


async def test_a_pause_that_the_cache_lacks_is_read_before_the_address_is_freed(site, user, operator, vm):
    await vanish(site, user, operator)
    await site.time_passes(GRACE)
    operator.proxy.hold_watches("clusters")
    await pause(user)
    await vm.delete()
    await site.time_passes(10)
    assert await user.records() == {FIRST: "Stranded"}


async def test_a_record_that_a_backup_brought_back_stays(site, user, operator, vm):
    await user.patch(RECORD, "default.10-0-0-10", {"metadata": {"labels": {"velero.io/restore-name": "monday"}}})
    await vanish(site, user, operator, vm.delete)
    await site.time_passes(86400)
    assert await user.records() == {FIRST: "Stranded"}


async def test_a_hosts_address_does_not_go_with_the_machine_that_was_on_it(site, user, operator):
    sets = user.speaking(SetTester)
    await sets.machine("node")
    host = await sets.host(consumerRef={"kind": "Metal3Machine", "name": "node", "namespace": user.namespace})
    await site.rest()
    await user.bind("nic", await user.pool(), {"ownerReferences": [owner(host)]})
    await site.rest()
    await vanish(site, user, operator, lambda: user.delete(MACHINE, "node"))
    await site.time_passes(86400)
    assert (await user.records(), bool(await user.get(HOST, "host"))) == ({FIRST: "Stranded"}, True)


@pytest.mark.parametrize("why", ["an earlier release wrote it", "the cache lagged"])
async def test_a_record_comes_to_name_its_machine(site, user, operator, why):
    pool = await user.pool()
    await user.cluster()
    await site.rest()
    if why == "the cache lagged":
        operator.proxy.hold_watches("machines")
    vm = await ProxmoxVm.create(user)
    await user.bind("nic", pool, vm.claim_metadata)
    await site.rest()
    await operator.proxy.release_watches()
    if why == "an earlier release wrote it":
        await user.annotate(RECORD, "default.10-0-0-10", {KEY + "given-to": "machine=node&cluster=cluster"})
    await site.rest()
    await vanish(site, user, operator, vm.delete)
    await site.time_passes(GRACE)
    assert await user.records() == {}
