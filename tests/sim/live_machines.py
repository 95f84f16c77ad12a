"""The judge of live machines: no two run on one address. It sees every write as it is stored."""

import asyncio
import base64
from typing import NamedTuple

import yaml

from tests.e2e.stand_in.kinds import ADDRESSES, CLAIMS, CLUSTERS, HOSTS, METAL3_ADDRESSES, METAL3_CLAIMS, SECRETS
from tests.sim.vsphere import RUNS_ON, VMS
from tests.support.history import shown_name

RIVAL = "rival-"
"""A claim whose name starts like this is used by something of which the cluster knows nothing."""


class Boot(NamedTuple):
    kind: str
    name: str
    address: str
    time: float


class LiveMachines:
    """A machine keeps the address that it read as it booted, whatever becomes of its claim or its Secret."""

    def __init__(self, plane):
        self.faults = []
        self._running = {}
        self._store = plane.api.store
        readers = {HOSTS: self._host, VMS: _vm, CLUSTERS: _endpoint, CLAIMS: self._rival, METAL3_CLAIMS: self._rival}
        self._readers = {(kind.group, kind.plural): reader for kind, reader in readers.items()}
        self._store.listeners.append(self._changed)

    def running(self, *kinds):
        """Return the boots of the live users of these kinds, the earliest first."""
        return [each for each in self._running.values() if each.kind in kinds]

    def address_shown_by(self, claim):
        address = address_object_of(self._store, claim)
        return address and address["spec"]["address"]

    def _changed(self, change):
        if (reader := self._readers.get(change.kind)) is None:
            return
        uid = change.object["metadata"]["uid"]
        if not (user := change.new and reader(change.new)):
            self._running.pop(uid, None)
        elif uid not in self._running:
            boot = Boot(*user, asyncio.get_running_loop().time())
            for other in self._running.values():
                if boot.address and other.address == boot.address:
                    self.faults.append(
                        f"two machines: {other.kind} {other.name} and, since {boot.time:.3f} s, "
                        f"{boot.kind} {boot.name} both run on {boot.address}"
                    )
            self._running[uid] = boot

    def _host(self, host):
        if host.get("status", {}).get("provisioning", {}).get("state") != "provisioned":
            return None
        return "Metal3Machine", host["spec"]["consumerRef"]["name"], address_read_by(self._store, host)

    def _rival(self, claim):
        metadata = claim["metadata"]
        is_live = metadata["name"].startswith(RIVAL) and shown_name(claim) and "deletionTimestamp" not in metadata
        return is_live and (claim["kind"], metadata["name"], self.address_shown_by(claim))


def neighbour(store, kind, beside, name):
    """Return the object of this kind and name in the namespace of another, or None."""
    return store.get((kind.group, kind.plural), (beside["metadata"]["namespace"], name))


def address_object_of(store, claim):
    kind = METAL3_ADDRESSES if claim["kind"] == METAL3_CLAIMS.kind else ADDRESSES
    return neighbour(store, kind, claim, shown_name(claim))


def address_read_by(store, host):
    """Return the address in the Secret that the host boots from, or None if the Secret is gone."""
    secret = neighbour(store, SECRETS, host, host["spec"]["networkData"]["name"])
    content = secret and yaml.safe_load(base64.b64decode(secret["data"]["networkData"]))
    return content and content["networks"][0]["ip_address"]


def _vm(vm):
    address = vm.get("status", {}).get(RUNS_ON)
    return address and (vm["kind"], vm["metadata"]["name"], address)


def _endpoint(cluster):
    endpoint = cluster["spec"].get("controlPlaneEndpoint")
    return endpoint and (cluster["kind"], cluster["metadata"]["name"], endpoint["host"])
