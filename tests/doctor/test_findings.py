"""Each finding, planted as the replaced providers leave it, in a cluster with no Moorage."""

import pytest

from moorage.sandbox.waiting import until
from tests.support.address_sets import DRAINING
from tests.support.doctor import only, running_machine, summary
from tests.support.moving import MOVE_LABEL
from tests.support.tester import (
    ADDRESS,
    CLAIM,
    CLUSTER_LABEL,
    CONSUMER_FINALIZER,
    GLOBAL_POOL,
    POOL,
    PREFIX_POOL,
    in_network,
    owner,
)

pytestmark = pytest.mark.simulated
FOREIGN_POOL = {
    "apiVersion": "ipam.example.com/v1",
    "kind": "ExamplePool",
    "metadata": {"name": "theirs", "uid": "theirs"},
    "spec": {"prefix": 24},
}


async def test_a_healthy_cluster_has_no_findings(clinic, user, metal3):
    await user.plant(
        "node", await user.old_pool(), "10.0.0.10", metadata={"ownerReferences": [owner(await user.machine())]}
    )
    await metal3.leave_claim(
        "data-metal", metal3.pool, "10.0.5.10", await metal3.render("data", metal3.template, "10.0.5.10")
    )
    await user.claim("just-made", await user.get(POOL, "pool"))
    report = await clinic.doctor()
    assert (report.findings, report.skipped) == ([], [])
    assert report.cluster == await user.uid("Namespace", "kube-system")


async def test_duplicates_are_found_across_pools_kinds_namespaces_and_spellings(clinic, user, metal3):
    there = user.within("site-b")
    await metal3.leave_claim("bare", metal3.pool, "10.0.5.10")
    await there.plant("virtual", FOREIGN_POOL, "::ffff:10.0.5.10", owned=False)
    pool = await user.pool(addresses="2001:db8::10-2001:db8::19")
    await user.plant("short", pool, "2001:db8::10")
    await user.plant("long", pool, "2001:0DB8:0:0:0:0:0:0010")
    blocks = await user.create(PREFIX_POOL, "blocks", spec={"prefixes": ["2001:db8:1::/60"]})
    await user.plant("block", blocks, "2001:db8:1::")
    await there.plant("inside", FOREIGN_POOL | {"spec": {"prefix": 64}}, "2001:db8:1::7", owned=False)
    await there.plant(
        "apart", await there.pool(addresses="10.0.5.10-10.0.5.19", metadata=in_network("lab")), "10.0.5.10"
    )

    report = await clinic.doctor()
    assert summary(report) == [("DuplicateAddress", each) for each in ("10.0.5.10", "2001:db8:1::/64", "2001:db8::10")]
    across = next(each for each in report.findings if each.address == "10.0.5.10")
    assert {(each.kind, each.name) for each in across.objects} >= {("IPClaim", "bare"), (CLAIM, "virtual")}
    assert await clinic.repair(report) == ["left"] * 3, "it never picks the loser"


async def test_an_address_without_a_claim_and_a_claim_without_its_address(clinic, user, metal3):
    pool = await user.old_pool()
    await user.plant("leak", pool, "10.0.0.10", claim=False)
    await metal3.leave_address(metal3.pool, "10.0.5.10", "fleeting")
    await user.plant("dangling", pool, "10.0.0.11")
    await user.force_delete(ADDRESS, "dangling")
    report = await clinic.doctor()
    assert summary(report) == [
        ("ClaimWithoutAddress", ""),
        ("OrphanedAddress", "10.0.0.10"),
        ("OrphanedAddress", "10.0.5.10"),
    ]
    assert "shows IPAddress dangling, which is gone" in only(report, "ClaimWithoutAddress").message


async def test_a_claim_that_was_never_bound_counts_only_after_the_minimum_age(clinic, user, metal3):
    await user.claim("silent", await user.old_pool())
    await user.claim(
        "misdirected", {"apiVersion": "ipam.cluster.x-k8s.io/v1alpha2", "kind": POOL, "metadata": {"name": "typo"}}
    )
    await metal3.ip_claim("failed", metal3.pool)
    await metal3.patch("IPClaim", "failed", {"status": {"errorMessage": "Exhausted IP Pools"}}, "/status")
    assert (await clinic.doctor()).findings == []
    messages = {each.objects[0].name: each.message for each in (await clinic.doctor(min_age=0)).findings}
    assert "does not say why" in messages["silent"]
    assert "InClusterIPPool site-a/typo, which does not exist" in messages["misdirected"]
    assert "Exhausted IP Pools" in messages["failed"]


