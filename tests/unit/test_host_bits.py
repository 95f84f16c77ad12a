"""A CIDR that is off its boundary keeps its meaning, and draws a warning if that reaches below what is written."""

import json

import msgspec
import pytest

from moorage.api.shares import SharedRange
from moorage.validation.shared_ranges import on_range_write
from tests.support.saved import IPAM, OWN, as_json, pool, saved, shared_range

CIDR, RANGE = "10.0.0.70/28", "10.0.0.64-10.0.0.79 (10.0.0.64/28)"
ROUTES = {"routes": [{"to": CIDR, "via": "10.0.0.1"}], "macAddress": "02:00:00:00:00:01"}
NETBOX = {"credentialsRef": {"name": "a"}, "prefix": "10.0.0.0/24"}
ENTRY = {"name": "a", "poolRef": {"apiGroup": IPAM, "kind": "InClusterIPPool", "name": "a"}, "interface": "eth0"}


def checked(each):
    (found,) = as_json("check", "-", stdin=json.dumps(each))["manifests"]
    assert found["errors"] == []
    return found


def former(**spec):
    return saved(f"{IPAM}/v1alpha1", "InClusterIPPool", "a", spec=spec)


@pytest.mark.parametrize(
    ("each", "field"),
    [
        (pool(addresses=[CIDR]), "spec.addresses[0]"),
        (pool(excludedAddresses=["10.0.0.9", CIDR]), "spec.excludedAddresses[1]"),
        (
            pool(metadata={"annotations": {"ipam.moorage.dev/draining": CIDR}}),
            "annotation ipam.moorage.dev/draining[0]",
        ),
        (former(subnet=CIDR), "spec.subnet"),
        (saved(OWN, "NetBoxPool", "a", spec=NETBOX | {"excludedAddresses": [CIDR]}), "spec.excludedAddresses[0]"),
        (shared_range(f"10.0.1.0/24, {CIDR}"), "spec.range"),
        (shared_range(shares=[CIDR]), "spec.shares[0]"),
        (saved(OWN, "AddressSet", "a", spec={"addresses": [ENTRY | ROUTES]}), "spec.addresses[0].routes[0].to"),
        (
            saved(OWN, "AddressSet", "a", spec={"links": [{"name": "eth0", "dhcp4": True} | ROUTES]}),
            "spec.links[0].routes[0].to",
        ),
    ],
)
def test_the_warning_names_the_real_range(each, field):
    said = f"{field}: '{CIDR}' has host bits set, and stands for {RANGE}"
    assert [warning["message"] for warning in checked(each)["warnings"]] == [said]


def test_so_it_does_for_an_excluded_prefix():
    spec = {"prefixes": ["fd00::/48"], "excludedPrefixes": ["fd00:0:0:5::/60"]}
    (warning,) = checked(saved(f"{IPAM}/v1alpha2", "InClusterPrefixPool", "a", spec=spec))["warnings"]
    assert warning["message"].endswith("fd00::-fd00::f:ffff:ffff:ffff:ffff (fd00::/60)")


def test_the_meaning_stays():
    found = checked(pool(addresses=[CIDR]))
    assert (found["size"], found["first"][0]) == (16, "10.0.0.64")


@pytest.mark.parametrize(
    "each",
    [
        pool(addresses=["10.0.0.1/24"]),
        pool(addresses=[CIDR], excludedAddresses=["10.0.0.64-10.0.0.69"]),
        pool(addresses=["10.0.0.70-10.0.0.99"], excludedAddresses=[CIDR]),
        former(subnet="10.0.0.1/24"),
        former(subnet=CIDR, start="10.0.0.72"),
        saved(
            "ipam.metal3.io/v1alpha1",
            "IPPool",
            "a",
            spec={"namePrefix": "a", "prefix": 24, "pools": [{"subnet": CIDR}]},
        ),
    ],
)
def test_there_is_none_where_nothing_below_the_written_address_is_affected(each):
    assert checked(each)["warnings"] == []


def test_the_webhook_warns_of_a_shared_range():
    decision = on_range_write(None, msgspec.convert(shared_range(CIDR), SharedRange))
    assert (decision.refusal, [RANGE in each for each in decision.warnings]) == (None, [True])
