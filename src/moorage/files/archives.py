"""The files in a backup or a support bundle. Nothing is unpacked to disk.

`tarfile` is not used, as it keeps every header, and reads a name or a sparse map of any length into memory.
"""

import bz2
import copy
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from moorage.files.compression import TooLarge, decompressed, lzma_stream

MOST_BYTES = 1 << 30
"""Of one file, and of all that is read from one archive."""
MOST_UNPACKED_BYTES = 16 << 30
MOST_GROWTH, AT_ANY_GROWTH = 2000, 4 << 30
"""How many times its size an archive may unpack to, beyond so many bytes. gzip and deflate never grow so much."""
MOST_MEMBERS = 1_000_000
LONGEST_HEADER = 1 << 20
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError, OverflowError)
"""What reading raises for an archive that is cut off, corrupt or encrypted."""

_BLOCK = 512
_CHUNK = 1 << 16
_FILES, _SPARSE, _LONG_NAME, _EXTENDED = b"07\0", b"S", b"L", b"xX"
_WITHOUT_CONTENT = b"123456"
_PAX_RECORD = re.compile(rb"\n\d{1,9} (path|size|mtime)=([^\n]*)")


class Member(NamedTuple):
    path: str | None
    """None for the content of a single compressed file, and empty for what is not a regular file."""
    size: int
    modified: float
    """0 if the archive does not say, or not in which time zone."""
    read: Callable[[], bytes]


def is_archive(raw: bytes) -> bool:
    return raw.startswith(b"PK\x03\x04") or _is_tar_header(raw[:_BLOCK]) or type(decompressed(raw)) is not io.BytesIO


def members_of(raw: bytes, is_wanted: Callable[[str], bool]) -> Iterator[Member]:
    """Yield the wanted files. An archive past a limit raises TooLarge before any of them is read."""
    most = min(MOST_UNPACKED_BYTES, max(AT_ANY_GROWTH, MOST_GROWTH * len(raw)))
    passed = wanted = 0
    for number, each in enumerate(_members(raw)):
        passed += each.size + _BLOCK
        wanted += each.size if each.path is None or is_wanted(each.path) else 0
        if wanted > MOST_BYTES:
            raise TooLarge(f"it unpacks to more than the limit of {MOST_BYTES >> 30} GiB of YAML and JSON")
        if passed > most:
            raise TooLarge(f"it unpacks to more than the limit of {most / (1 << 30):.3g} GiB for its size")
        _require_few(number + 1)
    return (each for each in _members(raw) if each.path is None or is_wanted(each.path))


def _require_few(count: int) -> None:
    if count > MOST_MEMBERS:
        raise TooLarge(f"it has more than the limit of {MOST_MEMBERS:,} files")


def _members(raw: bytes) -> Iterator[Member]:
    if raw.startswith(b"PK\x03\x04"):
        _require_few(raw.count(b"PK\x01\x02"))  # the library would first load all these entries
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            for each in archive.infolist():
                yield Member(each.filename.replace("\\", "/"), each.file_size, 0, partial(_unzipped, archive, each))
    elif _is_tar_header(decompressed(raw).read(_BLOCK)):
        yield from _of_tar(decompressed(raw))
    else:
        size = _skip(decompressed(raw), MOST_BYTES + 1)
        yield Member(None, size, 0, partial(decompressed(raw).read, size))


def _unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Unpack no more than the member's stated size. For bzip2 and LZMA the library would unpack all that there is."""
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return archive.open(member).read(member.file_size)
    as_stored = copy.copy(member)
    as_stored.compress_type, as_stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del as_stored.CRC
    packed = archive.read(as_stored)
    if member.compress_type == zipfile.ZIP_BZIP2:
        content = bz2.BZ2File(io.BytesIO(packed)).read(member.file_size)
    else:  # as an .lzma file, which has the same properties and then an unknown size
        content = lzma_stream(io.BytesIO(packed[4:9] + b"\xff" * 8 + packed[9:])).read(member.file_size)
    if zlib.crc32(content) != member.CRC:
        raise zipfile.BadZipFile
    return content


def _of_tar(stream: io.BufferedIOBase) -> Iterator[Member]:
    """Yield each entry before its content is passed, so that one that is too large costs no time."""
    extended: dict[bytes, bytes] = {}
    unread = 0

    def read() -> bytes:
        nonlocal unread
        content, unread = _exactly(stream, size), unread - size
        return content

    while any(header := _exactly(stream, _BLOCK)):
        if not _is_tar_header(header):
            raise ValueError
        kind, size = header[156:157], _number(header[124:136])
        if kind in _LONG_NAME + _EXTENDED:
            _require_short(unread := size + -size % _BLOCK)
            yield Member("", size, 0, bytes)
            extended |= {b"path": read()} if kind == _LONG_NAME else dict(_PAX_RECORD.findall(b"\n" + read()))
        else:
            size = 0 if kind in _WITHOUT_CONTENT else abs(int(extended.get(b"size", size)))
            unread = size + -size % _BLOCK
            if kind == _SPARSE and header[482]:
                yield Member("", _pass_sparse_map(stream), 0, bytes)
            path = (extended.get(b"path") or _name_in(header)).partition(b"\0")[0].decode(errors="backslashreplace")
            modified = int(extended.get(b"mtime", b"").partition(b".")[0][:18] or _number(header[136:148]))
            yield Member(path if kind in _FILES + _SPARSE else "", size, modified, read)
            extended = {}
        if _skip(stream, unread) < unread:
            raise EOFError


def _is_tar_header(block: bytes) -> bool:
    """Whether the block has a header's checksum. Adler-32 is one more than the sum of 256 bytes, and quick."""
    total = (zlib.adler32(block[:148] + b" " * 8 + block[156:256]) & 0xFFFF) + (zlib.adler32(block[256:]) & 0xFFFF) - 2
    return len(block) == _BLOCK and block[148:156].strip(b" \0").lstrip(b"0") == b"%o" % total


def _name_in(header: bytes) -> bytes:
    folder = header[345:500].partition(b"\0")[0] if header[257:263] == b"ustar\0" else b""
    return folder + b"/" + header[:100]


def _number(field: bytes) -> int:
    return int.from_bytes(field[1:]) if field[0] & 0x80 else abs(int(field.strip(b" \0") or b"0", 8))


def _pass_sparse_map(stream: io.BufferedIOBase) -> int:
    size = _BLOCK
    while _exactly(stream, _BLOCK)[504]:
        _require_short(size := size + _BLOCK)
    return size


def _require_short(size: int) -> None:
    if size > LONGEST_HEADER:
        raise TooLarge(f"a name or another header in it is over the limit of {LONGEST_HEADER >> 20} MiB")


def _exactly(stream: io.BufferedIOBase, size: int) -> bytes:
    if len(content := stream.read(size)) < size:
        raise EOFError
    return content


def _skip(stream: io.BufferedIOBase, most: int) -> int:
    """Read past so many bytes, and return how many there were."""
    passed = 0
    while passed < most and (chunk := stream.read(min(_CHUNK, most - passed))):
        passed += len(chunk)
    return passed
