"""Gateways, exclusions, pre-allocations and hosted control planes, in saved objects."""

import pytest

from tests.doctor.test_in_use import ADDRESS, CONTROL_PLANE, POOL, claim_of, findings, found, node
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

GATEWAY, EXCLUDED = "10.0.0.1", "10.0.0.50"
STRICT = served(pool(addresses=["10.0.0.10-10.0.0.99"], gateway=GATEWAY, excludedAddresses=[EXCLUDED]))
GOING = {"deletionTimestamp": "2020-01-01T00:00:00Z"}


def hosted(name, port, host=ADDRESS, kind="KamajiControlPlane", within="site-a"):
    spec = {"controlPlaneEndpoint": {"host": host, "port": port}, "controlPlaneRef": {"kind": kind, "name": name}}
    return cluster(name, namespace=within) | {"spec": spec}


def ip_pool(name, **spec):
    spec |= {"namePrefix": name, "prefix": 24, "pools": [{"start": "10.0.0.10", "end": "10.0.0.99"}]}
    return served(saved("ipam.metal3.io/v1alpha1", "IPPool", name, spec=spec))


def given(name, address, **settings):
    claim, published = bound(name, STRICT, address)
    return [claim, published | {"spec": published["spec"] | {"gateway": GATEWAY} | settings}]


@pytest.mark.parametrize(
    ("users", "expected"),
    [
        ([machine("a", GATEWAY)], ("GatewayInUse", "error", GATEWAY)),
        ([cluster(endpoint=GATEWAY), machine("a", GATEWAY)], ("GatewayInUse", "error", GATEWAY)),
        ([cluster(endpoint=GATEWAY)], ("GatewayInUse", "warning", GATEWAY)),
        ([machine("a", EXCLUDED)], ("ExcludedAddressInUse", "warning", EXCLUDED)),
        ([cluster(endpoint=EXCLUDED), machine("a", EXCLUDED)], ("ExcludedAddressInUse", "warning", EXCLUDED)),
    ],
)
def test_a_use_of_what_the_pool_keeps_back_is_one_finding(users, expected):
    twin = changed(STRICT, name="twin")
    assert found(STRICT, *users) == [expected]
    assert [finding for finding in found(STRICT, twin, *users) if finding[0] != "OverlappingPools"] == [expected]


def test_a_use_of_a_global_pools_gateway_is_found_unless_the_namespace_is_pinned_or_shut_out():
    metadata = {"namespace": "", "labels": {"ipam.moorage.dev/network": "lab"}}
    shared = pool(addresses=[ADDRESS], gateway=GATEWAY, metadata=metadata) | {"kind": "GlobalInClusterIPPool"}
    closed = changed(shared, annotations={"ipam.moorage.dev/allowed-namespaces": "team=b"})
    assert found(shared, machine("a", GATEWAY)) == [("GatewayInUse", "error", GATEWAY)]
    assert found(shared, machine("a", GATEWAY), pinned("site-a", "far")) == []
    assert found(closed, machine("a", GATEWAY), namespace_with("site-a", {"team": "a"})) == []


def test_a_use_in_a_carved_out_pool_is_judged_by_that_pool():
    carved = served(pool("carved", [EXCLUDED]))
    assert found(STRICT, carved, machine("a", EXCLUDED)) == [("InUseWithoutClaim", "warning", EXCLUDED)]
    vm = machine("a", EXCLUDED)
    assert found(STRICT, carved, vm, *bound("a", carved, EXCLUDED, [vm])) == []


@pytest.mark.parametrize(
    ("spec", "severity", "words"),
    [
        ({"gateway": ADDRESS}, "error", "the gateway of IPPool site-a/metal"),
        ({"preAllocations": {"db": ADDRESS}}, "warning", "pre-allocated by IPPool site-a/metal"),
    ],
)
def test_a_claim_that_has_what_a_neighbour_keeps_back(spec, severity, words):
    objects = [STRICT, ip_pool("metal", **spec), *given("node", ADDRESS)]
    (finding,) = [finding for finding in findings(*objects) if finding["code"] == "OutOfRange"]
    assert (finding["severity"], words in finding["message"]) == (severity, True)
    assert not finding["fix"].startswith("Replace")


