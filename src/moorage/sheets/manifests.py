"""The AddressReservations for a file's hosts, as YAML.

Each object is named after a block, and has every address of the file that lies in that block. An object of the same
name from another version of the file is for the same block. So whichever of the new objects have been applied, in
whatever order, an address that both versions have is reserved.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator

from moorage.addresses import Block, Span, format_address, is_ipv4
from moorage.api import keys
from moorage.api.reservations import LONGEST_DESCRIPTION, LONGEST_NAME, RESERVATIONS
from moorage.base.failure import plain
from moorage.sheets.model import Host

MOST_ENTRIES = 1000
MOST_BYTES = 128 << 10
"""Half of what fits in the annotation in which `kubectl apply` keeps a copy."""

_WORD = "[a-z0-9]+(?:-[a-z0-9]+)*"
_LONGEST_LABEL = 63


def name_for(file_name: str, network: str) -> str:
    """Return what the file's objects are named after. No other file name or network gives the same."""
    whole = f"{network}.{unicodedata.normalize('NFC', file_name)}"
    if re.fullmatch(rf"{_WORD}(?:\.{_WORD})+", whole) and "." not in network and len(whole) <= _LONGEST_LABEL:
        return whole
    digest = hashlib.sha256(json.dumps([network, whole]).encode()).hexdigest()[:8]
    words = "-".join(re.findall("[a-z0-9]+", whole.lower()))
    return f"{words[: _LONGEST_LABEL - len(digest) - 1]}-{digest}".lstrip("-")


def manifests(name: str, network: str, hosts: Iterable[Host]) -> Iterator[str]:
    for block, entries in _divided(None, _merged(hosts)):
        # Two hyphens, which a plain name never has, keep a block's object apart from another file's.
        suffix = f"--{format_address(block.first).replace(':', '-')}-{block.prefix_length}" if block else ""
        yield (
            "---\n"
            f"apiVersion: {RESERVATIONS.api_version}\n"
            f"kind: {RESERVATIONS.kind}\n"
            "metadata:\n"
            f"  name: {_quoted(name + suffix)}\n"
            "  labels:\n"
            f"    {keys.IMPORTED_FROM}: {_quoted(name)}\n"
            "spec:\n"
            f"  network: {_quoted(network)}\n"
            "  entries:\n"
        ) + "".join(
            f"    - {{{', '.join(f'{key}: {_quoted(text)}' for key, text in _fields(each).items())}}}\n"
            for each in entries
        )


def _quoted(text: str) -> str:
    """Return a scalar that is text to every reader of YAML. The escapes of JSON and of `plain` are all YAML's too."""
    return plain(json.dumps(text, ensure_ascii=False))


def _fields(host: Host) -> dict[str, str]:
    addresses = "-".join(map(format_address, dict.fromkeys(host.span)))
    fields = {"addresses": addresses, "name": host.name, "description": host.description}
    return {key: text for key, text in fields.items() if text}


def _merged(hosts: Iterable[Host]) -> list[Host]:
    """Return one entry for each span, in order, with all its names and descriptions."""
    by_span: dict[Span, list[Host]] = {}
    for host in hosts:
        by_span.setdefault(host.span, []).append(host)
    return [
        Host(
            span,
            _joined(", ", (each.name for each in same), LONGEST_NAME),
            _joined("; ", (each.description for each in same), LONGEST_DESCRIPTION),
        )
        for span, same in sorted(by_span.items())
    ]


def _joined(separator: str, texts: Iterable[str], longest: int) -> str:
    text = separator.join(sorted(set(texts) - {""}))
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def _fits(entries: list[Host]) -> bool:
    if len(entries) > MOST_ENTRIES:
        return False
    text = json.dumps([_fields(each) for each in entries])
    return len(text) + 5 * sum(map(text.count, "<>&")) <= MOST_BYTES  # Go writes each of these as six bytes


def _divided(block: Block | None, entries: list[Host]) -> Iterator[tuple[Block | None, list[Host]]]:
    """Yield the entries by block, halving each block that has too many. None stands for all addresses."""
    if _fits(entries):
        yield block, entries
        return
    first, last = entries[0].span.first, max(each.span.last for each in entries)
    if block is None:
        halves = [Block(end).within(32 if is_ipv4(end) else 128) for end in (last, first)]
    else:
        halves = [Block(end).within((first ^ last).bit_length() - 1) for end in (first, last)]
    for half in dict.fromkeys(halves):
        yield from _divided(half, _within(half.span, entries))


def _within(bounds: Span, entries: list[Host]) -> list[Host]:
    """Return the entries, or their parts, that lie within the bounds."""
    inside = [each for each in entries if bounds.meets(each.span)]
    if all(bounds.covers(each.span) for each in inside):
        return inside
    low, high = bounds
    return _merged(each._replace(span=Span(max(each.span.first, low), min(each.span.last, high))) for each in inside)
