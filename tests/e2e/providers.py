"""The address manager under test: Moorage, or the real in-cluster provider in its place."""

import contextlib

from moorage.install import rbac, workload
from moorage.install.components import Choices, components
from moorage.sandbox.processes import LOOPBACK, Process, operator_process
from tests.e2e.servers import Server

SHORT_WAITS = ["--orphan-grace=2s", "--arrival-quiet=1s"]
SHORT_STALE_READ_WINDOW = ["--stale-read-window=3s"]
"""Flags for every test but those of the stale read, which need the window at its full length."""


class Moorage:
    """A `moorage run` process with the shipped CRDs, permissions and webhooks."""

    def __init__(self, folder):
        self._server = Server(folder / "moorage")
        self._manifests = components(Choices())

    def _wired(self, kind):
        return [self._server.wired(each) for each in self._manifests if each["kind"] == kind]

    def definitions(self):
        return self._wired("CustomResourceDefinition")

    def webhook_configurations(self):
        policy = [each for each in self._manifests if each["kind"].startswith("ValidatingAdmissionPolicy")]
        return [*self._wired("ValidatingWebhookConfiguration"), *self._wired("MutatingWebhookConfiguration"), *policy]

    @contextlib.asynccontextmanager
    async def running(self, plane, logs, flags=(), *, secret_namespaces):
        """Run it with the roles and the flags of an install that has rights on those namespaces' Secrets only."""
        choices = Choices(secret_namespaces=secret_namespaces)
        await plane.apply(rbac.manifests(choices))
        chosen = [each for each in workload.arguments(choices) if each not in workload.ARGUMENTS]
        serving = [f"--health-addr={self._server.health}", f"--webhook-host={LOOPBACK}", *self._server.webhook_flags]
        async with self._server.running(
            operator_process(plane.operator_kubeconfig, logs / "moorage.log", *serving, *chosen, *flags)
        ):
            yield


def failures_in(logs):
    """Return the lines of Moorage's log that show an exception, or a request that its roles do not allow."""
    signs = "Traceback", "is forbidden: User", "is forbidden: cannot set"
    return [line for line in (logs / "moorage.log").read_text().splitlines() if any(each in line for each in signs)]


class InClusterProvider:
    def __init__(self, folder, program):
        self._server, self._program = Server(folder / "in-cluster"), program

    def definitions(self):
        return self._program.definitions()

    def webhook_configurations(self):
        return self._server.configurations_of(self._program)

    def running(self, plane, logs, _flags, **_install):
        command = [
            self._program.path,
            f"--kubeconfig={plane.kubeconfig}",
            f"--health-probe-bind-address={self._server.health}",
            "--diagnostics-address=0",
            *self._server.webhook_flags,
        ]
        return self._server.running(Process("the in-cluster provider", command, logs / "in-cluster.log"))
