"""RolloutWouldStall."""

import pytest

from tests.support.saved import CLUSTER_API, as_json, bound, machine, on, pool, saved

CONTROL_PLANE = "controlplane.cluster.x-k8s.io/v1beta2"


def surge(amount):
    return {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": amount}}


def stalls(free, *groups, nics=1):
    """The findings for a pool with so many free addresses, and these groups as (kind, spec, machines)."""
    source = pool(addresses=[f"10.0.0.1-10.0.0.{free + nics * sum(count for *_, count in groups)}"])
    objects, numbers = [source], iter(range(1, 255))
    for index, (kind, spec, count) in enumerate(groups):
        owner = group = saved(
            CLUSTER_API if kind == "MachineDeployment" else CONTROL_PLANE, kind, f"g{index}", spec=spec
        )
        if kind == "MachineDeployment":
            objects.append(owner := saved(CLUSTER_API, "MachineSet", f"g{index}-x", [group]))
        objects.append(group)
        for name in (f"g{index}-{each}" for each in range(count)):
            node = machine(name, metadata=saved("", "", name, [owner])["metadata"])
            claims = (bound(f"{name}-{nic}", source, f"10.0.0.{next(numbers)}", [node]) for nic in range(nics))
            objects += [node, *(each for pair in claims for each in pair)]
    return [each for each in on(objects, "doctor", read=as_json)["findings"] if each["code"] == "RolloutWouldStall"]


@pytest.mark.parametrize(
    ("kind", "spec", "machines", "needed"),
    [
        ("MachineDeployment", {"replicas": 4}, 4, 1),
        ("MachineDeployment", {"replicas": 4, "rollout": {"strategy": surge(3)}}, 4, 3),
        ("MachineDeployment", {"replicas": 5, "strategy": surge("25%")}, 5, 2),
        ("MachineDeployment", {"replicas": 2, "strategy": surge(9)}, 2, 2),
        ("MachineDeployment", {"replicas": 4, "strategy": surge(0)}, 4, 0),
        ("MachineDeployment", {"replicas": 4, "rollout": {"strategy": {"type": "OnDelete"}}}, 4, 0),
        ("MachineDeployment", {"replicas": 4, "strategy": surge(2)}, 5, 1),
        ("KubeadmControlPlane", {"replicas": 3}, 3, 1),
        ("KubeadmControlPlane", {"replicas": 3, "rollout": {"strategy": surge(0)}}, 3, 0),
        ("RKE2ControlPlane", {"replicas": 3, "rolloutStrategy": surge(0)}, 3, 0),
        ("TalosControlPlane", {"replicas": 3, "rolloutStrategy": {"type": "OnDelete"}}, 3, 0),
        ("K0sControlPlane", {"replicas": 3}, 3, 0),
        ("K0sControlPlane", {"replicas": 3, "updateStrategy": "InPlace"}, 3, 0),
        ("K0sControlPlane", {"replicas": 3, "updateStrategy": "Recreate"}, 3, 1),
        ("K0sControlPlane", {"replicas": 3, "updateStrategy": "RecreateDeleteFirst"}, 3, 0),
        ("K0sControlPlane", {"replicas": 1, "updateStrategy": "RecreateDeleteFirst"}, 1, 1),
        ("MicroK8sControlPlane", {"replicas": 1}, 1, 0),
        ("MicroK8sControlPlane", {"replicas": 3}, 3, 1),
        ("MicroK8sControlPlane", {"replicas": 3, "upgradeStrategy": "InPlaceUpgrade"}, 3, 0),
        ("MicroK8sControlPlane", {"replicas": 1, "upgradeStrategy": "RollingUpgrade"}, 1, 1),
        ("OtherControlPlane", {"replicas": 3, "updateStrategy": {"type": "Any"}}, 3, 1),
    ],
)
def test_a_pool_must_cover_what_a_rollout_has_yet_to_add(kind, spec, machines, needed):
    warned = [bool(stalls(free, (kind, spec, machines))) for free in range(needed + 1)]
    assert warned == [True] * needed + [False]


def test_the_needs_of_all_groups_and_interfaces_add_up():
    groups = ("MachineDeployment", {"replicas": 2}, 2), ("KubeadmControlPlane", {"replicas": 1}, 1)
    (found,) = stalls(3, *groups, nics=2)
    assert (found["severity"], [each["name"] for each in found["objects"]]) == ("warning", ["pool", "g0", "g1"])
    assert "has 3 free, and rollouts need 4" in found["message"]
    assert not stalls(4, *groups, nics=2)


@pytest.mark.parametrize(("target", "warns"), [("Machine", True), ("BareMetalHost", False)])
def test_a_hosts_own_addresses_serve_its_next_machine(target, warns):
    source, group = pool(addresses=["10.0.0.1"]), saved(CLUSTER_API, "MachineDeployment", "md", spec={"replicas": 1})
    node = machine("a", kind="Metal3Machine", metadata=saved("", "", "a", [group])["metadata"])
    host = saved("metal3.io/v1alpha1", "BareMetalHost", "h", spec={"consumerRef": node["spec"]["infrastructureRef"]})
    owner = node if target == "Machine" else host
    address_set = saved("ipam.moorage.dev/v1alpha1", "AddressSet", "net", [owner], spec={})
    objects = [source, group, node, host, address_set, *bound("net-front", source, "10.0.0.1", [address_set])]
    assert ("RolloutWouldStall" in on(objects, "doctor").stdout) is warns
