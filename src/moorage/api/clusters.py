"""The little that an address manager needs to know of Clusters, Machines and hosts."""

from typing import Any

import msgspec

from moorage.api import keys
from moorage.api.meta import Movable
from moorage.kube.objects import Model, Resource
from moorage.runtime.index import Cache

HOST_FAILURE_DOMAIN = "infrastructure.cluster.x-k8s.io/failure-domain"
_HOSTED_CONTROL_PLANES = frozenset(
    {"HostedControlPlane", "K0smotronControlPlane", "KamajiControlPlane", "NestedControlPlane", "VCluster"}
)
_USUAL_PORT, _NODE_PORTS = 6443, range(30000, 32768)


class Consumer(Movable):
    """Something that a template can make an address set for."""

    @property
    def may_have_had_addresses(self) -> bool:
        """Whether it may have been given addresses before, judged by fields that survive a move or restore."""
        raise NotImplementedError


class Endpoint(Model):
    host: str = ""
    port: Any = None
    """In a manifest it may still be a variable."""


class NetworkRanges(Model):
    cidr_blocks: tuple[str, ...] = ()


class ClusterNetwork(Model):
    pods: NetworkRanges | None = None
    services: NetworkRanges | None = None


class ObjectRef(Model):
    kind: str = ""
    name: str = ""


class ClusterSpec(Model):
    paused: bool = False
    control_plane_endpoint: Endpoint | None = None
    cluster_network: ClusterNetwork | None = None
    infrastructure_ref: ObjectRef | None = None
    control_plane_ref: ObjectRef | None = None


class Initialization(Model):
    control_plane_initialized: bool = False


class ClusterStatus(Model):
    initialization: Initialization | None = None
    control_plane_ready: bool = False
    """At v1beta1."""


class Cluster(Consumer):
    spec: ClusterSpec | None = None
    status: ClusterStatus | None = None

    @property
    def has_control_plane(self) -> bool:
        """Whether its API server has come up. No worker is provisioned before that."""
        status = self.status or ClusterStatus()
        return status.control_plane_ready or (status.initialization or Initialization()).control_plane_initialized

    @property
    def infrastructure(self) -> ObjectRef:
        return (self.spec and self.spec.infrastructure_ref) or ObjectRef()

    @property
    def paused(self) -> bool:
        # Marking for a move wipes the annotations, a pause among them.
        return super().paused or self.marked_for_move or self.is_paused_as_for_a_move

    @property
    def is_paused_as_for_a_move(self) -> bool:
        """clusterctl sets the field, and not the annotation."""
        return self.spec is not None and self.spec.paused

    @property
    def cluster_name(self) -> str:
        return self.name

    @property
    def endpoint(self) -> str:
        return self.spec.control_plane_endpoint.host if self.spec and self.spec.control_plane_endpoint else ""

    @property
    def port(self) -> int:
        endpoint = self.spec.control_plane_endpoint if self.spec else None
        return endpoint.port if endpoint and endpoint.port and isinstance(endpoint.port, int) else _USUAL_PORT

    @property
    def has_a_node_port(self) -> bool:
        return self.port in _NODE_PORTS

    @property
    def looks_hosted(self) -> bool:
        """Whether its kind of control plane or its port suggests a hosted one. Its Machines may show otherwise."""
        kind = self.spec.control_plane_ref.kind if self.spec and self.spec.control_plane_ref else ""
        if kind in _HOSTED_CONTROL_PLANES or self.has_a_node_port:
            return True
        return self.port != _USUAL_PORT and kind != "KubeadmControlPlane"

    @property
    def networks(self) -> list[str]:
        """The CIDRs of its pods and services."""
        network = (self.spec and self.spec.cluster_network) or ClusterNetwork()
        return [cidr for ranges in (network.pods, network.services) if ranges for cidr in ranges.cidr_blocks]

    @property
    def may_have_had_addresses(self) -> bool:
        return bool(self.endpoint)


def pause_of(subject: Movable, called: str, clusters: Cache[Cluster] | None) -> str | None:
    """Say what pauses the object, if its Cluster or its own annotation does."""
    cluster = clusters and clusters.get(subject.namespace, subject.cluster_name or "")
    if cluster and cluster.paused:
        return f"Cluster {cluster.namespace}/{cluster.name} is paused; unpause it"
    return f"{called} is paused; remove its annotation {keys.PAUSED}" if subject.paused else None


