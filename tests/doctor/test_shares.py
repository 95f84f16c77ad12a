"""Shares, SharedRanges and moved addresses in one cluster's saved objects."""

import json

import pytest

from tests.doctor.test_in_use import findings, found
from tests.support.saved import (
    CLUSTER_API,
    OWN,
    as_json,
    block,
    bound,
    changed,
    cluster,
    global_pool,
    machine,
    on,
    record,
    saved,
    served,
    share,
    shared_range,
)

LAN = served(global_pool(addresses=["10.0.0.16-10.0.0.79"]))
PARENT = saved(OWN, "NetBoxPool", "parent", spec={"credentialsRef": {"name": "netbox"}, "prefix": "10.0.0.0/24"})
GIVEN = share(LAN, "10.0.0.32/28")
TAKEN = block("moorage-range-1", PARENT | {"spec": {}}, "10.0.0.32/28")
TAKEN = [
    part | {"spec": part["spec"] | {"poolRef": part["spec"]["poolRef"] | {"apiGroup": "ipam.moorage.dev"}}}
    for part in TAKEN
]
EDGE = [LAN, served(PARENT), *TAKEN, shared_range(taken=["10.0.0.32/28"])]


def usage(*objects):
    return next(pool for pool in on(list(objects), "pools", read=as_json)["pools"] if pool["name"] == "lan")


@pytest.mark.parametrize("around", [[LAN, *GIVEN], EDGE], ids=["given", "taken"])
def test_a_share_is_no_finding_with_or_without_claims_inside(around):
    assert found(*around) == []
    assert found(*around, *bound("node", LAN, "10.0.0.33"), *block("pods", LAN, "10.0.0.40/30")) == []


@pytest.mark.parametrize("around", [[LAN, *GIVEN], EDGE], ids=["given", "taken"])
def test_a_share_hides_neither_a_duplicate_nor_a_use_without_a_claim(around):
    twins = [*bound("one", LAN, "10.0.0.33"), *bound("other", LAN, "10.0.0.33")]
    assert found(*around, *twins) == [("DuplicateAddress", "error", "10.0.0.33")]
    assert found(*around, machine("a", "10.0.0.33")) == [("InUseWithoutClaim", "warning", "10.0.0.33")]


def test_a_use_of_what_another_cluster_gives_must_be_excluded_there_too():
    for around, is_theirs in (([LAN, *GIVEN], True), ([LAN, shared_range()], True), (EDGE, False)):
        (finding,) = findings(*around, machine("a", "10.0.0.33"))
        assert ("every cluster" in finding["fix"]) == is_theirs


def test_shares_that_overlap_are_a_duplicate_unless_one_is_given_from_the_other():
    inner = share(LAN, "10.0.0.36/30", to="far")
    assert found(LAN, *GIVEN, *inner) == [("DuplicateAddress", "error", "10.0.0.32/28")]
    assert found(*EDGE, *inner) == []


def test_only_what_this_cluster_may_give_is_free():
    assert usage(LAN, *GIVEN)["free"] == 48
    assert usage(LAN, shared_range())["free"] == 0
    assert usage(LAN, shared_range(network="other"))["free"] == 64
    assert usage(*EDGE, *bound("node", LAN, "10.0.0.33"))["free"] == 15


def test_a_withdrawn_block_is_no_finding():
    withdrawn = record("moorage-share-withdrawn", LAN, "10.0.0.32/28", "Resting", namespace="kube-system")
    assert found(LAN, withdrawn, *bound("node", LAN, "10.0.0.33")) == []


def test_an_address_that_moved_away_is_reported_only_while_something_here_needs_it():
    moved = record("node", LAN, "10.0.0.33", "MovedAway")
    claim, address = bound("node", LAN, "10.0.0.33")
    others = [shared_range(), *bound("other", LAN, "10.0.0.16")]
    assert found(LAN, moved, address, *others) == found(moved, address, *others) == []
    held = [("HeldAddress", "warning", "10.0.0.33")]
    assert found(LAN, moved, address, claim, *others) == held
    assert found(LAN, moved, address, machine("a", "10.0.0.33"), *others) == held


def states(*objects):
    drawn = on(list(objects), "map", "lan", read=as_json)["ranges"]
    return [(part["first"].rpartition(".")[2], part["state"]) for part in drawn]