@pytest.mark.parametrize(
    ("reason", "step"),
    [
        ("PoolExhausted", "Add addresses to InClusterIPPool site-a/pool"),
        ("PoolNotReady", "Read the status and events of InClusterIPPool site-a/pool"),
        ("ClusterNotFound", "Create or restore Cluster site-a/edge"),
        ("Unheard", "Check that the pool's provider is running"),
    ],
)
async def test_a_claim_that_says_why_it_waits_is_given_the_step_for_that_reason(clinic, user, reason, step):
    await user.claim("node", await user.old_pool(), {"labels": {CLUSTER_LABEL: "edge"}})
    said = {"type": "Ready", "status": "False", "reason": reason, "message": "no"}
    conditions = [said | {"lastTransitionTime": "2025-01-01T00:00:00Z"}]
    await user.patch(CLAIM, "node", {"status": {"conditions": conditions}}, "/status")
    assert only(await clinic.doctor(min_age=0), "ClaimWithoutAddress").fix.startswith(step)


@pytest.mark.parametrize("message", ["no", "InClusterIPPool site-a/pool is paused"])
async def test_the_pool_that_a_claim_waits_for_is_named_once(clinic, user, message):
    await user.claim("node", await user.old_pool())
    said = {"type": "Ready", "status": "False", "reason": "PoolNotReady", "message": message}
    conditions = [said | {"lastTransitionTime": "2025-01-01T00:00:00Z"}]
    await user.patch(CLAIM, "node", {"status": {"conditions": conditions}}, "/status")
    assert only(await clinic.doctor(min_age=0), "ClaimWithoutAddress").message.count("site-a/pool") == 1


async def test_addresses_in_use_without_a_claim_are_errors_until_moorage_serves_the_pool(site, clinic, user):
    await user.old_pool()
    await user.create("Cluster", "edge", spec={"controlPlaneEndpoint": {"host": "10.0.0.10", "port": 6443}})
    await running_machine(user, "by-hand", "10.0.0.11")
    report = await clinic.doctor()
    assert summary(report) == [("InUseWithoutClaim", "10.0.0.10"), ("InUseWithoutClaim", "10.0.0.11")]
    assert ({each.severity for each in report.findings}, report.skipped) == ({"error"}, [])
    await site.start_operator()
    await site.rest()
    assert [each.severity for each in (await clinic.doctor()).findings] == ["warning", "warning"]


async def test_a_host_that_names_other_secrets_than_its_sets_is_reported(clinic, user):
    await user.create("Secret", "old")
    named = {
        "wired": {"networkData": "wired", "metaData": "wired"},
        "deleted": {"networkData": "gone", "metaData": "gone-too"},
        "half": {"networkData": "half", "metaData": "gone"},
        "in-use": {"networkData": "old"},
        "opted-out": {"networkData": "gone"},
    }
    for name, fields in named.items():
        host = await user.host(name, **{field: {"name": secret} for field, secret in fields.items()})
        await user.address_set(name, [user.entry("lan", interface="eno1")], host, wireHost=name != "opted-out")
    found = {each.objects[0].name: each for each in (await clinic.doctor()).findings}
    assert {name: (each.code, each.severity) for name, each in found.items()} == {
        "deleted": ("HostNotWired", "error"),
        "half": ("HostNotWired", "error"),
        "in-use": ("HostNotWired", "warning"),
    }
    assert "its metaData from Secret gone, which does not exist" in found["half"].message
    assert found["half"].fix.endswith("""'{"spec": {"metaData": null}}'""")


async def test_a_deleted_pool_names_the_sets_of_hosts_that_keep_it(site, clinic, user, operator):
    await user.address_set("host-net", await user.pools("lan"), await user.host())
    await user.rendered("host-net")
    await user.delete(POOL, "lan")
    await site.rest()
    found = only(await clinic.doctor(min_age=0), "StuckDeleting")
    assert "AddressSet site-a/host-net of BareMetalHost host" in found.message
    assert [each.kind for each in found.objects] == [POOL, "AddressSet"]


