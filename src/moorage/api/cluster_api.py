"""Cluster API's claims, addresses and clusters, at v1beta2 and v1beta1."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from moorage.api.claims import Address, Claim, Dialect
from moorage.api.references import CLUSTER_API_IPAM, Assignment, ClaimKey, PoolKey
from moorage.kube.conditions import Condition, Conditions, condition_of, with_condition
from moorage.kube.discovery import Served
from moorage.kube.objects import Json, Model, Resource
from moorage.kube.slots import cached_in
from moorage.runtime.outcome import Explanation

VERSIONS = ("v1beta2", "v1beta1")

_AddressText = Annotated[str, Meta(extra_json_schema={"minLength": 1, "maxLength": 39})]


class PoolRef(Model):
    kind: str
    name: str
    api_group: str = ""


class NameRef(Model):
    name: str = ""


class ClaimSpec(Model):
    pool_ref: PoolRef
    cluster_name: str | None = None


class StandardConditions(Model):
    conditions: Conditions = ()


class DeprecatedStatus(Model):
    v1beta1: StandardConditions | None = None


class ClaimStatus(Model):
    address_ref: NameRef | None = None
    conditions: Conditions = ()
    v1beta2: StandardConditions | None = None
    """The standard conditions at v1beta1, where `conditions` holds the older form."""
    deprecated: DeprecatedStatus | None = None
    """At v1beta2 the older form is here. The vSphere provider reads both."""


class IPAddressClaim(Claim):
    KIND = "IPAddressClaim"

    spec: ClaimSpec | None = None
    status: ClaimStatus | None = None

    @cached_in(2)
    def pool_ref(self) -> PoolKey:
        return _pool_key(self.namespace, self.spec.pool_ref if self.spec else None)

    @property
    def address_name(self) -> str | None:
        return (self.status.address_ref.name or None) if self.status and self.status.address_ref else None

    @property
    def explanation(self) -> str | None:
        return self._not_ready.message if self._not_ready else None

    @property
    def reason(self) -> str | None:
        return self._not_ready.reason if self._not_ready else None

    @property
    def _not_ready(self) -> Condition | None:
        ready = condition_of(self.status.conditions if self.status else (), "Ready")
        return ready if ready and ready.status == "False" else None

    @property
    def cluster_name(self) -> str | None:
        return (self.spec.cluster_name if self.spec else None) or super().cluster_name


class AddressSpec(Model):
    address: _AddressText
    prefix: Annotated[int, Meta(extra_json_schema={"minimum": 0, "maximum": 128})]
    claim_ref: NameRef
    pool_ref: PoolRef
    gateway: _AddressText | None = None


class IPAddress(Address):
    CLAIM_KIND = IPAddressClaim.KIND

    spec: AddressSpec | None = None

    @cached_in(2)
    def pool_ref(self) -> PoolKey:
        return _pool_key(self.namespace, self.spec.pool_ref if self.spec else None)

    @property
    def claim(self) -> ClaimKey:
        return ClaimKey(self.CLAIM_KIND, self.namespace, self.spec.claim_ref.name if self.spec else "")

    @property
    def assignment(self) -> Assignment:
        if self.spec is None:
            return Assignment(self.name, "", 0)
        return Assignment(self.name, self.spec.address, self.spec.prefix, self.spec.gateway, is_block=self.is_block)


def _pool_key(namespace: str, ref: PoolRef | None) -> PoolKey:
    ref = ref or PoolRef("", "")
    return PoolKey.seen_from(namespace, ref.api_group, ref.kind, ref.name)


CLAIMS = [
    Resource(CLUSTER_API_IPAM, version, IPAddressClaim.KIND, "ipaddressclaims", IPAddressClaim) for version in VERSIONS
]
ADDRESSES = [Resource(CLUSTER_API_IPAM, version, "IPAddress", "ipaddresses", IPAddress) for version in VERSIONS]


@dataclass(frozen=True)
class ClusterApiDialect(Dialect):
    status_fields: frozenset[str]

    @classmethod
    def served_by(cls, served: Served) -> "ClusterApiDialect | None":
        claims, addresses = served.first(CLAIMS), served.first(ADDRESSES)
        return cls(claims, addresses, served.status_fields(claims)) if claims and addresses else None

    def claim_spec(self, pool: PoolKey) -> Json:
        return ClaimSpec(PoolRef(pool.kind, pool.name, pool.group)).to_json()

    def address_spec(self, claim: Claim, assignment: Assignment) -> Json:
        pool = PoolRef(claim.pool_ref.kind, claim.pool_ref.name, claim.pool_ref.group)
        return AddressSpec(
            assignment.address, assignment.prefix, NameRef(claim.name), pool, assignment.gateway or None
        ).to_json()

    def bound_status(self, claim: Claim, assignment: Assignment) -> Json | None:
        message = f"Bound to {assignment.address}/{assignment.prefix}"
        patch = self._conditions(claim, "True", "Bound", message, severity=None)
        if claim.address_name != assignment.address_name:
            patch["addressRef"] = {"name": assignment.address_name}
        return patch or None

    def waiting_status(self, claim: Claim, why: Explanation) -> Json | None:
        severity = "Warning" if why.failure else "Info"
        return self._conditions(claim, "False", why.reason, why.message, severity) or None

    def _conditions(self, claim: Claim, ready: str, reason: str, message: str, severity: str | None) -> Json:
        assert isinstance(claim, IPAddressClaim)
        status = claim.status or ClaimStatus()
        standard = Condition("Ready", ready, reason, message, observed_generation=claim.metadata.generation)
        older = Condition("Ready", ready, reason, message, severity)
        if self.claims.version != "v1beta1":
            patch, kept = _changed(status.conditions, standard), status.deprecated and status.deprecated.v1beta1
            if "deprecated.v1beta1.conditions" in self.status_fields and (
                nested := _changed(kept.conditions if kept else (), older)
            ):
                patch["deprecated"] = {"v1beta1": nested}
            return patch
        patch = _changed(status.conditions, older)
        if "v1beta2.conditions" in self.status_fields and (
            nested := _changed(status.v1beta2.conditions if status.v1beta2 else (), standard)
        ):
            patch["v1beta2"] = nested
        return patch


def _changed(conditions: tuple[Condition, ...], wanted: Condition) -> Json:
    updated = with_condition(conditions, wanted)
    return {} if updated == conditions else StandardConditions(updated).to_json()
