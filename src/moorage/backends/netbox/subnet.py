"""Works out the subnet that the pool's machines are on. NetBox does not say which of its prefixes is one."""

from moorage.addresses import Block, SpanSet, is_ipv4, parse_subnet
from moorage.backends.netbox.api import Row
from moorage.backends.netbox.parent import Parent, is_container
from moorage.backends.netbox.rows import subnet_in
from moorage.backends.netbox.spec import NetBoxSpec

_LINK_LOCAL = SpanSet(parse_subnet(text).span for text in ("169.254.0.0/16", "fe80::/10"))
_USUAL_LENGTH, _SHORTEST_LENGTH, _IPV6_LENGTH = 24, 16, 64


def subnet_for(spec: NetBoxSpec, parent: Parent) -> Block:
    """Return the pool's own subnet, unless the spec or NetBox shows that the pool is part of a larger one.

    People leave whole allocations marked as active, and mark whole subnets as pools. A mask that is too short cuts
    a machine off from other subnets, so where the gateway is within reach anyway, little is taken for evidence.
    """
    if spec.subnet:
        return spec.subnet
    own, gateway = subnet_in(parent.row), _routable_gateway(spec)
    is_too_small = gateway is not None and not (_has(own, gateway) and own.span.covers(parent.span))
    if not (is_too_small or parent.row.get("is_pool")):
        return own
    around = (row for row in parent.prefixes_around() if subnet_in(row) != own and not row["is_pool"])
    for row in around:
        subnet = subnet_in(row)
        if not is_too_small:
            is_on_it = gateway in (None, subnet.first + 1, subnet.last - 1)
            return subnet if is_on_it and _is_within(row, _USUAL_LENGTH) and not is_container(row) else own
        if _has(subnet, gateway):
            return subnet if _is_within(row, _USUAL_LENGTH if is_container(row) else _SHORTEST_LENGTH) else own
    return own


def hosts_of(spec: NetBoxSpec, parent: Parent, subnet: Block) -> SpanSet:
    """Return the pool's addresses that a machine can have."""
    own, gateway = subnet_in(parent.row), spec.gateway_address
    is_pool = parent.row.get("is_pool")
    # With no router on it, such a prefix is a mere stock of addresses, as for NAT or load balancers.
    is_no_subnet = is_pool and subnet == own and not (spec.subnet or _has(subnet, gateway))
    unusable = [*(() if is_no_subnet else subnet.reserved), *(() if is_pool or parent.is_range else own.reserved)]
    return SpanSet([parent.span]) - SpanSet.of_addresses(unusable if gateway is None else [*unusable, gateway])


def reaches_gateway(spec: NetBoxSpec, subnet: Block) -> bool:
    gateway = _routable_gateway(spec)
    return gateway is None or _has(subnet, gateway)


def _routable_gateway(spec: NetBoxSpec) -> int | None:
    """Return the gateway, unless it is link-local and so within reach of any subnet."""
    gateway = spec.gateway_address
    return None if gateway is None or _LINK_LOCAL.meets(Block(gateway).span) else gateway


def _has(subnet: Block, address: int | None) -> bool:
    return address is not None and subnet.first <= address <= subnet.last


def _is_within(row: Row, ipv4_length: int) -> bool:
    subnet = subnet_in(row)
    return subnet.prefix_length >= (ipv4_length if is_ipv4(subnet.first) else _IPV6_LENGTH)
