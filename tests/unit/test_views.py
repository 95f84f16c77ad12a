"""pools, map and who."""

import json
import random

import pytest

from moorage.base.failure import Failure
from tests.support.saved import IPAM, as_json, bound, changed, cluster, leak, machine, on, pinned, pool, saved, served

POOL = pool(
    addresses=["10.0.0.0/25", "10.0.0.192/26"],
    gateway="10.0.0.1",
    metadata={"annotations": {"ipam.moorage.dev/draining": "10.0.0.224/27"}},
)
TWIN = pool("twin", ["10.0.0.64/30"])
CLUSTER = saved("cluster.x-k8s.io/v1beta2", "Cluster", "edge")
MACHINE = saved("cluster.x-k8s.io/v1beta2", "Machine", "worker-1", [CLUSTER], spec={"clusterName": "edge"})
VM = saved("infrastructure.cluster.x-k8s.io/v1beta1", "VSphereVM", "vm-1", [MACHINE])
OBJECTS = [
    *(POOL, TWIN, CLUSTER, MACHINE, VM),
    *bound("node", POOL, "10.0.0.2", [VM]),
    *bound("one", POOL, "10.0.0.3"),
    *bound("two", POOL, "10.0.0.3"),
    *bound("theirs", TWIN, "10.0.0.64"),
    leak("leak", POOL, "10.0.0.4"),
]


def test_pools_shows_the_use_of_each():
    header, first, *_ = (line.split() for line in on(OBJECTS, "pools").stdout.splitlines())
    assert header[-6:] == ["TOTAL", "USED", "HELD", "FREE", "WAITING", "LARGEST"]
    assert first[-8:] == ["[#...................]", "2%", "189", "3", "1", "154", "0", "/27"]
    assert on(OBJECTS, "pools", read=as_json)["pools"][1].items() >= {"name": "twin", "used": 1, "free": 3}.items()


def test_the_map_of_a_slash_24_tells_every_state_apart_without_colour():
    lines = on(OBJECTS, "map", "pool").stdout.splitlines()
    assert lines[2:10] == [
        "10.0.0.0    -G#!L... ........ ........ ........",
        "10.0.0.32   ........ ........ ........ ........",
        "10.0.0.64   o....... ........ ........ ........",
        "10.0.0.96   ........ ........ ........ ........",
        "...         not handed out",
        "10.0.0.192  ........ ........ ........ ........",
        "10.0.0.224  dddddddd dddddddd dddddddd ddddddd-",
        "",
    ]
    assert ". free 154" in lines[10]
    assert on(OBJECTS, "map", "pool", read=as_json)["ranges"][3] == {
        "first": "10.0.0.4",
        "last": "10.0.0.4",
        "state": "leaked",
    }


def test_the_map_of_a_slash_64_leaves_out_what_is_free_and_zooms_out_when_use_is_scattered():
    wide, dice = pool("wide", ["2001:db8::/64"], 64), random.Random(1)
    packed = on([wide, *bound("a", wide, "2001:db8::1"), *bound("b", wide, "2001:db8::2")], "map", "wide").stdout
    assert "2001:db8::" in packed
    assert "-##....." in packed
    assert "1.8e19 free" in packed
    scattered = [
        each for n in range(500) for each in bound(f"n{n}", wide, f"2001:db8::{dice.getrandbits(16):x}:0:0:{n:x}")
    ]
    lines = on([wide, *scattered], "map", "wide").stdout.splitlines()
    assert (len(lines) < 60, max(map(len, lines)) <= 80, "+" in lines[5]) == (True, True, True)
    assert "Each mark is a /74" in lines[-1]


def test_the_map_of_a_prefix_pool_has_one_mark_for_each_block():
    blocks = saved(f"{IPAM}/v1alpha2", "InClusterPrefixPool", "blocks", spec={"prefixes": ["2001:db8::/60"]})
    assert (
        "2001:db8::  .#...... ........ -------- --------"
        in on([blocks, *bound("a", blocks, "2001:db8:0:1::")], "map", "blocks").stdout
    )


def test_a_pool_that_is_missing_or_ambiguous_is_named():
    namesake = POOL | {"metadata": POOL["metadata"] | {"namespace": "site-b"}}
    for name, cause in (("typo", "no pool"), ("pool", "give -n")):
        with pytest.raises(Failure, match=cause):
            on([POOL, namesake], "map", name)
    assert "site-b/pool" in on([POOL, namesake], "map", "inclusterippool/pool", "-n", "site-b").stdout


def test_who_follows_the_owners_to_the_machine_and_cluster():
    (holder,) = on(OBJECTS, "who", "::ffff:10.0.0.2", read=as_json)["holders"]
    assert (holder["state"], holder["machine"], holder["cluster"]) == ("Bound", "worker-1", "edge")
    assert (
        "IPAddress node < IPAddressClaim node < VSphereVM vm-1 < Machine worker-1"
        in on(OBJECTS, "who", "10.0.0.2/24").stdout
    )


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("10.0.0.3", 1, "IPAddressClaim two"),
        ("10.0.0.4", 0, "Leaked"),
        ("10.0.0.1", 0, "gateway"),
        ("10.9.9.9", 0, "no pool here"),
    ],
)
def test_who_says_what_else_an_address_can_be(address, status, said):
    result = on(OBJECTS, "who", address)
    assert (result.exit_code, said in result.stdout) == (status, True)


