"""What repair frees, and what it will not."""

import dataclasses

import pytest

from moorage.api.crds import free_form_crd
from moorage.consumers import vsphere
from moorage.repair import Refusal
from tests.support.doctor import Clinic, only, running_machine, summary
from tests.support.site import Site, crds_under_test
from tests.support.tester import ADDRESS, CLAIM, CLUSTER_LABEL, CONSUMER_FINALIZER, GLOBAL_POOL, KEY, owner, requesting

pytestmark = pytest.mark.simulated(also_real=True)
MARK = {"clusterctl.cluster.x-k8s.io/delete-for-move": ""}


@pytest.mark.parametrize("provider", ["its own", "Moorage"])
async def test_leaks_are_saved_and_freed_and_a_second_run_does_nothing(site, clinic, user, metal3, provider):
    pool = await user.old_pool()
    await user.plant("leak", pool, "10.0.0.10", claim=False)
    await user.plant("node", pool, "10.0.0.11")
    await metal3.leave_address(metal3.pool, "10.0.5.10", "fleeting")
    report = await clinic.doctor()
    if provider == "Moorage":
        await site.start_operator()
        await site.rest()
    assert await clinic.repair(report) == ["done", "done"]
    await site.rest()
    assert ((await clinic.doctor()).findings, await clinic.repair(report)) == ([], ["gone", "gone"])
    assert [each["spec"]["address"] for each in clinic.saved() if each["kind"] == ADDRESS] == ["10.0.0.10", "10.0.5.10"]
    assert (await user.names(ADDRESS), await metal3.all("Metal3IPAddress")) == (["node"], [])
    assert await user.records() == ({"10.0.0.11": "Bound"} if provider == "Moorage" else {})
    site.tolerate("wrong free")


@pytest.mark.parametrize(("code", "severity"), [("UnsafeToRollBack", "error"), ("LostByRollback", "warning")])
async def test_a_saved_finding_that_doctor_no_longer_looks_for_is_left_and_the_rest_is_mended(
    clinic, user, code, severity
):
    await user.plant("leak", await user.old_pool(), "10.0.0.10", claim=False)
    report = await clinic.doctor()
    retired = dataclasses.replace(report.findings[0], code=code, severity=severity, remedy=None)
    assert await clinic.repair(dataclasses.replace(report, findings=[retired, *report.findings])) == ["left", "done"]


@pytest.mark.parametrize("moment", ["before the run", "during the run"])
@pytest.mark.parametrize("change", ["its claim comes back", "another object takes its name"])
async def test_a_stale_report_frees_nothing_that_has_since_been_claimed(clinic, user, moment, change):
    pool = await user.old_pool()
    await user.plant("node", pool, "10.0.0.10", claim=False)
    report = await clinic.doctor()
    steps = await clinic.plan(report)
    if change == "its claim comes back":
        await user.claim("node", pool)
    else:
        await user.force_delete(ADDRESS, "node")
        await user.plant("node", pool, "10.0.0.10", claim=False)
    before = await user.get(ADDRESS, "node")
    if moment == "before the run":
        assert await clinic.repair(report) == ["gone"]
    else:
        assert [step.outcome for step in await clinic.carry_out(steps)] == ["failed"]
    assert (await user.get(ADDRESS, "node"), clinic.backup.is_used) == (before, False)


async def test_a_stranded_address_that_a_claim_has_taken_over_is_not_freed(site, clinic, user, operator):
    pool = await user.pool()
    await user.bind("node", pool)
    await operator.crash()
    await user.force_delete(CLAIM, "node")
    await operator.start()
    await site.time_passes(60)
    report = await clinic.doctor()
    assert only(report, "HeldAddress").severity == "error"
    steps = await clinic.plan(report)
    await user.bind("node", pool, requesting("10.0.0.10"))
    assert [step.outcome for step in await clinic.carry_out(steps)] == ["failed"]
    assert (await clinic.repair(report), await user.records()) == (["gone"], {"10.0.0.10": "Bound"})


