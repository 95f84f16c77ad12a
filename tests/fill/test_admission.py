"""What the webhook fills and the policy refuses, and what happens while both are away."""

import contextlib
import json
import shlex

import aiohttp
import pytest
import yaml

from moorage.audit.doctor import Doctor
from moorage.audit.read.live import Reader
from moorage.install import placeholders
from moorage.sandbox.waiting import until
from tests.support.address_sets import SET, TEMPLATE
from tests.support.filling import command, endpoint, kubectl, placeholder, until_owned, values_of
from tests.support.installation import path_of, refusal
from tests.support.tester import KEY

ADDRESS = "10.20.0.2"


def manifest(user, kind_name, name, **spec):
    return yaml.safe_dump(user.resources[kind_name].manifest({"name": name}, spec=spec))


@pytest.mark.parametrize(
    ("kind_name", "field"), [("KubeadmConfigTemplate", "spec"), ("Supervisor", "spec"), ("ConfigMap", "data")]
)
async def test_every_kind_of_cluster_apis_and_a_config_map_is_filled(user, kind_name, field):
    content = {field: {"name": f"https://{placeholder()}.sslip.io"}}
    assert (await user.create(kind_name, "edge", **content))[field] == {"name": f"https://{ADDRESS}.sslip.io"}
    said = await refusal(user.within("site-b").create(kind_name, user.namespace, **content))
    assert said is None if kind_name == "ConfigMap" else "must not be stored" in said


async def test_a_name_in_capitals_is_not_stored_either(user):
    for where, cause in ((user, "in lower case"), (user.within("site-b"), "must not be stored")):
        assert cause in await refusal(where.create("Cluster", "edge", spec=endpoint(placeholder().upper())))


