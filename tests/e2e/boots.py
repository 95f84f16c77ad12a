"""What each host boots with, and the judge of it.

A host runs while its state is `provisioned`. It reads the Secrets that its spec names once, as it enters that state,
and keeps those addresses whatever becomes of the Secrets or the claims.
"""

import base64
from dataclasses import dataclass, field

import yaml

from tests.e2e.stand_in.capm3_machines import state_of
from tests.e2e.stand_in.kinds import HOSTS, NODES, SECRETS

_CONDITIONS = {"MemoryPressure": "False", "DiskPressure": "False", "PIDPressure": "False", "Ready": "True"}
READY_NODE = {"conditions": [{"type": name, "status": status} for name, status in _CONDITIONS.items()]}
"""Without all four conditions a Machine runs but is not available, and a rollout stops."""


@dataclass
class Boot:
    host: str
    machine: str
    secrets: dict = field(default_factory=dict)
    """The name of the Secret in each of the host's fields `networkData` and `metaData`."""
    content: dict = field(default_factory=dict)

    @property
    def addresses(self):
        return [each["ip_address"] for each in self.content.get("networkData", {}).get("networks", ())]


class Boots:
    def __init__(self, api, *, with_nodes):
        self._api, self._with_nodes = api, with_nodes
        self.running = {}
        """By the name of the host."""
        self.faults = []

    async def follow(self):
        """Boot and stop hosts in the order in which the API server stored their changes."""
        client, namespace = self._api.client, self._api.namespace
        listing = await client.list(HOSTS, namespace)
        revision = listing.revision
        for host in listing.items:
            await self._see(host)
        while True:
            async for event in client.watch(HOSTS, revision, namespace):
                revision = event.revision
                if event.object:
                    await self._see(event.object)

    async def _see(self, host):
        if state_of(host) != "provisioned":
            self.running.pop(host.name, None)
        elif host.name not in self.running:
            boot = await self._boot(host)
            for other in self.running.values():
                for address in set(boot.addresses) & set(other.addresses):
                    self.faults.append(f"Duplicate: {other.machine} and {boot.machine} both run on {address}")
            self.running[host.name] = boot
            if self._with_nodes:
                await self._join(host, boot)

    async def _boot(self, host):
        boot = Boot(host.name, host.spec["consumerRef"]["name"])
        for key in ("networkData", "metaData"):
            if name := host.spec.get(key, {}).get("name"):
                boot.secrets[key] = name
                secret = await self._api.get(SECRETS, host.namespace, name)
                if secret and key in secret.data:
                    boot.content[key] = yaml.safe_load(base64.b64decode(secret.data[key]))
                else:
                    self.faults.append(f"MissingSecret: {host.name} boots with no {key} in the Secret {name}")
        return boot

    async def _join(self, host, boot):
        """Register a Node as the kubelet would. The workload cluster is this same API server."""
        metadata = {"name": f"{host.namespace}-{boot.machine}", "labels": {"metal3.io/uuid": host.uid}}
        await self._api.create(NODES, metadata, status=READY_NODE)
