"""Cluster API's three managers and one provider's, with their own CRDs, webhooks and templates."""

import asyncio
import base64
import contextlib
import copy
import os
import re
import shutil

import yaml

from moorage.kube import errors
from moorage.sandbox.binaries import find_binaries
from moorage.sandbox.processes import Process
from tests.e2e import programs
from tests.e2e.background import in_the_background
from tests.e2e.boots import READY_NODE
from tests.e2e.servers import QUIET, Server, whole_kubeconfig
from tests.e2e.stand_in import kinds
from tests.support.tools import run

_DEFAULTED = re.compile(r"\$\{\w+:?=([^}]*)\}")
_VERSION = "v0.0.1"
_CLASSES = "--feature-gates=ClusterTopology=true"


class RealManagers:
    """A subclass has the provider's `name` and the `variable` that names its manager, and keeps `vms` current."""

    patience = 300
    definitions_of_others = ()

    def __init__(self, folder):
        self.folder, self.variables, self.vms = folder, {}, {}
        self.control_planes_start = asyncio.Event()
        self._programs = programs.all_of(*programs.KUBEADM, self.variable)
        self._servers = {name: self.server(folder / name.lower()) for name in self._programs}
        self._components, self._processes = {}, {}
        self._apis = []
        """One for each management cluster. The first is also the workload cluster."""
        self._listing = asyncio.Lock()

    def twin(self, folder):
        """Return the managers for a second management cluster, on the same platform and with the same VMs."""
        twin = copy.copy(self)
        twin.folder, twin._components, twin._processes = folder, {}, {}
        twin._servers = {name: twin.server(folder / name.lower()) for name in self._programs}
        return twin

    def server(self, folder):
        return Server(folder)

    def process(self, name, server):
        """Return the flags and the environment of a manager."""
        classes = [_CLASSES] if name in (programs.CORE, programs.CONTROL_PLANE) else []
        return [f"--health-addr={server.health}", *server.webhook_flags, *QUIET, *classes], {}

    async def definitions(self):
        """Build each project's manifests. Only those have the contract's labels and the conversion's settings."""
        kubectl = (await find_binaries()).kubectl
        for name, program in self._programs.items():
            text = _DEFAULTED.sub(r"\1", (await run(kubectl, "kustomize", program.config / "default")).stdout)
            self._components[name] = programs.documents(text)
        return [*self._wired("CustomResourceDefinition"), *self.definitions_of_others]

    def webhook_configurations(self):
        return self._wired("WebhookConfiguration")

    def _wired(self, ending):
        parts = ((self._servers[name], each) for name, found in self._components.items() for each in found)
        return [server.wired(each) for server, each in parts if each["kind"].endswith(ending)]

    def clusterctl(self):
        """Return the real command, with a local repository of the provider's templates."""
        repository = self.folder / f"infrastructure-{self.name}" / _VERSION
        shutil.copytree(self._programs[self.variable].config.parent / "templates", repository)
        series = [{"major": 0, "minor": 0, "contract": "v1beta2"}]
        metadata = {"apiVersion": "clusterctl.cluster.x-k8s.io/v1alpha3", "kind": "Metadata", "releaseSeries": series}
        (repository / "metadata.yaml").write_text(yaml.safe_dump(metadata))
        (components := repository / "components.yaml").touch()
        providers = [{"name": self.name, "type": "InfrastructureProvider", "url": str(components)}]
        (config := self.folder / "clusterctl.yaml").write_text(yaml.safe_dump({"providers": providers}))
        script = f'exec {os.environ["CLUSTERCTL"]} "$@" --config {config} --infrastructure {self.name}:{_VERSION}'
        return ["env", "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "sh", "-c", script, "clusterctl"]

    @contextlib.asynccontextmanager
    async def running(self, plane, api):
        self.api = api
        self._apis.append(api)
        is_first = api is self._apis[0]
        if is_first:
            for cluster in ("edge-1", "edge-2"):
                await self.lead_to(plane, api.namespace, cluster)
        async with contextlib.AsyncExitStack() as stack:
            for name, server in self._servers.items():
                flags, environment = self.process(name, server)
                environment |= {"KUBECONFIG": str(plane.kubeconfig)}
                command = [self._programs[name].path, *flags]
                self._processes[name] = Process(name, command, self.folder / f"{name.lower()}.log", environment)
                await stack.enter_async_context(server.running(self._processes[name]))
            if is_first:
                await stack.enter_async_context(in_the_background(self._join_nodes()))
            try:
                yield
            finally:
                async with self._listing:
                    self._apis.remove(api)

    async def lead_to(self, plane, namespace, cluster):
        """Make this API server the workload cluster. Without such a Secret the managers would dial the endpoint."""
        metadata = {"namespace": namespace, "name": f"{cluster}-kubeconfig", "labels": {kinds.CLUSTER_NAME: cluster}}
        await self.api.create(kinds.SECRETS, metadata, stringData={"value": whole_kubeconfig(plane)})

    async def _machines(self):
        """Return each Machine of any management cluster, with the way to that."""
        async with self._listing:
            return [(machine, api) for api in list(self._apis) for machine in await api.list(kinds.MACHINES, "")]

    async def kill_provider(self):
        self._processes[self.variable].kill()
        self._processes[self.variable].start()

    async def user_data(self, machine):
        """Return the bootstrap data of the Machine of that name."""
        found, api = next(pair for pair in await self._machines() if pair[0].name == machine)
        secret = await api.get(kinds.SECRETS, found.namespace, found.spec["bootstrap"]["dataSecretName"])
        return base64.b64decode(secret.data["value"]).decode()

    async def _join_nodes(self):
        """Do what kubeadm and the kubelet would in each VM."""
        await self.control_planes_start.wait()
        joined = set()
        while True:
            for machine, _ in await self._machines():
                if machine.name not in joined and (provider_id := machine.spec.get("providerID")):
                    joined.add(machine.name)
                    is_first = kinds.CONTROL_PLANE in machine.metadata.labels
                    metadata = {
                        "name": machine.name,
                        "labels": {"node-role.kubernetes.io/control-plane": ""} if is_first else {},
                    }
                    await self.api.create(kinds.NODES, metadata, spec={"providerID": provider_id}, status=READY_NODE)
                    with contextlib.suppress(errors.AlreadyExists):
                        await self.api.create(kinds.CONFIG_MAPS, {"namespace": "kube-system", "name": "kubeadm-config"})
            await asyncio.sleep(0.5)
