"""A control plane with a scheduler and one real kubelet. A loop stands in for cert-manager."""

import asyncio
import base64
import contextlib
import json
import shutil

from moorage.install import admission
from moorage.install.parts import NAMESPACE, SELECTOR
from moorage.install.workload import DEPLOYMENT
from moorage.kube import errors
from moorage.kube.discovery import DEFINITIONS
from moorage.kube.secrets import SECRETS
from moorage.kube.workloads import DEPLOYMENTS, PODS
from moorage.manager.tls import self_signed
from moorage.runtime.leader import LEASES
from moorage.sandbox.credentials import Credentials
from moorage.sandbox.processes import LOOPBACK, Process
from moorage.sandbox.waiting import until
from tests.pods.node import ADDRESS, SERVICE_ADDRESS, SOCKET, give_to_node
from tests.support.etcd import RestorablePlane
from tests.support.installation import stored
from tests.support.tools import run

_CONTROLLERS = (
    "deployment,replicaset,endpointslice,endpoint,garbagecollector,namespace,serviceaccount,serviceaccount-token,"
    "root-ca-cert-publisher,disruption,nodelifecycle,clusterrole-aggregation"
)
_INSTALLED = (
    *("validatingwebhookconfigurations", "mutatingwebhookconfigurations", "deployments", "pdb", "services"),
    *("certificates", "issuers", "serviceaccounts", "roles", "rolebindings", "clusterroles", "clusterrolebindings"),
)
_REPLACED_FLAGS = ("--bind-address", "--advertise-address", "--secure-port", "--service-cluster", "--disable-admission")


class PodPlane(RestorablePlane):
    """It listens on every interface of the node's network, where pods find it at the usual Service's address."""

    def __init__(self, directory, binaries):
        credentials = Credentials.kept_in(directory)
        certificate, key = self_signed(LOOPBACK, ADDRESS, SERVICE_ADDRESS)
        credentials.certificate.write_bytes(certificate)
        credentials.key.write_bytes(key)
        super().__init__(directory, binaries)
        self.server = f"https://{LOOPBACK}:443"
        credentials.write_kubeconfig(self.kubeconfig, self.server)
        self.api_server.command = [
            *(each for each in self.api_server.command if not each.startswith(_REPLACED_FLAGS)),
            *("--secure-port=443", f"--advertise-address={ADDRESS}", "--service-cluster-ip-range=10.96.0.0/24"),
            "--enable-aggregator-routing",  # with no kube-proxy, a call to a Service goes to one of its ready pods
            "--kubelet-preferred-address-types=InternalIP",
        ]
        self.garbage_collector.command += [
            f"--controllers={_CONTROLLERS}",
            f"--root-ca-file={credentials.certificate}",
            f"--service-account-private-key-file={credentials.key}",
            f"--flex-volume-plugin-dir={directory}/volume-plugins",
        ]
        flags = (f"--kubeconfig={self.kubeconfig}", "--secure-port=0", "--leader-elect=false")
        self.scheduler = self._process(binaries.api_server.with_name("kube-scheduler"), *flags)

    def kubelet_on(self, node):
        state = node.state
        settings = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "featureGates": {"KubeletInUserNamespace": True},
            "containerRuntimeEndpoint": f"unix://{SOCKET}",
            "address": ADDRESS,
            "healthzPort": 0,
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
            "cgroupDriver": "cgroupfs",
            "cgroupsPerQOS": False,
            "enforceNodeAllocatable": [],
            "oomScoreAdj": 0,
            "failSwapOn": False,
            "makeIPTablesUtilChains": False,
            "imageGCHighThresholdPercent": 100,
            "evictionHard": {"memory.available": "0%"},
            "resolvConf": "",
            "volumePluginDir": f"{state}/volume-plugins",
            "podLogsDir": f"{state}/pod-logs",
        }
        (state / "kubelet.json").write_text(json.dumps(settings))
        # The node's root may not read where the originals are.
        program = shutil.copy(self.binaries.api_server.with_name("kubelet"), state)
        authority = shutil.copy(self.credentials.certificate, state)
        kubeconfig = state / "kubeconfig"
        kubeconfig.write_text(self.kubeconfig.read_text().replace(str(self.credentials.certificate), authority))
        give_to_node(state / "kubelet.json", program, authority, kubeconfig)
        flags = [f"--config={state}/kubelet.json", f"--kubeconfig={kubeconfig}", f"--node-ip={ADDRESS}"]
        folders = [f"--root-dir={state}/kubelet-root", f"--cert-dir={state}/kubelet-certificates"]
        return Process("kubelet", node.inside(program, *flags, *folders), self.directory / "kubelet.log")


