"""The machine providers of one management cluster, and as much of Cluster API's core as deletes a Machine."""

import contextlib
from datetime import datetime

from moorage.api.crds import free_form_crd
from moorage.base import clock
from moorage.kube import errors
from tests.e2e.background import in_the_background
from tests.e2e.stand_in import kinds
from tests.e2e.stand_in.api import owner_keys
from tests.e2e.stand_in.bare_metal import BareMetalOperator
from tests.e2e.stand_in.capm3 import Capm3
from tests.e2e.stand_in.manager import Manager
from tests.sim.vsphere import VSPHERE, Manner, VSphere

_GROUP = VSPHERE.vms.api_version
PROXMOX = Manner(
    kinds.kind(_GROUP, "ProxmoxMachine"), "-net0-00-inet", None, {"controller": True, "blockOwnerDeletion": True}
)
OPENSTACK = Manner(
    kinds.kind(_GROUP, "OpenStackServer"),
    "-floating-ip-address",
    "openstackmachine.infrastructure.cluster.x-k8s.io/ip-claim",
)
MANNERS = {"vsphere": VSPHERE, "windows": VSPHERE, "proxmox": PROXMOX, "openstack": OPENSTACK}
VM_KINDS = (VSPHERE.vms, PROXMOX.vms, OPENSTACK.vms)
ABOVE = {VSPHERE.vms: kinds.kind(_GROUP, "VSphereMachine"), OPENSTACK.vms: kinds.kind(_GROUP, "OpenStackMachine")}
"""The kind of infrastructure machine that owns a VM. A ProxmoxMachine is both in one."""
WAITS_FOR_PARTS = "example.com/waits-for-parts"
"""Stands for the finalizer with which a Machine, or an infrastructure machine, outlives what it owns."""

_ADDED_KINDS = (*VM_KINDS, *ABOVE.values(), kinds.DATA_CLAIMS)
KINDS = (*_ADDED_KINDS, kinds.MACHINES, kinds.HOSTS, kinds.METAL3_MACHINES, kinds.DATA, kinds.DATA_TEMPLATES)
DEFINITIONS = [free_form_crd(kind) for kind in _ADDED_KINDS]


class VmProvider(VSphere):
    """It configures a VM with whatever its claim shows, at any time. The VM takes `stopsAfter` seconds to stop."""

    async def _reconcile(self, vm):
        if vm.terminating:
            deleted_at = datetime.fromisoformat(vm.metadata.deletion_timestamp).timestamp()
            if clock.now() < deleted_at + vm.spec["stopsAfter"]:
                return True
        # A namespace that is being deleted takes no new claim.
        with contextlib.suppress(errors.Refused):
            return await super()._reconcile(vm)

    async def _boot(self, vm, address):
        if (machine := await self._machine_of(vm)) and "providerID" not in machine.spec:
            await self.api.patch(kinds.MACHINES, machine, spec={"providerID": f"vm://{vm.name}"})
        await super()._boot(vm, address)

    def _reads_its_claim(self, _vm):
        return True

    async def _machine_of(self, vm):
        part = vm
        for kind in filter(None, (ABOVE.get(self._manner.vms), kinds.MACHINES)):
            if (part := await self.api.get(kind, *owner_keys(part, kind)[0])) is None:
                break
        return part


class Core(Manager):
    """Deletes the parts of a Machine that is being deleted, and lets each owner go after them."""

    def __init__(self, client, parts):
        super().__init__(client, "", requeue_after=30)
        self._control(kinds.MACHINES, [ABOVE.get(part, part) for part in parts])
        for part in parts:
            if part in ABOVE:
                self._control(ABOVE[part], [part])

    def _control(self, kind, part_kinds):
        async def reconcile(owner):
            if not (owner.terminating and WAITS_FOR_PARTS in owner.metadata.finalizers):
                return
            for part_kind in part_kinds:
                for part in await self.api.list(part_kind, owner.namespace):
                    if part.is_owned_by(owner):
                        await self.api.delete(part_kind, part)
                        return
            # If the collector has just taken its own finalizer off, the write is refused, and that event wakes us.
            with contextlib.suppress(errors.Refused):
                await self.api.remove_finalizer(kind, owner, WAITS_FOR_PARTS)

        self.control(kind, reconcile, dict.fromkeys(part_kinds, lambda part: owner_keys(part, kind)))


class Providers:
    """They run on one plane at a time. Between `stop` and `start` they do nothing, as under a paused Cluster."""

    def __init__(self, features):
        self.may_lag = True
        self._has_metal3 = "metal3" in features
        self._manners = {manner.vms: manner for name, manner in MANNERS.items() if name in features}
        self._running = contextlib.AsyncExitStack()

    async def start(self, plane):
        managers = [VmProvider(plane.client, "", manner) for manner in self._manners.values()]
        parts = list(self._manners)
        if self._has_metal3:
            self._capm3 = Capm3(plane.client)
            managers += [self._capm3, BareMetalOperator(plane.client)]
            parts.append(kinds.METAL3_MACHINES)
        managers.append(Core(plane.client, parts))
        await self._running.enter_async_context(in_the_background(*(manager.run() for manager in managers)))

    async def stop(self):
        await self._running.aclose()

    def hold_ipam(self):
        if self.may_lag:
            self._capm3.hold_ipam()

    def release_ipam(self):
        self._capm3.release_ipam()
