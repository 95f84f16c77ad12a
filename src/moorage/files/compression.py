"""Compressed streams, which are unpacked no further than they are read."""

import bz2
import gzip
import io
import lzma
from typing import Any

LARGEST_DICTIONARY = 128 << 20
"""Twice what `xz -9` uses. A header can ask for 4 GiB."""


class TooLarge(Exception):
    """An archive is past a limit, which the message names."""


def decompressed(raw: bytes) -> io.BufferedIOBase:
    """Return a stream of what is in a gzip, bzip2 or xz file, or else of the bytes themselves."""
    packed = io.BytesIO(raw)
    if raw.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=packed)
    if raw.startswith(b"BZh") and raw.startswith(b"1AY&SY", 4):
        return bz2.BZ2File(packed)
    return lzma_stream(packed) if raw.startswith(b"\xfd7zXZ") else packed


def lzma_stream(packed: io.BytesIO) -> io.BufferedIOBase:
    return io.BufferedReader(_Lzma(packed))


class _Lzma(io.RawIOBase):
    """Does what lzma.LZMAFile does, but limits the dictionary."""

    def __init__(self, packed: io.BytesIO) -> None:
        self._packed = packed
        self._decompressor: lzma.LZMADecompressor | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            wants_more = not self._decompressor or self._decompressor.needs_input
            chunk = self._packed.read(io.DEFAULT_BUFFER_SIZE) if wants_more else b""
            if wants_more and not chunk:
                if self._decompressor:
                    raise EOFError
                return 0
            self._decompressor = self._decompressor or lzma.LZMADecompressor(memlimit=LARGEST_DICTIONARY + (1 << 20))
            try:
                data = self._decompressor.decompress(chunk, min(len(buffer), 1 << 20))
            except lzma.LZMAError as error:
                if "limit" in str(error):
                    raise TooLarge(f"its dictionary is over the limit of {LARGEST_DICTIONARY >> 20} MiB") from None
                raise
            if self._decompressor.eof:  # another stream may follow
                self._packed.seek(-len(self._decompressor.unused_data), io.SEEK_CUR)
                self._decompressor = None
            if data:
                buffer[: len(data)] = data
                return len(data)
