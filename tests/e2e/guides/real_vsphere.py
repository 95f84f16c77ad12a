"""The vSphere provider against vcsim, which has no guests."""

import asyncio
import base64
import contextlib
import hashlib
import json
import os
import ssl

import yaml

from moorage.sandbox.processes import LOOPBACK, Process, free_port
from moorage.sandbox.waiting import until
from tests.e2e.background import in_the_background
from tests.e2e.guides.reader import Boot
from tests.e2e.guides.real import RealManagers
from tests.support.tools import run

_VARIABLES = {
    "VSPHERE_USERNAME": "user",
    "VSPHERE_PASSWORD": "pass",
    "VSPHERE_DATACENTER": "DC0",
    "VSPHERE_DATASTORE": "LocalDS_0",
    "VSPHERE_FOLDER": "/DC0/vm",
    "VSPHERE_RESOURCE_POOL": "/DC0/host/DC0_C0/Resources",
    "VSPHERE_NETWORK": "VM Network",
    "VSPHERE_TEMPLATE": "DC0_H0_VM0",
    "VSPHERE_STORAGE_POLICY": "vSAN Default Storage Policy",
    "VSPHERE_SSH_AUTHORIZED_KEY": "ssh-ed25519 AAAA",
    "CPI_IMAGE_K8S_VERSION": "v1.34.0",
}


class RealVSphere(RealManagers):
    name, variable = "vsphere", "CAPV_MANAGER"

    def process(self, name, server):
        flags, environment = super().process(name, server)
        return [*flags, "--leader-elect=false"], environment

    @contextlib.asynccontextmanager
    async def platform(self):
        port = free_port()
        self._server = f"{LOOPBACK}:{port}"
        simulator = Process("vcsim", [os.environ["VCSIM"], "-l", self._server], self.folder / "vcsim.log")

        async def certificate():
            simulator.require_running()
            with contextlib.suppress(OSError):
                return ssl.PEM_cert_to_DER_cert(await asyncio.to_thread(ssl.get_server_certificate, (LOOPBACK, port)))

        simulator.start()
        try:
            thumbprint = hashlib.sha1(await until(certificate, "vcsim to answer")).digest().hex(":").upper()
            self.variables = _VARIABLES | {"VSPHERE_SERVER": self._server, "VSPHERE_TLS_THUMBPRINT": thumbprint}
            async with in_the_background(self._run_guests()):
                yield
        finally:
            simulator.kill()

    async def _govc(self, *arguments):
        login = {
            "GOVC_URL": f"https://user:pass@{self._server}/sdk",
            "GOVC_INSECURE": "1",
            "GOVMOMI_HOME": str(self.folder),
        }
        return await run(os.environ["GOVC"], *arguments, env=os.environ | login, check=False)

    async def _run_guests(self):
        """Read the metadata of each VM that is switched on, and report its address as VMware Tools would."""
        while True:
            listed = await self._govc(
                "find", "/DC0/vm", "-type", "m", "-name", "edge-*", "-runtime.powerState", "poweredOn"
            )
            if listed.returncode == 0:  # it fails if a VM goes while it is listed
                names = {each.rpartition("/")[2] for each in listed.stdout.split()}
                for name in self.vms.keys() - names:
                    del self.vms[name]
                for name in names - self.vms.keys():
                    await self._boot(name)
            await asyncio.sleep(1)

    async def _boot(self, name):
        (vm,) = json.loads((await self._govc("vm.info", "-json", "-e", name)).stdout)["virtualMachines"]
        extra = {each["key"]: each["value"] for each in vm["config"]["extraConfig"]}
        if "guestinfo.metadata" not in extra:  # vcsim's clone is on for a moment, as its template is
            return
        metadata = yaml.safe_load(base64.b64decode(extra["guestinfo.metadata"]))
        device = metadata["network"]["ethernets"]["id0"]
        (address,), servers = device["addresses"], tuple(device["nameservers"]["addresses"])
        self.vms[name] = boot = Boot(address, device["gateway4"], servers, await self.user_data(name))
        await self._govc("vm.change", "-vm", name, "-e", f"SET.guest.ipAddress={boot.ip}")
