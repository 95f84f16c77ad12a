"""AddressRecord: one for each address in use, named so that the API server refuses a second.

A claim on an outside system has a second one, named after its token.

It is a kind of its own, and not an IPAddress, because some machine providers fail on an IPAddress that has no claim.
"""

import hashlib
import re
from enum import StrEnum
from typing import Annotated, NamedTuple, Self
from urllib.parse import parse_qsl, urlencode

from msgspec import Meta
from msgspec.structs import replace

from moorage.addresses import Block, format_address, is_ipv4
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.meta import AnnotationValue
from moorage.api.references import Assignment, ClaimKey, PoolKey, name_seen_from
from moorage.kube.objects import Json, KubeObject, Model, ObjectKey, Resource
from moorage.kube.slots import cached_in

_PLAIN_NETWORK = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


class RecordState(StrEnum):
    PENDING = "Pending"
    BOUND = "Bound"
    RESTING = "Resting"
    MOVED_AWAY = "MovedAway"
    ORPHANED = "Orphaned"
    STRANDED = "Stranded"
    # For a token only.
    RELEASING = "Releasing"
    RELEASED = "Released"

    @classmethod
    def _missing_(cls, value: object) -> "RecordState":
        """Read a state that a later release may have written. It counts as held, and no transition leaves it."""
        unknown = str.__new__(cls, value)
        unknown._name_ = unknown._value_ = str(value)
        return unknown

    @property
    def is_known(self) -> bool:
        return self._name_ in type(self).__members__

    @property
    def held(self) -> bool:
        """Whether the address is kept back although no claim here is using it."""
        return self not in ("Pending", "Bound")  # several times faster than naming the members


class Holder(Model):
    kind: str
    namespace: str
    name: str
    uid: str

    @property
    def key(self) -> ClaimKey:
        return ClaimKey(self.kind, self.namespace, self.name)


class RecordedPool(Model):
    api_group: str
    kind: str
    namespace: str
    name: str

    @property
    def key(self) -> PoolKey:
        return PoolKey.seen_from(self.namespace, self.api_group, self.kind, self.name)


_Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]


class Access(Model):
    """All that a release needs once the pool is gone."""

    secret: Annotated[str, Meta(description="The Secret with the credentials, in the pool's namespace.")]
    pool_spec: Json


class Outside(Model):
    access: Access
    resource: Annotated[str | None, Meta(description="The id of what the claim got. It never changes.")] = None
    lent: Annotated[bool, Meta(description="The resource bears no token, and outlives the claim.")] = False
    options: Annotated[dict[str, str], Meta(description="What the claim last asked for, such as a port.")] = {}
    applied: Annotated[dict[str, str], Meta(description="The options that are known to be in effect.")] = {}
    failure: Annotated[str | None, Meta(description="Why the release has not succeeded.")] = None
    abandoned: Annotated[bool, Meta(description="The claim was let go without a release.")] = False
    released: _Time | None = None
    dns_name: Annotated[str | None, Meta(description="The name that the resource was asked to have.")] = None


class RecordSpec(AnnotationValue):
    network: Annotated[str, Meta(description="Within a network, an address has one holder.")]
    assignment: Annotated[Assignment, Meta(description="What the claim's IPAddress says.")]
    claim: Annotated[Holder, Meta(description="The claim that holds the address, or last did.")]
    pool: RecordedPool
    # Not in a status: backup tools drop that, and a record is created with its state.
    state: RecordState
    until: Annotated[_Time | None, Meta(description="When a held record goes, at the earliest.")] = None
    outside: Annotated[Outside | None, Meta(description="Set if the record is named after a token.")] = None

    @classmethod
    def of(cls, claim: ClaimKey, uid: str, pool: PoolKey, network: str, given: Assignment, state: RecordState) -> Self:
        return cls(network, given, Holder(*claim, uid), RecordedPool(*pool), state)

    @classmethod
    def for_claim(cls, claim: Claim, pool: PoolKey, network: str, given: Assignment, state: RecordState) -> Self:
        return cls.of(claim.key, claim.uid, pool, network, given, state)

    def for_no_claim(self) -> Self:
        """Return a copy that keeps the claim's name but no UID, so that no claim takes the record for its own."""
        return replace(self, claim=replace(self.claim, uid=""))


class GivenTo(NamedTuple):
    """Whom a record's claim is for. It is stored as a URL query."""

    names: dict[str, str]
    """The names of its `machine`, `cluster` and `host`, as far as it has them."""
    keepers: frozenset[str] = frozenset()
    """The UIDs of the objects that stand for the machine. A host's own address has none."""
    cluster_uid: str = ""
    """Set once the Machine and its Cluster have both been seen, and taken out while that Cluster is paused."""
    address_set: str = ""
    """The name of the set that owns the claim."""

    @classmethod
    def decode(cls, text: str) -> Self:
        written = dict(parse_qsl(text))
        names = {role: name for role, name in written.items() if role in ("machine", "cluster", "host")}
        keepers = frozenset(written.get("keepers", "").split())
        return cls(names, keepers, written.get("cluster-uid", ""), written.get("set", ""))

    def encode(self) -> str:
        more = {"keepers": " ".join(sorted(self.keepers)), "cluster-uid": self.cluster_uid, "set": self.address_set}
        return urlencode(self.names | {key: value for key, value in more.items() if value})

    def with_news(self, seen: "GivenTo") -> "GivenTo":
        """Add what has been seen since. Nothing is replaced, so two operators do not undo each other's writes."""
        known = self._replace(address_set=self.address_set or seen.address_set)
        if not self.names and seen.names.keys() == {"cluster"}:
            known = known._replace(names=seen.names)
        if seen.keepers <= self.keepers and (self.cluster_uid or not seen.cluster_uid):
            return known
        names, keepers = seen.names | self.names, self.keepers | seen.keepers
        return known._replace(names=names, keepers=keepers, cluster_uid=self.cluster_uid or seen.cluster_uid)


