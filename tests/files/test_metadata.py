"""What `check` says where the API server refuses an object. `test_kubectl_agrees.py` holds it to the real one."""

import pytest
import yaml

from tests.support.saved import IPAM, as_json, bound, global_pool, pool, run, saved

OWNER = {"apiVersion": "v1", "kind": "Secret", "name": "a", "uid": "1", "controller": True}
CLAIM, ADDRESS = bound("node", pool(), "10.0.0.9")


def messages(each, grade="errors"):
    found = as_json("check", "-", stdin=yaml.safe_dump(each))["manifests"]
    return [fault["message"] for result in found for fault in result[grade]]


@pytest.mark.parametrize(
    ("metadata", "said"),
    [
        ({"labels": {"roles": "dns,ntp"}}, "labels.roles: the value must be up to 63 letters"),
        ({"labels": {"ipam.moorage.dev/network": "10.0.0.0/8"}}, "labels.ipam.moorage.dev/network: the value must"),
        ({"labels": {"vlan": "Office LAN"}}, "labels.vlan: the value must"),
        ({"labels": {"vlan": 7}}, "labels.vlan: must be text; put it in quotes"),
        ({"labels": {"Example.com/a": "b"}}, "labels.Example.com/a: the name must"),
        ({"lables": {"a": "b"}}, "lables: unknown field; did you mean labels?"),
        ({"annotations": {"a/b/c": ""}}, "annotations.a/b/c: the name must"),
        ({"annotations": {"a": "\xe9" * 131_072}}, "annotations: must be at most 256 KiB"),
        ({"name": "", "generateName": "Pool-"}, "generateName: must be up to 253"),
        ({"name": "", "generateName": "a_-"}, "generateName: must be up to 253"),
        ({"namespace": "site.a"}, "namespace: must be up to 63"),
        ({"finalizers": ["keep me"]}, "finalizers[0]: the name must"),
        ({"ownerReferences": [OWNER | {"uid": ""}]}, "ownerReferences[0].uid: it is required"),
        ({"ownerReferences": [OWNER, OWNER | {"uid": "2"}]}, "ownerReferences[1].controller: only one"),
        ({"creationTimestamp": "2030-01-01"}, "creationTimestamp: must be a time"),
    ],
)
def test_metadata_that_the_api_server_refuses_is_an_error(metadata, said):
    for each in pool(), CLAIM:
        (message,) = messages(each | {"metadata": each["metadata"] | metadata})
        assert message.startswith(f"metadata.{said}")


@pytest.mark.parametrize(
    "each",
    [
        pool(metadata={"name": "", "generateName": "pool-", "creationTimestamp": None}),
        pool(metadata={"labels": {"a": ""}, "annotations": {"Example.com/a": "b, c"}}),
        global_pool(metadata={"namespace": "Not used"}),
        pool() | {"status": {"conditions": [{}]}},
        saved("networking.k8s.io/v1", "IPAddress", "10.0.0.9", spec={"parentRef": {}}),
        CLAIM | {"apiVersion": f"{IPAM}/v1alpha1"},
    ],
)
def test_what_it_accepts_is_none(each):
    assert run("check", "-", stdin=yaml.safe_dump(each)).exit_code == 0


@pytest.mark.parametrize(
    ("each", "said"),
    [
        (pool() | {"status": {"free": 1}}, "status.free: unknown field"),
        (CLAIM | {"spec": {}}, "spec.poolRef: it is required"),
        (ADDRESS | {"apiVersion": f"{IPAM}/v2"}, "apiVersion: IPAddress is in"),
        (CLAIM | {"kind": "IPAddressclaim"}, "did you mean IPAddressClaim?"),
        (saved("ipam.moorage.dev/v1alpha1", "Cluster", "a"), "has no kind 'Cluster'"),
        (pool(metadata={"selfLink": "a" * (2 << 20)}), "etcd stores at most"),
    ],
)
def test_so_is_anything_else_that_it_refuses(each, said):
    (message,) = messages(each)
    assert said in message


def test_an_object_that_only_server_side_apply_takes_draws_a_warning():
    (message,) = messages(pool(metadata={"annotations": {"a": "a" * 140_000}}), "warnings")
    assert "--server-side" in message
