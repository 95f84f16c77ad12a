"""The judge of what runs: no two live machines on one address, and none renumbered.

It reads what a machine would read, as plain JSON, and never a record or an annotation of the operator's decisions.
"""

import asyncio
import base64
import ipaddress
import json
import re
from typing import NamedTuple

from tests.e2e.stand_in import kinds
from tests.sim.live_machines import address_object_of, address_read_by, neighbour
from tests.sim.mixed.providers import VM_KINDS
from tests.sim.vsphere import RUNS_ON
from tests.support.history import CLAIM_KINDS, PREFIX_LENGTH, shown_name
from tests.support.tester import CONSUMER_FINALIZER, KEY

BY_HAND = "node-"
"""What people make by hand has a name that starts like this. Such names are used again, and a provider's are not."""
_CLAIM_BY_HAND = re.compile(BY_HAND + "[0-9]+")
"""The claims of a set have longer names."""


class Machine(NamedTuple):
    """A VM, a Metal3 machine, the target of an address set, or whatever uses a claim that was made by hand."""

    kind: str
    namespace: str
    name: str
    uid: str = ""
    """Only where the name may be used again."""

    def __str__(self):
        return f"{self.kind} {self.namespace}/{self.name}"


class Boot(NamedTuple):
    kind: str
    name: str
    address: str
    time: float


