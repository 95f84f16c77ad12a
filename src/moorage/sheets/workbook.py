"""A program that reads a workbook from standard input, and prints its cells as JSON.

It is a process of its own so that its memory can be limited. A few bytes can repeat a cell a million times, or put one
far away. The library makes room for all of that before it returns, and aborts the process if it cannot.
"""

import contextlib
import io
import json
import sys

import python_calamine

MOST_MEMORY = 1 << 30

Grid = list[list[str]]


def _grids(raw: bytes) -> dict[str, Grid]:
    has_merged_cells = b"META-INF/manifest.xml" not in raw  # the library cannot list OpenDocument's
    book = python_calamine.load_workbook(io.BytesIO(raw))
    grids = {}
    for title in book.sheet_names:
        sheet = book.get_sheet_by_name(title, load_merged_cells=has_merged_cells)
        grids[title] = [list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
        for (top, column), (last, _) in sheet.merged_cell_ranges if has_merged_cells else []:
            _fill_down(grids[title], column, top, last)
    return grids


def _fill_down(grid: Grid, column: int, top: int, last: int) -> None:
    """Give each row of a merged cell the value that only its first has."""
    for number in range(top + 1, min(last + 1, len(grid))):
        if column >= len(grid[number]) or grid[number][column] or not grid[top][column]:
            return
        grid[number][column] = grid[top][column]


def _shown(value: object) -> str:
    if isinstance(value, python_calamine.CellError):
        return value.value
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _main() -> None:
    """Print the grid of each sheet, or else why there is none."""
    with contextlib.suppress(ImportError, ValueError):  # Windows has no such limit, and macOS may refuse it
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        print(json.dumps(_grids(sys.stdin.buffer.read())))
    except python_calamine.CalamineError as error:
        print(json.dumps(str(error)))


if __name__ == "__main__":
    _main()
