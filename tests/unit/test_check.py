"""moorage check."""

from pathlib import Path

import pytest
import yaml

from tests.contract import test_field_pools, test_metal3_field_pools
from tests.support.saved import IPAM, as_json, run

ROOT = Path(__file__).parents[2]
FORMER, METAL3 = f"{IPAM}/v1alpha1", "ipam.metal3.io/v1alpha1"


def manifest(spec, kind="InClusterIPPool", version=f"{IPAM}/v1alpha2", **metadata):
    return yaml.safe_dump(
        {"apiVersion": version, "kind": kind, "metadata": {"name": "pool", **metadata}, "spec": spec}, sort_keys=False
    )


def verdict(text):
    (found,) = as_json("check", "-", stdin=text)["manifests"]
    return found


def faults(text, grade="errors"):
    """Each message, with the line that it points at."""
    return [(text.splitlines()[each["line"] - 1].strip(), each["message"]) for each in verdict(text)[grade]]


@pytest.mark.parametrize("case", test_field_pools.ACCEPTED)
def test_it_foretells_what_the_operator_gives_from_an_in_cluster_pool(case):
    kind, spec, size, first, warning = test_field_pools.ACCEPTED[case]
    found = verdict(manifest(spec, kind))
    assert (found["errors"], found["size"], found["first"][: len(first)]) == ([], size, first)
    assert warning in "; ".join(each["message"] for each in found["warnings"])


@pytest.mark.parametrize("case", test_metal3_field_pools.ACCEPTED)
def test_it_foretells_what_the_operator_gives_from_a_metal3_pool(case):
    spec, size, first, _ = test_metal3_field_pools.ACCEPTED[case]
    found = verdict(manifest({"namePrefix": "pool", **spec}, "IPPool", METAL3))
    assert (found["errors"], found["size"], found["first"]) == ([], size, [each.partition("/")[0] for each in first])


@pytest.mark.parametrize("case", test_metal3_field_pools.INVALID)
def test_it_refuses_the_metal3_pools_that_the_operator_does(case):
    spec, causes = test_metal3_field_pools.INVALID[case]
    said = " ".join(message for _, message in faults(manifest({"namePrefix": "pool", **spec}, "IPPool", METAL3)))
    assert [cause for cause in causes if cause not in said] == []


@pytest.mark.parametrize(
    ("spec", "size", "first", "warnings"),
    [
        (
            {"subnet": "10.8.0.0/24", "gateway": "10.8.0.1", "start": "10.8.0.52", "end": "10.8.0.80"},
            29,
            "10.8.0.52",
            0,
        ),
        ({"start": "10.8.1.10", "end": "10.8.1.14", "prefix": 24, "gateway": "10.8.0.1"}, 5, "10.8.1.10", 1),
        ({"subnet": "10.8.2.0/24"}, 254, "10.8.2.1", 0),
    ],
)
def test_a_pool_at_v1alpha1_is_converted(spec, size, first, warnings):
    found = verdict(manifest(spec, version=FORMER))
    assert (found["errors"], found["size"], found["first"][0], len(found["warnings"])) == ([], size, first, warnings)


