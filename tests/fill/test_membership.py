"""Which cluster an object belongs to, and so whose placeholders it may have."""

import msgspec
import pytest

from moorage.api.clusters import Cluster
from moorage.api.placeholders import FillError, Placeholder
from moorage.fill.membership import Membership
from tests.support.filling import KINDS
from tests.support.tester import CLUSTER_LABEL

VERSIONS = {name: each.api_version for name, each in KINDS.items()} | {
    "ConfigMap": "v1",
    "Cluster": "cluster.x-k8s.io/v1beta2",
    "MachineDeployment": "cluster.x-k8s.io/v1beta2",
    "ClusterClass": "cluster.x-k8s.io/v1beta2",
}


def manifest(kind, name, label=None, **spec):
    metadata = {"name": name, "labels": {CLUSTER_LABEL: label} if label else {}}
    return {"apiVersion": VERSIONS[kind], "kind": kind, "metadata": metadata, "spec": spec}


def cluster(name, infrastructure=None):
    return manifest("Cluster", name, infrastructureRef={"kind": "VSphereCluster", "name": infrastructure or name})


def check(subject, named, stored=(), beside=(), **options):
    membership = Membership(msgspec.convert(list(stored), list[Cluster]), [subject, *beside])
    return membership.check(subject, [Placeholder("endpoint", "net", named)], **options)


WORKERS = manifest(
    "MachineDeployment",
    "md",
    clusterName="edge-2",
    template={"spec": {"bootstrap": {"configRef": {"kind": "KubeadmConfigTemplate", "name": "join"}}}},
)


@pytest.mark.parametrize(
    ("subject", "named", "surroundings", "own"),
    [
        (cluster("edge-2"), "edge-1", {}, "edge-2"),
        (manifest("VSphereCluster", "infra"), "edge-1", {"beside": [cluster("edge-2", "infra")]}, "edge-2"),
        (manifest("VSphereCluster", "infra", "edge-1"), "edge-1", {"stored": [cluster("edge-2", "infra")]}, "edge-2"),
        (manifest("KubeadmConfigTemplate", "join"), "edge-1", {"beside": [WORKERS]}, "edge-2"),
        (manifest("ConfigMap", "edge-1-ranges", "edge-2"), "edge-1", {}, "edge-2"),
        (manifest("ConfigMap", "ranges-edge-2"), "edge-1", {"stored": [cluster("edge-2")]}, "edge-2"),
        (manifest("VSphereCluster", "edge-2"), "edge-1", {}, "edge-2"),
        (manifest("VSphereCluster", "edge-10"), "edge-1", {}, "edge-10"),
        (manifest("KubeadmControlPlane", "edge-2-control-plane"), "edge", {}, "edge-2"),
        (manifest("KubeadmConfigTemplate", "edge-2-md-0"), "edge-1", {}, "edge-2"),
        (manifest("VSphereCluster", "prod-eu"), "prod", {"stored": [cluster("prod")]}, "prod-eu"),
        (manifest("ConfigMap", "prod-eu-ranges"), "prod", {"stored": [cluster("prod-eu")]}, "prod-eu"),
        (manifest("KubeadmConfigTemplate", "prod-eu-md-0"), "prod", {"stored": [cluster("prod")]}, "prod-eu"),
        (manifest("ClusterClass", "small"), "edge-1", {}, "small"),
    ],
)
def test_another_clusters_placeholder_is_refused_and_both_are_named(subject, named, surroundings, own):
    with pytest.raises(FillError, match=rf"names the cluster {named}, .* Write endpoint\.net\.{own}\.moorage"):
        check(subject, named, **surroundings)
    assert check(subject, own, **surroundings) == []


@pytest.mark.parametrize(
    ("subject", "surroundings"),
    [
        (manifest("VSphereCluster", "edge-infra"), {}),
        (manifest("VSphereCluster", "other", "edge"), {}),
        (manifest("VSphereCluster", "other"), {"stored": [cluster("edge")], "beside": [cluster("edge", "other")]}),
        (manifest("KubeadmConfigTemplate", "workers"), {}),
        (manifest("ConfigMap", "all-endpoints"), {"stored": [cluster("edge"), cluster("hub")]}),
        (manifest("ConfigMap", "edge-to-central"), {"stored": [cluster("central")]}),
    ],
)
def test_an_object_of_that_cluster_or_of_none_may_have_it(subject, surroundings):
    assert check(subject, "edge", **surroundings) == []


def test_a_namesake_of_a_cluster_that_refers_to_another_object_is_not_that_clusters():
    with pytest.raises(FillError, match=r"no Cluster refers to.*Apply its own Cluster first"):
        check(manifest("VSphereCluster", "prod"), "prod", stored=[cluster("prod", "prod-x7k")])


def test_a_placeholder_inside_a_name_is_not_taken_for_another_clusters():
    with pytest.raises(FillError, match="must begin its name"):
        check(cluster("edge"), "net.edge")


def test_a_dry_run_does_not_go_by_a_name_alone_since_the_cluster_may_be_in_its_batch():
    (warning,) = check(manifest("VSphereCluster", "infra"), "edge", is_partial=True)
    assert f"label it {CLUSTER_LABEL}=edge" in warning
    with pytest.raises(FillError):
        check(manifest("VSphereCluster", "infra", "other"), "edge", is_partial=True)
