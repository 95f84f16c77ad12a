"""Addresses as people write them in a cell."""

import contextlib
import ipaddress
import re

from moorage.addresses import AddressError, Span, format_address, is_ipv4, parse_address, parse_entry, subnet_of

_QUAD = r"\d{1,3}(?:\.\d{1,3}){3}"
_MENTION = re.compile(
    rf"(?<![\d.]){_QUAD}(?!\.?\d)(?: ?/ ?[\d.]{{0,14}}\d)?"
    r"|(?<![\w:])[\da-f]{1,4}:(?:[\da-f]{0,4}:){1,7}[\da-f]{0,4}(?![\w:])(?:/\d{1,3})?",
    re.IGNORECASE,
)
_BEGINNING = re.compile(r"\W{0,3}(?:\d{1,3}\.\d|[\da-f]{0,4}:)", re.IGNORECASE)
_DASH = re.compile(r" ?(?:[-~\u2010-\u2015\u2026\u2212\u301c]|\.\.\.?| to ) ?")
_MASK_AFTER = re.compile(r" ?/ ?| (?=255\.)")
_NOTHING = re.compile(r"\W*|n/?a|none|null", re.IGNORECASE)
_MASKS = {str(ipaddress.IPv4Network((0, length)).netmask): length for length in range(1, 33)}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_LONGEST_QUOTED = 60


def spans_in(cell: str, mask: str = "") -> list[Span]:
    """Return the hosts and ranges in the cell, and leave out its subnets. Raise AddressError if it has anything else.

    `mask` is the row's cell for that, if it has one.
    """
    text = " ".join(cell.translate(_FULL_WIDTH).split()).removeprefix("=").strip("'\"")
    items = re.findall(r"[^ ,;|]+", _MASK_AFTER.sub("/", _DASH.sub("-", text)))
    try:
        spans = [_range(item) if "-" in item else _host(item, mask) for item in items or [""]]
    except AddressError:
        shown = cell if len(cell) <= _LONGEST_QUOTED else f"{cell[:_LONGEST_QUOTED]}..."
        raise AddressError(f"{shown!r} is not an address, or a range such as 10.0.0.10-10.0.0.19") from None
    return [span for span in spans if span]


def is_empty(cell: str) -> bool:
    return bool(_NOTHING.fullmatch(cell))


def is_addresses(cell: str) -> bool:
    """Whether the cell has nothing but hosts, ranges and subnets."""
    return _spans_or_none(cell) is not None


def is_hosts(cell: str) -> bool:
    return cell not in _MASKS and bool(_spans_or_none(cell))


def mentions_a_host(text: str) -> bool:
    return any(_is_host_like(each) for each in _MENTION.findall(text))


def mentions_a_subnet(text: str) -> bool:
    return any(_spans_or_none(each) == [] for each in _MENTION.findall(text))


def _is_host_like(mention: str) -> bool:
    """A time or a MAC address has the shape of IPv6, so only a mistyped IPv4 address counts."""
    return is_hosts(mention) or ("." in mention and not is_addresses(mention))


def _spans_or_none(cell: str) -> list[Span] | None:
    if _BEGINNING.match(cell) or not cell.isascii():
        with contextlib.suppress(AddressError):
            return spans_in(cell)
    return None


def _address(text: str) -> int:
    """In a sheet, zeros pad an octet so that the column sorts. They do not make it octal."""
    return parse_address(text if ":" in text else re.sub(r"\b0{1,2}(?=\d)", "", text))


def _length(mask: str) -> int:
    if mask in _MASKS:
        return _MASKS[mask]
    if not re.fullmatch(r"[0-9]{1,3}", mask):
        raise AddressError
    return int(mask)


def _host(item: str, mask_beside: str) -> Span | None:
    """Return None for a subnet's own address."""
    text, slash, mask = item.partition("/")
    address, subnet = _address(text), None
    if slash:
        subnet = subnet_of(address, _length(mask))
    elif mask_beside:
        with contextlib.suppress(AddressError):
            subnet = subnet_of(address, _length(mask_beside.removeprefix("/")))
    return None if subnet and address in subnet.reserved[:1] else Span(address, address)


def _range(item: str) -> Span:
    ends = []
    for end in item.split("-", 1):
        text, slash, mask = end.partition("/")
        if slash:
            _length(mask)
        ends.append(text)
    first, last = _address(ends[0]), ends[1]
    if is_ipv4(first) and re.fullmatch(r"\.?\d+", last):
        last = f"{format_address(first).rpartition('.')[0]}.{last.lstrip('.')}"
    elif not is_ipv4(first) and re.fullmatch(r":?\w+", last):
        last = f"{ends[0].rpartition(':')[0]}:{last.lstrip(':')}"
    return parse_entry(f"{format_address(first)}-{format_address(_address(last))}")
