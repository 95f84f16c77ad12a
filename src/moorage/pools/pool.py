"""A pool as the controllers see it: its spec, labels and annotations, read once."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from moorage.addresses import (
    AddressError,
    Block,
    Holdings,
    Span,
    SpanSet,
    format_address,
    is_ipv4,
    parse_address,
    parse_cidr,
    subnet_of,
)
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.dns import parse_zone
from moorage.api.pools import PoolObject
from moorage.api.reasons import NO_ALIGNED_BLOCK
from moorage.api.records import Access
from moorage.api.references import Assignment, PoolKey
from moorage.base.clock import parse_duration
from moorage.kube.conditions import summarize
from moorage.kube.fields import Field, FieldError
from moorage.pools.kind import PoolKind
from moorage.pools.layout import MOST_ENTRIES, FieldErrors, Layout
from moorage.pools.limits import Limits
from moorage.pools.outside import OutsideKind
from moorage.pools.sharing import UNSHARED, Sharing
from moorage.pools.withheld import Withheld, Withholding

DEFAULT_NETWORK = "default"
LONG_RANGE = 256


class NetworkScope(StrEnum):
    """Which pools without a network label share a network."""

    CLUSTER = "cluster"
    NAMESPACE = "namespace"
    POOL = "pool"

    def network_of(self, pool: PoolKey) -> str:
        # No label value has a colon, so these cannot be taken for a named network.
        if self is NetworkScope.POOL:
            return f"pool:{pool.kind}/{pool.namespace}/{pool.name}"
        return self.default_for(pool.namespace) or DEFAULT_NETWORK

    def default_for(self, namespace: str) -> str | None:
        """Return the network that the namespace's unlabelled pools share, if they share one."""
        if self is NetworkScope.POOL:
            return None
        return f"namespace:{namespace}" if self is NetworkScope.NAMESPACE and namespace else DEFAULT_NETWORK

    @classmethod
    def behind(cls, network: str) -> "NetworkScope":
        """Return the scope that gave the network its name. One that a label names is the whole cluster's."""
        return next((scope for scope in cls if network.startswith(f"{scope}:")), cls.CLUSTER)


class UnusableRequest(Exception):
    """The claim asks for an address that its pool would not give, whoever holds what."""


class Room(NamedTuple):
    """Addresses that consist of whole blocks of one size."""

    addresses: SpanSet
    host_bits: int