async def test_a_held_address_is_not_freed_from_under_a_claim_that_was_restored(site, clinic, user, operator):
    await user.plant("node", pool := await user.old_pool(), "10.0.0.10", claim=False)
    await user.records_become({"10.0.0.10": "Stranded"})
    await operator.crash()
    await user.claim("node", pool)
    await user.patch(CLAIM, "node", {"status": {"addressRef": {"name": "node"}}}, "/status")
    assert await clinic.repair(await clinic.doctor(), ["10.0.0.10"]) == ["left"]


async def test_a_leak_of_an_unknown_kind_of_pool_is_freed_only_when_named(clinic, user):
    theirs = {
        "apiVersion": "ipam.example.com/v1",
        "kind": "Pool",
        "metadata": {"name": "a", "uid": "a"},
        "spec": {"prefix": 24},
    }
    await user.plant("leak", theirs, "10.9.0.5", claim=False, owned=False)
    report = await clinic.doctor()
    assert (await clinic.repair(report), await clinic.repair(report, ["10.9.0.5"])) == (["left"], ["done"])


async def test_what_may_be_live_in_another_cluster_is_freed_only_when_named(site, clinic, user, operator):
    site.tolerate("wrong free")
    await user.cluster()
    pool = await user.pool(kind=GLOBAL_POOL)
    await user.bind("moved", pool)
    await user.annotate(CLAIM, "moved", MARK)
    await user.force_delete(CLAIM, "moved")
    await user.plant("perhaps-moved", pool, "10.0.0.11", claim=False)
    await user.plant("ours", pool, "10.0.0.12", claim=False)
    await user.patch(ADDRESS, "ours", {"metadata": {"labels": {CLUSTER_LABEL: "cluster"}}})
    await site.time_passes(60)

    report = await clinic.doctor()
    assert summary(report) == [("OrphanedAddress", f"10.0.0.{n}") for n in (11, 12)]
    await clinic.repair(report)
    await user.records_become({"10.0.0.10": "MovedAway", "10.0.0.11": "Stranded"})
    with pytest.raises(Refusal, match="exactly one leak"):
        await clinic.repair(report, ["10.0.0.0/24"])
    await clinic.repair(report, ["::ffff:10.0.0.10"])
    await user.records_become({"10.0.0.11": "Stranded"})
    await clinic.repair(report, ["10.0.0.11"])
    await site.rest()
    assert ((await clinic.doctor()).findings, await user.records()) == ([], {})


@pytest.mark.parametrize("provider", ["its own", "Moorage"])
async def test_freeing_a_stale_claim_leaves_nothing_although_its_deletion_was_stuck(site, clinic, user, provider):
    protected = {"ownerReferences": [owner(await user.machine())], "finalizers": [CONSUMER_FINALIZER]}
    await user.plant("node", await user.old_pool(), "10.0.0.10", metadata=protected)
    if provider == "Moorage":
        await site.start_operator()
        await site.rest()
    await user.delete(CLAIM, "node")
    await user.delete("Machine", "node")
    await site.rest()
    report = await clinic.doctor(min_age=0)
    assert summary(report) == [("StaleClaim", "10.0.0.10"), ("StuckDeleting", "10.0.0.10")]
    assert await clinic.repair(report, min_age=0) == ["left", "left"]
    assert await clinic.repair(report, ["10.0.0.10"], min_age=0) == ["done"]
    await user.gone(CLAIM, "node")


@pytest.mark.parametrize("user_kind", ["Cluster", "Machine"])
@pytest.mark.parametrize("code", ["OrphanedAddress", "StaleClaim"])
async def test_an_address_in_use_is_not_freed_even_when_named(clinic, user, user_kind, code):
    gone = await user.machine("gone")
    protected = {"ownerReferences": [owner(gone)], "finalizers": [CONSUMER_FINALIZER]}
    await user.plant("node", await user.old_pool(), "10.0.0.10", metadata=protected, claim=code == "StaleClaim")
    await user.delete("Machine", "gone")
    if code == "StaleClaim":
        await user.delete(CLAIM, "node")
    before = await clinic.doctor()
    if user_kind == "Cluster":
        await user.patch("Cluster", "cluster", {"spec": {"controlPlaneEndpoint": {"host": "10.0.0.10", "port": 443}}})
    else:
        await running_machine(user, "live", "10.0.0.10")
    assert await clinic.repair(before, ["10.0.0.10"]) == ["left"]
    assert only(await clinic.doctor(), code).fix.startswith("Do not")


