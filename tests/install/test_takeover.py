"""Replacing each provider, and going back."""

import itertools
import json
import re

import pytest

from moorage.api import keys, metal3
from moorage.api.in_cluster import FORMER_POOLS
from moorage.api.providers import PROVIDERS
from moorage.audit import Snapshot
from moorage.base.failure import Failure
from moorage.install import admission
from moorage.install.parts import NEVER_PRUNED
from moorage.kube.workloads import DEPLOYMENTS, PODS
from moorage.takeover import Job, Refusal, plan_takeover, plan_way_back
from moorage.takeover.concerns import lost_on_the_way_back
from tests.support import at_rest
from tests.support.doctor import assert_one_line_failure, moorage
from tests.support.installation import (
    MERGE,
    path_of,
    stored,
    until_validated,
)
from tests.support.metal3 import ClusterApiOnMetal3
from tests.support.operators import RunningOperator
from tests.support.pools import read
from tests.support.proxy import failure
from tests.support.replaced import deployment_of
from tests.support.takeover import scene_of
from tests.support.tester import Tester, in_network, ready, resting_for

INVALID = {
    "in-cluster": {"addresses": ["10.0.0.9-10.0.0.1"], "prefix": 24},
    "metal3": {"namePrefix": "p", "pools": [{"start": "10.0.0.9", "end": "10.0.0.1"}]},
}


@pytest.mark.parametrize("family", PROVIDERS)
@pytest.mark.slow
async def test_there_and_back_again_changes_no_address(family, tmp_path):
    async with scene_of(family, tmp_path) as scene:
        user, client = scene.user, scene.user.client
        pool = await scene.old_pool()
        await user.cluster("paused")
        for name in ("a", "b"):
            await scene.given_by_the_provider(name, pool)
        await scene.given_by_the_provider("c", pool, {"labels": {keys.CLUSTER_NAME: "paused"}})
        await user.patch("Cluster", "paused", {"spec": {"paused": True}})
        if family == "in-cluster":
            await scene.store_a_pool_at_v1alpha1()
        before, its_own, uid = await scene.addresses(), await scene.its_own_objects(), await scene.definition()

        assert "Nothing was changed. Add --apply" in await scene.takeover()
        assert (await scene.its_own_objects(), await user.records()) == (its_own, {})

        assert "3 compared, 0 changed" in await scene.takeover("--apply")
        definition = await scene.definition()
        assert (scene.old.running, await scene.addresses()) == (False, before)
        assert definition["metadata"]["uid"] == uid["metadata"]["uid"]
        assert definition["metadata"]["labels"][keys.PROVIDER] == "ipam-moorage"
        assert definition["status"]["storedVersions"] == [PROVIDERS[family].resources[0].version]
        remaining = {each["kind"] for each in await scene.its_own_objects() if each}
        assert remaining == {"CustomResourceDefinition", "Namespace", "Service", "Deployment"}
        await until_validated(user, user.pool_kind, INVALID[family])
        assert "already serves" in await scene.takeover("--apply")
        if family == "in-cluster":
            ancient = await stored(client, FORMER_POOLS[0].path(user.namespace, "ancient"))
            assert ancient["spec"]["subnet"] == "10.9.0.0/29"

        assert [await user.bind(name, pool) for name in ("d", "e")] == ["10.0.0.13", "10.0.0.14"]
        await user.patch(user.pool_kind, "pool", {"metadata": resting_for("1h")})
        await user.release("d")
        refused = await scene.takeover("--back", "--apply", "--force", status=1)
        assert "10.0.0.13 is Resting" in refused
        assert "Nothing was changed" in refused
        excluded = {
            "in-cluster": {"excludedAddresses": ["10.0.0.13"]},
            "metal3": {"preAllocations": {"-": "10.0.0.13"}},
        }
        await user.patch(user.pool_kind, "pool", {"spec": excluded[family]})
        before = await scene.addresses()
        waiting = user.speaking(ClusterApiOnMetal3 if family == "metal3" else Tester)
        await waiting.claim("waiting", pool | {"metadata": {"name": "absent"}})
        await waiting.waiting("waiting", "PoolNotReady")

        assert "4 compared, 0 changed" in await scene.takeover("--back", "--apply")
        assert (scene.old.running, await scene.addresses(), await user.records()) == (True, before, {})
        assert not ready(await waiting.get(waiting.claim_kind, "waiting"))
        await waiting.force_delete(waiting.claim_kind, "waiting")
        restored = await scene.its_own_objects()
        for each in restored:
            for added in (keys.SERVED_BY, *NEVER_PRUNED) if each["kind"] == "CustomResourceDefinition" else ():
                del each["metadata"]["annotations"][added]
        assert restored == its_own
        assert await stored(client, admission.VALIDATING.path(name=f"moorage-{family}")) is None
        left = [await user.all(kind) for kind in (user.claim_kind, user.address_kind)]
        assert keys.GROUP not in json.dumps(
            [each["metadata"] | {"managedFields": 0} for each in itertools.chain(*left)]
        )

        assert await scene.given_by_the_provider("f", pool, address="10.0.0.15") == "10.0.0.15"
        assert await user.records() == {}, "Moorage stands aside"
        assert "5 compared, 0 changed" in await scene.takeover("--apply")
        await user.release("f")
        assert await user.settled_findings(audit=at_rest.audit) == []


