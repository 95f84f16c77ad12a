"""Addresses that Clusters and Machines use, in saved objects as each machine provider leaves them."""

import pytest

from tests.support.saved import (
    as_json,
    bound,
    changed,
    cluster,
    machine,
    namespace_with,
    on,
    pinned,
    pool,
    saved,
    served,
)

INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io/v1beta1"
POOL = pool(addresses=["10.0.0.10-10.0.0.99"])
ADDRESS = "10.0.0.10"
CONTROL_PLANE = {"labels": {"cluster.x-k8s.io/control-plane": ""}}
PARTS = {
    "vSphere": ("VSphereMachine", "VSphereVM"),
    "Proxmox": ("ProxmoxMachine",),
    "OpenStack": ("OpenStackMachine", "OpenStackServer"),
}


def findings(*objects):
    return on(list(objects), "doctor", read=as_json)["findings"]


def found(*objects):
    return [(each["code"], each["severity"], each["address"]) for each in findings(*objects)]


def node(name, address, *others, provider="vSphere", between=True, **fields):
    """A Machine with its claim. Without `between`, the kinds that join the two were not saved."""
    chain = [machine(name, address, *others, kind=PARTS[provider][0], **fields)]
    for kind in PARTS[provider]:
        chain.append(saved(INFRASTRUCTURE, kind, name if kind == "VSphereVM" else f"{name}-infra", chain[-1:]))
    return [*(chain if between else chain[:1]), *bound(name, POOL, address, chain[-1:])]


def claim_of(cluster_name, address=ADDRESS):
    claim, given = bound("vip", POOL, address)
    return [changed(claim, labels={"cluster.x-k8s.io/cluster-name": cluster_name}), given]


def test_an_endpoint_in_the_range_is_an_error_unless_moorage_serves_the_pool():
    edge = cluster(endpoint=ADDRESS)
    assert found(POOL, edge) == [("InUseWithoutClaim", "error", ADDRESS)]
    assert on([POOL, edge], "doctor").exit_code == 1
    assert found(served(POOL), edge) == [("InUseWithoutClaim", "warning", ADDRESS)]
    assert "requested-address" not in findings(POOL, edge)[0]["fix"], "another provider would ignore the request"


def test_manifests_that_were_never_applied_are_checked_too():
    unapplied = [changed(each, uid="", resourceVersion="") for each in (POOL, cluster(endpoint=ADDRESS))]
    assert found(*unapplied) == [("InUseWithoutClaim", "error", ADDRESS)]


@pytest.mark.parametrize(
    "objects",
    [
        pytest.param([cluster(endpoint="10.0.0.5")], id="outside the range"),
        pytest.param([cluster(endpoint="api.example.com")], id="a host name"),
        pytest.param([machine("metal", ADDRESS, kind="Metal3Machine")], id="inspection data"),
        pytest.param([cluster(endpoint=ADDRESS), *bound("reserved", POOL, ADDRESS)], id="reserved by a bare claim"),
        pytest.param([machine("a", ADDRESS), machine("b", ADDRESS), *claim_of("edge")], id="a service's virtual IP"),
        pytest.param(
            [cluster(endpoint=ADDRESS), *claim_of("edge"), *node("a", "10.0.0.11", ADDRESS)], id="a claimed virtual IP"
        ),
        pytest.param(
            [cluster(endpoint=ADDRESS), *node("a", ADDRESS, metadata=CONTROL_PLANE)], id="a lone control plane"
        ),
        pytest.param([cluster(endpoint=ADDRESS) | {"spec": {"paused": True}}, machine("a", ADDRESS)], id="paused"),
    ],
)
def test_what_is_no_finding(objects):
    assert found(POOL, *objects) == []


def test_an_unclaimed_virtual_ip_is_one_finding_about_its_cluster():
    (finding,) = findings(POOL, cluster(endpoint=ADDRESS), machine("a", ADDRESS), machine("b", f"{ADDRESS}/32"))
    assert [each["kind"] for each in finding["objects"]] == ["Cluster", "InClusterIPPool"]