async def test_a_claim_whose_owner_is_gone_is_stale_and_is_dropped_only_when_named(clinic, user):
    protected = {"ownerReferences": [owner(await user.machine())], "finalizers": [CONSUMER_FINALIZER]}
    await user.plant("node", await user.old_pool(), "10.0.0.10", metadata=protected)
    await user.delete("Machine", "node")
    await user.machine()

    async def collected():
        return "deletionTimestamp" in (await user.get(CLAIM, "node"))["metadata"]

    await until(collected, "the collector to delete the claim")
    report = await clinic.doctor()
    assert "another has that name now" in only(report, "StaleClaim").message
    assert await clinic.repair(report) == ["left"]
    assert await clinic.repair(report, ["10.0.0.10"]) == ["done"]
    assert await user.get(CLAIM, "node") is None


async def test_stuck_deletions_say_what_they_wait_for(clinic, user):
    pool, machine = await user.old_pool(), await user.machine(metadata=DRAINING)
    await user.plant("unserved", pool, "10.0.0.10")
    await user.plant(
        "draining",
        pool,
        "10.0.0.11",
        metadata={"finalizers": [CONSUMER_FINALIZER], "ownerReferences": [owner(machine)]},
    )
    await user.plant("in-use", pool, "10.0.0.12")
    await user.plant(
        "resting", await user.old_pool("slow", "10.0.1.10-10.0.1.19", addressReuseGracePeriodSeconds=600), "10.0.1.10"
    )
    for kind, name in (
        (CLAIM, "unserved"),
        (CLAIM, "draining"),
        (CLAIM, "resting"),
        (ADDRESS, "in-use"),
        (POOL, "pool"),
    ):
        await user.delete(kind, name)
    assert (await clinic.doctor()).findings == []
    found = {each.objects[0].name: each for each in (await clinic.doctor(min_age=0)).findings}
    assert {
        name: (each.code, each.severity, each.message.partition("waits for ")[2]) for name, each in found.items()
    } == {
        "unserved": ("StuckDeleting", "error", f"the finalizer {user.claim_finalizer}"),
        "draining": ("StuckDeleting", "warning", f"the finalizer {CONSUMER_FINALIZER}"),
        "in-use": ("StuckDeleting", "warning", "its claim in-use, which still uses it"),
        "pool": ("StuckDeleting", "warning", "its 3 addresses to go"),
    }


async def test_addresses_on_a_gateway_or_broadcast_address_or_out_of_range(clinic, metal3):
    for number in (1, 99, 255):
        await metal3.leave_claim(f"node-{number}", metal3.pool, f"10.0.5.{number}")
    found = {
        each.address: (each.code, each.severity, each.message.partition("which ")[2])
        for each in (await clinic.doctor()).findings
    }
    assert found == {
        "10.0.5.1": ("OutOfRange", "error", "is the gateway"),
        "10.0.5.99": ("OutOfRange", "warning", "IPPool site-a/metal would not give"),
        "10.0.5.255": ("OutOfRange", "error", "is the network or broadcast address of its /24"),
    }


async def test_pools_that_overlap_are_nearly_full_or_are_invalid_are_warnings(clinic, user, metal3):
    await user.pool("shared", "10.0.5.29-10.0.5.40", kind=GLOBAL_POOL)
    await user.pool("adjacent", "10.0.5.41-10.0.5.50")
    await user.pool("broken", "10.0.6.9-10.0.6.1")
    await user.plant("vip", await user.old_pool("single", "10.0.7.1"), "10.0.7.1")
    pool = await user.old_pool()
    for number in range(10, 19):
        await user.plant(f"node-{number}", pool, f"10.0.0.{number}")
    report = await clinic.doctor()
    assert summary(report) == [("InvalidPool", ""), ("OverlappingPools", "10.0.5.29"), ("PoolNearlyFull", "")]
    assert ("1 of 10" in only(report, "PoolNearlyFull").message, report.has_errors) == (True, False)