async def interrupted_after_each_write(scene, make_plan):
    """Each attempt repeats the steps of the one before, and is cut off one write later. Returns their number."""
    tried = set()

    async def cut_off(request):
        if request.is_write and (write := (str(request), re.sub(rb"\d", b"", request.body))) not in tried:
            tried.add(write)
            await proxy.forward(request)
            return failure(500)
        return None

    async with scene.intercepted() as (proxy, client):
        proxy.interceptors.append(cut_off)
        for attempts in range(1, 100):
            try:
                for step in (await make_plan(Job(client, scene.old.provider, timeout=60))).steps:
                    await step.take()
            except Failure as error:
                if "injected" not in str(error):
                    raise
            else:
                assert not [each for each in proxy.writes if each.startswith("DELETE customresourcedefinitions")]
                return attempts
    raise AssertionError(f"it never came to an end: {proxy.writes[-20:]}")


@pytest.mark.slow
@pytest.mark.parametrize("family", PROVIDERS)
@pytest.mark.nightly
async def test_both_ways_can_be_interrupted_at_every_write(family, tmp_path):
    async with scene_of(family, tmp_path) as scene:
        user = scene.user
        pool = await scene.old_pool()
        await scene.given_by_the_provider("a", pool)
        before, its_own = await scene.addresses(), await scene.its_own_objects()

        assert await interrupted_after_each_write(scene, plan_takeover) > 10
        assert (await scene.addresses(), await user.records()) == (before, {"10.0.0.10": "Bound"})
        await user.claim("waiting", pool | {"metadata": {"name": "absent"}})
        await user.waiting("waiting", "PoolNotReady")
        assert await interrupted_after_each_write(scene, plan_way_back) > 10
        assert (await scene.addresses(), await user.records()) == (before, {})
        assert [each.get("spec") for each in await scene.its_own_objects()] == [each.get("spec") for each in its_own]


@pytest.mark.slow
@pytest.mark.nightly
async def test_shared_ranges_stop_it_and_a_plain_process_can_take_over_without_webhooks(tmp_path):
    async with scene_of("in-cluster", tmp_path, installed=False) as scene:
        user, client = scene.user, scene.user.client
        for name in ("east", "west"):
            await scene.given_by_the_provider(name, await scene.old_pool(name), address="10.0.0.10")
        await scene.store_a_pool_at_v1alpha1()
        its_own = await scene.its_own_objects()
        said = await scene.takeover("--apply", status=1)
        assert "InClusterIPPool site-a/east and InClusterIPPool site-a/west both hand out 10.0.0.10" in said
        assert await scene.its_own_objects() == its_own
        assert_one_line_failure(
            await moorage("takeover", "in-cluster", "--back", f"--kubeconfig={scene.plane.kubeconfig}"), "no way back"
        )

        for name in ("east", "west"):
            await user.patch(user.pool_kind, name, {"metadata": in_network(name)})
        plan = await plan_takeover(Job(client, scene.old.provider, timeout=60))
        assert [each.message[:37] for each in plan.obstacles(forced=False)] == ["Nothing shows that Moorage is running"]
        *preparing, _, comparing = plan.steps
        # Only the step that must give up gets a short timeout. A real provider may take longer than that to stop.
        *_, adopting, _ = (await plan_takeover(Job(client, scene.old.provider, timeout=1))).steps
        for step in preparing:
            await step.take()
        with pytest.raises(Failure, match="waiting for Moorage to adopt IPAddress site-a/east"):
            await adopting.take()

        # A change that the comparison must notice.
        await user.force_delete(user.address_kind, "west")
        with pytest.raises(Refusal, match=r"site-a/west had 10\.0\.0\.10/24, and has no address"):
            await comparing.take()
        await user.force_delete(user.claim_kind, "west")

        operator = RunningOperator(scene.plane)
        await operator.start()
        try:
            assert "1 compared, 0 changed" in await scene.takeover("--apply")
        finally:
            await operator.close()
        definition = await scene.definition()
        assert definition["spec"]["conversion"] == {"strategy": "None"}
        assert admission.INJECT_CA not in definition["metadata"]["annotations"]
        assert (await user.get(user.pool_kind, "ancient"))["spec"]["addresses"] == ["10.9.0.1-10.9.0.6"]


