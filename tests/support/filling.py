"""What the tests of placeholders share."""

import contextlib
import json
import sys

import yaml

from moorage.api.address_sets import SETS
from moorage.api.crds import free_form_crd
from moorage.api.placeholders import Placeholder
from moorage.files import Source
from moorage.fill.files import fill_files
from moorage.fill.objects import Mention, Replaces
from moorage.fill.sets import Resolver
from moorage.fill.text import ManifestFile
from moorage.fill.wanted import Terms
from moorage.install.parts import kind
from moorage.sandbox.waiting import until
from tests.support.address_sets import SET, SetTester
from tests.support.installation import Installation, crds_of_other_projects, refusal
from tests.support.site import control_plane
from tests.support.tester import KEY
from tests.support.tools import run

INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"
CONTROL_PLANES = kind("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane")
KINDS = {
    each.kind: each
    for each in (
        *(kind(f"{INFRASTRUCTURE}/v1beta2", f"{name}Cluster") for name in ("VSphere", "Metal3", "OpenStack")),
        kind(f"{INFRASTRUCTURE}/v1alpha2", "ProxmoxCluster"),
        CONTROL_PLANES,
        kind("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfigTemplate"),
    )
}
SUPERVISORS = kind(f"vmware.{INFRASTRUCTURE}/v1beta2", "VSphereCluster")
CONFIG_MAPS = kind("v1", "ConfigMap")
OPTED_IN = {"labels": {KEY + "fill": "true"}}


def placeholder(entry="endpoint", cluster="edge", template="net"):
    return f"{entry}.{template}.{cluster}.moorage.invalid"


def endpoint(host):
    return {"controlPlaneEndpoint": {"host": host, "port": 6443}}


async def fill(user, *entries, cluster="edge", template="net", replaces=Replaces.NOTHING, timeout=60, **terms):
    """Return the value of each entry's placeholder."""
    wanted = [Mention(user.namespace, Placeholder(entry, template, cluster), replaces) for entry in entries]
    async with Resolver(user.client, Terms(timeout, **terms)).resolving(wanted) as answer:
        return [answer.values[each[:2]] for each in wanted]


async def fill_text(user, *manifests, **terms):
    """Return the manifests as `moorage fill` prints them."""
    file = ManifestFile(Source("in.yaml", yaml.safe_dump_all(manifests).encode(), 0), user.namespace)
    return list(yaml.safe_load_all((await fill_files(user.client, [file], Terms(60, **terms))).text))


async def values_of(user, name="edge-net"):
    """Return what each entry's placeholder stands for, once the set is ready."""
    await user.says(name, "Rendered")
    return {entry: each.text for entry, each in (await user.client.get(SETS, user.namespace, name)).rendered.items()}


async def owners(user, name="edge-net"):
    return [each["uid"] for each in (await user.get(SET, name))["metadata"].get("ownerReferences", [])]


async def until_owned(user, cluster, template="net"):
    async def owned():
        return await owners(user, f"{cluster['metadata']['name']}-{template}") == [cluster["metadata"]["uid"]]

    await until(owned, "the Cluster to own its set")


async def command(installation, user, text, *flags, check=True):
    where = "-n", user.namespace, "--kubeconfig", installation.plane.kubeconfig
    return await run(sys.executable, "-m", "moorage", "fill", "-", *where, *flags, input=text, check=check)


async def kubectl(installation, user, *arguments, text=None, whole=False):
    """Return what it prints, or with `whole` the finished process. `text` has its manifests."""
    plane = installation.plane
    where = f"--kubeconfig={plane.kubeconfig}", f"--cache-dir={plane.directory}", f"--namespace={user.namespace}"
    result = await run(plane.binaries.kubectl, *where, *arguments, *(["-f-"] if text else []), input=text)
    return result if whole else result.stdout


async def created(user, manifest, **query):
    path = kind(manifest["apiVersion"], manifest["kind"]).path(user.namespace)
    return json.loads(await user.client.request("POST", path, manifest, query=query))


def provider_crds():
    """Substitutes for the providers' CRDs. One list is a set, which server-side apply merges item by item."""
    definitions = {name: free_form_crd(each) for name, each in KINDS.items()}
    fields = definitions[CONTROL_PLANES.kind]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    names = {"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"}
    fields["spec"] = fields["spec"] | {"properties": {"names": names}}
    versions = definitions["OpenStackCluster"]["spec"]["versions"]
    versions.append(versions[0] | {"name": "v1beta1", "storage": False})
    return [*definitions.values(), free_form_crd(SUPERVISORS)]


@contextlib.asynccontextmanager
async def installed(folder, definitions=None):
    """Yield Moorage as its manifests install it, once the API server applies its webhook and its policy."""
    async with control_plane([*crds_of_other_projects(), *(definitions or provider_crds())]) as (plane, user):
        installation = Installation(plane, user.client, folder)
        await installation.apply()
        await installation.start()
        installation.plane, installation.user = plane, await SetTester.of(user.client, user.namespace)
        installation.user.resources |= KINDS | {"Supervisor": SUPERVISORS, "ConfigMap": CONFIG_MAPS}
        await installation.user.create("Namespace", "opted-in", OPTED_IN)
        await _until_refused(installation.user, "must not be stored")
        await _until_refused(installation.user.within("opted-in"), "is not a placeholder")
        try:
            yield installation
        finally:
            await installation.stop()


async def _until_refused(user, cause):
    clusters = user.resources["Cluster"]
    probe = clusters.manifest({"name": "probe"}, spec=endpoint("malformed.moorage.invalid"))

    async def refused():
        request = user.client.request("POST", clusters.path(user.namespace), probe, query={"dryRun": "All"})
        return cause in (await refusal(request) or "")

    await until(refused, f"the API server to say that it {cause}")