@pytest.mark.parametrize("provider", PARTS)
@pytest.mark.parametrize("between", [True, False], ids=["owners saved", "owners not saved"])
def test_a_claims_own_machine_is_no_finding_and_any_other_is_a_duplicate(provider, between):
    objects = [POOL, *node("a", ADDRESS, provider=provider, between=between)]
    assert found(*objects) == []
    (finding,) = findings(*objects, machine("b", ADDRESS))
    assert (finding["code"], finding["severity"]) == ("DuplicateAddress", "error")
    assert finding["fix"].startswith("Replace Machine site-a/b")
    leaving = machine("b", ADDRESS, metadata={"deletionTimestamp": "2020-01-01T00:00:00Z"})
    assert found(*objects, leaving) == [("DuplicateAddress", "warning", ADDRESS)]


@pytest.mark.parametrize(
    "holder",
    [node("worker", ADDRESS), node("first", ADDRESS, of="other", metadata=CONTROL_PLANE), claim_of("other")],
    ids=["its own worker", "another cluster's machine", "another cluster"],
)
def test_an_endpoint_that_was_given_to_a_stranger_is_a_duplicate(holder):
    assert found(POOL, cluster(endpoint=ADDRESS), *holder) == [("DuplicateAddress", "error", ADDRESS)]


def test_another_site_with_the_same_range_is_not_reported_against_this_one():
    theirs = changed(POOL, namespace="site-b", labels={"ipam.moorage.dev/network": "b"})
    (finding,) = findings(POOL, *node("a", ADDRESS), theirs, cluster("far", ADDRESS, "site-b"))
    assert {each["namespace"] for each in finding["objects"]} == {"site-b"}


def test_two_networks_of_one_namespace_may_have_the_same_range():
    twin = changed(POOL, name="twin", uid="twin", labels={"ipam.moorage.dev/network": "b"})
    there = machine("b", ADDRESS, of="other")
    assert found(POOL, twin, *node("a", ADDRESS), there, *bound("b", twin, ADDRESS, [there])) == []


def test_replacing_the_machine_does_not_mend_a_clash_with_its_hosts_own_address():
    worker = machine("worker", kind="Metal3Machine")
    host = saved("metal3.io/v1alpha1", "BareMetalHost", "h", spec={"consumerRef": worker["spec"]["infrastructureRef"]})
    address_set = saved("ipam.moorage.dev/v1alpha1", "AddressSet", "net", [host], spec={})
    claimed = bound("net-front", POOL, ADDRESS, [address_set])
    (finding,) = findings(POOL, cluster(endpoint=ADDRESS), worker, host, address_set, *claimed)
    assert (finding["code"], "deprovision BareMetalHost h" in finding["fix"]) == ("DuplicateAddress", True)


def test_a_namespace_whose_uses_do_not_count_gets_one_warning():
    far = [machine(f"far-{n}", f"10.0.0.{n}", of="far", metadata={"namespace": "site-b"}) for n in range(10, 60)]
    objects = [served(POOL), *node("a", ADDRESS), *far, pinned("site-b", "b")]
    (finding,) = findings(*objects)
    assert (finding["code"], finding["severity"]) == ("InUseWithoutClaim", "warning")
    assert "10.0.0.10, 10.0.0.11, 10.0.0.12 and 47 more" in finding["message"]
    assert on([POOL, *far], "doctor", "--network-scope", "namespace", read=as_json)["findings"] == []


def test_a_shared_pool_counts_the_uses_of_the_namespaces_that_it_allows():
    shared = changed(POOL, namespace="") | {"kind": "GlobalInClusterIPPool"}
    edge = cluster(endpoint=ADDRESS)
    assert found(shared, edge) == [("InUseWithoutClaim", "error", ADDRESS)]
    closed = changed(shared, annotations={"ipam.moorage.dev/allowed-namespaces": "team=b"})
    assert found(closed, edge, namespace_with("site-a", {"team": "a"})) == [("InUseWithoutClaim", "warning", ADDRESS)]


def test_what_was_not_saved_is_said_and_raises_no_alarm():
    without_addresses = [each for each in node("a", ADDRESS) if each["kind"] != "IPAddress"]
    in_use = POOL | {"status": {"ipAddresses": {"total": 90, "used": 1, "free": 89, "outOfRange": 0}}}
    for objects in ([POOL, *without_addresses], [in_use, machine("a", ADDRESS)]):
        report = on(objects, "doctor", read=as_json)
        assert report["findings"] == []
        assert any(each.startswith("Whether the addresses in use have claims") for each in report["skipped"])
    skipped = on([POOL], "doctor", read=as_json)["skipped"]
    assert "The addresses of Machines: the input has no Machine.cluster.x-k8s.io" in skipped
