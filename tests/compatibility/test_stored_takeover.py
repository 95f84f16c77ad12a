"""A takeover that a release began or finished can be read, and undone, by today's command."""

import base64
import contextlib
import gzip
import json

import msgspec
import pytest

from moorage.api import keys
from moorage.api.providers import PROVIDERS
from moorage.sandbox.waiting import until
from moorage.takeover import Job, plan_way_back
from moorage.takeover.saved import load
from tests.compatibility import stored
from tests.support import installation
from tests.support.doctor import moorage
from tests.support.metal3 import DIALECTS
from tests.support.site import Site, control_plane, crds_under_test, narrowed

pytestmark = [pytest.mark.slow, stored.in_each_format, pytest.mark.parametrize("dialect", PROVIDERS)]

_NOTED_CHARACTERS = 13
"""The note of addresses names a claim by this much of its UID."""


@pytest.fixture
def saved(folder, dialect):
    return stored.read(folder / f"takeover-{dialect}.yaml")


async def load_cluster(site, saved):
    translate = await stored.load(site, saved)
    translate.ids |= {old[:_NOTED_CHARACTERS]: new[:_NOTED_CHARACTERS] for old, new in translate.ids.items()}
    return translate(saved["phases"])


@contextlib.asynccontextmanager
async def config_map_of(site, phase):
    place = phase["configMap"]
    packed = base64.b64encode(gzip.compress(json.dumps(phase["state"]).encode())).decode()
    metadata = {"namespace": place["namespace"], "name": place["name"]}
    manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "binaryData": {place["key"]: packed}}
    await site.plane.apply([manifest])
    path = installation.path_of(manifest)
    try:
        yield path
    finally:
        if await installation.stored(site.user.client, path):
            await site.user.client.request("DELETE", path)


async def test_each_phase_opens_whole(site, user, saved, dialect):
    job = Job(user.client, PROVIDERS[dialect])
    for name, phase in (await load_cluster(site, saved)).items():
        async with config_map_of(site, phase):
            state = await load(user.client, job.provider)
            assert msgspec.to_builtins(state).items() >= phase["state"].items()
            assert await job.compare_addresses(state) == f"{int(name != 'TakenOver')} compared, 0 changed"
            steps = " ".join(each.description for each in (await plan_way_back(job)).steps)
            webhooks = [each["metadata"]["name"] for each in phase["state"]["webhooks"]]
            assert [each for each in (*webhooks, *phase["state"]["replicas"]) if each not in steps] == []


@contextlib.asynccontextmanager
async def crds_served_by(site, provider, phase):
    async def annotate(value):
        for each in provider.resources:
            path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{each.qualified_name}"
            changes = {"metadata": {"annotations": {keys.SERVED_BY: value}}}
            await site.user.client.request("PATCH", path, changes, headers=installation.MERGE)

    await annotate(phase["crdAnnotations"][keys.SERVED_BY])
    try:
        yield
    finally:
        await annotate(None)


async def test_the_mark_on_the_crds_still_says_who_serves(site, user, saved, dialect):
    phases = await load_cluster(site, saved)
    async with crds_served_by(site, PROVIDERS[dialect], phases["GoingBack"]):
        operator = await site.start_operator(wait=False, beside=(dialect,))
        await until(lambda: user.events("StandingAside"), "Moorage to stand aside")
        await operator.crash()
    async with crds_served_by(site, PROVIDERS[dialect], phases["TakenOver"]):
        await operator.start()
        assert await user.bind("new", await user.get(user.pool_kind, "pool")) == "10.0.0.11"
        await site.rest()
        await operator.crash()


async def test_the_way_back_restores_what_a_release_saved(saved, dialect, clock):
    """It rewrites CRDs, so it has a control plane of its own."""
    definitions = {
        each["metadata"]["name"]: each for each in (*installation.crds_of_other_projects(), *crds_under_test())
    }
    async with control_plane(list(definitions.values())) as (plane, user):
        site = Site(plane, narrowed(user, dialect).speaking(DIALECTS[dialect]), clock)
        site.system = None
        phase = (await load_cluster(site, saved))["TakenOver"]
        state = phase["state"]
        await user.create("Namespace", state["inventory"][0]["metadata"]["namespace"])
        async with config_map_of(site, phase) as path:
            result = await moorage(
                "takeover", dialect, "--back", "--apply", "--force", f"--kubeconfig={plane.kubeconfig}"
            )
            assert "1 compared, 0 changed" in result.stdout, result.stdout + result.stderr
            assert await installation.stored(user.client, path) is None
        for each in (*state["definitions"], *state["webhooks"], *state["inventory"]):
            restored = await installation.stored(user.client, installation.path_of(each))
            assert restored["metadata"]["labels"] == each["metadata"]["labels"]
            assert restored.get("spec", {}).get("versions") == each.get("spec", {}).get("versions")
        assert (await site.user.address_of("node"), await user.records()) == ("10.0.0.10", {})