def test_who_map_and_pools_show_what_a_neighbour_keeps_back():
    objects = [STRICT, ip_pool("metal", gateway="10.0.0.11", preAllocations={"db": ADDRESS})]

    def states(address):
        return {entry["name"]: entry["state"] for entry in on(objects, "who", address, read=as_json)["pools"]}

    assert states(ADDRESS) == {"pool": "pre-allocated", "metal": "pre-allocated"}
    assert states("10.0.0.11") == {"pool": "gateway", "metal": "gateway"}
    assert states(EXCLUDED) == {"pool": "excluded", "metal": "excluded by another pool"}
    assert [usage["free"] for usage in on(objects, "pools", read=as_json)["pools"]] == [87, 87]
    assert "x" in on(objects, "map", "metal").stdout.split("10.0.0.32")[1].splitlines()[0]


def test_an_address_that_is_pre_allocated_twice_or_is_a_gateway():
    one = ip_pool("one", preAllocations={"a": ADDRESS})
    for other in (ip_pool("two", preAllocations={"b": ADDRESS}), ip_pool("two", gateway=ADDRESS)):
        assert ("PreAllocationConflict", "warning", ADDRESS) in found(one, other)
    assert [code for code, *_ in found(one, served(pool(excludedAddresses=[ADDRESS])))] == ["OverlappingPools"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"gateway": "10.0.0.254"}, "has the gateway 10.0.0.1, but had 10.0.0.254 when it gave 10.0.0.10, 10.0.0.11"),
        ({"gateway": None}, "has the gateway 10.0.0.1, but had none"),
        ({"prefix": 25}, "has the prefix 24, but had 25"),
    ],
)
def test_a_pool_whose_settings_changed_under_bound_claims_is_one_warning(settings, words):
    current = given("c", "10.0.0.12", gateway="::ffff:10.0.0.1")
    (finding,) = findings(STRICT, *given("a", ADDRESS, **settings), *given("b", "10.0.0.11", **settings), *current)
    assert (finding["code"], finding["severity"]) == ("PoolSettingsChanged", "warning")
    assert words in finding["message"]


@pytest.mark.parametrize("former", ["10.0.0.254", "10.0.0.99"], ids=["outside the range", "inside it"])
def test_a_use_of_a_gateway_that_bound_addresses_still_have(former):
    objects = [STRICT, *given("a", ADDRESS, gateway=former), machine("x", former)]
    assert found(*objects) == [("GatewayInUse", "error", former), ("PoolSettingsChanged", "warning", ADDRESS)]
    assert "still the gateway of addresses from InClusterIPPool site-a/pool" in findings(*objects)[0]["message"]
    far = [machine("x", former, metadata={"namespace": "site-b"}), pinned("site-b", "b")]
    assert "GatewayInUse" not in [code for code, *_ in found(*objects[:-1], *far)]


@pytest.mark.parametrize(("kind", "port"), [("RKE2ControlPlane", 443), ("TalosControlPlane", 8443)])
@pytest.mark.parametrize(
    "own",
    [machine("own", ADDRESS, of="a"), machine("own", "10.9.0.4", of="a", metadata=CONTROL_PLANE)],
    ids=["reports the endpoint", "is a control plane"],
)
def test_a_cluster_is_not_hosted_if_its_own_machine_shows_otherwise(kind, port, own):
    objects = [POOL, *node("worker", ADDRESS), hosted("a", port, kind=kind)]
    assert found(*objects) == []
    assert found(*objects, own) == [("DuplicateAddress", "error", ADDRESS)]


def test_control_plane_machines_behind_a_node_port_share_its_address_unless_they_report_it():
    objects = [POOL, *node("worker", ADDRESS), hosted("a", 31443, kind="KubeadmControlPlane")]
    assert found(*objects, machine("vm", "10.9.0.4", of="a", metadata=CONTROL_PLANE)) == []
    assert found(*objects, machine("vm", ADDRESS, of="a")) == [("DuplicateAddress", "error", ADDRESS)]


