"""The hosts in a sheet that a person made, or that NetBox or phpIPAM exported."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from moorage.addresses import AddressError
from moorage.sheets import notation, titles
from moorage.sheets.columns import Ambiguous, Flags, Layout, layout_of
from moorage.sheets.model import Findings, Row, Sheet

SUBNET = "a subnet is not a host; to reserve all of one, write it as a range"
_HEADING = "a heading has no address"
_NO_COLUMN = "no column has hosts"
_DAMAGED_ADDRESS = re.compile(r"\d[.,] ?\w+[.,]|::|^[\W\d]*$|^#[A-Z/0]+[!?]?$")


class _Table(NamedTuple):
    above: list[Row]
    header: Row | None
    rows: list[Row]


def read(sheet: Sheet, flags: Flags, findings: Findings) -> None:
    for above, header, rows in _tables(sheet.rows, flags):
        for row in filter(_mentions_a_host, above):
            findings.error(sheet, row.line, "the row has an address, but is above the header")
        if not rows:
            continue
        try:
            layout = layout_of(header, rows, flags)
        except Ambiguous as columns:
            advice = "give --address-column for each that has hosts, or as START:END for ranges"
            findings.error(sheet, (header or rows[0]).line, f"addresses are in the columns {columns}; {advice}")
            continue
        for row in rows:
            try:
                if reason := _read_row(row, header, layout, sheet, findings):
                    findings.skip(sheet, row.line, reason)
            except AddressError as error:
                findings.error(sheet, row.line, str(error))


def _mentions_a_host(row: Row) -> bool:
    return notation.mentions_a_host(" , ".join(row.cells))


def _is_comment(row: Row) -> bool:
    return row.at(0).startswith("# ") and not _mentions_a_host(row)


def _tables(rows: list[Row], flags: Flags) -> Iterator[_Table]:
    """Divide the rows at each header."""
    given = flags.address_titles
    starts = [at for at, row in enumerate(rows) if titles.is_header(row.cells, given)]
    # A title such as "IP addresses" looks like a header, so the first table has the last one above its hosts.
    first_host = next((at for at, row in enumerate(rows) if _mentions_a_host(row)), 0)
    starts = starts[max(0, bisect_left(starts, first_host) - 1) :]
    top = rows[: starts[0]] if starts else rows
    first = next((at for at, row in enumerate(top) if any(map(notation.is_hosts, row.cells))), None)
    if first is None and starts:
        yield _Table(top, None, [])
    elif top:
        yield _untitled(top, first or 0) if not starts or _width(top[first or 0]) > 2 else _Table(top, None, [])
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        yield _Table([], rows[start], [row for row in rows[start + 1 : end] if not _is_comment(row)])


def _width(row: Row) -> int:
    return sum(map(bool, row.cells))


def _untitled(rows: list[Row], first: int) -> _Table:
    """Return a table whose address column has no known title, or which has no header. `first` has its first host."""
    column = next((at for at, cell in enumerate(rows[first].cells) if notation.is_hosts(cell)), 0)
    # Only what could not be a row of hosts is taken for a title or the header.
    top = next((at for at, row in enumerate(rows[:first]) if _could_be_a_host(row, column)), first)
    headers = [at for at, row in enumerate(rows[:top]) if _width(row) >= min(2, _width(rows[first]))]
    headers = [at for at in headers if not _is_comment(rows[at])]
    if not headers:
        return _Table(rows[:top], None, [row for row in rows[top:] if not _is_comment(row)])
    header = max(headers, key=lambda at: (sum(map(titles.is_known, rows[at].cells)), _width(rows[at])))
    return _Table(rows[:header], rows[header], [row for row in rows[header + 1 :] if not _is_comment(row)])


def _could_be_a_host(row: Row, column: int) -> bool:
    cell = row.at(column)
    is_title = _is_comment(row) or (" " in cell and _width(row) == 1 and not _mentions_a_host(row))
    return _mentions_a_host(row) or bool(cell and not is_title and _DAMAGED_ADDRESS.search(cell))


def _read_row(row: Row, header: Row | None, layout: Layout, sheet: Sheet, findings: Findings) -> str | None:
    """Add the row's hosts to the findings, or return why it has none."""
    if not layout.sources:  # such as a page of notes, or a list of subnets
        if _mentions_its_own_host(row, header):
            raise AddressError("the row has an address among other text; give it a cell of its own")
        return _NO_COLUMN
    _require_whole(row, layout, sheet.separator)
    try:
        return None if layout.read(row, findings) else SUBNET
    except AddressError:
        if _mentions_its_own_host(row, header):
            raise
        text, is_named = " ".join(row.cells).strip(), bool(row.first_of(layout.names))
        if notation.mentions_a_subnet(text) and (_width(row) == 1 or not (is_named or layout.written(row))):
            return SUBNET
        # A name by itself is a host whose address is missing, and in a list of addresses all else is a mistake.
        if _width(row) == 1 and layout.names and not is_named and not _DAMAGED_ADDRESS.search(text):
            return _HEADING
        raise


def _require_whole(row: Row, layout: Layout, separator: str) -> None:
    """Refuse a row of CSV in which two stray quotes have made the rows between them part of one cell."""
    columns = {column for source in layout.sources for column in source}
    for at, cell in enumerate(row.cells):
        for line in cell.split("\n")[1:] if separator and at not in columns else ():
            inner = Row(row.line, [each.strip(' "') for each in line.split(separator)])
            if len(inner.cells) > 1 and any(notation.is_hosts(inner.at(column)) for column in columns):
                raise AddressError("a quote in this row takes in the rows that follow; close it")


def _mentions_its_own_host(row: Row, header: Row | None) -> bool:
    """Whether it mentions one outside the columns of settings, such as the gateway's."""
    columns = (column for column, cell in enumerate(row.cells) if notation.mentions_a_host(cell))
    return any(not (header and titles.is_setting(titles.key_of(header.at(column)))) for column in columns)