class Cluster:
    def __init__(self, plane, client, node):
        self.plane, self.client, self.node = plane, client, node

    async def kubectl(self, *arguments, text=None, check=True):
        flags = f"--kubeconfig={self.plane.kubeconfig}", f"--cache-dir={self.plane.directory}"
        return await run(self.plane.binaries.kubectl, *flags, *arguments, input=text, check=check)

    async def pods(self):
        selector = ",".join(f"{key}={value}" for key, value in SELECTOR.items())
        return json.loads(await self.client.request("GET", PODS.path(NAMESPACE), query={"labelSelector": selector}))[
            "items"
        ]

    async def rolled_out(self):
        """Wait until only the Deployment's latest pods are left and all are ready, and return them."""

        async def done():
            deployment = await stored(self.client, DEPLOYMENTS.path(NAMESPACE, DEPLOYMENT))
            status, wanted, pods = deployment["status"], deployment["spec"]["replicas"], await self.pods()
            counts = {len(pods), status.get("updatedReplicas"), status.get("readyReplicas"), sum(map(is_ready, pods))}
            return (
                status.get("observedGeneration") == deployment["metadata"]["generation"] and counts == {wanted} and pods
            )

        return await until(done, "the rollout", 240)

    async def leader(self):
        """Return the pod that holds the Lease, once one does."""

        async def holder():
            lease = await stored(self.client, LEASES.path(NAMESPACE, "moorage"))
            name = (lease["spec"].get("holderIdentity") or "").partition("_")[0] if lease else ""
            return next((each for each in await self.pods() if each["metadata"]["name"] == name), None)

        return await until(holder, "a leader", 60)

    def logs(self):
        """Return what every container of Moorage's has written that the kubelet still keeps, by pod."""
        files = sorted(self.node.state.glob(f"pod-logs/{NAMESPACE}_*/*/*.log"))
        return {f"{each.parents[1].name.split('_')[1]}/{each.name}": each.read_text() for each in files}

    async def reset(self):
        """Leave an empty namespace site-a, and nothing of Moorage's: not even the sandbox's copy of its roles."""
        await self.kubectl("delete", "namespace", "site-a", "--ignore-not-found", "--timeout=120s")
        ours = "--all-namespaces", "--selector=cluster.x-k8s.io/provider=ipam-moorage", "--timeout=120s"
        await self.kubectl("delete", ",".join(_INSTALLED), *ours)

        async def have_stopped():
            return not await self.pods()

        await until(have_stopped, "the pods to stop", 60)
        await self.kubectl("delete", "crds,validatingadmissionpolicies,validatingadmissionpolicybindings", *ours)
        await self.kubectl("create", "namespace", "site-a")


def is_ready(pod):
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", [])}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]


async def manage_certificates(client):
    """Give each Certificate its Secret, and put that certificate where an annotation asks for it."""
    certificate, key = (base64.b64encode(e).decode() for e in self_signed(f"{admission.SERVICE}.{NAMESPACE}.svc"))

    async def everything(resource):
        return json.loads(await client.request("GET", resource.path()))["items"]

    async def inject(resource, each):
        hooks = each.get("webhooks") or [each["spec"]["conversion"]["webhook"]]
        if any(hook["clientConfig"].get("caBundle") != certificate for hook in hooks):
            for hook in hooks:
                hook["clientConfig"]["caBundle"] = certificate
            await client.request("PUT", resource.path("", each["metadata"]["name"]), each)

    async def reconcile():
        for each in await everything(admission.CERTIFICATES):
            metadata = {"namespace": each["metadata"]["namespace"], "name": each["spec"]["secretName"]}
            data = {"tls.crt": certificate, "tls.key": key, "ca.crt": certificate}
            await client.apply(SECRETS, SECRETS.manifest(metadata, data=data), "cert-manager")
        hooks = [(kind, each) for kind in (admission.VALIDATING, admission.MUTATING) for each in await everything(kind)]
        names = (f"{plural}.ipam.cluster.x-k8s.io" for plural in ("inclusterippools", "globalinclusterippools"))
        definitions = [(DEFINITIONS, await stored(client, DEFINITIONS.path("", name))) for name in names]
        for resource, each in (*hooks, *definitions):
            if each and admission.INJECT_CA in each["metadata"].get("annotations", {}):
                await inject(resource, each)

    while True:
        with contextlib.suppress(errors.KubeError):
            await reconcile()
        await asyncio.sleep(0.5)
