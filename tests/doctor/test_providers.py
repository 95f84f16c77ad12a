"""Faults that only a machine provider's log would show, in saved objects."""

import pytest

from tests.support.saved import CLUSTER_API, as_json, bound, changed, cluster, machine, on, pool, saved

INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"
CONTROL_PLANE = {"labels": {"cluster.x-k8s.io/control-plane": ""}}
PUBLIC = saved(
    "ipam.moorage.dev/v1alpha1",
    "NeutronFloatingIPPool",
    "public",
    spec={"identityRef": {"name": "c", "cloudName": "c"}},
)


def findings(objects, code):
    return [each for each in on(objects, "doctor", read=as_json)["findings"] if each["code"] == code]


def openstack_cluster(version="v1beta1", status=None, **spec):
    own = cluster(endpoint="203.0.113.5")
    own["spec"]["infrastructureRef"] = {"kind": "OpenStackCluster", "name": "edge"}
    return [
        PUBLIC,
        own | {"status": status or {}},
        saved(f"{INFRASTRUCTURE}/{version}", "OpenStackCluster", "edge", spec=spec),
    ]


def server(name, metadata=None, waits=None):
    node = machine(name, "10.6.0.7", kind="OpenStackMachine", metadata=metadata)
    claim, address = bound(
        f"{name}-ip", PUBLIC, "203.0.113.6", [saved(f"{INFRASTRUCTURE}/v1alpha1", "OpenStackServer", f"{name}-infra")]
    )
    claim["spec"]["poolRef"]["apiGroup"] = "ipam.moorage.dev"
    condition = {"type": "Ready", "status": "False", "reason": "PoolExhausted", "message": waits}
    return [node, claim | {"status": {"conditions": [condition]}}] if waits else [node, claim, address]


@pytest.mark.parametrize(
    ("version", "spec", "metadata", "is_a_conflict"),
    [
        ("v1beta1", {}, CONTROL_PLANE, True),
        (
            "v1beta1",
            {"apiServerLoadBalancer": {"enabled": False}, "apiServerFloatingIP": "203.0.113.5"},
            CONTROL_PLANE,
            True,
        ),
        ("v1beta2", {"apiServer": {"floatingIP": "203.0.113.5"}}, CONTROL_PLANE, True),
        ("v1beta1", {}, None, False),
        ("v1beta1", {"apiServerLoadBalancer": {"enabled": True}}, CONTROL_PLANE, False),
        ("v1beta2", {"apiServer": {"managedLoadBalancer": {}}}, CONTROL_PLANE, False),
        ("v1beta1", {"disableAPIServerFloatingIP": True}, CONTROL_PLANE, False),
    ],
)
def test_a_control_plane_machine_can_have_a_floating_ip_only_behind_a_load_balancer(
    version, spec, metadata, is_a_conflict
):
    objects = [*openstack_cluster(version, **spec), *server("a", metadata)]
    for command in (["doctor"], ["why", "machine/a"], ["why", "cluster/edge"]):
        codes = [each["code"] for each in on(objects, *command, read=as_json)["findings"]]
        assert ("FloatingIPConflict" in codes) is is_a_conflict


def test_a_fixed_ip_is_no_cause_for_alarm():
    result = on([*openstack_cluster(), *server("a")], "why", "machine/a")
    assert (result.exit_code, "10.6.0.7 Unmanaged: it comes from no pool" in result.stdout) == (0, True)
    assert "no claim" not in result.stdout


def test_a_node_that_carries_its_clusters_address_shows_it_as_bound():
    source = pool()
    objects = [
        source,
        cluster(endpoint="10.0.0.5"),
        *bound("vip", source, "10.0.0.5", [cluster()]),
        machine("a", "10.0.0.5", "10.0.0.6"),
    ]
    steps = on(objects, "why", "machine/a", read=as_json)["steps"]
    assert [(each["address"], each["state"]) for each in steps] == [("10.0.0.5", "Bound"), ("10.0.0.6", "InUse")]


@pytest.mark.parametrize(
    ("status", "waits"),
    [({}, True), ({"initialization": {"controlPlaneInitialized": True}}, False), ({"controlPlaneReady": True}, False)],
)
def test_a_worker_says_that_it_waits_for_its_control_plane(status, waits):
    said = on([*openstack_cluster(status=status), machine("a", kind="OpenStackMachine")], "why", "machine/a").stdout
    assert ("control plane of Cluster site-a/edge has not come up" in said, "its template" in said) == (
        waits,
        not waits,
    )


@pytest.mark.parametrize(
    ("limit", "step"),
    [
        ({}, "quota of floating IPs raised"),
        ({"maxIPs": 2}, "Make room in the outside"),
        ({"maxIPs": 1}, "Raise spec.maxIPs"),
    ],
)
def test_a_full_outside_system_is_not_a_pool_to_add_addresses_to(limit, step):
    _, *objects = *openstack_cluster(), *server("a", waits="no room"), *server("b")
    steps = on([PUBLIC | {"spec": PUBLIC["spec"] | limit}, *objects], "why", "machine/a", read=as_json)["steps"]
    assert step in steps[0]["fix"]


@pytest.mark.parametrize(
    ("addresses", "severity", "said"),
    [
        (["10.0.0.10-10.0.0.19"], None, None),
        (["10.0.0.15-10.0.0.19"], "error", "cut off addresses in use: 10.0.0.10"),
        (["10.0.0.10-10.0.9.1"], "error", "As a pool it is invalid"),
        (["10.0.0.10-10.0.0.12"], "warning", "new machines get addresses from 10.0.0.10-10.0.0.19"),
    ],
)
@pytest.mark.parametrize("zone", ["", "rack-a"])
def test_a_proxmox_clusters_range_that_has_not_reached_its_pool_is_reported(addresses, severity, said, zone):
    config = {"ipv4Config": {"addresses": addresses, "prefix": 24, "gateway": "10.0.0.1"}}
    spec = {"zoneConfig": [config | {"zone": zone}]} if zone else config
    source = pool(f"edge-{zone}-v4-icip".replace("--", "-"), ["10.0.0.10-10.0.0.19"], gateway="10.0.0.1")
    objects = [
        saved(f"{INFRASTRUCTURE}/v1alpha2", "ProxmoxCluster", "edge", spec=spec),
        source,
        *bound("a", source, "10.0.0.10"),
    ]
    found = findings(objects, "PoolNotUpdated")
    assert [(each["severity"], said in each["message"]) for each in found] == ([(severity, True)] if severity else [])


def test_a_placeholder_is_a_fault_in_a_stored_object_and_not_in_a_manifest():
    stored = saved(CLUSTER_API, "MachineDeployment", "md", spec={"script": "vip=\nendpoint.net.edge.moorage.invalid"})
    (found,) = findings([stored, cluster()], "StoredPlaceholder")
    assert [each["kind"] for each in found["objects"]] == ["MachineDeployment", "Cluster"]
    assert findings([changed(stored, uid="")], "StoredPlaceholder") == []


def test_of_two_clusters_on_one_endpoint_the_one_without_a_claim_is_to_go():
    source, first = pool(), cluster("edge-1", "10.0.0.5")
    (found,) = findings(
        [source, first, cluster("edge-2", "10.0.0.5"), *bound("vip", source, "10.0.0.5", [first])], "DuplicateAddress"
    )
    assert "delete Cluster site-a/edge-2" in found["fix"]
