"""A Machine whose claims have no finalizer of their provider's, as Proxmox's have not."""

from dataclasses import dataclass

from tests.support.address_sets import MACHINE, SetTester
from tests.support.tester import CLUSTER_LABEL, Tester

_GROUP = "infrastructure.cluster.x-k8s.io"


@dataclass
class ProxmoxVm:
    """Its ProxmoxMachine exists only in references, so nothing but the test deletes its claims. It reports nothing."""

    user: Tester
    name: str

    @classmethod
    async def create(cls, user, name="node"):
        part = {"apiGroup": _GROUP, "kind": "ProxmoxMachine", "name": name}
        await user.speaking(SetTester).machine(name, infrastructureRef=part)
        return cls(user, name)

    @property
    def claim_metadata(self):
        part = {"apiVersion": f"{_GROUP}/v1alpha2", "kind": "ProxmoxMachine", "name": self.name, "uid": self.name}
        return {"ownerReferences": [part], "labels": {CLUSTER_LABEL: "cluster"}}

    async def delete(self):
        await self.user.delete(MACHINE, self.name)
