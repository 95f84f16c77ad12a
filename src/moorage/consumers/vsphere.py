"""What is particular to vSphere's machine provider.

A VSphereVM owns the claims, and a VSphereMachine owns the VM. The VM is usually named after the Machine, but not on
Windows or with a naming template, so only its owner reference tells whose it is.
"""

from moorage.api.metal3_data import GROUP
from moorage.kube.objects import Kind, KubeObject, Resource

VM = Kind(GROUP, "VSphereVM")


class VSphereVM(KubeObject):
    def trim(self) -> None:
        self.metadata.labels, self.metadata.annotations = {}, {}


VMS = [Resource(GROUP, version, VM.name, "vspherevms", VSphereVM) for version in ("v1beta2", "v1beta1")]
