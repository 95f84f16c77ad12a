"""What Cluster API's OpenStack provider stores about its floating IPs, at v1beta1 and v1beta2."""

from msgspec import field

from moorage.api.clusters import Endpoint, NamespacedName
from moorage.api.meta import Movable
from moorage.kube.objects import Kind, Model

GROUP = "infrastructure.cluster.x-k8s.io"
CLUSTER = Kind(GROUP, "OpenStackCluster")
FLOATING_IP_POOL = Kind(GROUP, "OpenStackFloatingIPPool")
IDENTITY = Kind(GROUP, "OpenStackClusterIdentity")

MADE_BY_IT = "Created by cluster-api-provider-openstack "
"""How the description of each floating IP that it creates begins."""


class IdentityRef(Model):
    name: str = ""
    cloud_name: str = ""
    region: str = ""
    type: str = "Secret"


class HasFloatingIP(Model):
    floating_ip: str = field(default="", name="floatingIP")


class LoadBalancerSpec(Model):
    enabled: bool = True


class ApiServer(HasFloatingIP):
    enable_floating_ip: bool = field(default=True, name="enableFloatingIP")
    managed_load_balancer: LoadBalancerSpec | None = None


class ClusterSpec(Model):
    identity_ref: IdentityRef | None = None
    control_plane_endpoint: Endpoint = field(default_factory=Endpoint)
    bastion: HasFloatingIP = field(default_factory=HasFloatingIP)
    # At v1beta2.
    api_server: ApiServer = field(default_factory=ApiServer)
    enable_external_network: bool = True
    # At v1beta1.
    api_server_floating_ip: str = field(default="", name="apiServerFloatingIP")
    api_server_load_balancer: LoadBalancerSpec | None = None
    disable_floating_ip: bool = field(default=False, name="disableAPIServerFloatingIP")
    disable_external_network: bool = False

    @property
    def floating_ip(self) -> str:
        return self.api_server.floating_ip or self.api_server_floating_ip

    @property
    def wants_floating_ip(self) -> bool:
        is_disabled = self.disable_floating_ip or self.disable_external_network
        return self.api_server.enable_floating_ip and self.enable_external_network and not is_disabled

    @property
    def creates_floating_ip(self) -> bool:
        """Whether the provider would create the API server's floating IP itself."""
        return self.wants_floating_ip and not (self.floating_ip or self.control_plane_endpoint.host)

    @property
    def has_load_balancer(self) -> bool:
        wanted = self.api_server.managed_load_balancer or self.api_server_load_balancer
        return wanted is not None and wanted.enabled


def floating_ip_path(api_version: str) -> tuple[str, ...]:
    """Return where the spec of an OpenStackCluster has the API server's floating IP."""
    is_flat = api_version.rpartition("/")[2].startswith(("v1alpha", "v1beta1"))
    return ("apiServerFloatingIP",) if is_flat else ("apiServer", "floatingIP")


class LoadBalancer(Model):
    ip: str = ""


class ClusterStatus(Model):
    api_server_load_balancer: LoadBalancer | None = None
    api_server_managed_load_balancer: LoadBalancer | None = None
    bastion: HasFloatingIP = field(default_factory=HasFloatingIP)


class OpenStackCluster(Movable):
    spec: ClusterSpec = field(default_factory=ClusterSpec)
    status: ClusterStatus = field(default_factory=ClusterStatus)

    @property
    def cluster_name(self) -> str:
        owners = [owner.name for owner in self.metadata.owner_references if owner.kind == "Cluster"]
        return owners[0] if owners else super().cluster_name or self.name

    @property
    def description(self) -> str:
        return f"{MADE_BY_IT}cluster {self.namespace}-{self.cluster_name}"

    @property
    def recorded_load_balancer(self) -> tuple[str, str] | None:
        """The name of the status field that has the load balancer's address, and that address."""
        fields = {
            "apiServerLoadBalancer": self.status.api_server_load_balancer,
            "apiServerManagedLoadBalancer": self.status.api_server_managed_load_balancer,
        }
        return next(((name, each.ip) for name, each in fields.items() if each and each.ip), None)

    @property
    def known_addresses(self) -> tuple[str, ...]:
        spec, recorded = self.spec, self.recorded_load_balancer
        own = spec.floating_ip, spec.control_plane_endpoint.host
        return *own, recorded[1] if recorded else "", spec.bastion.floating_ip, self.status.bastion.floating_ip


class PoolSpec(Model):
    identity_ref: IdentityRef | None = None
    preallocated: tuple[str, ...] = field(default=(), name="preAllocatedFloatingIPs")


class PoolStatus(Model):
    claimed: tuple[str, ...] = field(default=(), name="claimedIPs")
    available: tuple[str, ...] = field(default=(), name="availableIPs")


class OpenStackFloatingIPPool(Movable):
    spec: PoolSpec = field(default_factory=PoolSpec)
    status: PoolStatus = field(default_factory=PoolStatus)

    @property
    def description(self) -> str:
        return f"{MADE_BY_IT}{FLOATING_IP_POOL.name} {self.name}"

    @property
    def known_addresses(self) -> tuple[str, ...]:
        return *self.spec.preallocated, *self.status.claimed, *self.status.available


class IdentitySpec(Model):
    secret_ref: NamespacedName = field(default_factory=NamespacedName)


class OpenStackClusterIdentity(Movable):
    spec: IdentitySpec = field(default_factory=IdentitySpec)