def test_the_home_shows_which_cluster_has_a_share():
    objects = [LAN, *GIVEN, *bound("back", LAN, "10.0.0.33")]
    assert states(*objects) == [("16", "free"), ("32", "shared"), ("33", "used"), ("34", "shared"), ("48", "free")]
    assert usage(*objects)["shares"] == [{"sharedWith": "edge", "addresses": ["10.0.0.32/28"]}]
    (holder,) = on(objects, "who", "10.0.0.40", read=as_json)["holders"]
    assert (holder["state"], holder["sharedWith"]) == ("GivenShare", "edge")
    assert "Share of   edge" in on(objects, "who", "10.0.0.40").stdout
    assert on(objects, "addresses", "-o", "csv").stdout.splitlines()[1].endswith(",edge,,")
    for command in (["pools"], ["map", "lan"], ["doctor", "-o", "html"]):
        assert "Shared with edge: 10.0.0.32/28." in on(objects, *command).stdout


def test_the_other_cluster_shows_what_it_may_give():
    objects = [*EDGE, *bound("node", LAN, "10.0.0.32")]
    assert states(*objects) == [
        ("16", "another cluster's"),
        ("32", "used"),
        ("33", "free"),
        ("48", "another cluster's"),
    ]
    assert (usage(*objects)["mayGive"], usage(LAN)["mayGive"]) == (["10.0.0.32/28"], None)
    table = on(objects, "pools").stdout
    assert "]   6%" in table
    assert "gives only 10.0.0.32/28 (SharedRange lan)" in table
    assert "It is another management cluster's" in on(objects, "who", "10.0.0.16").stdout


def test_a_full_share_is_mended_by_a_larger_one_and_not_by_a_larger_pool():
    full = [LAN, *bound("one", LAN, "10.0.0.32"), *bound("other", LAN, "10.0.0.33")]
    (finding,) = findings(*full, shared_range(shares=["10.0.0.32/31"]))
    assert (finding["code"], "moorage share lan --size 18 " in finding["fix"]) == ("PoolNearlyFull", True)
    parent = {"apiGroup": "ipam.moorage.dev", "kind": "NetBoxPool", "namespace": "site-a", "name": "parent"}
    assert found(*full, shared_range(taken=["10.0.0.32/31"], **{"from": parent})) == []


def test_an_invalid_shared_range_is_an_error_if_it_closes_the_network():
    assert found(LAN, shared_range("10.0.0.0/42")) == [("InvalidSharedRange", "error", None)]
    assert found(LAN, shared_range(shares=["edge"])) == [("InvalidSharedRange", "warning", None)]


def test_a_taken_share_is_not_freed_while_this_cluster_gives_from_it():
    def fix(*objects):
        (orphan,) = [one for one in findings(LAN, served(PARENT), TAKEN[1], *objects) if one["address"]]
        return orphan["fix"]

    others = bound("other", LAN, "10.0.0.16")
    assert fix(*others, shared_range(taken=["10.0.0.32/28"])).startswith("Do not free it: SharedRange lan")
    assert fix(*others, shared_range()) == "moorage repair frees it"


def test_before_a_move_the_share_has_the_size_that_the_namespaces_rollouts_need():
    stamp = {"network": "default", "uid": LAN["metadata"]["uid"], "origin": {"installation": "here"}}
    objects = [changed(LAN, annotations={"ipam.moorage.dev/stamp": json.dumps(stamp)}), edge := cluster()]
    spec = {"replicas": 3, "rollout": {"strategy": {"rollingUpdate": {"maxSurge": 2}}}}
    objects.append(workers := saved(CLUSTER_API, "MachineDeployment", "workers", [edge], spec=spec))
    for number in range(3):
        objects.append(
            node := machine(f"node-{number}", metadata=saved("", "", f"node-{number}", [workers])["metadata"])
        )
        for nic in range(2):
            objects += bound(f"node-{number}-{nic}", LAN, f"10.0.0.{16 + 2 * number + nic}", [node])

    def of_the_pool(namespace):
        report = on(objects, "doctor", "--before-move", "-n", namespace, read=as_json)
        return [finding for finding in report["findings"] if finding["objects"][0]["name"] == "lan"]

    (finding,) = of_the_pool("site-a")
    assert finding["message"].endswith("Rollouts need 4 free: 4 for MachineDeployment site-a/workers")
    assert finding["fix"].endswith("moorage share lan --size 4 --to-kubeconfig TARGET --apply")
    assert of_the_pool("site-b") == []