async def test_an_address_that_a_backup_brought_without_its_claim_is_not_freed_unnamed(clinic, user):
    pool = await user.old_pool()
    await user.plant("node", pool, "10.0.0.10", claim=False, owned=False)
    report = await clinic.doctor()
    assert "a backup may have brought it" in only(report, "OrphanedAddress").fix
    assert await clinic.repair(report) == ["left"]
    await user.claim("node", pool)
    assert (await clinic.doctor()).findings == []


@pytest.mark.parametrize("cause", ["a use", "its machine"])
async def test_an_orphaned_record_is_no_leak_while_a_machine_may_need_it(site, clinic, user, operator, cause):
    await user.bind("node", await user.pool())
    await user.force_delete(CLAIM, "node")
    await user.records_become({"10.0.0.10": "Orphaned"})
    await site.rest()
    await operator.crash()
    live = await running_machine(user, "live", "10.0.0.10" if cause == "a use" else "10.9.9.9")
    (record,) = await user.all("AddressRecord")
    kept_for = {KEY + "kept-for": f"another,{live['metadata']['uid']}" if cause == "its machine" else None}
    overdue = {"metadata": {"annotations": kept_for}, "spec": {"until": "2001-01-01T00:00:00Z"}}
    await user.patch("AddressRecord", record["metadata"]["name"], overdue)

    report = await clinic.doctor()
    assert (report.has_errors, "Machine site-a/live" in only(report, "HeldAddress").fix) == (False, True)
    assert set(await clinic.repair(report, ["10.0.0.10"])) == {"left"}
    assert [each.severity for each in await site.judge()] == ["warning"]
    await user.delete("Machine", "live")
    assert only(await clinic.doctor(), "LeakedRecord").severity == "error"
    with pytest.raises(AssertionError, match="should be free by now"):
        await site.judge()


async def test_a_vm_that_no_claim_leads_to_any_more_still_keeps_its_address(servers, clock, tmp_path):
    vms = vsphere.VMS[0]
    async with (
        servers.plane(definitions=[*crds_under_test(), free_form_crd(vms)]) as (plane, user),
        Site.opened(plane, user, clock) as site,
    ):
        operator = await site.start_operator()
        await site.user.bind("node", await site.user.pool())
        await site.user.force_delete(CLAIM, "node")
        await site.user.records_become({"10.0.0.10": "Orphaned"})
        await operator.crash()
        vm = await user.client.create(vms, vms.manifest({"name": "win", "namespace": site.user.namespace}))
        (record,) = await site.user.all("AddressRecord")
        overdue = {"metadata": {"annotations": {KEY + "kept-for": vm.uid}}, "spec": {"until": "2001-01-01T00:00:00Z"}}
        await site.user.patch("AddressRecord", record["metadata"]["name"], overdue)

        held = only(await Clinic(user.client, tmp_path / "backup.yaml").doctor(), "HeldAddress")
        assert ("VSphereVM site-a/win" in held.fix, held.remedy) == (True, None)


async def test_a_report_of_another_cluster_or_of_none_is_refused(clinic, user):
    await user.plant("leak", await user.old_pool(), "10.0.0.10", claim=False)
    report = await clinic.doctor()
    for cluster, cause in (("another-uid", "is about cluster another-uid"), (None, "does not name its cluster")):
        with pytest.raises(Refusal, match=cause):
            await clinic.repair(dataclasses.replace(report, cluster=cluster))


async def test_nothing_is_deleted_that_could_not_be_saved(clinic, user):
    await user.plant("leak", await user.old_pool(), "10.0.0.10", claim=False)
    clinic.backup.path.mkdir()
    with pytest.raises(IsADirectoryError):
        await clinic.repair(await clinic.doctor())
    assert "deletionTimestamp" not in (await user.get(ADDRESS, "leak"))["metadata"]