async def test_a_leftover_placeholder_is_refused_both_ways(installation, user):
    await user.create("Cluster", "edge-1", spec=endpoint(placeholder(cluster="edge-1")))
    copy = manifest(user, "VSphereCluster", "edge-2", **endpoint(placeholder(cluster="edge-1")))
    result = await command(installation, user, copy, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    for said in (
        result.stderr,
        await refusal(user.create("VSphereCluster", "edge-2", spec=yaml.safe_load(copy)["spec"])),
    ):
        assert "names the cluster edge-1" in said
        assert "belongs to the cluster edge-2" in said


async def test_a_cluster_with_a_hand_picked_endpoint_can_get_placeholders_later(user):
    cluster = await user.create("Cluster", "edge", spec=endpoint("10.20.3.3"))
    stored = await user.create("KubeadmControlPlane", "edge", spec={"range": placeholder("lb")})
    assert stored["spec"] == {"range": "10.20.0.16/28"}
    await until_owned(user, cluster)


async def test_a_set_notes_its_object_and_the_operator_may_read_that(user):
    await user.create("ConfigMap", "ranges", data={"range": placeholder("lb")})
    await user.create("Cluster", "edge", spec={})

    async def confirmed():
        return KEY + "provisional" not in (await user.get(SET, "edge-net"))["metadata"]["annotations"]

    await until(confirmed, "the operator to find the ConfigMap")


async def test_the_webhook_allocates_nothing_for_a_caller_in_a_namespace_that_has_not_opted_in(installation, user):
    await user.patch("Namespace", user.namespace, {"metadata": {"labels": {KEY + "fill": None}}})
    subject = yaml.safe_load(manifest(user, "Cluster", "edge", **endpoint(placeholder())))
    request = {
        "uid": "1",
        "kind": {"group": "", "kind": ""},
        "userInfo": {},
        "namespace": user.namespace,
        "object": subject,
    }
    url = f"https://127.0.0.1:{installation.endpoint.port}/fill"
    async with aiohttp.ClientSession() as session, session.post(url, json={"request": request}, ssl=False) as answer:
        assert f"label it {KEY}fill=true" in (await answer.json())["response"]["status"]["message"]
    assert await user.all(SET) == []


async def test_an_edit_to_a_template_warns_that_it_reaches_only_new_sets(installation, user):
    await user.create("Cluster", "edge", spec=endpoint(placeholder()))
    change = json.dumps([{"op": "replace", "path": "/spec/template/addresses/0/poolRef/name", "value": "pods"}])
    named = yaml.safe_dump(user.resources[TEMPLATE].manifest({"name": "net"}))
    result = await kubectl(installation, user, "patch", "--type=json", "-p", change, text=named, whole=True)
    assert (
        f"entry endpoint changes only in new sets: AddressSet {user.namespace}/edge-net keeps {ADDRESS}"
        in result.stderr
    )


async def test_a_template_can_lose_its_target_only_if_that_is_a_cluster(user):
    await user.patch(TEMPLATE, "net", {"spec": {"target": None}})
    assert "cannot be changed" in await refusal(user.patch(TEMPLATE, "net", {"spec": {"target": {"kind": "Machine"}}}))


@contextlib.asynccontextmanager
async def upgrading(installation, user):
    """Take the webhook and the policy away for a while, as clusterctl upgrade does."""
    parts = [
        each
        for each in installation.manifests
        if each["metadata"]["name"] in (placeholders.WEBHOOK, placeholders.POLICY)
    ]
    clusters = user.resources["Cluster"]
    probe = clusters.manifest({"name": "probe"}, spec=endpoint("malformed.moorage.invalid"))

    async def until_refused(is_refused):
        async def so():
            requests = (
                user.client.request("POST", clusters.path(each), probe, query={"dryRun": "All"})
                for each in (user.namespace, "site-b")
            )
            said = [await refusal(each) or "" for each in requests]
            return ("is not a placeholder" in said[0] and said[1]) if is_refused else not any(said)

        await until(so, "the API server to notice")

    for each in parts:
        await user.client.request("DELETE", path_of(each))
    try:
        await until_refused(False)
        yield
    finally:
        await installation.plane.apply([installation.endpoint.wired(each) for each in parts])
        await until_refused(True)


async def stored_placeholders(user):
    report = await Doctor(Reader(user.client, namespace=user.namespace)).report()
    return [each for each in report.findings if each.code == "StoredPlaceholder"]


@pytest.mark.parametrize("had_its_address", [True, False])
async def test_a_placeholder_that_was_stored_is_reported_and_mended_by_the_next_apply(
    installation, user, had_its_address
):
    text = manifest(user, "KubeadmControlPlane", "edge", names=[placeholder()], **endpoint(placeholder()))
    if had_its_address:
        await kubectl(installation, user, "apply", "--server-side", text=text)
    async with upgrading(installation, user):
        await kubectl(installation, user, "apply", "--server-side", text=text)
        await user.create("ConfigMap", "edge", data={"vip": f"\n{placeholder()}"})
    found = await stored_placeholders(user)
    assert [each.objects[0].kind for each in found] == ["ConfigMap", "KubeadmControlPlane"]

    await kubectl(installation, user, "apply", "--server-side", text=text)
    assert (await user.get("KubeadmControlPlane", "edge"))["spec"] == {"names": [ADDRESS]} | endpoint(ADDRESS)
    await kubectl(installation, user, *shlex.split(found[0].fix.partition(": kubectl ")[2]))
    assert (await user.get("ConfigMap", "edge"))["data"] == {"vip": f"\n{ADDRESS}"}
    assert (await stored_placeholders(user), (await values_of(user))["endpoint"]) == ([], ADDRESS)


async def test_a_stored_placeholder_that_cannot_be_filled_blocks_no_other_update(installation, user):
    async with upgrading(installation, user):
        metadata = {"finalizers": ["example.com/keep"]}
        await user.create("VSphereCluster", "edge", metadata, spec=endpoint(placeholder(template="gone")))
    await user.annotate("VSphereCluster", "edge", {"while": "up"})
    await installation.stop()
    try:
        await user.annotate("VSphereCluster", "edge", {"while": "down"})
        await user.delete("VSphereCluster", "edge")
        await user.strip("VSphereCluster", "edge")
    finally:
        await installation.start()
    assert await user.get("VSphereCluster", "edge") is None


async def test_mending_makes_no_set_for_a_cluster_that_runs_on_another_endpoint(installation, user):
    await user.create("Cluster", "edge", spec=endpoint("10.20.3.3"))
    async with upgrading(installation, user):
        await user.create("KubeadmControlPlane", "edge", spec={"vip": placeholder()})
    assert (await user.annotate("KubeadmControlPlane", "edge", {"a": "b"}))["spec"] == {"vip": placeholder()}
    assert (await user.all(SET), len(await stored_placeholders(user))) == ([], 1)
