"""Printing for people and for programs. Colour and progress are for a terminal only."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import Annotated

import typer
import yaml
from rich.console import Console
from rich.text import Text

from moorage.api.references import PoolKey
from moorage.base.failure import plain
from moorage.kube.objects import Json


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    YAML = "yaml"


Output = Annotated[Format, typer.Option("--output", "-o", help="How to print the result.")]
Piece = str | tuple[str, str]
"""Text, or text and its style."""


def print_data(data: object, form: Format) -> None:
    text = json.dumps(data, indent=2)
    # Through JSON, so that nothing comes out as a YAML alias or tag.
    print(text if form is Format.JSON else yaml.safe_dump(json.loads(text), sort_keys=False).rstrip())


def pool_data(pool: PoolKey) -> Json:
    return {"apiGroup": pool.group, "kind": pool.kind, "namespace": pool.namespace, "name": pool.name}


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
