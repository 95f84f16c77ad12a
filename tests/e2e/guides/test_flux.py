"""The Flux guide under the real kustomize-controller, with the vSphere guide's manifests. The test is its source."""

import hashlib
import io
import os
import tarfile

import pytest
import yaml
from aiohttp import web

from moorage.api.crds import free_form_crd
from moorage.base.clock import timestamp
from moorage.sandbox.processes import Process
from tests.e2e import programs
from tests.e2e.guides.mocks import serving
from tests.e2e.guides.reader import NAMESPACE
from tests.e2e.guides.shell import Guide
from tests.e2e.servers import Server
from tests.e2e.stand_in.kinds import CLUSTERS, IN_CLUSTER_POOLS, SETS, kind
from tests.manual.pages import ROOT
from tests.support.tester import ready

FLUX = "KUSTOMIZE_CONTROLLER"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(1800),
    pytest.mark.skipif(FLUX not in os.environ, reason=f"{FLUX} names no program"),
]

SOURCES = [
    kind("source.toolkit.fluxcd.io/v1", name, plural)
    for name, plural in (("GitRepository", "gitrepositories"), ("OCIRepository", "ocirepositories"), ("Bucket", ""))
]
KUSTOMIZATIONS = kind("kustomize.toolkit.fluxcd.io/v1", "Kustomization")


@pytest.fixture
def guide():
    return "vsphere"


@pytest.fixture
async def flux(reader, tmp_path):
    """Flux, with a repository that has the pools in one folder and the cluster, placeholders and all, in another."""
    program, server, shell = programs.program(FLUX), Server(tmp_path / "flux"), reader.shell
    await reader.plane.install([*program.definitions(), *map(free_form_crd, SOURCES)])
    await reader.follow(
        "1.", "2.", change=lambda text: text.replace("kubectl apply", "true").replace("moorage fill", "true")
    )
    await shell.run(f"kubectl label namespace {NAMESPACE} ipam.moorage.dev/fill=true")
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz") as repository:
        for name in ("pools", "edge-1"):
            repository.add(shell.folder / f"{name}.yaml", f"{name}/{name}.yaml")

    async def download(_request):
        return web.Response(body=archive.getvalue())

    command = [program.path, f"--health-addr={server.health}", "--metrics-addr=0", "--requeue-dependency=2s"]
    process = Process(FLUX, command, tmp_path / "flux.log", {"KUBECONFIG": str(reader.plane.kubeconfig)})
    async with serving([web.get("/main.tar.gz", download)]) as url, server.running(process):
        source = await reader.api.create(SOURCES[0], {"namespace": NAMESPACE, "name": "flux-system"}, spec={})
        artifact = {
            "url": f"{url}/main.tar.gz",
            "path": "main.tar.gz",
            "revision": "main",
            "lastUpdateTime": timestamp(),
        }
        digest = f"sha256:{hashlib.sha256(archive.getvalue()).hexdigest()}"
        await reader.api.set_status(SOURCES[0], source, artifact=artifact | {"digest": digest})
        yield


async def kustomization(reader, name, spec):
    own = {"interval": "3s", "prune": True, "targetNamespace": NAMESPACE}
    source = {"sourceRef": {"kind": SOURCES[0].kind, "name": "flux-system"}}
    return await reader.api.create(KUSTOMIZATIONS, {"namespace": NAMESPACE, "name": name}, spec=spec | own | source)


async def passes(reader, name, count):
    """Wait for that many more reconciles of the Kustomization, and return its Ready condition."""
    for _ in range(count):
        asked = {"reconcile.fluxcd.io/requestedAt": os.urandom(8).hex()}
        await reader.api.patch(KUSTOMIZATIONS, await reader.get(KUSTOMIZATIONS, name), metadata={"annotations": asked})

        async def handled(asked=asked):
            status = (await reader.get(KUSTOMIZATIONS, name)).status
            condition = ready({"status": status})
            return (
                status.get("lastHandledReconcileAt") in asked.values()
                and condition.get("status") in ("True", "False")
                and condition
            )

        condition = await reader.until(handled, f"Flux to reconcile {name}")
    return condition


async def test_one_kustomization_for_all_never_stores_the_pools_and_is_told_to_use_depends_on(reader, flux):
    await kustomization(reader, "all", {"path": "./"})
    assert "dependsOn" in (await passes(reader, "all", 3))["message"]
    assert (await reader.all(IN_CLUSTER_POOLS), await reader.all(SETS)) == ([], [])


async def test_a_cluster_that_depends_on_its_pools_comes_up_shows_no_drift_and_is_pruned(reader, flux):
    cluster = await kustomization(reader, "edge-1", Guide("gitops").fields("With Flux")["spec"])
    await kustomization(
        reader, "pools", yaml.safe_load((ROOT / "examples/gitops/flux-health.yaml").read_text())["spec"]
    )

    async def applied():
        return ready({"status": (await reader.get(KUSTOMIZATIONS, "edge-1")).status}).get("status") == "True"

    await reader.until(applied, "Flux to apply the cluster")
    await reader.expect_health(await reader.running(2))
    generations = "kubectl get -n clusters vspherecluster,kubeadmcontrolplane -o jsonpath='{..metadata.generation}'"
    before = (await reader.shell.run(generations)).stdout
    assert (await passes(reader, "edge-1", 2))["status"] == "True"
    assert (await reader.shell.run(generations)).stdout == before

    await reader.api.delete(KUSTOMIZATIONS, cluster)
    await reader.until_nothing_is_held()
    assert await reader.all(CLUSTERS) == []
