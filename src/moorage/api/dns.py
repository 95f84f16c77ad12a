"""DNS names, and the DNSEndpoint by which external-dns is told of one."""

import re
from functools import cached_property
from typing import NamedTuple

from moorage.addresses import Block, is_ipv4
from moorage.api import keys
from moorage.api.meta import AnnotationValue, read_annotation
from moorage.api.references import ClaimKey
from moorage.kube.objects import Json, KubeObject, Model, Resource

LONGEST_NAME = 253
_LONGEST_LABEL = 63
_TXT_PREFIX = len("aaaa-")
"""external-dns marks what it owns with a TXT record, whose name is the record's with its type in front."""
_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")


def parse_zone(text: str) -> str:
    """Return the zone in lower case and without a final dot. Raise ValueError if it is not valid."""
    zone = _normalized(text)
    if fault := _fault_in(zone, LONGEST_NAME - _TXT_PREFIX - len("x.")):
        raise ValueError(f"{text[:LONGEST_NAME]!r} is not a DNS zone, such as k8s.example.org: {fault}")
    return zone


def name_within(zone: str, text: str) -> str:
    """Return the part of a name that comes before the zone. Raise ValueError if there can be no such name.

    The text may end with the zone. Otherwise it is relative to the zone, unless it ends with a dot.
    """
    zone, written = _normalized(zone), _normalized(text)
    name = written.removesuffix(f".{zone}")
    if written == zone:
        fault: str | None = "it is the zone itself"
    elif name == written and text.rstrip().endswith("."):
        fault = "it ends with a dot, and is outside the zone"
    elif len(name.partition(".")[0]) > _LONGEST_LABEL - _TXT_PREFIX:
        fault = f"its first label has more than {_LONGEST_LABEL - _TXT_PREFIX} characters"
    else:
        fault = _fault_in(name, LONGEST_NAME - _TXT_PREFIX - len(f".{zone}"))
    if fault:
        raise ValueError(f"{text[:LONGEST_NAME]!r} cannot be a name in the zone {zone}: {fault}")
    return name


def _normalized(text: str) -> str:
    # Some other letters, such as the Kelvin sign, have an ASCII letter as their lower case.
    return (text.lower() if text.isascii() else text).strip().removesuffix(".")


def _fault_in(name: str, longest: int) -> str | None:
    if len(name) > longest:
        return f"it has more than {longest} characters"
    if not all(len(label) <= _LONGEST_LABEL and _LABEL.fullmatch(label) for label in name.split(".")):
        return f"each label must be 1 to {_LONGEST_LABEL} letters, digits and inner hyphens"
    return None


class RecordKey(NamedTuple):
    """A full name, and the type of record: A or AAAA."""

    name: str
    type: str

    @classmethod
    def of(cls, name: str, address: Block) -> "RecordKey":
        return cls(name, "A" if is_ipv4(address.first) else "AAAA")

    @property
    def object_name(self) -> str:
        """The name of its DNSEndpoint. All are in one namespace, so the API server refuses a second holder."""
        return f"{self.type.lower()}.{self.name}"

    @property
    def in_the_other_version(self) -> "RecordKey":
        return self._replace(type="AAAA" if self.type == "A" else "A")


class NameHolder(AnnotationValue):
    """The value of the `holder` annotation."""

    kind: str
    namespace: str
    claim: str
    address: str
    record: str
    """The name of the AddressRecord."""
    named_after: dict[str, str] = {}
    """The `machine` or the `cluster` that gave the name, if one did."""

    @property
    def key(self) -> ClaimKey:
        return ClaimKey(self.kind, self.namespace, self.claim)


class Endpoint(Model):
    dns_name: str = ""
    record_type: str = ""
    targets: tuple[str, ...] = ()


class EndpointSpec(Model):
    endpoints: tuple[Endpoint, ...] = ()


class DNSEndpoint(KubeObject):
    spec: EndpointSpec | None = None

    @cached_property
    def holder(self) -> NameHolder | None:
        """None if Moorage did not write the object."""
        return read_annotation(self, keys.HOLDER, NameHolder)

    @property
    def key(self) -> RecordKey:
        record_type, _, name = self.name.partition(".")
        return RecordKey(name, record_type.upper())

    def says(self, holder: NameHolder) -> bool:
        return self.holder == holder and self.spec == _spec_of(self.key, holder)


DNS_ENDPOINTS = Resource("externaldns.k8s.io", "v1alpha1", "DNSEndpoint", "dnsendpoints", DNSEndpoint)


def endpoint_manifest(namespace: str, key: RecordKey, holder: NameHolder) -> Json:
    metadata = {
        "namespace": namespace,
        "name": key.object_name,
        "labels": {keys.MANAGED_BY: "moorage"},
        "annotations": {keys.HOLDER: holder.encode()},
    }
    return DNS_ENDPOINTS.manifest(metadata, spec=_spec_of(key, holder).to_json())


def _spec_of(key: RecordKey, holder: NameHolder) -> EndpointSpec:
    return EndpointSpec((Endpoint(key.name, key.type, (holder.address,)),))
