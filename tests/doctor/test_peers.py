"""Doctor across management clusters, from saved objects."""

import json
import re

import pytest

from moorage.api import keys
from moorage.base import clock
from tests.support.saved import (
    bound,
    changed,
    cluster,
    global_pool,
    listed,
    machine,
    namespace_with,
    pool,
    record,
    run,
    served,
    share,
    shared_range,
)

THEIRS = global_pool(addresses=["10.0.0.16-10.0.0.79"])
LAN = served(THEIRS)
ADDRESS, SHARE = "10.0.0.33", "10.0.0.32/28"
CLOSED = shared_range()
IN_EDGE = {"labels": {keys.CLUSTER_NAME: "edge"}}
MOVED = record("node", LAN, ADDRESS, "MovedAway", annotations={keys.MOVED_AT: "2025-01-01T00:00:00.000000Z"})


def node(name="node", address=ADDRESS, source=LAN, allocated_to=None):
    """A claim of the Cluster edge, and its address. With `allocated_to`, Moorage bound it."""
    claim, published = bound(name, source, address)
    binding = {"claim": f"site-a/{name}", "pool": f"{source['kind']}/lan", "network": "default"}
    binding |= {"assignment": {"addressName": name, "address": address, "prefix": 24}, "allocatedTo": allocated_to}
    annotations = {keys.BINDING: json.dumps(binding)} if allocated_to else {}
    return [changed(claim, annotations=annotations, **IN_EDGE), published]


def paused():
    return cluster() | {"spec": {"paused": True}}


def in_network(source, network):
    return served(changed(source, labels={keys.NETWORK: network}), network)


@pytest.fixture
def doctor(tmp_path, monkeypatch):
    """Run doctor on the first cluster, with the others as peers. Each gets UIDs of its own."""
    monkeypatch.chdir(tmp_path)

    def examine(*flags, **clusters):
        for name, objects in clusters.items():
            text = re.sub(r'(uid\\?": \\?")', rf"\1{name}-", json.dumps(listed(objects)))
            system = changed(namespace_with("kube-system", {}), uid=name)
            (tmp_path / name).write_text(f"{text}\n---\n{json.dumps(system)}")
        own, *others = clusters
        peers = [f"--peer-from={name}" for name in others]
        return json.loads(run("doctor", "--from", own, *peers, *flags, "-o", "json").stdout)

    return examine


def codes(report):
    return sorted(finding["code"] for finding in report["findings"])


def only(report, code):
    (finding,) = [finding for finding in report["findings"] if finding["code"] == code]
    return finding


def test_a_home_with_shares_and_moved_addresses_has_no_finding_from_either_side(doctor):
    home = [LAN, *share(LAN, SHARE), *share(LAN, "10.0.0.48/28", to="far"), *node("own", "10.0.0.17")]
    home += [record("came", LAN, "10.0.0.16", "MovedAway"), record("back", LAN, "10.0.0.18", "MovedAway")]
    edge = [LAN, shared_range(shares=[SHARE], reusable=["10.0.0.18"]), *node(), *node("came", "10.0.0.16")]
    far = [LAN, shared_range(shares=["10.0.0.48/28"])]
    report = doctor(home=home, edge=edge, far=far)
    assert (report["findings"], report["peers"]) == ([], ["edge", "far"])
    assert doctor(edge=edge, far=far, home=home)["findings"] == []


def test_a_pool_that_is_open_in_two_clusters_shows_what_both_have_and_may_give(doctor):
    report = doctor(one=[LAN, *node("a"), *node("b", "10.0.0.40")], other=[LAN, *node("c")])
    assert codes(report) == ["DuplicateAcrossClusters", "OfferedByAnotherCluster", "RangeOpenTwice"]
    assert "site-a/a in this cluster, and IPAddressClaim site-a/c in peer other" in report["findings"][0]["message"]
    assert only(report, "OfferedByAnotherCluster")["address"] == "10.0.0.40"
    both = only(report, "RangeOpenTwice")
    assert "10.0.0.16-10.0.0.32, 10.0.0.34-10.0.0.39, 10.0.0.41-10.0.0.79" in both["message"]
    assert "moorage share lan --size 16 --to-kubeconfig" in both["fix"]
    assert both["fix"].startswith("If they are separate sites")


