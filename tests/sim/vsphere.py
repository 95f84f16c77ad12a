"""A machine provider in the manner of vSphere's: a VM owns its claim, and its Machine reports the address."""

from typing import NamedTuple

from moorage.kube.objects import Resource
from tests.e2e.stand_in.api import owner_keys, reference_to
from tests.e2e.stand_in.kinds import ADDRESSES, CLAIMS, MACHINES, Whole
from tests.e2e.stand_in.manager import Manager
from tests.support.tester import CONSUMER_FINALIZER

VMS = Resource("infrastructure.cluster.x-k8s.io", "v1beta2", "VSphereVM", "vspherevms", Whole, True)
RUNS_ON = "runsOn"
"""The field of a VM's status with the address that it booted on."""
FINALIZER = "vspherevm.infrastructure.cluster.x-k8s.io"


class Manner(NamedTuple):
    """How a provider makes its claims."""

    vms: Resource
    """The kind that owns a claim."""
    claim_suffix: str
    claim_finalizer: str | None
    owner_flags: dict = {}


VSPHERE = Manner(VMS, "-0-0", CONSUMER_FINALIZER)


class VSphere(Manager):
    """A VM's spec gives its pool, and says how the provider treats it.

    `protectsClaim` puts a finalizer on the claim, which Proxmox's provider does not. `claimsAgain` replaces a claim
    that goes while the VM runs. Without `reports`, the guest never tells its address.
    """

    def __init__(self, client, namespace, manner=VSPHERE):
        super().__init__(client, namespace, requeue_after=5)
        self._manner, self._addresses = manner, self.cache(ADDRESSES)
        self.control(manner.vms, self._reconcile, {CLAIMS: lambda claim: owner_keys(claim, manner.vms)})

    async def _reconcile(self, vm):
        claim = await self.api.get(CLAIMS, vm.namespace, vm.name + self._manner.claim_suffix)
        if vm.terminating:
            await self.api.set_status(self._manner.vms, vm, **{RUNS_ON: None})
            if claim:
                await self.api.remove_finalizer(CLAIMS, claim, self._manner.claim_finalizer)
            await self.api.remove_finalizer(self._manner.vms, vm, FINALIZER)
        elif claim is None:
            if RUNS_ON not in vm.status or vm.spec["claimsAgain"]:
                await self._claim(vm)
        elif self._reads_its_claim(vm) and not claim.terminating and (shown := claim.status.get("addressRef")):
            if (address := self._addresses.get(vm.namespace, shown.get("name"))) is None:
                return True
            await self._boot(vm, address.spec["address"])
        return False

    def _reads_its_claim(self, vm):
        return RUNS_ON not in vm.status

    async def _machine_of(self, vm):
        return await self.api.get(MACHINES, *vm.object_key)

    async def _claim(self, vm):
        metadata = {
            "namespace": vm.namespace,
            "name": vm.name + self._manner.claim_suffix,
            "labels": vm.metadata.labels,
            "ownerReferences": [reference_to(self._manner.vms, vm, **self._manner.owner_flags)],
            "finalizers": [self._manner.claim_finalizer] if vm.spec["protectsClaim"] else [],
        }
        await self.api.create(CLAIMS, metadata, spec={"poolRef": vm.spec["poolRef"]})

    async def _boot(self, vm, address):
        await self.api.set_status(self._manner.vms, vm, **{RUNS_ON: address})
        if vm.spec["reports"] and (machine := await self._machine_of(vm)):
            await self.api.set_status(MACHINES, machine, addresses=[{"type": "InternalIP", "address": address}])
