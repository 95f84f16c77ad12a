"""Interval arithmetic on addresses. Nothing here walks a range or does I/O."""

from moorage.addresses.blocks import (
    AddressError,
    Block,
    Span,
    below_written,
    format_address,
    is_ipv4,
    parse_address,
    parse_cidr,
    parse_entry,
    parse_subnet,
    real_range,
    subnet_of,
)
from moorage.addresses.holdings import Holdings
from moorage.addresses.spans import SpanSet, parse_spans, union

__all__ = [
    "AddressError",
    "Block",
    "Holdings",
    "Span",
    "SpanSet",
    "below_written",
    "format_address",
    "is_ipv4",
    "parse_address",
    "parse_cidr",
    "parse_entry",
    "parse_spans",
    "parse_subnet",
    "real_range",
    "subnet_of",
    "union",
]
