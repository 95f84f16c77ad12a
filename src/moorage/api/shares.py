"""SharedRange: addresses that belong to another management cluster, but for the shares that this one has."""

import contextlib
import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated

import msgspec
from msgspec import Meta

from moorage.addresses import AddressError, Block, SpanSet, parse_entry, parse_spans
from moorage.api import keys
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

_Text = Annotated[str, Meta(extra_json_schema={"minLength": 1, "maxLength": 253})]


def is_given_share(claim: ClaimKey) -> bool:
    return claim.name.startswith(GIVEN_SHARE)


def is_taken_share(claim: ClaimKey, pool: PoolKey) -> bool:
    """Only the pools of outside systems are in Moorage's own group."""
    return claim.name.startswith(TAKEN_SHARE) and pool.group == keys.GROUP


def released_in(share: AddressRecord) -> list[str]:
    """Return the `digest_of` each claim that came to the share's home with one of its addresses, and released it."""
    return share.metadata.annotations.get(keys.RELEASED_HERE, "").split()


def digest_of(claim: ClaimKey, block: Block) -> str:
    return hashlib.sha256(f"{claim} {block}".encode()).hexdigest()[:12]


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
        Meta(description="The size of each share that it takes.", extra_json_schema={"minimum": 1, "maximum": 127}),
    ] = None
    spare: Annotated[
        int | None, Meta(description="How many free addresses it keeps ready.", extra_json_schema={"minimum": 0})
    ] = None
    taken: Annotated[tuple[str, ...], Meta(description="Written by Moorage: the shares that it took.")] = ()
    reusable: Annotated[
        tuple[str, ...], Meta(description="Written by Moorage: addresses that came by a move, and were released here.")
    ] = ()
    whole_pools: Annotated[
        bool, Meta(description="Whether a pool that overlaps the range is governed outside it too.")
    ] = False


class SharedRangeStatus(Model):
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
        return _readable((*self.spec.shares, *self.spec.taken, *self.spec.reusable))

    @property
    def shares(self) -> SpanSet:
        return _readable(self.spec.shares)

    @property
    def reusable(self) -> SpanSet:
        return _readable(self.spec.reusable)

    @property
    def has_only_what_came(self) -> bool:
        """Whether Moorage made it, and no share was given since."""
        spec = self.spec
        return spec.whole_pools and not (spec.shares or spec.taken or spec.parent)

    def governed(self, addresses: SpanSet) -> SpanSet:
        """Return which of a pool's addresses it governs. With a range that cannot be read, those may be any."""
        if self.addresses is None or (self.spec.whole_pools and self.addresses.overlaps(addresses)):
            return addresses
        return addresses & self.addresses

    @cached_property
    def faults(self) -> list[FieldError]:
        faults = []
        try:
            if not parse_spans(self.spec.range):
                faults.append((SPEC / "range").error("names no address"))
        except AddressError as error:
            faults.append((SPEC / "range").error(str(error)))
        for name in ("shares", "taken", "reusable"):
            for index, text in enumerate(getattr(self.spec, name)):
                try:
                    parse_entry(text)
                except AddressError as error:
                    faults.append((SPEC / name / index).error(str(error)))
        return faults

    def __str__(self) -> str:
        return f"SharedRange {self.name}"


def _readable(entries: Iterable[str]) -> SpanSet:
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
