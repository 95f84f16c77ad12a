"""The ranges in a ProxmoxCluster, from which Cluster API's Proxmox provider makes its pools."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import field

from moorage.api.meta import Movable
from moorage.kube.objects import Kind, Model

CLUSTER = Kind("infrastructure.cluster.x-k8s.io", "ProxmoxCluster")


class IPConfig(Model):
    addresses: tuple[str, ...] = ()
    prefix: int = 0
    gateway: str = ""


class Zone(Model):
    zone: str = ""
    ipv4_config: IPConfig | None = None
    ipv6_config: IPConfig | None = None


class ClusterSpec(Zone):
    zone_config: tuple[Zone, ...] = ()


class WantedPool(NamedTuple):
    name: str
    field: str
    config: IPConfig


class ProxmoxCluster(Movable):
    spec: ClusterSpec = field(default_factory=ClusterSpec)

    @property
    def pools(self) -> Iterator[WantedPool]:
        """The InClusterIPPools that the provider keeps for it."""
        zones = {f"spec.zoneConfig[{index}]": each for index, each in enumerate(self.spec.zone_config)}
        for path, zone in ({"spec": self.spec} | zones).items():
            for version, config in (("v4", zone.ipv4_config), ("v6", zone.ipv6_config)):
                if config and config.addresses:
                    name = "-".join(filter(None, (self.name, zone.zone, version, "icip")))
                    yield WantedPool(name, f"{path}.ip{version}Config", config)