def test_another_provider_honours_no_shared_range_and_is_told_no_share_command(doctor):
    both = only(doctor(one=[LAN], other=[THEIRS, CLOSED]), "RangeOpenTwice")
    assert "moorage share" not in both["fix"]


@pytest.mark.parametrize("user", [cluster(endpoint=ADDRESS), machine("vm", ADDRESS)], ids=["endpoint", "machine"])
def test_a_use_in_a_cluster_with_no_pool_counts(doctor, user):
    assert codes(doctor(one=[LAN], other=[user])) == ["OfferedByAnotherCluster"]
    assert codes(doctor(one=[LAN, *node()], other=[user])) == ["DuplicateAcrossClusters"]
    assert codes(doctor(one=[LAN, *bound("reserved", LAN, ADDRESS)], other=[user])) == []


def test_addresses_that_machines_report_outside_every_pool_are_not_compared(doctor):
    assert codes(doctor(one=[LAN, machine("a", "172.17.0.1")], other=[machine("b", "172.17.0.1")])) == []


def test_two_peers_are_compared_with_each_other(doctor):
    edge = [LAN, shared_range(shares=[SHARE])]
    report = doctor(home=[LAN, *share(LAN, SHARE)], edge=edge, far=edge)
    assert codes(report) == ["RangeOpenTwice"]
    assert "in peer edge and GlobalInClusterIPPool lan in peer far may both give 10.0.0.32/28" in str(report)


@pytest.mark.parametrize(
    ("source", "target", "code"),
    [
        (node(allocated_to="first"), node(allocated_to="first"), "UnfinishedMove"),
        ([paused(), *node()], [paused(), *node()], "UnfinishedMove"),
        ([paused(), *node()], [paused(), machine("vm", ADDRESS)], "UnfinishedMove"),
        ([paused(), *node(allocated_to="first")], node(allocated_to="second"), "DuplicateAcrossClusters"),
        ([paused(), *node()], [paused(), *node("other")], "DuplicateAcrossClusters"),
        (node(), node(), "DuplicateAcrossClusters"),
    ],
)
def test_the_copies_of_a_move_are_told_from_a_duplicate(doctor, source, target, code):
    report = doctor(source=[LAN, *source], target=[LAN, CLOSED, *target])
    assert [found for found in codes(report) if found in ("UnfinishedMove", "DuplicateAcrossClusters")] == [code]


def test_networks_keep_sites_apart_unless_a_claim_moved_between_them(doctor):
    far = in_network(THEIRS, "far")
    assert codes(doctor(one=[LAN, *node("a")], other=[far, *node("b")])) == []
    report = doctor(one=[LAN, MOVED], other=[far, *node()])
    assert "'default' in this cluster and 'far' in peer other" in only(report, "RangeOpenTwice")["fix"]


def test_a_cluster_that_is_given_twice_is_not_its_own_rival(doctor, tmp_path):
    doctor(one=[LAN, *node()])
    (tmp_path / "bare").write_text((tmp_path / "one").read_text().partition("\n---")[0])
    report = doctor("--peer-from=one", "--peer-from=bare", one=[LAN, *node()])
    assert (report["findings"], report["peers"]) == ([], [])
    assert "Peer bare: it is the same cluster as this cluster" in report["skipped"]


def test_a_range_with_no_home_is_reported_once_unless_it_has_a_parent(doctor):
    assert codes(doctor(one=[LAN, CLOSED], other=[LAN, CLOSED])) == ["RangeWithoutHome"]
    parent = {"apiGroup": keys.GROUP, "kind": "NetBoxPool", "namespace": "ipam", "name": "lan"}
    assert codes(doctor(one=[LAN, shared_range(**{"from": parent})], other=[LAN, CLOSED])) == []


