"""Which columns of a table have its addresses and names."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from moorage.addresses import AddressError, Span, is_ipv4
from moorage.sheets import notation, titles
from moorage.sheets.model import Findings, Host, Row

Source = tuple[int, ...]
"""A column of addresses, or the two that have the start and the end of a range."""


class Ambiguous(Exception):
    """Several columns could have the addresses. The message names them."""


@dataclass
class Flags:
    """The columns that the user named. A table that lacks one is read as if it had not been named."""

    addresses: list[str]
    name: str | None
    found: set[str] = field(default_factory=set)

    @property
    def address_titles(self) -> list[str]:
        return [titles.key_of(end) for each in self.addresses for end in each.split(":") if not _position(end)]

    def sources(self, keys: list[str]) -> list[Source]:
        sources: list[Source] = []
        for given in self.addresses:
            start, _, end = given.partition(":")
            ranges: list[Source] = list(zip(_columns(start, keys), _columns(end, keys), strict=False))
            singles: list[Source] = [(column,) for column in _columns(given, keys)]
            if named := singles or ranges:
                self.found.add(given)
                sources += named
        return sources

    def names(self, keys: list[str]) -> list[int]:
        if self.name and (named := _columns(self.name, keys)):
            self.found.add(self.name)
            return named
        return []


def _position(given: str) -> int:
    """Return the number of the column that is given by its number or letter, or 0."""
    if re.fullmatch(r"[A-Za-z]", given):
        return int(given, 36) - 9
    return int(given) if re.fullmatch(r"[0-9]{1,5}", given) else 0


def _columns(given: str, keys: list[str]) -> list[int]:
    """Return every column that has this title, or else the one at this position."""
    wanted, position = titles.key_of(given), _position(given)
    titled = [column for column, key in enumerate(keys) if key and key == wanted]
    return titled or ([position - 1] if 0 < position <= len(keys) else [])


class Layout(NamedTuple):
    sources: list[Source]
    names: list[int]
    descriptions: list[int]
    vrfs: list[int]
    masks: list[int]

    def written(self, row: Row) -> list[str]:
        """Return the row's addresses as they are written. A range that has no end is one address."""
        cells = ([row.at(column) for column in source] for source in self.sources)
        filled = (ends for ends in cells if not all(map(notation.is_empty, ends)))
        return [ends[0] if notation.is_empty(ends[-1]) else "-".join(ends) for ends in filled]

    def read(self, row: Row, findings: Findings) -> list[Span]:
        """Add the row's hosts to the findings and return them. Raise AddressError if it is not understood."""
        if not (written := self.written(row)):
            raise AddressError("the row has no address")
        spans = [span for cell in written for span in notation.spans_in(cell, row.first_of(self.masks))]
        name = row.first_of(self.names)
        # A list of addresses that lacks its quotes runs into the next cells.
        for text in (name, description := row.first_of(self.descriptions)):
            if spans and notation.is_hosts(text) and notation.spans_in(text) != spans and self._follows(row, text):
                raise AddressError(f"{text!r} is not in the address column; put both in one cell, or in two rows")
        findings.hosts += [Host(span, name, description) for span in spans]
        if spans and self.vrfs:
            findings.vrfs.add(row.first_of(self.vrfs) or "Global")
        return spans

    def _follows(self, row: Row, text: str) -> bool:
        return any(row.at(source[-1] + 1) == text for source in self.sources)


def layout_of(header: Row | None, rows: list[Row], flags: Flags) -> Layout:
    """Recognise the columns by their titles and their content."""
    width = max(len(row.cells) for row in [*rows, header or rows[0]])
    shown = [header.at(column) if header else "" for column in range(width)]
    keys = [titles.key_of(title) for title in shown]
    ranges = titles.ranges(keys)
    sources = [next((pair for pair in ranges if set(each) <= set(pair)), each) for each in flags.sources(keys)]
    sources = list(dict.fromkeys(sources)) or _recognised(shown, keys, ranges, rows)
    taken = {column for source in sources for column in source}

    def known(wanted: tuple[str, ...]) -> list[int]:
        # Where tables stand side by side, the first column of a title is not for the others' addresses.
        return [each for each in titles.columns(keys, wanted) if each not in taken and keys.count(keys[each]) == 1]

    names = flags.names(keys)
    others = [] if header else {column for row in rows for column, cell in enumerate(row.cells) if cell} - taken
    names = names or known(titles.NAMES) or (list(others) if len(others) == 1 else [])
    descriptions = [column for column in known(titles.DESCRIPTIONS) if column not in names]
    return Layout(sources, names, descriptions[:1], known(titles.VRFS), known(titles.MASKS))


def _recognised(shown: list[str], keys: list[str], ranges: list[Source], rows: list[Row]) -> list[Source]:
    """Return the columns of addresses. One that is not known to be something else counts if it has a single host."""
    samples: dict[int, str] = {}
    for row in rows:
        for column, cell in enumerate(row.cells):
            if cell and column not in samples and notation.is_hosts(cell):
                samples[column] = cell
    filled = [column for column in sorted(samples) if not titles.is_setting(keys[column])]
    titled = [column for column, key in enumerate(keys) if titles.ADDRESS.fullmatch(key)]
    # A column of IPs is read although none is valid. Any other "Address" may be a street's.
    broken = [column for column in titled if column not in samples and ("ip" in keys[column] or not filled)]
    broken = [column for column in broken if not all(notation.is_empty(row.at(column)) for row in rows)]
    likely = [each for each in filled if keys[each] not in (*titles.NAMES, *titles.DESCRIPTIONS, *titles.SUBNETS)]
    pairs = [pair for pair in ranges if set(pair) & set(filled)]
    singles = [each for each in likely or ([] if broken else filled) if not any(each in pair for pair in pairs)]
    versions = [is_ipv4(notation.spans_in(samples[column])[0].first) for column in singles]
    lone_ends = [each for each in singles if titles.is_for_addresses(keys[each]) and each not in titled]
    is_plain = len(set(versions)) == len(singles) and not lone_ends and not (pairs and set(singles) - set(titled))
    if not is_plain:
        every = sorted({*singles, *(column for pair in pairs for column in pair)})
        raise Ambiguous(
            ", ".join(f"{each + 1} ({shown[each][:40]!r})" if shown[each] else str(each + 1) for each in every)
        )
    return [*((column,) for column in sorted({*singles, *broken} or (() if pairs else titled))), *pairs]