def test_two_endpoints_that_are_not_shared_clash_on_any_port():
    host = "10.0.0.5"
    one, other = (hosted(name, port, host, "KubeadmControlPlane") for name, port in (("a", 6443), ("b", 8443)))
    assert found(POOL, one, other, machine("own", host, of="a")) == [("DuplicateAddress", "error", host)]
    assert found(POOL, one, other) == [("DuplicateAddress", "warning", host)]
    assert findings(POOL, one, other)[0]["fix"].startswith("Nothing, if one load balancer")
    assert found(POOL, one, hosted("b", 8443, host)) == []


@pytest.mark.parametrize(
    "tenants",
    [
        pytest.param([hosted("a", 31443), hosted("b", 31444)], id="node ports"),
        pytest.param([hosted("a", 31443, kind="KubeadmControlPlane")], id="a node port of virtual machines"),
        pytest.param([hosted("a", 443, kind="ExampleControlPlane", within="site-b")], id="an ingress"),
        pytest.param([hosted("a", 6443, kind="K0smotronControlPlane")], id="the usual port"),
    ],
)
@pytest.mark.parametrize("holder", [node("worker", ADDRESS), claim_of("edge")], ids=["node", "ingress"])
def test_a_hosted_control_plane_shares_an_address_by_port(tenants, holder):
    objects = [POOL, *holder, *tenants]
    assert found(*objects) == []
    assert on(objects, "who", ADDRESS).exit_code == 0


@pytest.mark.parametrize("port", ["${PORT}", None, 0])
def test_an_endpoint_with_no_readable_port_has_the_usual_one(port):
    edge = hosted("a", port, kind="ExampleControlPlane")
    assert found(POOL, edge, *node("worker", ADDRESS)) == [("DuplicateAddress", "error", ADDRESS)]


def test_the_node_that_announces_a_hosted_control_planes_own_address_is_no_duplicate():
    assert found(POOL, hosted("a", 6443), *claim_of("a"), *node("worker", "10.0.0.11", ADDRESS)) == []


@pytest.mark.parametrize(
    "objects",
    [
        pytest.param([*node("worker", ADDRESS), hosted("a", 31443), hosted("b", 31443)], id="on a node"),
        pytest.param([hosted("a", 6443), cluster(endpoint=ADDRESS), *claim_of("edge")], id="on a claimed endpoint"),
        pytest.param(
            [hosted("a", 6443), cluster(), *node("first", ADDRESS, metadata=CONTROL_PLANE)], id="on an API server"
        ),
        pytest.param([hosted("edge", 6443), *node("worker", ADDRESS)], id="on its own worker"),
    ],
)
def test_the_same_address_and_port_twice_is_a_duplicate(objects):
    assert found(POOL, *objects) == [("DuplicateAddress", "error", ADDRESS)]
    assert on([POOL, *objects], "who", ADDRESS).exit_code == 1
    assert "duplicate" in [drawn["state"] for drawn in on([POOL, *objects], "map", "pool", read=as_json)["ranges"]]


def test_one_endpoint_outside_the_range_is_a_duplicate_only_within_a_network():
    twins = [POOL, cluster("a", "10.0.0.5"), cluster("b", "10.0.0.5", "site-b")]
    assert found(*twins) == [("DuplicateAddress", "error", "10.0.0.5")]
    assert found(*twins, pinned("site-b", "b")) == []
    assert found(*twins, changed(POOL, namespace="site-b", labels={"ipam.moorage.dev/network": "b"})) == []
    private = [cluster("a", "10.6.0.5"), cluster("b", "10.6.0.5")]
    assert found(POOL, *private) == [("DuplicateAddress", "warning", "10.6.0.5")]


def test_advice_on_a_duplicate_spares_the_machine_that_may_be_healthy():
    (passing,) = findings(POOL, *node("a", ADDRESS, metadata=GOING), machine("b", ADDRESS))
    assert passing["fix"].startswith("Delete nothing more")
    (far,) = findings(POOL, *node("a", ADDRESS), machine("b", ADDRESS, metadata={"namespace": "site-b"}))
    assert far["fix"].startswith("If namespace site-b is another site")
    twin = changed(POOL, name="twin")
    overlap = findings(POOL, twin, *bound("a", POOL, ADDRESS), *bound("b", twin, ADDRESS))[0]["fix"]
    assert overlap.index("separate networks") < overlap.index("separate their ranges") < overlap.index("replace all")