@pytest.mark.slow
@pytest.mark.nightly
async def test_among_other_tools_and_with_addresses_that_are_held_late(tmp_path):
    async with scene_of("in-cluster", tmp_path) as scene:
        user, client = scene.user, scene.user.client
        pool = await scene.old_pool()
        await scene.given_by_the_provider("a", pool)
        helm = {
            "labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {"meta.helm.sh/release-name": "ipam"},
        }
        service = admission.SERVICES.path("moorage-system", admission.SERVICE)
        await client.request("PATCH", service, {"metadata": helm}, headers=MERGE)
        flux = {"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "ipam"}}}
        for path in (DEPLOYMENTS.path(*scene.old.deployment), path_of(scene.old.definitions[0])):
            await client.request("PATCH", path, flux, headers=MERGE)
        template = deployment_of("in-cluster")["spec"]["template"]
        evicted = (scene.old.deployment[0], f"{scene.old.deployment[1]}-evicted")
        await client.request(
            "POST",
            PODS.path(evicted[0]),
            PODS.manifest(template["metadata"] | {"name": evicted[1]}, spec=template["spec"]),
        )
        await client.request("PATCH", PODS.path(*evicted) + "/status", {"status": {"phase": "Failed"}}, headers=MERGE)
        assert "a GitOps tool may start it again" in await scene.takeover("--apply", status=1)
        await scene.takeover("--apply", "--force")
        assert "kustomize.toolkit.fluxcd.io/name" not in (await scene.definition())["metadata"]["labels"]
        annotations = (await scene.definition())["metadata"]["annotations"]
        assert annotations.items() >= (helm["annotations"] | {"helm.sh/resource-policy": "keep"}).items()

        plan = await plan_way_back(Job(client, scene.old.provider))
        assert plan.concerns == []
        await user.force_delete(user.claim_kind, "a")
        await user.records_become({"10.0.0.10": "Orphaned"})
        await user.gone(user.address_kind, "a")
        with pytest.raises(Refusal, match=r"10\.0\.0\.10 is Orphaned"):
            await plan.steps[0].take()
        assert await user.bind("b", pool) == "10.0.0.11"

        await scene.moorage.stop()
        await user.annotate(user.pool_kind, "pool", {keys.DRAINING: "a typo, which the provider would not notice"})
        assert "10.0.0.10 is Orphaned" in await scene.takeover("--back", "--apply", "--force", status=1)
        await user.patch("AddressRecord", "default.10-0-0-10", {"spec": {"until": "2020-01-01T00:00:00Z"}})
        assert "1 compared, 0 changed" in await scene.takeover("--back", "--apply", "--force")


def test_going_back_to_metal3_points_out_a_gateway_that_it_would_hand_out():
    def concerns(**spec):
        pool = read("IPPool", namePrefix="net", prefix=24, gateway="10.0.0.1", **spec).object
        snapshot = Snapshot({metal3.POOLS.group_kind: [pool]}, {})
        found = lost_on_the_way_back(PROVIDERS["metal3"], snapshot, {metal3.POOLS.qualified_name})
        return [(each.level, each.message.split()[5]) for each in found]

    assert concerns(pools=[{"subnet": "10.0.0.0/24"}]) == [("risk", "10.0.0.1")]
    assert concerns(pools=[{"subnet": "10.0.0.0/24"}], preAllocations={"-": "10.0.0.1"}) == [("note", "10.0.0.255")]
    assert concerns(pools=[{"start": "10.0.0.2", "end": "10.0.0.254"}]) == []
