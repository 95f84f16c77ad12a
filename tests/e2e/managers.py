"""Cluster API's core manager, CAPM3 and the bare-metal operator: the real programs, or their stand-ins."""

import contextlib
import os

from moorage.api.crds import free_form_crd
from moorage.sandbox.processes import Process
from tests.e2e import programs
from tests.e2e.background import in_the_background
from tests.e2e.lagging_proxy import LaggingProxy
from tests.e2e.servers import QUIET, Server
from tests.e2e.stand_in import kinds
from tests.e2e.stand_in.bare_metal import BareMetalOperator
from tests.e2e.stand_in.capm3 import Capm3
from tests.e2e.stand_in.core import Core


def managers_in(folder):
    is_real = os.environ.get(programs.CAPM3)
    return RealManagers(programs.all_of(*programs.MANAGERS), folder) if is_real else StandInManagers()


class _NotingClient:
    """A client that notes the method and path of each request."""

    def __init__(self, client, requests):
        self._client, self._requests = client, requests
        self.list, self.watch = client.list, client.watch

    async def request(self, method, path, *arguments, **options):
        self._requests.append((method, path))
        return await self._client.request(method, path, *arguments, **options)


class StandInManagers:
    patience = 30
    """Seconds to wait for any one step."""
    needs_nodes = False

    def definitions(self):
        """Return the CRDs that the sandbox has no substitute for."""
        lacking = kinds.DEPLOYMENTS, kinds.MACHINE_SETS, kinds.METAL3_CLUSTERS, kinds.MACHINE_TEMPLATES
        return [free_form_crd(each) for each in (*lacking, kinds.DATA_CLAIMS)]

    def webhook_configurations(self):
        return []

    @contextlib.asynccontextmanager
    async def running(self, plane, client, namespace, logs):
        self.capm3_requests = []
        self._capm3 = Capm3(_NotingClient(client, self.capm3_requests), namespace, requeue_after=0.5)
        managers = Core(client, namespace), self._capm3, BareMetalOperator(client, namespace)
        async with in_the_background(*(each.run() for each in managers)):
            yield

    def hold_ipam(self):
        self._capm3.hold_ipam()

    def release_ipam(self):
        self._capm3.release_ipam()


class RealManagers:
    patience = 240
    """CAPM3 looks again only every 30 seconds, and replacing one machine can take it three such waits."""
    needs_nodes = True

    def __init__(self, real, folder):
        self._programs = real
        self._servers = {name: Server(folder / name.lower().replace("_", "-")) for name in real}

    def definitions(self):
        core, capm3, bare_metal = (self._programs[name].definitions() for name in programs.MANAGERS)
        for each in capm3:
            each["metadata"]["labels"] = {"cluster.x-k8s.io/v1beta2": "v1beta2"}  # as its kustomization does
        return [*core, *capm3, *bare_metal]

    def webhook_configurations(self):
        serving = programs.CORE, programs.CAPM3
        return [each for name in serving for each in self._servers[name].configurations_of(self._programs[name])]

    @contextlib.asynccontextmanager
    async def running(self, plane, client, namespace, logs):
        self._proxy, proxied = LaggingProxy(plane), logs / "capm3-kubeconfig"
        self.capm3_requests = self._proxy.requests
        flags = {
            programs.CORE: [f"--kubeconfig={plane.kubeconfig}", *QUIET, *self._servers[programs.CORE].webhook_flags],
            programs.CAPM3: [f"--kubeconfig={proxied}", *QUIET, *self._servers[programs.CAPM3].webhook_flags],
            programs.BARE_METAL: [
                f"--kubeconfig={plane.kubeconfig}",
                "--provisioner=fixture",
                "--webhook-port=0",
                "--metrics-addr=0",
                "--controller-concurrency=1",
            ],
        }
        # The fixture has one power switch for all hosts. Fast track keeps CAPM3 from turning a free host off.
        environment = {"CAPM3_FAST_TRACK": "true"}
        async with contextlib.AsyncExitStack() as stack:
            await stack.enter_async_context(self._proxy.serving(proxied))
            for name, server in self._servers.items():
                command = [self._programs[name].path, f"--namespace={namespace}", f"--health-addr={server.health}"]
                process = Process(name, command + flags[name], logs / f"{server.folder.name}.log", environment)
                await stack.enter_async_context(server.running(process))
            yield

    def hold_ipam(self):
        self._proxy.flowing.clear()

    def release_ipam(self):
        self._proxy.flowing.set()
