"""While a replaced provider runs, Moorage leaves its kinds alone."""

import contextlib

import pytest

from moorage.api import keys
from moorage.api.providers import PROVIDERS
from moorage.base.clock import timestamp
from moorage.kube import errors
from moorage.kube.discovery import DEFINITIONS
from moorage.kube.workloads import DEPLOYMENTS
from moorage.sandbox.waiting import until
from tests.support.installation import MERGE, path_of, report_pods
from tests.support.metal3 import DIALECTS
from tests.support.replaced import deployment_of


@pytest.fixture
def families():
    return list(PROVIDERS)


@pytest.fixture
async def deploy(site):
    made = []

    async def deploy(family, **metadata):
        manifest = deployment_of(family)
        manifest["metadata"] |= {"namespace": "site-b"} | metadata
        made.append(manifest)
        await site.plane.apply([manifest])
        return manifest["metadata"]["namespace"], manifest["metadata"]["name"]

    yield deploy
    for each in made:
        with contextlib.suppress(errors.NotFound):
            await site.user.client.request("DELETE", path_of(each))


async def standing_aside(user, operator, words):
    async def said():
        return any(words in each["message"] for each in await user.events("StandingAside")) and operator.working

    await until(said, f"Moorage to say {words!r}")


@pytest.mark.slow
@pytest.mark.parametrize(("family", "other"), [("in-cluster", "metal3"), ("metal3", "in-cluster")])
async def test_it_serves_a_family_only_while_its_provider_is_stopped(site, user, deploy, family, other):
    theirs, ours = user.speaking(DIALECTS[family]), user.speaking(DIALECTS[other])
    place = await deploy(family)
    await report_pods(user.client, place, 1)
    pool = await theirs.pool()
    await theirs.claim("first", pool)
    operator = await site.start_operator()
    await standing_aside(user, operator, f"leaves the {family} kinds alone: its provider runs as Deployment site-b/")
    assert await ours.bind("meanwhile", await ours.pool("other", "10.1.0.10-10.1.0.19")) == "10.1.0.10"

    await user.client.request("PATCH", DEPLOYMENTS.path(*place), {"spec": {"replicas": 0}}, headers=MERGE)
    await ours.bind("while-its-pod-stops", await ours.get(ours.pool_kind, "other"))
    await site.rest()
    assert not [each for each in operator.proxy.writes if each.endswith(("/first", "/pool", "/pool/status"))]
    await report_pods(user.client, place, 0)
    assert await theirs.bound("first") == "10.0.0.10"

    await deploy(family, name="renamed")
    await standing_aside(user, operator, "Deployment site-b/renamed")
    await theirs.claim("second", pool)
    await site.rest()
    assert await theirs.address_of("second") is None
    await user.client.request("DELETE", DEPLOYMENTS.path("site-b", "renamed"))
    assert await theirs.bound("second") == "10.0.0.11"


@pytest.mark.slow
@pytest.mark.parametrize("clock_error", [0, 7200, -7200])
async def test_a_provider_with_no_deployment_is_known_by_its_lease(site, user, clock_error):
    def its_time():
        return timestamp(seconds_ahead=clock_error, precise=True)

    lease = {"holderIdentity": "elsewhere", "leaseDurationSeconds": 3600, "renewTime": its_time()}
    await user.create("Lease", PROVIDERS["in-cluster"].lease, spec=lease)
    await user.claim("node", await user.pool())
    operator = await site.start_operator()
    await standing_aside(user, operator, "holds the Lease site-a/7bb7acb4")
    await site.rest()
    assert await user.records() == {}
    last_renewal = {"leaseDurationSeconds": 1, "renewTime": its_time()}
    await user.patch("Lease", PROVIDERS["in-cluster"].lease, {"spec": last_renewal})
    assert await user.bound("node") == "10.0.0.10"


async def test_another_projects_manager_of_the_same_name_is_no_rival(site, user, deploy):
    await deploy("metal3", labels={})
    await site.start_operator()
    metal3 = user.speaking(DIALECTS["metal3"])
    assert await metal3.bind("node", await metal3.pool()) == "10.0.0.10"


async def test_installed_beside_it_waits_for_the_takeover_though_the_provider_is_down(site, user):
    async def annotate(value):
        path = DEFINITIONS.path(name=PROVIDERS["in-cluster"].resources[0].qualified_name)
        await user.client.request("PATCH", path, {"metadata": {"annotations": {keys.SERVED_BY: value}}}, headers=MERGE)

    await user.claim("node", await user.pool())
    operator = await site.start_operator(beside=("in-cluster",))
    await standing_aside(user, operator, "it was installed beside their provider")
    await site.rest()
    assert await user.records() == {}
    try:
        await annotate("moorage")
        assert await user.bound("node") == "10.0.0.10"
    finally:
        await operator.terminate()
        await annotate(None)
