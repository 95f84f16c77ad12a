"""The Proxmox provider against a mock of the Proxmox API, with one node."""

import contextlib
import json
import re
import tempfile
import uuid
from pathlib import Path

import yaml
from aiohttp import web
from filelock import AsyncFileLock

from tests.e2e.guides.mocks import route, serving
from tests.e2e.guides.reader import Boot
from tests.e2e.guides.real import RealManagers
from tests.e2e.servers import Server

_NODE, _TEMPLATE = "pve", 100
_TASK = f"UPID:{_NODE}:00000001:00000001:00000001:task:{_TEMPLATE}:root@pam:"
_VARIABLES = {
    "PROXMOX_SOURCENODE": _NODE,
    "TEMPLATE_VMID": str(_TEMPLATE),
    "BRIDGE": "vmbr0",
    "BOOT_VOLUME_DEVICE": "scsi0",
    "VM_SSH_KEYS": "ssh-ed25519 AAAA",
}
_STORAGE = {"storage": "local", "enabled": 1, "content": "iso"}


class RealProxmox(RealManagers):
    name, variable = "proxmox", "CAPMOX_MANAGER"
    serves_webhooks = True

    def server(self, folder):
        if folder.name != self.variable.lower():
            return Server(folder)
        # No flag moves this manager's webhook or its certificate.
        return Server(folder / "k8s-webhook-server" / "serving-certs", port=9443)

    def twin(self, folder):
        """Only one process can have the webhook's port, so the first cluster's serves both. It reads no object."""
        twin = super().twin(folder)
        twin.serves_webhooks = False
        twin._servers[self.variable].call_instead(self._servers[self.variable])
        return twin

    def process(self, name, server):
        if name != self.variable:
            return super().process(name, server)
        login = {"PROXMOX_URL": self._url, "PROXMOX_TOKEN": "root@pam!test", "PROXMOX_SECRET": "secret"}
        flags = [f"--health-probe-bind-address={server.health}", "--diagnostics-address=0"]
        flags.append(f"--enable-webhooks={self.serves_webhooks}")
        return flags, login | {"TMPDIR": str(server.folder.parents[1])}

    @contextlib.asynccontextmanager
    async def platform(self):
        self.variables, self._configs, self._images = _VARIABLES, {_TEMPLATE: {"name": "template"}}, {}
        self.unstoppable = set()
        node = f"/nodes/{_NODE}"
        vm = f"{node}/qemu/{{id}}"
        answers = [
            ("GET", "/version", {"version": "9.0", "release": "9.0"}),
            ("GET", "/cluster/status", []),
            ("GET", "/cluster/nextid", self._next_id),
            ("GET", f"{node}/status", {}),
            (
                "GET",
                f"{node}/tasks/{{task}}/status",
                {"upid": _TASK, "node": _NODE, "status": "stopped", "exitstatus": "OK"},
            ),
            ("GET", f"{node}/storage", [_STORAGE]),
            ("POST", f"{node}/storage/local/upload", self._upload),
            ("GET", f"{node}/storage/local/content/{{volume:.*}}", {"path": "image.iso"}),
            ("DELETE", f"{node}/storage/local/content/{{volume:.*}}", _TASK),
            ("POST", f"{vm}/clone", self._clone),
            ("GET", f"{vm}/config", self._config),
            ("POST", f"{vm}/config", self._configure),
            ("PUT", f"{vm}/resize", _TASK),
            ("GET", f"{vm}/status/current", self._status),
            ("POST", f"{vm}/status/start", self._start),
            ("POST", f"{vm}/status/stop", self._stop),
            ("DELETE", vm, self._delete),
            ("GET", f"{vm}/agent/get-osinfo", {"result": {"id": "linux"}}),
            ("POST", f"{vm}/agent/exec", {"pid": 1}),
            ("GET", f"{vm}/agent/exec-status", {"exited": 1, "exitcode": 0}),
        ]
        # The webhook's port is fixed, so the workers of one test run take turns.
        async with (
            AsyncFileLock(Path(tempfile.gettempdir()) / "moorage-capmox.lock"),
            serving(route(method, f"/api2/json{path}", _in_data(each)) for method, path, each in answers) as self._url,
        ):
            yield

    async def _next_id(self, request):
        if (asked := int(request.query.get("vmid", 0))) in self._configs:
            raise web.HTTPBadRequest(text=json.dumps({"errors": {"vmid": f"VM {asked} already exists"}}))
        return str(asked or min(set(range(_TEMPLATE, 999)) - self._configs.keys()))

    async def _clone(self, request):
        wanted = await request.json()
        if wanted["newid"] in self._configs:
            raise web.HTTPInternalServerError(reason="config file already exists")
        self._configs[wanted["newid"]] = {"name": wanted["name"], "smbios1": f"uuid={uuid.uuid4()}"}
        return _TASK

    async def _config(self, request):
        if (config := self._configs.get(int(request.match_info["id"]))) is None:
            raise web.HTTPInternalServerError(reason="Configuration file does not exist")
        return config

    async def _configure(self, request):
        config, number = await self._config(request), int(request.match_info["id"])
        for key, value in (await request.json()).items():
            mac = f"BC:24:11:00:{number // 256:02X}:{number % 256:02X}"
            config[key] = value.replace("virtio", f"virtio={mac}", 1) if re.fullmatch(r"net\d+", key) else value
        return _TASK

    async def _status(self, request):
        name = (await self._config(request))["name"]
        state = "running" if name in self.vms else "stopped"
        return {"vmid": int(request.match_info["id"]), "name": name, "status": state, "qmpstatus": state}

    async def _upload(self, request):
        image = (await request.post())["filename"]
        self._images[int(re.search(r"\d+", image.filename)[0])] = image.file.read()
        return _TASK

    async def _start(self, request):
        """Boot from the cloud-init image, whose files are plain text between runs of zeros."""
        files = [
            each.decode(errors="replace") for each in self._images[int(request.match_info["id"])].split(b"\0") if each
        ]
        (network,), (user_data,) = (
            [each for each in files if sign in each] for sign in ("ethernets:", "#cloud-config")
        )
        (device,) = yaml.safe_load(network)["network"]["ethernets"].values()
        (address,), (default,) = device["addresses"], device["routes"]
        boot = Boot(address, default["via"], tuple(device["nameservers"]["addresses"]), user_data)
        self.vms[(await self._config(request))["name"]] = boot
        return _TASK

    async def _stop(self, request):
        if (name := (await self._config(request))["name"]) in self.unstoppable:
            raise web.HTTPInternalServerError(reason="VM is locked (backup)")
        self.vms.pop(name, None)
        return _TASK

    async def _delete(self, request):
        await self._stop(request)
        del self._configs[int(request.match_info["id"])]
        return _TASK


def _in_data(answer):
    async def wrapped(request):
        return {"data": await answer(request) if callable(answer) else answer}

    return wrapped