def free_and_drawn(objects):
    (counts,) = [each for each in on(objects, "pools", read=as_json)["pools"] if each["name"] == "small"]
    return counts["free"], counts["unclaimed"], on(objects, "map", "small").stdout.splitlines()[2].split()[1]


SMALL = pool("small", ["10.0.0.1-10.0.0.7"])


def test_an_address_in_use_without_a_claim_is_not_free_is_drawn_and_has_a_holder():
    nodes = [machine("first", "10.0.0.1", "10.0.0.2"), machine("metal", "10.0.0.3", kind="Metal3Machine")]
    objects = [SMALL, cluster(endpoint="10.0.0.1"), *nodes, leak("old", SMALL, "10.0.0.2")]
    assert free_and_drawn(objects) == (5, 2, "-UU.....")
    assert "In use without a claim, and so not free: 2 in" in on(objects, "pools").stdout
    found = on(objects, "who", "10.0.0.1", read=as_json)
    assert [(each["state"], each["cluster"]) for each in found["holders"]] == [("InUseWithoutClaim", "edge")]
    assert [each["name"] for each in found["usedBy"]] == ["edge", "first"]
    holders = on(objects, "who", "10.0.0.2", read=as_json)["holders"]
    assert [(each["state"], each["machine"]) for each in holders] == [
        ("Unclaimed", None),
        ("InUseWithoutClaim", "first"),
    ]
    assert [on(objects, "who", f"10.0.0.{number}").exit_code for number in (1, 2)] == [0, 0]


def test_a_use_that_the_allocator_does_not_count_stays_free_and_who_still_names_it():
    objects = [SMALL, cluster("far", "10.0.0.1", "site-b"), pinned("site-b", "b")]
    assert free_and_drawn(objects) == (7, 0, "-.......")
    assert "the endpoint of Cluster site-b/far" in on(objects, "who", "10.0.0.1").stdout


def test_a_claim_whose_address_a_stranger_uses_has_two_holders():
    objects = [SMALL, *bound("node", SMALL, "10.0.0.1", [VM]), VM, MACHINE, machine("stranger", "10.0.0.1")]
    assert free_and_drawn(objects) == (6, 0, "-!......")
    assert on(objects, "who", "10.0.0.1").exit_code == 1


def test_what_only_a_binding_or_another_providers_address_holds_is_not_free():
    ours = served(changed(SMALL, labels={"ipam.moorage.dev/network": "lab"}), "lab")
    claim, _ = bound("node", ours, "10.0.0.1")
    assignment = {"addressName": "node", "address": "10.0.0.1", "prefix": 24}
    binding = {"claim": "site-a/node", "pool": "InClusterIPPool/small", "network": "lab", "assignment": assignment}
    pending = changed(claim, annotations={"ipam.moorage.dev/binding": json.dumps(binding)}) | {"status": {}}
    foreign = saved("ipam.example.com/v1", "ExamplePool", "theirs", spec={"prefix": 24})
    far = [changed(each, namespace="site-b") for each in bound("far", foreign, "10.0.0.3")]
    objects = [ours, pending, *bound("near", foreign, "10.0.0.2"), *far]
    assert free_and_drawn(objects) == (5, 0, "-#o.....")
    assert [each["state"] for each in on(objects, "who", "10.0.0.1", read=as_json)["holders"]] == ["Pending"]


def test_who_gives_each_of_several_owners_a_chain_of_its_own():
    group = "infrastructure.cluster.x-k8s.io/v1beta1"
    metal = saved(group, "Metal3Machine", "metal", [MACHINE])
    request = saved(group, "Metal3DataClaim", "request", [metal])
    data = saved(group, "Metal3Data", "data", [request, saved(group, "Metal3DataTemplate", "workers"), metal])
    objects = [SMALL, CLUSTER, MACHINE, metal, request, data, *bound("node", SMALL, "10.0.0.1", [data])]
    assert [line.strip() for line in on(objects, "who", "10.0.0.1").stdout.splitlines()[4:]] == [
        "Through    IPAddress node < IPAddressClaim node < Metal3Data data < Metal3DataClaim request"
        " < Metal3Machine metal < Machine worker-1 < Cluster edge",
        "Also       Metal3Data data < Metal3DataTemplate workers",
        "Also       Metal3Data data < Metal3Machine metal",
    ]


def test_colour_is_for_a_terminal_that_wants_it(monkeypatch):
    assert "\x1b" not in on(OBJECTS, "map", "pool").stdout
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[36m#" in on(OBJECTS, "map", "pool").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[3" not in on(OBJECTS, "map", "pool").stdout
