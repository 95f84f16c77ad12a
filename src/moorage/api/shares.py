"""SharedRange: addresses that belong to another management cluster, but for the shares that this one has."""

import contextlib
import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Annotated

import msgspec
from msgspec import Meta

from moorage.addresses import AddressError, Block, SpanSet, below_written, is_ipv4, parse_entry, parse_spans, real_range
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.meta import AnnotationValue, read_annotation
from moorage.api.records import AddressRecord, record_name
from moorage.api.references import ClaimKey, PoolKey
from moorage.kube.conditions import Conditions
from moorage.kube.fields import SPEC, FieldError
from moorage.kube.objects import Json, KubeObject, Model, Resource

GIVEN_SHARE = "moorage-share-"
"""How the name of a claim begins whose addresses another cluster gives. Records have the name too, and outlast it."""
TAKEN_SHARE = "moorage-range-"
"""How the name of a claim on an outside system begins whose addresses this cluster's own pools give."""

WITHDRAWN = ClaimKey("IPAddressClaim", "kube-system", f"{GIVEN_SHARE}withdrawn")
"""Whom the records name that keep withdrawn addresses back. No such claim exists."""

_LISTS = ("shares", "taken", "reusable")
_MADE_NAME = re.compile(r".+\.([0-9a-f]{1,4}-){4,8}[0-9a-f]{8}")
"""What `name_for` returns."""

_Text = Annotated[str, Meta(extra_json_schema={"minLength": 1, "maxLength": 253})]


def is_given_share(claim: ClaimKey) -> bool:
    return claim.name.startswith(GIVEN_SHARE)


def is_taken_share(claim: ClaimKey, pool: PoolKey) -> bool:
    """Only the pools of outside systems are in Moorage's own group."""
    return claim.name.startswith(TAKEN_SHARE) and pool.group == keys.GROUP


def follows_its_pool(record: AddressRecord) -> bool:
    """Whether the record belongs in its pool's network. A withdrawn block is for the network that it was made in."""
    return record.block is not None and record.claim != WITHDRAWN


def released_in(share: AddressRecord) -> list[str]:
    """Return the `digest_of` each claim that came to the share's home with one of its addresses, and released it."""
    return share.metadata.annotations.get(keys.RELEASED_HERE, "").split()


def digest_of(claim: ClaimKey, block: Block) -> str:
    return hashlib.sha256(f"{claim} {block}".encode()).hexdigest()[:12]


class TakenFor(AnnotationValue):
    """The value of the annotation on a taken share's claim."""

    shared_range: str
    network: str
    need: str = ""
    """Claims that were made for the same need have the same text here."""
    attempt: int = 0
    """How many other blocks the parent had refused for that need."""


def taken_for(claim: Claim) -> TakenFor | None:
    """Return what a SharedRange wrote on the claim, if one made it."""
    return read_annotation(claim, keys.TAKEN_FOR, TakenFor) if is_taken_share(claim.key, claim.named_pool) else None


class ParentRef(Model):
    api_group: _Text
    kind: _Text
    namespace: _Text
    name: _Text

    @property
    def key(self) -> PoolKey:
        return PoolKey.seen_from(self.namespace, self.api_group, self.kind, self.name)


class SharedRangeSpec(Model):
    range: Annotated[
        str,
        Meta(description="A CIDR or a range, or several with commas between them.", extra_json_schema={"minLength": 1}),
    ]
    network: Annotated[_Text, Meta(description="It governs the pools of this network.")] = "default"
    shares: Annotated[tuple[str, ...], Meta(description="The shares that were given by hand.")] = ()
    parent: Annotated[
        ParentRef | None, Meta(description="A pool on an outside system, from which it takes shares by itself.")
    ] = msgspec.field(default=None, name="from")
    prefix_length: Annotated[
        int | None,
        Meta(
            description="The size of each share that it takes. Default: 28 in IPv4, 120 in IPv6, or 16 of a prefix "
            "pool's prefixes, but at most a quarter of the range.",
            extra_json_schema={"minimum": 1, "maximum": 127},
        ),
    ] = None
    spare: Annotated[
        int | None,
        Meta(
            description="How many free addresses it keeps ready. Default: half a share.",
            extra_json_schema={"minimum": 0},
        ),
    ] = None
    taken: Annotated[tuple[str, ...], Meta(description="Written by Moorage: the shares that it took.")] = ()
    reusable: Annotated[
        tuple[str, ...], Meta(description="Written by Moorage: addresses that came by a move, and were released here.")
    ] = ()
    whole_pools: Annotated[
        bool, Meta(description="Whether a pool that overlaps the range is governed outside it too. With from, it is.")
    ] = False

    @property
    def governs_whole_pools(self) -> bool:
        """A parent gives from all of its pool, so the same pool here must not be open beyond the range."""
        return self.whole_pools or self.parent is not None


class SharedRangeStatus(Model):
    shares: Annotated[int | None, Meta(description="How many shares this cluster gives from.")] = None
    total: Annotated[int | None, Meta(description="How many addresses of the range this cluster may give.")] = None
    free: Annotated[int | None, Meta(description="How many of those new claims can get.")] = None
    retiring: Annotated[
        int | None, Meta(description="How many taken shares give no new address, and go back once they are empty.")
    ] = None
    waiting: Annotated[
        int | None,
        Meta(description="How many claims wait for a share. Without from, a sharded operator leaves this out."),
    ] = None
    conditions: Conditions = ()


