"""Takes over from each provider and goes back, and saves what is stored on the way. See docs/internals/testing.md."""

import base64
import gzip
import json
import time

import pytest

from moorage.api.in_cluster import FORMER_POOLS
from moorage.api.providers import PROVIDERS
from moorage.takeover import Job, plan_takeover, plan_way_back
from tests.compatibility import recording
from tests.compatibility.stored import trimmed
from tests.support.installation import stored
from tests.support.takeover import scene_of

ANY_FIELDS = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}


def without_endpoints(value):
    """Return the value without this run's certificates and ports."""
    if isinstance(value, dict):
        return {name: without_endpoints(each) for name, each in value.items() if name not in ("caBundle", "port")}
    return [without_endpoints(each) for each in value] if isinstance(value, list) else value


async def shorten_the_providers_schemas(scene):
    for version in (version for each in scene.old.definitions for version in each["spec"]["versions"]):
        version["schema"] = ANY_FIELDS
        version.pop("additionalPrinterColumns", None)
    await scene.plane.install(scene.old.definitions)


async def note_phase(scene, phases):
    """Keep the latest state of the present phase. Parts that are as in the first phase become YAML aliases."""
    path = f"/api/v1/namespaces/kube-system/configmaps/moorage-takeover-{scene.family}"
    if config_map := await stored(scene.user.client, path):
        ((key, packed),) = config_map["binaryData"].items()
        state = without_endpoints(json.loads(gzip.decompress(base64.b64decode(packed))))
        first = next(iter(phases.values()), {}).get("state", {})
        phases[state["phase"]] = {
            "configMap": {"namespace": "kube-system", "name": config_map["metadata"]["name"], "key": key},
            "state": {name: first[name] if first.get(name) == part else part for name, part in state.items()},
            "crdAnnotations": (await scene.definition())["metadata"].get("annotations", {}),
        }


async def save_converted_pools(user):
    former, pools = FORMER_POOLS[0], {}
    manifest = former.manifest({"name": "written-at-v1alpha1"}, spec={"subnet": "10.9.0.0/29", "gateway": "10.9.0.1"})
    await user.client.request("POST", former.path(user.namespace), manifest)
    newer = {
        "excludedAddresses": ["10.8.0.11"],
        "allocateReservedIPAddresses": True,
        "addressReuseGracePeriodSeconds": 60,
    }
    await user.pool("written-at-v1alpha2", "10.8.0.10-10.8.0.19", **newer)
    for name in ("written-at-v1alpha1", "written-at-v1alpha2"):
        await user.bind(name, await user.get(user.pool_kind, name))
        await user.release(name)
        forms = [await stored(user.client, former.path(user.namespace, name)), await user.get(user.pool_kind, name)]
        pools[name] = [{part: each[part] for part in each if part != "status"} for each in map(trimmed, forms)]
        await user.delete(user.pool_kind, name)
        await user.gone(user.pool_kind, name)
    recording.write("converted-pools.yaml", pools)


@pytest.mark.parametrize("family", PROVIDERS)
async def test_takeover(family, tmp_path):
    async with scene_of(family, tmp_path) as scene:
        user, phases = scene.user, {}
        await shorten_the_providers_schemas(scene)
        await scene.given_by_the_provider("node", await scene.old_pool())
        job = Job(user.client, scene.old.provider, timeout=60)
        for step in (await plan_takeover(job)).steps:
            await step.take()
            await note_phase(scene, phases)
        cluster = await recording.contents_of(user, time.time())
        if family == "in-cluster":
            await save_converted_pools(user)
        for step in (await plan_way_back(job)).steps:
            await step.take()
            await note_phase(scene, phases)
    assert list(phases) == ["TakingOver", "TakenOver", "GoingBack"]
    recording.write(f"takeover-{family}.yaml", {"phases": phases} | cluster)
