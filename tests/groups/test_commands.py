"""`check`, `doctor`, `pools` and `who` know pool groups."""

import json

import pytest
import yaml

from tests.support.groups import GROUP, member, reference
from tests.support.saved import as_json, bound, pool, run, saved
from tests.support.tester import KEY

POOLS = [pool("a", ["10.0.1.10-10.0.1.19"]), pool("b", ["10.0.2.10-10.0.2.19"])]
NETBOX = {"apiVersion": "ipam.moorage.dev/v1alpha1", "kind": "NetBoxPool", "metadata": {"name": "spare"}}


def group(*members):
    return saved("ipam.moorage.dev/v1alpha1", GROUP, "racks", spec={"pools": list(members)})


def through_the_group(name, source, address):
    made = bound(name, source, address)
    for each in made:
        each["spec"]["poolRef"] = reference(group())
        note = {"claim": f"site-a/{name}", "pool": reference(source)}
        each["metadata"]["annotations"] = {KEY + "member": json.dumps(note)}
    return made


def text_of(*objects):
    return yaml.safe_dump_all(json.loads(json.dumps(objects)))


SITE = text_of(*POOLS, group(*map(member, POOLS)), *through_the_group("node", POOLS[1], "10.0.2.10"))


@pytest.mark.parametrize(
    ("members", "grade", "said"),
    [
        ([], "errors", "spec.pools"),
        ([member(group())], "errors", "a group cannot be a member"),
        ([member(POOLS[0] | {"kind": "InClusterIpPool"})], "errors", "and kind InClusterIPPool?"),
        ([member(POOLS[0]) | {"failuredomain": "a"}], "errors", "did you mean failureDomain?"),
        (
            [member(POOLS[0]) | {"selector": {"matchExpressions": [{"key": "a", "operator": "In"}]}}],
            "errors",
            "In needs",
        ),
        ([member(NETBOX), member(POOLS[0], "a")], "warnings", "spec.pools[1]: it is never used"),
    ],
)
def test_check_names_what_is_wrong_with_a_group(members, grade, said):
    (found,) = as_json("check", "-", stdin=text_of(group(*members)))["manifests"]
    assert said in found[grade][0]["message"]


def test_check_passes_a_group_whose_outside_member_is_for_one_rack():
    (found,) = as_json("check", "-", stdin=text_of(group(member(NETBOX, "a"), member(POOLS[0]))))["manifests"]
    assert (found["errors"], found["warnings"]) == ([], [])


def test_pools_counts_an_address_in_its_member_and_lists_the_group():
    found = as_json("pools", "--from", "-", stdin=SITE)
    assert [(each["name"], each["used"]) for each in found["pools"]] == [("a", 0), ("b", 1)]
    assert [(each["name"], each["used"], each["free"]) for each in found["groups"][0]["members"]] == [
        ("a", 0, 10),
        ("b", 1, 9),
    ]
    assert "InClusterIPPool/b" in run("pools", "--from", "-", stdin=SITE).stdout


def test_who_names_the_member_and_the_group():
    (holder,) = as_json("who", "10.0.2.10", "--from", "-", stdin=SITE)["holders"]
    assert (holder["pool"]["name"], holder["group"]["name"]) == ("b", "racks")


def findings(text, *flags):
    return [
        (each["code"], each["message"]) for each in as_json("doctor", "--from", "-", *flags, stdin=text)["findings"]
    ]


def test_doctor_finds_a_missing_member_and_a_duplicate_across_a_group():
    assert findings(SITE) == []
    ((code, message),) = findings(text_of(POOLS[0], group(*map(member, POOLS))))
    assert (code, "InClusterIPPool site-a/b" in message) == ("InvalidPool", True)
    twice = SITE + "---\n" + text_of(*bound("direct", POOLS[1], "10.0.2.10"))
    assert [code for code, _ in findings(twice)] == ["DuplicateAddress"]
