"""Files, folders, archives and standard input, as bytes."""

import json
import os
import re
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Literal

from moorage.files import archives
from moorage.files.compression import TooLarge
from moorage.files.errors import OverLimit, Unreadable

_SUFFIXES = (".yaml", ".yml", ".json")
_NO_FILE = f"no file that ends in {', '.join(_SUFFIXES)}"
_HIDDEN = re.compile(r"(?:^|/)\.(?!\.?/)")
_CHUNK = 1 << 24


@dataclass(frozen=True)
class Source:
    name: str
    raw: bytes
    saved_at: float
    found_in: Literal["folder", "archive"] | None = None
    """None if the user named the file."""
    fault: Unreadable | None = None
    """Why a file in a folder was not read, or only its beginning."""

    @property
    def was_named(self) -> bool:
        return self.found_in is None

    def has(self, text: str) -> bool:
        """Whether the file has this ASCII text."""
        return text.encode() in self._searchable

    def mentions(self, kind: str) -> bool:
        """Whether the text may hold an object of this kind. It is for a file that cannot be parsed."""
        return kind.encode() in self._mentioned

    @cached_property
    def _searchable(self) -> bytes:
        return self.raw.translate(None, b"\0") if json.detect_encoding(self.raw).startswith("utf-16") else self.raw

    @cached_property
    def _mentioned(self) -> set[bytes]:
        return {each[1].removesuffix(b"List") for each in re.finditer(rb"kind(?=\W+(\w{1,99}))", self._searchable)}

    def is_stopped_by(self, error: Unreadable) -> bool:
        """Whether the error ends the run, whatever the file may hold."""
        return self.was_named or (self.found_in == "archive" and isinstance(error, OverLimit))

    def text(self, errors: str = "replace") -> str:
        """Return the text. Like kubectl, it replaces what is not valid in its encoding."""
        if self.fault:
            raise self.fault
        encoding = json.detect_encoding(self.raw)
        return self.raw.decode(encoding, errors if encoding.startswith("utf-8") else "replace")

    def utf8(self) -> bytes:
        is_clean = not self.fault and self.raw.isascii() and b"\0" not in self.raw[:2]
        return self.raw if is_clean else self.text().encode()


def sources(paths: Iterable[Path]) -> Iterator[Source]:
    """Read each path. `-` is standard input. A folder or archive is searched for YAML and JSON."""
    for path in paths:
        try:
            if str(path) == "-":
                yield from _unpacked(Source("standard input", _read(sys.stdin.buffer, "standard input"), time.time()))
            elif not path.is_dir():
                yield from _unpacked(_named_file(path))
            elif found := sorted(_search(path)):
                # A hidden file is nearly always some tool's settings, but kubectl reads it.
                files = ((each.name.startswith("."), _found_file(each)) for each in found)
                yield from (each for is_hidden, each in files if not is_hidden or each.has("apiVersion"))
            else:
                raise Unreadable(_name_of(path), f"the folder has {_NO_FILE}")
        except OSError as error:
            raise _unopened(path, error) from None


def _unpacked(whole: Source) -> Iterator[Source]:
    """Yield the files in an archive, or else the source itself."""
    if not archives.is_archive(whole.raw):
        yield whole
        return
    each = None
    try:
        for each in archives.members_of(whole.raw, lambda path: _is_manifest(path) and not _HIDDEN.search(path)):
            name = whole.name if each.path is None else f"{whole.name}/{each.path.lstrip('/').removeprefix('./')}"
            yield Source(name, each.read(), each.modified or whole.saved_at, None if each.path is None else "archive")
    except TooLarge as error:
        raise OverLimit(whole.name, str(error)) from None
    except archives.DAMAGE:
        cause = "the archive is cut off, corrupt or encrypted; get it again, or unpack it"
        raise Unreadable(whole.name, cause) from None
    if each is None:
        raise Unreadable(whole.name, f"the archive has {_NO_FILE}")


def _is_manifest(name: str) -> bool:
    return name[-5:].lower().endswith(_SUFFIXES)


def _search(top: Path) -> Iterator[Path]:
    """Yield what is named as a manifest, and each folder that is not searched although it is not hidden."""
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            if folder is top:
                raise
            yield folder
            continue
        for each in entries:
            if each.is_dir(follow_symlinks=False):
                folders += [] if each.name.startswith(".") else [Path(each)]
            elif _is_manifest(each.name) or (each.is_symlink() and os.path.isdir(each)):
                yield Path(each)


def _found_file(path: Path) -> Source:
    name = _name_of(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            folder = "a link to a folder is not followed" if path.is_symlink() else "the folder cannot be listed"
            fault = Unreadable(name, folder if stat.S_ISDIR(status.st_mode) else "it is not a regular file")
            return Source(name, b"", 0, "folder", fault)
        too_large = _too_large(name) if status.st_size > archives.MOST_BYTES else None
        with path.open("rb") as stream:
            raw = stream.read(_CHUNK if too_large else status.st_size)
        return Source(name, raw, status.st_mtime, "folder", too_large)
    except OSError as error:
        return Source(name, b"", 0, "folder", _unopened(path, error))


def _named_file(path: Path) -> Source:
    with path.open("rb") as stream:
        name, status = _name_of(path), os.fstat(stream.fileno())
        if status.st_size > archives.MOST_BYTES:
            raise _too_large(name)
        return Source(name, stream.read() if status.st_size else _read(stream, name), status.st_mtime)


def _read(stream: IO[bytes], name: str) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        if (size := size + len(chunk)) > archives.MOST_BYTES:
            raise _too_large(name)
        chunks.append(chunk)
    return b"".join(chunks)


def _name_of(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _unopened(path: Path, error: OSError) -> Unreadable:
    is_dangling = isinstance(error, FileNotFoundError) and os.path.islink(path)
    return Unreadable(_name_of(path), "it is a link to a missing file" if is_dangling else str(error.strerror))


def _too_large(name: str) -> OverLimit:
    limit = f"{archives.MOST_BYTES >> 30} GiB a file"
    return OverLimit(name, f"it is over the limit of {limit}; save each kind or namespace by itself")