NETBOX = {"credentialsRef": {"name": "a"}, "prefix": "10.0.0.0/24"}
VALID = {"addresses": ["10.0.0.0/24"], "prefix": 24}
BAD_GATEWAY = {
    "pools": [{"subnet": "2001:db8::/96"}, {"start": "2001:db8:1::1", "gateway": "12001:db8::1"}],
    "prefix": 96,
}
ENTRY = {"name": "lan", "poolRef": {"apiGroup": IPAM, "kind": "InClusterIPPool", "name": "pool"}}
OWN = "ipam.moorage.dev/v1alpha1"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (manifest(VALID | {"excludeAddresses": []}), "excludeAddresses: []", "did you mean excludedAddresses?"),
        (manifest({"first": "10.0.0.2", "prefix": 24}, version=FORMER), "first: 10.0.0.2", "spec.first: unknown field"),
        (manifest({"pools": []}, "GlobalInClusterIPPool", FORMER), "pools: []", "spec.pools: unknown field"),
        (manifest({"start": "10.0.0.2"}, version=FORMER), "start: 10.0.0.2", "give both start and end"),
        (manifest(VALID | {"addresses": ["10.0.0.1", "10.0.0.300"]}), "- 10.0.0.300", "is not an IP address"),
        (manifest(VALID | {"prefix": "24"}), "prefix: '24'", "take the quotes off"),
        (manifest(VALID | {"prefix": 129}), "prefix: 129", "at most 128"),
        (
            manifest(VALID, annotations={"ipam.moorage.dev/reuse-delay": "soon"}),
            "ipam.moorage.dev/reuse-delay: soon",
            "duration",
        ),
        (manifest(VALID, name="My_Pool"), "name: My_Pool", "metadata.name"),
        (manifest(VALID, "InClusterIpPool"), "kind: InClusterIpPool", "did you mean InClusterIPPool?"),
        (manifest(VALID).replace("kind: I", "kind: \uff29"), "kind: \uff29nClusterIPPool", "must be ASCII"),
        (manifest(VALID, version=f"{IPAM}/v1beta1"), f"apiVersion: {IPAM}/v1beta1", "v1alpha2"),
        (manifest(BAD_GATEWAY, "IPPool", METAL3), "gateway: 12001:db8::1", "is not an IP address"),
        (manifest(BAD_GATEWAY, "IPPool", METAL3), "spec:", "spec.namePrefix: it is required"),
        (
            manifest({"pools": [], "namePrefix": "a", "preAllocations": {"a b": "x"}}, "IPPool", METAL3),
            "a b: x",
            "not an IP",
        ),
        (
            manifest({"credentialsRef": {"name": "a"}, "prefix": "10.0.0/24"}, "NetBoxPool", OWN),
            "prefix: 10.0.0/24",
            "CIDR",
        ),
        (manifest(NETBOX | {"excludedAddresses": ["fd00::1"]}, "NetBoxPool", OWN), "- fd00::1", "IP version"),
        (manifest(NETBOX | {"excludedAddresses": ["dhcp"]}, "NetBoxPool", OWN), "- dhcp", "not an IP"),
        (manifest(NETBOX | {"subnetPrefixLength": 25}, "NetBoxPool", OWN), "subnetPrefixLength: 25", "one /25"),
        (manifest(NETBOX | {"customFields": {"a b": 1}}, "NetBoxPool", OWN), "customFields:", "custom field"),
        (
            manifest({"addresses": [ENTRY | {"name": "a"}, ENTRY, dict(ENTRY)]}, "AddressSet", OWN),
            "- name: lan",
            "twice",
        ),
        (manifest(VALID).replace("  prefix", "\tprefix"), "prefix: 24", "indent with spaces"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_each_error_has_its_line(text, line, cause):
    assert [at for at, message in faults(text) if cause in message] == [line]
    assert run("check", "-", stdin=text).exit_code == 1


def test_a_pool_kind_that_is_nearly_one_of_ours_draws_a_warning():
    def warnings(**reference):
        entry = ENTRY | {"poolRef": ENTRY["poolRef"] | reference}
        return faults(manifest({"addresses": [entry]}, "AddressSet", OWN), "warnings")

    ((line, message),) = warnings(kind="NetboxPool")
    assert (line, message.partition("; ")[2]) == (
        "poolRef:",
        "did you mean apiGroup ipam.moorage.dev and kind NetBoxPool?",
    )
    assert warnings(kind="InfobloxIPPool") == []


def test_files_are_checked_together_and_other_kinds_are_passed_over(tmp_path):
    calico = manifest({"cidr": "10.0.0.0/16"}, "IPPool", "crd.projectcalico.org/v1")
    (tmp_path / "a.yaml").write_text(f"{calico}---\n{manifest(VALID)}", encoding="utf-16")
    (tmp_path / "b.yaml").write_text(manifest(VALID, name="twin"))
    result = run("check", tmp_path)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "2 manifests, 0 errors, 1 warning.")
    assert f"{tmp_path}/a.yaml:8: ok: InClusterIPPool pool: 254 addresses; first 10.0.0.1" in result.stdout
    assert f"{tmp_path}/b.yaml:5: warning: InClusterIPPool twin: spec: it shares 10.0.0.1" in result.stdout


def test_pools_overlap_only_within_the_network_that_their_namespaces_pin():
    pools = [manifest({"addresses": ["10.0.0.10"], "prefix": 24}, namespace=name) for name in "ab"]
    pinned = "{apiVersion: v1, kind: Namespace, metadata: {name: b, labels: {ipam.moorage.dev/network: b}}}\n"

    def warnings(*texts):
        return [each["warnings"] for each in as_json("check", "-", stdin="---\n".join(texts))["manifests"]]

    assert "it shares 10.0.0.10" in warnings(*pools)[1][0]["message"]
    assert warnings(*pools, pinned) == [[], []]


@pytest.mark.parametrize("name", ["node-0", "it's", "a: b", "a]b"])
def test_an_error_is_on_the_line_of_its_field_whatever_the_key(name):
    spec = {"namePrefix": "p", "prefix": 24, "pools": [{"subnet": "10.0.0.0/24"}]}
    spec["preAllocations"] = {"first": "10.0.0.5", name: "10.9.9.9"}
    ((line, message),) = faults(manifest(spec, "IPPool", METAL3))
    assert (yaml.safe_load(line), message.endswith("is out of range")) == ({name: "10.9.9.9"}, True)


PARENT = {"apiGroup": "ipam.moorage.dev", "kind": "RemotePool", "namespace": "moorage-system", "name": "hub"}


@pytest.mark.parametrize(
    ("spec", "line", "cause"),
    [
        ({"from": PARENT, "prefixLength": 28, "spare": 8, "shares": ["10.0.0.16/28"]}, None, None),
        ({"range": "10.0.0.0/33"}, "range: 10.0.0.0/33", "not a CIDR"),
        ({"shares": ["10.0.1.0/28"]}, "- 10.0.1.0/28", "outside the range"),
        ({"spare": 8}, "spare: 8", "no effect without spec.from"),
        ({"from": PARENT, "spare": 256}, "spare: 256", "only 256 addresses"),
        ({"from": PARENT, "prefixLength": 32}, "prefixLength: 32", "at least two addresses"),
        ({"from": PARENT, "prefixLength": 23}, "prefixLength: 23", "larger than the range"),
        ({"from": PARENT, "range": "10.0.0.0/24,fd00::/64"}, "range: 10.0.0.0/24,fd00::/64", "cannot mix"),
        ({"from": PARENT | {"apiGroup": IPAM, "kind": "InClusterIPPool"}}, "from:", "on an outside system"),
        ({"from": PARENT | {"kind": "Remotepool"}}, "kind: Remotepool", "RemotePool"),
    ],
)
def test_a_shared_range_is_checked(spec, line, cause):
    found = faults(manifest({"range": "10.0.0.0/24"} | spec, "SharedRange", "ipam.moorage.dev/v1alpha1"))
    assert [at for at, message in found if cause in message] == ([line] if line else [])
    assert len(found) == (1 if line else 0)
