"""The in-cluster provider's pool kinds."""

from dataclasses import replace
from typing import Annotated

import msgspec
from msgspec import Meta

from moorage.addresses import AddressError, below_written, format_address, parse_cidr, parse_entry, real_range
from moorage.api.pools import PoolObject
from moorage.api.references import CLUSTER_API_IPAM
from moorage.kube.fields import SPEC, FieldError
from moorage.kube.objects import Model, Resource

_Gateway = Annotated[str, Meta(description="Copied to each address.")]


class IPPoolSpec(Model):
    addresses: Annotated[
        tuple[str, ...],
        Meta(
            description="Addresses, ranges (a-b) and CIDRs to hand out, without leading zeros in IPv4.",
            extra_json_schema={"x-required": True},
        ),
    ] = ()
    prefix: Annotated[
        int | None,
        Meta(
            description="The subnet's prefix length. If it is missing, it means 0.",
            extra_json_schema={"minimum": 0, "maximum": 128},
        ),
    ] = None
    gateway: _Gateway = ""
    excluded_addresses: Annotated[
        tuple[str, ...], Meta(description="Addresses, ranges and CIDRs never to hand out.")
    ] = ()
    allocate_reserved: Annotated[
        bool,
        Meta(
            description="Also hand out the subnet's network and broadcast addresses. A /31, /32, /127 or /128 has none."
        ),
    ] = msgspec.field(default=False, name="allocateReservedIPAddresses")
    address_reuse_grace_period_seconds: Annotated[
        int | None,
        Meta(
            description="How long a released address rests before it is handed out again. At most ten years count.",
            extra_json_schema={"minimum": 0, "format": "int32"},
        ),
    ] = None


class InClusterIPPool(PoolObject):
    """A pool of single addresses."""

    spec: IPPoolSpec | None = None


class Unconvertible(AddressError):
    """A v1alpha1 spec has a field that cannot be read."""

    def __init__(self, name: str, cause: object) -> None:
        self.fault = (SPEC / name).error(cause)
        super().__init__(self.fault.message)


class FormerIPPoolSpec(Model):
    """The spec at v1alpha1."""

    addresses: tuple[str, ...] = ()
    subnet: str = ""
    start: str = ""
    end: str = ""
    prefix: Annotated[int, Meta(extra_json_schema={"minimum": 0, "maximum": 128})] = 0
    gateway: str = ""

    @property
    def warnings(self) -> list[FieldError]:
        """What the converted spec no longer shows. A subnet's first address is not given in any case."""
        below = None if self.start else below_written(self.subnet)
        return [(SPEC / "subnet").error(real_range(self.subnet))] if below and below.last > below.first else []

    def converted(self) -> IPPoolSpec:
        """Return the v1alpha2 spec. Raises Unconvertible."""
        start, end, prefix = self.start, self.end, self.prefix
        if self.subnet:
            try:
                subnet = parse_cidr(self.subnet)[0]
            except AddressError as error:
                raise Unconvertible("subnet", error) from None
            margin = subnet.host_bits > 1
            start, end = start or format_address(subnet.first + margin), end or format_address(subnet.last - margin)
            prefix = prefix or subnet.prefix_length
        if not (start or end):
            return IPPoolSpec(self.addresses, prefix or None, self.gateway)
        if not (start and end):
            raise Unconvertible("start" if start else "end", "give both start and end, or a subnet")
        try:
            parse_entry(f"{start}-{end}")
        except AddressError as error:
            raise Unconvertible("start" if self.start else "end", error) from None
        return IPPoolSpec((*self.addresses, f"{start}-{end}"), prefix or None, self.gateway)


class FormerInClusterIPPool(PoolObject):
    spec: FormerIPPoolSpec | None = None

    def converted(self) -> InClusterIPPool:
        return InClusterIPPool(self.metadata, (self.spec or FormerIPPoolSpec()).converted(), status=self.status)


class PrefixPoolSpec(Model):
    prefixes: Annotated[
        tuple[str, ...],
        Meta(description="IPv6 CIDRs to cut blocks from, without host bits.", extra_json_schema={"x-required": True}),
    ] = ()
    allocation_prefix_length: Annotated[
        int,
        Meta(
            description="The prefix length of each block.",
            extra_json_schema={"minimum": 1, "maximum": 128, "x-default": 64},
        ),
    ] = 64
    gateway: _Gateway = ""
    excluded_prefixes: Annotated[
        tuple[str, ...], Meta(description="Addresses, ranges and CIDRs that no block may touch.")
    ] = ()


class InClusterPrefixPool(PoolObject):
    """A pool of IPv6 prefixes."""

    spec: PrefixPoolSpec | None = None


def _resource(kind: str, model: type[PoolObject]) -> Resource[PoolObject]:
    namespaced = not kind.startswith("Global")
    return Resource(CLUSTER_API_IPAM, "v1alpha2", kind, f"{kind.lower()}s", model, namespaced)


IP_POOLS = _resource("InClusterIPPool", InClusterIPPool)
GLOBAL_IP_POOLS = _resource("GlobalInClusterIPPool", InClusterIPPool)
PREFIX_POOLS = _resource("InClusterPrefixPool", InClusterPrefixPool)
GLOBAL_PREFIX_POOLS = _resource("GlobalInClusterPrefixPool", InClusterPrefixPool)
FORMER_POOLS = [replace(each, version="v1alpha1", model=FormerInClusterIPPool) for each in (IP_POOLS, GLOBAL_IP_POOLS)]