async def test_a_paused_cluster_raises_nothing_and_is_said_to_be_unchecked(clinic, user, metal3):
    await user.cluster(paused=True)
    ours = {"labels": {CLUSTER_LABEL: "cluster"}}
    pool = await user.old_pool()
    await user.plant("leaving", pool, "10.0.0.10", metadata=ours)
    await user.force_delete(ADDRESS, "leaving")
    await user.claim("arriving", pool, ours)
    await user.plant("left", pool, "10.0.0.11", claim=False)
    await user.patch(ADDRESS, "left", {"metadata": ours})
    await metal3.render("data", metal3.template, "10.0.5.10", ours)
    report = await clinic.doctor(min_age=0)
    assert (report.findings, report.skipped) == ([], ["2 claims that are paused or being moved, but for duplicates"])


async def test_a_suspect_that_passes_before_the_second_look_is_not_reported(clinic, user, monkeypatch):
    pool = await user.old_pool()
    await user.plant("brief", pool, "10.0.0.10", claim=False)
    list_as_usual, looks = clinic.client.list, []

    async def list_after_a_change(resource, *arguments):
        if resource.kind == "Metal3Data" and (looks.append(resource) or looks[1:]):
            await user.force_delete(ADDRESS, "brief")
            await user.plant("brief", pool, "10.0.0.10", claim=False)
        return await list_as_usual(resource, *arguments)

    monkeypatch.setattr(clinic.client, "list", list_after_a_change)
    assert ((await clinic.doctor(placeholders=False)).findings, len(looks)) == ([], 2)


async def test_before_a_move_it_says_what_would_stay_or_be_renumbered(clinic, user, metal3):
    cluster, pool = await user.cluster(), await user.old_pool()
    machine = await user.machine(metadata={"ownerReferences": [owner(cluster)]})
    belonging = {"labels": {CLUSTER_LABEL: "cluster"}, "ownerReferences": [owner(machine)]}
    await user.plant("fine", pool, "10.0.0.10", metadata=belonging)
    await user.plant("loose", pool, "10.0.0.11")
    await user.plant("unpaused", pool, "10.0.0.12", metadata={"labels": {"clusterctl.cluster.x-k8s.io/move": ""}})
    await user.plant("unowned", pool, "10.0.0.13", metadata=belonging, owned=False)
    fixed = await user.create("Secret", "fixed")
    await metal3.patch("IPPool", "metal", {"metadata": {"ownerReferences": [owner(fixed)]}})
    await metal3.leave_claim("bare", metal3.pool, "10.0.5.10")
    await metal3.patch("IPClaim", "bare", {"metadata": belonging})
    shared = await user.pool("shared", "10.0.9.10-10.0.9.19", kind=GLOBAL_POOL)
    await user.plant("here", shared, "10.0.9.10", metadata=belonging)
    await user.within("site-b").plant("there", shared, "10.0.9.11")
    await user.plant("poolless", await user.pool("gone", "10.0.8.10"), "10.0.8.10", metadata=belonging, owned=False)
    await user.delete(POOL, "gone")

    assert (await clinic.doctor()).findings == []
    report = await clinic.doctor(before_move=True, namespace="site-a")
    said = {each.objects[0].name: each.message for each in report.findings if each.concerns("site-a")}
    assert {each.code for each in report.findings} == {"LeftBehindByMove"}
    assert said.keys() == {"loose", "unpaused", "unowned", "bare", "shared", "poolless"}
    assert "would move, but InClusterIPPool site-a/gone is gone" in said["poolless"]
    assert "would stay, as no Cluster owns it" in said["loose"]
    assert "may be renumbered" in said["unpaused"]
    assert "would move without IPAddress site-a/unowned" in said["unowned"]
    assert "IPPool site-a/metal would stay, as its owner Secret fixed stays" in said["bare"]
    assert "would be in both clusters" in said["shared"]


async def test_a_move_should_wait_for_deletions_and_changes_of_network(site, clinic, user):
    operator = await site.start_operator()
    pool = await user.pool()
    await user.bind("going", pool, {"finalizers": [CONSUMER_FINALIZER], **MOVE_LABEL})
    await user.delete(CLAIM, "going")
    await site.rest()
    await operator.crash()
    await user.patch(POOL, "pool", {"metadata": in_network("lab")})

    findings = (await clinic.doctor(before_move=True)).findings
    said = {each.objects[0].name: each.message for each in findings if each.code == "LeftBehindByMove"}
    assert "would arrive alive with 10.0.0.10" in said["going"]
    assert "has its addresses in network 'default', but would arrive in 'lab'" in said["pool"]
