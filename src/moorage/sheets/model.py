"""Rows as they were read, and what was found in them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from moorage.addresses import Span


class Row(NamedTuple):
    line: int
    cells: list[str]

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def first_of(self, columns: list[int]) -> str:
        """Return the first of these cells that is not empty, as one line. An export may write a dash for nothing."""
        return next((" ".join(cell.split()) for cell in map(self.at, columns) if cell.strip("-\u2014")), "")


class Sheet(NamedTuple):
    name: str
    rows: list[Row]
    separator: str = ""
    """Empty for a workbook's."""


class Host(NamedTuple):
    span: Span
    name: str
    description: str


@dataclass
class Findings:
    """What one file has."""

    hosts: list[Host] = field(default_factory=list)
    vrfs: set[str] = field(default_factory=set)
    errors: list[str] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=dict)
    """The places of rows that have no host, by the reason."""

    def error(self, sheet: Sheet, line: int, cause: str) -> None:
        self.errors.append(f"{sheet.name}:{line}: {cause}")

    def skip(self, sheet: Sheet, line: int, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(f"{sheet.name}:{line}")
