"""Metal3's IPPool."""

import re
from dataclasses import dataclass, replace

from msgspec import structs

from moorage.addresses import Block, Span, SpanSet, format_address, is_ipv4, parse_address, parse_cidr, subnet_of
from moorage.api import keys, metal3
from moorage.api.claims import Claim
from moorage.api.cluster_api import IPAddressClaim
from moorage.api.metal3 import Entry, IPClaim, IPPool, IPPoolSpec
from moorage.api.pools import PoolObject
from moorage.base.clock import timestamp
from moorage.kube.fields import SPEC, Field
from moorage.kube.objects import Json
from moorage.pools.kind import PoolKind, ProviderConventions, Usage
from moorage.pools.layout import FieldErrors, Layout, Segment
from moorage.runtime.outcome import Explanation

MOST_SUBNETS_IN_AN_ENTRY = 4096
"""Each has reserved addresses to cut out, so their number, unlike their size, costs time."""
MOST_SUBNETS = 16 * MOST_SUBNETS_IN_AN_ENTRY
MOST_PREALLOCATIONS = 16384
MOST_INDEX_BYTES = 256 * 1024
"""etcd takes objects of 1.5 MiB, and managed fields repeat every key."""

_PREALLOCATIONS = SPEC / "preAllocations"
_NAME_PREFIX = re.compile(r"([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)*[a-z0-9][-a-z0-9]*")
_LONGEST_NAME_PREFIX = 253 - len("-") - 39


@dataclass(frozen=True)
class _Range:
    span: Span
    subnets: Span
    subnet_count: int
    reserved: list[int]
    segment: Segment


class IPPoolKind(PoolKind):
    def layout(self, pool: PoolObject, problems: FieldErrors) -> Layout | None:
        spec = _spec(pool)
        _check_name_prefix(spec.name_prefix, problems)
        gateways = [problems.gateway(SPEC / "gateway", spec.gateway)]
        _check_dns_servers(SPEC, spec.dns_servers, problems)
        ranges, subnet_count = [], 0
        for index, entry in enumerate(problems.bounded(SPEC / "pools", spec.pools)):
            path = SPEC / "pools" / index
            gateways.append(problems.gateway(path / "gateway", entry.gateway))
            _check_dns_servers(path, entry.dns_servers, problems)
            if found := _read_entry(path, entry, spec, problems):
                ranges.append(found)
                if (subnet_count := subnet_count + found.subnet_count) > MOST_SUBNETS:
                    problems.errors.append(
                        path.error(f"with it the pool has more than the limit of {MOST_SUBNETS:,} subnets")
                    )
                    break
        problems.readable += [each.span for each in ranges]
        written = SpanSet(problems.readable)
        preallocations = _read_preallocations(spec, None if problems.errors else written, problems)
        problems.preallocated += [block.span for block in preallocations.values()]
        if problems.errors:
            return None

        # What is a gateway or a broadcast address by one entry is one on the wire for all.
        off_limits = SpanSet.of_addresses([*filter(None, gateways), *(a for each in ranges for a in each.reserved)])
        problems.warnings += [
            _PREALLOCATIONS.at_key(name).error(f"{block} is a gateway, network or broadcast address, and is not given")
            for name, block in preallocations.items()
            if off_limits.meets(block.span)
        ]
        segments, earlier = [], SpanSet(off_limits)
        for each in ranges:
            segments.append(replace(each.segment, addresses=each.segment.addresses - earlier))
            earlier.add(each.span)
        if not any(segment.addresses for segment in segments):
            problems.warnings.append((SPEC / "pools").which("has nothing to hand out"))
        subnets = SpanSet(each.subnets for each in ranges) - off_limits
        parts = (part for span in off_limits for part in written.within(span))
        passed_over = tuple(Block(each) for part in parts for each in range(part.first, part.last + 1))
        return Layout(tuple(segments), subnets, 0, preallocations, spec.allocation_strategy == "random", passed_over)

    def address_name(self, pool: PoolObject, claim_name: str, block: Block) -> str:
        return f"{_spec(pool).name_prefix}-{re.sub('[.:]', '-', format_address(block.first))}".rstrip("-")

    def address_labels(self, claim: Claim) -> dict[str, str]:
        return claim.metadata.labels

    def pool_labels(self, pool: PoolObject) -> dict[str, str]:
        return {keys.CLUSTER_NAME: pool.cluster_name, keys.PROVIDER: "ipam-metal3"} if pool.cluster_name else {}

    def status_remark(self, usage: Usage) -> Explanation | None:
        size = sum(len(name) + (21 if is_ipv4(block.first) else 45) for name, block in usage.holders().items())
        if size <= MOST_INDEX_BYTES:
            return None
        message = "status.indexes is left out, as it would be too large; kubectl get addressrecords lists the same"
        return Explanation("IndexesOmitted", message)

    def status_patch(self, pool: PoolObject, usage: Usage, fields: frozenset[str]) -> Json:
        assert isinstance(pool, IPPool)
        remark = self.status_remark(usage)
        indexes = {} if remark else {name: format_address(block.first) for name, block in usage.holders().items()}
        if remark:
            ready = structs.replace(usage.ready, message=f"{usage.ready.message}; {remark.message}")
            usage = replace(usage, ready=ready)
        patch = super().status_patch(pool, usage, fields)
        stored = pool.status.indexes if pool.status else {}
        if indexes != stored:
            changed = {name: address for name, address in indexes.items() if stored.get(name) != address}
            patch["indexes"] = dict.fromkeys(stored.keys() - indexes.keys()) | changed if indexes else None
            patch["lastUpdated"] = timestamp()
        return patch


