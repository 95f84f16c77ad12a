"""The kinds that a rollout involves, and the labels that join them."""

from typing import Any

from moorage.kube.objects import KubeObject, Resource

CLUSTER_NAME = "cluster.x-k8s.io/cluster-name"
DEPLOYMENT_NAME = "cluster.x-k8s.io/deployment-name"
SET_NAME = "cluster.x-k8s.io/set-name"
CONTROL_PLANE = "cluster.x-k8s.io/control-plane"
HOST_ANNOTATION = "metal3.io/BareMetalHost"


class Whole(KubeObject):
    """An object of any kind, with its content as plain dictionaries."""

    spec: dict[str, Any] = {}
    status: dict[str, Any] = {}
    data: dict[str, str] = {}


def kind(api_version, name, plural="", *, namespaced=True):
    group, _, version = api_version.rpartition("/")
    return Resource(group, version, name, plural or f"{name.lower()}s", Whole, namespaced)


SECRETS = kind("v1", "Secret")
CONFIG_MAPS = kind("v1", "ConfigMap")
NODES = kind("v1", "Node", namespaced=False)

_CORE = "cluster.x-k8s.io/v1beta2"
CLUSTERS = kind(_CORE, "Cluster")
DEPLOYMENTS = kind(_CORE, "MachineDeployment")
MACHINE_SETS = kind(_CORE, "MachineSet")
MACHINES = kind(_CORE, "Machine")

_INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io/v1beta2"
METAL3_CLUSTERS = kind(_INFRASTRUCTURE, "Metal3Cluster")
MACHINE_TEMPLATES = kind(_INFRASTRUCTURE, "Metal3MachineTemplate")
METAL3_MACHINES = kind(_INFRASTRUCTURE, "Metal3Machine")
DATA_TEMPLATES = kind(_INFRASTRUCTURE, "Metal3DataTemplate")
DATA_CLAIMS = kind(_INFRASTRUCTURE, "Metal3DataClaim")
DATA = kind(_INFRASTRUCTURE, "Metal3Data")

HOSTS = kind("metal3.io/v1alpha1", "BareMetalHost")

CLAIMS = kind("ipam.cluster.x-k8s.io/v1beta2", "IPAddressClaim")
ADDRESSES = kind("ipam.cluster.x-k8s.io/v1beta2", "IPAddress", "ipaddresses")
IN_CLUSTER_POOLS = kind("ipam.cluster.x-k8s.io/v1alpha2", "InClusterIPPool")
METAL3_CLAIMS = kind("ipam.metal3.io/v1alpha1", "IPClaim")
METAL3_ADDRESSES = kind("ipam.metal3.io/v1alpha1", "IPAddress", "ipaddresses")
METAL3_POOLS = kind("ipam.metal3.io/v1alpha1", "IPPool")

RECORDS = kind("ipam.moorage.dev/v1alpha1", "AddressRecord", namespaced=False)
GROUPS = kind("ipam.moorage.dev/v1alpha1", "AddressPoolGroup")
SETS = kind("ipam.moorage.dev/v1alpha1", "AddressSet")
SET_TEMPLATES = kind("ipam.moorage.dev/v1alpha1", "AddressSetTemplate")