def test_a_range_that_a_move_has_just_closed_may_yet_get_its_home(doctor):
    just_closed = changed(CLOSED, creationTimestamp=clock.timestamp())
    assert codes(doctor(target=[LAN, just_closed], source=[LAN, CLOSED])) == []


def test_a_share_must_be_both_held_and_listed(doctor):
    assert codes(doctor(home=[LAN, *share(LAN, SHARE)], edge=[LAN, CLOSED])) == ["ShareNotListed"]
    assert codes(doctor(home=[LAN, *share(LAN, SHARE)], far=[LAN, CLOSED])) == []
    report = doctor(home=[LAN, *share(LAN, "10.0.0.32/29")], edge=[LAN, shared_range(shares=[SHARE])])
    assert codes(report) == ["ShareNotHeld"]
    assert "lists 10.0.0.40/29" in report["findings"][0]["message"]


def test_files_that_lack_a_pools_shared_range_do_not_make_it_look_open(doctor):
    ready = {"type": "Ready", "status": "True", "message": "only from this cluster's shares (SharedRange lan)"}
    report = doctor(home=[LAN], edge=[LAN | {"status": {"conditions": [ready]}}])
    assert report["findings"] == []
    assert "What peer edge may give in network 'default': the input has no SharedRange" in str(report["skipped"])
    assert "In peer edge: the input has no Machine.cluster.x-k8s.io" in report["skipped"]


def test_a_moved_address_is_reported_once_no_peer_needs_it_and_files_do_not_free_it(doctor):
    home = [LAN, MOVED, *node("own", "10.0.0.17")]
    for needing in (node(), [shared_range(name="more", reusable=[ADDRESS])], [MOVED]):
        assert "HeldAddress" not in codes(doctor(home=home, edge=[LAN, CLOSED, *needing]))
    given_up = only(doctor(home=home, edge=[LAN, CLOSED, cluster()]), "HeldAddress")
    assert given_up["fix"].endswith(f"--free {ADDRESS}")


def test_a_share_without_its_claim_is_not_freed_while_its_cluster_lists_it(doctor):
    home = [LAN, *node("own", "10.0.0.17"), record("moorage-share-edge", LAN, SHARE, "MovedAway")]
    assert only(doctor(home=home), "HeldAddress")["fix"].endswith(f"--free {SHARE}")
    listing = [in_network(THEIRS, "far"), shared_range(network="far", shares=[SHARE])]
    assert only(doctor(home=home, edge=listing), "HeldAddress")["fix"] == "Do not free it: peer edge may give it"


def test_a_stranded_address_whose_pool_left_too_is_freed_only_by_name(doctor):
    gone, sibling = pool("gone"), served(pool("sibling"))
    objects = [sibling, *node("own", "10.0.0.17", sibling), record("node", gone, ADDRESS, "Stranded")]
    assert only(doctor(home=objects), "HeldAddress")["fix"].endswith(f"--free {ADDRESS}")
    assert only(doctor(home=[*objects, served(gone)]), "HeldAddress")["fix"] == "moorage repair frees it"


def test_an_earlier_pivot_is_suspected_on_both_sides_until_the_range_is_divided(doctor):
    left = changed(bound("node", LAN, ADDRESS)[1], **IN_EDGE)
    own = [cluster("own"), *bound("own", LAN, "10.0.0.17")]
    earlier = record("node", LAN, ADDRESS, "MovedAway")
    for signs in ([LAN, earlier, left, *own], [THEIRS, left, *own], [LAN, *node(allocated_to="first")]):
        assert ADDRESS in only(doctor(one=signs), "EarlierPivot")["message"]
        assert "EarlierPivot" not in codes(doctor(one=[*signs, *share(LAN, "10.0.0.48/28")]))
        assert "EarlierPivot" not in codes(doctor(one=[*signs, CLOSED]))
        assert "EarlierPivot" not in codes(doctor(one=signs, other=[LAN, CLOSED]))
    assert codes(doctor(one=[LAN, MOVED, left, *own])) == []
    claim, address = node(allocated_to="first")
    assert codes(doctor(one=[LAN, changed(claim, labels={keys.RESTORE_NAME: "nightly"}), address])) == []