@dataclass(frozen=True)
class Pool:
    kind: PoolKind
    object: PoolObject
    layout: Layout | None
    """None if there are errors, or if the addresses are an outside system's."""
    errors: tuple[FieldError, ...]
    warnings: tuple[FieldError, ...]
    wanted_network: str
    draining: SpanSet
    reuse_delay: float
    limits: Limits
    pinned_network: str | None
    """What the label of its namespace says, if that applies to this pool."""
    extent: SpanSet | None
    """All that its claims may hold, as far as its entries can be read. None if only an outside system knows."""
    written: SpanSet
    """Its entries as far as they can be read, before anything is excluded."""
    withholding: Withholding
    dns_zone: str | None = None
    ask_network: Callable[["Pool"], list[Withheld]] = field(default=lambda _: [], compare=False, repr=False)
    """Finds what the other pools of its network withhold from it. `Pools` sets it."""
    ask_ranges: Callable[["Pool"], Sharing] = field(default=lambda _: UNSHARED, compare=False, repr=False)
    """Finds what the SharedRanges of its network leave it. `Pools` sets it."""

    @classmethod
    def read(
        cls,
        kind: PoolKind,
        pool: PoolObject,
        scope: NetworkScope = NetworkScope.CLUSTER,
        namespace_labels: Mapping[str, str] | None = None,
    ) -> "Pool":
        problems = FieldErrors()
        annotations = pool.metadata.annotations
        layout = kind.layout(pool, problems)
        entries = [text.strip() for text in annotations.get(keys.DRAINING, "").split(",") if text.strip()]
        draining = problems.entries(Field.of_annotation(keys.DRAINING), entries)
        if layout:
            idle = (entry for entry, span in draining.items() if not layout.addresses.meets(span))
            problems.warnings += [entry.which("drains nothing that the pool hands out") for entry in idle]
            problems.warn_of_host_bits(Field.of_annotation(keys.DRAINING), entries[:MOST_ENTRIES], layout.addresses)
        delay = kind.reuse_delay(pool)
        if delay is None and keys.REUSE_DELAY in annotations:
            delay = problems.parse(Field.of_annotation(keys.REUSE_DELAY), parse_duration, annotations[keys.REUSE_DELAY])
        limits = Limits.read(annotations, problems)
        zone = None
        if annotations.get(keys.DNS_ZONE, "").strip():
            zone = problems.parse(Field.of_annotation(keys.DNS_ZONE), parse_zone, annotations[keys.DNS_ZONE])
        pinned = None if isinstance(kind, OutsideKind) else (namespace_labels or {}).get(keys.NETWORK) or None
        # A claim may keep an address from when the entries were larger. With no prefix, no subnet bounds that.
        has_subnets = layout and all(segment.prefix for segment in layout.segments)
        written = SpanSet(problems.readable)
        extent = layout.subnets if layout and has_subnets else written
        gateways, excluded = SpanSet(problems.gateways), SpanSet(problems.excluded)
        addresses = layout.addresses if layout else written - gateways - excluded
        return cls(
            kind,
            pool,
            None if problems.errors else layout,
            tuple(problems.errors),
            tuple(problems.warnings),
            pinned or pool.metadata.labels.get(keys.NETWORK) or kind.network(pool) or scope.network_of(kind.key(pool)),
            SpanSet(draining.values()),
            delay or 0,
            limits,
            pinned,
            extent if layout or problems.errors else None,
            written,
            Withholding(gateways, SpanSet(problems.preallocated), excluded, addresses if layout or written else None),
            zone,
        )

    def with_status_of(self, newer: PoolObject) -> "Pool":
        """Return the pool after a change to nothing but its status, with all that was worked out from its spec."""
        pool = copy.copy(self)
        vars(pool)["object"] = newer
        return pool

    def holds_alike(self, edited: "Pool | None") -> bool:
        """Whether an edit changed nothing for the claims that have their addresses, as when it adds a range."""
        if not (edited and self.layout and edited.layout and self.object.has_the_metadata_of(edited.object)):
            return False
        before, after = (
            (pool.wanted_network, pool.object.cluster_name, pool.reuse_delay, layout.host_bits, layout.subnets)
            for pool, layout in ((self, self.layout), (edited, edited.layout))
        )
        return before == after

    @cached_property
    def faults(self) -> str:
        """The errors, in few enough words for a message."""
        return summarize(self.errors)

    @cached_property
    def key(self) -> PoolKey:
        return self.kind.key(self.object)

    @cached_property
    def access(self) -> Access | None:
        """How to reach a valid pool's outside system, if it has one."""
        return self.kind.access(self.object) if isinstance(self.kind, OutsideKind) and not self.errors else None

    @property
    def gives_blocks(self) -> bool:
        return not isinstance(self.kind, OutsideKind) or self.kind.backend.gives_blocks

    def size_given(self, length: int | None) -> int:
        """Return how many addresses a claim for a block of this length gets, or with None an ordinary claim."""
        if self.layout or length is None:
            return max((1 << room.host_bits for room in self.room_for(length)), default=1)
        # An outside pool may not tell its IP version. No IPv6 pool gives blocks as large as a /32.
        is_ipv6 = not is_ipv4(self.written.nth(0)) if self.written else length > 32
        return 1 << max(0, (128 if is_ipv6 else 32) - length)

    @cached_property
    def stamped_network(self) -> str | None:
        stamp = self.object.stamp
        return stamp.network if stamp and stamp.uid == self.object.uid else None

    @property
    def network(self) -> str:
        """The network that this pool's records belong in now."""
        return self.stamped_network or self.wanted_network

    @property
    def settled(self) -> bool:
        """Stamped, and not on its way to another network."""
        return self.stamped_network == self.wanted_network

    @property
    def arrived(self) -> bool:
        """Whether a move or restore seems to have brought the pool, perhaps ahead of its claims."""
        pool = self.object
        if pool.stamp:
            return self.stamped_network is None
        had_a_provider = self.kind.finalizer in pool.metadata.finalizers or pool.restore_name is not None
        return had_a_provider and pool.status is None and not pool.marked_for_move

    @property
    def addresses(self) -> SpanSet | None:
        """What it hands out, or for an invalid pool what can be read of that. None if only an outside system knows."""
        return self.layout.addresses if self.layout else self.extent

    def surrounds(self, subnet: Block) -> bool:
        """Whether the subnet lies strictly inside the pool's entries, which may lack its first and last address."""
        first, last = subnet.span
        hosts = Span(first + 1, last - 1) if subnet.host_bits > 1 else subnet.span
        if not self.written.covers(hosts):
            return False
        return self.written.bounds.first < first or last < self.written.bounds.last

    @cached_property
    def withheld(self) -> list[Withheld]:
        """What it must not give because of its network's other pools and reservations, or a gateway still in use."""
        return self.ask_network(self)

    @cached_property
    def withheld_addresses(self) -> SpanSet:
        return SpanSet(span for part in self.withheld for span in part.addresses)

    @cached_property
    def own_range(self) -> SpanSet:
        """The addresses of which this cluster must be the home, or have a share. An outside system decides itself."""
        return SpanSet() if isinstance(self.kind, OutsideKind) else self.withholding.addresses or SpanSet()

    @cached_property
    def own_blocks(self) -> list[Block]:
        return list(self.own_range.blocks())

    @cached_property
    def sharing(self) -> Sharing:
        return self.ask_ranges(self)

    def withheld_at(self, block: Block) -> Withheld | None:
        """Return why the pool must not give the block, if that is not in its own spec."""
        if not self.withheld_addresses.meets(block.span):
            return None
        return next(part for part in self.withheld if part.addresses.meets(block.span))

    @cached_property
    def long_withheld(self) -> SpanSet:
        """The withheld ranges that are too long to try address by address."""
        return self.withheld_addresses.longer_than(LONG_RANGE)

    @cached_property
    def on_offer(self) -> tuple[SpanSet, ...]:
        """For each segment, the whole blocks that a claim with no wish of its own may get."""
        if self.layout is None:
            return ()
        withheld = self.draining | self.withholding.preallocated | self.withheld_addresses | self.sharing.closed
        host_bits = self.layout.host_bits
        return tuple((each.addresses - withheld).whole_blocks(host_bits) for each in self.layout.segments)

    @cached_property
    def offered(self) -> int:
        """How many blocks are on offer."""
        return sum(each.size for each in self.on_offer) >> (self.layout.host_bits if self.layout else 0)

    @cached_property
    def is_drained(self) -> bool:
        """Whether it has addresses to offer, and all of them are being drained."""
        if not (self.layout and self.draining):
            return False
        offerable = self.layout.addresses - self.withholding.preallocated - self.withheld_addresses
        return offerable.overlaps(self.draining) and not (offerable - self.draining).whole_blocks(self.layout.host_bits)

    @cached_property
    def drained(self) -> int:
        """How many of the blocks that this cluster may give are being drained. They do not count as taken or free."""
        if not (self.layout and self.draining):
            return 0
        own = (self.layout.addresses - self.sharing.closed).whole_blocks(self.layout.host_bits)
        rest = SpanSet() if self.is_drained else (own - self.draining).whole_blocks(self.layout.host_bits)
        return self.count(own) - self.count(rest)

    def room_for(self, length: int | None) -> list[Room]:
        """Return what is on offer in whole blocks of this length, or of the pool's own, leaving out empty segments."""
        if length not in self._rooms:
            rooms = self._rooms[length] = []
            for addresses in filter(None, self.on_offer):
                assert self.layout is not None
                width = Block(addresses.nth(0)).prefix_length
                bits = self.layout.host_bits if length is None else width - length
                if bits >= 0 and (whole := addresses.whole_blocks(bits)):
                    rooms.append(Room(whole, bits))
        return self._rooms[length]

    @cached_property
    def full_since(self) -> dict[int | None, int]:
        """For each length of block of which none was free: how many removals the allocation index had seen by then."""
        return {}

    @cached_property
    def _rooms(self) -> dict[int | None, list[Room]]:
        return {}

    def offers(self, block: Block, wanted: Block | None, length: int | None) -> bool:
        """Whether a claim that wants `wanted`, or else any block of this length, may have this one if it is free."""
        if wanted is not None:
            return block == wanted
        return any(bits == block.host_bits and room.covers(block.span) for room, bits in self.room_for(length))

    def wanted_by(self, claim: Claim) -> Block | None:
        """The one block this claim must get, if it requests one or has one pre-allocated."""
        if self.layout is None:
            return None if self.errors else self.requested_by(claim)
        preallocated, length = self.layout.preallocations.get(claim.name), claim.prefix_length
        requested = self.requested_by(claim)
        if length is not None and preallocated and preallocated.prefix_length != length:
            raise UnusableRequest(f"it asks for a /{length}, but {self.key} pre-allocates it {preallocated}")
        if requested and preallocated and requested != preallocated:
            raise UnusableRequest(f"it requests {requested}, but {self.key} pre-allocates it {preallocated}")
        wanted = requested or preallocated
        if wanted is None:
            if length is not None and not (self.room_for(length) or self.sharing.closed):
                raise UnusableRequest(
                    f"{self.key} {NO_ALIGNED_BLOCK} /{length} among the addresses that it hands out. A block contains "
                    "no gateway and no excluded, reserved, pre-allocated or draining address"
                )
            return None
        if self.layout.segment_of(wanted, length) is None:
            raise UnusableRequest(f"{wanted} is not among the addresses that {self.key} hands out")
        if self.draining.meets(wanted.span):
            raise UnusableRequest(f"{wanted} is in a range that {self.key} is draining")
        if wanted != preallocated and (name := min(self._preallocated_to.overlapping(wanted), default=None)):
            raise UnusableRequest(f"{self.key} pre-allocates {self.layout.preallocations[name]} to {name!r}")
        if withheld := self.withheld_at(wanted):
            subject = f"an address in {wanted}" if wanted.host_bits else wanted
            raise UnusableRequest(f"{subject} is {withheld.seen_from(claim.namespace)}, in the same network")
        return wanted

    def requested_by(self, claim: Claim) -> Block | None:
        if claim.asks_for_a_block and not self.gives_blocks:
            raise UnusableRequest(f"it has the annotation {keys.PREFIX_LENGTH}, but {self.key} gives no blocks")
        if claim.asks_for_a_block and claim.prefix_length is None:
            written = claim.metadata.annotations[keys.PREFIX_LENGTH]
            raise UnusableRequest(f'annotation {keys.PREFIX_LENGTH}: {written!r} is not a length, such as "28"')
        requests = set()
        for key in keys.ADDRESS_REQUESTS:
            if text := claim.metadata.annotations.get(key, "").strip():
                try:
                    requests.add(self._read_request(text, claim.prefix_length))
                except AddressError as error:
                    raise UnusableRequest(f"annotation {key}: {error}") from None
        if len(requests) > 1:
            raise UnusableRequest(f"the annotations {' and '.join(keys.ADDRESS_REQUESTS)} ask for different addresses")
        return requests.pop() if requests else None

    def _read_request(self, text: str, length: int | None) -> Block:
        if length is None and self.layout and self.layout.host_bits:
            length = 128 - self.layout.host_bits
        if length is None:
            # `10.0.0.7/24` is how an interface's address is usually written.
            return Block(parse_cidr(text)[1] if "/" in text else parse_address(text))
        if "/" in text:
            block, written = parse_cidr(text)
        else:
            written = parse_address(text)
            block = subnet_of(written, length)
        if block.first != written:
            raise AddressError(f"{text!r} is not the start of a block; {block} would be")
        if block.prefix_length != length:
            raise AddressError(f"{text!r} is not a /{length}, so it is not among the addresses that the claim can get")
        return block

    @cached_property
    def _preallocated_to(self) -> Holdings[str]:
        names: Holdings[str] = Holdings()
        for name, block in self.layout.preallocations.items() if self.layout else ():
            names.add(block, name)
        return names

    def assign(self, claim: Claim, block: Block) -> Assignment:
        segment = self.layout.segment_of(block, claim.prefix_length) if self.layout else None
        assert segment is not None
        name, is_block = self.address_name(claim.name, block), claim.asks_for_a_block
        prefix = block.prefix_length if is_block else segment.prefix
        dns_servers = segment.dns_servers if claim.TAKES_DNS_SERVERS else ()
        return Assignment(name, format_address(block.first), prefix, segment.gateway, dns_servers, is_block)

    def address_name(self, claim_name: str, block: Block) -> str:
        return self.kind.address_name(self.object, claim_name, block)

    def names_address_after(self, claim_name: str) -> bool:
        """Whether the claim's IPAddress takes the claim's name, whichever address it gets."""
        return self.address_name(claim_name, Block(0)) == claim_name

    def could_have_assigned(self, claim: Claim, assignment: Assignment) -> bool:
        """Whether a binding annotation, which anybody may have written, is one this pool might make."""
        block = assignment.block(self.key)
        if self.layout is None or block is None or not assignment.is_well_formed:
            return False
        return self.could_hold(claim, block) and assignment.address_name == self.address_name(claim.name, block)

    def could_hold(self, claim: Claim, block: Block) -> bool:
        """Whether the block has a size that the claim could get, and lies in one of the pool's subnets."""
        assert self.layout is not None
        fits = block.host_bits == self.layout.host_bits or block.prefix_length == claim.prefix_length
        return fits and self.layout.subnets.covers(block.span)

    def overlaps(self, other: "Pool") -> bool:
        """Whether this pool could give an address that the other's claims hold. An outside system's may be any."""
        if self.wanted_network != other.wanted_network and self.network != other.network:
            return False
        own = self.addresses
        if own is None or other.extent is None:
            return all(each is None or each for each in (own, other.extent))
        return own.overlaps(other.extent)

    def holding(self, recorded: Iterable[Block], used: Iterable[Block]) -> SpanSet:
        """Return what counts towards a namespace's quota: what is recorded for it, and what it uses of the pool."""
        addresses = self.layout.addresses if self.layout else SpanSet()
        in_use = (part for block in used for part in addresses.within(block.span))
        return SpanSet([*(block.span for block in recorded), *in_use])

    def count(self, addresses: SpanSet | Block | int) -> int:
        """Return their number in the unit of the pool's status and quota, which for a prefix pool is the prefix."""
        size = addresses if isinstance(addresses, int) else addresses.size
        return -(-size >> (self.layout.host_bits if self.layout else 0))


def reuse_delay(pool: Pool | None) -> float:
    return pool.reuse_delay if pool and not pool.object.terminating else 0
