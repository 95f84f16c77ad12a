"""Running a manager as a process, and letting the API server reach its webhooks."""

import base64
import contextlib
import copy

import aiohttp
import yaml

from moorage.manager.tls import self_signed
from moorage.sandbox.processes import LOOPBACK, free_port
from moorage.sandbox.waiting import until

QUIET = [
    "--diagnostics-address=0",
    *(f"--skip-crd-migration-phases={each}" for each in ("StorageVersionMigration", "CleanupManagedFields")),
]
"""Flags that most of Cluster API's managers take."""


def whole_kubeconfig(plane):
    """Return the sandbox's kubeconfig with its certificate inside. The sandbox is also the workload cluster."""
    config = yaml.safe_load(plane.kubeconfig.read_text())
    authority = base64.b64encode(plane.credentials.certificate.read_bytes()).decode()
    config["clusters"][0]["cluster"] = {"server": plane.server, "certificate-authority-data": authority}
    return yaml.safe_dump(config)


class Server:
    """The ports and the certificate of one manager. They stay the same when it is started again."""

    def __init__(self, folder, port=None):
        self.folder, self._port = folder, port or free_port()
        self.health = f"{LOOPBACK}:{free_port()}"
        self.webhook_flags = [f"--webhook-port={self._port}", f"--webhook-cert-dir={folder}"]
        self._certificate, key = self_signed(LOOPBACK)
        folder.mkdir(parents=True)
        (folder / "tls.crt").write_bytes(self._certificate)
        (folder / "tls.key").write_bytes(key)

    def call_instead(self, other):
        """Have the manifests that are wired from now on call the other server."""
        self._port, self._certificate = other._port, other._certificate

    def wired(self, manifest):
        """Return a webhook configuration or a CRD that calls this server in place of a Service."""
        manifest = copy.deepcopy(manifest)
        conversion = manifest.get("spec", {}).get("conversion", {}).get("webhook")
        for hook in [conversion] if conversion else manifest.get("webhooks", ()):
            url = f"https://{LOOPBACK}:{self._port}{hook['clientConfig']['service']['path']}"
            hook["clientConfig"] = {"url": url, "caBundle": base64.b64encode(self._certificate).decode()}
        return manifest

    def configurations_of(self, program):
        """Return the program's webhook configurations, wired, under names that no other program's have."""
        return [
            self.wired(each) | {"metadata": {"name": f"{self.folder.name}-{each['metadata']['name']}"}}
            for each in program.webhook_configurations()
        ]

    @contextlib.asynccontextmanager
    async def running(self, process):
        """Start the process and wait until it is ready. It must still be running at the end."""

        async def ready():
            process.require_running()
            with contextlib.suppress(aiohttp.ClientError):
                async with aiohttp.request("GET", f"http://{self.health}/readyz") as answer:
                    return answer.ok

        process.start()
        try:
            await until(ready, f"{process.name} to be ready", 120)
            yield
            process.require_running()
        finally:
            process.kill()
