"""Addresses as integers, and the text they are read from and written as.

Both families share one number line. IPv4 lies far above IPv6, so spans of the two never meet.
"""

import ipaddress
import re
import socket
from typing import NamedTuple

_IPV4_BASE = 1 << 129
_new = tuple.__new__
"""Makes a named tuple, in half the time of calling its class."""
_DOTTED_QUAD = re.compile(r"\.".join(["(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"] * 4))


class AddressError(ValueError):
    """Text that is not the address, range or CIDR it should be."""


class Span(NamedTuple):
    """Consecutive addresses, both ends included."""

    first: int
    last: int

    def covers(self, other: "Span") -> bool:
        return self.first <= other.first and other.last <= self.last

    def meets(self, other: "Span") -> bool:
        return self.first <= other.last and other.first <= self.last


class Block(NamedTuple):
    """An aligned run of `2**host_bits` addresses: a subnet, or with no host bits one address."""

    first: int
    host_bits: int = 0

    @property
    def last(self) -> int:
        return self.first + (1 << self.host_bits) - 1

    @property
    def size(self) -> int:
        return 1 << self.host_bits

    @property
    def span(self) -> Span:
        first, host_bits = self
        return _new(Span, (first, first + (1 << host_bits) - 1))

    @property
    def prefix_length(self) -> int:
        return _width(self.first) - self.host_bits

    @property
    def cidr(self) -> str:
        """Its text with the length, even for one address."""
        return f"{format_address(self.first)}/{self.prefix_length}"

    @property
    def reserved(self) -> tuple[int, ...]:
        """Return the addresses that no host of this subnet may have. A subnet of one or two addresses has none."""
        if self.host_bits <= 1:
            return ()
        return (self.first, self.last) if is_ipv4(self.first) else (self.first,)

    def within(self, host_bits: int) -> "Block":
        """Return the block of this size in which this one begins."""
        return Block(self.first >> host_bits << host_bits, host_bits)

    def overlaps(self, other: "Block") -> bool:
        return self.first <= other.last and other.first <= self.last

    def __str__(self) -> str:
        text = format_address(self.first)
        return f"{text}/{self.prefix_length}" if self.host_bits else text


_IPV4_MAPPED = Block(0xFFFF << 32, 32)


def is_ipv4(address: int) -> bool:
    return address >= _IPV4_BASE


def _width(address: int) -> int:
    return 32 if is_ipv4(address) else 128


def format_address(address: int) -> str:
    if is_ipv4(address):
        return str(ipaddress.IPv4Address(address - _IPV4_BASE))
    return str(ipaddress.IPv6Address(address))


def parse_address(text: str) -> int:
    """Read one address. All spellings give the same number, `::ffff:10.0.0.1` and `10.0.0.1` too."""
    bare = text.strip()
    if "%" in bare:
        raise AddressError(f"{text!r} has a zone, which an address in a pool cannot have")
    try:
        if ":" not in bare:
            return _IPV4_BASE + _ipv4(bare)
        address = int(ipaddress.IPv6Address(bare))
    except ValueError:
        raise AddressError(f"{text!r} is not an IP address") from None
    if _IPV4_MAPPED.first <= address <= _IPV4_MAPPED.last:
        return _IPV4_BASE + address - _IPV4_MAPPED.first
    return address


def _ipv4(text: str) -> int:
    """Parse an IPv4 address. The usual spelling takes a fast path, which speeds up the audit of a large cluster."""
    if _DOTTED_QUAD.fullmatch(text):
        return int.from_bytes(socket.inet_aton(text))
    return int(ipaddress.IPv4Address(text))


def subnet_of(address: int, prefix_length: int) -> Block:
    width = _width(address)
    if not 0 <= prefix_length <= width:
        family = "IPv4" if is_ipv4(address) else "IPv6"
        raise AddressError(f"{prefix_length} is not an {family} prefix length (0 to {width})")
    host_bits = width - prefix_length
    return Block(address >> host_bits << host_bits, host_bits)


def parse_cidr(text: str) -> tuple[Block, int]:
    """Read `address/length`, to hand out from, as its whole network and the address as it was written."""
    subnet = parse_subnet(text)
    _refuse_mapped(text, subnet.span)
    return subnet, parse_address(text.partition("/")[0])


def parse_subnet(text: str) -> Block:
    address_text, _, length_text = (part.strip() for part in text.partition("/"))
    if not (length_text.isascii() and length_text.isdigit() and len(length_text) <= 3):
        raise AddressError(f"{text!r} is not a CIDR such as 10.0.0.0/24")
    try:
        return subnet_of(parse_address(address_text), int(length_text))
    except AddressError as error:
        raise AddressError(f"{text!r} is not a CIDR: {error}") from None


def parse_entry(text: str) -> Span:
    """Read one address, an inclusive range `a-b`, or a CIDR."""
    if "-" not in text:
        if "/" in text:
            return parse_cidr(text)[0].span
        return Block(parse_address(text)).span
    first_text, _, last_text = text.partition("-")
    try:
        span = Span(parse_address(first_text.strip()), parse_address(last_text.strip()))
    except AddressError as error:
        raise AddressError(f"{text!r} is not a range: {error}") from None
    if is_ipv4(span.first) != is_ipv4(span.last):
        raise AddressError(f"{text!r} mixes IPv4 and IPv6")
    if span.first > span.last:
        raise AddressError(f"{text!r} starts above its end")
    _refuse_mapped(text, span)
    return span


def below_written(text: str) -> Span | None:
    """Return what a CIDR with host bits set has below the address that is written. Return None for any other text."""
    try:
        first, written = parse_subnet(text).first, parse_address(text.partition("/")[0])
    except AddressError:
        return None
    return Span(first, written - 1) if written > first else None


def real_range(cidr: str) -> str:
    """Say what a CIDR with host bits set stands for."""
    subnet = parse_subnet(cidr)
    ends = f"{format_address(subnet.first)}-{format_address(subnet.last)}"
    return f"{cidr!r} has host bits set, and stands for {ends} ({subnet})"


def _refuse_mapped(text: str, span: Span) -> None:
    # Handed out as IPv6, such an address would be read back as IPv4.
    if span.first <= _IPV4_MAPPED.last and span.last >= _IPV4_MAPPED.first:
        raise AddressError(f"{text!r} includes ::ffff:0:0/96, which stands for IPv4")
