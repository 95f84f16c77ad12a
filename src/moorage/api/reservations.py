"""AddressReservation: the hosts of a network that no object in the cluster shows."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, NamedTuple

from msgspec import Meta

from moorage.addresses import AddressError, Span, SpanSet, below_written, parse_entry, real_range
from moorage.api import keys
from moorage.api.references import PoolKey
from moorage.kube.fields import SPEC, Field, FieldError
from moorage.kube.objects import KubeObject, Model, Resource

MOST_ENTRIES = 5000
LONGEST_NAME = 253
LONGEST_DESCRIPTION = 1000

_FORMS = "an address, a range such as 10.0.0.10-10.0.0.19, or a CIDR"
_TEXT = "self.replace(' ', '')"
_RULE = {
    "rule": (
        f"self.contains('-') ? isIP({_TEXT}.substring(0, {_TEXT}.indexOf('-'))) && "
        f"isIP({_TEXT}.substring({_TEXT}.indexOf('-') + 1)) : isIP({_TEXT}) || isCIDR({_TEXT})"
    ),
    "message": f"must be {_FORMS}",
}
"""An entry that cannot be read protects no host, so the API server refuses it even while no operator runs."""
_REFUSED_BY_THE_RULE = re.compile(r"[^ !-~]|/ *0\d|(?:^|-)[ 0:]*:ffff:[^:]*(?::[^:]*)?(?:-|$)", re.IGNORECASE)
"""What Moorage would read and the API server does not: other white space, a padded length, and IPv4 within IPv6."""


def _bounded(most: int, description: str, **more: object) -> Meta:
    return Meta(description=description, extra_json_schema={"maxLength": most, **more})


class ReservationEntry(Model, gc=False):
    addresses: Annotated[str, _bounded(100, f"It is {_FORMS}.", **{"x-kubernetes-validations": [_RULE]})]
    name: Annotated[str, _bounded(LONGEST_NAME, "The host, or what the range is for.")] = ""
    description: Annotated[str, _bounded(LONGEST_DESCRIPTION, "Any text, such as who owns the host.")] = ""

    @property
    def span(self) -> Span:
        span = parse_entry(self.addresses)
        if _REFUSED_BY_THE_RULE.search(self.addresses):
            raise AddressError(f"{self.addresses!r} must be written plainly, as in {SpanSet([span])}")
        return span


class ReservationSpec(Model):
    entries: Annotated[
        tuple[ReservationEntry, ...], Meta(extra_json_schema={"maxItems": MOST_ENTRIES, "x-required": True})
    ] = ()
    network: Annotated[
        str,
        Meta(
            description="The network whose pools pass over the entries.",
            extra_json_schema={"minLength": 1, "x-default": "default"},
        ),
    ] = "default"


class Reserved(NamedTuple):
    """One entry that can be read."""

    span: Span
    entry: ReservationEntry
    reservation: "AddressReservation"

    @property
    def addresses(self) -> str:
        return str(SpanSet([self.span]))

    def __str__(self) -> str:
        whose = f"for {self.entry.name} " if self.entry.name else ""
        return f"reserved {whose}by {self.reservation.key}"


class AddressReservation(KubeObject):
    """Names hosts and ranges that no pool of a network may give. It takes no address from a claim that has one."""

    spec: ReservationSpec

    @property
    def key(self) -> PoolKey:
        """It keeps addresses back as a neighbouring pool does, and is named like one."""
        return PoolKey(*RESERVATIONS.group_kind, "", self.name)

    def reserved(self) -> Iterator[Reserved]:
        return (Reserved(span, entry, self) for _, entry, span in self._read() if isinstance(span, Span))

    @cached_property
    def addresses(self) -> SpanSet:
        return SpanSet(one.span for one in self.reserved())

    @property
    def faults(self) -> list[FieldError]:
        return [_field(index).error(error) for index, _, error in self._read() if isinstance(error, AddressError)]

    @property
    def warnings(self) -> list[FieldError]:
        written = enumerate(entry.addresses for entry in self.spec.entries)
        return [_field(index).error(real_range(text)) for index, text in written if "/" in text and below_written(text)]

    def _read(self) -> Iterator[tuple[int, ReservationEntry, Span | AddressError]]:
        for index, entry in enumerate(self.spec.entries):
            try:
                yield index, entry, entry.span
            except AddressError as error:
                yield index, entry, error


def _field(index: int) -> Field:
    return SPEC / "entries" / index / "addresses"


RESERVATIONS = Resource(
    keys.GROUP, "v1alpha1", "AddressReservation", "addressreservations", AddressReservation, namespaced=False
)
