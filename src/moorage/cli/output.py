"""Printing for people and for programs. Colour and progress are for a terminal only."""

import contextlib
import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Annotated

import typer
import yaml
from rich.console import Console
from rich.text import Text

from moorage.api.references import PoolKey
from moorage.api.reservations import Reserved
from moorage.base.failure import plain
from moorage.kube.objects import Json


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    YAML = "yaml"


Output = Annotated[Format, typer.Option("--output", "-o", help="How to print the result.")]


class ListFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    YAML = "yaml"


ListOutput = Annotated[ListFormat, typer.Option("--output", "-o", help="How to print the result.")]
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@\uff0b\uff0d\uff1d\uff20])")
"""Where a spreadsheet would see one begin. In some locales it splits at semicolons."""
Piece = str | tuple[str, str]
"""Text, or text and its style."""


def print_data(data: object, form: Format) -> None:
    text = json.dumps(data, indent=2)
    # Through JSON, so that nothing comes out as a YAML alias or tag.
    print(text if form is Format.JSON else yaml.safe_dump(json.loads(text), sort_keys=False).rstrip())


def print_csv(columns: Sequence[str], rows: Iterable[Mapping[str, str | None]], gaps: Sequence[str]) -> None:
    """Print the rows so that a spreadsheet takes no cell for a formula. What was not checked goes to standard error."""
    cells = ([_FORMULA.sub(r"\1'", plain(row[column] or "")) for column in columns] for row in rows)
    csv.writer(sys.stdout, lineterminator="\n").writerows([columns, *cells])
    if gaps:
        print(f"moorage: not checked: {plain('. '.join(gaps))}", file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"moorage: warning: {plain(warning)}", file=sys.stderr)


def pool_data(pool: PoolKey) -> Json:
    return {"apiGroup": pool.group, "kind": pool.kind, "namespace": pool.namespace, "name": pool.name}


def reserved_data(reserved: Reserved) -> Json:
    entry, reservation = reserved.entry, reserved.reservation
    named = {"addresses": reserved.addresses, "name": entry.name, "description": entry.description}
    return named | {"reservation": reservation.name, "network": reservation.spec.network}


class Page:
    """Prints lines and tables, never wrapped or cut. Text from a cluster or a file cannot steer the terminal."""

    def __init__(self) -> None:
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)

    def line(self, *pieces: Piece) -> None:
        styled = [(plain(each), "") if isinstance(each, str) else (plain(each[0]), each[1]) for each in pieces]
        if self._console.is_terminal:
            self._console.print(Text.assemble(*styled))
        else:
            print("".join(text for text, _ in styled).rstrip())

    def table(self, header: Sequence[str], rows: Sequence[Sequence[Piece]]) -> None:
        cells = [[(each, "") if isinstance(each, str) else each for each in row] for row in rows]
        cells.insert(0, [(title, "bold") for title in header])
        widths = [max(len(plain(row[column][0])) for row in cells) for column in range(len(header))]
        for row in cells:
            self.line(
                *((plain(text).ljust(width + 2), style) for (text, style), width in zip(row, widths, strict=True))
            )

    def facts(self, facts: Iterable[tuple[str, str]]) -> None:
        for name, value in facts:
            self.line((f"  {name:<11}", "dim"), value)

    def skipped(self, remarks: Sequence[str]) -> None:
        if remarks:
            self.line(("Not checked:", "dim"))
        for remark in remarks:
            self.line((f"  {remark}", "dim"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith(('s', 'x')) else 's'}"


def large(number: int) -> str:
    """Format a count. One as large as an IPv6 range is written as a power of ten."""
    return f"{number:,}" if number < 10**10 else f"{number:.1e}".replace("e+", "e")


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    # It starts at the first report, so that it does not draw over the prompt of a login plugin.
    status = Console(stderr=True).status("")

    def report(doing: str) -> None:
        status.update(Text(plain(doing)))
        status.start()

    try:
        yield report
    finally:
        status.stop()