class AddressRecord(KubeObject):
    """Written by Moorage: who holds one address in one network. Deleting it frees the address."""

    spec: RecordSpec

    def __post_init__(self) -> None:
        # One kind stores both, and msgspec cannot choose a type by whether a field is present.
        if self.spec.outside is not None:
            self.__class__ = Token

    @property
    def state(self) -> RecordState:
        return self.spec.state

    @property
    def is_pending(self) -> bool:
        return self.spec.state is RecordState.PENDING

    @property
    def claim(self) -> ClaimKey:
        return self.spec.claim.key

    @property
    def claim_uid(self) -> str:
        return self.spec.claim.uid

    @cached_in(1)
    def pool(self) -> PoolKey:
        """The pool that the address came from."""
        return self.spec.pool.key

    @cached_in(0)
    def block(self) -> Block | None:
        """The address or prefix that this record keeps from other claims. None for a token."""
        return self.spec.assignment.block(self.pool)

    @property
    def address(self) -> Block | None:
        """The address that the record is about. A token has one once its resource is chosen."""
        return self.block

    @property
    def given_to(self) -> GivenTo:
        return GivenTo.decode(self.metadata.annotations.get(keys.GIVEN_TO, ""))

    def describe(self, namespace: str) -> str:
        """Say who has the address, for a message in this namespace."""
        claim, pool = name_seen_from(namespace, self.claim), name_seen_from(namespace, self.pool)
        if self.state.held:
            return f"{self.block} is {self.state}, and last belonged to {claim} (AddressRecord {self.name})"
        return f"{self.block} belongs to {claim} from {pool}"


class Token(AddressRecord):
    """The record of a claim's token, which says what the claim has in an outside system."""

    @cached_in(0)
    def block(self) -> None:
        return None

    @cached_in(2)
    def address(self) -> Block | None:
        return self.spec.assignment.block(self.pool) if self.outside.resource else None

    @property
    def outside(self) -> Outside:
        assert self.spec.outside is not None
        return self.spec.outside

    @property
    def secret(self) -> ObjectKey:
        return self.pool.namespace, self.outside.access.secret

    @property
    def taken_outside(self) -> str | None:
        """Who has its address in the outside system, if it was lost there and could not be put back."""
        return self.metadata.annotations.get(keys.TAKEN_OUTSIDE)

    @property
    def is_given_up(self) -> bool:
        """Whether its resource is, or may be, deleted."""
        return self.state in (RecordState.RELEASING, RecordState.RELEASED) or self.outside.abandoned


RECORDS = Resource(keys.GROUP, "v1alpha1", "AddressRecord", "addressrecords", AddressRecord, namespaced=False)
BY_ADDRESS = "spec.assignment.address"
"""A field by which records can be selected."""


def crd_missing(name: str) -> str:
    return f"the CRD {name} is not installed; run: moorage manifests --crds-only | kubectl apply -f -"


def network_slug(network: str) -> str:
    """The network as it is written in names and labels. No two networks share one."""
    if _PLAIN_NETWORK.fullmatch(network):
        return network
    readable = re.sub(r"[^a-z0-9]+", "-", network.lower())[:44].strip("-") or "network"
    return f"{readable}.{hashlib.sha256(network.encode()).hexdigest()[:16]}"


def record_name(network: str, block: Block) -> str:
    if is_ipv4(block.first):
        address = format_address(block.first).replace(".", "-")
    else:
        address = "-".join(f"{block.first >> shift & 0xFFFF:x}" for shift in range(112, -1, -16))
    length = f"-p{block.prefix_length}" if block.host_bits else ""
    return f"{network_slug(network)}.{address}{length}"


def record_manifest(spec: RecordSpec) -> Json:
    block = spec.assignment.block(spec.pool.key)
    assert block is not None
    labels = {keys.NETWORK: network_slug(spec.network), keys.PREFIX_LENGTH: str(block.prefix_length)}
    return RECORDS.manifest({"name": record_name(spec.network, block), "labels": labels}, spec=spec.to_json())


def token_manifest(spec: RecordSpec, token: str) -> Json:
    """Return the manifest of a token's record. Its name has no dot, so it cannot clash with an address's record."""
    return RECORDS.manifest({"name": token, "labels": {keys.CREDENTIALS: spec.pool.namespace}}, spec=spec.to_json())