class MachineSpec(Model):
    cluster_name: str = ""
    provider_id: str = msgspec.field(default="", name="providerID")
    infrastructure_ref: ObjectRef | None = None
    failure_domain: str | None = None


class MachineAddress(Model):
    address: str = ""


class MachineStatus(Model):
    addresses: tuple[MachineAddress, ...] | None = None


class Machine(Consumer):
    spec: MachineSpec | None = None
    status: MachineStatus | None = None

    @property
    def cluster_name(self) -> str | None:
        return (self.spec and self.spec.cluster_name) or super().cluster_name

    @property
    def is_control_plane(self) -> bool:
        return keys.CONTROL_PLANE in self.metadata.labels

    @property
    def infrastructure(self) -> ObjectRef:
        return (self.spec and self.spec.infrastructure_ref) or ObjectRef()

    @property
    def failure_domain(self) -> str | None:
        return (self.spec and self.spec.failure_domain) or None

    @property
    def addresses(self) -> list[str]:
        """What its provider reports, host names included."""
        return [each.address for each in (self.status and self.status.addresses) or ()]

    @property
    def may_have_had_addresses(self) -> bool:
        return bool(self.spec and self.spec.provider_id)

    def trim(self) -> None:
        annotations = self.metadata.annotations
        macs = {key: value for key, value in annotations.items() if len(value) == 17 and value.count(":") == 5}
        self.metadata.annotations = macs | {
            key: "" for key in (keys.PAUSED, keys.DELETE_FOR_MOVE) if key in annotations
        }


class NamespacedName(Model):
    name: str = ""
    namespace: str = ""


class SecretRefs(Model):
    """The Secrets with a machine's boot data, as a BareMetalHost, Metal3Machine or Metal3Data names them."""

    meta_data: NamespacedName | None = None
    network_data: NamespacedName | None = None

    @property
    def by_key(self) -> dict[str, str]:
        """The name of the Secret in each field that is set. The field's name is also the key in that Secret."""
        references = {"metaData": self.meta_data, "networkData": self.network_data}
        return {key: each.name for key, each in references.items() if each and each.name}


class Present(Model):
    """A field whose content does not matter."""


class HostSpec(SecretRefs):
    consumer_ref: ObjectRef | None = None
    image: Present | None = None
    custom_deploy: Present | None = None
    externally_provisioned: bool = False


class Nic(Model):
    name: str = ""
    mac: str = ""


class Hardware(Model):
    nics: tuple[Nic, ...] = ()


class HostStatus(Model):
    hardware: Hardware | None = None


class BareMetalHost(Consumer):
    spec: HostSpec | None = None
    status: HostStatus | None = None

    @property
    def failure_domain(self) -> str | None:
        return self.metadata.labels.get(HOST_FAILURE_DOMAIN) or None

    @property
    def consumer(self) -> ObjectRef:
        return (self.spec and self.spec.consumer_ref) or ObjectRef()

    @property
    def macs(self) -> dict[str, str]:
        """The MAC address of each NIC, by the name that inspection found. Empty until the host is inspected."""
        nics = self.status.hardware.nics if self.status and self.status.hardware else ()
        return {each.name: each.mac for each in nics}

    @property
    def is_in_use(self) -> bool:
        """Whether a machine has the host, or somebody else has told it to boot."""
        spec = self.spec or HostSpec()
        return bool(spec.consumer_ref or spec.image or spec.custom_deploy or spec.externally_provisioned)

    @property
    def secrets_elsewhere(self) -> set[str]:
        """The fields that name a Secret in another namespace."""
        references = {"metaData": self.spec.meta_data, "networkData": self.spec.network_data} if self.spec else {}
        return {key for key, each in references.items() if each and each.namespace not in ("", self.namespace)}

    @property
    def secrets(self) -> dict[str, str]:
        return self.spec.by_key if self.spec else {}

    @property
    def may_have_had_addresses(self) -> bool:
        return keys.ADDRESSES_READY in self.metadata.labels


_VERSIONS = ("v1beta2", "v1beta1")
CLUSTERS = [Resource("cluster.x-k8s.io", version, "Cluster", "clusters", Cluster) for version in _VERSIONS]
MACHINES = [Resource("cluster.x-k8s.io", version, "Machine", "machines", Machine) for version in _VERSIONS]
HOSTS = Resource("metal3.io", "v1alpha1", "BareMetalHost", "baremetalhosts", BareMetalHost)