def _spec(pool: PoolObject) -> IPPoolSpec:
    assert isinstance(pool, IPPool)
    return pool.spec or IPPoolSpec()


def _check_name_prefix(prefix: str, problems: FieldErrors) -> None:
    if not prefix:
        problems.errors.append((SPEC / "namePrefix").error("it is required, since IPAddresses are named after it"))
    elif len(prefix) > _LONGEST_NAME_PREFIX or not _NAME_PREFIX.fullmatch(prefix):
        rule = f"up to {_LONGEST_NAME_PREFIX} lower-case letters, digits, hyphens and dots"
        problems.errors.append((SPEC / "namePrefix").error(f"{prefix!r} cannot begin an object's name; use {rule}"))


def _check_dns_servers(path: Field, servers: tuple[str, ...], problems: FieldErrors) -> None:
    for index, server in enumerate(problems.bounded(path / "dnsServers", servers)):
        problems.parse(path / "dnsServers" / index, parse_address, server)


def _read_entry(path: Field, entry: Entry, spec: IPPoolSpec, problems: FieldErrors) -> _Range | None:
    faults = len(problems.errors)
    start, end = problems.address(path / "start", entry.start), problems.address(path / "end", entry.end)
    cidr = problems.parse(path / "subnet", parse_cidr, entry.subnet) if entry.subnet else None
    given = [address for address in (start, end, cidr and cidr[1]) if address is not None]
    prefix = entry.prefix or spec.prefix
    if len(problems.errors) > faults:
        return None
    if not given:
        problems.errors.append(path.error("give it a start or a subnet"))
    elif len(set(map(is_ipv4, given))) > 1:
        problems.errors.append(path.error("start, end and subnet mix IPv4 and IPv6"))
    elif start is not None and end is not None and start > end:
        problems.errors.append(path.error(f"start {entry.start!r} is above end {entry.end!r}"))
    else:
        problems.parse((path if entry.prefix else SPEC) / "prefix", lambda _: subnet_of(given[0], prefix), "")
    if len(problems.errors) > faults:
        return None

    span = _span_of(path, start, end, cidr, prefix, problems)
    if span is None:
        return None
    if not prefix:
        problems.warnings.append(path.error("neither it nor the pool has a prefix, so its addresses carry none"))
    host_bits = (cidr[0] if cidr and not prefix else subnet_of(span.first, prefix)).host_bits
    first, size = span.first >> host_bits << host_bits, 1 << host_bits
    if span.last >= (beyond := first + MOST_SUBNETS_IN_AN_ENTRY * size):
        span = Span(span.first, beyond - 1)
        problems.warnings.append(path.error(f"only its first {MOST_SUBNETS_IN_AN_ENTRY} /{prefix} subnets are used"))
    subnets = [Block(each, host_bits) for each in range(first, span.last + 1, size)]
    reach = Span(first, subnets[-1].last) if prefix or cidr else span

    gateway = (entry.gateway or spec.gateway or "").strip() or None
    if gateway and not problems.errors and not reach.first <= parse_address(gateway) <= reach.last and prefix:
        problems.warnings.append(path.error(f"its gateway {gateway} is outside its subnet"))
    dns_servers = tuple(server.strip() for server in entry.dns_servers or spec.dns_servers)
    reserved = [address for subnet in subnets for address in subnet.reserved]
    return _Range(span, reach, len(subnets), reserved, Segment(SpanSet([span]), prefix, gateway, dns_servers))


def _span_of(
    path: Field, start: int | None, end: int | None, cidr: tuple[Block, int] | None, prefix: int, problems: FieldErrors
) -> Span | None:
    """Return an entry's addresses. If there are none it only warns, since Metal3's provider accepts that too."""
    if start is None:
        if cidr is None or cidr[1] == cidr[0].last:
            problems.warnings.append(path.which("yields nothing: give it a start"))
            return None
        if end is not None:
            problems.warnings.append((path / "end").which("has no effect without a start"))
        return Span(cidr[1] + 1, cidr[0].last)
    if cidr is None:
        return Span(start, subnet_of(start, prefix).last if end is None else end)
    if not cidr[0].first <= start <= cidr[0].last:
        problems.warnings.append(path.which(f"yields nothing: its start is outside its subnet {cidr[0]}"))
        return None
    return Span(start, cidr[0].last if end is None else min(end, cidr[0].last))


def _read_preallocations(spec: IPPoolSpec, ranges: SpanSet | None, problems: FieldErrors) -> dict[str, Block]:
    """Return each name's address. `ranges` is None if an entry is at fault, and then nothing is out of range."""
    names: dict[int, str] = {}
    for name, text in problems.bounded(_PREALLOCATIONS, sorted(spec.pre_allocations.items()), MOST_PREALLOCATIONS):
        path = _PREALLOCATIONS.at_key(name)
        address = problems.parse(path, parse_address, text)
        if address is None:
            continue
        if names.setdefault(address, name) != name:
            problems.errors.append(path.error(f"{text!r} is also pre-allocated to {names[address]!r}"))
        elif ranges is not None and not ranges.covers(Block(address).span):
            problems.errors.append(path.error(f"{text!r} is out of range"))
    return {name: Block(address) for address, name in names.items()}


KINDS: tuple[PoolKind, ...] = (
    IPPoolKind(
        metal3.POOLS,
        keys.METAL3_POOL_FINALIZER,
        {
            IPClaim.KIND: ProviderConventions(keys.METAL3_CLAIM_FINALIZER, keys.METAL3_ADDRESS_FINALIZER, False),
            IPAddressClaim.KIND: ProviderConventions(
                keys.METAL3_CAPI_CLAIM_FINALIZER, keys.METAL3_CAPI_ADDRESS_FINALIZER, True
            ),
        },
    ),
)
