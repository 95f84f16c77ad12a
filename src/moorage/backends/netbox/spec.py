"""The spec of a NetBoxPool."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta

from moorage.addresses import (
    AddressError,
    Block,
    Span,
    SpanSet,
    is_ipv4,
    parse_address,
    parse_cidr,
    parse_entry,
    subnet_of,
)
from moorage.backends.interface import Spec

_FIELD_NAME = re.compile(r"[A-Za-z0-9]+(_[A-Za-z0-9]+)*")
_ZONE = re.compile(r"[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?")
_MOST_EXCLUSIONS = 256
"""Each claim's record has a copy of the spec."""


class SecretRef(Spec):
    name: Annotated[str, Meta(description="A Secret in the pool's namespace, with url, token and perhaps cacert.")]


class NetBoxSpec(Spec):
    """A pool of the addresses in one NetBox prefix or IP range."""

    credentials_ref: SecretRef
    prefix: Annotated[str, Meta(description="A prefix that NetBox has, such as 10.30.0.0/24.")] = ""
    range: Annotated[str, Meta(description="Or an IP range that NetBox has, such as 10.30.0.10-10.30.0.99.")] = ""
    excluded_addresses: Annotated[
        tuple[str, ...], Meta(max_length=_MOST_EXCLUSIONS, description="Addresses, ranges and CIDRs to pass over.")
    ] = ()
    gateway: Annotated[str, Meta(description="Copied to each address, and never handed out.")] = ""
    subnet_prefix_length: (
        Annotated[int, Meta(ge=1, le=128, description="The mask that machines get. Default: NetBox's.")] | None
    ) = None
    vrf: Annotated[
        str,
        Meta(description="The VRF's name, route distinguisher or id, tried in that order. Default: the global table."),
    ] = ""
    tenant: Annotated[str, Meta(description="Set on each address: a slug, or an id.")] = ""
    tags: Annotated[tuple[str, ...], Meta(description="Set on each address: slugs, or ids.")] = ()
    custom_fields: Annotated[
        dict[str, Any],
        Meta(description="Set on each address, as NetBox's API takes them. Give each that NetBox requires."),
    ] = {}
    dns_zone: Annotated[
        str, Meta(description="Each new address is named in this zone after its Machine, or failing that its claim.")
    ] = ""
    token_field: Annotated[
        str, Meta(description="A unique text custom field for Moorage's token, with the filter logic Exact.")
    ] = ""

    @property
    def span(self) -> Span:
        if self.range:
            if "-" not in self.range:
                raise AddressError(f"{self.range!r} is not a range such as 10.30.0.10-10.30.0.99")
            return parse_entry(self.range)
        subnet, written = parse_cidr(self.prefix)
        if written != subnet.first:
            raise AddressError(f"{self.prefix!r} has host bits set; its network is {subnet}")
        return subnet.span

    @property
    def subnet(self) -> Block | None:
        """The subnet, if the spec gives its length."""
        if self.subnet_prefix_length is None:
            return None
        subnet = subnet_of(self.span.first, self.subnet_prefix_length)
        if subnet.last < self.span.last:
            raise AddressError(f"the pool does not lie in one /{self.subnet_prefix_length}")
        return subnet

    @property
    def gateway_address(self) -> int | None:
        return parse_address(self.gateway) if self.gateway else None

    @property
    def excluded(self) -> SpanSet:
        return SpanSet(map(parse_entry, self.excluded_addresses))

    @property
    def title(self) -> str:
        return f"IP range {self.range}" if self.range else f"prefix {self.prefix}"

    def faults(self) -> Iterator[str]:
        if bool(self.prefix) == bool(self.range):
            yield "spec: give either prefix or range"
        else:
            yield from self._faults_in_addresses()
        if self.dns_zone and not _ZONE.fullmatch(self.dns_zone):
            yield f"spec.dnsZone: {self.dns_zone!r} is not a DNS name"
        if self.token_field and not _FIELD_NAME.fullmatch(self.token_field):
            yield f"spec.tokenField: {self.token_field!r} is not the name of a custom field"
        for name in self.custom_fields:
            if not _FIELD_NAME.fullmatch(name.strip("_")):
                yield f"spec.customFields: {name!r} is not the name of a custom field"
            elif name == self.token_field:
                yield f"spec.customFields: {name!r} is the tokenField, which Moorage sets itself"

    def _faults_in_addresses(self) -> Iterator[str]:
        span, field = None, "range" if self.range else "prefix"
        try:
            span, field = self.span, "subnetPrefixLength"
            _ = self.subnet
        except AddressError as error:
            yield f"spec.{field}: {error}"
        others = [("gateway", self.gateway, parse_address)] if self.gateway else []
        others += [(f"excludedAddresses[{n}]", text, _first_of) for n, text in enumerate(self.excluded_addresses)]
        for field, text, read in others:
            try:
                if is_ipv4(address := read(text)) != is_ipv4(span.first if span else address):
                    raise AddressError(f"{text!r} is not of the pool's IP version")
            except AddressError as error:
                yield f"spec.{field}: {error}"


def _first_of(text: str) -> int:
    return parse_entry(text).first
