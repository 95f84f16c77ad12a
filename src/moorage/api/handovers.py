"""What lets a range change its home in a move, although the two clusters cannot talk to each other.

The home puts an *offer* on a *carrier*, an object that will leave with the move. A `RangeHandover` stays behind, so
that the home knows afterwards what it had offered.
"""

import contextlib
from functools import cached_property
from typing import Annotated, Self

from msgspec import Meta

from moorage.addresses import AddressError, Block, SpanSet, parse_address, parse_spans
from moorage.api import keys
from moorage.api.meta import AnnotationValue, Movable, Origin, read_annotation
from moorage.api.records import RecordedPool, RecordSpec
from moorage.api.references import ClaimKey, PoolKey
from moorage.api.shares import name_for
from moorage.kube.objects import Json, Kind, KubeObject, Model, ObjectKey, Resource

MOST_LEFT_BEHIND = 16
"""A range of which more addresses would stay behind is not offered."""


class Offer(Model):
    network: str
    range: str
    pool: RecordedPool
    """One of the range's pools."""
    left_behind: tuple[RecordSpec, ...] = ()
    """The records with which the next home keeps back the addresses that do not move."""

    @property
    def key(self) -> tuple[str, str]:
        return self.network, self.range


class Offers(AnnotationValue):
    """The value of the handover annotation."""

    origin: Origin
    uid: str
    """The carrier's. If it now has another, it was moved or restored."""
    version: str
    """The carrier's resourceVersion before the write, so that every write changes the object."""
    ranges: tuple[Offer, ...] = ()


def offers_on(carrier: Movable) -> Offers | None:
    return read_annotation(carrier, keys.HANDOVER, Offers)


class GlobalRange(Model):
    network: str
    range: str
    home: bool
    """Whether the cluster that lists it is its home."""


class GlobalRanges(AnnotationValue):
    """The value of the global-ranges annotation."""

    origin: Origin
    ranges: tuple[GlobalRange, ...]


def global_ranges_on(cluster: Movable) -> GlobalRanges | None:
    return read_annotation(cluster, keys.GLOBAL_RANGES, GlobalRanges)


def addresses_in(text: str) -> SpanSet:
    """Read an offer's range. Anybody may have edited it, and one that cannot be read has no address."""
    with contextlib.suppress(AddressError):
        return parse_spans(text)
    return SpanSet()


class CarrierRef(Model):
    api_group: str
    kind: str
    namespace: str
    name: str
    uid: str

    @classmethod
    def to(cls, kind: Kind, carrier: KubeObject) -> Self:
        return cls(*kind, carrier.namespace, carrier.name, carrier.uid)

    @property
    def group_kind(self) -> Kind:
        return Kind(self.api_group, self.kind)

    @property
    def object_key(self) -> ObjectKey:
        return self.namespace, self.name

    @property
    def is_a_cluster(self) -> bool:
        return self.api_group == keys.CLUSTER_API

    @property
    def pools(self) -> list[PoolKey]:
        """The carrier itself, if it is a pool."""
        return [] if self.is_a_cluster else [PoolKey(self.api_group, self.kind, self.namespace, self.name)]

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"


class HandoverSpec(Model):
    network: str
    range: str
    pool: Annotated[RecordedPool, Meta(description="One of the range's pools.")]
    carrier: Annotated[CarrierRef, Meta(description="The Cluster or pool that takes the range along if it is moved.")]
    installation: Annotated[str, Meta(description="The UID of kube-system in the cluster that made the offer.")]
    endpoint: Annotated[
        str, Meta(description="In place of a range: the carrier's endpoint, which is held if the carrier is moved.")
    ] = ""


class RangeHandover(KubeObject):
    """Written by Moorage: this cluster is the range's home until the carrier is moved to another."""

    spec: HandoverSpec

    @property
    def key(self) -> tuple[str, str]:
        return self.spec.network, self.spec.range

    @cached_property
    def addresses(self) -> SpanSet:
        return addresses_in(self.spec.range)

    @cached_property
    def endpoint(self) -> Block | None:
        with contextlib.suppress(AddressError):
            return Block(parse_address(self.spec.endpoint))
        return None


HANDOVERS = Resource(keys.GROUP, "v1alpha1", "RangeHandover", "rangehandovers", RangeHandover, namespaced=False)


def handover_manifest(offer: Offer, carrier: CarrierRef, installation: str) -> Json:
    spec = HandoverSpec(offer.network, offer.range, offer.pool, carrier, installation)
    return HANDOVERS.manifest(
        {"name": name_for(offer.network, addresses_in(offer.range), carrier.uid)}, spec=spec.to_json()
    )


def endpoint_holder(namespace: str, cluster: str) -> ClaimKey:
    """Return whom the record of a Cluster's endpoint names. No such claim exists."""
    return ClaimKey("IPAddressClaim", namespace, f"endpoint-of-{cluster}")


def endpoint_manifest(network: str, endpoint: Block, pool: PoolKey, cluster: CarrierRef, installation: str) -> Json:
    """Return the manifest of a RangeHandover that offers nothing, and only notes a Cluster's endpoint."""
    spec = HandoverSpec(network, "", RecordedPool(*pool), cluster, installation, endpoint=str(endpoint))
    name = name_for(network, SpanSet([endpoint.span]), cluster.uid, "endpoint")
    return HANDOVERS.manifest({"name": name}, spec=spec.to_json())
