"""Filling an object again changes no address that it has, and refuses nothing else."""

import pytest
import yaml

from moorage.api.placeholders import FillError
from moorage.base.clock import timestamp
from moorage.install import rbac
from moorage.sandbox.waiting import until
from tests.support.address_sets import SET
from tests.support.filling import command, endpoint, fill_text, kubectl, placeholder, until_owned
from tests.support.installation import refusal
from tests.support.tester import CLUSTER_LABEL

pytestmark = pytest.mark.slow

HAND_PICKED, CONTROL_PLANE = "10.20.3.3", "KubeadmControlPlane"


def manifest(user, kind, **content):
    return user.resources[kind].manifest({"name": "edge"}, **content)


async def by_command(installation, user, *manifests):
    await kubectl(installation, user, "apply", text=yaml.safe_dump_all(await fill_text(user, *manifests)))


async def by_webhook(installation, user, *manifests):
    await kubectl(installation, user, "apply", text=yaml.safe_dump_all(manifests))


both_ways = pytest.mark.parametrize("apply", [by_command, by_webhook])


@pytest.mark.parametrize("image", ["kube-vip:1", "kube-vip:2"])
async def test_a_cluster_whose_set_is_gone_is_not_renumbered(user, image):
    await user.create("Cluster", "edge", spec=endpoint(HAND_PICKED))
    await user.create(CONTROL_PLANE, "edge", spec={"files": [f"kube-vip:1 {HAND_PICKED}"]})
    again = manifest(user, CONTROL_PLANE, spec={"files": ["new", f"{image} {placeholder()}"]})
    with pytest.raises(FillError, match=r"spec\.files\.1 of the stored KubeadmControlPlane edge .* Restore the set"):
        await fill_text(user, again)
    await user.gone(SET, "edge-net")
    assert "Restore the set" in await refusal(user.patch(CONTROL_PLANE, "edge", {"spec": again["spec"]}))


async def test_an_account_that_may_read_only_clusters_and_sets_fills_and_renumbers_nothing(installation, user):
    rules = [
        {"apiGroups": ["ipam.moorage.dev"], "resources": ["addresssets"], "verbs": ["get", "list", "create", "patch"]},
        {"apiGroups": ["*"], "resources": ["addresssettemplates", "clusters", "ipaddressclaims"], "verbs": ["get"]},
    ]
    role = rbac.ROLES.manifest({"namespace": user.namespace, "name": "filler"}, rules=rules)
    await installation.plane.apply([role, rbac.binding("filler", rbac.ROLES, "filler", user.namespace, user.namespace)])
    await user.create("Cluster", "running", spec=endpoint(HAND_PICKED))
    results = {}
    for name in ("new", "running"):
        each = user.resources[CONTROL_PLANE].manifest({"name": name}, spec={"vip": placeholder(cluster=name)})
        account = f"--as=system:serviceaccount:{user.namespace}:filler"
        results[name] = await command(installation, user, yaml.safe_dump(each), account, check=False)
    assert "vip: 10.20.0.2" in results["new"].stdout
    assert "Restore the set" in results["running"].stderr


async def test_a_cluster_with_a_hand_picked_endpoint_can_get_its_first_placeholder_from_the_command(user):
    await user.create("Cluster", "edge", spec=endpoint(HAND_PICKED))
    (filled,) = await fill_text(user, manifest(user, "Cluster", spec={"ranges": [placeholder("lb")]}))
    assert filled["spec"] == {"ranges": ["10.20.0.16/28"]}


@both_ways
async def test_a_list_can_gain_a_placeholder_before_one_that_it_has(installation, user, apply):
    for entries in (["endpoint"], ["lb", "endpoint"]):
        variables = [{"name": each, "value": placeholder(each)} for each in entries]
        await apply(installation, user, manifest(user, "Cluster", spec={"variables": variables}))
    stored = (await user.get("Cluster", "edge"))["spec"]["variables"]
    assert [each["value"] for each in stored] == ["10.20.0.16/28", "10.20.0.2"]


@both_ways
async def test_a_config_map_that_outlives_its_cluster_gets_the_next_ones_addresses(installation, user, apply):
    ranges = manifest(user, "ConfigMap", data={"range": placeholder("lb")})
    ranges["metadata"]["labels"] = {CLUSTER_LABEL: "edge"}
    manifests = manifest(user, "Cluster", spec=endpoint(placeholder())), ranges
    await apply(installation, user, *manifests)
    await until_owned(user, await user.get("Cluster", "edge"))
    await user.delete("Cluster", "edge")
    await user.gone(SET, "edge-net")
    await user.create("Cluster", "other", spec=endpoint(placeholder(cluster="other")))

    async def a_second_has_passed():
        return timestamp() > (await user.get("ConfigMap", "edge"))["metadata"]["creationTimestamp"]

    await until(a_second_has_passed, "the clock, since creation times are in whole seconds")
    await apply(installation, user, *manifests)
    assert (await user.get("ConfigMap", "edge"))["data"] == {"range": "10.20.0.32/28"}