class SharedRange(KubeObject):
    """Within this range, every pool of the network gives only from the shares that this cluster has."""

    spec: SharedRangeSpec
    status: SharedRangeStatus | None = None

    @cached_property
    def addresses(self) -> SpanSet | None:
        """The range, or None if it cannot be read."""
        try:
            return parse_spans(self.spec.range) or None
        except AddressError:
            return None

    @cached_property
    def own(self) -> SpanSet:
        """What it lets this cluster give, as far as that can be read."""
        return readable((*self.spec.shares, *self.taken, *self.spec.reusable))

    @property
    def shares(self) -> SpanSet:
        return readable(self.spec.shares)

    @property
    def reusable(self) -> SpanSet:
        return readable(self.spec.reusable)

    @property
    def taken(self) -> tuple[str, ...]:
        """The taken shares. In a copy, such as one from a backup, none counts: they may have gone back since."""
        written_for = self.metadata.annotations.get(keys.LISTED, self.uid).partition("/")[0]
        return self.spec.taken if written_for == self.uid else ()

    @property
    def has_only_what_came(self) -> bool:
        """Whether Moorage made it, and no share was given since."""
        spec = self.spec
        return spec.whole_pools and not (spec.shares or spec.taken or spec.parent)

    @property
    def was_left_by_a_move(self) -> bool:
        """Whether the operator made it because a move took the range from this cluster. No other cause names a move."""
        return "move" in self.metadata.annotations.get(keys.CAUSE, "")

    @property
    def is_made_by_moorage(self) -> bool:
        """Whether Moorage chose its name. That outlasts every kind of restore."""
        return self.spec.parent is None and _MADE_NAME.fullmatch(self.name) is not None

    @property
    def stays_closed(self) -> bool:
        """Whether its deletion must leave the range closed, since it shows that another cluster gives from that."""
        return bool(self.spec.parent or self.spec.shares)

    def governed(self, addresses: SpanSet) -> SpanSet:
        """Return which of a pool's addresses it governs. With a range that cannot be read, those may be any."""
        if self.addresses is None or (self.spec.governs_whole_pools and self.addresses.overlaps(addresses)):
            return addresses
        return addresses & self.addresses

    @cached_property
    def faults(self) -> list[FieldError]:
        return [*self._range_faults(), *self._share_faults(), *self._parent_faults()]

    @cached_property
    def warnings(self) -> list[FieldError]:
        entries = [(SPEC / "range", text.strip()) for text in self.spec.range.split(",")]
        for name in _LISTS:
            entries += [(SPEC / name / index, text) for index, text in enumerate(getattr(self.spec, name))]
        return [field.error(real_range(text)) for field, text in entries if below_written(text)]

    def _range_faults(self) -> Iterator[FieldError]:
        try:
            if not parse_spans(self.spec.range):
                yield (SPEC / "range").error("names no address")
        except AddressError as error:
            yield (SPEC / "range").error(str(error))

    def _share_faults(self) -> Iterator[FieldError]:
        bounds = None if self.spec.governs_whole_pools else self.addresses
        for name in _LISTS:
            for index, text in enumerate(getattr(self.spec, name)):
                try:
                    span = parse_entry(text)
                except AddressError as error:
                    yield (SPEC / name / index).error(str(error))
                    continue
                if name == "shares" and bounds and not bounds.meets(span):
                    yield (SPEC / name / index).error(f"{text!r} is outside the range {bounds}")

    def _parent_faults(self) -> Iterator[FieldError]:
        spec = self.spec
        if spec.parent is None:
            for name, value in (("prefixLength", spec.prefix_length), ("spare", spec.spare)):
                if value is not None:
                    yield (SPEC / name).error("it has no effect without spec.from")
            return
        if spec.parent.api_group != keys.GROUP or spec.parent.key.is_a_group:
            yield (SPEC / "from").error("it must be a pool on an outside system, such as a RemotePool or a NetBoxPool")
        if self.addresses is None:
            return
        first, last = self.addresses.bounds
        if is_ipv4(first) != is_ipv4(last):
            yield (SPEC / "range").error("with spec.from it cannot mix IPv4 and IPv6; make a SharedRange for each")
            return
        if spec.prefix_length is not None:
            host_bits = Block(first).prefix_length - spec.prefix_length
            if host_bits < 1:
                yield (SPEC / "prefixLength").error("a share has at least two addresses, so the longest is 31 in IPv4")
            elif 1 << host_bits > self.addresses.size:
                yield (SPEC / "prefixLength").error(f"a /{spec.prefix_length} is larger than the range")
        if spec.spare is not None and spec.spare >= self.addresses.size:
            yield (SPEC / "spare").error(f"the whole range has only {self.addresses.size:,} addresses")

    def __str__(self) -> str:
        return f"SharedRange {self.name}"


def readable(entries: Iterable[str]) -> SpanSet:
    found = SpanSet()
    for text in entries:
        with contextlib.suppress(AddressError):
            found.add(parse_entry(text))
    return found


SHARED_RANGES = Resource(keys.GROUP, "v1alpha1", "SharedRange", "sharedranges", SharedRange, namespaced=False)


def closing(network: str, addresses: SpanSet, *occasion: str) -> Json:
    """Return the manifest of a SharedRange with no share, which closes every pool that has any of these addresses."""
    spec = SharedRangeSpec(str(addresses), network, whole_pools=True)
    return SHARED_RANGES.manifest(
        {"name": name_for(network, addresses, *occasion)}, spec={"network": network} | spec.to_json()
    )


def name_for(network: str, addresses: SpanSet, *more: str) -> str:
    """Return a name that shows where the addresses begin, and that only the same arguments give again."""
    digest = hashlib.sha256("\n".join((network, str(addresses), *more)).encode()).hexdigest()[:8]
    return f"{record_name(network, Block(addresses.nth(0)))}-{digest}"
