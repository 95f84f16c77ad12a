"""A CSV file or a workbook as rows of text, within limits."""

import codecs
import csv
import io
import json
import re
import stat
import subprocess
import sys
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import charset_normalizer

from moorage.files import OverLimit, Unreadable, archives
from moorage.files.compression import TooLarge
from moorage.sheets import notation, titles, workbook
from moorage.sheets.model import Findings, Row, Sheet

MOST_BYTES = 32 << 20
MOST_UNPACKED_BYTES = 256 << 20
MOST_ROWS = 250_000
"""That are not blank."""
MOST_CELLS = 10_000_000

_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_CODE_PAGES = ("cp1252", "cp1251", "cp932", "gb18030")
_SEPARATORS = ",;\t|"
_STATED_SEPARATOR = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))
_SAMPLE_ROWS = 200


def sheets_in(path: Path, findings: Findings) -> list[Sheet]:
    """Return the file's sheets without their blank rows. Its content tells its format, whatever its name."""
    name = str(path)
    try:
        if name == "-" or not stat.S_ISREG(path.stat().st_mode):
            raise Unreadable(name, "it is not a file; reservations are named after their file, so save it as one")
        with path.open("rb") as stream:
            raw = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise Unreadable(name, str(error.strerror)) from None
    _require_at_most(MOST_BYTES, len(raw), name, f"{MOST_BYTES >> 20} MiB")
    return _workbook(raw, name) if raw.startswith((_ZIP, _XLS)) else [_csv(_text(raw, name), name, findings)]


def _require_at_most(most: int, found: int, name: str, limit: str) -> None:
    if found > most:
        raise OverLimit(name, f"it is over the limit of {limit}; divide it into several files")


def _filled(rows: Iterable[tuple[int, Sequence[str]]], name: str, before: int = 0) -> list[Row]:
    """Return the rows that have a letter or a digit, with each cell trimmed."""
    filled = ((line, cells) for line, cells in rows if any(map(str.isalnum, "".join(cells))))
    kept = list(islice(filled, MOST_ROWS + 1))
    _require_at_most(MOST_ROWS, before + len(kept), name, f"{MOST_ROWS:,} rows")
    return [Row(line, [_trimmed(cell) for cell in cells]) for line, cells in kept]


def _trimmed(cell: str) -> str:
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    return unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).strip()


def _text(raw: bytes, name: str) -> str:
    # A sheet has too few words to tell all encodings apart, so the likeliest that makes sense is taken.
    unicode = codecs.lookup(json.detect_encoding(raw).removesuffix("-sig")).name.replace("-", "_")
    matches = charset_normalizer.from_bytes(raw, cp_isolation=[unicode, *_CODE_PAGES], threshold=float("inf"))
    ranked = [
        (encoding != unicode and match.chaos > 0.1, rank, str(match))
        for match in matches
        for rank, encoding in enumerate((unicode, *_CODE_PAGES))
        if encoding in match.could_be_from_charset
    ]
    if not ranked:
        raise Unreadable(name, "it is neither a workbook nor text in a known encoding; save it as CSV in UTF-8")
    return min(ranked)[2]


def _csv(text: str, name: str, findings: Findings) -> Sheet:
    if stated := _STATED_SEPARATOR.match(text):
        text = text[stated.end() :]
    separator = stated[1] if stated else _separator(text[: 1 << 18])
    cells = text.count(separator) + max(text.count("\n"), text.count("\r"))
    _require_at_most(MOST_CELLS, cells, name, f"{MOST_CELLS:,} cells")
    broken: list[tuple[int, str]] = []
    sheet = Sheet(name, _filled(_records(text, separator, broken), name), separator)
    area = len(sheet.rows) * max((len(row.cells) for row in sheet.rows), default=0)
    _require_at_most(MOST_CELLS, area, name, f"{MOST_CELLS:,} cells")
    for line, cause in broken:
        findings.error(sheet, line, f"this is not valid CSV: {cause}; check its quotes")
    return sheet


def _records(text: str, separator: str, broken: list[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """Yield each record with the line on which it begins."""
    lines = (line.rstrip(" \r\n") + "\n" for line in io.StringIO(text, newline=""))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    while len(broken) <= MOST_ROWS:
        line = reader.line_num + 1
        try:
            yield line, next(reader)
        except csv.Error as error:
            broken.append((line, str(error)))
        except StopIteration:
            return


def _separator(sample: str) -> str:
    """Return the separator that shows the most known titles, then the most addresses, then the most even rows."""
    if re.match(r'"?header-\w+"? "?\w', sample, re.IGNORECASE):  # only Infoblox separates with spaces
        return " "

    def merit(separator: str) -> tuple[int, int, int]:
        rows = [cells for _, cells in islice(_records(sample, separator, []), _SAMPLE_ROWS)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return (
            max((sum(map(titles.is_known, cells)) for cells in rows if titles.is_header(cells)), default=0),
            sum(any(map(notation.is_addresses, cells)) for cells in rows),
            max(widths.values(), default=0),
        )

    # A comma comes last, as it is the likeliest to be part of a cell.
    return max(reversed(_SEPARATORS), key=merit)


def _workbook(raw: bytes, name: str) -> list[Sheet]:
    try:
        grids = _grids(_unpacked(raw) if raw.startswith(_ZIP) else raw)
    except TooLarge:
        raise OverLimit(name, f"it unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 20} MiB") from None
    except archives.DAMAGE as error:
        raise Unreadable(name, f"it cannot be read as a workbook: {error}; save it again, or as CSV") from None
    cells = sum(len(row) for grid in grids.values() for row in grid)
    _require_at_most(MOST_CELLS, cells, name, f"{MOST_CELLS:,} cells")
    sheets: list[Sheet] = []
    for title, grid in grids.items():
        rows = _filled(enumerate(grid, 1), name, before=sum(len(each.rows) for each in sheets))
        sheets.append(Sheet(f"{name}[{title}]", rows))
    return sheets


def _grids(raw: bytes) -> dict[str, workbook.Grid]:
    """Return the cells of each sheet, or raise ValueError with the cause."""
    done = subprocess.run([sys.executable, "-P", "-m", workbook.__name__], input=raw, capture_output=True)
    if done.returncode:
        raise ValueError(f"it is damaged, or its cells need more than the limit of {workbook.MOST_MEMORY >> 30} GiB")
    answer: dict[str, workbook.Grid] | str = json.loads(done.stdout)
    if isinstance(answer, str):
        raise ValueError(answer)
    return answer


def _unpacked(raw: bytes) -> bytes:
    """Return the archive with no compression, so that the library cannot unpack more than was measured here."""
    if sum(each.size for each in archives.members_of(raw, bool)) > MOST_UNPACKED_BYTES:
        raise TooLarge
    with zipfile.ZipFile(stored := io.BytesIO(), "w") as archive:
        for path, content in {each.path: each.read() for each in archives.members_of(raw, bool)}.items():
            archive.writestr(str(path), content)
    return stored.getvalue()
