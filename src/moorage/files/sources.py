"""Files, folders, archives and standard input, as bytes."""

import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moorage.base.failure import Failure
from moorage.files import archives

MOST_BYTES = 1 << 30
"""Of one file, and of all that is read from one archive."""
MOST_UNPACKED_BYTES = 16 << 30
MOST_MEMBERS = 1_000_000
_SUFFIXES = (".yaml", ".yml", ".json")
_NO_FILE = f"no file that ends in {', '.join(_SUFFIXES)}"
_CHUNK = 1 << 24


class Unreadable(Failure):
    """An input cannot be read. The message names the place and the cause, and never quotes a credential."""

    def __init__(self, source: str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{source}:{line}: {cause}" if line else f"{source}: {cause}")
        self.cause, self.line = cause, line


class OverLimit(Unreadable):
    pass


@dataclass(frozen=True)
class Source:
    name: str
    raw: bytes
    saved_at: float
    was_named: bool = True
    """Whether the user named the file. False if it was only found in a folder or an archive."""

    def mentions(self, kind: str) -> bool:
        """Whether the text may hold an object of this kind. It is for a file that cannot be parsed."""
        return bool(re.search(rb"kind\W+%b(List)?\b" % kind.encode(), self.raw.replace(b"\0", b"")))

    def utf8(self) -> bytes:
        encoding = json.detect_encoding(self.raw)
        try:
            return self.raw if encoding == "utf-8" and self.raw.isascii() else self.raw.decode(encoding).encode()
        except UnicodeError as error:
            line = self.raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise Unreadable(self.name, "this is neither UTF-8 nor UTF-16; save the file as UTF-8", line) from None


def sources(paths: Iterable[Path]) -> Iterator[Source]:
    """Read each path. `-` is standard input. A folder or archive is searched for YAML and JSON that is not hidden."""
    for path in paths:
        try:
            if str(path) == "-":
                yield from _unpacked(Source("standard input", _read(sys.stdin.buffer, "standard input"), time.time()))
            elif not path.is_dir():
                yield from _unpacked(_file(path, was_named=True))
            elif found := _search(path):
                yield from (_file(each, was_named=False) for each in found)
            else:
                raise Unreadable(str(path), f"the folder has {_NO_FILE}")
        except OSError as error:
            raise Unreadable(str(error.filename or path), error.strerror or "cannot be read") from None


def _unpacked(whole: Source) -> Iterator[Source]:
    """Yield the files in an archive, or else the source itself."""
    try:
        if (members := archives.members_of(whole.raw)) is None:
            yield whole
            return
        passed = read = found = 0
        for number, each in enumerate(members):
            if (passed := passed + each.size) > MOST_UNPACKED_BYTES or number >= MOST_MEMBERS:
                limits = f"{MOST_UNPACKED_BYTES >> 30} GiB or {MOST_MEMBERS:,} files"
                raise OverLimit(whole.name, f"it unpacks to more than the limit of {limits}")
            is_hidden = any(part.startswith(".") and part != ".." for part in each.path.parts)
            if not each.path.parts or (each.path.name.lower().endswith(_SUFFIXES) and not is_hidden):
                raw = _read(each.open(), whole.name, read)
                read, found = read + len(raw), found + 1
                name = "/".join([whole.name, *each.path.parts])
                yield Source(name, raw, each.modified or whole.saved_at, was_named=not each.path.parts)
    except archives.DAMAGE:
        raise Unreadable(
            whole.name, "the archive is cut off, corrupt or encrypted; get it again, or unpack it"
        ) from None
    if not found:
        raise Unreadable(whole.name, f"the archive has {_NO_FILE}")


def _search(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name.lower().endswith(_SUFFIXES) and name[0] != "."]
    return sorted(found)


def _file(path: Path, *, was_named: bool) -> Source:
    with path.open("rb") as stream:
        status = os.fstat(stream.fileno())
        _require_within_limit(status.st_size, str(path))
        raw = stream.read() if status.st_size else _read(stream, str(path))
    return Source(str(path), raw, status.st_mtime, was_named)


def _read(stream: Any, name: str, size: int = 0) -> bytes:
    """Read to the end. `size` is how much of the limit is spent already."""
    chunks = []
    while chunk := stream.read(_CHUNK):
        _require_within_limit(size := size + len(chunk), name)
        chunks.append(chunk)
    return b"".join(chunks)


def _require_within_limit(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise OverLimit(
            name, f"it is over the limit of {MOST_BYTES >> 30} GiB a file; save each kind or namespace by itself"
        )