class Wire:
    """All machines share one wire, whichever cluster manages them. One runs on even if no cluster knows of it."""

    def __init__(self):
        self.faults = []
        self.boots = 0
        self._running = {}
        """By machine and then by interface, its address and since when the cluster has known of it."""
        self._stopped = set()
        """These never run again, even if a restore of etcd brings their objects back."""
        self._store = None
        readers = dict.fromkeys(VM_KINDS, self._vm) | dict.fromkeys((kinds.CLAIMS, kinds.METAL3_CLAIMS), self._claim)
        readers |= {kinds.HOSTS: self._host, kinds.MACHINES: self._target, kinds.METAL3_MACHINES: self._target}
        readers |= {kinds.SETS: self._set, kinds.SECRETS: self._secret}
        self._readers = {(kind.group, kind.plural): reader for kind, reader in readers.items()}

    def boot(self, machine, address, interface=""):
        """Note that the machine is given this address or block."""
        if machine in self._stopped:
            return
        now, block = asyncio.get_running_loop().time(), ipaddress.ip_network(address)
        interfaces = self._running.setdefault(machine, {})
        if interface in interfaces:
            if (before := interfaces[interface][0]) == block:
                return
            self.faults.append(f"renumbered: {machine} ran on {before}, and at {now:.3f} s was given {block}")
        for other, its_interfaces in self._running.items():
            if other != machine and any(block.overlaps(taken) for taken, _ in its_interfaces.values()):
                self.faults.append(f"two machines: {other} and, since {now:.3f} s, {machine} both run on {block}")
        interfaces[interface] = block, now
        self.boots += 1

    def stop(self, machine):
        self._running.pop(machine, None)
        self._stopped.add(machine)

    def running(self, *kind_names):
        """Return a boot for each address of the live machines of these kinds."""
        return [
            Boot(machine.kind, machine.name, str(block.network_address), since)
            for machine, interfaces in self._running.items()
            for block, since in interfaces.values()
            if machine.kind in kind_names
        ]

    def address_shown_by(self, claim):
        address = address_object_of(self._store, claim)
        return address and address["spec"]["address"]

    def stop_the_forgotten(self, unless_on=frozenset()):
        """Switch off the machines that a restore of etcd has lost."""
        for machine, interfaces in list(self._running.items()):
            addresses = {str(block.network_address) for block, _ in interfaces.values()}
            if self._object_of(machine) is None and not (addresses and addresses <= unless_on):
                self.stop(machine)

    def leave(self):
        """Stop reading the cluster. Its machines run on."""
        self._store.listeners.remove(self._changed)

    def follow(self, plane):
        """Read this cluster from now on. After a move or restore, its objects stand for the machines of their names."""
        is_another, self._store = self._store is not plane.api.store, plane.api.store
        now, running, self._running = asyncio.get_running_loop().time(), self._running, {}
        for machine, interfaces in running.items():
            # Nothing but its claim says that such a user exists. It is found again below, if that is still there.
            if machine.kind in CLAIM_KINDS:
                continue
            copy = is_another and self._object_of(machine._replace(uid=""))
            known_as = _machine(copy) if copy else machine
            self._running[known_as] = {name: (block, now) for name, (block, _) in interfaces.items()}
        for kind in self._readers:
            for change in self._store.latest[kind].values():
                self._changed(change)
        self._store.listeners.append(self._changed)

    def _object_of(self, machine):
        kind = next(kind for kind in self._readers if kind[1] == f"{machine.kind.lower()}s")
        found = self._store.get(kind, (machine.namespace, machine.name))
        return found if found and machine.uid in ("", found["metadata"]["uid"]) else None

    def _changed(self, change):
        if reader := self._readers.get(change.kind):
            reader(change.object, is_gone=change.new is None)

    def _vm(self, vm, is_gone):
        address = vm.get("status", {}).get(RUNS_ON)
        if is_gone or ("deletionTimestamp" in vm["metadata"] and not address):
            self.stop(_machine(vm))
        elif address:
            self.boot(_machine(vm), address)

    def _host(self, host, is_gone):
        self._target(host, is_gone)
        if consumer := host["spec"].get("consumerRef"):
            machine = Machine(consumer["kind"], consumer["namespace"], consumer["name"])
            state = host.get("status", {}).get("provisioning", {}).get("state")
            if is_gone or state == "deprovisioning":
                self.stop(machine)
            elif state == "provisioned" and (address := address_read_by(self._store, host)):
                self.boot(machine, address)

    def _claim(self, claim, is_gone):
        metadata = claim["metadata"]
        if not _CLAIM_BY_HAND.fullmatch(metadata["name"]):
            return
        if is_gone or ("deletionTimestamp" in metadata and CONSUMER_FINALIZER not in metadata["finalizers"]):
            self.stop(_machine(claim))
        elif shown_name(claim) and (address := address_object_of(self._store, claim)):
            spec, is_block = address["spec"], PREFIX_LENGTH in address["metadata"].get("annotations", {})
            self.boot(_machine(claim), f"{spec['address']}/{spec['prefix']}" if is_block else spec["address"])

    def _target(self, target, is_gone):
        if is_gone:
            self.stop(_machine(target))

    def _set(self, address_set, is_gone):
        """A person who releases a set has stopped its machine."""
        is_released = address_set["metadata"].get("annotations", {}).get(KEY + "release") == "true"
        if is_released and (target := self._target_of(address_set)):
            self.stop(_machine(target))

    def _secret(self, secret, is_gone):
        address_set = not is_gone and self._owning(secret, kinds.SETS)
        if address_set and (target := self._target_of(address_set)):
            for entry, address in json.loads(base64.b64decode(secret["data"]["metaData"])).items():
                self.boot(_machine(target), address, entry)

    def _target_of(self, address_set):
        return self._owning(address_set, kinds.MACHINES) or self._owning(address_set, kinds.HOSTS)

    def _owning(self, dependent, kind):
        """Return the object's owner of that kind, if it has one and that is still there."""
        for reference in dependent["metadata"].get("ownerReferences", ()):
            owner = neighbour(self._store, kind, dependent, reference["name"])
            if owner and owner["metadata"]["uid"] == reference["uid"]:
                return owner
        return None


def _machine(stored):
    metadata = stored["metadata"]
    uid = metadata["uid"] if metadata["name"].startswith(BY_HAND) else ""
    return Machine(stored["kind"], metadata["namespace"], metadata["name"], uid)
