"""`why`, on saved objects in the shapes that the machine providers leave."""

import pytest

from moorage.base.failure import Failure
from tests.support.saved import CLUSTER_API, IPAM, as_json, bound, changed, cluster, leak, machine, on, pool, saved

INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io/v1beta1"
POOL = pool(addresses=["10.0.0.10-10.0.0.11"])


def vsphere_node(name, address=None, status=None, kind="InClusterIPPool"):
    node = machine(name)
    part = saved(INFRASTRUCTURE, "VSphereMachine", f"{name}-infra", [node])
    vm = saved(INFRASTRUCTURE, "VSphereVM", name, [part])
    claim, given = bound(f"{name}-0-0", POOL, address, [vm])
    claim["spec"]["poolRef"] = claim["spec"]["poolRef"] | {"kind": kind}
    return [node, part, vm, *([claim, given] if address else [claim | {"status": status or {}}])]


def not_ready(reason, message):
    return {"conditions": [{"type": "Ready", "status": "False", "reason": reason, "message": message}]}


def host_with_a_set(name, status, **spec):
    host = saved("metal3.io/v1alpha1", "BareMetalHost", name, spec=spec)
    return [host, saved("ipam.moorage.dev/v1alpha1", "AddressSet", f"{name}-net", [host], spec={}, status=status)]


def kinds_in(step):
    return [each["kind"] for each in step["chain"]]


@pytest.mark.parametrize("written", ["machine/a", "Machine/a", "machines.cluster.x-k8s.io/a", "claim/a-0-0"])
def test_a_bound_object_shows_its_address(written):
    result = on([POOL, *vsphere_node("a", "10.0.0.10"), *vsphere_node("b")], "why", written)
    assert result.exit_code == 0
    assert "10.0.0.10 Bound from InClusterIPPool site-a/pool" in result.stdout


def test_a_waiting_machine_shows_the_chain_down_to_a_full_pool_and_the_leak_in_it():
    objects = [POOL, *vsphere_node("a", "10.0.0.10"), leak("old", POOL, "10.0.0.11"), *vsphere_node("b")]
    (step,) = on(objects, "why", "machine/b", read=as_json)["steps"]
    assert kinds_in(step) == ["Machine", "VSphereMachine", "VSphereVM", "IPAddressClaim"]
    assert "InClusterIPPool site-a/pool, which has no free address. Leaks and held addresses take 1" in step["cause"]
    result = on(objects, "why", "machine/b")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (1, "Machine site-a/b waits.")
    assert "Next: Run moorage doctor" in result.stdout


def test_the_chain_holds_where_the_providers_objects_were_not_saved():
    node, _, _, claim = vsphere_node("b", status=not_ready("QuotaExceeded", "site-a has its 4"))
    (step,) = on([POOL, node, claim], "why", "machine/b", read=as_json)["steps"]
    assert kinds_in(step) == ["Machine", "VSphereVM", "IPAddressClaim"]
    assert "site-a has its 4" in step["cause"]
    assert "max-per-namespace" in step["fix"]


def test_a_cluster_shows_what_waits_first_and_nothing_of_another_cluster():
    stranger = vsphere_node("c")
    stranger[0] = machine("c", of="other")
    objects = [POOL, cluster(endpoint="192.0.2.1"), *vsphere_node("a", "10.0.0.10"), *vsphere_node("b"), *stranger]
    answer = on(objects, "why", "cluster/edge", read=as_json)
    steps = [(each["state"], each["address"], [one["name"] for one in each["chain"][:2]]) for each in answer["steps"]]
    expected = [
        ("Waiting", None, ["edge", "b"]),
        ("InUse", "192.0.2.1", ["edge"]),
        ("Bound", "10.0.0.10", ["edge", "a"]),
    ]
    assert (answer["waits"], steps) == (True, expected)


def test_a_paused_cluster_is_named_as_the_cause():
    *rest, claim = vsphere_node("b")
    paused = saved(CLUSTER_API, "Cluster", "edge", spec={"paused": True})
    objects = [POOL, paused, *rest, changed(claim, labels={"cluster.x-k8s.io/cluster-name": "edge"})]
    assert "is paused" in on(objects, "why", "machine/b").stdout


@pytest.mark.parametrize("kind", ["InClusterIpPool", "InclusterPool", "inclusterippool"])
def test_a_misspelt_kind_of_pool_is_named(kind):
    for command in (["doctor"], ["why", "machine/b"]):
        said = on([POOL, *vsphere_node("b", kind=kind)], *command).stdout
        assert f"kind '{kind}'" in said
        assert f"did you mean apiGroup {IPAM} and kind InClusterIPPool?" in said


def test_another_providers_kind_of_pool_is_not_taken_for_a_misspelling():
    assert "did you mean" not in on([POOL, *vsphere_node("b", kind="NetboxIPPool")], "doctor").stdout


def test_a_metal3_machine_waits_for_its_hosts_set_or_for_a_host_that_is_held_back():
    node = machine("m", kind="Metal3Machine")
    status = not_ready("InterfaceNotFound", "the host has no NIC eno9")
    for spec in ({"consumerRef": {"kind": "Metal3Machine", "name": "m-infra"}}, {}):
        objects = [node, *host_with_a_set("h", status, **spec)]
        (step,) = on(objects, "why", "machine/m", read=as_json)["steps"]
        assert kinds_in(step) == ["Machine", "BareMetalHost", "AddressSet"]
        assert "no NIC eno9" in step["cause"]
        assert [on(objects, "why", each).exit_code for each in ("bmh/h", "host/h", "set/h-net")] == [1, 1, 1]


def test_a_metal3_data_waits_for_the_claim_of_its_predecessor():
    node = machine("m", kind="Metal3Machine")
    part = saved(INFRASTRUCTURE, "Metal3Machine", "m-infra", [node])
    data = saved(INFRASTRUCTURE, "Metal3Data", "workers-0", [part])
    claim, address = bound("workers-0-pool", POOL, "10.0.0.10", [changed(data, uid="former")])
    claim = changed(claim, deletionTimestamp="2020-01-02T00:00:00Z", finalizers=["example.com/keep"])
    (step,) = on([POOL, node, part, data, claim, address], "why", "machine/m", read=as_json)["steps"]
    assert (step["state"], kinds_in(step)[-2:]) == ("Deleting", ["Metal3Data", "IPAddressClaim"])
    assert "example.com/keep" in step["cause"]


def test_a_duplicate_is_shown_beside_the_address():
    objects = [POOL, *vsphere_node("a", "10.0.0.10"), *vsphere_node("b", "10.0.0.10")]
    assert [each["code"] for each in on(objects, "why", "machine/a", read=as_json)["findings"]] == ["DuplicateAddress"]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("a", "KIND/NAME"),
        ("pod/a", "KIND is machine"),
        ("machine/z", "there is no Machine 'z'"),
        ("machine/a", "could be Machine site-a/a, Machine site-b/a; give -n"),
        ("cluster/edge", "cannot see Cluster 'edge': the input has no Cluster"),
    ],
)
def test_a_name_that_leads_to_no_one_object_is_refused(written, said):
    with pytest.raises(Failure, match=said):
        on([machine("a"), machine("a", metadata={"namespace": "site-b"})], "why", written)
