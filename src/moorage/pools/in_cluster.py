"""The in-cluster provider's pools of addresses and of IPv6 prefixes."""

from moorage.addresses import AddressError, Block, Span, SpanSet, is_ipv4, parse_cidr, subnet_of
from moorage.api import in_cluster, keys
from moorage.api.cluster_api import IPAddressClaim
from moorage.api.in_cluster import InClusterIPPool, InClusterPrefixPool, IPPoolSpec, PrefixPoolSpec
from moorage.api.pools import PoolObject
from moorage.base.clock import LONGEST_DURATION
from moorage.kube.fields import SPEC, Field, FieldError
from moorage.pools.kind import PoolKind, ProviderConventions
from moorage.pools.layout import FieldErrors, Layout, Segment


class AddressPoolKind(PoolKind):
    def layout(self, pool: PoolObject, problems: FieldErrors) -> Layout | None:
        spec = _address_spec(pool)
        if not spec.addresses:
            problems.errors.append((SPEC / "addresses").error("list at least one address, range or CIDR"))
        entries = problems.entries(SPEC / "addresses", spec.addresses)
        problems.readable += entries.values()
        excluded = problems.entries(SPEC / "excludedAddresses", spec.excluded_addresses)
        problems.excluded += excluded.values()
        gateway = _gateway(spec.gateway, problems)
        if not entries:
            return None
        ipv4 = is_ipv4(next(iter(entries.values())).first)
        if not _one_family(entries | excluded | gateway, ipv4, problems):
            return None
        try:
            subnet = subnet_of(min(entries.values()).first, spec.prefix or 0)
        except AddressError as error:
            problems.errors.append((SPEC / "prefix").error(error))
            return None
        within = SpanSet([subnet.span])
        named = f"{Block(subnet.first)}/{subnet.prefix_length}"
        problems.errors += [
            entry.which(f"lies outside {named}, the subnet of the lowest address and spec.prefix")
            for entry, span in entries.items()
            if not within.covers(span)
        ]
        if problems.errors:
            return None

        if (spec.address_reuse_grace_period_seconds or 0) > LONGEST_DURATION:
            problems.warnings.append(
                (SPEC / "addressReuseGracePeriodSeconds").which("is over ten years, and counts as ten")
            )
        if spec.prefix is None:
            problems.warnings.append(
                (SPEC / "prefix").which("is missing, which means /0; set the subnet's prefix length")
            )
        problems.warnings += [
            entry.which(f"is outside the subnet {named}")
            for entry, span in (gateway | excluded).items()
            if not within.meets(span)
        ]
        reserved = SpanSet.of_addresses(() if spec.allocate_reserved else subnet.reserved)
        usable = SpanSet(entries.values()) - SpanSet(gateway.values()) - reserved
        addresses = usable - SpanSet(excluded.values())
        problems.warn_of_host_bits(SPEC / "addresses", spec.addresses, addresses)
        problems.warn_of_host_bits(SPEC / "excludedAddresses", spec.excluded_addresses, usable)
        _warn_if_empty(addresses, problems)
        segment = Segment(addresses, subnet.prefix_length, spec.gateway.strip() or None)
        return Layout((segment,), within - SpanSet(gateway.values()) - reserved)

    def reuse_delay(self, pool: PoolObject) -> float | None:
        seconds = _address_spec(pool).address_reuse_grace_period_seconds
        return None if seconds is None else max(0, min(seconds, LONGEST_DURATION))


class PrefixPoolKind(PoolKind):
    def layout(self, pool: PoolObject, problems: FieldErrors) -> Layout | None:
        assert isinstance(pool, InClusterPrefixPool)
        spec = pool.spec or PrefixPoolSpec()
        length = spec.allocation_prefix_length
        if not 1 <= length <= 128:
            problems.errors.append((SPEC / "allocationPrefixLength").error(f"{length} is not between 1 and 128"))
        if not spec.prefixes:
            problems.errors.append((SPEC / "prefixes").error("list at least one IPv6 CIDR"))
        prefixes = [
            problems.parse(SPEC / "prefixes" / index, lambda text: _parent_prefix(text, length), text)
            for index, text in enumerate(problems.bounded(SPEC / "prefixes", spec.prefixes))
        ]
        problems.readable += [prefix.span for prefix in prefixes if prefix]
        excluded = problems.entries(SPEC / "excludedPrefixes", spec.excluded_prefixes)
        problems.excluded += excluded.values()
        gateway = _gateway(spec.gateway, problems)
        _one_family(excluded | gateway, False, problems)
        if problems.errors:
            return None

        subnets = SpanSet(problems.readable)
        problems.warn_of_host_bits(SPEC / "excludedPrefixes", spec.excluded_prefixes, subnets)
        if length == 128:
            problems.warnings.append(
                (SPEC / "allocationPrefixLength").which("is 128; an IP pool suits single addresses")
            )
            excluded |= gateway
        host_bits = 128 - length
        blocks = (subnets - SpanSet(excluded.values())).whole_blocks(host_bits)
        _warn_if_empty(blocks, problems)
        return Layout((Segment(blocks, length, spec.gateway.strip() or None),), subnets, host_bits)


def _address_spec(pool: PoolObject) -> IPPoolSpec:
    assert isinstance(pool, InClusterIPPool)
    return pool.spec or IPPoolSpec()


def _gateway(text: str, problems: FieldErrors) -> dict[Field, Span]:
    address = problems.gateway(SPEC / "gateway", text)
    return {} if address is None else {(SPEC / "gateway").quoting(text): Block(address).span}


def _one_family(entries: dict[Field, Span], ipv4: bool, problems: FieldErrors) -> bool:
    family = "IPv4" if ipv4 else "IPv6"
    strays = [entry for entry, span in entries.items() if is_ipv4(span.first) != ipv4]
    problems.errors += [entry.which(f"is not {family}, as the pool is") for entry in strays]
    return not strays


def _parent_prefix(text: str, allocation_length: int) -> Block:
    prefix, written = parse_cidr(text)
    if is_ipv4(written):
        raise AddressError(f"{text!r} is not IPv6")
    if written != prefix.first:
        raise AddressError(f"{text!r} has host bits set; its network is {prefix}")
    if prefix.prefix_length > allocation_length:
        raise AddressError(f"{text!r} is smaller than one /{allocation_length} block")
    return prefix


def _warn_if_empty(addresses: SpanSet, problems: FieldErrors) -> None:
    if not addresses:
        problems.warnings.append(FieldError(SPEC, "nothing is left to hand out once the exclusions are taken away"))


CONVENTIONS = {
    IPAddressClaim.KIND: ProviderConventions(
        keys.IN_CLUSTER_CLAIM_FINALIZER, keys.IN_CLUSTER_ADDRESS_FINALIZER, claim_controls_address=True
    )
}

KINDS: tuple[PoolKind, ...] = (
    AddressPoolKind(in_cluster.IP_POOLS, keys.IN_CLUSTER_POOL_FINALIZER, CONVENTIONS),
    AddressPoolKind(in_cluster.GLOBAL_IP_POOLS, keys.IN_CLUSTER_POOL_FINALIZER, CONVENTIONS),
    PrefixPoolKind(in_cluster.PREFIX_POOLS, keys.IN_CLUSTER_POOL_FINALIZER, CONVENTIONS),
    PrefixPoolKind(in_cluster.GLOBAL_PREFIX_POOLS, keys.IN_CLUSTER_POOL_FINALIZER, CONVENTIONS),
)
