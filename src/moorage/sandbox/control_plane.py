"""etcd, kube-apiserver and the garbage collector."""

import contextlib
import tempfile
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from moorage.api import crds
from moorage.catalog import own_crds
from moorage.install import rbac
from moorage.install.parts import NAMESPACE, Choices, kind
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import DEFINITIONS
from moorage.kube.login import Login
from moorage.kube.objects import NAMESPACES, Json
from moorage.sandbox.binaries import Binaries, find_binaries
from moorage.sandbox.credentials import OPERATOR, Credentials
from moorage.sandbox.processes import LOOPBACK, Process, SandboxError, free_port
from moorage.sandbox.waiting import until

_START_SECONDS = 120


def sandbox_crds() -> list[Json]:
    return [*own_crds(), *crds.served_crds(), *crds.stand_in_crds()]


class ControlPlane:
    def __init__(self, directory: Path, binaries: Binaries) -> None:
        self.directory = directory
        self.binaries = binaries
        self.credentials = credentials = Credentials.kept_in(directory)
        self.kubeconfig = directory / "kubeconfig"
        self.login = Login(self.kubeconfig)
        port = free_port()
        self.server = f"https://{LOOPBACK}:{port}"
        credentials.write_kubeconfig(self.kubeconfig, self.server)
        self.operator_kubeconfig = directory / "operator-kubeconfig"
        """A kubeconfig with the shipped permissions, and no others."""
        credentials.write_kubeconfig(self.operator_kubeconfig, self.server, OPERATOR)

        etcd_url, peer_url = (f"http://{LOOPBACK}:{free_port()}" for _ in range(2))
        self.etcd_url = etcd_url
        self.etcd = self._process(
            binaries.etcd,
            f"--data-dir={directory / 'etcd'}",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
        )
        self.api_server = self._process(
            binaries.api_server,
            f"--etcd-servers={etcd_url}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={port}",
            f"--cert-dir={directory}",
            f"--tls-cert-file={credentials.certificate}",
            f"--tls-private-key-file={credentials.key}",
            f"--token-auth-file={credentials.tokens}",
            f"--service-account-key-file={credentials.key}",
            f"--service-account-signing-key-file={credentials.key}",
            f"--service-account-issuer=https://{LOOPBACK}",
            "--authorization-mode=RBAC",
            "--endpoint-reconciler-type=none",
            "--disable-admission-plugins=ServiceAccount",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            "--service-cluster-ip-range=127.96.0.0/24",  # so that a call to a webhook stays on loopback
        )
        collector_flags = (
            f"--kubeconfig={self.kubeconfig}",
            "--controllers=garbagecollector,namespace",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=200",
        )
        collector = binaries.controller_manager
        self.garbage_collector = self._process(collector, *collector_flags) if collector else None

    @classmethod
    @contextlib.asynccontextmanager
    async def running(
        cls, directory: Path | None = None, definitions: Sequence[Json] | None = None
    ) -> AsyncIterator["ControlPlane"]:
        """Run a control plane for the length of the block. With no directory, its data goes when it stops."""
        binaries = await find_binaries()
        with contextlib.ExitStack() as cleanup:
            directory = directory or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="moorage-")))
            try:
                directory.mkdir(mode=0o700, parents=True, exist_ok=True)
                cleanup.enter_context(FileLock(directory / "lock", timeout=0))
                plane = cls(directory.absolute(), binaries)
            except Timeout:
                raise SandboxError(f"another sandbox is using {directory}") from None
            except OSError as error:
                raise SandboxError(f"cannot keep a sandbox in {directory}: {error.strerror}") from None
            # Killed outright: etcd has synced all that it acknowledged, and the others keep no state.
            for process in plane.processes:
                cleanup.callback(process.kill)
            await plane.start_stopped()
            await plane.apply([NAMESPACES.manifest({"name": NAMESPACE}), *rbac.manifests(Choices())])
            await plane.install(sandbox_crds() if definitions is None else definitions)
            # Started last, since it learns of new kinds only every 30 seconds.
            if plane.garbage_collector:
                plane.garbage_collector.start()
            yield plane

    @property
    def processes(self) -> list[Process]:
        return [self.etcd, self.api_server, *filter(None, [self.garbage_collector])]

    async def start_stopped(self) -> None:
        """Start whichever of etcd and the API server is not running, and wait until they serve."""
        for process in (self.etcd, self.api_server):
            if not process.running:
                process.start()
        async with Client.connect(self.login, timeout=5) as client:

            async def ready() -> bool:
                self.etcd.require_running()
                self.api_server.require_running()
                with contextlib.suppress(errors.KubeError):
                    await client.request("GET", "/readyz")
                    return all([await client.get(NAMESPACES, "", name) for name in ("kube-system", "default")])
                return False

            await until(ready, "the API server to be ready", _START_SECONDS)

    async def apply(self, manifests: Sequence[Json]) -> None:
        """Apply manifests on the server side. Each kind's plural must be its name with an s."""
        async with Client.connect(self.login) as client:
            for each in manifests:
                resource = kind(each["apiVersion"], each["kind"], namespaced="namespace" in each["metadata"])
                await client.apply(resource, each, "moorage-sandbox")

    async def allow_secrets_in(self, namespace: str) -> None:
        """Give the operator the RoleBinding for a namespace's Secrets. Like any default install, it has none."""
        await self.apply([rbac.secrets_binding(NAMESPACE, namespace)])

    async def install(self, definitions: Sequence[Json]) -> None:
        await self.apply(definitions)
        async with Client.connect(self.login) as client:

            async def established() -> bool:
                found = [await client.get(DEFINITIONS, "", each["metadata"]["name"]) for each in definitions]
                return all(definition and definition.established for definition in found)

            await until(established, "the CRDs to be established", _START_SECONDS)

    def _process(self, program: Path, *flags: str) -> Process:
        return Process(program.name, [program, *flags], self.directory / f"{program.name}.log")
