"""Metal3's pools, claims and addresses."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from moorage.api import keys
from moorage.api.claims import Address, Claim, Dialect
from moorage.api.pools import PoolObject, PoolStatus
from moorage.api.reasons import ALLOCATION_FAILED, POOL_EXHAUSTED
from moorage.api.references import Assignment, ClaimKey, PoolKey
from moorage.kube.conditions import shorten
from moorage.kube.discovery import Served
from moorage.kube.objects import Json, Model, Resource
from moorage.kube.slots import cached_in
from moorage.runtime.outcome import Explanation

GROUP = "ipam.metal3.io"
_EXHAUSTED = "Exhausted IP Pools"

_Prefix = Annotated[
    int, Meta(description="The prefix length that addresses carry.", extra_json_schema={"maximum": 128})
]


class Entry(Model):
    start: str | None = None
    end: Annotated[str | None, Meta(description="It needs a start. Default: the end of the subnet.")] = None
    subnet: Annotated[
        str | None, Meta(description="With no start, the entry begins after the address that is written here.")
    ] = None
    prefix: _Prefix = 0
    gateway: str | None = None
    dns_servers: tuple[str, ...] = ()


class IPPoolSpec(Model):
    name_prefix: Annotated[
        str, Meta(description="IPAddresses are named <namePrefix>-<address>.", extra_json_schema={"x-required": True})
    ] = ""
    cluster_name: Annotated[str | None, Meta(description="The Cluster that owns and pauses the pool.")] = None
    pools: Annotated[
        tuple[Entry, ...], Meta(description="Ranges, used in order. An entry's settings override the pool's.")
    ] = ()
    pre_allocations: Annotated[dict[str, str], Meta(description="Addresses kept for claims, by name.")] = {}
    allocation_strategy: Annotated[
        str, Meta(extra_json_schema={"enum": ["sequential", "random"], "x-default": "sequential"})
    ] = "sequential"
    prefix: _Prefix = 0
    gateway: str | None = None
    dns_servers: tuple[str, ...] = ()


class IPPoolStatus(PoolStatus):
    indexes: Annotated[dict[str, str], Meta(description="Each claim's address, unless there are too many.")] = {}
    last_updated: Annotated[str | None, Meta(extra_json_schema={"format": "date-time"})] = None


class IPPool(PoolObject):
    """A pool that serves IPClaims and IPAddressClaims."""

    spec: IPPoolSpec | None = None
    status: IPPoolStatus | None = None

    @property
    def cluster_name(self) -> str | None:
        return (self.spec and self.spec.cluster_name) or None


class ObjectReference(Model):
    api_version: str | None = None
    kind: str | None = None
    namespace: str = ""
    name: str = ""
    uid: str | None = None
    resource_version: str | None = None
    field_path: str | None = None


class ClaimSpec(Model):
    pool: ObjectReference


class ClaimStatus(Model):
    address: ObjectReference | None = None
    error_message: str | None = None


class IPClaim(Claim):
    """Asks an IPPool in the same namespace for an address."""

    KIND = "IPClaim"
    NEEDS_ITS_CLUSTER = False
    TAKES_DNS_SERVERS = True
    MAY_BE_READ_STALE = False

    spec: ClaimSpec | None = None
    status: ClaimStatus | None = None

    @cached_in(2)
    def pool_ref(self) -> PoolKey:
        # Metal3's provider matched by name alone, so a claim may be bound here whatever namespace it names.
        return PoolKey(GROUP, POOLS.kind, self.namespace, self.spec.pool.name if self.spec else "")

    @property
    def address_name(self) -> str | None:
        return (self.status.address.name or None) if self.status and self.status.address else None

    @property
    def explanation(self) -> str | None:
        return self.status.error_message if self.status else None

    @property
    def reason(self) -> str | None:
        """The status has no such field. Both providers write this one reason as the opening of the message."""
        return POOL_EXHAUSTED if (self.explanation or "").startswith(_EXHAUSTED) else None

    @property
    def defect(self) -> str | None:
        if self.spec is None or not self.spec.pool.name:
            return "spec.pool.name is empty; create the claim again with the name of an IPPool"
        if self.spec.pool.namespace in ("", self.namespace):
            return None
        return (
            f"spec.pool names {POOLS.kind} {self.spec.pool.namespace}/{self.spec.pool.name}, but a pool serves "
            f"only its own namespace; claim from one in {self.namespace}"
        )


class AddressSpec(Model):
    address: str
    pool: ObjectReference
    claim: ObjectReference
    prefix: _Prefix = 0
    gateway: str | None = None
    dns_servers: tuple[str, ...] = ()


class IPAddress(Address):
    """The address given to an IPClaim."""

    CLAIM_KIND = IPClaim.KIND

    spec: AddressSpec | None = None

    @cached_in(2)
    def pool_ref(self) -> PoolKey:
        return PoolKey(GROUP, POOLS.kind, self.namespace, self.spec.pool.name if self.spec else "")

    @property
    def claim(self) -> ClaimKey:
        return ClaimKey(self.CLAIM_KIND, self.namespace, self.spec.claim.name if self.spec else "")

    @property
    def assignment(self) -> Assignment:
        if (spec := self.spec) is None:
            return Assignment(self.name, "", 0)
        return Assignment(self.name, spec.address, spec.prefix, spec.gateway, spec.dns_servers, self.is_block)


POOLS = Resource(GROUP, "v1alpha1", "IPPool", "ippools", IPPool)
CLAIMS = Resource(GROUP, "v1alpha1", IPClaim.KIND, "ipclaims", IPClaim)
ADDRESSES = Resource(GROUP, "v1alpha1", "IPAddress", "ipaddresses", IPAddress)


@dataclass(frozen=True)
class Metal3Dialect(Dialect):
    @classmethod
    def served_by(cls, served: Served) -> "Metal3Dialect | None":
        return cls(CLAIMS, ADDRESSES) if CLAIMS in served and ADDRESSES in served else None

    def claim_spec(self, pool: PoolKey) -> Json:
        return ClaimSpec(ObjectReference(namespace=pool.namespace, name=pool.name)).to_json()

    def address_spec(self, claim: Claim, assignment: Assignment) -> Json:
        return AddressSpec(
            assignment.address,
            ObjectReference(namespace=claim.namespace, name=claim.named_pool.name),
            ObjectReference(namespace=claim.namespace, name=claim.name),
            assignment.prefix,
            assignment.gateway,
            assignment.dns_servers,
        ).to_json()

    def bound_status(self, claim: Claim, assignment: Assignment) -> Json | None:
        if claim.address_name == assignment.address_name and claim.explanation is None:
            return None
        # Removed, not emptied: an errorMessage that is there at all fails the machine.
        return {"address": {"namespace": claim.namespace, "name": assignment.address_name}, "errorMessage": None}

    def waiting_status(self, claim: Claim, why: Explanation) -> Json | None:
        """Return the patch that reports a failure. Other waits get none, since an errorMessage fails the machine."""
        message = shorten(_familiar_opening(claim, why) + why.message)
        return {"errorMessage": message} if why.failure and message != claim.explanation else None


def _familiar_opening(claim: Claim, why: Explanation) -> str:
    """Return the words that Metal3's provider begins this error with. People search logs and alert on them."""
    if why.reason == POOL_EXHAUSTED:
        return f"{_EXHAUSTED}: "
    requests = any(key in claim.metadata.annotations for key in keys.ADDRESS_REQUESTS)
    return "Requested IP not available: " if requests and why.reason == ALLOCATION_FAILED else ""
