"""The judge of what runs, in all management clusters at once: no two machines on one address, and none renumbered.

It reads what a machine provider would read, as plain JSON, and shares no code with the operator.
"""

import asyncio
import functools

from tests.support.history import shown_name
from tests.support.tester import ADDRESS, CLAIM


class Wire:
    def __init__(self, counts):
        self.faults = []
        self.running = {}
        """The address of each machine and endpoint, by its name. A machine runs on even if no cluster knows of it."""
        self._awaited = {}
        """By name, the machines that boot as soon as their claim shows an address."""
        self._counts = counts

    def follow(self, management):
        management.site.plane.api.store.listeners.append(functools.partial(self._changed, management))

    def add(self, machine):
        self._awaited[machine.name] = machine

    def boot(self, name, address):
        for other, taken in self.running.items():
            if taken == address:
                self._report(f"two machines: {other} and {name} both run on {address}")
        self.running[name] = address
        self._counts["boots"] += 1

    def stop(self, name):
        self.running.pop(name, None)
        self._awaited.pop(name, None)

    def look_at(self, machine):
        """Read a machine's claim in the cluster that manages it now."""
        if claim := machine.at.find(CLAIM, machine.namespace, machine.name):
            self._read(machine.at, claim)

    def _changed(self, management, change):
        if change.new and change.new["kind"] == CLAIM:
            self._read(management, change.new)

    def _read(self, management, claim):
        namespace, name = claim["metadata"]["namespace"], claim["metadata"]["name"]
        shown = shown_name(claim) and management.find(ADDRESS, namespace, shown_name(claim))
        if not shown:
            return
        address, machine = shown["spec"]["address"], self._awaited.get(name)
        if self.running.get(name, address) != address:
            self._report(f"renumbered: {name} runs on {self.running[name]}, and {management} gave it {address}")
        elif machine and machine.at is management and not machine.is_in_transit:
            del self._awaited[name]
            self.boot(name, address)

    def _report(self, fault):
        self.faults.append(f"{fault}, at {asyncio.get_running_loop().time():.3f} s")
