"""Shares, SharedRanges and moved addresses in one cluster's saved objects."""

import pytest

from tests.doctor.test_in_use import found
from tests.support.saved import (
    OWN,
    as_json,
    block,
    bound,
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
